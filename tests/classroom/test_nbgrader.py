import csv
import os
import shutil
import subprocess
import sys
import sysconfig

from tdalab.classroom import copy_course
from tdalab.classroom.lessons import load_lessons, read_notebook
from tdalab.cli import main
from tests.classroom.grading.notebooks import duplicate_cell, find_cell, insert_code, write_notebook

LESSON = load_lessons()[2]
FILENAME = LESSON.path.name


def run_nbgrader(*arguments):
    command = [sys.executable, "-m", "nbgrader", *arguments]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr


def fill_answers(notebook):
    for exercise in LESSON.exercises:
        find_cell(notebook, "answer", exercise.number).source = exercise.source
    return notebook


def test_nbgrader_grades_student_copies_and_exported_notebooks(tmp_path, monkeypatch):
    # nbgrader looks for its own helper programs on the path.
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "source" / "week").mkdir(parents=True)
    shutil.copy(LESSON.path, "source/week")
    run_nbgrader("generate_assignment", "week")
    copy_course("copy")

    # nbgrader cannot grade this one directly: renamed, with one check deleted and one duplicated.
    damaged = fill_answers(read_notebook(tmp_path / "release" / "week" / FILENAME))
    damaged.cells.remove(find_cell(damaged, "check", "2.1"))
    duplicate_cell(damaged, find_cell(damaged, "check", "2.2"))
    duplicate_cell(damaged, find_cell(damaged, "answer", "2.2"))
    insert_code(find_cell(damaged, "answer", "2.3"), "__import__('os')._exit(1)")
    write_notebook(damaged, tmp_path / "handins" / "damaged" / "homework.ipynb")
    assert main(["grade", "handins", "--nbgrader", "week"]) == 0

    noisy = fill_answers(read_notebook(tmp_path / "copy" / FILENAME))
    duplicate_cell(noisy, find_cell(noisy, "answer", "2.1"))
    insert_code(find_cell(noisy, "answer", "2.2"), "import sys; print(values, file=sys.stderr)")
    logging_cell = find_cell(noisy, "answer", "2.3")
    insert_code(logging_cell, "logging.warning(edges)")
    logging_cell.source = f"import logging\nlogging.basicConfig()\n{logging_cell.source}"
    insert_code(find_cell(noisy, "answer", "2.4"), "return 0")
    write_notebook(noisy, tmp_path / "submitted" / "noisy" / "week" / FILENAME)

    run_nbgrader("autograde", "week", "--Execute.timeout=300")
    run_nbgrader("export")
    points = {exercise.number: exercise.points for exercise in LESSON.exercises}
    total = sum(points.values())
    rows = csv.DictReader((tmp_path / "grades.csv").read_text().splitlines())
    assert {row["student_id"]: float(row["score"]) for row in rows} == {
        "damaged": total - points["2.3"],
        "noisy": total - points["2.4"],
    }
