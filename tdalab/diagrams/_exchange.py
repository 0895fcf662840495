"""The exchange step: remove one diagram from all groups, and reinsert it optimally.

In the notation of `_grouping`, a point (u, p) of weight λ that joins a group of total weight M
gains 2λPp − Mλ/(M + λ)·(u − ū)², up to a factor of 2, over forming its own. Divided by λ, that is
the gain of matching it to (ū, P) in W₂, with squared differences in u weighted by M/(M + λ). So one
matching gives the optimal reinsertion, and the energy never increases.
"""

from collections.abc import Iterable

import numpy as np

from tdalab._kernels.exchange import insert_diagram, remove_diagram, select_candidate_groups
from tdalab._kernels.matching import SINGLE_PAIR, solve_pairs, sort_along_hilbert_curve
from tdalab._utils.types import FloatArray, IntArray
from tdalab.diagrams._grouping import average_groups, combine_groupings
from tdalab.diagrams._packing import PackedDiagrams

# The mean of many diagrams has far more groups than one diagram has points. Beyond twice as many
# plus this number, a step considers only candidate groups.
_MAX_EXTRA_GROUPS = 64


def exchange_diagrams(
    diagrams: PackedDiagrams,
    weights: FloatArray,
    labels: IntArray,
    indices: Iterable[int],
    duals: dict[int, FloatArray],
    *,
    is_incremental: bool = False,
) -> IntArray:
    """Return the labels after an exchange step for each diagram in `indices`.

    Points labelled -1 are in no group yet. `duals` stores each diagram's last duals, to warm-start
    its next step. If `is_incremental`, weights are normalised over the diagrams inserted so far.
    """
    initial_labels, labels = labels, labels.copy()
    sums = _compute_group_sums(diagrams, weights, labels)
    label_bound, total_weight = int(labels.max(initial=-1)) + 1, 0.0
    min_weight = weights.min()
    for k in indices:
        rows = slice(diagrams.offsets[k], diagrams.offsets[k + 1])
        points, weight = diagrams.points[rows], weights[k]
        total_weight = total_weight + weight if is_incremental else 1.0
        group_points, group_labels = np.empty((label_bound, 3)), np.empty(label_bound, np.int64)
        count = remove_diagram(
            points, weight, total_weight, labels[rows], sums, group_points, group_labels
        )
        if len(points) and k in duals and count > 2 * len(points) + _MAX_EXTRA_GROUPS:
            min_x_weight = min_weight / (min_weight + weight)
            count = select_candidate_groups(
                points, labels[rows], duals[k], min_x_weight, group_points, group_labels[:count]
            )
        # A small warm-started matching is solved directly, which needs no sorting.
        is_direct = k in duals and count <= 2 * _MAX_EXTRA_GROUPS
        order = np.arange(count) if is_direct else sort_along_hilbert_curve(group_points[:count])
        pair = np.concatenate([group_points.take(order, axis=0), points])
        initial_duals = np.concatenate([np.zeros(count), duals[k]]) if k in duals else None
        solution = solve_pairs(
            pair, np.array([0, count, len(pair)]), SINGLE_PAIR, duals=initial_duals
        )
        duals[k], partners = solution.duals[count:].copy(), solution.partners[count:]
        new_bound = insert_diagram(
            points, weight, labels[rows], sums, group_labels[order], partners
        )
        label_bound = max(label_bound, new_bound)
    if diagrams.has_huge_bars:  # Undo the moves that only rounding errors favoured.
        before, after = (average_groups(diagrams, weights, x) for x in (initial_labels, labels))
        return combine_groupings(diagrams, weights, before, after).labels
    return labels


def _compute_group_sums(
    diagrams: PackedDiagrams, weights: FloatArray, labels: IntArray
) -> FloatArray:
    """Return each group's count, M, Mū and P, with spare rows for every point to form a group."""
    births, deaths, ones = diagrams.points.T
    masses, row_count = weights.repeat(diagrams.sizes), len(labels) + labels.max(initial=0) + 2
    terms = ones, masses, masses * (deaths + births) / 2, masses * (deaths - births) / 2
    sums = [np.bincount(labels + 1, term, row_count)[1:] for term in terms]
    return np.column_stack(sums).astype(float, copy=False)
