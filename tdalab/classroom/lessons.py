"""The solved notebooks, which are the single source of the course."""

import json
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

import nbformat
from nbformat import NotebookNode

from tdalab._utils.paths import COURSE_DIRECTORY

type CellRole = Literal["answer", "check"]

CONTENTS_FILENAME = "contents.ipynb"

_SOLUTION = re.compile(r"^( *)### BEGIN SOLUTION\n(.*?)^ *### END SOLUTION$", re.M | re.S)
_MARKER = re.compile(r"^ *### (BEGIN|END) SOLUTION$\n?", re.M)
_LESSON_HEADING = re.compile(r"^# \d+\. (.+)", re.M)
_EXERCISE_HEADING = re.compile(r"^#+ Exercise (\d+\.\d+) \(([\w-]+)\): (.+)", re.M)
_FUNCTION_NAME = re.compile(r"^def (\w+)", re.M)


class InvalidNotebookError(ValueError):
    """The data is truncated, or is not a Jupyter notebook."""


@dataclass(frozen=True)
class LessonExercise:
    """An exercise as its solved lesson states it.

    Attributes
    ----------
    number : str
        For example ``"9.1"``.
    level : str
        ``"warm-up"``, ``"core"`` or ``"challenge"``.
    title : str
        The rest of the heading.
    points : int
        The score of a right answer.
    function_name : str
        The function that the learner completes.
    source : str
        The solved answer cell, with its solution markers.
    """

    number: str
    level: str
    title: str
    points: int
    function_name: str
    source: str


@dataclass(frozen=True)
class Lesson:
    """The path, number, title and exercises of a solved lesson. The contents have no number."""

    path: Path
    number: int | None
    title: str
    exercises: tuple[LessonExercise, ...]


def list_lesson_paths() -> list[Path]:
    """Return the paths of the solved lessons, in order."""
    return sorted(COURSE_DIRECTORY.glob("[0-9][0-9]-*.ipynb"))


def list_course_paths() -> list[Path]:
    """Return the paths of the contents and the solved lessons, in order."""
    return [COURSE_DIRECTORY / CONTENTS_FILENAME, *list_lesson_paths()]


def load_course() -> list[Lesson]:
    """Return the contents and the solved lessons, in order."""
    return [Lesson(COURSE_DIRECTORY / CONTENTS_FILENAME, None, "Contents", ()), *load_lessons()]


def load_lessons() -> list[Lesson]:
    """Return the solved lessons, in order."""
    return [load_lesson(path) for path in list_lesson_paths()]


@cache
def load_lesson(path: Path) -> Lesson:
    """Return the title and the exercises of the solved lesson at `path`."""
    cells = read_notebook(path).cells
    text = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    cells_by_grade_id = {get_grade_id(cell): cell for cell in cells}
    exercises = []
    for number, level, title in _EXERCISE_HEADING.findall(text):
        source = cells_by_grade_id[format_grade_id("answer", number)].source
        points = cells_by_grade_id[format_grade_id("check", number)].metadata.nbgrader.points
        function_name = _FUNCTION_NAME.findall(source)[-1]
        exercises.append(LessonExercise(number, level, title, points, function_name, source))
    return Lesson(path, int(path.name[:2]), _LESSON_HEADING.findall(text)[0], tuple(exercises))


def get_answer_source(number: str) -> str:
    """Return the solved cell of the exercise `number`, with its solution markers."""
    lesson_number = int(number.partition(".")[0])
    lesson = load_lesson(next(COURSE_DIRECTORY.glob(f"{lesson_number:02}-*.ipynb")))
    return {exercise.number: exercise.source for exercise in lesson.exercises}[number]


def read_notebook(path: Path) -> NotebookNode:
    """Return the notebook at `path`. See `parse_notebook`."""
    return parse_notebook(path.read_bytes())


def parse_notebook(data: bytes | str) -> NotebookNode:
    """Parse the JSON text of a notebook.

    Only the structure that tdalab reads is checked, so a notebook that departs from the schema
    in another way, such as duplicate cell ids, is accepted unchanged.

    Parameters
    ----------
    data : bytes or str
        The content of an ``.ipynb`` file.

    Returns
    -------
    NotebookNode
        A version 4 notebook in which the source of each cell is one string.

    Raises
    ------
    InvalidNotebookError
        If `data` is not a version 4 notebook.
    """
    try:
        notebook = nbformat.v4.to_notebook(json.loads(data))
        is_valid = (
            notebook.nbformat == 4
            and isinstance(notebook.metadata, dict)
            and isinstance(notebook.cells, list)
            and all(map(_is_valid_cell, notebook.cells))
        )
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        raise InvalidNotebookError(f"The file is not a readable notebook: {error}") from error
    if not is_valid:
        raise InvalidNotebookError("The file is not a notebook of format version 4.")
    return notebook


def _is_valid_cell(cell: NotebookNode) -> bool:
    return (
        cell.cell_type in ("code", "markdown", "raw")
        and isinstance(cell.source, str)
        and isinstance(cell.get("id", ""), str)
        and isinstance(cell.get("execution_count"), int | None)
        and isinstance(get_grade_id(cell), str)
        and all(isinstance(output.get("data", {}), dict) for output in cell.get("outputs", []))
    )


def format_grade_id(role: CellRole, number: str) -> str:
    """Return nbgrader's id for the answer or check cell of an exercise: ``"answer-9-1"``."""
    return f"{role}-{number.replace('.', '-')}"


def get_grade_id(cell: NotebookNode) -> str:
    """Return nbgrader's id for `cell`, or ``""`` if it has none."""
    return cell.metadata.get("nbgrader", {}).get("grade_id", "")


def get_exercise_number(cell: NotebookNode, role: CellRole) -> str | None:
    """Return the number of the exercise in which the metadata gives `cell` that `role`, if any."""
    match = re.fullmatch(rf"{role}-(\d+)-(\d+)", get_grade_id(cell))
    return ".".join(match.groups()) if match else None


def remove_solutions(source: str) -> str:
    """Replace each marked solution in `source` by the stub that nbgrader would leave."""
    return _SOLUTION.sub(r"\1# YOUR CODE HERE\n\1raise NotImplementedError()", source)


def remove_markers(source: str) -> str:
    """Remove the solution markers from `source`, and keep the code between them."""
    return _MARKER.sub("", source).rstrip()
