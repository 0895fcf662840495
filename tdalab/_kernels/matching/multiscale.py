"""The main loop of the matcher for a finite order: attempts, levels, phases and searches.

Good initial duals keep augmenting paths short. Every fourth point along the Hilbert curve is a
stratified sample, so the optimal duals of the two samples initialise the next finer level.
"""

import math

import numpy as np

from tdalab._kernels.matching import dense_search, sparse_search
from tdalab._kernels.matching.candidates import BOX_FIELD_COUNT
from tdalab._kernels.matching.decorators import jit_inline, jit_single_use, jit_without_allocation
from tdalab._kernels.matching.flow import (
    MIN_BOX_SIZE,
    augment_flow,
    transpose_problem,
    update_duals,
)
from tdalab._kernels.matching.geometry import compute_power, measure_bars, round_to_power_of_two
from tdalab._kernels.matching.nodes import copy_pair, extract_matching, load_nodes, measure_matching
from tdalab._kernels.matching.state import (
    Arc,
    CandidateEdge,
    HeapEntry,
    Node,
    SolverState,
    Workspace,
    allocate_records,
)
from tdalab._utils.parallel import CANCEL_FLAG, PERCENT_DONE
from tdalab._utils.types import FloatArray, IntArray

# Small pairs and warm starts first try the finest level alone, with a budget of row scans.
_MAX_DIRECT_SIZE, _DIRECT_SCANS_PER_POINT = 160, 6
_UNLIMITED_SCANS = 1 << 60
_MAX_COARSEST_SIZE = 64
_MAX_CANDIDATE_EDGES = 1 << 23
# Costs, in the solver's units, stay within this factor of 1, far from overflow and underflow.
_MAX_COST = 1e200
# Rounding errors are relative to the largest dual, and with rotated coordinates to the longest bar.
_MAX_DUAL_TO_COST_RATIO, _MAX_BAR_TO_DISTANCE_RATIO = 1e3, 1e6
# The phases of a level. The first only computes the second diagram's duals, from the first
# diagram's duals at the previous level. In the other two, each diagram in turn is the rows.
_INTERPOLATE_DUALS, _ASSIGN_FIRST, _ASSIGN_SECOND = range(3)


def allocate_workspace(size: int) -> Workspace:
    """Allocate the memory for a pair of diagrams with at most `size` points in total."""
    size += 2
    edge_count = min(128 * size, _MAX_CANDIDATE_EDGES) + size
    states = allocate_records(SolverState, 1)
    states[0].search_id = 0
    return Workspace(
        states=states,
        points=np.empty((size, 3)),
        nodes=allocate_records(Node, size),
        arcs=allocate_records(Arc, size),
        visited_nodes=np.empty(size, np.int64),
        dense_buffer=dense_search.allocate_buffer(),
        candidate_edges=allocate_records(CandidateEdge, edge_count),
        boxes=np.zeros((BOX_FIELD_COUNT, size // MIN_BOX_SIZE + 1)),
        heap=allocate_records(HeapEntry, size),
    )


@jit_without_allocation
def match_pairs(
    points: FloatArray,
    offsets: IntArray,
    pairs: IntArray,
    order: float,
    ground: float,
    is_warm: bool,
    token: IntArray,
    workspace: Workspace,
    distances: FloatArray,
    partners: IntArray,
    lengths: FloatArray,
    duals: FloatArray,
) -> None:
    """Write the fields of a `Solution`. If `is_warm`, then `duals` holds the initial duals.

    Costs can span more digits than a float has, at a high order or beside a huge bar. The matching
    of an inaccurate attempt is still an upper bound, and no optimal matching has an edge that
    costs more. So the next attempt caps the diagonal costs, and with them the duals, at that bound.
    """
    state, start = workspace.states[0], 0
    state.order, state.ground = order, ground
    for k in range(len(pairs)):
        copy_pair(state, points, offsets, pairs[k], workspace.points)
        typical_bar, state.longest_bar = measure_bars(workspace.points, state.total_size)
        state.is_warm, upper_bound = is_warm, math.inf
        while True:
            _start_attempt(state, typical_bar, upper_bound)
            _solve_levels(state, workspace, duals[start:], token)
            extract_matching(
                state, workspace.nodes, workspace.arcs, partners[start:], duals[start:]
            )
            distance = measure_matching(state, workspace.points, partners[start:], lengths[start:])
            if token[CANCEL_FLAG]:
                return
            if not 0 < distance < upper_bound or _is_accurate(state, distance):
                break
            state.is_warm, upper_bound = True, distance
        distances[k] = distance
        start += state.total_size


@jit_inline
def _start_attempt(state: SolverState, typical_bar: float, upper_bound: float) -> None:
    """Choose the coordinates and the cap on costs, given an `upper_bound` on the distance."""
    scale = upper_bound if upper_bound < math.inf else typical_bar
    state.unit = round_to_power_of_two(max(scale, 1e-280 * state.longest_bar))
    state.is_rotated = state.ground == 2 and _is_rotation_allowed(state, upper_bound)
    state.max_diagonal_cost = min(2 * _convert_to_cost(state, upper_bound), _MAX_COST)


@jit_inline
def _is_accurate(state: SolverState, distance: float) -> bool:
    """Return whether rounding errors in the last attempt were negligible beside `distance`."""
    cost = _convert_to_cost(state, distance)
    return (
        1 / _MAX_COST < cost < _MAX_COST / 2
        and state.max_dual <= _MAX_DUAL_TO_COST_RATIO * cost
        and (not state.is_rotated or _is_rotation_allowed(state, distance))
    )


@jit_inline
def _is_rotation_allowed(state: SolverState, distance: float) -> bool:
    """Rotation rounds away the birth of a huge bar, but x weights are defined only after it."""
    return state.has_x_weights or state.longest_bar <= _MAX_BAR_TO_DISTANCE_RATIO * distance


@jit_inline
def _convert_to_cost(state: SolverState, distance: float) -> float:
    length_unit = state.unit * (math.sqrt(2) if state.is_rotated else 1.0)
    return compute_power(distance / length_unit, state.order)


@jit_single_use
def _solve_levels(
    state: SolverState, workspace: Workspace, duals: FloatArray, token: IntArray
) -> None:
    """Solve the finest level directly if that is within budget, and otherwise coarse to fine."""
    smaller_size = min(state.first_size, state.total_size - state.first_size)
    larger_size, max_stride = state.total_size - smaller_size, 1
    while larger_size > max_stride * _MAX_COARSEST_SIZE and smaller_size >= max_stride * 8:
        max_stride *= 4
    is_direct = state.is_warm or state.total_size <= _MAX_DIRECT_SIZE
    state.stride, state.coarse_stop = 1 if is_direct else max_stride, 0
    state.scan_budget = _UNLIMITED_SCANS
    if is_direct and max_stride > 1:
        state.scan_budget = _DIRECT_SCANS_PER_POINT * state.total_size
    while state.stride > 0:
        state.max_dual = 0.0
        for phase in range(3):
            _start_phase(state, workspace, phase, duals)
            if phase != _INTERPOLATE_DUALS or state.coarse_stop > 0:
                _run_phase(state, workspace, phase, token)
        state.stride, state.coarse_stop = state.stride // 4, state.column_stop
        if state.scan_budget < 0:
            state.stride, state.coarse_stop = max_stride, 0
            state.is_warm, state.scan_budget = False, _UNLIMITED_SCANS


@jit_inline
def _start_phase(state: SolverState, workspace: Workspace, phase: int, duals: FloatArray) -> None:
    """Make the previous rows the columns, and the other diagram the rows, loading it if needed."""
    nodes, first_size, total_size = workspace.nodes, state.first_size, state.total_size
    if phase != _ASSIGN_SECOND:
        start, stop = (0, first_size) if phase == _ASSIGN_FIRST else (first_size, total_size)
        state.column_start = start
        state.column_stop = load_nodes(state, nodes, workspace.points, start, stop)
        state.arc_count = min(first_size, total_size - first_size) // state.stride + 2
        for k in range(state.arc_count):
            workspace.arcs[k].flow = 0
    if phase == _INTERPOLATE_DUALS:
        state.row_start, state.row_stop = 0, state.coarse_stop
        for i in range(state.coarse_stop):
            nodes[i].residual_supply = 1
        cost_unit = compute_power(state.unit, state.order)
        for j in range(first_size, state.column_stop if state.is_warm else first_size):
            dual = duals[nodes[j].point_index] / cost_unit
            if abs(dual) < state.max_diagonal_cost:
                nodes[j].dual = min(dual, nodes[j].diagonal_cost)
    transpose_problem(state, nodes, workspace.arcs)


@jit_single_use
def _run_phase(state: SolverState, workspace: Workspace, phase: int, token: IntArray) -> None:
    """Augment from each row until it has no residual supply or its dual is its diagonal cost."""
    nodes, arcs, visited_nodes = workspace.nodes, workspace.arcs, workspace.visited_nodes
    buffer, edges = workspace.dense_buffer, workspace.candidate_edges
    is_dense = dense_search.is_applicable(state)
    if is_dense:
        dense_search.load_columns(state, nodes, buffer)
    # Rows are permuted by Fibonacci hashing. In Hilbert order, each would displace its neighbour.
    modulus = 1
    while modulus < state.row_stop - state.row_start:
        modulus *= 2
    multiplier = int(0.618034 * modulus) | 1
    for step in range(modulus):
        i = state.row_start + (step * multiplier & (modulus - 1))
        if state.stride == 1 and step & 1023 == 1023:
            token[PERCENT_DONE] = 33 * (phase * modulus + step) // modulus
        if i >= state.row_stop:
            continue
        row = nodes[i]
        while row.residual_supply > 0 and row.dual < row.diagonal_cost:
            if state.scan_budget < 0 or token[CANCEL_FLAG]:
                return
            visited_nodes[0], row.path_length, state.visited_count = i, 0.0, 1
            state.best_length, state.last_row, state.last_column = math.inf, i, -1
            if is_dense:
                dense_search.find_augmenting_path(state, nodes, arcs, buffer, visited_nodes)
            else:
                sparse_search.find_augmenting_path(
                    state, nodes, arcs, edges, workspace.boxes, workspace.heap, visited_nodes
                )
            update_duals(state, nodes, visited_nodes)
            if phase == _INTERPOLATE_DUALS:
                break
            augment_flow(state, nodes, arcs, i)
            if is_dense:
                dense_search.update_columns(state, nodes, buffer, visited_nodes)
