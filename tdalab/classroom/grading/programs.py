"""Extract each attempt at an exercise from a notebook, as a program that runs on its own.

A program is a backward slice: the answer's definition, and the imports, helpers and constants that
it depends on. The lesson's figures and the student's experiments are not run.
"""

import ast
from collections.abc import Iterator
from functools import cache

from nbformat import NotebookNode

from tdalab.classroom.grading.statements import Statement, parse_cell
from tdalab.classroom.lessons import Lesson, LessonExercise, get_exercise_number, read_notebook
from tdalab.classroom.progress import find_answer_indices

type Program = tuple[str, ...]
"""Top-level statements, after which `LessonExercise.function_name` is the attempt."""

_parse_cell = cache(parse_cell)  # Most cells are the same in every submission.


def extract_programs(notebook: NotebookNode, lesson: Lesson) -> dict[str, list[Program]]:
    """Return the distinct attempts at each exercise of `lesson`, keyed by its number.

    An attempt is the argument of a call of `check`, or the exercise's function as it is after a
    cell that defines it or at the end. The first is the one that the student checked last.
    """
    statements = list(_load_lesson_imports(lesson))  # In case the student's first cell is damaged.
    cell_ends = []
    for cell in notebook.cells:
        statements += (cell.cell_type == "code" and _parse_cell(cell.source)) or []
        cell_ends.append(len(statements))
    slicer = _Slicer(statements)
    return {
        exercise.number: list(
            dict.fromkeys(_iterate_programs(notebook, exercise, slicer, cell_ends))
        )
        for exercise in lesson.exercises
    }


def _iterate_programs(
    notebook: NotebookNode, exercise: LessonExercise, slicer: "_Slicer", cell_ends: list[int]
) -> Iterator[Program]:
    name, statements = exercise.function_name, slicer.statements
    attempts = [
        (expression, position)
        for position in reversed(range(len(statements)))
        for expression in _find_checked_expressions(statements[position], exercise.number)
    ]
    for index in reversed(find_answer_indices(notebook, exercise)):
        cell = notebook.cells[index]
        if (cell_statements := _parse_cell(cell.source)) is None:
            yield (cell.source,)  # Running it reports the syntax error.
            continue
        functions = [s.node.name for s in cell_statements if isinstance(s.node, ast.FunctionDef)]
        if name in functions:
            attempts.append((name, cell_ends[index]))
        elif functions and get_exercise_number(cell, "answer") == exercise.number:
            attempts.append((functions[-1], cell_ends[index]))  # The student renamed it.
    attempts.append((name, len(statements)))

    for expression, position in attempts:
        program = slicer.slice_expression(expression, position)
        if expression != name:
            yield (*program, f"{name} = {expression}")
        elif any(name in statement.modifies for statement in statements):
            yield program


def _find_checked_expressions(statement: Statement, number: str) -> Iterator[str]:
    if not isinstance(statement.node, ast.Expr):
        return
    match statement.node.value:
        case ast.Call(
            func=ast.Name(id="check") | ast.Attribute(attr="check"),
            args=[ast.Constant(value=checked_number), answer],
        ) if checked_number == number:
            yield ast.unparse(answer)


@cache
def _load_lesson_imports(lesson: Lesson) -> list[Statement]:
    cells = read_notebook(lesson.path).cells
    statements = parse_cell(next(cell.source for cell in cells if cell.cell_type == "code")) or []
    return list(filter(_is_import, statements))


def _is_import(statement: Statement) -> bool:
    return isinstance(statement.node, ast.Import | ast.ImportFrom)


class _Slicer:
    """Dependency resolution over the statements of one notebook, in the order of its cells."""

    def __init__(self, statements: list[Statement]) -> None:
        self.statements = statements
        # A call such as ``td.plots.diagram(...)`` changes no module and no function in place.
        self.constant_names = {
            name
            for statement in statements
            if _is_import(statement) or isinstance(statement.node, ast.FunctionDef | ast.ClassDef)
            for name in statement.modifies
        }
        self.star_imports = {i for i, s in enumerate(statements) if "*" in s.defines}

    def slice_expression(self, expression: str, position: int) -> Program:
        """Return the statements needed to evaluate and call `expression` at index `position`."""
        selected = set(self.star_imports)
        pending = [
            (name, position)
            for statement in _parse_cell(expression) or []
            for name in statement.reads | statement.deferred_reads
        ]
        while pending:
            for index in self.find_writers(*pending.pop()) - selected:
                selected.add(index)
                pending += [(name, index) for name in self.statements[index].reads]
                pending += [(name, position) for name in self.statements[index].deferred_reads]
        return tuple(self.statements[index].source for index in sorted(selected))

    def find_writers(self, name: str, position: int) -> set[int]:
        """Return the indices of the statements that give `name` its value at index `position`."""
        is_variable = name not in self.constant_names
        writers = [
            index
            for index, statement in enumerate(self.statements)
            if name in statement.modifies or (is_variable and name in statement.call_operands)
        ]
        # Cells can be run in any order, so a name may be defined only below its use.
        writers = [index for index in writers if index < position] or writers
        definitions = [index for index in writers if name in self.statements[index].defines]
        return {index for index in writers if index >= max(definitions, default=0)}
