"""Exercises on Sinkhorn's iteration."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.spatial.distance import cdist

from tdalab._utils.types import FloatArray
from tdalab.classroom.exercises import Exercise
from tdalab.classroom.exercises.sampling import sample_diagram
from tdalab.classroom.exercises.transport import build_transport_problem, compute_smoothed_plan

type TransportProblem = tuple[FloatArray, FloatArray, FloatArray]


def _generate_problems(rng: np.random.Generator) -> Iterator[TransportProblem]:
    yield np.array([[0.2, 1.0], [0.5, 0.1]]), np.array([1.0, 3.0]), np.array([2.0, 2.0])
    for sizes in [(3, 3), (2, 5), (8, 4), (12, 12)]:
        yield build_transport_problem(*(sample_diagram(rng, size) / 8 for size in sizes))


def _generate_runs(
    rng: np.random.Generator, gammas: list[float]
) -> Iterator[tuple[*TransportProblem, float, int]]:
    iteration_counts = [1, 2, 5, 20, 50]
    for problem, gamma, n_iter in zip(
        _generate_problems(rng), gammas, iteration_counts, strict=True
    ):
        yield *problem, gamma, n_iter


def _run_sinkhorn(
    C: FloatArray,
    supply: FloatArray,
    demand: FloatArray,
    gamma: float,
    n_iter: int,
    *,
    mistake: str = "",
) -> FloatArray:
    """Return the plan of the iteration outside the log domain, with `mistake` if given."""
    K, u, v = np.exp(-C / gamma), np.ones(len(supply)), np.ones(len(demand))
    for _ in range(n_iter):
        previous_u, u = u, supply / (K @ v)
        column_kernel = K if mistake == "no transpose" else K.T
        v = demand / (column_kernel @ (previous_u if mistake == "stale u" else u))
    match mistake:
        case "u as row":
            return u * K * v
        case "v as column":
            return u[:, None] * K * v[:, None]
        case "inner product":
            return u @ K @ v
    return u[:, None] * K * v


def _generate_images(
    rng: np.random.Generator,
) -> Iterator[tuple[FloatArray, float, FloatArray, float]]:
    yield np.array([[0.0, 1.0], [0.0, 0.0]]), 2.0, np.array([0.0, 1.0]), 1.0
    for size, gamma in [(3, 0.5), (8, 0.05), (15, 0.01)]:
        yield rng.random((size, size)), rng.uniform(1, 5), np.linspace(0, 1, size), gamma


def _apply_dense_kernel(
    V: FloatArray, v_delta: float, ticks: FloatArray, gamma: float, *, mistake: str = ""
) -> tuple[FloatArray, float]:
    """Return the product with the (d², d²) kernel and its diagonal, with `mistake` if given."""
    nodes = np.stack(np.meshgrid(ticks, ticks, indexing="ij"), axis=-1).reshape(-1, 2)
    image = (np.exp(-cdist(nodes, nodes, "sqeuclidean") / gamma) @ V.ravel()).reshape(V.shape)
    k = np.exp(-(np.subtract.outer(ticks, ticks) ** 2) / gamma)
    k_delta = k if mistake == "vertical" else np.sqrt(k)
    image = {"entrywise": k * V * k, "one axis": k @ V}.get(mistake, image)
    image_from_diagonal = 0 if mistake == "no diagonal image" else v_delta * k_delta
    to_diagonal = np.sum(k_delta @ V if mistake == "matrix product" else k_delta * V)
    return image + image_from_diagonal, to_diagonal + (0 if mistake == "no corner" else v_delta)


def _compute_c_transform(C: FloatArray, potential: FloatArray) -> FloatArray:
    return np.array([min(row - potential) for row in C])


def _compute_lower_bound(
    C: FloatArray, supply: FloatArray, demand: FloatArray, f: FloatArray
) -> float:
    g = _compute_c_transform(C.T, f)
    return float(_compute_c_transform(C, g) @ supply + g @ demand)


_ITERATION_MISTAKES = {
    "You update the columns first. That converges too, but here the rows come first.": (
        lambda C, a, b, gamma, n_iter: compute_smoothed_plan(C.T, b, a, gamma, n_iter).T
    ),
    "The kernel needs a minus sign, so that cheap moves get the most mass.": (
        lambda C, a, b, gamma, n_iter: compute_smoothed_plan(-C, a, b, gamma, n_iter)
    ),
    "You ran one iteration too many.": (
        lambda C, a, b, gamma, n_iter: compute_smoothed_plan(C, a, b, gamma, n_iter + 1)
    ),
    "Only one iteration has any effect. Is the `return` inside the loop?": (
        lambda C, a, b, gamma, n_iter: compute_smoothed_plan(C, a, b, gamma, 1)
    ),
}

EXERCISES = [
    Exercise(
        inputs=lambda rng: [(C + 1, supply) for C, supply, _ in _generate_problems(rng)],
        expected=lambda P, supply: np.diag(supply / P.sum(axis=1)) @ P,
        mistakes={
            "Your rows add up to 1. Multiply each by its supply.": (
                lambda P, supply: P / P.sum(axis=1, keepdims=True)
            ),
            "A 1-D array multiplies the *columns*. Turn it into a column with `[:, None]`.": [
                lambda P, supply: P * (supply / P.sum(axis=1)),
                lambda P, supply: P / P.sum(axis=1, keepdims=True) * supply,
            ],
            "Those are the sums of the columns. The rows' are `P.sum(axis=1)`.": [
                lambda P, supply: P * (supply / P.sum(axis=0))[:, None],
                lambda P, supply: P * (supply / P.sum(axis=0)),
            ],
        },
        hints=[
            "`P.sum(axis=1)` gives the sums of the rows. What factor does each row need?",
            "With `factors = supply / P.sum(axis=1)`, multiply `P` by `factors[:, None]`.",
        ],
    ),
    Exercise(
        inputs=partial(_generate_runs, gammas=[1.0, 0.3, 0.1, 0.05, 0.02]),
        expected=compute_smoothed_plan,
        mistakes={
            "The update of `v` must use the *new* `u`.": partial(_run_sinkhorn, mistake="stale u"),
            "The sums of the columns need the transpose, `K.T @ u`.": (
                partial(_run_sinkhorn, mistake="no transpose")
            ),
            "`u` scales the rows and `v` the columns: the plan is `u[:, None] * K * v`.": [
                partial(_run_sinkhorn, mistake=mistake)
                for mistake in ("u as row", "v as column", "inner product")
            ],
            "Divide the costs by `gamma` inside the exponential.": [
                lambda C, a, b, gamma, n_iter: compute_smoothed_plan(C, a, b, 1, n_iter),
                lambda C, a, b, gamma, n_iter: compute_smoothed_plan(C, a, b, 1 / gamma, n_iter),
            ],
            **_ITERATION_MISTAKES,
        },
        hints=[
            "Before the loop, set `K = np.exp(-C / gamma)` and `v = np.ones(len(demand))`.",
            "The loop has two lines. The first is `u = supply / (K @ v)`.",
            "`u[:, None] * K` scales the rows of `K`. Multiplying by `v` then scales its columns.",
        ],
    ),
    Exercise(
        inputs=partial(_generate_runs, gammas=[1.0, 1e-2, 1e-5, 1e-4, 1e-5]),
        expected=compute_smoothed_plan,
        tolerance=1e-2,  # In float32, an exponent divided by gamma=1e-5 has three exact digits.
        mistakes={
            "`np.exp(-C / gamma)` has underflowed. Keep every exponential inside `logsumexp`,"
            " until the last line.": _run_sinkhorn,
            **_ITERATION_MISTAKES,
        },
        hints=[
            "Start from `g = np.zeros(len(demand))`. The update of the rows is"
            " `f = gamma * (np.log(supply) - logsumexp((g - C) / gamma, axis=1))`.",
            "For `g`, use `f[:, None] - C`, the other axis and `demand`.",
            "Add before you exponentiate: the plan is `np.exp((f[:, None] + g - C) / gamma)`.",
        ],
    ),
    Exercise(
        inputs=_generate_images,
        expected=_apply_dense_kernel,
        mistakes={
            "The cost to the diagonal is *half* the squared gap between the two ticks.": (
                partial(_apply_dense_kernel, mistake="vertical")
            ),
            "Δ also sends mass to itself, through a kernel entry of 1.": (
                partial(_apply_dense_kernel, mistake="no corner")
            ),
            "`*` multiplies entry by entry. The blur takes matrix products: `k @ V @ k`.": (
                partial(_apply_dense_kernel, mistake="entrywise")
            ),
            "You blurred along one axis only. Multiply by `k` on both sides.": (
                partial(_apply_dense_kernel, mistake="one axis")
            ),
            "Δ also sends mass to every node: add `v_delta * k_delta` to the image.": (
                partial(_apply_dense_kernel, mistake="no diagonal image")
            ),
            "The number is a sum of entry-by-entry products: `k_delta * V`, not `k_delta @ V`.": (
                partial(_apply_dense_kernel, mistake="matrix product")
            ),
        },
        hints=[
            "Both small kernels come from `squares = (ticks[:, None] - ticks) ** 2`.",
            "They are `k = np.exp(-squares / gamma)` and `k_delta = np.exp(-squares / 2 / gamma)`.",
            "`k @ V @ k` uses matrix products. `k_delta * V` is entry by entry.",
        ],
    ),
    Exercise(
        inputs=lambda rng: [
            (C, supply, demand, rng.random(len(supply)).round(1))
            for C, supply, demand in _generate_problems(rng)
        ],
        expected=_compute_lower_bound,
        mistakes={
            "That is a valid bound, but a weak one. Raise `f` too, once you have `g`.": (
                lambda C, a, b, f: f @ a + _compute_c_transform(C.T, f) @ b
            ),
            "Each price is paid once *per unit*: weight the prices by the supply and the demand.": (
                lambda C, a, b, f: _compute_lower_bound(C, np.ones_like(a), np.ones_like(b), f)
            ),
            "`f` has one entry for each *row* of `C`: subtract `f[:, None]`.": (
                lambda C, a, b, f: (g := (C - f).min(axis=0)) @ b + _compute_c_transform(C, g) @ a
            ),
        },
        hints=[
            "`C - f[:, None]` holds every $C_{ij} - f_i$. Which axis does $\\min_i$ run along?",
            "`g = np.min(C - f[:, None], axis=0)`, and the raised `f` is `np.min(C - g, axis=1)`.",
        ],
    ),
]
