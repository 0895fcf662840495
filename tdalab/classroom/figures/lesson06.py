"""Figures on the fit of the c-PLM."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from tdalab._utils.types import FloatArray
from tdalab.classroom.figures import unions
from tdalab.classroom.figures.sketches import add_points
from tdalab.classroom.figures.unions import curves, fits
from tdalab.plots import style
from tdalab.power import PowerFunction

__all__ = ["costs", "curves", "fits", "neighbourhoods"]


def neighbourhoods(
    X: FloatArray, y: FloatArray, shapes: Mapping[str, FloatArray], k: int
) -> go.Figure:
    """Plot the `k` nearest points of `X` to `y` in the norm of each of `shapes`."""
    panels = {}
    for name, shape in shapes.items():
        norm = PowerFunction([y], [0], [shape])
        nearest = X[np.argsort(norm(X))[:k]]
        panel = unions.add_cloud(unions.make_plane_axes([y - 0.55, y + 0.55]), X, size=5)
        unions.add_pieces(panel, norm, norm(nearest).max())
        panels[name] = add_points(add_points(panel, nearest, 0, size=7), y, 4, symbol="star")
    return unions.combine_without_axes(panels, height=340)


def costs(runs: Mapping[str, Sequence[ArrayLike]]) -> go.Figure:
    """Plot each cost history against the iteration, with a colour for each key of `runs`."""
    figure = style.make_figure(x="iteration", y="trimmed cost", height=360)
    for label, (name, histories) in enumerate(runs.items()):
        for number, history in enumerate(histories):
            line = {"color": style.get_color(label, 0.7), "width": 1.5}
            figure.add_scatter(
                y=history, mode="lines", line=line, name=name, showlegend=number == 0
            )
    ends = [np.asarray(history)[-1] for histories in runs.values() for history in histories]
    return figure.update_yaxes(range=[min(ends) - 0.2, max(ends) + 1.5])
