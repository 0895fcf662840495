"""Exact optimal matchings between finite persistence diagrams.

Problem
-------
Each point is matched to a point of the other diagram or to the diagonal. This is an assignment
problem in which any row or column may stay unassigned at its ``diagonal_cost``. Its dual is

    maximise Σ fᵢ + Σ gⱼ  subject to  fᵢ + gⱼ ≤ cost(i, j),  fᵢ ≤ diagonal_cost(i),
                                      gⱼ ≤ diagonal_cost(j).

The *reduced cost* of column j for row i is cost(i, j) − gⱼ. Equal points share one *node* with an
integer supply, so the matching is stored as a flow on *arcs*.

Algorithm for a finite order
----------------------------
Successive shortest augmenting paths, as in Jonker and Volgenant (1987). A *phase* runs Dijkstra's
search from each row with residual supply, to a column with residual supply or to the diagonal.
Then the duals are updated and the flow is augmented. One phase with the first diagram as the rows,
and one with the second, reach the optimum from any initial duals.

=================  ================================================================================
`solver`           The Python interface: chooses the algorithm, allocates memory, handles interrupts
`multiscale`       The main loop. The duals of every fourth point warm-start the next finer level.
`nodes`            Converts points to nodes, and the flow to partners and edge lengths
`dense_search`     Dijkstra's search over at most 496 columns, by vectorised sweeps
`sparse_search`    Dijkstra's search with a heap, over the `candidates` of each row only
`flow`             The dual update and the augmentation
`state`            The record types
`bottleneck`       Order inf: bisection on the longest edge
`collinear`        Equal births or equal deaths, at any order: dynamic programming
=================  ================================================================================

Invariants
----------
1. The duals are feasible for every row that has been searched in the current phase.
2. An arc with positive flow is tight: fᵢ + gⱼ = cost(i, j).
3. After its phase, a row with residual supply has fᵢ = diagonal_cost(i). With 1 and 2, this is
   complementary slackness, so the matching is optimal after the second phase.
4. Column duals only decrease during a phase, so reduced costs only increase. A lower bound on
   them, such as a row's ``candidate_limit`` or the bound of a box, stays valid.
5. Between searches, every node has ``key == path_length == inf``.
6. The distance is summed from the edges of the matching, never from the duals. It is accepted only
   if no dual is so large that rounding could have hidden a cheaper matching.

Set ``NUMBA_DISABLE_JIT=1`` to step through all of this in a debugger.
"""

from tdalab._kernels.matching.solver import (
    MAX_UNSORTED_POINTS,
    SINGLE_PAIR,
    Solution,
    solve_pairs,
    sort_along_hilbert_curve,
    stack_diagrams,
)

__all__ = [
    "MAX_UNSORTED_POINTS",
    "SINGLE_PAIR",
    "Solution",
    "solve_pairs",
    "sort_along_hilbert_curve",
    "stack_diagrams",
]
