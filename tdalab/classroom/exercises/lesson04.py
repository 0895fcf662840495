"""Exercises on power functions made of balls."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy.spatial.distance import cdist

from tdalab._utils.types import FloatArray, IntArray
from tdalab.classroom.exercises import Exercise
from tdalab.classroom.exercises.sampling import sample_points
from tdalab.power import PowerFunction, dtm, witnessed_distance

_COLLINEAR_POINTS = np.array([[0.0, 0], [1, 0], [3, 0], [10, 0], [14, 0]])


def _generate_power_functions(
    rng: np.random.Generator,
) -> Iterator[tuple[FloatArray, FloatArray, FloatArray]]:
    yield np.array([[0.0, 0], [4, 0]]), np.array([0.0, 10]), np.array([[2.0, 0], [3, 0], [6, 0]])
    for n_centers, n_dims in [(3, 2), (6, 3)]:
        centers = sample_points(rng, n_centers, n_dims)
        yield centers, rng.uniform(-1, 8, n_centers).round(1), sample_points(rng, 8, n_dims)


def _evaluate_nearest_piece(centers: FloatArray, weights: FloatArray, X: FloatArray) -> FloatArray:
    squares = cdist(X, centers, "sqeuclidean")
    return squares.min(axis=1) + weights[squares.argmin(axis=1)]


def _generate_ball_pairs(rng: np.random.Generator) -> Iterator[tuple[float, float, float]]:
    yield from [(4.0, 0.0, 8.0), (1.0, 0.0, 9.0), (1.0, 9.0, 0.0), (2.0, 3.0, 3.0), (0.0, 1.0, 2.0)]
    yield from map(tuple, (rng.random((6, 3)) * [4, 9, 9]).round(1).tolist())


def _compute_misprinted_time(distance: float, weight_i: float, weight_j: float) -> float:
    square = distance**2
    numerator = (weight_j - weight_i) ** 2 + 2 * (weight_j + weight_i) * square + square**2
    return numerator / (4 * square)


def _generate_samples(rng: np.random.Generator) -> Iterator[tuple[FloatArray, int]]:
    yield _COLLINEAR_POINTS, 2
    for n_points, k, n_dims in [(12, 3, 2), (25, 6, 3)]:
        yield sample_points(rng, n_points, n_dims), k


def _find_neighbors(X: FloatArray, k: int, query: FloatArray) -> FloatArray:
    """Return the (m, k, d) nearest rows of `X` to each of the m rows of `query`."""
    return X[np.argsort(cdist(query, X), axis=1)[:, :k]]


def _compute_moments(neighbors: FloatArray) -> tuple[FloatArray, FloatArray]:
    return neighbors.mean(axis=1), neighbors.var(axis=1).sum(axis=1)


def _compute_balls_with_variance(
    X: FloatArray, k: int, compute_variance: Callable[[FloatArray], FloatArray]
) -> tuple[FloatArray, FloatArray]:
    neighbors = _find_neighbors(X, k, X)
    return neighbors.mean(axis=1), compute_variance(neighbors)


def _compute_witnessed_balls(X: FloatArray, k: int) -> tuple[FloatArray, FloatArray]:
    function = witnessed_distance(X, k)
    return function.centers, function.weights


def _generate_initial_states(
    rng: np.random.Generator,
) -> Iterator[tuple[FloatArray, int, FloatArray]]:
    yield np.vstack([_COLLINEAR_POINTS, [6.3, 0]]), 2, _COLLINEAR_POINTS[[0, 4]]
    corners = np.array([[-2.0, -2], [2, 2], [-2, 2], [2, -2]])
    for n_points, k, n_centers in [(40, 4, 3), (60, 8, 4)]:
        yield sample_points(rng, n_points), k, corners[:n_centers]


def _build_pdtm(X: FloatArray, k: int, locations: FloatArray) -> PowerFunction:
    return PowerFunction(*_compute_moments(_find_neighbors(X, k, locations)))


def _compute_centroids(X: FloatArray, cells: IntArray) -> FloatArray:
    return np.array([X[cells == cell].mean(axis=0) for cell in np.unique(cells)])


def _run_unsquared_step(X: FloatArray, k: int, locations: FloatArray) -> FloatArray:
    function = _build_pdtm(X, k, locations)
    return _compute_centroids(X, (cdist(X, function.centers) + function.weights).argmin(axis=1))


EXERCISES = [
    Exercise(
        inputs=_generate_power_functions,
        expected=lambda centers, weights, X: PowerFunction(centers, weights)(X),
        mistakes={
            "Add the weights *before* the minimum: the nearest centre need not win.": (
                _evaluate_nearest_piece
            ),
            "The distances must be squared.": (
                lambda centers, weights, X: (cdist(X, centers) + weights).min(axis=1)
            ),
            "Add each weight as it is: neither subtract it, nor square it, nor leave it out.": [
                lambda centers, weights, X: PowerFunction(centers, -weights)(X),
                lambda centers, weights, X: PowerFunction(centers, weights**2)(X),
                lambda centers, weights, X: PowerFunction(centers, 0 * weights)(X),
            ],
        },
        hints=[
            '`cdist(X, centers, "sqeuclidean")` has a column for each ball.',
            "Adding `weights` to that table adds one weight to each column. Then `.min(axis=1)`.",
        ],
    ),
    Exercise(
        inputs=_generate_ball_pairs,
        expected=lambda distance, *weights: (
            PowerFunction([0, distance], weights).meeting(0, 1).time
        ),
        mistakes={
            "That is the formula as printed. It is wrong when one ball is born inside the other.": [
                _compute_misprinted_time,
                lambda d, i, j: _compute_misprinted_time(d, i, j) if d else max(i, j),
            ],
            "Either ball may be the elder. Use `abs`, and `max` of the weights.": (
                lambda d, i, j: j if d**2 <= j - i else _compute_misprinted_time(d, i, j)
            ),
            "The weights are squared lengths: compare their difference with `distance**2`.": (
                lambda d, i, j: max(i, j) if d <= abs(j - i) else _compute_misprinted_time(d, i, j)
            ),
        },
        hints=[
            "How large is the elder ball at the moment when the younger is born?",
            "If `distance**2 <= abs(weight_j - weight_i)`, they meet at the later of the births.",
        ],
    ),
    Exercise(
        inputs=_generate_samples,
        expected=_compute_witnessed_balls,
        mistakes={
            "That is the power distance. Centre each ball at the *mean* of the neighbours.": (
                lambda X, k: (X, dtm(X, k) ** 2)
            ),
            "Measure the spread about the neighbours' mean, not about the witness.": (
                lambda X, k: (_compute_witnessed_balls(X, k)[0], dtm(X, k) ** 2)
            ),
            "A point counts as its own first neighbour.": (
                lambda X, k: _compute_moments(_find_neighbors(X, k + 1, X)[:, 1:])
            ),
            "Each variance is one number: *add* the variances of the coordinates.": [
                partial(_compute_balls_with_variance, compute_variance=compute_variance)
                for compute_variance in (
                    lambda neighbors: neighbors.var(axis=1),
                    lambda neighbors: neighbors.var(axis=1).mean(axis=1),
                    lambda neighbors: neighbors.var(axis=(1, 2)),
                )
            ],
        },
        hints=[
            "`indices = np.argsort(cdist(X, X), axis=1)[:, :k]` lists each point's neighbours.",
            "`groups = X[indices]` has shape (n, k, d).",
            "`groups.mean(axis=1)` gives the centres, and `groups.var(axis=1).sum(axis=1)` the"
            " weights.",
        ],
    ),
    Exercise(
        inputs=_generate_initial_states,
        expected=lambda X, k, y: _compute_centroids(X, _build_pdtm(X, k, y).cells(X)),
        mistakes={
            "That is a step of k-means. The cells come from the balls (m, v), not from the y.": (
                lambda X, k, y: _compute_centroids(X, cdist(X, y).argmin(axis=1))
            ),
            "You left the variances out of the cells.": lambda X, k, y: _compute_centroids(
                X, cdist(X, _build_pdtm(X, k, y).centers).argmin(axis=1)
            ),
            "Those are the means of the neighbours. Return the means of the *cells*.": (
                lambda X, k, y: _build_pdtm(X, k, y).centers
            ),
            "The cells compare *squared* distances plus variances.": _run_unsquared_step,
        },
        hints=[
            "Exercise 4.3 gives the balls, if you search from `places` instead of from `X`.",
            "Exercise 4.1 gives the cells, with `.argmin(axis=1)` in place of `.min(axis=1)`.",
            "Exercise 1.2 moves each place to the mean of its cell.",
        ],
    ),
]
