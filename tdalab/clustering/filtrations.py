"""The filtrations of Table 1 in Brécheteau (2020): a birth per node and a time per edge."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from tdalab._kernels.balls import intersect_balls
from tdalab._utils.types import BoolArray, FloatArray, IntArray
from tdalab.clustering._sample import Sample
from tdalab.clustering.merging import (
    Forest,
    build_ball_forest,
    build_graph_forest,
    build_matrix_forest,
    rank_births,
)
from tdalab.power.dtm import build_witness_balls, compute_dtm
from tdalab.power.function import PowerFunction

MAX_BALLS_FOR_MATRIX = 150


class Filtration(Protocol):
    """The interface that Algorithm 1 and the estimator require of a method."""

    @property
    def births(self) -> FloatArray:
        """The time at which each node appears."""

    def build_forest(self, kept: BoolArray) -> Forest:
        """Return the minimum spanning forest of the `kept` nodes."""

    def locate(self, X: FloatArray, kept: BoolArray) -> tuple[IntArray, FloatArray]:
        """Return the node of each row of `X`, and the time at which the filtration covers it."""


def apply_threshold(filtration: Filtration, threshold: float | None) -> BoolArray:
    """Return the mask of the nodes born by `threshold`, of which there must be one."""
    births = filtration.births
    if threshold is not None and births.min() > threshold:
        raise ValueError(
            f"threshold={threshold:g} removes every node: the first is born at "
            f"{births.min():g}. Choose a threshold from the diagram_ of a fit without one."
        )
    return births <= (np.inf if threshold is None else threshold)


@dataclass(frozen=True, eq=False)
class SublevelFiltration:
    """The sublevel sets of a power function f or, with `square_root`, of √(f − `offset`)."""

    function: PowerFunction
    square_root: bool = False

    @property
    def offset(self) -> float:
        """The lowest weight if it is negative, as a c-PLM's can be, and otherwise 0."""
        return min(0.0, self.function.weights.min())

    def _convert_levels(self, levels: FloatArray) -> FloatArray:
        return np.sqrt(levels - self.offset) if self.square_root else levels

    @cached_property
    def births(self) -> FloatArray:
        """The time at which each piece appears."""
        return self._convert_levels(self.function.weights)

    @cached_property
    def _matrix(self) -> FloatArray:
        return self.function.merge_matrix()

    def build_forest(self, kept: BoolArray) -> Forest:
        """Return the forest of the meeting times of the pieces."""
        function = self.function
        if function.covariances is None and len(function) > MAX_BALLS_FOR_MATRIX:
            forest = build_ball_forest(function.centers, function.weights, kept, squared=True)
        else:
            forest = build_matrix_forest(self._matrix, kept)
        return replace(forest, births=self.births, times=self._convert_levels(forest.times))

    def locate(self, X: FloatArray, kept: BoolArray) -> tuple[IntArray, FloatArray]:
        """Return each row's Voronoi cell among the kept pieces, and its value."""
        cells, values = (self.function if kept.all() else self.function[kept]).locate(X)
        return np.flatnonzero(kept)[cells], self._convert_levels(values)


@dataclass(frozen=True, eq=False)
class PointFiltration:
    """The base of the filtrations with one node per sample point, born at its DTM."""

    sample: Sample
    births: FloatArray

    def locate(self, X: FloatArray, kept: BoolArray) -> tuple[IntArray, FloatArray]:
        """Return each row's nearest node, and the hypotenuse of its distance and that birth."""
        distances, nodes = self.sample.find_neighbors(1, X)
        return nodes[:, 0], np.hypot(distances[:, 0], self.births[nodes[:, 0]])

    def _build_dense_forest(self, births: FloatArray, kept: BoolArray, squared: bool) -> Forest:
        squared_distances = self.sample.compute_distances() ** 2
        matrix = intersect_balls(squared_distances, births[:, None], births, squared)
        return build_matrix_forest(matrix, kept)


@dataclass(frozen=True, eq=False)
class TomatoFiltration(PointFiltration):
    """ToMATo: each edge (`sources`, `targets`) appears with the later of its two ends."""

    sources: IntArray
    targets: IntArray

    def build_forest(self, kept: BoolArray) -> Forest:
        """Return the forest of the graph."""
        ranks = rank_births(self.births)
        first, second = ranks[self.sources], ranks[self.targets]
        # Sorting (younger rank, elder rank) as one integer orders the edges by time, then slope.
        keys = (np.maximum(first, second) << 32) + np.minimum(first, second)
        keys = keys.ravel() if kept.all() else keys[kept[self.sources] & kept[self.targets]]
        keys.sort()
        sorted_births = np.sort(self.births)
        edges = np.column_stack([keys >> 32, keys & 0xFFFFFFFF])
        forest = build_graph_forest(sorted_births, kept, edges, sorted_births[edges[:, 0]])
        return Forest(self.births, kept, np.argsort(ranks)[forest.edges], forest.times)


@dataclass(frozen=True, eq=False)
class DtmFiltration(PointFiltration):
    """Balls of radius t − f(x), which meet at max(fᵢ, fⱼ, (‖xᵢ − xⱼ‖ + fᵢ + fⱼ) / 2)."""

    def build_forest(self, kept: BoolArray) -> Forest:
        """Return the forest of the meeting times of the balls."""
        if self.sample.precomputed or len(self.sample) <= MAX_BALLS_FOR_MATRIX:
            return self._build_dense_forest(self.births, kept, squared=False)
        return build_ball_forest(self.sample.points, self.births, kept, squared=False)


@dataclass(frozen=True, eq=False)
class MetricPowerFiltration(PointFiltration):
    """The power filtration of precomputed distances: balls of radius √(t² − f(x)²)."""

    def build_forest(self, kept: BoolArray) -> Forest:
        """Return the forest of the meeting times of the balls."""
        forest = self._build_dense_forest(self.births**2, kept, squared=True)
        return replace(forest, births=self.births, times=np.sqrt(forest.times))

    def locate(self, X: FloatArray, kept: BoolArray) -> tuple[IntArray, FloatArray]:
        """Return the first kept ball that covers each row, and the time."""
        values = np.hypot(self.sample.select_distances(X, kept), self.births[kept])
        return np.flatnonzero(kept)[values.argmin(axis=1)], values.min(axis=1)


def build_witnessed_filtration(sample: Sample, n_neighbors: int, square_root: bool) -> Filtration:
    """Return the sublevel sets of the k-witnessed distance."""
    _, nodes, fractions = sample.find_neighborhoods(n_neighbors)
    return SublevelFiltration(build_witness_balls(sample.points, nodes, fractions), square_root)


def build_power_filtration(sample: Sample, n_neighbors: int, square_root: bool) -> Filtration:
    """Return the sublevel sets of the power distance."""
    distances, _, fractions = sample.find_neighborhoods(n_neighbors)
    births = compute_dtm(distances, fractions)
    if sample.precomputed:
        return MetricPowerFiltration(sample, births)
    return SublevelFiltration(PowerFunction(sample.points, births**2), square_root)


def build_dtm_filtration(sample: Sample, n_neighbors: int) -> Filtration:
    """Return the DTM-filtration."""
    distances, _, fractions = sample.find_neighborhoods(n_neighbors)
    return DtmFiltration(sample, compute_dtm(distances, fractions))


def build_tomato_filtration(
    sample: Sample, n_neighbors: int, graph: int | tuple[IntArray, IntArray]
) -> Filtration:
    """Return ToMATo on edges (sources, targets), or on a graph of `graph` nearest points."""
    min_neighbors = graph if isinstance(graph, int) else 1
    distances, nodes, fractions = sample.find_neighborhoods(n_neighbors, min_neighbors)
    if isinstance(graph, int):
        graph = (np.arange(len(sample))[:, None], nodes[:, 1:graph].copy())
    return TomatoFiltration(sample, compute_dtm(distances, fractions), *graph)
