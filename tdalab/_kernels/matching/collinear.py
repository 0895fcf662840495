"""Matchings of diagrams in which all points have the same birth, as in degree 0, or the same death.

The points lie on a line. With both diagrams sorted from the longest bar down, some optimal matching
has no crossing, and at every step either matches the two longest remaining bars or sends the longer
one to the diagonal. It is therefore a shortest path through the lattice of states (i, j), which
count the bars used from each diagram, as in sequence alignment.

Dynamic programming finds the shortest path within a band around the current one. A matching that is
not optimal is improved by one alternating path, which shifts the lattice path by at most two steps.
So a path that is shortest within its own band is optimal. The path for every second bar initialises
the next finer level, which makes the time linear in practice.
"""

import math

import numpy as np

from tdalab._kernels.matching.decorators import jit_entry_point, jit_inline
from tdalab._kernels.matching.geometry import compute_power, round_to_power_of_two
from tdalab._utils.jit import jit_helper
from tdalab._utils.parallel import CANCEL_FLAG
from tdalab._utils.types import FloatArray, IntArray

_MIN_RADIUS, _MAX_RADIUS = 3, 48
_MAX_COST = 1e200


def find_line_coordinates(points: FloatArray) -> tuple[FloatArray, float] | None:
    """Return coordinates that increase with bar length, and the diagonal's, if on such a line."""
    for axis, sign in ((0, 1.0), (1, -1.0)):
        shared = points[0, axis]
        if shared == points[-1, axis] and (points[:, [axis, 2]] == (shared, 1.0)).all():
            return sign * points[:, 1 - axis], sign * shared
    return None


@jit_entry_point
def match_collinear_pairs(
    coordinates: FloatArray,
    permutation: IntArray,
    offsets: IntArray,
    pairs: IntArray,
    origin: float,
    diagonal_factor: float,
    order: float,
    token: IntArray,
    distances: FloatArray,
    partners: IntArray,
    lengths: FloatArray,
) -> None:
    """Write the fields of a `Solution`, except the duals.

    Each diagram's `coordinates` are in descending order, and `permutation` holds their original
    indices. A point's distance to the diagonal is ``diagonal_factor * (coordinate - origin)``.
    """
    start = 0
    for k in range(len(pairs)):
        a_start, b_start = offsets[pairs[k, 0]], offsets[pairs[k, 1]]
        a = coordinates[a_start : offsets[pairs[k, 0] + 1]]
        b = coordinates[b_start : offsets[pairs[k, 1] + 1]]
        n, size = len(a), len(a) + len(b)
        matches, edge_lengths = np.empty(size, np.int64), np.empty(size)
        if order == math.inf:
            _match_in_order(a, b, origin, diagonal_factor, matches)
        else:
            _solve_levels(a, b, origin, diagonal_factor, order, token, matches, edge_lengths)
        if token[CANCEL_FLAG]:
            return
        distances[k] = _measure(a, b, origin, diagonal_factor, order, matches, edge_lengths)
        indices = np.empty(size, np.int64)
        for i in range(size):
            indices[i] = (
                permutation[a_start + i] - a_start
                if i < n
                else permutation[b_start + i - n] - b_start + n
            )
        for i in range(size):
            partners[start + indices[i]] = indices[matches[i]] if matches[i] >= 0 else -1
            lengths[start + indices[i]] = edge_lengths[i]
        start += size


@jit_inline
def _match_in_order(
    a: FloatArray, b: FloatArray, origin: float, diagonal_factor: float, matches: IntArray
) -> None:
    """Solve order inf: match the i-th longest bars, unless the diagonal is nearer to both."""
    for i in range(len(matches)):
        matches[i] = -1
    for i in range(min(len(a), len(b))):
        if abs(a[i] - b[i]) <= diagonal_factor * (max(a[i], b[i]) - origin):
            matches[i], matches[len(a) + i] = len(a) + i, i


@jit_inline
def _solve_levels(
    all_a: FloatArray,
    all_b: FloatArray,
    origin: float,
    diagonal_factor: float,
    order: float,
    token: IntArray,
    matches: IntArray,
    lengths: FloatArray,
) -> None:
    """Write the optimal `matches`. ``path[i]`` is the column at which the path enters row i."""
    stride, unit = 1, 1.0
    while stride * _MIN_RADIUS < max(len(all_a), len(all_b)):
        stride *= 2
    path = np.zeros(len(all_a) + 2, np.int64)
    while stride > 0:
        a, b = all_a[::stride], all_b[::stride]
        for i in range(len(a), 0, -1):
            path[i] = min(2 * path[i // 2], len(b))
        path[len(a) + 1], radius, upper_bound = len(b), _MIN_RADIUS, math.inf
        while not token[CANCEL_FLAG]:
            if not _shorten_path(a, b, origin, diagonal_factor, order, unit, radius, path, matches):
                radius *= 2
                continue
            distance = _measure(a, b, origin, diagonal_factor, order, matches, lengths)
            if not 0 < distance < upper_bound * (1 - 1e-14):
                break
            if upper_bound < math.inf:
                radius = min(2 * radius, _MAX_RADIUS)
            upper_bound, unit = distance, round_to_power_of_two(distance)
        stride //= 2


@jit_inline
def _get_band(path: IntArray, n: int, i: int, radius: int) -> tuple[int, int]:
    """Return the first and the last column of row `i` within `radius` of `path`."""
    first, last = path[max(i - radius, 0)] - radius, path[min(i + radius, n) + 1] + radius
    return max(first, 0), min(last, path[n + 1])


@jit_inline
def _shorten_path(
    a: FloatArray,
    b: FloatArray,
    origin: float,
    diagonal_factor: float,
    order: float,
    unit: float,
    radius: int,
    path: IntArray,
    matches: IntArray,
) -> bool:
    """Replace `path` by the shortest one in its band, and return whether the band has a path."""
    n, m, cell_count = len(a), len(b), 0
    row_offsets = np.empty(n + 1, np.int64)
    for i in range(n + 1):
        first, last = _get_band(path, n, i, radius)
        row_offsets[i], cell_count = cell_count - first, cell_count + last - first + 1
    is_match = np.empty(cell_count, np.bool_)
    # While row i is computed from right to left, costs[j] changes from the cost of completing the
    # matching from state (i + 1, j) to that from (i, j).
    costs = np.full(m + 2, math.inf)
    for i in range(n, -1, -1):
        first, last = _get_band(path, n, i, radius)
        cost_after_match, cost_to_right = costs[last + 1], math.inf
        for j in range(last, first - 1, -1):
            x, y = a[i] if i < n else -math.inf, b[j] if j < m else -math.inf
            skip_cost = _compute_cost(diagonal_factor * (max(x, y) - origin) / unit, order)
            skip_cost += costs[j] if x >= y else cost_to_right
            match_cost = cost_after_match + _compute_cost(abs(x - y) / unit, order)
            is_match[row_offsets[i] + j] = match_cost < skip_cost
            cost_to_right = 0.0 if i == n and j == m else min(skip_cost, match_cost)
            cost_after_match, costs[j] = costs[j], cost_to_right
        costs[last + 1] = math.inf
    if costs[0] == math.inf:
        return False
    i = j = 0
    while i < n or j < m:
        if is_match[row_offsets[i] + j]:
            matches[i], matches[n + j] = n + j, i
            i, j = i + 1, j + 1
            path[i] = j
        elif j == m or (i < n and a[i] >= b[j]):
            matches[i], i = -1, i + 1
            path[i] = j
        else:
            matches[n + j], j = -1, j + 1
    return True


@jit_inline
def _compute_cost(length: float, order: float) -> float:
    return min(compute_power(length, order), _MAX_COST)


@jit_helper
def _measure(
    a: FloatArray,
    b: FloatArray,
    origin: float,
    diagonal_factor: float,
    order: float,
    matches: IntArray,
    lengths: FloatArray,
) -> float:
    """Write the length of each point's edge, and return the order-norm of the edge lengths."""
    n, size, longest, total = len(a), len(a) + len(b), 0.0, 0.0
    for i in range(size):
        x, j = a[i] if i < n else b[i - n], matches[i]
        lengths[i] = (
            diagonal_factor * (x - origin) if j < 0 else abs(x - (a[j] if j < n else b[j - n]))
        )
        longest = max(longest, lengths[i])
    if order == math.inf:
        return longest
    unit = round_to_power_of_two(longest)
    for i in range(size):
        if i < n or matches[i] < 0:
            total += compute_power(lengths[i] / unit, order)
    return unit * total ** (1 / order)
