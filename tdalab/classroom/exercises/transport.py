"""Dense optimal transport between small diagrams, for the exercises and the figures."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import log_softmax

from tdalab._utils.types import FloatArray


def compute_diagonal_costs(diagram: FloatArray) -> FloatArray:
    """Return the squared distance from each row of `diagram` to its projection on the diagonal."""
    return np.sum((diagram - diagram.mean(axis=1, keepdims=True)) ** 2, axis=1)


def build_transport_problem(
    a: FloatArray, b: FloatArray
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return the costs, supply and demand whose optimum is W₂(a, b)², with the diagonal last."""
    point_rows = np.column_stack([cdist(a, b, "sqeuclidean"), compute_diagonal_costs(a)])
    costs = np.vstack([point_rows, [*compute_diagonal_costs(b), 0]])
    return costs, np.append(np.ones(len(a)), len(b)), np.append(np.ones(len(b)), len(a))


def iterate_scaled_plans(
    costs: FloatArray, supply: FloatArray, demand: FloatArray, gamma: float
) -> Iterator[FloatArray]:
    """Yield the kernel, then endlessly the plan after each scaling of its rows or its columns."""
    log_plan = -costs / gamma
    yield np.exp(log_plan)
    while True:
        log_plan = log_softmax(log_plan, axis=1) + np.log(supply)[:, None]
        yield np.exp(log_plan)
        log_plan = log_softmax(log_plan, axis=0) + np.log(demand)
        yield np.exp(log_plan)


def compute_smoothed_plan(
    costs: FloatArray, supply: FloatArray, demand: FloatArray, gamma: float, n_iter: int
) -> FloatArray:
    """Return the plan after `n_iter` Sinkhorn iterations, computed in the log domain."""
    return next(islice(iterate_scaled_plans(costs, supply, demand, gamma), 2 * n_iter, None))
