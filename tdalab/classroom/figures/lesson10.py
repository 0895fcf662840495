"""Figures on Sinkhorn's iteration."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np
import plotly.graph_objects as go

from tdalab._utils.types import FloatArray
from tdalab.classroom.exercises.transport import (
    build_transport_problem,
    compute_smoothed_plan,
    iterate_scaled_plans,
)
from tdalab.classroom.figures import sketches
from tdalab.classroom.figures.panels import combine_figures
from tdalab.classroom.figures.sketches import add_heatmap, add_points, make_diagram_axes
from tdalab.plots import style

N_ITER = 300


def blurred_plans(a: FloatArray, b: FloatArray, gammas: Sequence[float]) -> go.Figure:
    """Plot the smoothed plan between `a` and `b` for each of `gammas`."""
    plans = {
        gamma: compute_smoothed_plan(*build_transport_problem(a, b), gamma, N_ITER)
        for gamma in gammas
    }
    panels = {
        f"γ = {gamma}": sketches.plot_transport(a, b, plan, 0.9) for gamma, plan in plans.items()
    }
    return combine_figures(panels, height=350)


def scaling_steps(a: FloatArray, b: FloatArray, gamma: float) -> go.Figure:
    """Plot the kernel for `gamma` and its first three scalings, with their marginals."""
    costs, supply, demand = build_transport_problem(a, b)

    def format_labels(names: list[str], sums: FloatArray, targets: FloatArray) -> list[str]:
        return [
            f"{name}<br>{total:.2f} " + ("✓" if np.isclose(total, target) else f"→ {target:g}")
            for name, total, target in zip(names, sums, targets, strict=True)
        ]

    steps = ["The kernel K", "1. Fix the rows", "2. Fix the columns", "3. Fix the rows again"]
    panels = {}
    for step, table in zip(steps, iterate_scaled_plans(costs, supply, demand, gamma), strict=False):
        rows = format_labels(sketches.get_site_names("a", a), table.sum(axis=1), supply)
        columns = format_labels(sketches.get_site_names("b", b), table.sum(axis=0), demand)
        panels[step] = sketches.plot_table(table, rows, columns, digits=2)
    return combine_figures(panels, columns=2, height=300, gap=0.16)


def convergence(a: FloatArray, b: FloatArray, gammas: Sequence[float]) -> go.Figure:
    """Plot the marginal error against the iteration, for each of `gammas`."""
    costs, supply, demand = build_transport_problem(a, b)
    figure = style.make_figure(x="iteration", y="mass in the wrong row", height=340)
    for gamma in gammas:
        plans = islice(iterate_scaled_plans(costs, supply, demand, gamma), 2, 2 * N_ITER + 1, 2)
        errors = [np.abs(plan.sum(axis=1) - supply).sum() for plan in plans]
        figure.add_scatter(x=np.arange(N_ITER) + 1, y=errors, name=f"γ = {gamma}", mode="lines")
    figure.update_xaxes(type="log", tickvals=[1, 3, 10, 30, 100, 300])
    return figure.update_yaxes(type="log", range=[-4, 0.6], dtick=1, exponentformat="power")


def binning(diagram: FloatArray, size: int) -> go.Figure:
    """Plot `diagram` and its `size` × `size` histogram."""
    ticks = np.linspace(0, 1, size)
    births, deaths = np.rint(diagram * (size - 1)).astype(int).T
    counts = np.zeros((size, size))
    np.add.at(counts, (deaths, births), 1)
    panels = {
        f"{len(diagram)} points": add_points(make_diagram_axes(0, 1), diagram, 0, size=4),
        f"A {size} × {size} histogram": add_heatmap(
            make_diagram_axes(0, 1), counts, x=ticks, y=ticks
        ),
    }
    return combine_figures(panels, height=370)


def two_blurs(size: int, gamma: float) -> go.Figure:
    """Plot two point masses before and after convolution along each axis."""
    ticks = np.linspace(0, 1, size)
    kernel = np.exp(-((ticks[:, None] - ticks) ** 2) / gamma)
    image = np.zeros((size, size))
    image[[size // 7, size // 2], [size * 3 // 5, size * 5 // 6]] = 1
    steps = {"V": image, "kV": kernel @ image, "kVk": kernel @ image @ kernel}
    return combine_figures(
        {
            name: add_heatmap(make_diagram_axes(0, 1), step.T, x=ticks, y=ticks)
            for name, step in steps.items()
        }
    )


def bounds(gammas: Sequence[float], estimates: Sequence[Any], exact: float) -> go.Figure:
    """Plot the bounds in `estimates` against `gammas`, and the `exact` distance."""
    figure = style.make_figure(x="γ", y="distance", height=340)
    band = {"x": gammas, "mode": "lines+markers"}
    figure.add_scatter(y=[estimate.upper for estimate in estimates], name="upper bound", **band)
    fill_style = {"fill": "tonexty", "fillcolor": style.get_color(-1, 0.15)}
    figure.add_scatter(
        y=[estimate.lower for estimate in estimates], name="lower bound", **band, **fill_style
    )
    line = {"color": style.FOREGROUND_COLOR, "dash": "dash"}
    figure.add_scatter(x=gammas, y=[exact] * len(gammas), name="exact W₂", mode="lines", line=line)
    figure.update_xaxes(type="log", autorange="reversed", tickvals=gammas, exponentformat="none")
    return figure.update_layout(legend_traceorder="normal", yaxis_rangemode="tozero")
