"""Validation of point clouds and of the parameters of a power function."""

import numpy as np
from numpy.typing import ArrayLike

from tdalab._utils.types import FloatArray
from tdalab._utils.validation import validate_float_array, validate_integer

# Squared distances, and products of a few of them, must stay within float64.
MAX_COORDINATE = 1e100
MIN_EXTENT = 1e-100


def as_points(X: ArrayLike, name: str = "X", n_dims: int | None = None) -> FloatArray:
    """Validate a point cloud, and convert it to an array.

    Parameters
    ----------
    X : (n, d) or (n,) array_like
        The points. A flat array is n points on a line.
    name : str, default "X"
        The name of the argument in error messages.
    n_dims : int, optional
        The required d, for a query. A query may be empty, and a flat one of length d is one point.

    Returns
    -------
    (n, d) ndarray
        Finite float64 coordinates, which may share memory with `X`.

    Examples
    --------
    >>> as_points([1, 2]).tolist(), as_points([1, 2], n_dims=2).tolist()
    ([[1.0], [2.0]], [[1.0, 2.0]])
    """
    points = validate_float_array(X, name)
    if points.ndim == 1:
        points = points.reshape(-1, n_dims if len(points) in (0, n_dims) and n_dims else 1)
    if points.ndim != 2:
        raise ValueError(f"{name} must have one row per point, but its shape is {points.shape}.")
    if n_dims is not None and points.shape[1] != n_dims:
        raise ValueError(f"{name} has {points.shape[1]} columns, where {n_dims} are expected.")
    if points.size == 0:
        if n_dims is None:
            raise ValueError(f"{name} is empty: its shape is {points.shape}.")
        return points
    if not max(points.max(), -points.min()) <= MAX_COORDINATE:
        row, column = np.argwhere(~(np.abs(points) <= MAX_COORDINATE))[0]
        value = points[row, column]
        hint = "rescale the data" if np.isfinite(value) else "drop that row, or fill the value in"
        text = "NaN" if np.isnan(value) else f"{value:g}"
        raise ValueError(f"{name} has {text} in row {row}, column {column}: {hint}.")
    # Two rows that differ usually settle the check, without a pass over the array.
    needs_check = n_dims is None and np.abs(points[-1] - points[0]).max() < MIN_EXTENT
    if needs_check and 0 < np.abs(points - points[0]).max() < MIN_EXTENT:
        raise ValueError(f"{name} spans less than {MIN_EXTENT:g}: rescale the data.")
    return points


def validate_n_neighbors(n_neighbors: object, n_points: int) -> int:
    """Return `n_neighbors` as an int from 1 to `n_points`."""
    return validate_integer(n_neighbors, "n_neighbors", 1, n_points, "the number of points")


def validate_piece_array(values: ArrayLike, name: str, shape: tuple[int, ...]) -> FloatArray:
    """Return a finite copy of `values`, which has one entry per piece of a power function."""
    array = validate_float_array(values, name)
    if array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, one per centre, not {array.shape}.")
    if not np.isfinite(array).all():
        row = np.argwhere(~np.isfinite(array))[0, 0]
        raise ValueError(f"{name}[{row}] holds NaN or infinity: drop that centre.")
    return array.copy()


def factorize_covariances(covariances: FloatArray) -> FloatArray:
    """Return the Cholesky factors, or name the matrix that is not symmetric positive definite."""
    asymmetry = np.abs(covariances - covariances.swapaxes(1, 2)).max(axis=(1, 2))
    if (is_asymmetric := asymmetry > 1e-6 * np.abs(covariances).max(axis=(1, 2))).any():
        raise ValueError(f"covariances[{is_asymmetric.argmax()}] is not symmetric.")
    try:
        return np.asarray(np.linalg.cholesky(covariances), float)
    except np.linalg.LinAlgError:
        spectra = np.linalg.eigvalsh(covariances)
        row = np.argmin(spectra[:, 0] / (np.abs(spectra).max(axis=1) + np.finfo(float).tiny))
        raise ValueError(
            f"covariances[{row}] is not positive definite: its lowest eigenvalue is "
            f"{spectra[row, 0]:.3g}. Add a small multiple of the identity to it."
        ) from None
