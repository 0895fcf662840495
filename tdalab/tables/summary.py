"""The parameters and the result of a clustering, as text."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from tdalab.tables.messages import format_count, format_list

if TYPE_CHECKING:
    from tdalab.clustering import PersistenceClustering

MAX_LISTED_CLUSTERS = 20
METHOD_NAMES = {
    "density": "density peaks",
    "mixture": "a Gaussian per cluster",
    "plm": "ellipsoids (c-PLM)",
    "pdtm": "balls (c-PDTM)",
    "witnessed": "the witnessed distance",
    "power": "the power filtration",
    "dtm": "the DTM-filtration",
    "tomato": "ToMATo",
}


def summarize_model(model: PersistenceClustering) -> list[str]:
    """Return lines on the parameters and the result of a fitted `model`."""
    settings = ", ".join(f"{name} {value}" for name, value in format_parameters(model).items())
    return [f"Clustered with {METHOD_NAMES[model.method_]}: {settings}.", describe_labels(model)]


def format_parameters(model: PersistenceClustering) -> dict[str, str]:
    """Return the parameter values that `model` used, by command-line option."""
    values = {
        "method": model.method_,
        "metric": None if model.metric == "euclidean" else model.metric,
        "min-cluster-size": model.min_cluster_size,
        "n-neighbors": model.n_neighbors_,
        "n-centers": model.n_centers_,
        "outlier-fraction": model.outlier_fraction_,
        "threshold": model.threshold_,
        "stop": model.stop_,
        "seed": model.random_state,
    }
    return {
        name: f"{value:.4g}" if isinstance(value, float) else str(value)
        for name, value in values.items()
        if value is not None
    }


def describe_labels(model: PersistenceClustering) -> str:
    """Return a sentence with the sizes of the clusters and the number of outliers."""
    n_outliers, *sizes = np.bincount(model.labels_ + 1, minlength=1).tolist()
    percentage = f"{100 * n_outliers / len(model.labels_):.2g}%"
    outliers = f"{format_count(n_outliers, 'outlier')} ({percentage}, label -1)"
    clusters = format_count(len(sizes), "cluster")
    if len(sizes) > MAX_LISTED_CLUSTERS:
        clusters += f" (sizes {min(sizes):,} to {max(sizes):,})"
    elif sizes:
        clusters += f" (size{'s' * (len(sizes) > 1)} {format_list(sizes, MAX_LISTED_CLUSTERS)})"
    return f"Found {clusters} and {outliers if n_outliers else 'no outliers'}."
