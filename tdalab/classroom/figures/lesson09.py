"""Figures on distances between diagrams."""

from collections.abc import Mapping

import numpy as np
import plotly.graph_objects as go

import tdalab as td
from tdalab._utils.types import FloatArray
from tdalab.classroom.exercises.transport import build_transport_problem
from tdalab.classroom.figures import sketches
from tdalab.classroom.figures.panels import combine_figures
from tdalab.classroom.figures.sketches import add_label, add_line, add_points, make_diagram_axes
from tdalab.plots import style

Pairs = list[tuple[int, int]]


def projection() -> go.Figure:
    """Illustrate the projection of a long bar and a short bar onto the diagonal."""
    figure, long, short = make_diagram_axes(0, 10), np.array([2.0, 8.0]), np.array([7.5, 8.5])
    for point in (long, short):
        add_line(figure, [point, sketches.project_onto_diagonal(point)], dash="dot")
        add_points(
            add_points(figure, point, 0),
            sketches.project_onto_diagonal(point),
            0,
            symbol="circle-open",
        )
    add_label(figure, long, "x = (b, d)", yshift=18)
    add_label(figure, sketches.project_onto_diagonal(long), "π(x)", xshift=18, yshift=-14)
    add_label(figure, short, "a crumb", yshift=18)
    return add_label(figure, (1, 1), "Δ", xshift=14, yshift=-8).update_layout(height=360)


def matchings(a: FloatArray, b: FloatArray, choices: Mapping[str, Pairs]) -> go.Figure:
    """Plot each partial matching in `choices` between `a` and `b`, with its cost."""
    costs, panels = build_transport_problem(a, b)[0], {}
    for name, pairs in choices.items():
        plan = _make_plan(a, b, pairs)
        panels[f"{name}: {np.sum(plan * costs):.2f}"] = sketches.plot_transport(a, b, plan, 9)
    return combine_figures(panels, height=350)


def two_functions(t: FloatArray, f: FloatArray, g: FloatArray) -> go.Figure:
    """Plot `f` and `g` against `t`, and the optimal matching of their diagrams."""
    curves = style.make_figure(x="t", y="value")
    add_line(curves, np.column_stack([t, g]), color=style.get_color(1), width=1.5)
    add_line(curves, np.column_stack([t, f]), color=style.get_color(0))
    matching = td.plots.matching(
        td.diagrams.function_diagram(f),
        td.diagrams.function_diagram(g),
        names=("f", "f with a ripple"),
    )
    return combine_figures({"Two functions": curves, "Their diagrams": matching}, height=400)


def transport_tables(a: FloatArray, b: FloatArray) -> go.Figure:
    """Plot the cost matrix and the optimal plan between diagrams `a` and `b`."""
    costs, supply, demand = build_transport_problem(a, b)
    rows, columns = sketches.get_site_names("a", a), sketches.get_site_names("b", b)
    supply_labels = [f"{name} has {mass:g}" for name, mass in zip(rows, supply, strict=True)]
    demand_labels = [f"{name} takes {mass:g}" for name, mass in zip(columns, demand, strict=True)]
    plan = _make_plan(a, b, [(i, j) for i, j in td.match(a, b).pairs if min(i, j) >= 0])
    panels = {
        "The costs C": sketches.plot_table(costs, rows, columns, digits=2),
        "The best plan P": sketches.plot_table(plan, supply_labels, demand_labels, digits=0),
    }
    return combine_figures(panels, height=280, gap=0.16)


def _make_plan(a: FloatArray, b: FloatArray, pairs: Pairs) -> FloatArray:
    plan = np.zeros((len(a) + 1, len(b) + 1))
    for i, j in pairs:
        plan[i, j] = 1
    plan[:-1, -1], plan[-1, :-1] = 1 - plan[:-1].sum(axis=1), 1 - plan[:, :-1].sum(axis=0)
    plan[-1, -1] = len(pairs)
    return plan
