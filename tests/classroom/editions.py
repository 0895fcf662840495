"""The imports and solved answer cells of the current course, and of the released commit 705029f."""

import ast
import json
from functools import cache
from pathlib import Path

from tdalab.classroom.lessons import load_lessons, read_notebook

EDITIONS = ("current", "705029f")


@cache
def load_cells(edition):
    """Return {exercise number: (the lesson's first code cell, the solved answer cell)}."""
    if edition == "current":
        return {
            exercise.number: (read_first_code_cell(lesson.path), exercise.source)
            for lesson in load_lessons()
            for exercise in lesson.exercises
        }
    path = Path(__file__).parent / "data" / f"exercises-{edition}.json"
    return {
        number: (lesson["imports"], source)
        for lesson in json.loads(path.read_text("utf-8")).values()
        for number, source in lesson["answers"].items()
    }


@cache
def read_first_code_cell(path):
    return next(cell.source for cell in read_notebook(path).cells if cell.cell_type == "code")


def run_imports(number, edition="current"):
    """Return the namespace after the import statements of an exercise's lesson."""
    statements = ast.parse(load_cells(edition)[number][0]).body
    imports = [node for node in statements if isinstance(node, ast.Import | ast.ImportFrom)]
    namespace = {}
    exec(ast.unparse(ast.Module(imports, [])), namespace)
    return namespace


def define_answer(number, source, edition="current"):
    """Run `source` after nothing but its lesson's imports, and return its last function."""
    namespace = run_imports(number, edition)
    exec(source, namespace)
    return namespace[ast.parse(source).body[-1].name]
