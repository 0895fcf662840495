"""Filtrations, boundary matrices and their reduction over ℤ/2, for the exercises on loops."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from gudhi import AlphaComplex

from tdalab._utils.types import FloatArray, IntArray
from tdalab.classroom.exercises.results import convert_to_array
from tdalab.classroom.exercises.sampling import sample_points

type Simplex = tuple[int, ...]

_TRIANGLE: list[Simplex] = [(0,), (1,), (2,), (0, 1), (0, 2), (1, 2), (0, 1, 2)]


def generate_filtrations(rng: np.random.Generator) -> Iterator[tuple[list[Simplex], FloatArray]]:
    """Yield simplices and values. Some filtrations end before their last loops or voids die."""
    yield _TRIANGLE, np.array([0.0, 0, 0, 1, 2, 3, 5])
    for n_points, n_dims, omitted_count in [(5, 2, 1), (7, 2, 0), (9, 2, 3), (6, 3, 0), (8, 3, 1)]:
        tree = AlphaComplex(sample_points(rng, n_points, n_dims)).create_simplex_tree()
        entries = list(tree.get_filtration())[: tree.num_simplices() - omitted_count]
        values = np.sqrt([value for _, value in entries]).round(2)
        yield [tuple(simplex) for simplex, _ in entries], values


def tabulate_relation(
    simplices: list[Simplex], is_related: Callable[[set[int], set[int]], bool]
) -> IntArray:
    """Return the 0/1 matrix of `is_related` on the vertex sets of all pairs of `simplices`."""
    sets = list(map(set, simplices))
    return np.array([[is_related(row, column) for column in sets] for row in sets], np.int64)


def build_boundary(simplices: list[Simplex]) -> IntArray:
    """Return the boundary matrix of `simplices`."""
    return tabulate_relation(simplices, lambda a, b: a < b and len(a) == len(b) - 1)


def find_low(column: IntArray) -> int:
    """Return the largest row in which `column` is not 0, or -1."""
    return int(np.flatnonzero(column).max(initial=-1))


def reduce_by_rows(D: IntArray) -> IntArray:
    """Reduce from the bottom row up: the first column that ends in a row clears all the others."""
    R = np.array(D, np.int64)
    for row in reversed(range(len(R))):
        columns = np.flatnonzero(R[row].astype(bool) & ~R[row + 1 :].any(axis=0))
        R[:, columns[1:]] ^= R[:, columns[:1]] if len(columns) else 0
    return R


def canonicalize_reduction(result: Any) -> IntArray:
    """Clear every entry in the row of an earlier pivot, which maps all reductions to one."""
    values = convert_to_array(result)
    if values.ndim != 2 or not np.isin(values, [0, 1]).all():
        raise ValueError("result must be a matrix of zeros and ones.")
    R, pivots = values.astype(np.int64), dict[int, int]()
    for j, column in enumerate(R.T):
        if (low := find_low(column)) in pivots:
            raise ValueError(f"Columns {pivots[low]} and {j} have the same pivot.")
        for row in sorted(pivots, reverse=True):
            column ^= R[:, pivots[row]] * column[row]
        if low >= 0:
            pivots[low] = j
    return R


def find_cycle(D: IntArray, j: int) -> IntArray:
    """Reduce D below an identity matrix, which records the column operations."""
    killers = np.flatnonzero(reduce_by_rows(D)[:, :j].any(axis=0))
    stacked = np.vstack([np.eye(len(D), dtype=np.int64), D])[:, [*killers, j]]
    return np.flatnonzero(reduce_by_rows(stacked)[:, -1])
