"""The distance to a point cloud, and its robust versions, as a heat map."""

from typing import Any

import numpy as np

from tdalab._utils.types import FloatArray
from tdalab.power import (
    PowerFunction,
    dtm,
    fit_pdtm,
    fit_plm,
    nearest_neighbors,
    power_distance,
    witnessed_distance,
)
from tdalab.widgets.base import TraitValues, Widget, check_size_limit, format_count
from tdalab.widgets.geometry import Frame, compute_pixel_centers, contains_points
from tdalab.widgets.traits import (
    PointSource,
    Result,
    Setting,
    make_array_validator,
    make_choice_validator,
    make_integer_validator,
    make_number_validator,
    validate_plane_points,
)

MAX_POINTS = 20_000
GRID_WIDTH = 96
ELLIPSE_GRID_WIDTH = 160
ONE_BALL_PER_POINT = {"witnessed": witnessed_distance, "power": power_distance}
FITS = {"pdtm": fit_pdtm, "plm": fit_plm}


class DistanceField(Widget):
    """Drag a point, change k, and see which distance functions an outlier can spoil.

    Parameters
    ----------
    points : array-like of shape (n, 2) or PointEditor
        The data.
    kind : {"distance", "dtm", "witnessed", "power", "pdtm", "plm"}, default "dtm"
        The plain distance, the distance to measure (DTM), or an approximation of the DTM.
    n_neighbors : int, default 10
        The paper's k.
    n_centers : int, default 20
        The paper's c, for "pdtm" and "plm".
    outlier_fraction : float, default 0
        The fraction of points that "pdtm" and "plm" trim.
    probe : array-like of shape (2,), optional
        The position whose neighbours are shown. Hovering changes it.

    Attributes
    ----------
    field : ndarray of shape (n_rows, n_columns)
        The values at `grid`, as distances. The c-PLM f has no unit and may be negative, so it is
        shown as √(f − min f).
    grid : ndarray of shape (n_rows, n_columns, 2)
        The centres of the pixels.
    value : float
        The value at `probe`.
    neighbors : ndarray of shape (k,)
        The indices of the points nearest to `probe`.

    Examples
    --------
    >>> DistanceField([[0, 0], [6, 8]], kind="distance", probe=(0, 1)).value
    1.0
    """

    _script = "distance_field"

    points = PointSource(validate_plane_points)
    kind = Setting(make_choice_validator(("distance", "dtm", *ONE_BALL_PER_POINT, *FITS)))
    n_neighbors = Setting(make_integer_validator())
    n_centers = Setting(make_integer_validator())
    outlier_fraction = Setting(make_number_validator(0, 0.99))
    probe = Setting(make_array_validator(2), optional=True)
    field = Result(np.empty((0, 0)), sync=True)
    grid = Result(np.empty((0, 0, 2)))
    value = Result(sync=True)
    neighbors = Result(np.empty(0, np.int64), sync=True)

    def __init__(
        self,
        points: Any,
        *,
        kind: str = "dtm",
        n_neighbors: int = 10,
        n_centers: int = 20,
        outlier_fraction: float = 0,
        probe: Any = None,
    ) -> None:
        super().__init__(
            points=points,
            kind=kind,
            n_neighbors=n_neighbors,
            n_centers=n_centers,
            outlier_fraction=outlier_fraction,
            probe=probe,
        )

    def _prepare(self, changed: set[str]) -> TraitValues:
        if "points" not in changed:
            return {}
        frame = self._select_frame(self.points)
        is_kept = self.probe is None or "probe" in changed or contains_points(frame, self.probe)
        return {"_view_config": {"frame": frame}, "probe": self.probe if is_kept else None}

    def _compute(self) -> TraitValues:
        check_size_limit(len(self.points), MAX_POINTS, "show a random sample")
        frame = self._view_config["frame"]
        sizes = self.n_neighbors, self.n_centers, self.outlier_fraction
        distance = self._memoize(_DistanceFunction, self.points, self.kind, *sizes)
        values = self._memoize(_evaluate_field, distance, frame)
        probe = np.reshape(frame, (2, 2)).mean(axis=1) if self.probe is None else self.probe
        neighbors = nearest_neighbors(self.points, distance.k, [probe])[1][0]
        value = float(distance(probe[None])[0])
        return values | {"probe": probe, "value": value, "neighbors": neighbors}

    def _summarize(self) -> str:
        k = "" if self.kind == "distance" else f", k={self.n_neighbors}"
        return f"{format_count(len(self.points), 'point')}, {self.kind}{k}"


class _DistanceFunction:
    """The function of one `kind`, from (m, 2) positions to (m,) distances."""

    def __init__(
        self,
        points: FloatArray,
        kind: str,
        n_neighbors: int,
        n_centers: int,
        outlier_fraction: float,
    ) -> None:
        self.points, self.kind = points, kind
        self.n_neighbors = min(n_neighbors, len(points))
        self.k = 1 if kind == "distance" else n_neighbors
        self.function: PowerFunction | None = None
        if kind in ONE_BALL_PER_POINT:
            self.function = ONE_BALL_PER_POINT[kind](points, self.k)
        elif kind in FITS:
            n_signal = max(1, round(len(points) * (1 - outlier_fraction)))
            self.function = FITS[kind](points, n_centers, self.k, n_signal, 0).function
        self.minimum = self.function.weights.min() if self.function and kind == "plm" else 0

    def __call__(self, positions: FloatArray) -> FloatArray:
        if self.function is None:
            return dtm(self.points, self.k, positions)
        return np.sqrt(np.maximum(self.function(positions) - self.minimum, 0))


def _evaluate_field(distance: _DistanceFunction, frame: Frame) -> TraitValues:
    is_isotropic = distance.function is None or distance.function.covariances is None
    grid = compute_pixel_centers(frame, GRID_WIDTH if is_isotropic else ELLIPSE_GRID_WIDTH)
    positions = grid.reshape(-1, 2)
    field = distance(positions).reshape(grid.shape[:2])
    # One axis range, taken from the DTM, serves all the kinds that are in units of distance.
    dtm_field = field
    if is_isotropic and distance.kind != "dtm":
        dtm_field = dtm(distance.points, distance.n_neighbors, positions).reshape(field.shape)
    reference = dtm_field if is_isotropic and distance.function else None
    if distance.kind == "dtm":
        reference = dtm(distance.points, 1, positions).reshape(field.shape)
    scene: TraitValues = {
        "reference": reference,
        "centers": distance.function.centers if distance.kind in FITS and distance.function else [],
        "top": np.quantile(field, 0.95),
        "profile_top": 1.5 * np.quantile(dtm_field, 0.95),
    }
    return {"grid": grid, "field": field, "_scene": scene}
