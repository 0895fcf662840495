"""Validation of the estimator's data and parameters, and of merge matrices."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import coo_array, csr_array, diags_array, eye_array, issparse

from tdalab._kernels import merge_matrix
from tdalab._utils.types import FloatArray
from tdalab._utils.validation import (
    validate_choice,
    validate_float_array,
    validate_integer,
    validate_number,
)
from tdalab.clustering._config import (
    METHODS,
    METHODS_BY_PARAMETER,
    METRICS,
    PRECOMPUTED_METHODS,
    ClusteringConfig,
    Metric,
)
from tdalab.power import as_points
from tdalab.power.function import MAX_DENSE_NODES

ROUNDING = 1e-6
STORED_ZERO = 1e-300
NEGATIVE_ERROR = "Negative values in data are not allowed"
MERGE_MATRIX_ERRORS = {
    merge_matrix.INVALID_VALUE: "is NaN or -inf: write inf where there is no edge.",
    merge_matrix.ASYMMETRIC: "differs from its transposed entry: matrix must be symmetric.",
    merge_matrix.EDGE_BEFORE_BIRTH: "is an edge before the birth of one of its ends: raise it.",
}


@dataclass(frozen=True, eq=False)
class Dataset:
    """Validated rows, and `weights` that count repetitions and have a mean of at least 1.

    With `precomputed`, `X` holds distances. If some are absent, it is a sparse array whose stored
    entries are positive, and the absent ones count as `absent_distance`.
    """

    X: Any
    weights: FloatArray
    precomputed: bool = False
    absent_distance: float = math.inf


def validate_dataset(X: ArrayLike, sample_weight: ArrayLike | None, metric: Metric) -> Dataset:
    """Return a validated copy of the arguments of `fit`."""
    if validate_choice(metric, "metric", METRICS) != "precomputed":
        points = embed_rows(validate_rows(X), metric).copy()
        return Dataset(points, _validate_sample_weight(sample_weight, len(points)))
    name = "With metric='precomputed', X"
    distances = validate_distances(X if issparse(X) else _validate_square(X, name))
    if distances.shape[0] != distances.shape[1]:
        raise ValueError(f"{name} must be square, but its shape is {distances.shape}.")
    weights = _validate_sample_weight(sample_weight, distances.shape[0])
    absent_distance = 2 * distances.max() if distances.max() > STORED_ZERO else 1.0
    return Dataset(_symmetrize_distances(distances), weights, True, absent_distance)


def embed_rows(rows: FloatArray, metric: Metric) -> FloatArray:
    """Return unit vectors for "cosine" and "haversine", whose chords have the metric's order."""
    if metric == "cosine":
        scales = np.abs(rows).max(axis=1, keepdims=True)
        if not scales.all():
            raise ValueError(
                f"Row {scales.argmin()} of X is zero, and has no direction for metric='cosine': "
                "drop that row."
            )
        directions = rows / scales
        # Rounding makes the directions of proportional rows equal.
        return np.round(directions / np.linalg.norm(directions, axis=1, keepdims=True), 12)
    if metric != "haversine":
        return rows
    if rows.shape[1] != 2:
        raise ValueError(
            f"metric='haversine' needs 2 columns (latitude, longitude), but X has {rows.shape[1]}."
        )
    if (invalid := np.abs(rows) > (1 + 1e-6) * np.array([np.pi / 2, 2 * np.pi])).any():
        row, column = np.argwhere(invalid)[0]
        raise ValueError(
            "metric='haversine' needs latitude, then longitude, in radians, but "
            f"X[{row}, {column}]={rows[row, column]:g}. Convert degrees with np.radians."
        )
    (cos_latitude, cos_longitude), (sin_latitude, sin_longitude) = np.cos(rows.T), np.sin(rows.T)
    return np.column_stack(
        [cos_latitude * cos_longitude, cos_latitude * sin_longitude, sin_latitude]
    )


def validate_rows(X: ArrayLike, is_query: bool = False) -> FloatArray:
    """Apply `as_points`, but reject a flat array as scikit-learn does."""
    rows = validate_float_array(X, "X")
    if rows.ndim == 1 and len(rows):
        raise ValueError(
            "X is flat. Reshape your data: X.reshape(-1, 1) for points on a line, "
            "or X.reshape(1, -1) for a single point."
        )
    if rows.ndim == 2 and not rows.shape[1]:
        raise ValueError(
            f"X has 0 feature(s) (shape={rows.shape}) while a minimum of 1 is required."
        )
    return as_points(rows, n_dims=rows.shape[1] if is_query and rows.ndim == 2 else None)


def validate_config(config: ClusteringConfig, data: Dataset) -> None:
    """Reject values out of range, and parameters that the method would ignore."""
    method = validate_choice(config.method, "method", METHODS)
    if data.precomputed and method not in PRECOMPUTED_METHODS:
        raise ValueError(
            f"method={method!r} needs coordinates. For metric='precomputed', use one of "
            f"{PRECOMPUTED_METHODS}."
        )
    for name, methods in METHODS_BY_PARAMETER.items():
        if getattr(config, name) is not None and method not in methods:
            raise ValueError(f"{name} has no effect on method={method!r}, only on {methods}.")
    if data.precomputed and config.square_root is False:
        raise ValueError("square_root=False needs coordinates: square the diagram instead.")
    if data.precomputed and config.max_samples is not None:
        raise ValueError(
            "max_samples has no effect with metric='precomputed', which fits all rows."
        )
    if data.precomputed and method in ("power", "dtm") and len(data.weights) > MAX_DENSE_NODES:
        raise ValueError(
            f"method={method!r} makes X dense, and its {len(data.weights):,} rows are above the "
            f"limit of {MAX_DENSE_NODES:,}. Use 'auto', 'density' or 'tomato'."
        )
    for first, second in [("n_clusters", "stop"), ("graph", "radius")]:
        if getattr(config, first) is not None and getattr(config, second) is not None:
            raise ValueError(f"{first} and {second} are mutually exclusive: give only one.")
    n_points = round(data.weights.sum())
    for name in ("n_clusters", "n_neighbors", "n_centers", "min_cluster_size"):
        if getattr(config, name) is not None:
            validate_integer(getattr(config, name), name, 1, n_points, f"n_samples={n_points}")
    for name, low in [("threshold", -math.inf), ("stop", 0), ("radius", 0)]:
        if getattr(config, name) is not None:
            validate_number(getattr(config, name), name, low)
    if config.max_samples is not None:
        validate_integer(config.max_samples, "max_samples", 2)
    if isinstance(config.outlier_fraction, str):
        validate_choice(config.outlier_fraction, "outlier_fraction, if not a number,", ["auto"])
    else:
        validate_number(config.outlier_fraction, "outlier_fraction", 0, 0.999)


def validate_merge_matrix(matrix: ArrayLike) -> FloatArray:
    """Return a symmetric matrix with finite births on the diagonal and no edge before them."""
    times = _validate_square(matrix, "matrix")
    births = times.diagonal().copy()
    if not np.isfinite(births).all():
        node = np.isfinite(births).argmin()
        raise ValueError(f"matrix[{node}, {node}] is a birth, and must be finite: drop that node.")
    status, row, column = merge_matrix.check_merge_matrix(times, births)
    if status in MERGE_MATRIX_ERRORS:
        raise ValueError(f"matrix[{row}, {column}] {MERGE_MATRIX_ERRORS[status]}")
    if status == merge_matrix.NEEDS_SYMMETRIZING:
        return np.maximum(np.minimum(times, times.T), np.maximum.outer(births, births))
    return times


def _validate_square(matrix: ArrayLike, name: str) -> FloatArray:
    n_rows = getattr(matrix, "shape", [0])[0] if hasattr(matrix, "__len__") else 0
    if n_rows > MAX_DENSE_NODES:
        raise ValueError(
            f"{name} has {n_rows:,} rows, above the limit of {MAX_DENSE_NODES:,}. "
            "Pass the points themselves to PersistenceClustering, which needs no matrix."
        )
    square = validate_float_array(matrix, name)
    if square.ndim != 2 or square.shape[0] != square.shape[1] or not square.size:
        raise ValueError(f"{name} must be square and not empty, but its shape is {square.shape}.")
    return square


def validate_distances(X: Any) -> FloatArray | csr_array:
    """Return a dense matrix of distances or, if some are absent or infinite, a sparse one."""
    if not issparse(X):
        X = validate_float_array(X, "X")
        if X.ndim != 2 or not (math.inf == X).any():
            matrix = validate_rows(X, is_query=True)
            _reject_entries(matrix, matrix < -ROUNDING * matrix.max(initial=0), NEGATIVE_ERROR)
            return np.maximum(matrix, 0)
        X = coo_array((X[math.inf != X], np.nonzero(math.inf != X)), X.shape)
    matrix = csr_array(X, dtype=float, copy=True)
    largest = matrix.data[matrix.data < math.inf].max(initial=0)
    _reject_entries(matrix, matrix < -ROUNDING * largest, NEGATIVE_ERROR)
    _reject_entries(matrix, matrix != matrix, "NaN is not allowed (write inf for no distance)")
    # A stored zero is a distance, and must survive the operations that drop zeros.
    matrix.data = np.where(matrix.data == math.inf, 0, np.maximum(matrix.data, STORED_ZERO))
    matrix.eliminate_zeros()
    return matrix


def _reject_entries(matrix: Any, invalid: Any, requirement: str) -> None:
    if invalid.sum():
        i, j = (indices[0] for indices in invalid.nonzero())
        entries = f"X[{i}, {j}]={matrix[i, j]:g}"
        if "symmetric" in requirement:
            entries += f" and X[{j}, {i}]={matrix[j, i]:g}"
        raise ValueError(f"{requirement} for metric='precomputed': {entries}.")


def _symmetrize_distances(matrix: Any) -> FloatArray | csr_array:
    """Return a symmetric matrix with a zero diagonal. An entry stored on one side is copied."""
    tolerance, n_rows = ROUNDING * matrix.max(), matrix.shape[0]
    diagonal = diags_array(matrix.diagonal(), format="csr")
    _reject_entries(matrix, diagonal > tolerance, "X must have a zero diagonal")
    if issparse(matrix):
        distances = matrix.maximum(matrix.T)
        is_smaller = (distances - matrix > 2 * tolerance).multiply(matrix > 0)
        _reject_entries(matrix, is_smaller, "X must be symmetric")
        return distances - diagonal + STORED_ZERO * eye_array(n_rows, format="csr")
    distances = (matrix + matrix.T) / 2
    _reject_entries(matrix, matrix - distances > tolerance, "X must be symmetric")
    np.fill_diagonal(distances, 0)
    return distances


def _validate_sample_weight(sample_weight: ArrayLike | None, n_rows: int) -> FloatArray:
    if sample_weight is None:
        return np.ones(n_rows)
    weights = validate_float_array(sample_weight, "sample_weight")
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight must have shape ({n_rows},), not {weights.shape}.")
    if (invalid := ~((weights >= 0) & (weights < math.inf))).any():
        row = invalid.argmax()
        raise ValueError(
            f"sample_weight[{row}] is {weights[row]}: it must be finite and at least 0."
        )
    if not weights.any():
        raise ValueError("sample_weight is zero everywhere: give some row a positive weight.")
    return weights / min(1, weights[weights > 0].mean())
