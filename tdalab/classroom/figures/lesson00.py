"""Figures for the tour."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from tdalab._utils.types import FloatArray
from tdalab.classroom.figures import unions
from tdalab.classroom.figures.unions import clusterings
from tdalab.power import PowerFunction

__all__ = ["clusterings", "growth", "outline"]


def outline(X: FloatArray, function: PowerFunction, level: float) -> go.Figure:
    """Plot the points `X` and the sublevel set of `function` at `level`."""
    figure = unions.add_pieces(unions.make_plane_axes(X), function, level)
    return unions.add_cloud(figure, X, size=3).update_layout(height=460, margin={"t": 5, "b": 5})


def growth(function: PowerFunction, levels: Sequence[float]) -> go.Figure:
    """Plot the sublevel set of `function` at each of `levels`, coloured by component."""
    panels = {}
    for level in levels:
        labels = unions.label_components(function, level)
        count = len(np.unique(labels[labels >= 0]))
        panel = unions.add_pieces(
            unions.make_plane_axes(function.centers, 0.16), function, level, labels
        )
        name = f"level {level:g}: {count} component{'s' * (count != 1)}"
        panels[name] = unions.add_union(panel, function, level, labels)
    return unions.combine_without_axes(panels)
