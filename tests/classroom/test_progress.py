import copy

import pytest
from nbformat.v4 import new_output

from tdalab.classroom.copies import make_student_copy
from tdalab.classroom.lessons import load_lesson, read_notebook
from tdalab.classroom.progress import read_progress
from tdalab.classroom.status import compute_lesson_progress
from tests.classroom.notebooks import LESSON, create_cell, find_cell_index, get_states, set_answer

RIGHT, WRONG = "✓ Exercise {} is right.", "✗ Exercise {} is not right yet."


@pytest.fixture
def notebook():
    return make_student_copy(read_notebook(LESSON.path))


def record_verdict(cell, headline, execution_count):
    output = new_output("display_data", {"text/plain": headline})
    cell.update(outputs=[output], execution_count=execution_count)


def test_solved_lesson_is_right_and_its_student_copy_blank(lesson):
    solved, exercises = read_notebook(lesson), load_lesson(lesson).exercises
    answer_count = sum("### BEGIN SOLUTION" in cell.source for cell in solved.cells)
    for notebook, state in [(solved, "right"), (make_student_copy(solved), "blank")]:
        assert [item.state for item in read_progress(notebook, exercises)] == [state] * answer_count


def test_latest_verdict_counts_wherever_its_cell_is(notebook):
    record_verdict(notebook.cells[find_cell_index(notebook, "check", "9.1")], WRONG.format(9.1), 4)
    notebook.cells.insert(0, create_cell('check("9.1", other)'))
    record_verdict(notebook.cells[0], RIGHT.format(9.1), 5)
    assert get_states(notebook)[0] == "right"
    notebook.cells[0].execution_count = 3
    assert get_states(notebook)[0] == "wrong"


def test_exercise_points_to_its_edited_duplicate_or_to_no_cell(notebook):
    index = find_cell_index(notebook, "answer", "9.1")
    stub = copy.deepcopy(notebook.cells[index])
    set_answer(notebook, "9.1", "return 0")
    notebook.cells.insert(index + 1, stub)
    del notebook.cells[find_cell_index(notebook, "answer", "9.2")]
    first, second, *_ = read_progress(notebook, LESSON.exercises)
    assert (first.state, first.cell_index, second.cell_index) == ("edited", index, None)


@pytest.mark.parametrize("headline", [RIGHT, WRONG])
def test_lesson_resumes_at_an_unfinished_exercise_or_else_at_the_last_run(notebook, headline):
    assert compute_lesson_progress(notebook, LESSON).resume_index is None
    answer_index = find_cell_index(notebook, "answer", "9.1")
    last_index = find_cell_index(notebook, "answer", "9.3")
    unused_check_index = find_cell_index(notebook, "check", "9.2")
    record_verdict(notebook.cells[answer_index + 1], headline.format(9.1), 1)
    notebook.cells[last_index].execution_count = 2

    progress = compute_lesson_progress(notebook, LESSON)
    assert progress.resume_index == (last_index if headline == RIGHT else answer_index)
    code_indices = [i for i in range(last_index + 1) if notebook.cells[i].cell_type == "code"]
    assert progress.setup_indices == [i for i in code_indices if i != unused_check_index]
