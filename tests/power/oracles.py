"""Slow, literal versions of the definitions, which share no code with tdalab."""

import numpy as np
from scipy.optimize import brentq

from tdalab import PowerFunction


def make_random_function(rng, n_pieces, n_dims, scale=1.0, anisotropy=10.0, balls=False):
    axes = np.linalg.qr(rng.normal(size=(n_pieces, n_dims, n_dims)))[0]
    variances = anisotropy ** rng.uniform(-1, 1, (n_pieces, 1, n_dims))
    covariances = None if balls else (axes * variances) @ axes.swapaxes(1, 2)
    centers = scale * rng.normal(size=(n_pieces, n_dims))
    return PowerFunction(centers, scale**2 * rng.uniform(-3, 3, n_pieces), covariances)


def get_covariance(f, i):
    return np.eye(f.n_dims) if f.covariances is None else f.covariances[i]


def evaluate_piece(f, i, x):
    offset = x - f.centers[i]
    return offset @ np.linalg.solve(get_covariance(f, i), offset) + f.weights[i]


def compute_dual_meeting_time(f, i, j):
    """The maximum over s of (1−s)ωᵢ + sωⱼ + s(1−s) δᵀ[sΣᵢ + (1−s)Σⱼ]⁻¹δ."""
    delta, first, second = f.centers[j] - f.centers[i], get_covariance(f, i), get_covariance(f, j)

    def evaluate_dual(s):
        solution = np.linalg.solve(s * first + (1 - s) * second, delta)
        value = (1 - s) * f.weights[i] + s * f.weights[j] + s * (1 - s) * delta @ solution
        derivative = (1 - 2 * s) * delta @ solution - s * (1 - s) * solution @ (
            first - second
        ) @ solution
        return value, f.weights[j] - f.weights[i] + derivative

    if evaluate_dual(0)[1] <= 0 or evaluate_dual(1)[1] >= 0:
        return max(f.weights[i], f.weights[j])
    return evaluate_dual(brentq(lambda s: evaluate_dual(s)[1], 0, 1, xtol=1e-15))[0]


def compute_squared_distances(X, Y):
    return ((np.asarray(Y)[:, None] - np.asarray(X)) ** 2).sum(axis=2)


def compute_brute_force_dtm(X, k, query=None):
    return np.sqrt(
        np.sort(compute_squared_distances(X, X if query is None else query))[:, :k].mean(axis=1)
    )
