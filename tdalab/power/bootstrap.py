"""The sampling error of a robust diagram, by the bottleneck bootstrap."""

import math
from dataclasses import dataclass

import numpy as np
from gudhi import bottleneck_distance
from numpy.typing import ArrayLike

from tdalab._utils.parallel import OPERATIONS_PER_BLOCK, run_in_blocks
from tdalab._utils.types import FloatArray, IntArray, RandomStateLike
from tdalab._utils.validation import make_generator, validate_integer, validate_number
from tdalab.power.dtm import compute_dtm
from tdalab.power.function import PowerFunction
from tdalab.power.homology import MAX_DEGREE, RELATIVE_TOLERANCE
from tdalab.power.robust import build_power_distance, compute_root_diagram

MIN_RESAMPLES = 59
# A birth or death is an extremum of the DTM's noise along a ridge, so it is biased, and resamples
# of all n points underestimate that bias. `benchmarks.loops` measures the resulting coverage.
RESAMPLE_FRACTION = 0.8
MAX_CONFIDENCE = 0.999
# The additive error allowed in a bottleneck distance, as a fraction of the median DTM.
BOTTLENECK_TOLERANCE = 1e-3


@dataclass(frozen=True, eq=False)
class Resample:
    """One resample of the data.

    Attributes
    ----------
    counts : (n,) ndarray
        How often each row was drawn.
    diagram : (m, 2) ndarray
        Its robust diagram, longest bars first.
    distance : float
        The bottleneck distance from `diagram` to the diagram of the data, rounded up.
    """

    counts: IntArray
    diagram: FloatArray
    distance: float


class Bootstrap:
    """Computes the resamples of `estimate_confidence_band`, whose parameters it takes.

    Attributes
    ----------
    diagram : (m, 2) ndarray
        The robust diagram of `X`.
    n_neighbors : int
        The DTM's k.
    """

    def __init__(self, X: ArrayLike, degree: int = 1, n_neighbors: int | None = None) -> None:
        self._degree = validate_integer(degree, "degree", 0, MAX_DEGREE)
        self._power = power = build_power_distance(X, n_neighbors)
        self._scaled_diagram = compute_root_diagram(power.function, self._degree)
        median_dtm = math.sqrt(np.median(power.function.weights))
        self._tolerance = BOTTLENECK_TOLERANCE * median_dtm if len(self._scaled_diagram) else 0.0
        self.diagram = power.scale * self._scaled_diagram
        self.n_neighbors = k = power.n_neighbors
        # A resample only changes how often each point counts, so one search serves all of them.
        # The margin is six standard deviations of the total count.
        n_candidates = min(len(power.search.points), k + 7 * math.isqrt(k) + 20)
        self._distances, self._indices = power.search.query(n_candidates, power.function.centers)

    def draw_resample(self, seed: int) -> Resample:
        """Draw 0.8 n rows with replacement, and compute their diagram with the same mass k / n."""
        power, k = self._power, self.n_neighbors
        centers, n_points = power.function.centers, len(power.search.points)
        n_draws = math.ceil(RESAMPLE_FRACTION * n_points)
        draws = np.random.default_rng(seed).integers(n_points, size=n_draws)
        counts = np.bincount(draws, minlength=n_points)
        masses = counts * (n_points / n_draws)
        cumulative = np.minimum(np.cumsum(masses[self._indices], axis=1), k)
        cumulative[:, -1] = k
        weights = compute_dtm(self._distances, np.diff(cumulative, prepend=0) / k) ** 2
        # Where the centres are a selection, a resample would select others nearby: keep all.
        drawn = counts[power.rows] > 0 if len(centers) == n_points else slice(None)
        diagram = compute_root_diagram(PowerFunction(centers[drawn], weights[drawn]), self._degree)
        distance = bottleneck_distance(self._scaled_diagram, diagram, self._tolerance or None)
        # If a bar has no partner, the distance is exactly half its length. Rounding down would
        # then make that bar longer than twice the distance, and so significant.
        upper_bound = (distance + self._tolerance) * (1 + RELATIVE_TOLERANCE)
        return Resample(counts, power.scale * diagram, power.scale * upper_bound)


def draw_seeds(n_resamples: int, random_state: RandomStateLike) -> list[int]:
    """Return a seed for each resample. A larger `n_resamples` extends the same list."""
    return make_generator(random_state).integers(2**63, size=n_resamples).tolist()


def select_band_radius(distances: FloatArray, confidence: float) -> float:
    """Return the order statistic that exceeds one more distance with probability `confidence`.

    It is infinite if there are too few `distances`: fewer than 19 at a confidence of 0.95.
    """
    rank = math.ceil(confidence * (len(distances) + 1) - 1e-9)
    return float(np.sort(distances)[rank - 1]) if rank <= len(distances) else math.inf


def estimate_confidence_band(
    X: ArrayLike,
    degree: int = 1,
    n_neighbors: int | None = None,
    confidence: float = 0.95,
    random_state: RandomStateLike = None,
) -> float:
    """Estimate the sampling error of `compute_robust_diagram` by the bottleneck bootstrap.

    Parameters
    ----------
    X, degree, n_neighbors
        As in `compute_robust_diagram`. The rows of `X` must be independent draws.
    confidence : float, default 0.95
        The probability that the band covers the population's diagram, from 0.5 to 0.999.
    random_state : int or numpy.random.Generator, optional
        The seed of the resamples.

    Returns
    -------
    float
        A radius b in the bottleneck distance. Bars longer than 2b are significant.

    Notes
    -----
    The population's diagram is that of the power distance with the same mass k / n. The band is
    a quantile of the distances to the diagrams of at least 59 resamples, each of 0.8 n points.

    References
    ----------
    F. Chazal, B. Fasy, F. Lecci, B. Michel, A. Rinaldo and L. Wasserman, "Robust topological
    inference: distance to a measure and kernel distance", JMLR 18 (2018).

    Examples
    --------
    >>> from tdalab.datasets import noisy_circle
    >>> from tdalab.power import compute_robust_diagram
    >>> X, _ = noisy_circle(random_state=0)
    >>> lengths = np.diff(compute_robust_diagram(X))
    >>> int(np.sum(lengths > 2 * estimate_confidence_band(X, random_state=0)))
    1
    """
    confidence = validate_number(confidence, "confidence", 0.5, MAX_CONFIDENCE)
    n_resamples = max(MIN_RESAMPLES, round(2 / (1 - confidence)) - 1)
    bootstrap, seeds = Bootstrap(X, degree, n_neighbors), draw_seeds(n_resamples, random_state)
    distances = np.empty(n_resamples)

    def resample_block(block: slice) -> None:
        distances[block] = [bootstrap.draw_resample(seed).distance for seed in seeds[block]]

    run_in_blocks(resample_block, n_resamples, OPERATIONS_PER_BLOCK, "Bootstrap")
    return select_band_radius(distances, confidence)
