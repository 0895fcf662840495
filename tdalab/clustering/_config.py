"""The list of methods, and the estimator's parameters as one immutable value."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args

from numpy.typing import ArrayLike

Method = Literal["auto", "plm", "pdtm", "witnessed", "power", "dtm", "tomato", "density", "mixture"]
Metric = Literal["euclidean", "cosine", "haversine", "precomputed"]

METHODS: tuple[Method, ...] = get_args(Method)
METRICS: tuple[Metric, ...] = get_args(Metric)
PRECOMPUTED_METHODS = ("auto", "power", "dtm", "tomato", "density")
METHODS_BY_PARAMETER = {
    "n_centers": ("auto", "plm", "pdtm"),
    "max_samples": ("auto", "plm", "pdtm", "density", "mixture"),
    "graph": ("tomato",),
    "radius": ("tomato",),
    "square_root": ("plm", "pdtm", "witnessed", "power"),
    "fit_options": ("plm", "pdtm"),
}


@dataclass(frozen=True, eq=False)
class ClusteringConfig:
    """The parameters of `PersistenceClustering`, with `random_state` resolved to a `seed`."""

    method: Method
    n_clusters: int | None
    n_neighbors: int | None
    n_centers: int | None
    outlier_fraction: float | Literal["auto"]
    threshold: float | None
    stop: float | None
    seed: int
    metric: Metric
    graph: int | ArrayLike | None
    radius: float | None
    square_root: bool | None
    max_samples: int | None
    fit_options: Mapping[str, Any] | None
    min_cluster_size: int | None

    @property
    def euclidean_radius(self) -> float:
        """`radius`, converted to the chord of the unit sphere for the spherical metrics."""
        assert self.radius is not None
        if self.metric == "haversine":
            return 2 * math.sin(min(self.radius, math.pi) / 2)
        return math.sqrt(2 * self.radius) if self.metric == "cosine" else self.radius
