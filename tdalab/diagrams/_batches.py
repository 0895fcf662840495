"""Matchings between collections of diagrams, split into self-contained parallel tasks."""

from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from tdalab._kernels.matching import Solution, solve_pairs, sort_along_hilbert_curve
from tdalab._utils.parallel import map_on_joblib_backend
from tdalab._utils.types import BoolArray, FloatArray, IntArray
from tdalab.diagrams._packing import PackedDiagrams, concatenate_ranges

# A task is long enough to amortise its scheduling, and short enough to balance the load.
_POINTS_PER_TASK = 100_000
_PAIR_OVERHEAD_POINTS = 4


class CenterMatchings(NamedTuple):
    """Each diagram's distance to its centre; each point's partner there (or -1) and its dual."""

    distances: FloatArray
    partners: IntArray
    duals: FloatArray


def compute_distance_matrix(
    left: PackedDiagrams,
    right: PackedDiagrams,
    mask: BoolArray | None = None,
    n_jobs: int | None = None,
    order: float = 2.0,
    ground: float = 2.0,
) -> FloatArray:
    """Return the Wasserstein distances where `mask` is true, and 0 elsewhere."""
    matrix = np.zeros((len(left), len(right)))
    mask = np.broadcast_to(True, matrix.shape) if mask is None else mask
    if not mask.any():
        return matrix
    pair_count = _get_pairs_per_task(left, right)
    width = min(len(right), max(pair_count**0.5, pair_count / len(left)))
    grid = product(_split_evenly(left, pair_count / width), _split_evenly(right, width))
    tiles = [(rows, columns) for rows, columns in grid if mask[rows, columns].any()]
    tasks = (
        (left.select(rows), right.select(columns), mask[rows, columns], order, ground)
        for rows, columns in tiles
    )
    results = map_on_joblib_backend(_compute_tile, tasks, len(tiles), "Distances", n_jobs)
    for tile, distances in zip(tiles, results, strict=True):
        matrix[tile] = distances
    return matrix


def match_to_centers(
    diagrams: PackedDiagrams,
    centers: PackedDiagrams,
    labels: IntArray,
    duals: FloatArray | None = None,
    n_jobs: int | None = None,
) -> CenterMatchings:
    """Match diagram i to centre ``labels[i]`` in W₂, starting from earlier `duals` if given.

    All diagrams and centres must have the same `essential_counts`.
    """
    pair_count = _get_pairs_per_task(diagrams, centers)
    if pair_count >= len(diagrams):
        return _match_batch(diagrams, centers, labels, duals, None)
    batches = _split_evenly(diagrams, pair_count)
    boundaries = diagrams.offsets[[batch.start for batch in batches[1:]]]
    batch_duals = [None] * len(batches) if duals is None else np.split(duals, boundaries)
    tasks = (
        (diagrams.select(batch), centers, labels[batch], initial_duals)
        for batch, initial_duals in zip(batches, batch_duals, strict=True)
    )
    results = map_on_joblib_backend(_match_batch, tasks, len(batches), "Matchings", n_jobs)
    return CenterMatchings(*map(np.concatenate, zip(*results, strict=True)))


def add_essential_distances(
    distances: FloatArray, differences: FloatArray, order: float
) -> FloatArray:
    """Combine (k,) `distances` of finite points with (k, e) `differences` of essential ones."""
    lengths = np.abs(np.column_stack([distances, differences]))
    longest = lengths.max(axis=1, keepdims=True)
    ratios = np.divide(lengths, longest, out=lengths, where=longest > 0)
    return longest[:, 0] * np.linalg.norm(ratios, order, axis=1)


def _split_evenly(diagrams: PackedDiagrams, length: float) -> list[slice]:
    """Return slices of about `length` diagrams, with similar numbers of points."""
    work = np.cumsum(diagrams.sizes + _PAIR_OVERHEAD_POINTS)
    count = min(len(diagrams), max(1, round(len(diagrams) / length)))
    boundaries = np.searchsorted(work, work[-1] * np.arange(count + 1) // count, side="right")
    return [slice(start, stop) for start, stop in pairwise(boundaries.tolist()) if start < stop]


def _get_pairs_per_task(left: PackedDiagrams, right: PackedDiagrams) -> float:
    size = len(left.points) / len(left) + len(right.points) / len(right) + _PAIR_OVERHEAD_POINTS
    # A point costs more in a large pair, so even ten large diagrams are split among the cores.
    return max(_POINTS_PER_TASK / size / max(1, size / 400), 1)


def _solve_indexed_pairs(
    first: PackedDiagrams,
    second: PackedDiagrams,
    i: IntArray,
    j: IntArray,
    order: float,
    ground: float,
    duals: FloatArray | None,
    token: IntArray | None,
) -> Solution:
    """Match ``first[i]`` with ``second[j]``. The distances include the essential points."""
    points = np.concatenate([first.points, second.points])
    offsets = np.concatenate([first.offsets[:-1], second.offsets + len(first.points)])
    pairs = np.empty((len(i), 2), np.int64)
    pairs[:, 0], pairs[:, 1] = i, j + len(first)
    solution = solve_pairs(points, offsets, pairs, order, ground, duals, token)
    if width := min(first.essential_coordinates.shape[1], second.essential_coordinates.shape[1]):
        differences = (
            first.essential_coordinates[i, :width] - second.essential_coordinates[j, :width]
        )
        solution.distances[:] = add_essential_distances(solution.distances, differences, order)
    return solution


def _compute_tile(
    left: PackedDiagrams,
    right: PackedDiagrams,
    mask: BoolArray,
    order: float,
    ground: float,
    token: IntArray | None,
) -> FloatArray:
    tile = np.where(mask, np.inf, 0.0)
    i, j = (mask & (left.essential_counts[:, None] == right.essential_counts).all(axis=2)).nonzero()
    tile[i, j] = _solve_indexed_pairs(left, right, i, j, order, ground, None, token).distances
    return tile


def _match_batch(
    diagrams: PackedDiagrams,
    centers: PackedDiagrams,
    labels: IntArray,
    duals: FloatArray | None,
    token: IntArray | None,
) -> CenterMatchings:
    segment_stops = (diagrams.sizes + centers.sizes[labels]).cumsum()
    indices = concatenate_ranges(segment_stops - diagrams.sizes, diagrams.sizes)
    initial_duals = None
    if duals is not None:
        initial_duals = np.zeros(segment_stops[-1])
        initial_duals[indices] = duals
    solution = _solve_indexed_pairs(
        centers, diagrams, labels, np.arange(len(labels)), 2.0, 2.0, initial_duals, token
    )
    return CenterMatchings(solution.distances, solution.partners[indices], solution.duals[indices])


def match_to_center(
    diagrams: PackedDiagrams, center: FloatArray, duals: FloatArray | None = None
) -> CenterMatchings:
    """Match all finite `diagrams` to one `center`. The partners index its sorted points."""
    packed = PackedDiagrams.from_finite([center.take(sort_along_hilbert_curve(center), axis=0)])
    return match_to_centers(diagrams, packed, np.zeros(len(diagrams), np.int64), duals)
