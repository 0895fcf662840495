"""The loops of an exchange step, which removes one diagram from all groups and reinserts it.

A group is summarised by one row of sums over its members, with weights λ, midpoints u and
half-lengths p: their count, M = Σλ, Σλu and P = Σλp.
"""

import math

import numpy as np

from tdalab._kernels.union_find import find_root
from tdalab._utils.jit import jit, jit_helper
from tdalab._utils.types import FloatArray, IntArray

_COUNT, _MASS, _MIDPOINT_SUM, _HALF_LENGTH_SUM = range(4)
_BIN_COUNT = 128
_SURPLUS_FRACTION = 0.75


@jit_helper
def _add_point(points: FloatArray, i: int, weight: float, sums: FloatArray, group: int) -> None:
    """Add point `i` to the sums of `group`, or remove it if `weight` is negative."""
    sums[group, _COUNT] += 1.0 if weight > 0 else -1.0
    sums[group, _MASS] += weight
    sums[group, _MIDPOINT_SUM] += weight * (points[i, 1] + points[i, 0]) / 2
    sums[group, _HALF_LENGTH_SUM] += weight * (points[i, 1] - points[i, 0]) / 2
    if sums[group, _COUNT] == 0:  # Discard the rounding errors.
        sums[group, _MASS] = sums[group, _MIDPOINT_SUM] = sums[group, _HALF_LENGTH_SUM] = 0.0


@jit
def remove_diagram(
    points: FloatArray,
    weight: float,
    total_weight: float,
    labels: IntArray,
    sums: FloatArray,
    group_points: FloatArray,
    group_labels: IntArray,
) -> int:
    """Subtract a diagram's `points` from `sums`, and return the number of non-empty groups.

    For each of those, write (birth, death, x_weight) to `group_points`, and its label.
    """
    for i in range(len(points)):
        if labels[i] >= 0:
            _add_point(points, i, -weight, sums, labels[i])
    count = 0
    for group in range(len(group_labels)):
        mass, half_length = sums[group, _MASS], sums[group, _HALF_LENGTH_SUM] / total_weight
        if mass > 0 and half_length > 0:
            midpoint = sums[group, _MIDPOINT_SUM] / mass
            group_points[count, 0] = midpoint - half_length
            group_points[count, 1] = midpoint + half_length
            group_points[count, 2], group_labels[count] = mass / (mass + weight), group
            count += 1
    return count


@jit
def select_candidate_groups(
    points: FloatArray,
    labels: IntArray,
    duals: FloatArray,
    min_x_weight: float,
    group_points: FloatArray,
    group_labels: IntArray,
) -> int:
    """Move to the front the groups that a diagram's `points` may join, and return their number.

    Those are its previous groups, and each group whose dual constraint the previous `duals` violate
    or nearly violate: for some point, 2Pp − x_weight·(u − ū)² is near its surplus, p² − dual. So an
    exchange step that is restricted to them has the same fixed points as an unrestricted one.
    """
    size, is_previous = len(points), np.zeros(labels.max() + 1, np.bool_)
    midpoints, half_lengths, min_gains = np.empty(size), np.empty(size), np.empty(size)
    for i in range(size):
        midpoints[i] = (points[i, 1] + points[i, 0]) / 2
        half_lengths[i] = (points[i, 1] - points[i, 0]) / 2
        min_gains[i] = _SURPLUS_FRACTION * (half_lengths[i] ** 2 - duals[i])
        if labels[i] >= 0:
            is_previous[labels[i]] = True
    # Most groups are rejected by a lower bound on the 2P that a candidate needs in each bin of ū.
    origin = midpoints.min()
    bin_width = (midpoints.max() - origin) / _BIN_COUNT or 1.0
    min_lengths = np.full(_BIN_COUNT, math.inf)
    for i in range(size):
        position, scale = midpoints[i] - origin, 1 / half_lengths[i]
        for k in range(_BIN_COUNT):
            distance = max(abs(position - (k + 0.5) * bin_width) - bin_width / 2, 0.0)
            min_length = (min_gains[i] + min_x_weight * distance**2) * scale
            min_lengths[k] = min(min_lengths[k], min_length)
    count = 0
    for j in range(len(group_labels)):
        birth, death, x_weight = group_points[j, 0], group_points[j, 1], group_points[j, 2]
        label, midpoint, length = group_labels[j], (death + birth) / 2, death - birth
        is_candidate = label < len(is_previous) and is_previous[label]
        if length >= min_lengths[int(min(max((midpoint - origin) / bin_width, 0), _BIN_COUNT - 1))]:
            for i in range(size):
                gain = length * half_lengths[i] - x_weight * (midpoint - midpoints[i]) ** 2
                is_candidate |= gain > min_gains[i]
        if is_candidate:
            group_points[count, 0], group_points[count, 1] = birth, death
            group_points[count, 2], group_labels[count] = x_weight, label
            count += 1
    return count


@jit
def insert_diagram(
    points: FloatArray,
    weight: float,
    labels: IntArray,
    sums: FloatArray,
    group_labels: IntArray,
    partners: IntArray,
) -> int:
    """Add each point to its partner's group or to an empty one; return a bound on new labels."""
    empty_group = 0
    for i in range(len(points)):
        while partners[i] < 0 and sums[empty_group, _COUNT] > 0:
            empty_group += 1
        labels[i] = empty_group if partners[i] < 0 else group_labels[partners[i]]
        _add_point(points, i, weight, sums, labels[i])
    return empty_group + 1


@jit
def label_components(sources: IntArray, targets: IntArray, parents: IntArray) -> None:
    """Turn the identity `parents` into each node's component in the graph with these edges.

    The graphs are so small that building a sparse matrix for SciPy would slow a mean by a fifth.
    """
    for k in range(len(sources)):
        root = find_root(parents, sources[k])
        parents[root] = find_root(parents, targets[k])
    for node in range(len(parents)):
        parents[node] = find_root(parents, parents[node])
