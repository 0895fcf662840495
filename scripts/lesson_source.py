"""The form in which a solved lesson is committed."""

import re
from pathlib import Path
from typing import Any

from nbformat import NotebookNode, from_dict

from tdalab.classroom.lessons import CellRole, format_grade_id

PLOT_MIME_TYPE = "application/vnd.plotly.v1+json"
WIDGET_MIME_TYPE = "application/vnd.jupyter.widget-view+json"
POINTS = {"warm-up": 1, "core": 2, "challenge": 3}
HEADING = re.compile(rf"^#+ Exercise (\d+\.\d+) \(({'|'.join(POINTS)})\)", re.M)
# The environment of a kernel whose outputs are stored or compared.
DETERMINISTIC_ENVIRONMENT = {"PYTHONSTARTUP": str(Path(__file__).with_name("hide_progress.py"))}

_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


def is_interactive_output(output: NotebookNode) -> bool:
    """Return whether `output` is a plot or a widget, which only a front end can render."""
    return bool({PLOT_MIME_TYPE, WIDGET_MIME_TYPE} & output.get("data", {}).keys())


def normalize_notebook(notebook: NotebookNode) -> None:
    """Reset the metadata, and derive nbgrader's from the exercise headings.

    An exercise is three cells: its statement, the answer, and the check. Cell ids are kept,
    because upgrades of student copies match cells by id.
    """
    notebook.update(metadata=from_dict(_METADATA), nbformat_minor=5)
    for cell in notebook.cells:
        cell.metadata = from_dict({})
    for index, cell in enumerate(notebook.cells):
        if cell.cell_type == "markdown" and (heading := HEADING.search(cell.source)):
            number, level = heading.groups()
            answer, check = notebook.cells[index + 1 : index + 3]
            answer.metadata.nbgrader = _make_grading_metadata("answer", number)
            check.metadata.nbgrader = _make_grading_metadata("check", number) | {
                "points": POINTS[level]
            }


def _make_grading_metadata(role: CellRole, number: str) -> dict[str, Any]:
    return {
        "grade": role == "check",
        "grade_id": format_grade_id(role, number),
        "locked": role == "check",
        "schema_version": 3,
        "solution": role == "answer",
        "task": False,
    }
