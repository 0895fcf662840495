"""The filtrations of the paper's Table 1, with default values for k, c and the graph."""

import math

import numpy as np

from tdalab._utils.types import IntArray
from tdalab._utils.validation import validate_integer
from tdalab.clustering import filtrations
from tdalab.clustering._config import ClusteringConfig, Method
from tdalab.clustering._sample import Sample, convert_adjacency_matrix, deduplicate_rows
from tdalab.clustering._selection.preprocessing import resample_nodes
from tdalab.clustering._validation import Dataset
from tdalab.power import PowerFunction, fit_pdtm, fit_plm

LLOYD_POINTS = 2500
MIN_CENTERS = 25
POINT_NEIGHBORS = 10


def get_lloyd_sample_size(config: ClusteringConfig) -> int:
    """Return the number of points on which "plm" and "pdtm" are fitted."""
    n_centers = config.n_centers or 2 * (config.n_clusters or 0)
    return config.max_samples or max(LLOYD_POINTS, 10 * n_centers, 10 * (config.n_neighbors or 0))


def fit_lloyd_function(
    sample: Sample,
    config: ClusteringConfig,
    method: Method,
    outlier_fraction: float,
    rng: np.random.Generator,
    overlap: float = 1.1,
) -> tuple[PowerFunction, int]:
    """Fit the c-PLM or the c-PDTM to `sample`. Return the function and its k.

    By default, each point is among the k neighbours of `overlap` centres.
    """
    c, k = config.n_centers, config.n_neighbors
    points = sample.points[resample_nodes(sample, get_lloyd_sample_size(config), rng)]
    n_signal = max(1, round(len(points) * (1 - outlier_fraction)))
    # About √n pieces of about √n points each. A small sample gets more, which overlap.
    default_c = max(round(1.1 * math.sqrt(n_signal)), 2 * (config.n_clusters or 1))
    k = min(k or max(1, round(overlap * n_signal / (c or default_c))), len(points))
    c = min(c or max(default_c, min(n_signal // 2, MIN_CENTERS)), len(points))
    fit = fit_plm if method == "plm" else fit_pdtm
    return fit(points, c, k, n_signal, rng, **config.fit_options or {}).function, k


def build_point_filtration(
    data: Dataset, config: ClusteringConfig
) -> tuple[filtrations.Filtration, int, IntArray | None]:
    """Return a filtration with a node per distinct row, its k, and each row's node if known."""
    sample, row_nodes = deduplicate_rows(data)
    default_k = min(POINT_NEIGHBORS, max(1, (len(sample) + 1) // 3))
    k = config.n_neighbors or round(default_k * sample.weights.mean())
    square_root = config.square_root is not False
    if config.method == "witnessed":
        return filtrations.build_witnessed_filtration(sample, k, square_root), k, None
    if config.method == "power":
        return filtrations.build_power_filtration(sample, k, square_root), k, None
    if config.method == "dtm":
        return filtrations.build_dtm_filtration(sample, k), k, row_nodes
    graph: int | tuple[IntArray, IntArray]
    if config.radius is not None:
        graph = sample.find_radius_edges(config.euclidean_radius)
    elif config.graph is None:
        graph = max(default_k, 2)
    elif np.isscalar(config.graph):
        graph = validate_integer(config.graph, "graph", 2)
    else:
        graph = convert_adjacency_matrix(config.graph, row_nodes)
    return filtrations.build_tomato_filtration(sample, k, graph), k, row_nodes
