"""``tdalab grade`` on a class in which every student has another problem."""

import csv
import multiprocessing
import subprocess
import sys
import zipfile

import nbformat
import psutil
import pytest

from tdalab.classroom import copy_course
from tdalab.classroom.grading import Limits, grade_class, submissions, worker
from tdalab.classroom.lessons import load_lessons
from tdalab.cli import main
from tests.classroom.grading.notebooks import (
    build_notebook,
    duplicate_cell,
    find_cell,
    insert_code,
    read_solved,
    write_notebook,
)

LESSON = load_lessons()[1]
FILENAME = LESSON.path.name
ALL_RIGHT = ["right"] * len(LESSON.exercises)


def build_edited_lesson(code):
    """Return the solved lesson with `code` at the start of the second answer."""
    notebook = read_solved(1)
    insert_code(find_cell(notebook, "answer", "1.2"), code)
    return notebook


def list_statuses(status):
    """Return the statuses of a student who has `status` on the second exercise only."""
    return ["right", status, *ALL_RIGHT[2:]]


def write_class(directory):
    def write(path, notebook):
        write_notebook(notebook, directory / path)

    solved = read_solved(1)
    write(f"solved/{FILENAME}", solved)
    write("renamed/week 1/my homework (2).ipynb.txt", solved)
    write("loose.ipynb", solved)
    write("=1+1/a.ipynb", solved)
    write("Zoé, 007/a.ipynb", solved)

    copy_course(directory / "blank")
    for path in set((directory / "blank").iterdir()) - {directory / "blank" / FILENAME}:
        path.unlink()
    write(f"blank/.ipynb_checkpoints/{FILENAME}", solved)

    duplicated = read_solved(1)
    insert_code(duplicate_cell(duplicated, find_cell(duplicated, "answer", "1.2")), "return 0")
    duplicate_cell(duplicated, find_cell(duplicated, "check", "1.3"))
    duplicated.cells.remove(find_cell(duplicated, "check", "1.1"))
    write("duplicated/a.ipynb", duplicated)

    sources = [cell.source for cell in solved.cells if "BEGIN SOLUTION" in cell.source]
    write("bare/Untitled.ipynb", build_notebook(*sources))
    write("two files/new.ipynb", build_edited_lesson("return 0"))
    write("two files/old.ipynb", solved)
    write("module/a.ipynb", build_edited_lesson("import helpers; open('litter', 'w').close()"))
    (directory / "module" / "helpers.py").write_text("")

    (directory / "archive").mkdir()
    with zipfile.ZipFile(directory / "archive" / "work.zip", "w") as archive:
        archive.writestr(FILENAME, nbformat.writes(solved))

    for student in ("sums", "sums again"):
        code = "return np.eye(len(centers))[cdist(X, centers).argmin(axis=1)].T @ X"
        write(f"{student}/a.ipynb", build_edited_lesson(code))
    edited = build_edited_lesson("return None")
    saved_output = {"text/plain": "✓ Exercise 1.2 is right."}
    find_cell(edited, "check", "1.2").outputs = [
        nbformat.v4.new_output("display_data", saved_output)
    ]
    write("edited/a.ipynb", edited)

    write("stderr/a.ipynb", build_edited_lesson("import os; os.write(2, b'noise')"))
    write("crash/a.ipynb", build_edited_lesson("import os; os._exit(3)"))
    write(
        "memory/a.ipynb",
        build_edited_lesson("a = np.ones(5 * 10**7); __import__('time').sleep(99)"),
    )
    (directory / "corrupt").mkdir()
    (directory / "corrupt" / "a.ipynb").write_text(nbformat.writes(solved)[:2000], "utf-8")
    (directory / "corrupt" / "b.zip").write_text("no archive")
    (directory / "empty").mkdir()


@pytest.fixture(scope="module")
def graded_class(tmp_path_factory):
    """The class's directory, the command's output, and the rows of its CSV file."""
    root = tmp_path_factory.mktemp("grading")
    write_class(root / "class")
    command = ["tdalab", "grade", "class", "--out", "grades.csv", "--memory", "200", "--jobs", "2"]
    run = subprocess.run([sys.executable, "-m", *command], cwd=root, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert "noise" not in run.stderr
    with (root / "grades.csv").open(encoding="utf-8", newline="") as file:
        return root, run.stdout, list(csv.DictReader(file))


def test_each_failure_affects_only_its_own_exercise_or_file(graded_class):
    statuses = {}
    for row in graded_class[2]:
        statuses.setdefault(row["student"], []).append(row["status"])
    right_students = [
        *("solved", "renamed", "loose", "'=1+1", "Zoé, 007", "duplicated", "bare", "two files"),
        *("module", "archive", "stderr"),
    ]
    assert statuses == dict.fromkeys(right_students, ALL_RIGHT) | {
        "sums": list_statuses("wrong"),
        "sums again": list_statuses("wrong"),
        "edited": list_statuses("wrong"),
        "crash": list_statuses("crashed"),
        "memory": list_statuses("memory"),
        "blank": ["blank"] * len(ALL_RIGHT),
        "corrupt": ["unreadable"] * len(ALL_RIGHT),
        "empty": ["missing"] * len(ALL_RIGHT),
    }


def test_points_are_those_of_the_lesson(graded_class):
    points = {exercise.number: exercise.points for exercise in LESSON.exercises}
    for row in graded_class[2]:
        assert list(row) == ["student", "exercise", "status", "points"]
        assert int(row["points"]) == points[row["exercise"]] * (row["status"] == "right")


def test_summary_gives_pass_rates_mistakes_and_failures(graded_class):
    output = graded_class[1]
    line = next(line for line in output.splitlines() if line.startswith("1.2"))
    assert line.split()[:6] == ["1.2", f"{11 / 19:.0%}", "11", "3", "1", "4"]
    assert line.endswith("Divide each by its number of points. (2)")
    for notice in [
        "corrupt/a.ipynb: unreadable",
        "corrupt/b.zip: unreadable",
        "crash, exercise 1.2: crashed",
        "memory, exercise 1.2: memory. It was stopped at 200 MB",
        "edited, exercise 1.2: wrong. The saved output says right",
        "empty: missing",
    ]:
        assert notice in output


def test_students_code_leaves_no_files(graded_class):
    assert not [*graded_class[0].rglob("litter"), *graded_class[0].rglob("__pycache__")]


@pytest.mark.parametrize("start_method", sorted({"spawn", worker._CONTEXT.get_start_method()}))
def test_endless_loop_fails_one_exercise(tmp_path, monkeypatch, start_method):
    monkeypatch.setattr(worker, "_CONTEXT", multiprocessing.get_context(start_method))
    pid_path = tmp_path / "pid"
    code = (
        "import itertools, pathlib, subprocess, sys; "
        "child = subprocess.Popen([sys.executable, '-S', '-c', 'import time; time.sleep(99)']); "
        f"pathlib.Path({str(pid_path)!r}).write_text(str(child.pid)); sum(itertools.repeat(0))"
    )
    write_notebook(build_edited_lesson(code), tmp_path / "ann" / "a.ipynb")
    report = grade_class(tmp_path, limits=Limits(timeout=3))
    assert [grade.status for grade in report.grades] == list_statuses("timeout")
    assert report.notices == ("ann, exercise 1.2: timeout. It was stopped after 3 s.",)
    pid = int(pid_path.read_text())
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


def test_lesson_option_selects_the_exercises(tmp_path):
    write_notebook(read_solved(1), tmp_path / "ann" / "a.ipynb")
    (tmp_path / "bob\x1b[2J").mkdir()
    report = grade_class(tmp_path, lesson_numbers=[0])
    assert {(grade.exercise, grade.status) for grade in report.grades} == {("0.1", "missing")}
    assert "bob\\x1b[2J: missing" in report.format_summary()


def test_oversized_notebook_is_unreadable(tmp_path, monkeypatch):
    monkeypatch.setattr(submissions, "MAX_NOTEBOOK_BYTES", 1000)
    write_notebook(read_solved(1), tmp_path / "ann" / "a.ipynb")
    with pytest.raises(ValueError, match=r"ann/a.ipynb.*larger than"):
        grade_class(tmp_path)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["."], "DIR/STUDENT/*.ipynb"),
        (["nowhere"], "nowhere"),
        ([".", "--out", "ann.ipynb"], "must name a .csv file"),
        ([".", "--out", "nowhere/grades.csv"], "does not exist"),
        ([".", "--lesson", "99"], "no lesson 99"),
        ([".", "--timeout", "nan"], "timeout must be positive"),
        ([".", "--jobs", "0"], "job count must be positive"),
        ([".", "--nbgrader", "../week"], "plain name"),
        ([".", "--nbgrader", "week"], "never overwritten"),
    ],
)
def test_bad_argument_is_refused(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "submitted" / "ann" / "week").mkdir(parents=True)
    assert main(["grade", *arguments]) == 1
    assert message in capsys.readouterr().err
