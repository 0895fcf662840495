"""Minimum spanning forests: Prim's algorithm on a matrix, and Borůvka's on growing balls.

Both return (m, 2) edges and their (m,) times, in the order of `argsort_edges`. That order is
total, so the forest is unique even where times are equal. `ranks` numbers the nodes by birth.
"""

from typing import NamedTuple

import numpy as np

from tdalab._kernels.balls import intersect_balls
from tdalab._kernels.kdtree import KDTree
from tdalab._kernels.union_find import sweep_edges
from tdalab._utils.jit import jit
from tdalab._utils.parallel import run_in_blocks
from tdalab._utils.types import FloatArray, IntArray

STACK_SIZE = 130


def argsort_edges(ranks: IntArray, edges: IntArray, times: FloatArray) -> IntArray:
    """Order `edges` by time, then by the rank of the younger end, then by that of the elder."""
    first, second = ranks[edges[:, 0]], ranks[edges[:, 1]]
    by_ranks = np.argsort((np.maximum(first, second) << 32) + np.minimum(first, second))
    return by_ranks[np.argsort(times[by_ranks], kind="stable")]


def compute_mst_prim(
    matrix: FloatArray, ranks: IntArray, nodes: IntArray
) -> tuple[IntArray, FloatArray]:
    """Return the forest on `nodes` of a symmetric `matrix` of times, where inf means no edge."""
    partners, times = np.full(len(ranks), -1), np.full(len(ranks), np.inf)
    _run_prim(np.ascontiguousarray(matrix), ranks, nodes.copy(), partners, times)
    joined = np.flatnonzero(partners >= 0)
    edges, times = np.column_stack([joined, partners[joined]]), times[joined]
    order = argsort_edges(ranks, edges, times)
    return edges[order], times[order]


@jit
def _run_prim(
    matrix: FloatArray, ranks: IntArray, unvisited: IntArray, partners: IntArray, times: FloatArray
) -> None:
    best_slot = 0
    for count in range(len(unvisited) - 1, 0, -1):
        newest = unvisited[best_slot]
        for slot in range(best_slot, count):
            unvisited[slot] = unvisited[slot + 1]
        best_slot, best_time, best_key = 0, np.inf, -1
        for slot in range(count):
            node = unvisited[slot]
            time = matrix[newest, node]
            if time < times[node] or (
                time == times[node] and time < np.inf and ranks[newest] < ranks[partners[node]]
            ):
                times[node], partners[node] = time, newest
            if times[node] <= best_time:
                first, second = ranks[node], ranks[partners[node]]
                key = (max(first, second) << 32) + min(first, second)
                if times[node] < best_time or key < best_key:
                    best_slot, best_time, best_key = slot, times[node], key


class _BallTree(NamedTuple):
    """Balls in the order of a `KDTree`, and the box and the earliest birth of each cell."""

    centers: FloatArray
    births: FloatArray
    ranks: IntArray
    squared: bool
    leaf_starts: IntArray
    lower_corners: FloatArray
    upper_corners: FloatArray
    cell_births: FloatArray


def compute_mst_boruvka(
    centers: FloatArray, births: FloatArray, ranks: IntArray, squared: bool
) -> tuple[IntArray, FloatArray]:
    """Return the spanning tree of the times `intersect_balls`, without an n×n matrix.

    The meeting time increases with the distance and with both births. So the box and the earliest
    birth of a k-d tree's cell bound every time within it, and the search for each component's
    earliest outgoing edge visits few cells.
    """
    (n_balls, n_dims), tree = centers.shape, KDTree(centers)
    births, ranks = births[tree.order], ranks[tree.order]
    boxes = (tree.leaf_starts, tree.lower_corners, tree.upper_corners)
    cell_births = tree.reduce_by_cell(np.minimum, births)
    balls = _BallTree(tree.points, births, ranks, squared, *boxes, cell_births)
    point_components, cell_components = np.arange(n_balls), np.empty(len(cell_births), np.int64)
    partners, times, bounds = np.full(n_balls, -1), births.copy(), np.empty(n_balls)

    def search_block(block: slice) -> None:
        components = (point_components, cell_components)
        _find_partners(block.start, block.stop, balls, *components, bounds, partners, times)

    def update_bounds() -> IntArray:
        sources = np.flatnonzero(partners >= 0)
        bounds.fill(np.inf)
        np.minimum.at(bounds, point_components[sources], times[sources])
        return sources

    edges, edge_times = np.empty((0, 2), np.int64), np.empty(0)
    while len(edges) < n_balls - 1:
        # A partner in another component is still optimal. Otherwise its time is a lower bound.
        partners[point_components[partners] == point_components] = -1
        update_bounds()
        lowest = tree.reduce_by_cell(np.minimum, point_components)
        highest = tree.reduce_by_cell(np.maximum, point_components)
        cell_components[:] = np.where(lowest == highest, lowest, -1)
        row_cost = 10 * n_dims * min(n_balls, 50 * 2**n_dims)
        run_in_blocks(search_block, n_balls, row_cost, "Spanning tree")

        # Select the first outgoing edge of each component, and merge along those edges.
        sources = update_bounds()
        sources = sources[times[sources] == bounds[point_components[sources]]]
        candidates = np.column_stack([sources, partners[sources]])
        candidates = candidates[argsort_edges(ranks, candidates, times[sources])]
        candidates = candidates[np.unique(point_components[candidates[:, 0]], return_index=True)[1]]
        sweep = sweep_edges(ranks, point_components[candidates])
        point_components[:] = sweep.roots[point_components]
        new_edges = candidates[sweep.death_edges[sweep.death_edges >= 0]]
        edges = np.vstack([edges, new_edges])
        edge_times = np.append(edge_times, times[new_edges[:, 0]])
    order = argsort_edges(ranks, edges, edge_times)
    return tree.order[edges[order]], edge_times[order]


@jit
def _find_partners(
    start: int,
    stop: int,
    balls: _BallTree,
    point_components: IntArray,
    cell_components: IntArray,
    bounds: FloatArray,
    partners: IntArray,
    times: FloatArray,
) -> None:
    """Find each ball's earliest partner in another component, if its time is within `bounds`.

    `cell_components` is the component of a cell that has only one, and otherwise -1. Threads
    share `bounds` without a lock, which is safe because every value written is a real edge's time.
    """
    centers, births, ranks, squared, leaf_starts, lower_corners, upper_corners, cell_births = balls
    n_leaves = len(leaf_starts) - 1
    stack, stack_times = np.empty(STACK_SIZE, np.int64), np.empty(STACK_SIZE)
    for p in range(start, stop):
        component = point_components[p]
        best, partner = bounds[component], -1
        if partners[p] >= 0 or times[p] > best:
            continue
        stack[0], stack_times[0], depth = 1, -np.inf, 1
        while depth:
            depth -= 1
            cell = stack[depth]
            if stack_times[depth] > best:
                continue
            if cell >= n_leaves:
                for q in range(leaf_starts[cell - n_leaves], leaf_starts[cell - n_leaves + 1]):
                    if point_components[q] == component or births[q] > best:
                        continue
                    squared_distance = 0.0
                    for axis in range(centers.shape[1]):
                        squared_distance += (centers[p, axis] - centers[q, axis]) ** 2
                    time = intersect_balls(squared_distance, births[p], births[q], squared)
                    if time < best or (time == best and (partner < 0 or ranks[q] < ranks[partner])):
                        best, partner = time, q
                continue
            # Push both children, with the one of the earlier bound on top.
            has_sibling = False
            for child in range(2 * cell, 2 * cell + 2):
                if cell_components[child] == component:
                    continue
                squared_distance = 0.0
                for axis in range(centers.shape[1]):
                    x = centers[p, axis]
                    gap = max(lower_corners[child, axis] - x, x - upper_corners[child, axis], 0.0)
                    squared_distance += gap**2
                time = intersect_balls(squared_distance, births[p], cell_births[child], squared)
                if time <= best:
                    slot = depth
                    if has_sibling and time > stack_times[depth - 1]:
                        slot = depth - 1
                        stack[depth], stack_times[depth] = stack[slot], stack_times[slot]
                    stack[slot], stack_times[slot] = child, time
                    depth, has_sibling = depth + 1, True
        partners[p], times[p] = partner, best
        bounds[component] = min(bounds[component], best)
