"""Exercises on filtrations and their diagrams."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations, product

import numpy as np
from scipy.spatial.distance import cdist, directed_hausdorff

from tdalab._utils.types import FloatArray
from tdalab.classroom.exercises import Exercise
from tdalab.classroom.exercises.results import sort_diagram
from tdalab.classroom.exercises.sampling import sample_points
from tdalab.diagrams import function_diagram

type Simplices = list[tuple[int, ...]]


def _generate_diagram_and_level(rng: np.random.Generator) -> Iterator[tuple[FloatArray, float]]:
    for level in (2.5, 2.0, 3.0, -1.0, 9.0):
        yield np.array([[0, np.inf], [1, 3], [2, 5], [4, 6]]), level
    yield np.sort(sample_points(rng, 20)), 0.5


def _generate_functions(rng: np.random.Generator) -> Iterator[tuple[FloatArray]]:
    yield (np.array([1.0, 3, 0, 5, 2]),)
    yield (np.array([1.0, 2, 3]),)
    for size in (8, 15, 40):
        yield (rng.permutation(size).astype(float),)


def _compute_diagram_with_empty_bars(values: FloatArray) -> FloatArray:
    bars = function_diagram(values)
    other_values = np.setdiff1d(values, bars[:, 0])
    return np.vstack([bars, np.column_stack([other_values, other_values])])


def _compute_diagram_keeping_younger(values: FloatArray) -> FloatArray:
    births, bars = np.full(len(values), np.nan), []
    for i in np.argsort(values):
        neighbors = [j for j in (i - 1, i + 1) if 0 <= j < len(values) and values[j] < values[i]]
        adjacent_births = sorted(births[neighbors]) or [values[i]]
        bars += [(birth, values[i]) for birth in adjacent_births[:-1]]
        births[np.isin(births, adjacent_births)] = births[i] = adjacent_births[-1]
    return np.array([*bars, (births[0], np.inf)])


def _generate_complexes(rng: np.random.Generator) -> Iterator[tuple[int, Simplices, Simplices]]:
    yield 4, [(0, 1), (0, 2), (1, 2), (1, 3), (2, 3)], [(0, 1, 2)]
    yield 4, list(combinations(range(4), 2)), list(combinations(range(4), 3))
    yield 6, [(0, 1), (0, 2), (1, 2), (3, 4), (3, 5), (4, 5)], [(3, 4, 5)]
    # The octahedron's triangles are dependent with or without signs, which separates a wrong sign
    # from a missing rank.
    faces: Simplices = list(product((0, 1), (2, 3), (4, 5)))
    yield 6, sorted({edge for face in faces for edge in combinations(face, 2)}), faces
    for n_vertices in (9, 12):
        pairs = combinations(range(n_vertices), 2)
        edges: Simplices = [edge for edge in pairs if rng.random() < 0.45]
        triples = combinations(range(n_vertices), 3)
        yield n_vertices, edges, [t for t in triples if set(combinations(t, 2)) <= set(edges)]


def _compute_betti_numbers(n_vertices: int, edges: Simplices, triangles: Simplices) -> list[int]:
    from gudhi import SimplexTree

    tree = SimplexTree()
    for simplex in [*combinations(range(n_vertices), 1), *edges, *triangles]:
        tree.insert(simplex)
    tree.compute_persistence(persistence_dim_max=True)
    return tree.betti_numbers()


def _count_loops_with_signs(
    n_vertices: int,
    edges: Simplices,
    triangles: Simplices,
    *,
    vertex_signs: tuple[int, int] = (-1, 1),
    edge_signs: tuple[int, int, int] = (1, -1, 1),
) -> int:
    """Return the rank formula for β₁, with the given signs in each column of ∂₁ and ∂₂."""
    d1, d2 = np.zeros((n_vertices, len(edges))), np.zeros((len(edges), len(triangles)))
    for column, edge in enumerate(edges):
        d1[edge, column] = vertex_signs
    for column, triangle in enumerate(triangles):
        d2[[edges.index(edge) for edge in combinations(triangle, 2)], column] = edge_signs
    return int(len(edges) - np.linalg.matrix_rank(d1) - np.linalg.matrix_rank(d2))


def _count_loops_as_if_connected(n_vertices: int, edges: Simplices, triangles: Simplices) -> int:
    n_components, n_loops, *_ = _compute_betti_numbers(n_vertices, edges, triangles)
    return n_loops - n_components + 1


def _generate_cloud_pairs(rng: np.random.Generator) -> Iterator[tuple[FloatArray, FloatArray]]:
    small, large = np.array([[0.0, 0], [1, 0]]), np.array([[0.0, 1], [1, 0], [5, 3]])
    yield from [(small, large), (large, small), (sample_points(rng, 9), sample_points(rng, 14))]
    yield sample_points(rng, 20, 3), sample_points(rng, 20, 3)


def _compute_directed_distances(X: FloatArray, Y: FloatArray) -> tuple[float, float]:
    return directed_hausdorff(X, Y)[0], directed_hausdorff(Y, X)[0]


EXERCISES = [
    Exercise(
        inputs=_generate_diagram_and_level,
        expected=lambda bars, t: np.sum(bars[:, 0] <= t) - np.sum(bars[:, 1] <= t),
        mistakes={
            "You also counted the bars that have already died.": (
                lambda bars, t: np.sum(bars[:, 0] <= t)
            ),
            "You also counted the bars that are not born yet.": (
                lambda bars, t: np.sum(t < bars[:, 1])
            ),
            "At the very level of its death, a component has already merged: use `t < death`.": (
                lambda bars, t: np.sum((bars[:, 0] <= t) & (t <= bars[:, 1]))
            ),
            "At the very level of its birth, a component is already there: use `birth <= t`.": [
                lambda bars, t: np.sum((bars[:, 0] < t) & (t < bars[:, 1])),
                lambda bars, t: np.sum((bars[:, 0] < t) & (t <= bars[:, 1])),
            ],
        },
        hints=[
            "Births are `diagram[:, 0]` and deaths are `diagram[:, 1]`.",
            "Combine two comparisons with &, each in its own brackets, and sum the result.",
        ],
    ),
    Exercise(
        inputs=_generate_functions,
        expected=function_diagram,
        canonicalize=sort_diagram,
        mistakes={
            "The eldest lake never dies, but it has a bar too: (its birth, `np.inf`).": (
                lambda values: sort_diagram(function_diagram(values))[1:]
            ),
            "The eldest lake dies at `np.inf`, not at the highest level.": (
                lambda values: function_diagram(values).clip(max=values.max())
            ),
            "A place that only widens a lake starts no bar.": _compute_diagram_with_empty_bars,
            "When two lakes meet, the one that was born *later* dies.": (
                _compute_diagram_keeping_younger
            ),
            "A bar is (birth, death), in that order.": (
                lambda values: function_diagram(values)[:, ::-1]
            ),
        },
        hints=[
            "Visit each place `i` in the order `np.argsort(values)`. Keep an array"
            " `lake = np.full(len(values), np.nan)` that holds, for each wet place, the level at"
            " which its lake was born.",
            "A place has no wet neighbour (a birth), one (a lake widens), or two (a death).",
            "With two, take `births = lake[[i - 1, i + 1]]`. Append `(births.max(), values[i])`,"
            " and give the younger lake the elder's birth:"
            " `lake[lake == births.max()] = births.min()`.",
        ],
    ),
    Exercise(
        inputs=_generate_complexes,
        expected=lambda n, edges, triangles: _compute_betti_numbers(n, edges, triangles)[1],
        mistakes={
            "You counted the cycles of the graph. Some are filled by triangles.": (
                lambda n, edges, triangles: _compute_betti_numbers(n, edges, [])[1]
            ),
            "Triangles can be redundant, like the fourth face of a tetrahedron. Use the rank.": (
                lambda n, edges, triangles: _compute_betti_numbers(n, edges, [])[1] - len(triangles)
            ),
            "The rank of ∂₁ is n − 1 only if the complex is connected.": (
                _count_loops_as_if_connected
            ),
            "A sign is wrong in ∂₂. The column of (i, j, k) holds +1 for (i, j) and (j, k), and −1"
            " for (i, k).": [
                partial(_count_loops_with_signs, edge_signs=signs)
                for signs in [(1, 1, 1), (-1, 1, 1), (1, 1, -1)]
            ],
            "A sign is missing in ∂₁. The column of (i, j) holds −1 in row i, and +1 in row j.": [
                partial(_count_loops_with_signs, vertex_signs=(1, 1), edge_signs=signs)
                for signs in [(1, -1, 1), (1, 1, 1)]
            ],
        },
        hints=[
            "`d1` has a column for each edge. That of `(i, j)` holds -1 in row `i`, and +1 in row"
            " `j`.",
            "`d2` has a column for each triangle. That of `(i, j, k)` holds +1 for `(i, j)` and"
            " `(j, k)`, and -1 for `(i, k)`. `edges.index((i, j))` finds the row.",
            "Subtract `np.linalg.matrix_rank(d1)`, and the rank of `d2`, from `len(edges)`.",
        ],
    ),
    Exercise(
        inputs=_generate_cloud_pairs,
        expected=lambda X, Y: max(_compute_directed_distances(X, Y)),
        mistakes={
            "Every point of X is that close to Y. Now check the points of Y too.": (
                lambda X, Y: directed_hausdorff(X, Y)[0]
            ),
            "Every point of Y is that close to X. Now check the points of X too.": (
                lambda X, Y: directed_hausdorff(Y, X)[0]
            ),
            "Each point only has to reach its *nearest* point in the other cloud.": (
                lambda X, Y: cdist(X, Y).max()
            ),
            "That is the closest pair. *Every* point needs a neighbour within h.": (
                lambda X, Y: cdist(X, Y).min()
            ),
            "One h must serve both directions: take the larger of the two.": [
                lambda X, Y: min(_compute_directed_distances(X, Y)),
                lambda X, Y: sum(_compute_directed_distances(X, Y)),
            ],
        },
        hints=[
            "`cdist(X, Y).min(axis=1)` is the distance from each point of X to the cloud Y.",
            "Take the largest of those, do the same along the other axis, and keep the larger.",
        ],
    ),
]
