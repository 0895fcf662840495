import numpy as np
import pytest

from tdalab._kernels.top_k import fill_smallest


@pytest.mark.parametrize("n_values", [1, 3, 1000])
@pytest.mark.parametrize("n", [1, 15, 16, 17, 333])
def test_smallest_entries_match_a_sort_with_ties(n, n_values):
    table = np.random.default_rng(n).integers(n_values, size=(20, n)).astype(float)
    table[0], table[1], table[2, ::2] = np.arange(n), -np.arange(n), np.inf
    for k in {1, (n + 1) // 2, n, min(n, 7)}:
        columns = np.empty((20, k), np.int64)
        fill_smallest(table, columns)
        assert np.all(np.diff(np.sort(columns)) > 0)
        assert np.array_equal(np.sort(np.take_along_axis(table, columns, 1)), np.sort(table)[:, :k])
