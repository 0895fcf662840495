"""The weighted Vietoris–Rips, Čech and alpha filtrations of a power function (Brécheteau, §2.2)."""

import math
from itertools import combinations

import numpy as np
from gudhi import AlphaComplex, SimplexTree

from tdalab._utils.parallel import run_in_blocks
from tdalab._utils.types import BoolArray, FloatArray, IntArray
from tdalab._utils.validation import validate_integer, validate_number
from tdalab.power._minimax import compute_common_times, compute_contact_points
from tdalab.power.function import PowerFunction

MAX_RIPS_SIMPLICES = 30_000_000
MAX_CECH_SIMPLICES = 3_000_000
MAX_ALPHA_DIMENSION = 3


def rips_complex(
    function: PowerFunction, max_dimension: int = 2, max_level: float = math.inf
) -> SimplexTree:
    """Build the filtration in which a simplex appears once its pieces intersect pairwise.

    Parameters
    ----------
    function : PowerFunction
        The pieces, which are the vertices.
    max_dimension : int, default 2
        The highest dimension of a simplex. Homology is correct in the degrees below it.
    max_level : float, default inf
        Later simplices are omitted.

    Returns
    -------
    gudhi.SimplexTree
        The filtration. For its diagram, use `compute_diagram`.

    References
    ----------
    Brécheteau (2020), §2.2 and Proposition 2.

    Examples
    --------
    >>> square = PowerFunction([[0, 0], [2, 0], [2, 2], [0, 2]], [0, 0, 0, 0])
    >>> rips_complex(square).persistence()[0]
    (1, (1.0, 2.0))
    """
    max_dimension = validate_integer(max_dimension, "max_dimension")
    max_level, matrix = validate_number(max_level, "max_level"), function.merge_matrix()
    check_simplex_limit(matrix <= max_level, max_dimension, MAX_RIPS_SIMPLICES)
    tree = SimplexTree.create_from_array(matrix, max_filtration=max_level)
    tree.expansion(max_dimension)
    return tree


def cech_complex(
    function: PowerFunction, max_level: float = math.inf, *, max_dimension: int = 2
) -> SimplexTree:
    """Build the nerve of the pieces: a simplex appears once its pieces share a point.

    Parameters
    ----------
    function : PowerFunction
        The pieces, which are the vertices.
    max_level : float, default inf
        Later simplices are omitted.
    max_dimension : int, default 2
        The highest dimension of a simplex. In the degrees below it, the homology is exactly that
        of the sublevel sets of `function`.

    Returns
    -------
    gudhi.SimplexTree
        The filtration. For its diagram, use `compute_diagram`.

    References
    ----------
    Brécheteau (2020), §2.2.

    Examples
    --------
    >>> triangle = PowerFunction([[0, 0], [2, 0], [1, 2]], [0, 0, 0])
    >>> round(cech_complex(triangle).filtration([0, 1, 2]), 6)
    1.5625
    """
    max_dimension = validate_integer(max_dimension, "max_dimension")
    max_level, matrix = validate_number(max_level, "max_level"), function.merge_matrix()
    check_simplex_limit(matrix <= max_level, max_dimension, MAX_CECH_SIMPLICES)
    tree = SimplexTree.create_from_array(matrix, max_filtration=max_level)
    successors = np.triu(matrix <= max_level, 1)
    simplices = np.argwhere(successors)
    for _ in range(2, max_dimension + 1):
        # Extend each simplex by every later vertex that is adjacent to all of its vertices.
        rows, vertices = np.nonzero(successors[simplices].all(axis=1))
        simplices = np.column_stack([simplices[rows], vertices])
        times = _compute_cech_times(function, matrix, simplices)
        simplices, times = simplices[times <= max_level], times[times <= max_level]
        tree.insert_batch(simplices.T, times)
    return tree


def _compute_cech_times(
    function: PowerFunction, matrix: FloatArray, simplices: IntArray
) -> FloatArray:
    ellipsoids = function.as_ellipsoids()
    precisions = np.linalg.inv(np.asarray(ellipsoids.covariances))
    # No simplex precedes its last edge. Most appear with it, as an obtuse triangle does, and only
    # the others need the solver.
    edges = simplices[:, list(combinations(range(simplices.shape[1]), 2))]
    last_edges = edges[np.arange(len(edges)), matrix[edges[..., 0], edges[..., 1]].argmax(axis=1)]
    times = matrix[*last_edges.T]
    contacts = compute_contact_points(ellipsoids, last_edges)

    def solve_block(block: slice) -> None:
        rows = simplices[block]
        offsets = contacts[block, None] - function.centers[rows]
        values = np.vecdot(offsets, np.matvec(precisions[rows], offsets)) + function.weights[rows]
        is_in_edge = (rows[..., None] == last_edges[block, None]).any(axis=2)
        is_later = ((values > times[block, None]) & ~is_in_edge).any(axis=1)
        # The solver converges from below.
        solved = compute_common_times(function, precisions, rows[is_later])
        times[block][is_later] = np.maximum(times[block][is_later], solved)

    run_in_blocks(solve_block, len(simplices), 1000 + 50 * function.n_dims**3, "Čech simplices")
    return times


def has_alpha_complex(function: PowerFunction) -> bool:
    """Return whether `function` is made of balls in at most three dimensions."""
    return function.covariances is None and function.n_dims <= MAX_ALPHA_DIMENSION


def build_alpha_complex(function: PowerFunction) -> SimplexTree:
    """Return the nerve of the balls clipped to their Voronoi cells, which has Čech's diagrams."""
    # gudhi's power distance is ‖x − m‖² − weight.
    return AlphaComplex(points=function.centers, weights=-function.weights).create_simplex_tree()


def count_simplices(adjacency: BoolArray, max_dimension: int) -> int:
    """Return an upper bound on the number of simplices in the flag complex of a graph."""
    degrees = np.triu(adjacency, 1).sum(axis=1).tolist()
    return sum(math.comb(count, size) for count in degrees for size in range(1, max_dimension + 1))


def check_simplex_limit(adjacency: BoolArray, max_dimension: int, limit: int) -> None:
    """Raise an error if the flag complex of a graph could have more than `limit` simplices."""
    if (n_simplices := count_simplices(adjacency, max_dimension)) > limit:
        raise ValueError(
            f"This complex could have {n_simplices:,} simplices, above the limit of {limit:,}: "
            "use fewer pieces, or set max_level."
        )
