"""k-means of persistence diagrams, as a scikit-learn estimator."""

import math
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from tdalab._utils.exceptions import ConvergenceWarning
from tdalab._utils.progress import track_progress
from tdalab._utils.types import FloatArray, IntArray, RandomStateLike
from tdalab._utils.validation import (
    make_generator,
    validate_choice,
    validate_integer,
    validate_n_jobs,
    validate_number,
)
from tdalab.diagrams._backends import ExactBackend, KMeansBackend
from tdalab.diagrams._batches import compute_distance_matrix
from tdalab.diagrams._packing import PackedDiagrams, pack_diagrams
from tdalab.diagrams._validation import DiagramLike, check_essential_counts
from tdalab.diagrams.lloyd import run_lloyd, seed_centers
from tdalab.diagrams.means import METHODS, MeanMethod

if TYPE_CHECKING:
    from tdalab.diagrams.entropic._devices import DeviceLike

# In a large cluster an exchange step is nearly a B-Munkres step, which runs in parallel.
_MAX_EXCHANGE_SIZE = {"auto": 20, "exchange": math.inf, "munkres": 0, "sinkhorn": 0}
_INIT_SAMPLES_PER_CLUSTER = 80
_INIT_MAX_ITER, _INIT_TOL = 15, 3e-3
# Initialisation drops the short bars that make up this fraction of a within-cluster cost.
_INIT_DROPPED_COST_FRACTION = 0.05
# From this mean number of points per diagram, initialisation is faster on the grid.
_MIN_GRID_INIT_POINTS = {"auto": 2000, "sinkhorn": 500}


class DiagramKMeans(ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin, BaseEstimator):
    """Cluster diagrams around mean diagrams, minimising Σ W₂(diagram, its centre)².

    Parameters
    ----------
    n_clusters : int, default=8
        The number of clusters.
    method : {"auto", "exchange", "munkres", "sinkhorn"}, default="auto"
        How means are computed, as in `barycenter`. "auto" takes exchange steps in small clusters
        and B-Munkres steps in large ones. Small diagrams are initialised exactly, and large ones
        on the grid: from 2,000 points for "auto", and from 500 for "sinkhorn".
    random_state : int, Generator, RandomState or None, default=None
        The seed of the initialisation.
    n_init : int, default=8
        The number of k-means++ starts. They run on a sample, and the best one is continued.
    max_iter : int, default=100
        The maximum number of iterations.
    tol : float, default=1e-3
        The relative decrease of the inertia at which the iteration stops.
    max_points : int, optional
        The maximum number of finite points in an exact centre. The default is 32 more than the
        largest diagram that has been in its cluster.
    n_jobs : int, optional
        The number of workers, as in `pairwise_distances`.
    degree : int, optional
        The homology degree to select, as in `as_diagram`.
    device : str or torch.device, optional
        For "auto" and "sinkhorn", the device of the grid's computations, as in `sinkhorn`.
    options : dict, optional
        For "sinkhorn" only, the options of `barycenter`.

    Attributes
    ----------
    cluster_centers_ : list of ndarray of shape (n_i, 2)
        The mean diagram of each cluster.
    labels_ : ndarray of shape (n_diagrams,)
        The nearest centre of each diagram in exact W₂, whatever the method.
    inertia_ : float
        The exact sum of the squared distances to those centres.
    n_iter_ : int
        The number of iterations.
    converged_ : bool
        False if the iteration stopped at `max_iter`.

    References
    ----------
    .. [1] T. Lacombe, M. Cuturi and S. Oudot, "Large Scale computation of Means and Clusters for
       Persistence Diagrams using Optimal Transport", 2018.

    Examples
    --------
    >>> diagrams = [[(0, 8)], [(0, 10)], [(0, 30)], [(2, 30)]]
    >>> model = DiagramKMeans(2, random_state=0).fit(diagrams)
    >>> sorted(center.tolist() for center in model.cluster_centers_), model.inertia_
    ([[[0.0, 9.0]], [[1.0, 30.0]]], 4.0)
    """

    def __init__(
        self,
        n_clusters: int = 8,
        method: MeanMethod = "auto",
        random_state: RandomStateLike = None,
        *,
        n_init: int = 8,
        max_iter: int = 100,
        tol: float = 1e-3,
        max_points: int | None = None,
        n_jobs: int | None = None,
        degree: int | None = None,
        device: "DeviceLike" = None,
        options: dict[str, Any] | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.method = method
        self.random_state = random_state
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.max_points = max_points
        self.n_jobs = n_jobs
        self.degree = degree
        self.device = device
        self.options = options

    def fit(self, X: Iterable[DiagramLike], y: object = None) -> Self:
        """Cluster the diagrams.

        Parameters
        ----------
        X : list of diagrams
            They must all have the same numbers of infinite points.
        y : None
            Ignored.

        Returns
        -------
        self
        """
        diagrams = pack_diagrams(X, "X", self.degree)
        self._validate_parameters(diagrams)
        exact = self._make_exact_backend(diagrams)
        backend = self._make_grid_backend(diagrams) if self.method == "sinkhorn" else exact
        centers = [backend.encode_center(points) for points in self._initialize_centers(diagrams)]
        result = run_lloyd(backend, centers, self.max_iter, self.tol)
        self.n_iter_, self.converged_ = result.n_iter, result.converged
        if backend is not exact:
            centers = [exact.encode_center(backend.decode_center(c)) for c in result.centers]
            # Exact labels need every matching, and those also give one exact step of the means.
            result = run_lloyd(exact, centers, 1, self.tol)
        self.cluster_centers_ = [exact.decode_center(center) for center in result.centers]
        self.labels_, self.inertia_ = result.labels, result.inertia
        self._n_features_out = len(self.cluster_centers_)
        self._warn_if_incomplete()
        return self

    def transform(self, X: Iterable[DiagramLike]) -> FloatArray:
        """Compute the exact W₂ distance from each diagram to each centre.

        Parameters
        ----------
        X : list of n diagrams

        Returns
        -------
        ndarray of shape (n, n_clusters)
        """
        return self._compute_distances(X)

    def predict(self, X: Iterable[DiagramLike]) -> IntArray:
        """Find the nearest centre of each diagram.

        Parameters
        ----------
        X : list of n diagrams

        Returns
        -------
        ndarray of shape (n,)
        """
        distances = self._compute_distances(X)
        if (is_infinite := np.isinf(distances[:, 0])).any():
            raise ValueError(
                f"X[{is_infinite.argmax()}] has different numbers of infinite points from the "
                "fitted diagrams, so no centre is nearest. Preprocess them as you did for fit."
            )
        return (distances**2).argmin(axis=1)

    def score(self, X: Iterable[DiagramLike], y: object = None) -> float:
        """Compute the negative inertia, so that higher is better.

        Parameters
        ----------
        X : list of diagrams
        y : None
            Ignored.

        Returns
        -------
        float
        """
        return -float(np.sum(self._compute_distances(X).min(axis=1) ** 2))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags

    def _compute_distances(self, X: Iterable[DiagramLike]) -> FloatArray:
        """Return `transform` as an array, which `set_output` does not convert."""
        check_is_fitted(self)
        diagrams = pack_diagrams(X, "X", self.degree)
        centers = pack_diagrams(self.cluster_centers_, "cluster_centers_", None)
        return compute_distance_matrix(diagrams, centers, None, validate_n_jobs(self.n_jobs))

    def _validate_parameters(self, diagrams: PackedDiagrams) -> None:
        if not len(diagrams):
            raise ValueError("X is empty. Pass a list of diagrams.")
        check_essential_counts(diagrams.essential_counts, "X")
        validate_integer(self.n_clusters, "n_clusters", 1, len(diagrams), "the number of diagrams")
        validate_choice(self.method, "method", METHODS)
        validate_integer(self.n_init, "n_init")
        validate_integer(self.max_iter, "max_iter")
        validate_number(self.tol, "tol", 0, 1)
        validate_n_jobs(self.n_jobs)
        if self.max_points is not None:
            validate_integer(self.max_points, "max_points")
        if self.options and self.method != "sinkhorn":
            raise ValueError(f"options apply to method='sinkhorn' only, not to {self.method!r}.")
        if self.device is not None:
            from tdalab.diagrams.entropic._devices import select_device

            if self.method not in _MIN_GRID_INIT_POINTS:
                raise ValueError(f"device has no effect on method={self.method!r}, which is exact.")
            if "device" in (self.options or {}):
                raise ValueError("device is given both as a parameter and in options. Drop one.")
            select_device(self.device)

    def _make_exact_backend(self, diagrams: PackedDiagrams) -> ExactBackend:
        return ExactBackend(diagrams, _MAX_EXCHANGE_SIZE[self.method], self.max_points, self.n_jobs)

    def _make_grid_backend(self, diagrams: PackedDiagrams) -> KMeansBackend:
        from tdalab.diagrams.entropic._backend import GridBackend

        options = {"device": self.device, **(self.options or {})}
        return GridBackend(diagrams, self.n_jobs, **options)

    def _make_init_backend(self, sample: PackedDiagrams) -> KMeansBackend:
        if sample.sizes.mean() >= _MIN_GRID_INIT_POINTS.get(self.method, math.inf):
            return self._make_grid_backend(sample)
        backend = self._make_exact_backend(sample)
        costs = backend.compute_costs([backend.seed_center(0)])
        max_cost = _INIT_DROPPED_COST_FRACTION * np.quantile(costs, 0.5 / self.n_clusters)
        return self._make_exact_backend(sample.drop_shortest_bars(max_cost))

    def _initialize_centers(self, diagrams: PackedDiagrams) -> list[FloatArray]:
        """Return the centres of the best of `n_init` short runs on a sample of the diagrams."""
        rng, count = make_generator(self.random_state), len(diagrams)
        size = min(count, max(_INIT_SAMPLES_PER_CLUSTER * self.n_clusters, count // 25))
        sample = diagrams.select(np.sort(rng.choice(count, size, replace=False)))
        backend, results = self._make_init_backend(sample), []
        for _ in track_progress(range(self.n_init), "Starts", self.n_init):
            seeds = seed_centers(backend, size, self.n_clusters, rng)
            results.append(run_lloyd(backend, seeds, _INIT_MAX_ITER, _INIT_TOL))
        best = min(results, key=lambda result: result.inertia)
        centers = [backend.decode_center(center) for center in best.centers]
        # A sample can have too few distinct diagrams. assign_labels relocates the duplicates.
        return centers + centers[:1] * (self.n_clusters - len(centers))

    def _warn_if_incomplete(self) -> None:
        if not self.converged_:
            message = f"k-means did not converge in max_iter={self.max_iter}. Increase max_iter."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        if len(self.cluster_centers_) < self.n_clusters:
            message = (
                f"Found only {len(self.cluster_centers_)} clusters: X has fewer distinct diagrams "
                f"than n_clusters={self.n_clusters}."
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
