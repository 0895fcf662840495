"""Exercises on boundary matrices and their reduction over ℤ/2."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations, pairwise
from typing import Any

import numpy as np
from gudhi import CubicalComplex

from tdalab._utils.types import FloatArray, IntArray
from tdalab.classroom.exercises import Exercise
from tdalab.classroom.exercises.boundaries import (
    Simplex,
    build_boundary,
    canonicalize_reduction,
    find_cycle,
    find_low,
    generate_filtrations,
    reduce_by_rows,
    tabulate_relation,
)
from tdalab.classroom.exercises.results import convert_to_array, sort_diagram


def _build_from_faces(
    simplices: list[Simplex],
    list_faces: Callable[[Simplex], Any],
    find_row: Callable[[list[Simplex], Simplex], int] = list.index,
) -> IntArray:
    matrix = np.zeros((len(simplices),) * 2, np.int64)
    for column, simplex in enumerate(simplices):
        for face in list_faces(simplex):
            matrix[find_row(simplices, face), column] = 1
    return matrix


def _list_subsets(simplex: Simplex) -> list[Simplex]:
    """Return the subsets that lack one vertex, which for a vertex is the empty tuple."""
    return list(combinations(simplex, len(simplex) - 1))


def _reduce_with_mistake(D: IntArray, mistake: str) -> IntArray:
    R = D.copy()
    for j in range(len(R)):
        for k in range(j)[:: -1 if mistake == "one backward sweep" else 1]:
            if 0 <= find_low(R[:, j]) == find_low(R[:, k]):
                R[:, j] ^= R[:, k]
                if mistake == "one addition":
                    break
    return R


def _is_unreduced(result: FloatArray) -> bool:
    lows = [find_low(column) for column in result.T if column.any()] if result.ndim == 2 else []
    return len(set(lows)) < len(lows)


def _generate_reduced_matrices(
    rng: np.random.Generator,
) -> Iterator[tuple[IntArray, FloatArray, IntArray, int]]:
    for simplices, values in generate_filtrations(rng):
        R = reduce_by_rows(build_boundary(simplices))
        dimensions = np.array([len(simplex) - 1 for simplex in simplices])
        for degree in [1, 0, 2][: dimensions.max()]:
            yield R, values, dimensions, degree


def _read_bars(
    R: IntArray, values: FloatArray, dimensions: IntArray, degree: int, mistake: str = ""
) -> FloatArray:
    find_row = np.argmax if mistake == "highest one" else find_low
    pairs = [(int(find_row(column)), j) for j, column in enumerate(R.T) if column.any()]
    is_unpaired = {
        "no infinite bar": np.zeros(len(R), bool),
        "every zero column": ~R.any(axis=0),
        "every free row": ~np.isin(np.arange(len(R)), [i for i, _ in pairs]),
    }.get(mistake, ~np.isin(np.arange(len(R)), pairs))
    pairs += [(i, -1) for i in np.flatnonzero(is_unpaired).tolist()]
    times = np.append(np.arange(len(R)) if mistake == "indices" else values, np.inf)
    bars = []
    for i, j in pairs:
        dimension = dimensions[j if mistake == "killer's dimension" and j >= 0 else i]
        is_any_degree = mistake == "all degrees" or (mistake == "all infinite bars" and j < 0)
        is_kept = (times[j] > times[i] and values[j] > values[i]) or j < 0
        if (dimension == degree or is_any_degree) and (is_kept or mistake == "length 0"):
            bars.append((times[i], times[j]))
    return np.reshape(bars, (-1, 2))


def _generate_creators(rng: np.random.Generator) -> Iterator[tuple[IntArray, int]]:
    for simplices, _ in generate_filtrations(rng):
        D = build_boundary(simplices)
        creators = np.flatnonzero(D.any(axis=0) & ~reduce_by_rows(D).any(axis=0))
        yield from ((D, int(j)) for j in creators[-3:])


def _find_cycle_with_mistake(D: IntArray, j: int, mistake: str) -> list[int]:
    R, chains = D.copy(), [{index} for index in range(j + 1)]
    pivots: dict[int, int] = {}
    for index in range(j + 1):
        while (source := pivots.get(find_low(R[:, index]))) is not None:
            R[:, index] ^= R[:, source]
            added = {source} if mistake == "source only" else chains[source]
            chains[index] = chains[index] | added if mistake == "union" else chains[index] ^ added
        if R[:, index].any():
            pivots[find_low(R[:, index])] = index
    return sorted(chains[j])


def _sort_indices(result: Any) -> FloatArray:
    return np.sort(convert_to_array(list(result)))


def _generate_images(rng: np.random.Generator) -> Iterator[tuple[FloatArray]]:
    yield (np.array([[1.0, 5], [4, 2]]),)
    yield (np.array([[300.0, 700, 500]]),)
    for shape in [(2, 3), (4, 3)]:
        yield (rng.uniform(-3, 9, shape).round(1),)


def _compute_cells(image: FloatArray) -> FloatArray:
    return CubicalComplex(top_dimensional_cells=image).all_cells()


def _replace_cells(image: FloatArray, index: Any, value: float) -> FloatArray:
    cells = _compute_cells(image).copy()
    cells[index] = value
    return cells


_EMPTY_FACE_ADVICE = (
    "A face is not in the list. A vertex has no faces, so skip the empty tuple `()`. And a face"
    " must be a *tuple*, with its vertices in rising order."
)

EXERCISES = [
    Exercise(
        inputs=lambda rng: [(simplices,) for simplices, _ in generate_filtrations(rng)],
        expected=build_boundary,
        mistakes={
            "A simplex has a *column*, and its faces are rows: `D[face, simplex]`.": (
                lambda simplices: build_boundary(simplices).T
            ),
            "Keep only the faces with *one* vertex fewer. A triangle's boundary is its edges.": [
                partial(tabulate_relation, is_related=set.__lt__),
                partial(tabulate_relation, is_related=set.__le__),
            ],
            "Of the simplices with one vertex fewer, keep those that lie wholly in this one.": [
                partial(tabulate_relation, is_related=lambda a, b: len(a) == len(b) - 1),
                partial(
                    tabulate_relation,
                    is_related=lambda a, b: len(a) == len(b) - 1 and a & b != set(),
                ),
            ],
            _EMPTY_FACE_ADVICE: [
                partial(_build_from_faces, list_faces=_list_subsets),
                partial(
                    _build_from_faces,
                    list_faces=_list_subsets,
                    find_row=lambda simplices, face: dict.fromkeys(simplices, 0)[face],
                ),
            ],
            "Leave out each vertex in turn. The triangle (0, 1, 2) also has the face (0, 2).": [
                partial(_build_from_faces, list_faces=lambda s: [s[1:], s[:-1]] * (len(s) > 1)),
                partial(
                    _build_from_faces,
                    list_faces=lambda s: (
                        pairwise(s) if len(s) == 3 else filter(None, _list_subsets(s))
                    ),
                ),
            ],
            "A simplex can have any dimension. A tetrahedron has four triangles as its faces.": (
                partial(_build_from_faces, list_faces=lambda s: _list_subsets(s) * (1 < len(s) < 4))
            ),
        },
        symptoms={
            "There are no signs here: modulo 2, −1 equals 1.": (
                lambda result, D: np.array_equal(np.abs(result), D)
            ),
            "Some faces are missing. Does each loop run to its end before the `return`?": (
                lambda result, D: result.shape == D.shape and bool(np.all(result <= D))
            ),
            "Some ones are in the wrong rows. A face's row is its position in `simplices`, and not"
            " the number of a vertex.": lambda result, D: result.shape == D.shape,
        },
        hints=[
            "Take `j = 6` and `simplex = simplices[j]`. Its faces are"
            " `combinations(simplex, len(simplex) - 1)`.",
            "For `face = (0, 2)`, set `D[simplices.index(face), j] = 1`. Skip the simplices that"
            " are single vertices.",
        ],
    ),
    Exercise(
        inputs=lambda rng: [(build_boundary(s),) for s, _ in generate_filtrations(rng)],
        expected=reduce_by_rows,
        canonicalize=canonicalize_reduction,
        mistakes={
            "One addition may not be enough. Repeat, with `while`, until the lowest 1 is free.": (
                partial(_reduce_with_mistake, mistake="one addition")
            ),
            "After an addition, the new lowest 1 can clash with a column that you have already"
            " passed. Search again from the start.": [
                partial(_reduce_with_mistake, mistake="one sweep"),
                partial(_reduce_with_mistake, mistake="one backward sweep"),
            ],
            "That is `D`, unchanged. Store each sum in `R[:, j]`, and return `R`.": lambda D: D,
            "A column that is added to itself vanishes. Search only the columns *before* it.": (
                np.zeros_like
            ),
            "Add *earlier* columns to later ones, never the other way round.": (
                lambda D: reduce_by_rows(D[:, ::-1])[:, ::-1]
            ),
            "Work on columns, `R[:, j]`. `R[j]` is a row.": lambda D: reduce_by_rows(D.T).T,
        },
        symptoms={
            "Every entry must be 0 or 1. Take each sum modulo 2, or use `^`.": (
                lambda result, _: not np.isin(result, [0, 1]).all()
            ),
            "Two columns still have their lowest 1 in the same row. Find the lowest 1 again after"
            " every addition, and compare it with the columns of `R`, not of `D`.": (
                lambda result, R: _is_unreduced(result) or np.array_equal(result, R)
            ),
        },
        timeout_advice=(
            "Each addition must cancel the lowest 1: take the sum modulo 2, and call `low` again."
            " And two *empty* columns do not clash, although `low` is -1 for both."
        ),
        hints=[
            "Go from left to right, and keep `owner = {}`, which maps the row of each pivot so far"
            " to its column. Column `j` clashes while `low(R[:, j]) in owner`.",
            "Modulo 2, adding column `k` to it is `R[:, j] = (R[:, j] + R[:, k]) % 2`. Once the"
            " clashes end, a column that is not empty gets its entry: `owner[low(R[:, j])] = j`.",
        ],
    ),
    Exercise(
        inputs=_generate_reduced_matrices,
        expected=_read_bars,
        canonicalize=sort_diagram,
        mistakes={
            "An empty column whose row holds no pivot is a bar too. It dies at `np.inf`.": (
                partial(_read_bars, mistake="no infinite bar")
            ),
            "Every empty column is a birth, but it lives for ever only if its row has no pivot.": (
                partial(_read_bars, mistake="every zero column")
            ),
            "A column that is not empty kills a bar, and never starts one.": (
                partial(_read_bars, mistake="every free row")
            ),
            "The degree is the dimension of the simplex that *creates* the bar: an edge for a"
            " loop. The one that kills it has one more.": (
                partial(_read_bars, mistake="killer's dimension")
            ),
            "Keep only the bars of the given `degree`, the infinite ones too.": [
                partial(_read_bars, mistake="all degrees"),
                partial(_read_bars, mistake="all infinite bars"),
            ],
            "Those are the indices of the simplices. Look up their `values`.": [
                partial(_read_bars, mistake="indices"),
            ],
            "The pivot is the lowest 1 on the page, which has the *largest* row index.": (
                partial(_read_bars, mistake="highest one")
            ),
            "The pivot's row is the birth, and its column is the death.": (
                lambda *args: [bar[::-1] if bar[1] < np.inf else bar for bar in _read_bars(*args)]
            ),
            "Leave out the bars that are born and die at the same value.": (
                partial(_read_bars, mistake="length 0")
            ),
        },
        symptoms={
            "A birth is an empty *column* i, with `dimensions[i] == degree`. Its death is the"
            " column whose *lowest* 1 is in row i. The other ones in that row mean nothing.": (
                lambda result, _: result.size == 0 or result.shape[1:] == (2,)
            ),
        },
        hints=[
            "First map the row of each pivot to its column: `killer = {np.flatnonzero(R[:, j])[-1]:"
            " j for j in range(len(R)) if R[:, j].any()}`.",
            "Simplex `i` starts a bar if `dimensions[i] == degree and not R[:, i].any()`. The bar"
            " ends at `values[killer[i]] if i in killer else np.inf`.",
        ],
    ),
    Exercise(
        inputs=_generate_creators,
        expected=find_cycle,
        canonicalize=_sort_indices,
        mistakes={
            "The column that you add may itself be a sum. Add all of *its* simplices.": (
                partial(_find_cycle_with_mistake, mistake="source only")
            ),
            "A simplex that is added twice cancels. Combine sets with `^`, and vectors modulo 2.": (
                partial(_find_cycle_with_mistake, mistake="union")
            ),
            "The cycle includes simplex `j` itself. Start from the identity matrix.": (
                lambda D, j: find_cycle(D, j)[:-1]
            ),
            "Return the indices of the ones, which `np.flatnonzero` gives.": (
                lambda D, j: np.isin(np.arange(len(D)), find_cycle(D, j))
            ),
            "Column `j` of R is empty. Return the simplices whose columns add up to it.": (
                lambda D, j: []
            ),
            "Only `j` is there. Repeat every column operation on V, and read its *column* `j`.": (
                lambda D, j: [j]
            ),
        },
        symptoms={
            "Those are not the right simplices. Reduce *all* the columns up to `j`, and repeat each"
            " addition on the record of the sums.": lambda result, _: result.ndim == 1,
        },
        timeout_advice="Each addition must cancel the lowest 1, and empty columns do not clash.",
        hints=[
            "Start from `R = D.copy()` and `V = np.eye(len(D), dtype=int)`, so that"
            " `R == D @ V % 2`. Reduce `R` as in exercise 13.2.",
            "Whenever you add column `k` of `R` to column `i`, do the same in `V`:"
            " `V[:, i] ^= V[:, k]`. The cycle is `np.flatnonzero(V[:, j])`.",
        ],
    ),
    Exercise(
        inputs=_generate_images,
        expected=_compute_cells,
        mistakes={
            "An edge or a corner enters with the *first* of its pixels: take the minimum.": (
                lambda image: -_compute_cells(-image)
            ),
            "The corners are missing. Each touches up to four pixels, diagonally.": (
                partial(_replace_cells, index=np.s_[::2, ::2], value=np.inf)
            ),
            "There is nothing outside the image. If you pad it, pad with `np.inf`, not with 0.": (
                lambda image: _compute_cells(np.pad(image, 1))[2:-2, 2:-2]
            ),
        },
        symptoms={
            "Some entries are still infinite. Each cell, on the border too, needs the *minimum*"
            " over the pixels on all its sides. Check each slice.": lambda result, _: bool(
                np.isinf(result).any()
            ),
            "Some entries are too high. A later pixel must not overwrite an earlier one: keep the"
            " smaller value, with `np.minimum`.": lambda result, cells: (
                result.shape == cells.shape
                and bool(np.isfinite(result).all() and (result >= cells).all())
            ),
            "Some entries are too low. Take the minimum over the *pixels* that touch a cell, not"
            " over cells that you have already filled in.": lambda result, cells: (
                result.shape == cells.shape and bool((result <= cells).all())
            ),
        },
        hints=[
            "Pixel `(i, j)` touches nine entries:"
            " `block = cells[2 * i : 2 * i + 3, 2 * j : 2 * j + 3]`.",
            "Go through the pixels, and lower each block:"
            " `block[:] = np.minimum(block, image[i, j])`.",
        ],
    ),
]
