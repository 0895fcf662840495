"""Figures on k-means and single linkage."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go
from scipy.cluster.hierarchy import linkage

from tdalab._utils.types import FloatArray, IntArray
from tdalab.classroom.figures import unions
from tdalab.classroom.figures.sketches import add_line, add_points
from tdalab.classroom.figures.unions import clusterings
from tdalab.plots import style
from tdalab.power import PowerFunction

__all__ = ["clusterings", "component_counts", "two_means", "unions_of_balls"]

COLORED_COMPONENT_COUNT = 3


def two_means(X: FloatArray, truth: IntArray, labels: IntArray, centers: FloatArray) -> go.Figure:
    """Plot `X` coloured by `truth`, and by k-means `labels` with the bisector of two `centers`."""
    predicted = unions.add_cloud(unions.make_plane_axes(X), X, labels, size=5)
    along = (centers[1] - centers[0])[::-1] * [1, -1]
    add_line(predicted, centers.mean(axis=0) + np.outer([-2, 2], along), dash="dash")
    add_points(predicted, centers, 4, symbol="star", size=16)
    expected = unions.add_cloud(unions.make_plane_axes(X), X, truth, size=5)
    return unions.combine_without_axes(
        {"What you see": expected, "What k-means finds": predicted}, height=360
    )


def unions_of_balls(
    X: FloatArray, radii: Sequence[float], marked: FloatArray | None = None
) -> go.Figure:
    """Plot the union of balls around `X` at each of `radii`, colouring the largest components."""
    balls, panels = PowerFunction(X, np.zeros(len(X))), {}
    for radius in radii:
        labels = unions.label_components(balls, radius**2)
        ranks = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))
        colors = np.where(ranks < COLORED_COMPONENT_COUNT, ranks, -1)[labels]
        panel = unions.add_union(unions.make_plane_axes(X, 0.12), balls, radius**2, colors)
        unions.add_cloud(panel, X, size=2)
        if marked is not None:
            add_points(panel, marked, 4, symbol="star", size=13)
        panels[f"r = {radius:g}: {len(ranks)} component{'s' * (len(ranks) > 1)}"] = panel
    return unions.combine_without_axes(panels, height=320 if len(radii) > 2 else 400)


def component_counts(clouds: Mapping[str, FloatArray], largest_radius: float) -> go.Figure:
    """Plot the number of components of each of `clouds` against the radius."""
    radii = np.linspace(0, largest_radius, 800)
    counts = {
        name: len(X) - np.searchsorted(linkage(X, "single")[:, 2] / 2, radii, side="right")
        for name, X in clouds.items()
    }
    figure = unions.curves(radii, counts, "radius r", "number of components")
    figure.add_hline(2, line={"color": style.FOREGROUND_COLOR, "width": 1, "dash": "dot"})
    return figure.update_yaxes(type="log", tickvals=[1, 2, 5, 10, 20, 50, 100, 200])
