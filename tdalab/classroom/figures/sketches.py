"""Drawing helpers for the figures on persistence diagrams."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from tdalab._utils.types import FloatArray
from tdalab.classroom.figures.panels import combine_figures
from tdalab.plots import style


def make_diagram_axes(low: float, high: float) -> go.Figure:
    """Return square birth and death axes from `low` to `high`, with the diagonal."""
    figure = style.make_figure(x="birth", y="death")
    axis = {"range": [low, high], "constrain": "domain"}
    figure.update_xaxes(**axis).update_yaxes(**axis, scaleanchor="x")
    return add_line(figure, [(low, low), (high, high)], width=1)


def add_points(
    figure: go.Figure, points: ArrayLike, label: int, name: str | None = None, **marker: Any
) -> go.Figure:
    """Add (n, 2) `points` in the colour of `label`, with a legend entry if `name` is given."""
    x, y = style.downcast_coordinates(points).reshape(-1, 2).T
    marker = {"color": style.get_color(label), "size": 10, **marker}
    return figure.add_scatter(
        x=x, y=y, mode="markers", marker=marker, name=name, showlegend=name is not None
    )


def add_line(figure: go.Figure, points: ArrayLike, **line: Any) -> go.Figure:
    """Add a polyline through the (n, 2) `points`."""
    x, y = np.transpose(points)
    line = {"color": style.FOREGROUND_COLOR, "width": 2, **line}
    return figure.add_scatter(x=x, y=y, mode="lines", line=line, showlegend=False, hoverinfo="skip")


def add_label(figure: go.Figure, point: ArrayLike, text: str, **options: Any) -> go.Figure:
    """Add `text` at `point`."""
    x, y = np.asarray(point)
    return figure.add_annotation(x=x, y=y, text=text, showarrow=False, **options)


def project_onto_diagonal(points: FloatArray) -> FloatArray:
    """Return the nearest point of the diagonal to each of `points`."""
    return np.repeat(points.mean(axis=-1, keepdims=True), 2, axis=-1)


def plot_transport(a: FloatArray, b: FloatArray, plan: FloatArray, high: float) -> go.Figure:
    """Plot diagrams `a` and `b`, with edge widths from a `plan` whose last site is the diagonal."""
    figure = make_diagram_axes(0, high)
    for i, j in np.argwhere(plan > 0.02):
        if i < len(a) and j < len(b):
            add_line(figure, [a[i], b[j]], width=4 * plan[i, j])
        elif i < len(a) or j < len(b):
            point = a[i] if i < len(a) else b[j]
            add_line(
                figure,
                [point, project_onto_diagonal(point)],
                width=4 * plan[i, j],
                color=style.get_color(-1, 0.6),
            )
    return add_points(add_points(figure, a, 0, "a"), b, 1, "b", symbol="diamond")


def add_heatmap(figure: go.Figure, values: ArrayLike, **options: Any) -> go.Figure:
    """Add a heat map of `values` from transparent to blue, which suits both themes."""
    colorscale = [[0, style.get_color(0, 0)], [1, style.get_color(0)]]
    return figure.add_heatmap(z=values, zmin=0, colorscale=colorscale, showscale=False, **options)


def plot_table(values: FloatArray, rows: list[str], columns: list[str], digits: int) -> go.Figure:
    """Plot the matrix `values`, with each entry written to `digits` decimals."""
    figure = style.make_figure(
        xaxis_showgrid=False, yaxis_showgrid=False, yaxis_autorange="reversed"
    )
    numbers = {
        "texttemplate": f"%{{z:.{digits}f}}",
        "textfont": {"color": style.FOREGROUND_COLOR, "size": 14},
    }
    color_max = 4 * values.max()  # Keeps the cells light enough for legible text.
    return add_heatmap(figure, values, x=columns, y=rows, zmax=color_max, xgap=2, ygap=2, **numbers)


def get_site_names(letter: str, diagram: FloatArray) -> list[str]:
    """Return a label for each point of `diagram`, and one for the diagonal."""
    return [*(f"{letter}[{i}]" for i in range(len(diagram))), "Δ"]


def make_hidden_axes() -> go.Figure:
    """Return an empty figure with hidden axes of equal scale."""
    return style.make_figure(xaxis_visible=False, yaxis_visible=False, yaxis_scaleanchor="x")


def clouds_over_diagrams(
    clouds: Mapping[str, FloatArray], loops: Mapping[str, FloatArray], functions: Sequence[Any] = ()
) -> go.Figure:
    """Plot `clouds`, with the centres of any fitted `functions`, above their diagrams `loops`."""
    values = np.vstack([np.reshape(diagram, (-1, 2)) for diagram in loops.values()])
    values = np.append(values[np.isfinite(values)], 0)  # The levels of a c-PLM can be negative.
    margin = 0.05 * (np.ptp(values) or 1)
    low, high = values.min() - margin, values.max() + margin
    panels = {
        name: add_points(make_hidden_axes(), X, i, size=4)
        for i, (name, X) in enumerate(clouds.items())
    }
    for panel, function in zip(panels.values(), functions, strict=False):
        add_points(panel, function.centers, 0, "centres", size=9, color="#666666")
    for i, (name, diagram) in enumerate(loops.items()):
        panels[f"loops of {name}"] = add_points(
            make_diagram_axes(low, high), diagram, i, size=8, opacity=0.7
        )
    return combine_figures(panels, columns=len(clouds), height=290)
