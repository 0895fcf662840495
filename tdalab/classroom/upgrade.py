"""Reset a learner's lesson, or move their work into its current version."""

import re
import uuid
from collections import defaultdict
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from tdalab.classroom.backups import replace_with_backup
from tdalab.classroom.copies import (
    is_original_cell,
    make_student_copy,
    read_student_copy,
    serialize_notebook,
)
from tdalab.classroom.lessons import (
    InvalidNotebookError,
    Lesson,
    format_grade_id,
    get_exercise_number,
    get_grade_id,
    read_notebook,
)
from tdalab.classroom.progress import find_answer_indices, is_stub

# JupyterLab gives the cells that a learner adds a UUID instead.
LESSON_CELL_ID = re.compile(r"[0-9a-f]{8}")
_EXERCISE_METADATA_KEYS = ("nbgrader", "deletable", "editable")


def reset_lesson(path: Path, lesson: Lesson) -> Path | None:
    """Write a blank copy of `lesson` to `path`, and return the path of the old file's backup."""
    notebook = make_student_copy(read_notebook(lesson.path))
    return replace_with_backup(path, serialize_notebook(notebook))


def upgrade_lesson(path: Path, lesson: Lesson) -> Path | None:
    """Apply `merge_work` to the file at `path`, and return the path of the old file's backup."""
    _, old_notebook = read_student_copy(path, lesson.path)
    if not old_notebook.cells:
        raise InvalidNotebookError(f"{path.name} cannot be read, so it can only be reset.")
    return replace_with_backup(path, serialize_notebook(merge_work(old_notebook, lesson)))


def has_edits(notebook: NotebookNode, lesson: Lesson) -> bool:
    """Return whether the learner has added or edited a cell of `notebook`, a copy of `lesson`."""
    return not all(_is_unedited(cell, lesson) for cell in notebook.cells)


def _is_unedited(cell: NotebookNode, lesson: Lesson) -> bool:
    return (
        not cell.source.strip()
        or is_original_cell(cell)
        or any(is_stub(cell.source, exercise) for exercise in lesson.exercises)
    )


def merge_work(old_notebook: NotebookNode, lesson: Lesson) -> NotebookNode:
    """Return a student copy of the current version of a lesson, with a learner's work in it.

    Answers, verdicts and edited cells take the place of their counterparts. A cell that has no
    counterpart is inserted at the corresponding position, unless it is unedited text or code of
    the old version.

    Parameters
    ----------
    old_notebook : NotebookNode
        The learner's copy, of any version. It is not modified.
    lesson : Lesson
        The current version.

    Returns
    -------
    NotebookNode
        The merged notebook.
    """
    notebook = make_student_copy(read_notebook(lesson.path))
    old_cells = nbformat.from_dict(old_notebook.cells)
    counterparts = _match_cells(old_notebook, notebook, lesson)

    # insertions[i] precedes new cell i. A cell that followed a rewritten cell may use its
    # variables, so it is deferred until just before the next cell that both versions have.
    insertions: defaultdict[int, list[NotebookNode]] = defaultdict(list)
    deferred: list[NotebookNode] = []
    position: int | None = 0
    for old_index, old_cell in enumerate(old_cells):
        is_unedited = _is_unedited(old_cell, lesson)
        if (index := counterparts.get(old_index)) is not None:
            if not is_unedited or get_exercise_number(old_cell, "check"):
                new_cell = notebook.cells[index]
                old_cell.update(id=new_cell.id, metadata=new_cell.metadata)
                if is_unedited:  # Only the verdict is the learner's.
                    old_cell.source = new_cell.source
                notebook.cells[index] = old_cell
            insertions[index] += deferred
            deferred, position = [], index + 1
            continue
        if LESSON_CELL_ID.fullmatch(old_cell.get("id", "")):
            position = None
        if not is_unedited:
            (deferred if position is None else insertions[position]).append(_detach_cell(old_cell))

    cells = []
    for index, cell in enumerate(notebook.cells):
        cells += [*insertions[index], cell]
    notebook.cells = [*cells, *insertions[len(notebook.cells)], *deferred]
    return notebook


def _match_cells(old: NotebookNode, new: NotebookNode, lesson: Lesson) -> dict[int, int]:
    """Return a one-to-one map from the indices of cells in `old` to their indices in `new`."""
    matches: dict[int, int] = {}

    def add_match(old_index: int, new_index: int) -> None:
        is_free = old_index not in matches and new_index not in matches.values()
        if is_free and old.cells[old_index].cell_type == new.cells[new_index].cell_type:
            matches[old_index] = new_index

    for get_key in (get_grade_id, lambda cell: cell.get("id"), lambda cell: cell.source):
        new_indices = {get_key(cell): index for index, cell in enumerate(new.cells)}
        for old_index, key in enumerate(map(get_key, old.cells)):
            if key and key in new_indices:
                add_match(old_index, new_indices[key])

    # An answer whose cell was deleted and retyped has no metadata, and must still replace the stub.
    grade_ids = [get_grade_id(cell) for cell in new.cells]
    for exercise in lesson.exercises:
        for old_index in find_answer_indices(old, exercise):
            add_match(old_index, grade_ids.index(format_grade_id("answer", exercise.number)))
    return matches


def _detach_cell(cell: NotebookNode) -> NotebookNode:
    """Make `cell` an ordinary cell: duplicates of an id or of nbgrader's metadata are invalid."""
    cell.id = str(uuid.uuid4())
    for key in _EXERCISE_METADATA_KEYS:
        cell.metadata.pop(key, None)
    return cell
