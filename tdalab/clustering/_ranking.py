"""The ranking of components by strength, which combines prominence and mass.

A component's *strength* at time t is prominence^0.7 × volume^0.3, where its volume is the sum of
t − birth over its points. At each merge the weaker component dies. In Algorithm 1 the younger one
dies instead, so there a few very dense points can have the longest bar.
"""

import math
from dataclasses import dataclass

import numpy as np

from tdalab._kernels.union_find import fill_strengths
from tdalab._utils.types import FloatArray, IntArray
from tdalab.clustering.merging import Components, Forest, build_graph_forest

MASS_EXPONENT = 0.3
GROUP_DELAY = 1e4


@dataclass(frozen=True, eq=False)
class Ranking:
    """One of `nodes` per component, by decreasing `strengths`. The first strength is infinite.

    `death_edges` holds the two ends of the edge at which each component died.
    """

    forest: Forest
    nodes: IntArray
    strengths: FloatArray
    death_edges: IntArray

    def keep_strongest(self, count: int) -> Components:
        """Run Algorithm 1 with the `count` strongest components as survivors."""
        survivors = np.zeros(len(self.forest.births), bool)
        survivors[self.nodes[:count]] = True
        return self.forest.merge(survivors)


def rank_components(forest: Forest, masses: FloatArray) -> Ranking:
    """Rank the components of `forest`, where `masses` counts the points of each node."""
    origin = forest.births.min()
    births, times = forest.births - origin, forest.times - origin
    # Disconnected components are joined just after the last event, so that an isolated point,
    # which is born late, is weak.
    roots = np.flatnonzero(forest.kept & (forest.hierarchy.parents < 0))
    final_time = 1.05 * max(births.max(), times.max(initial=0)) or 1.0
    links = np.column_stack([roots[1:], np.full(len(roots) - 1, roots[0])])
    edges = np.vstack([forest.edges, links])
    times = np.append(times, np.full(len(links), final_time))
    strengths, edge_indices = np.full(len(births), math.inf), np.zeros(len(births), np.int64)
    totals, parents = np.column_stack([births, masses, masses * births]), np.arange(len(births))
    fill_strengths(edges, times, totals, MASS_EXPONENT, parents, strengths, edge_indices)
    nodes = np.flatnonzero(forest.kept & ((strengths > 0) | (masses > 0)))
    nodes = nodes[np.lexsort([forest.ranks[nodes], -strengths[nodes]])]
    return Ranking(forest, nodes, strengths[nodes], np.vstack([edges, [0, 0]])[edge_indices[nodes]])


def group_forest(forest: Forest, groups: IntArray) -> Forest:
    """Return a forest in which the nodes of each of `groups` merge before any two groups do."""
    is_inner = groups[forest.edges[:, 0]] == groups[forest.edges[:, 1]]
    inner = Forest(forest.births, forest.kept, forest.edges[is_inner], forest.times[is_inner])
    # A part of a group with no inner path to the group's eldest node joins it at birth.
    roots = np.flatnonzero(forest.kept & (inner.hierarchy.parents < 0))
    roots = roots[np.argsort(forest.ranks[roots])]
    _, firsts, inverse = np.unique(groups[roots], return_index=True, return_inverse=True)
    links = np.column_stack([roots, roots[firsts][inverse]])
    origin = forest.births.min()
    ages = forest.times[~is_inner] - origin + (forest.times.max(initial=origin) - origin or 1.0)
    edges = np.vstack([links, inner.edges, forest.edges[~is_inner]])
    times = np.concatenate([forest.births[roots], inner.times, origin + GROUP_DELAY * ages])
    order = np.argsort(times, kind="stable")
    return build_graph_forest(forest.births, forest.kept, edges[order], times[order])
