"""The record types of the matcher. Each class declares the fields of a NumPy structured dtype."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple, Protocol, cast, get_type_hints

import numpy as np

from tdalab._utils.types import FloatArray, IntArray

# An unsigned index saves numba's test for a negative one, which would prevent vectorisation.
unsigned = cast(Callable[[int], int], np.uint64)
signed = cast(Callable[[int], int], np.int64)


class RecordArray[Record](Protocol):
    """A structured array. Its elements are views, so assigning to a field modifies the array."""

    def __getitem__(self, index: int, /) -> Record: ...

    def __len__(self) -> int: ...


class Node:
    """A distinct point of a diagram."""

    dual: float
    key: float  # Tentative path length in a search; -inf once the column is visited.
    x: float
    y: float
    x_weight: float  # Factor of squared differences in x. It is 1 except in an exchange step.
    diagonal_cost: float
    candidate_limit: float  # Rows: every column that is no candidate has a higher reduced cost.
    path_length: float  # Distance from the source of a search; inf until the node is visited.
    residual_supply: int  # Number of copies of the point that have no partner.
    heap_index: int
    predecessor: int  # On the shortest path: the row before a column, or the arc before a row.
    first_arc: int  # Columns: head of the linked list of arcs, or -1.
    edge_start: int  # Rows: range of the row's cached edges; edge_start is -1 if there are none.
    edge_stop: int
    point_index: int  # Index of the first copy of the point.


class Arc:
    """A number of copies of a row that are matched to copies of a column."""

    row: int
    column: int
    flow: int
    next_arc: int  # Next arc of the same column, or of the free list; -1 at the end.


class CandidateEdge:
    """A column that a row of the sparse search may be matched to."""

    cost: float
    column: int


class HeapEntry:
    """An entry of the sparse search's binary heap."""

    key: float
    node: int


class SolverState:
    """The scalar state of one matching. Rows and columns are two ranges of one array of nodes."""

    # The problem.
    order: float
    ground: float
    first_size: int  # Number of points in the first diagram.
    total_size: int  # Number of points in both diagrams.
    longest_bar: float
    has_x_weights: bool
    # The current attempt.
    unit: float  # Power of two by which coordinates are divided.
    is_rotated: bool  # Whether (x, y) is (midpoint, half-length) rather than (birth, death).
    max_diagonal_cost: float
    max_dual: float  # Largest magnitude of a dual or a dual update at the current level.
    is_warm: bool  # Whether duals from an earlier matching are used.
    scan_budget: int  # Number of row scans left before the direct solve is abandoned.
    # The current level and phase.
    stride: int  # The level holds every stride-th point.
    coarse_stop: int  # End of the first diagram's nodes at the previous level, or 0.
    row_start: int
    row_stop: int
    column_start: int
    column_stop: int
    arc_count: int
    first_free_arc: int
    edge_count: int  # Number of cached edge costs in use.
    box_size: int  # Number of consecutive columns in one bounding box.
    box_count: int
    box_age: int  # Number of queries since the bounding boxes were computed.
    # The current search.
    search_id: int  # Differs from that of every earlier search in this workspace.
    visited_count: int
    best_length: float  # Length of the shortest augmenting path so far.
    last_row: int  # Last edge of that path. A last_column of -1 is the diagonal.
    last_column: int


class Workspace(NamedTuple):
    """The memory for one pair of diagrams. The last three arrays serve the sparse search."""

    states: RecordArray[SolverState]
    points: FloatArray
    nodes: RecordArray[Node]
    arcs: RecordArray[Arc]
    visited_nodes: IntArray
    dense_buffer: FloatArray
    candidate_edges: RecordArray[CandidateEdge]
    boxes: FloatArray
    heap: RecordArray[HeapEntry]


def allocate_records[Record](record_type: type[Record], size: int) -> RecordArray[Record]:
    """Return an uninitialised structured array with the fields that `record_type` declares."""
    return np.empty(size, _make_dtype(cast(type, record_type)))


@cache
def _make_dtype(record_type: type) -> np.dtype:
    # np.record gives attribute access to the fields in plain Python, as numba does when compiling.
    return np.dtype((np.record, np.dtype(list(get_type_hints(record_type).items()), align=True)))
