"""The poster's k-means, in which the centres are histograms until the last iteration has ended."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np
import torch
from torch import Tensor

from tdalab._utils.types import BoolArray, FloatArray, IntArray
from tdalab.diagrams._backends import ExactBackend
from tdalab.diagrams._batches import compute_distance_matrix
from tdalab.diagrams._packing import PackedDiagrams, pack_diagrams
from tdalab.diagrams._validation import SplitDiagram, join_diagram
from tdalab.diagrams.entropic._acceleration import choose_warm_gamma
from tdalab.diagrams.entropic._config import DTypeLike, SinkhornConfig
from tdalab.diagrams.entropic._devices import DeviceLike
from tdalab.diagrams.entropic._grid_mean import (
    compute_grid_mean,
    make_mean_grid,
    select_mean_device,
)
from tdalab.diagrams.entropic._histograms import DiagramBatch, Histograms
from tdalab.diagrams.entropic._long_bars import find_length_limit, separate_long_bars
from tdalab.diagrams.entropic._pairs import iterate_batches
from tdalab.diagrams.entropic._solver import SolverState, solve, warn_on_failure
from tdalab.diagrams.entropic.grid import Grid
from tdalab.diagrams.entropic.iteration import TransportProblem, compute_debiased_cost
from tdalab.diagrams.entropic.kernel import CostFactors, exp
from tdalab.diagrams.entropic.mean import BarycenterProblem

MIN_GRID_SIZE, MAX_GRID_SIZE = 32, 48  # a coarse grid is enough to find the nearest centre
MIN_KEPT_MEMBERS = 0.75  # the fraction of a cluster that must be unchanged for a warm start
CONSEQUENCE = "Some diagrams may be in the wrong cluster."


@dataclass(frozen=True)
class GridCenter:
    """A centre, and what is known of its distances to the n diagrams.

    Attributes
    ----------
    masses : Tensor of shape (1, node_count)
        Its histogram.
    long_bars : SplitDiagram
        The part that is treated exactly.
    distances, is_solved : ndarray of shape (n,)
        The distance between the histograms where it `is_solved`, and elsewhere a lower bound.
    log_v, gamma : Tensor of shape (n, width + 1) and (n, 1)
        The diagrams' scalings in the last plans to this centre, or a γ of 0 where there is none.
    points : ndarray, optional
        The diagram that was binned, unless the centre is a mean.
    members, mean_state : optional
        For a mean, the indices of its diagrams and the solver's last state.
    """

    masses: Tensor
    long_bars: SplitDiagram
    distances: FloatArray
    is_solved: BoolArray
    log_v: Tensor
    gamma: Tensor
    points: FloatArray | None = None
    members: IntArray | None = None
    mean_state: SolverState | None = None


class GridBackend:
    """Sinkhorn distances and means on one grid. The options are those of `compute_grid_mean`.

    An iteration of k-means solves one batch of plans for all diagrams and their likeliest centres,
    and one for the centres that could still be nearer. Each starts from the previous iteration.
    """

    def __init__(
        self,
        diagrams: PackedDiagrams,
        n_jobs: int | None,
        *,
        gamma: float | None = None,
        grid: int | Grid | None = None,
        debiased: bool = True,
        device: DeviceLike = None,
        dtype: DTypeLike = "float64",
        tol: float = 2e-2,
        max_iter: int = 3000,
    ) -> None:
        config = SinkhornConfig.from_arguments(gamma, device, dtype, tol, max_iter)
        finite = [diagrams.get_finite_points(i) for i in range(len(diagrams))]
        self.length_limit = find_length_limit(finite)
        self.diagrams, long_bars = separate_long_bars(finite, self.length_limit)
        counts = tuple(diagrams.essential_counts[0].tolist())
        essential = diagrams.essential_coordinates
        long_bars = [join_diagram(x, y, counts) for x, y in zip(long_bars, essential, strict=True)]
        self.long_bars = ExactBackend(pack_diagrams(long_bars, "X", None), 0, None, n_jobs)
        batch = DiagramBatch.from_arrays(self.diagrams, config.device)
        size = int(np.clip(1.5 * diagrams.sizes.mean() ** 0.5, MIN_GRID_SIZE, MAX_GRID_SIZE))
        self.grid = make_mean_grid(grid, batch, size)
        self.grid_option, self.debiased = grid, debiased
        self.config = replace(
            config, device=select_mean_device(batch, self.grid, config.device, device is None)
        )
        self.histograms = Histograms.from_diagrams(batch.to(self.config.device), self.grid)
        self.costs = CostFactors.from_grid(self.grid, self.config.device)

    def seed_center(self, index: int) -> GridCenter:
        return self._bin_center(self.diagrams[index], self.long_bars.seed_center(index))

    def encode_center(self, points: FloatArray) -> GridCenter:
        [ordinary_bars], [long_bars] = separate_long_bars([points], self.length_limit)
        return self._bin_center(ordinary_bars, self.long_bars.encode_center(long_bars))

    def decode_center(self, center: GridCenter) -> FloatArray:
        points = center.points
        if points is None:
            assert center.members is not None
            cluster = [self.diagrams[i] for i in center.members]
            weights, options = np.full(len(cluster), 1 / len(cluster)), asdict(self.config)
            points = compute_grid_mean(
                cluster, weights, grid=self.grid_option, debiased=self.debiased, **options
            ).points
        return np.vstack([self.long_bars.decode_center(center.long_bars), points])

    def compute_costs(self, centers: Sequence[GridCenter]) -> FloatArray:
        long_bars = PackedDiagrams.from_split([center.long_bars for center in centers])
        backend = self.long_bars
        exact = compute_distance_matrix(backend.diagrams, long_bars, None, backend.n_jobs) ** 2
        for is_first_pass in (True, False):
            costs = exact + np.column_stack([center.distances for center in centers]) ** 2
            is_solved = np.column_stack([center.is_solved for center in centers])
            best = np.where(is_solved | is_first_pass, costs, np.inf).min(1, keepdims=True)
            self._solve_pairs(centers, *np.nonzero((costs <= best) & ~is_solved))
        return exact + np.column_stack([center.distances for center in centers]) ** 2

    def update_centers(self, labels: IntArray, centers: Sequence[GridCenter]) -> list[GridCenter]:
        long_bars = [center.long_bars for center in centers]
        if len(self.long_bars.diagrams.points) or long_bars[0].essential_coordinates.size:
            self.long_bars.compute_costs(long_bars)
            long_bars = self.long_bars.update_centers(labels, long_bars)
        means = [
            replace(
                self._average(np.flatnonzero(labels == label), center), long_bars=long_bars[label]
            )
            for label, center in enumerate(centers)
        ]
        moved = [i for i, mean in enumerate(means) if mean.masses is not centers[i].masses]
        if moved:
            both = self._stack([*(centers[i] for i in moved), *(means[i] for i in moved)])
            a, b = both.select(slice(len(moved))), both.select(slice(len(moved), None))
            problem = TransportProblem(a, b, self.costs)
            shifts, _ = self._estimate_distances(
                problem, problem.make_initial_state(self.config.dtype)
            )
            for i, shift in zip(moved, shifts, strict=True):
                bounds = np.maximum(centers[i].distances - shift, 0)
                means[i] = replace(
                    means[i], distances=bounds, is_solved=np.zeros(len(labels), bool)
                )
        return means

    def _bin_center(self, points: FloatArray, long_bars: SplitDiagram) -> GridCenter:
        batch = DiagramBatch.from_arrays([points], self.config.device)
        masses = Histograms.from_diagrams(batch, self.grid).to_dense(self.grid)
        count, width = self.histograms.bins.shape
        log_v = masses.new_zeros(count, width + 1, dtype=self.config.dtype)
        distances, is_solved = np.zeros(count), np.zeros(count, bool)
        gamma = masses.new_zeros(count, 1)
        return GridCenter(masses, long_bars, distances, is_solved, log_v, gamma, points)

    def _average(self, members: IntArray, center: GridCenter) -> GridCenter:
        """Return `center` with the histogram of the mean of the diagrams `members`."""
        if center.members is not None and np.array_equal(members, center.members):
            return center
        histograms = self.histograms.select(torch.as_tensor(members, device=self.config.device))
        weights = center.masses.new_full((len(members),), 1 / len(members))
        problem = BarycenterProblem.from_histograms(histograms, weights, self.grid, self.debiased)
        solution = solve(problem, self._start_mean(problem, members, center), self.config)
        warn_on_failure(solution.describe_failure(self.config), CONSEQUENCE)
        masses = exp(solution.state.scalings[3].double()) * problem.is_above_diagonal
        points = self.diagrams[members[0]] if len(members) == 1 else None
        return replace(
            center,
            masses=masses,
            points=points,
            members=members,
            mean_state=solution.state,
        )

    def _start_mean(
        self, problem: BarycenterProblem, members: IntArray, center: GridCenter
    ) -> SolverState:
        initial = problem.make_initial_state(self.config.dtype)
        if center.members is None or center.mean_state is None:
            return initial
        kept, new_rows, old_rows = np.intersect1d(members, center.members, return_indices=True)
        if len(kept) < MIN_KEPT_MEMBERS * max(len(members), len(center.members)):
            return initial
        (old_log_u, _, log_s, log_x), previous_gamma = center.mean_state
        log_u = old_log_u.mean(0).repeat(len(members), 1)
        log_u[new_rows] = old_log_u[old_rows]
        gamma = choose_warm_gamma(previous_gamma, initial.gamma)
        ratio = (previous_gamma / gamma).to(log_u.dtype)
        return SolverState(
            problem.rescale((log_u, initial.scalings[1], log_s, log_x), ratio), gamma
        )

    def _solve_pairs(
        self, centers: Sequence[GridCenter], rows: IntArray, columns: IntArray
    ) -> None:
        """Store in `centers` the distance from diagram ``rows[i]`` to centre ``columns[i]``."""
        stacked, device = self._stack(centers), self.config.device
        width = max(stacked.bins.shape[1], self.histograms.bins.shape[1])
        log_v = torch.stack([center.log_v for center in centers])
        gamma = torch.stack([center.gamma for center in centers])
        distances = np.empty(len(rows))
        for batch in iterate_batches(len(rows), self.grid, width, device):
            i, j = (torch.as_tensor(x[batch], device=device) for x in (rows, columns))
            problem = TransportProblem(stacked.select(j), self.histograms.select(i), self.costs)
            initial = problem.make_warm_state(log_v[j, i], gamma[j, i])
            distances[batch], state = self._estimate_distances(problem, initial)
            log_v[j, i], gamma[j, i] = state.scalings[1], state.gamma
        for column, center in enumerate(centers):
            center.log_v[:], center.gamma[:] = log_v[column], gamma[column]
            center.distances[rows[columns == column]] = distances[columns == column]
            center.is_solved[rows[columns == column]] = True

    def _estimate_distances(
        self, problem: TransportProblem, initial: SolverState
    ) -> tuple[FloatArray, SolverState]:
        solution = solve(problem, initial, self.config)
        warn_on_failure(solution.describe_failure(self.config), CONSEQUENCE)
        costs = compute_debiased_cost(problem, solution.make_plan(problem))
        return self.grid.scale * costs[:, 0].sqrt().cpu().numpy(), solution.state

    def _stack(self, centers: Sequence[GridCenter]) -> Histograms:
        masses = torch.cat([center.masses for center in centers])
        return Histograms.from_dense(masses, self.grid).drop_faint_bins()
