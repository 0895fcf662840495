"""Lessons 12, 15 and 16: answers as learners write them, the linked widget, and saving labels."""

import numpy as np
import pandas as pd
import pytest

from tdalab._utils.paths import COURSE_DIRECTORY
from tdalab.classroom.exercises import get_exercise
from tdalab.classroom.figures.lesson16 import LandscapeComparison
from tdalab.classroom.lessons import get_answer_source, read_notebook
from tdalab.classroom.marking import mark
from tests.classroom.editions import define_answer

# Each is a solution with one edit: exercise, old text, new text, diagnosis.
LEARNER_MISTAKES = [
    ("15.1", "(dimension - 1) * delay", "dimension * delay", "rows at the end"),
    ("15.1", "[:row_count]", "", "different lengths"),
    ("15.1", "signal[k * delay :][:row_count]", "np.roll(signal, -k * delay)", "wrap around"),
    ("15.1", "[k * delay :][:row_count]", "[k * delay : -(dimension - 1 - k) * delay]", "`-0`"),
    ("15.1", "np.column_stack", "np.array", "transposed"),
    ("15.1", "k * delay :", "k:", "not 1"),
    ("15.2", "1 - shared", "shared", "similarity"),
    ("15.2", "(members[:, None] & members).sum(axis=2)", "members @ members.T", "boolean"),
    ("15.3", "np.where(values[i] > values[j], i, j)", "i[values[i] > values[j]]", "either column"),
    ("15.3", "values[i] > values[j]", "values[i] < values[j]", "maxima"),
    ("15.3", "np.arange(len(values))", "edges", "no edge"),
    ("15.4", "np.unique(np.sort(sides, axis=1), axis=0)", "sides", "counted once"),
    ("15.4", "np.sort(sides, axis=1)", "sides", "same edge"),
    ("15.4", "<= level", "< level", "`<=`"),
    ("15.4", ".all(", ".any(", "*last* vertex"),
    ("16.1", "np.inf", "0", "same fold"),
    ("16.1", "folds[:, None] == folds", "folds[:, None] != folds", "found itself"),
    ("16.1", "folds[:, None] == folds", "distances == 0", "near copies"),
    ("16.1", "labels[allowed.argmin(axis=1)]", "allowed.argmin(axis=1)", "their labels"),
    ("16.2", "[-k]", "[k - 1]", "lowest first"),
    ("16.2", "k > len(diagram)", "False", "fewer than `k`"),
    ("16.2", "k > len(diagram)", "k >= len(diagram)", "exactly `k`"),
    ("16.2", "np.maximum(0, ", "(", "not negative"),
    ("16.3", "(y - p)", "(y - death)", "not the death"),
    ("16.3", "p * np.exp", "np.exp", "Multiply each bump"),
    ("16.3", "(2 * sigma**2)", "2 * sigma**2", "brackets"),
    ("16.3", "births, persistences)", "births, persistences, indexing='ij')", "transposed"),
    ("16.3", "image +=", "image =", "last bar"),
    ("16.4", "np.sort(left, axis=0) - np.sort(right, axis=0)", "left - right", "Sort both"),
    ("16.4", ", axis=0)", ")", "`axis=0`"),
    ("16.4", ".sum(axis=0).mean()", ".mean()", "*sum* over the points"),
    ("16.4", ".sum(axis=0).mean()", ".sum()", "*mean* over the angles"),
]


@pytest.mark.parametrize(("number", "old", "new", "diagnosis"), LEARNER_MISTAKES)
def test_edited_solution_is_diagnosed(number, old, new, diagnosis):
    source = get_answer_source(number)
    assert old in source
    verdict = mark(get_exercise(number), define_answer(number, source.replace(old, new)))
    assert verdict.status == "wrong"
    assert diagnosis in verdict.diagnosis, verdict.explanation


def test_landscape_gaps_follow_an_edit():
    comparison = LandscapeComparison([(1, 9), (3, 7)], [(1, 7), (3, 9)])
    plots = comparison.children[1]
    assert "1</sub>: largest gap 2.0" in plots.value and "3</sub>: largest gap 0.0" in plots.value
    comparison.matching.a = [(1, 9), (3, 7), (4, 6)]
    assert "3</sub>: largest gap 1.0" in plots.value
    comparison.matching.a = []
    assert "1</sub>: largest gap 3.0" in plots.value


def test_lesson_12_saves_the_labels_of_the_explorer(tmp_path, monkeypatch):
    cells = read_notebook(COURSE_DIRECTORY / "12-capstone.ipynb").cells
    sources = [cell.source for cell in cells if cell.cell_type == "code"]
    *setup, save = sources[0], *sources[-3:]
    namespace = {}
    exec("\n".join(setup), namespace)
    explorer = namespace["explorer"]
    explorer.n_clusters = namespace["clustering"].n_clusters_ + 1
    monkeypatch.chdir(tmp_path)
    exec(save.replace("output_path = None", "output_path = 'labelled.csv'"), namespace)
    assert not np.array_equal(explorer.labels, namespace["clustering"].labels_)
    assert np.array_equal(pd.read_csv("labelled.csv")["label"], explorer.labels)
