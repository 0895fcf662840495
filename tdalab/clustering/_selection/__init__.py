"""The automatic selection of every parameter that the user leaves unset.

`select_filtration` runs before the spanning forest, and `select_cut` before each cut of it.
docs/clustering.md describes the method.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tdalab._utils.types import FloatArray, IntArray
from tdalab.clustering._config import ClusteringConfig, Method
from tdalab.clustering._selection import papers, preprocessing
from tdalab.clustering._selection.candidates import Candidate, CandidateSet
from tdalab.clustering._selection.config import BACKGROUND_ERRORS, GRAPH_NEIGHBORS, NEIGHBOR_COUNTS
from tdalab.clustering._selection.density import build_neighbor_graph
from tdalab.clustering._validation import Dataset
from tdalab.clustering.cut import find_outlier_level
from tdalab.clustering.filtrations import Filtration, SublevelFiltration

SAMPLE_SIZE = 20_000
PAPER_SAMPLE_SIZE = 5000
POINTS_PER_CLUSTER = 50
N_EXTRA_COUNTS = 5
SELECTED_METHODS = ("auto", "density", "mixture")


@dataclass(frozen=True, eq=False)
class DataSummary:
    """The candidates of one fit. They are built on first use, which a paper's method may avoid."""

    data: Dataset
    config: ClusteringConfig

    @cached_property
    def candidates(self) -> CandidateSet:
        """The candidates on a preprocessed subsample."""
        data, config = self.data, self.config
        is_selected = config.method in SELECTED_METHODS
        size = config.max_samples or max(
            SAMPLE_SIZE if is_selected else PAPER_SAMPLE_SIZE,
            POINTS_PER_CLUSTER * (config.n_clusters or 1),
        )
        # Where a k-d tree is fast, a subsample is drawn only if it at least halves the work.
        if (
            is_selected
            and not config.max_samples
            and data.X.shape[1] <= 3
            and len(data.weights) <= 2 * size
        ):
            size *= 2
        sample = preprocessing.draw_subsample(data, size, np.random.default_rng(config.seed))
        if projection := preprocessing.fit_projection(sample):
            sample = replace(sample, points=projection(sample.points))
        sample = preprocessing.break_ties(preprocessing.spread_rounded_rows(sample, size))

        counts = list(NEIGHBOR_COUNTS)
        max_count = len(sample) / 2.5
        if sample.is_sparse:
            max_count = min(max_count, float(np.median(np.diff(sample.points.indptr))))
        counts = [k for k in counts if k <= max_count] or [min(*counts, len(sample))]
        if is_selected and config.n_neighbors:
            counts = [min(max(config.n_neighbors, 2), len(sample))]
        graph = build_neighbor_graph(sample, projection, max(*counts, GRAPH_NEIGHBORS))
        min_mass = (config.min_cluster_size or 0) * len(sample) / data.weights.sum()
        return CandidateSet(graph, config, counts, min_mass)


@dataclass(frozen=True, eq=False)
class Selection:
    """A filtration, and the values that were selected with it.

    `row_nodes` is the node of each row, where that needs no search. `candidate` is the tested
    partition of the nodes, where there is one.
    """

    method: Method
    filtration: Filtration
    n_neighbors: int
    summary: DataSummary
    row_nodes: IntArray | None = None
    candidate: Candidate | None = None

    @property
    def n_centers(self) -> int | None:
        """The number of fitted ellipsoids or balls."""
        if self.method == "mixture" and self.candidate:
            return self.candidate.n_clusters
        return len(self.filtration.births) if self.method in ("plm", "pdtm") else None

    @property
    def groups(self) -> IntArray | None:
        """The selected cluster of each node."""
        return self.candidate.node_labels if self.candidate else None

    def compute_count_scores(self) -> dict[int, float]:
        """Score the numbers of clusters by the evidence behind the default count."""
        is_tested_plm = self.candidate and self.summary.config.method == "plm"
        candidate = self.candidate if is_tested_plm else None
        scores = (candidate or self.summary.candidates.best).scores
        return dict(enumerate(scores[: scores.argmax() + 1 + N_EXTRA_COUNTS].tolist(), start=1))


@dataclass(frozen=True)
class CutParameters:
    """The parameters of a cut. None stands for the user's `stop` or `outlier_fraction`."""

    method: Method
    n_clusters: int | None
    outlier_level: float | None


def select_filtration(data: Dataset, config: ClusteringConfig) -> Selection:
    """Build the filtration of `config.method`, or select one."""
    summary, method = DataSummary(data, config), config.method
    if method in SELECTED_METHODS:
        candidates = summary.candidates
        best = candidates.best
        if config.n_clusters or method == "mixture":
            best = candidates.select_for_count(config.n_clusters or best.n_clusters)
        method = best.method if method == "auto" else method
        return Selection(method, best.filtration, best.n_neighbors, summary, candidate=best)
    if method not in ("plm", "pdtm"):
        filtration, k, row_nodes = papers.build_point_filtration(data, config)
        return Selection(method, filtration, k, summary, row_nodes)

    rng, fraction = np.random.default_rng(config.seed), config.outlier_fraction
    if isinstance(fraction, str):
        fraction = summary.candidates.estimate_outlier_fraction(BACKGROUND_ERRORS)
    sample = preprocessing.draw_subsample(data, papers.get_lloyd_sample_size(config), rng)
    sample = preprocessing.break_ties(sample)
    function, k = papers.fit_lloyd_function(sample, config, method, fraction, rng)
    candidate = None
    if method == "plm" and config.n_clusters is None and config.stop is None:
        candidates = summary.candidates
        if candidates.is_curve and not candidates.graph.projection:
            candidate = candidates.test_ellipsoids(SublevelFiltration(function), k, fraction)
    filtration = SublevelFiltration(function, bool(config.square_root))
    return Selection(method, filtration, k, summary, candidate=candidate)


def select_cut(selection: Selection, config: ClusteringConfig, values: FloatArray) -> CutParameters:
    """Select the number of clusters and a level for the rows' `values`, unless `config` does."""
    method, n_clusters, level = selection.method, None, None
    if config.stop is None:
        n_clusters = config.n_clusters
        n_clusters = (
            n_clusters or (selection.candidate or selection.summary.candidates.best).n_clusters
        )
    elif method == "mixture" and config.method == "auto":
        # A Stop cuts the diagram, which is that of the density.
        method = "density"
    if config.outlier_fraction == 0:
        level = math.inf
    elif config.outlier_fraction == "auto":
        level = _select_outlier_level(selection, values)
    return CutParameters(method, n_clusters, level)


def _select_outlier_level(selection: Selection, values: FloatArray) -> float:
    """Return the density's own level, or one that leaves as many outliers in the sample."""
    if selection.candidate and selection.method in SELECTED_METHODS:
        return selection.candidate.outliers.level
    candidates = selection.summary.candidates
    sample = candidates.graph.sample
    fraction = candidates.estimate_outlier_fraction(BACKGROUND_ERRORS if selection.n_centers else 0)
    return find_outlier_level(values[sample.rows], sample.weights, fraction)
