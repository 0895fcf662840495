"""Edit student notebooks on disk as a learner would."""

import uuid
from contextlib import contextmanager
from pathlib import Path

import nbformat

from tdalab.classroom.copies import FINGERPRINT_KEY, write_notebook
from tdalab.classroom.lessons import format_grade_id, get_grade_id, load_lessons, read_notebook
from tdalab.classroom.progress import read_progress

LESSON = load_lessons()[9]
LESSON_NAME = LESSON.path.name
STUB = "# YOUR CODE HERE\n    raise NotImplementedError()"
RIGHT_ANSWER = "return np.ptp(diagram, axis=1) ** 2 / 2"

# Written by `copy_course` at commit 705029f. Lesson 0 is untouched. Lesson 9 was edited in
# JupyterLab, run as far as its widget, and saved: 9.1 is right, 9.2 is wrong and 9.4 is unchecked.
RELEASED_DIRECTORY = Path(__file__).with_name("data") / "version_0_1_0"
RELEASED_STATES = ["right", "wrong", "blank", "edited", "blank"]
RELEASED_EDITS = [
    "def compute_lengths(diagram):",
    "return compute_lengths(diagram) ** 2 / 2",
    "[6.0, 7.25]",
    "My note: the third point goes to the diagonal.",
    "return sum(np.sum((a[i] - b[j]) ** 2) for i, j in pairs)",
    "return td.wasserstein(a, b)  # à revoir",
]


@contextmanager
def edit_notebook(path):
    notebook = read_notebook(path)
    yield notebook
    write_notebook(notebook, path)


def find_cell_index(notebook, role, number):
    return [get_grade_id(cell) for cell in notebook.cells].index(format_grade_id(role, number))


def set_answer(notebook, number, code):
    cell = notebook.cells[find_cell_index(notebook, "answer", number)]
    assert STUB in cell.source
    cell.source = cell.source.replace(STUB, code)


def create_cell(source, cell_type="code", **fields):
    """Return a cell with an id of the form that JupyterLab generates."""
    create = {"code": nbformat.v4.new_code_cell, "markdown": nbformat.v4.new_markdown_cell}
    return create[cell_type](source, id=str(uuid.uuid4()), **fields)


def mark_outdated(notebook):
    notebook.metadata[FINGERPRINT_KEY] = "another version"


def read_sources(path):
    return "\n".join(cell.source for cell in read_notebook(path).cells)


def get_states(notebook):
    return [exercise.state for exercise in read_progress(notebook, LESSON.exercises)]
