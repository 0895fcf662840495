"""The Python interface of the matcher."""

import math
import threading
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from tdalab._kernels.matching.bottleneck import match_bottleneck
from tdalab._kernels.matching.collinear import find_line_coordinates, match_collinear_pairs
from tdalab._kernels.matching.geometry import compute_hilbert_keys
from tdalab._kernels.matching.multiscale import allocate_workspace, match_pairs
from tdalab._kernels.matching.state import Workspace
from tdalab._utils.parallel import make_cancellation_token, run_interruptibly
from tdalab._utils.types import FloatArray, IntArray

SINGLE_PAIR = np.array([[0, 1]])
MAX_UNSORTED_POINTS = 16
# Pairs of up to this many points are solved in the calling thread, in its reusable workspace.
_MAX_SMALL_PAIR_SIZE = 2000
# Smaller pairs are as fast in the general solver, which saves compiling a second one.
_MIN_COLLINEAR_PAIR_SIZE = 64
_thread_local = threading.local()


class Solution(NamedTuple):
    """Optimal matchings of several pairs of diagrams.

    `distances` has one entry per pair. The other arrays have one segment per pair, with an entry
    for each point of its first diagram and then of its second. `partners` are indices within the
    segment, or -1 for the diagonal. `lengths` are those of the points' edges. The second diagram's
    `duals` can warm-start a later call.
    """

    distances: FloatArray
    partners: IntArray
    lengths: FloatArray
    duals: FloatArray


def sort_along_hilbert_curve(points: FloatArray) -> IntArray:
    """Return the permutation of `points` on which the matcher is fastest. Any order is exact."""
    if len(points) <= MAX_UNSORTED_POINTS:
        return np.arange(len(points))
    keys = np.empty(len(points), np.int64)
    compute_hilbert_keys(points, keys)
    return keys.argsort()


def stack_diagrams(diagrams: Sequence[FloatArray]) -> tuple[FloatArray, IntArray]:
    """Return all points as rows of (birth, death, x_weight=1), and the diagrams' offsets."""
    offsets = [0]
    for diagram in diagrams:
        offsets.append(offsets[-1] + len(diagram))
    points = np.empty((offsets[-1], 3))
    points[:, 2] = 1.0
    if diagrams:
        np.concatenate(diagrams, out=points[:, :2])
    return points, np.array(offsets)


def solve_pairs(
    points: FloatArray,
    offsets: IntArray,
    pairs: IntArray,
    order: float = 2.0,
    ground: float = 2.0,
    duals: FloatArray | None = None,
    token: IntArray | None = None,
) -> Solution:
    """Match the diagrams of `stack_diagrams` whose indices are the rows of `pairs`, shape (k, 2).

    A caller that passes a cancellation `token` is responsible for handling interrupts.
    """
    total_size = max_size = len(points)
    if pairs is not SINGLE_PAIR:
        sizes = (offsets[1:] - offsets[:-1])[pairs].sum(axis=1)
        total_size, max_size = int(sizes.sum()), int(sizes.max(initial=0))
    if token is None:
        if max_size > _MAX_SMALL_PAIR_SIZE:
            solve = partial(solve_pairs, points, offsets, pairs, order, ground, duals)
            return run_interruptibly(solve, "Matching")
        token = make_cancellation_token()
    solution = Solution(
        np.zeros(len(pairs)),
        np.empty(total_size, np.int64),
        np.empty(total_size),
        np.zeros(total_size) if duals is None else duals.copy(),
    )
    if max_size >= _MIN_COLLINEAR_PAIR_SIZE and (line := find_line_coordinates(points)):
        coordinates, origin = line
        permutation = np.lexsort(
            (-coordinates, np.arange(len(offsets) - 1).repeat(np.diff(offsets)))
        )
        diagonal_factor = 0.5 * 2 ** (1 / ground)
        problem = coordinates[permutation], permutation, offsets, pairs, origin, diagonal_factor
        match_collinear_pairs(*problem, order, token, *solution[:3])
    elif order == math.inf:
        _match_bottleneck_pairs(points, offsets, pairs, ground, token, solution)
    else:
        is_warm, workspace = duals is not None, _get_workspace(max_size)
        match_pairs(points, offsets, pairs, order, ground, is_warm, token, workspace, *solution)
    return solution


def _get_workspace(size: int) -> Workspace:
    """Return a workspace for `size` points. Small pairs reuse one, as allocation would dominate."""
    if size > _MAX_SMALL_PAIR_SIZE:
        return allocate_workspace(size)
    if not hasattr(_thread_local, "workspace"):
        _thread_local.workspace = allocate_workspace(_MAX_SMALL_PAIR_SIZE)
    return _thread_local.workspace


def _match_bottleneck_pairs(
    points: FloatArray,
    offsets: IntArray,
    pairs: IntArray,
    ground: float,
    token: IntArray,
    solution: Solution,
) -> None:
    start = 0
    for k, pair in enumerate(pairs.tolist()):
        first, second = (points[offsets[i] : offsets[i + 1]] for i in pair)
        stop = start + len(first) + len(second)
        partners, lengths = solution.partners[start:stop], solution.lengths[start:stop]
        match_bottleneck(first, second, ground, token, partners, lengths)
        solution.distances[k], start = lengths.max(initial=0.0), stop
