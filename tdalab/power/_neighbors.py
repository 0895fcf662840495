"""Exact nearest neighbours, from coordinates or from precomputed distances."""

from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree

from tdalab._kernels.kdtree import LEAF_SIZE, KDTree
from tdalab._kernels.mahalanobis import fill_neighbor_distances
from tdalab._kernels.top_k import fill_smallest_float32
from tdalab._utils.parallel import run_in_blocks
from tdalab._utils.progress import track_progress
from tdalab._utils.types import FloatArray, IntArray

MAX_TREE_DIMENSION = 12
MAX_INSERTION_SORT_NEIGHBORS = 48
PRODUCTS_PER_BLOCK = 2_000_000
EXTRA_CANDIDATES = 3
MAX_NEIGHBOR_PAIRS = 500_000_000
PROGRESS_LABEL = "Finding neighbours"

type Neighbors = tuple[FloatArray, IntArray]
"""Distances and indices, each of shape (n_queries, k), nearest first."""


def _allocate_neighbors(n_queries: int, k: int, with_indices: bool = True) -> Neighbors:
    if n_queries * k > MAX_NEIGHBOR_PAIRS:
        raise ValueError(
            f"{k:,} neighbours of {n_queries:,} points exceed the limit of "
            f"{MAX_NEIGHBOR_PAIRS:,} pairs: lower n_neighbors, or use a subsample."
        )
    return np.empty((n_queries, k)), np.empty((n_queries, k * with_indices), np.int64)


class NeighborSearch:
    """An index of validated `points`: a k-d tree in few dimensions, brute force in many."""

    def __init__(self, points: FloatArray) -> None:
        self.points = points

    def __reduce__(self) -> tuple[type, tuple[FloatArray]]:
        # The trees are rebuilt on demand, which keeps pickles small.
        return type(self), (self.points,)

    @cached_property
    def _tree(self) -> KDTree:
        # In more dimensions a box prunes less, so vectorised scans of larger leaves are faster.
        return KDTree(self.points, LEAF_SIZE * min(max(self.points.shape[1] // 2, 1), 8))

    @cached_property
    def _scipy_tree(self) -> cKDTree:
        return cKDTree(self.points, balanced_tree=False)

    def query(
        self, k: int, queries: FloatArray | None = None, *, with_indices: bool = True
    ) -> Neighbors:
        """Return the k nearest points of each of `queries`, by default of each point.

        Without `with_indices` the search is faster, and the indices may have no columns.
        """
        queries = self.points if queries is None else np.ascontiguousarray(queries)
        n_points, n_dims = self.points.shape
        # A tree prunes little until the points far outnumber the orthants.
        if n_dims > MAX_TREE_DIMENSION and k + EXTRA_CANDIDATES < n_points < 10 << min(n_dims, 40):
            return self._query_brute_force(k, queries)
        return self._query_tree(k, queries, with_indices)

    def _query_tree(self, k: int, queries: FloatArray, with_indices: bool = True) -> Neighbors:
        distances, indices = _allocate_neighbors(len(queries), k, with_indices)
        n_indices = indices.shape[1]
        # SciPy's tree is slower per query, but its heap suits a large k.
        tree = self._tree if k <= MAX_INSERTION_SORT_NEIGHBORS else self._scipy_tree

        def search_block(block: slice) -> None:
            if not isinstance(tree, KDTree):
                distances[block], rows = tree.query(queries[block], range(1, k + 1))
                indices[block] = rows[:, :n_indices]
            elif queries is self.points:
                # In the tree's order, successive queries visit the same leaves.
                rows = tree.order[block]
                distances[rows], indices[rows] = tree.query(tree.points[block], k, n_indices)
            else:
                distances[block], indices[block] = tree.query(queries[block], k, n_indices)

        row_cost = 60 * (k + 4) * min(queries.shape[1], 8) * queries.shape[1]
        run_in_blocks(search_block, len(queries), row_cost, PROGRESS_LABEL)
        return distances, indices

    def _query_brute_force(self, k: int, queries: FloatArray) -> Neighbors:
        """Select candidates by float32 matrix products, and rank them by exact distances.

        A query whose result the float32 error bound cannot certify is repeated with the tree.
        """
        distances, indices = _allocate_neighbors(len(queries), k)
        n_points, n_dims = self.points.shape
        origin = np.median(self.points[:: 1 + n_points // 30], axis=0)
        scale = max(np.abs(rows - origin).max(initial=1e-150) for rows in (self.points, queries))
        centered = (self.points - origin) / scale
        # (q, 1) · (−2x, ‖x‖²) = ‖q − x‖² − ‖q‖².
        lifted = np.vstack([-2 * centered.T, np.sum(centered**2, axis=1)], dtype=np.float32)
        uncertain = np.zeros(len(queries), bool)
        starts = range(0, len(queries), max(32, PRODUCTS_PER_BLOCK // max(n_points, 8 * n_dims)))
        for start in track_progress(starts, PROGRESS_LABEL, len(starts)):
            rows = slice(start, start + starts.step)
            block = (queries[rows] - origin) / scale
            table = np.hstack([block, np.ones((len(block), 1))], dtype=np.float32) @ lifted
            candidates = np.empty((len(block), k + EXTRA_CANDIDATES), np.int64)
            fill_smallest_float32(table, candidates)
            exact = np.empty(candidates.shape)
            fill_neighbor_distances(self.points, queries[rows], candidates, exact)
            order = np.arange(len(block))[:, None], np.argsort(exact, axis=1)[:, :k]
            distances[rows], indices[rows] = np.sqrt(exact[order]), candidates[order]
            norms, radii = np.linalg.norm(block, axis=1), distances[rows, -1] / scale
            error = 1.2e-7 * (n_dims + 4) * (2 * norms + radii) ** 2 + 1e-35
            excluded_bound = table[order[0], candidates].max(axis=1) + norms**2
            uncertain[rows] = (excluded_bound - error < radii**2) & (radii > 0)
        if uncertain.any():
            distances[uncertain], indices[uncertain] = self._query_tree(k, queries[uncertain])
        return distances, indices


def query_precomputed(matrix: FloatArray, columns: IntArray, k: int) -> Neighbors:
    """Return the k smallest of each row's distances ``matrix[:, columns]``, and their indices."""
    distances, indices = _allocate_neighbors(len(matrix), k)

    def search_block(block: slice) -> None:
        table = matrix[block][:, columns]
        nearest = np.argpartition(table, k - 1, axis=1)[:, :k]
        unsorted = np.take_along_axis(table, nearest, axis=1)
        order = np.argsort(unsorted, axis=1, kind="stable")
        distances[block] = np.take_along_axis(unsorted, order, axis=1)
        indices[block] = np.take_along_axis(nearest, order, axis=1)

    run_in_blocks(search_block, len(matrix), 10 * len(columns), PROGRESS_LABEL)
    return distances, indices
