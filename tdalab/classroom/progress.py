"""Read a learner's progress from a notebook, which is the only place where it is stored."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from nbformat import NotebookNode

from tdalab.classroom.lessons import LessonExercise, get_exercise_number, remove_solutions

type ExerciseState = Literal["blank", "edited", "wrong", "right"]

# The start of the text/plain output of `check`, which is the same in every released version.
_HEADLINE = re.compile(r"\W*Exercise (\d+\.\d+) (is right|is not right yet|is waiting for you)\.")
_HEADLINE_STATES: dict[str, ExerciseState] = {
    "is right": "right",
    "is not right yet": "wrong",
    "is waiting for you": "blank",
}


@dataclass(frozen=True)
class ExerciseProgress:
    """The state of one exercise in a learner's notebook.

    Attributes
    ----------
    number : str
        For example ``"9.1"``.
    state : {"blank", "edited", "wrong", "right"}
        The latest verdict of `check`, or ``"edited"`` for an answer that has none.
    cell_index : int or None
        The index of the answer cell, or None if it was deleted.
    """

    number: str
    state: ExerciseState
    cell_index: int | None


def read_progress(
    notebook: NotebookNode, exercises: Sequence[LessonExercise]
) -> list[ExerciseProgress]:
    """Return the state of each exercise, from the sources and stored outputs of a notebook.

    Parameters
    ----------
    notebook : NotebookNode
        A learner's copy of a lesson. No code in it is run.
    exercises : sequence of LessonExercise
        The exercises of that lesson.

    Returns
    -------
    list of ExerciseProgress
        One for each of `exercises`, in the same order.
    """
    verdicts = read_verdicts(notebook)
    progress = []
    for exercise in exercises:
        indices = find_answer_indices(notebook, exercise)
        edited_indices = [i for i in indices if not is_stub(notebook.cells[i].source, exercise)]
        state = verdicts.get(exercise.number, "blank")
        if state == "blank" and edited_indices:
            state = "edited"
        cell_index = (edited_indices or indices)[-1] if indices else None
        progress.append(ExerciseProgress(exercise.number, state, cell_index))
    return progress


def read_verdicts(notebook: NotebookNode) -> dict[str, ExerciseState]:
    """Return the latest verdict that the outputs of `notebook` hold for each exercise number."""
    verdicts = {}
    for cell in sorted(notebook.cells, key=lambda cell: cell.get("execution_count") or 0):
        for output in cell.get("outputs", []):
            if match := _HEADLINE.match(str(output.get("data", {}).get("text/plain", ""))):
                verdicts[match[1]] = _HEADLINE_STATES[match[2]]
    return verdicts


def find_answer_indices(notebook: NotebookNode, exercise: LessonExercise) -> list[int]:
    """Return the indices of the code cells that answer `exercise`, in increasing order.

    A cell answers an exercise if its metadata says so, or if it defines the exercise's function.
    """
    definition = re.compile(rf"^def {exercise.function_name}\b", re.M)
    return [
        index
        for index, cell in enumerate(notebook.cells)
        if cell.cell_type == "code"
        and (
            get_exercise_number(cell, "answer") == exercise.number or definition.search(cell.source)
        )
    ]


def is_stub(source: str, exercise: LessonExercise) -> bool:
    """Return whether `source` is the unedited answer cell of `exercise`, ignoring whitespace."""
    return source.split() == remove_solutions(exercise.source).split()
