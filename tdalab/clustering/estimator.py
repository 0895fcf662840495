"""`PersistenceClustering`, the scikit-learn estimator over every filtration.

Data flows one way: validate → select parameters → spanning forest → trim → cut → labels.
"""

import copy
import math
import warnings
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from tdalab._utils.exceptions import ConvergenceWarning
from tdalab._utils.types import FloatArray, IntArray, RandomStateLike
from tdalab._utils.validation import make_generator
from tdalab.clustering import cut
from tdalab.clustering._config import ClusteringConfig, Method, Metric
from tdalab.clustering._selection import CutParameters, Selection, select_cut, select_filtration
from tdalab.clustering._validation import (
    Dataset,
    embed_rows,
    validate_config,
    validate_dataset,
    validate_distances,
    validate_rows,
)
from tdalab.clustering.filtrations import SublevelFiltration


class PersistenceClustering(ClusterMixin, BaseEstimator):
    """Robust clustering by the persistence of a filtration.

    Parameters
    ----------
    method : str, default "auto"
        "plm" (ellipsoids), "pdtm" (balls), "witnessed", "power", "dtm" or "tomato", from the
        paper's Table 1; "density" (the log density on a neighbour graph); "mixture" (a Gaussian
        per cluster, with the diagram of "density"); or
        "auto", which selects "density", "mixture" or "plm".
    n_clusters : int, optional
        The number of clusters: the components with the longest bars and the most points.
        By default it is selected from the data.
    n_neighbors, n_centers : int, optional
        The paper's k and c. By default they are selected from the data.
    outlier_fraction : float or "auto", default "auto"
        The fraction of the points that is labelled -1.
    threshold : float, optional
        Nodes born later are removed.
    stop : float, optional
        Components that live longer are the clusters. Mutually exclusive with `n_clusters`.
    random_state : int or numpy.random.Generator, optional
        The seed of the subsamples and the initialisations.
    metric : {"euclidean", "cosine", "haversine", "precomputed"}, default "euclidean"
        "haversine" takes latitude and longitude in radians. It and "cosine" cluster unit vectors.
        With "precomputed", `X` is a matrix of distances, in which an absent entry of a sparse
        matrix, or inf, is far. A new point is the vector of its distances to the training points.
    graph : int or (n, n) array_like or sparse array, optional
        ToMATo's graph: a number of neighbours, or an adjacency matrix.
    radius : float, optional
        ToMATo's graph joins the points within this distance. Mutually exclusive with `graph`.
    square_root : bool, optional
        Whether to filter √f instead of f. By default, as in Table 1.
    max_samples : int, optional
        "plm", "pdtm", "density" and "mixture" fit at most this many points, and label the rest.
        `n_neighbors` counts within that subsample.
    fit_options : dict, optional
        Keyword arguments for `fit_plm` or `fit_pdtm`, such as `init` or `max_eigenvalue`.
    min_cluster_size : int, optional
        The minimum total weight of a cluster. A smaller group joins a cluster, or is outliers.

    Attributes
    ----------
    labels_ : (n,) ndarray
        Clusters 0, 1, ..., and -1 for outliers.
    method_, n_clusters_, n_neighbors_, n_centers_, outlier_fraction_, threshold_
        The values that were used.
    stop_ : float or None
        A Stop at which Algorithm 1 gives `labels_`, or None if no Stop does.
    diagram_ : (m, 2) ndarray
        The persistence diagram, longest bars first.
    diagram_nodes_ : (m,) ndarray
        The node of each bar.
    hierarchy_, components_ : Components
        The result of Algorithm 1 when Stop is infinite, and at the cut.
    function_ : PowerFunction or None
        The function whose pieces are the nodes, for the Euclidean metric.
    cells_, values_ : (n,) ndarray
        The node of each point, and the time at which the filtration covers the point.
    node_labels_ : ndarray
        The cluster of each node.
    outlier_level_ : float
        Points with a higher value are outliers.

    References
    ----------
    C. Brécheteau, "Robust anisotropic power-functions-based filtrations for clustering",
    SoCG 2020, Algorithm 1 and Table 1.

    Examples
    --------
    >>> from tdalab.datasets import three_curves
    >>> X, _ = three_curves(random_state=0)
    >>> model = PersistenceClustering("plm", n_clusters=3, random_state=0).fit(X)
    >>> sorted(set(model.labels_.tolist())), model.recut(n_clusters=2).n_clusters_
    ([-1, 0, 1, 2], 2)
    """

    _data: Dataset
    _seed: int
    _selection: Selection
    _assignment: cut.Assignment

    def __init__(
        self,
        method: Method = "auto",
        n_clusters: int | None = None,
        n_neighbors: int | None = None,
        n_centers: int | None = None,
        outlier_fraction: float | Literal["auto"] = "auto",
        threshold: float | None = None,
        stop: float | None = None,
        random_state: RandomStateLike = None,
        *,
        metric: Metric = "euclidean",
        graph: int | ArrayLike | None = None,
        radius: float | None = None,
        square_root: bool | None = None,
        max_samples: int | None = None,
        fit_options: dict[str, Any] | None = None,
        min_cluster_size: int | None = None,
    ) -> None:
        self.method = method
        self.n_clusters = n_clusters
        self.n_neighbors = n_neighbors
        self.n_centers = n_centers
        self.outlier_fraction = outlier_fraction
        self.threshold = threshold
        self.stop = stop
        self.random_state = random_state
        self.metric = metric
        self.graph = graph
        self.radius = radius
        self.square_root = square_root
        self.max_samples = max_samples
        self.fit_options = fit_options
        self.min_cluster_size = min_cluster_size

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        inputs = tags.input_tags
        inputs.pairwise = inputs.positive_only = inputs.sparse = self.metric == "precomputed"
        return tags

    def fit(self, X: ArrayLike, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster the rows of `X`.

        Parameters
        ----------
        X : (n, d) array_like
            The points, or their (n, n) distances if `metric` is "precomputed".
        y : None
            Ignored.
        sample_weight : (n,) array_like, optional
            The number of times that each row counts.

        Returns
        -------
        self
            The fitted estimator.
        """
        # Fit a copy, so that an error or an interrupt leaves an earlier fit unchanged.
        model = copy.copy(self)
        model._data = data = validate_dataset(X, sample_weight, self.metric)
        model._seed = int(make_generator(self.random_state).integers(2**63))
        config = model._make_config()
        validate_data(model, X if hasattr(X, "shape") else np.asarray(X), skip_check_array=True)
        model._selection = select_filtration(data, config)
        model._assign_rows()
        model._cut_forest(select_cut(model._selection, config, model.values_))
        self.__dict__ = model.__dict__
        return self

    def recut(
        self,
        n_clusters: int | None = None,
        *,
        threshold: float | None = None,
        stop: float | None = None,
        outlier_fraction: float | Literal["auto"] | None = None,
    ) -> Self:
        """Cut the fitted filtration again.

        Parameters
        ----------
        n_clusters, threshold, stop, outlier_fraction : optional
            New values of the estimator's parameters. Those that are omitted are unchanged.

        Returns
        -------
        PersistenceClustering
            A new fitted model. This one is unchanged.
        """
        check_is_fitted(self)
        model = copy.copy(self)
        if n_clusters is not None or stop is not None:
            model.n_clusters, model.stop = n_clusters, stop
        if outlier_fraction is not None:
            model.outlier_fraction = outlier_fraction
        if threshold is not None:
            model.threshold = threshold
        config = model._make_config()
        if threshold not in (None, self.threshold_):
            model._assign_rows()
        model._cut_forest(select_cut(self._selection, config, model.values_))
        return model

    def _make_config(self) -> ClusteringConfig:
        parameters = self.get_params(deep=False)
        del parameters["random_state"]
        config = ClusteringConfig(**parameters, seed=self._seed)
        validate_config(config, self._data)
        return config

    def _assign_rows(self) -> None:
        selection = self._selection
        self.n_neighbors_, self.n_centers_ = selection.n_neighbors, selection.n_centers
        function = getattr(selection.filtration, "function", None)
        self.function_ = function if self.metric == "euclidean" else None
        self.threshold_ = math.inf if self.threshold is None else float(self.threshold)
        self._assignment = cut.assign_rows(
            selection.filtration,
            self._data,
            self.threshold,
            selection.row_nodes,
            self.min_cluster_size or 0,
        )
        self.cells_, self.values_ = self._assignment.cells, self._assignment.values
        self.hierarchy_ = self._assignment.forest.hierarchy
        self.diagram_, self.diagram_nodes_ = self.hierarchy_.diagram, self.hierarchy_.diagram_nodes

    def _cut_forest(self, parameters: CutParameters) -> None:
        selection, forest, weights = self._selection, self._assignment.forest, self._data.weights
        level, min_mass = parameters.outlier_level, self.min_cluster_size or 0
        if level is None:
            level = cut.find_outlier_level(self.values_, weights, float(self.outlier_fraction))
        masses = cut.count_inliers(self._assignment, weights, level)
        if parameters.n_clusters is None:
            result = cut.cut_by_stop(forest, masses, float(self.stop or 0), min_mass)
        else:
            result = cut.cut_by_count(
                forest,
                masses,
                parameters.n_clusters,
                min_mass,
                selection.filtration,
                selection.groups,
            )
        self.method_, self.outlier_level_ = parameters.method, level
        self.components_, self.node_labels_ = result.components, result.node_labels
        self.stop_, self.n_clusters_ = result.stop, int(result.node_labels.max()) + 1
        self.labels_ = self._label_rows(self.cells_, self.values_)
        self.outlier_fraction_ = float(weights[self.labels_ < 0].sum() / weights.sum())
        if self.n_clusters_ < (self.n_clusters or 0):
            warnings.warn(
                f"Only {self.n_clusters_} of the {self.n_clusters} requested clusters exist: no "
                "more nodes contain enough points. Raise n_centers or threshold, or lower "
                "outlier_fraction or min_cluster_size.",
                ConvergenceWarning,
                stacklevel=3,
            )

    def _label_rows(self, cells: IntArray, values: FloatArray) -> IntArray:
        return np.where(values <= self.outlier_level_, self.node_labels_[cells], -1)

    def _locate_rows(self, X: ArrayLike) -> tuple[IntArray, FloatArray]:
        check_is_fitted(self)
        rows = validate_distances(X) if self._data.precomputed else validate_rows(X, is_query=True)
        validate_data(
            self, X if hasattr(X, "columns") else rows, reset=False, skip_check_array=True
        )
        forest = self._assignment.forest
        cells, values = self._selection.filtration.locate(
            embed_rows(rows, self.metric), forest.kept
        )
        return cells, np.maximum(values, forest.births[cells]) if self.min_cluster_size else values

    def predict(self, X: ArrayLike) -> IntArray:
        """Label new points.

        Parameters
        ----------
        X : (m, d) array_like
            The points, or their (m, n) distances to the training points.

        Returns
        -------
        (m,) ndarray
            The cluster of each point, or -1. On the training points this is `labels_`.
        """
        return self._label_rows(*self._locate_rows(X))

    def score_samples(self, X: ArrayLike) -> FloatArray:
        """Score new points. Outliers have low scores.

        Parameters
        ----------
        X : (m, d) array_like
            The points, or their (m, n) distances to the training points.

        Returns
        -------
        (m,) ndarray
            Minus the time at which the filtration covers each point.
        """
        return -self._locate_rows(X)[1]

    @property
    def probabilities_(self) -> FloatArray:
        """Each point's membership strength: 1 at its cluster's minimum value, 0 for outliers."""
        cluster_minima = np.full(self.n_clusters_ + 1, np.inf)
        np.minimum.at(cluster_minima, self.labels_, self.values_)
        minima, maximum = cluster_minima[self.labels_], min(self.outlier_level_, self.values_.max())
        # The spans extend past the last member, whose strength is then positive.
        spans = (maximum - minima) * (1 + 1 / len(minima))
        depths = np.divide(self.values_ - minima, spans, np.zeros(len(spans)), where=spans > 0)
        return (self.labels_ >= 0) * (1 - depths)

    @property
    def cluster_count_scores_(self) -> dict[int, float]:
        """The score of each number of clusters, whatever `n_clusters` is. Higher is better.

        A score is the log ratio between the evidence of the weakest split that a count keeps and
        the strongest that it drops. The default selects the highest.
        """
        check_is_fitted(self)
        return self._selection.compute_count_scores()

    def function_level(self, time: float) -> float:
        """Convert a `time` of `diagram_` to a level of `function_`, undoing any square root."""
        filtration = self._selection.filtration
        if isinstance(filtration, SublevelFiltration) and filtration.square_root:
            return max(time, 0) ** 2 + filtration.offset
        return time
