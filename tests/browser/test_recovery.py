"""Widgets after a slow Run All, a page reload and restarts, on JupyterLab's default settings."""

import nbformat
import pytest
from pytest import approx

from scripts.lab_driver import KERNEL_IDLE, NOTEBOOK, Lab
from scripts.lab_server import run_server
from scripts.widget_driver import WidgetDriver

pytestmark = pytest.mark.browser

CELLS = [
    "import numpy as np, tdalab as td",
    "w = td.widgets.Matching([(0, 4)], [(0, 6)], order=1)\nw",
    "td.plots.diagram([(0, 1), (1, 3)])",
]
# anywidget allows a module 2 s to load. This makes the timeout expire on any machine.
EXPIRE_ANYWIDGET_TIMEOUT = """
const timeout = AbortSignal.timeout.bind(AbortSignal);
AbortSignal.timeout = (milliseconds) => timeout(milliseconds === 2000 ? 0 : milliseconds);
"""


@pytest.fixture(scope="module")
def default_lab(shared_lab, tmp_path_factory):
    context = shared_lab.page.context.browser.new_context(viewport={"width": 1280, "height": 720})
    context.add_init_script(EXPIRE_ANYWIDGET_TIMEOUT)
    with run_server(tmp_path_factory.mktemp("recovery")) as server, context:
        lab = Lab(context.new_page(), server)
        notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS)))
        nbformat.write(notebook, lab.root / "widget.ipynb")
        lab.open_notebook("widget.ipynb")
        yield lab


def get_widget_output(lab):
    lab.page.wait_for_function(f"{NOTEBOOK}?.content?.widgets?.length === {len(CELLS)}")
    lab.page.evaluate(f"async () => {{ await {NOTEBOOK}.content.scrollToItem(1, 'start') }}")
    return lab.page.locator('.jp-Cell[data-windowed-list-index="1"] .jp-OutputArea')


def run_widget_cells(lab):
    lab.page.wait_for_function(KERNEL_IDLE)
    lab.run_cell(0)
    lab.run_cell(1)
    return WidgetDriver(lab, get_widget_output(lab))


def assert_responds_to_an_edit(widget):
    (point,) = widget.evaluate("w.b")
    widget.get_panel("Optimal matching").drag(point, (0, point[1] - 0.7))
    distance = widget.evaluate("w.distance")
    assert distance == approx(point[1] - 4.7, abs=0.05)
    assert f"distance {distance:#.4g}" in widget.get_text() and widget.get_text("status") == ""


def assert_is_disabled(widget, message):
    widget.root.get_by_text(message).wait_for()
    assert widget.root.locator(".tda-legend").is_hidden()
    assert widget.root.locator(".tda-body").evaluate("body => body.inert")


def test_a_widget_responds_after_a_throttled_run_all(default_lab):
    session = default_lab.page.context.new_cdp_session(default_lab.page)
    session.send("Emulation.setCPUThrottlingRate", {"rate": 6})
    try:
        default_lab.execute_command("notebook:run-all-cells")
        assert_responds_to_an_edit(WidgetDriver(default_lab, get_widget_output(default_lab)))
    finally:
        session.send("Emulation.setCPUThrottlingRate", {"rate": 1})
    assert any("Failed to initialize model" in error for error in default_lab.errors)


def test_a_widget_responds_after_a_page_reload(default_lab):
    run_widget_cells(default_lab)
    default_lab.execute_command("docmanager:save")
    default_lab.evaluate("setattr(w, 'b', [(0, 7)])")
    default_lab.load_page()
    widget = WidgetDriver(default_lab, get_widget_output(default_lab))
    assert "distance 3.000" in widget.get_text()
    assert_responds_to_an_edit(widget)


def test_a_widget_is_disabled_by_a_kernel_restart_until_its_cell_runs(default_lab):
    widget = run_widget_cells(default_lab)
    default_lab.page.evaluate(f"async () => {{ await {NOTEBOOK}.sessionContext.restartKernel() }}")
    assert_is_disabled(widget, "run its cell again")
    assert_responds_to_an_edit(run_widget_cells(default_lab))


def test_a_server_restart_disables_a_widget_and_a_reload_shows_a_sentence(default_lab):
    widget = run_widget_cells(default_lab)
    default_lab.execute_command("docmanager:save")
    default_lab.server.stop()
    try:
        assert_is_disabled(widget, "kernel")
    finally:
        default_lab.server.start()
    assert_is_disabled(widget, "kernel")
    default_lab.load_page()
    output = get_widget_output(default_lab)
    output.get_by_text("The Matching widget is not live").wait_for()
    assert "Error" not in output.inner_text()
    assert_responds_to_an_edit(run_widget_cells(default_lab))
