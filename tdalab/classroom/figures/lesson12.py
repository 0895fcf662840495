"""Figures on k-means of diagrams."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from tdalab._utils.types import FloatArray, IntArray
from tdalab.classroom.figures import sketches
from tdalab.classroom.figures.panels import combine_figures
from tdalab.classroom.figures.sketches import add_points, make_diagram_axes

WHITE = 255


def patches_over_diagrams(
    patches: Sequence[FloatArray], diagrams: Sequence[FloatArray], names: Sequence[str]
) -> go.Figure:
    """Plot the grey images `patches` above their `diagrams`."""
    greys = {"colorscale": "gray", "zmin": 0, "zmax": WHITE, "showscale": False}
    panels = {
        name: sketches.make_hidden_axes().add_heatmap(z=patch[::-1], **greys)
        for name, patch in zip(names, patches, strict=True)
    }
    for name, diagram in zip(names, diagrams, strict=True):
        panels[f"dark spots of {name}"] = _plot_grey_level_diagram(diagram, 0)
    return combine_figures(panels, columns=len(names), height=270)


def centers(model: Any) -> go.Figure:
    """Plot the cluster centres of a fitted `DiagramKMeans`."""
    labeled_centers = enumerate(model.cluster_centers_)
    return combine_figures(
        {
            f"Centre of cluster {i}": _plot_grey_level_diagram(center, i)
            for i, center in labeled_centers
        }
    )


def _plot_grey_level_diagram(diagram: FloatArray, label: int) -> go.Figure:
    return add_points(make_diagram_axes(0, 210), diagram[np.isfinite(diagram[:, 1])], label, size=4)


def agreement(
    labellings: Mapping[str, IntArray], truth: IntArray, names: Sequence[str]
) -> go.Figure:
    """Plot the contingency table of `truth` against each of `labellings`."""
    panels = {}
    for title, labels in labellings.items():
        counts = np.zeros((len(names), labels.max() + 1))
        np.add.at(counts, (truth, labels), 1)
        clusters = [f"cluster {label}" for label in range(counts.shape[1])]
        panels[title] = sketches.plot_table(counts, list(names), clusters, digits=0)
    return combine_figures(panels, height=240, gap=0.12)
