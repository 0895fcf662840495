import itertools
import linecache
import sys
import time

import numpy as np
import pytest

from tdalab.classroom.exercises import Exercise
from tdalab.classroom.marking import limits, mark

DOUBLE = Exercise(
    inputs=lambda rng: [(np.array([2.0]),), (np.array([1e-12, 3e-12]),), (rng.random(5),)],
    expected=lambda x: 2 * x,
    mistakes={"You squared it.": lambda x: x**2, "You indexed it.": lambda x: x[9]},
    hints=["Add.", "Add x to x."],
)
MATRIX = Exercise(
    inputs=lambda rng: [(rng.uniform(1, 9, shape),) for shape in [(2, 2), (2, 3), (4, 3)]],
    expected=lambda x: x,
    mistakes={},
    hints=[],
)


def double_in_place(x):
    x *= 2
    return x


@pytest.mark.parametrize(
    "answer",
    [lambda x: x + x, lambda x: [2 * v for v in x], lambda x: np.float32(2 * x), double_in_place],
)
def test_right_answer_passes(answer):
    assert mark(DOUBLE, answer).status == "right"


@pytest.mark.parametrize(
    ("answer", "expected_text"),
    [
        (lambda x: x * x, "You squared it."),
        (lambda values: values, "values = [2.]"),
        (lambda x: None, "`return`"),
        (lambda x: 2 * x[:, None], "shape (1, 1)"),
        (lambda x: (2 * x).round(9), "e-12"),
        (lambda x: (2 * x).astype(str), "real numbers"),
        (lambda x: 2 * x + 1j, "real numbers"),
        (lambda x: x[7], "IndexError"),
        (lambda: 4, "number of arguments"),
        (lambda x: sys.exit(), "SystemExit"),
        (lambda x: print("seen", x) or x, "seen [2.]"),
        (lambda x: print("seen", file=sys.stderr) or x, "It printed\n\n    seen"),
        (lambda x: "<b>four</b>", "\n    '<b>four</b>'"),
        (lambda x: print("a\r<b>") or x, "\n    <b>"),
        (lambda x: {"value": x}, "dictionary"),
        (lambda x: [x, [1, 2, 3]], "[1, 2, 3]"),
        (max, "… = [2.]"),
    ],
)
def test_wrong_answer_is_described(answer, expected_text):
    verdict = mark(DOUBLE, answer)
    assert verdict.status == "wrong"
    assert expected_text in verdict.explanation


@pytest.mark.parametrize(
    ("answer", "diagnosis"),
    [
        (lambda x: x.T, "transposed"),
        (lambda x: -x, "opposite sign"),
        (lambda x: x / 2, "1/2 times"),
        (lambda x: x * np.pi, "3.142 times"),
        (lambda x: x - 1, "too small by 1"),
        (lambda x: x**2, "square of"),
        (lambda x: x**0.5, "square root of"),
        (lambda x: 1 / x, "reciprocal"),
        (lambda x: x[::-1], "reverse order"),
        (lambda x: np.roll(x, 1), "wrong positions"),
        (lambda x: x / x.size, "proportional"),
        (lambda x: x.astype(int), "fractional parts"),
        (lambda x: x.round(2), "not accurate"),
        (lambda x: x * np.nan, "NaN"),
        (lambda x: x / 0, "infinity"),
        (lambda x: x[None], "axis of length 1"),
        (lambda x: x.sum(), "not one number"),
        (lambda x: x[0], "wrong shape"),
        (lambda x: np.eye(2), "same for every input"),
        (lambda x: (row for row in x), "iterator"),
        (lambda x: x @ np.eye(7), "`A @ B`"),
        (lambda x: {}[0], "`KeyError`"),
    ],
)
def test_general_mistake_is_diagnosed(answer, diagnosis):
    assert diagnosis in mark(MATRIX, answer).diagnosis


def test_unrelated_mistake_gets_no_diagnosis():
    assert mark(MATRIX, np.sin).diagnosis == ""


def test_other_exception_does_not_match_a_mistake_that_raises():
    assert mark(DOUBLE, lambda x: x[9]).diagnosis == "You indexed it."
    assert "not defined" in mark(DOUBLE, lambda x: eval("undefined")).diagnosis


def test_error_in_helper_is_quoted_at_its_line():
    def convert(x):
        return np.linalg.inv(x)

    def answer(x):
        return convert(x)

    explanation = mark(DOUBLE, answer).explanation
    line_number = convert.__code__.co_firstlineno + 1
    assert linecache.getline(__file__, line_number).strip() == "return np.linalg.inv(x)"
    assert (
        f"In convert, line {line_number}:\n        return np.linalg.inv(x)\n    LinAlgError"
        in explanation
    )
    assert "return convert(x)" in explanation


def test_stub_that_the_answer_calls_is_named():
    def earlier_exercise():
        raise NotImplementedError

    verdict = mark(DOUBLE, lambda x: earlier_exercise())
    assert (verdict.status, "in earlier_exercise" in verdict.explanation) == ("blank", True)


def loop_and_print(x):
    while True:
        print(x)


def loop_and_catch(x):
    while True:
        try:
            while True:
                pass
        except BaseException:
            continue


def loop_and_sleep(x):
    while True:
        time.sleep(0.005)


@pytest.mark.parametrize(
    "answer",
    [loop_and_print, loop_and_catch, loop_and_sleep, lambda x: sum(1 for _ in itertools.count())],
)
def test_endless_loop_is_stopped(answer, monkeypatch):
    monkeypatch.setattr(limits, "CPU_TIMEOUT_SECONDS", 0.1)
    monkeypatch.setattr(limits, "WALL_TIMEOUT_SECONDS", 0.3)
    verdict = mark(DOUBLE, answer)
    assert (verdict.status, verdict.exceeded_limit) == ("wrong", "timeout")
    assert "was stopped here" in verdict.explanation
    assert len(verdict.explanation) < 5000
    assert mark(DOUBLE, lambda x: [2 * v for v in x]).status == "right"


def test_loop_that_allocates_is_stopped(monkeypatch):
    def answer(x):
        arrays = []
        while True:
            arrays.append(np.ones(10**6))

    monkeypatch.setattr(limits, "MEMORY_LIMIT_BYTES", 50e6)
    assert mark(DOUBLE, answer).exceeded_limit == "memory"


def test_one_slow_iteration_is_not_an_endless_loop(monkeypatch):
    def answer(x):
        for delay in (0.1, 0, 0):  # As when the first iteration compiles a kernel.
            time.sleep(delay)
        return 2 * x

    monkeypatch.setattr(limits, "WALL_TIMEOUT_SECONDS", 0.02)
    assert mark(DOUBLE, answer).status == "right"


def test_interrupt_propagates():
    def answer(x):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        mark(DOUBLE, answer)
