"""Exercises on the fit of the c-PLM."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from tdalab._utils.types import FloatArray
from tdalab.classroom.exercises import Exercise
from tdalab.classroom.exercises.sampling import sample_covariances, sample_points


def _compute_squared_norms(offsets: FloatArray, covariance: FloatArray) -> FloatArray:
    return np.einsum("nd,dn->n", offsets, np.linalg.solve(covariance, offsets.T))


def _compute_neighbor_moments(
    X: FloatArray, k: int, location: FloatArray, covariance: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return the mean and covariance of the `k` rows of `X` nearest in the Mahalanobis norm."""
    neighbors = X[np.argsort(_compute_squared_norms(X - location, covariance), kind="stable")[:k]]
    return neighbors.mean(axis=0), np.cov(neighbors.T, bias=True)


def _generate_pairs(
    rng: np.random.Generator,
) -> Iterator[tuple[FloatArray, int, FloatArray, FloatArray]]:
    yield np.array([[0.0, 0], [2, 0], [0, 1.5], [5, 5]]), 2, np.zeros(2), np.diag([4.0, 1])
    for n_points, k, n_dims in [(20, 5, 2), (30, 8, 3)]:
        X, location = sample_points(rng, n_points, n_dims), sample_points(rng, 1, n_dims)[0]
        yield X, k, location, sample_covariances(rng, 1, n_dims)[0]


def _compute_piece(
    X: FloatArray, k: int, location: FloatArray, covariance: FloatArray, *, mistake: str = ""
) -> tuple[FloatArray, float]:
    """Return the center and weight of the pair (location, covariance), with `mistake` if given."""
    metric = np.eye(len(location)) if mistake == "euclidean search" else covariance
    mean, scatter = _compute_neighbor_moments(X, k, location, metric)
    if mistake == "scatter about y":
        scatter += np.outer(mean - location, mean - location)
    variance = np.trace(np.linalg.solve(covariance, scatter))
    determinant = np.linalg.det(covariance)
    weights = {
        "no determinant": variance,
        "no logarithm": variance + determinant,
        "sum": k * variance + np.log(determinant),
        "euclidean variance": np.trace(scatter) + np.log(determinant),
    }
    return mean, weights.get(mistake, variance + np.log(determinant))


def _generate_tables(rng: np.random.Generator) -> Iterator[tuple[FloatArray, int]]:
    yield np.array([[1.0, 4], [9, 7], [5, 2], [3, 8]]), 3
    for n_points, n_pieces, n_signal in [(8, 3, 4), (20, 5, 2), (12, 6, 5)]:
        yield rng.uniform(-5, 9, (n_points, n_pieces)).round(2), n_signal


def _average_lowest(values: FloatArray, count: int) -> float:
    return float(np.partition(values, count - 1)[:count].mean())


def _generate_states(
    rng: np.random.Generator,
) -> Iterator[tuple[FloatArray, int, int, FloatArray, FloatArray]]:
    for n_points, k, n_signal, n_pieces in [(10, 3, 8, 2), (40, 5, 32, 3), (60, 8, 45, 3)]:
        locations = np.array([[-4.0, 0], [4, 0], [0, 6]])[:n_pieces]
        X = np.resize(locations, (n_points, 2)) + sample_points(rng, n_points) * [0.7, 0.4]
        yield X.round(2), k, n_signal, locations, sample_covariances(rng, n_pieces)


def _run_lloyd_step(
    X: FloatArray,
    k: int,
    n_signal: int,
    locations: FloatArray,
    covariances: FloatArray,
    *,
    mistake: str = "",
) -> tuple[FloatArray, FloatArray]:
    """Return the locations and covariances after one iteration, with `mistake` if given."""
    values = np.empty((len(X), len(locations)))
    for index, covariance in enumerate(covariances):
        center, weight = _compute_piece(X, k, locations[index], covariance, mistake=mistake)
        values[:, index] = _compute_squared_norms(X - center, covariance) + weight
    cells = values.argmin(axis=1)
    if mistake != "no trimming":
        cells[np.argsort(values.min(axis=1))[n_signal:]] = -1

    new_locations, new_covariances = np.empty_like(locations), np.empty_like(covariances)
    for index, covariance in enumerate(covariances):
        cell = X[cells == index]
        new_locations[index] = cell.mean(axis=0)
        query = locations[index] if mistake == "stale neighbors" else new_locations[index]
        mean, scatter = _compute_neighbor_moments(X, k, query, covariance)
        shift = np.outer(mean - new_locations[index], mean - new_locations[index])
        extra_terms = {"cell only": 0, "no shift": scatter}.get(mistake, scatter + shift)
        new_covariances[index] = np.cov(cell.T, bias=True) + extra_terms
    return new_locations, new_covariances


def _generate_candidates(rng: np.random.Generator) -> Iterator[tuple[FloatArray, float, int]]:
    yield np.array([[0.0, 1, 9], [0, 1, 9], [1, 1, 9], [99, 50, 2]]), 5.0, 2
    for n_points, n_candidates, n_centers in [(15, 6, 3), (30, 10, 4)]:
        yield (20 * rng.random((n_points, n_candidates)) ** 2).round(3), 4.0, n_centers


def _select_greedily(table: FloatArray, cap: float, n_centers: int) -> list[int]:
    def compute_cost(columns: list[int]) -> float:
        return table[:, columns].min(axis=1).clip(max=cap).sum()

    selected: list[int] = []
    for _ in range(n_centers):
        selected = min(([*selected, column] for column in range(table.shape[1])), key=compute_cost)
    return selected


EXERCISES = [
    Exercise(
        inputs=_generate_pairs,
        expected=_compute_piece,
        mistakes={
            "The weight also includes log det Σ.": [
                partial(_compute_piece, mistake="no determinant"),
                partial(_compute_piece, mistake="no logarithm"),
            ],
            "Choose the neighbours in Σ's norm too, not in the Euclidean one.": (
                partial(_compute_piece, mistake="euclidean search")
            ),
            "Measure the neighbours' spread about their mean m, not about y.": (
                partial(_compute_piece, mistake="scatter about y")
            ),
            "Average the k squared norms, instead of summing them.": (
                partial(_compute_piece, mistake="sum")
            ),
            "Measure the neighbours' spread in Σ's norm, not in the Euclidean one.": (
                partial(_compute_piece, mistake="euclidean variance")
            ),
        },
        hints=[
            "Write a helper for the squared norms of the rows of an array:\n\n"
            "```python\n"
            "def norms(D):\n"
            "    return np.sum(D @ np.linalg.inv(covariance) * D, axis=1)\n"
            "```",
            "`neighbors = X[np.argsort(norms(X - y))[:k]]`, and `m = neighbors.mean(axis=0)`.",
            "The weight is `norms(neighbors - m).mean() + np.log(np.linalg.det(covariance))`.",
        ],
    ),
    Exercise(
        inputs=_generate_tables,
        expected=lambda table, count: _average_lowest(table.min(axis=1), count),
        mistakes={
            "You kept every point. Drop all but the `n_signal` cheapest.": (
                lambda table, count: table.min(axis=1).mean()
            ),
            "Sort the values before you cut: keep the *cheapest* points, not the first.": (
                lambda table, count: table.min(axis=1)[:count].mean()
            ),
            "Divide the sum by `n_signal`, the number of points that are kept.": [
                lambda table, count: count * _average_lowest(table.min(axis=1), count),
                lambda table, count: count * _average_lowest(table.min(axis=1), count) / len(table),
            ],
            "A row is a point, so its cheapest piece is the minimum along `axis=1`.": (
                lambda table, count: np.sort(table.min(axis=0))[:count].mean()
            ),
        },
        hints=[
            "Each point pays for its cheapest piece: `values = table.min(axis=1)`.",
            "Keep `np.sort(values)[:n_signal]`, and take the mean.",
        ],
    ),
    Exercise(
        inputs=_generate_states,
        expected=_run_lloyd_step,
        mistakes={
            "The trimmed points must take no part in the update.": (
                partial(_run_lloyd_step, mistake="no trimming")
            ),
            "Find the neighbours again around the *new* y, before you update Σ.": (
                partial(_run_lloyd_step, mistake="stale neighbors")
            ),
            "Σ is more than the cell's covariance. Add the neighbours' C, and (m − y)(m − y)ᵀ.": [
                partial(_run_lloyd_step, mistake="cell only"),
                partial(_run_lloyd_step, mistake="no shift"),
            ],
            "Each piece's weight includes log det Σ.": (
                partial(_run_lloyd_step, mistake="no determinant")
            ),
        },
        hints=[
            "Start from `table = np.full((len(X), len(places)), np.inf)`. For each piece `j`, as"
            " in exercise 6.1:\n\n"
            "```python\n"
            "shape = shapes[j]\n"
            "near = X[np.argsort(norms(X - places[j], shape))[:k]]\n"
            "m = near.mean(axis=0)\n"
            "weight = norms(near - m, shape).mean() + np.log(np.linalg.det(shape))\n"
            "table[:, j] = norms(X - m, shape) + weight\n"
            "```",
            "`cells = table.argmin(axis=1)`. Trim with"
            " `cells[np.argsort(table.min(axis=1))[n_signal:]] = -1`.",
            "For each `cell = X[cells == j]`, the new place is `cell.mean(axis=0)`. Find `near` and"
            " `m` again from there. The new Σ is `scatter(near - m) + scatter(cell - m)`.",
        ],
    ),
    Exercise(
        inputs=_generate_candidates,
        expected=_select_greedily,
        mistakes={
            "You ranked the candidates once. After each pick, the others are worth less.": [
                lambda table, cap, count: np.argsort(table.clip(max=cap).sum(axis=0))[:count],
                lambda table, cap, count: _select_greedily(table, cap, 1) * count,
            ],
            "Without the cap, one far point decides everything.": (
                lambda table, cap, count: _select_greedily(table, np.inf, count)
            ),
            "Return the columns in the order in which they were chosen.": (
                lambda table, cap, count: sorted(_select_greedily(table, cap, count))
            ),
        },
        hints=[
            "Keep what each point pays so far. It starts as `paid = np.full(len(table), cap)`.",
            "`costs = np.minimum(table, paid[:, None]).sum(axis=0)` is the cost after adding each"
            " column.",
            "Pick `best = costs.argmin()`, and update `paid = np.minimum(paid, table[:, best])`.",
        ],
    ),
]
