import pytest

from scripts.lab_driver import open_lab
from tests.chromium import skip_without_chromium

SAVE_NOTEBOOK = """async () => {
    const { context } = jupyterapp.shell.currentWidget;
    await context.save();
    return context.path;
}"""
HAS_SNAPSHOT = """() => jupyterapp.shell.currentWidget.model.toJSON().cells
    .some(cell => cell.outputs?.some(output => output.data?.["image/png"]))"""


@pytest.fixture
def lab():
    with skip_without_chromium(), open_lab(viewport={"width": 1500, "height": 900}) as lab:
        yield lab


@pytest.mark.browser
def test_a_saved_figure_fits_when_reopened_in_a_narrower_window(lab):
    page = lab.page
    lab.create_notebook()
    lab.run_code("import tdalab as td; td.plots.clusters([[0, 0], [1, 1]], [0, 1])")
    page.wait_for_function(HAS_SNAPSHOT)
    path = page.evaluate(SAVE_NOTEBOOK)
    lab.close_notebook()
    page.set_viewport_size({"width": 800, "height": 900})
    lab.open_notebook(path)

    # plotly shows its saved snapshot until the pointer enters, and then the interactive figure.
    snapshot = page.locator(".plot-img")
    snapshot.wait_for()
    assert snapshot.evaluate("image => image.naturalWidth") > 800
    assert snapshot.evaluate("image => image.offsetWidth <= image.parentNode.offsetWidth")
    snapshot.dispatch_event("mouseenter")
    legend = page.locator(".jp-RenderedPlotly .legend")
    legend.wait_for()
    box = legend.bounding_box()
    assert box["x"] + box["width"] < 800
