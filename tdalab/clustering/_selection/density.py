"""The density filtration: Algorithm 1 on a neighbour graph, with times in units of log density.

With r the DTM and d the intrinsic dimension, node i is born at d log rᵢ, and edge (i, j) appears
at d log max(rᵢ, rⱼ, ‖xᵢ − xⱼ‖). A bar's length is then a ratio of densities, which means the same
in any units, and for dense and sparse clusters alike.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tdalab._kernels.union_find import sweep_edges
from tdalab._utils.types import BoolArray, FloatArray, IntArray
from tdalab.clustering._sample import Sample
from tdalab.clustering._selection.config import GRAPH_NEIGHBORS
from tdalab.clustering._selection.preprocessing import MAX_AXES, Projection
from tdalab.clustering.merging import Forest, build_graph_forest, build_matrix_forest
from tdalab.power.dtm import compute_dtm

MAX_REPRESENTATIVES = 300
MIN_DISTANCE = 1e-150
MIN_INVERSE_DIMENSION = 1e-6


@dataclass(frozen=True, eq=False)
class NeighborGraph:
    """The nearest `neighbors` of a sample's points, and a connected graph of `edges` on them.

    Each point is its own first neighbour. `projection` maps input rows to the sample's columns.
    """

    sample: Sample
    projection: Projection | None
    distances: FloatArray
    neighbors: IntArray
    edges: IntArray
    lengths: FloatArray

    @cached_property
    def masses(self) -> FloatArray:
        """The weights of the points, scaled to a mean of 1."""
        return self.sample.weights / self.sample.weights.mean()

    @cached_property
    def inverse_dimensions(self) -> FloatArray:
        """A local estimate of 1 / d from the outer neighbours, which is near 1 on a thick curve."""
        outer = self.distances.shape[1] - 1
        if outer < 2:
            return np.ones(len(self.distances))
        growth = np.log(self.distances[:, outer] / self.distances[:, outer // 2])
        return np.maximum(growth / np.log(outer / (outer // 2)), MIN_INVERSE_DIMENSION)

    @property
    def max_dimension(self) -> float:
        """An upper bound on the intrinsic dimension."""
        return float(MAX_AXES if self.sample.precomputed else self.sample.points.shape[1])


def build_neighbor_graph(sample: Sample, projection: Projection | None, k: int) -> NeighborGraph:
    """Find `k` neighbours of each point, and join each to the first `GRAPH_NEIGHBORS` of them."""
    n_nodes = len(sample)
    distances, neighbors = sample.find_neighbors(min(k, n_nodes))
    distances = np.maximum(distances, MIN_DISTANCE)
    degree = min(GRAPH_NEIGHBORS, max(3, n_nodes // 4), neighbors.shape[1])
    nodes = np.arange(n_nodes)
    # An edge that both ends list is taken once.
    selected = np.zeros(neighbors.shape, bool)
    targets = neighbors[:, 1:degree]
    is_one_sided = distances[:, 1:degree] >= distances[targets, degree - 1]
    selected[:, 1:degree] = is_one_sided | (nodes[:, None] < targets)

    def select_edges() -> tuple[IntArray, IntArray]:
        edges = np.column_stack([selected.nonzero()[0], neighbors[selected]])
        return edges, sweep_edges(nodes, edges).roots

    edges, components = select_edges()
    if components.any():
        selected |= components[neighbors] != components[:, None]
        edges, components = select_edges()
    lengths = distances[selected]
    if components.any():
        links, link_lengths = _link_components(sample, components)
        edges, lengths = np.vstack([edges, links]), np.append(lengths, link_lengths)
    return NeighborGraph(sample, projection, distances, neighbors, edges, lengths)


def _link_components(sample: Sample, components: IntArray) -> tuple[IntArray, FloatArray]:
    """Return short edges that join the `components` of a graph into one tree, and their lengths."""
    roots, sizes = np.unique(components, return_counts=True)
    if sample.is_sparse:
        links = np.column_stack([roots[1:], np.full(len(roots) - 1, roots[0])])
        return links, np.full(len(links), sample.absent_distance)
    members = np.split(np.argsort(components, kind="stable"), np.cumsum(sizes)[:-1])
    representatives = [nodes[:: 1 + len(sample) // MAX_REPRESENTATIVES] for nodes in members]
    starts = np.cumsum([0, *map(len, representatives)])[:-1]
    gaps = sample.compute_distances(*[np.concatenate(representatives)] * 2)
    gaps = np.minimum.reduceat(np.minimum.reduceat(gaps, starts), starts, axis=1)
    pairs, lengths = [], []
    for first, second in build_matrix_forest(gaps, np.ones(len(gaps), bool)).edges:
        # Two alternating searches, from the representatives, approach the closest pair.
        table = sample.compute_distances(representatives[first], members[second])
        target = members[second][table.min(axis=0).argmin()]
        distances = sample.compute_distances([target], members[first])[0]
        pairs.append((members[first][distances.argmin()], target))
        lengths.append(distances.min())
    return np.array(pairs), np.array(lengths)


@dataclass(frozen=True, eq=False)
class DensityFiltration:
    """The filtration of `graph` by the density of `n_neighbors` points.

    `radii` holds the DTM of each node, and `scales` the factor by which the weights of its
    neighbours shrink its distances. `inverse_dimensions` holds a local estimate of 1 / d.
    """

    graph: NeighborGraph
    n_neighbors: int
    radii: FloatArray
    scales: FloatArray
    dimension: float
    inverse_dimensions: FloatArray

    @cached_property
    def births(self) -> FloatArray:
        """Minus the log density of each node, up to a constant."""
        return self.dimension * np.log(self.radii * self.scales)

    @cached_property
    def _full_forest(self) -> Forest:
        edges, lengths = self.graph.edges, self.graph.lengths
        first, second = self.births[edges[:, 0]], self.births[edges[:, 1]]
        scales = np.maximum(self.scales[edges[:, 0]], self.scales[edges[:, 1]])
        length_times = self.dimension * np.log(lengths * scales)
        times = np.maximum(np.maximum(first, second), length_times)
        # Of the edges that appear with a node, the short and steep one decides its cluster.
        order = np.argsort(times + 1e-9 * (np.minimum(first, second) + length_times - 2 * times))
        kept = np.ones(len(self.radii), bool)
        return build_graph_forest(self.births, kept, edges[order], times[order])

    def build_forest(self, kept: BoolArray) -> Forest:
        """Return the forest of the paths between the `kept` nodes."""
        forest = self._full_forest
        if kept.all():
            return forest
        # A removed node belongs to the first kept node that its component reaches.
        owners = sweep_edges(forest.ranks, forest.edges, survivors=kept).roots
        edges = owners[forest.edges]
        crossing = edges[:, 0] != edges[:, 1]
        return Forest(self.births, kept, edges[crossing], forest.times[crossing])

    def locate(self, X: FloatArray, kept: BoolArray) -> tuple[IntArray, FloatArray]:
        """Return each row's nearest node, and the time at which an edge would join them.

        A row has the value of its node unless it is farther than the node's DTM, so rows inside
        and outside a subsample have the same distribution of values.
        """
        graph = self.graph
        spacings = graph.distances[:, min(1, graph.distances.shape[1] - 1)]
        points = graph.projection(X) if graph.projection else X
        distances, nodes = graph.sample.find_nearest(points, spacings)
        radii = np.maximum(distances, self.radii[nodes]) * self.scales[nodes]
        return nodes, self.dimension * np.log(radii)


def estimate_inverse_dimensions(distances: FloatArray) -> FloatArray:
    """Estimate 1 / d at each point from its sorted neighbour `distances` (Levina and Bickel)."""
    if distances.shape[1] < 3:
        return np.ones(len(distances))
    return np.maximum(
        np.log(distances[:, -1:] / distances[:, 1:-1]).mean(axis=1), MIN_INVERSE_DIMENSION
    )


def build_density_filtration(graph: NeighborGraph, k: int) -> DensityFiltration:
    """Return the filtration by the density of each point's `k` nearest distinct points."""
    distances = graph.distances[:, :k]
    inverse_dimensions = estimate_inverse_dimensions(distances)
    dimension = float(np.clip(1 / np.median(inverse_dimensions), 1, graph.max_dimension))
    scales = graph.masses[graph.neighbors[:, :k]].mean(axis=1) ** (-1 / dimension)
    return DensityFiltration(
        graph, k, compute_dtm(distances), scales, dimension, inverse_dimensions
    )
