import numpy as np
import pytest
import torch

import tdalab as td
from tdalab.diagrams.entropic import Grid, _devices, _grid_mean
from tdalab.diagrams.entropic._config import SinkhornConfig
from tdalab.diagrams.entropic._histograms import Histograms
from tdalab.diagrams.entropic._solver import SolverState, solve
from tdalab.diagrams.entropic.kernel import LinearKernel, LogKernel
from tdalab.diagrams.entropic.mean import BarycenterProblem
from tests.diagrams.entropic import oracles

INF = np.inf
GRID, GAMMA, WEIGHTS = Grid.regular(0, 1, 6), 0.03, np.array([0.5, 0.3, 0.2])
SMALL = oracles.sample_diagrams("uniform", 3, np.random.default_rng(0), 4, 8)
HISTOGRAMS = np.array([GRID.histogram(diagram) for diagram in SMALL])


def compute_mean(diagrams, weights=None, **options):
    return td.barycenter(diagrams, weights, method="sinkhorn", **options)


def compute_poster_mean():
    return compute_mean(SMALL, WEIGHTS, gamma=GAMMA, grid=GRID, debiased=False, tol=1e-11).histogram


def compute_energy_ratio(diagrams, starts=None):
    runs = range(starts or len(diagrams))
    best = min(td.barycenter(diagrams, method="munkres", init=i).energy for i in runs)
    return compute_mean(diagrams).energy / best


@pytest.mark.parametrize("options", [{}, {"dtype": "float32"}, {"grid": 25}, {"gamma": 1e-6}])
@pytest.mark.parametrize(
    ("diagrams", "weights", "expected"),
    [
        ([[(1, 4)]] * 3, None, [(1, 4)]),
        ([[], []], None, np.empty((0, 2))),
        ([[(2, 9), (1, 4), (1, 4)]], None, [(2, 9), (1, 4), (1, 4)]),
        ([[(0, 8)], []], None, [(2, 6)]),
        ([[(0, 20)], [(4, 24)]], [0.75, 0.25], [(1, 21)]),
        ([[(0, 20)], [(4, 24)]], [0, 1], [(4, 24)]),
        ([[(-10, -2), (3, 3)], [(-8, 0), (-20, -20)]], None, [(-9, -1)]),
        ([[(0, INF), (0, 8)], [(2, INF), (2, 10)]], None, [(1, INF), (1, 9)]),
    ],
)
def test_known_means(diagrams, weights, expected, options):
    np.testing.assert_allclose(
        compute_mean(diagrams, weights, **options).points, expected, atol=0.02
    )


def test_short_bars_survive_next_to_a_huge_one():
    mean = compute_mean([[(0, 1e9), (1, 2), (3, 4)], [(0, 1e9), (10, 11), (20, 21)]])
    assert mean.energy == pytest.approx(0.5, rel=1e-3)


def test_the_posters_mean_zeroes_the_posters_gradient():
    x, gradient = np.append(compute_poster_mean(), 0), 0
    for weight, h in zip(WEIGHTS, HISTOGRAMS, strict=True):
        _, log_u, log_v = oracles.solve_smoothed_transport(
            x, h, oracles.make_cost_matrix(GRID), GAMMA
        )
        gradient += weight * GAMMA * (log_u + log_v[-1])
    assert np.abs(gradient[:-1][GRID.rotated_nodes[:, 1] > 0]).max() < 1e-8


def make_problem(debiased):
    histograms = Histograms.from_dense(torch.tensor(HISTOGRAMS[:, :-1]), GRID)
    problem = BarycenterProblem.from_histograms(histograms, torch.tensor(WEIGHTS), GRID, debiased)
    state = problem.make_initial_state(torch.float64)
    return problem, state.scalings, torch.full_like(state.gamma, GAMMA)


@pytest.mark.parametrize("seed", range(3))
def test_the_posters_mean_is_the_same_from_any_start(seed):
    problem, scalings, gamma = make_problem(debiased=False)
    log_u = torch.tensor(np.random.default_rng(seed).normal(0, 5, HISTOGRAMS.shape))
    config = SinkhornConfig.from_arguments(GAMMA, "cpu", "float64", 1e-11, 5000)
    log_x = solve(problem, SolverState((log_u, *scalings[1:]), gamma), config).state.scalings[3]
    np.testing.assert_allclose(log_x[0].exp(), compute_poster_mean().ravel(), atol=1e-8)


@pytest.mark.parametrize("debiased", [False, True])
def test_the_log_domain_takes_the_same_steps(debiased):
    problem, scalings, gamma = make_problem(debiased)
    kernels = (
        x.from_costs(problem.costs, gamma, gamma.dtype, *problem.bins)
        for x in (LinearKernel, LogKernel)
    )
    means = [problem.iterate(kernel, scalings, 0 * gamma, 5)[3].exp() for kernel in kernels]
    np.testing.assert_allclose(*means, atol=1e-12)


def test_debiasing_removes_the_mass_that_entropy_invents():
    diagram = oracles.FAMILIES["uniform"](np.random.default_rng(0), 30)
    options = {"gamma": 1e-3, "grid": Grid.regular(0, 1, 40)}
    mass = options["grid"].histogram(diagram).sum()
    assert compute_mean([diagram] * 2, **options).histogram.sum() == pytest.approx(mass, rel=0.05)
    assert compute_mean([diagram] * 2, debiased=False, **options).histogram.sum() > 2 * mass


@pytest.mark.parametrize("grid", [None, 30])
def test_the_histogram_lies_between_its_edges_by_birth_then_death(grid):
    mean = compute_mean([[(10, 18)], [(12, 20)]], grid=grid)
    centers = (mean.edges[1:] + mean.edges[:-1]) / 2
    assert mean.histogram.sum() == pytest.approx(1, abs=0.05)
    centroid = [mean.histogram.sum(axis) @ centers / mean.histogram.sum() for axis in (1, 0)]
    assert centroid == pytest.approx([11, 19], abs=0.2)


def test_a_mean_spread_over_many_faint_bins_is_still_read():
    mean = compute_mean([[(0, 8)], [(2, 10)]], grid=200, gamma=0.02, max_iter=40, tol=0.1)
    assert mean.histogram.max() < 0.01
    assert mean.points[0] == pytest.approx([1, 9], abs=0.2)


@pytest.mark.parametrize("family", oracles.FAMILIES)
def test_the_default_mean_is_nearly_as_good_as_the_best_b_munkres(family):
    assert compute_energy_ratio(oracles.sample_diagrams(family, 6, np.random.default_rng(3))) < 1.04


@pytest.mark.parametrize("name", ["activities", "walkers"])
def test_the_default_mean_of_real_diagrams(outside_data, name):
    diagrams, labels = oracles.read_diagrams(outside_data / "diagrams" / f"{name}.npz")
    assert compute_energy_ratio([diagrams[i] for i in np.flatnonzero(labels == 1)[:6]]) < 1.03


def test_crowded_bins_are_read_as_well_spread_points():
    assert (
        compute_energy_ratio(
            oracles.sample_diagrams("uniform", 3, np.random.default_rng(0), 3000, 3000), 1
        )
        < 1.15
    )


@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e12, -5), (1, 1e7)])
def test_units_and_origin_do_not_matter(scale, shift):
    moved = compute_mean([(diagram + shift) * scale for diagram in SMALL])
    assert moved.energy / scale**2 == pytest.approx(compute_mean(SMALL).energy, rel=0.01)


def test_the_mean_seeds_the_exact_refinement_and_needs_no_matching_before():
    mean = compute_mean(SMALL)
    assert not {"energy", "distances", "_matchings"} & set(vars(mean))
    assert td.barycenter(SMALL, method="exchange", init=mean.points).energy <= mean.energy


@pytest.mark.parametrize("family", ["uniform", "alpha"])
def test_refinement_brings_large_means_within_three_percent(monkeypatch, family):
    diagrams = oracles.sample_diagrams(family, 8, np.random.default_rng(4), 1200, 1200)
    refined = compute_energy_ratio(diagrams, 1)
    monkeypatch.setattr(
        _grid_mean, "refine_mean", lambda mean, counts, *_: mean.repeat_interleave(counts, 0)
    )
    assert refined < min(1.03, compute_energy_ratio(diagrams, 1) - 0.02)


def test_the_batch_size_does_not_change_the_mean(monkeypatch):
    expected = compute_mean(SMALL, WEIGHTS).points
    monkeypatch.setattr(_devices, "CPU_BATCH_BYTES", 1)
    np.testing.assert_allclose(compute_mean(SMALL, WEIGHTS).points, expected, atol=1e-5)


def test_a_huge_bar_in_every_diagram_leaves_the_other_points_unchanged():
    mean = compute_mean([[*diagram, (0, 2.0**120)] for diagram in SMALL[:2]])
    np.testing.assert_allclose(mean.points[0], (0, 2.0**120))
    np.testing.assert_allclose(mean.points[1:], compute_mean(SMALL[:2]).points, atol=1e-6)


def test_an_unreachable_gamma_is_reported():
    with pytest.warns(td.ConvergenceWarning, match="gamma=1e-30 is too small"):
        mean = compute_mean([[(0, 20)], [(4, 24)]], gamma=1e-30)
    assert not mean.converged
    assert mean.gamma > 1e-30


def test_the_iteration_cap_warns():
    with pytest.warns(td.ConvergenceWarning, match="max_iter=2"):
        mean = compute_mean(SMALL, max_iter=2)
    assert not mean.converged
    assert np.isfinite(mean.histogram).all()


def test_too_many_bins_are_refused_before_any_is_made():
    with pytest.raises(ValueError, match=r"limit of 50,000,000 bins\. Pass a smaller grid"):
        compute_mean([[(0, 1)]] * 20_000, grid=1024)
