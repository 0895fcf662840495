"""Exercises on the intersection of ellipsoids."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from scipy.linalg import eigh

from tdalab._utils.types import FloatArray
from tdalab.classroom.exercises import Exercise
from tdalab.classroom.exercises.results import convert_to_array
from tdalab.classroom.exercises.sampling import sample_covariances, sample_points
from tdalab.power import Meeting, PowerFunction, cech_complex

type ArrayTriple = tuple[FloatArray, FloatArray, FloatArray]


def _generate_ellipsoids(rng: np.random.Generator) -> Iterator[ArrayTriple]:
    yield np.array([[4.0, 0], [0, 2]]), np.zeros(2), np.diag([4.0, 1])
    for n_points, n_dims in [(5, 2), (4, 3)]:
        X, center = sample_points(rng, n_points, n_dims), sample_points(rng, 1, n_dims)[0]
        yield X, center, sample_covariances(rng, 1, n_dims)[0]


def _compute_squared_norms(X: FloatArray, center: FloatArray, covariance: FloatArray) -> FloatArray:
    return PowerFunction([center], [0], [covariance])(X)


def _generate_ellipsoid_pairs(rng: np.random.Generator) -> Iterator[ArrayTriple]:
    yield np.array([6.0, 1]), np.diag([4.0, 1]), np.diag([1.0, 2])
    for n_dims in (2, 2, 3, 4):
        elder, younger = sample_covariances(rng, 2, n_dims)
        yield sample_points(rng, 1, n_dims)[0], elder, younger


def _diagonalize_pair(
    delta: FloatArray, elder: FloatArray, younger: FloatArray
) -> tuple[FloatArray, FloatArray]:
    eigenvalues, basis = eigh(np.linalg.inv(younger), np.linalg.inv(elder))
    return eigenvalues, np.linalg.solve(basis, delta)


def _diagonalize_with_mistake(
    delta: FloatArray, elder: FloatArray, younger: FloatArray, mistake: str
) -> tuple[FloatArray, FloatArray]:
    factor = np.linalg.cholesky(elder)
    left = factor if mistake == "transposed factor" else factor.T
    eigenvalues, rotation = np.linalg.eigh(left @ np.linalg.inv(younger) @ left.T)
    offset = delta if mistake == "unwhitened offset" else np.linalg.solve(factor, delta)
    offsets = {"no rotation": offset, "inverse rotation": rotation @ offset}
    return eigenvalues, offsets.get(mistake, rotation.T @ offset)


def _normalize_order_and_signs(result: Any) -> tuple[FloatArray, FloatArray]:
    eigenvalues, offset = convert_to_array(result)
    order = np.argsort(eigenvalues)
    return eigenvalues[order], np.abs(offset[order])


def _generate_equations(
    rng: np.random.Generator,
) -> Iterator[tuple[FloatArray, FloatArray, float, float]]:
    yield np.ones(2), np.array([4.0, 0]), 1.0, 9.0
    yield np.array([2.0, 0.5]), np.array([1.0, 1]), -3.0, 2.0
    yield np.array([400.0, 900]), np.array([3.0, 2]), 1.0, 1.0
    for n_dims in (2, 3, 5):
        yield rng.uniform(0.1, 6, n_dims).round(2), 3 + sample_points(rng, 1, n_dims)[0], 0.5, 2.0


def _solve_meeting(
    eigenvalues: FloatArray, offset: FloatArray, weight_i: float, weight_j: float
) -> Meeting:
    covariances = [np.eye(len(offset)), np.diag(1 / eigenvalues)]
    return PowerFunction([0 * offset, offset], [weight_i, weight_j], covariances).meeting(0, 1)


def _solve_with_mistake(
    eigenvalues: FloatArray, offset: FloatArray, weight_i: float, weight_j: float, mistake: str
) -> float:
    """Return the result of a solver that has `mistake`, or raise the error of its `brentq`."""
    if np.sum(offset**2) <= weight_j - weight_i:
        if mistake == "no nesting test":
            raise ValueError("f(a) and f(b) must have different signs")
        return weight_i if mistake == "elder's birth" else weight_j
    meeting = _solve_meeting(eigenvalues, offset, weight_i, weight_j)
    if mistake == "short bracket" and meeting.root > 10:
        raise ValueError("f(a) and f(b) must have different signs")
    results = {
        "root": meeting.root,
        "no weight": meeting.time - weight_j,
        "elder's weight": meeting.time - weight_j + weight_i,
    }
    return results.get(mistake, meeting.time)


def _generate_matrices(rng: np.random.Generator) -> Iterator[tuple[FloatArray, list[int]]]:
    small = np.array([[0.0, 2, 5, 9], [2, 1, 3, 7], [5, 3, 2, 4], [9, 7, 4, 3]])
    yield from [(small, [0, 1, 2]), (small, [1, 3]), (small, [2])]
    matrix = PowerFunction(sample_points(rng, 6), rng.random(6)).merge_matrix().round(2)
    yield from [(matrix, [0, 2, 5]), (matrix, [1, 2, 3, 4])]


def _list_edge_times(matrix: FloatArray, simplex: list[int]) -> list[float]:
    return [matrix[pair] for pair in combinations(simplex, 2)]


def _generate_triangles(rng: np.random.Generator) -> Iterator[ArrayTriple]:
    yield np.array([[0.0, 0], [4, 0], [2, 3]]), np.zeros(3), np.tile(np.eye(2), (3, 1, 1))
    for _ in range(4):
        centers = np.array([[0.0, 0], [6, 0], [3, 5]]) + sample_points(rng, 3) / 4
        yield centers, rng.uniform(0, 2, 3).round(1), sample_covariances(rng, 3)


def _compute_cech_time(
    centers: FloatArray, weights: FloatArray, covariances: FloatArray, mistake: str = ""
) -> float:
    weights = 0 * weights if mistake == "no weights" else weights
    covariances = np.linalg.inv(covariances) if mistake == "no inverse" else covariances
    return cech_complex(PowerFunction(centers, weights, covariances)).filtration([0, 1, 2])


def _compute_rips_time(centers: FloatArray, weights: FloatArray, covariances: FloatArray) -> float:
    return PowerFunction(centers, weights, covariances).merge_matrix().max()


def _evaluate_at_centroid(
    centers: FloatArray, weights: FloatArray, covariances: FloatArray
) -> float:
    offsets = centers.mean(axis=0) - centers
    return max(np.einsum("ia,iab,ib->i", offsets, np.linalg.inv(covariances), offsets) + weights)


EXERCISES = [
    Exercise(
        inputs=_generate_ellipsoids,
        expected=_compute_squared_norms,
        mistakes={
            "The norm uses the *inverse* of Σ: a long axis makes distances short.": (
                lambda X, m, sigma: _compute_squared_norms(X, m, np.linalg.inv(sigma))
            ),
            "Return the squared norm, with no root.": (
                lambda X, m, sigma: np.sqrt(_compute_squared_norms(X, m, sigma))
            ),
            "Subtract the centre first.": (
                lambda X, m, sigma: _compute_squared_norms(X, 0 * m, sigma)
            ),
            "That matrix pairs every point with every other. You need only its diagonal.": (
                lambda X, m, sigma: (X - m) @ np.linalg.inv(sigma) @ (X - m).T
            ),
            "`1 / covariance` and `covariance ** -1` invert each entry. Use `np.linalg.inv`.": (
                lambda X, m, sigma: np.sum((X - m) @ (1 / sigma) * (X - m), axis=1)
            ),
        },
        hints=[
            "With `D = X - center`, row `i` of `D @ np.linalg.inv(covariance)` is (xᵢ − m)ᵀΣ⁻¹.",
            "Multiply that by `D` entry by entry, and sum along axis 1.",
        ],
    ),
    Exercise(
        inputs=_generate_ellipsoid_pairs,
        expected=_diagonalize_pair,
        canonicalize=_normalize_order_and_signs,
        mistakes={
            "The offset must be rotated as well: multiply it by the *transposed* eigenvectors.": [
                partial(_diagonalize_with_mistake, mistake="no rotation"),
                partial(_diagonalize_with_mistake, mistake="inverse rotation"),
            ],
            "S is built from the *inverse* of the younger's Σ.": lambda delta, elder, younger: (
                _diagonalize_pair(delta, elder, np.linalg.inv(younger))
            ),
            "The Cholesky factor is not symmetric. Its transpose goes on the left: LᵀΣⱼ⁻¹L.": (
                partial(_diagonalize_with_mistake, mistake="transposed factor")
            ),
            "The offset changes coordinates too: apply L⁻¹ to it before the rotation.": (
                partial(_diagonalize_with_mistake, mistake="unwhitened offset")
            ),
        },
        hints=[
            "With `L = np.linalg.cholesky(elder)`, the product `L @ L.T` is `elder`.",
            "`eigenvalues, P = np.linalg.eigh(L.T @ np.linalg.inv(younger) @ L)`.",
            "The offset is `P.T @ np.linalg.solve(L, delta)`.",
        ],
    ),
    Exercise(
        inputs=_generate_equations,
        expected=lambda *args: _solve_meeting(*args).time,
        mistakes={
            "When the younger is born inside the elder there is no root. Test for that first.": (
                partial(_solve_with_mistake, mistake="no nesting test")
            ),
            "The root can exceed your upper end. It is below `1 + np.sqrt(eigenvalues.max())`.": (
                partial(_solve_with_mistake, mistake="short bracket")
            ),
            "That is the root λ. Put it into the formula for t.": (
                partial(_solve_with_mistake, mistake="root")
            ),
            "The formula gives the time since the *younger's* birth. Add ωⱼ.": [
                partial(_solve_with_mistake, mistake="no weight"),
                partial(_solve_with_mistake, mistake="elder's weight"),
            ],
            "Two ellipsoids cannot meet before both are born: the nested case gives ωⱼ.": (
                partial(_solve_with_mistake, mistake="elder's birth")
            ),
        },
        hints=[
            "If `np.sum(offset**2) <= weight_j - weight_i`, return `weight_j`.",
            "Write the left side of (2) minus its right side as a function of λ. It is positive"
            " at 0, and negative at `1 + np.sqrt(eigenvalues.max())`. Give both to `brentq`, and"
            " call its result `root`.",
            "Add `np.sum(eigenvalues * (root * offset / (root + eigenvalues)) ** 2)` to ωⱼ.",
        ],
    ),
    Exercise(
        inputs=_generate_matrices,
        expected=lambda matrix, simplex: max(
            _list_edge_times(matrix, simplex), default=matrix[simplex[0], simplex[0]]
        ),
        mistakes={
            "*Every* pair must have met, so wait for the last.": [
                lambda matrix, simplex: matrix[np.ix_(simplex, simplex)].min(),
                lambda matrix, simplex: min(
                    _list_edge_times(matrix, simplex), default=matrix[simplex[0], simplex[0]]
                ),
            ],
            "`matrix[simplex, simplex]` picks diagonal entries only. `np.ix_` picks a block.": (
                lambda matrix, simplex: matrix[simplex, simplex].max()
            ),
            "`matrix[simplex]` picks whole rows. Restrict the columns to the simplex too.": (
                lambda matrix, simplex: matrix[simplex].max()
            ),
            "A single vertex has no edge. It enters at its birth, which is on the diagonal.": [
                lambda matrix, simplex: max(_list_edge_times(matrix, simplex)),
                lambda matrix, simplex: max(_list_edge_times(matrix, simplex), default=0),
                lambda matrix, simplex: max(_list_edge_times(matrix, simplex), default=-np.inf),
            ],
        },
        hints=[
            "The simplex appears with the last of its vertices and edges.",
            "`matrix[np.ix_(simplex, simplex)]` holds all of their times.",
        ],
    ),
    Exercise(
        inputs=_generate_triangles,
        expected=_compute_cech_time,
        tolerance=1e-3,
        mistakes={
            "That is the Rips time. Meeting two by two does not give a common point.": (
                _compute_rips_time
            ),
            "The first common point need not be the mean of the centres.": _evaluate_at_centroid,
            "Each piece is a squared norm *plus its weight*.": (
                partial(_compute_cech_time, mistake="no weights")
            ),
            "The norms use the *inverses* of the covariances.": (
                partial(_compute_cech_time, mistake="no inverse")
            ),
        },
        symptoms={
            "That is the point that `minimize` found. Return the level there, its `.fun`.": (
                lambda result, _: result.shape in {(2,), (3,)}
            ),
            "The result is never too low, but sometimes too high: the solver stopped early. A"
            " maximum has corners, where `minimize`'s default method stalls. Write the problem"
            " with constraints, as in hint 2.": (
                lambda result, time: (
                    result.ndim == 0 and 0.999 * time <= float(result) <= 1.5 * time
                )
            ),
        },
        hints=[
            "A point x lies in all three at the level maxᵢ fᵢ(x). Find the x that makes it least.",
            "A maximum has corners, where solvers stall. Take t as one more unknown, and minimise"
            " t subject to the smooth constraints t − fᵢ(x) ≥ 0.",
            "Let z hold x and then t.\n\n"
            "```python\n"
            "def slack(z):\n"
            "    D = z[:-1] - centers\n"
            '    norms = np.einsum("ia,iab,ib->i", D, np.linalg.inv(covariances), D)\n'
            "    return z[-1] - (norms + weights)\n\n"
            "start = [*centers.mean(axis=0), 100]\n"
            'minimize(lambda z: z[-1], start, constraints={"type": "ineq", "fun": slack})\n'
            "```",
        ],
    ),
]
