"""The layout of a dendrogram, for the static figure and the widgets."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from tdalab._utils.types import IntArray
from tdalab.clustering import Components


@dataclass(frozen=True)
class DendrogramLayout:
    """The branches of a dendrogram, and their order along the horizontal axis.

    Attributes
    ----------
    nodes : ndarray of shape (n_branches,)
        The node of each branch, by decreasing persistence.
    parents : ndarray of shape (n_branches,)
        The index of the branch that each branch merges into, or -1.
    order : ndarray of shape (n_branches,)
        The indices of the branches from left to right, such that no two lines cross.
    """

    nodes: IntArray
    parents: IntArray
    order: IntArray


def compute_dendrogram_layout(tree: Components, max_branches: int) -> DendrogramLayout:
    """Lay out the `max_branches` most persistent components of `tree`.

    The order is a depth-first preorder that visits children by increasing death time.
    """
    nodes = tree.diagram_nodes[:max_branches]
    parents = find_nearest_ancestors(tree.parents, nodes)[tree.parents[nodes]]
    children = defaultdict(list)
    for branch in np.argsort(tree.deaths[nodes], kind="stable").tolist():
        children[int(parents[branch])].append(branch)
    order, stack = [], children[-1][::-1]
    while stack:
        order.append(branch := stack.pop())
        stack += children[branch][::-1]
    return DendrogramLayout(nodes, parents, np.array(order, dtype=np.int64))


def find_nearest_ancestors(parents: IntArray, nodes: IntArray) -> IntArray:
    """Return, for every node, the index in `nodes` of itself or its nearest ancestor, or -1.

    The result has a trailing -1, so that indexing it with the parent -1 gives -1.
    """
    indices = np.full(len(parents) + 1, -1)
    indices[nodes] = np.arange(len(nodes))
    ancestors = np.append(parents, -1)
    ancestors[nodes] = nodes
    while not np.array_equal(ancestors, jumped := ancestors[ancestors]):  # Pointer jumping.
        ancestors = jumped
    return indices[ancestors]
