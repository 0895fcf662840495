"""Dijkstra's search over many columns, without an n × m cost matrix.

Only a row's candidate edges are relaxed. The row itself enters the heap with the key of its
``candidate_limit``, a lower bound for all its other edges. If the search pops that entry, the row
gets more candidates, so the path is the same as with all edges.

A search that has visited a whole cluster of points would add all of it to every row's candidates
before reaching a new column. In that case only the edge to the nearest such column is relaxed.
"""

import math

from tdalab._kernels.matching.candidates import find_candidate_edges, find_nearest_improvable_column
from tdalab._kernels.matching.decorators import jit_inline, jit_single_use
from tdalab._kernels.matching.flow import visit_column
from tdalab._kernels.matching.state import (
    Arc,
    CandidateEdge,
    HeapEntry,
    Node,
    RecordArray,
    SolverState,
    unsigned,
)
from tdalab._utils.types import FloatArray, IntArray

# After visiting this many nodes, a search does not extend a row's candidates to reach a column
# whose slack is this many times that of the row's candidate_limit.
_MIN_CLUSTER_SIZE, _MIN_GAP_RATIO = 256, 4


@jit_inline
def _set_heap_entry(
    nodes: RecordArray[Node], heap: RecordArray[HeapEntry], index: int, node: int, key: float
) -> None:
    heap[unsigned(index)].key, heap[unsigned(index)].node = key, node
    nodes[unsigned(node)].heap_index = index


@jit_inline
def _sift_up(
    nodes: RecordArray[Node], heap: RecordArray[HeapEntry], index: int, node: int, key: float
) -> None:
    while index > 0:
        parent = heap[unsigned((index - 1) >> 1)]
        if parent.key <= key:
            break
        _set_heap_entry(nodes, heap, index, parent.node, parent.key)
        index = (index - 1) >> 1
    _set_heap_entry(nodes, heap, index, node, key)


@jit_inline
def _remove_minimum(nodes: RecordArray[Node], heap: RecordArray[HeapEntry], new_size: int) -> None:
    index, child = 0, 1
    while child < new_size:
        child += heap[unsigned(child + 1)].key < heap[unsigned(child)].key and child + 1 < new_size
        entry = heap[unsigned(child)]
        _set_heap_entry(nodes, heap, index, entry.node, entry.key)
        index, child = child, 2 * child + 1
    _sift_up(nodes, heap, index, heap[new_size].node, heap[new_size].key)


@jit_inline
def _relax_edge(
    state: SolverState,
    nodes: RecordArray[Node],
    heap: RecordArray[HeapEntry],
    heap_size: int,
    i: int,
    j: int,
    key: float,
) -> int:
    """Record a shorter path of length `key` through row `i` to column `j`; return `heap_size`."""
    column = nodes[unsigned(j)]
    if column.residual_supply > 0:
        state.best_length, state.last_row, state.last_column = key, i, j
        return heap_size
    index = heap_size if column.key == math.inf else column.heap_index
    column.key, column.predecessor = key, i
    _sift_up(nodes, heap, index, j, key)
    return heap_size + (index == heap_size)


@jit_single_use
def _relax_row(
    state: SolverState,
    nodes: RecordArray[Node],
    edges: RecordArray[CandidateEdge],
    heap: RecordArray[HeapEntry],
    heap_size: int,
    i: int,
) -> int:
    """Relax the candidate edges of row `i`, push its limit, and return the new `heap_size`."""
    row, best_length = nodes[i], state.best_length
    offset = row.path_length - row.dual
    if offset + row.diagonal_cost < best_length:
        best_length, state.last_row, state.last_column = offset + row.diagonal_cost, i, -1
        state.best_length = best_length
    for k in range(unsigned(row.edge_start), unsigned(row.edge_stop)):
        j = edges[k].column
        column = nodes[unsigned(j)]
        key = offset + (edges[k].cost - column.dual)
        if key < min(best_length, column.key):
            heap_size = _relax_edge(state, nodes, heap, heap_size, i, j, key)
            best_length = state.best_length
    if offset + row.candidate_limit >= best_length:
        return heap_size
    _sift_up(nodes, heap, heap_size, i, offset + row.candidate_limit)
    return heap_size + 1


@jit_inline
def find_augmenting_path(
    state: SolverState,
    nodes: RecordArray[Node],
    arcs: RecordArray[Arc],
    edges: RecordArray[CandidateEdge],
    boxes: FloatArray,
    heap: RecordArray[HeapEntry],
    visited_nodes: IntArray,
) -> None:
    """Find the shortest path from row ``visited_nodes[0]`` to a free column or the diagonal."""
    scanned_count, heap_size = 0, 0
    state.search_id += 1
    while True:
        if scanned_count < state.visited_count:
            i, scanned_count = visited_nodes[scanned_count], scanned_count + 1
            needs_candidates = nodes[i].edge_start < 0
            min_limit = -math.inf if scanned_count == 1 else nodes[i].dual
        elif heap_size > 0 and heap[0].key < state.best_length:
            i, key, heap_size = heap[0].node, heap[0].key, heap_size - 1
            _remove_minimum(nodes, heap, heap_size)
            if state.column_start <= i < state.column_stop:
                scanned_count += 1
                visit_column(state, nodes, arcs, visited_nodes, i, key)
                continue
            row = nodes[i]
            if state.visited_count > _MIN_CLUSTER_SIZE and row.candidate_limit > row.dual:
                min_key = row.path_length + _MIN_GAP_RATIO * (row.candidate_limit - row.dual)
                j, key = find_nearest_improvable_column(state, row, nodes, boxes, min_key)
                if j < 0:
                    continue
                if key >= min_key:
                    heap_size = _relax_edge(state, nodes, heap, heap_size, i, j, key) + 1
                    _sift_up(nodes, heap, heap_size - 1, i, key)
                    continue
            needs_candidates, min_limit = True, nodes[i].candidate_limit
        else:
            break
        if needs_candidates:
            find_candidate_edges(state, nodes[i], nodes, edges, boxes, min_limit)
        heap_size = _relax_row(state, nodes, edges, heap, heap_size, i)
        state.scan_budget -= 1
    for index in range(heap_size):
        nodes[heap[index].node].key = math.inf
