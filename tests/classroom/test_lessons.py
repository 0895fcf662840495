"""Every solved lesson, and the student copy made from it."""

import ast
import copy
import os
import re
import subprocess
import sys

import nbformat
import pytest
from nbclient import NotebookClient

from scripts.lesson_source import (
    DETERMINISTIC_ENVIRONMENT,
    HEADING,
    is_interactive_output,
    normalize_notebook,
)
from tdalab._utils.paths import COURSE_DIRECTORY
from tdalab.classroom.copies import make_student_copy
from tdalab.classroom.exercises import load_exercises
from tdalab.classroom.lessons import (
    CONTENTS_FILENAME,
    get_answer_source,
    list_lesson_paths,
    read_notebook,
)

MEMORY_LIMIT = 1e9  # What Binder guarantees.


def get_cells(notebook, kind):
    return [cell for cell in notebook.cells if cell.cell_type == kind]


def read_markdown(path):
    return "\n".join(cell.source for cell in get_cells(read_notebook(path), "markdown"))


def list_exercise_numbers(lesson):
    return [number for number, _ in HEADING.findall(read_markdown(lesson))]


def find_links(path):
    return set(re.findall(r"\]\(([\w-]+\.ipynb)", read_markdown(path)))


def test_strict_nbval(lesson):
    command = [sys.executable, "-m", "pytest", "-q", "--nbval", "--nbval-current-env", lesson]
    run = subprocess.run([*command, "-p", "no:cacheprovider"], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr


def test_the_source_is_as_the_refresh_script_leaves_it(lesson):
    notebook = read_notebook(lesson)
    nbformat.validate(notebook)
    normalized = copy.deepcopy(notebook)
    normalize_notebook(normalized)
    assert notebook == normalized
    code = get_cells(notebook, "code")
    # nbval passes a cell with no count, or with one of its own marks, without comparing it.
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert not any("NBVAL_" in cell.source for cell in code)
    for output in (output for cell in code for output in cell.outputs):
        assert output.output_type != "error"
        assert output.get("name") != "stderr"
        assert not is_interactive_output(output)


def test_it_links_to_its_neighbours(lesson):
    names = [path.name for path in list_lesson_paths()]
    position = names.index(lesson.name)
    neighbours = set(names[max(position - 1, 0) : position + 2]) - {lesson.name}
    assert neighbours | {CONTENTS_FILENAME} <= find_links(lesson) <= {CONTENTS_FILENAME, *names}


def test_the_contents_list_every_lesson():
    assert find_links(COURSE_DIRECTORY / CONTENTS_FILENAME) == {
        path.name for path in list_lesson_paths()
    }


def test_the_lessons_set_every_exercise_once_and_in_order():
    assert [n for lesson in list_lesson_paths() for n in list_exercise_numbers(lesson)] == list(
        load_exercises()
    )


def test_only_its_check_uses_an_answer(lesson):
    code = [cell.source for cell in get_cells(read_notebook(lesson), "code")]
    for number in list_exercise_numbers(lesson):
        answer = get_answer_source(number)
        name = ast.parse(answer).body[-1].name
        users = [source for source in code if source != answer and name in find_names(source)]
        assert users == [f'check("{number}", {name})']


def find_names(source):
    return {node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)}


def test_the_student_copy_holds_no_solution(lesson):
    solved = read_notebook(lesson)
    student = make_student_copy(solved)
    assert "SOLUTION" not in nbformat.writes(student)
    assert not any(cell.outputs for cell in get_cells(student, "code"))
    stubs = [
        student_cell.source
        for student_cell, solved_cell in zip(student.cells, solved.cells, strict=True)
        if student_cell.source != solved_cell.source
    ]
    assert len(stubs) == len(list_exercise_numbers(lesson))
    assert all("raise NotImplementedError()" in stub for stub in stubs)


@pytest.fixture
def student_run(lesson, tmp_path):
    """The untouched student copy after "Run All", with a last cell that gives its peak memory."""
    notebook = make_student_copy(read_notebook(lesson))
    # getrusage would report the peak of pytest's own process, which a child inherits.
    peak = "print(open('/proc/self/status').read())" if sys.platform == "linux" else "pass"
    notebook.cells.append(nbformat.v4.new_code_cell(peak))
    resources = {"metadata": {"path": tmp_path}}
    client = NotebookClient(notebook, store_widget_state=False, resources=resources)
    return client.execute(env=os.environ | DETERMINISTIC_ENVIRONMENT)


def test_the_student_copy_runs_to_its_end(lesson, student_run):
    *executed, peak = get_cells(student_run, "code")
    if sys.platform == "linux":
        assert int(re.search(r"VmHWM:\s+(\d+)", peak.outputs[0].text)[1]) * 1024 < MEMORY_LIMIT
    assert str(executed).count("is waiting for you.</b>") == len(list_exercise_numbers(lesson))
    assert not any(output.get("name") == "stderr" for cell in executed for output in cell.outputs)
    live = [sum(map(is_interactive_output, cell.outputs)) for cell in executed]
    stored = [
        sum("image/png" in output.get("data", {}) for output in cell.outputs)
        for cell in get_cells(read_notebook(lesson), "code")
    ]
    assert live == stored, "Each plot and widget needs a picture: run scripts.refresh_lessons."
