"""Exercises on distances between diagrams."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from tdalab._utils.types import FloatArray
from tdalab.classroom.exercises import Exercise
from tdalab.classroom.exercises.sampling import sample_diagram
from tdalab.classroom.exercises.transport import build_transport_problem, compute_diagonal_costs
from tdalab.diagrams import bottleneck, wasserstein

type IndexPairs = list[tuple[int, int]]


def _generate_diagram_pairs(rng: np.random.Generator) -> Iterator[tuple[FloatArray, FloatArray]]:
    yield np.array([[0.0, 4.0], [10.0, 12.0]]), np.array([[1.0, 5.0]])
    for size_a, size_b in [(3, 3), (2, 5), (7, 4), (9, 9), (3, 0)]:
        yield sample_diagram(rng, size_a), sample_diagram(rng, size_b)


def _generate_matchings(
    rng: np.random.Generator,
) -> Iterator[tuple[FloatArray, FloatArray, IndexPairs]]:
    for a, b in _generate_diagram_pairs(rng):
        b_indices = rng.permutation(len(b))[: (min(len(a), len(b)) + 1) // 2]
        yield a, b, list(enumerate(b_indices.tolist()))


def _sum_matching_costs(
    a: FloatArray, b: FloatArray, pairs: IndexPairs, diagonal_factors: tuple[float, float] = (1, 1)
) -> float:
    """Return the cost of `pairs`, with the diagonal costs of `a` and `b` times their factors."""
    unmatched_a = np.delete(compute_diagonal_costs(a), [i for i, _ in pairs]).sum()
    unmatched_b = np.delete(compute_diagonal_costs(b), [j for _, j in pairs]).sum()
    matched = sum(np.sum((a[i] - b[j]) ** 2) for i, j in pairs)
    return matched + diagonal_factors[0] * unmatched_a + diagonal_factors[1] * unmatched_b


def _build_problem_with_mistake(
    a: FloatArray, b: FloatArray, *, mistake: str
) -> tuple[FloatArray, FloatArray, FloatArray]:
    costs, supply, demand = build_transport_problem(a, b)
    match mistake:
        case "own size":
            supply[-1], demand[-1] = len(a), len(b)
        case "unit mass":
            supply[-1] = demand[-1] = 1
        case "unsquared":
            costs[:-1, :-1] **= 0.5
        case "vertical":
            costs[-1] *= 2
            costs[:, -1] *= 2
    return costs, supply, demand


def _build_assignment_matrix(
    a: FloatArray, b: FloatArray, metric: str, diagonal_factor: float
) -> FloatArray:
    """Return the square matrix of edge lengths, with `diagonal_factor` times each persistence."""
    lengths = np.zeros((len(a) + len(b),) * 2)
    lengths[: len(a), : len(b)] = cdist(a, b, metric)
    lengths[: len(a), len(b) :] = diagonal_factor * np.ptp(a, axis=1, keepdims=True)
    lengths[len(a) :, : len(b)] = diagonal_factor * np.ptp(b, axis=1)
    return lengths


def _solve_assignment(costs: FloatArray) -> FloatArray:
    """Return the entries of `costs` that an optimal assignment uses."""
    return costs[linear_sum_assignment(costs)]


def _compute_bottleneck(a: FloatArray, b: FloatArray, metric: str, diagonal_factor: float) -> float:
    lengths = _build_assignment_matrix(a, b, metric, diagonal_factor)
    return next(
        limit for limit in np.unique(lengths) if not _solve_assignment(lengths > limit).any()
    )


EXERCISES = [
    Exercise(
        inputs=lambda rng: [(a,) for a, _ in _generate_diagram_pairs(rng)],
        expected=compute_diagonal_costs,
        mistakes={
            "That is the distance. We want its square.": (
                lambda a: np.sqrt(compute_diagonal_costs(a))
            ),
            "You moved straight down to the diagonal. The perpendicular way is shorter.": (
                lambda a: 2 * compute_diagonal_costs(a)
            ),
            "Birth and death *both* move by half the persistence, and you counted one.": (
                lambda a: compute_diagonal_costs(a) / 2
            ),
            "The cost is a *squared* distance, so it grows as the square of the persistence.": [
                lambda a: np.ptp(a, axis=1),
                lambda a: np.ptp(a, axis=1) / 2,
            ],
        },
        hints=[
            "Births are `diagram[:, 0]` and deaths are `diagram[:, 1]`. You need no loop.",
            "Square `diagram[:, 1] - diagram[:, 0]`, and halve the result.",
        ],
    ),
    Exercise(
        inputs=_generate_matchings,
        expected=_sum_matching_costs,
        mistakes={
            "The points left unmatched must pay to reach the diagonal.": (
                partial(_sum_matching_costs, diagonal_factors=(0, 0))
            ),
            "The unmatched points of `b` pay too.": (
                partial(_sum_matching_costs, diagonal_factors=(1, 0))
            ),
            "An unmatched point pays *half* its squared persistence, as in exercise 9.1.": [
                partial(_sum_matching_costs, diagonal_factors=(2, 2)),
                partial(_sum_matching_costs, diagonal_factors=(0.5, 0.5)),
            ],
            "A point that is in a pair does not also pay for the diagonal.": lambda a, b, pairs: (
                _sum_matching_costs(a, b, pairs, (0, 0)) + _sum_matching_costs(a, b, [])
            ),
            "Return the sum of squares itself, with no root.": (
                lambda a, b, pairs: np.sqrt(_sum_matching_costs(a, b, pairs))
            ),
        },
        hints=[
            "There are three sums: the pairs, the rest of `a`, and the rest of `b`.",
            "Start with every point on the diagonal. For each pair `i, j`, refund its two diagonal"
            " costs and charge `np.sum((a[i] - b[j]) ** 2)` instead.",
        ],
    ),
    Exercise(
        inputs=_generate_diagram_pairs,
        expected=build_transport_problem,
        mistakes={
            "Each diagonal holds as much mass as the *other* diagram has points.": (
                partial(_build_problem_with_mistake, mistake="own size")
            ),
            "The diagonal must be able to serve every point of the other diagram, not just one.": (
                partial(_build_problem_with_mistake, mistake="unit mass")
            ),
            "Between two points, the cost is the *squared* distance.": (
                partial(_build_problem_with_mistake, mistake="unsquared")
            ),
            "The cost to the diagonal is *half* the squared persistence, as in exercise 9.1.": (
                partial(_build_problem_with_mistake, mistake="vertical")
            ),
        },
        hints=[
            "Start from `C = np.zeros((n + 1, m + 1))`. Its last corner is already right.",
            'Set `C[:n, :m] = cdist(a, b, "sqeuclidean")`, then fill `C[:n, m]` and `C[n, :m]`.',
            "The supply is `np.append(np.ones(n), m)`. The demand mirrors it.",
        ],
    ),
    Exercise(
        inputs=_generate_diagram_pairs,
        expected=wasserstein,
        mistakes={
            "That is the total cost. The distance is its square root.": (
                lambda a, b: wasserstein(a, b) ** 2
            ),
            "One row and one column for the diagonal let only one point use it. Repeat them.": (
                lambda a, b: np.sqrt(_solve_assignment(build_transport_problem(a, b)[0]).sum())
            ),
            "You left the diagonal out, so surplus points vanish for free.": (
                lambda a, b: np.sqrt(_solve_assignment(cdist(a, b, "sqeuclidean")).sum())
            ),
            "The cost to the diagonal is *half* the squared persistence, as in exercise 9.1.": [
                lambda a, b, factor=factor: np.sqrt(
                    _solve_assignment(
                        _build_assignment_matrix(a, b, "euclidean", factor) ** 2
                    ).sum()
                )
                for factor in (1, 0.5)
            ],
        },
        hints=[
            "`C = np.zeros((n + m, m + n))` has four blocks: points to points, points to the"
            " diagonal, the diagonal to points, and zeros.",
            "`C[:n, m:]` has the diagonal cost of `a[i]` all along row `i`: assign a column"
            " vector, and NumPy broadcasts it.",
            "`rows, columns = linear_sum_assignment(C)`, then `C[rows, columns]` lists the costs.",
        ],
    ),
    Exercise(
        inputs=_generate_diagram_pairs,
        expected=bottleneck,
        mistakes={
            "The matching with the smallest *sum* need not have the shortest longest edge.": (
                lambda a, b: _solve_assignment(
                    _build_assignment_matrix(a, b, "chebyshev", 0.5)
                ).max()
            ),
            "Measure lengths by the larger coordinate difference, not by the Euclidean norm.": [
                partial(_compute_bottleneck, metric="euclidean", diagonal_factor=factor)
                for factor in (0.5, np.sqrt(0.5))
            ],
            "In this norm a point is *half* its persistence from the diagonal: the birth and the"
            " death each move that far.": [
                partial(_compute_bottleneck, metric="chebyshev", diagonal_factor=factor)
                for factor in (1, np.sqrt(0.5))
            ],
        },
        hints=[
            "Fill `C = np.zeros((n + m, m + n))` as in exercise 9.4, but with lengths:"
            ' `cdist(a, b, "chebyshev")` between points, and half the persistence to the diagonal.',
            "The answer is one of the matrix's entries. Try each `limit` in `np.unique(C)`.",
            "`C > limit` marks the forbidden edges. Solve the assignment problem on *that*"
            " matrix: if the best total is 0, a matching avoids them all.",
        ],
    ),
]
