"""Exercises on delay embeddings, distance matrices and functions on meshes."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.spatial import ConvexHull
from scipy.spatial.distance import cdist

from tdalab._utils.types import FloatArray, IntArray
from tdalab.classroom.exercises import Exercise
from tdalab.classroom.exercises.results import convert_to_array
from tdalab.diagrams import compute_graph_diagram

type BoolArray = NDArray[np.bool_]


def _generate_signals(rng: np.random.Generator) -> Iterator[tuple[FloatArray, int, int]]:
    yield np.array([10.0, 11, 12, 13, 14, 15, 16]), 2, 3
    for length, dimension, delay in [(12, 3, 2), (9, 4, 1), (16, 3, 5), (40, 5, 4)]:
        yield rng.normal(size=length).round(2), dimension, delay


def _embed_signal(signal: FloatArray, dimension: int, delay: int) -> FloatArray:
    return sliding_window_view(signal, (dimension - 1) * delay + 1)[:, ::delay]


def _generate_memberships(rng: np.random.Generator) -> Iterator[tuple[BoolArray]]:
    yield (np.array([[1, 1, 0, 0], [1, 1, 1, 0], [0, 0, 1, 1]], dtype=bool),)
    for shape in [(4, 4), (9, 20)]:
        yield ((rng.random(shape) < 0.4) | np.eye(*shape, dtype=bool),)


def _compute_jaccard_with_boolean_product(members: BoolArray) -> FloatArray:
    shared, sizes = members @ members.T, members.sum(axis=1)
    return 1 - shared / (sizes[:, None] + sizes - shared)


def _compute_jaccard_without_union(members: BoolArray) -> FloatArray:
    sizes = members.sum(axis=1)
    return 1 - members.astype(int) @ members.T / (sizes[:, None] + sizes)


def _generate_graphs(rng: np.random.Generator) -> Iterator[tuple[IntArray, FloatArray]]:
    yield np.array([[0, 1], [2, 1], [2, 3], [3, 4]]), np.array([2.0, 5, 1, 3, 4])
    yield np.array([[0, 1], [3, 0]]), np.array([7.0, 2, 9, 8])
    for vertex_count, edge_count in [(8, 9), (30, 45)]:
        edges = [rng.choice(vertex_count, 2, replace=False) for _ in range(edge_count)]
        yield np.array(edges), rng.permutation(vertex_count) / 2


def _find_minima(edges: IntArray, values: FloatArray) -> IntArray:
    return np.flatnonzero(np.isin(values, compute_graph_diagram(edges, values)[:, 0]))


def _find_minima_one_way(edges: IntArray, values: FloatArray, column: int) -> IntArray:
    is_higher = values[edges[:, column]] > values[edges[:, 1 - column]]
    return np.setdiff1d(np.arange(len(values)), edges[is_higher, column])


def _sort_indices(indices: Any) -> FloatArray:
    return np.sort(convert_to_array(list(indices)))


def _generate_meshes(rng: np.random.Generator) -> Iterator[tuple[IntArray, FloatArray, float]]:
    square = np.array([[0, 1, 2], [3, 2, 1]])
    for level in (9, 3, 2):
        yield square, np.array([1.0, 2, 4, 3]), level
    sphere = rng.normal(size=(30, 3))
    triangles = ConvexHull(sphere / np.linalg.norm(sphere, axis=1, keepdims=True)).simplices
    values = rng.permutation(30).astype(float)
    for level in (-1, 6, 13, 22, 29):
        yield triangles, values, level


def _sum_betti_numbers(triangles: IntArray, values: FloatArray, level: float) -> int:
    """Return β₀ − β₁ + β₂ of the sublevel set."""
    diagrams = [compute_graph_diagram(triangles, values, degree) for degree in range(3)]
    betti_numbers = [np.sum((bars[:, 0] <= level) & (level < bars[:, 1])) for bars in diagrams]
    return int(np.dot(betti_numbers, [1, -1, 1]))


def _list_sides(triangles: IntArray, pairs: tuple[int, ...] = (0, 1, 1, 2, 2, 0)) -> IntArray:
    return triangles[:, pairs].reshape(-1, 2)


def _list_directed_edges(triangles: IntArray, pairs: tuple[int, ...]) -> IntArray:
    return np.unique(_list_sides(triangles, pairs), axis=0)


def _list_edges(triangles: IntArray) -> IntArray:
    return np.unique(np.sort(_list_sides(triangles)), axis=0)


def _count_simplices(
    triangles: IntArray,
    values: FloatArray,
    level: float,
    list_edges: Callable[[IntArray], IntArray] = _list_edges,
    reduce: Callable[..., Any] = np.all,
) -> int:
    """Return V − E + F, with the edges of `list_edges` and the entry rule `reduce`."""
    present = values <= level
    edge_count = reduce(present[list_edges(triangles)], axis=1).sum()
    return int(present.sum() - edge_count + reduce(present[triangles], axis=1).sum())


EXERCISES = [
    Exercise(
        inputs=_generate_signals,
        expected=_embed_signal,
        alternatives={
            "Your columns run backwards in time. That is the other common convention: it mirrors"
            " the cloud, and gives the same diagram.": lambda *args: _embed_signal(*args)[:, ::-1],
        },
        mistakes={
            "The last rows wrap around to the start of the signal, which joins two unrelated"
            " times. Keep only the rows that fit.": [
                lambda x, d, delay, sign=sign: np.transpose(
                    [np.roll(x, sign * k * delay) for k in range(d)]
                )
                for sign in (-1, 1)
            ],
            "Some rows at the end are missing. A row spans `(dimension - 1) * delay` steps, so"
            " there are `len(signal) - (dimension - 1) * delay` rows.": [
                lambda x, d, delay: _embed_signal(x, d, delay)[:-1],
                lambda x, d, delay: _embed_signal(x, d, delay)[:-delay],
            ],
            "The entries of a row are `delay` steps apart, not 1.": [
                lambda x, d, delay: _embed_signal(x, d, 1),
                lambda x, d, delay: _embed_signal(x, d, 1)[: len(x) - (d - 1) * delay],
                lambda x, d, delay: _embed_signal(x, d, 1)[::delay],
            ],
            "A row starts at *every* time t. Only its entries are `delay` steps apart.": (
                lambda x, d, delay: _embed_signal(x, d, delay)[::delay]
            ),
            "Your slices have different lengths. Give each the same number of rows, and beware"
            " that a slice that ends at `-0` is empty.": (
                lambda x, d, delay: np.column_stack([x[k * delay :] for k in range(d)])
            ),
        },
        hints=[
            "Column `k` is a slice of the signal that starts at `k * delay`.",
            "Each column has `row_count = len(signal) - (dimension - 1) * delay` entries.",
            "Pass `[signal[k * delay :][:row_count] for k in range(dimension)]` to"
            " `np.column_stack`.",
        ],
    ),
    Exercise(
        inputs=_generate_memberships,
        expected=lambda members: cdist(members, members, "jaccard"),
        mistakes={
            "That is the similarity, which is 1 for equal sets. Subtract it from 1.": (
                lambda members: 1 - cdist(members, members, "jaccard")
            ),
            "A matrix product of booleans is boolean, so it does not count. Convert first, with"
            " `members.astype(int)`.": [
                _compute_jaccard_with_boolean_product,
                lambda m: 1 - (m @ m.T) / (m[:, None] | m).sum(axis=2),
            ],
            "The sum of two sizes counts the shared items twice. The union has"
            " |A| + |B| − |A ∩ B| items.": _compute_jaccard_without_union,
            "Divide by the size of the *union*, not by the number of columns.": [
                lambda members: cdist(members, members, "hamming"),
                lambda members: 1 - (members[:, None] & members).mean(axis=2),
            ],
            "You compared the columns. Each *row* is a set.": (
                lambda members: cdist(members.T, members.T, "jaccard")
            ),
        },
        hints=[
            "For two rows, `members[0] & members[1]` marks the intersection, and"
            " `members[0] | members[1]` the union.",
            "`(members[:, None] & members).sum(axis=2)` counts the intersections of all pairs.",
        ],
    ),
    Exercise(
        inputs=_generate_graphs,
        expected=_find_minima,
        canonicalize=_sort_indices,
        mistakes={
            "An edge is listed once, and its higher end may be in either column.": [
                partial(_find_minima_one_way, column=column) for column in (0, 1)
            ],
            "Those are the local maxima. Sublevel sets start at the *minima*.": (
                lambda edges, values: _find_minima(edges, -values)
            ),
            "Return the indices of the vertices, not their values.": (
                lambda edges, values: values[_find_minima(edges, values)]
            ),
            "Return indices, not a mask: `np.flatnonzero` converts one.": (
                lambda e, values: np.isin(np.arange(len(values)), _find_minima(e, values))
            ),
            "A vertex with no edge has no lower neighbour, so it starts a component too.": (
                lambda edges, values: np.intersect1d(_find_minima(edges, values), edges)
            ),
            "A vertex must be lower than *all* its neighbours, not only than one.": (
                lambda e, values: np.unique(e[np.arange(len(e)), values[e].argmin(axis=1)])
            ),
        },
        hints=[
            "Each edge rules out one vertex: its higher end.",
            "With `i, j = edges.T`, those are `higher = np.where(values[i] > values[j], i, j)`.",
            "`np.setdiff1d(np.arange(len(values)), higher)` keeps the others.",
        ],
    ),
    Exercise(
        inputs=_generate_meshes,
        expected=_sum_betti_numbers,
        mistakes={
            "An edge that two triangles share must be counted once.": (
                partial(_count_simplices, list_edges=_list_sides)
            ),
            "(1, 2) and (2, 1) are the same edge. Sort each pair before you remove repeats.": [
                partial(_count_simplices, list_edges=partial(_list_directed_edges, pairs=pairs))
                for pairs in [(0, 1, 1, 2, 2, 0), (0, 1, 1, 2, 0, 2)]
            ],
            "A simplex enters with its *last* vertex: all of them must be at or below the level.": (
                partial(_count_simplices, reduce=np.any)
            ),
            "A vertex whose value equals the level is in the sublevel set: use `<=`.": (
                lambda t, values, level: _count_simplices(t, values, level - 1e-9)
            ),
            "An edge can be present while no triangle around it is. List the edges of *all* the"
            " triangles first, and then keep those that have entered.": (
                lambda t, values, level: _count_simplices(
                    t[values[t].max(axis=1) <= level], values, level
                )
            ),
        },
        hints=[
            "With `present = values <= level`, the triangles that have entered are marked by"
            " `present[triangles].all(axis=1)`. Edges work in the same way, once you have them.",
            "`sides = triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)` lists most edges twice.",
            "`np.unique(np.sort(sides, axis=1), axis=0)` lists each once.",
        ],
    ),
]
