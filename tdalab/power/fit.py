"""The c-PDTM and the c-PLM, fitted by one trimmed Lloyd iteration (Brécheteau, §2.3)."""

import math
import warnings
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from tdalab._utils.exceptions import ConvergenceWarning
from tdalab._utils.progress import track_progress
from tdalab._utils.types import FloatArray, IntArray, RandomStateLike
from tdalab._utils.validation import (
    make_generator,
    validate_choice,
    validate_integer,
    validate_number,
)
from tdalab.power._eigenvalues import estimate_noise_variance, estimate_resolution
from tdalab.power._seeding import seed_greedily, seed_randomly
from tdalab.power._validation import as_points, validate_n_neighbors
from tdalab.power.criterion import Criterion, Parameters
from tdalab.power.function import MAX_DENSE_NODES, PowerFunction

type Init = Literal["greedy", "random"]

# The seeding function and the default n_init of each init.
SEEDINGS = {"greedy": (seed_greedily, 1), "random": (seed_randomly, 10)}
TOLERANCE = 1e-4
MAX_ELLIPSOID_DIMENSION = 200


@dataclass(frozen=True, eq=False)
class LloydStep:
    """One iterate of the Lloyd iteration.

    Attributes
    ----------
    function : PowerFunction
        The pieces.
    cost, level : float
        The mean and the maximum of the `n_signal` lowest values of `function` on the sample.
    """

    function: PowerFunction
    cost: float
    level: float

    def labels(self, X: ArrayLike) -> IntArray:
        """Label points by their Voronoi cell.

        Parameters
        ----------
        X : (n, d) array_like
            The points.

        Returns
        -------
        (n,) ndarray
            The index of the piece, or -1 where the function exceeds `level`.
        """
        cells, values = self.function.locate(X)
        return np.where(values <= self.level, cells, -1)


@dataclass(frozen=True, eq=False)
class PowerFit(LloydStep):
    """The last `LloydStep` of the run with the lowest cost.

    Attributes
    ----------
    converged : bool
        Whether the cost stopped decreasing within `max_iter` iterations.
    history : tuple of LloydStep
        Every iterate of that run.
    """

    converged: bool
    history: tuple[LloydStep, ...] = field(repr=False)


def fit_pdtm(
    X: ArrayLike,
    n_centers: int,
    n_neighbors: int,
    n_signal: int | None = None,
    random_state: RandomStateLike = None,
    *,
    init: Init = "greedy",
    n_init: int | None = None,
    max_iter: int = 200,
) -> PowerFit:
    """Fit the c-PDTM: the c balls whose power function best approximates the squared DTM.

    It is `fit_plm` with every Σ fixed at the identity.

    Parameters
    ----------
    X, n_centers, n_neighbors, n_signal, random_state, init, n_init, max_iter
        As in `fit_plm`.

    Returns
    -------
    PowerFit
        The balls in `function`, with the `cost` and the `history`.

    References
    ----------
    Brécheteau (2020), §2.3.1.

    Examples
    --------
    >>> fit_pdtm([0, 1, 2, 10, 11, 12], 2, 3, random_state=0).function.weights.round(3).tolist()
    [0.667, 0.667]
    """
    criterion, n_centers = _validate_problem(as_points(X), n_centers, n_neighbors, n_signal)
    return _run_restarts(criterion, n_centers, random_state, init, n_init, max_iter)


def fit_plm(
    X: ArrayLike,
    n_centers: int,
    n_neighbors: int,
    n_signal: int | None = None,
    random_state: RandomStateLike = None,
    *,
    init: Init = "greedy",
    n_init: int | None = None,
    max_iter: int = 200,
    min_eigenvalue: float | Literal["noise"] | None = None,
    max_eigenvalue: float = math.inf,
) -> PowerFit:
    """Fit the c-PLM: c ellipsoids that minimise the mean of the sig lowest values of f on `X`.

    Here f(x) is the minimum over the pairs (y, Σ) of (x − m)ᵀΣ⁻¹(x − m) + tr(Σ⁻¹C) + log det Σ,
    where m and C are the mean and covariance of the k points nearest to y in the norm of Σ.

    Parameters
    ----------
    X : (n, d) array_like
        The sample.
    n_centers : int
        c. Pieces whose cell is empty are dropped, so the result may have fewer.
    n_neighbors : int
        k.
    n_signal : int, optional
        sig, the number of points that are not trimmed. By default, n.
    random_state : int or numpy.random.Generator, optional
        The seed of the initial pieces.
    init : {"greedy", "random"}, default "greedy"
        Greedy selection among many fitted candidates, or the paper's random points.
    n_init : int, optional
        The number of runs. By default 1 for "greedy" and 10 for "random".
    max_iter : int, default 200
        The maximum number of iterations in a run.
    min_eigenvalue : float or "noise", optional
        A lower bound on the eigenvalues of every Σ, in squared units of `X`. The default follows
        the spacing of the points, and suits clustering. For loops and voids use "noise", an
        estimate of the variance across the shape: thinner ellipsoids cross and enclose false loops.
    max_eigenvalue : float, default inf
        An upper bound on those eigenvalues.

    Returns
    -------
    PowerFit
        The ellipsoids in `function`, with the `cost` and the `history`.

    References
    ----------
    Brécheteau (2020), §2.3.2.

    Examples
    --------
    >>> from tdalab.datasets import three_curves
    >>> fit_plm(three_curves(random_state=0)[0], 20, 15, n_signal=520, random_state=0).function
    PowerFunction(20 ellipsoids in 2-D)
    """
    points = as_points(X)
    if points.shape[1] > MAX_ELLIPSOID_DIMENSION:
        raise ValueError(
            f"X has {points.shape[1]} columns, and the c-PLM is limited to "
            f"{MAX_ELLIPSOID_DIMENSION}: reduce them first, for example by PCA, or use balls."
        )
    upper = validate_number(max_eigenvalue, "max_eigenvalue", np.finfo(float).tiny)
    criterion, n_centers = _validate_problem(points, n_centers, n_neighbors, n_signal)
    if min_eigenvalue is None:
        lower = min(estimate_resolution(points), upper)
    elif isinstance(min_eigenvalue, str):
        validate_choice(min_eigenvalue, "min_eigenvalue, if not a number,", ["noise"])
        lower = min(estimate_noise_variance(criterion, n_centers), upper)
    else:
        lower = min_eigenvalue
    lower = validate_number(lower, "min_eigenvalue", np.finfo(float).tiny, min(upper, 1e300))
    criterion = replace(criterion, eigenvalue_bounds=(lower, upper))
    return _run_restarts(criterion, n_centers, random_state, init, n_init, max_iter)


def run_lloyd(criterion: Criterion, initial: Parameters, max_iter: int) -> PowerFit:
    """Minimise `criterion` from the `initial` (y, Σ) by the trimmed Lloyd iteration of §2.3.2."""
    locations, covariances = initial
    history: list[LloydStep] = []
    for _ in track_progress(range(max_iter + 1), "Lloyd iterations"):
        # 1. Assign each point to its curved Voronoi cell.
        function = criterion.build_function(locations, covariances)
        cells, values = function.locate(criterion.points)

        # 2. Trim: keep the sig points with the lowest values. Their mean value is the cost.
        kept = np.argpartition(values, criterion.n_signal - 1)[: criterion.n_signal]
        cost, level = float(values[kept].mean()), float(values[kept].max())
        # The c-PLM's cost is a logarithm, so its differences are already relative.
        tolerance = TOLERANCE * (cost if covariances is None else function.n_dims)
        converged = bool(history) and history[-1].cost - cost <= tolerance
        history.append(LloydStep(function, cost, level))
        if converged:
            break

        # 3. Move each y to the mean of its cell. A piece with an empty cell is dropped.
        kept = kept[np.argsort(cells[kept], kind="stable")]
        occupied, starts, sizes = np.unique(cells[kept], return_index=True, return_counts=True)
        members = criterion.points[kept]
        locations = np.add.reduceat(members, starts) / sizes[:, None]

        # 4. For the c-PLM, set Σ = C + the scatter of the cell about m.
        if covariances is not None:
            means, covariances = criterion.compute_moments(locations, covariances[occupied])
            offsets = np.split(members - np.repeat(means, sizes, axis=0), starts[1:])
            scatters = np.array([cell.T @ cell for cell in offsets]) / sizes[:, None, None]
            covariances = criterion.clip_eigenvalues(covariances + scatters)
    return PowerFit(function, cost, level, converged, tuple(history))


def _validate_problem(
    points: FloatArray, n_centers: int, n_neighbors: int, n_signal: int | None
) -> tuple[Criterion, int]:
    n_points, max_centers = len(points), min(len(points), MAX_DENSE_NODES)
    n_centers = validate_integer(n_centers, "n_centers", 1, max_centers, "at most one per point")
    n_signal = n_points if n_signal is None else n_signal
    n_signal = validate_integer(n_signal, "n_signal", 1, n_points, "the number of points")
    return Criterion(points, validate_n_neighbors(n_neighbors, n_points), n_signal, None), n_centers


def _run_restarts(
    criterion: Criterion,
    n_centers: int,
    random_state: RandomStateLike,
    init: Init,
    n_init: int | None,
    max_iter: int,
) -> PowerFit:
    seed, default_n_init = SEEDINGS[validate_choice(init, "init", SEEDINGS)]
    n_init = default_n_init if n_init is None else validate_integer(n_init, "n_init")
    max_iter, rng = validate_integer(max_iter, "max_iter"), make_generator(random_state)
    runs = (run_lloyd(criterion, seed(criterion, n_centers, rng), max_iter) for _ in range(n_init))
    best = min(track_progress(runs, "Restarts", n_init), key=lambda run: run.cost)
    if not best.converged:
        message = f"The cost was still decreasing after {max_iter} iterations: raise max_iter."
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
    return best
