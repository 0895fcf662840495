"""Exercises on means of diagrams."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import numpy as np

from tdalab._utils.types import FloatArray
from tdalab.classroom.exercises import Exercise
from tdalab.classroom.exercises.results import sort_diagram
from tdalab.classroom.exercises.sampling import sample_diagram
from tdalab.diagrams import match, pairwise_distances


def _generate_candidates(rng: np.random.Generator) -> Iterator[tuple[FloatArray, list[FloatArray]]]:
    yield np.array([[0.0, 8.0]]), [np.array([[2.0, 8.0]]), np.array([[0.0, 6.0], [9.0, 11.0]])]
    yield np.array([[0.0, 4.0], [20.0, 22.0]]), [np.array([[1.0, 5.0]]), np.empty((0, 2))]
    for sizes in [(2, 3, 3, 1), (5, 4, 6), (1, 7, 2, 4, 5)]:
        candidate, *diagrams = (sample_diagram(rng, size) for size in sizes)
        yield candidate, diagrams


def _compute_distances(candidate: FloatArray, diagrams: list[FloatArray]) -> FloatArray:
    return pairwise_distances([candidate], diagrams)[0]


def _generate_groups(rng: np.random.Generator) -> Iterator[tuple[FloatArray, int]]:
    yield np.array([[0.0, 8.0]]), 2
    for n_partners, n_diagrams in [(2, 3), (3, 3), (1, 10), (5, 7)]:
        yield sample_diagram(rng, n_partners), n_diagrams


def _compute_group_mean(partners: FloatArray, n_diagrams: float) -> FloatArray:
    """Return the bar with the partners' mean midpoint, and their total length over `n_diagrams`."""
    return partners.mean() + np.array([-0.5, 0.5]) * np.ptp(partners, axis=1).sum() / n_diagrams


def _run_munkres_round(
    candidate: FloatArray, diagrams: list[FloatArray], *, mistake: str = ""
) -> FloatArray:
    """Return the candidate after one round of B-Munkres, with `mistake` if given."""
    groups: dict[int | tuple[int, int], list[FloatArray]] = defaultdict(list)
    for diagram_index, diagram in enumerate(diagrams):
        for i, j in match(candidate, diagram).pairs:
            if (j < 0 and mistake != "last partner") or (i < 0 and mistake == "no new groups"):
                continue
            wrong_keys = {"one new group": -1, "last group": len(candidate) - 1}
            groups[i if i >= 0 else wrong_keys.get(mistake, (diagram_index, j))].append(diagram[j])
    means = [
        _compute_group_mean(np.array(group), len(group if mistake == "plain mean" else diagrams))
        for group in groups.values()
    ]
    if mistake == "keep unmatched":
        means += [point for i, point in enumerate(candidate) if i not in groups]
    return np.array(means)


def _generate_scalings(
    rng: np.random.Generator,
) -> Iterator[tuple[FloatArray, FloatArray, FloatArray, float, float]]:
    for n_diagrams, n_nodes in [(2, 2), (1, 4), (3, 5), (6, 20)]:
        U, V = rng.uniform(0.5, 3, (2, n_diagrams, n_nodes + 1)).round(1)
        yield rng.uniform(0.1, 1, n_nodes).round(1), U, V, 0.1, float(rng.integers(2, 9))


def _run_descent_step(
    x: FloatArray, U: FloatArray, V: FloatArray, gamma: float, eta: float
) -> FloatArray:
    return x / np.prod(U[:, :-1] * V[:, [-1]], axis=0) ** (eta * gamma / len(U))


EXERCISES = [
    Exercise(
        inputs=_generate_candidates,
        expected=lambda x, diagrams: np.mean(_compute_distances(x, diagrams) ** 2),
        mistakes={
            "Square each distance. Without the squares you would be defining a median.": (
                lambda x, diagrams: np.mean(_compute_distances(x, diagrams))
            ),
            "That is the sum. Divide by the number of diagrams.": (
                lambda x, diagrams: np.sum(_compute_distances(x, diagrams) ** 2)
            ),
            "Square first, and average afterwards.": (
                lambda x, diagrams: np.mean(_compute_distances(x, diagrams)) ** 2
            ),
        },
        hints=[
            "Make a list with one number for each `diagram` in `diagrams`.",
            "Each number is `td.wasserstein(candidate, diagram) ** 2`. Take `np.mean` of the list.",
        ],
    ),
    Exercise(
        inputs=_generate_groups,
        expected=_compute_group_mean,
        mistakes={
            "That is $m$. The diagrams with no real partner pull it towards the diagonal.": (
                lambda partners, n: partners.mean(axis=0)
            ),
            "Your missing partners pull towards the origin. They should pull towards $\\pi(m)$.": (
                lambda partners, n: partners.sum(axis=0) / n
            ),
            "The weights are swapped: $m$ has the weight $k/N$, and $\\pi(m)$ the rest.": (
                lambda partners, n: (
                    partners.mean(axis=0) + partners.mean() - _compute_group_mean(partners, n)
                )
            ),
        },
        hints=[
            "Set `m = partners.mean(axis=0)` and `k = len(partners)`.",
            "Both coordinates of $\\pi(m)$ equal `m.mean()`.",
        ],
    ),
    Exercise(
        inputs=_generate_candidates,
        expected=_run_munkres_round,
        canonicalize=sort_diagram,
        mistakes={
            "An input point that is matched with the diagonal must start a new group.": (
                partial(_run_munkres_round, mistake="no new groups")
            ),
            "A group with fewer than $N$ real partners must be pulled towards the diagonal.": (
                partial(_run_munkres_round, mistake="plain mean")
            ),
            "`i == -1` stands for the diagonal, and is not the index of a group. Each such point"
            " starts a group of its own.": [
                partial(_run_munkres_round, mistake="one new group"),
                partial(_run_munkres_round, mistake="last group"),
            ],
            "`j == -1` stands for the diagonal, but `diagram[-1]` is the last point. Skip those"
            " edges.": partial(_run_munkres_round, mistake="last partner"),
            "A point with no real partner moves to the diagonal, so drop it.": (
                partial(_run_munkres_round, mistake="keep unmatched")
            ),
        },
        hints=[
            "Keep a list of real partners for each point, `groups = [[] for _ in candidate]`, and"
            " fill the lists one `diagram` at a time.",
            "Beware: `diagram[-1]` is valid Python. For an edge `i, j` with `i < 0`, call"
            " `groups.append([diagram[j]])`. If `j < 0`, there is nothing to record.",
            "Skip the empty groups, and apply the formula of exercise 11.2 to the others.",
        ],
    ),
    Exercise(
        inputs=_generate_scalings,
        expected=_run_descent_step,
        mistakes={
            "More mass in $x$ also raises the demand at Δ. Add $\\log v_\\Delta$.": [
                lambda x, U, V, gamma, eta: _run_descent_step(x, U, V**0, gamma, eta),
                lambda x, U, V, gamma, eta: _run_descent_step(x, U, 1 / V, gamma, eta),
                lambda x, U, V, gamma, eta: _run_descent_step(x, U * V, V**0, gamma, eta),
            ],
            "You are going uphill. The exponent needs a minus sign.": (
                lambda x, U, V, gamma, eta: _run_descent_step(x, U, V, gamma, -eta)
            ),
            "Average over the diagrams, instead of summing.": (
                lambda x, U, V, gamma, eta: _run_descent_step(x, U, V, gamma, eta * len(U))
            ),
            "The gradient has a factor $\\gamma$.": (
                lambda x, U, V, gamma, eta: _run_descent_step(x, U, V, 1, eta)
            ),
            "The step is multiplicative, so that the masses stay positive.": (
                lambda x, *args: x + np.log(_run_descent_step(np.ones_like(x), *args))
            ),
        },
        hints=[
            "You need all the columns of `U` but the last, and only the last column of `V`.",
            "`V[:, -1:]` keeps two dimensions, so that it broadcasts against `U[:, :-1]`.",
            "Add their logarithms, take `.mean(axis=0)`, and multiply by `gamma`.",
        ],
    ),
]
