"""Build students' notebooks for the tests of grading."""

import nbformat

from tdalab.classroom.lessons import get_exercise_number, load_lessons, read_notebook


def read_solved(lesson_number):
    """Return a solved lesson, without its outputs."""
    notebook = read_notebook(load_lessons()[lesson_number].path)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.update(outputs=[], execution_count=None)
    return notebook


def find_cell(notebook, role, number):
    return next(cell for cell in notebook.cells if get_exercise_number(cell, role) == number)


def insert_code(cell, code):
    """Make `code` the first line of the solution in an answer cell."""
    cell.source = cell.source.replace("### BEGIN SOLUTION", code)


def duplicate_cell(notebook, cell):
    """Insert a copy of `cell` after it, as JupyterLab would, and return the copy."""
    duplicate = nbformat.from_dict(cell | {"id": f"{cell.id}-copy"})
    notebook.cells.insert(notebook.cells.index(cell) + 1, duplicate)
    return duplicate


def build_notebook(*sources):
    return nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))


def write_notebook(notebook, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(nbformat.v4.writes(notebook), "utf-8")
