"""Figures on filtrations and their diagrams."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go

import tdalab as td
from tdalab._utils.types import FloatArray
from tdalab.classroom.figures import unions
from tdalab.classroom.figures.panels import combine_figures
from tdalab.classroom.figures.sketches import add_label, add_line, add_points, make_diagram_axes
from tdalab.plots import style


def floods(x: FloatArray, f: FloatArray, levels: Sequence[float]) -> go.Figure:
    """Plot the sublevel set of the values `f` at `x`, for each of `levels`."""
    panels = {}
    for level in levels:
        panel = add_line(style.make_figure(x="x"), np.column_stack([x, f]))
        polygon = np.column_stack(
            [np.r_[x, x[::-1]], np.r_[np.minimum(f, level), [level] * len(x)]]
        )
        fill_style = {"fill": "toself", "fillcolor": style.get_color(0, 0.45), "line_width": 0}
        panel.add_scatter(
            x=polygon[:, 0], y=polygon[:, 1], mode="lines", showlegend=False, **fill_style
        )
        component_count = int(np.sum(np.diff(np.r_[0, f <= level]) == 1))
        panels[f"t = {level:g}: {component_count} lake{'s' * (component_count != 1)}"] = panel
    return combine_figures(panels, height=260, gap=0.04)


def bars_and_points(diagram: FloatArray) -> go.Figure:
    """Plot `diagram` as a barcode and as a persistence diagram."""
    panels = {"The barcode": td.plots.barcode(diagram), "The diagram": td.plots.diagram(diagram)}
    return combine_figures(panels, height=360).update_layout(showlegend=False)


def nerves(X: FloatArray, radii: Sequence[float]) -> go.Figure:
    """Plot the union of balls around `X` and its Čech complex, at each of `radii`."""
    balls, panels = td.PowerFunction(X, np.zeros(len(X))), {}
    for radius in radii:
        panel = unions.add_pieces(unions.make_plane_axes(X, 0.24), balls, radius**2)
        nerve = td.power.cech_complex(balls, radius**2)
        for simplex, _ in nerve.get_simplices():
            if len(simplex) == 3:
                unions.add_triangle(panel, X[simplex])
        panels[f"r = {radius:g}"] = unions.add_nerve(panel, balls, radius**2)
    return unions.combine_without_axes(panels, height=300)


def small_complex() -> go.Figure:
    """Plot a complex with four vertices, five edges and one filled triangle."""
    corners = np.array([[0.0, 0], [1, -0.7], [1, 0.7], [2, 0]])
    figure = unions.add_triangle(unions.make_plane_axes(corners, 0.12), corners[:3])
    unions.add_edges(figure, corners[[[0, 1], [0, 2], [1, 2], [1, 3], [2, 3]]])
    add_points(figure, corners, 0, size=26)
    for index, corner in enumerate(corners):
        add_label(figure, corner, str(index), font_color="white")
    return figure.update_layout(height=230, margin={"t": 10, "b": 10})


def stability(x: FloatArray, f: FloatArray, g: FloatArray) -> go.Figure:
    """Plot `f` and `g`, and the regions to which stability confines the diagram of `g`."""
    error = np.abs(f - g).max()
    exact, noisy = (td.diagrams.function_diagram(values)[1:] for values in (f, g))
    low, high = g.min(), exact.max() + 2 * error
    diagram = make_diagram_axes(low, high)
    fill_style = {"fill": "toself", "fillcolor": style.get_color(0, 0.15), "line_width": 0}
    boxes = exact[:, None] + error * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    band = np.array([[low, low], [high, high], [high, high + 2 * error], [low, low + 2 * error]])
    for region in [*boxes, band]:
        diagram.add_scatter(
            x=region[:, 0], y=region[:, 1], mode="lines", showlegend=False, **fill_style
        )
    add_points(add_points(diagram, exact, 0, "f"), noisy, 1, "g", size=6)
    functions = unions.curves(x, {"f": f, "g": g}, "x", "height")
    functions.data = functions.data[::-1]
    panels = {"Two close functions": functions, "Their finite bars": diagram}
    return combine_figures(panels, height=400)


def clouds_and_loops(
    clouds: Mapping[str, FloatArray], loops: Mapping[str, FloatArray]
) -> go.Figure:
    """Plot each of `clouds`, and their diagrams `loops` on common axes."""
    frame, diagram, panels = np.vstack(list(clouds.values())), make_diagram_axes(0, 1.1), {}
    for label, (name, X) in enumerate(clouds.items()):
        panels[name] = add_points(unions.make_plane_axes(frame), X, label, size=5)
        add_points(diagram, loops[name], label, size=8, opacity=0.8)
    return combine_figures(panels | {"their loops": diagram}, height=280, gap=0.07)
