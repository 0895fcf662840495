"""Dijkstra's search over few columns, where sweeping all of them is faster than using a heap.

The columns' fields and the rows' costs are vectors at fixed offsets in one buffer, and a sweep has
no branch, so that it compiles to SIMD instructions.
"""

import math

import numpy as np

from tdalab._kernels.matching.decorators import jit_inline, jit_single_use
from tdalab._kernels.matching.flow import visit_column
from tdalab._kernels.matching.geometry import compute_edge_cost
from tdalab._kernels.matching.state import Arc, Node, RecordArray, SolverState, signed, unsigned
from tdalab._utils.types import FloatArray, IntArray

_VECTOR_SIZE = 512
_MAX_COLUMNS = _VECTOR_SIZE - 16
_MAX_COLUMNS_FOR_OTHER_METRICS = 128  # Only the costs of W₂ are computed by SIMD instructions.
# Offsets in the buffer. The padding keeps the vectors in different cache sets. The copy of a
# column's dual is -inf while the column is visited, which excludes it from later sweeps.
_X, _Y, _X_WEIGHT, _DUAL, _KEY, _TAG, _COSTS = (unsigned(k * (_VECTOR_SIZE + 72)) for k in range(7))
# A column's tag is its index, plus _VECTOR_SIZE if it is saturated. It replaces the low bits of
# the column's key, so that one integer minimum is an argmin in which free columns win ties.
_TAG_MASK = 2 * _VECTOR_SIZE - 1
_MAGNITUDE_MASK = (1 << 63) - 1


def allocate_buffer() -> FloatArray:
    """Allocate the buffer, aligned to a 64-byte cache line so that no SIMD load spans two."""
    buffer = np.empty(int(_COSTS) + _MAX_COLUMNS**2 + 8)
    return buffer[-buffer.ctypes.data % 64 // buffer.itemsize :]


@jit_inline
def _get_padded_width(state: SolverState) -> int:
    """Return the number of columns, rounded up to a multiple of 16."""
    return unsigned((state.column_stop - state.column_start + 15) & _MAX_COLUMNS)


@jit_inline
def is_applicable(state: SolverState) -> bool:
    """Return whether the current phase is small enough for the dense search."""
    is_w2 = state.order == 2 and state.ground == 2
    max_columns = _MAX_COLUMNS if is_w2 else _MAX_COLUMNS_FOR_OTHER_METRICS
    row_count = state.row_stop - state.row_start
    return 0 < state.column_stop - state.column_start <= max_columns and row_count <= _MAX_COLUMNS


@jit_inline
def load_columns(state: SolverState, nodes: RecordArray[Node], buffer: FloatArray) -> None:
    """Copy the columns into `buffer`, padded with columns that can never be chosen."""
    for k in range(_get_padded_width(state)):
        j = state.column_start + signed(k)
        node = nodes[min(j, state.column_stop - 1)]
        buffer[_X + k], buffer[_Y + k], buffer[_X_WEIGHT + k] = node.x, node.y, node.x_weight
        buffer[_DUAL + k] = node.dual if j < state.column_stop else -math.inf
        _write_tag(buffer, signed(k), node.residual_supply)


@jit_inline
def _write_tag(buffer: FloatArray, k: int, residual_supply: int) -> None:
    tag = np.int64(k + _VECTOR_SIZE * (residual_supply == 0))
    buffer[_TAG + unsigned(k)] = tag.view(np.float64)


@jit_single_use
def _cache_row_costs(
    state: SolverState, row: Node, nodes: RecordArray[Node], buffer: FloatArray
) -> None:
    width = _get_padded_width(state)
    row.edge_start = state.edge_count
    state.edge_count += signed(width)
    x, y, x_weight, start = row.x, row.y, row.x_weight, _COSTS + unsigned(row.edge_start)
    order, ground = state.order, state.ground
    if order == 2 and ground == 2:
        for k in range(width):
            dx, dy = buffer[_X + k] - x, buffer[_Y + k] - y
            weight = x_weight * buffer[_X_WEIGHT + k]
            buffer[start + k] = compute_edge_cost(dx, dy, weight, 2.0, 2.0, math.inf)
    else:
        for j in range(state.column_start, state.column_stop):
            node = nodes[j]
            cutoff = row.diagonal_cost + node.dual
            cost = compute_edge_cost(node.x - x, node.y - y, 1.0, order, ground, cutoff)
            buffer[start + unsigned(j - state.column_start)] = cost
        for j in range(state.column_stop - state.column_start, signed(width)):
            buffer[start + unsigned(j)] = math.inf


@jit_single_use
def _relax_row(state: SolverState, row: Node, offset: float, buffer: FloatArray) -> int:
    """Relax every edge of `row`, and return the tag of the nearest unvisited column."""
    start, minimum = _COSTS + unsigned(row.edge_start), _MAGNITUDE_MASK
    for k in range(_get_padded_width(state)):
        key = min(buffer[_KEY + k], offset + (buffer[start + k] - buffer[_DUAL + k]))
        buffer[_KEY + k] = key + 0.0  # The addition stops LLVM from using a slow masked store.
        bits = int(np.float64(key).view(np.int64))
        # Inverting the magnitude of a negative float makes integers sort as the floats do.
        bits ^= (bits >> 63) & _MAGNITUDE_MASK
        tag = int(np.float64(buffer[_TAG + k]).view(np.int64))
        minimum = min(minimum, (bits & ~_TAG_MASK) | tag)
    return minimum & _TAG_MASK


@jit_single_use
def _find_predecessors(
    state: SolverState,
    nodes: RecordArray[Node],
    arcs: RecordArray[Arc],
    buffer: FloatArray,
    visited_nodes: IntArray,
) -> None:
    """Find the row before each column of the path. Recording it in every sweep is slower."""
    source, j = visited_nodes[0], state.last_column
    if j < 0 and state.last_row != source:
        j = arcs[nodes[state.last_row].predecessor].column
    while j >= 0:
        minimum, predecessor = math.inf, source
        costs_start = _COSTS + unsigned(j - state.column_start)
        for k in range(state.visited_count):
            i = visited_nodes[k]
            if i == j:
                break
            if state.row_start <= i < state.row_stop:
                row = nodes[i]
                reduced_cost = buffer[costs_start + unsigned(row.edge_start)] - nodes[j].dual
                key = row.path_length - row.dual + reduced_cost
                minimum, predecessor = min(minimum, key), i if key < minimum else predecessor
        nodes[j].predecessor = predecessor
        if j == state.last_column:
            state.last_row = predecessor
        j = -1 if predecessor == source else arcs[nodes[predecessor].predecessor].column


@jit_inline
def find_augmenting_path(
    state: SolverState,
    nodes: RecordArray[Node],
    arcs: RecordArray[Arc],
    buffer: FloatArray,
    visited_nodes: IntArray,
) -> None:
    """Find the shortest path from row ``visited_nodes[0]`` to a free column or the diagonal."""
    for k in range(_get_padded_width(state)):
        buffer[_KEY + k] = math.inf
    scanned_count = 0
    while True:
        # If the last column added no new row, relax the source again to find the next column.
        has_new_row = scanned_count < state.visited_count
        i = visited_nodes[scanned_count if has_new_row else 0]
        scanned_count += has_new_row
        row = nodes[i]
        if row.edge_start < 0:
            _cache_row_costs(state, row, nodes, buffer)
        offset = row.path_length - row.dual
        if offset + row.diagonal_cost < state.best_length:
            state.best_length, state.last_row = offset + row.diagonal_cost, i
        tag = _relax_row(state, row, offset, buffer)
        state.scan_budget -= 1
        if scanned_count < state.visited_count:
            continue
        nearest = unsigned(tag & (_VECTOR_SIZE - 1))
        key, j = buffer[_KEY + nearest], state.column_start + signed(nearest)
        if key >= state.best_length:
            break
        if tag < _VECTOR_SIZE:
            state.best_length, state.last_column = key, j
            break
        buffer[_KEY + nearest], buffer[_DUAL + nearest] = math.inf, -math.inf
        scanned_count += 1
        visit_column(state, nodes, arcs, visited_nodes, j, key)
    _find_predecessors(state, nodes, arcs, buffer, visited_nodes)


@jit_inline
def update_columns(
    state: SolverState, nodes: RecordArray[Node], buffer: FloatArray, visited_nodes: IntArray
) -> None:
    """Copy into `buffer` the duals and the tag that the last augmentation changed."""
    for k in range(state.visited_count):
        j = visited_nodes[k]
        if state.column_start <= j < state.column_stop:
            buffer[_DUAL + unsigned(j - state.column_start)] = nodes[j].dual
    j = state.last_column
    if j >= 0:
        _write_tag(buffer, j - state.column_start, nodes[j].residual_supply)
