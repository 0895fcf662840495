import gudhi
import numpy as np
import pytest
import sklearn
from hypothesis import given, settings
from hypothesis import strategies as st

import tdalab as td
from tdalab.power import compute_diagram, homology, rips_complex
from tests.power.oracles import make_random_function

ANGLES = np.arange(12) * np.pi / 6
CIRCLE = td.PowerFunction(np.column_stack([np.cos(ANGLES), np.sin(ANGLES)]), np.zeros(12))
OCTAHEDRON = td.PowerFunction(np.vstack([np.eye(3), -np.eye(3)]), np.zeros(6))


def assert_same_diagram(actual, expected):
    assert actual.shape == expected.shape
    assert td.bottleneck(actual, expected) < 1e-7


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(1, 3), st.sampled_from([0, 0.05, 1]), st.booleans())
def test_alpha_equals_cech(seed, n_dims, weight_range, on_grid):
    rng = np.random.default_rng(seed)
    centers = rng.normal(size=(12, n_dims))
    centers /= np.linalg.norm(centers, axis=1, keepdims=True) ** 0.8
    centers = np.round(2 * centers) / 2 if on_grid else centers
    function = td.PowerFunction(centers, weight_range * rng.uniform(-1, 1, 12))
    max_level = rng.choice([np.inf, rng.uniform(0, 1)])
    for degree in range(3):
        expected = compute_diagram(function.as_ellipsoids(), degree, max_level, complex_type="cech")
        assert_same_diagram(compute_diagram(function, degree, max_level), expected)


@pytest.mark.parametrize("complex_type", ["auto", "alpha", "cech", "rips"])
def test_max_level_keeps_a_loop_in_the_top_dimension(complex_type):
    diagram = compute_diagram(CIRCLE, 1, 0.2, complex_type=complex_type)
    np.testing.assert_allclose(diagram, [[np.sin(np.pi / 12) ** 2, np.inf]])
    for degree in range(3):
        assert compute_diagram(CIRCLE, degree, -1, complex_type=complex_type).shape == (0, 2)


@pytest.mark.parametrize(
    ("complex_type", "birth"), [("alpha", 2 / 3), ("cech", 2 / 3), ("rips", 1 / 2)]
)
def test_void_of_an_octahedron(complex_type, birth):
    diagram = compute_diagram(OCTAHEDRON, 2, complex_type=complex_type)
    np.testing.assert_allclose(diagram, [[birth, 1]])
    truncated = compute_diagram(OCTAHEDRON, 2, 0.9, complex_type=complex_type)
    np.testing.assert_allclose(truncated, [[birth, np.inf]])


@pytest.mark.parametrize("degree", [0, 1])
def test_ellipses_match_the_cubical_persistence_of_their_values(degree):
    covariances = make_random_function(np.random.default_rng(0), 12, 2, anisotropy=2).covariances
    function = td.PowerFunction(CIRCLE.centers, np.linspace(-0.1, 0.1, 12), covariances)
    grid = np.stack(np.meshgrid(*[np.linspace(-1.5, 1.5, 300)] * 2), axis=-1)
    values = function(grid.reshape(-1, 2)).reshape(300, 300)
    cubical = gudhi.CubicalComplex(top_dimensional_cells=values)
    cubical.compute_persistence()
    diagram = compute_diagram(function, degree)
    assert np.diff(diagram).max() > 0.3
    assert td.bottleneck(diagram, cubical.persistence_intervals_in_dimension(degree)) < 0.015


@pytest.mark.parametrize("max_level", [np.inf, 9])
@pytest.mark.parametrize("degree", [0, 1, 2])
def test_rips_matches_its_simplex_tree(degree, max_level):
    function = make_random_function(np.random.default_rng(2), 40, 5, anisotropy=2)
    function = td.PowerFunction(2 * function.centers, function.weights / 10, function.covariances)
    tree = rips_complex(function, degree + 1, max_level)
    tree.compute_persistence(persistence_dim_max=True)
    expected = tree.persistence_intervals_in_dimension(degree)
    assert len(expected)
    with sklearn.config_context(transform_output="pandas"):
        diagram = compute_diagram(function, degree, max_level, complex_type="rips")
    assert_same_diagram(diagram, expected)


def test_auto_warns_when_it_falls_back_to_rips(monkeypatch):
    monkeypatch.setattr(homology, "MAX_AUTO_CECH_SIMPLICES", 100)
    with pytest.warns(UserWarning, match="Rips approximation"):
        diagram = compute_diagram(CIRCLE.as_ellipsoids(), 1)
    assert diagram[0, 1] == pytest.approx(0.75)


@pytest.mark.parametrize("noise", [0.005, 0.05])
@pytest.mark.parametrize("seed", range(5))
def test_plm_with_the_noise_bound_has_one_long_loop(seed, noise):
    X = 10.0 ** (seed - 3) * td.datasets.noisy_circle(random_state=seed, noise=noise)[0]
    fit = td.fit_plm(X, 15, 10, 200, random_state=seed, min_eigenvalue="noise")
    lengths = np.diff(compute_diagram(fit.function, 1))[:, 0]
    assert np.sum(lengths > 0.1 * lengths[0]) == 1


@pytest.mark.parametrize(
    ("arguments", "keywords", "message"),
    [
        ((CIRCLE, 3), {}, "degree must be"),
        ((CIRCLE, 1, np.nan), {}, "max_level must be"),
        ((CIRCLE, 1), {"complex_type": "cubical"}, "complex_type must be one of"),
        ((CIRCLE.as_ellipsoids(), 1), {"complex_type": "alpha"}, "needs balls"),
        ((CIRCLE.centers, 1), {}, "must be a PowerFunction"),
        ((CIRCLE[[0] * 1000], 2), {"complex_type": "rips"}, "above the limit"),
    ],
)
def test_invalid_arguments_are_rejected(arguments, keywords, message):
    with pytest.raises((TypeError, ValueError), match=message):
        compute_diagram(*arguments, **keywords)
