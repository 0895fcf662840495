import pytest

from tdalab.classroom.grading.programs import extract_programs
from tdalab.classroom.grading.worker import run_program
from tdalab.classroom.lessons import load_lessons
from tests.classroom.editions import load_cells
from tests.classroom.grading.notebooks import build_notebook, find_cell, read_solved

TOUR = load_lessons()[0]
RIGHT = "def count_clusters(labels):\n    return len(set(labels) - {-1})"
WRONG = "def count_clusters(labels):\n    return len(set(labels))"
WITH_HELPER = "def count_clusters(labels):\n    return len(set(labels) - get_outliers())"
HELPER = "def get_outliers():\n    return {-1}"
WITH_CONSTANT = WITH_HELPER.replace("get_outliers()", "set(OUTLIERS)")
CHECK = "check('0.1', count_clusters)"


def run_attempts(notebook):
    programs = extract_programs(notebook, TOUR)["0.1"]
    return [run_program(program, TOUR.exercises[0])[0] for program in programs]


@pytest.mark.parametrize(
    "sources",
    [
        [RIGHT],
        [RIGHT, RIGHT, CHECK, CHECK],
        [HELPER, WITH_HELPER],
        [WITH_HELPER, CHECK, HELPER],
        ["def get_outliers():\n    return set()", HELPER, WITH_HELPER],
        ["OUTLIERS = []", "OUTLIERS.append(-1)", WITH_CONSTANT],
        ["OUTLIERS = [0]\nfor i in [0]:\n    OUTLIERS[i] -= 1", WITH_CONSTANT],
        ["OUTLIERS = [1]", "OUTLIERS = [-x for x in OUTLIERS]", WITH_CONSTANT],
        ["OUTLIERS = []", "def fill(items):\n    items += [-1]", "fill(OUTLIERS)", WITH_CONSTANT],
        ["if True:\n    OUTLIERS = [-1]", WITH_CONSTANT],
        ["from math import *", "OUTLIERS = [cos(pi)]", WITH_CONSTANT],
        ["OUTLIERS = -np.ones(1)", WITH_CONSTANT],
        ["import functools", f"@functools.cache\n{HELPER}", WITH_HELPER],
        [RIGHT.replace("count_clusters", "mine"), "check('0.1', mine)"],
        ["check('0.1', lambda a: len(set(a) - {-1}))"],
        [f"%%time\n{RIGHT}"],
        [f"%pip list\n!ls\n{RIGHT}\n%time count_clusters([])"],
        [RIGHT.replace("\n", "\r\n")],
        ["def broken(:", "\0", "(" * 5000, RIGHT],
    ],
)
def test_answer_runs_with_its_dependencies(sources):
    assert run_attempts(build_notebook(*sources)) == ["right"]


def test_unrelated_statements_are_left_out():
    notebook = build_notebook(
        "import numpy as np\nlabels = compute_slowly()\nnp.random.seed(0)",
        f"{RIGHT}\nprint(count_clusters(labels))\nwhile True: pass",
        CHECK,
    )
    assert extract_programs(notebook, TOUR) == {"0.1": [(RIGHT,)]}


def test_each_distinct_definition_is_an_attempt_and_the_checked_one_is_first():
    assert run_attempts(build_notebook(RIGHT, WRONG)) == ["wrong", "right"]
    assert run_attempts(build_notebook(RIGHT, CHECK, WRONG)) == ["right", "wrong"]


def test_renamed_function_is_found_in_the_answer_cell():
    notebook = read_solved(0)
    find_cell(notebook, "answer", "0.1").source = RIGHT.replace("count_clusters", "mine")
    notebook.cells.remove(find_cell(notebook, "check", "0.1"))
    assert run_attempts(notebook) == ["right"]


def test_syntax_error_in_the_answer_is_diagnosed():
    (program,) = extract_programs(build_notebook(f"{RIGHT})"), TOUR)["0.1"]
    assert run_program(program, TOUR.exercises[0]) == ("wrong", "The cell has a syntax error.")


def test_deleted_answer_gives_no_attempt():
    assert run_attempts(build_notebook(CHECK)) == []


@pytest.mark.parametrize("lesson", load_lessons(), ids=lambda lesson: lesson.path.stem)
def test_current_and_released_solutions_are_right(lesson):
    cells = [load_cells("705029f").get(exercise.number, ()) for exercise in lesson.exercises]
    released = build_notebook(*dict.fromkeys(source for pair in cells for source in pair))
    for exercise, released_cells in zip(lesson.exercises, cells, strict=True):
        for notebook in [read_solved(lesson.number)] + [released] * bool(released_cells):
            (program,) = extract_programs(notebook, lesson)[exercise.number]
            assert run_program(program, exercise) == ("right", "")
