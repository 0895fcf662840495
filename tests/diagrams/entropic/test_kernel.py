"""The grid's convolutions against the dense matrices that they stand for."""

import numpy as np
import pytest
import torch
from scipy.special import logsumexp

from tdalab.diagrams.entropic import Grid, bounds, smoothed_cost
from tdalab.diagrams.entropic._histograms import DiagramBatch, Histograms
from tdalab.diagrams.entropic.iteration import TransportProblem
from tdalab.diagrams.entropic.kernel import CostFactors, LinearKernel, LogKernel, MaxKernel
from tdalab.diagrams.entropic.plan import Plan
from tests.diagrams.entropic import oracles

POINTS = np.sort(np.random.default_rng(0).uniform(3, 7, (9, 2)), axis=1)
GRIDS = {"regular": Grid.regular(3, 7, 5), "fitted": Grid.fitted(POINTS, 5)}
each_grid = pytest.mark.parametrize("grid", GRIDS.values(), ids=GRIDS)
CPU = torch.device("cpu")


def make_histograms(diagrams, grid):
    return Histograms.from_diagrams(DiagramBatch.from_arrays(diagrams, CPU), grid)


def sample_masses(grid, count, seed=0):
    return np.random.default_rng(seed).uniform(0.1, 2, (count, len(grid.nodes) + 1))


def test_a_histogram_counts_each_finite_point_in_its_nearest_bin():
    diagram = [(0.1, 3.9), (0, 4), (1.2, 2.9), (2, 2.1), (1, 1), (0, np.inf)]
    histogram = Grid.regular(0, 4, 5).histogram(diagram)
    expected = np.zeros((5, 5))
    expected[0, 4], expected[1, 3] = 2, 1
    assert histogram.tolist() == [*expected.ravel(), 0]


@each_grid
def test_sparse_histograms_have_the_counts_and_the_quantization_error(grid):
    diagrams = [POINTS, POINTS[:0], POINTS[[0, 0, 1]]]
    histograms = make_histograms(diagrams, grid)
    expected = [grid.histogram(diagram)[:-1] for diagram in diagrams]
    np.testing.assert_array_equal(histograms.to_dense(grid), expected)
    to_nodes = ((POINTS[:, None] - grid.nodes) ** 2).sum(axis=2).min(axis=1)
    error = np.minimum(to_nodes, np.diff(POINTS)[:, 0] ** 2 / 2).sum() / grid.scale**2
    assert histograms.quantization_errors[:2, 0].tolist() == pytest.approx([error, 0])


def test_a_fitted_grid_respects_its_size_and_holds_few_points_exactly():
    many = np.sort(np.random.default_rng(0).random((5000, 2)), axis=1)
    assert 0.8 * 32**2 < Grid.fitted(many, 32).node_count <= 32**2
    assert make_histograms([POINTS], Grid.fitted(POINTS, 32)).quantization_errors < 1e-24


@each_grid
@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize(
    ("kernel_type", "gammas", "reduce"),
    [
        (LinearKernel, [0.1, 0.01], logsumexp),
        (LogKernel, [0.1, 1e-7], logsumexp),
        (MaxKernel, [0.1, 1e-7], np.max),
    ],
)
def test_products_equal_the_dense_ones(grid, is_sparse, kernel_type, gammas, reduce):
    rows, columns = ([3, 0, 7], [1, 7, 2, 9]) if is_sparse else [range(grid.node_count)] * 2
    bins = [torch.tensor([x, x]) if is_sparse else None for x in (rows, columns)]
    gammas = np.reshape(gammas, (2, 1))
    costs = CostFactors.from_grid(grid, CPU)
    kernel = kernel_type.from_costs(costs, torch.tensor(gammas), torch.float64, *bins)
    log_v = np.log(sample_masses(grid, 2))[:, [*columns, -1]]
    cost = oracles.make_cost_matrix(grid)[np.ix_([*rows, -1], [*columns, -1])]
    expected = reduce(log_v[:, None] - cost / gammas[..., None], 2)
    np.testing.assert_allclose(kernel.log_apply(torch.tensor(log_v)), expected, 1e-9, 1e-9)


@each_grid
@pytest.mark.parametrize("kernel_type", [LinearKernel, LogKernel])
def test_costs_and_bounds_equal_those_of_the_dense_plan_between_the_points(grid, kernel_type):
    rng, gamma = np.random.default_rng(1), 0.05
    # Every point is near a node, so that none is binned to the diagonal.
    nodes = grid.nodes[grid.rotated_nodes[:, 1] > 0.05]
    diagrams = [rng.choice(nodes, n) + rng.normal(0, 0.01, (n, 2)) for n in (14, 9)]
    a, b = (make_histograms([diagram], grid) for diagram in diagrams)
    problem = TransportProblem(a, b, CostFactors.from_grid(grid, CPU))
    rows, columns = ([*h.bins[0].tolist(), -1] for h in (a, b))
    u, v = (rng.uniform(0.1, 2, len(bins)) for bins in (rows, columns))
    gammas = torch.tensor([[gamma]], dtype=torch.float64)
    kernel = kernel_type.from_costs(problem.costs, gammas, torch.float64, *problem.bins)
    plan = Plan(kernel, torch.tensor(np.log(u))[None], torch.tensor(np.log(v))[None])
    cost = oracles.make_cost_matrix(grid)[np.ix_(rows, columns)]
    dense_plan = u[:, None] * np.exp(-cost / gamma) * v
    assert plan.compute_node_cost(problem.costs).item() == pytest.approx(np.sum(dense_plan * cost))

    row_masses, column_masses = (x[0].numpy() for x in problem.marginals)
    g = (cost - gamma * np.log(u)[:, None]).min(axis=0)
    expected = max((cost - g).min(axis=1) @ row_masses + g @ column_masses, 0)
    potentials = bounds.compute_node_potentials(problem, plan.log_u, gammas)
    assert bounds.compute_histogram_lower_bound(problem, *potentials).item() == pytest.approx(
        expected
    )

    dense_plan *= np.minimum(row_masses / dense_plan.sum(axis=1), 1)[:, None]
    dense_plan *= np.minimum(column_masses / dense_plan.sum(axis=0), 1)
    x, y = (diagram / grid.scale for diagram in diagrams)
    i, j = (
        [bins.index(grid.histogram([point]).argmax()) for point in diagram]
        for bins, diagram in zip((rows, columns), diagrams, strict=True)
    )
    point_plan = (dense_plan / np.outer(row_masses, column_masses))[np.ix_(i, j)]
    expected = np.sum(point_plan * ((x[:, None] - y) ** 2).sum(axis=2))
    expected += (1 - point_plan.sum(1)) @ np.diff(x)[:, 0] ** 2 / 2
    expected += (1 - point_plan.sum(0)) @ np.diff(y)[:, 0] ** 2 / 2
    # The bound also charges the variance along the diagonal for mass that goes to it.
    slack = float(a.quantization_errors + b.quantization_errors)
    assert expected <= bounds.compute_upper_bound(problem, plan)[0].item() <= expected + slack


@each_grid
@pytest.mark.parametrize("gamma", [1.0, 0.02])
def test_smoothed_cost_and_its_gradient_are_the_posters(grid, gamma):
    a, b = sample_masses(grid, 2)
    value, log_u, log_v = oracles.solve_smoothed_transport(
        a, b, oracles.make_cost_matrix(grid), gamma
    )
    x = torch.tensor(a, requires_grad=True)
    result = smoothed_cost(x, b, grid, gamma, tol=1e-11)
    result.backward()
    assert result.item() == pytest.approx(value, rel=1e-9)
    gradient = gamma * (log_u + oracles.make_operator_r(len(a)).T @ log_v)
    np.testing.assert_allclose(x.grad, gradient, atol=1e-8)


def test_the_gradient_matches_finite_differences_in_both_histograms():
    grid = Grid.regular(0, 1, 3)
    a, b = (torch.tensor(sample_masses(grid, n, n), requires_grad=True) for n in (1, 2))
    assert torch.autograd.gradcheck(
        lambda a, b: smoothed_cost(a, b, grid, 0.1, tol=1e-12), (a, b), fast_mode=True
    )


@pytest.mark.parametrize(("dtype", "gamma"), [(torch.float32, 1.6e-4), (torch.float64, 1e-5)])
def test_smoothed_cost_tends_to_the_exact_one_with_a_finite_gradient_at_empty_bins(dtype, gamma):
    grid = Grid.regular(0, 1, 11)
    a = torch.tensor(grid.histogram([(0, 0.4), (0.5, 0.7)]), dtype=dtype, requires_grad=True)
    result = smoothed_cost(a, torch.tensor(grid.histogram([(0.1, 0.5)]), dtype=dtype), grid, gamma)
    result.backward()
    assert result.dtype == dtype
    assert result.item() == pytest.approx(0.04, abs=4 * gamma)  # the entropy is γ for each unit
    assert a.grad.isfinite().all()


@pytest.mark.parametrize("a", [np.ones(25), -np.ones(26), np.full(26, np.nan)])
def test_smoothed_cost_refuses_what_is_no_histogram(a):
    with pytest.raises(ValueError, match="a must hold 26 finite masses"):
        smoothed_cost(a, np.ones(26), GRIDS["regular"], 0.1)
