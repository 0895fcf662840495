"""Figures on landscapes, persistence images and cross-validation."""

from collections.abc import Mapping, Sequence
from typing import Any

import ipywidgets
import numpy as np
import plotly.graph_objects as go
from gudhi.representations import Landscape

import tdalab as td
from tdalab._utils.types import FloatArray
from tdalab.classroom.figures.panels import combine_figures
from tdalab.classroom.figures.sketches import (
    add_heatmap,
    add_line,
    add_points,
    make_diagram_axes,
    make_hidden_axes,
)
from tdalab.plots import style

LANDSCAPE_RESOLUTION = 401
SVG_WIDTH, SVG_HEIGHT = 200, 90


def plot_tiles(tiles: Sequence[FloatArray], names: Sequence[str]) -> go.Figure:
    """Plot the grey images `tiles` in a row."""
    panels = {
        name: make_hidden_axes().add_heatmap(z=tile[::-1], colorscale="gray", showscale=False)
        for name, tile in zip(names, tiles, strict=True)
    }
    return combine_figures(panels, height=260)


def _sample_landscapes(diagram: FloatArray, count: int, low: float, high: float) -> FloatArray:
    """Return `count` landscapes on a regular grid from `low` to `high`, without gudhi's √2."""
    landscape = Landscape(count, LANDSCAPE_RESOLUTION, sample_range=[low, high])
    return landscape(diagram).reshape(count, -1) / np.sqrt(2)


def plot_landscape_construction(diagram: FloatArray) -> go.Figure:
    """Plot `diagram`, the tent of each of its bars, and its landscapes."""
    high = diagram.max() + 1
    grid = np.linspace(0, high, LANDSCAPE_RESOLUTION)
    tents, landscapes = (
        style.make_figure(x="t", xaxis_range=[0, high], yaxis_range=[0, high / 2]) for _ in range(2)
    )
    for birth, death in diagram:
        apex = ((birth + death) / 2, (death - birth) / 2)
        add_points(add_line(tents, [(birth, 0), apex, (death, 0)]), apex, -1)
    for k, values in enumerate(_sample_landscapes(diagram, len(diagram), 0, high)):
        line = {"color": style.get_color(k), "width": 3}
        landscapes.add_scatter(x=grid, y=values, line=line, name=f"λ<sub>{k + 1}</sub>")
    points = add_points(make_diagram_axes(0, high), diagram, -1)
    return combine_figures({"Diagram": points, "Tents": tents, "Landscapes": landscapes})


class LandscapeComparison(ipywidgets.HBox):
    """An editor of two diagrams, beside their first three landscapes, which follow each edit.

    Parameters
    ----------
    a, b : array-like of shape (n, 2) and (m, 2)
        The initial diagrams, with finite points only.

    Attributes
    ----------
    matching : tdalab.widgets.Matching
        The editor.
    """

    def __init__(self, a: Any, b: Any) -> None:
        self.matching = td.widgets.Matching(a, b, order=np.inf, ground=np.inf)
        self.matching.layout.flex = "3 1 0"
        self.matching.layout.min_width = "0"
        self._plots = ipywidgets.HTML(layout={"flex": "1 1 0", "margin": "2em 0 0 1em"})
        super().__init__([self.matching, self._plots])
        self.matching.observe(self._draw_landscapes, ["a", "b"])
        self._draw_landscapes()

    def __repr__(self) -> str:
        return f"LandscapeComparison({self.matching!r})"

    def _draw_landscapes(self, _change: Any = None) -> None:
        a, b = (x[np.isfinite(x).all(axis=1)] for x in (self.matching.a, self.matching.b))
        low, high = np.min([*a.flat, *b.flat, 0]), np.max([*a.flat, *b.flat, 1])
        pairs = np.stack([_sample_landscapes(x, 3, low, high) for x in (a, b)], axis=1)
        plots = [
            f"<div style='margin-bottom: 1em'>λ<sub>{k}</sub>: largest gap"
            f" {np.ptp(pair, axis=0).max():.1f}{_format_svg(pair / (high - low) * 2)}</div>"
            for k, pair in enumerate(pairs, start=1)
        ]
        self._plots.value = "".join(plots)


def _format_svg(curves: FloatArray) -> str:
    """Return an SVG plot of two `curves` with values in [0, 1]. The second is dashed."""
    x = np.linspace(0, SVG_WIDTH, curves.shape[1])
    polylines = []
    for label, (curve, dashes) in enumerate(zip(curves, ("none", "6 4"), strict=True)):
        y = (SVG_HEIGHT - 2) * (1 - curve)
        points = " ".join(f"{u:.1f},{v:.1f}" for u, v in zip(x, y, strict=True))
        polylines.append(
            f"<polyline points='{points}' stroke='{style.get_color(label)}'"
            f" stroke-dasharray='{dashes}' vector-effect='non-scaling-stroke'/>"
        )
    return (
        f"<svg viewBox='0 0 {SVG_WIDTH} {SVG_HEIGHT}' width='100%' height='{SVG_HEIGHT}'"
        " preserveAspectRatio='none' fill='none' stroke-width='2' style='display: block'>"
        f"{''.join(polylines)}</svg>"
    )


def plot_images(images: FloatArray, names: Sequence[str], bounds: Sequence[float]) -> go.Figure:
    """Plot flattened square persistence `images` on one colour scale. `bounds` is `im_range`."""
    side = round(np.sqrt(images.shape[1]))
    left, right, bottom, top = bounds
    axes = {"x": np.linspace(left, right, side), "y": np.linspace(bottom, top, side)}
    panels = {}
    for name, image in zip(names, images, strict=True):
        panel = style.make_figure(x="birth", y="persistence")
        panels[name] = add_heatmap(panel, image.reshape(side, side), zmax=images.max(), **axes)
    return combine_figures(panels, height=300)


def plot_scores(baselines: Mapping[str, FloatArray], scores: Mapping[str, FloatArray]) -> go.Figure:
    """Plot the accuracy of each method on each fold, and its mean. `baselines` are grey."""
    methods = {**baselines, **scores}
    figure = style.make_figure(
        x="accuracy (dots: the four folds; diamond: their mean)",
        height=120 + 32 * len(methods),
        showlegend=False,
    )
    for name, accuracies in methods.items():
        label, mean = (-1 if name in baselines else 0), np.mean(accuracies)
        dots = {"color": style.get_color(label, 0.45), "size": 8}
        row = f"{name}: {mean:.0%}"
        figure.add_scatter(x=accuracies, y=[row] * len(accuracies), mode="markers", marker=dots)
        diamond = {"color": style.get_color(label), "size": 13, "symbol": "diamond"}
        figure.add_scatter(x=[mean], y=[row], mode="markers", marker=diamond)
    return figure.update_xaxes(range=[0.3, 1.02], tickformat=".0%").update_yaxes(
        autorange="reversed"
    )
