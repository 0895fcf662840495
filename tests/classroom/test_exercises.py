"""Every exercise of the course, against its own lesson."""

import numpy as np
import pytest

from tdalab.classroom.exercises import load_exercises
from tdalab.classroom.lessons import get_answer_source, remove_solutions
from tdalab.classroom.marking import mark
from tests.classroom.editions import EDITIONS, define_answer, load_cells

EXERCISES = load_exercises()
each_exercise = pytest.mark.parametrize("number", EXERCISES)


@pytest.mark.parametrize(
    ("edition", "number"), [(edition, n) for edition in EDITIONS for n in load_cells(edition)]
)
def test_solution_is_accepted(edition, number):
    answer = define_answer(number, load_cells(edition)[number][1], edition)
    verdict = mark(EXERCISES[number], answer)
    assert verdict.status == "right", verdict.explanation


# Exercise 5.5 uses SciPy's SLSQP, which has no float32 version.
@pytest.mark.parametrize("number", [number for number in EXERCISES if number != "5.5"])
def test_solution_in_float32_is_accepted(number):
    def convert_to_float32(value):
        is_float_array = isinstance(value, np.ndarray) and value.dtype == float
        return value.astype(np.float32) if is_float_array else value

    answer = define_answer(number, get_answer_source(number))
    verdict = mark(EXERCISES[number], lambda *args: answer(*map(convert_to_float32, args)))
    assert verdict.status == "right", verdict.explanation


@each_exercise
def test_stub_is_blank(number):
    stub = define_answer(number, remove_solutions(get_answer_source(number)))
    assert mark(EXERCISES[number], stub).status == "blank"


@each_exercise
def test_each_listed_mistake_is_rejected_with_its_own_diagnosis(number):
    exercise = EXERCISES[number]
    assert exercise.mistakes
    for explanation, functions in exercise.mistakes.items():
        for function in functions if isinstance(functions, list) else [functions]:
            verdict = mark(exercise, function)
            assert (verdict.status, verdict.diagnosis) == ("wrong", explanation)
            assert verdict.explanation.startswith(explanation)


def test_unweighted_spread_is_accepted_with_a_remark():
    answer = define_answer("12.4", load_cells("705029f")["12.4"][1])
    assert "size of the group" in mark(EXERCISES["12.4"], answer).explanation


# Each is a solution of commit 705029f with one edit: exercise, old text, new text, diagnosis.
LEARNER_MISTAKES = [
    ("0.1", "len(np.unique(labels[labels >= 0]))", "str(labels.max() + 1)", "a string"),
    ("0.1", "len(np.unique(labels[labels >= 0]))", "set(labels) - {-1}", "a set"),
    ("1.1", "argmin(axis=1)", "argmin", "a function"),
    ("1.1", "argmin(axis=1)", "argmin()", "`axis=`"),
    ("1.2", "len(centers))])", "len(centers))]).T", "transposed"),
    ("1.2", "range(len(centers))", "range(len(X))", "NaN"),
    ("1.3", "labels[labels == labels[j]]", "labels[j]", "*whole* component"),
    ("2.1", ") & (", ") and (", "Use `&`"),
    ("2.1", "(diagram[:, 0] <= t) & (t < diagram[:, 1])", "diagram[:, 0] <= t & t", "brackets"),
    ("2.2", "[(values.min(), np.inf)]", "[]", "eldest lake"),
    ("2.3", "= 1, 1, -1", "= 1, 1, 1", "sign is wrong in ∂₂"),
    ("2.3", "= 1, 1, -1", "= 1, -1, 1", "sign is wrong in ∂₂"),
    ("2.3", "= -1, 1", "= 1, 1", "sign is missing in ∂₁"),
    ("2.3", "np.linalg.matrix_rank(d2)", "len(triangles)", "Use the rank"),
    ("3.1", ', "sqeuclidean"', "", "*squares*"),
    ("3.1", "cdist(query, X", "cdist(X, query", "each row of `query`"),
    ("3.2", "return m, np.sum", "return np.sum", "number of returned values"),
    ("3.2", ") ** 2,", ") ^ 2,", "`**`"),
    ("3.3", "values <= np", "values < np", "one point too few"),
    ("3.3", "return values <= np.sort(values)[n_signal - 1]",
     "return 1 * (values <= np.sort(values)[n_signal - 1])", "`dtype=bool`"),
    ("3.4", "masses[order]", "masses", "same order"),
    ("3.4", "np.sqrt(", "(", "square of the right one"),
    ("4.1", "+ weights", "- weights", "neither subtract"),
    ("4.2", "distance**2 <= gap", "distance <= gap", "squared lengths"),
    ("4.3", ".sum(axis=1)", "", "*add* the variances"),
    ("4.4", ', "sqeuclidean"', "", "*squared*"),
    ("5.1", "np.linalg.inv(covariance)", "covariance**-1", "invert each entry"),
    ("5.2", "P.T @", "P @", "*transposed*"),
    ("5.2", "L.T @ np.linalg.inv(younger) @ L", "L @ np.linalg.inv(younger) @ L.T", "on the left"),
    ("5.3", "1 + np.sqrt(eigenvalues.max())", "10", "upper end"),
    ("5.4", "np.ix_(simplex, simplex)", "simplex", "whole rows"),
    ("5.5", "lambda z: z[-1], [*start, pieces(start).max()], constraints=covered",
     "lambda x: pieces(x).max(), start", "default method stalls"),
    ("5.5", ").fun", ").x", "`.fun`"),
    ("5.5", ").fun", ")", "solver's report"),
    ("6.1", "norms(neighbors - m)", "norms(neighbors - y)", "not about y"),
    ("6.3", "scatter(cell - m)", "scatter(cell - new_places[j])", "(m − y)"),
    ("7.1", "[::-1]", "", "shortest first"),
    ("7.2", "return colors, deaths", "return deaths, colors", "not in the order"),
    ("7.2", "sorted(edges)", "edges", "order of their times"),
    ("7.3", "node_labels[kept][", "(1 - node_labels[kept])[", "swapped"),
    ("7.3", "node_labels[kept][", "node_labels[", "shifts their indices"),
    ("7.4", "<= radius", "< radius", "`<=`"),
    ("8.2", "(X - X.mean(axis=0))", "X - X.mean(axis=0)", "brackets"),
    ("8.3", "np.column_stack", "np.array", "transposed"),
    ("8.4", "0), 1)", "0))", "diagonal"),
    ("9.1", "/ 2", "/ 3", "2/3 times"),
    ("9.1", "/ 2", "// 2", "fractional parts"),
    ("9.3", "n, m = len(a), len(b)", "n, m = len(b), len(a)", "shapes do not fit"),
    ("9.4", "** 2 / 2", "** 2", "*half*"),
    ("9.5", " / 2", "", "*half* its persistence"),
    ("10.2", "u[:, None] * K * v", "u * K * v", "`u` scales the rows"),
    ("10.2", "    return", "        return", "inside the loop"),
    ("10.4", "k @ V @ k", "k * V * k", "matrix products"),
    ("11.2", "len(partners) /", "len(partners) * 0 + 1 + 0 /", "That is $m$"),
    ("11.3", "if i < 0:", "if False:", "not the index of a group"),
    ("11.3", "elif j >= 0:", "else:", "`diagram[-1]`"),
    ("11.4", "x * np.exp(-eta * gradient)", "x - eta * gradient", "multiplicative"),
    ("12.3", ".points", "", "real numbers"),
    ("12.4", "<=", "<", "use `<=`"),
]  # fmt: skip


@pytest.mark.parametrize(("number", "old", "new", "diagnosis"), LEARNER_MISTAKES)
def test_edited_solution_is_diagnosed(number, old, new, diagnosis):
    source = load_cells("705029f")[number][1]
    assert old in source
    verdict = mark(EXERCISES[number], define_answer(number, source.replace(old, new), "705029f"))
    assert verdict.status == "wrong"
    assert diagnosis in verdict.diagnosis, verdict.explanation


OTHER_RIGHT_ANSWERS = [
    ("1.3", "return labels", "return list(100 - labels)"),
    ("2.2", "return bars", "return np.array(bars[::-1])"),
    ("2.3", "= 1, 1, -1", "= -1, -1, 1"),
    ("3.3", "values <= np.sort(values)[n_signal - 1]",
     "[v in sorted(values)[:n_signal] for v in values]"),
    ("5.2", "np.linalg.eigh(", "np.linalg.eig("),
    ("5.5", "lambda z: z[-1], [*start, pieces(start).max()], constraints=covered",
     "lambda x: pieces(x).max(), start, method='Nelder-Mead', tol=1e-9"),
    ("10.2", "u[:, None] * K * v", "torch.tensor(np.diag(u) @ K @ np.diag(v)).float()"),
    ("11.3", "np.array(points)", "points[::-1]"),
    ("12.4", "squared[row[:, None] == row].sum()",
     "sum(squared[row == g][:, row == g].sum() / 2 / np.sum(row == g) for g in set(row))"),
]  # fmt: skip


@pytest.mark.parametrize(("number", "old", "new"), OTHER_RIGHT_ANSWERS)
def test_equivalent_answer_is_accepted(number, old, new):
    source = load_cells("705029f")[number][1]
    assert old in source
    verdict = mark(EXERCISES[number], define_answer(number, source.replace(old, new), "705029f"))
    assert verdict.explanation == "It passed every test."
