"""Figures on the distance to measure."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import plotly.graph_objects as go

import tdalab as td
from tdalab._utils.types import FloatArray
from tdalab.classroom.figures import unions
from tdalab.classroom.figures.panels import combine_figures
from tdalab.classroom.figures.sketches import add_label, add_points, make_diagram_axes
from tdalab.classroom.figures.unions import clusterings
from tdalab.plots import style

__all__ = [
    "clusterings",
    "loops",
    "mean_and_spread",
    "neighbours",
    "profiles",
    "reliefs",
]


def reliefs(samples: Mapping[str, tuple[FloatArray, int]]) -> go.Figure:
    """Plot the DTM of each (points, k) pair of `samples` as filled contours."""
    frame, panels = np.vstack([X for X, _ in samples.values()]), {}
    for name, (X, k) in samples.items():
        panels[name] = add_points(
            unions.plot_filled_contours(partial(td.dtm, X, k), frame), X, 1, size=3
        )
    return unions.combine_without_axes(panels, height=320 if len(samples) > 2 else 380)


def neighbours(X: FloatArray, k: int, probes: Mapping[str, FloatArray]) -> go.Figure:
    """Plot the `k` nearest points of `X` to each of `probes`."""
    panels = {}
    for name, x in probes.items():
        nearest = X[td.power.nearest_neighbors(X, k, [x])[1][0]]
        panel = _add_segments(unions.add_cloud(unions.make_plane_axes(X), X), x, nearest, 4)
        panels[f"{name}: {td.dtm(X, k, [x])[0]:.2f}"] = add_points(panel, x, 4, symbol="star")
    return unions.combine_without_axes(panels, height=360)


def _add_segments(figure: go.Figure, origin: FloatArray, ends: FloatArray, label: int) -> go.Figure:
    segments = np.stack(np.broadcast_arrays(origin, ends), axis=1)
    return unions.add_edges(figure, segments, color=style.get_color(label), width=1.5)


def profiles(points: FloatArray, counts: Sequence[int]) -> go.Figure:
    """Plot the DTM of the 1-D `points` for each number of neighbours in `counts`."""
    x = np.linspace(points.min() - 1, points.max() + 1, 600)
    figure = unions.curves(x, {f"k = {k}": td.dtm(points, k, x) for k in counts}, "x", "DTM")
    ticks = np.column_stack([points, np.zeros(len(points))])
    return add_points(figure, ticks, 0, "the data", color=style.FOREGROUND_COLOR, size=8)


def mean_and_spread() -> go.Figure:
    """Illustrate the decomposition of a mean squared distance into a square and a variance."""
    points = np.array([[2.4, 1.3], [3.3, 1.6], [4, 0.9], [3.6, 0], [2.7, 0.3]])
    x, mean = np.array([0.0, 0.2]), points.mean(axis=0)
    direct, split = (unions.make_plane_axes(np.vstack([points, x]), 0.08) for _ in range(2))
    _add_segments(direct, x, points, 4)
    _add_segments(_add_segments(split, x, mean[None], 4), mean, points, 2)
    add_label(add_points(split, mean, 2, symbol="diamond"), mean, "m", xshift=-22, yshift=8)
    for panel in (direct, split):
        add_label(add_points(add_points(panel, points, 0), x, 4, symbol="star"), x, "x", yshift=16)
    panels = {"The mean of these squares...": direct, "...is one square plus a variance": split}
    return unions.combine_without_axes(panels, height=250)


def loops(diagrams: Mapping[str, FloatArray]) -> go.Figure:
    """Plot each of `diagrams` in its own panel."""
    panels = {
        name: add_points(make_diagram_axes(0, 0.6), diagram, label, size=8, opacity=0.8)
        for label, (name, diagram) in enumerate(diagrams.items())
    }
    return combine_figures(panels, height=330)
