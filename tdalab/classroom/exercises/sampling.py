"""Random test inputs, rounded so that a failed test is short to display."""

import numpy as np

from tdalab._utils.types import FloatArray


def sample_points(rng: np.random.Generator, n_points: int, n_dims: int = 2) -> FloatArray:
    """Return an (n_points, n_dims) Gaussian point cloud."""
    return rng.normal(0, 2, (n_points, n_dims)).round(3)


def sample_covariances(rng: np.random.Generator, n_matrices: int, n_dims: int = 2) -> FloatArray:
    """Return (n_matrices, n_dims, n_dims) positive definite matrices."""
    factors = rng.normal(size=(n_matrices, n_dims, n_dims)).round(1)
    return factors @ factors.swapaxes(1, 2) + 0.2 * np.eye(n_dims)


def sample_diagram(rng: np.random.Generator, n_points: int) -> FloatArray:
    """Return an (n_points, 2) diagram of finite points."""
    births = rng.uniform(0, 4, n_points)
    return np.column_stack([births, births + rng.uniform(0.1, 4, n_points)]).round(2)
