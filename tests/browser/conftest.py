import pytest

from scripts.lab_driver import open_lab
from scripts.widget_driver import WidgetDriver, find_unexpected_errors
from tests.chromium import skip_without_chromium

SETUP = """
import numpy as np, tdalab as td
from tdalab.widgets import *
angles = np.linspace(0, 2 * np.pi, 12, endpoint=False)
ring = np.column_stack([np.cos(angles), np.sin(angles)])
rng = np.random.default_rng(0)
blobs = np.vstack([rng.normal(center, 0.3, (80, 2)) for center in [(0, 0), (4, 0), (2, 3)]])
"""


# Playwright occupies the thread's event loop, so it must end with this package's tests.
@pytest.fixture(scope="package")
def shared_lab():
    with skip_without_chromium(), open_lab(has_touch=True) as lab:
        yield lab


@pytest.fixture
def lab(shared_lab):
    """The one JupyterLab of the browser tests. A console error fails the test."""
    shared_lab.errors.clear()
    yield shared_lab
    assert find_unexpected_errors(shared_lab) == []


@pytest.fixture(scope="module")
def notebook(shared_lab):
    shared_lab.create_notebook()
    shared_lab.run_code(SETUP)
    yield
    shared_lab.close_notebook()


@pytest.fixture
def show_widget(lab, notebook):
    """Show a widget in a new cell, as ``w``. The test's cells are deleted after it."""
    lab.page.mouse.move(0, 0)
    yield lambda expression: WidgetDriver.create(lab, expression)
    lab.page.evaluate("""() => {
        const cells = jupyterapp.shell.currentWidget.model.sharedModel;
        cells.deleteCellRange(1, cells.cells.length);
    }""")
