"""The birth-death plane: axis limits, lines for infinite values, and point and segment traces."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import plotly.graph_objects as go

from tdalab._utils.types import FloatArray
from tdalab.plots import style

MIN_WEBGL_POINTS = 5000
DOTTED_LINE = {"color": style.MUTED_COLOR, "width": 1, "dash": "dot"}
_LEGEND_BELOW = {"orientation": "h", "x": 0, "y": 0, "yref": "container", "yanchor": "bottom"}


@dataclass(frozen=True)
class AxisLimits:
    """The range of both axes, and the coordinates at which −∞ and ∞ are drawn, if they occur."""

    low: float
    high: float
    negative_infinity: float | None
    positive_infinity: float | None

    def clip_points(self, points: FloatArray) -> FloatArray:
        """Replace infinite coordinates by the coordinates at which they are drawn."""
        return np.clip(points, self.negative_infinity, self.positive_infinity)

    def get_infinity_lines(self) -> dict[str, float]:
        """Return the coordinate of each line of infinite values, by its label."""
        lines = {"∞": self.positive_infinity, "−∞": self.negative_infinity}
        return {label: value for label, value in lines.items() if value is not None}


def compute_axis_limits(diagrams: Sequence[FloatArray]) -> AxisLimits:
    """Return limits that contain all points of `diagrams`, with a margin."""
    values = np.concatenate([np.empty((0, 2)), *diagrams])
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)
    if low == high:
        high = low + (abs(low) or 1.0)
    margin = (high - low) / 20
    negative_infinity = positive_infinity = None
    if np.isneginf(values).any():
        negative_infinity = low = low - 2 * margin
    if np.isposinf(values).any():
        positive_infinity = high = high + 2 * margin
    return AxisLimits(low - margin, high + margin, negative_infinity, positive_infinity)


def make_plane_figure(limits: AxisLimits, title: str | None) -> go.Figure:
    """Return a square figure with the diagonal and the lines of infinite values."""
    axis = {"range": [limits.low, limits.high], "constrain": "domain"}
    # In a wide cell, a legend at the right edge would be far from the square.
    figure = style.make_figure(title, "birth", "death", legend=_LEGEND_BELOW, height=460)
    figure.update_xaxes(**axis, constraintoward="left").update_yaxes(**axis, scaleanchor="x")
    corners = {"x0": limits.low, "y0": limits.low, "x1": limits.high, "y1": limits.high}
    line = {"color": style.FOREGROUND_COLOR, "width": 1}
    figure.add_shape(type="line", line=line, layer="below", **corners)
    for label, value in limits.get_infinity_lines().items():
        add_line = figure.add_hline if label == "∞" else figure.add_vline
        add_line(value, line=DOTTED_LINE, annotation_text=label, annotation_position="top left")
    return figure


def add_points(
    figure: go.Figure, limits: AxisLimits, points: FloatArray, name: str, **marker: Any
) -> None:
    """Add a trace of points. Hover labels give the unclipped coordinates and the multiplicity."""
    points, multiplicities = np.unique(points, axis=0, return_counts=True)
    x, y = style.downcast_coordinates(limits.clip_points(points).T)
    hover: dict[str, Any] = {"hovertemplate": "(%{x:.4g}, %{y:.4g})"}
    if np.isinf(points).any() or multiplicities.max(initial=1) > 1:
        hover = {"hoverinfo": "text+name", "text": list(map(_format_point, points, multiplicities))}
    marker = {"opacity": 0.8, "size": 9 if len(points) < 100 else 5, **marker}
    trace_type = _choose_trace_type(figure, len(points))
    name = style.escape_text(name)
    figure.add_trace(trace_type(x=x, y=y, name=name, mode="markers", marker=marker, **hover))


def add_segments(
    figure: go.Figure, starts: FloatArray, ends: FloatArray, name: str, **options: Any
) -> None:
    """Add a trace of line segments. `options` are properties of the trace."""
    x, y = style.join_segments(starts, ends)
    options = {"mode": "lines", "hoverinfo": "skip", **options}
    trace_type = _choose_trace_type(figure, len(starts))
    figure.add_trace(trace_type(x=x, y=y, name=style.escape_text(name), **options))


def _choose_trace_type(figure: go.Figure, point_count: int) -> type[go.Scatter | go.Scattergl]:
    """Use WebGL for a large trace and for all later ones, since SVG is drawn beneath WebGL."""
    has_webgl = any(isinstance(trace, go.Scattergl) for trace in figure.data)
    return go.Scattergl if has_webgl or point_count >= MIN_WEBGL_POINTS else go.Scatter


def _format_point(point: FloatArray, multiplicity: int) -> str:
    text = f"({point[0]:.4g}, {point[1]:.4g})".replace("inf", "∞")
    return text if multiplicity == 1 else f"{multiplicity} × {text}"
