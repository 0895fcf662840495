"""Squared Mahalanobis distances ‖Wᵢ(x − mᵢ)‖² to the pieces of a power function.

Points are passed as `columns`, of shape (d, n), so that the innermost loop runs over points and is
vectorised in any dimension. Each whitener Wᵢ is lower triangular. For balls, `whiteners` is empty.
"""

import numpy as np

from tdalab._utils.jit import jit
from tdalab._utils.types import FloatArray, IntArray

BLOCK_SIZE = 512


@jit
def fill_squared_distances(
    columns: FloatArray, centers: FloatArray, whiteners: FloatArray, table: FloatArray
) -> None:
    """Set table[i, p] to the squared distance from centre i to point p, in the norm of piece i."""
    n_dims, n_points = columns.shape
    whitened = np.empty(BLOCK_SIZE)
    for start in range(0, n_points, BLOCK_SIZE):
        size = min(BLOCK_SIZE, n_points - start)
        for i in range(len(centers)):
            row = table[i, start:]
            for p in range(size):
                row[p] = 0.0
            for a in range(n_dims):
                for p in range(size):
                    whitened[p] = 0.0
                for b in range(0 if len(whiteners) else a, a + 1):
                    factor = whiteners[i, a, b] if len(whiteners) else 1.0
                    center, column = centers[i, b], columns[b, start:]
                    for p in range(size):
                        whitened[p] += factor * (column[p] - center)
                for p in range(size):
                    row[p] += whitened[p] * whitened[p]


@jit
def fill_minima(
    table: FloatArray, weights: FloatArray, values: FloatArray, cells: IntArray
) -> None:
    """Set values[p] to minᵢ table[i, p] + weights[i], and cells[p] to the first minimiser."""
    for p in range(len(values)):
        values[p], cells[p] = np.inf, 0
    for i in range(len(weights)):
        row, weight = table[i], weights[i]
        for p in range(len(values)):
            value = row[p] + weight
            cells[p] = i if value < values[p] else cells[p]
            values[p] = min(value, values[p])


@jit
def fill_neighbor_distances(
    points: FloatArray, queries: FloatArray, indices: IntArray, squared_distances: FloatArray
) -> None:
    """Set squared_distances[q, j] to ‖queries[q] − points[indices[q, j]]‖²."""
    for q in range(len(queries)):
        for j in range(indices.shape[1]):
            total = 0.0
            for axis in range(points.shape[1]):
                total += (points[indices[q, j], axis] - queries[q, axis]) ** 2
            squared_distances[q, j] = total
