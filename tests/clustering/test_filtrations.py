"""Each row of Table 1 against its dense matrix, written out from the paper's formulas."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

import tdalab as td
from tests.power.oracles import compute_brute_force_dtm

K = 6


def compute_ball_matrix(centers, weights):
    d2, gap = cdist(centers, centers, "sqeuclidean"), weights[:, None] - weights
    meeting_times = (gap**2 + 2 * (weights[:, None] + weights) * d2 + d2**2) / np.maximum(
        4 * d2, 1e-300
    )
    return np.where(d2 <= np.abs(gap) + 1e-20, np.maximum.outer(weights, weights), meeting_times)


def compute_table_1_matrix(method, X, adjacent=None):
    f, distances = compute_brute_force_dtm(X, K), cdist(X, X)
    if method == "dtm":
        return np.maximum(np.maximum.outer(f, f), (distances + f[:, None] + f) / 2)
    if method == "power":
        return np.sqrt(compute_ball_matrix(X, f**2))
    if method == "witnessed":
        groups = X[np.sort(np.argsort(distances)[:, :K])]
        return np.sqrt(compute_ball_matrix(groups.mean(axis=1), groups.var(axis=1).sum(axis=1)))
    return np.where(
        adjacent | adjacent.T | np.eye(len(X), dtype=bool), np.maximum.outer(f, f), np.inf
    )


def make_points(n_points, n_dims):
    rng = np.random.default_rng(n_points + n_dims)
    return rng.normal(size=(n_points, n_dims)) + 4 * rng.integers(0, 3, (n_points, 1))


def fit_exact(method, X, **parameters):
    parameters = {"n_neighbors": K, "outlier_fraction": 0, "stop": np.inf, **parameters}
    return td.PersistenceClustering(method, **parameters).fit(X)


def assert_same_diagram(model, matrix, threshold=np.inf):
    assert td.bottleneck(model.diagram_, td.merge_components(matrix, threshold).diagram) < 1e-9


@pytest.mark.parametrize("method", ["dtm", "power", "witnessed"])
@pytest.mark.parametrize(("n_points", "n_dims"), [(60, 2), (400, 1), (900, 2), (500, 5), (450, 25)])
def test_spanning_trees_equal_the_dense_matrix(method, n_points, n_dims):
    X = make_points(n_points, n_dims)
    model, matrix = fit_exact(method, X), compute_table_1_matrix(method, X)
    assert_same_diagram(model, matrix)
    threshold = np.quantile(matrix.diagonal(), 0.7) * (1 + 1e-9)
    assert_same_diagram(model.recut(threshold=threshold), matrix, threshold)
    stop = np.diff(model.diagram_[4:6]).mean()
    expected = td.merge_components(matrix, stop=stop).labels
    assert adjusted_rand_score(model.recut(stop=stop).components_.labels, expected) == 1


@pytest.mark.parametrize("method", ["dtm", "power"])
def test_repeated_and_tied_points_keep_the_diagram_exact(method):
    X = np.round(make_points(700, 2) * 3)
    assert_same_diagram(fit_exact(method, X), compute_table_1_matrix(method, X))


@pytest.mark.parametrize("kind", ["neighbours", "radius", "sparse", "dense"])
def test_tomato_equals_the_dense_matrix_on_each_kind_of_graph(kind):
    X = make_points(300, 2)
    distances = cdist(X, X)
    adjacent = distances <= (np.sort(distances)[:, [7]] if kind == "neighbours" else 0.7)
    graphs = {"neighbours": 8, "sparse": csr_array(adjacent), "dense": adjacent}
    parameters = {"radius": 0.7} if kind == "radius" else {"graph": graphs[kind]}
    model, matrix = (
        fit_exact("tomato", X, **parameters),
        compute_table_1_matrix("tomato", X, adjacent),
    )
    assert_same_diagram(model, matrix)
    expected = td.merge_components(matrix, 0.5, 0.05).labels
    np.testing.assert_array_equal(model.recut(threshold=0.5, stop=0.05).labels_, expected)
    assert len(set(model.recut(2).labels_)) == 2


@pytest.mark.parametrize("method", ["plm", "pdtm", "power", "witnessed"])
def test_the_root_scale_is_the_root_of_the_plain_one(method):
    X = make_points(200, 2) / 10
    plain, root = (fit_exact(method, X, square_root=flag, random_state=0) for flag in (False, True))
    levels = np.vectorize(root.function_level)(root.diagram_)
    assert td.bottleneck(levels, plain.diagram_) < 1e-9
    assert root.function_level(0.5) != plain.function_level(0.5)


@pytest.mark.parametrize("method", ["dtm", "power", "tomato", "density"])
def test_precomputed_distances_give_the_clusters_of_the_points(method):
    X = make_points(300, 3)
    X, new = np.vstack([X[:250], X[:5]]), X[250:]
    direct = fit_exact(method, X).recut(3)
    metric = fit_exact(method, cdist(X, X), metric="precomputed").recut(3)
    assert adjusted_rand_score(metric.labels_, direct.labels_) == 1
    assert adjusted_rand_score(metric.predict(cdist(new, X)), direct.predict(new)) == 1
    if method != "density":
        assert td.bottleneck(metric.diagram_, direct.diagram_) < 1e-9


@pytest.mark.parametrize("method", ["dtm", "power", "witnessed"])
def test_weights_count_repetitions(method):
    X = make_points(200, 2)
    counts = np.random.default_rng(0).integers(0, 4, len(X))
    model = td.PersistenceClustering(method, 3, K).fit(X, sample_weight=counts)
    repeated = np.repeat(X, counts, axis=0)
    assert_same_diagram(model, compute_table_1_matrix(method, repeated))
