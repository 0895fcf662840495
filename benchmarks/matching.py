"""The exact matcher on hard inputs: degree 0, tight clusters, large means and permutation tests."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import tdalab as td
from benchmarks.diagrams import SAMPLERS, compute_gudhi_matrix, sample_alpha
from benchmarks.exact import compare_distance
from benchmarks.harness import Row, compare_with_peers, measure_call
from tdalab._utils.types import FloatArray

METRICS = ((1, np.inf), (2, 2), (np.inf, np.inf))


def sample_degree_zero(size: int) -> list[FloatArray]:
    """Return the finite degree-0 bars of a uniform and of a Gaussian point cloud."""
    rng = np.random.default_rng(size)
    clouds = rng.random((size + 1, 2)), rng.normal(0, 0.25, (size + 1, 2))
    return [td.diagrams.point_cloud_diagram(cloud, degree=0)[1:] for cloud in clouds]


def sample_clusters(size: int) -> list[FloatArray]:
    """Return two diagrams whose points lie in the same three clusters of width 0.001."""
    rng, centers = np.random.default_rng(size), np.array([(0, 1), (1, 3), (2, 2.5)])
    return list(rng.normal(centers[rng.integers(0, 3, (2, size))], 1e-3))


def benchmark_degree_zero() -> Iterator[Row]:
    """Yield rows against the peers at 500 points, and the growth from 10,000 to 100,000."""
    small, medium, large = map(sample_degree_zero, (500, 10_000, 100_000))
    for order, ground in METRICS:
        row = compare_distance("500 points, degree 0", small[0], small[1], order, ground)
        yield row
        baseline, timing = (
            measure_call(partial(td.wasserstein, a, b, order, ground)) for a, b in (medium, large)
        )
        growth = f"{timing.seconds / baseline.seconds:.0f}× the time of 10,000 points"
        yield Row(row.feature, "100,000 points, degree 0", timing, quality=growth)


def benchmark_clusters() -> Iterator[Row]:
    """Yield rows for diagrams in tight clusters."""
    a, b = sample_clusters(500)
    yield compare_distance("500 points in three tight clusters", a, b)
    a, b = sample_clusters(4000)
    timing = measure_call(partial(td.wasserstein, a, b))
    yield Row("`wasserstein`", "4,000 points in three tight clusters", timing)


def benchmark_collections() -> Iterator[Row]:
    """Yield rows for the mean of many diagrams, and for the permutation test."""
    for name, sample in SAMPLERS.items():
        timing = measure_call(partial(td.barycenter, sample(1000, 50)))
        quality = f"energy {timing.result.energy:.5g}"
        yield Row("`barycenter`", f"1,000 × 50 points, {name}", timing, quality=quality)
    for name, sample in SAMPLERS.items():
        diagrams = sample(100, 100)
        call = partial(td.diagrams.run_permutation_test, diagrams[:50], diagrams[50:], 0)
        peers = {"gudhi (POT), distances only": partial(compute_gudhi_matrix, diagrams)}
        yield compare_with_peers("`run_permutation_test`", f"100 × 100 points, {name}", call, peers)


def run_suite(full: bool) -> Iterator[Row]:
    """Yield all rows, after compiling the kernels and starting gudhi's workers."""
    diagrams = sample_alpha(40, 20)
    td.barycenter(diagrams)
    td.pairwise_distances(sample_degree_zero(100))
    td.diagrams.run_permutation_test(diagrams[:2], diagrams[2:4])
    compute_gudhi_matrix(diagrams)
    yield from benchmark_degree_zero()
    yield from benchmark_clusters()
    yield from benchmark_collections()
