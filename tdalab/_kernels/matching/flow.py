"""The matching as a flow on arcs, and its update along a shortest augmenting path."""

import math

from tdalab._kernels.matching.decorators import jit_inline
from tdalab._kernels.matching.state import Arc, Node, RecordArray, SolverState
from tdalab._utils.types import IntArray

MIN_BOX_SIZE = 16


@jit_inline
def transpose_problem(state: SolverState, nodes: RecordArray[Node], arcs: RecordArray[Arc]) -> None:
    """Exchange rows and columns, clear the cached edges, and rebuild the linked lists of arcs."""
    state.row_start, state.column_start = state.column_start, state.row_start
    state.row_stop, state.column_stop = state.column_stop, state.row_stop
    column_count = state.column_stop - state.column_start
    state.box_size = max(MIN_BOX_SIZE, int(math.sqrt(column_count) / 3))
    state.box_count = (column_count + state.box_size - 1) // state.box_size
    state.box_age, state.edge_count, state.first_free_arc = column_count, 0, -1
    for i in range(state.row_start, state.row_stop):
        nodes[i].edge_start = -1
    for j in range(state.column_start, state.column_stop):
        nodes[j].first_arc = -1
    for k in range(state.arc_count):
        arc = arcs[k]
        if arc.flow == 0:
            arc.next_arc, state.first_free_arc = state.first_free_arc, k
        else:
            arc.row, arc.column = arc.column, arc.row
            arc.next_arc, nodes[arc.column].first_arc = nodes[arc.column].first_arc, k


@jit_inline
def visit_column(
    state: SolverState,
    nodes: RecordArray[Node],
    arcs: RecordArray[Arc],
    visited_nodes: IntArray,
    j: int,
    path_length: float,
) -> None:
    """Append the saturated column `j` to `visited_nodes`, followed by its unvisited rows."""
    nodes[j].path_length, nodes[j].key = path_length, -math.inf
    visited_nodes[state.visited_count] = j
    state.visited_count += 1
    k = nodes[j].first_arc
    while k >= 0:
        row = nodes[arcs[k].row]
        if row.path_length == math.inf:
            row.path_length, row.predecessor = path_length, k
            visited_nodes[state.visited_count] = arcs[k].row
            state.visited_count += 1
        k = arcs[k].next_arc


@jit_inline
def update_duals(state: SolverState, nodes: RecordArray[Node], visited_nodes: IntArray) -> None:
    """Make the edges of the shortest path tight, and reset the visited nodes."""
    max_dual = state.max_dual
    for k in range(state.visited_count):
        node = nodes[visited_nodes[k]]
        slack = state.best_length - node.path_length
        is_row = state.row_start <= visited_nodes[k] < state.row_stop
        node.dual += slack if is_row else -max(slack, 0.0)
        node.key = node.path_length = math.inf
        max_dual = max(max_dual, abs(slack))
    state.max_dual = max_dual
    if state.last_column < 0:
        nodes[state.last_row].dual = nodes[state.last_row].diagonal_cost


@jit_inline
def _add_flow(
    state: SolverState, column: Node, arcs: RecordArray[Arc], i: int, j: int, amount: int
) -> None:
    """Add `amount` to the flow from row `i` to column `j`, creating or freeing their arc."""
    previous, k = -1, column.first_arc
    while k >= 0 and arcs[k].row != i:
        previous, k = k, arcs[k].next_arc
    if k < 0:
        k = state.first_free_arc
        state.first_free_arc = arcs[k].next_arc
        arcs[k].row, arcs[k].column, arcs[k].next_arc = i, j, column.first_arc
        column.first_arc = k
    arcs[k].flow += amount
    if arcs[k].flow == 0:
        if previous < 0:
            column.first_arc = arcs[k].next_arc
        else:
            arcs[previous].next_arc = arcs[k].next_arc
        arcs[k].next_arc, state.first_free_arc = state.first_free_arc, k


@jit_inline
def augment_flow(
    state: SolverState, nodes: RecordArray[Node], arcs: RecordArray[Arc], source: int
) -> None:
    """Push the maximum flow along the path that the last search found from row `source`."""
    row, column = state.last_row, state.last_column
    amount = nodes[source].residual_supply
    if column >= 0:
        amount = min(amount, nodes[column].residual_supply)
    i = row
    while i != source:
        arc = arcs[nodes[i].predecessor]
        amount, i = min(amount, arc.flow), nodes[arc.column].predecessor
    nodes[source].residual_supply -= amount
    if column < 0:
        nodes[row].residual_supply += amount
    else:
        nodes[column].residual_supply -= amount
    while True:
        if column >= 0:
            _add_flow(state, nodes[column], arcs, row, column, amount)
        if row == source:
            return
        column = arcs[nodes[row].predecessor].column
        _add_flow(state, nodes[column], arcs, row, column, -amount)
        row = nodes[column].predecessor
