"""Exercises on the distance to measure."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.spatial.distance import cdist

from tdalab._utils.types import BoolArray, FloatArray
from tdalab.classroom.exercises import Exercise
from tdalab.classroom.exercises.sampling import sample_points
from tdalab.power import dtm

_COLLINEAR_POINTS = np.array([[0.0, 0], [1, 0], [3, 0], [10, 0]])
_MASS_DENOMINATOR = 20  # Every test mass is a multiple of its reciprocal.


def _generate_queries(rng: np.random.Generator) -> Iterator[tuple[FloatArray, int, FloatArray]]:
    yield _COLLINEAR_POINTS, 2, np.array([[0.0, 0], [6, 0]])
    for n_points, k, n_dims in [(10, 1, 2), (20, 5, 2), (30, 7, 3), (6, 6, 2)]:
        yield sample_points(rng, n_points, n_dims), k, sample_points(rng, 4, n_dims)


def _sort_distances(X: FloatArray, query: FloatArray) -> FloatArray:
    return np.sort(cdist(query, X), axis=1)


def _compute_root_mean_squares(distances: FloatArray) -> FloatArray:
    return np.sqrt(np.mean(distances**2, axis=1))


def _generate_neighborhoods(rng: np.random.Generator) -> list[tuple[FloatArray]]:
    return [(np.array([[1.0, 1], [3, 5]]),), (sample_points(rng, 5),), (sample_points(rng, 9, 3),)]


def _compute_variance(points: FloatArray) -> float:
    return float(cdist(points, points, "sqeuclidean").mean() / 2)


def _compute_misprinted_moments(points: FloatArray) -> tuple[FloatArray, float]:
    total = points.sum(axis=0)
    return total, np.sum((points - total) ** 2) / len(points)


def _generate_values_and_count(rng: np.random.Generator) -> Iterator[tuple[FloatArray, int]]:
    yield np.array([0.3, 2.0, 0.1, 0.9, 0.2]), 3
    for n_points, n_signal in [(8, 2), (30, 24), (5, 5)]:
        yield rng.permutation(n_points) / 10, n_signal


def _select_lowest(values: FloatArray, count: int) -> BoolArray:
    return np.sum(values[:, None] > values, axis=1) < count


def _generate_measures(
    rng: np.random.Generator,
) -> Iterator[tuple[FloatArray, FloatArray, float, FloatArray]]:
    yield _COLLINEAR_POINTS[:3], np.array([0.25, 0.5, 0.25]), 0.5, np.array([-1.0, 0])
    for n_points, k in [(5, 7), (8, 3), (6, 20), (7, 11)]:
        counts = 1 + rng.multinomial(_MASS_DENOMINATOR - n_points, np.full(n_points, 1 / n_points))
        X, query = sample_points(rng, n_points), sample_points(rng, 1)[0]
        yield X, counts / _MASS_DENOMINATOR, k / _MASS_DENOMINATOR, query


def _compute_weighted_dtm(
    X: FloatArray, masses: FloatArray, fraction: float, query: FloatArray
) -> float:
    """Return the DTM of the unweighted sample that repeats each point in proportion to its mass."""
    sample = np.repeat(X, np.rint(_MASS_DENOMINATOR * masses).astype(int), axis=0)
    return dtm(sample, round(_MASS_DENOMINATOR * fraction), [query])[0]


def _compute_dtm_of_whole_masses(
    X: FloatArray, masses: FloatArray, fraction: float, query: FloatArray, renormalize: bool = True
) -> float:
    cumulative = np.cumsum(masses[np.argsort(cdist([query], X)[0])])
    collected = cumulative[np.argmax(cumulative > fraction - 1e-9)]
    scale = 1 if renormalize else np.sqrt(collected / fraction)
    return scale * _compute_weighted_dtm(X, masses, collected, query)


def _compute_dtm_with_unsorted_masses(
    X: FloatArray, masses: FloatArray, fraction: float, query: FloatArray
) -> float:
    return _compute_weighted_dtm(X[np.argsort(cdist([query], X)[0])], masses, fraction, query)


EXERCISES = [
    Exercise(
        inputs=_generate_queries,
        expected=dtm,
        mistakes={
            "That is the square of the DTM. Take the root.": lambda *args: dtm(*args) ** 2,
            "Average the *squares* of the distances, and take the root afterwards.": [
                lambda X, k, query: _sort_distances(X, query)[:, :k].mean(axis=1),
                lambda X, k, query: np.sqrt(_sort_distances(X, query)[:, :k].mean(axis=1)),
            ],
            "That is the distance to the k-th neighbour alone. All k of them count.": (
                lambda X, k, query: _sort_distances(X, query)[:, k - 1]
            ),
            "Take the mean of the k squares, not their sum.": (
                lambda X, k, query: np.sqrt(k) * dtm(X, k, query)
            ),
            "Those are the first k points of X. Sort each row of distances before you cut it.": (
                lambda X, k, query: dtm(X[:k], k, query)
            ),
            "You skipped the nearest point. It counts, even at distance 0.": (
                lambda X, k, query: _compute_root_mean_squares(
                    _sort_distances(X, query)[:, 1 : k + 1]
                )
            ),
            "The neighbours come from `X`, and the result has one value for each row of `query`.": (
                lambda X, k, query: _compute_root_mean_squares(_sort_distances(query, X)[:, :k])
            ),
        },
        hints=[
            '`squares = cdist(query, X, "sqeuclidean")` has one row for each query.',
            "Sort each row and keep its first k entries: `np.sort(squares, axis=1)[:, :k]`.",
            "Finish with `.mean(axis=1)` and `np.sqrt`.",
        ],
    ),
    Exercise(
        inputs=_generate_neighborhoods,
        expected=lambda points: (np.average(points, axis=0), _compute_variance(points)),
        mistakes={
            "That is the formula as printed. A mean needs its factor 1/k.": (
                _compute_misprinted_moments
            ),
            "v is one number: add the variances of all the coordinates.": (
                lambda points: (points.mean(axis=0), points.var(axis=0))
            ),
            "A squared norm *adds* the coordinates, and you averaged them.": (
                lambda points: (points.mean(axis=0), points.var(axis=0).mean())
            ),
            "v needs its factor 1/k, exactly as printed.": [
                lambda points: (points.mean(axis=0), len(points) * _compute_variance(points)),
                lambda points: (points.mean(axis=0), points.var(axis=0, ddof=1).sum()),
            ],
        },
        hints=[
            "If all k points coincide, m should be that point. Is it, with the printed formula?",
            "`m = neighbors.mean(axis=0)`. Then sum `(neighbors - m) ** 2` along axis 1, and"
            " average.",
        ],
    ),
    Exercise(
        inputs=_generate_values_and_count,
        expected=_select_lowest,
        mistakes={
            "You kept the highest values. Signal has a *low* DTM.": (
                lambda values, count: _select_lowest(-values, count)
            ),
            "`np.argsort` says which point comes at each rank, not the rank of each point.": (
                lambda values, count: np.argsort(values) < count
            ),
            "Those are indices. Return one `True` or `False` for each point.": (
                lambda values, count: np.argsort(values)[:count]
            ),
            "You kept one point too few. The cut-off value itself is kept too.": (
                lambda values, count: _select_lowest(values, count - 1)
            ),
            "The last value to keep has index `n_signal - 1` in the sorted array.": [
                lambda values, count: values <= np.sort(values)[count],
                lambda values, count: values < np.sort(values)[count],
            ],
        },
        hints=[
            "`np.argsort(values)[:n_signal]` are the indices of the points to keep.",
            "Start from `np.zeros(len(values), dtype=bool)`, and set those entries to `True`.",
        ],
    ),
    Exercise(
        inputs=_generate_measures,
        expected=_compute_weighted_dtm,
        mistakes={
            "You took all of the last point's mass. Take only as much as is still missing.": [
                _compute_dtm_of_whole_masses,
                partial(_compute_dtm_of_whole_masses, renormalize=False),
            ],
            "Divide by `share`: it plays the part of k.": lambda X, masses, fraction, query: (
                np.sqrt(fraction) * _compute_weighted_dtm(X, masses, fraction, query)
            ),
            "You sorted the distances. Put the masses in that same order.": (
                _compute_dtm_with_unsorted_masses
            ),
        },
        hints=[
            "Sort the points by their distance to x: `order = np.argsort(cdist([x], X)[0])`.",
            "`collected = np.minimum(np.cumsum(masses[order]), share)` is the mass that you hold"
            " after each point.",
            "`np.diff(collected, prepend=0)` gives the amount taken from each point.",
        ],
    ),
]
