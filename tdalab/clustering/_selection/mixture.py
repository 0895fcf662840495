"""The Gaussian mixture, which resolves convex clusters that are too close for the density."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy  # Its submodules are slow to import, and load on first access.

from tdalab._utils.types import FloatArray, IntArray
from tdalab.clustering._selection import config
from tdalab.power.function import PowerFunction

MAX_COMPONENTS = 64
MAX_WARD_POINTS = 1000
MAX_ITERATIONS = 50
TOLERANCE = 1e-3
PARAMETER_PENALTY = 0.4
LLOYD_ITERATIONS = 3
VALLEY_POSITIONS = np.arange(-1, 12) / 10
VALLEY_BANDWIDTH = 0.25


@dataclass(frozen=True, eq=False)
class MixtureModel:
    """Fits Gaussians to centred `points`. No variance falls much below `min_variance`.

    A group of points enters through its *moments*, the sums of (1, x, x⊗x), which are additive.
    A mixture is a power function with weights log det Σ − 2 log π, whose cells are its clusters.
    """

    points: FloatArray
    weights: FloatArray
    min_variance: float

    @cached_property
    def _features(self) -> FloatArray:
        x = self.points
        products = (x[:, :, None] * x[:, None]).reshape(len(x), -1)
        return np.column_stack([np.ones(len(x)), x, products]) * self.weights[:, None]

    def _sum_features(self, labels: IntArray, n_features: int | None = None) -> FloatArray:
        """Return the first `n_features` moments of each label that occurs."""
        order = np.argsort(labels, kind="stable")
        starts = np.unique(labels[order], return_index=True)[1]
        return np.add.reduceat(self._features[order, :n_features], starts)

    def _estimate_gaussians(self, moments: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return means, power weights and covariances, which shrink to a ball in small groups."""
        d = self.points.shape[1]
        sizes = moments[:, 0] + 1e-9
        means = moments[:, 1 : d + 1] / sizes[:, None]
        squares = moments[:, d + 1 :].reshape(-1, d, d) / sizes[:, None, None]
        covariances = squares - means[:, :, None] * means[:, None]
        covariances += 1e-12 * np.einsum("cdd->c", squares)[:, None, None] * np.eye(d)
        variances = np.exp(np.linalg.slogdet(covariances + self.min_variance * np.eye(d))[1] / d)
        shrinkage = ((d + 1) / (sizes + d + 1))[:, None, None]
        covariances += shrinkage * (variances[:, None, None] * np.eye(d) - covariances)
        weights = np.linalg.slogdet(covariances)[1] - 2 * np.log(sizes / self.weights.sum())
        return means, weights, covariances

    @cached_property
    def _ward_points(self) -> FloatArray:
        return self.points[:: 1 + len(self.points) // MAX_WARD_POINTS]

    @cached_property
    def _ward_tree(self) -> FloatArray:
        return scipy.cluster.hierarchy.linkage(self._ward_points, "ward")

    def partition_by_kmeans(self, n_clusters: int) -> IntArray:
        """Cut Ward's tree of a subsample into `n_clusters`, and refine by Lloyd's iterations."""
        labels = scipy.cluster.hierarchy.fcluster(self._ward_tree, n_clusters, "maxclust") - 1
        sums = np.column_stack([np.bincount(labels, column) for column in self._ward_points.T])
        centers = sums / np.bincount(labels)[:, None]
        for _ in range(LLOYD_ITERATIONS):
            labels = np.argmin(np.sum(centers**2, axis=1) - 2 * self.points @ centers.T, axis=1)
            sums = self._sum_features(labels, 1 + self.points.shape[1])
            centers = sums[:, 1:] / sums[:, :1]
        return np.unique(labels, return_inverse=True)[1]

    def select_component_count(self) -> int:
        """Return the number of Gaussians with the best penalised classification likelihood.

        The partitions come from a fine k-means partition, by Ward's merges.
        """
        n, d = self.weights.sum(), self.points.shape[1]
        labels = self.partition_by_kmeans(min(MAX_COMPONENTS, len(self.points) // 4))
        moments = self._sum_features(labels)
        count = len(moments)
        active, merges = np.arange(count), []
        moments = np.vstack([moments, np.empty_like(moments[1:])])
        for merged in range(count, 2 * count - 1):
            sizes = moments[active, 0]
            means = moments[active, 1 : d + 1] / sizes[:, None]
            increases = scipy.spatial.distance.cdist(means, means, "sqeuclidean")
            increases /= 1 / sizes[:, None] + 1 / sizes
            np.fill_diagonal(increases, np.inf)
            first, second = active[list(divmod(increases.argmin(), len(active)))]
            moments[merged] = moments[first] + moments[second]
            active = np.append(active[(active != first) & (active != second)], merged)
            merges.append((first, second))
        costs = (
            moments[:, 0] * self._estimate_gaussians(moments)[1] / 2
            + PARAMETER_PENALTY * (d + 1) * np.log(n)
        ) / n
        changes = costs[count:] - costs[np.array(merges, int).reshape(-1, 2)].sum(axis=1)
        totals = np.cumsum([0, *changes]) + config.COMPONENT_PENALTY * np.log(
            np.arange(count, 0, -1)
        )
        return count - int(totals.argmin())

    def fit_mixture(self, labels: IntArray) -> tuple[PowerFunction, float]:
        """Run expectation–maximisation from `labels`. Return the mixture and its log-likelihood."""
        moments = self._sum_features(labels)
        columns, previous = np.ascontiguousarray(self.points.T), -np.inf
        for _ in range(MAX_ITERATIONS):
            function = PowerFunction(*self._estimate_gaussians(moments))
            exponents = (
                -(function.compute_squared_distances(columns) + function.weights[:, None]) / 2
            )
            maxima = exponents.max(axis=0)
            responsibilities = np.exp(np.maximum(exponents - maxima, -50))
            totals = responsibilities.sum(axis=0)
            likelihood = float(np.average(maxima + np.log(totals), weights=self.weights))
            if likelihood - previous < TOLERANCE:
                break
            moments, previous = (responsibilities / totals) @ self._features, likelihood
        return function[np.unique(exponents.argmax(axis=0))], likelihood

    def compute_valley_evidence(self, function: PowerFunction) -> FloatArray:
        """Return, the evidence of a valley between each two Gaussians. Those that never touch pass.

        The points of two Gaussians are projected on Fisher's axis, with the means at 0 and 1. The
        statistic compares the count in a window with the lower of the peaks on its two sides.
        """
        assert function.covariances is not None
        table = function.compute_squared_distances(np.ascontiguousarray(self.points.T))
        nearest = np.argpartition(table + function.weights[:, None], 1, axis=0)[:2]
        evidence = np.full((len(function), len(function)), config.EVIDENCE_RANGE[1])
        codes = np.unique(nearest.min(axis=0) * len(function) + nearest.max(axis=0))
        for pair in np.column_stack(np.divmod(codes, len(function))):
            first, second = function.centers[pair]
            axis = np.linalg.solve(function.covariances[pair].sum(axis=0), second - first)
            members = (nearest[0] == pair[0]) | (nearest[0] == pair[1])
            positions = (self.points[members] - first) @ axis / ((second - first) @ axis + 1e-300)
            kernel = 1 - ((positions[:, None] - VALLEY_POSITIONS) / VALLEY_BANDWIDTH) ** 2
            weights = np.maximum(kernel, 0) * self.weights[members, None]
            counts, variances = weights.sum(axis=0), np.sum(weights**2, axis=0)
            valley = 3 + counts[3:-3].argmin()
            peaks = [counts[:valley].argmax(), valley + 1 + counts[valley + 1 :].argmax()]
            depths = (counts[peaks] - counts[valley]) / np.sqrt(
                variances[peaks] + variances[valley] + 1
            )
            evidence[pair, pair[::-1]] = max(0, depths.min()) / config.MIXTURE_CRITICAL_VALUE
        return evidence
