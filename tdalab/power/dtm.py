"""The distance to measure, and its approximations with one ball per point (Brécheteau, §2.3.1)."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from tdalab._utils.parallel import run_in_blocks
from tdalab._utils.types import FloatArray, IntArray
from tdalab.power._neighbors import Neighbors, NeighborSearch
from tdalab.power._validation import as_points, validate_n_neighbors
from tdalab.power.function import PowerFunction


def nearest_neighbors(
    X: ArrayLike, n_neighbors: int, query: ArrayLike | None = None
) -> tuple[FloatArray, IntArray]:
    """Find the exact k nearest points of `X` to each query.

    Parameters
    ----------
    X : (n, d) array_like
        The sample.
    n_neighbors : int
        k, from 1 to n. A sample point is its own first neighbour.
    query : (m, d) array_like, optional
        The query points. By default, `X`.

    Returns
    -------
    distances : (m, k) ndarray
        Euclidean distances, in increasing order.
    indices : (m, k) ndarray
        The corresponding rows of `X`.

    Examples
    --------
    >>> nearest_neighbors([0, 1, 3], 2)[1].tolist()
    [[0, 1], [1, 0], [2, 1]]
    """
    return _query_neighbors(X, n_neighbors, query, with_indices=True)


def _query_neighbors(
    X: ArrayLike, n_neighbors: int, query: ArrayLike | None, with_indices: bool
) -> Neighbors:
    points = as_points(X)
    k = validate_n_neighbors(n_neighbors, len(points))
    queries = None if query is None else as_points(query, "query", points.shape[1])
    return NeighborSearch(points).query(k, queries, with_indices=with_indices)


def dtm(X: ArrayLike, n_neighbors: int, query: ArrayLike | None = None) -> FloatArray:
    """Compute the distance to measure d(x) = √((1/k) Σᵢ ‖x − Xⁱ‖²), over the k nearest points Xⁱ.

    Parameters
    ----------
    X : (n, d) array_like
        The sample.
    n_neighbors : int
        k, from 1 to n. A sample point is its own first neighbour.
    query : (m, d) array_like, optional
        The points x. By default, `X`.

    Returns
    -------
    (m,) ndarray
        The distances, not squared.

    References
    ----------
    C. Brécheteau, "Robust anisotropic power-functions-based filtrations for clustering",
    SoCG 2020, §2.3.1.

    Examples
    --------
    >>> (3 * dtm([0, 1, 3], n_neighbors=3) ** 2).round().tolist()
    [10.0, 5.0, 13.0]
    """
    distances, _ = _query_neighbors(X, n_neighbors, query, with_indices=False)
    return compute_dtm(distances)


def compute_dtm(distances: FloatArray, fractions: FloatArray | None = None) -> FloatArray:
    """Return the DTM from (m, k) neighbour `distances`: the root mean square of each row.

    For a weighted sample, `fractions` holds each neighbour's fraction of the mass.
    """
    if fractions is None:
        return np.sqrt(np.einsum("ik,ik->i", distances, distances) / distances.shape[1])
    return np.sqrt(np.einsum("ik,ik,ik->i", distances, distances, fractions))


def power_distance(X: ArrayLike, n_neighbors: int) -> PowerFunction:
    """Build the squared power distance minᵢ ‖x − Xᵢ‖² + d(Xᵢ)², where d is the DTM.

    Parameters
    ----------
    X : (n, d) array_like
        The sample.
    n_neighbors : int
        The DTM's k, from 1 to n.

    Returns
    -------
    PowerFunction
        One ball per row of `X`, centred on it.

    References
    ----------
    Brécheteau (2020), §2.3.1.

    Examples
    --------
    >>> power_distance([0, 2], 2).weights.round(9).tolist()
    [2.0, 2.0]
    """
    return PowerFunction(X, dtm(X, n_neighbors) ** 2)


def witnessed_distance(X: ArrayLike, n_neighbors: int) -> PowerFunction:
    """Build the squared k-witnessed distance minᵢ ‖x − mᵢ‖² + vᵢ.

    Parameters
    ----------
    X : (n, d) array_like
        The sample.
    n_neighbors : int
        k, from 1 to n.

    Returns
    -------
    PowerFunction
        One ball per row of `X`, with the mean mᵢ and the variance vᵢ of its k nearest points.

    References
    ----------
    Brécheteau (2020), §2.3.1.

    Examples
    --------
    >>> function = witnessed_distance([0, 2], 2)
    >>> function.centers.tolist(), function.weights.tolist()
    ([[1.0], [1.0]], [1.0, 1.0])
    """
    points = as_points(X)
    _, indices = nearest_neighbors(points, n_neighbors)
    return build_witness_balls(points, indices, np.full(indices.shape, 1 / n_neighbors))


def build_witness_balls(
    points: FloatArray, indices: IntArray, fractions: FloatArray
) -> PowerFunction:
    """Return a ball per row of `indices`: those points' mean and variance under `fractions`."""
    n_balls, k = indices.shape
    row_starts = np.arange(0, indices.size + 1, k)
    averaging = csr_array((fractions.ravel(), indices.ravel(), row_starts), (n_balls, len(points)))
    centered = points - points[0]
    means, variances = averaging @ centered, np.empty(n_balls)

    def fill_variances(block: slice) -> None:
        offsets = centered.take(indices[block], axis=0)
        offsets -= means[block, None]
        variances[block] = np.einsum("ikd,ikd,ik->i", offsets, offsets, fractions[block])

    run_in_blocks(fill_variances, n_balls, 40 * k * points.shape[1], "Neighbourhood variances")
    return PowerFunction(means + points[0], variances)
