"""Exercises on the bootstrap, and on the stability of clusters."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

import tdalab as td
from tdalab._utils.types import BoolArray, FloatArray, IntArray
from tdalab.classroom.exercises import Exercise
from tdalab.classroom.exercises.results import sort_diagram
from tdalab.classroom.exercises.sampling import sample_diagram, sample_points
from tdalab.power.bootstrap import select_band_radius

RESAMPLE_COUNT = 19


def _generate_bands(rng: np.random.Generator) -> Iterator[tuple[FloatArray, float]]:
    yield np.array([[0.0, 5], [1, 2.5], [2, 4], [3, 3.5]]), 1.0
    yield np.array([[0.0, np.inf], [4, 5], [1, 4]]), 0.75
    yield sample_diagram(rng, 12), 0.8125
    yield sample_diagram(rng, 3), 9.0


def _find_long_bars(diagram: FloatArray, length: float) -> BoolArray:
    return np.ptp(diagram, axis=1) > length


def _generate_distances(rng: np.random.Generator) -> Iterator[tuple[FloatArray, float]]:
    yield np.array([4.0, 1, 7, 3, 2, 6, 5]), 0.75
    sizes = [(10, 0.75), (9, 0.5625), (9, 0.875), (30, 0.875), (19, 0.95), (10, 0.95)]
    for count, confidence in sizes:
        yield rng.permutation(np.arange(1, count + 1) ** 2 / 100), confidence


def _select_rank(
    distances: FloatArray,
    confidence: float,
    compute_rank: Callable[[float, int], int] = lambda c, count: math.ceil(c * (count + 1)),
    pick: Callable[[FloatArray, int], float] = lambda ordered, rank: ordered[rank - 1],
) -> float:
    rank = compute_rank(confidence, len(distances))
    return pick(np.sort(distances), rank) if rank <= len(distances) else np.inf


def _generate_resamples(rng: np.random.Generator) -> Iterator[tuple[FloatArray, IntArray, int]]:
    for n_signal, n_outliers, k in [(100, 5, 4), (130, 20, 7)]:
        X = td.datasets.noisy_circle(n_signal, n_outliers, rng, noise=0.1)[0].round(3)
        yield X, rng.integers(len(X), size=(RESAMPLE_COUNT, len(X))), k


def _bootstrap(
    X: FloatArray,
    resamples: IntArray,
    n_neighbors: int | None,
    summarize: Callable[[list[float]], Any] = max,
    mistake: str = "",
) -> Any:
    diagram = td.power.compute_robust_diagram(X, 1, n_neighbors)
    compute_distance = td.wasserstein if mistake == "Wasserstein" else td.bottleneck
    k, distances = None if mistake == "default k" else n_neighbors, []
    for rows in resamples:
        drawn = X[np.unique(rows) if mistake == "no repeats" else rows]
        resampled = td.power.compute_robust_diagram(drawn, 1, k)
        distances.append(compute_distance(diagram, resampled))
        diagram = resampled if mistake == "consecutive" else diagram
    return summarize(distances)


def _get_second_largest(distances: list[float]) -> float:
    return sorted(distances)[-2]


def _bootstrap_plain_diagram(X: FloatArray, resamples: IntArray, n_neighbors: int) -> float:
    diagram = td.diagrams.point_cloud_diagram(X)
    return max(td.bottleneck(diagram, td.diagrams.point_cloud_diagram(X[r])) for r in resamples)


def _generate_refits(rng: np.random.Generator) -> Iterator[tuple[IntArray, IntArray, IntArray]]:
    yield np.array([0, 0, 0, 1, 1, 1]), np.array([0, 1, 3, 4, 5]), np.array([1, 1, 1, 0, 0])
    yield np.array([0, 0, 0, 1, 1, -1]), np.array([0, 1, 3, 4, 5]), np.array([0, 0, -1, -1, 0])
    for n_clusters, n_refit_clusters in [(3, 2), (2, 4)]:
        labels, rows = rng.permutation(np.arange(30) % (n_clusters + 1)) - 1, rng.permutation(30)
        yield labels, rows[:24], rng.integers(-1, n_refit_clusters, 24)


def _compute_jaccard_indices(
    labels: IntArray, rows: IntArray, refit: IntArray, mistake: str = ""
) -> list[float]:
    def compute_index(label: int, other: int) -> float:
        whole, b = set(np.flatnonzero(labels == label)), set(rows[refit == other])
        a = whole if mistake == "all rows" else whole & set(rows)
        divisors = {"own size": len(a), "other size": len(b), "both sizes": len(a) + len(b)}
        return len(a & b) / divisors.get(mistake, len(a | b))

    return [
        compute_index(label, label)
        if mistake == "same label"
        else max(compute_index(label, j) for j in set(refit) if j >= 0 or mistake == "refit -1")
        for label in set(np.unique(labels).tolist()) - ({-1} if mistake != "own -1" else set())
    ]


def _generate_clouds(rng: np.random.Generator) -> Iterator[tuple[FloatArray, int]]:
    yield np.array([[0.0, 0], [1, 0], [3, 0], [9, 0]]), 2
    yield from [(sample_points(rng, 6), 3), (sample_points(rng, 7, 3), 4)]


def _compute_reachability(X: FloatArray, k: int, mistake: str = "") -> FloatArray:
    distances = cdist(X, X, "sqeuclidean" if mistake == "squared" else "euclidean")
    neighbor_distances = td.power.nearest_neighbors(X, k)[0]
    core = td.dtm(X, k) if mistake == "DTM" else neighbor_distances[:, -1]
    cores = {
        "squared": np.maximum.outer(core, core) ** 2,
        "row only": core[:, None],
        "column only": core[None],
        "smaller core": np.minimum.outer(core, core),
        "zero diagonal": np.maximum.outer(core, core) * (1 - np.eye(len(X))),
    }
    return np.maximum(distances, cores.get(mistake, np.maximum.outer(core, core)))


EXERCISES = [
    Exercise(
        inputs=_generate_bands,
        expected=lambda diagram, b: diagram[_find_long_bars(diagram, 2 * b)],
        canonicalize=sort_diagram,
        mistakes={
            "The birth and the death can *each* be off by b, so a bar must be longer than 2b.": [
                lambda diagram, b: diagram[_find_long_bars(diagram, b)],
                lambda diagram, b: diagram[_find_long_bars(diagram, math.sqrt(2) * b)],
            ],
            "A bar of exactly 2b can still be matched with the diagonal. Use `>`.": (
                lambda diagram, b: diagram[np.ptp(diagram, axis=1) >= 2 * b]
            ),
            "Compare the bar's length, death minus birth, and not its death.": (
                lambda diagram, b: diagram[diagram[:, 1] > 2 * b]
            ),
            "Those are the bars *inside* the band.": [
                lambda diagram, b: diagram[~_find_long_bars(diagram, 2 * b)],
                lambda diagram, b: diagram[np.ptp(diagram, axis=1) < 2 * b],
            ],
            "You have found them. Now return those rows of `diagram`.": [
                lambda diagram, b: _find_long_bars(diagram, 2 * b),
                lambda diagram, b: _find_long_bars(diagram, 2 * b).sum(),
                lambda diagram, b: np.flatnonzero(_find_long_bars(diagram, 2 * b)),
            ],
        },
        symptoms={
            "Return whole rows (birth, death): those whose death minus birth exceeds 2b.": (
                lambda result, _: result.ndim > 0
            ),
        },
        hints=[
            "The lengths are `lengths = diagram[:, 1] - diagram[:, 0]`.",
            "A mask picks rows: `diagram[lengths > 2 * b]`.",
        ],
    ),
    Exercise(
        inputs=_generate_distances,
        expected=select_band_radius,
        mistakes={
            "`np.quantile` interpolates, and ignores the true error's own rank. Use the formula.": [
                np.quantile,
                lambda d, c: _select_rank(d, c, pick=lambda *_: np.quantile(d, c)),
            ],
            "The true error is one more number in the list: multiply by B + 1, not by B.": (
                partial(_select_rank, compute_rank=lambda c, count: math.ceil(c * count))
            ),
            "Round the rank *up*, or the band falls short of its confidence.": [
                partial(_select_rank, compute_rank=lambda c, count: int(c * (count + 1))),
                partial(_select_rank, compute_rank=lambda c, count: round(c * (count + 1))),
            ],
            "Ranks start at 1, and indices at 0.": [
                partial(_select_rank, compute_rank=lambda c, n: math.ceil(c * (n + 1)) + 1),
                partial(_select_rank, pick=lambda ordered, rank: ordered[rank]),
            ],
            "If the rank exceeds B, there are too few distances. Return `np.inf`.": [
                lambda d, c: np.sort(d)[math.ceil(c * (len(d) + 1)) - 1],
                lambda d, c: min(select_band_radius(d, c), d.max()),
            ],
            "A rank of exactly B is allowed. It is the largest distance.": (
                lambda d, c: b if (b := select_band_radius(d, c)) < d.max() else np.inf
            ),
            "Check the brackets: the confidence multiplies all of B + 1.": (
                partial(_select_rank, compute_rank=lambda c, count: math.ceil(c * count + 1))
            ),
            "Count the rank from the *smallest* distance.": (
                partial(_select_rank, pick=lambda ordered, rank: ordered[-rank])
            ),
            "That is the rank. Return the distance that has it.": (
                partial(_select_rank, pick=lambda _, rank: rank)
            ),
            "Sort the distances first.": (
                lambda d, c: np.append(d, np.inf)[math.ceil(c * (len(d) + 1)) - 1]
            ),
        },
        hints=[
            "`rank = int(np.ceil(confidence * (len(distances) + 1)))`.",
            "If `rank <= len(distances)`, the radius is `np.sort(distances)[rank - 1]`.",
        ],
    ),
    Exercise(
        inputs=_generate_resamples,
        expected=_bootstrap,
        mistakes={
            "Your distances are right. With 19 of them, the 95% radius is the largest.": [
                partial(_bootstrap, summarize=summarize)
                for summarize in (list, np.mean, partial(np.quantile, q=0.95), _get_second_largest)
            ],
            "The radius b is a distance as it stands. Neither double it nor halve it.": [
                partial(_bootstrap, summarize=lambda distances: 2 * max(distances)),
                partial(_bootstrap, summarize=lambda distances: max(distances) / 2),
            ],
            "A call rejected its arguments. Pass `n_neighbors` by name: in second position it"
            " would be the degree.": lambda X, _, k: td.power.compute_robust_diagram(X, k),
            "That is the distance of one resample. Is the `return` inside the loop?": [
                partial(_bootstrap, summarize=lambda distances: distances[0]),
                partial(_bootstrap, summarize=lambda distances: distances[-1]),
            ],
            "The diagrams measure different things. Give each of them `n_neighbors=n_neighbors`,"
            " and a resample its points, `X[rows]`.": [
                partial(_bootstrap, mistake="default k"),
                lambda X, resamples, k: _bootstrap(X, resamples, None),
            ],
            "Compare every resample with the diagram of `X`, not with another resample.": (
                partial(_bootstrap, mistake="consecutive")
            ),
            "A row that was drawn twice counts twice in the DTM. Keep the repeats.": (
                partial(_bootstrap, mistake="no repeats")
            ),
            "The band bounds the *worst* bar's error: use `td.bottleneck`.": (
                partial(_bootstrap, mistake="Wasserstein")
            ),
            "Use `td.power.compute_robust_diagram`, which resists the outliers.": (
                _bootstrap_plain_diagram
            ),
        },
        hints=[
            "First `original = td.power.compute_robust_diagram(X, n_neighbors=n_neighbors)`. With"
            " `rows = resamples[0]`, the first resample is `X[rows]`.",
            "Its distance is `td.bottleneck(original, td.power.compute_robust_diagram(X[rows],"
            " n_neighbors=n_neighbors))`. Return the largest over all the resamples.",
        ],
    ),
    Exercise(
        inputs=_generate_refits,
        expected=_compute_jaccard_indices,
        mistakes={
            "The refit numbers its clusters afresh. Compare with each, and keep the best.": (
                partial(_compute_jaccard_indices, mistake="same label")
            ),
            "The refit never saw the other rows, so leave them out: use `labels[rows]`.": [
                partial(_compute_jaccard_indices, mistake="all rows"),
                lambda labels, rows, refit: labels & refit,
            ],
            "Divide by the size of the *union*, in which a shared row counts once.": [
                partial(_compute_jaccard_indices, mistake=mistake)
                for mistake in ("own size", "other size", "both sizes")
            ],
            "The label -1 is not a cluster, in either clustering.": [
                partial(_compute_jaccard_indices, mistake="refit -1"),
                partial(_compute_jaccard_indices, mistake="own -1"),
            ],
        },
        symptoms={
            "Return one number for each cluster 0, 1, ... of `labels`, and none for -1.": (
                lambda result, expected: (
                    result.shape != np.shape(expected) or np.allclose(result, expected)
                )
            ),
            "Compare `labels[rows]` with `refit` entry by entry, and try every cluster of the"
            " refit, up to and including `refit.max()`.": lambda result, _: result.ndim == 1,
        },
        hints=[
            "Cluster `i` of the original and cluster `j` of the refit are two masks of the same"
            " length: `a = labels[rows] == i` and `b = refit == j`.",
            "Their index is `np.sum(a & b) / np.sum(a | b)`. Take the largest over"
            " `range(refit.max() + 1)`.",
        ],
    ),
    Exercise(
        inputs=_generate_clouds,
        expected=_compute_reachability,
        mistakes={
            "A point is its own first neighbour, so the k-th has the index `k - 1`.": (
                lambda X, k: _compute_reachability(X, k + 1)
            ),
            "An edge waits for *both* of its ends: use the core distances of i and of j.": [
                partial(_compute_reachability, mistake=mistake)
                for mistake in ("row only", "column only", "smaller core")
            ],
            "The diagonal holds the births, which are the core distances.": (
                partial(_compute_reachability, mistake="zero diagonal")
            ),
            "HDBSCAN takes the k-th distance itself. The DTM averages the first k.": (
                partial(_compute_reachability, mistake="DTM")
            ),
            "Use distances, not their squares.": partial(_compute_reachability, mistake="squared"),
        },
        symptoms={
            "The diagonal is right, but the other entries are not. Each is the *largest* of three"
            " numbers: two core distances, and the distance itself.": lambda result, times: (
                result.shape == times.shape and np.allclose(result.diagonal(), times.diagonal())
            ),
            "The diagonal is wrong. It should hold the *maximum* of 0 and the core distance, which"
            " is the k-th smallest number in the point's *row* of distances.": (
                lambda result, times: result.shape == times.shape
            ),
        },
        hints=[
            "With `distances = cdist(X, X)`, the core distances are"
            " `core = np.sort(distances, axis=1)[:, k - 1]`.",
            "`np.maximum` takes two arrays at a time, and `np.maximum(core[:, None], core)` is an"
            " (n, n) matrix.",
        ],
    ),
]
