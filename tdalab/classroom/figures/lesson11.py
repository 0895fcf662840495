"""Figures on means of diagrams."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
from scipy.optimize import linprog

import tdalab as td
from tdalab._utils.types import FloatArray
from tdalab.classroom.exercises.transport import build_transport_problem
from tdalab.classroom.figures.panels import combine_figures
from tdalab.classroom.figures.sketches import (
    add_heatmap,
    add_line,
    add_points,
    make_diagram_axes,
    project_onto_diagonal,
)
from tdalab.plots import style


def pull_of_the_diagonal() -> go.Figure:
    """Illustrate the mean of a group with three, two and one off-diagonal points out of three."""
    partners, panels = np.array([[1.0, 7.0], [3.0, 9.0], [1.0, 9.0]]), {}
    for count in (3, 2, 1):
        real = partners[:count]
        average = real.mean(axis=0)
        (mean,) = td.barycenter([*real[:, None], *[[]] * (3 - count)]).points
        figure = make_diagram_axes(0, 10)
        for partner in real:
            add_line(figure, [mean, partner], width=1)
        if count < 3:
            add_line(figure, [mean, project_onto_diagonal(mean)], dash="dot")
        add_points(figure, real, 0, "real partners")
        add_points(figure, average, -1, "their average m", symbol="circle-open", size=16)
        panels[f"k = {count} of N = 3"] = add_points(figure, mean, 4, "x", symbol="star", size=13)
    return combine_figures(panels, height=350)


def means(results: Mapping[str, Any]) -> go.Figure:
    """Plot each barycenter in `results`, with its energy."""
    panels = {
        f"{name}: energy {mean.energy:.2f}": td.plots.barycenter(mean)
        for name, mean in results.items()
    }
    return combine_figures(panels, height=350)


def slide_or_fade(start: FloatArray, end: FloatArray, diagrams: Sequence[FloatArray]) -> go.Figure:
    """Plot the energy along displacement and linear interpolations from `start` to `end`."""
    pairs = td.match(start, end).pairs
    origins = np.array([start[i] if i >= 0 else project_onto_diagonal(end[j]) for i, j in pairs])
    targets = np.array([end[j] if j >= 0 else project_onto_diagonal(start[i]) for i, j in pairs])
    times, both = np.linspace(0, 1, 31), np.vstack([start, end])
    slid = [(1 - t) * origins + t * targets for t in times]
    faded = [np.repeat([1 - t, t], [len(start), len(end)]) for t in times]
    energies = {
        "slide the points": np.mean(td.pairwise_distances(slid, diagrams) ** 2, axis=1),
        "fade the masses": [
            np.mean([_compute_transport_cost(both, x, d) for d in diagrams]) for x in faded
        ],
    }
    figure = style.make_figure(x="t", y="energy", height=340)
    for name, values in energies.items():
        figure.add_scatter(x=times, y=values, name=name, mode="lines")
    return figure.update_xaxes(tickvals=[0, 0.5, 1], ticktext=["A", "½", "B"])


def _compute_transport_cost(points: FloatArray, masses: FloatArray, diagram: FloatArray) -> float:
    """Return the transport cost from `points` with `masses` to `diagram`, by linear programming."""
    costs, supply, demand = build_transport_problem(points, diagram)
    supply[:-1], demand[-1] = masses, masses.sum()
    n, m = costs.shape
    sums = np.vstack([np.kron(np.eye(n), np.ones(m)), np.kron(np.ones(n), np.eye(m))])
    return linprog(costs.ravel(), A_eq=sums, b_eq=np.append(supply, demand)).fun


def slopes(gradient: Any, grid: Any, diagrams: Sequence[FloatArray]) -> go.Figure:
    """Plot `gradient` on `grid` as a heat map, with the points of `diagrams`."""
    ticks = np.unique(grid.nodes[:, 0])
    values = np.asarray(gradient[:-1]).reshape(grid.shape).T
    values = np.where(ticks[:, None] > ticks, values, np.nan)
    colorscale = [[0, style.get_color(0)], [0.5, style.get_color(-1, 0.1)], [1, style.get_color(4)]]
    ends = np.nanmax(np.abs(values)) * np.array([-0.8, 0, 0.8])
    tick_labels = ["more mass lowers the energy", "no effect", "more mass raises it"]
    key = {"tickvals": ends, "ticktext": tick_labels, "outlinewidth": 0, "thickness": 14}
    figure = make_diagram_axes(ticks[0] - 0.5, ticks[-1] + 0.5).update_layout(height=380)
    figure.add_heatmap(z=values, x=ticks, y=ticks, zmid=0, colorscale=colorscale, colorbar=key)
    return add_points(figure, np.vstack(diagrams), 1, size=8).update_xaxes(constraintoward="right")


def descents(paths: Mapping[str, Sequence[Any]], grid: Any, steps: Sequence[int]) -> go.Figure:
    """Plot the histograms at the indices `steps` of each of `paths`."""
    ticks = np.unique(grid.nodes[:, 0])
    panels = {
        f"{name}, step {step}": _plot_histogram(
            np.asarray(path[step][:-1]).reshape(grid.shape), ticks
        )
        for name, path in paths.items()
        for step in steps
    }
    return combine_figures(panels, columns=len(steps), height=290)


def heat_maps(results: Mapping[str, Any]) -> go.Figure:
    """Plot the histogram of each barycenter in `results`, with its input points."""
    panels = {}
    for name, mean in results.items():
        figure = _plot_histogram(mean.histogram, (mean.edges[1:] + mean.edges[:-1]) / 2)
        panels[name] = add_points(figure, np.vstack(mean.diagrams), 1, "the inputs' points", size=7)
    return combine_figures(panels, height=400)


def _plot_histogram(masses: FloatArray, ticks: FloatArray) -> go.Figure:
    margin = ticks[1] - ticks[0]
    # The colour scale ignores the bins near the diagonal, whose mass would dominate it.
    color_max = np.triu(masses, len(ticks) // 3).max()
    figure = make_diagram_axes(ticks[0] - margin, ticks[-1] + margin)
    return add_heatmap(figure, masses.T, x=ticks, y=ticks, zmax=color_max)


def running_times(sizes: Sequence[int], seconds: Mapping[str, Sequence[float]]) -> go.Figure:
    """Plot the `seconds` of each method against `sizes`, on logarithmic axes."""
    figure = style.make_figure(x="points in each diagram", y="seconds", height=360)
    for method, times in seconds.items():
        figure.add_scatter(x=sizes, y=times, name=method, mode="lines+markers")
    return figure.update_xaxes(type="log", tickvals=sizes).update_yaxes(type="log", dtick=1)
