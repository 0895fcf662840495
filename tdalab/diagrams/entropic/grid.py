"""A grid of bins for diagrams, with one more bin Δ for the diagonal (poster, III and IV)."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from tdalab._utils.types import FloatArray
from tdalab._utils.validation import validate_integer, validate_number
from tdalab.diagrams._validation import as_diagram, split_diagram

MAX_SIZE = 1024
SIZE_LIMIT_REASON = "the time grows as its cube"
SQRT_HALF = 0.5**0.5


@dataclass(frozen=True, eq=False, repr=False)
class Grid:
    """The nodes `rows` × `columns`, and a last bin Δ that represents the whole diagonal.

    Squared distances are sums over the two axes, however the ticks are spaced or the axes rotated.
    That is all that the convolution in `kernel` needs. Use `regular` or `fitted` to make a grid.

    Attributes
    ----------
    rows, columns : ndarray of shape (m,) and (n,)
        The increasing ticks of each axis, for diagrams scaled into the unit square.
    low, scale : float
        A coordinate t of the unit square is ``low + scale * t`` in the diagrams' units.
    rotated : bool
        Whether the axes run along and across the diagonal. Otherwise they are birth and death.

    Examples
    --------
    >>> Grid.regular(0, 1, 2).histogram([(0.1, 0.8)])
    array([0., 1., 0., 0., 0.])
    """

    rows: FloatArray
    columns: FloatArray
    low: float
    scale: float
    rotated: bool = False

    @classmethod
    def regular(cls, low: float, high: float, size: int) -> Self:
        """Make the poster's grid, with the same evenly spaced ticks for births and deaths.

        Parameters
        ----------
        low, high : float
            The first and the last tick.
        size : int
            The number of ticks, from 2 to 1024.

        Returns
        -------
        Grid
        """
        size = validate_integer(size, "grid", 2, MAX_SIZE, SIZE_LIMIT_REASON)
        low, high = validate_number(low, "low"), validate_number(high, "high")
        if not 0 < high - low < np.inf:
            raise ValueError(f"low and high must be finite, with low < high, not {low}, {high}.")
        ticks = np.linspace(0, 1, size)
        return cls(ticks, ticks, low, high - low)

    @classmethod
    def fitted(cls, points: ArrayLike, size: int) -> "Grid":
        """Make the finest rotated grid around `points` that has at most ``size ** 2`` nodes.

        It is a square lattice without the rows and columns that contain no point, and each tick is
        the mean of its points. One long bar therefore costs the short ones no resolution.

        Parameters
        ----------
        points : array-like of shape (n, 2)
            The (birth, death) pairs of all the diagrams to be binned.
        size : int
            From 2 to 256.

        Returns
        -------
        Grid
        """
        size = validate_integer(size, "size", 2, MAX_SIZE // 4, SIZE_LIMIT_REASON)
        return fit_grid(torch.from_numpy(split_diagram(as_diagram(points, "points")).points), size)

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and columns."""
        return len(self.rows), len(self.columns)

    @property
    def node_count(self) -> int:
        """The number of nodes, which is also the index of the bin Δ."""
        return len(self.rows) * len(self.columns)

    @cached_property
    def rotated_nodes(self) -> FloatArray:
        """The nodes' coordinates along and across the diagonal of the unit square, row by row."""
        ticks = torch.cartesian_prod(torch.from_numpy(self.rows), torch.from_numpy(self.columns))
        return (ticks if self.rotated else rotate(ticks, 0, 1)).numpy()

    @property
    def nodes(self) -> FloatArray:
        """The nodes' (birth, death) in the diagrams' units, row by row."""
        if self.rotated:
            return unrotate(torch.from_numpy(self.rotated_nodes), self.low, self.scale).numpy()
        return self.low + self.scale * np.array(list(product(self.rows, self.columns)))

    def histogram(self, diagram: ArrayLike) -> FloatArray:
        """Count a diagram's finite points by bin.

        Parameters
        ----------
        diagram : array-like of shape (n, 2)

        Returns
        -------
        ndarray of shape (node_count + 1,)
            ``[:-1].reshape(grid.shape)`` is an image. The last entry is 0: points that are nearer
            to the diagonal than to any node are left out.
        """
        points = torch.from_numpy(split_diagram(as_diagram(diagram)).points)
        bins, _ = self.locate(rotate(points, self.low, self.scale))
        return np.append(np.bincount(bins, minlength=self.node_count + 1)[:-1], 0.0)

    def find_nearest_nodes(self, points: Tensor) -> Tensor:
        """Return the index of the nearest node to each of the (n, 2) rotated `points`."""
        rows, columns = points.new_tensor(self.rows), points.new_tensor(self.columns)
        first, second = (points if self.rotated else unrotate(points, 0, 1)).T.contiguous()
        row = torch.bucketize(first, (rows[1:] + rows[:-1]) / 2)
        return row * len(columns) + torch.bucketize(second, (columns[1:] + columns[:-1]) / 2)

    def locate(self, points: Tensor) -> tuple[Tensor, Tensor]:
        """Return the nearest bin of each rotated point, which may be Δ, and its offset from it."""
        bins = self.find_nearest_nodes(points)
        node_offsets = points - points.new_tensor(self.rotated_nodes)[bins]
        diagonal_offsets = points * points.new_tensor([0, 1])
        at_node = node_offsets.square().sum(1) < diagonal_offsets.square().sum(1)
        return (
            torch.where(at_node, bins, self.node_count),
            torch.where(at_node[:, None], node_offsets, diagonal_offsets),
        )

    def __repr__(self) -> str:
        orientation = "rotated" if self.rotated else "upright"
        extent = f"{self.low:.4g} to {self.low + self.scale:.4g}"
        return f"Grid({len(self.rows)} × {len(self.columns)}, {orientation}, from {extent})"


def rotate(points: Tensor, low: float, scale: float) -> Tensor:
    """Map (birth, death) pairs to coordinates along and across the unit square's diagonal."""
    births, deaths = points.unbind(-1)
    # Subtracting before scaling keeps short bars exact, however far they are from the origin.
    return torch.stack([(births - low) + (deaths - low), deaths - births], -1) * (SQRT_HALF / scale)


def unrotate(points: Tensor, low: float, scale: float) -> Tensor:
    """Invert `rotate`."""
    along, across = points.unbind(-1)
    return low + torch.stack([along - across, along + across], -1) * (SQRT_HALF * scale)


def make_grid(grid: int | Grid | None, points: Tensor, default_size: int) -> Grid:
    """Resolve a `grid` argument: a Grid, the size of a regular one, or None for a fitted one."""
    if grid is None:
        return fit_grid(points, default_size)
    return grid if isinstance(grid, Grid) else Grid.regular(*_get_range(points), grid)


def fit_grid(points: Tensor, size: int) -> Grid:
    """Compute `Grid.fitted` for finite points, on their device, by bisection on the cell width."""
    low, high = _get_range(points)
    if not len(points):
        return Grid.regular(low, high, 2)
    axes = rotate(points, low, high - low).T.contiguous().sort().values

    def find_cell_boundaries(log2_width: float) -> Tensor:
        return (axes * 2**-log2_width).floor_().diff() > 0

    coarse, fine = 1.0, -60.0
    for _ in range(10):
        middle = (coarse + fine) / 2
        m, n = (find_cell_boundaries(middle).count_nonzero(1) + 1).tolist()
        fits = m * n <= size**2 and max(m, n) <= 4 * size
        coarse, fine = (middle, fine) if fits else (coarse, middle)
    rows, columns = map(_average_cells, axes, find_cell_boundaries(coarse))
    return Grid(rows, columns, low, high - low, rotated=True)


def _average_cells(sorted_values: Tensor, is_boundary: Tensor) -> FloatArray:
    starts = np.append(0, is_boundary.nonzero()[:, 0].cpu().numpy() + 1)
    values = sorted_values.cpu().numpy()
    return np.add.reduceat(values, starts) / np.diff(starts, append=len(values))


def _get_range(points: Tensor) -> tuple[float, float]:
    return (float(points.min()), float(points.max())) if len(points) else (0.0, 1.0)
