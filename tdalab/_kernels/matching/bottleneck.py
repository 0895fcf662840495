"""The bottleneck matching, by bisection on the length of its longest edge.

A threshold is feasible if every point that is further than that from the diagonal has a partner
within it. Each diagram's points are covered by depth-first augmenting paths with lookahead (Pothen
and Fan 1990), which never uncover a point of the other diagram that needs a partner. No graph is
stored: edges are found through bounding boxes of consecutive points.
"""

import math

import numpy as np

from tdalab._kernels.matching.decorators import jit_inline, jit_single_use, jit_without_allocation
from tdalab._kernels.matching.geometry import compute_norm, measure_bars, round_to_power_of_two
from tdalab._kernels.matching.state import RecordArray, allocate_records
from tdalab._utils.parallel import CANCEL_FLAG, PERCENT_DONE
from tdalab._utils.types import FloatArray, IntArray

_BOX_SIZE = 32
_PREVIOUS_FLOAT = 1 - 2.0**-53  # Multiplying by this gives the next smaller float.
# A column is free if it has no partner that needs it, so that an augmenting path may end there.
_FREE, _MATCHED, _VISITED = range(3)


class _Vertex:
    x: float
    y: float
    diagonal_distance: float
    edge_length: float  # Distance to the partner, if there is one.
    status: int  # Columns: _FREE, _MATCHED or _VISITED in the current phase.
    partner: int
    predecessor: int  # Rows: the previous row on the depth-first path, or -1.
    needs_lookahead: bool  # Rows: false once a search for a free column has failed.


class _Box:
    min_x: float
    max_x: float
    min_y: float
    max_y: float
    free_count: int
    matched_count: int


class _SearchState:
    ground: float
    threshold: float
    row_start: int
    row_stop: int
    column_start: int
    column_stop: int
    box_count: int
    is_reversed: bool  # The scan direction alternates between phases.


def match_bottleneck(
    first: FloatArray,
    second: FloatArray,
    ground: float,
    token: IntArray,
    partners: IntArray,
    lengths: FloatArray,
) -> None:
    """Write `partners` and `lengths` for one pair of diagrams, as in a `Solution`."""
    points = np.concatenate([first, second])
    states, vertices = allocate_records(_SearchState, 1), allocate_records(_Vertex, len(points))
    boxes = allocate_records(_Box, len(points) // _BOX_SIZE + 1)
    _bisect_threshold(points, len(first), ground, token, states, vertices, boxes, partners, lengths)


@jit_without_allocation
def _bisect_threshold(
    points: FloatArray,
    first_size: int,
    ground: float,
    token: IntArray,
    states: RecordArray[_SearchState],
    vertices: RecordArray[_Vertex],
    boxes: RecordArray[_Box],
    partners: IntArray,
    lengths: FloatArray,
) -> None:
    state, size, unit = states[0], len(vertices), _load_vertices(points, ground, vertices)
    state.ground, lower, upper, is_feasible, is_upper_tested = ground, 0.0, math.inf, True, False
    while not token[CANCEL_FLAG]:
        if is_feasible:
            upper, is_upper_tested = 0.0, False
            for i in range(size):
                vertex = vertices[i]
                length = vertex.diagonal_distance if vertex.partner < 0 else vertex.edge_length
                partners[i], lengths[i], upper = vertex.partner, length * unit, max(upper, length)
        below_upper = upper * _PREVIOUS_FLOAT
        if upper < 1e-300 or lower >= below_upper:
            return
        token[PERCENT_DONE] += (100 - token[PERCENT_DONE]) // 12
        # After a failure, test once whether the best matching so far is already optimal.
        if is_feasible or is_upper_tested:
            state.threshold = min((lower + upper) / 2, below_upper)
        else:
            state.threshold, is_upper_tested = below_upper, True
        for i in range(size):
            if vertices[i].edge_length > state.threshold:
                vertices[i].partner = -1
        for side in range(2):
            state.row_start, state.row_stop = (first_size, size) if side else (0, first_size)
            state.column_start, state.column_stop = (0, first_size) if side else (first_size, size)
            is_feasible = _cover_rows(state, vertices, boxes, token)
            if not is_feasible:
                lower = state.threshold
                break


@jit_inline
def _load_vertices(points: FloatArray, ground: float, vertices: RecordArray[_Vertex]) -> float:
    """Write the vertices in a unit in which no squared length overflows, and return that unit."""
    typical_bar, longest_bar = measure_bars(points, len(points))
    unit = round_to_power_of_two(max(typical_bar, 1e-130 * longest_bar))
    for i in range(len(vertices)):
        vertex = vertices[i]
        vertex.x, vertex.y = points[i, 0] / unit, points[i, 1] / unit
        half_length = (vertex.y - vertex.x) / 2
        vertex.diagonal_distance = compute_norm(half_length, half_length, ground)
        vertex.partner, vertex.edge_length = -1, 0.0
    return unit


@jit_single_use
def _cover_rows(
    state: _SearchState, vertices: RecordArray[_Vertex], boxes: RecordArray[_Box], token: IntArray
) -> bool:
    """Match every row that needs a partner, and return whether that was possible."""
    for i in range(state.row_start, state.row_stop):
        vertices[i].needs_lookahead = True
    state.is_reversed, has_uncovered_row, has_augmented = False, True, True
    while has_uncovered_row and has_augmented and not token[CANCEL_FLAG]:
        state.is_reversed, state.box_count = not state.is_reversed, 0
        has_uncovered_row = has_augmented = False
        for i in range(state.row_start, state.row_stop):
            row = vertices[i]
            if row.partner >= 0 or row.diagonal_distance <= state.threshold or token[CANCEL_FLAG]:
                continue
            if state.box_count == 0:
                _start_phase(state, vertices, boxes)
            if _augment_matching(state, vertices, boxes, i):
                has_augmented = True
                continue
            has_uncovered_row = True
            if not has_augmented:  # No earlier path of this phase blocked the search.
                break
    return not has_uncovered_row and not token[CANCEL_FLAG]


@jit_inline
def _start_phase(
    state: _SearchState, vertices: RecordArray[_Vertex], boxes: RecordArray[_Box]
) -> None:
    """Compute the bounding boxes, and mark every column as free or matched."""
    for start in range(state.column_start, state.column_stop, _BOX_SIZE):
        box = boxes[state.box_count]
        state.box_count += 1
        box.min_x, box.min_y, box.max_x, box.max_y = math.inf, math.inf, -math.inf, -math.inf
        box.free_count = box.matched_count = 0
        for j in range(start, min(start + _BOX_SIZE, state.column_stop)):
            column = vertices[j]
            box.min_x, box.max_x = min(box.min_x, column.x), max(box.max_x, column.x)
            box.min_y, box.max_y = min(box.min_y, column.y), max(box.max_y, column.y)
            i = column.partner
            is_needed = i >= 0 and vertices[i].diagonal_distance > state.threshold
            column.status = _MATCHED if is_needed else _FREE
            box.matched_count += is_needed
            box.free_count += not is_needed


@jit_single_use
def _augment_matching(
    state: _SearchState, vertices: RecordArray[_Vertex], boxes: RecordArray[_Box], source: int
) -> bool:
    """Search depth first from row `source`. If there is a path, augment and return true."""
    i, is_lookahead, j = source, False, -1
    vertices[i].predecessor = -1
    while i >= 0 and not (is_lookahead and j >= 0):
        is_lookahead = vertices[i].needs_lookahead
        j = _visit_column(state, vertices, boxes, vertices[i], is_lookahead)
        if is_lookahead:
            vertices[i].needs_lookahead = j >= 0
        elif j < 0:
            i = vertices[i].predecessor
        else:
            vertices[vertices[j].partner].predecessor, i = i, vertices[j].partner
    has_path = i >= 0
    if has_path and vertices[j].partner >= 0:
        vertices[vertices[j].partner].partner = -1
    while i >= 0:
        row, column = vertices[i], vertices[j]
        length = compute_norm(row.x - column.x, row.y - column.y, state.ground)
        row.edge_length = column.edge_length = length
        row.partner, column.partner, j, i = j, i, row.partner, row.predecessor
    return has_path


@jit_inline
def _visit_column(
    state: _SearchState,
    vertices: RecordArray[_Vertex],
    boxes: RecordArray[_Box],
    row: _Vertex,
    is_lookahead: bool,
) -> int:
    """Mark a column within the threshold of `row` as visited, and return it, or -1.

    A lookahead takes the nearest free column. Otherwise any matched column is taken.
    """
    radius, result, status = state.threshold, -1, _FREE if is_lookahead else _MATCHED
    x, y, ground = row.x, row.y, state.ground
    for k in range(state.box_count):
        index = state.box_count - 1 - k if state.is_reversed else k
        box = boxes[index]
        if (box.free_count if is_lookahead else box.matched_count) == 0:
            continue
        if max(max(box.min_x - x, x - box.max_x), max(box.min_y - y, y - box.max_y)) > radius:
            continue
        start = state.column_start + index * _BOX_SIZE
        for j in range(start, min(start + _BOX_SIZE, state.column_stop)):
            dx, dy = abs(vertices[j].x - x), abs(vertices[j].y - y)
            if (vertices[j].status == status) & (max(dx, dy) <= radius):
                length = compute_norm(dx, dy, ground)
                if length <= radius:
                    radius, result = length * _PREVIOUS_FLOAT, j
        if result >= 0 and not is_lookahead:
            break
    if result >= 0:
        box, vertices[result].status = boxes[(result - state.column_start) // _BOX_SIZE], _VISITED
        box.free_count -= is_lookahead
        box.matched_count -= not is_lookahead
    return result
