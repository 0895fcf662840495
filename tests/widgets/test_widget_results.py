"""What each widget computes, against closed forms and the library's own calls."""

import warnings

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.spatial.distance import cdist, pdist

import tdalab as td
from tdalab.tables import read_table
from tdalab.widgets import (
    ClusterExplorer,
    DiagramMap,
    DistanceField,
    Filtration,
    LloydStepper,
    Matching,
    PointEditor,
    SinkhornMeans,
    TwoEllipses,
)

CURVES = td.datasets.three_curves(200, 40, random_state=1)[0]
CLOUD = np.random.default_rng(0).uniform(size=(45, 2))


def sort_by_birth(diagram):
    persistent = diagram[diagram[:, 1] - diagram[:, 0] > 1e-7]
    return persistent[np.argsort(persistent[:, 0])]


def test_the_editor_keeps_one_flag_for_each_point():
    editor = PointEditor(CLOUD[:2])
    editor.outliers = [False, True]
    editor.points = CLOUD[2:4]
    assert editor.outliers.tolist() == [False, True]
    editor.points = CLOUD
    assert editor.outliers.tolist() == [False] * 45


@pytest.mark.parametrize("n", [4, 100])
def test_a_regular_polygon_has_one_loop(n):
    angles = 2 * np.pi * np.arange(n) / n
    filtration = Filtration(np.column_stack([np.cos(angles), np.sin(angles)]), level=0.9)
    assert filtration.loops == approx(np.array([[np.sin(np.pi / n), 1]]))
    assert (filtration.n_components, filtration.n_loops) == (1, 1)
    filtration.level = 0.01
    assert (filtration.n_components, filtration.n_loops) == (n, 0)


def test_many_weighted_balls_have_the_loops_of_their_cech_complex():
    balls = td.PowerFunction(CLOUD, np.random.default_rng(1).uniform(0, 0.01, len(CLOUD)))
    alpha, cech = Filtration(balls), Filtration(balls.as_ellipsoids())
    assert len(cech.loops) > 3 and sort_by_birth(alpha.loops) == approx(
        sort_by_birth(cech.loops), abs=1e-8
    )
    i, j, times = alpha._scene["edges"].T
    assert (times >= balls.merge_matrix()[i.astype(int), j.astype(int)] - 1e-12).all()


@pytest.mark.parametrize("points", [CLOUD[:1], np.zeros((40, 2)), np.outer(range(40), [1, 1])])
def test_degenerate_clouds_have_no_loop(points):
    filtration = Filtration(points, level=np.inf)
    assert (filtration.n_components, len(filtration.loops)) == (1, 0)
    assert np.ptp(filtration._scene["levels"]) > 0


def test_a_function_has_the_diagram_that_gudhi_finds():
    values = np.random.default_rng(2).normal(size=80)
    expected = td.diagrams.function_diagram(values)
    assert sort_by_birth(Filtration(values).diagram) == approx(sort_by_birth(expected))
    with pytest.raises(ValueError, match="increasing"):
        Filtration(values, x=values)


@pytest.mark.parametrize("kind", ["distance", "dtm", "power"])
def test_the_field_equals_its_definition(kind):
    field = DistanceField(CLOUD, kind=kind, n_neighbors=4)
    squares = cdist(field.grid.reshape(-1, 2), CLOUD, "sqeuclidean")
    weights = np.sort(cdist(CLOUD, CLOUD, "sqeuclidean"))[:, :4].mean(axis=1)
    expected = {
        "distance": squares.min(axis=1),
        "dtm": np.sort(squares)[:, :4].mean(axis=1),
        "power": (squares + weights).min(axis=1),
    }
    assert field.field.ravel() ** 2 == approx(expected[kind])


@pytest.mark.parametrize("kind", ["witnessed", "pdtm"])
def test_the_approximations_lie_above_the_dtm(kind):
    assert (DistanceField(CLOUD, kind=kind).field >= DistanceField(CLOUD).field - 1e-9).all()


def test_two_ellipses_both_reach_the_meeting_point_at_the_meeting_time():
    pair = TwoEllipses(angles=(90, 20), weights=(3, 1))
    assert pair.covariances[0] == approx(np.diag([0.36, 2.25]))
    assert [pair.function[i]([pair.point])[0] for i in (0, 1)] == approx([pair.time] * 2)
    roots, left_side = pair._scene["curve"].T
    assert np.interp(pair.root, roots, left_side) == approx(2, abs=0.01)
    pair.centers = [[0, 0], [0, 0]]
    assert pair.nested and pair.time == 3


@pytest.mark.parametrize("method", ["plm", "pdtm"])
def test_the_stepper_costs_match_its_iterates(method):
    stepper = LloydStepper(CURVES, method=method, n_centers=25, outlier_fraction=0.25)
    assert (np.diff(stepper.costs) <= 1e-9).all()
    for step in (0, 1, 1000):
        stepper.step = step
        lowest = np.sort(stepper.function(CURVES))[:180]
        assert lowest.mean() == approx(stepper.costs[min(step, len(stepper.costs) - 1)])
        assert (
            np.sum(stepper.labels < 0) == 60 and np.isfinite(stepper._scene["trajectories"]).all()
        )


@pytest.mark.parametrize("method", td.clustering.METHODS)
def test_the_explorer_equals_a_fresh_fit_after_any_moves(method):
    explorer = ClusterExplorer(CURVES, method=method, n_neighbors=8)
    births = explorer.model.hierarchy_.births
    cut = {"threshold": np.quantile(births, 0.9), "stop": explorer.stop / 2}
    explorer.stop, explorer.threshold = np.inf, births.min()
    explorer.stop, explorer.threshold = cut["stop"], cut["threshold"]
    fresh = td.PersistenceClustering(method, n_neighbors=8, random_state=0, **cut).fit(CURVES)
    assert explorer.error == "" and np.array_equal(explorer.labels, fresh.labels_)
    assert explorer.n_clusters == fresh.n_clusters_


def test_the_last_of_stop_and_n_clusters_applies_and_none_restores_the_default():
    explorer = ClusterExplorer(CURVES, method="pdtm")
    chosen = explorer.labels
    explorer.stop = np.inf
    assert explorer.n_clusters == 1
    explorer.n_clusters, explorer.outlier_fraction = 5, 0.5
    assert explorer.labels.max() == 4 and explorer.stop < np.inf
    explorer.n_clusters = explorer.outlier_fraction = None
    assert np.array_equal(explorer.labels, chosen)


def test_another_method_resets_threshold_and_stop():
    explorer = ClusterExplorer(CURVES, method="plm", threshold=-5, stop=3)
    explorer.method = "dtm"
    assert explorer.error == "" and explorer.threshold == np.inf and explorer.model.stop is None


def test_a_fitted_model_is_shown_as_it_is():
    model = td.PersistenceClustering("plm", 3, fit_options={"init": "random"}).fit(CURVES)
    explorer = ClusterExplorer(CURVES, model=model)
    assert explorer.model.function_ is model.function_
    assert np.array_equal(explorer.labels, model.labels_)
    assert ClusterExplorer(CURVES, model=model, stop=np.inf).n_clusters == 1
    with pytest.raises(ValueError, match="fitted on these points"):
        ClusterExplorer(CURVES[1:], model=model)


def test_the_dendrogram_has_no_crossing():
    tree = ClusterExplorer(CURVES, method="dtm")._tree
    order, deaths = tree["dendrogram_order"].tolist(), tree["bars"][:, 1]
    assert sorted(order) == list(range(40))
    for position, bar in enumerate(order[1:], 1):
        between = order[order.index(tree["dendrogram_parents"][bar]) + 1 : position]
        assert (deaths[between] <= deaths[bar]).all()


def test_the_explorer_takes_one_column_and_refuses_a_missing_one():
    explorer = ClusterExplorer(np.r_[CLOUD[:, :1], CLOUD[:, :1] + 9], n_clusters=2)
    assert len({*explorer.labels[:45]} & {*explorer.labels[45:]} - {-1}) == 0
    with pytest.raises(ValueError, match="axes"):
        ClusterExplorer(CLOUD, axes=(0, 2))


@pytest.mark.parametrize(
    ("order", "ground", "distance"), [(1, np.inf, 2), (1, 2, 8**0.5), (np.inf, np.inf, 1)]
)
def test_matching_in_any_order_and_norm(order, ground, distance):
    matching = Matching([(0, 4), (10, 12)], [(1, 5)], order=order, ground=ground)
    assert matching.distance == approx(distance) and matching._scene["cost_fractions"] == approx(
        [0.5] * 2
    )


def test_weighted_means_and_their_energies():
    means = SinkhornMeans([[(0, 20)], [(4, 24)]], weights=[0.75, 0.25])
    assert means.means["refined"] == approx(np.array([[1, 21]]))
    assert means.energies == approx(dict.fromkeys(["sinkhorn", "munkres", "refined"], 6), rel=0.05)
    means.start = 1
    means.diagrams = [[(0, 8)]]
    assert means.error == "" and means.weights.tolist() == [1]


def test_the_example_has_a_different_local_minimum_for_each_start():
    means, energies = SinkhornMeans(), set()
    for start in range(3):
        means.start = start
        energies.add(means.energies["munkres"])
    assert len(energies) == 3 and min(energies) > means.energies["refined"]


@pytest.mark.parametrize("n", [5, 60])
def test_the_map_keeps_distances_that_fit_in_a_plane(n):
    points = np.random.default_rng(3).uniform(size=(n, 2)) + np.array([0, 100])
    diagram_map = DiagramMap(points[:, None])
    assert pdist(diagram_map.embedding) == approx(pdist(points))
    assert (
        diagram_map.labels.tolist()
        == cdist(points, np.vstack(diagram_map.centers)).argmin(axis=1).tolist()
    )


def test_the_explorer_fits_with_the_feature_names_of_its_data_frame():
    frame = pd.DataFrame(CURVES, columns=["x", "y"], index=[f"s{i}" for i in range(len(CURVES))])
    explorer = ClusterExplorer(frame, method="pdtm", n_clusters=3)
    with warnings.catch_warnings(action="error"):
        assert np.array_equal(explorer.model.predict(frame), explorer.labels)
    config = explorer._view_config
    assert np.array_equal(frame.loc[config["row_names"]], config["points"])


def test_the_explorer_names_the_columns_and_rows_of_a_table(tmp_path):
    frame = pd.DataFrame(CURVES, columns=["width", "height"])
    frame.loc[3, "width"] = np.nan
    frame.to_csv(tmp_path / "data.csv", index=False)
    table = read_table(tmp_path / "data.csv")
    model = td.PersistenceClustering("pdtm", 3, random_state=0).fit(table.points)
    config = ClusterExplorer(table, model=model)._view_config
    assert config["names"] == ["width", "height"] and config["is_named"]
    assert frame.loc[map(int, config["row_names"])].to_numpy() == approx(config["points"])


def test_distant_inliers_do_not_inflate_the_ellipses():
    X = td.datasets.three_curves(random_state=3)[0]
    model = td.PersistenceClustering("plm", 3, 15, 30, outlier_fraction=0.25, random_state=0)
    explorer = ClusterExplorer(X, model=model.fit(X))
    weights = explorer.model.function_.weights
    trimmed_radii = np.sqrt(explorer._scene["shape_level"] - weights.min())
    explorer.outlier_fraction = 0
    assert np.sqrt(explorer._scene["shape_level"] - weights.min()) < 2 * trimmed_radii


def test_the_approximations_are_compared_with_the_dtm_on_one_axis():
    expected = DistanceField(CLOUD)
    for kind in ["witnessed", "power", "pdtm"]:
        scene = DistanceField(CLOUD, kind=kind)._scene
        assert np.array_equal(scene["reference"], expected.field)
        assert scene["profile_top"] == expected._scene["profile_top"]


@pytest.mark.parametrize("index", [0, 1])
@pytest.mark.parametrize("angles", [(0, 0), (90, 90), (30, 110)])
def test_each_weight_slider_reaches_the_nested_case(angles, index):
    pair = TwoEllipses()
    pair._handle_request(
        {"request_id": "1", "request_state": False, "changes": {"angles": angles}}, []
    )
    pair.weights = np.eye(2)[index] * pair._view_config["weight_ranges"][index][1]
    assert pair.nested


def test_the_explorer_lists_the_best_other_counts():
    explorer = ClusterExplorer(CURVES)
    scores = dict(explorer.model.cluster_count_scores_)
    del scores[explorer.n_clusters]
    expected = sorted(scores.items(), key=lambda item: -item[1])[:2]
    assert expected and explorer._scene["alternative_counts"] == expected


def test_another_method_keeps_the_metric_of_the_model():
    model = td.PersistenceClustering(metric="cosine", random_state=0).fit(CLOUD)
    explorer = ClusterExplorer(CLOUD, model=model)
    explorer.method = "dtm"
    assert explorer.error == "" and explorer.model.metric == "cosine"
