"""What the course panel shows of each lesson, and where a learner resumes it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from nbformat import NotebookNode

from tdalab.classroom.copies import FileStatus, read_student_copy
from tdalab.classroom.lessons import Lesson, get_exercise_number
from tdalab.classroom.progress import ExerciseProgress, read_progress
from tdalab.classroom.upgrade import LESSON_CELL_ID


@dataclass(frozen=True)
class LessonProgress:
    """A learner's progress in one notebook.

    Attributes
    ----------
    exercises : list of ExerciseProgress
        The state of each exercise of the lesson.
    resume_index : int or None
        The index of the cell where the learner stopped, or None if they have not started.
    setup_indices : list of int
        The indices of the cells to run, in order, to bring a new kernel to that point.
    """

    exercises: list[ExerciseProgress]
    resume_index: int | None
    setup_indices: list[int]


@dataclass(frozen=True)
class SavedLesson:
    """The status, modification time (seconds since the epoch) and progress of a learner's file."""

    file_status: FileStatus
    modified_time: float
    progress: LessonProgress


def read_saved_lesson(path: Path, lesson: Lesson) -> SavedLesson:
    """Return the state of the copy of `lesson` at `path`. An unchanged file is parsed only once."""
    try:
        stat = path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return _parse_saved_lesson(path, lesson, 0.0, None)
    return _parse_saved_lesson(path, lesson, stat.st_mtime, (stat.st_ctime_ns, stat.st_size))


@lru_cache(maxsize=64)
def _parse_saved_lesson(
    path: Path, lesson: Lesson, modified_time: float, cache_key: object
) -> SavedLesson:
    file_status, notebook = read_student_copy(path, lesson.path)
    return SavedLesson(file_status, modified_time, compute_lesson_progress(notebook, lesson))


def compute_lesson_progress(notebook: NotebookNode, lesson: Lesson) -> LessonProgress:
    """Return the states of the exercises in `notebook`, a copy of `lesson`, and how to resume it.

    The learner stopped at the last exercise that they attempted, if it is not right yet, and
    otherwise at the last cell that they ran or answered.
    """
    exercises = read_progress(notebook, lesson.exercises)
    attempts = {
        exercise.cell_index: exercise.state
        for exercise in exercises
        if exercise.state != "blank" and exercise.cell_index is not None
    }
    executed_indices = [i for i, cell in enumerate(notebook.cells) if cell.get("execution_count")]
    last_index = max([*executed_indices, *attempts], default=None)
    if last_index is None:
        return LessonProgress(exercises, None, [])
    is_unfinished = attempts and attempts[max(attempts)] != "right"
    resume_index = max(attempts) if is_unfinished else last_index
    return LessonProgress(exercises, resume_index, _select_setup(notebook.cells[: last_index + 1]))


def _select_setup(cells: Sequence[NotebookNode]) -> list[int]:
    """Return the indices of the lesson's code and of the cells that the learner ran to the end."""
    indices = []
    for index, cell in enumerate(cells):
        error_names = [output.get("ename") for output in cell.get("outputs", [])]
        if cell.cell_type != "code" or "KeyboardInterrupt" in error_names:
            continue
        is_lesson_code = LESSON_CELL_ID.fullmatch(cell.get("id", ""))
        is_check = get_exercise_number(cell, "check")
        if cell.get("execution_count") or (is_lesson_code and not is_check):
            indices.append(index)
    return indices
