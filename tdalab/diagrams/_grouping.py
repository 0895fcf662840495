"""A mean as a partition of the input points into groups, with at most one point per diagram.

Let a point have weight λ, midpoint u = (birth + death) / 2 and half-length p = (death − birth) / 2.
The best point for a group with weighted mean ū and P = Σλp has midpoint ū and half-length P: the
diagrams that have no member pull it towards the diagonal. It lowers the energy, from that of the
empty diagram, by its *gain* 2P² − 2Σλ(u − ū)².
"""

from typing import NamedTuple

import numpy as np

from tdalab._kernels.exchange import label_components
from tdalab._utils.types import FloatArray, IntArray
from tdalab.diagrams._packing import PackedDiagrams


class Grouping(NamedTuple):
    """Each input point's group; each group's point, its term of the energy, and its gain."""

    labels: IntArray
    points: FloatArray
    costs: FloatArray
    gains: FloatArray

    @property
    def energy(self) -> float:
        """The energy under this grouping, an upper bound on the exact energy of `points`."""
        return float(self.costs.sum())


def average_groups(diagrams: PackedDiagrams, weights: FloatArray, labels: IntArray) -> Grouping:
    """Compute the best point for each group. A point labelled -1 forms a group of its own."""
    labels = np.where(labels < 0, -1 - np.arange(len(labels)), labels)
    is_used = np.zeros(labels.max(initial=0) + 1 + len(labels), bool)
    is_used[labels] = True
    labels = (is_used.cumsum() - 1)[labels]
    counts, point_weights = np.bincount(labels), weights.repeat(diagrams.sizes)

    def sum_by_group(values: FloatArray | float) -> FloatArray:
        return np.bincount(labels, point_weights * values).astype(float, copy=False)

    # With one member as the origin, the mean of equal points is exact however large they are.
    representatives = np.empty(len(counts), np.int64)
    representatives[labels] = np.arange(len(labels))
    origins = diagrams.points.take(representatives, axis=0)
    births, deaths, _ = (diagrams.points - origins.take(labels, axis=0)).T
    mass = sum_by_group(1.0)
    mean_birth, mean_death = sum_by_group(births) / mass, sum_by_group(deaths) / mass
    births, deaths = births - mean_birth[labels], deaths - mean_death[labels]
    half_length = (origins[:, 1] - origins[:, 0] + mean_death - mean_birth) / 2
    shrinkage = (counts < len(weights)) * np.maximum(1 - mass, 0.0) * half_length
    points = origins[:, :2] + np.array([mean_birth + shrinkage, mean_death - shrinkage]).T
    points[:, 1] = np.maximum(*points.T)  # Rounding must not put a point below the diagonal.
    costs = sum_by_group(births**2 + deaths**2) + 2 * mass * shrinkage * half_length
    gains = 2 * (mass * half_length) ** 2 - sum_by_group((births + deaths) ** 2) / 2
    return Grouping(labels, np.ascontiguousarray(points), costs, gains)


def combine_groupings(
    diagrams: PackedDiagrams, weights: FloatArray, first: Grouping, second: Grouping
) -> Grouping:
    """Keep the cheaper of two groupings within each connected component of their overlaps."""
    group_count = len(first.costs) + len(second.costs)
    second_labels = second.labels + len(first.costs)
    components = np.arange(group_count)
    label_components(first.labels, second_labels, components)
    savings = np.bincount(components, np.concatenate([first.costs, -second.costs]))
    if not (savings > 0).any():
        return first
    labels = np.where(savings[components[second_labels]] > 0, second_labels, first.labels)
    return average_groups(diagrams, weights, labels)
