"""The stages of `barycenter(method="sinkhorn")`: bin, solve, round to points, and refine."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from tdalab._utils.types import FloatArray
from tdalab.diagrams import barycenter
from tdalab.diagrams.entropic._config import DTypeLike, SinkhornConfig
from tdalab.diagrams.entropic._devices import DeviceLike, get_free_bytes
from tdalab.diagrams.entropic._histograms import DiagramBatch, Histograms
from tdalab.diagrams.entropic._long_bars import find_length_limit, separate_long_bars
from tdalab.diagrams.entropic._refinement import refine_mean
from tdalab.diagrams.entropic._rounding import round_histogram
from tdalab.diagrams.entropic._solver import solve, warn_on_failure
from tdalab.diagrams.entropic._sparse_plans import interpolate_plans
from tdalab.diagrams.entropic.grid import Grid, make_grid, rotate, unrotate
from tdalab.diagrams.entropic.kernel import exp
from tdalab.diagrams.entropic.mean import BarycenterProblem
from tdalab.diagrams.entropic.plan import Plan

MIN_GRID_SIZE, MAX_GRID_SIZE = 48, 96
IMAGE_SIZE = 64
MAX_BINS = 50_000_000  # in all the histograms together
BYTES_PER_BIN, BYTES_PER_POINT = 120, 300  # peak memory
MAX_LOWERED_BARS = 5000
MAX_ROUNDING_SAMPLE = 200_000


@dataclass(frozen=True, eq=False)
class GridMean:
    """A mean as a diagram, and as a `histogram` by birth, then death, between the same `edges`."""

    points: FloatArray
    histogram: FloatArray
    edges: FloatArray
    gamma: float
    converged: bool
    n_iter: int


def compute_grid_mean(
    diagrams: Sequence[FloatArray],
    weights: FloatArray,
    *,
    gamma: float | None = None,
    grid: int | Grid | None = None,
    debiased: bool = True,
    device: DeviceLike = None,
    dtype: DTypeLike = "float64",
    tol: float = 1e-2,
    max_iter: int = 3000,
) -> GridMean:
    """Average validated finite `diagrams`, under positive `weights` that sum to 1."""
    config = SinkhornConfig.from_arguments(gamma, device, dtype, tol, max_iter)
    diagrams, long_bars = separate_long_bars(diagrams, find_length_limit(diagrams))
    batch = DiagramBatch.from_arrays(diagrams, config.device)
    typical_size = weights @ [len(diagram) for diagram in diagrams]
    grid = make_mean_grid(
        grid, batch, int(np.clip(1.75 * typical_size**0.5, MIN_GRID_SIZE, MAX_GRID_SIZE))
    )
    config = replace(config, device=select_mean_device(batch, grid, config.device, device is None))
    batch = batch.to(config.device)
    histograms = Histograms.from_diagrams(batch, grid)
    problem = BarycenterProblem.from_histograms(
        histograms, batch.points.new_tensor(weights), grid, debiased
    )
    solution = solve(problem, problem.make_initial_state(config.dtype), config)
    failure = solution.describe_failure(config)
    warn_on_failure(failure, "The mean may be blurred or incomplete.")

    plan, final_gamma = solution.make_plan(problem), float(solution.state.gamma)
    masses = (exp(solution.state.scalings[3][0].double()) * problem.is_above_diagonal).cpu().numpy()
    inputs = batch._replace(points=rotate(batch.points, grid.low, grid.scale))
    input_bins, _ = grid.locate(inputs.points)
    mean = _round(masses, problem, plan, inputs, input_bins)
    if debiased and solution.reached_tol and len(mean):
        # Bars that are too short for the grid start as those of the heaviest diagram.
        is_heaviest = inputs.get_diagram_indices() == weights.argmax()
        mean = torch.cat([mean, inputs.points[is_heaviest & (input_bins == grid.node_count)]])
        energy = float(problem.compute_energy_per_point(plan).maximum(problem.min_gamma))
        mean, counts = mean.unique(dim=0, return_counts=True)
        estimate = interpolate_plans(plan, final_gamma, grid, histograms, mean, inputs, energy)
        mean = refine_mean(mean, counts, inputs, problem.weights[0], estimate)
    points = unrotate(mean[mean[:, 1].argsort(descending=True)], grid.low, grid.scale).cpu().numpy()
    points = points[points[:, 0] < points[:, 1]]
    if any(map(len, long_bars)):
        points = np.vstack([barycenter(long_bars, weights).points, points])
    return GridMean(points, *_make_image(grid, masses), final_gamma, not failure, solution.n_iter)


def make_mean_grid(grid: int | Grid | None, diagrams: DiagramBatch, default_size: int) -> Grid:
    """Resolve `grid`, with nodes below the longest bars: a mean shortens bars that some lack."""
    lengths = diagrams.points.diff()[:, 0]
    longest = diagrams.points[lengths.topk(min(MAX_LOWERED_BARS, len(lengths))).indices]
    projections = longest.mean(1, keepdim=True)
    lowered = [torch.lerp(projections, longest, fraction) for fraction in (0.25, 0.5, 0.75)]
    return make_grid(grid, torch.cat([diagrams.points, *lowered]), default_size)


def select_mean_device(
    diagrams: DiagramBatch, grid: Grid, device: torch.device, is_default: bool
) -> torch.device:
    """Check the size limits of a mean. A default GPU that is too small is replaced by the CPU."""
    count = len(diagrams.sizes)
    if count * grid.node_count > MAX_BINS:
        raise ValueError(
            f"{count:,} diagrams on {grid} are over the limit of {MAX_BINS:,} bins. "
            "Pass a smaller grid, or use method='exchange'."
        )
    required_bytes = BYTES_PER_BIN * count * grid.node_count + BYTES_PER_POINT * len(
        diagrams.points
    )
    if device.type != "cuda" or required_bytes <= (free_bytes := get_free_bytes(device)):
        return device
    if is_default:
        return torch.device("cpu")
    raise ValueError(
        f"{count:,} diagrams on {grid} need {required_bytes / 2**20:,.0f} MiB, but device={device} "
        f"has {free_bytes / 2**20:,.0f} MiB free. Pass a smaller grid, or device='cpu'."
    )


def _round(
    masses: FloatArray, problem: BarycenterProblem, plan: Plan, inputs: DiagramBatch, bins: Tensor
) -> Tensor:
    """Move each bin to the mean of the points that it is sent to, and round to whole points."""
    sample_weights = problem.weights[0, inputs.get_diagram_indices()]
    stride = 1 + len(bins) // MAX_ROUNDING_SAMPLE
    sample = (x[::stride].cpu().numpy() for x in (bins, inputs.points, sample_weights))
    positions = problem.compute_positions(plan).cpu().numpy()
    return inputs.points.new_tensor(round_histogram(masses, positions, *sample))


def _make_image(grid: Grid, masses: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the histogram and its edges on a regular grid, whichever grid it was computed on."""
    size = IMAGE_SIZE if grid.rotated else len(grid.rows)
    half_width = 0.5 / (size - 1)
    edges = grid.low + grid.scale * np.linspace(-half_width, 1 + half_width, size + 1)
    births, deaths = np.clip(grid.nodes, edges[0], edges[-1]).T
    return np.histogram2d(births, deaths, [edges, edges], weights=masses)[0], edges
