"""Plotly figures of point clouds, diagrams and clusterings, for light and dark themes."""

from tdalab.plots.calibration import cluster_diagram, dtm_curve, outlier_curve
from tdalab.plots.cycles import cycle
from tdalab.plots.dendrograms import dendrogram
from tdalab.plots.diagrams import barcode, barycenter, diagram, matching
from tdalab.plots.points import clusters

__all__ = [
    "barcode",
    "barycenter",
    "cluster_diagram",
    "clusters",
    "cycle",
    "dendrogram",
    "diagram",
    "dtm_curve",
    "matching",
    "outlier_curve",
]
