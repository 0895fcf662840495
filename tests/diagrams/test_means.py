import pickle
from itertools import product

import numpy as np
import pytest

import tdalab as td
from tdalab.diagrams import _exchange, descent
from tests.diagrams.oracles import (
    sample_equal_births,
    sample_grey_levels,
    sample_near_diagonal,
    sample_uniform,
    solve_by_assignment,
)

inf = np.inf
exact_methods = pytest.mark.parametrize("method", ["auto", "munkres"])
SAMPLERS = [sample_uniform, sample_near_diagonal, sample_grey_levels, sample_equal_births]


def sample_collection(family, seed, count=6, size=25):
    rng = np.random.default_rng(seed)
    return [family(rng, rng.integers(size // 2, size + 1)) for _ in range(count)]


def compute_energy(points, diagrams, weights):
    return np.average([solve_by_assignment(points, d) ** 2 for d in diagrams], weights=weights)


def compute_group_mean(members, weights):
    """Each missing member is the projection of the others' mean."""
    center = np.average(members, axis=0, weights=weights)
    return sum(weights) * center + (1 - sum(weights)) * center.mean()


@exact_methods
@pytest.mark.parametrize(
    ("diagrams", "weights", "points", "expected"),
    [
        ([[(1, 4)]] * 3, None, [(1, 4)], 0),
        ([[], []], None, [], 0),
        ([[(0.1, 0.7), (0.3, 0.3)]], None, [(0.1, 0.7)], 0),
        ([[(0, 8)], []], None, [(2, 6)], 8),
        ([[], [(0, 8)]], None, [(2, 6)], 8),
        ([[(0, 20)], [(4, 24)]], [0.75, 0.25], [(1, 21)], 6),
        ([[(0, 20)], [(4, 24)], [(7, 70)]], [3, 1, 0], [(1, 21)], 6),
        ([[(-10, -2), (3, 3)], [(-8, 0), (-20, -20)]], None, [(-9, -1)], 2),
        ([[(0, inf), (0, 8)], [(2, inf), (2, 10)]], None, [(1, inf), (1, 9)], 3),
        ([[(-inf, 2), (-inf, inf)], [(-inf, inf), (-inf, 4)]], None, [(-inf, 3), (-inf, inf)], 1),
        (
            [[(0, 1e9), (0, 7)], [(0, 1e9), (0, 8)], [(0, 1e9), (0, 9)]],
            None,
            [(0, 8), (0, 1e9)],
            2 / 3,
        ),
    ],
)
def test_known_means(method, diagrams, weights, points, expected):
    mean = td.barycenter(diagrams, weights, method)
    assert td.bottleneck(mean.points, points) < 1e-14
    assert len(mean.points) == len(points)
    assert mean.converged
    assert mean.energy == pytest.approx(expected, rel=1e-12, abs=0)
    assert mean.energies[-1] == pytest.approx(expected, rel=1e-12, abs=0)


@exact_methods
@pytest.mark.parametrize("family", SAMPLERS)
def test_points_are_the_means_of_their_groups_and_the_energy_is_exact(method, family):
    diagrams, weights = sample_collection(family, 0), np.arange(1, 7) / 21
    mean = td.barycenter(diagrams, weights, method)
    assert mean.energy == pytest.approx(compute_energy(mean.points, diagrams, weights))
    for rows, diagram in zip(mean.groups.T, diagrams, strict=True):
        assert sorted(rows[rows >= 0]) == list(range(len(diagram)))
    for point, rows in zip(mean.points, mean.groups, strict=True):
        members = [diagram[row] for diagram, row in zip(diagrams, rows, strict=True) if row >= 0]
        assert point == pytest.approx(compute_group_mean(members, weights[rows >= 0]))


def test_groups_name_infinite_rows_and_skip_diagonal_ones():
    mean = td.barycenter([[(1, 1), (0, 8), (0, inf)], [(2, inf), (2, 10)]])
    assert mean.groups.tolist() == [[2, 0], [1, 1]]


@pytest.mark.parametrize("method", ["exchange", "munkres"])
@pytest.mark.parametrize("family", SAMPLERS)
def test_energies_decrease_from_init(method, family):
    diagrams = sample_collection(family, 1)
    mean = td.barycenter(diagrams, method=method, init=3)
    exact = [compute_energy(points, diagrams, None) for points in mean.history]
    assert td.wasserstein(mean.history[0], diagrams[3]) == 0
    assert np.all(np.diff(mean.energies) <= 1e-12 * exact[0])
    assert np.all(mean.energies >= np.multiply(exact, 1 - 1e-12))
    if method == "munkres":
        assert mean.energies == pytest.approx(exact)
    assert td.barycenter(diagrams, method=method, init=diagrams[3]).energy == mean.energy


@pytest.mark.parametrize("seed", range(8))
def test_the_default_finds_the_global_minimum_of_tiny_problems(seed):
    diagrams = sample_collection(sample_uniform, seed, count=3, size=2)
    points, diagram_indices = (
        np.concatenate(diagrams),
        np.repeat(range(3), [len(d) for d in diagrams]),
    )
    lowest = inf
    for labels in map(np.array, product(*(range(i + 1) for i in range(len(points))))):
        if len(set(zip(labels, diagram_indices, strict=True))) == len(points):
            groups = [points[labels == label] for label in set(labels)]
            means = [compute_group_mean(group, [1 / 3] * len(group)) for group in groups]
            lowest = min(lowest, compute_energy(means, diagrams, None))
    assert td.barycenter(diagrams).energy == pytest.approx(lowest)


@pytest.mark.parametrize("seed", range(5))
def test_the_mean_of_two_diagrams_is_their_midpoint(seed):
    a, b = sample_collection(sample_uniform, seed, count=2, size=200)
    assert td.barycenter([a, b]).energy == pytest.approx(solve_by_assignment(a, b) ** 2 / 4)


@pytest.mark.parametrize("size", [5, 40, 250])
@pytest.mark.parametrize("family", [sample_uniform, sample_near_diagonal, sample_grey_levels])
def test_the_default_is_no_worse_than_ten_munkres_starts(family, size):
    diagrams = sample_collection(family, 2, count=10, size=size)
    best = min(td.barycenter(diagrams, method="munkres", init=i).energy for i in range(10))
    assert td.barycenter(diagrams).energy <= best * (1 + 1e-12)


def test_only_the_initialization_is_subsampled():
    diagrams = [[(0, 1000 + i)] for i in range(descent._SEARCH_DIAGRAM_COUNT + 51)]
    assert td.barycenter(diagrams).points[0] == pytest.approx([0, np.mean(diagrams, axis=0)[0, 1]])


@exact_methods
@pytest.mark.parametrize(("scale", "shift"), [(2.0**-300, 0), (2.0**300, 0), (1, 1e6)])
def test_scale_and_translation_invariance(method, scale, shift):
    diagrams = sample_collection(sample_uniform, 3)
    transformed = td.barycenter([scale * d + shift for d in diagrams], method=method)
    assert transformed.energy / scale**2 == pytest.approx(
        td.barycenter(diagrams, method=method).energy
    )


@exact_methods
def test_very_unequal_weights(method):
    diagrams = [d + 1e4 for d in sample_collection(sample_uniform, 4, count=4)]
    mean = td.barycenter(diagrams, [1e-11, 1, 1e-30, 1e-6], method)
    assert td.wasserstein(mean.points, diagrams[1]) < 1e-5


@exact_methods
def test_max_iter_warns_and_sets_converged(method):
    with pytest.warns(td.ConvergenceWarning, match="max_iter=1"):
        mean = td.barycenter(
            sample_collection(sample_uniform, 5), method=method, init=0, max_iter=1
        )
    assert (mean.converged, mean.n_iter) == (False, 1)


def test_inputs_are_unmodified_and_results_are_deterministic_and_picklable():
    diagrams = sample_collection(sample_uniform, 6)
    for diagram in diagrams:
        diagram.flags.writeable = False
    mean = pickle.loads(pickle.dumps(td.barycenter(diagrams)))
    assert np.array_equal(mean.points, td.barycenter(diagrams).points)


@pytest.mark.parametrize(
    ("diagrams", "options", "message"),
    [
        ([], {}, "at least one diagram"),
        ([[(0, inf)], [(0, 1)]], {}, r"diagrams\[0\] and diagrams\[1\].*infinite"),
        ([[], []], {"weights": [1]}, "one entry per diagram"),
        ([[], []], {"weights": [1, -1]}, r"weights\[1\]"),
        ([[], []], {"weights": [0, 0]}, "all 0"),
        ([[], []], {"method": "turner"}, "method must be one of"),
        ([[], []], {"init": 2}, "init must be"),
        ([[], []], {"init": 0, "method": "sinkhorn"}, "exact methods only"),
        ([[], []], {"gamma": 1}, "takes no option gamma"),
    ],
)
def test_invalid_input_raises(diagrams, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        td.barycenter(diagrams, **options)


@pytest.mark.parametrize("sample", [sample_uniform, sample_near_diagonal])
def test_candidate_groups_include_every_improving_exchange(sample, monkeypatch):
    diagrams = sample_collection(sample, 7, count=80, size=12)
    monkeypatch.setattr(_exchange, "_MAX_EXTRA_GROUPS", 0)
    mean = td.barycenter(diagrams, init=0)
    assert len(mean.points) > 2 * 12
    assert np.all(np.diff(mean.energies) <= 1e-12 * mean.energy)
    monkeypatch.setattr(_exchange, "_MAX_EXTRA_GROUPS", inf)
    assert td.barycenter(diagrams, init=mean.points).energy == pytest.approx(mean.energy, rel=2e-4)


@exact_methods
@pytest.mark.parametrize("count", [6, 120])
def test_shared_huge_bars_do_not_raise_the_energy(method, count):
    diagrams, huge = sample_collection(sample_uniform, 8, count, 8), [(b, 3.4e38) for b in range(4)]
    mean = td.barycenter(
        [np.r_[d, np.roll(huge, i, 0)] for i, d in enumerate(diagrams)], None, method
    )
    assert sorted(map(tuple, mean.points[mean.points[:, 1] > 9].tolist())) == huge
    assert mean.energy == pytest.approx(td.barycenter(diagrams, None, method).energy, rel=0.02)


def test_shared_huge_bars_do_not_raise_the_kmeans_inertia():
    rng, huge = np.random.default_rng(9), [(birth, 3.4e38) for birth in range(4)]
    diagrams = [sample_uniform(rng, 8) * (1 + 4 * (i % 2)) for i in range(12)]
    extended = [np.r_[diagram, np.roll(huge, i, 0)] for i, diagram in enumerate(diagrams)]
    plain, result = (td.DiagramKMeans(2, random_state=0).fit(X) for X in (diagrams, extended))
    assert result.inertia_ == pytest.approx(plain.inertia_, rel=0.1)
