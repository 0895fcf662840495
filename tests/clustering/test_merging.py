import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tdalab as td


def run_algorithm_1(matrix, threshold, stop):
    """The paper's pseudocode, line by line, on nodes sorted by birth."""
    c = np.count_nonzero(matrix.diagonal() <= threshold)
    mat = np.where(np.tri(c, dtype=bool), matrix[:c, :c], np.inf)
    birth, death, color = mat.diagonal().copy(), np.full(c, np.inf), np.full(c, -1)
    indice, i, j = 1, 0, 0
    time = mat[0, 0] if c else np.inf
    while time < np.inf:
        if time == mat[i, i]:
            indice, mat[i, i], color[i] = indice + 1, np.inf, i
        else:
            col_max, col_min = max(color[i], color[j]), min(color[i], color[j])
            between = np.outer(color == col_max, color == col_min)
            if time - birth[col_max] <= stop:
                color[color == col_max], death[col_max] = col_min, time
            mat[between | between.T] = np.inf
        seen = mat[:indice, :indice]
        i, j = np.unravel_index(seen.argmin(), seen.shape)
        time = mat[i, j]
    return color, death


def make_random_matrix(rng, size, ties):
    draw = (
        (lambda *shape: rng.integers(0, 4, shape))
        if ties
        else (lambda *shape: 3 * rng.random(shape))
    )
    births = np.sort(draw(size)) - 2.0
    delays = np.tril(
        np.where(rng.random((size, size)) < rng.random(), np.inf, draw(size, size)), -1
    )
    return np.maximum.outer(births, births) + delays + delays.T


@settings(max_examples=300)
@given(st.integers(0, 10**6), st.booleans())
def test_the_sweep_is_the_papers_algorithm(seed, ties):
    rng = np.random.default_rng(seed)
    matrix = make_random_matrix(rng, rng.integers(1, 14), ties)
    threshold, stop = rng.choice([np.inf, -3, 0, 0.5]), rng.choice([np.inf, 0, 0.5, 1, 2])
    color, death = run_algorithm_1(matrix, threshold, stop)
    result = td.merge_components(matrix, threshold, stop)
    np.testing.assert_array_equal(
        result.labels[: len(color)], np.unique(color, return_inverse=True)[1]
    )
    np.testing.assert_array_equal(result.deaths[: len(color)], death)
    assert np.all(result.labels[len(color) :] == -1)


def test_node_order_and_the_papers_triangular_form_change_nothing():
    rng = np.random.default_rng(0)
    matrix, order = make_random_matrix(rng, 40, False), rng.permutation(40)
    expected = td.merge_components(matrix, 0.5, 0.3)
    triangular = np.where(np.tri(40, dtype=bool), matrix, np.inf)
    result = td.merge_components(triangular[np.ix_(order, order)], 0.5, 0.3)
    np.testing.assert_array_equal(result.labels, expected.labels[order])
    np.testing.assert_array_equal(result.diagram, expected.diagram)


def test_the_dendrogram_and_the_nodes_of_the_bars_on_a_read_only_matrix():
    matrix = np.array([[3.0, 9, 8], [9, 0, 2], [8, 2, 1]])
    matrix.flags.writeable = False
    result = td.merge_components(matrix)
    assert result.parents.tolist() == [1, -1, 1]
    assert result.diagram_nodes.tolist() == [1, 0, 2]
    assert result.diagram.tolist() == [[0, np.inf], [3, 8], [1, 2]]


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([[0, 1, 2]], "must be square"),
        ([[0, np.nan], [1, 0]], r"matrix\[0, 1\] is NaN"),
        ([[0, 1], [2, 0]], r"matrix\[1, 0\] differs from its transposed entry"),
        ([[0, 1], [1, 5]], r"matrix\[1, 0\] is an edge before the birth"),
        ([[0, 1], [1, np.inf]], r"matrix\[1, 1\] is a birth"),
    ],
)
def test_bad_matrices_are_rejected_by_entry(matrix, message):
    with pytest.raises(ValueError, match=message):
        td.merge_components(matrix)
