"""Interactive clustering: the points with their diagram, dendrogram and outlier curve."""

from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from traitlets import HasTraits

import tdalab.clustering
from tdalab._utils.types import FloatArray, IntArray, RandomStateLike
from tdalab._utils.validation import make_generator, validate_float_array, validate_integer
from tdalab.clustering import METHODS
from tdalab.power import as_points
from tdalab.widgets.base import TraitValues, Widget, check_size_limit, format_count
from tdalab.widgets.geometry import compute_limits, compute_plane_frame
from tdalab.widgets.hierarchy import encode_clustering, encode_hierarchy
from tdalab.widgets.point_editor import PointEditor
from tdalab.widgets.traits import (
    PointSource,
    Result,
    Setting,
    make_choice_validator,
    make_integer_validator,
    make_number_validator,
)

if TYPE_CHECKING:
    from tdalab.clustering import PersistenceClustering

MAX_POINTS = 10_000_000
MAX_DRAWN_POINTS = 200_000
MAX_ROW_NAME_LENGTH = 40
# Both axes have the same scale, unless the data's aspect ratio exceeds this.
MAX_EQUAL_SCALE_ASPECT = 8
FIT_PARAMETERS = ("method", "n_neighbors", "n_centers", "random_state")
METHOD_INDEPENDENT_PARAMETERS = ("metric", "min_cluster_size")
CUT_PARAMETERS = ("n_clusters", "stop", "threshold", "outlier_fraction")


@runtime_checkable
class Table(Protocol):
    """The attributes of `tdalab.tables.Table` that the explorer reads."""

    points: FloatArray
    columns: list[str]
    complete: NDArray[np.bool_]


def _validate_points(value: Any, name: str) -> FloatArray:
    points = validate_float_array(value, "X")
    if points.ndim != 2:
        raise ValueError(f"X must have shape (n_samples, n_features), not {points.shape}.")
    return as_points(points, n_dims=points.shape[1])


def _validate_axes(value: Any, name: str) -> tuple[int, ...]:
    if np.shape(value) != (2,):
        raise ValueError(f"{name} must be two column indices, not {value!r}.")
    return tuple(validate_integer(column, f"Each of {name}", 0) for column in value)


def _validate_random_state(value: Any, name: str) -> RandomStateLike:
    make_generator(value)
    return value


class _TableSource(PointSource):
    """Points that may come from a data frame or a `Table`, whose names are kept for display."""

    def set(self, obj: Any, value: Any) -> None:
        if value is self.get(obj):
            return
        columns, index = getattr(value, "columns", ()), None
        if isinstance(value, pd.DataFrame):
            index = value.index
        elif isinstance(value, Table):
            index, value = pd.Index(np.flatnonzero(value.complete)), value.points
        if not isinstance(value, HasTraits):
            self.validator(value, str(self.name))
        obj._column_names, obj._row_index = list(map(str, columns)), index
        obj._feature_names = value.columns if isinstance(value, pd.DataFrame) else None
        super().set(obj, value)


class ClusterExplorer(Widget):
    """Drag Threshold, Stop and the outlier cut, and read the clusters back in Python.

    Parameters
    ----------
    points : array-like of shape (n, d), DataFrame, Table or PointEditor
        The data. A DataFrame or a `tdalab.tables.Table` also names the axes and the rows.
    model : PersistenceClustering, optional
        A model fitted on `points`, shown without a new fit. Its parameters replace `method`,
        `n_neighbors`, `n_centers` and `random_state`.
    method : str, default "auto"
        As in `PersistenceClustering`.
    n_clusters, n_neighbors, n_centers : int, optional
        As in `PersistenceClustering`. With None, the trait holds the selected value.
    threshold, stop, outlier_fraction : float, optional
        Likewise. Of `n_clusters` and `stop`, the last one assigned applies.
    axes : tuple of two int, default (0, 1)
        The columns to show. All columns are clustered.
    random_state : int, Generator or None, default 0
        The seed of the fit.

    Attributes
    ----------
    model : PersistenceClustering
        The fitted estimator, with the current cut.
    labels : ndarray of shape (n,)
        The labels on screen, with -1 for outliers.
    diagram : ndarray of shape (n_bars, 2)
        The persistence diagram.

    References
    ----------
    C. Brécheteau, "Robust anisotropic power-functions-based filtrations for clustering",
    SoCG 2020, Algorithm 1.

    Examples
    --------
    >>> from tdalab.datasets import three_curves
    >>> explorer = ClusterExplorer(three_curves(random_state=0)[0], method="plm", n_clusters=3)
    >>> explorer.stop = np.inf
    >>> explorer
    ClusterExplorer(700 points, plm, 1 cluster)
    """

    _script = "cluster_explorer"

    points = _TableSource(_validate_points, sync=False)
    method = Setting(make_choice_validator(METHODS))
    n_clusters = Setting(make_integer_validator(), optional=True)
    n_neighbors = Setting(make_integer_validator(), optional=True)
    n_centers = Setting(make_integer_validator(), optional=True)
    threshold = Setting(make_number_validator(), optional=True)
    stop = Setting(make_number_validator(0), optional=True)
    outlier_fraction = Setting(make_number_validator(0, 0.999), optional=True)
    axes = Setting(_validate_axes)
    random_state = Setting(_validate_random_state, sync=False)
    model = Result()
    labels = Result(np.empty(0, np.int64))
    diagram = Result(np.empty((0, 2)))
    _tree = Result(sync=True)
    _column_names: list[str]
    _row_index: pd.Index | None
    _feature_names: pd.Index | None

    def __init__(
        self,
        points: ArrayLike | pd.DataFrame | Table | PointEditor,
        *,
        model: "PersistenceClustering | None" = None,
        method: str = "auto",
        n_clusters: int | None = None,
        n_neighbors: int | None = None,
        n_centers: int | None = None,
        threshold: float | None = None,
        stop: float | None = None,
        outlier_fraction: float | None = None,
        axes: tuple[int, int] = (0, 1),
        random_state: RandomStateLike = 0,
    ) -> None:
        fit: TraitValues = dict(
            zip(FIT_PARAMETERS, (method, n_neighbors, n_centers, random_state), strict=True)
        )
        cut: TraitValues = dict(
            zip(CUT_PARAMETERS, (n_clusters, stop, threshold, outlier_fraction), strict=True)
        )
        if n_clusters is not None and stop is not None:
            raise ValueError("n_clusters and stop are mutually exclusive: pass only one.")
        if model is not None:
            rows = points.points if isinstance(points, Table | PointEditor) else points
            if len(getattr(model, "labels_", ())) != np.shape(rows)[0]:
                raise ValueError("model must be a PersistenceClustering fitted on these points.")
            model = model.recut(**cut)
            fit, cut = _get_requested_parameters(model), {}
        self._template = self._last_model = model
        # The requested parameters. Where one is None, its trait holds the selected value.
        self._requests: TraitValues = {}
        super().__init__(points=points, axes=axes, **fit, **cut)

    def _prepare(self, changed: set[str]) -> TraitValues:
        self._requests |= {
            name: getattr(self, name) for name in changed & {*FIT_PARAMETERS, *CUT_PARAMETERS}
        }
        for name, conflicting_name in [("stop", "n_clusters"), ("n_clusters", "stop")]:
            if name in changed and self._requests[name] is not None:
                self._requests[conflicting_name] = None
        if "method" in changed:
            # The times of another filtration are in other units.
            self._requests |= dict.fromkeys({"threshold", "stop"} - changed)
        if "points" in changed and self._applied_settings:
            self._last_model = None
        return {"_view_config": self._project_points()} if changed & {"points", "axes"} else {}

    def _project_points(self) -> TraitValues:
        n_points, n_columns = self.points.shape
        rows = self._memoize(_sample_rows, self.points)
        is_named = len(self._column_names) == n_columns
        names = self._column_names if is_named else [f"column {j}" for j in range(n_columns)]
        columns = np.column_stack([self.points[rows], rows.astype(float)])
        # A single column is shown against the row numbers.
        shown = columns[:, np.minimum(self.axes, n_columns)]
        extents = np.ptp(shown, axis=0) if n_points else np.ones(2)
        if self._editor:
            frame = self._select_frame(shown)
        elif extents.max() <= MAX_EQUAL_SCALE_ASPECT * extents.min():
            frame = compute_plane_frame(shown)
        else:
            frame = (*compute_limits(shown[:, 0]), *compute_limits(shown[:, 1]))
        return {
            "points": shown,
            "n_points": n_points,
            "row_names": self._get_row_names(rows),
            "names": [*names, "row"][: max(n_columns, 2)],
            "is_named": is_named or n_columns != 2,
            "frame": frame,
            "methods": METHODS,
        }

    def _get_row_names(self, rows: IntArray) -> IntArray | list[str]:
        if self._row_index is None:
            return rows
        return [str(name)[:MAX_ROW_NAME_LENGTH] for name in self._row_index[rows]]

    def _compute(self) -> TraitValues:
        check_size_limit(len(self.points), MAX_POINTS, "use PersistenceClustering instead")
        validate_integer(max(self.axes), "Each of axes", 0, max(self.points.shape[1] - 1, 1))
        fitted = self._fit_model() if self._needs_fit() else self._last_model
        assert fitted is not None
        self._last_model = model = fitted.recut(
            **{name: self._requests[name] for name in CUT_PARAMETERS}
        )
        rows = self._memoize(_sample_rows, self.points)
        chosen = {name for name, request in self._requests.items() if request is None}
        return {
            **{name: getattr(model, f"{name}_") for name in chosen - {"random_state"}},
            "model": model,
            "labels": model.labels_,
            "diagram": model.diagram_,
            "_tree": self._memoize(
                encode_hierarchy, model.hierarchy_, model.cells_, model.values_, rows
            ),
            "_scene": encode_clustering(model, self.axes, rows),
        }

    def _needs_fit(self) -> bool:
        """Return whether `recut` is insufficient. It cannot reset a parameter to None."""
        if self._last_model is None:
            return True
        old, new = _get_requested_parameters(self._last_model), self._requests
        released = {name for name in CUT_PARAMETERS if new[name] is None and old[name] is not None}
        if new["stop"] is not None or new["n_clusters"] is not None:
            released -= {"stop", "n_clusters"}
        return bool(released) or any(old[name] != new[name] for name in FIT_PARAMETERS)

    def _fit_model(self) -> "PersistenceClustering":
        parameters: TraitValues = self._requests | {"threshold": None, "stop": None}
        if parameters["outlier_fraction"] is None:
            parameters["outlier_fraction"] = "auto"
        if self._template is not None:
            inherited = self._template.get_params()
            if self._template.method != self.method:
                inherited = {name: inherited[name] for name in METHOD_INDEPENDENT_PARAMETERS}
            parameters = inherited | parameters
        # A model that is fitted with feature names accepts the same data frame in `predict`.
        names = self._feature_names
        X = self.points if names is None else pd.DataFrame(self.points, columns=names)
        return tdalab.clustering.PersistenceClustering(**parameters).fit(X)

    def _summarize(self) -> str:
        clusters = format_count(self.model.n_clusters_, "cluster")
        return f"{format_count(len(self.points), 'point')}, {self.model.method_}, {clusters}"


def _get_requested_parameters(model: "PersistenceClustering") -> TraitValues:
    requests = {name: getattr(model, name) for name in FIT_PARAMETERS + CUT_PARAMETERS}
    return requests | ({"outlier_fraction": None} if model.outlier_fraction == "auto" else {})


def _sample_rows(points: FloatArray) -> IntArray:
    """Return the rows to draw, shuffled so that no cluster hides the others."""
    return np.random.default_rng(0).permutation(len(points))[:MAX_DRAWN_POINTS]
