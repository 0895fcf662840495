"""Figures on the meeting of ellipses."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

import tdalab as td
from tdalab._utils.types import FloatArray
from tdalab.classroom.figures import unions
from tdalab.classroom.figures.sketches import add_label, add_points
from tdalab.plots import style
from tdalab.power import PowerFunction


def _compute_bounding_points(function: PowerFunction, level: float) -> FloatArray:
    variances = np.diagonal(np.asarray(function.as_ellipsoids().covariances), axis1=1, axis2=2)
    extent = np.sqrt(variances * (level - function.weights)[:, None])
    return np.vstack([function.centers - extent, function.centers + extent])


def _plot_pieces(function: PowerFunction, level: float, max_level: float) -> go.Figure:
    figure = unions.make_plane_axes(_compute_bounding_points(function, max_level))
    unions.add_pieces(figure, function, level, range(len(function)))
    return unions.add_cloud(figure, function.centers, np.arange(len(function)), size=7)


def _plot_contact(function: PowerFunction) -> go.Figure:
    meeting = function.meeting(0, 1)
    figure = _plot_pieces(function, meeting.time, meeting.time)
    return add_points(figure, meeting.point, 4, symbol="star", size=13)


def growth(function: PowerFunction, levels: Sequence[float]) -> go.Figure:
    """Plot the two ellipses of `function` at each of `levels`."""
    panels = {f"t = {level:.2f}": _plot_pieces(function, level, max(levels)) for level in levels}
    for panel in panels.values():
        unions.add_edges(panel, function.centers[None], dash="dot", width=1)
    return unions.combine_without_axes(panels, height=260)


def mahalanobis(covariance: FloatArray, points: FloatArray) -> go.Figure:
    """Plot level sets of the norm of `covariance`, and the norms of `points`."""
    norm = PowerFunction([[0, 0]], [0], [covariance])
    figure = unions.make_plane_axes(_compute_bounding_points(norm, 9))
    for radius in (1, 2, 3):
        unions.add_pieces(figure, norm, radius**2)
    for point, value in zip(points, np.sqrt(norm(points)), strict=True):
        unions.add_edges(figure, np.array([[[0, 0], point]]), color=style.get_color(4))
        add_label(add_points(figure, point, 4), point, f"<b>{value:.1f}</b>", yshift=16)
    return figure.update_layout(height=320, margin={"t": 10, "b": 10})


def straightening(pair: PowerFunction) -> go.Figure:
    """Plot the changes of coordinates of Proposition 1, for a `pair` with the elder first."""
    shapes = np.asarray(pair.covariances)
    whitening = np.linalg.inv(np.linalg.cholesky(shapes[0]))
    rotation = np.linalg.eigh(whitening @ shapes[1] @ whitening.T)[1].T
    # Order and orient the eigenvectors so that the rotation is smallest.
    rotation = rotation[np.abs(rotation).argmax(axis=0)]
    rotation *= np.sign(rotation.diagonal())[:, None]
    steps = {
        "As given": np.eye(2),
        "1. Make the elder round": whitening,
        "2. Turn": rotation @ whitening,
    }
    panels = {
        name: _plot_contact(PowerFunction(pair.centers @ A.T, pair.weights, A @ shapes @ A.T))
        for name, A in steps.items()
    }
    return unions.combine_without_axes(panels, height=300)


def tangency(pair: PowerFunction) -> go.Figure:
    """Plot the gradients of the two pieces of `pair` at their point of contact."""
    figure, point = _plot_contact(pair), pair.meeting(0, 1).point
    for label, shape in enumerate(np.asarray(pair.covariances)):
        gradient = np.linalg.solve(shape, point - pair.centers[label])
        x, y = point + gradient / np.linalg.norm(gradient)
        tail = {"ax": point[0], "ay": point[1], "axref": "x", "ayref": "y"}
        arrow = {"arrowhead": 2, "arrowwidth": 2.5, "arrowcolor": style.get_color(label)}
        figure.add_annotation(x=x, y=y, text="", **tail, **arrow)
    return figure.update_layout(height=320, margin={"t": 10, "b": 10})


def equation(meeting: td.power.Meeting) -> go.Figure:
    """Plot both sides of equation (2) for `meeting`, and its root."""
    roots = np.linspace(0, 1.1 * np.sqrt(meeting.eigenvalues.max()), 300)
    sides = {"left side": meeting.equation(roots), "right side": 0 * roots + meeting.gap}
    figure = unions.curves(roots, sides, "λ", "")
    return add_points(figure, [meeting.root, meeting.gap], 4, "the root", symbol="star", size=14)


def cech_and_rips(function: PowerFunction, level: float) -> go.Figure:
    """Plot the three pieces of `function` at `level`, with their Čech and Rips complexes."""
    complexes: dict[str, Callable[..., Any]] = {
        "Čech": td.power.cech_complex,
        "Rips": td.power.rips_complex,
    }
    panels = {"The sublevel set": _plot_pieces(function, level, level)}
    for name, build in complexes.items():
        panel = unions.make_plane_axes(_compute_bounding_points(function, level))
        if build(function, max_level=level).find([0, 1, 2]):
            unions.add_triangle(panel, function.centers)
        panels[f"Its {name} complex"] = unions.add_nerve(panel, function, level)
    return unions.combine_without_axes(panels, height=300)
