"""The figures from which the paper reads its parameters: sig, Threshold and Stop."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from tdalab._utils.types import FloatArray
from tdalab._utils.validation import validate_number
from tdalab.diagrams import as_diagram
from tdalab.plots import style
from tdalab.plots.diagrams import diagram, select_longest_bars
from tdalab.power import dtm

if TYPE_CHECKING:
    from tdalab.clustering import Components, PersistenceClustering

MAX_CURVE_POINTS = 1000
MAX_DIAGRAM_POINTS = 3000


def dtm_curve(
    X: ArrayLike,
    n_neighbors: int = 10,
    *,
    outlier_fraction: float | None = None,
    title: str | None = None,
) -> go.Figure:
    """Plot the sorted values of the DTM at the points. Outliers begin at the curve's elbow.

    Parameters
    ----------
    X : array-like of shape (n_points, n_dims)
        The points.
    n_neighbors : int, default=10
        The number of neighbours of the DTM.
    outlier_fraction : float, optional
        The fraction of the points to draw as outliers.
    title : str, optional
        The title of the figure.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> [trace.name for trace in dtm_curve([[0], [1], [2], [9]], 2, outlier_fraction=0.25).data]
    ['signal (3)', 'outliers (1)']
    """
    values = dtm(X, n_neighbors)
    n_signal = len(values)
    if outlier_fraction is not None:
        fraction = validate_number(outlier_fraction, "outlier_fraction", 0, 1)
        n_signal -= round(fraction * len(values))
    return _plot_sorted_values(values, n_signal, f"DTM (k = {n_neighbors})", title)


def outlier_curve(model: PersistenceClustering, *, title: str | None = None) -> go.Figure:
    """Plot the sorted filtration values of a model's points, split at its outlier level.

    Parameters
    ----------
    model : PersistenceClustering
        A fitted model.
    title : str, optional
        The title of the figure.

    Returns
    -------
    plotly.graph_objects.Figure
    """
    n_signal = int(np.count_nonzero(model.values_ <= model.outlier_level_))
    figure = _plot_sorted_values(model.values_, n_signal, "filtration value", title)
    # Limit the vertical range, since extreme outliers would hide the elbow.
    finite = model.values_[np.isfinite(model.values_)]
    low, high = np.quantile(finite, [0, np.clip(n_signal / len(finite), 0.5, 1)])
    if high > low and finite.max() > high + 3 * (high - low):
        figure.update_yaxes(range=[low - 0.1 * (high - low), high + 3 * (high - low)])
    return figure


def cluster_diagram(
    source: PersistenceClustering | Components | ArrayLike,
    *,
    threshold: float | None = None,
    stop: float | None = None,
    title: str | None = None,
) -> go.Figure:
    """Plot a persistence diagram with the Threshold and Stop lines of Algorithm 1.

    The points in the shaded region, left of Threshold and above Stop, become clusters.

    Parameters
    ----------
    source : PersistenceClustering, Components, or array-like of shape (n, 2)
        A fitted model, the result of `merge_components`, or a diagram. The bars that became a
        model's clusters have the clusters' colours.
    threshold, stop : float, optional
        The lines to draw. By default they are a model's `threshold_` and `stop_`. If its `stop_`
        is None, no Stop gives its labels, and neither a Stop line nor the region is drawn.
    title : str, optional
        The title of the figure.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> figure = cluster_diagram([(0, 5), (1, 2)], threshold=3, stop=2)
    >>> [annotation.text for annotation in figure.layout.annotations]
    ['Threshold 3', 'Stop 2']
    """
    model: Any = source if hasattr(source, "diagram_") else None
    uses_model_cut = model is not None and threshold is None and stop is None
    threshold = getattr(source, "threshold_", None) if threshold is None else threshold
    stop = getattr(source, "stop_", math.inf) if stop is None else stop
    threshold = math.inf if threshold is None else validate_number(threshold, "threshold")

    points = as_diagram(getattr(source, "diagram_", getattr(source, "diagram", source)), "source")
    bars = select_longest_bars(points, MAX_DIAGRAM_POINTS)
    figure = diagram(bars, title=title)
    if len(bars) < len(points):
        figure.update_xaxes(title_text=f"birth (longest {len(bars):,} of {len(points):,} bars)")
    if math.isfinite(threshold):
        _add_threshold(figure, threshold)
    if stop is not None:
        _add_stop(figure, bars, threshold, validate_number(stop, "stop", 0))
    figure.data = figure.data[1:] + figure.data[:1]  # Draw the points last.
    if uses_model_cut:
        _highlight_clusters(figure, model)
    return figure


def _plot_sorted_values(
    values: FloatArray, n_signal: int, axis_title: str, title: str | None
) -> go.Figure:
    figure = style.make_figure(title, "points, from the densest to the most isolated", axis_title)
    sorted_values, n_points = np.sort(values), len(values)
    for label, name, start, stop in [
        (0, "signal", 0, n_signal),
        (-1, "outliers", n_signal, n_points),
    ]:
        sample_size = min(stop - start, MAX_CURVE_POINTS)
        if sample_size:
            ranks = np.linspace(start, stop - 1, sample_size).round().astype(int)
            figure.add_scatter(
                x=ranks + 1,
                y=style.downcast_coordinates(sorted_values[ranks]),
                mode="lines" if sample_size > 50 else "lines+markers",
                line={"color": style.get_color(label), "width": 2.5},
                name=f"{name} ({stop - start:,})",
                hovertemplate="%{x:,} points up to %{y:.3g}<extra></extra>",
            )
    if 0 < n_signal < n_points:
        line = {"color": style.FOREGROUND_COLOR, "width": 1, "dash": "dash"}
        figure.add_vline(n_signal + 0.5, line=line)
    return figure.update_layout(showlegend=n_signal < n_points, legend={"x": 0.02, "y": 1})


def _add_threshold(figure: go.Figure, threshold: float) -> None:
    low, high = figure.layout.xaxis.range
    color, x = style.get_color(7), float(np.clip(threshold, low, high))
    _add_line(figure, "Threshold", [threshold] * 2, [low, high], line_color=color, line_dash="dash")
    # The label is below the diagonal, where there are no points, on the side with more room.
    anchor = "left" if x < (low + high) / 2 else "right"
    _add_label(figure, f"Threshold {threshold:.3g}", color, x=x, y=low, xanchor=anchor)


def _add_stop(figure: go.Figure, bars: FloatArray, threshold: float, stop: float) -> None:
    """Add the Stop line, and shade the region above it that is left of `threshold`."""
    low, high = figure.layout.xaxis.range
    # Infinite points are drawn above all others, and must lie in the region for any Stop.
    max_finite = max(bars[np.isfinite(bars)], default=high)
    max_y = max_finite + (high - max_finite) / 3
    right = min(max(threshold, low), high)
    x = np.array([low, np.clip(max_y - stop, low, right), right])
    y = np.minimum(x + stop, max_y)
    fill = {"fill": "toself", "fillcolor": style.get_color(2, 0.1), "line_width": 0}
    _add_line(figure, "clusters", [*x, right, low], [*y, high, high], **fill)
    if math.isfinite(stop):
        color = style.get_color(4)
        _add_line(figure, "Stop", x[:2], x[:2] + stop, line_color=color)
        # The axes have equal scales, so the line rises at 45 degrees. Its upper part is emptier.
        weights = np.array([0.3, 0.7])
        position = {"x": weights @ x[:2], "y": weights @ y[:2], "xshift": -8, "yshift": 8}
        _add_label(figure, f"Stop {stop:.3g}", color, textangle=-45, yanchor="middle", **position)


def _highlight_clusters(figure: go.Figure, model: PersistenceClustering) -> None:
    """Recolour the diagram grey, and mark each bar that became a cluster."""
    trace, nodes = figure.data[-1], model.diagram_nodes_
    trace.marker.color = style.MUTED_COLOR
    is_cluster = (model.components_.parents[nodes] < 0) & (model.node_labels_[nodes] >= 0)
    labels = model.node_labels_[nodes[is_cluster]][:MAX_DIAGRAM_POINTS].tolist()
    x, y = np.minimum(model.diagram_[is_cluster][: len(labels)], max(trace.y, default=0)).T
    figure.add_scatter(
        x=style.downcast_coordinates(x),
        y=style.downcast_coordinates(y),
        mode="markers",
        marker={
            "size": 11,
            "color": list(map(style.get_color, labels)),
            "symbol": list(map(style.get_symbol, labels)),
        },
        name="survivors",
        text=[f"cluster {label}" for label in labels],
        hoverinfo="text",
    )


def _add_line(figure: go.Figure, name: str, x: ArrayLike, y: ArrayLike, **options: Any) -> None:
    x, y = style.downcast_coordinates(x), style.downcast_coordinates(y)
    figure.add_scatter(x=x, y=y, name=name, mode="lines", hoverinfo="skip", **options)


def _add_label(figure: go.Figure, text: str, color: str, **position: Any) -> None:
    position = {"yanchor": "bottom", **position}
    figure.add_annotation(text=text, font_color=color, showarrow=False, **position)
