import re

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient

from tdalab.classroom import check, solution
from tdalab.classroom.lessons import get_answer_source


def test_failure_raises_only_under_nbgrader(capsys, monkeypatch):
    check("9.1", len)
    assert "not right yet" in capsys.readouterr().out
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    with pytest.raises(AssertionError, match="not right yet"):
        check("9.1", len)


def test_displayed_solution_passes(capsys):
    solution("9.1")
    code, namespace = capsys.readouterr().out, {"np": np}
    assert "SOLUTION" not in code
    exec(code, namespace)
    check("9.1", namespace["diagonal_costs"])
    assert "is right" in capsys.readouterr().out


def test_last_hint_works_in_a_released_copy():
    """Commit 705029f imports `check` only."""
    notebook = nbformat.v4.new_notebook()
    client = NotebookClient(notebook)

    def run_cell(source):
        notebook.cells.append(cell := nbformat.v4.new_code_cell(source))
        client.execute_cell(cell, len(notebook.cells) - 1)
        return "".join(output.data["text/markdown"] for output in cell.outputs)

    with client.setup_kernel():
        run_cell("from tdalab.classroom import check")
        run_cell("def find_last(x):\n    return x[99]")
        verdict = run_cell("check('0.1', lambda labels: find_last(labels))")
        assert "In find_last, line 2:\n        return x[99]\n" in verdict
        expected_line = get_answer_source("0.1").splitlines()[-2]
        assert expected_line in run_cell('solution("0.1")')

        run_cell("%reset -f")
        (instruction,) = re.findall(r"```python\n(.*?)```", verdict, re.S)
        assert expected_line in run_cell(instruction)


@pytest.mark.parametrize("number", ["9.99", "99.1", "nine", "", "09.1", "٩.1", 9.1, ["9.1"]])
def test_unknown_exercise_is_refused(number):
    with pytest.raises(ValueError, match="no exercise"):
        solution(number)


def test_result_instead_of_function_is_refused():
    with pytest.raises(TypeError, match="function itself"):
        check("9.1", np.ones(3))
