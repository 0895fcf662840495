"""Power functions, whose sublevel sets are unions of balls or ellipsoids (Brécheteau, §2.2)."""

from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from tdalab._kernels import mahalanobis
from tdalab._kernels.balls import intersect_balls
from tdalab._utils.parallel import run_in_blocks
from tdalab._utils.types import FloatArray, IntArray
from tdalab._utils.validation import validate_integer
from tdalab.power._neighbors import NeighborSearch
from tdalab.power._validation import as_points, factorize_covariances, validate_piece_array
from tdalab.power.intersection import Intersections, Meeting, intersect_ellipsoids

MAX_DENSE_NODES = 15_000
MIN_BALLS_FOR_TREE = 300
TABLE_ENTRIES = 65_536


class PowerFunction:
    """The function f(x) = minᵢ (x − mᵢ)ᵀ Σᵢ⁻¹ (x − mᵢ) + ωᵢ.

    Each index i is a *piece*: an ellipsoid that is born at level ωᵢ and grows from there.
    ``f(X)`` gives the values, ``len(f)`` the number of pieces, and ``f[indices]`` a subset of them.

    Parameters
    ----------
    centers : (c, d) array_like
        The mᵢ.
    weights : (c,) array_like
        The ωᵢ, of any sign.
    covariances : (c, d, d) array_like, optional
        The symmetric positive definite Σᵢ. By default the pieces are balls.

    References
    ----------
    Brécheteau (2020), §2.2.

    Examples
    --------
    >>> f = PowerFunction([[0, 0], [6, 0]], [0, 0], [[[4, 0], [0, 1]], [[1, 0], [0, 1]]])
    >>> f([[2, 0], [6, 3]]).tolist(), f.cells([[2, 0], [6, 3]]).tolist()
    ([1.0, 9.0], [0, 1])
    >>> f.merge_matrix().round(9).tolist()
    [[0.0, 4.0], [4.0, 0.0]]
    """

    def __init__(
        self, centers: ArrayLike, weights: ArrayLike, covariances: ArrayLike | None = None
    ) -> None:
        self.centers = as_points(centers, "centers").copy()
        self.weights = validate_piece_array(weights, "weights", self.centers.shape[:1])
        self.covariances: FloatArray | None = None
        self._factors = self._whiteners = np.empty((0, 0, 0))
        if covariances is not None:
            shape = (*self.centers.shape, self.n_dims)
            self.covariances = validate_piece_array(covariances, "covariances", shape)
            self._factors = factorize_covariances(self.covariances)
            self._whiteners = np.ascontiguousarray(np.linalg.inv(self._factors))

    @property
    def n_dims(self) -> int:
        """The dimension d of the space."""
        return self.centers.shape[1]

    def __len__(self) -> int:
        return len(self.centers)

    def __repr__(self) -> str:
        kind = "ball" if self.covariances is None else "ellipsoid"
        return f"PowerFunction({len(self)} {kind}{'s' * (len(self) > 1)} in {self.n_dims}-D)"

    def __getitem__(self, index: slice | ArrayLike) -> "PowerFunction":
        kept = np.atleast_1d(np.arange(len(self))[cast(IntArray, index)])
        covariances = None if self.covariances is None else self.covariances[kept]
        return PowerFunction(self.centers[kept], self.weights[kept], covariances)

    def __call__(self, X: ArrayLike) -> FloatArray:
        """Return the (n,) values of f at the (n, d) points `X`. See `locate`."""
        return self.locate(X)[1]

    def cells(self, X: ArrayLike) -> IntArray:
        """Return the (n,) curved Voronoi cells of the (n, d) points `X`. See `locate`."""
        return self.locate(X)[0]

    def locate(self, X: ArrayLike) -> tuple[IntArray, FloatArray]:
        """Find the cell and the value of each point in one pass.

        Parameters
        ----------
        X : (n, d) array_like
            The points.

        Returns
        -------
        cells : (n,) ndarray
            The piece that attains the minimum.
        values : (n,) ndarray
            The minimum.
        """
        points = as_points(X, n_dims=self.n_dims)
        if self.covariances is None and len(self) >= MIN_BALLS_FOR_TREE:
            # With √ωᵢ as an extra coordinate, the minimising ball is the nearest centre.
            lifted = np.column_stack([self.centers, np.sqrt(self.weights - self.weights.min())])
            cells = NeighborSearch(lifted).query(1, np.pad(points, [(0, 0), (0, 1)]))[1][:, 0]
            offsets = points - self.centers[cells]
            return cells, np.einsum("id,id->i", offsets, offsets) + self.weights[cells]
        cells, values = np.empty(len(points), np.int64), np.empty(len(points))
        rows_per_table = max(64, TABLE_ENTRIES // len(self))

        def locate_block(block: slice) -> None:
            for start in range(block.start, block.stop, rows_per_table):
                rows = slice(start, min(start + rows_per_table, block.stop))
                table = self.compute_squared_distances(points[rows].T)
                mahalanobis.fill_minima(table, self.weights, values[rows], cells[rows])

        row_cost = len(self) * self.operations_per_distance
        run_in_blocks(locate_block, len(points), row_cost, "Locating points")
        return cells, values

    @property
    def operations_per_distance(self) -> float:
        """The approximate cost of one entry of `compute_squared_distances`."""
        return self.n_dims if self.covariances is None else self.n_dims**2 / 2

    def compute_squared_distances(
        self, columns: FloatArray, pieces: slice = slice(None)
    ) -> FloatArray:
        """Return the (c, n) table of (x − mᵢ)ᵀΣᵢ⁻¹(x − mᵢ), for validated (d, n) `columns`."""
        centers, whiteners = self.centers[pieces], self._whiteners[pieces]
        table = np.empty((len(centers), columns.shape[1]))
        mahalanobis.fill_squared_distances(np.ascontiguousarray(columns), centers, whiteners, table)
        return table

    def merge_matrix(self) -> FloatArray:
        """Compute the time at which each pair of pieces first intersects (Proposition 1).

        Returns
        -------
        (c, c) ndarray
            The symmetric times, with the births on the diagonal: the input of `merge_components`.
        """
        if len(self) > MAX_DENSE_NODES:
            raise ValueError(
                f"A merge matrix of {len(self):,} pieces exceeds the limit of {MAX_DENSE_NODES:,}. "
                "Use fewer pieces, or PersistenceClustering, which needs no matrix for balls."
            )
        matrix = np.diag(self.weights)

        def fill_rows(block: slice) -> None:
            i, j = np.nonzero(np.arange(len(self))[block, None] > np.arange(block.stop))
            i += block.start
            if self.covariances is None:
                squared_distances = np.sum((self.centers[i] - self.centers[j]) ** 2, axis=1)
                times = intersect_balls(squared_distances, self.weights[i], self.weights[j], True)
            else:
                times = self._intersect_pairs(i, j).times
            matrix[i, j] = matrix[j, i] = times

        pair_cost = 20 * self.n_dims if self.covariances is None else 1000 + 10 * self.n_dims**3
        run_in_blocks(fill_rows, len(self), len(self) * pair_cost, "Meeting times")
        return matrix

    def _intersect_pairs(self, i: IntArray, j: IntArray) -> Intersections:
        pieces = (self.centers, self.weights, self._factors, self._whiteners)
        return intersect_ellipsoids(*pieces, i, j)

    def as_ellipsoids(self) -> "PowerFunction":
        """Return the same function, with explicit identity covariances if it is made of balls."""
        if self.covariances is not None:
            return self
        identities = np.tile(np.eye(self.n_dims), (len(self), 1, 1))
        return PowerFunction(self.centers, self.weights, identities)

    def meeting(self, i: int, j: int) -> Meeting:
        """Find when and where two pieces first intersect (Proposition 1).

        Parameters
        ----------
        i, j : int
            The indices of the pieces.

        Returns
        -------
        Meeting
            The time, the point, and the terms of equation (2).

        Examples
        --------
        >>> contact = PowerFunction([[0, 0], [4, 0]], [0, 8]).meeting(0, 1)
        >>> round(contact.time, 9), contact.point.round(9).tolist()
        (9.0, [3.0, 0.0])
        """
        i = validate_integer(i, "i", 0, len(self) - 1)
        j = validate_integer(j, "j", 0, len(self) - 1)
        result = self[[i, j]].as_ellipsoids()._intersect_pairs(np.array([0]), np.array([1]))
        return Meeting(
            time=float(result.times[0]),
            point=result.points[0],
            nested=bool(result.roots[0] == 0),
            root=float(result.roots[0]),
            gap=float(result.gaps[0]),
            eigenvalues=result.eigenvalues[0],
            offset=result.offsets[0],
        )
