"""The spherical metrics, and precomputed distances that are rounded, sparse or incomplete."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import cosine_distances, haversine_distances
from sklearn.neighbors import kneighbors_graph, radius_neighbors_graph
from sklearn.preprocessing import normalize

import tdalab as td
from tests.clustering.helpers import fit_model, is_same_partition, make_blobs

X, EXPECTED = make_blobs(np.random.default_rng(0), [[0, 0], [12, 0], [0, 30]], 150)
DIRECTIONS, DIRECTION_LABELS = make_blobs(np.random.default_rng(0), np.eye(3, 8), 100, 0.08)


def make_locations():
    degrees, labels = make_blobs(np.random.default_rng(0), [[0, 180], [40, 20], [-30, -70]], 200, 3)
    degrees[:, 1] = (degrees[:, 1] + 180) % 360 - 180
    return np.radians(degrees), labels


@pytest.mark.parametrize("method", ["auto", "dtm", "tomato", "mixture", "pdtm"])
def test_haversine_keeps_a_group_on_the_date_line_whole(method):
    radians, expected = make_locations()
    model = fit_model(radians, method, metric="haversine")
    assert adjusted_rand_score(expected, model.labels_) > 0.99
    np.testing.assert_array_equal(model.predict(radians), model.labels_)
    assert model.function_ is None


def test_cosine_ignores_the_lengths_of_the_rows():
    lengths = 10 ** np.random.default_rng(0).uniform(-50, 50, (len(DIRECTIONS), 1))
    model = fit_model(lengths * DIRECTIONS, metric="cosine")
    assert is_same_partition(model.labels_, DIRECTION_LABELS)
    np.testing.assert_array_equal(model.predict(DIRECTIONS), model.labels_)


@pytest.mark.parametrize(
    ("metric", "points", "compute_distances", "radius"),
    [
        ("cosine", DIRECTIONS, cosine_distances, 0.015),
        ("haversine", make_locations()[0], haversine_distances, 0.02),
    ],
)
def test_radius_is_in_the_units_of_the_metric(metric, points, compute_distances, radius):
    by_radius = fit_model(points, "tomato", radius=radius, metric=metric)
    by_graph = fit_model(points, "tomato", graph=compute_distances(points) <= radius, metric=metric)
    np.testing.assert_array_equal(by_radius.diagram_, by_graph.diagram_)


def test_rounding_errors_in_a_matrix_are_accepted():
    unit_vectors = normalize(DIRECTIONS)
    distances = 1 - unit_vectors @ unit_vectors.T
    assert distances.min() < 0
    labels = fit_model(distances, metric="precomputed").labels_
    assert adjusted_rand_score(DIRECTION_LABELS, labels) > 0.98


@pytest.mark.parametrize("method", ["auto", "dtm", "power", "tomato"])
@pytest.mark.parametrize(
    "distances",
    [
        radius_neighbors_graph(X, 6, mode="distance"),
        np.where(cdist(X, X) < 6, cdist(X, X), np.inf),
        csr_array(np.triu(cdist(X, X) * (cdist(X, X) < 6))),
        kneighbors_graph(X, 15, mode="distance"),
    ],
    ids=["sparse", "infinite", "triangular", "neighbours"],
)
def test_an_absent_distance_is_far(method, distances):
    model = fit_model(distances, method, metric="precomputed")
    assert model.n_clusters_ == 3
    assert adjusted_rand_score(EXPECTED, model.labels_) > 0.98
    queries = cdist([[12, 0], [99, 99]], X)
    predicted = model.predict(np.where(queries < 6, queries, np.inf))
    assert predicted.tolist() == [model.labels_[150], -1]


def test_a_matrix_without_distances_is_one_cluster():
    assert fit_model(csr_array((9, 9)), metric="precomputed").n_clusters_ == 1


def test_a_stored_zero_is_a_duplicate():
    repeated = np.vstack([X, X[:50]])
    distances = radius_neighbors_graph(repeated, 6, mode="distance")
    model = fit_model(distances, metric="precomputed")
    np.testing.assert_array_equal(model.cells_[-50:], model.cells_[:50])


@pytest.mark.parametrize(
    ("metric", "rows", "message"),
    [
        ("cosine", [[1, 2], [0, 0]], "Row 1 of X is zero"),
        ("haversine", [[48.8, 2.3], [0, 0]], "np.radians"),
        ("haversine", np.zeros((4, 3)), "needs 2 columns"),
        ("precomputed", [[0, -1], [-1, 0]], r"Negative.*X\[0, 1\]=-1"),
        ("precomputed", [[0, 1], [2, 0]], "must be symmetric"),
        ("precomputed", [[1, 1], [1, 0]], "zero diagonal"),
        ("precomputed", csr_array([[0, 1], [2, 0]]), "must be symmetric"),
        ("precomputed", csr_array([[0, -1], [0, 0]]), "Negative"),
        ("precomputed", csr_array([[0, np.nan], [0, 0]]), "NaN"),
        ("precomputed", csr_array(np.ones((2, 3))), "must be square"),
    ],
)
def test_invalid_rows_are_rejected(metric, rows, message):
    with pytest.raises(ValueError, match=message):
        td.PersistenceClustering(metric=metric).fit(rows)
