"""Figures on power functions made of balls."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go

import tdalab as td
from tdalab._utils.types import FloatArray
from tdalab.classroom.figures import unions
from tdalab.classroom.figures.panels import combine_figures
from tdalab.classroom.figures.sketches import add_label, add_line, add_points
from tdalab.classroom.figures.unions import fits
from tdalab.plots import style
from tdalab.power import PowerFunction

__all__ = ["coverings", "fits", "lower_envelope", "meetings", "sublevel_sets"]


def _plot_parabolas(function: PowerFunction, x: FloatArray, top: float) -> go.Figure:
    figure = style.make_figure(x="x", y="level", height=340, yaxis_range=[-0.05 * top, top])
    for index in range(len(function)):
        add_line(figure, np.column_stack([x, function[index](x)]), color=style.get_color(index))
    return figure


def lower_envelope(points: FloatArray, k: int) -> go.Figure:
    """Plot the squared DTM of 1-D `points`, and the parabola of each `k` consecutive points."""
    groups = np.lib.stride_tricks.sliding_window_view(np.sort(points), k)
    x = np.linspace(points.min() - 1, points.max() + 1, 400)
    squared = td.dtm(points, k, x) ** 2
    figure = _plot_parabolas(
        PowerFunction(groups.mean(axis=1), groups.var(axis=1)), x, squared.max()
    )
    line = {"color": style.get_color(-1, 0.45), "width": 10}
    figure.add_scatter(x=x, y=squared, mode="lines", line=line, name="the squared DTM")
    figure.data = figure.data[-1:] + figure.data[:-1]
    return add_points(
        figure, np.column_stack([points, 0 * points]), 0, "the data", color=style.FOREGROUND_COLOR
    )


def sublevel_sets(function: PowerFunction, levels: Sequence[float]) -> go.Figure:
    """Plot the balls of `function` and their nerve at each of `levels`."""
    extent = np.sqrt(max(levels) - function.weights)[:, None]
    frame, panels = np.vstack([function.centers - extent, function.centers + extent]), {}
    for level in levels:
        panel = unions.add_pieces(
            unions.make_plane_axes(frame), function, level, range(len(function))
        )
        add_points(panel, function.centers, -1, symbol="circle-open", size=6)
        unions.add_nerve(panel, function, level)
        for center, weight in zip(function.centers, function.weights, strict=True):
            add_label(panel, center, f"ω = {weight:g}", yshift=-12, font_size=12)
        panels[f"t = {level:g}"] = panel
    return unions.combine_without_axes(panels, height=280)


def meetings(pairs: Mapping[str, PowerFunction]) -> go.Figure:
    """Plot the two parabolas of each of `pairs`, and the lowest point on or above both."""
    panels = {}
    for name, pair in pairs.items():
        contact = pair.meeting(0, 1)
        panel = _plot_parabolas(pair, np.linspace(-3, 7, 200), 32)
        panels[name] = add_points(
            panel, [contact.point[0], contact.time], 4, symbol="star", size=16
        )
    return combine_figures(panels, height=340)


def coverings(X: FloatArray, functions: Mapping[str, PowerFunction], level: float) -> go.Figure:
    """Plot `X` with the sublevel set of each of `functions` at `level`."""
    panels = {
        name: unions.add_cloud(
            unions.add_union(unions.make_plane_axes(X), function, level), X, size=3
        )
        for name, function in functions.items()
    }
    return unions.combine_without_axes(panels)
