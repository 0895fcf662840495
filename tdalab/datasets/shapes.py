"""Generators of plane curves with Gaussian noise and uniform outliers."""

import sys
from collections.abc import Callable

import numpy as np

from tdalab._utils.types import FloatArray, IntArray, RandomStateLike
from tdalab._utils.validation import make_generator, validate_integer, validate_number

ShapeSampler = Callable[[int, np.random.Generator], tuple[FloatArray, IntArray]]


def three_curves(
    n_signal: int = 500,
    n_outliers: int = 200,
    random_state: RandomStateLike = None,
    *,
    noise: float = 0.02,
) -> tuple[FloatArray, IntArray]:
    """Sample the three close curves of Brécheteau (2020), with outliers (-1) in [−1.5, 2.5]².

    x is uniform on [−1, 2.5], y = x² up to x = ½ and 1 − (1 − x)² beyond, and each point is raised
    by ½ with probability ½. The raised left part and the unraised right part join into curve 1.

    Parameters
    ----------
    n_signal : int, default=500
        The number of points on the shape. They come first.
    n_outliers : int, default=200
        The number of uniform outliers.
    random_state : int or Generator, optional
        The seed.
    noise : float, default=0.02
        The standard deviation of the Gaussian noise on the signal.

    Returns
    -------
    X : ndarray of shape (n_signal + n_outliers, 2)
        The points.
    labels : ndarray of shape (n_signal + n_outliers,)
        The component of each point, or -1 for an outlier.

    References
    ----------
    Brécheteau, "Robust anisotropic power-functions-based filtrations for clustering", SoCG 2020.

    Examples
    --------
    >>> X, labels = three_curves(random_state=0)
    >>> X.shape, np.unique(labels).tolist()
    ((700, 2), [-1, 0, 1, 2])
    """
    return _sample_dataset(_sample_curves, (-1.5, 2.5), n_signal, n_outliers, noise, random_state)


def fourteen_segments(
    n_signal: int = 500,
    n_outliers: int = 200,
    random_state: RandomStateLike = None,
    *,
    noise: float = 0.02,
) -> tuple[FloatArray, IntArray]:
    """Sample the 14 segments of Brécheteau (2020), with outliers (-1) in [−2, 2]².

    Labels 0 to 6 are the spokes of the regular heptagon of radius 1, and 7 to 13 its sides. The
    points are uniform by length.

    Parameters
    ----------
    n_signal : int, default=500
        The number of points on the shape. They come first.
    n_outliers : int, default=200
        The number of uniform outliers.
    random_state : int or Generator, optional
        The seed.
    noise : float, default=0.02
        The standard deviation of the Gaussian noise on the signal.

    Returns
    -------
    X : ndarray of shape (n_signal + n_outliers, 2)
        The points.
    labels : ndarray of shape (n_signal + n_outliers,)
        The component of each point, or -1 for an outlier.

    References
    ----------
    Brécheteau, "Robust anisotropic power-functions-based filtrations for clustering", SoCG 2020.

    Examples
    --------
    >>> X, labels = fourteen_segments(random_state=0)
    >>> X.shape, int(labels.max())
    ((700, 2), 13)
    """
    return _sample_dataset(_sample_segments, (-2, 2), n_signal, n_outliers, noise, random_state)


def noisy_circle(
    n_signal: int = 200,
    n_outliers: int = 50,
    random_state: RandomStateLike = None,
    *,
    noise: float = 0.05,
) -> tuple[FloatArray, IntArray]:
    """Sample the unit circle (label 0), with outliers (-1) in [−1.5, 1.5]².

    Parameters
    ----------
    n_signal : int, default=200
        The number of points on the shape. They come first.
    n_outliers : int, default=50
        The number of uniform outliers.
    random_state : int or Generator, optional
        The seed.
    noise : float, default=0.05
        The standard deviation of the Gaussian noise on the signal.

    Returns
    -------
    X : ndarray of shape (n_signal + n_outliers, 2)
        The points.
    labels : ndarray of shape (n_signal + n_outliers,)
        The component of each point, or -1 for an outlier.

    Examples
    --------
    >>> noisy_circle(random_state=0)[0].shape
    (250, 2)
    """
    return _sample_dataset(_sample_circle, (-1.5, 1.5), n_signal, n_outliers, noise, random_state)


def _sample_dataset(
    sample_shape: ShapeSampler,
    outlier_range: tuple[float, float],
    n_signal: int,
    n_outliers: int,
    noise: float,
    random_state: RandomStateLike,
) -> tuple[FloatArray, IntArray]:
    n_signal = validate_integer(n_signal, "n_signal", 0)
    n_outliers = validate_integer(n_outliers, "n_outliers", 0)
    noise = validate_number(noise, "noise", 0, sys.float_info.max)
    rng = make_generator(random_state)
    signal, labels = sample_shape(n_signal, rng)
    signal += rng.normal(0, noise, signal.shape)
    outliers = rng.uniform(*outlier_range, (n_outliers, 2))
    return np.vstack([signal, outliers]), np.append(labels, np.full(n_outliers, -1))


def _sample_curves(n_points: int, rng: np.random.Generator) -> tuple[FloatArray, IntArray]:
    x = rng.uniform(-1, 2.5, n_points)
    is_raised = rng.integers(2, size=n_points)
    is_right = x > 0.5
    y = np.where(is_right, 1 - (1 - x) ** 2, x**2) + 0.5 * is_raised
    return np.column_stack([x, y]), is_raised + is_right


def _sample_segments(n_points: int, rng: np.random.Generator) -> tuple[FloatArray, IntArray]:
    vertices = _compute_unit_vectors(2 * np.pi * np.arange(7) / 7)
    starts = np.vstack([np.zeros_like(vertices), vertices])
    directions = np.vstack([vertices, np.roll(vertices, -1, axis=0)]) - starts
    lengths = np.linalg.norm(directions, axis=1)
    labels = rng.choice(14, size=n_points, p=lengths / lengths.sum())
    return starts[labels] + rng.random((n_points, 1)) * directions[labels], labels


def _sample_circle(n_points: int, rng: np.random.Generator) -> tuple[FloatArray, IntArray]:
    return _compute_unit_vectors(rng.uniform(0, 2 * np.pi, n_points)), np.zeros(
        n_points, dtype=np.int64
    )


def _compute_unit_vectors(angles: FloatArray) -> FloatArray:
    return np.column_stack([np.cos(angles), np.sin(angles)])
