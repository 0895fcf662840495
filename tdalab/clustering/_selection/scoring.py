"""The test of which merges separate real clusters, and the criteria that compare partitions.

The *evidence* of a merge is its test statistic over the critical value: above 1, it is real.
"""

from dataclasses import dataclass, replace

import numpy as np

from tdalab._kernels.lifetimes import score_merges
from tdalab._utils.types import FloatArray, IntArray
from tdalab.clustering._selection import config
from tdalab.clustering._selection.density import DensityFiltration, NeighborGraph
from tdalab.clustering.merging import Forest

MIN_MASS_RANGE = (3, 8)
MIN_AFFINITY = 1e-6
CRITERION_NEIGHBORS = 30
MAX_CRITERION_POINTS = 5000


def get_min_mass(k: int) -> float:
    """Return the mass below which a component of the density of `k` neighbours is not scored."""
    return float(np.clip(k / 2, *MIN_MASS_RANGE)) - 1e-6


def compute_lifetimes(
    forest: Forest, masses: FloatArray, min_mass: float, mass_exponent: float = 0.0
) -> FloatArray:
    """Return each edge's mean lifetime × mass^`mass_exponent`, on its weaker side."""
    arrays = forest.edges, forest.times, forest.births, masses, np.ones((len(masses), 2))
    return score_merges(*arrays, 1.0, float(min_mass), mass_exponent)


def compute_density_evidence(filtration: DensityFiltration, forest: Forest) -> FloatArray:
    """Return the evidence that each edge of `forest` joins two modes of the density.

    The statistic is the mean time that the weaker side's points have spent in their component, in
    units of log density. Unlike the length of a bar, it does not grow with the size of a uniform
    region. It counts half along a curve, where no path leads around a chance valley.
    """
    graph, k = filtration.graph, filtration.n_neighbors
    inverse_dimensions = np.column_stack([filtration.inverse_dimensions, graph.inverse_dimensions])
    arrays = forest.edges, forest.times, forest.births, graph.masses, inverse_dimensions
    # k points span at most k − 1 dimensions.
    lifetimes = score_merges(
        *arrays, min(graph.max_dimension, max(k - 1.0, 1.0)), get_min_mass(k), 0.0
    )
    lifetimes /= 2 * filtration.dimension
    # The log density has a standard error of about 1 / √k, or more with unequal weights.
    masses = graph.masses[graph.neighbors[:MAX_CRITERION_POINTS, :k]]
    efficiency = np.median(masses.mean(axis=1) ** 2 / np.mean(masses**2, axis=1))
    statistics = lifetimes * max(k - config.NEIGHBOR_OFFSET, 0) * np.sqrt(efficiency / k)
    # Of n / k independent regions, the j-th highest reaches about √log(n / (k j)). Accepting all
    # merges down to the last that exceeds it is Benjamini and Hochberg's step-up rule.
    order = np.argsort(-statistics)
    logs = np.log(2 + len(graph.masses) / k / np.arange(1, len(order) + 1))
    null_levels = np.sqrt(logs * np.maximum(1, logs / config.GAUSSIAN_TAIL_LIMIT))
    ratios = statistics[order] / (config.DENSITY_CRITICAL_VALUE * null_levels)
    evidence = np.empty(len(order))
    evidence[order] = np.maximum.accumulate(ratios[::-1])[::-1]
    return evidence


def compute_count_scores(evidence: FloatArray) -> FloatArray:
    """Score 1, 2, ... clusters by the gap between the evidence of the merges kept and the next.

    The score is a log ratio, in which evidence counts only within `EVIDENCE_RANGE`. One cluster
    has a positive score if no merge is real, and every other count then has a negative one.
    """
    logs = np.log(np.clip(np.append(np.sort(evidence)[::-1], 0), *config.EVIDENCE_RANGE))
    gaps = (1 + config.EVIDENCE_PREFERENCE) * logs[:-1] - logs[1:] if logs[0] > 0 else logs[:-1]
    return np.append(-logs[0], gaps)


def split_at_gap(forest: Forest, evidence: FloatArray) -> tuple[IntArray, FloatArray]:
    """Return the labels of the count with the best score, and the scores of 1, 2, ... clusters."""
    scores = compute_count_scores(evidence)
    return split_forest(forest, evidence, int(scores.argmax()) + 1), scores


def split_forest(forest: Forest, scores: FloatArray, n_clusters: int) -> IntArray:
    """Return the component of each node without the `n_clusters` − 1 edges of highest score."""
    kept = np.ones(len(scores), bool)
    kept[
        np.argsort(-scores, kind="stable")[: min(n_clusters - 1, np.count_nonzero(scores > 0))]
    ] = False
    return replace(forest, edges=forest.edges[kept], times=forest.times[kept]).merge().labels


@dataclass(frozen=True, eq=False)
class AffinityGraph:
    """Weighted edges from each of `sources` to its row of `targets`, for comparing partitions."""

    sources: IntArray
    targets: IntArray
    weights: FloatArray

    def _measure_clusters(self, labels: IntArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return each cluster's cut, volume and heaviest cut edge."""
        first, second, count = labels[self.sources], labels[self.targets], labels.max() + 1
        volumes = np.bincount(first, self.weights.sum(axis=1), count)
        volumes += np.bincount(second.ravel(), self.weights.ravel(), count)
        rows, columns = np.nonzero(first[:, None] != second)
        ends = np.append(first[rows], second[rows, columns])
        weights, maxima = np.tile(self.weights[rows, columns], 2), np.zeros(count)
        np.maximum.at(maxima, ends, weights)
        return np.bincount(ends, weights, count), volumes + 1e-300, maxima

    def compute_modularity(self, labels: IntArray) -> float:
        """Return Newman's modularity, with the cut edges weighted by `CUT_PENALTY`."""
        cuts, volumes, _ = self._measure_clusters(labels)
        total = volumes.sum()
        return float(1 - config.CUT_PENALTY * cuts.sum() / total - np.sum((volumes / total) ** 2))

    def compute_normalized_cut(self, labels: IntArray) -> float:
        """Return Shi and Malik's normalised cut, with a penalty on small clusters."""
        cuts, volumes, maxima = self._measure_clusters(labels)
        # A group that no edge of any weight leaves is a cluster, however small.
        is_isolated = (maxima < MIN_AFFINITY) & (volumes > MIN_AFFINITY)
        penalty = config.SIZE_PENALTY * volumes.sum() / len(self.sources) * ~is_isolated
        return float(np.sum((cuts + penalty) / (volumes + penalty)))


def build_affinity_graph(graph: NeighborGraph) -> AffinityGraph:
    """Weight the edges by a Gaussian kernel at the scale of their two ends."""
    n_nodes = len(graph.sample)
    sources = np.arange(0, n_nodes, 1 + n_nodes // MAX_CRITERION_POINTS)
    k = min(CRITERION_NEIGHBORS, graph.neighbors.shape[1] - 1, max(2, n_nodes // 4))
    radii, targets = graph.distances[:, k], graph.neighbors[sources, 1 : k + 1]
    distances = graph.distances[sources, 1 : k + 1]
    weights = np.exp(-4 * (distances / radii[sources, None]) * (distances / radii[targets]))
    return AffinityGraph(sources, targets, weights * graph.masses[sources, None])
