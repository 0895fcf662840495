"""Drawing helpers for the figures on point clouds, balls and ellipses."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from tdalab._utils.types import FloatArray, IntArray
from tdalab.classroom.figures.panels import combine_figures
from tdalab.classroom.figures.sketches import add_heatmap, add_line, add_points
from tdalab.clustering import merge_components
from tdalab.plots import style
from tdalab.plots.ellipsoids import make_sublevel_traces
from tdalab.power import LloydStep, PowerFunction

GRID_SIZE = 240
BAND_COUNT = 6
CROSS = {"symbol": "x-thin", "size": 4, "line": {"color": style.MUTED_COLOR, "width": 1}}


def make_plane_axes(frame: ArrayLike, margin: float = 0.05) -> go.Figure:
    """Return hidden axes of equal scale that contain the (n, 2) points `frame`."""
    low, high = compute_bounds(frame, margin)
    axis = {"visible": False, "constrain": "domain"}
    figure = style.make_figure(showlegend=False).update_xaxes(range=[low[0], high[0]], **axis)
    return figure.update_yaxes(range=[low[1], high[1]], scaleanchor="x", **axis)


def compute_bounds(points: ArrayLike, margin: float) -> tuple[FloatArray, FloatArray]:
    """Return the lower and upper corners of a box around `points`, with a relative `margin`."""
    X = np.asarray(points, float)
    low, high = X.min(axis=0), X.max(axis=0)
    padding = margin * (high - low).max()
    return low - padding, high + padding


def combine_without_axes(
    panels: Mapping[str, go.Figure], columns: int | None = None, height: int = 320
) -> go.Figure:
    """Arrange `panels` with the small gaps that suit hidden axes."""
    figure = combine_figures(panels, columns, height, gap=0.02)
    return figure.update_layout(margin={"l": 5, "r": 5, "b": 10})


def add_cloud(
    figure: go.Figure, X: FloatArray, labels: IntArray | None = None, size: float = 4
) -> go.Figure:
    """Add the points `X`, coloured by `labels` if given, with outliers as grey crosses."""
    if labels is None:
        return add_points(figure, X, 0, size=size, color="#666666")
    for label in np.unique(labels).tolist():
        marker_style: dict[str, Any] = (
            CROSS if label < 0 else {"symbol": style.get_symbol(label), "size": size}
        )
        add_points(figure, X[labels == label], label, **marker_style)
    return figure


def clusterings(
    X: FloatArray, labellings: Mapping[str, IntArray], columns: int | None = None, height: int = 320
) -> go.Figure:
    """Plot the points `X` once for each entry of `labellings`."""
    panels = {name: add_cloud(make_plane_axes(X), X, labels) for name, labels in labellings.items()}
    return combine_without_axes(panels, columns, height)


def add_pieces(
    figure: go.Figure, function: PowerFunction, level: float, labels: ArrayLike = 0
) -> go.Figure:
    """Add the balls or ellipses of the sublevel set of `function` at `level`."""
    colors = np.broadcast_to(np.asarray(labels), len(function))
    return figure.add_traces(make_sublevel_traces(function, level, colors, np.eye(2)))


def add_union(
    figure: go.Figure, function: PowerFunction, level: float, labels: ArrayLike = 0
) -> go.Figure:
    """Add the sublevel set of `function` at `level`, filled and without outlines."""
    first = len(figure.data)
    for trace in add_pieces(figure, function, level, labels).data[first:]:
        trace.update(line_width=0, fillcolor=style.get_color(int(trace.legendgroup), 0.45))
    return figure


def fits(
    X: FloatArray, steps: Mapping[str, LloydStep], flagged: Mapping[str, FloatArray] | None = None
) -> go.Figure:
    """Plot each of `steps` at the level that covers its inliers. `flagged` pieces are orange."""
    panels = {}
    for name, step in steps.items():
        panel, kept = add_pieces(make_plane_axes(X), step.function, step.level), step.labels(X) >= 0
        if flagged and flagged[name].any():
            add_union(panel, step.function[flagged[name]], step.level, 1)
        add_cloud(panel, X[~kept], np.full(len(X), -1)[~kept])
        panels[name] = add_cloud(panel, X[kept], size=2.5)
    return combine_without_axes(panels, height=320 if len(steps) > 2 else 430)


def add_edges(figure: go.Figure, ends: FloatArray, **line: Any) -> go.Figure:
    """Add segments from the (m, 2, 2) array of their endpoints `ends`."""
    gaps = np.full((len(ends), 1, 2), np.nan)
    return add_line(figure, np.concatenate([ends, gaps], axis=1).reshape(-1, 2), **line)


def add_nerve(figure: go.Figure, function: PowerFunction, level: float) -> go.Figure:
    """Add the vertices and edges of the nerve of `function` at `level`."""
    present = function.merge_matrix() <= level
    add_edges(figure, function.centers[np.argwhere(np.triu(present, 1))], width=1.5)
    return add_cloud(figure, function.centers[present.diagonal()], size=7)


def add_triangle(figure: go.Figure, corners: FloatArray) -> go.Figure:
    """Add the filled triangle with the (3, 2) `corners`."""
    x, y = corners.T
    fill_style = {"fill": "toself", "fillcolor": style.get_color(1, 0.45), "line_width": 0}
    return figure.add_scatter(
        x=x, y=y, mode="lines", showlegend=False, hoverinfo="skip", **fill_style
    )


def label_components(function: PowerFunction, level: float) -> IntArray:
    """Return the component of each piece at `level`, or -1 if the piece is not yet born."""
    matrix = function.merge_matrix()
    matrix[(matrix > level) & ~np.eye(len(matrix), dtype=bool)] = np.inf
    return merge_components(matrix, threshold=level).labels


def plot_filled_contours(
    distance: Callable[[FloatArray], FloatArray], frame: FloatArray
) -> go.Figure:
    """Plot `distance` in bands from its minimum, the darkest, to its upper quartile."""
    x, y = np.linspace(*compute_bounds(frame, 0.05), GRID_SIZE).T
    heights = distance(np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2))
    edges = np.linspace(heights.min(), np.quantile(heights, 0.75), BAND_COUNT + 1)[1:]
    depths = (BAND_COUNT - np.digitize(heights, edges)).astype(np.uint8).reshape(GRID_SIZE, -1)
    return add_heatmap(
        make_plane_axes(frame), depths, x=x, y=y, zmax=1.1 * BAND_COUNT, hoverinfo="skip"
    )


def curves(x: ArrayLike, named: Mapping[str, ArrayLike], x_name: str, y_name: str) -> go.Figure:
    """Plot each entry of `named` against `x`."""
    figure = style.make_figure(x=x_name, y=y_name, height=340, showlegend=len(named) > 1)
    for label, (name, y) in enumerate(named.items()):
        figure.add_scatter(x=x, y=y, name=name, mode="lines", line_color=style.get_color(label))
    return figure
