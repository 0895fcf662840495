"""The poster's formulas with their dense matrices, and families of random diagrams."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import logsumexp

import tdalab as td


def make_cost_matrix(grid):
    nodes = (grid.nodes - grid.low) / grid.scale
    cost = np.zeros((len(nodes) + 1,) * 2)
    cost[:-1, :-1] = ((nodes[:, None] - nodes) ** 2).sum(axis=2)
    cost[-1, :-1] = cost[:-1, -1] = (nodes[:, 1] - nodes[:, 0]) ** 2 / 2
    return cost


def make_operator_r(size):
    matrix = np.zeros((size, size))
    matrix[-1] = 1
    return matrix


def solve_smoothed_transport(a, b, cost, gamma):
    """L^γ(a + Rb, b + Ra) from its primal definition, and log u, log v."""
    r = make_operator_r(len(a))
    with np.errstate(divide="ignore"):
        log_a, log_b = np.log(a + r @ b), np.log(b + r @ a)
    log_v = np.zeros(len(a))
    for _ in range(20_000):
        log_u = log_a - logsumexp(log_v - cost / gamma, axis=1)
        log_v = log_b - logsumexp(log_u - cost / gamma, axis=1)
        log_plan = log_u[:, None] + log_v - cost / gamma
        if np.abs(np.exp(log_plan).sum(axis=1) - np.exp(log_a)).max() < 1e-11:
            break
    plan = np.exp(log_plan)
    entropy = -np.sum(plan[plan > 0] * (log_plan[plan > 0] - 1))
    return np.sum(plan * cost) - gamma * entropy, log_u, log_v


def compute_exact_distance(a, b):
    """W₂ by one assignment in which each point has its own copy of the diagonal."""
    n, m = len(a), len(b)
    cost = np.zeros((n + m, n + m))
    cost[:n, :m] = ((a[:, None] - b) ** 2).sum(axis=2)
    cost[:n, m:], cost[n:, :m] = np.diff(a) ** 2 / 2, np.diff(b).T ** 2 / 2
    return np.sqrt(cost[linear_sum_assignment(cost)].sum())


def _sample_noisy_circle(rng, n):
    angles = rng.uniform(0, 2 * np.pi, 2 * n)
    return np.column_stack([np.cos(angles), np.sin(angles)]) + rng.normal(0, 0.04, (2 * n, 2))


FAMILIES = {
    "uniform": lambda rng, n: np.sort(rng.random((n, 2)), axis=1),
    "alpha": lambda rng, n: td.diagrams.point_cloud_diagram(rng.random((n + 15, 2))),
    "one long bar": lambda rng, n: td.diagrams.point_cloud_diagram(_sample_noisy_circle(rng, n)),
    "equal births": lambda rng, n: np.column_stack([np.zeros(n), rng.rayleigh(size=n)]),
    "heavy tails": lambda rng, n: np.cumsum(rng.lognormal(0, 2, (n, 2)), axis=1),
    "ties": lambda rng, n: np.sort(rng.integers(0, 8, (n, 2)), axis=1).astype(float),
}


def sample_diagrams(family, count, rng, min_size=50, max_size=100):
    return [FAMILIES[family](rng, rng.integers(min_size, max_size + 1)) for _ in range(count)]


def read_diagrams(path):
    with np.load(path) as stored:
        return np.split(stored["points"], stored["offsets"][1:-1]), stored["labels"]
