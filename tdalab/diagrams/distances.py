"""Exact Wasserstein and bottleneck distances between diagrams, and the optimal matchings."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from tdalab._kernels.matching import SINGLE_PAIR, Solution, solve_pairs, stack_diagrams
from tdalab._utils.types import FloatArray, IntArray
from tdalab._utils.validation import validate_n_jobs
from tdalab.diagrams._batches import add_essential_distances, compute_distance_matrix
from tdalab.diagrams._packing import pack_diagrams, prepare_diagram
from tdalab.diagrams._validation import (
    DiagramLike,
    SplitDiagram,
    as_diagram,
    validate_metric,
)

MAX_MATRIX_ENTRIES = 10**9


@dataclass(frozen=True, eq=False)
class Matching:
    """An optimal matching between diagrams a and b, as returned by `match`.

    Attributes
    ----------
    distance : float
        The Wasserstein distance, which is the order-norm of `lengths`.
    pairs : ndarray of shape (k, 2)
        A row of a and a row of b, or -1 for the diagonal. Every row appears once, those of a first
        and in order.
    lengths : ndarray of shape (k,)
        The length of each pair in the ground norm.
    """

    distance: float
    pairs: IntArray
    lengths: FloatArray

    def __repr__(self) -> str:
        matched_count = np.count_nonzero((self.pairs >= 0).all(axis=1))
        return (
            f"Matching(distance={self.distance:.6g}, between points: {matched_count}, "
            f"to the diagonal: {len(self.pairs) - matched_count})"
        )


def wasserstein(
    a: DiagramLike,
    b: DiagramLike,
    order: float = 2,
    ground: float = 2,
    *,
    degree: int | None = None,
) -> float:
    """Compute the exact Wasserstein distance, W = (min Σ ‖x − y‖^order)^(1/order).

    The minimum is over matchings in which any point may be matched to its projection on the
    diagonal: d_p in [1]_. An infinite point is matched only to one of the same type.

    Parameters
    ----------
    a, b : array-like of shape (n, 2) and (m, 2)
        The diagrams, in any format that `as_diagram` reads.
    order : float, default=2
        From 1 to 100, or inf for the length of the longest edge.
    ground : float, default=2
        ‖·‖ is the ℓ^ground norm. At least 1, and possibly inf.
    degree : int, optional
        The homology degree to select, as in `as_diagram`.

    Returns
    -------
    float
        The distance. It is inf if the numbers of infinite points differ.

    References
    ----------
    .. [1] T. Lacombe, M. Cuturi and S. Oudot, "Large Scale computation of Means and Clusters for
       Persistence Diagrams using Optimal Transport", 2018.

    Examples
    --------
    >>> wasserstein([(0, 4), (10, 12)], [(1, 5)])
    2.0
    """
    order, ground = validate_metric(order, ground)
    first, second = prepare_diagram(a, "a", degree), prepare_diagram(b, "b", degree)
    if first.essential_counts != second.essential_counts:
        return math.inf
    return _solve_pair(first, second, order, ground)[0]


def bottleneck(a: DiagramLike, b: DiagramLike, *, degree: int | None = None) -> float:
    """Compute the exact bottleneck distance, min max ‖x − y‖∞.

    Parameters
    ----------
    a, b, degree
        As in `wasserstein`.

    Returns
    -------
    float
        ``wasserstein(a, b, order=inf, ground=inf)``.

    Examples
    --------
    >>> bottleneck([(0, 4), (10, 12)], [(1, 7)])
    3.0
    """
    return wasserstein(a, b, math.inf, math.inf, degree=degree)


def match(
    a: DiagramLike,
    b: DiagramLike,
    order: float = 2,
    ground: float = 2,
    *,
    degree: int | None = None,
) -> Matching:
    """Compute a matching that attains the Wasserstein distance.

    Parameters
    ----------
    a, b, order, ground, degree
        As in `wasserstein`.

    Returns
    -------
    Matching
        If the numbers of infinite points differ, they are all matched to the diagonal at infinite
        length, and the finite points are still matched optimally.

    Examples
    --------
    >>> match([(0, 4), (10, 12)], [(1, 5)]).pairs.tolist()
    [[0, 0], [1, -1]]
    """
    order, ground = validate_metric(order, ground)
    a, b = as_diagram(a, "a", degree), as_diagram(b, "b", degree)
    first, second = prepare_diagram(a), prepare_diagram(b)
    distance, solution = _solve_pair(first, second, order, ground)
    partners, a_lengths, b_lengths = np.full(len(a), -1), np.zeros(len(a)), np.zeros(len(b))
    size, original_rows = len(first.rows), np.concatenate([first.rows, second.rows, [-1]])
    partners[first.rows] = original_rows[solution.partners[:size]]
    a_lengths[first.rows], b_lengths[second.rows] = np.split(solution.lengths, [size])
    if first.essential_counts == second.essential_counts:
        differences = first.essential_coordinates - second.essential_coordinates
        partners[first.essential_rows] = second.essential_rows
        a_lengths[first.essential_rows] = np.abs(differences)
    else:
        a_lengths[first.essential_rows] = b_lengths[second.essential_rows] = math.inf
    is_unmatched = np.ones(len(b), bool)
    is_unmatched[partners[partners >= 0]] = False
    pairs = np.full((len(a) + np.count_nonzero(is_unmatched), 2), -1)
    pairs[: len(a), 0] = np.arange(len(a))
    pairs[:, 1] = np.concatenate([partners, is_unmatched.nonzero()[0]])
    return Matching(distance, pairs, np.concatenate([a_lengths, b_lengths[is_unmatched]]))


def pairwise_distances(
    diagrams: Iterable[DiagramLike],
    others: Iterable[DiagramLike] | None = None,
    n_jobs: int | None = None,
    *,
    order: float = 2,
    ground: float = 2,
    degree: int | None = None,
) -> FloatArray:
    """Compute the matrix of `wasserstein` distances between two collections of diagrams.

    Parameters
    ----------
    diagrams : list of n diagrams
        The rows of the matrix.
    others : list of m diagrams, optional
        The columns of the matrix. The default is `diagrams`.
    n_jobs : int, optional
        The number of workers. The default is all cores, unless `joblib.parallel_config` sets it.
        That can also select a backend, such as a Dask cluster.
    order, ground, degree
        As in `wasserstein`.

    Returns
    -------
    ndarray of shape (n, m)

    Examples
    --------
    >>> pairwise_distances([[(0, 4)], [(0, 5)], []], order=1, ground=1)
    array([[0., 1., 4.],
           [1., 0., 5.],
           [4., 5., 0.]])
    """
    (order, ground), n_jobs = validate_metric(order, ground), validate_n_jobs(n_jobs)
    left = pack_diagrams(diagrams, "diagrams", degree)
    right = left if others is None else pack_diagrams(others, "others", degree)
    if len(left) * len(right) > MAX_MATRIX_ENTRIES:
        raise ValueError(
            f"A {len(left):,} × {len(right):,} matrix exceeds the limit of {MAX_MATRIX_ENTRIES:,} "
            "entries. Compute it in blocks of rows, with pairwise_distances(diagrams[i:j], others)."
        )
    if others is not None:
        return compute_distance_matrix(left, right, None, n_jobs, order, ground)
    lower_triangle = np.tri(len(left), k=-1, dtype=bool)
    matrix = compute_distance_matrix(left, left, lower_triangle, n_jobs, order, ground)
    for i in range(len(left)):
        matrix[:i, i] = matrix[i, :i]
    return matrix


def _solve_pair(
    first: SplitDiagram, second: SplitDiagram, order: float, ground: float
) -> tuple[float, Solution]:
    """Return the distance between two diagrams, and the matching of their finite points."""
    solution = solve_pairs(
        *stack_diagrams([first.points, second.points]), SINGLE_PAIR, order, ground
    )
    if first.essential_counts != second.essential_counts:
        return math.inf, solution
    if not len(first.essential_rows):
        return solution.distances.item(), solution
    differences = first.essential_coordinates - second.essential_coordinates
    return add_essential_distances(solution.distances, differences[None], order).item(), solution
