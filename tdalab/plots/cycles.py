"""A representative cycle, drawn over its point cloud."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from tdalab._utils.types import IntArray
from tdalab.plots import projection, style
from tdalab.power import as_points


def cycle(
    X: ArrayLike,
    edges: ArrayLike,
    *,
    axes: Sequence[int] | None = None,
    names: Sequence[str] | None = None,
    title: str | None = None,
) -> go.Figure:
    """Plot points, and the edges of a cycle through some of them.

    Parameters
    ----------
    X : array-like of shape (n_points, n_dims)
        The points, with at least two columns. They are projected and sampled as in `clusters`.
        All vertices of the cycle are drawn.
    edges : array-like of int, of shape (n_edges, 2)
        The row indices in `X` of both ends of each edge, in any order.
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
    >>> figure = cycle([[0, 0], [1, 0], [0, 1], [2, 2]], [[0, 1], [1, 2], [2, 0]])
    >>> [trace.name for trace in figure.data]
    ['points (4)', 'cycle (3 edges)']
    """
    points = as_points(X)
    n_points, n_dims = points.shape
    if n_dims < 2:
        raise ValueError("X must have at least two columns to show a cycle, not 1.")
    edges = _validate_edges(edges, n_points)
    names = projection.validate_names(X, names, n_dims)
    rows = projection.sample_rows(n_points)
    view = projection.choose_projection(points[rows], axes, names)
    coordinates = points @ view.basis.T

    figure = projection.make_scatter_figure(coordinates[rows], view.titles, title)
    trace_type = projection.choose_trace_type(len(rows), len(view.titles))
    size = projection.choose_marker_size(len(rows), len(view.titles))
    point_trace = trace_type(
        **projection.make_coordinate_properties(coordinates[rows].T),
        mode="markers",
        marker={"color": style.MUTED_COLOR, "size": size, "opacity": 0.6},
        name=f"points ({n_points:,})",
        customdata=rows,
    )
    segments = style.join_segments(coordinates[edges[:, 0]], coordinates[edges[:, 1]])
    color = style.get_color(4)
    edge_trace = trace_type(
        **projection.make_coordinate_properties(segments),
        mode="lines+markers",
        line={"color": color, "width": 6 if len(view.titles) == 3 else 2.5},
        marker={"color": color, "size": size},
        name=f"cycle ({len(edges):,} edges)",
        customdata=edges[:, [0, 1, 1]].ravel(),  # The third vertex of a segment is NaN.
    )
    figure.add_traces([point_trace, edge_trace])
    projection.annotate_sample(figure, len(rows), n_points)
    return figure.update_traces(hovertemplate="X[%{customdata}]<extra></extra>")


def _validate_edges(edges: ArrayLike, n_points: int) -> IntArray:
    indices = np.asarray(edges)
    if indices.size == 0:
        return np.empty((0, 2), dtype=np.int64)
    if indices.shape[1:] != (2,) or indices.dtype.kind not in "iu":
        raise ValueError(
            "edges must be integer row indices of shape (n_edges, 2), not "
            f"{indices.dtype} values of shape {indices.shape}."
        )
    if (is_invalid := ((indices < 0) | (indices >= n_points)).any(axis=1)).any():
        row = is_invalid.argmax()
        raise ValueError(
            f"edges[{row}] is {indices[row].tolist()}, but the rows of X are 0 to {n_points - 1}."
        )
    return indices.astype(np.int64)
