import numpy as np
import pandas as pd
import pytest
from scipy.spatial import Delaunay

import tdalab as td
from tdalab.plots import plane
from tdalab.plots.diagrams import MAX_BARS

inf = np.inf
FIGURES = {
    "diagram": td.plots.diagram,
    "barcode": td.plots.barcode,
    "matching": lambda points: td.plots.matching(points, [(1, 2)], order=inf),
    "barycenter": lambda points: td.plots.barycenter(td.barycenter([points, points])),
}


def get_trace_points(figure, name):
    match = next(trace for trace in figure.data if trace.name == name)
    return np.column_stack([match.x, match.y])


def get_segments(figure, name):
    return get_trace_points(figure, name).reshape(-1, 3, 2)[:, :2].tolist()


@pytest.mark.parametrize("name", FIGURES)
@pytest.mark.parametrize("points", [[], [(0, inf)], [(0, inf), (1, 3)], [(-inf, inf)], [(5, 5)]])
def test_everything_lies_within_finite_axes(name, points):
    figure = FIGURES[name](points)
    (left, right), heights = figure.layout.xaxis.range, figure.layout.yaxis.range
    assert np.isfinite([left, right, *heights]).all()
    assert left < right
    for trace in figure.data:
        assert not np.any((trace.x < left) | (trace.x > right))
        assert not np.any((trace.y < min(heights)) | (trace.y > max(heights)))


def test_infinite_points_lie_on_a_marked_line_above_the_rest():
    figure = td.plots.diagram([(0, inf), (1, 3), (1, 3)])
    (annotation,) = figure.layout.annotations
    assert annotation.text == "∞"
    assert annotation.y > 3
    assert get_trace_points(figure, "diagram") == pytest.approx(
        np.array([(0, annotation.y), (1, 3)])
    )
    assert figure.data[0].text == ("(0, ∞)", "2 × (1, 3)")


def test_a_barcode_keeps_the_longest_bars_and_counts_the_others():
    figure = td.plots.barcode([(0, i + 1) for i in range(MAX_BARS + 7)])
    assert [end[0] for _, end in get_segments(figure, "diagram")] == list(
        range(MAX_BARS + 7, 7, -1)
    )
    assert figure.layout.annotations[0].text == "7 shorter bars are not drawn"


def test_a_matching_draws_each_pair():
    figure = td.plots.matching([(0, 4), (10, 12)], [(1, 5), (20, 21)])
    assert get_segments(figure, "matched") == [[[0, 4], [1, 5]]]
    assert get_segments(figure, "to the diagonal") == [
        [[10, 12], [11, 11]],
        [[20.5, 20.5], [20, 21]],
    ]


def test_a_mean_is_joined_to_its_groups():
    figure = td.plots.barycenter(td.barycenter([[(0, 8)], [(2, 10)]]))
    assert get_segments(figure, "groups") == [[[1, 9], [0, 8]], [[1, 9], [2, 10]]]
    many = td.plots.barycenter(td.barycenter([[(0, 8 + i)] for i in range(11)]))
    assert len(get_trace_points(many, "inputs")) == 11
    assert get_trace_points(many, "mean").tolist() == [[0, 13]]


def test_names_are_escaped():
    assert "<" not in td.plots.diagram({"<a href='x'>": []}).data[0].name


BY_DEGREE = [np.array([(0, 1), (0, inf)]), np.array([(2.0, 5.0)])]
MULTI_DEGREE_INPUTS = {
    "gudhi": [(1, (2.0, 5.0)), (0, (0.0, inf)), (0, (0.0, 1.0))],
    "ripser": {"dgms": BY_DEGREE, "cocycles": []},
    "list": BY_DEGREE,
    "R": pd.DataFrame({"dimension": [0, 0, 1], "Birth": [0, 0, 2], "Death": [1, inf, 5]}),
    "giotto-tda": np.array([(0, 1, 0), (2, 5, 1), (0, inf, 0)]),
}


@pytest.mark.parametrize("library", MULTI_DEGREE_INPUTS)
def test_all_degrees_are_drawn_unless_one_is_chosen(library):
    points = MULTI_DEGREE_INPUTS[library]
    figure = td.plots.diagram(points)
    assert figure.layout.showlegend
    assert get_trace_points(figure, "degree 1").tolist() == [[2, 5]]
    assert len(get_trace_points(figure, "degree 0")) == 2
    assert get_segments(td.plots.barcode(points), "degree 1") == [[[2, 2], [5, 2]]]
    assert get_trace_points(td.plots.diagram(points, degree=1), "diagram").tolist() == [[2, 5]]
    names = [trace.name for trace in td.plots.diagram({"a": points, "b": [(0, 1)]}).data]
    assert names == ["a, degree 0", "a, degree 1", "b"]


@pytest.mark.parametrize("band", [0.1, 1.2, 3, 1e6])
def test_the_band_covers_exactly_the_bars_up_to_twice_its_radius(band):
    points = np.array([(0, 1), (0, 10), (0, inf), (2, 5), (9, 9.1)])
    figure = td.plots.diagram(points, band=band)
    polygon = np.column_stack([figure.data[0].x, figure.data[0].y])
    is_covered = (
        Delaunay(np.unique(polygon, axis=0)).find_simplex(get_trace_points(figure, "diagram")) >= 0
    )
    assert is_covered.tolist() == (points[:, 1] - points[:, 0] <= 2 * band).tolist()


@pytest.mark.parametrize("band", [-1, np.nan, inf])
def test_an_invalid_band_is_rejected(band):
    with pytest.raises(ValueError, match="band"):
        td.plots.diagram([(0, 1)], band=band)


def test_the_mean_is_last_and_in_the_same_layer_as_many_inputs(monkeypatch):
    monkeypatch.setattr(plane, "MIN_WEBGL_POINTS", 10)
    figure = td.plots.barycenter(td.barycenter([[(0, 8 + i)] for i in range(11)]))
    layers = [(trace.name, trace.type) for trace in figure.data]
    assert layers == [("inputs", "scattergl"), ("mean", "scattergl")]
