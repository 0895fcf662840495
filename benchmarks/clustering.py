"""The estimator beside fast_hdbscan, scikit-learn's HDBSCAN and gudhi's Tomato."""

from collections.abc import Callable, Iterator
from functools import partial

import fast_hdbscan
from sklearn.metrics import normalized_mutual_info_score

import tdalab as td
from benchmarks import quality
from benchmarks.harness import Row, compare_with_peers, measure_call
from benchmarks.shapes import make_timing_blobs
from tdalab._utils.types import FloatArray, IntArray
from tdalab.clustering import METHODS, Method


def run_tdalab(X: FloatArray, method: Method = "auto", n_clusters: int | None = None) -> IntArray:
    """Return tdalab's labels."""
    return td.PersistenceClustering(method, n_clusters, random_state=0).fit_predict(X)


def run_fast_hdbscan(X: FloatArray) -> IntArray:
    """Return fast_hdbscan's labels. Its default `min_cluster_size` of 5 fragments large inputs."""
    size = max(10, len(X) // 100)
    return fast_hdbscan.HDBSCAN(min_cluster_size=size, min_samples=10).fit_predict(X)


def make_nmi_formatter(expected: IntArray) -> Callable[[IntArray], str]:
    """Return a function that describes the NMI of labels with `expected`."""
    return lambda labels: f"NMI {normalized_mutual_info_score(expected, labels):.2f}"


def make_curves(n_points: int) -> tuple[FloatArray, IntArray]:
    """Return the three curves, with the paper's ratio of outliers."""
    return td.datasets.three_curves(n_points * 5 // 7, n_points - n_points * 5 // 7, random_state=7)


def run_suite(full: bool) -> Iterator[Row]:
    """Time the default at each size, and the paper's methods on the three curves."""
    warm_up = make_curves(700)[0]
    for method in METHODS:
        run_tdalab(warm_up, method, 3)
    run_tdalab(make_timing_blobs(500, 50)[0])
    run_tdalab(make_timing_blobs(12_000, 10)[0])
    run_fast_hdbscan(warm_up)
    quality.run_tomato(warm_up, 3)

    sizes = [(200, 2), (2000, 2), (20_000, 2), (200_000, 2)]
    sizes += [(n_points, n_dims) for n_dims in (10, 50) for n_points in (200, 2000, 20_000)]
    for n_points, n_dims in sizes:
        X, expected = make_timing_blobs(n_points, n_dims)
        peers = {"fast_hdbscan": partial(run_fast_hdbscan, X)}
        if n_points <= 2000:
            peers["scikit-learn HDBSCAN"] = partial(quality.run_hdbscan, X, None)
        yield compare_with_peers(
            "defaults",
            f"{n_points:,} in {n_dims}-D",
            partial(run_tdalab, X),
            peers,
            make_nmi_formatter(expected),
        )

    jobs: dict[int, list[Method]] = {
        700: ["plm"],
        200_000: ["witnessed", "power", "dtm"],
        1_000_000: ["auto", "plm"],
    }
    for n_points, methods in jobs.items():
        X, expected = make_curves(n_points)
        peer, format_nmi = measure_call(partial(run_fast_hdbscan, X)), make_nmi_formatter(expected)
        for method in methods:
            timing = measure_call(partial(run_tdalab, X, method, None if method == "auto" else 3))
            note = f"{format_nmi(timing.result)} (peer {format_nmi(peer.result)})"
            feature = "defaults" if method == "auto" else f'`"{method}"`, given 3'
            yield Row(feature, f"{n_points:,} on three curves", timing, "fast_hdbscan", peer, note)

    for n_points in (700, 200_000):
        X, expected = make_curves(n_points)
        peers = {"gudhi Tomato": partial(quality.run_tomato, X, 3)}
        case = f"{n_points:,} on three curves"
        yield compare_with_peers(
            '`"tomato"`, given 3',
            case,
            partial(run_tdalab, X, "tomato", 3),
            peers,
            make_nmi_formatter(expected),
        )

    for n_points, n_dims in [(1_000_000, 2), (1_000_000, 10), (2000, 20_000)]:
        X, expected = make_timing_blobs(n_points, n_dims)
        timing = measure_call(partial(run_tdalab, X))
        case = f"{n_points:,} in {n_dims:,}-D"
        yield Row("defaults", case, timing, quality=make_nmi_formatter(expected)(timing.result))
