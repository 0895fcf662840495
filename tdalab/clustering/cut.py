"""From a filtration to labels (Brécheteau, §3.2): Threshold, then the outliers, then the cut."""

import bisect
import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from tdalab._utils.types import FloatArray, IntArray
from tdalab.clustering._ranking import group_forest, rank_components
from tdalab.clustering._validation import Dataset
from tdalab.clustering.filtrations import Filtration, PointFiltration, apply_threshold
from tdalab.clustering.merging import Components, Forest, condense_forest


@dataclass(frozen=True, eq=False)
class Assignment:
    """The `forest` of the nodes that Threshold keeps, and each row's node and value."""

    forest: Forest
    cells: IntArray
    values: FloatArray


@dataclass(frozen=True, eq=False)
class Cut:
    """Algorithm 1's `components`, the final cluster of each node, and a Stop that gives it."""

    components: Components
    node_labels: IntArray
    stop: float | None


def assign_rows(
    filtration: Filtration,
    data: Dataset,
    threshold: float | None,
    row_nodes: IntArray | None,
    min_mass: float,
) -> Assignment:
    """Apply `threshold`, and locate the rows whose entry in `row_nodes` is -1 or absent.

    With a positive `min_mass`, a row is covered only once its component has that mass.
    """
    kept = apply_threshold(filtration, threshold)
    if row_nodes is None:
        cells, values = filtration.locate(data.X, kept)
    else:
        cells, values = row_nodes.copy(), filtration.births[row_nodes]
        if (unassigned := cells < 0).any():
            cells[unassigned], values[unassigned] = filtration.locate(data.X[unassigned], kept)
    forest = filtration.build_forest(kept)
    if min_mass > 0:
        forest = condense_forest(forest, np.bincount(cells, data.weights, len(kept)), min_mass)
        values = np.maximum(values, forest.births[cells])
    return Assignment(forest, cells, values)


def find_outlier_level(values: FloatArray, weights: FloatArray, fraction: float) -> float:
    """Return a level between two `values`, with at most `fraction` of the weight above it."""
    if np.all(weights == weights[0]):
        index = max(0, math.ceil((1 - fraction) * len(values) - 1e-6) - 1)
        max_inlier = np.partition(values, index)[index]
    else:
        order = np.argsort(values)
        cumulative = np.cumsum(weights[order]) / weights.sum()
        quantile = min(1 - fraction - 1e-12, cumulative[-1])
        max_inlier = values[order[np.searchsorted(cumulative, quantile)]]
    values = values[weights > 0]
    # Without outliers, leave a margin for new points whose values are only slightly higher.
    upper_bound = 3 * max_inlier - 2 * values.min() + 1e-6 * abs(max_inlier)
    return float(max_inlier + values[values > max_inlier].min(initial=upper_bound)) / 2


def count_inliers(assignment: Assignment, weights: FloatArray, level: float) -> FloatArray:
    """Return the mass of each node: the weight of its rows whose value is at most `level`."""
    inlier_weights = np.where(assignment.values <= level, weights, 0)
    return np.bincount(assignment.cells, inlier_weights, len(assignment.forest.births)).astype(
        float
    )


def cut_by_stop(forest: Forest, masses: FloatArray, stop: float, min_mass: float) -> Cut:
    """Keep the components whose prominence exceeds `stop`, as in Algorithm 1."""
    components = forest.merge(survivors=forest.hierarchy.prominences > stop)
    return Cut(components, relabel_consecutively(components.labels, masses, min_mass), stop)


def cut_by_count(
    forest: Forest,
    masses: FloatArray,
    n_clusters: int,
    min_mass: float,
    filtration: Filtration,
    groups: IntArray | None = None,
) -> Cut:
    """Keep the strongest components, until `n_clusters` of them contain inliers.

    With `groups`, a label per node, fewer clusters are unions of groups, and more are their parts.
    """
    ranking = rank_components(forest if groups is None else group_forest(forest, groups), masses)

    def keep_strongest(count: int) -> tuple[Components, IntArray]:
        components = ranking.keep_strongest(count)
        labels = assign_disconnected_nodes(components.labels, ranking.nodes[:count], filtration)
        return components, relabel_consecutively(labels, masses, min_mass)

    n_survivors, best_labels = n_clusters, None
    while True:
        components, labels = keep_strongest(n_survivors)
        # Further splits of clusters near `min_mass` leave fewer clusters, not more.
        if best_labels is not None and labels.max() < best_labels.max():
            break
        if best_labels is None or labels.max() > best_labels.max():
            best_labels, best_components = labels, components
        n_missing = n_clusters - int(labels.max()) - 1
        if n_missing <= 0 or n_survivors >= len(ranking.nodes):
            break
        n_survivors += n_missing
    # If `min_mass` rules out `n_clusters`, fewer splits may discard fewer points and clusters.
    n_survivors = n_clusters - 1 if min_mass > 0 else 0
    while n_survivors > max(int(best_labels.max()), 0):
        components, labels = keep_strongest(n_survivors)
        if labels.max() >= best_labels.max():
            best_labels, best_components = labels, components
        n_survivors -= 1
    if groups is not None:
        best_components = forest.merge(survivors=forest.kept & (best_components.parents < 0))
    return Cut(best_components, best_labels, find_stop(forest, masses, best_labels, min_mass))


def find_stop(
    forest: Forest, masses: FloatArray, labels: IntArray, min_mass: float
) -> float | None:
    """Return a Stop at which Algorithm 1 gives the inliers these `labels`, or None if none does."""
    hierarchy, n_clusters = forest.hierarchy, int(labels.max()) + 1
    lengths = np.unique(np.append(hierarchy.prominences[hierarchy.diagram_nodes], 0))[::-1]

    @cache
    def cut_below(index: int) -> Cut:
        longer, shorter = lengths[index : index + 2]
        stop = float(1.25 * shorter if longer == math.inf else (longer + shorter) / 2)
        return cut_by_stop(forest, masses, stop, min_mass)

    def has_enough_clusters(index: int) -> bool:
        return bool(cut_below(index).node_labels.max() + 1 >= n_clusters)

    # The cuts are nested, so only the highest Stop with enough clusters can match. It usually
    # lies just below bar number `n_clusters`, and lower where longer bars hold only outliers.
    last = len(lengths) - 2
    n_tied = np.count_nonzero(hierarchy.prominences >= lengths[min(n_clusters - 1, last)])
    low = high = min(max(n_clusters - 1, 0), last) if n_tied <= n_clusters else 0
    while high < last and not has_enough_clusters(high):
        low, high = high + 1, min(2 * high + 1, last)
    result = cut_below(bisect.bisect_left(range(last), True, low, high, key=has_enough_clusters))
    matches = np.array_equal(result.node_labels[masses > 0], labels[masses > 0])
    return result.stop if matches else None


def assign_disconnected_nodes(
    labels: IntArray, survivors: IntArray, filtration: Filtration
) -> IntArray:
    """Give each node with no path to a survivor the label of the nearest node that has one."""
    connected = np.isin(labels, labels[survivors])
    disconnected = ~connected & (labels >= 0)
    if not disconnected.any():
        return labels
    # Only ToMATo's graph can be disconnected.
    assert isinstance(filtration, PointFiltration)
    sample, labels = filtration.sample, labels.copy()
    nearest = sample[connected].find_neighbors(1, sample.points[disconnected])[1][:, 0]
    labels[disconnected] = labels[connected][nearest]
    return labels


def relabel_consecutively(node_labels: IntArray, masses: FloatArray, min_mass: float) -> IntArray:
    """Label the non-empty clusters of at least `min_mass` 0, 1, ..., and all other nodes -1."""
    totals = np.bincount(node_labels + 1, masses)
    occupied = (totals > 0) & (totals >= min_mass)
    occupied[0] = False
    return np.where(occupied, np.cumsum(occupied) - 1, -1)[node_labels + 1]
