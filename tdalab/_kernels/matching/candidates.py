"""Candidate edges: the columns of lowest reduced cost for one row, found by bounding boxes.

Each box bounds ``state.box_size`` columns that are consecutive on the Hilbert curve.
"""

import math

from tdalab._kernels.matching.decorators import jit_inline, jit_single_use
from tdalab._kernels.matching.geometry import compute_edge_cost
from tdalab._kernels.matching.state import (
    CandidateEdge,
    Node,
    RecordArray,
    SolverState,
    signed,
    unsigned,
)
from tdalab._utils.jit import jit_helper
from tdalab._utils.types import FloatArray

_TARGET_CANDIDATE_COUNT = 32
BOX_FIELD_COUNT = 8
_MIN_X, _MAX_X, _MIN_Y, _MAX_Y, _MIN_X_WEIGHT, _MAX_DUAL, _LOWER_BOUND = range(7)
_EXHAUSTED_IN = 7  # The search_id of the last search that visited all columns of the box.


@jit_single_use
def _compute_boxes(state: SolverState, nodes: RecordArray[Node], boxes: FloatArray) -> None:
    for box in range(state.box_count):
        min_x = min_y = min_x_weight = math.inf
        max_x = max_y = max_dual = -math.inf
        start = state.column_start + box * state.box_size
        for j in range(start, min(start + state.box_size, state.column_stop)):
            node = nodes[j]
            min_x, max_x = min(min_x, node.x), max(max_x, node.x)
            min_y, max_y = min(min_y, node.y), max(max_y, node.y)
            min_x_weight, max_dual = min(min_x_weight, node.x_weight), max(max_dual, node.dual)
        boxes[_MIN_X, box], boxes[_MAX_X, box] = min_x, max_x
        boxes[_MIN_Y, box], boxes[_MAX_Y, box] = min_y, max_y
        boxes[_MIN_X_WEIGHT, box], boxes[_MAX_DUAL, box] = min_x_weight, max_dual
    state.box_age = 0


@jit_inline
def _bound_reduced_costs(
    state: SolverState, row: Node, nodes: RecordArray[Node], boxes: FloatArray
) -> int:
    """Write a lower bound on the reduced costs in each box, and return the box of the lowest."""
    state.box_age += 1
    if state.box_age * 64 >= state.column_stop - state.column_start:
        _compute_boxes(state, nodes, boxes)
    x, y, x_weight, order, ground = row.x, row.y, row.x_weight, state.order, state.ground
    best_box, best_bound = 0, math.inf
    for box in range(state.box_count):
        dx = max(max(boxes[_MIN_X, box] - x, x - boxes[_MAX_X, box]), 0.0)
        dy = max(max(boxes[_MIN_Y, box] - y, y - boxes[_MAX_Y, box]), 0.0)
        weight = x_weight * boxes[_MIN_X_WEIGHT, box]
        bound = compute_edge_cost(dx, dy, weight, order, ground, -math.inf) - boxes[_MAX_DUAL, box]
        boxes[_LOWER_BOUND, box] = bound
        if bound < best_bound:
            best_box, best_bound = box, bound
    return best_box


@jit_inline
def _prune_candidates(
    row: Node, nodes: RecordArray[Node], edges: RecordArray[CandidateEdge], min_limit: float
) -> bool:
    """Lower the row's limit to the mean of its reduced costs above `min_limit`, if most are.

    Return whether any candidate was removed.
    """
    total, count, minimum = 0.0, 0, row.candidate_limit
    for k in range(unsigned(row.edge_start), unsigned(row.edge_stop)):
        reduced_cost = edges[k].cost - nodes[unsigned(edges[k].column)].dual
        total += reduced_cost if reduced_cost > min_limit else 0.0
        minimum = min(minimum, reduced_cost if reduced_cost > min_limit else math.inf)
        count += reduced_cost > min_limit
    if 2 * count <= row.edge_stop - row.edge_start + _TARGET_CANDIDATE_COUNT // 2:
        return False
    limit, stop = min(row.candidate_limit, max(total / count, minimum)), unsigned(row.edge_start)
    for k in range(unsigned(row.edge_start), unsigned(row.edge_stop)):
        cost, column = edges[k].cost, edges[k].column
        edges[stop].cost, edges[stop].column = cost, column
        stop += unsigned(cost - nodes[unsigned(column)].dual <= limit)
    is_shorter = signed(stop) < row.edge_stop
    row.edge_stop, row.candidate_limit = stop, limit
    return is_shorter


@jit_single_use
def _append_box_candidates(
    state: SolverState,
    row: Node,
    nodes: RecordArray[Node],
    edges: RecordArray[CandidateEdge],
    box: int,
) -> None:
    x, y, x_weight, limit = row.x, row.y, row.x_weight, row.candidate_limit
    order, ground = state.order, state.ground
    start, stop = state.column_start + box * state.box_size, unsigned(row.edge_stop)
    for j in range(unsigned(start), unsigned(min(start + state.box_size, state.column_stop))):
        node = nodes[j]
        weight = x_weight * node.x_weight
        cost = compute_edge_cost(node.x - x, node.y - y, weight, order, ground, limit + node.dual)
        edges[stop].cost, edges[stop].column = cost, j
        stop += unsigned(cost - node.dual <= limit)
    row.edge_stop = stop


@jit_inline
def find_candidate_edges(
    state: SolverState,
    row: Node,
    nodes: RecordArray[Node],
    edges: RecordArray[CandidateEdge],
    boxes: FloatArray,
    min_limit: float,
) -> None:
    """Give `row` new candidates: all columns of reduced cost up to `min_limit`, and a few more."""
    if state.edge_count + state.column_stop - state.column_start >= len(edges):
        # The buffer is full. Discard all candidates, which are recomputed on demand.
        state.edge_count = 0
        for i in range(state.row_start, state.row_stop):
            nodes[i].edge_start = -1
    best_box = _bound_reduced_costs(state, row, nodes, boxes)
    row.edge_start = row.edge_stop = state.edge_count
    row.candidate_limit, max_count = row.diagonal_cost, _TARGET_CANDIDATE_COUNT
    for step in range(2 * state.box_count):
        box = _get_nearby_box(best_box, step)
        if 0 <= box < state.box_count and boxes[_LOWER_BOUND, box] <= row.candidate_limit:
            _append_box_candidates(state, row, nodes, edges, box)
            while row.edge_stop - row.edge_start > max_count:
                if not _prune_candidates(row, nodes, edges, min_limit):
                    max_count = 2 * (row.edge_stop - row.edge_start)
    state.edge_count = row.edge_stop


@jit_helper
def find_nearest_improvable_column(
    state: SolverState, row: Node, nodes: RecordArray[Node], boxes: FloatArray, min_key: float
) -> tuple[int, float]:
    """Return the column whose key an edge of `row` lowers to the least value, and that value.

    The column is -1 if no such key is below ``state.best_length``. The scan stops early at a key
    below `min_key`.
    """
    offset, nearest, nearest_key = row.path_length - row.dual, -1, state.best_length
    best_box = _bound_reduced_costs(state, row, nodes, boxes)
    for step in range(2 * state.box_count):
        box = _get_nearby_box(best_box, step)
        if not 0 <= box < state.box_count or offset + boxes[_LOWER_BOUND, box] >= nearest_key:
            continue
        if boxes[_EXHAUSTED_IN, box] == state.search_id:
            continue
        start, is_exhausted = state.column_start + box * state.box_size, True
        for j in range(start, min(start + state.box_size, state.column_stop)):
            node = nodes[j]
            dx, dy, weight = node.x - row.x, node.y - row.y, row.x_weight * node.x_weight
            cost = compute_edge_cost(dx, dy, weight, state.order, state.ground, math.inf)
            key = offset + (cost - node.dual)
            if key < min(nearest_key, node.key):
                nearest, nearest_key = j, key
            is_exhausted &= node.key == -math.inf
        if is_exhausted:
            boxes[_EXHAUSTED_IN, box] = state.search_id
        if nearest >= 0 and nearest_key < min_key:
            break
    return nearest, nearest_key


@jit_inline
def _get_nearby_box(center: int, step: int) -> int:
    """Enumerate the boxes outwards from `center`, so that good columns are found early."""
    return center + (step + 1) // 2 if step & 1 else center - step // 2
