"""Backends of k-means, which compute its distances and means."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from tdalab._utils.types import BoolArray, FloatArray, IntArray
from tdalab.diagrams._batches import compute_distance_matrix, match_to_centers
from tdalab.diagrams._exchange import exchange_diagrams
from tdalab.diagrams._grouping import average_groups
from tdalab.diagrams._packing import PackedDiagrams, prepare_diagram
from tdalab.diagrams._validation import SplitDiagram, join_diagram

EXTRA_CENTER_POINTS = 32


class KMeansBackend(Protocol):
    """A fixed collection of n diagrams, and centres in the backend's own representation."""

    def seed_center(self, index: int) -> Any:
        """Return a centre at the diagram `index`."""

    def encode_center(self, points: FloatArray) -> Any:
        """Convert a diagram to a centre."""

    def decode_center(self, center: Any) -> FloatArray:
        """Convert a centre to a diagram."""

    def compute_costs(self, centers: Sequence[Any]) -> FloatArray:
        """Return (n, k) squared distances. All but each row's minimum may be lower bounds."""

    def update_centers(self, labels: IntArray, centers: Sequence[Any]) -> list[Any]:
        """Return improved centres for the clusters `labels`, none of which is empty."""


class ExactBackend:
    """Exact W₂ distances. Clusters of at most `max_exchange_size` diagrams take exchange steps.

    Between iterations it caches each diagram's matching with its centre, from which the means are
    computed, and lower bounds on its other distances, which avoid most matchings (Elkan 2003).
    """

    def __init__(
        self,
        diagrams: PackedDiagrams,
        max_exchange_size: float,
        max_points: int | None,
        n_jobs: int | None,
    ) -> None:
        self.diagrams, self.n_jobs = diagrams, n_jobs
        self.max_exchange_size, self.max_points = max_exchange_size, max_points
        self.centers: list[SplitDiagram] = []
        self.lower_bounds = np.empty((len(diagrams), 0))
        self.matched_centers = np.full(len(diagrams), -1)
        self.partners = np.empty(len(diagrams.points), np.int64)
        self.duals = np.zeros(len(diagrams.points))

    def seed_center(self, index: int) -> SplitDiagram:
        points = self.diagrams.get_longest_bars(index, self.max_points)
        return self._make_center(points, self.diagrams.essential_coordinates[index])

    def encode_center(self, points: FloatArray) -> SplitDiagram:
        return prepare_diagram(points)

    def decode_center(self, center: SplitDiagram) -> FloatArray:
        return join_diagram(center.points, center.essential_coordinates, center.essential_counts)

    def compute_costs(self, centers: Sequence[SplitDiagram]) -> FloatArray:
        if self._set_centers(centers).any():
            packed, bounds = PackedDiagrams.from_split(centers), self.lower_bounds
            rows, nearest = np.arange(len(bounds)), bounds.argmin(axis=1)
            self._update_matchings(packed, nearest)
            mask = bounds <= bounds[rows, nearest, None] * (1 + 1e-9)
            mask[rows, nearest] = False
            bounds[mask] = compute_distance_matrix(self.diagrams, packed, mask, self.n_jobs)[mask]
        return self.lower_bounds**2

    def update_centers(
        self, labels: IntArray, centers: Sequence[SplitDiagram]
    ) -> list[SplitDiagram]:
        self._update_matchings(PackedDiagrams.from_split(centers), labels)
        return [
            self._update_center(np.flatnonzero(labels == label), center)
            for label, center in enumerate(centers)
        ]

    def _set_centers(self, centers: Sequence[SplitDiagram]) -> BoolArray:
        """Lower the bounds by the distance that each centre moved, and return which ones did."""
        previous, self.centers = self.centers, list(centers)
        if len(previous) != len(centers):
            self.lower_bounds = np.zeros((len(self.diagrams), len(centers)))
            self.matched_centers[:], self.duals[:] = -1, 0.0
            return np.ones(len(centers), bool)
        has_moved = np.array([old is not new for old, new in zip(previous, centers, strict=True)])
        before, after = PackedDiagrams.from_split(previous), PackedDiagrams.from_split(centers)
        shifts = match_to_centers(before, after, np.arange(len(after)), None, self.n_jobs).distances
        self.lower_bounds = np.maximum(self.lower_bounds - shifts, 0.0)
        self.matched_centers[has_moved[self.matched_centers]] = -1
        return has_moved

    def _update_matchings(self, centers: PackedDiagrams, labels: IntArray) -> None:
        """Match each diagram to the centre of its label, unless that matching is cached."""
        stale = np.flatnonzero(self.matched_centers != labels)
        if len(stale):
            diagrams, rows = self.diagrams.select(stale), self.diagrams.get_point_indices(stale)
            result = match_to_centers(
                diagrams, centers, labels[stale], self.duals[rows], self.n_jobs
            )
            self.lower_bounds[stale, labels[stale]] = result.distances
            self.partners[rows], self.duals[rows] = result.partners, result.duals
            self.matched_centers[stale] = labels[stale]

    def _update_center(self, members: IntArray, center: SplitDiagram) -> SplitDiagram:
        """Take one descent step towards the mean, and keep only the groups of highest gain."""
        cluster, weights = self.diagrams.select(members), np.full(len(members), 1 / len(members))
        candidates = [self.partners[self.diagrams.get_point_indices(members)]]
        if len(members) <= self.max_exchange_size:
            indices = range(len(members))
            candidates.append(exchange_diagrams(cluster, weights, candidates[0], indices, {}))
        size = self.max_points or max(cluster.sizes.max() + EXTRA_CENTER_POINTS, len(center.points))
        best_gain = -1.0
        for labels in candidates:
            _, points, _, gains = average_groups(cluster, weights, labels)
            kept = np.argsort(-gains, kind="stable")[: min(size, np.sum(gains > 0))]
            if gains[kept].sum() >= best_gain:
                best_gain, best_points = gains[kept].sum(), points[kept]
        coordinates = cluster.essential_coordinates
        return self._make_center(
            best_points, coordinates[0] + weights @ (coordinates - coordinates[0])
        )

    def _make_center(self, points: FloatArray, essential_coordinates: FloatArray) -> SplitDiagram:
        counts = tuple(self.diagrams.essential_counts[0].tolist())
        return prepare_diagram(join_diagram(points, essential_coordinates, counts))
