import copy
import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import tdalab as td
from tdalab import plots
from tdalab.plots import projection, style
from tdalab.plots.dendrogram_layout import compute_dendrogram_layout

X, TRUE_LABELS = td.datasets.three_curves(random_state=0)
MATRIX = [[0, 2, 9, 9], [2, 1, 8, 9], [9, 8, 3, 5], [9, 9, 5, 4]]


@pytest.fixture(scope="module")
def model():
    return td.PersistenceClustering(method="plm", n_clusters=3, random_state=0).fit(X)


def get_coordinates(trace):
    axes = [trace[axis] for axis in "xyz" if axis in trace]
    drawn = np.column_stack(axes).astype(float)
    return drawn[np.isfinite(drawn).all(axis=1)]


def get_trace_points(figure, prefix):
    (trace,) = [trace for trace in figure.data if (trace.name or "").startswith(prefix)]
    return get_coordinates(trace)


def is_inside_polygon(polygon, queries):
    """Ray casting: a vertical ray from an interior point crosses an odd number of edges."""
    (x0, y0), (x1, y1), (x, y) = polygon.T, np.roll(polygon, -1, axis=0).T, queries.T[..., None]
    below = ((y1 - y0) * (x - x0) + (y0 - y) * (x1 - x0)) * np.sign(x1 - x0) > 0
    return (((x0 <= x) != (x1 <= x)) & below).sum(axis=1) % 2 == 1


def test_each_point_is_drawn_with_its_label():
    figure = plots.clusters(X, TRUE_LABELS)
    for label, name in [(-1, "outliers"), (0, "cluster 0"), (2, "cluster 2")]:
        np.testing.assert_allclose(
            get_trace_points(figure, name), X[label == TRUE_LABELS], atol=1e-6
        )
    assert len({trace.marker.color for trace in figure.data}) == 4


@pytest.mark.parametrize("n_dims", [2, 3])
@pytest.mark.parametrize("balls", [False, True])
def test_outlines_lie_on_the_level_set_and_unborn_ellipsoids_are_absent(n_dims, balls):
    rng = np.random.default_rng(0)
    roots = rng.normal(size=(2, n_dims, n_dims)) + 2 * np.eye(n_dims)
    covariances = None if balls else roots @ roots.swapaxes(1, 2)
    function = td.PowerFunction(rng.normal(size=(2, n_dims)), [1, 9], covariances)
    outline, _ = plots.clusters(rng.normal(size=(20, n_dims)), None, function, 5).data
    np.testing.assert_allclose(function[0](get_coordinates(outline)), 5, rtol=1e-4)


def test_an_ellipsoid_is_projected_on_the_chosen_axes():
    function = td.PowerFunction([[0, 0, 7]], [0], [[[4, 1, 1], [1, 1, 0], [1, 0, 9]]])
    outline = get_coordinates(plots.clusters(np.eye(3), None, function, 1, axes=(2, 0)).data[0])
    np.testing.assert_allclose([outline.min(0), outline.max(0)], [[4, -2], [10, 2]], atol=0.01)


def test_many_columns_are_shown_along_their_principal_axes():
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(6, 6)))[0][:2]
    drawn = get_coordinates(plots.clusters(X @ rotation).data[0])
    lengths = [np.linalg.norm(values - values[0], axis=1) for values in (drawn, X)]
    np.testing.assert_allclose(*lengths, atol=1e-5)


def test_a_large_cloud_is_sampled_and_annotated(monkeypatch):
    monkeypatch.setattr(projection, "MAX_POINTS", 100)
    figure = plots.clusters(X, TRUE_LABELS)
    assert sum(len(trace.x) for trace in figure.data) == 100
    assert "100 of the 700" in figure.layout.annotations[0].text
    assert figure.data[0].name == "outliers (200)"


def test_points_far_from_the_origin_remain_distinct():
    assert len(set(plots.clusters(X + 1e9).data[0].x)) == len(X)


def test_names_are_escaped():
    frame = pd.DataFrame(X, columns=['<a href="x">a</a>', "$b$"])
    layout = plots.clusters(frame, title="<b>%{x}").layout
    texts = layout.title.text + layout.xaxis.title.text + layout.yaxis.title.text
    assert "&lt;a href" in texts and not set("<$%") & set(texts)


@pytest.mark.parametrize(
    "arguments", [{"labels": [0]}, {"labels": ["a"] * 700}, {"axes": (0, 2)}, {"names": ["x"]}]
)
def test_an_invalid_argument_is_named(arguments):
    with pytest.raises(ValueError, match=next(iter(arguments))):
        plots.clusters(X, **arguments)


def test_the_dtm_curve_is_the_sorted_dtm_split_at_outlier_fraction():
    figure = plots.dtm_curve(X, 10, outlier_fraction=0.25)
    signal, outliers = (
        get_trace_points(figure, "signal (525)"),
        get_trace_points(figure, "outliers (175)"),
    )
    np.testing.assert_allclose(np.r_[signal, outliers][:, 1], np.sort(td.dtm(X, 10)), rtol=1e-6)


@pytest.mark.parametrize(("threshold", "stop"), [(9, 0.5), (3.5, 0.5), (9, 4), (2, 4), (9, 1e9)])
def test_the_shaded_points_are_the_clusters(threshold, stop):
    figure = plots.cluster_diagram(td.merge_components(MATRIX), threshold=threshold, stop=stop)
    shaded = is_inside_polygon(
        get_trace_points(figure, "clusters"), get_trace_points(figure, "diagram")
    )
    assert shaded.sum() == td.merge_components(MATRIX, threshold, stop).n_clusters


def test_the_dendrogram_draws_each_branch_and_each_merge():
    lines = get_coordinates(plots.dendrogram(td.merge_components(MATRIX)).data[0]).reshape(-1, 4)
    drawn = {tuple(line) for line in lines.tolist()}
    assert drawn > {(1, 1, 1, 2), (2, 3, 2, 8), (3, 4, 3, 5)}
    assert drawn > {(1, 2, 0, 2), (2, 8, 0, 8), (3, 5, 2, 5)}
    assert len(drawn) == 7


def test_a_model_shows_its_own_cut(model):
    figure = plots.cluster_diagram(model)
    assert (
        is_inside_polygon(
            get_trace_points(figure, "clusters"), get_trace_points(figure, "diagram")
        ).sum()
        == 3
    )
    assert sorted(figure.data[-1].marker.color) == sorted(map(style.get_color, range(3)))
    unmerged = [trace for trace in plots.dendrogram(model).data if trace.line.dash == "dot"]
    assert sum(len(get_coordinates(trace)) for trace in unmerged) == 2 * 2
    assert (
        len(get_trace_points(plots.outlier_curve(model), "outliers")) == (model.labels_ < 0).sum()
    )
    fills = {trace.fillcolor for trace in plots.clusters(X, model).data}
    assert fills >= {style.get_color(label, 0.1) for label in range(3)}


@pytest.mark.parametrize("method", td.clustering.METHODS)
@pytest.mark.parametrize("cloud", [X[::3], X[:60, :1], np.ones((20, 4))], ids=["2", "1", "same"])
def test_every_method_gives_small_valid_json(method, cloud):
    model = td.PersistenceClustering(method=method, random_state=0).fit(cloud)
    plot_functions = [plots.cluster_diagram, plots.dendrogram, plots.outlier_curve]
    for figure in [plots.clusters(cloud, model), *(plot(model) for plot in plot_functions)]:
        text = figure.to_json()
        assert json.loads(text, parse_constant=pytest.fail)["data"] and len(text) < 100_000


@pytest.mark.parametrize("diagram", [[], [[0, np.inf]]])
def test_an_empty_diagram_has_finite_axes(diagram):
    layout = plots.cluster_diagram(diagram, threshold=0.5, stop=0.1).layout
    assert np.isfinite([layout.xaxis.range, layout.yaxis.range]).all()


def test_threshold_and_stop_are_labelled_on_their_lines():
    figure = plots.cluster_diagram([(0, 9), (1, 3)], threshold=4, stop=2.5)
    threshold, stop = figure.layout.annotations
    assert (threshold.text, threshold.x) == ("Threshold 4", 4)
    assert (stop.text, stop.y - stop.x) == ("Stop 2.5", pytest.approx(2.5))


def test_no_stop_is_drawn_when_none_gives_the_labels(model):
    model = copy.copy(model)
    model.stop_ = None
    figure = plots.cluster_diagram(model)
    assert [trace.name for trace in figure.data] == ["diagram", "survivors"]
    assert not any("Stop" in annotation.text for annotation in figure.layout.annotations)
    assert len(get_trace_points(plots.cluster_diagram(model, stop=1), "Stop")) == 2


@pytest.mark.parametrize("seed", range(5))
def test_no_dendrogram_lines_cross(seed):
    points = np.random.default_rng(seed).random((80, 2))
    matrix = np.linalg.norm(points[:, None] - points, axis=2)
    np.fill_diagonal(matrix, np.sort(matrix, axis=1)[:, 1] * points[:, 0])
    tree = td.merge_components(matrix)
    layout = compute_dendrogram_layout(tree, 30)
    assert sorted(layout.order) == list(range(30))
    x, deaths = np.argsort(layout.order), tree.deaths[layout.nodes]
    for branch in np.flatnonzero(layout.parents >= 0):
        between = (x[layout.parents[branch]] < x) & (x < x[branch])
        assert x[layout.parents[branch]] < x[branch]
        assert (deaths[between] <= deaths[branch]).all()


@pytest.mark.parametrize("n_dims", [2, 3])
def test_a_cycle_joins_its_rows_even_outside_the_sample(n_dims, monkeypatch):
    monkeypatch.setattr(projection, "MAX_POINTS", 10)
    points = np.random.default_rng(0).random((100, n_dims))
    edges = np.array([[3, 97], [41, 97], [3, 41]])
    figure = plots.cycle(points, edges)
    segments = get_trace_points(figure, "cycle").reshape(3, 2, n_dims)
    np.testing.assert_allclose(segments, points[edges], atol=1e-6)
    assert len(get_trace_points(figure, "points")) == 10
    assert len(get_trace_points(plots.cycle(points, []), "cycle")) == 0


@pytest.mark.parametrize("edges", [[[0, 700]], [[-1, 0]], [[0.5, 1]], [0, 1, 2], [[0, 1, 2]]])
def test_invalid_edges_are_rejected(edges):
    with pytest.raises(ValueError, match="edges"):
        plots.cycle(X, edges)


def make_haversine_model(n_points):
    return SimpleNamespace(fit=None, metric="haversine", labels_=np.zeros(n_points, dtype=int))


@pytest.mark.parametrize(
    ("longitudes", "expected"),
    [([170, -175, 179], [170, 185, 179]), ([350, 5, 10], [-10, 5, 10]), ([-90, -80, -70],) * 2],
)
def test_a_map_is_in_degrees_and_splits_no_group(longitudes, expected):
    latitudes = [-20, -15, -30]
    figure = plots.clusters(np.radians(np.c_[latitudes, longitudes]), make_haversine_model(3))
    np.testing.assert_allclose(get_trace_points(figure, "cluster"), np.c_[expected, latitudes])
    assert {trace.type for trace in figure.data} == {"scatter"}  # These need no network.


def test_coastlines_follow_the_map_across_the_antimeridian():
    honolulu, auckland = [21.3, -157.9], [-36.8, 174.8]
    figure = plots.clusters(np.radians([honolulu, auckland]), make_haversine_model(2))
    coastlines = get_trace_points(figure, "coastlines")
    for city in get_trace_points(figure, "cluster"):
        assert np.linalg.norm(coastlines - city, axis=1).min() < 1
    assert np.nanmax(np.abs(np.diff(figure.data[0].x))) < 30
    assert figure.layout.xaxis.ticktext[list(figure.layout.xaxis.tickvals).index(200)] == "−160"


def test_a_map_rejects_degrees_and_arguments_that_do_not_apply():
    with pytest.raises(ValueError, match="radians"):
        plots.clusters([[48, 2]], make_haversine_model(1))
    with pytest.raises(ValueError, match="axes does not apply"):
        plots.clusters([[0, 0]], make_haversine_model(1), axes=(1, 0))
