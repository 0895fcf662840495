"""Lower bounds for the eigenvalues of the c-PLM, estimated from the data."""

import numpy as np

from tdalab._utils.types import FloatArray
from tdalab.power._neighbors import NeighborSearch
from tdalab.power.criterion import Criterion
from tdalab.power.dtm import compute_dtm

MAX_POINTS = 20_000
MAX_NEIGHBORHOODS = 300


def estimate_resolution(points: FloatArray) -> float:
    """Return the variance of the rounding error on a plane grid with the points' median spacing."""
    distinct = np.unique(points[:: 1 + len(points) // MAX_POINTS], axis=0)
    if len(distinct) == 1:
        return 1.0
    spacings = NeighborSearch(distinct).query(2)[0][:, 1]
    return float(np.median(spacings)) ** 2 / (6 * points.shape[1])


def estimate_noise_variance(criterion: Criterion, n_centers: int) -> float:
    """Return the median variance across the shape, over neighbourhoods the size of two cells.

    At that size it includes the curvature that one ellipsoid cannot follow, and it is not
    underestimated like the variance of a few points that are collinear by chance.
    """
    stride = 1 + len(criterion.points) // MAX_POINTS
    points = criterion.points[::stride]
    cell_size = max(criterion.n_neighbors, criterion.n_signal // n_centers) // stride
    k = min(len(points), 2 * max(cell_size, points.shape[1] + 1))
    queries = points[:: 1 + len(points) // MAX_NEIGHBORHOODS]
    distances, indices = NeighborSearch(points).query(k, queries)
    n_signal = max(1, len(queries) * criterion.n_signal // len(criterion.points))
    variances = [
        np.linalg.eigvalsh(np.atleast_2d(np.cov(points[rows].T, bias=True)))[0]
        for rows in indices[np.argsort(compute_dtm(distances))[:n_signal]]
    ]
    return max(float(np.median(variances)), estimate_resolution(criterion.points))
