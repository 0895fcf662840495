import numpy as np
import pytest

import tdalab as td
from benchmarks.loops import (
    SHAPES,
    count_significant_loops,
    get_default_k,
    measure_coverage,
    sample_shape,
)
from tdalab.power import compute_robust_diagram, estimate_confidence_band, find_cycle, robust
from tests.power.oracles import compute_brute_force_dtm


def compute_winding_number(vertices, center):
    offsets = (vertices[:, :2] - center) @ [1, 1j]
    return round(np.angle(np.roll(offsets, -1) / offsets).sum() / (2 * np.pi))


@pytest.mark.parametrize("degree", [0, 1])
def test_diagram_is_the_root_of_the_cech_diagram_of_the_power_distance(degree):
    X = sample_shape("circle", 40, 0)
    function = td.PowerFunction(X, compute_brute_force_dtm(X, 3) ** 2).as_ellipsoids()
    expected = np.sqrt(td.power.compute_diagram(function, degree))
    diagram = compute_robust_diagram(X, degree, 3)
    assert len(diagram) == len(expected) > 0
    assert td.bottleneck(diagram, expected) < 1e-8
    assert np.all(np.diff(diagram[1:, 1] - diagram[1:, 0]) <= 0)


@pytest.mark.parametrize("name", ["circle", "circle in 8-D"])
def test_diagram_follows_units_and_ignores_origin_and_row_order(name):
    X = sample_shape(name, 400, 0)
    expected = compute_robust_diagram(X)
    for scale in (1e-80, 1e80):
        diagram = compute_robust_diagram(scale * (X[::-1] + 1000))
        assert td.bottleneck(diagram / scale, expected) < 1e-9


@pytest.mark.parametrize(
    ("name", "limit"), [("circle", "MAX_CENTERS"), ("circle in 8-D", "MAX_RIPS_CENTERS")]
)
def test_selected_centers_approximate_the_full_diagram(name, limit, monkeypatch):
    X = sample_shape(name, 700, 0)
    monkeypatch.setattr(robust, limit, 700)
    expected = compute_robust_diagram(X)
    monkeypatch.setattr(robust, limit, 300)
    assert 0 < td.bottleneck(compute_robust_diagram(X), expected) < 0.1 * np.diff(expected).max()


@pytest.mark.parametrize("name", ["Gaussian", "cross", "circle", "triangle", "divided rectangle"])
def test_significant_bars_count_the_loops(name):
    assert count_significant_loops(sample_shape(name, 800, 0), 0) == SHAPES[name][0]


def test_points_in_a_tilted_plane_have_the_diagram_of_the_plane():
    X = sample_shape("circle", 300, 0)
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(3, 3)))[0]
    diagram = compute_robust_diagram(X @ rotation[:2] + 5)
    assert td.bottleneck(diagram, compute_robust_diagram(X)) < 1e-9


def test_sphere_has_one_significant_void():
    rng = np.random.default_rng(0)
    sphere = rng.normal(size=(1000, 3))
    sphere /= np.linalg.norm(sphere, axis=1, keepdims=True)
    X = np.vstack([sphere, rng.uniform(-1.5, 1.5, (200, 3))])
    band = estimate_confidence_band(X, 2, random_state=0)
    assert np.sum(np.diff(compute_robust_diagram(X, 2)) > 2 * band) == 1


def test_band_covers_the_population_at_about_its_confidence():
    assert measure_coverage("circle", 300, n_samples=20) >= 0.8


@pytest.mark.parametrize("seed", range(5))
def test_loop_that_resamples_often_lose_is_not_significant(seed):
    # Most resamples omit a corner, and an obtuse or right triangle encloses no loop.
    X = np.array([[0, 0], [2, 0], [2, 2], [0, 2]]) * np.random.default_rng(seed).uniform(1, 2, 2)
    (length,) = np.diff(compute_robust_diagram(X, n_neighbors=1)).ravel()
    band = estimate_confidence_band(X, n_neighbors=1, random_state=seed)
    assert length <= 2 * band < 1.01 * length


@pytest.mark.parametrize("function", [compute_robust_diagram, estimate_confidence_band, find_cycle])
def test_distance_matrix_is_not_read_as_points(function):
    X = sample_shape("circle", 20, 0)
    with pytest.raises(ValueError, match="like a distance matrix"):
        function(np.linalg.norm(X[:, None] - X, axis=2))


def test_band_is_reproducible_follows_units_and_grows_with_confidence():
    X = sample_shape("circle", 100, 0)
    band = estimate_confidence_band(X, random_state=0)
    assert estimate_confidence_band(1e-9 * X, random_state=0) == pytest.approx(1e-9 * band, 1e-2)
    assert 0 < estimate_confidence_band(X, confidence=0.5, random_state=0) < band


@pytest.mark.parametrize("n_dims", [2, 3, 6])
def test_each_cycle_winds_around_its_own_circle(n_dims):
    X = sample_shape("unequal circles", 1000, 0)
    X = np.column_stack([X, np.random.default_rng(0).normal(0, 0.02, (1000, n_dims - 2))])
    diagram, dtm = compute_robust_diagram(X), td.dtm(X, get_default_k(len(X)))
    for bar_index, expected in enumerate([[1, 0], [0, 1]]):
        edges = find_cycle(X, bar_index)
        np.testing.assert_array_equal(edges[:, 1], np.roll(edges[:, 0], -1))
        windings = [compute_winding_number(X[edges[:, 0]], [x, 0]) for x in (-1.2, 1)]
        assert np.abs(windings).tolist() == expected
        times = td.PowerFunction(X, dtm**2)[edges[:, 0]].merge_matrix()
        last_edge_time = np.roll(times, -1, axis=1).diagonal().max()
        assert np.sqrt(last_edge_time) == pytest.approx(diagram[bar_index, 0])


@pytest.mark.parametrize(
    "X",
    [
        [[1, 2]],
        [[1, 2]] * 9,
        [0, 1, 3],
        [[x, 2 * x] for x in range(9)],
        np.ones((400, 5)),
        np.eye(5),
    ],
    ids=["one point", "duplicates", "1-D", "collinear", "duplicates in 5-D", "simplex"],
)
def test_degenerate_points_have_one_component_and_no_loop(X):
    assert np.isinf(compute_robust_diagram(X, 0)).sum() == 1
    assert compute_robust_diagram(X).shape == compute_robust_diagram(X, 2).shape == (0, 2)
    assert 0 <= estimate_confidence_band(X, 0, random_state=0) < np.inf
    assert estimate_confidence_band(X, random_state=0) == 0
    with pytest.raises(ValueError, match="no loop"):
        find_cycle(X)


@pytest.mark.parametrize(
    ("function", "keywords", "message"),
    [
        (compute_robust_diagram, {"degree": 3}, "degree must be"),
        (compute_robust_diagram, {"n_neighbors": 101}, "n_neighbors must be"),
        (estimate_confidence_band, {"confidence": 95}, "confidence must be"),
        (find_cycle, {"bar_index": 1000}, "bar_index must be"),
    ],
)
def test_invalid_arguments_are_rejected(function, keywords, message):
    with pytest.raises(ValueError, match=message):
        function(sample_shape("circle", 100, 0), **keywords)
