import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context, exceptions
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import tdalab as td
from tdalab.diagrams._backends import EXTRA_CENTER_POINTS, ExactBackend
from tdalab.diagrams._packing import pack_diagrams
from tdalab.diagrams.lloyd import assign_labels
from tests.diagrams.oracles import sample_near_diagonal, sample_uniform, solve_by_assignment


def make_three_classes(count=45):
    rng, labels = np.random.default_rng(0), np.arange(count) % 3
    bars = [np.tile([0.0, 6], (k, 1)) + rng.normal(0, 0.2, (k, 2)) for k in labels]
    return [
        np.r_[each, sample_near_diagonal(rng, rng.integers(5, 20)) / 3] for each in bars
    ], labels


def make_backend(diagrams, max_exchange_size=0):
    return ExactBackend(pack_diagrams(diagrams, "diagrams", None), max_exchange_size, None, None)


@pytest.mark.parametrize("method", ["auto", "exchange", "munkres"])
def test_finds_planted_clusters_with_exact_labels_and_inertia(method):
    diagrams, labels = make_three_classes()
    model = td.DiagramKMeans(3, method, random_state=0).fit(diagrams)
    distances = np.array(
        [[solve_by_assignment(d, c) for c in model.cluster_centers_] for d in diagrams]
    )
    assert adjusted_rand_score(labels, model.labels_) == 1
    assert np.array_equal(model.labels_, distances.argmin(axis=1))
    assert np.array_equal(model.labels_, model.predict(diagrams))
    assert model.transform(diagrams) == pytest.approx(distances)
    assert model.inertia_ == pytest.approx(np.sum(distances.min(axis=1) ** 2))
    assert model.score(diagrams) == pytest.approx(-model.inertia_)


@pytest.mark.parametrize("max_exchange_size", [0, 100])
def test_lower_bounds_give_exact_labels_and_inertia_decreases(max_exchange_size):
    rng = np.random.default_rng(1)
    diagrams = [sample_uniform(rng, rng.integers(0, 9)) for _ in range(80)]
    backend = make_backend(diagrams, max_exchange_size)
    clusters = assign_labels(backend, [backend.seed_center(i) for i in range(5)])
    for _ in range(8):
        before, clusters = (
            clusters,
            assign_labels(backend, backend.update_centers(clusters.labels, clusters.centers)),
        )
        costs = td.pairwise_distances(diagrams, map(backend.decode_center, clusters.centers)) ** 2
        assert np.array_equal(clusters.labels, costs.argmin(axis=1))
        assert clusters.inertia == pytest.approx(costs.min(axis=1).sum())
        assert clusters.inertia <= before.inertia * (1 + 1e-12)


def test_one_cluster_comes_close_to_the_barycenter():
    rng = np.random.default_rng(2)
    diagrams = [sample_uniform(rng, 20) for _ in range(8)]
    inertia = td.DiagramKMeans(1, random_state=0).fit(diagrams).inertia_
    assert inertia / 8 == pytest.approx(td.barycenter(diagrams).energy, rel=0.02)


def test_an_empty_cluster_moves_to_the_diagram_of_highest_cost():
    backend = make_backend([[(0, 8)], [(0, 9)], [(0, 30)]])
    assert assign_labels(backend, [backend.seed_center(0)] * 2).labels.tolist() == [0, 0, 1]


def test_too_few_distinct_diagrams_warn():
    with pytest.warns(td.ConvergenceWarning, match="fewer distinct"):
        model = td.DiagramKMeans(3, random_state=0).fit([[(0, 8)]] * 3 + [[(0, 20)]] * 3)
    assert (sorted(model.labels_), model.inertia_) == ([0, 0, 0, 1, 1, 1], 0)


def test_a_rare_diagram_outside_the_sample_gets_its_cluster():
    model = td.DiagramKMeans(2, random_state=0).fit([[]] * 3000 + [[(0, 9)]])
    assert (sorted(np.bincount(model.labels_)), model.inertia_) == ([1, 3000], 0)


def test_a_centre_may_outnumber_the_points_of_its_cluster():
    backend = make_backend([[(0, 50)], [(i, i + 3 + i % 5 * 12) for i in range(40)]], 100)
    centers = [backend.seed_center(1), backend.seed_center(1)]
    backend.compute_costs(centers)
    assert backend.update_centers(np.array([0, 1]), centers)[0].points.tolist() == [[0, 50]]


def test_center_size_is_bounded():
    rng = np.random.default_rng(3)
    diagrams = [sample_near_diagonal(rng, 30) for _ in range(150)]
    for max_points, expected in [(None, 30 + EXTRA_CENTER_POINTS), (5, 5)]:
        model = td.DiagramKMeans(2, random_state=0, n_init=1, max_points=max_points).fit(diagrams)
        assert max(map(len, model.cluster_centers_)) == expected


def test_infinite_points_contribute_to_centers_and_inertia():
    diagrams = [[(birth, np.inf), (0, 1)] for birth in (0, 2, 10, 12)]
    model = td.DiagramKMeans(2, random_state=0).fit(diagrams)
    assert sorted(center[0].tolist() for center in model.cluster_centers_) == [
        [1, np.inf],
        [11, np.inf],
    ]
    assert model.inertia_ == pytest.approx(4)
    with pytest.raises(ValueError, match=r"X\[1\].*infinite"):
        model.predict([diagrams[0], [(0, 1)]])
    with pytest.raises(ValueError, match=r"X\[0\] and X\[4\].*infinite"):
        model.fit([*diagrams, []])


def test_clone_pickle_and_pipeline():
    diagrams, labels = make_three_classes(18)
    model = td.DiagramKMeans(2, random_state=0, n_init=2).set_params(n_clusters=3)
    with pytest.raises(exceptions.NotFittedError):
        model.predict(diagrams)
    assert np.array_equal(model.fit_predict(diagrams), clone(model).fit(diagrams).labels_)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict(diagrams), model.labels_)
    assert (
        make_pipeline(model, LogisticRegression()).fit(diagrams, labels).score(diagrams, labels)
        == 1
    )


@pytest.mark.parametrize(("scale", "shift"), [(1e-100, 0), (1e100, 0), (1, 1e6)])
def test_scale_and_translation_invariance(scale, shift):
    diagrams, labels = make_three_classes(18)
    model = td.DiagramKMeans(3, random_state=0, n_init=2).fit([scale * d + shift for d in diagrams])
    assert adjusted_rand_score(labels, model.labels_) == 1


def test_max_iter_warns():
    rng = np.random.default_rng(4)
    with pytest.warns(td.ConvergenceWarning, match="max_iter=1"):
        model = td.DiagramKMeans(2, random_state=0, n_init=1, max_iter=1, tol=0)
        model.fit([sample_uniform(rng, 10) for _ in range(200)])
    assert not model.converged_


@pytest.mark.parametrize(
    "options",
    [
        {"n_clusters": 3},
        {"method": "x"},
        {"n_init": 0},
        {"max_points": 0},
        {"options": {"grid": 9}},
    ],
)
def test_bad_parameters_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        td.DiagramKMeans(1).set_params(**options).fit([[], []])


def test_separates_textures():
    diagrams, labels = td.datasets.textures(150, random_state=0)
    result = td.DiagramKMeans(3, random_state=0, n_init=3).fit_predict(diagrams)
    assert adjusted_rand_score(labels, result) > 0.7


@pytest.mark.parametrize("container", [list, pd.Series])
def test_pandas_output_in_pipelines_and_cross_validation(container):
    diagrams, labels = make_three_classes(18)
    diagrams, model = container(diagrams), td.DiagramKMeans(3, random_state=0, n_init=2)
    pipeline = make_pipeline(model, StandardScaler(), LogisticRegression())
    with config_context(transform_output="pandas"):
        assert cross_val_score(pipeline, diagrams, labels, cv=2).tolist() == [1, 1]
        frame = model.fit_transform(diagrams)
        assert np.array_equal(model.predict(diagrams), model.labels_)
        assert model.score(diagrams) == pytest.approx(-model.inertia_)
    assert list(frame) == [f"diagramkmeans{i}" for i in range(3)]
    assert list(frame) == list(pipeline[:1].get_feature_names_out())
    pd.testing.assert_frame_equal(model.set_output(transform="pandas").transform(diagrams), frame)
    search = GridSearchCV(model, {"n_clusters": [1, 3]}, cv=2).fit(diagrams)
    assert search.best_params_ == {"n_clusters": 3}


def test_the_global_numpy_seed_applies_without_random_state():
    rng, results = np.random.default_rng(5), []
    diagrams = [sample_uniform(rng, 5) for _ in range(30)]
    for seed in (0, 0, 1):
        np.random.seed(seed)  # noqa: NPY002
        results.append(td.DiagramKMeans(5, n_init=1).fit(diagrams).inertia_)
    assert results[0] == results[1] != results[2]


def test_a_filter_on_the_scikit_learn_warning_applies():
    with warnings.catch_warnings(action="error"):
        warnings.simplefilter("ignore", exceptions.ConvergenceWarning)
        assert len(td.DiagramKMeans(2).fit([[], []]).cluster_centers_) == 1
