"""Union-find, and the two sweeps over the edges of a graph filtration that use it."""

from typing import NamedTuple

import numpy as np

from tdalab._utils.jit import jit, jit_helper
from tdalab._utils.types import BoolArray, FloatArray, IntArray


class Sweep(NamedTuple):
    """The result of `sweep_edges`. Each array has one entry per node."""

    roots: IntArray
    """The eldest node of the node's final component."""
    parents: IntArray
    """The eldest node of the component that the node's component merged into, or -1."""
    death_edges: IntArray
    """The index of the edge of that merge, or -1."""


@jit_helper
def find_root(parents: IntArray, node: int) -> int:
    """Return the root of `node`, and halve the path to it."""
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


def sweep_edges(ranks: IntArray, edges: IntArray, survivors: BoolArray | None = None) -> Sweep:
    """Merge components along the (m, 2) `edges` in order, by the elder rule.

    The root with the lower of `ranks` remains the root. Two components that each contain one
    of `survivors` are never merged.
    """
    n_nodes = len(ranks)
    sweep = Sweep(np.arange(n_nodes), np.full(n_nodes, -1), np.full(n_nodes, -1))
    has_survivor = np.zeros(n_nodes, bool) if survivors is None else survivors.copy()
    _sweep_edges(ranks, np.ascontiguousarray(edges), has_survivor, *sweep)
    return sweep


@jit
def _sweep_edges(
    ranks: IntArray,
    edges: IntArray,
    has_survivor: BoolArray,
    roots: IntArray,
    parents: IntArray,
    death_edges: IntArray,
) -> None:
    for edge in range(len(edges)):
        elder, younger = find_root(roots, edges[edge, 0]), find_root(roots, edges[edge, 1])
        if elder == younger or (has_survivor[elder] and has_survivor[younger]):
            continue
        if ranks[elder] > ranks[younger]:
            elder, younger = younger, elder
        roots[younger], parents[younger], death_edges[younger] = elder, elder, edge
        has_survivor[elder] |= has_survivor[younger]
    for node in range(len(roots)):
        roots[node] = find_root(roots, node)


@jit
def fill_strengths(
    edges: IntArray,
    times: FloatArray,
    totals: FloatArray,
    mass_exponent: float,
    parents: IntArray,
    strengths: FloatArray,
    death_edges: IntArray,
) -> None:
    """Merge along the edges of a forest, and end the weaker component at each merge.

    The root of the weaker component receives its final entry in `strengths` and `death_edges`.
    A root's row of `totals` is its earliest birth, its mass, and its sum of mass × birth.
    """
    for edge in range(len(edges)):
        stronger, weaker, highest, lowest = -1, -1, -1.0, -1.0
        for end in range(2):
            root = find_root(parents, edges[edge, end])
            prominence, mass = times[edge] - totals[root, 0], totals[root, 1]
            volume = min(times[edge] * mass - totals[root, 2], prominence * mass)
            strength = prominence * (volume / prominence) ** mass_exponent if volume > 0 else 0.0
            if strength > highest or (strength == highest and mass > totals[stronger, 1]):
                stronger, weaker, highest, lowest = root, stronger, strength, highest
            else:
                weaker, lowest = root, strength
        parents[weaker], strengths[weaker], death_edges[weaker] = stronger, lowest, edge
        totals[stronger, 0] = min(totals[stronger, 0], totals[weaker, 0])
        totals[stronger, 1] += totals[weaker, 1]
        totals[stronger, 2] += totals[weaker, 2]
