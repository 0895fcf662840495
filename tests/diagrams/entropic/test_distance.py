import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tdalab as td
from tdalab.diagrams.entropic import Grid, _devices, _pairs, _solver, pairwise_sinkhorn
from tdalab.diagrams.entropic.kernel import LinearKernel, LogKernel
from tests.diagrams.entropic import oracles

INF = np.inf


def bounds_contain(result, exact):
    return np.all((result.lower <= exact) & (exact <= result.upper))


def compute_relative_errors(pairs):
    result = [(td.sinkhorn(a, b), oracles.compute_exact_distance(a, b)) for a, b in pairs]
    assert all(bounds_contain(estimate, exact) for estimate, exact in result)
    return [abs(estimate.distance / exact - 1) for estimate, exact in result]


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ([(1, 5)] * 3, [(1, 5)], 4),
        ([(0.3, 2.9)], [(0.3, 2.9)], 0),
        ([], [], 0),
        ([], [(7, 8)], 0.5**0.5),
        ([[]], [(7, 8)], 0.5**0.5),
        ([(1, INF), (2, 4)], [(2, 4)], INF),
        ([(1, INF), (2, 4)], [(4, INF), (2, 4)], 3),
        ([(2, 2), (1, 4), (6, 6)], [(1, 4)], 0),
        ([(0, 1e9), (1, 2), (3, 4)], [(0, 1e9), (10, 11), (20, 21)], 2**0.5),
        ([(0, 4), (10, 12)], [(1, 5)], 2),
        ([(1, 5)] * 1001, [(1, 5)] * 1000, 8**0.5),
    ],
)
def test_known_distances(a, b, expected):
    result = td.sinkhorn(a, b)
    assert result.distance == pytest.approx(expected, rel=1e-3, abs=0)
    assert result.converged
    assert bounds_contain(result, expected)


@pytest.mark.parametrize(
    ("gamma", "dtype"), [(1e-3, "float32"), (1e-3, "float64"), (1e-7, "float64")]
)
def test_a_small_gamma_gives_the_distance(gamma, dtype):
    result = td.sinkhorn([(0, 100)], [(10, 100)], gamma, dtype=dtype)
    assert result.distance == pytest.approx(10, rel=1e-3)
    assert (result.converged, result.gamma) == (True, gamma)


@pytest.mark.parametrize(("gamma", "dtype"), [(1e-7, "float32"), (1e-300, "float64")])
def test_an_unreachable_gamma_is_reported(gamma, dtype):
    with pytest.warns(td.ConvergenceWarning, match=f"gamma={gamma:g} is too small"):
        result = td.sinkhorn([(0, 100)], [(10, 100)], gamma, dtype=dtype)
    assert result.distance == pytest.approx(10, rel=1e-3)
    assert not result.converged
    assert result.gamma > gamma


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_the_log_domain_closes_the_bounds(dtype):
    a, b = oracles.sample_diagrams("uniform", 2, np.random.default_rng(0), 12, 15)
    result = td.sinkhorn(a, b, 1e-6 if dtype == "float64" else 1e-4, dtype=dtype)
    assert result.distance == pytest.approx(oracles.compute_exact_distance(a, b), rel=0.01)
    assert result.upper < 1.03 * result.lower


@pytest.mark.parametrize(
    ("gamma", "expected"), [(None, LinearKernel), (2e-4, LinearKernel), (1e-6, LogKernel)]
)
def test_the_log_domain_is_used_only_when_needed(monkeypatch, gamma, expected):
    solutions = []
    monkeypatch.setattr(
        _pairs, "solve", lambda *x: solutions.append(_solver.solve(*x)) or solutions[-1]
    )
    a, b = oracles.sample_diagrams("uniform", 2, np.random.default_rng(0), 12, 15)
    td.sinkhorn(a, b, gamma, Grid.regular(0, 1, 16), tol=1e-2)
    assert [solution.kernel_type for solution in solutions] == [expected]


@pytest.mark.parametrize("family", ["uniform", "alpha", "heavy tails", "ties"])
@pytest.mark.parametrize("size", [100, 1500])
def test_the_default_bounds_are_within_a_fifth_of_the_distance(family, size):
    a, b = oracles.sample_diagrams(family, 2, np.random.default_rng(5), size, size)
    result, exact = td.sinkhorn(a, b), td.wasserstein(a, b)
    assert bounds_contain(result, exact)
    assert result.upper - result.lower < 0.2 * exact


@pytest.mark.parametrize("family", oracles.FAMILIES)
@pytest.mark.parametrize("max_point_pairs", [0, 1e8])
def test_the_sparse_plan_gives_valid_bounds(monkeypatch, family, max_point_pairs):
    monkeypatch.setattr(_pairs, "MAX_BOUND_WIDTH", 0)
    monkeypatch.setattr(_pairs, "MAX_POINT_PAIRS", max_point_pairs)
    a, b = oracles.sample_diagrams(family, 2, np.random.default_rng(6), 5, 60)
    assert bounds_contain(td.sinkhorn(a, b, grid=8), oracles.compute_exact_distance(a, b))


@pytest.mark.parametrize("death", [1e9, 3.4e38, 1e140])
@pytest.mark.parametrize("birth", [0, 0.25])
def test_a_huge_bar_in_both_diagrams_adds_only_its_own_distance(death, birth):
    a, b = oracles.sample_diagrams("uniform", 2, np.random.default_rng(7), 20, 30)
    expected = np.hypot(oracles.compute_exact_distance(a, b), birth)
    result = td.sinkhorn([*a, (0, death)], [*b, (birth, death)])
    assert result.distance == pytest.approx(expected, rel=0.03)
    assert bounds_contain(result, expected)


def test_the_iteration_cap_warns_and_keeps_the_bounds():
    a = np.array([(0, 10), (1, 11), (2, 12)])
    with pytest.warns(td.ConvergenceWarning, match="max_iter=1"):
        result = td.sinkhorn(a, a + 3, max_iter=1)
    assert (result.converged, result.n_iter) == (False, 1)
    assert bounds_contain(result, 54**0.5)


@pytest.mark.filterwarnings("ignore::tdalab.ConvergenceWarning")
@given(
    family=st.sampled_from(["uniform", "equal births", "heavy tails", "ties"]),
    seed=st.integers(0, 10**6),
    scale=st.sampled_from([1e-100, 1e-6, 1, 1e9]),
    shift=st.sampled_from([0, -3, 1e6]),
    gamma=st.sampled_from([None, 1e3, 1e-2, 1e-5, 1e-30]),
    grid=st.sampled_from([None, 2, 9, Grid.regular(0, 1, 4)]),
    dtype=st.sampled_from(["float32", "float64"]),
    max_iter=st.sampled_from([1, 7, 200]),
)
def test_the_bounds_hold_whatever_the_arguments(family, seed, scale, shift, **options):
    a, b = (
        (x + shift) * scale
        for x in oracles.sample_diagrams(family, 2, np.random.default_rng(seed), 0, 10)
    )
    result = td.sinkhorn(a, b, **options)
    assert bounds_contain(result, oracles.compute_exact_distance(a, b))
    assert result.lower <= result.distance <= result.upper < INF


def test_the_bounds_hold_when_gamma_dwarfs_the_distance():
    rng = np.random.default_rng(0)
    for _ in range(20):
        a, b = (
            np.vstack([x, [(0, 1e7)]]) for x in oracles.sample_diagrams("uniform", 2, rng, 1, 6)
        )
        assert bounds_contain(
            td.sinkhorn(a, b, gamma=1e3, grid=Grid.fitted([*a, *b], 16)),
            oracles.compute_exact_distance(a, b),
        )


@pytest.mark.parametrize("family", oracles.FAMILIES)
def test_the_default_estimate_is_within_five_percent(family):
    rng = np.random.default_rng(1)
    assert (
        np.median(
            compute_relative_errors(oracles.sample_diagrams(family, 2, rng) for _ in range(5))
        )
        < 0.05
    )


@pytest.mark.parametrize("name", ["activities", "walkers"])
def test_the_default_estimate_on_real_diagrams(outside_data, name):
    diagrams, _ = oracles.read_diagrams(outside_data / "diagrams" / f"{name}.npz")
    pairs = np.random.default_rng(0).choice(len(diagrams), (5, 2), replace=False)
    assert (
        np.median(
            compute_relative_errors(
                (diagrams[i].astype(float), diagrams[j].astype(float)) for i, j in pairs
            )
        )
        < 0.05
    )


def test_the_grid_is_refined_to_tell_near_copies_apart():
    rng = np.random.default_rng(0)
    a = oracles.FAMILIES["uniform"](rng, 60)
    assert (
        compute_relative_errors([(a, np.sort(a + rng.normal(0, 1e-4, a.shape), axis=1))])[0] < 0.05
    )


@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e12, -5), (1, 1e7)])
def test_units_origin_and_order_do_not_matter(scale, shift):
    a, b = oracles.sample_diagrams("uniform", 2, np.random.default_rng(2))
    moved = td.sinkhorn((b + shift) * scale, (a + shift) * scale)
    assert moved.distance / scale == pytest.approx(td.sinkhorn(a, b).distance, rel=5e-3)


def test_all_pairs_in_several_batches(monkeypatch):
    monkeypatch.setattr(_devices, "CPU_BATCH_BYTES", 10**6)
    diagrams = [
        *oracles.sample_diagrams("uniform", 4, np.random.default_rng(0), 15, 25),
        np.empty((0, 2)),
    ]
    exact = np.array([[oracles.compute_exact_distance(a, b) for b in diagrams] for a in diagrams])
    square, wide = pairwise_sinkhorn(diagrams), pairwise_sinkhorn(diagrams[:2], diagrams)
    for result, expected in ((square, exact), (wide, exact[:2])):
        np.testing.assert_allclose(result.distance, expected, rtol=0.05)
        assert bounds_contain(result, expected)


def test_all_pairs_with_infinite_points_or_no_diagrams():
    result = pairwise_sinkhorn([[(1, INF), (2, 4)]], [[(2, 4)], [(4, INF), (2, 4)]])
    assert result.distance.tolist() == [[INF, 3]]
    assert pairwise_sinkhorn([]).distance.shape == (0, 0)
    assert pairwise_sinkhorn([[(0, 1)]], []).distance.shape == (1, 0)


def test_degree_selects_from_gudhi_output():
    by_degree = [(0, (0.0, 9.0)), (1, (0.0, 4.0))]
    assert td.sinkhorn(by_degree, [(1, 5)], degree=1).distance == pytest.approx(2**0.5, rel=1e-3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"b": [(0, 1), (5, 1)]}, "Row 1 of b"),
        ({"b": [(0, np.nan)]}, "Row 0 of b"),
        ({"gamma": 0}, "gamma must be"),
        ({"gamma": np.nan}, "gamma must be"),
        ({"grid": 1}, "grid must be"),
        ({"grid": 10**6}, "grid must be a whole number from 2 to 1024"),
        ({"device": "gpu"}, "device must be"),
        ({"device": "cuda:99"}, "no such GPU"),
        ({"dtype": "float16"}, "dtype must be"),
        ({"max_iter": 0}, "max_iter must be"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        td.sinkhorn(**{"a": [(0, 1)], "b": [(0, 2)]} | options)
