"""Figures on Algorithm 1."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import plotly.graph_objects as go

import tdalab as td
from tdalab._utils.types import FloatArray, IntArray
from tdalab.classroom.figures import unions
from tdalab.classroom.figures.sketches import add_label, add_points
from tdalab.classroom.figures.unions import clusterings
from tdalab.plots import style

__all__ = ["clusterings", "ellipses", "graph"]

NODE_POSITIONS = np.array([[0, 0], [6, 0], [1.8, 0], [4.2, 0], [3, 1.2]])


def graph(matrix: FloatArray) -> go.Figure:
    """Plot the graph of the 5 × 5 merge `matrix`, with the time of every node and edge."""
    ends = np.argwhere(np.triu(np.isfinite(matrix), 1))
    figure = unions.add_edges(unions.make_plane_axes(NODE_POSITIONS, 0.08), NODE_POSITIONS[ends])
    for i, j in ends:
        middle = (NODE_POSITIONS[i] + NODE_POSITIONS[j]) / 2
        shift = 16 * np.sign(middle[0] - 3) * (middle[1] > 0)
        time = f"<b>{matrix[i, j]:g}</b>"
        add_label(figure, middle, time, xshift=shift, yshift=12, font_color=style.get_color(4))
    add_points(figure, NODE_POSITIONS, 0, size=30)
    for node, position in enumerate(NODE_POSITIONS):
        add_label(figure, position, str(node), font_color="white")
        add_label(
            figure, position, f"born at {matrix[node, node]:g}", yshift=28 if position[1] else -28
        )
    return figure.update_layout(height=250, margin={"t": 10, "b": 10})


def ellipses(X: FloatArray, truth: IntArray, models: Mapping[str, Any]) -> go.Figure:
    """Plot `X` coloured by `truth`, and by each of `models` with the ellipses that it keeps."""
    panels = {"The truth": unions.add_cloud(unions.make_plane_axes(X), X, truth, size=3)}
    for name, model in models.items():
        kept = model.function_.weights <= model.threshold_
        panel = unions.add_cloud(unions.make_plane_axes(X), X, model.labels_, size=3)
        function: td.PowerFunction = model.function_[kept]
        panels[name] = unions.add_pieces(
            panel, function, model.outlier_level_, model.node_labels_[kept]
        )
    return unions.combine_without_axes(panels)
