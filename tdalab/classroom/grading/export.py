"""Write a class's answers as notebooks that ``nbgrader autograde`` accepts."""

import textwrap
from itertools import groupby
from pathlib import Path

import nbformat

from tdalab.classroom.grading.report import ClassReport, Grade
from tdalab.classroom.lessons import get_exercise_number, read_notebook, remove_solutions


def check_export_directory(directory: Path, assignment: str) -> None:
    """Raise ValueError if `assignment` is no directory name, or `directory` already holds it."""
    if Path(assignment).name != assignment or assignment.startswith(".") or not assignment:
        raise ValueError(f"The assignment must be a plain name such as week5, got {assignment!r}.")
    for path in (student_directory / assignment for student_directory in directory.glob("*")):
        if path.exists():
            raise ValueError(f"{path} already exists, and is never overwritten. Move it away.")


def export_to_nbgrader(report: ClassReport, directory: Path, assignment: str) -> None:
    """Write ``directory/STUDENT/assignment/LESSON.ipynb`` for each student and lesson.

    Each is the lesson with the attempts that `report` counted in its answer cells, so it has
    the file name and the cells that nbgrader expects.

    Parameters
    ----------
    report : ClassReport
        The result of `grade_class`.
    directory : Path
        nbgrader's ``submitted`` directory.
    assignment : str
        nbgrader's name for the assignment.
    """
    check_export_directory(directory, assignment)
    solved_notebooks = {lesson.path.name: read_notebook(lesson.path) for lesson in report.lessons}
    for student, grades in groupby(report.grades, lambda grade: grade.student):
        answers = {grade.exercise: _format_answer(grade) for grade in grades if grade.program}
        output_directory = directory / student / assignment
        output_directory.mkdir(parents=True)
        for filename, solved in solved_notebooks.items():
            notebook = nbformat.from_dict(solved)
            for cell in notebook.cells:
                if number := get_exercise_number(cell, "answer"):
                    cell.source = answers.get(number, remove_solutions(cell.source))
                if cell.cell_type == "code":
                    cell.update(outputs=[], execution_count=None)
            nbformat.write(notebook, output_directory / filename)


def _format_answer(grade: Grade) -> str:
    source = "\n\n".join(grade.program)
    if grade.status in ("timeout", "memory", "crashed"):  # It could stop nbgrader's kernel.
        return textwrap.indent(f"Not run ({grade.status}). {grade.diagnosis}\n{source}", "# ")
    return source
