"""Conversion of a pair's points to nodes, and of the optimal flow to partners and lengths."""

import math

from tdalab._kernels.matching.decorators import jit_inline
from tdalab._kernels.matching.geometry import (
    compute_edge_cost,
    compute_norm,
    compute_power,
    round_to_power_of_two,
)
from tdalab._kernels.matching.state import Arc, Node, RecordArray, SolverState
from tdalab._utils.types import FloatArray, IntArray


@jit_inline
def copy_pair(
    state: SolverState, points: FloatArray, offsets: IntArray, pair: IntArray, output: FloatArray
) -> None:
    """Concatenate the two diagrams of `pair` in `output`, and record their sizes in `state`."""
    size, state.has_x_weights = 0, False
    for side in range(2):
        state.first_size = size
        for i in range(offsets[pair[side]], offsets[pair[side] + 1]):
            for field in range(3):
                output[size, field] = points[i, field]
            state.has_x_weights |= points[i, 2] != 1
            size += 1
    state.total_size = size


@jit_inline
def load_nodes(
    state: SolverState, nodes: RecordArray[Node], points: FloatArray, start: int, stop: int
) -> int:
    """Write nodes for the current level's sample of ``points[start:stop]``; return their end."""
    end, diagonal_factor = start, compute_norm(0.5, 0.5, state.ground)
    for i in range(start + state.stride // 2, stop, state.stride):
        x, y, x_weight = points[i, 0] / state.unit, points[i, 1] / state.unit, points[i, 2]
        diagonal_distance = (y - x) * diagonal_factor
        if state.is_rotated:  # This divides all lengths by √2, and gives tighter bounding boxes.
            x, y = (x + y) / 2, (y - x) / 2
            diagonal_distance = y
        node = nodes[end - 1]
        if end > start and node.x == x and node.y == y and node.x_weight == x_weight:
            node.residual_supply += 1
            continue
        node, end = nodes[end], end + 1
        node.x, node.y, node.x_weight, node.point_index, node.residual_supply = x, y, x_weight, i, 1
        # The lower bound keeps diagonal_cost above the initial dual, so that every row is searched.
        diagonal_cost = max(compute_power(diagonal_distance, state.order), 1e-300)
        node.diagonal_cost, node.dual = min(diagonal_cost, state.max_diagonal_cost), 0.0
        node.key = node.path_length = math.inf
    return end


@jit_inline
def extract_matching(
    state: SolverState,
    nodes: RecordArray[Node],
    arcs: RecordArray[Arc],
    partners: IntArray,
    duals: FloatArray,
) -> None:
    """Write the partners of all points, and the duals of the second diagram's points."""
    for i in range(state.total_size):
        partners[i] = -1
    j, cost_unit = state.first_size, compute_power(state.unit, state.order)
    for i in range(state.first_size, state.total_size):
        j += j + 1 < state.row_stop and nodes[j + 1].point_index == i
        duals[i] = nodes[j].dual * cost_unit
        state.max_dual = max(state.max_dual, abs(nodes[j].dual))
    for k in range(state.arc_count):
        for _ in range(arcs[k].flow):
            row, column = nodes[arcs[k].row], nodes[arcs[k].column]
            partners[row.point_index] = column.point_index
            partners[column.point_index] = row.point_index
            row.point_index += 1
            column.point_index += 1


@jit_inline
def measure_matching(
    state: SolverState, points: FloatArray, partners: IntArray, lengths: FloatArray
) -> float:
    """Write the length of each point's edge, and return the order-norm of the edge lengths."""
    max_difference, total = 0.0, 0.0
    for i in range(state.total_size):
        dx, dy = _get_edge_vector(points, i, partners[i])
        max_difference = max(max_difference, max(abs(dx), abs(dy)))
    unit = round_to_power_of_two(max_difference)
    for i in range(state.total_size):
        dx, dy = _get_edge_vector(points, i, partners[i])
        dx, dy = dx / unit, dy / unit
        lengths[i] = compute_norm(dx, dy, state.ground) * unit
        if i < state.first_size or partners[i] < 0:
            total += compute_edge_cost(dx, dy, 1.0, state.order, state.ground, math.inf)
    return unit * total ** (1 / state.order)


@jit_inline
def _get_edge_vector(points: FloatArray, i: int, j: int) -> tuple[float, float]:
    if j < 0:
        half_length = (points[i, 1] - points[i, 0]) / 2
        return half_length, -half_length
    return points[j, 0] - points[i, 0], points[j, 1] - points[i, 1]
