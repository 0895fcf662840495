"""Exercises on k-means of diagrams, and on a permutation test."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from tdalab._utils.types import FloatArray, IntArray
from tdalab.classroom.exercises import Exercise
from tdalab.classroom.exercises.results import sort_diagram
from tdalab.classroom.exercises.sampling import sample_diagram
from tdalab.diagrams import barycenter, pairwise_distances, wasserstein

type Diagrams = list[FloatArray]

_SINGLE_BARS = [np.array([[0.0, death]]) for death in (8, 10, 20, 26)]


def _generate_matrices(rng: np.random.Generator) -> Iterator[tuple[FloatArray]]:
    yield (np.array([[1.0, 3.0], [4.0, 2.0], [5.0, 3.0]]),)
    for shape in [(4, 4), (6, 1), (30, 3)]:
        yield (rng.uniform(0, 5, shape),)


def _generate_diagrams_and_centers(rng: np.random.Generator) -> Iterator[tuple[Diagrams, Diagrams]]:
    yield _SINGLE_BARS, [_SINGLE_BARS[0], _SINGLE_BARS[3]]
    yield _SINGLE_BARS, [_SINGLE_BARS[1], np.array([[0.0, 99.0]]), _SINGLE_BARS[2]]
    for n_diagrams, n_centers in [(5, 1), (9, 3)]:
        diagrams = [sample_diagram(rng, size) for size in rng.integers(1, 5, n_diagrams)]
        yield diagrams, diagrams[:n_centers]


def _compute_seeding_probabilities(
    diagrams: Diagrams,
    centers: Diagrams,
    exponent: int = 2,
    reduce: Callable[[list[float]], float] = min,
) -> FloatArray:
    scores = [reduce([wasserstein(d, center) for center in centers]) ** exponent for d in diagrams]
    return np.divide(scores, sum(scores))


def _run_kmeans_round(
    diagrams: Diagrams, centers: Diagrams, *, keep_empty: bool = True
) -> Diagrams:
    clusters: list[Diagrams] = [[] for _ in centers]
    for diagram in diagrams:
        clusters[np.argmin([wasserstein(diagram, center) for center in centers])].append(diagram)
    return [
        barycenter(members, init=center).points if members else center
        for members, center in zip(clusters, centers, strict=True)
        if members or keep_empty
    ]


def _generate_studies(rng: np.random.Generator) -> Iterator[tuple[Diagrams, IntArray, IntArray]]:
    yield _SINGLE_BARS, np.array([0, 0, 1, 1]), np.array([[0, 1, 0, 1], [1, 1, 0, 0], [0, 1, 1, 0]])
    for group_sizes in [(3, 7), (2, 4, 6), (11, 4)]:
        labels = np.repeat(np.arange(len(group_sizes)), group_sizes)
        shuffles = rng.permuted(np.tile(labels, (49, 1)), axis=1)
        yield [sample_diagram(rng, 3) for _ in labels], labels, shuffles


def _compute_p_value(
    diagrams: Diagrams,
    labels: IntArray,
    shuffles: IntArray,
    *,
    get_divisor: Callable[[int], int] = lambda size: size,
    mistake: str = "",
) -> float:
    """Return the p-value with each group's sum over its `get_divisor`, and `mistake` if given."""
    costs = pairwise_distances(diagrams) ** (1 if mistake == "unsquared" else 2)

    def compute_spread(row: IntArray) -> float:
        groups = [np.flatnonzero(row == label) for label in np.unique(row)]
        return sum(costs[np.ix_(group, group)].sum() / get_divisor(len(group)) for group in groups)

    observed, shuffled = compute_spread(labels), np.array([compute_spread(row) for row in shuffles])
    n_at_most, n_below = np.sum(shuffled <= observed), np.sum(shuffled < observed)
    n_labelings = len(shuffles) + 1
    wrong_results = {
        "omit true": n_at_most / len(shuffles),
        "omit true above": n_at_most / n_labelings,
        "strict": n_below / n_labelings,
        "strict shuffles": (n_below + 1) / n_labelings,
        "upper tail": 1 - n_below / n_labelings,
    }
    return float(wrong_results.get(mistake, (n_at_most + 1) / n_labelings))


_compute_unweighted_p_value = partial(_compute_p_value, get_divisor=lambda size: 1)


def _list_p_value_variants(*mistakes: str) -> list[Callable[..., float]]:
    """Return both accepted tests with each of `mistakes`."""
    tests = (_compute_p_value, _compute_unweighted_p_value)
    return [partial(test, mistake=mistake) for test in tests for mistake in mistakes]


EXERCISES = [
    Exercise(
        inputs=_generate_matrices,
        expected=lambda D: (np.argsort(D)[:, 0], np.linalg.norm(np.sort(D)[:, 0]) ** 2),
        mistakes={
            "The inertia adds up *squared* distances.": [
                lambda D: (D.argmin(axis=1), D.min(axis=1).sum()),
                lambda D: (D.argmin(axis=1), D.min(axis=1).sum() ** 2),
            ],
            "The inertia is a sum, not a mean.": (
                lambda D: (D.argmin(axis=1), np.mean(D.min(axis=1) ** 2))
            ),
            "Only each diagram's *nearest* centre counts in the inertia.": (
                lambda D: (D.argmin(axis=1), np.sum(D**2))
            ),
            "You found the nearest diagram to each centre. Work along `axis=1`.": (
                lambda D: (D.argmin(axis=0), np.sum(D.min(axis=0) ** 2))
            ),
        },
        hints=[
            "A diagram's label is the index of the smallest entry in its row.",
            "Use `distances.argmin(axis=1)`, and the squares of `distances.min(axis=1)`.",
        ],
    ),
    Exercise(
        inputs=_generate_diagrams_and_centers,
        expected=_compute_seeding_probabilities,
        mistakes={
            "Square the distances.": partial(_compute_seeding_probabilities, exponent=1),
            "Only the *nearest* centre counts: a diagram that is a centre has no chance.": [
                partial(_compute_seeding_probabilities, reduce=reduce)
                for reduce in (np.linalg.norm, sum, max)
            ],
            "Probabilities add up to 1. Divide by the sum.": (
                lambda diagrams, centers: pairwise_distances(diagrams, centers).min(axis=1) ** 2
            ),
        },
        hints=[
            "Start from `td.pairwise_distances(diagrams, centers)`, and take each row's minimum.",
            "Square those, and divide by their sum so that they add up to 1.",
        ],
    ),
    Exercise(
        inputs=_generate_diagrams_and_centers,
        expected=_run_kmeans_round,
        canonicalize=lambda centers: tuple(map(sort_diagram, centers)),
        mistakes={
            "A centre that no diagram chooses must stay in the list.": (
                partial(_run_kmeans_round, keep_empty=False)
            ),
            "Each centre is the mean of its *own* cluster, not of all the diagrams.": (
                lambda diagrams, centers: [barycenter(diagrams, init=c).points for c in centers]
            ),
        },
        hints=[
            "Set `labels = td.pairwise_distances(diagrams, centers).argmin(axis=1)`, and then loop"
            " over the index `j` of each centre.",
            "`diagrams` is a list, so select with"
            " `[diagrams[i] for i in np.flatnonzero(labels == j)]`.",
        ],
    ),
    Exercise(
        inputs=_generate_studies,
        expected=_compute_p_value,
        alternatives={
            "Your spread does not divide each group's sum by the size of the group. Earlier"
            " editions of this lesson defined it that way, and for groups of equal size the"
            " p-value is the same. With unequal groups the largest one dominates the sum, and a"
            " real difference can go unnoticed. Try the division.": _compute_unweighted_p_value,
        },
        mistakes={
            "Count the true labelling too, above and below the line. A p-value is never 0.": (
                _list_p_value_variants("omit true", "omit true above")
            ),
            "A labelling whose spread *equals* the true one counts too: use `<=`, not `<`.": (
                _list_p_value_variants("strict", "strict shuffles")
            ),
            "Real groups have a *small* spread. Count the spreads that are at most the true one.": (
                _list_p_value_variants("upper tail")
            ),
            "The spread adds up *squared* distances.": _list_p_value_variants("unsquared"),
            "Divide each group's sum by its number of diagrams, not by its number of pairs.": [
                partial(_compute_p_value, get_divisor=lambda size: size * (size - 1)),
                partial(_compute_p_value, get_divisor=lambda size: size**2),
            ],
        },
        hints=[
            "Shuffling labels changes no distance. Compute"
            " `squared = td.pairwise_distances(diagrams) ** 2` once.",
            "This function counts each pair twice, which changes no comparison:\n\n"
            "```python\n"
            "def compute_spread(row):\n"
            "    same = row[:, None] == row\n"
            "    return np.sum(squared * same / same.sum(axis=1))\n"
            "```",
            "With `spreads = np.array([compute_spread(row) for row in [labels, *shuffles]])`,"
            " average `spreads <= spreads[0]`.",
        ],
    ),
]
