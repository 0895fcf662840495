"""Figures on boundary matrices, cycles, and alpha and cubical complexes."""

from collections.abc import Iterable, Mapping, Sequence
from string import ascii_lowercase

import numpy as np
import plotly.graph_objects as go
from gudhi import AlphaComplex, SimplexTree
from numpy.typing import ArrayLike

import tdalab as td
from tdalab._utils.types import FloatArray, IntArray
from tdalab.classroom.figures import unions
from tdalab.classroom.figures.panels import combine_figures
from tdalab.classroom.figures.sketches import add_heatmap, add_label, add_points, make_diagram_axes
from tdalab.plots import style

CYCLE_LABEL = 4
# An orthographic view from 25 degrees above the horizontal plane.
PROJECTION = np.array([[1, 0, 0], [0, np.sin(np.radians(25)), np.cos(np.radians(25))]])


def _name_simplex(simplex: Iterable[int]) -> str:
    return "".join(ascii_lowercase[vertex] for vertex in simplex)


def _add_complex(figure: go.Figure, X: FloatArray, tree: SimplexTree, radius: float) -> go.Figure:
    simplices = [simplex for simplex, value in tree.get_simplices() if value <= radius**2]
    if triangles := [X[[*simplex, simplex[0]]] for simplex in simplices if len(simplex) == 3]:
        gap = np.full((1, 2), np.nan)
        unions.add_triangle(figure, np.vstack([np.vstack([corners, gap]) for corners in triangles]))
    edges = np.array([simplex for simplex in simplices if len(simplex) == 2], np.int64)
    unions.add_edges(figure, X[edges.reshape(-1, 2)], width=1.5 if len(X) < 10 else 0.7)
    return unions.add_cloud(figure, X, size=6 if len(X) < 10 else 4)


def plot_filtration(X: FloatArray, radii: Sequence[float]) -> go.Figure:
    """Plot the alpha complex of a few points `X` at each of `radii`, with its number of loops."""
    tree, loops, panels = (
        AlphaComplex(X).create_simplex_tree(),
        td.diagrams.point_cloud_diagram(X),
        {},
    )
    for radius in radii:
        panel = _add_complex(unions.make_plane_axes(X, 0.16), X, tree, radius)
        for vertex, outward in enumerate(np.sign(X - X.mean(axis=0))):
            x_shift, y_shift = 9 * outward
            add_label(panel, X[vertex], _name_simplex([vertex]), xshift=x_shift, yshift=y_shift)
        count = np.sum((loops[:, 0] <= radius) & (radius < loops[:, 1]))
        panels[f"r = {radius:g}: β₁ = {count}"] = panel
    return unions.combine_without_axes(panels, height=220)


def plot_barcodes(diagrams: Mapping[str, ArrayLike]) -> go.Figure:
    """Plot each of `diagrams` as a barcode of the radius."""
    panels = {
        name: td.plots.barcode(diagram).update_xaxes(title_text="radius")
        for name, diagram in diagrams.items()
    }
    return combine_figures(panels, height=200).update_layout(showlegend=False)


def plot_matrices(
    matrices: Mapping[str, IntArray], simplices: Sequence[Sequence[int]]
) -> go.Figure:
    """Plot each of `matrices`, with the names of `simplices` and a dot at each lowest 1."""
    ticks = {"tickvals": np.arange(len(simplices)), "ticktext": list(map(_name_simplex, simplices))}
    axis = {**ticks, "showgrid": False, "showline": False, "constrain": "domain"}
    limits, panels = [-0.5, len(simplices) - 0.5], {}
    for name, matrix in matrices.items():
        panel = style.make_figure().update_xaxes(range=limits, tickangle=-90, **axis)
        panel.update_yaxes(range=limits[::-1], scaleanchor="x", **axis)
        add_heatmap(panel, np.maximum(matrix, 0.07), zmax=1, xgap=2, ygap=2, hoverinfo="skip")
        lows = [
            (j, np.flatnonzero(column)[-1]) for j, column in enumerate(matrix.T) if column.any()
        ]
        panels[name] = add_points(panel, lows, 0, color="white", size=8)
    return combine_figures(panels, height=370)


def plot_cycles(X: FloatArray, cycles: Mapping[str, IntArray], radius: float) -> go.Figure:
    """Plot each of `cycles`, an (m, 2) array of edges, on the alpha complex of `X` at `radius`."""
    tree, line = AlphaComplex(X).create_simplex_tree(), {"color": style.get_color(CYCLE_LABEL)}
    panels = {
        name: unions.add_edges(
            _add_complex(unions.make_plane_axes(X), X, tree, radius), X[edges], width=4, **line
        )
        for name, edges in cycles.items()
    }
    return unions.combine_without_axes(panels, height=300)


def plot_cech_and_alpha(X: FloatArray, radius: float) -> go.Figure:
    """Plot the balls of `radius` around `X`, whole and clipped, with the two nerves."""
    balls = td.PowerFunction(X, np.zeros(len(X)))
    frame = np.vstack([X - radius, X + radius])
    cells = unions.make_plane_axes(frame, 0.02)
    angles = np.linspace(0, 2 * np.pi, 240)
    directions = np.column_stack([np.cos(angles), np.sin(angles)])
    for index, center in enumerate(X):
        offsets = np.delete(X, index, axis=0) - center
        # Along a unit direction u, the bisector of an offset v is at |v|² / (2 u·v).
        inverse_reaches = (2 * directions @ offsets.T / np.sum(offsets**2, axis=1)).max(axis=1)
        x, y = (center + directions / np.maximum(inverse_reaches, 1 / radius)[:, None]).T
        line = {"color": style.get_color(0), "width": 1}
        fill_style = {"fill": "toself", "fillcolor": style.get_color(0, 0.2), "line": line}
        cells.add_scatter(x=x, y=y, mode="lines", showlegend=False, hoverinfo="skip", **fill_style)
    trees = {
        "The Čech complex": td.power.cech_complex(balls, radius**2),
        "The alpha complex": AlphaComplex(X).create_simplex_tree(),
    }
    cech, alpha = (
        (name, _add_complex(unions.make_plane_axes(frame, 0.02), X, tree, radius))
        for name, tree in trees.items()
    )
    panels = dict([cech, ("The balls, clipped", unions.add_cloud(cells, X)), alpha])
    return unions.combine_without_axes(panels, height=320)


def plot_sublevel_images(image: FloatArray, levels: Sequence[float]) -> go.Figure:
    """Plot `image` in grey, and its pixels that are at most each of `levels`."""

    def make_image_axes() -> go.Figure:
        height, width = image.shape
        figure = unions.make_plane_axes([(-0.5, -0.5), (width - 0.5, height - 0.5)], 0)
        return figure.update_yaxes(range=[height - 0.5, -0.5])

    panels = {
        "The image": make_image_axes().add_heatmap(z=image, colorscale="gray", showscale=False)
    }
    for level in levels:
        mask = np.where(image <= level, 1, 0.07)
        panels[f"t = {level:g}"] = add_heatmap(make_image_axes(), mask, zmax=1, hoverinfo="skip")
    return unions.combine_without_axes(panels, height=200)


def plot_surfaces(clouds: Mapping[str, FloatArray]) -> go.Figure:
    """Plot each of the 3-D `clouds`, beside its diagrams in degrees 1 and 2."""
    panels = {}
    for name, X in clouds.items():
        view, depths = X @ PROJECTION.T, X @ np.cross(*PROJECTION)
        sizes = 1.5 + 3 * (depths - depths.min()) / np.ptp(depths)
        panels[name] = add_points(unions.make_plane_axes(view), view, -1, size=sizes, line_width=0)
        loops, voids = (td.diagrams.point_cloud_diagram(X, degree) for degree in (1, 2))
        diagram = make_diagram_axes(0, 1.1 * np.vstack([loops, voids]).max())
        add_points(diagram, loops, 0, "loops", size=7)
        panels[f"{name}'s diagrams"] = add_points(
            diagram, voids, 1, "voids", size=8, symbol="diamond"
        )
    return combine_figures(panels, height=310, gap=0.07).update_layout(margin_l=5)
