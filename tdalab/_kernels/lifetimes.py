"""Sweeps over a spanning forest that take the masses of its nodes into account."""

import numpy as np

from tdalab._kernels.union_find import find_root
from tdalab._utils.jit import jit
from tdalab._utils.types import FloatArray, IntArray


@jit
def score_merges(
    edges: IntArray,
    times: FloatArray,
    births: FloatArray,
    masses: FloatArray,
    inverse_dimensions: FloatArray,
    max_dimension: float,
    min_mass: float,
    mass_exponent: float,
) -> FloatArray:
    """Score each edge by the weaker of the two components that it joins.

    A component's lifetime is the mean time since its points joined it: at a merge, the lighter
    side joins the heavier. Its score is lifetime × d × min(D, 2) × mass^`mass_exponent`, or that of
    an edge inside it if higher, or 0 below `min_mass`. The two columns of `inverse_dimensions`
    estimate 1 / d, which is averaged over the component, and 1 / D, averaged over both components.
    """
    parents, masses = np.arange(len(births)), masses.copy()
    join_sums, inverse_sums = masses * births, masses.reshape(-1, 1) * inverse_dimensions
    inner_scores, scores = np.zeros(len(births)), np.zeros(len(edges))
    for edge in range(len(edges)):
        heavier, lighter = find_root(parents, edges[edge, 0]), find_root(parents, edges[edge, 1])
        if masses[heavier] < masses[lighter]:
            heavier, lighter = lighter, heavier
        if masses[lighter] >= min_mass:
            scores[edge] = np.inf
            inverse_sum = inverse_sums[heavier, 1] + inverse_sums[lighter, 1]
            factor = min(
                max((masses[heavier] + masses[lighter]) / inverse_sum, 1), max_dimension, 2
            )
            for root in (heavier, lighter):
                mass = masses[root]
                lifetime = times[edge] - join_sums[root] / mass
                dimension = min(max(mass / inverse_sums[root, 0], 1), max_dimension)
                score = lifetime * dimension * factor * mass**mass_exponent
                scores[edge] = min(scores[edge], max(score, inner_scores[root]))
        parents[lighter] = heavier
        inner_scores[heavier] = max(inner_scores[heavier], inner_scores[lighter], scores[edge])
        join_sums[heavier] += masses[lighter] * times[edge]
        for column in range(2):
            inverse_sums[heavier, column] += inverse_sums[lighter, column]
        masses[heavier] += masses[lighter]
    return scores


@jit
def delay_births(
    edges: IntArray, times: FloatArray, births: FloatArray, masses: FloatArray, min_mass: float
) -> FloatArray:
    """Return when each node's component reaches `min_mass`, or inf if it never does."""
    parents, masses = np.arange(len(births)), masses.copy()
    reached = np.where(masses >= min_mass, births, np.inf)
    for edge in range(len(edges)):
        first, second = find_root(parents, edges[edge, 0]), find_root(parents, edges[edge, 1])
        if reached[first] == np.inf and reached[second] == np.inf:
            parents[second] = first
            masses[first] += masses[second]
            if masses[first] < min_mass:
                continue
        reached[first] = min(reached[first], times[edge])
        reached[second] = min(reached[second], times[edge])
    for node in range(len(births)):
        reached[node] = reached[find_root(parents, node)]
    return reached
