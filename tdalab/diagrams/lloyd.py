"""Lloyd's iteration and k-means++ seeding, on any `KMeansBackend`."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tdalab._utils.progress import track_progress
from tdalab._utils.types import IntArray
from tdalab.diagrams._backends import KMeansBackend


@dataclass(frozen=True)
class KMeansResult:
    """The centres, each diagram's nearest one, and the sum of the squared distances to it."""

    centers: list[Any]
    labels: IntArray
    inertia: float
    n_iter: int = 0
    converged: bool = False


def seed_centers(
    backend: KMeansBackend, diagram_count: int, n_clusters: int, rng: np.random.Generator
) -> list[Any]:
    """Run greedy k-means++ (Arthur and Vassilvitskii 2007), until no distinct diagram is left."""
    centers = [backend.seed_center(int(rng.integers(diagram_count)))]
    min_costs = backend.compute_costs(centers)[:, 0]
    for _ in track_progress(range(1, n_clusters), "Seeding", n_clusters - 1):
        weights = np.maximum(min_costs, 0.0)
        if not weights.any():
            break
        draws = rng.choice(diagram_count, 2 + int(math.log(n_clusters)), p=weights / weights.sum())
        candidates = [backend.seed_center(int(index)) for index in np.unique(draws)]
        costs = [np.minimum(min_costs, backend.compute_costs([c])[:, 0]) for c in candidates]
        best = int(np.argmin(np.sum(costs, axis=1)))
        centers, min_costs = [*centers, candidates[best]], costs[best]
    return centers


def assign_labels(backend: KMeansBackend, centers: list[Any]) -> KMeansResult:
    """Label the diagrams. An empty cluster is moved to the diagram of highest cost, or dropped."""
    centers, remaining_moves = list(centers), 2 * len(centers)
    while True:
        costs = backend.compute_costs(centers)
        labels, min_costs = costs.argmin(axis=1), costs.min(axis=1)
        sizes = np.bincount(labels, minlength=len(centers))
        if sizes.all():
            return KMeansResult(centers, labels, float(min_costs.sum()))
        movable_costs = np.where(sizes[labels] > 1, min_costs, 0.0)
        if remaining_moves and movable_costs.max() > 0:
            centers[sizes.argmin()] = backend.seed_center(int(movable_costs.argmax()))
            remaining_moves -= 1
        else:
            del centers[sizes.argmin()]


def run_lloyd(
    backend: KMeansBackend, centers: list[Any], max_iter: int, tol: float
) -> KMeansResult:
    """Alternate means and labels until the relative decrease of the inertia is at most `tol`."""
    result = assign_labels(backend, centers)
    for n_iter in track_progress(range(1, max_iter + 1), "k-means"):
        previous_inertia = result.inertia
        result = assign_labels(backend, backend.update_centers(result.labels, result.centers))
        if previous_inertia - result.inertia <= tol * abs(previous_inertia):
            return replace(result, n_iter=n_iter, converged=True)
    return replace(result, n_iter=max_iter)
