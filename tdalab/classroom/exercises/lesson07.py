"""Exercises on Algorithm 1 and the filtrations of Table 1."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.spatial.distance import cdist

from tdalab._utils.types import FloatArray, IntArray
from tdalab.classroom.exercises import Exercise
from tdalab.classroom.exercises.sampling import sample_points

_SMALL_MATRIX = np.array([[0.0, 9, 7], [9, 1, 6], [7, 6, 5]])


def _generate_diagrams(rng: np.random.Generator) -> Iterator[tuple[FloatArray, int]]:
    yield np.array([[0, np.inf], [1, 2], [2, 9], [3, 6]]), 2
    for n_bars, n_clusters in [(8, 3), (15, 5)]:
        yield np.vstack([np.sort(sample_points(rng, n_bars)), [-9, np.inf]]), n_clusters


def _sort_lengths(diagram: FloatArray) -> FloatArray:
    return -np.sort(diagram[:, 0] - diagram[:, 1])


def _compute_midpoint(values: FloatArray, count: int) -> float:
    """Return the mean of the last of the first `count` values and the next."""
    return float(values[count - 1 : count + 1].mean())


def _generate_filtrations(rng: np.random.Generator) -> Iterator[tuple[FloatArray, float, float]]:
    for threshold, stop in [(np.inf, 4.0), (np.inf, np.inf), (3.0, 7.0)]:
        yield _SMALL_MATRIX, threshold, stop
    for n_nodes, threshold, stop in [(6, np.inf, 1), (10, 3, 0.8), (20, 3.5, 1.5), (20, 9, 0.3)]:
        births = np.sort(rng.uniform(0, 4, n_nodes))
        delays = np.triu(rng.exponential(n_nodes / 3, (n_nodes, n_nodes)), 1)
        yield np.maximum.outer(births, births) + delays + delays.T, float(threshold), float(stop)


def _run_algorithm_1(
    matrix: FloatArray, threshold: float, stop: float, *, mistake: str = ""
) -> tuple[IntArray, FloatArray]:
    """Return the colors and deaths of Algorithm 1, with `mistake` if given."""
    births = matrix.diagonal()[matrix.diagonal() <= threshold]
    colors, deaths = np.arange(len(births)), np.full(len(births), np.inf)
    edges = [(matrix[i, j], i, j) for i in range(len(births)) for j in range(i)]
    for time, i, j in edges if mistake == "unsorted edges" else sorted(edges):
        elder, younger = sorted(colors[[i, j]])
        wrong_births = {"elder's age": births[elder], "node's age": births[i], "no age": 0}
        if elder != younger and time - wrong_births.get(mistake, births[younger]) <= stop:
            colors[younger if mistake == "one node" else colors == younger] = elder
            deaths[younger] = time
    return colors, deaths


def _generate_tables(rng: np.random.Generator) -> Iterator[tuple[FloatArray, IntArray, int]]:
    yield np.array([[1.0, 5, 9], [6, 2, 7], [4, 8, 0], [9, 7, 3]]), np.array([0, 1, -1]), 3
    for n_points, n_pieces, n_signal in [(10, 4, 7), (25, 6, 20)]:
        table = rng.uniform(0, 9, (n_points, n_pieces)).round(3)
        yield table, np.resize([1, -1, 0, 1], n_pieces), n_signal


def _label_points(
    table: FloatArray, node_labels: IntArray, n_signal: int, *, mistake: str = ""
) -> IntArray:
    """Return the label of each row of `table`, with `mistake` if given."""
    is_kept = node_labels >= 0
    masked = table if mistake == "no removal" else np.where(is_kept, table, np.inf)
    values = (table if mistake == "trim by all" else masked).min(axis=1)
    pieces = masked.argmin(axis=1)
    kept_indices = np.cumsum(is_kept)[pieces] - 1
    wrong_labels = {
        "piece": pieces,
        "kept piece": kept_indices,
        "shifted index": node_labels[kept_indices],
    }
    labels = wrong_labels.get(mistake, node_labels[pieces])
    return np.where(values <= np.sort(values)[n_signal - 1], labels, -1)


def _generate_weighted_points(rng: np.random.Generator) -> Iterator[tuple[FloatArray, FloatArray]]:
    yield np.array([[0.0, 0], [1, 0], [5, 0]]), np.array([1.0, 4, 2])
    for n_points, n_dims in [(5, 2), (8, 3)]:
        yield sample_points(rng, n_points, n_dims), rng.uniform(0, 6, n_points).round(2)


def _compute_tangency_times(X: FloatArray, f: FloatArray) -> FloatArray:
    return (cdist(X, X) + f[:, None] + f) / 2


def _compute_later_births(f: FloatArray) -> FloatArray:
    return np.where(f[:, None] > f, f[:, None], f)


def _compute_misprinted_times(X: FloatArray, f: FloatArray) -> FloatArray:
    distances, differences = cdist(X, X), f[:, None] - f
    is_separate = distances > np.abs(differences)
    return _compute_tangency_times(X, f) * is_separate + f[:, None] * (differences >= distances)


def _restrict_to_graph(
    times: FloatArray, X: FloatArray, radius: float, fill_value: float = np.inf
) -> FloatArray:
    return np.where(cdist(X, X) > radius, fill_value, times)


EXERCISES = [
    Exercise(
        inputs=_generate_diagrams,
        expected=lambda diagram, count: _compute_midpoint(_sort_lengths(diagram), count),
        mistakes={
            "Stop bounds the *length* of a bar, death − birth, and not its death.": (
                lambda diagram, count: _compute_midpoint(-np.sort(-diagram[:, 1]), count)
            ),
            "One cluster too many: the infinite bar counts, and indices start at 0.": (
                lambda diagram, count: _compute_midpoint(_sort_lengths(diagram), count + 1)
            ),
            "The *longest* bars survive, and `np.sort` puts the shortest first.": (
                lambda diagram, count: _compute_midpoint(_sort_lengths(diagram)[::-1], count)
            ),
            "That is the length of one bar. Go half-way between two.": [
                lambda diagram, count: _sort_lengths(diagram)[count - 1],
                lambda diagram, count: _sort_lengths(diagram)[count],
            ],
        },
        hints=[
            "Sort the lengths from the longest down:"
            " `lengths = np.sort(diagram[:, 1] - diagram[:, 0])[::-1]`.",
            "The last to survive is `lengths[n_clusters - 1]`. Average it with the next.",
        ],
    ),
    Exercise(
        inputs=_generate_filtrations,
        expected=_run_algorithm_1,
        mistakes={
            "Compare Stop with the age of the *younger* component.": (
                partial(_run_algorithm_1, mistake="elder's age")
            ),
            "A component is as old as its eldest node: use the birth of the colour, not of i.": (
                partial(_run_algorithm_1, mistake="node's age")
            ),
            "Stop bounds an *age*: subtract the younger component's birth from the time.": (
                partial(_run_algorithm_1, mistake="no age")
            ),
            "A merge recolours *every* node of the younger component.": (
                partial(_run_algorithm_1, mistake="one node")
            ),
            "Visit the edges in the order of their times.": (
                partial(_run_algorithm_1, mistake="unsorted edges")
            ),
            "Remove the nodes born after Threshold before you start.": (
                lambda matrix, threshold, stop: _run_algorithm_1(matrix, np.inf, stop)
            ),
        },
        hints=[
            "Count the nodes that stay: `c = np.sum(matrix.diagonal() <= threshold)`. Start from"
            " `colors = np.arange(c)` and `deaths = np.full(c, np.inf)`.",
            "`sorted((matrix[i, j], i, j) for i in range(c) for j in range(i))` lists the edges"
            " in the order of their times.",
            "For each edge `i, j`, set `elder, younger = sorted([colors[i], colors[j]])`. Merge if"
            " they differ and `matrix[i, j] - matrix[younger, younger] <= stop`.",
        ],
    ),
    Exercise(
        inputs=_generate_tables,
        expected=_label_points,
        mistakes={
            "A point in the cell of a removed piece goes to its best *remaining* piece.": (
                partial(_label_points, mistake="no removal")
            ),
            "Trim by the values of the remaining pieces only.": (
                partial(_label_points, mistake="trim by all")
            ),
            "All but the `n_signal` points of lowest value are outliers.": (
                lambda table, labels, n_signal: _label_points(table, labels, len(table))
            ),
            "Those are indices of pieces. Look up each one's cluster in `node_labels`.": [
                partial(_label_points, mistake="piece"),
                partial(_label_points, mistake="kept piece"),
            ],
            "Removing columns shifts their indices. Remove the same entries of `node_labels`.": (
                partial(_label_points, mistake="shifted index")
            ),
            "The clusters are swapped. Keep the numbers that `node_labels` gives them.": (
                lambda table, labels, n_signal: _label_points(
                    table, np.where(labels < 0, labels, labels.max() - labels), n_signal
                )
            ),
        },
        hints=[
            "With `kept = node_labels >= 0`, work on `table[:, kept]` and `node_labels[kept]`.",
            "Each point has `labels = node_labels[kept][table[:, kept].argmin(axis=1)]`, and"
            " `values = table[:, kept].min(axis=1)`.",
            "Set `labels[np.argsort(values)[n_signal:]] = -1`.",
        ],
    ),
    Exercise(
        inputs=lambda rng: [(X, f, 4.0) for X, f in _generate_weighted_points(rng)],
        expected=lambda X, f, radius: _restrict_to_graph(_compute_later_births(f), X, radius),
        mistakes={
            "An edge that is not in the graph never appears: its time is `np.inf`, not 0.": (
                lambda X, f, radius: _restrict_to_graph(_compute_later_births(f), X, radius, 0)
            ),
            "An edge needs both of its ends, so it appears with the *later* one.": (
                lambda X, f, radius: _restrict_to_graph(np.minimum.outer(f, f), X, radius)
            ),
            "Points exactly `radius` apart are joined too: use `<=`.": lambda X, f, radius: (
                _restrict_to_graph(_compute_later_births(f), X, radius * (1 - 1e-12))
            ),
            "Here `radius` bounds the distance between two points. Do not double it.": (
                lambda X, f, radius: _restrict_to_graph(_compute_later_births(f), X, 2 * radius)
            ),
        },
        hints=[
            "`times = np.maximum.outer(f, f)` holds the later birth of every pair.",
            "`np.where(cdist(X, X) <= radius, times, np.inf)` removes the long edges.",
        ],
    ),
    Exercise(
        inputs=_generate_weighted_points,
        expected=lambda X, f: _compute_tangency_times(X, f).clip(_compute_later_births(f)),
        mistakes={
            "That is the row as printed. It gives 0 when j is born inside i.": (
                _compute_misprinted_times
            ),
            "A ball may be born inside another. No edge can come before the birth of its ends.": (
                _compute_tangency_times
            ),
            "Either end may be the later one. The matrix must be symmetric.": [
                lambda X, f: np.maximum(_compute_tangency_times(X, f), f),
                lambda X, f: np.maximum(_compute_tangency_times(X, f), f[:, None]),
            ],
        },
        hints=[
            "The radii t − f[i] and t − f[j] add up to the distance at one time. Solve for it.",
            "The edge `i, j` appears at the latest of that time, `f[i]` and `f[j]`.",
        ],
    ),
]
