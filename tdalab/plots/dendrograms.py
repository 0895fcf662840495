"""The merges of Algorithm 1 as a tree."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import plotly.graph_objects as go

from tdalab._utils.types import FloatArray, IntArray
from tdalab._utils.validation import validate_integer
from tdalab.clustering import Components
from tdalab.plots import style
from tdalab.plots.dendrogram_layout import DendrogramLayout, compute_dendrogram_layout

if TYPE_CHECKING:
    from tdalab.clustering import PersistenceClustering

_UNMERGED_LINE = {"color": style.FOREGROUND_COLOR, "width": 1.5, "dash": "dot"}


def dendrogram(
    source: PersistenceClustering | Components, *, max_branches: int = 60, title: str | None = None
) -> go.Figure:
    """Plot each component as a line from its birth to its death, where it joins an older one.

    Parameters
    ----------
    source : PersistenceClustering or Components
        A fitted model, or the result of `merge_components`. Branches have the colour of their
        cluster, and merges between different clusters are dotted.
    max_branches : int, default=60
        The number of components to draw, by decreasing persistence.
    title : str, optional
        The title of the figure.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> from tdalab import merge_components
    >>> dendrogram(merge_components([[0, 2], [2, 1]])).data[-1].y.tolist()
    [0.0, 1.0]
    """
    if isinstance(source, Components):
        tree, node_labels = source, source.labels
    elif hasattr(source, "hierarchy_"):
        tree, node_labels = source.hierarchy_, source.node_labels_
    else:
        raise TypeError("source must be a fitted PersistenceClustering, or Components.")
    layout = compute_dendrogram_layout(tree, validate_integer(max_branches, "max_branches"))
    caption = "components"
    if len(layout.nodes) < len(tree.diagram_nodes):
        caption = f"the {len(layout.nodes)} longest-lived of {len(tree.diagram_nodes):,} {caption}"
    figure = style.make_figure(title, caption, "filtration level", showlegend=False)
    figure.update_xaxes(showticklabels=False, showgrid=False)
    if len(layout.nodes):
        bars = tree.diagram[: len(layout.nodes)]
        _add_branches(figure, layout, bars, node_labels[layout.nodes])
    return figure


def _add_branches(
    figure: go.Figure, layout: DendrogramLayout, bars: FloatArray, labels: IntArray
) -> None:
    births, deaths = bars.T
    finite = bars[np.isfinite(bars)]
    heights = np.minimum(deaths, finite.max() + 0.08 * (np.ptp(finite) or 1))
    x = np.argsort(layout.order)
    bottoms, tops = np.column_stack([x, births]), np.column_stack([x, heights])
    junctions = np.column_stack([x[layout.parents], heights])
    for label in np.unique(labels).tolist():
        selected = labels == label
        has_parent = selected & (layout.parents >= 0)
        is_merged = has_parent & selected[layout.parents]
        is_unmerged = has_parent & ~is_merged
        color = style.get_color(label)
        starts = np.vstack([bottoms[selected], tops[is_merged]])
        ends = np.vstack([tops[selected], junctions[is_merged]])
        _add_segments(figure, starts, ends, {"color": color, "width": 2})
        if is_unmerged.any():
            _add_segments(figure, tops[is_unmerged], junctions[is_unmerged], _UNMERGED_LINE)
        figure.add_scatter(
            x=x[selected],
            y=style.downcast_coordinates(births[selected]),
            mode="markers",
            marker={"color": color, "symbol": style.get_symbol(label), "size": 7},
            text=[
                f"node {node}, label {label}<br>persistence {death - birth:.3g}"
                for node, (birth, death) in zip(layout.nodes[selected], bars[selected], strict=True)
            ],
            hoverinfo="text",
        )


def _add_segments(figure: go.Figure, starts: FloatArray, ends: FloatArray, line: dict) -> None:
    x, y = style.join_segments(starts, ends)
    figure.add_scatter(x=x, y=y, mode="lines", line=line, hoverinfo="skip")
