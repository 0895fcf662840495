"""Run solved lessons in real JupyterLab, and store their outputs with PNGs of plots and widgets.

    python -m scripts.refresh_lessons        every lesson
    python -m scripts.refresh_lessons 9 10   only these

A plot or widget is stored as a PNG alone, which is all that shows without a kernel, as on GitHub.
"""

import argparse
import base64
import io
import os
import shutil
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from PIL import Image
from playwright.sync_api import Locator

from scripts.lab_driver import NOTEBOOK, Lab, open_lab
from scripts.lesson_source import (
    DETERMINISTIC_ENVIRONMENT,
    PLOT_MIME_TYPE,
    WIDGET_MIME_TYPE,
    is_interactive_output,
    normalize_notebook,
)
from scripts.widget_driver import find_unexpected_errors
from tdalab.classroom.lessons import list_lesson_paths, read_notebook
from tdalab.widgets.base import FALLBACK_MIME_TYPE

# Tall enough for any widget, and as wide as GitHub shows a notebook.
VIEWPORT = {"width": 1050, "height": 1300}
COLOR_COUNT = 128
DROPPED_TYPES = (PLOT_MIME_TYPE, WIDGET_MIME_TYPE, FALLBACK_MIME_TYPE)
NO_TOOLBARS = ".modebar-container, .jp-cell-toolbar { visibility: hidden }"


def refresh_lesson(lab: Lab, lesson: Path) -> None:
    """Run the notebook `lesson` in `lab`, and overwrite its stored outputs."""
    notebook = read_notebook(lesson)
    shutil.copy(lesson, lab.root)
    lab.open_notebook(lesson.name)
    for index, cell in enumerate(notebook.cells):
        if cell.cell_type == "code":
            cell.update(_run_cell(lab, index))
    lab.close_notebook()
    if errors := find_unexpected_errors(lab):
        raise RuntimeError(f"{lesson.name} caused errors in the browser: {errors}")
    normalize_notebook(notebook)
    nbformat.write(notebook, lesson)


def _run_cell(lab: Lab, index: int) -> NotebookNode:
    area = lab.run_cell(index)
    executed = nbformat.from_dict(
        lab.page.evaluate(f"{NOTEBOOK}.model.cells.get({index}).toJSON()")
    )
    for output_index, output in enumerate(executed.outputs):
        if is_interactive_output(output):
            element = area.locator(".jp-OutputArea-output").nth(output_index)
            _wait_until_drawn(lab, element, output)
            kept = {kind: data for kind, data in output.data.items() if kind not in DROPPED_TYPES}
            output.update(data=kept | {"image/png": _capture_png(element)}, metadata={})
    return NotebookNode(outputs=executed.outputs, execution_count=executed.execution_count)


def _wait_until_drawn(lab: Lab, element: Locator, output: NotebookNode) -> None:
    element.evaluate("output => output.scrollIntoView({block: 'center'})")
    if WIDGET_MIME_TYPE in output.data:
        lab.wait_for_widgets(element)
    else:
        element.locator(".main-svg").first.wait_for()
    # Plotly redraws after it has measured its container.
    lab.page.wait_for_timeout(400)


def _capture_png(element: Locator) -> str:
    image = Image.open(io.BytesIO(element.screenshot(style=NO_TOOLBARS))).convert("RGB")
    quantized = image.quantize(COLOR_COUNT, Image.Quantize.MAXCOVERAGE, kmeans=1)
    png = io.BytesIO()
    quantized.save(png, "PNG", optimize=True)
    return base64.b64encode(png.getvalue()).decode()


def main() -> None:
    """Refresh the lessons that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    lessons = {int(path.name[:2]): path for path in list_lesson_paths()}
    parser.add_argument("numbers", nargs="*", type=int, default=list(lessons), metavar="LESSON")
    numbers = parser.parse_args().numbers
    if unknown := set(numbers) - lessons.keys():
        parser.error(f"there is no lesson {min(unknown)}")
    os.environ.update(DETERMINISTIC_ENVIRONMENT)
    with open_lab(viewport=VIEWPORT) as lab:
        for lesson in (lessons[number] for number in numbers):
            refresh_lesson(lab, lesson)
            print(f"{lesson.name}: {lesson.stat().st_size / 1000:.0f} kB", flush=True)


if __name__ == "__main__":
    main()
