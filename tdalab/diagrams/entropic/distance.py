"""Sinkhorn estimates of the 2-Wasserstein distance between diagrams, with bounds."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from tdalab._utils.types import FloatArray
from tdalab._utils.validation import validate_number
from tdalab.diagrams import pairwise_distances
from tdalab.diagrams._validation import as_diagram, as_diagrams
from tdalab.diagrams.entropic._config import DTypeLike, SinkhornConfig
from tdalab.diagrams.entropic._devices import DeviceLike
from tdalab.diagrams.entropic._histograms import DiagramBatch, Histograms
from tdalab.diagrams.entropic._long_bars import GAP_RATIO, find_length_limit, separate_long_bars
from tdalab.diagrams.entropic._pairs import estimate_distances
from tdalab.diagrams.entropic._solver import solve, warn_on_failure
from tdalab.diagrams.entropic.grid import Grid
from tdalab.diagrams.entropic.iteration import TransportProblem
from tdalab.diagrams.entropic.kernel import CostFactors


@dataclass(frozen=True, eq=False)
class SinkhornEstimate[Value: (float, FloatArray)]:
    """An estimate of W₂ between guaranteed bounds, for one pair or for a matrix of pairs.

    Attributes
    ----------
    distance, lower, upper : float or ndarray
        The exact distance is in [lower, upper], even if `converged` is false.
    gamma : float or ndarray
        The γ that the iteration reached, for diagrams scaled into the unit square.
    grid : Grid
    converged : bool
        False if the iteration stopped at `max_iter`, or above the requested `gamma`.
    n_iter : int
    """

    distance: Value
    lower: Value
    upper: Value
    gamma: Value
    grid: Grid
    converged: bool
    n_iter: int


def sinkhorn(
    a: ArrayLike,
    b: ArrayLike,
    gamma: float | None = None,
    grid: int | Grid | None = None,
    device: DeviceLike = None,
    *,
    dtype: DTypeLike = "float64",
    tol: float = 5e-3,
    max_iter: int = 3000,
    degree: int | None = None,
) -> SinkhornEstimate[float]:
    """Estimate W₂(a, b) = √L(a + Rb, b + Ra) by entropic optimal transport on a grid.

    Parameters
    ----------
    a, b : array-like of shape (n, 2) and (m, 2)
        Diagrams, in any form that `as_diagram` accepts.
    gamma : float, optional
        The regularisation γ, for diagrams scaled into the unit square. By default it follows the
        cost per point.
    grid : int or Grid, optional
        The size of a regular grid, or any grid. By default one is fitted to the points.
    device : str or torch.device, optional
        "cpu", "cuda" or "cuda:N". By default a GPU is used if one works.
    dtype : {"float64", "float32"}
        The precision of the iteration. The bounds are always computed in float64.
    tol : float
        The permitted error of the plan's marginals, as a fraction of the mass.
    max_iter : int
    degree : int, optional
        The homology degree to select from input that has several.

    Returns
    -------
    SinkhornEstimate

    References
    ----------
    T. Lacombe, M. Cuturi and S. Oudot, "Large scale computation of means and clusters for
    persistence diagrams using optimal transport", NeurIPS 2018.

    Examples
    --------
    >>> estimate = sinkhorn([(0, 4), (10, 12)], [(1, 5)])
    >>> round(estimate.distance, 2), estimate.lower <= 2 <= estimate.upper
    (2.0, True)
    """
    config = SinkhornConfig.from_arguments(gamma, device, dtype, tol, max_iter)
    result = _estimate_matrix(
        [as_diagram(a, "a", degree)], [as_diagram(b, "b", degree)], grid, config
    )
    matrices = result.distance, result.lower, result.upper, result.gamma
    distance, lower, upper, final_gamma = (float(matrix[0, 0]) for matrix in matrices)
    return SinkhornEstimate(
        distance, lower, upper, final_gamma, result.grid, result.converged, result.n_iter
    )


def pairwise_sinkhorn(
    diagrams: Iterable[ArrayLike],
    others: Iterable[ArrayLike] | None = None,
    gamma: float | None = None,
    grid: int | Grid | None = None,
    device: DeviceLike = None,
    *,
    dtype: DTypeLike = "float64",
    tol: float = 5e-3,
    max_iter: int = 3000,
    degree: int | None = None,
) -> SinkhornEstimate[FloatArray]:
    """Compute `sinkhorn` for all pairs, on one grid and in batches that fit the device's memory.

    Parameters
    ----------
    diagrams : list of n array-likes
    others : list of m array-likes, optional
        By default, `diagrams` are compared with each other.
    gamma, grid, device, dtype, tol, max_iter, degree
        As in `sinkhorn`. By default each pair has its own γ.

    Returns
    -------
    SinkhornEstimate
        With arrays of shape (n, m).

    Examples
    --------
    >>> pairwise_sinkhorn([[(0, 4)], [(0, 7)]]).distance.round(2)
    array([[0., 3.],
           [3., 0.]])
    """
    config = SinkhornConfig.from_arguments(gamma, device, dtype, tol, max_iter)
    rows = as_diagrams(diagrams, "diagrams", degree)
    columns = None if others is None else as_diagrams(others, "others", degree)
    return _estimate_matrix(rows, columns, grid, config)


def _estimate_matrix(
    rows: list[FloatArray],
    columns: list[FloatArray] | None,
    grid: int | Grid | None,
    config: SinkhornConfig,
) -> SinkhornEstimate[FloatArray]:
    diagrams = rows + (columns or [])
    ordinary_bars, long_bars = separate_long_bars(diagrams, find_length_limit(diagrams))
    if columns is None:
        shape, column_offset = (len(rows), len(rows)), 0
        i, j = np.triu_indices(len(rows), 1)
    else:
        shape, column_offset = (len(rows), len(columns)), len(rows)
        i, j = np.indices(shape).reshape(2, -1)
    batch = DiagramBatch.from_arrays(ordinary_bars, config.device)
    result = estimate_distances(batch, np.column_stack([i, j + column_offset]), grid, config)
    warn_on_failure(result.failure, "The bounds hold, but the estimate may be poor.")
    matrices = np.zeros((4, *shape))
    matrices[:, i, j] = result.table.T
    distance, lower, upper, gamma = matrices + matrices.mT if columns is None else matrices
    if len(i) and any(map(len, long_bars)):
        exact = pairwise_distances(long_bars[: len(rows)], long_bars[column_offset:])
        distance, upper = np.hypot(distance, exact), np.hypot(upper, exact * (1 + 1e-12))
        lower = np.hypot(lower, exact) * (1 - 2 / GAP_RATIO)
    return SinkhornEstimate(
        distance, lower, upper, gamma, result.grid, not result.failure, result.n_iter
    )


def smoothed_cost(
    a: Tensor | ArrayLike,
    b: Tensor | ArrayLike,
    grid: Grid,
    gamma: float,
    *,
    tol: float | None = None,
    max_iter: int = 10_000,
    device: DeviceLike = None,
) -> Tensor:
    """Compute the poster's L^γ(a + Rb, b + Ra) in the unit square, for autograd.

    The gradient in `a` is γ(log u + Rᵀ log v). At an empty bin, where entropy makes it −∞, it is
    the gradient at the smallest positive float.

    Parameters
    ----------
    a, b : Tensor of shape (..., grid.node_count + 1)
        Histograms, as from `Grid.histogram`. They are broadcast together.
    grid : Grid
    gamma : float
    tol : float, optional
        As in `sinkhorn`. The default is 1e-6 for float64 and 1e-3 for float32.
    max_iter : int
    device : str or torch.device, optional
        Where to compute, and to return the result. The default is the device of `a`.

    Returns
    -------
    Tensor of shape (...)

    Examples
    --------
    >>> grid = Grid.regular(0, 1, 11)
    >>> a, b = grid.histogram([(0, 0.8)]), grid.histogram([(0.1, 0.8)])
    >>> round(float(smoothed_cost(a, b, grid, gamma=1e-4)), 2)
    0.01
    """
    x, y = _validate_histograms(a, "a", grid), _validate_histograms(b, "b", grid)
    dtype = torch.promote_types(x.dtype, y.dtype)
    tol = (1e-6 if dtype == torch.float64 else 1e-3) if tol is None else tol
    gamma = validate_number(gamma, "gamma")
    config = SinkhornConfig.from_arguments(gamma, device or x.device, dtype, tol, max_iter)
    x, y = torch.broadcast_tensors(x.to(config.device), y.to(config.device))
    batch_shape = x.shape[:-1]
    x, y = (h.reshape(-1, h.shape[-1]).double() for h in (x, y))
    problem = TransportProblem(
        Histograms.from_dense(x.detach()[:, :-1], grid),
        Histograms.from_dense(y.detach()[:, :-1], grid),
        CostFactors.from_grid(grid, config.device),
        diagonal_mass=(x.detach() + y.detach())[:, -1:],
    )
    solution = solve(problem, problem.make_initial_state(dtype), config)
    warn_on_failure(solution.describe_failure(config), "The cost and its gradient may be poor.")
    # The dual objective. u and v maximise it, so they need no derivative and nothing is unrolled.
    plan = solution.make_plan(problem)
    dual = (x * (plan.log_u + plan.log_v[:, -1:]) + y * (plan.log_v + plan.log_u[:, -1:])).sum(1)
    return (
        (solution.state.gamma[:, 0] * (dual - plan.row_sums.sum(1))).reshape(batch_shape).to(dtype)
    )


def _validate_histograms(values: Tensor | ArrayLike, name: str, grid: Grid) -> Tensor:
    h, bin_count = torch.as_tensor(values), grid.node_count + 1
    if h.shape[-1:] != (bin_count,) or not (h.isfinite() & (h >= 0)).all():
        raise ValueError(
            f"{name} must hold {bin_count} finite masses of at least 0 on its last axis, one for "
            f"each node of {grid} and one for the diagonal. Make it with grid.histogram(diagram)."
        )
    return h if h.is_floating_point() else h.double()
