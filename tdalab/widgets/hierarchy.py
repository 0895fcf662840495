"""The parts of a fitted clustering that the explorer draws, reduced to a bounded size."""

from typing import TYPE_CHECKING

import numpy as np

from tdalab._utils.types import FloatArray, IntArray
from tdalab.clustering import Components
from tdalab.plots.dendrogram_layout import compute_dendrogram_layout, find_nearest_ancestors
from tdalab.widgets.base import TraitValues
from tdalab.widgets.geometry import compute_limits, compute_outlines

if TYPE_CHECKING:
    from tdalab.clustering import PersistenceClustering

MAX_BARS = 400
MAX_BRANCHES = 40
MAX_SHAPES = 400
MAX_ALTERNATIVE_COUNTS = 2
MAX_CURVE_POINTS = 400


def encode_hierarchy(
    hierarchy: Components, cells: IntArray, values: FloatArray, rows: IntArray
) -> TraitValues:
    """Return the data that depends on neither Stop nor the outlier level, for the points `rows`.

    Only the `MAX_BARS` longest bars are sent. A point belongs to its nearest ancestor among them.
    """
    nodes = hierarchy.diagram_nodes[:MAX_BARS]
    bars = np.column_stack([hierarchy.births[nodes], hierarchy.deaths[nodes]])
    node_bars = find_nearest_ancestors(hierarchy.parents, nodes)
    dendrogram = compute_dendrogram_layout(hierarchy, MAX_BRANCHES)
    ranks = np.linspace(0, len(values) - 1, min(len(values), MAX_CURVE_POINTS)).round().astype(int)
    curve = np.sort(values)[ranks]
    # Extreme values would flatten the elbow of the curve, so they do not set its axis.
    typical = curve[curve <= curve[0] + 5 * (curve[3 * len(curve) // 4] - curve[0])]
    return {
        "bars": bars,
        "n_bars": len(hierarchy.diagram_nodes),
        "parents": node_bars[hierarchy.parents[nodes]],
        "point_bars": node_bars[cells[rows]],
        "dendrogram_parents": dendrogram.parents,
        "dendrogram_order": dendrogram.order,
        "births": (hierarchy.births.min(), hierarchy.births.max()),
        "frame": (*compute_limits(hierarchy.births, 0.08, 0.3), *compute_limits(bars, 0.12, 0.18)),
        "curve": np.column_stack([(ranks + 1) / len(values), curve]),
        "curve_range": compute_limits(typical, 0.06, 0.12),
    }


def encode_clustering(
    model: "PersistenceClustering", axes: tuple[int, ...], rows: IntArray
) -> TraitValues:
    """Return the labels of the points `rows`, of the bars, and of the ellipses on `axes`."""
    nodes = model.diagram_nodes_[:MAX_BARS]
    function = model.function_
    if function and (function.n_dims == 1 or len(function) >= min(MAX_SHAPES, len(rows))):
        function = None
    survived = model.components_.parents[nodes] < 0
    return {
        "labels": model.labels_[rows],
        "sizes": np.bincount(model.labels_ + 1)[: MAX_BARS + 1],
        "n_clusters": model.n_clusters_,
        "alternative_counts": _select_alternative_counts(model),
        "method": model.method_,
        "bar_labels": model.node_labels_[nodes],
        "survived": survived,
        "matches_stop": model.stop_ is not None
        and np.array_equal(survived, model.hierarchy_.prominences[nodes] > model.stop_),
        "shapes": compute_outlines(function, axes) if function else [],
        "shape_labels": model.node_labels_ if function else [],
        "shape_level": model.function_level(_select_outline_level(model)),
    }


def _select_alternative_counts(model: "PersistenceClustering") -> list[tuple[int, float]]:
    """Return the best (count, score) pairs other than `n_clusters_`, for the automatic method."""
    if model.method != "auto":  # Scoring would run the automatic selection as a second fit.
        return []
    scores = model.cluster_count_scores_
    counts = sorted(scores.keys() - {model.n_clusters_}, key=lambda count: -scores[count])
    return [(count, scores[count]) for count in counts[:MAX_ALTERNATIVE_COUNTS]]


def _select_outline_level(model: "PersistenceClustering") -> float:
    """Return the outlier level, capped so that distant inliers do not inflate the ellipses."""
    quartile, median = np.quantile(model.values_, [0.25, 0.5])
    return min(model.outlier_level_, model.values_.max(), median + 4 * (median - quartile))
