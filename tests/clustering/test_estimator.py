import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.utils.estimator_checks import parametrize_with_checks

import tdalab as td
from tdalab import PersistenceClustering
from tdalab.clustering import METHODS
from tests.clustering.helpers import fit_model, is_same_partition, make_blobs

each_method = pytest.mark.parametrize("method", METHODS)
CURVES = td.datasets.three_curves(300, 90, random_state=0)[0]


@parametrize_with_checks(
    [PersistenceClustering(method) for method in ("auto", "plm", "pdtm", "dtm", "tomato")]
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@each_method
def test_predict_scores_and_strengths_agree_with_the_labels(method):
    model = fit_model(CURVES, method, 3)
    np.testing.assert_array_equal(model.predict(CURVES), model.labels_)
    scores, outliers = model.score_samples(CURVES), model.labels_ < 0
    assert scores[outliers].max() < scores[~outliers].min()
    assert model.outlier_fraction_ == pytest.approx(outliers.mean())
    strengths = model.probabilities_
    assert not strengths[outliers].any()
    assert strengths[~outliers].min() > 0
    assert [strengths[model.labels_ == label].max() for label in range(3)] == [1, 1, 1]
    assert model.predict([[50, 50]]).tolist() == [-1]


@each_method
@pytest.mark.parametrize("n_clusters", [1, 2, 7, 25])
def test_exactly_the_clusters_and_the_outliers_requested(method, n_clusters):
    for fraction in (0, 0.1):
        labels = fit_model(CURVES, method, n_clusters, outlier_fraction=fraction).labels_
        assert set(labels) - {-1} == set(range(n_clusters))
        assert np.count_nonzero(labels < 0) == fraction * len(CURVES)


@each_method
def test_recut_gives_a_new_model_and_leaves_the_old(method):
    model = fit_model(CURVES, method, 4)
    labels = model.labels_.copy()
    assert model.recut(n_clusters=5).n_clusters_ == 5
    assert model.recut(outlier_fraction=0).labels_.min() == 0
    assert model.recut(stop=0).recut(stop=1e300).n_clusters_ == np.isinf(model.diagram_).sum()
    threshold = np.median(model.hierarchy_.births)
    lower = model.recut(stop=0.1, threshold=threshold)
    assert lower.diagram_[:, 0].max() <= threshold
    np.testing.assert_array_equal(lower.predict(CURVES), lower.labels_)
    np.testing.assert_array_equal(lower.recut(4, threshold=np.inf).labels_, labels)
    np.testing.assert_array_equal(model.labels_, labels)


@each_method
@pytest.mark.parametrize("seed", range(3))
def test_units_origin_rotation_and_row_order_change_nothing(method, seed):
    X = td.datasets.three_curves(200, 40, random_state=seed)[0]
    rng = np.random.default_rng(seed)
    rotation, order = np.linalg.qr(rng.normal(size=(2, 2)))[0], rng.permutation(len(X))
    expected = fit_model(X, method).labels_
    for Y in (1e-30 * X, 1e30 * X @ rotation, X + 1e6):
        assert is_same_partition(fit_model(Y, method).labels_, expected)
    assert is_same_partition(fit_model(X[order], method).labels_, expected[order])


@each_method
def test_rounded_data_keeps_its_partition_in_other_units(method):
    rng = np.random.default_rng(0)
    X = np.round(3 * rng.normal(size=(400, 2)) + 12 * rng.integers(0, 3, (400, 1)))
    expected = fit_model(X, method, 3).labels_
    for Y in (0.1 * X, 2.54 * X - 273.15):
        assert is_same_partition(fit_model(Y, method, 3).labels_, expected)


@each_method
@pytest.mark.parametrize(
    ("X", "parameters", "expected"),
    [
        ([[0, 0]] * 6 + [[9, 0]] * 6, {"n_neighbors": 3}, [0] * 6 + [1] * 6),
        ([[0, 0]] * 6 + [[9, 0]] * 6, {}, [0] * 6 + [1] * 6),
        ([[x, 7] for x in (0, 1, 2, 3, 20, 21, 22, 23)], {}, [0] * 4 + [1] * 4),
        ([[5, 5]] * 20, {}, [0] * 20),
        ([[1, 2, 3]], {}, [0]),
        ([[0], [1]], {"n_clusters": 2}, [0, 1]),
    ],
    ids=["duplicates, k=3", "duplicates", "constant column", "one location", "one point", "two"],
)
def test_small_degenerate_inputs(method, X, parameters, expected):
    model = fit_model(X, method, **parameters)
    assert is_same_partition(model.labels_, expected)
    assert np.isfinite([*model.score_samples(X), *model.probabilities_]).all()


@each_method
def test_tied_merges_still_give_the_number_requested(method):
    labels = fit_model([[0], [1], [10], [11], [20], [21]], method, 2).labels_
    assert set(labels) == {0, 1}
    np.testing.assert_array_equal(labels[::2], labels[1::2])


@each_method
@pytest.mark.parametrize("n_outliers", [0, 5])
def test_one_blob_is_one_cluster(method, n_outliers):
    rng = np.random.default_rng(n_outliers)
    X = np.vstack([rng.normal(size=(400, 2)), rng.uniform(-1e3, 1e3, (n_outliers, 2))])
    labels = fit_model(X, method).labels_
    assert labels.max() == 0
    assert np.mean(labels[:400] == 0) >= 0.99
    assert np.all(labels[400:] == -1)


@each_method
def test_a_long_chain_fits_and_pickles(method):
    X = np.cumsum(np.linspace(1, 50, 3000))[:, None]
    model = fit_model(X, method, 2)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.labels_)


@each_method
def test_hundreds_of_columns(method):
    rng = np.random.default_rng(0)
    truth = np.repeat([0, 1, 2], 50)
    X = rng.normal(size=(150, 300)) + 2 * rng.normal(size=(3, 300))[truth]
    if method == "plm":
        with pytest.raises(ValueError, match="300 columns"):
            fit_model(X, method)
    else:
        assert is_same_partition(fit_model(X, method).labels_, truth)


def test_clone_pipeline_and_data_frames():
    frame = pd.DataFrame(CURVES, columns=["x", "y"])
    model = clone(PersistenceClustering(random_state=0)).set_params(method="plm", n_clusters=3)
    labels = make_pipeline(StandardScaler(), model).fit_predict(frame)
    np.testing.assert_array_equal(labels, fit_model(scale(CURVES), "plm", 3).labels_)
    with pytest.raises(ValueError, match="same order"):
        model.fit(frame).predict(frame[["y", "x"]])


def test_a_failed_fit_or_modified_input_leaves_the_model_unchanged():
    X = CURVES.copy()
    model = fit_model(X, "plm", 3)
    labels, X[:] = model.labels_, 0
    with pytest.raises(ValueError, match="removes every node"):
        model.set_params(threshold=-1e9).fit(np.eye(5))
    np.testing.assert_array_equal(model.recut(threshold=1e9).labels_, labels)


def test_a_subsample_labels_every_point():
    X, truth = td.datasets.three_curves(50_000, 20_000, random_state=0)
    model = fit_model(X, "plm", 3)
    signal = (truth >= 0) & (model.labels_ >= 0)
    assert signal.sum() > 0.97 * 50_000
    assert adjusted_rand_score(truth[signal], model.labels_[signal]) > 0.99


def test_weights_can_make_or_hide_a_cluster():
    X = np.random.default_rng(0).uniform(0, 10, (1500, 2))
    bumps = sum(np.exp(-np.sum((X - center) ** 2, axis=1) / 2) for center in (2.5, 7.5))
    assert fit_model(X).n_clusters_ == 1
    model = PersistenceClustering(random_state=0).fit(X, sample_weight=bumps / bumps.sum())
    assert model.n_clusters_ == 2
    assert set(model.predict([[2.5, 2.5], [7.5, 7.5]])) == {0, 1}


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"method": "kmeans"}, "method must be one of 'auto'"),
        ({"n_clusters": 391}, "n_clusters must be a whole number from 1 to 390"),
        ({"n_clusters": 2, "stop": 1}, "give only one"),
        ({"outlier_fraction": 20}, "outlier_fraction must be a number from 0"),
        ({"stop": np.nan}, "stop must be a number"),
        ({"radius": 1}, "radius has no effect"),
        ({"method": "tomato", "graph": np.eye(3)}, "390×390 adjacency"),
        ({"method": "dtm", "n_centers": 5}, "n_centers has no effect"),
        ({"method": "dtm", "max_samples": 50}, "max_samples has no effect"),
        ({"min_cluster_size": 0}, "min_cluster_size must be"),
        ({"metric": "precomputed"}, "must be square"),
    ],
)
def test_bad_parameters_are_rejected_by_name(parameters, message):
    with pytest.raises(ValueError, match=message):
        PersistenceClustering(**parameters).fit(CURVES)


def test_requesting_more_clusters_than_distinct_rows_warns():
    with pytest.warns(td.ConvergenceWarning, match="Only 2 of the 3"):
        assert fit_model([[0, 0]] * 6 + [[9, 0]] * 6, "auto", 3).n_clusters_ == 2


@each_method
def test_stop_gives_the_labels_or_is_none(method):
    model = fit_model(CURVES, method)
    recuts = [model, *(model.recut(n_clusters) for n_clusters in range(1, 9))]
    assert any(recut.stop_ is not None for recut in recuts)
    lengths = np.diff(model.diagram_[:40]).ravel()
    partitions = [model.recut(stop=stop).labels_ for stop in lengths]
    for recut in recuts:
        if recut.stop_ is None:
            assert not any(is_same_partition(labels, recut.labels_) for labels in partitions)
        else:
            np.testing.assert_array_equal(model.recut(stop=recut.stop_).labels_, recut.labels_)


@each_method
def test_attributes_describe_the_labels(method):
    model = fit_model(CURVES, method, outlier_fraction=0)
    assert model.probabilities_.min() > 0
    trimmed = model.recut(threshold=np.median(model.hierarchy_.births))
    assert trimmed.outlier_fraction_ == pytest.approx(np.mean(trimmed.labels_ < 0))


@each_method
@pytest.mark.parametrize("n_clusters", [None, 2])
def test_a_far_group_below_min_cluster_size_is_outliers(method, n_clusters):
    X, labels = make_blobs(np.random.default_rng(0), [[0, 0], [15, 0], [0, 90]], [300, 300, 40])
    assert fit_model(X, method).n_clusters_ == 3
    model = fit_model(X, method, n_clusters, min_cluster_size=60)
    assert adjusted_rand_score(labels, model.labels_) > 0.98
    assert np.all(model.labels_[labels == 2] == -1)
    np.testing.assert_array_equal(model.predict(X), model.labels_)


def test_an_infeasible_count_with_min_cluster_size_merges_instead_of_discarding():
    X, _ = make_blobs(np.random.default_rng(0), [[0, 0], [8, 0], [16, 0]], 100)
    with pytest.warns(td.ConvergenceWarning, match="Only 1 of the 3"):
        model = fit_model(X, "density", 3, min_cluster_size=250, outlier_fraction=0)
    assert not model.labels_.any()


def test_min_cluster_size_selects_the_level_of_a_hierarchy():
    centers = np.argwhere(np.ones((2, 3))) * [100, 8]
    X, labels = make_blobs(np.random.default_rng(0), centers, 80)
    assert is_same_partition(fit_model(X, min_cluster_size=30).labels_, labels)
    assert is_same_partition(fit_model(X, min_cluster_size=100).labels_, labels // 3)
