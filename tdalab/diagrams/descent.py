"""Local minimisation of the energy Σ weightᵢ · W₂(x, diagramᵢ)² of a finite diagram x."""

from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from tdalab._utils.progress import track_progress
from tdalab._utils.types import FloatArray
from tdalab.diagrams._batches import match_to_center
from tdalab.diagrams._exchange import exchange_diagrams
from tdalab.diagrams._grouping import Grouping, average_groups, combine_groupings
from tdalab.diagrams._packing import PackedDiagrams

DEFAULT_MAX_ITER = 200
# The relative decrease of the energy at which exchange stops grows with the cost of an iteration.
_TOLERANCE_PER_DIAGRAM, _MIN_TOLERANCE, _MAX_TOLERANCE = 1e-7, 1e-5, 1e-4
# The search for an initial mean uses a sample of the diagrams, and the longest bars of each.
_SEARCH_DIAGRAM_COUNT, _SEARCH_POINT_COUNT = 100, 128
_B_MUNKRES_START_COUNT, _INCREMENTAL_START_COUNT = 10, 3


@dataclass(frozen=True)
class DescentResult:
    """The final grouping, and the mean and its energy at each iteration."""

    grouping: Grouping
    history: list[FloatArray]
    energies: list[float]
    n_iter: int
    converged: bool


def run_b_munkres(
    diagrams: PackedDiagrams, weights: FloatArray, mean: FloatArray, max_iter: int
) -> DescentResult:
    """Run B-Munkres from the diagram `mean` (Turner, Mileyko, Mukherjee and Harer 2014)."""
    energies: list[float] = []
    history, duals = [], None
    for n_iter in track_progress(range(1, max_iter + 1), "B-Munkres"):
        # 1. Match the mean to every diagram optimally.
        distances, partners, duals = match_to_center(diagrams, mean, duals)
        energy = float(weights @ distances**2)
        # 2. Move each point to the average of its partners, counting the diagonal as one. An
        #    input point that is matched to the diagonal creates a new point of the mean.
        grouping = average_groups(diagrams, weights, partners)
        # 3. Stop if the energy no longer decreases. Far from the origin, rounding the points can
        #    cancel the decrease of step 2, which shows only in the next exact energy.
        has_stalled = energy >= min(energies, default=np.inf)
        history.append(mean)
        energies.append(energy)
        if has_stalled or grouping.energy >= energy * (1 - 1e-12):
            return DescentResult(grouping, history, energies, n_iter, converged=True)
        mean = grouping.points
    energies.append(float(weights @ match_to_center(diagrams, mean, duals).distances ** 2))
    return DescentResult(grouping, [*history, mean], energies, max_iter, converged=False)


def run_exchange(
    diagrams: PackedDiagrams, weights: FloatArray, mean: FloatArray, max_iter: int
) -> DescentResult:
    """From the diagram `mean`, remove and optimally reinsert each diagram in turn, repeatedly."""
    distances, labels, initial_duals = match_to_center(diagrams, mean)
    history, energies = [mean], [float(weights @ distances**2)]
    duals = dict(enumerate(np.split(initial_duals, diagrams.offsets[1:-1])))
    tolerance = np.clip(_TOLERANCE_PER_DIAGRAM * len(diagrams), _MIN_TOLERANCE, _MAX_TOLERANCE)
    for n_iter in track_progress(range(1, max_iter + 1), "Exchange"):
        indices = track_progress(range(len(diagrams)), "Diagrams", len(diagrams))
        labels = exchange_diagrams(diagrams, weights, labels, indices, duals)
        grouping = average_groups(diagrams, weights, labels)
        labels = grouping.labels
        history.append(grouping.points)
        energies.append(grouping.energy)
        if energies[-1] >= energies[-2] * (1 - tolerance):
            return DescentResult(grouping, history, energies, n_iter, converged=True)
    return DescentResult(grouping, history, energies, max_iter, converged=False)


def find_initial_mean(diagrams: PackedDiagrams, weights: FloatArray) -> FloatArray:
    """Combine the best parts of several local minima, computed on the longest bars.

    For up to 100 diagrams they include B-Munkres from each of the first ten. So if no bar is left
    out, the result is at least as good as the best of those.
    """
    if len(diagrams) <= 2:  # One exchange step is then optimal from any start.
        return diagrams.get_finite_points(0).copy()
    rng, indices = np.random.default_rng(0), np.arange(len(diagrams))
    start_count = _B_MUNKRES_START_COUNT
    if len(diagrams) > _SEARCH_DIAGRAM_COUNT:
        draws = rng.choice(len(diagrams), _SEARCH_DIAGRAM_COUNT, p=weights)
        indices, counts = np.unique(draws, return_counts=True)
        weights = counts / _SEARCH_DIAGRAM_COUNT
        start_count = 1 if diagrams.has_huge_bars else 0  # Only B-Munkres can group those.
    truncated = [diagrams.get_longest_bars(i, _SEARCH_POINT_COUNT) for i in indices.tolist()]
    sample, starts = PackedDiagrams.from_finite(truncated), truncated[:start_count]
    minima = [_group_incrementally(sample, weights, rng) for _ in range(_INCREMENTAL_START_COUNT)]
    for start in track_progress(starts, "Starts", len(starts)):
        minima.append(run_b_munkres(sample, weights, start, DEFAULT_MAX_ITER).grouping)
    minima.sort(key=lambda grouping: grouping.energy)
    return reduce(partial(combine_groupings, sample, weights), minima).points


def _group_incrementally(
    diagrams: PackedDiagrams, weights: FloatArray, rng: np.random.Generator
) -> Grouping:
    """Insert the diagrams in random order, each into the mean of the earlier ones; then refine."""
    order, labels = rng.permutation(len(diagrams)), np.full(len(diagrams.points), -1)
    labels = exchange_diagrams(diagrams, weights, labels, order, {}, is_incremental=True)
    labels = exchange_diagrams(diagrams, weights, labels, np.tile(order, 2), {})
    return average_groups(diagrams, weights, labels)
