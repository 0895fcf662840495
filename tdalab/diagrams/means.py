"""Barycenters (Fréchet means) of diagrams."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Integral
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from tdalab._utils.types import FloatArray, IntArray
from tdalab._utils.validation import validate_choice, validate_integer
from tdalab.diagrams import descent
from tdalab.diagrams._batches import CenterMatchings, match_to_centers
from tdalab.diagrams._packing import PackedDiagrams, prepare_diagram
from tdalab.diagrams._validation import (
    DiagramLike,
    SplitDiagram,
    as_diagrams,
    check_essential_counts,
    join_diagram,
    validate_weights,
)

type MeanMethod = Literal["auto", "exchange", "munkres", "sinkhorn"]
METHODS: tuple[MeanMethod, ...] = get_args(MeanMethod.__value__)


@dataclass(frozen=True, eq=False)
class Barycenter:
    """A mean of diagrams, as returned by `barycenter`.

    Attributes
    ----------
    points : ndarray of shape (n_points, 2)
        The mean diagram, infinite points first.
    converged : bool
        False if the iteration stopped at `max_iter`.
    n_iter : int
        The number of iterations.
    method : {"exchange", "munkres", "sinkhorn"}
        The method that was used.
    diagrams : list of ndarray
        The validated input.
    weights : ndarray of shape (n_diagrams,)
        The weights, which sum to 1.
    history : tuple of ndarray
        For the exact methods, the mean at each iteration.
    energies : ndarray of shape (len(history),)
        Its energy, which never increases. For "exchange" these are upper bounds, which equal the
        exact energy at a fixed point.
    histogram, edges : ndarray or None
        For "sinkhorn", the mean on the grid, indexed [birth, death], and the edges of its bins.
    gamma : float or None
        For "sinkhorn", the regularisation strength.
    """

    points: FloatArray
    converged: bool
    n_iter: int
    method: str
    diagrams: list[FloatArray]
    weights: FloatArray
    history: tuple[FloatArray, ...] = ()
    energies: FloatArray = field(default_factory=lambda: np.empty(0))
    histogram: Any = None
    edges: Any = None
    gamma: float | None = None
    _labels: IntArray | None = None

    @cached_property
    def distances(self) -> FloatArray:
        """The exact W₂ distance from `points` to each diagram, shape (n_diagrams,)."""
        return self._matchings.distances

    @cached_property
    def energy(self) -> float:
        """The exact value of Σ weightᵢ · W₂(points, diagramᵢ)²."""
        return float(self.weights @ self.distances**2)

    @cached_property
    def groups(self) -> IntArray:
        """The row of each diagram that each point is matched to, or -1: (n_points, n_diagrams)."""
        essential_count = len(self._center.essential_rows)
        if self._labels is not None and self.weights.all():
            labels = self._labels + essential_count
        else:
            labels = np.append(self._center.rows, -1)[self._matchings.partners]
        groups = np.full((len(self.points), len(self.diagrams)), -1)
        boundaries = np.cumsum([len(diagram.rows) for diagram in self._inputs[:-1]], dtype=int)
        for i, rows in enumerate(np.split(labels, boundaries)):
            groups[:essential_count, i] = self._inputs[i].essential_rows
            groups[rows[rows >= 0], i] = self._inputs[i].rows[rows >= 0]
        return groups

    @cached_property
    def _center(self) -> SplitDiagram:
        return prepare_diagram(self.points)

    @cached_property
    def _inputs(self) -> list[SplitDiagram]:
        return [prepare_diagram(diagram) for diagram in self.diagrams]

    @cached_property
    def _matchings(self) -> CenterMatchings:
        diagrams, center = map(PackedDiagrams.from_split, (self._inputs, [self._center]))
        return match_to_centers(diagrams, center, np.zeros(len(diagrams), np.int64))

    def __repr__(self) -> str:
        return (
            f"Barycenter({len(self.points)} points from {len(self.diagrams)} diagrams, "
            f"method={self.method!r}, converged={self.converged})"
        )


def barycenter(
    diagrams: Iterable[DiagramLike],
    weights: ArrayLike | None = None,
    method: MeanMethod = "auto",
    *,
    init: int | DiagramLike | None = None,
    max_iter: int | None = None,
    degree: int | None = None,
    **options: Any,
) -> Barycenter:
    """Compute a diagram x of low energy Σ weightᵢ · W₂(x, diagramᵢ)².

    The energy has many local minima, so the result depends on `method` and `init`.

    Parameters
    ----------
    diagrams : list of n diagrams
        They must all have the same numbers of infinite points.
    weights : array-like of shape (n,), optional
        Non-negative weights, which are scaled to sum to 1. The default is uniform.
    method : {"auto", "exchange", "munkres", "sinkhorn"}, default="auto"
        "exchange", which "auto" uses, removes each diagram from the mean and reinserts it
        optimally. "munkres" is B-Munkres [1]_, which alternates matchings and averages.
        "sinkhorn" computes an entropy-regularised mean on a grid [2]_.
    init : int or diagram, optional
        The initial mean of an exact method, or its index in `diagrams`. By default "munkres"
        starts from the first diagram, and "exchange" combines several starts.
    max_iter : int, optional
        The maximum number of iterations: by default 200 for the exact methods.
    degree : int, optional
        The homology degree to select, as in `as_diagram`.
    **options
        For "sinkhorn" only: `gamma`, `grid`, `device`, `dtype` and `tol`, as in `sinkhorn`, and
        `debiased`. ``debiased=False`` minimises the poster's own energy, and does not refine the
        points that it reads from the histogram.

    Returns
    -------
    Barycenter

    References
    ----------
    .. [1] K. Turner, Y. Mileyko, S. Mukherjee and J. Harer, "Fréchet Means for Distributions of
       Persistence Diagrams", 2014.
    .. [2] T. Lacombe, M. Cuturi and S. Oudot, "Large Scale computation of Means and Clusters for
       Persistence Diagrams using Optimal Transport", 2018.

    Examples
    --------
    >>> mean = barycenter([[(0, 8)], []])
    >>> mean.points.tolist(), round(mean.energy, 9), mean.groups.tolist()
    ([[2.0, 6.0]], 8.0, [[0, -1]])
    """
    method = validate_choice(method, "method", METHODS)
    validated = as_diagrams(diagrams, "diagrams", degree)
    if not validated:
        raise ValueError("diagrams is empty. A mean needs at least one diagram.")
    weights = validate_weights(weights, len(validated))
    inputs = [prepare_diagram(diagram) for diagram in validated]
    check_essential_counts([diagram.essential_counts for diagram in inputs], "diagrams")
    if max_iter is not None:
        options["max_iter"] = validate_integer(max_iter, "max_iter")

    # Infinite points are matched in sorted order, so their mean has a closed form.
    coordinates = np.array([diagram.essential_coordinates for diagram in inputs])
    mean_coordinates = coordinates[0] + weights @ (coordinates - coordinates[0])
    essential = mean_coordinates, inputs[0].essential_counts
    finite = [inputs[i].points for i in np.flatnonzero(weights)]

    if method == "sinkhorn":
        if init is not None:
            raise ValueError("init applies to the exact methods only, not to method='sinkhorn'.")
        from tdalab.diagrams.entropic._grid_mean import compute_grid_mean

        mean = compute_grid_mean(finite, weights[weights > 0], **options)
        points = join_diagram(mean.points, *essential)
        fields = points, mean.converged, mean.n_iter, method, validated, weights
        return Barycenter(*fields, histogram=mean.histogram, edges=mean.edges, gamma=mean.gamma)

    method = "exchange" if method == "auto" else method
    start = None if init is None else _validate_init(init, inputs, degree)
    result = _run_exact_method(finite, weights[weights > 0], method, start, **options)
    essential_energy = weights @ np.sum((coordinates - mean_coordinates) ** 2, axis=1)
    return Barycenter(
        points=join_diagram(result.grouping.points, *essential),
        converged=result.converged,
        n_iter=result.n_iter,
        method=method,
        diagrams=validated,
        weights=weights,
        history=tuple(join_diagram(points, *essential) for points in result.history),
        energies=np.array(result.energies) + essential_energy,
        _labels=result.grouping.labels,
    )


def _run_exact_method(
    finite: list[FloatArray],
    weights: FloatArray,
    method: MeanMethod,
    start: FloatArray | None,
    /,
    max_iter: int = descent.DEFAULT_MAX_ITER,
    **unexpected: Any,
) -> descent.DescentResult:
    if unexpected:
        raise TypeError(f"method={method!r} takes no option {', '.join(unexpected)}.")
    diagrams = PackedDiagrams.from_finite(finite)
    if start is None:
        start = finite[0] if method == "munkres" else descent.find_initial_mean(diagrams, weights)
    run_descent = descent.run_b_munkres if method == "munkres" else descent.run_exchange
    result = run_descent(diagrams, weights, start, max_iter)
    if not result.converged:
        from tdalab._utils.exceptions import ConvergenceWarning

        message = f"The mean did not converge in max_iter={max_iter} iterations. Increase max_iter."
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
    return result


def _validate_init(
    init: int | DiagramLike, inputs: list[SplitDiagram], degree: int | None
) -> FloatArray:
    if isinstance(init, Integral):
        index = validate_integer(init, "init", 0, len(inputs) - 1, "a diagram's index")
        return inputs[index].points
    return prepare_diagram(init, "init", degree).points
