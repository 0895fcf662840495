"""The default on everyday inputs whose clusters are known."""

import itertools

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

import tdalab as td
from benchmarks import quality
from tests.clustering.helpers import fit_model, is_same_partition, make_blobs

each_seed = pytest.mark.parametrize("seed", range(3))


def make_grid(n_rows, n_columns, step):
    return step * np.argwhere(np.ones((n_rows, n_columns)))


def test_an_embedding_gives_its_fine_clusters(outside_data):
    arrays = np.load(outside_data / "digits_umap.npz")
    for X in arrays["points"]:
        model = fit_model(X)
        assert 9 <= model.n_clusters_ <= 16
        assert adjusted_rand_score(arrays["labels"], model.labels_) > 0.8


@each_seed
def test_no_cluster_spans_distant_regions(seed):
    rng = np.random.default_rng(seed)
    regions = [make_blobs(rng, rng.uniform(0, 10, (20, 2)), 50, 0.05)[0] for _ in range(2)]
    regions += list(rng.normal(size=(3, 100, 2)))
    X = np.vstack([points + np.array([50 * index, 0]) for index, points in enumerate(regions)])
    region_labels = np.repeat(range(5), [len(points) for points in regions])
    labels = fit_model(X).labels_
    pairs = np.unique(np.column_stack([labels, region_labels])[labels >= 0], axis=0)
    assert len(pairs) == labels.max() + 1
    assert set(pairs[:, 1]) == set(range(5))


@each_seed
def test_many_small_clusters_in_a_background(seed):
    rng = np.random.default_rng(seed)
    centers = make_grid(5, 10, 500) + rng.uniform(-100, 100, (50, 2))
    signal, expected = make_blobs(rng, centers, 20, 20)
    model = fit_model(np.vstack([signal, rng.uniform(-250, [2250, 4750], (500, 2))]))
    assert model.n_clusters_ == 50
    assert adjusted_rand_score(expected, model.labels_[:1000]) > 0.95
    assert np.mean(model.labels_[1000:] < 0) > 0.7


def test_the_number_of_clusters_has_no_cap():
    X, expected = make_blobs(np.random.default_rng(0), make_grid(20, 20, 15), 20)
    assert is_same_partition(fit_model(X).labels_, expected)


@pytest.mark.parametrize(
    "generate",
    [
        lambda rng: rng.random((1000, 1)),
        lambda rng: rng.random((1000, 2)) * [1, 0.02],
        lambda rng: rng.random((500, 1)) + rng.normal(0, 0.01, (500, 2)),
        lambda rng: td.datasets.noisy_circle(random_state=rng)[0],
        lambda rng: rng.random((30, 2)),
        lambda rng: rng.standard_t(2, (500, 5)),
        lambda rng: np.repeat(rng.random((300, 2)), 5, axis=0),
        lambda rng: rng.integers(0, 2, (2000, 8)),
    ],
    ids=["values", "strip", "line", "circle", "tiny", "heavy tail", "repeated", "binary"],
)
def test_data_without_clusters_gives_one(generate):
    counts = [fit_model(generate(np.random.default_rng(seed))).n_clusters_ for seed in range(20)]
    assert counts.count(1) >= 17


def test_the_noisy_circle_is_one_cluster():
    assert fit_model(td.datasets.noisy_circle(random_state=2)[0]).n_clusters_ == 1


@each_seed
@pytest.mark.parametrize("centers", [[[0, 0]], [[0, 0], [18, 18]]])
def test_a_rounded_column_makes_no_stripes(seed, centers):
    X, expected = make_blobs(np.random.default_rng(seed), centers, 5000 // len(centers), 3)
    X[:, 0] = X[:, 0].round()
    model = fit_model(X)
    assert model.n_clusters_ == len(centers)
    assert np.mean(model.labels_ == model.labels_[0], where=expected == 0) > 0.99


def test_profiles_in_ordinal_items_are_found():
    X, expected = make_blobs(np.random.default_rng(0), [[1, 1], [5, 1], [3, 5]], 300, 0.7)
    assert adjusted_rand_score(expected, fit_model(X.round().clip(1, 5)).labels_) > 0.9


@each_seed
def test_a_repeated_row_is_a_cluster(seed):
    X, expected = make_blobs(np.random.default_rng(seed), [[10, 10], [20, 10]], 500)
    model = fit_model(np.vstack([X, np.zeros((300, 2))]))
    assert model.n_clusters_ == 3
    assert adjusted_rand_score(np.append(expected, [2] * 300), model.labels_) > 0.98


@pytest.mark.parametrize(
    ("locations", "n_repeats", "expected"),
    [
        (np.random.default_rng(0).uniform(0, 100, (7, 2)), 100, range(7)),
        (100 * np.arange(7)[:, None], 100, range(7)),
        (np.array([[0], [0.01], [0.02], [10], [10.01], [10.02]]), 3, [0, 0, 0, 1, 1, 1]),
    ],
)
def test_few_distinct_rows(locations, n_repeats, expected):
    labels = fit_model(np.repeat(locations, n_repeats, axis=0)).labels_
    assert is_same_partition(labels, np.repeat(expected, n_repeats))


@each_seed
def test_the_count_prefers_isolated_groups_to_cutting_a_ring(seed):
    rng = np.random.default_rng(seed)
    ring = td.datasets.noisy_circle(400, 0, rng, noise=0.04)[0]
    groups = make_blobs(rng, make_grid(2, 2, 4) - 2, 3, 0.05)[0]
    X = np.vstack([ring, rng.normal(0, 0.12, (400, 2)), groups])
    expected = np.repeat(range(6), [400, 400, 3, 3, 3, 3])
    model = fit_model(X, "auto", 6)
    assert model.n_clusters_ == 6
    assert adjusted_rand_score(expected, model.labels_) > 0.99


@each_seed
@pytest.mark.parametrize("method", ["auto", "mixture"])
def test_a_requested_count_leaves_no_trace_in_the_diagram(seed, method):
    model = fit_model(np.random.default_rng(seed).normal(size=(500, 4)), method, 3)
    density = fit_model(model._data.X, "density", n_neighbors=model.n_neighbors_)
    assert model.n_clusters_ == 3
    np.testing.assert_array_equal(model.diagram_, density.diagram_)
    assert max(model.cluster_count_scores_, key=model.cluster_count_scores_.get) == 1


@pytest.mark.parametrize("n_dims", [2, 7])
def test_a_far_row_outside_the_subsample_is_an_outlier(n_dims):
    X = np.random.default_rng(0).normal(size=(20_000, n_dims))
    X[123, 0] = 47
    for seed in range(4):
        labels = td.PersistenceClustering(max_samples=2000, random_state=seed).fit_predict(X)
        assert labels[123] == -1
        assert np.mean(labels == 0) > 0.995


def test_a_large_input_in_many_columns_is_labelled_like_new_points():
    X, expected = make_blobs(np.random.default_rng(0), 12 * np.eye(4), 4000)
    model = fit_model(X, max_samples=10_000)
    assert adjusted_rand_score(expected, model.labels_) > 0.99
    np.testing.assert_array_equal(model.predict(X[::-7]), model.labels_[::-7])


def test_distances_give_the_outliers_of_the_points():
    X = td.datasets.three_curves(random_state=0)[0]
    direct, precomputed = (
        fit_model(X, "density"),
        fit_model(cdist(X, X), "density", metric="precomputed"),
    )
    assert direct.outlier_fraction_ > 0.15
    assert precomputed.outlier_fraction_ == pytest.approx(direct.outlier_fraction_, abs=0.03)


def test_the_fleas_give_their_species_and_recut_keeps_the_fit():
    X, expected = td.datasets.fleas()
    model = fit_model(scale(X))
    assert is_same_partition(model.labels_, expected)
    for n_clusters in (2, 4):
        recut = model.recut(n_clusters)
        assert (recut.method_, recut.n_clusters_) == (model.method_, n_clusters)
        np.testing.assert_array_equal(recut.diagram_, model.diagram_)
        assert len(set(zip(recut.labels_, model.labels_, strict=True))) == max(n_clusters, 3)


@pytest.mark.parametrize("unit", [1e-80, 1e80])
def test_extreme_units_change_nothing(unit):
    blobs = make_blobs(np.random.default_rng(0), 5 * np.eye(3, 30), 80)[0]
    for X in (blobs, blobs[:, :3], td.datasets.three_curves(random_state=0)[0]):
        assert is_same_partition(fit_model(unit * X).labels_, fit_model(X).labels_)


def test_count_scores_rank_the_levels_of_a_hierarchy():
    centers = [[0, 0], [7, 0], [100, 0], [107, 0], [100, 7]]
    X = make_blobs(np.random.default_rng(0), centers, 150)[0]
    for model in (fit_model(X), fit_model(X, "auto", 2), fit_model(X, "dtm")):
        scores = model.cluster_count_scores_
        assert max(scores, key=scores.get) == 5
        assert list(scores) == list(range(1, len(scores) + 1))


def test_earthquake_belts_agree_between_seeds_and_with_stop(outside_data):
    X = quality.load_world_earthquakes(outside_data / "earthquakes-23k.csv")
    models = [td.PersistenceClustering(metric="haversine", random_state=s).fit(X) for s in range(3)]
    for first, second in itertools.combinations(models, 2):
        assert first.n_clusters_ >= 10
        assert adjusted_rand_score(first.labels_, second.labels_) > 0.8
    model = fit_model(X, "auto", 10)
    assert model.stop_ is None or np.array_equal(
        model.recut(stop=model.stop_).labels_, model.labels_
    )
