"""Distances for many pairs of finite diagrams: the choice of grid, and batches that fit memory."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from tdalab._utils.progress import track_progress
from tdalab._utils.types import FloatArray, IntArray
from tdalab.diagrams.entropic import bounds
from tdalab.diagrams.entropic._config import SinkhornConfig
from tdalab.diagrams.entropic._devices import get_batch_size
from tdalab.diagrams.entropic._histograms import DiagramBatch, Histograms
from tdalab.diagrams.entropic._solver import Solution, solve, tighten
from tdalab.diagrams.entropic._sparse_plans import (
    interpolate_plans,
    make_gamma_schedule,
    make_sparse_plans,
)
from tdalab.diagrams.entropic.grid import Grid, make_grid, rotate
from tdalab.diagrams.entropic.iteration import TransportProblem, compute_debiased_cost
from tdalab.diagrams.entropic.kernel import CostFactors
from tdalab.diagrams.entropic.plan import Plan

GRID_SIZES = (48, 64, 96, 128, 192, 256)
RELATIVE_GAMMA = 0.1
# Two parts of the gap between the bounds are kept under these fractions of the squared distance.
MAX_QUANTIZATION_ERROR = 0.1
MAX_RESIDUAL_COST = 0.05
MAX_POINT_PAIRS = 2e8  # the lower bound compares all pairs of points up to this many
GRID_TRIAL_PAIRS = 5
# Bounds that are further apart than this fraction of the distance are improved by a sparse plan.
MAX_BOUND_WIDTH, SPARSE_STEPS = 0.12, 16


class PairEstimates(NamedTuple):
    """A row (estimate, lower bound, upper bound, γ) for each pair, and the solver's status."""

    table: FloatArray
    grid: Grid
    failure: str | None
    n_iter: int


def iterate_batches(
    pair_count: int, grid: Grid, width: int, device: torch.device
) -> Iterator[slice]:
    """Yield slices of the pairs that fit the device, for histograms with `width` occupied bins."""
    pair_bytes = 8 * (6 * grid.node_count + 6 * sum(n**2 for n in grid.shape) + 48 * width)
    batch_size = get_batch_size(device, pair_bytes)
    starts = range(0, pair_count, batch_size)
    for start in track_progress(starts, "Batches", len(starts)):
        yield slice(start, start + batch_size)


def estimate_distances(
    diagrams: DiagramBatch, pairs: IntArray, grid: int | Grid | None, config: SinkhornConfig
) -> PairEstimates:
    """Estimate and bound W₂ for each row of `pairs`, which holds two indices into `diagrams`."""
    indices = torch.as_tensor(pairs, device=config.device)
    if grid is None and len(pairs):
        grid = _select_grid(diagrams, indices, config)
    grid = make_grid(grid, diagrams.points, GRID_SIZES[0])
    histograms, costs = (
        Histograms.from_diagrams(diagrams, grid),
        CostFactors.from_grid(grid, config.device),
    )
    points = diagrams._replace(points=rotate(diagrams.points, grid.low, grid.scale))
    tables, failure, n_iter = [np.empty((0, 4))], None, 0
    for batch in iterate_batches(len(pairs), grid, histograms.bins.shape[1], config.device):
        first, second = indices[batch].T
        problem = TransportProblem(
            histograms.select(first), histograms.select(second), costs, RELATIVE_GAMMA
        )
        solution = solve(problem, problem.make_initial_state(config.dtype), config)
        failure = failure or solution.describe_failure(config)
        x, y = points.pad(indices[batch].T.flatten()).chunk(2)
        table, batch_n_iter = _estimate_batch(problem, solution, grid, x, y, config)
        tables.append(table.cpu().numpy())
        n_iter = max(n_iter, batch_n_iter)
    return PairEstimates(np.vstack(tables), grid, failure, n_iter)


def _select_grid(diagrams: DiagramBatch, pairs: Tensor, config: SinkhornConfig) -> Grid:
    """Return the first fitted grid whose quantization error is small beside typical distances."""
    first, second = pairs[:: -(-len(pairs) // GRID_TRIAL_PAIRS)].T
    squared_distances = None
    for size in GRID_SIZES:
        grid = make_grid(None, diagrams.points, size)
        histograms = Histograms.from_diagrams(diagrams, grid)
        a, b = histograms.select(first), histograms.select(second)
        errors = a.quantization_errors + b.quantization_errors
        if squared_distances is None:
            problem = TransportProblem(a, b, CostFactors.from_grid(grid, config.device), 0.5)
            trial_config = SinkhornConfig(None, config.device, torch.float64, 0.02, config.max_iter)
            solution = solve(problem, problem.make_initial_state(torch.float64), trial_config)
            squared_distances = compute_debiased_cost(problem, solution.make_plan(problem))
        if (errors - MAX_QUANTIZATION_ERROR * squared_distances).median() <= 0:
            break
    return grid


def _tighten_upper_bound(
    problem: TransportProblem, solution: Solution, config: SinkhornConfig
) -> tuple[Solution, Tensor]:
    """Iterate past `config.tol`, while the residual mass adds much to the upper bound."""
    while True:
        plan = solution.make_plan(problem)
        upper, residual_cost = bounds.compute_upper_bound(problem, plan)
        ratios = MAX_RESIDUAL_COST * upper / residual_cost.clamp(min=1e-300)
        errors = problem.compute_error(plan.kernel, (plan.log_u, plan.log_v))
        is_loose = (ratios < 1) & (errors > 100 * torch.finfo(config.dtype).eps ** 0.75)
        if solution.n_iter >= config.max_iter or not is_loose.any():
            return solution, upper
        tol = (errors * (ratios / 2).clamp(min=0.01)).where(is_loose, torch.inf)
        solution = tighten(problem, solution, tol, config)


def _compute_lower_bound(
    problem: TransportProblem, solution: Solution, x: Tensor, y: Tensor
) -> Tensor:
    """Return a lower bound on each pair's squared distance, given its padded points."""
    log_u, a, b = solution.state.scalings[0].double(), problem.a, problem.b
    f, g = bounds.compute_node_potentials(problem, log_u, solution.state.gamma)
    # By the triangle inequality, binning changes the distance by no more than it moves the points.
    lower = bounds.compute_histogram_lower_bound(problem, f, g).sqrt()
    lower = (lower - a.quantization_errors.sqrt() - b.quantization_errors.sqrt()).clamp(min=0) ** 2
    if x.shape[1] * y.shape[1] > MAX_POINT_PAIRS:
        return lower
    return lower.maximum(bounds.compute_point_lower_bound(x, y, b.nodes, g[:, :-1]))


def _compute_sparse_bounds(
    problem: TransportProblem,
    solution: Solution,
    grid: Grid,
    x: Tensor,
    y: Tensor,
    squared_distance: float,
) -> tuple[Tensor, Tensor]:
    """Return bounds on one pair's squared distance, from a sparse plan between its points.

    It can take a smaller γ than the grid, whose γ is limited by the pair's longest move.
    """
    (log_u, log_v), gamma = solution.state
    dense_log_u = gamma.new_full((1, grid.node_count + 1), -torch.inf)
    dense_log_u[0, problem.a.bins[0]], dense_log_u[0, -1] = log_u[0, :-1].double(), log_u[0, -1]
    kernel = solution.kernel_type.from_costs(
        problem.costs, gamma, gamma.dtype, None, problem.b.bins
    )
    plan = Plan(kernel, dense_log_u, log_v.double())
    center, counts = x.unique(dim=0, return_counts=True)
    inputs = DiagramBatch(y, counts.new_tensor([len(y)]))
    estimate = interpolate_plans(
        plan, float(gamma), grid, problem.b, center, inputs, squared_distance / len(x)
    )
    [sparse] = make_sparse_plans(center, inputs, estimate)
    for relative_gamma in make_gamma_schedule(SPARSE_STEPS):
        sparse.solve(center, counts, relative_gamma)
    upper = sparse.compute_feasible_cost(center, counts)
    if len(x) * len(y) > MAX_POINT_PAIRS:
        return torch.zeros_like(upper), upper
    return bounds.compute_point_lower_bound(y[None], x[None], center[None], sparse.potentials)[
        0, 0
    ], upper


def _estimate_batch(
    problem: TransportProblem,
    solution: Solution,
    grid: Grid,
    x: Tensor,
    y: Tensor,
    config: SinkhornConfig,
) -> tuple[Tensor, int]:
    """Return the batch's rows of `PairEstimates.table`, and the iteration count."""
    solution, upper = _tighten_upper_bound(problem, solution, config)
    estimate = compute_debiased_cost(problem, solution.make_plan(problem))
    estimate *= (x != y).any((1, 2))[:, None]  # exactly 0 from a diagram to itself
    lower = _compute_lower_bound(problem, solution, x, y)
    is_loose = (upper.sqrt() - lower.sqrt() > MAX_BOUND_WIDTH * estimate.sqrt()) & (estimate > 0)
    # An explicit γ asks for that γ's own bounds.
    for row in is_loose.nonzero()[:, :1] if config.gamma is None else []:
        points = [z[row][z[row][..., 1] > 0] for z in (x, y)]
        if all(map(len, points)):
            single = replace(solution, state=solution.state.select(row))
            sparse_lower, sparse_upper = _compute_sparse_bounds(
                problem.select(row), single, grid, points[0], points[1], float(estimate[row])
            )
            lower[row], upper[row] = lower[row].fmax(sparse_lower), upper[row].fmin(sparse_upper)
    coordinate_error = 8 * torch.finfo(x.dtype).eps * torch.cat([x, y], 1).norm(dim=(1, 2))[:, None]
    lower = (lower.sqrt() * (1 - 1e-8) - coordinate_error).clamp(min=0)
    upper = upper.sqrt() * (1 + 1e-8) + coordinate_error
    distances = torch.cat([estimate.sqrt().clamp(lower, upper), lower, upper], 1) * grid.scale
    return torch.cat([distances, solution.state.gamma], 1), solution.n_iter
