"""The tour's exercise, which shows how the checks work."""

from collections.abc import Iterator

import numpy as np

from tdalab._utils.types import IntArray
from tdalab.classroom.exercises import Exercise


def _generate_labels(rng: np.random.Generator) -> Iterator[tuple[IntArray]]:
    yield (np.array([0, 0, -1, 1, 1]),)
    yield (np.array([0, 2, 1]),)
    for n_clusters in (1, 4, 7):
        yield (rng.integers(-1, n_clusters, 40),)


EXERCISES = [
    Exercise(
        inputs=_generate_labels,
        expected=lambda labels: len(set(labels) - {-1}),
        mistakes={
            "The label -1 marks the outliers. They are not a cluster.": (
                lambda labels: len(set(labels))
            ),
            "Not every data set has outliers, so you cannot always subtract one.": (
                lambda labels: len(set(labels)) - 1
            ),
            "The labels start at 0, so the count is one more than the largest label.": np.max,
            "You counted the points that are in clusters. Count the *different* labels.": (
                lambda labels: np.sum(labels >= 0)
            ),
            "Those are the labels. Return how many there are.": (
                lambda labels: np.unique(labels[labels >= 0])
            ),
        },
        hints=[
            "`labels[labels >= 0]` leaves the outliers out.",
            "`np.unique` lists the different values of an array, and `len` counts them.",
        ],
    ),
]
