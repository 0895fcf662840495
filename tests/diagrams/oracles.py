"""Reference implementations of the distances, and samplers of diagrams."""

from itertools import permutations

import numpy as np
from scipy.optimize import linear_sum_assignment


def compute_edge_lengths(a, b, ground):
    """The (n + m)² table in which each diagram is padded with copies of the diagonal."""
    a, b = np.reshape(a, (-1, 2)), np.reshape(b, (-1, 2))
    n, m = len(a), len(b)
    table = np.zeros((n + m, n + m))
    table[:n, :m] = np.linalg.norm(a[:, None] - b, ground, axis=2)
    table[:n, m:] = np.linalg.norm(a - a.mean(axis=1, keepdims=True), ground, axis=1)[:, None]
    table[n:, :m] = np.linalg.norm(b - b.mean(axis=1, keepdims=True), ground, axis=1)
    return table


def solve_by_brute_force(a, b, order=2, ground=2):
    table = compute_edge_lengths(a, b, ground)
    if not len(table):
        return 0.0
    matchings = np.array(list(permutations(range(len(table)))))
    return np.linalg.norm(table[np.arange(len(table)), matchings], order, axis=1).min()


def solve_by_assignment(a, b, order=2, ground=2):
    table = compute_edge_lengths(a, b, ground)
    if order < np.inf:
        return np.linalg.norm(table[linear_sum_assignment(table**order)], order)
    lengths = np.unique(table)
    while len(lengths) > 1:
        middle = (len(lengths) - 1) // 2
        is_too_long = table > lengths[middle]
        is_feasible = not is_too_long[linear_sum_assignment(is_too_long)].any()
        lengths = lengths[: middle + 1] if is_feasible else lengths[middle + 1 :]
    return lengths[0]


def sample_uniform(rng, n):
    return np.sort(rng.random((n, 2)), axis=1)


def sample_near_diagonal(rng, n):
    births = rng.lognormal(0, 0.5, n)
    return np.column_stack([births, births + rng.lognormal(-3, 1.5, n)])


def sample_grey_levels(rng, n, levels=40):
    births = rng.integers(0, levels, n)
    return np.column_stack([births, births + rng.integers(1, levels // 2 + 2, n)]).astype(float)


def sample_equal_births(rng, n):
    return np.column_stack([np.zeros(n), rng.gamma(3, size=n)])


PAIR_SAMPLERS = {
    "uniform": lambda rng, n: (sample_uniform(rng, n), sample_uniform(rng, n + 3)),
    "near the diagonal": lambda rng, n: (
        sample_near_diagonal(rng, n),
        sample_near_diagonal(rng, n),
    ),
    "grey levels": lambda rng, n: (sample_grey_levels(rng, n), sample_grey_levels(rng, n)),
    "heavy duplicates": lambda rng, n: (
        sample_grey_levels(rng, n, 3),
        sample_grey_levels(rng, n // 2, 4),
    ),
    "equal births": lambda rng, n: (sample_equal_births(rng, n), 1.3 * sample_equal_births(rng, n)),
    "unequal sizes": lambda rng, n: (sample_uniform(rng, n // 12), sample_uniform(rng, n)),
    "far apart": lambda rng, n: (
        sample_uniform(rng, n) + np.r_[0, 9],
        sample_uniform(rng, n) + np.r_[2, 12],
    ),
}
