"""A balanced k-d tree in flat arrays, for neighbour searches and spanning trees."""

import math
from functools import cached_property

import numpy as np

from tdalab._utils.jit import jit
from tdalab._utils.types import FloatArray, IntArray

LEAF_SIZE = 24
SIMD_WIDTH = 4
MAX_DEPTH = 64


class KDTree:
    """A complete binary tree in heap order: cell 1 is the root, and c splits into 2c and 2c + 1.

    Attributes
    ----------
    order : (n,) ndarray
        The input row of each of `points`.
    points : (n, d) ndarray
        The input, reordered so that each cell is a contiguous range.
    leaf_starts : (n_leaves + 1,) ndarray
        The offset in `points` of each leaf. Leaf i is cell n_leaves + i.
    lower_corners, upper_corners : (2 n_leaves, d) ndarray
        The bounding box of each cell.
    """

    def __init__(self, points: FloatArray, leaf_size: int = LEAF_SIZE) -> None:
        n_leaves = 2 ** max(0, math.ceil(math.log2(len(points) / leaf_size)))
        self.leaf_starts = np.arange(n_leaves + 1) * len(points) // n_leaves
        self.points, self.order = points.copy(), np.arange(len(points))
        _partition_cells(self.points, self.order, self.leaf_starts)
        self.lower_corners = self.reduce_by_cell(np.minimum, self.points)
        self.upper_corners = self.reduce_by_cell(np.maximum, self.points)

    def reduce_by_cell(self, ufunc: np.ufunc, values: np.ndarray) -> np.ndarray:
        """Reduce one value per row of `points` to one value per cell."""
        levels = [ufunc.reduceat(values, self.leaf_starts[:-1])]
        while len(levels[0]) > 1:
            levels.insert(0, ufunc(levels[0][::2], levels[0][1::2]))
        return np.concatenate([levels[0], *levels])

    @cached_property
    def _leaves(self) -> FloatArray:
        """The (n_leaves, d, width) coordinates, padded with inf, for vectorised scans of a leaf."""
        sizes = np.diff(self.leaf_starts)
        slots = np.arange(SIMD_WIDTH * math.ceil(sizes.max() / SIMD_WIDTH))
        leaves = self.points.take(self.leaf_starts[:-1, None] + slots, axis=0, mode="clip")
        leaves[slots >= sizes[:, None]] = np.inf
        return np.ascontiguousarray(leaves.swapaxes(1, 2))

    def query(self, queries: FloatArray, k: int, n_indices: int) -> tuple[FloatArray, IntArray]:
        """Return the distances and input rows of the k nearest points, nearest first.

        `n_indices` is k, or 0 for a faster search that returns no rows.
        """
        squared_distances = np.full((len(queries), k), np.inf)
        indices = np.empty((len(queries), n_indices), np.int64)
        boxes = (self.leaf_starts, self.lower_corners, self.upper_corners)
        _query_tree(self._leaves, *boxes, queries, squared_distances, indices)
        return np.sqrt(squared_distances, out=squared_distances), self.order[indices]


@jit
def _partition_cells(points: FloatArray, order: IntArray, leaf_starts: IntArray) -> None:
    """Reorder the rows so that each cell splits at the median of its widest coordinate."""
    n_leaves = width = len(leaf_starts) - 1
    while width > 1:
        for leaf in range(0, n_leaves, width):
            low, high = leaf_starts[leaf], leaf_starts[leaf + width] - 1
            middle = leaf_starts[leaf + width // 2]
            # Estimate the extent of each axis from at most 64 rows.
            split_axis, max_extent = 0, -1.0
            for axis in range(points.shape[1]):
                minimum, maximum = np.inf, -np.inf
                for p in range(low, high + 1, 1 + (high - low) // 64):
                    minimum, maximum = min(minimum, points[p, axis]), max(maximum, points[p, axis])
                if maximum - minimum > max_extent:
                    split_axis, max_extent = axis, maximum - minimum
            # Quickselect with Hoare's partition.
            while low < high:
                pivot, i, j = points[middle, split_axis], low, high
                while i <= j:
                    while points[i, split_axis] < pivot:
                        i += 1
                    while points[j, split_axis] > pivot:
                        j -= 1
                    if i <= j:
                        order[i], order[j] = order[j], order[i]
                        for axis in range(points.shape[1]):
                            points[i, axis], points[j, axis] = points[j, axis], points[i, axis]
                        i, j = i + 1, j - 1
                low, high = i if j < middle else low, j if middle < i else high
        width //= 2


@jit
def _query_tree(
    leaves: FloatArray,
    leaf_starts: IntArray,
    lower: FloatArray,
    upper: FloatArray,
    queries: FloatArray,
    squared_distances: FloatArray,
    indices: IntArray,
) -> None:
    """Search depth first, nearer child first, and keep each query's k best by insertion sort."""
    (n_leaves, n_dims, width), k = leaves.shape, squared_distances.shape[1]
    stack, stack_bounds = np.empty(MAX_DEPTH, np.int64), np.empty(MAX_DEPTH)
    leaf_distances, candidates = np.empty(width), np.empty(width + 1, np.int64)
    for q in range(len(queries)):
        query, best, best_indices, worst = queries[q], squared_distances[q], indices[q], np.inf
        stack[0], stack_bounds[0], depth = 1, 0.0, 1
        while depth:
            depth -= 1
            cell, bound = stack[depth], stack_bounds[depth]
            while cell < n_leaves and bound < worst:
                # Unsigned indices spare numba the check for negative ones.
                left, right = np.uint64(2 * cell), np.uint64(2 * cell + 1)
                left_bound, right_bound = 0.0, 0.0
                for axis in range(len(query)):
                    x = query[axis]
                    left_bound += (x - min(max(x, lower[left, axis]), upper[left, axis])) ** 2
                    right_bound += (x - min(max(x, lower[right, axis]), upper[right, axis])) ** 2
                cell, bound = 2 * cell + (right_bound < left_bound), min(left_bound, right_bound)
                stack[depth], stack_bounds[depth] = cell ^ 1, max(left_bound, right_bound)
                depth += 1
            if bound >= worst:
                continue
            leaf = np.uint64(cell - n_leaves)
            # Sum the axes in pairs, to halve the passes over leaf_distances.
            x = query[0]
            for p in range(width):
                leaf_distances[p] = (leaves[leaf, 0, p] - x) ** 2 if n_dims % 2 else 0.0
            for pair in range(n_dims // 2):
                a = np.uint64(n_dims % 2 + 2 * pair)
                b = a + np.uint64(1)
                x, y = query[a], query[b]
                for p in range(width):
                    partial_sum = leaf_distances[p] + (leaves[leaf, a, p] - x) ** 2
                    leaf_distances[p] = partial_sum + (leaves[leaf, b, p] - y) ** 2
            n_candidates = 0
            for p in range(width):
                n_candidates += leaf_distances[p] < worst
            if n_candidates == 0:
                continue
            # Gather the candidates without branches, which would be mispredicted.
            count = np.uint64(0)
            for p in range(width):
                candidates[count] = p
                count += np.uint64(leaf_distances[p] < worst)
            for c in range(n_candidates):
                p = candidates[c]
                distance = leaf_distances[p]
                if not indices.size:
                    for slot in range(k):
                        best[slot], distance = min(best[slot], distance), max(best[slot], distance)
                elif distance < best[k - 1]:
                    slot = k - 1
                    while slot > 0 and best[slot - 1] > distance:
                        best[slot], best_indices[slot] = best[slot - 1], best_indices[slot - 1]
                        slot -= 1
                    best[slot], best_indices[slot] = distance, leaf_starts[leaf] + p
            worst = best[k - 1]
