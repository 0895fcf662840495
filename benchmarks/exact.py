"""Exact distances, means and k-means of diagrams, against gudhi (POT and Hera) and persim."""

from collections.abc import Callable, Iterator
from functools import partial

import gudhi
import numpy as np
import persim
from gudhi import hera
from gudhi.sklearn.cubical_persistence import CubicalPersistence
from gudhi.wasserstein import wasserstein_distance
from sklearn.metrics import adjusted_rand_score

import tdalab as td
from benchmarks.diagrams import (
    SAMPLERS,
    compute_energy,
    compute_gudhi_matrix,
    compute_gudhi_mean,
    load_labeled_diagrams,
    sample_alpha,
)
from benchmarks.harness import Row, compare_with_peers, measure_call
from tdalab._utils.types import FloatArray, IntArray

MAX_POT_SIZE = 5000  # Beyond this POT takes minutes, and Hera is faster.


def compare_distance(
    case: str, a: FloatArray, b: FloatArray, order: float = 2, ground: float = 2
) -> Row:
    """Time one distance against the fastest peer that computes it."""
    peers: dict[str, Callable[[], float]] = {}
    if order == np.inf:
        feature = "`bottleneck`"
        peers["gudhi (Hera)"] = partial(hera.bottleneck_distance, a, b, delta=0)
        peers["gudhi (CGAL)"] = partial(gudhi.bottleneck_distance, a, b)
    else:
        feature = "`wasserstein`" + f", order {order}, ground {ground}" * (
            (order, ground) != (2, 2)
        )
        options = {"order": order, "internal_p": ground}
        peers["gudhi (Hera)"] = partial(hera.wasserstein_distance, a, b, **options)
        if len(a) <= MAX_POT_SIZE:
            peers["gudhi (POT)"] = partial(wasserstein_distance, a, b, **options)
        if (order, ground) == (1, 2):
            peers["persim"] = partial(persim.wasserstein, a, b)
    call = partial(td.wasserstein, a, b, order, ground)
    return compare_with_peers(feature, case, call, peers, "{:.6g}".format)


def benchmark_distances(full: bool) -> Iterator[Row]:
    """Yield rows for single Wasserstein and bottleneck distances."""
    for size in (10, 100, 1000, *[3000, 10_000] * full):
        for name, sample in SAMPLERS.items():
            a, b = sample(2, size)
            yield compare_distance(f"{size:,} points, {name}", a, b)
    for name in ("activities", "walkers", *["activities_large"] * full):
        if data := load_labeled_diagrams(name):
            a, b = sorted(data[0][:4], key=len)[:2]
            yield compare_distance(f"{len(a):,} and {len(b):,} points, {name}", a, b)
    if data := load_labeled_diagrams("activities_large"):
        a, b = sorted(data[0], key=len)[-2:]
        case = f"{len(a):,} and {len(b):,} points, activities_large"
        yield Row("`wasserstein`", case, measure_call(partial(td.wasserstein, a, b)))
    for size in (100, 1000):
        a, b = sample_alpha(2, size)
        for order, ground in ((1, np.inf), (1, 2), (3, 1.5)):
            yield compare_distance(f"{size:,} points, alpha", a, b, order, ground)
    for size, name in ((10, "alpha"), (100, "uniform"), (1000, "uniform"), (10_000, "alpha")):
        a, b = SAMPLERS[name](2, size)
        yield compare_distance(f"{size:,} points, {name}", a, b, np.inf, np.inf)


def benchmark_matrices() -> Iterator[Row]:
    """Yield rows for distance matrices, with both libraries on all cores."""
    for name, sample in SAMPLERS.items():
        diagrams = sample(200, 50)
        call = partial(td.pairwise_distances, diagrams)
        peers = {"gudhi (POT)": partial(compute_gudhi_matrix, diagrams)}
        yield compare_with_peers("`pairwise_distances`", f"200 × 50 points, {name}", call, peers)


def compare_mean(case: str, diagrams: list[FloatArray]) -> Row:
    """Time one mean against gudhi's B-Munkres, and compare their energies."""
    timing = measure_call(partial(td.barycenter, diagrams))
    peer_timing, energy = measure_call(partial(compute_gudhi_mean, diagrams)), timing.result.energy
    best = min(td.barycenter(diagrams, method="munkres", init=i).energy for i in range(10))
    quality = f"energy {energy / best:.3f} of the best of ten B-Munkres runs"
    if peer_timing.result is None:
        return Row("`barycenter`", case, timing, quality=f"{quality}; gudhi timed out")
    quality += f", {energy / compute_energy(peer_timing.result, diagrams):.3f} of the peer's"
    return Row("`barycenter`", case, timing, "gudhi, one run", peer_timing, quality)


def benchmark_means(full: bool) -> Iterator[Row]:
    """Yield rows for means of ten diagrams."""
    for size in (10, 100, *[1000] * full):
        for name, sample in SAMPLERS.items():
            yield compare_mean(f"10 × {size:,} points, {name}", sample(10, size))
    for name in ("activities", *["walkers"] * full):
        if data := load_labeled_diagrams(name):
            yield compare_mean(f"10 {name}", data[0][:10])


def compare_kmeans(case: str, diagrams: list[FloatArray], labels: IntArray) -> Row:
    """Time a whole fit against one assignment step by gudhi, which also checks the inertia."""
    model = td.DiagramKMeans(len(set(labels)), random_state=0)
    timing = measure_call(partial(model.fit, diagrams))
    peer_timing = measure_call(partial(compute_gudhi_matrix, diagrams, model.cluster_centers_))
    error = abs(np.sum(peer_timing.result.min(axis=1) ** 2) / model.inertia_ - 1)
    quality = f"ARI {adjusted_rand_score(labels, model.labels_):.2f}; inertia error {error:.0e}"
    return Row(
        "`DiagramKMeans`, whole fit", case, timing, "gudhi, one assignment", peer_timing, quality
    )


def compute_gudhi_loops(X: FloatArray) -> FloatArray:
    """Return the degree-1 bars of gudhi's alpha complex."""
    tree = gudhi.AlphaComplex(points=X).create_simplex_tree()
    tree.compute_persistence()
    return tree.persistence_intervals_in_dimension(1)


def benchmark_homology() -> Iterator[Row]:
    """Yield rows for the overhead of the wrappers around gudhi."""
    rng, peer_name = np.random.default_rng(0), "gudhi, which it calls"
    X, image = rng.random((20_000, 2)), rng.random((500, 500))
    call, peer = partial(td.diagrams.point_cloud_diagram, X), partial(compute_gudhi_loops, X)
    yield compare_with_peers("`point_cloud_diagram`", "20,000 in 2-D", call, {peer_name: peer})
    call = partial(td.diagrams.image_diagram, image)
    peer = partial(CubicalPersistence(0).fit_transform, [image])
    yield compare_with_peers("`image_diagram`", "500 × 500", call, {peer_name: peer})


def run_suite(full: bool) -> Iterator[Row]:
    """Yield all rows, after compiling the kernels and starting gudhi's workers."""
    diagrams = sample_alpha(4, 30)
    td.DiagramKMeans(2, random_state=0).fit(diagrams)
    td.barycenter(sample_alpha(10, 100))
    td.bottleneck(diagrams[0], diagrams[1])
    compute_gudhi_matrix(diagrams)
    yield from benchmark_distances(full)
    yield from benchmark_matrices()
    yield from benchmark_means(full)
    yield compare_kmeans("5,000 textures", *td.datasets.textures(5000, random_state=0))
    for name in ("activities", *["walkers"] * full):
        if data := load_labeled_diagrams(name):
            yield compare_kmeans(f"{len(data[0])} {name}", *data)
    yield from benchmark_homology()
