"""Initial parameters (y, Σ) for the Lloyd iteration."""

from dataclasses import replace

import numpy as np

from tdalab._utils.parallel import run_in_blocks
from tdalab._utils.types import FloatArray, IntArray
from tdalab.power._neighbors import NeighborSearch
from tdalab.power.criterion import Criterion, Parameters

MIN_CANDIDATES = 600
CANDIDATES_PER_CENTER = 8
SUBSAMPLE_NEIGHBORS = 30
MAX_TABLE_ENTRIES = 20_000_000
CANDIDATE_ITERATIONS = 4
INITIAL_ASPECT_RATIO = 0.1


def seed_randomly(criterion: Criterion, n_centers: int, rng: np.random.Generator) -> Parameters:
    """Draw random points as in the paper, with isotropic covariances at the scale of the data."""
    points = criterion.points
    locations = points[rng.choice(len(points), n_centers, replace=False)]
    return locations, _make_isotropic_covariances(criterion, n_centers)


def _make_isotropic_covariances(criterion: Criterion, count: int) -> FloatArray | None:
    if criterion.eigenvalue_bounds is None:
        return None
    points = criterion.points
    variance = np.median(np.sum((points - points.mean(axis=0)) ** 2, axis=1))
    return criterion.clip_eigenvalues(np.tile(variance * np.eye(points.shape[1]), (count, 1, 1)))


def seed_greedily(criterion: Criterion, n_centers: int, rng: np.random.Generator) -> Parameters:
    """Fit many candidates locally, then repeatedly select the one that lowers the cost most.

    A candidate that bridges two branches of the data fits neither, so it is not selected. After
    random seeding such ellipsoids are local minima of the iteration.
    """
    if criterion.eigenvalue_bounds and criterion.n_neighbors < 3 * criterion.points.shape[1]:
        # Covariances of so few neighbours overfit, so select the locations with balls.
        locations, _ = seed_greedily(replace(criterion, eigenvalue_bounds=None), n_centers, rng)
        return locations, _make_isotropic_covariances(criterion, len(locations))
    n_candidates = max(MIN_CANDIDATES, min(CANDIDATES_PER_CENTER * n_centers, 4000), n_centers)
    criterion = _subsample_criterion(criterion, n_candidates, rng)
    points = criterion.points
    evaluation_points = points[
        rng.permutation(len(points))[: max(n_candidates, MAX_TABLE_ENTRIES // n_candidates)]
    ]
    n_kept = max(1, round(len(evaluation_points) * criterion.n_signal / len(points)))
    locations, covariances = _fit_candidates(
        criterion, evaluation_points, n_kept, n_candidates, rng
    )

    candidates = criterion.build_function(locations, covariances)
    table = np.empty((len(candidates), len(evaluation_points)))

    def evaluate_block(block: slice) -> None:
        table[block] = candidates.compute_squared_distances(evaluation_points.T, block)
        table[block] += candidates.weights[block, None]

    run_in_blocks(evaluate_block, len(table), evaluation_points.size * points.shape[1], "Seeding")
    # A cap on the values approximates trimming. It is additive for the logarithmic c-PLM.
    level = np.partition(table.min(axis=0), n_kept - 1)[n_kept - 1]
    cap = (2 * level or table.max()) if covariances is None else level + 1
    selected = _select_greedily(table, cap, n_centers)
    return locations[selected], None if covariances is None else covariances[selected]


def _subsample_criterion(
    criterion: Criterion, n_candidates: int, rng: np.random.Generator
) -> Criterion:
    """Subsample the points if k is large, and reduce k and sig in proportion."""
    n_points, n_dims = criterion.points.shape
    fraction = max(
        (SUBSAMPLE_NEIGHBORS + n_dims) / criterion.n_neighbors, 2 * n_candidates / n_points
    )
    if fraction >= 1:
        return criterion
    points = criterion.points[rng.choice(n_points, round(fraction * n_points), replace=False)]
    k, sig = (
        max(1, round(fraction * count)) for count in (criterion.n_neighbors, criterion.n_signal)
    )
    return Criterion(points, k, sig, criterion.eigenvalue_bounds)


def _fit_candidates(
    criterion: Criterion,
    evaluation_points: FloatArray,
    n_kept: int,
    n_candidates: int,
    rng: np.random.Generator,
) -> Parameters:
    """Start thin ellipsoids at dense points, each towards a random neighbour, and refine them."""
    points, k = criterion.points, criterion.n_neighbors
    distances, neighbors = NeighborSearch(points).query(k, evaluation_points)
    dense = np.sort(np.argsort(np.sum(distances**2, axis=1), kind="stable")[:n_kept])
    if criterion.eigenvalue_bounds is None:
        return evaluation_points[dense[:n_candidates]], None
    rows = np.resize(dense, min(n_candidates, n_kept * k))
    locations = evaluation_points[rows]
    directions = points[neighbors[rows, rng.integers(min(1, k - 1), k, len(rows))]] - locations
    widths = (
        INITIAL_ASPECT_RATIO**2
        * np.sum(directions**2, axis=1)[:, None, None]
        * np.eye(points.shape[1])
    )
    covariances = criterion.clip_eigenvalues(directions[:, :, None] * directions[:, None] + widths)
    for _ in range(CANDIDATE_ITERATIONS):
        locations, neighbor_covariances = criterion.compute_moments(locations, covariances)
        covariances = criterion.clip_eigenvalues(2 * neighbor_covariances)
    return locations, covariances


def _select_greedily(table: FloatArray, cap: float, n_centers: int) -> IntArray:
    """Select rows of `table` greedily, to minimise the sum of the capped column minima."""
    minima = np.full(table.shape[1], cap)
    gains = np.maximum(cap - table, 0).sum(axis=1)
    tolerance = 1e-9 * gains.max()
    selected: list[int] = []
    while len(selected) < n_centers and (not selected or gains.max() > tolerance):
        # The tolerance keeps rounding errors from deciding between duplicate candidates.
        selected.append(int(np.argmax(gains >= gains.max() - tolerance)))
        improved = np.flatnonzero(table[selected[-1]] < minima)
        before, after = minima[improved], table[selected[-1], improved]
        gains -= (before - table[:, improved].clip(after, before)).sum(axis=1)
        minima[improved] = after
    return np.array(selected)
