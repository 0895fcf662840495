import numpy as np
import pytest
from scipy.spatial.distance import cdist

from tdalab._kernels.kdtree import KDTree


@pytest.mark.parametrize("leaf_size", [24, 120])
@pytest.mark.parametrize("n_dims", [1, 2, 3, 10])
@pytest.mark.parametrize(("n_points", "k"), [(1, 1), (25, 25), (700, 1), (700, 40)])
def test_query_matches_brute_force_with_ties(n_points, k, n_dims, leaf_size):
    rng = np.random.default_rng(n_dims)
    points, queries = rng.normal(size=(n_points, n_dims)).round(1), rng.normal(size=(50, n_dims))
    matrix, tree = cdist(queries, points), KDTree(points, leaf_size)
    distances, indices = tree.query(queries, k, n_indices=k)
    np.testing.assert_allclose(distances, np.sort(matrix)[:, :k])
    np.testing.assert_allclose(np.take_along_axis(matrix, indices, axis=1), distances)
    assert np.all(np.diff(np.sort(indices)) > 0)
    np.testing.assert_array_equal(tree.query(queries, k, n_indices=0)[0], distances)
