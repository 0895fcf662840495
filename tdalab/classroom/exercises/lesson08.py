"""Exercises on scores and on real data."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations

import numpy as np
from scipy.spatial.transform import Rotation
from scipy.stats import zscore
from sklearn.metrics import mutual_info_score, normalized_mutual_info_score

from tdalab._utils.types import FloatArray, IntArray
from tdalab.classroom.exercises import Exercise
from tdalab.classroom.exercises.sampling import sample_points

_compute_nmi = partial(normalized_mutual_info_score, average_method="max")


def _generate_label_pairs(rng: np.random.Generator) -> Iterator[tuple[IntArray, IntArray]]:
    yield np.array([0, 0, 1, 1]), np.array([0, 1, 2, 2])
    yield np.array([0, 0, 1, 1]), np.array([1, 1, 0, 0])
    for n_points in (20, 50):
        labels = rng.integers(-1, 3, n_points)
        yield labels, np.where(rng.random(n_points) < 0.7, labels, rng.integers(0, 6, n_points))


def _generate_tables(rng: np.random.Generator) -> list[tuple[FloatArray]]:
    return [(np.array([[1.0, 100], [3, 500]]),), (sample_points(rng, 6, 3) * [1, 10, 100],)]


def _generate_coordinates(rng: np.random.Generator) -> list[tuple[FloatArray]]:
    axes = np.array([[0.0, 0], [90, 0], [0, 90]])
    return [(axes,), (rng.uniform([-180, -90], [180, 90], (6, 2)).round(1),)]


def _convert_to_unit_vectors(coordinates: FloatArray) -> FloatArray:
    rotations = Rotation.from_euler("ZY", coordinates * [1, -1], degrees=True)
    return rotations.apply([1, 0, 0]).round(12) + 0.0  # Adding 0.0 turns -0.0 into 0.0.


def _generate_runs(rng: np.random.Generator) -> Iterator[tuple[IntArray]]:
    yield (np.array([[0, 0, 1, -1, -1], [1, 1, 0, 0, -1], [0, 1, 1, -1, -1]]),)
    yield (rng.integers(-1, 3, (4, 12)),)
    yield (rng.integers(-1, 2, (6, 20)),)


def _compute_agreement(runs: IntArray, *, mistake: str = "") -> float:
    """Return the mean Jaccard index of the runs' same-cluster pairs, with `mistake` if given."""

    def list_pairs(labels: IntArray) -> set[tuple[int, int]]:
        points = np.flatnonzero((labels >= 0) | (mistake == "outlier pairs")).tolist()
        pairs = {(i, j) for i in points for j in points if labels[i] == labels[j]}
        if mistake == "all entries":
            return pairs
        return {(i, j) for i, j in pairs if i < j or (i == j and mistake == "self pairs")}

    scores = [len(a & b) / len(a | b) for a, b in combinations(map(list_pairs, runs), 2)]
    return float(np.mean(2 * scores + [1] * len(runs) if mistake == "self runs" else scores))


EXERCISES = [
    Exercise(
        inputs=_generate_label_pairs,
        expected=_compute_nmi,
        mistakes={
            "That is the mutual information. Divide it by the larger entropy.": [
                mutual_info_score,
                lambda a, b: mutual_info_score(a, b) / np.log(2),
            ],
            "The paper divides by the *larger* of the two entropies.": [
                partial(normalized_mutual_info_score, average_method=method)
                for method in ("arithmetic", "geometric", "min")
            ],
            "The names of the clusters must not matter. Count pairs of labels, not equal labels.": (
                lambda a, b: np.mean(a == b)
            ),
            "Here −1 is a label like any other. Do not drop the outliers.": (
                lambda a, b: _compute_nmi(a[(a >= 0) & (b >= 0)], b[(a >= 0) & (b >= 0)])
            ),
        },
        hints=[
            "Write a helper for the entropy. `np.unique(a, axis=0, return_counts=True)[1]` gives"
            " the counts, and dividing by their sum gives p.",
            "Since it passes axis=0, that helper also gives the joint entropy, from"
            " `np.column_stack([a, b])`.",
        ],
    ),
    Exercise(
        inputs=_generate_tables,
        expected=zscore,
        mistakes={
            "Each column has its own mean and deviation: use `axis=0`.": [
                partial(zscore, axis=None),
                partial(zscore, axis=1),
                lambda X: (X - X.mean(axis=0)) / X.std(),
            ],
            "Divide by the standard deviation, not by the variance.": (
                lambda X: zscore(X) / X.std(axis=0)
            ),
            "Use NumPy's default divisor n, so that `std` of the result is exactly 1.": (
                partial(zscore, ddof=1)
            ),
            "Division comes before subtraction. Put the difference in brackets.": (
                lambda X: X - X.mean(axis=0) / X.std(axis=0)
            ),
        },
        hints=[
            "`X.mean(axis=0)` and `X.std(axis=0)` have one entry for each column.",
            "Subtract the first from `X`, and divide by the second.",
        ],
    ),
    Exercise(
        inputs=_generate_coordinates,
        expected=_convert_to_unit_vectors,
        mistakes={
            "NumPy's `sin` and `cos` take radians. Convert with `np.radians`.": (
                lambda coordinates: _convert_to_unit_vectors(np.degrees(coordinates))
            ),
            "The first column is the longitude, and the second the latitude.": (
                lambda coordinates: _convert_to_unit_vectors(coordinates[:, ::-1])
            ),
            "Latitude is measured from the equator, not from the pole: the height is its *sine*.": (
                lambda coordinates: _convert_to_unit_vectors([0, 90] + coordinates * [1, -1])
            ),
        },
        hints=[
            "The height above the equator's plane is sin(latitude).",
            "At that height lies a circle of radius cos(latitude). The longitude goes around it.",
        ],
    ),
    Exercise(
        inputs=_generate_runs,
        expected=_compute_agreement,
        mistakes={
            "Two outliers are not together, though both are labelled -1.": (
                partial(_compute_agreement, mistake="outlier pairs")
            ),
            "A pair is two *different* points. Leave out the diagonal.": [
                partial(_compute_agreement, mistake="self pairs"),
                partial(_compute_agreement, mistake="all entries"),
            ],
            "Do not compare a run with itself.": partial(_compute_agreement, mistake="self runs"),
            "Cluster 0 of one run may be cluster 1 of another. Compare pairs of points.": (
                lambda runs: np.mean([a == b for a, b in combinations(runs, 2)])
            ),
        },
        hints=[
            "For one run, `labels = runs[0]`, the table"
            " `together = (labels[:, None] == labels) & (labels >= 0)` marks the pairs that are"
            " together. `A = np.triu(together, 1)` counts each once, and drops the diagonal.",
            "With the table `B` of a second run, the score is `(A & B).sum() / (A | B).sum()`.",
        ],
    ),
]
