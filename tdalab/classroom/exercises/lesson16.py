"""Exercises on cross-validation, and on vectors and kernels made from diagrams."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from tdalab._utils.types import FloatArray, IntArray
from tdalab.classroom.exercises import Exercise
from tdalab.classroom.exercises.sampling import sample_diagram, sample_points

_CROSSING_BARS = np.array([[0.0, 6.0], [4.0, 8.0]])


def _generate_folds(rng: np.random.Generator) -> Iterator[tuple[FloatArray, IntArray, IntArray]]:
    line = np.array([[0.0], [1], [4], [6]])
    yield cdist(line, line), np.array([7, 8, 8, 9]), np.array([0, 0, 1, 1])
    for count, fold_count in [(9, 3), (40, 4)]:
        points = sample_points(rng, count)
        folds = rng.permutation(count) % fold_count
        yield cdist(points, points), rng.integers(3, size=count), folds


def _find_nearest_in_other_folds(distances: FloatArray, folds: IntArray) -> IntArray:
    rankings = zip(distances.argsort(axis=1), folds, strict=True)
    return np.array([ranking[folds[ranking] != fold][0] for ranking, fold in rankings])


def _generate_landscape_inputs(
    rng: np.random.Generator,
) -> Iterator[tuple[FloatArray, int, FloatArray]]:
    for k in (1, 2, 3):
        yield _CROSSING_BARS, k, np.arange(-1.0, 9)
    for size, k in [(5, 2), (12, 1), (12, 4)]:
        yield sample_diagram(rng, size), k, np.linspace(0, 8, 17)


def _compute_tents(diagram: FloatArray, grid: FloatArray) -> FloatArray:
    """Return the (n_bars, n_grid) values of the tents, by linear interpolation."""
    return np.array([np.interp(grid, [b, (b + d) / 2, d], [0, (d - b) / 2, 0]) for b, d in diagram])


def _get_row(rows: FloatArray, k: int) -> FloatArray:
    """Return row `k`, counted from 1, or zeros if there is no such row."""
    return rows[k - 1] if k <= len(rows) else np.zeros(rows.shape[1])


def _compute_landscape(diagram: FloatArray, k: int, grid: FloatArray) -> FloatArray:
    return _get_row(-np.sort(-_compute_tents(diagram, grid), axis=0), k)


def _compute_unclipped_landscape(diagram: FloatArray, k: int, grid: FloatArray) -> FloatArray:
    tents = np.minimum(grid - diagram[:, :1], diagram[:, 1:] - grid)
    return _get_row(-np.sort(-tents, axis=0), k)


def _generate_image_inputs(
    rng: np.random.Generator,
) -> Iterator[tuple[FloatArray, FloatArray, FloatArray, float]]:
    yield np.array([[1.0, 3.0]]), np.array([0.0, 1, 2]), np.array([1.0, 2]), 1.0
    for size, sigma in [(3, 0.5), (8, 1.5)]:
        yield sample_diagram(rng, size), np.linspace(0, 4, 5), np.linspace(0, 3, 4), sigma


def _compute_image(
    diagram: FloatArray,
    births: FloatArray,
    persistences: FloatArray,
    sigma: float,
    *,
    get_height: Callable[[float, float], float] = lambda birth, death: death - birth,
    get_weight: Callable[[float, float], float] = lambda birth, death: death - birth,
) -> FloatArray:
    """Sum the Gaussians, each as the outer product of two one-dimensional ones."""
    image = np.zeros((len(persistences), len(births)))
    for birth, death in diagram:
        offsets = (persistences - get_height(birth, death), births - birth)
        vertical, horizontal = (np.exp(-((offset / sigma) ** 2) / 2) for offset in offsets)
        image += get_weight(birth, death) * np.outer(vertical, horizontal)
    return image


def _generate_slicing_inputs(
    rng: np.random.Generator,
) -> Iterator[tuple[FloatArray, FloatArray, FloatArray]]:
    yield np.array([[0.0, 4.0]]), np.array([[1.0, 7.0]]), np.array([0, np.pi / 2])
    for size_a, size_b, angle_count in [(3, 3, 1), (2, 5, 4), (9, 6, 7)]:
        angles = rng.uniform(-1.5, 1.5, angle_count).round(2)
        yield sample_diagram(rng, size_a), sample_diagram(rng, size_b), angles


def _compute_sliced_distance(
    a: FloatArray, b: FloatArray, angles: FloatArray, mistake: str = ""
) -> float:
    """Solve an assignment problem on each line, with `mistake` if one is given."""
    extra_a, extra_b = (x @ np.full((2, 2), 0.5) for x in ((a, b) if mistake == "own" else (b, a)))
    left, right = np.vstack([a, extra_a]), np.vstack([b, extra_b])
    costs = []
    for angle in angles:
        direction = [np.cos(angle), np.sin(angle)]
        x, y = left @ direction, right @ direction
        if mistake != "unsorted":
            y = y[linear_sum_assignment(np.subtract.outer(x, y) ** 2)[1]]
        costs.append(np.sum(np.abs(x - y) ** (2 if mistake == "squared" else 1)))
    return float(np.mean(costs))


EXERCISES = [
    Exercise(
        inputs=_generate_folds,
        expected=lambda D, labels, folds: labels[_find_nearest_in_other_folds(D, folds)],
        mistakes={
            "Each object found itself, at the distance 0. Rule out its whole fold.": (
                lambda D, labels, folds: labels
            ),
            "A distance of 0 makes the same fold the nearest. To rule it out, use `np.inf`.": (
                lambda D, labels, folds: labels[(D * (folds[:, None] != folds)).argmin(axis=1)]
            ),
            "You ruled out the object itself, but its fold holds its near copies too.": (
                lambda D, labels, folds: labels[D.argsort(axis=1)[:, 1]]
            ),
            "Those are the indices of the neighbours. Return their labels.": (
                lambda D, labels, folds: _find_nearest_in_other_folds(D, folds)
            ),
            "After you select columns, `argmin` counts within the selection. Select the same"
            " entries of `labels`.": (
                lambda D, labels, folds: [
                    labels[row[folds != fold].argmin()] for row, fold in zip(D, folds, strict=True)
                ]
            ),
        },
        hints=[
            "`same_fold = folds[:, None] == folds` marks the pairs that are not allowed.",
            "`np.where(same_fold, np.inf, distances).argmin(axis=1)` finds the neighbours.",
        ],
    ),
    Exercise(
        inputs=_generate_landscape_inputs,
        expected=_compute_landscape,
        mistakes={
            "`k` counts from 1: the highest tent is `k = 1`.": [
                lambda diagram, k, grid: _compute_landscape(diagram, k + 1, grid),
                lambda diagram, k, grid: np.sort(_compute_tents(diagram, grid), axis=0)[::-1][k],
            ],
            "`np.sort` puts the lowest first. Count from the *highest* tent.": (
                lambda diagram, k, grid: _get_row(np.sort(_compute_tents(diagram, grid), axis=0), k)
            ),
            "Outside its bar a tent is 0, not negative.": _compute_unclipped_landscape,
            "With fewer than `k` bars, the landscape is 0 everywhere. Treat that case first.": (
                lambda diagram, k, grid: np.sort(_compute_tents(diagram, grid), axis=0)[-k]
            ),
            "With exactly `k` bars, the landscape is the lowest of the tents, not 0.": (
                lambda diagram, k, grid: _compute_landscape(diagram, k, grid) * (k < len(diagram))
            ),
            "That is the tent of one bar. Tents cross, so rank them anew at *each* t.": [
                lambda diagram, k, grid: _get_row(_compute_tents(diagram, grid), k),
                lambda x, k, grid: _get_row(_compute_tents(x[np.argsort(x @ [1, -1])], grid), k),
            ],
            "You sorted along the grid. Sort the values of the *bars*, at each t.": [
                lambda x, k, grid: _get_row(np.sort(_compute_tents(x, grid))[::-1], k),
                lambda x, k, grid: _get_row(-np.sort(-_compute_tents(x, grid)), k),
            ],
            "gudhi multiplies its landscapes by √2. The definition does not.": (
                lambda *args: np.sqrt(2) * _compute_landscape(*args)
            ),
        },
        hints=[
            "With `births, deaths = diagram[:, :1], diagram[:, 1:]`, the array `grid - births` has"
            " a row for each bar.",
            "`tents = np.maximum(0, np.minimum(grid - births, deaths - grid))`.",
            "`np.sort(tents, axis=0)[-k]` is the answer, if there are at least `k` bars.",
        ],
    ),
    Exercise(
        inputs=_generate_image_inputs,
        expected=_compute_image,
        alternatives={
            "You divided by 2πσ², as gudhi does. A common factor changes no comparison.": (
                lambda *args: _compute_image(*args) / (2 * np.pi * args[-1] ** 2)
            ),
        },
        mistakes={
            "The vertical axis is the *persistence*, death − birth, not the death.": [
                partial(_compute_image, get_height=lambda birth, death: death),
                partial(_compute_image, get_height=lambda b, d: d, get_weight=lambda b, d: d),
            ],
            "Multiply each bump by the persistence of its bar.": (
                partial(_compute_image, get_weight=lambda birth, death: 1)
            ),
            "The weight is the persistence of the *bar*, not that of the pixel.": (
                lambda *args: _compute_image(*args, get_weight=lambda b, d: 1) * args[2][:, None]
            ),
            "The exponent is divided by `(2 * sigma**2)`, with the brackets.": [
                lambda x, b, p, sigma: _compute_image(x, b, p, sigma / np.sqrt(2)),
                lambda x, b, p, sigma: _compute_image(x, b, p, np.sqrt(sigma)),
                lambda x, b, p, sigma: _compute_image(x, b, p, 1 / sigma),
                lambda x, b, p, sigma: _compute_image(x, b, p, np.sqrt(2) * sigma),
            ],
            "Only the last bar is left. Add each bump to the image, with `+=`.": (
                lambda diagram, *args: _compute_image(diagram[-1:], *args)
            ),
            "Add the bumps up. Do not average them.": (
                lambda diagram, *args: _compute_image(diagram, *args) / len(diagram)
            ),
        },
        hints=[
            "`x, y = np.meshgrid(births, persistences)` holds the two coordinates of each pixel.",
            "Loop over the bars. For the first, `birth, death = diagram[0]`, the squared distances"
            " to the pixels are `(x - birth) ** 2 + (y - (death - birth)) ** 2`.",
        ],
    ),
    Exercise(
        inputs=_generate_slicing_inputs,
        expected=_compute_sliced_distance,
        mistakes={
            "Each diagram is completed by the projections of the *other* one.": (
                partial(_compute_sliced_distance, mistake="own")
            ),
            "Sort both lists: on a line, the best matching pairs them in order. If the points are"
            " the rows of an array, `np.sort` needs `axis=0`.": (
                partial(_compute_sliced_distance, mistake="unsorted")
            ),
            "Add up the absolute differences, not their squares.": (
                partial(_compute_sliced_distance, mistake="squared")
            ),
            "Take the *mean* over the angles, not the sum.": (
                lambda a, b, angles: len(angles) * _compute_sliced_distance(a, b, angles)
            ),
            "On each line, take the *sum* over the points. Only the angles are averaged.": (
                lambda a, b, angles: _compute_sliced_distance(a, b, angles) / (len(a) + len(b))
            ),
            "The direction is (cos θ, sin θ), in that order.": (
                lambda a, b, angles: _compute_sliced_distance(a, b, np.pi / 2 - angles)
            ),
            "Complete each diagram with the other's projections onto the diagonal, so that both"
            " have the same size.": (
                lambda a, b, angles: np.mean(
                    [
                        np.abs(np.sort(a @ line) - np.sort(b @ line)).sum()
                        for line in np.column_stack([np.cos(angles), np.sin(angles)])
                    ]
                )
            ),
        },
        hints=[
            "The projections of `b` onto the diagonal are `(b + b[:, ::-1]) / 2`.",
            "With `directions = np.array([np.cos(angles), np.sin(angles)])`, the array"
            " `np.vstack([a, (b + b[:, ::-1]) / 2]) @ directions` has a column for each line.",
            "Do the same for `b`, sort both along `axis=0`, and compare them.",
        ],
    ),
]
