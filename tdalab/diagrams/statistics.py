"""A two-sample test for collections of diagrams."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import batched, combinations

import numpy as np

from tdalab._utils.types import BoolArray, FloatArray, RandomStateLike
from tdalab._utils.validation import make_generator, validate_integer
from tdalab.diagrams._validation import (
    DiagramLike,
    as_diagrams,
    check_essential_counts,
    split_diagram,
)
from tdalab.diagrams.distances import pairwise_distances

_MAX_RESAMPLES = 10**7
_MAX_BATCH_ENTRIES = 10**6


@dataclass(frozen=True, eq=False)
class PermutationTestResult:
    """The result of `run_permutation_test`.

    Attributes
    ----------
    statistic : float
        The pseudo-F ratio. It is near 1 under the null hypothesis, and larger if the groups differ.
    pvalue : float
        The fraction of relabellings, the observed one included, whose statistic is at least that.
    null_distribution : ndarray of shape (n_relabellings,)
        The statistic of each relabelling, the observed one first.
    distances : ndarray of shape (n + m, n + m)
        The distances among the diagrams of `a` followed by those of `b`.
    """

    statistic: float
    pvalue: float
    null_distribution: FloatArray = field(repr=False)
    distances: FloatArray = field(repr=False)


def run_permutation_test(
    a: Iterable[DiagramLike],
    b: Iterable[DiagramLike],
    random_state: RandomStateLike = None,
    *,
    n_resamples: int = 9999,
    order: float = 2,
    ground: float = 2,
    degree: int | None = None,
    n_jobs: int | None = None,
) -> PermutationTestResult:
    """Test whether two collections of independent diagrams come from the same distribution.

    The distances are computed once, and the group labels are permuted, as in [1]_. Let SS be a
    group's sum of squared distances over all its pairs, divided by its size. The statistic is
    (n + m − 2) · (SS(a ∪ b) / (SS(a) + SS(b)) − 1), the pseudo-F of PERMANOVA [2]_.

    Parameters
    ----------
    a, b : list of n and of m diagrams
        At least two each, all with the same numbers of infinite points.
    random_state : int, Generator, RandomState or None, default=None
        The seed of the permutations.
    n_resamples : int, default=9999
        The number of random relabellings. If there are no more than that, each is used once.
    order, ground, degree, n_jobs
        As in `pairwise_distances`.

    Returns
    -------
    PermutationTestResult

    References
    ----------
    .. [1] A. Robinson and K. Turner, "Hypothesis testing for topological data analysis", 2017.
    .. [2] M. J. Anderson, "A new method for non-parametric multivariate analysis of variance",
       2001.

    Examples
    --------
    >>> short, long = [[(0, 1)], [(0, 2)]], [[(0, 8)], [(0, 9)], [(0, 10)]]
    >>> run_permutation_test(short, long).pvalue
    0.1
    """
    a, b = as_diagrams(a, "a", degree), as_diagrams(b, "b", degree)
    if min(len(a), len(b)) < 2:
        raise ValueError(f"a and b need at least 2 diagrams each, not {len(a)} and {len(b)}.")
    n_resamples = validate_integer(n_resamples, "n_resamples", 1, _MAX_RESAMPLES)
    rng, pooled = make_generator(random_state), a + b
    check_essential_counts([split_diagram(d).essential_counts for d in pooled], "(a + b)")
    distances = pairwise_distances(pooled, n_jobs=n_jobs, order=order, ground=ground)
    squares = (distances / (distances.max() or 1.0)) ** 2

    def compute_within_sums(is_in_a: BoolArray) -> FloatArray:
        masks = is_in_a.astype(float), (~is_in_a).astype(float)
        return np.sum([np.vecdot(m @ squares, m) / (2 * m.sum(axis=1)) for m in masks], axis=0)

    # The pseudo-F decreases with SS(a) + SS(b), whose ties are not blurred by cancellation.
    labelings = _generate_labelings(len(a), len(pooled), n_resamples, rng)
    within = np.concatenate([compute_within_sums(batch) for batch in labelings])
    pvalue = np.mean(within <= within[0] * (1 + 1e-12))
    between = squares.sum() / (2 * len(pooled)) - within
    with np.errstate(divide="ignore"):
        ratios = np.divide(between, within, out=np.zeros_like(within), where=between != 0)
    statistics = (len(pooled) - 2) * ratios
    return PermutationTestResult(float(statistics[0]), float(pvalue), statistics, distances)


def _generate_labelings(
    first_size: int, size: int, n_resamples: int, rng: np.random.Generator
) -> Iterator[BoolArray]:
    """Yield batches of masks of the first group: the observed one, then all others or a sample.

    `scipy.stats.permutation_test` draws them one by one, which takes as long as the distances.
    """
    observed, batch_size = np.arange(size) < first_size, max(1, _MAX_BATCH_ENTRIES // size)
    if math.comb(size, first_size) <= n_resamples:
        for groups in batched(combinations(range(size), first_size), batch_size):
            masks = np.zeros((len(groups), size), bool)
            np.put_along_axis(masks, np.array(groups), True, axis=1)
            yield masks
        return
    yield observed[None]
    for start in range(0, n_resamples, batch_size):
        yield rng.permuted(np.tile(observed, (min(batch_size, n_resamples - start), 1)), axis=1)
