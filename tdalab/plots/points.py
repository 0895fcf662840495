"""Points coloured by cluster, with the ellipses or ellipsoids that were fitted to them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from tdalab._utils.types import FloatArray, IntArray
from tdalab._utils.validation import validate_number
from tdalab.plots import maps, projection, style
from tdalab.plots.ellipsoids import make_sublevel_traces
from tdalab.power import PowerFunction, as_points

if TYPE_CHECKING:
    from tdalab.clustering import PersistenceClustering

MAX_ELLIPSOIDS = 1_000
MARKER_STYLE_COUNT = style.SAFE_HUE_COUNT * len(style.SYMBOLS)
COVERED_FRACTION = 0.95


def clusters(
    X: ArrayLike,
    labels: ArrayLike | PersistenceClustering | None = None,
    function: PowerFunction | None = None,
    level: float | None = None,
    *,
    axes: Sequence[int] | None = None,
    names: Sequence[str] | None = None,
    title: str | None = None,
) -> go.Figure:
    """Plot points coloured by label, with outliers (-1) as grey crosses.

    Parameters
    ----------
    X : array-like of shape (n_points, n_dims)
        The points. With over three columns, they are projected on two principal axes. With over
        50,000 rows, a random sample is drawn, and the figure says so.
    labels : array-like of shape (n_points,), or PersistenceClustering, optional
        Integer labels, or a model fitted on `X`, whose ellipsoids are then drawn too. If the
        model's `metric` is "haversine", `X` is latitude and longitude in radians, and the figure
        is a map in degrees, which needs no network.
    function : PowerFunction, optional
        The function whose sublevel set is drawn, with the same projection as the points.
    level : float, optional
        The level of that set. By default it covers 95% of the clustered points.
    axes : sequence of int, optional
        The two or three columns to show.
    names : sequence of str, optional
        The name of each column. By default, those of a data frame.
    title : str, optional
        The title of the figure.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> [trace.name for trace in clusters([[0, 0], [1, 0], [9, 9]], [0, 0, -1]).data]
    ['outliers (1)', 'cluster 0 (2)']
    """
    points = as_points(X)
    model: Any = labels if hasattr(labels, "fit") else None
    point_labels = _validate_labels(labels if model is None else model.labels_, len(points))
    rows = projection.sample_rows(len(points))

    if getattr(model, "metric", None) == "haversine":
        arguments = {"function": function, "level": level, "axes": axes, "names": names}
        if given := [name for name, value in arguments.items() if value is not None]:
            raise ValueError(f"{given[0]} does not apply to the map of metric='haversine'.")
        coordinates = maps.project_to_map(points[rows])
        figure = maps.make_map_figure(coordinates, title)
    else:
        names = projection.validate_names(X, names, points.shape[1])
        view = projection.choose_projection(points[rows], axes, names)
        coordinates = points[rows] @ view.basis.T
        figure = projection.make_scatter_figure(coordinates, view.titles, title)
        if function is None and model is not None:
            function = get_drawable_function(model)
        if function is not None:
            cell_labels, level = _label_cells(function, level, points[rows], point_labels[rows])
            figure.add_traces(make_sublevel_traces(function, level, cell_labels, view.basis))

    figure.add_traces(_make_marker_traces(coordinates, point_labels, rows))
    projection.annotate_sample(figure, len(rows), len(points))
    has_legend = labels is not None and int(point_labels.max()) < MARKER_STYLE_COUNT
    return figure.update_layout(showlegend=has_legend)


def get_drawable_function(model: PersistenceClustering) -> PowerFunction | None:
    """Return the model's function, if it is in the coordinates of X and would not hide X."""
    function = model.function_ if model.metric == "euclidean" else None
    is_small = function and len(function) < min(len(model.labels_), MAX_ELLIPSOIDS)
    return function if is_small else None


def _validate_labels(labels: object, n_points: int) -> IntArray:
    values = np.zeros(n_points, dtype=np.int64) if labels is None else np.asarray(labels)
    kind = values.dtype.kind
    is_finite = kind in "biu" or (kind == "f" and np.isfinite(values).all())
    if values.shape != (n_points,) or not is_finite or (values != values.astype(np.int64)).any():
        raise ValueError(
            f"labels must be {n_points} integers, one for each row of X, not {values.dtype} values "
            f"of shape {values.shape}. pandas.factorize converts strings to integers."
        )
    return np.maximum(values.astype(np.int64), -1)


def _label_cells(
    function: PowerFunction, level: float | None, points: FloatArray, labels: IntArray
) -> tuple[IntArray, float]:
    """Return the most frequent label in each cell of `function`, and the level to draw."""
    if len(function) > MAX_ELLIPSOIDS:
        raise ValueError(
            f"function has {len(function):,} centres, and at most {MAX_ELLIPSOIDS:,} are drawn. "
            "Pass a subset, such as function[::10]."
        )
    cells, values = function.locate(points)
    cell_labels = np.full(len(function), -1)
    is_clustered = labels >= 0
    pairs, counts = np.unique(
        np.column_stack([cells, labels])[is_clustered], axis=0, return_counts=True
    )
    for cell, label in pairs[np.argsort(counts, kind="stable")]:
        cell_labels[cell] = label
    if level is None:
        level = np.quantile(
            values[is_clustered] if is_clustered.any() else values, COVERED_FRACTION
        )
    return cell_labels, validate_number(level, "level", -1e300, 1e300)


def _make_marker_traces(
    coordinates: FloatArray, labels: IntArray, rows: IntArray
) -> list[go.Scatter | go.Scattergl | go.Scatter3d]:
    """Return a trace per marker style for the sampled `rows`, with the outliers drawn first."""
    n_points, n_axes = coordinates.shape
    trace_type = projection.choose_trace_type(n_points, n_axes)
    size = projection.choose_marker_size(n_points, n_axes)
    if n_axes == 1:
        coordinates = np.column_stack([coordinates, labels[rows]])
    style_indices = np.where(labels < 0, -1, labels % MARKER_STYLE_COUNT)
    traces = []
    for index in np.unique(style_indices).tolist():
        selected = style_indices[rows] == index
        name = "outliers" if index < 0 else f"cluster {index}"
        marker = {"color": style.get_color(index), "symbol": style.get_symbol(index), "size": size}
        if index < 0:  # Crosses do not render well in three dimensions.
            marker |= {"symbol": "circle" if n_axes == 3 else "x", "opacity": 0.6}
        trace = trace_type(
            **projection.make_coordinate_properties(coordinates[selected].T),
            mode="markers",
            marker=marker,
            name=f"{name} ({np.count_nonzero(style_indices == index):,})",
            legendgroup=str(index),
            legendrank=index if index >= 0 else MARKER_STYLE_COUNT,
            customdata=np.column_stack([rows[selected], labels[rows[selected]]]),
            hovertemplate="X[%{customdata[0]}], label %{customdata[1]}<extra></extra>",
        )
        traces.append(trace)
    return traces
