import numpy as np
import pandas as pd
import pytest

import tdalab as td
from tests.power.oracles import compute_brute_force_dtm, compute_squared_distances


@pytest.mark.parametrize(
    ("n_points", "n_dims"), [(5, 1), (300, 2), (2500, 3), (900, 10), (500, 40)]
)
def test_dtm_equals_brute_force(n_points, n_dims):
    rng = np.random.default_rng(n_dims)
    X, query = rng.normal(size=(n_points, n_dims)), rng.normal(size=(17, n_dims))
    np.testing.assert_allclose(td.dtm(X, 5), compute_brute_force_dtm(X, 5))
    np.testing.assert_allclose(td.dtm(X, 3, query), compute_brute_force_dtm(X, 3, query))
    k = min(n_points, 60)
    np.testing.assert_allclose(td.dtm(X, k, query), compute_brute_force_dtm(X, k, query))


def test_distant_groups_keep_their_precision_in_high_dimension():
    X = np.random.default_rng(0).normal(size=(500, 20))
    X[::3] += 1e9
    np.testing.assert_allclose(td.dtm(X, 4), compute_brute_force_dtm(X, 4))


def test_k_at_its_limits():
    np.testing.assert_allclose(td.dtm([0, 1, 3], 3) ** 2, [10 / 3, 5 / 3, 13 / 3])
    assert td.dtm([0, 1, 3], 1).tolist() == [0, 0, 0]
    for k in (0, 4, 2.5, True):
        with pytest.raises(ValueError, match="n_neighbors must be a whole number from 1 to 3"):
            td.dtm([0, 1, 3], k)


def test_duplicates_have_zero_distance():
    assert not td.dtm([[0, 0]] * 6 + [[9, 0]] * 6, 3).any()


def test_the_approximations_follow_their_definitions_and_lie_above_the_dtm():
    rng = np.random.default_rng(1)
    X, query = rng.normal(size=(400, 2)), 2 * rng.normal(size=(200, 2))
    groups = X[np.argsort(compute_squared_distances(X, X))[:, :7]]
    to_groups = ((query[:, None, None] - groups) ** 2).sum(axis=3).mean(axis=2)
    witnessed = td.power.witnessed_distance(X, 7)(query)
    np.testing.assert_allclose(witnessed, to_groups.min(axis=1))
    assert np.all(witnessed >= td.dtm(X, 7, query) ** 2 - 1e-12)
    expected = (compute_squared_distances(X, query) + compute_brute_force_dtm(X, 7) ** 2).min(
        axis=1
    )
    np.testing.assert_allclose(td.power.power_distance(X, 7)(query), expected)


def test_every_array_like_gives_the_same_result():
    import torch

    X = np.random.default_rng(0).integers(0, 100, (30, 3))
    read_only = X.astype(float)
    read_only.flags.writeable = False
    array_likes = [
        *(X.tolist(), X.astype(np.uint8), X.astype(">f4"), np.asfortranarray(X), read_only),
        *(pd.DataFrame(X).astype("Int64"), X.astype(object), np.repeat(X, 2, axis=0)[::2]),
        torch.tensor(X, dtype=torch.bfloat16, requires_grad=True),
    ]
    for array_like in array_likes:
        np.testing.assert_allclose(td.dtm(array_like, 4), compute_brute_force_dtm(X, 4))


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([[0, 1], [2, np.nan]], "X has NaN in row 1, column 1: drop"),
        ([[0, 1], [None, 2]], "X has NaN in row 1, column 0"),
        (np.ma.masked_equal([[0, 1], [5, 2]], 5), "X has NaN in row 1, column 0"),
        ([[0, -np.inf], [2, 3]], "X has -inf in row 0, column 1"),
        ([[0, 1], [2]], "Row 1 has 1 values, but row 0 has 2"),
        (pd.DataFrame({"x": [1, 2], "kind": ["a", "b"]}), "has 'a' in row 0, column 1"),
        ([], "X is empty"),
        (np.zeros((2, 2, 2)), "one row per point"),
        ([[1j, 0]], "Complex"),
        ([0, 1e200], "rescale"),
        ([0, 1e-200], "rescale"),
        (np.array(["2020-01-01"], "datetime64[D]"), "dates"),
    ],
)
def test_invalid_points_are_rejected(X, message):
    with pytest.raises(ValueError, match=message):
        td.dtm(X, 1)


def test_a_query_must_match_the_dimension_and_may_be_one_point_or_none():
    X = [[0, 0], [3, 4]]
    assert td.dtm(X, 1, [3, 5]).tolist() == [1]
    assert td.dtm(X, 1, []).shape == (0,)
    with pytest.raises(ValueError, match="query has 3 columns, where 2"):
        td.dtm(X, 1, [[1, 2, 3]])
