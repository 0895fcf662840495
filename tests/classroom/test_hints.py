"""Run every piece of code in every hint, with only the names that the learner has."""

import ast
import copy
import re

import numpy as np
import pytest

from tdalab.classroom.exercises import load_exercises
from tdalab.classroom.lessons import remove_solutions
from tdalab.classroom.marking import mark
from tdalab.classroom.marking.calls import compute_reference
from tests.classroom.editions import EDITIONS, load_cells, run_imports

EXERCISES = load_exercises()
CODE = re.compile(r"```python\n(.*?)```|`(.*?)`", re.S)
# Variables that a hint may introduce in words, by a span that holds only their names.
PROSE_VARIABLES = {
    "i": lambda scope: 0,
    "j": lambda scope: 0 if "pairs" in scope else 1,
    "k": lambda scope: 2,
    "root": lambda scope: 1.0,
    "limit": lambda scope: 1.0,
    "B": lambda scope: scope["A"],
    "diagram": lambda scope: scope["diagrams"][1],
}


def build_stub_scope(number, edition):
    """Return the lesson's imports, and the stub's local variables on the first test input."""
    scope = run_imports(number, edition)
    stub = remove_solutions(load_cells(edition)[number][1])
    exec(stub.replace("raise NotImplementedError()", "return locals()"), scope)
    function = scope.pop(ast.parse(stub).body[-1].name)
    return scope | function(*copy.deepcopy(compute_reference(EXERCISES[number])[0].arguments))


def run_hint(hint, scope):
    spans = [block or inline for block, inline in CODE.findall(hint)]
    for span in spans:
        if re.fullmatch(r"\(?\w+(, \w+)*\)?", span):
            for name in set(re.findall(r"\w+", span)) & set(PROSE_VARIABLES) - set(scope):
                scope[name] = PROSE_VARIABLES[name](scope)
    for span in spans:
        exec(f"np.ones((2, 2)){span}" if span.startswith(".") else span, scope)


@pytest.mark.parametrize(
    ("edition", "number"), [(edition, n) for edition in EDITIONS for n in load_cells(edition)]
)
def test_code_in_hints_runs(edition, number):
    hints, scope = EXERCISES[number].hints, build_stub_scope(number, edition)
    assert len(hints) >= 2
    for hint in hints:
        run_hint(hint, scope)


@pytest.mark.parametrize("hint", ["`points.mean(axis=0)`", "`neighbors[i]`", "`np.sort(..., 1)`"])
def test_faulty_hint_is_detected(hint):
    with pytest.raises((NameError, np.exceptions.AxisError)):
        run_hint(hint, build_stub_scope("3.2", "current"))


def test_solver_call_in_the_hint_of_5_5_passes_the_check():
    def answer(centers, weights, covariances):
        scope = run_imports("5.5") | locals()
        *statements, solver_call = CODE.search(EXERCISES["5.5"].hints[-1])[1].splitlines()
        exec("\n".join(statements), scope)
        return eval(solver_call, scope).fun

    assert mark(EXERCISES["5.5"], answer).status == "right"
