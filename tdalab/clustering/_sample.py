"""The data as the filtrations use it: distinct weighted points, with a neighbour search."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import coo_array, issparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from tdalab._utils.types import BoolArray, FloatArray, IntArray
from tdalab.clustering._validation import STORED_ZERO, Dataset
from tdalab.power._neighbors import Neighbors, NeighborSearch, query_precomputed
from tdalab.power.function import PowerFunction

MAX_GRAPH_EDGES = 100_000_000
MIN_BUCKET_NODES = 10_000

type NodeIndex = slice | list[int] | IntArray | BoolArray


@dataclass(frozen=True, eq=False)
class Sample:
    """Distinct `points` with their total `weights`, and the first of the input `rows` of each.

    With `precomputed`, a point is the vector of its distances to the input rows.
    """

    points: Any
    weights: FloatArray
    rows: IntArray
    precomputed: bool = False
    absent_distance: float = math.inf

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def is_sparse(self) -> bool:
        """Whether some distances are absent. They count as `absent_distance`."""
        return bool(issparse(self.points))

    def __getitem__(self, nodes: NodeIndex) -> Self:
        return replace(
            self, points=self.points[nodes], weights=self.weights[nodes], rows=self.rows[nodes]
        )

    @cached_property
    def _search(self) -> NeighborSearch:
        return NeighborSearch(self.points)

    def find_neighbors(self, k: int, queries: Any = None) -> Neighbors:
        """Return the distances and nodes of the k nearest points, nearest first."""
        if not self.precomputed:
            return self._search.query(k, queries)
        matrix = self.points if queries is None else queries
        if not issparse(matrix):
            return query_precomputed(matrix, self.rows, k)
        # Rows with fewer than k entries repeat their nearest node, at `absent_distance`.
        entries = matrix[:, self.rows].tocoo()
        order = np.lexsort([entries.data, entries.row])
        rows, columns, values = entries.row[order], entries.col[order], entries.data[order]
        ranks = np.arange(len(rows)) - np.searchsorted(rows, rows)
        distances = np.full((matrix.shape[0], k), self.absent_distance)
        nodes = np.zeros(distances.shape, np.int64)
        nodes[rows[ranks == 0]] = columns[ranks == 0, None]
        indices = rows[ranks < k], ranks[ranks < k]
        distances[indices], nodes[indices] = values[ranks < k], columns[ranks < k]
        return distances, nodes

    def find_nearest(self, X: Any, spacings: FloatArray) -> tuple[FloatArray, IntArray]:
        """Return each row's distance to its nearest node, and that node.

        `spacings` is each node's distance to the nearest other node. An input row within half of
        that distance from its own node needs no search.
        """
        if self.precomputed or len(X) > 4 * len(self) or len(X) <= self.rows.max():
            return self._search_nearest(X)
        nodes = np.zeros(len(X), np.int64)
        nodes[self.rows] = np.arange(len(self))
        distances = np.linalg.norm(X - self.points[nodes], axis=1)
        tolerances = 1e-3 * spacings if self._buckets else spacings / 2
        if (unresolved := distances >= tolerances[nodes]).any():
            distances[unresolved], nodes[unresolved] = self._search_nearest(X[unresolved])
        return distances, nodes

    @cached_property
    def _buckets(self) -> tuple[PowerFunction, IntArray] | None:
        """The Voronoi cells of √n of the points and each node's cell, where a tree is too slow."""
        if self.precomputed or len(self) < MIN_BUCKET_NODES or self.points.shape[1] <= 3:
            return None
        centers = self.points[:: math.isqrt(len(self))]
        cells = PowerFunction(centers, np.zeros(len(centers)))
        return cells, cells.cells(self.points)

    def _search_nearest(self, X: Any) -> tuple[FloatArray, IntArray]:
        """Search all nodes or, with `_buckets`, only those in the row's cell."""
        if not self._buckets:
            distances, nodes = self.find_neighbors(1, X)
            return distances[:, 0], nodes[:, 0]
        cells, node_cells = self._buckets
        row_cells = cells.cells(X).astype(np.int16)
        order, ends = np.argsort(row_cells, kind="stable"), np.cumsum(np.bincount(row_cells))
        squares, nodes = np.empty(len(X)), np.empty(len(X), np.int64)
        for cell, rows in enumerate(np.split(order, ends[:-1])):
            if len(rows):
                members = np.flatnonzero(node_cells == cell)
                bucket = PowerFunction(self.points[members], np.zeros(len(members)))
                nearest, squares[rows] = bucket.locate(X[rows])
                nodes[rows] = members[nearest]
        return np.sqrt(squares), nodes

    def compute_distances(
        self, first: NodeIndex = slice(None), second: NodeIndex = slice(None)
    ) -> FloatArray:
        """Return the dense matrix of distances between two sets of nodes, by default all."""
        if self.precomputed:
            return self.select_distances(self.points[first], second)
        return cdist(self.points[first], self.points[second])

    def select_distances(self, matrix: Any, nodes: NodeIndex) -> FloatArray:
        """Return the dense columns of `nodes` in a `matrix` of distances to the input rows."""
        columns = matrix[:, self.rows[nodes]]
        if not issparse(columns):
            return columns
        columns = columns.toarray()
        return np.where(columns > 0, columns, self.absent_distance)

    def find_neighborhoods(
        self, mass: float, min_neighbors: int = 1
    ) -> tuple[FloatArray, IntArray, FloatArray]:
        """Return each point's neighbour distances and nodes, and their fractions of `mass`."""
        k = min(len(self), max(min_neighbors, int(np.ceil(mass / self.weights.mean()))))
        if np.all(self.weights == 1):
            fractions = np.clip(mass - np.arange(k), 0, 1) / mass
            return *self.find_neighbors(k), np.broadcast_to(fractions, (len(self), k))
        while True:
            distances, nodes = self.find_neighbors(k)
            cumulative = np.minimum(np.cumsum(self.weights[nodes], axis=1), mass)
            if k == len(self) or cumulative[:, -1].min() == mass:
                return distances, nodes, np.diff(cumulative, prepend=0) / cumulative[:, -1:]
            k = min(2 * k, len(self))

    def find_radius_edges(self, radius: float) -> tuple[IntArray, IntArray]:
        """Return the pairs of nodes at most `radius` apart: the paper's Rips graph."""
        if self.is_sparse:
            entries = self.points[:, self.rows].tocoo()
            return entries.row[entries.data <= radius], entries.col[entries.data <= radius]
        if self.precomputed:
            sources, targets = np.nonzero(np.tril(self.compute_distances() <= radius, -1))
            return sources, targets
        tree = cKDTree(self.points)
        queries = self.points[:: 1 + len(self) // 200]
        n_edges = tree.query_ball_point(queries, radius, return_length=True).mean() * len(self) / 2
        if n_edges > MAX_GRAPH_EDGES:
            raise ValueError(
                f"radius={radius:g} gives about {n_edges:,.0f} edges, above the limit of "
                f"{MAX_GRAPH_EDGES:,}: lower it, or use the default neighbour graph."
            )
        pairs = tree.query_pairs(radius, output_type="ndarray")
        return pairs[:, 0], pairs[:, 1]


def deduplicate_rows(data: Dataset) -> tuple[Sample, IntArray]:
    """Return the distinct rows of positive weight, and each row's node (-1 for zero weight)."""
    X, weights = data.X, data.weights
    weighted = np.flatnonzero(weights)
    if issparse(X):
        is_zero = (X == STORED_ZERO)[np.ix_(weighted, weighted)]
        components = connected_components(is_zero, directed=False)[1]
        originals = np.unique(components, return_index=True)[1][components]
    elif data.precomputed:
        originals = (X == 0)[np.ix_(weighted, weighted)].argmax(axis=1)
        # Zero distances need not be transitive, so follow each row to a first occurrence.
        while not np.array_equal(originals, earlier := originals[originals]):
            originals = earlier
    else:
        originals = find_duplicate_rows(X if len(weighted) == len(X) else X[weighted])
    is_first = originals == np.arange(len(originals))
    row_nodes = np.full(len(weights), -1)
    row_nodes[weighted] = (np.cumsum(is_first) - 1)[originals]
    rows = weighted[is_first]
    totals = np.asarray(np.bincount(row_nodes[weighted], weights[weighted]), float)
    points = X if len(rows) == len(weights) else X[rows]
    return Sample(points, totals, rows, data.precomputed, data.absent_distance), row_nodes


def find_duplicate_rows(X: FloatArray) -> IntArray:
    """Return, for each row, the index of the first row equal to it."""
    # Hash rows by a fixed 1-D projection, and compare only rows that collide.
    row_hashes = np.einsum("nd,d->n", X - X[0], np.sqrt(np.arange(2, X.shape[1] + 2) + np.pi))
    originals = np.arange(len(X))
    sorted_hashes = np.sort(row_hashes)
    collisions = sorted_hashes[1:][sorted_hashes[1:] == sorted_hashes[:-1]]
    if len(collisions):
        rows = np.flatnonzero(np.isin(row_hashes, collisions))
        rows = rows[np.lexsort(X[rows].T)]
        is_first = np.append(True, np.any(X[rows[1:]] != X[rows[:-1]], axis=1))
        originals[rows] = rows[is_first][np.cumsum(is_first) - 1]
    return originals


def convert_adjacency_matrix(graph: ArrayLike, row_nodes: IntArray) -> tuple[IntArray, IntArray]:
    """Return the edges of an adjacency matrix over the input rows, as pairs of nodes."""
    n_rows = len(row_nodes)
    if np.shape(graph) != (n_rows, n_rows):
        raise ValueError(
            f"graph must be a number of neighbours or a {n_rows}×{n_rows} adjacency "
            f"matrix, one row per point, but its shape is {np.shape(graph)}."
        )
    sources, targets = (row_nodes[rows] for rows in coo_array(graph).nonzero())
    has_nodes = (sources >= 0) & (targets >= 0)
    return sources[has_nodes], targets[has_nodes]
