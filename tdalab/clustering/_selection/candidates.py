"""The candidate partitions of a sample, and the choice among them.

Each candidate is split at the merges that pass its test. The modularity selects the number of
clusters, and the normalised cut selects among the candidates that have that number.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from tdalab._utils.types import BoolArray, FloatArray, IntArray
from tdalab.clustering._config import ClusteringConfig, Method
from tdalab.clustering._selection import config as constants
from tdalab.clustering._selection import scoring
from tdalab.clustering._selection.density import (
    DensityFiltration,
    NeighborGraph,
    build_density_filtration,
    estimate_inverse_dimensions,
)
from tdalab.clustering._selection.mixture import MixtureModel
from tdalab.clustering._selection.outliers import OutlierLevel, select_outlier_level
from tdalab.clustering._selection.papers import fit_lloyd_function
from tdalab.clustering.cut import find_outlier_level
from tdalab.clustering.filtrations import SublevelFiltration
from tdalab.clustering.merging import Forest, build_matrix_forest, condense_forest
from tdalab.power import PowerFunction, fit_plm

MAX_MIXTURE_POINTS = 4000
MIN_POINTS_PER_GAUSSIAN = 8
CURVE_POINTS = 500
MAX_PLM_FITS = 3
CLEAR_GAP = 1.2


@dataclass(frozen=True, eq=False)
class Candidate:
    """A filtration, the cluster of each sample point, and the `scores` of 1, 2, ... clusters.

    `node_labels` equals `labels` where the nodes are the sample's points.
    """

    method: Method
    filtration: DensityFiltration | SublevelFiltration
    n_neighbors: int
    labels: IntArray
    node_labels: IntArray
    scores: FloatArray
    outliers: OutlierLevel
    forest: Forest = field(repr=False)

    @property
    def n_clusters(self) -> int:
        """The number of clusters in `labels`."""
        return int(self.labels.max()) + 1

    def relabel(self, labels: IntArray) -> "Candidate":
        """Return a copy with other `labels`, where the nodes are the sample's points."""
        labels = np.unique(labels, return_inverse=True)[1]
        return replace(self, labels=labels, node_labels=labels)


@dataclass(frozen=True, eq=False)
class CandidateSet:
    """The candidates on `graph`, each built on first use. `min_mass` is in units of its masses."""

    graph: NeighborGraph
    config: ClusteringConfig
    neighbor_counts: list[int]
    min_mass: float

    @cached_property
    def densities(self) -> list[Candidate]:
        """The density at each of `neighbor_counts`, split at the merges that pass the test."""
        candidates = []
        for k in self.neighbor_counts:
            filtration = build_density_filtration(self.graph, k)
            forest = filtration.build_forest(np.ones(len(self.graph.sample), bool))
            forest = condense_forest(forest, self.graph.masses, self.min_mass)
            evidence = scoring.compute_density_evidence(filtration, forest)
            labels, scores = scoring.split_at_gap(forest, evidence)
            outliers = select_outlier_level(forest.births, labels, filtration.dimension)
            candidates.append(
                Candidate("density", filtration, k, labels, labels, scores, outliers, forest)
            )
        return candidates

    @cached_property
    def inliers(self) -> BoolArray:
        """The points below the outlier level of the preferred density."""
        return self.densities[0].forest.births <= self.densities[0].outliers.level

    def estimate_outlier_fraction(self, n_errors: float = 0.0) -> float:
        """Return the fraction outside `inliers`, plus `n_errors` standard errors among curves."""
        fraction = float(np.average(~self.inliers, weights=self.graph.masses))
        if not (n_errors and self.densities[0].outliers.has_background and self.is_curve):
            return fraction
        return min(
            fraction + n_errors * math.sqrt(fraction / len(self.inliers)), (1 + fraction) / 2
        )

    @cached_property
    def _affinities(self) -> scoring.AffinityGraph:
        return scoring.build_affinity_graph(self.graph)

    @cached_property
    def is_curve(self) -> bool:
        """Whether the inliers lie along curves."""
        sample, nodes = self.graph.sample, np.flatnonzero(self.inliers)
        if sample.precomputed or sample.points.shape[1] == 1 or len(nodes) < CURVE_POINTS // 5:
            return False
        # Any noisy curve is thick at a small enough scale, so the sample size is fixed.
        distances = sample[nodes[:: max(1, round(len(nodes) / CURVE_POINTS))]].find_neighbors(12)[0]
        inverse_dimension = np.median(estimate_inverse_dimensions(distances))
        return bool(inverse_dimension * constants.MAX_CURVE_DIMENSION > 1)

    @cached_property
    def _mixture_nodes(self) -> IntArray:
        nodes = np.flatnonzero(self.inliers)
        return nodes[:: 1 + len(nodes) // MAX_MIXTURE_POINTS]

    @cached_property
    def _scaled_points(self) -> FloatArray:
        """The points, centred and in units of their median spacing."""
        points = self.graph.sample.points
        origin = points[self._mixture_nodes].mean(axis=0)
        return (points - origin) / np.median(self.graph.distances[:, 1])

    @cached_property
    def _mixture_model(self) -> MixtureModel:
        points, masses = self._scaled_points[self._mixture_nodes], self.graph.masses
        return MixtureModel(points, masses[self._mixture_nodes], 1 / points.shape[1])

    def _can_fit_mixture(self, n_clusters: int) -> bool:
        has_enough_points = len(self._mixture_nodes) >= MIN_POINTS_PER_GAUSSIAN * n_clusters
        return has_enough_points and not self.graph.sample.precomputed

    def _label_by_mixture(self, function: PowerFunction, groups: IntArray) -> Candidate:
        """Return `groups` of a mixture's cells, on the nodes and diagram of the density."""
        labels = groups[function.cells(self._scaled_points)]
        return replace(self.densities[0].relabel(labels), method="mixture")

    def _propose_mixture(self) -> Iterator[Candidate]:
        """Yield the mixtures in which most Gaussians have valleys on all sides."""
        model = self._mixture_model
        count = model.select_component_count()
        # Hard partitions undercount overlapping clusters, and the test joins surplus Gaussians.
        for n_components in [count, math.ceil(1.4 * count)] if count > 1 else []:
            function = model.fit_mixture(model.partition_by_kmeans(n_components))[0]
            evidence = model.compute_valley_evidence(function)
            if len(function) == 1 or np.median(evidence.min(axis=1)) <= 1:
                return
            np.fill_diagonal(evidence, 0)
            forest = build_matrix_forest(evidence, np.ones(len(function), bool))
            groups, scores = scoring.split_at_gap(forest, forest.times)
            candidate = self._label_by_mixture(function, groups)
            if np.bincount(candidate.labels, self.graph.masses).min() >= self.min_mass:
                yield replace(candidate, scores=scores)

    def _propose_plm(self) -> Candidate:
        """Return the c-PLM, split at the merges that pass the test."""
        rng = np.random.default_rng(self.config.seed)
        fraction = self.estimate_outlier_fraction(2 * constants.BACKGROUND_ERRORS)
        candidates = []
        # An ellipsoid across two curves narrows the gap, and another start usually avoids it.
        for _ in range(MAX_PLM_FITS):
            function, k = fit_lloyd_function(
                self.graph.sample, self.config, "plm", fraction, rng, constants.PLM_OVERLAP
            )
            candidates.append(self.test_ellipsoids(SublevelFiltration(function), k, fraction))
            if candidates[0].n_clusters == 1 or candidates[-1].scores.max() > CLEAR_GAP:
                break
        return max(candidates, key=lambda candidate: candidate.scores.max())

    def test_ellipsoids(self, filtration: SublevelFiltration, k: int, fraction: float) -> Candidate:
        """Split a c-PLM at the merges that pass the test, with `fraction` of outliers."""
        kept, masses = np.ones(len(filtration.births), bool), self.graph.masses
        cells, values = filtration.locate(self.graph.sample.points, kept)
        fit_level = find_outlier_level(values, masses, fraction)
        node_masses = np.bincount(cells, masses * (values <= fit_level), len(kept))
        forest = filtration.build_forest(kept)
        min_mass = max(self.min_mass, node_masses.mean() / 2)
        lifetimes = scoring.compute_lifetimes(forest, node_masses, min_mass)
        labels, scores = scoring.split_at_gap(forest, lifetimes / constants.PLM_CRITICAL_VALUE)
        outlier_fraction = self.estimate_outlier_fraction(constants.BACKGROUND_ERRORS)
        outliers = OutlierLevel(find_outlier_level(values, masses, outlier_fraction), True)
        return Candidate("plm", filtration, k, labels[cells], labels, scores, outliers, forest)

    @cached_property
    def tested(self) -> list[Candidate]:
        """Every candidate that applies, split at the merges that pass its test."""
        candidates = list(self.densities)
        if self.config.method != "density" and self._can_fit_mixture(2):
            candidates += self._propose_mixture()
        if self._can_fit_plm:
            candidates.append(self._propose_plm())
        return candidates

    @property
    def _can_fit_plm(self) -> bool:
        uses_input_columns = self.config.metric == "euclidean" and not self.graph.projection
        has_background = self.densities[0].outliers.has_background
        return (
            self.config.method == "auto" and uses_input_columns and has_background and self.is_curve
        )

    @cached_property
    def best(self) -> Candidate:
        """The tested candidate with the highest modularity and the clearest gap."""

        def compute_score(candidate: Candidate) -> float:
            if candidate.n_clusters == 1:
                return 0.0
            confidence = candidate.scores.max() ** constants.GAP_EXPONENT
            confidence *= (-candidate.scores[0]) ** constants.EVIDENCE_EXPONENT
            return float(confidence * self._affinities.compute_modularity(candidate.labels))

        best = max(self.tested, key=compute_score)
        if best.method == "plm" or best.n_clusters == 1:
            return best
        # Modularity favours equal sizes, so the normalised cut chooses the boundaries.
        return self._select_by_cut([c for c in self.tested if c.n_clusters == best.n_clusters])[0]

    def _select_by_cut(self, candidates: list[Candidate]) -> tuple[Candidate, float]:
        """Return the candidate of lowest normalised cut, and that cut."""
        cuts = np.array([self._affinities.compute_normalized_cut(c.labels) for c in candidates])
        lowest = candidates[cuts.argmin()]
        # Among equal densities, one with fewer neighbours outlines the outliers more sharply.
        for candidate, cut in zip(candidates, cuts, strict=True):
            is_sharper = lowest.method == "density" and candidate.n_neighbors <= lowest.n_neighbors
            if is_sharper and cut <= constants.CUT_TOLERANCE * cuts.min():
                return candidate, cut
        return lowest, cuts.min()

    def select_for_count(self, n_clusters: int) -> Candidate:
        """Return `best` if it has `n_clusters`, or else the candidate of lowest normalised cut."""
        is_mixture = self.config.method == "mixture"
        if self.best.n_clusters == n_clusters and not is_mixture:
            return self.best
        candidates = [candidate for candidate in self.tested if candidate.n_clusters == n_clusters]
        candidates += self._force_count(n_clusters)
        max_count = max(candidate.n_clusters for candidate in candidates)
        selected, cut = self._select_by_cut([c for c in candidates if c.n_clusters == max_count])
        overlaps = cut > constants.MAX_MEAN_CUT * n_clusters
        if (is_mixture or overlaps) and candidates[-1].method == "mixture":
            return candidates[-1]
        # The neighbour graph crosses the gaps between close curves, so it cannot judge the c-PLM.
        return self.best if self.best.method == "plm" else selected

    def _force_count(self, n_clusters: int) -> Iterator[Candidate]:
        """Yield each density split at its strongest merges, and the likeliest mixture."""
        for candidate in self.densities:
            min_mass = scoring.get_min_mass(candidate.n_neighbors)
            # Large components rank first, except at the scale whose purpose is the smallest groups.
            exponent = 0.5 * (candidate.n_neighbors > min(constants.NEIGHBOR_COUNTS))
            scores = scoring.compute_lifetimes(
                candidate.forest, self.graph.masses, min_mass, exponent
            )
            split = candidate.relabel(scoring.split_forest(candidate.forest, scores, n_clusters))
            if candidate is self.densities[0]:
                starts = [split.labels[self._mixture_nodes]]
            yield split
        if self.config.method != "density" and self._can_fit_mixture(n_clusters):
            model = self._mixture_model
            starts.append(model.partition_by_kmeans(n_clusters))
            if self.is_curve:
                fraction = self.estimate_outlier_fraction(constants.BACKGROUND_ERRORS)
                n_signal = (
                    len(model.points) * (1 - fraction) / (1 - self.estimate_outlier_fraction())
                )
                k = max(1, round(0.8 * n_signal / n_clusters))
                fit = fit_plm(model.points, n_clusters, k, round(n_signal), self.config.seed)
                starts.append(fit.function.cells(model.points))
            fits = map(model.fit_mixture, starts)
            function = max(fits, key=lambda fit: (len(fit[0]), fit[1]))[0]
            yield self._label_by_mixture(function, np.arange(len(function)))
