"""Algorithm 1 of Brécheteau (2020): clusters from the persistence of a graph filtration.

The paper's loop is Kruskal's algorithm with one more rule: a component whose prominence exceeds
Stop is not merged. After a skipped merge, both components exceed Stop at every later edge. So only
the edges of a minimum spanning forest matter, and a new Stop costs one pass over that forest.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from tdalab._kernels.lifetimes import delay_births
from tdalab._kernels.spanning_tree import compute_mst_boruvka, compute_mst_prim
from tdalab._kernels.union_find import sweep_edges
from tdalab._utils.types import BoolArray, FloatArray, IntArray
from tdalab._utils.validation import validate_number
from tdalab.clustering._validation import validate_merge_matrix


def merge_components(
    matrix: ArrayLike, threshold: float = math.inf, stop: float = math.inf
) -> "Components":
    """Run Algorithm 1: merge components as their edges appear, except those older than `stop`.

    Parameters
    ----------
    matrix : (c, c) array_like
        Births on the diagonal, edge times off it, and inf where there is no edge. It is symmetric
        or, as in the paper, infinite on one side. The nodes may be in any order.
    threshold : float, default inf
        Nodes born later are removed.
    stop : float, default inf
        A component that has lived longer than this never dies.

    Returns
    -------
    Components
        The cluster, birth and death of each node, and the persistence diagram.

    References
    ----------
    Brécheteau (2020), §3.2, Algorithm 1.

    Examples
    --------
    >>> matrix = [[0, 2, 9], [2, 1, 8], [9, 8, 3]]
    >>> merge_components(matrix).diagram.tolist()
    [[0.0, inf], [3.0, 8.0], [1.0, 2.0]]
    >>> merge_components(matrix, stop=4).labels.tolist()
    [0, 0, 1]
    """
    threshold, stop = validate_number(threshold, "threshold"), validate_number(stop, "stop", 0)
    times = validate_merge_matrix(matrix)
    # 1. Threshold removes the nodes that are born too late.
    kept = times.diagonal() <= threshold
    # 2. List the edges that join two components, in order of time.
    forest = build_matrix_forest(times, kept)
    # 3. Merge along all of them. The younger component dies, which defines its prominence.
    prominences = forest.merge().prominences
    # 4. Merge again, except where the prominence exceeds Stop. The survivors are the clusters.
    return forest.merge(survivors=prominences > stop)


@dataclass(frozen=True, eq=False, repr=False)
class Components:
    """The result of Algorithm 1, with one entry per node.

    Attributes
    ----------
    labels : (c,) ndarray
        The node's cluster, numbered by birth, or -1 if Threshold removed it.
    births, deaths : (c,) ndarray
        The lifetime of the component that the node started. A survivor dies at infinity, and a
        removed node at its birth.
    parents : (c,) ndarray
        The eldest node of the component that it merged into, or -1. With `births` and `deaths`,
        this is the dendrogram.
    """

    labels: IntArray
    births: FloatArray
    deaths: FloatArray
    parents: IntArray

    @property
    def n_clusters(self) -> int:
        """The number of surviving components."""
        return int(self.labels.max(initial=-1)) + 1

    @property
    def prominences(self) -> FloatArray:
        """The death minus the birth of each node."""
        return self.deaths - self.births

    @cached_property
    def diagram_nodes(self) -> IntArray:
        """The node of each row of `diagram`."""
        nodes = np.flatnonzero(self.deaths > self.births)
        return nodes[np.lexsort([self.births[nodes], -self.prominences[nodes]])]

    @property
    def diagram(self) -> FloatArray:
        """The (m, 2) persistence diagram, longest bars first, without points on the diagonal."""
        return np.column_stack([self.births, self.deaths])[self.diagram_nodes]

    def __repr__(self) -> str:
        n_removed = np.count_nonzero(self.labels < 0)
        return (
            f"Components({len(self.labels)} nodes, {self.n_clusters} clusters, {n_removed} removed)"
        )


@dataclass(frozen=True, eq=False)
class Forest:
    """A minimum spanning forest of the `kept` nodes: (m, 2) `edges` in order of their `times`."""

    births: FloatArray
    kept: BoolArray
    edges: IntArray
    times: FloatArray

    @cached_property
    def ranks(self) -> IntArray:
        """The rank of each node by birth."""
        return rank_births(self.births)

    @cached_property
    def hierarchy(self) -> Components:
        """The components when Stop is infinite."""
        return self.merge()

    def merge(self, survivors: BoolArray | None = None) -> Components:
        """Merge along the edges, but never two components that each contain one of `survivors`."""
        roots, parents, death_edges = sweep_edges(self.ranks, self.edges, survivors)
        # The index -1 of a component that never dies selects the appended infinity.
        deaths = np.where(self.kept, np.append(self.times, math.inf)[death_edges], self.births)
        alive = np.flatnonzero(self.kept & (parents < 0))
        root_labels = np.full(len(roots), -1)
        root_labels[alive[np.argsort(self.ranks[alive])]] = np.arange(len(alive))
        return Components(root_labels[roots], self.births, deaths, parents)


def condense_forest(forest: Forest, masses: FloatArray, min_mass: float) -> Forest:
    """Delay each node's birth until its component has `min_mass`, so that no bar holds less."""
    if min_mass <= 0:
        return forest
    births = delay_births(forest.edges, forest.times, forest.births, masses, float(min_mass))
    # A component that stays too small is born after every other event.
    last_time = forest.times.max(initial=forest.births.max())
    births = np.minimum(births, 2 * last_time - forest.births.min())
    times = np.maximum(forest.times, births[forest.edges].max(axis=1))
    order = np.argsort(times, kind="stable")
    return Forest(births, forest.kept, forest.edges[order], times[order])


def rank_births(births: FloatArray) -> IntArray:
    """Return the paper's numbering of the nodes: by birth, then by index."""
    ranks = np.empty(len(births), np.int64)
    ranks[np.argsort(births, kind="stable")] = np.arange(len(births))
    return ranks


def build_matrix_forest(matrix: FloatArray, kept: BoolArray) -> Forest:
    """Return the forest of a symmetric merge matrix, by Prim's algorithm."""
    births = matrix.diagonal().copy()
    edges, times = compute_mst_prim(matrix, rank_births(births), np.flatnonzero(kept))
    return Forest(births, kept, edges, times)


def build_graph_forest(
    births: FloatArray, kept: BoolArray, edges: IntArray, times: FloatArray
) -> Forest:
    """Return the forest of `edges` between kept nodes, sorted by `times`: Kruskal's algorithm."""
    death_edges = sweep_edges(rank_births(births), edges).death_edges
    used = np.sort(death_edges[death_edges >= 0])
    return Forest(births, kept, edges[used], times[used])


def build_ball_forest(
    centers: FloatArray, births: FloatArray, kept: BoolArray, squared: bool
) -> Forest:
    """Return the forest of balls of radius √(t − birth) if `squared`, else t − birth."""
    nodes = np.flatnonzero(kept)
    ranks = rank_births(births)[nodes]
    edges, times = compute_mst_boruvka(centers[nodes], births[nodes], ranks, squared)
    return Forest(births, kept, nodes[edges], times)
