"""Figures on the comparison of methods, and on earthquakes."""

from collections.abc import Mapping, Sequence
from typing import Any

import plotly.graph_objects as go

import tdalab as td
from tdalab._utils.types import FloatArray
from tdalab.classroom.figures import unions
from tdalab.classroom.figures.panels import combine_figures
from tdalab.classroom.figures.unions import clusterings, curves
from tdalab.plots import style

__all__ = ["calibration", "clusterings", "curves", "maps", "violins"]


def violins(scores: Mapping[str, Sequence[float]], title: str) -> go.Figure:
    """Plot the `scores` of each method as a violin, with the c-PLM in its own colour."""
    figure = style.make_figure(
        title, y="NMI on the signal", showlegend=False, yaxis_range=[-0.03, 1.05]
    )
    marker_style = {"points": "all", "pointpos": 0, "jitter": 0.5, "spanmode": "hard", "width": 0.8}
    for name, values in scores.items():
        color = style.get_color(int("PLM" in name))
        line = {"color": color, "width": 1}
        figure.add_violin(y=values, name=name, line=line, marker_size=4, **marker_style)
    return figure


def calibration(model: Any, name: str) -> go.Figure:
    """Plot the diagram and the sorted values of the fitted `model`."""
    panels = {
        f"{name}: the diagram": td.plots.diagram(model.diagram_),
        "The sorted values": td.plots.outlier_curve(model),
    }
    return combine_figures(panels, height=400).update_layout(showlegend=False)


def maps(places: FloatArray, models: Sequence[Any], name: str) -> go.Figure:
    """Plot the (n, 2) longitudes and latitudes `places`, coloured by each of `models`."""
    panels = {
        f"{name}: {model.n_clusters_} clusters": unions.add_cloud(
            unions.make_plane_axes(places, 0.01), places, model.labels_, size=3
        )
        for model in models
    }
    return unions.combine_without_axes(panels, height=400)
