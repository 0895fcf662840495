"""Figures on time series, distance matrices and meshes."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go

from tdalab._utils.types import FloatArray
from tdalab.classroom.figures.panels import combine_figures
from tdalab.classroom.figures.sketches import add_line, add_points, make_diagram_axes, plot_table
from tdalab.datasets import Mesh
from tdalab.plots import style


def plot_temperatures(years: FloatArray, temperatures: FloatArray) -> go.Figure:
    """Plot `temperatures` in °C against `years`."""
    figure = style.make_figure(x="year", y="temperature (°C)", height=280)
    points = np.column_stack([years, temperatures])
    return add_line(figure, points, color=style.get_color(0), width=1.5)


def plot_distance_matrix(distances: FloatArray, names: list[str], loops: FloatArray) -> go.Figure:
    """Plot the integer matrix `distances` between `names`, beside its diagram `loops`."""
    table = plot_table(distances, names, names, digits=0)
    panels = {
        "Notes that change": table.update_xaxes(dtick=1, tickangle=0).update_yaxes(dtick=1),
        "Loops": add_points(make_diagram_axes(0, distances.max() / 2), loops, 0),
    }
    return combine_figures(panels, height=400, gap=0.1)


def plot_meshes(
    meshes: Sequence[Mesh], names: Sequence[str], values: Sequence[FloatArray] | None = None
) -> go.Figure:
    """Plot `meshes` in a row, each coloured by its vertex `values` if they are given."""
    figure = style.make_figure(height=320, margin={"l": 0, "r": 0, "b": 0})
    specs = [[{"type": "scene"} for _ in meshes]]
    figure.set_subplots(1, len(meshes), specs=specs, subplot_titles=names, horizontal_spacing=0)
    for index, mesh in enumerate(meshes):
        centered = mesh.vertices - mesh.vertices.mean(axis=0)
        x, y, z = style.downcast_coordinates(centered).T
        i, j, k = mesh.triangles.T
        surface = go.Mesh3d(x=x, y=y, z=z, i=i, j=j, k=k, flatshading=True, hoverinfo="skip")
        if values is None:
            surface.color = style.get_color(index)
        else:
            surface.update(intensity=values[index], colorscale="Viridis", showscale=False)
        figure.add_trace(surface, 1, index + 1)
        # The camera nearly faces the two principal axes, so that few limbs are hidden.
        right, up, normal = np.linalg.svd(centered, full_matrices=False)[2]
        eye = normal + 0.5 * up + 0.3 * right
        camera = {"eye": _name_coordinates(eye), "up": _name_coordinates(up)}
        figure.update_scenes(camera=camera, row=1, col=index + 1)
    radius = max(np.abs(mesh.vertices).max() for mesh in meshes) * 1.1
    axis = {"visible": False, "range": [-radius, radius]}
    return figure.update_scenes(xaxis=axis, yaxis=axis, zaxis=axis, aspectmode="cube")


def _name_coordinates(vector: FloatArray) -> dict[str, float]:
    return dict(zip("xyz", vector.tolist(), strict=True))


def plot_barcodes(diagrams: Mapping[str, FloatArray], bar_count: int = 8) -> go.Figure:
    """Plot the `bar_count` longest bars of each of `diagrams`. An infinite bar ends in an arrow."""
    values = np.concatenate(list(diagrams.values()))
    low, high = values.min() - 0.2, values[np.isfinite(values)].max() + 0.5
    panels = {}
    for label, (name, diagram) in enumerate(diagrams.items()):
        panel = style.make_figure(x="level", xaxis_range=[low, high + 0.2])
        panel.update_yaxes(visible=False, range=[bar_count, -1])
        longest = diagram[np.argsort(diagram[:, 0] - diagram[:, 1])[:bar_count]]
        for row, (birth, death) in enumerate(longest):
            ends = [(birth, row), (min(death, high), row)]
            add_line(panel, ends, color=style.get_color(label), width=5)
            if np.isinf(death):
                add_points(panel, ends[1], label, symbol="triangle-right", size=13)
        panels[name] = panel
    return combine_figures(panels, height=260)
