"""Sinkhorn distances, means and k-means on every device, beside POT and the exact methods."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import ot
import torch

import tdalab as td
from benchmarks.diagrams import load_labeled_diagrams, sample_alpha, sample_uniform
from benchmarks.harness import Row, compare_with_peers, measure_call
from tdalab._utils.types import FloatArray
from tdalab.diagrams.entropic import Grid, pairwise_sinkhorn
from tdalab.diagrams.entropic._config import SinkhornConfig
from tdalab.diagrams.entropic._histograms import DiagramBatch, Histograms
from tdalab.diagrams.entropic._solver import solve
from tdalab.diagrams.entropic.mean import BarycenterProblem

DEVICES = ["cpu", *["cuda"] * torch.cuda.is_available()]
POT_GAMMA = 4e-3  # POT's products overflow at much smaller values


def iterate_collections() -> Iterator[tuple[str, list[FloatArray]]]:
    """Yield generated and real collections, from 100 to 3,000 points per diagram."""
    for size in (100, 1000, 3000):
        yield f"10 uniform of {size:,}", sample_uniform(10, size)
        yield f"10 alpha of {size:,}", sample_alpha(10, size)
    for name in ("activities", "walkers"):
        if data := load_labeled_diagrams(name):
            yield f"10 {name}", [data[0][i] for i in np.flatnonzero(data[1] == 0)[:10]]
    if data := load_labeled_diagrams("activities_large"):
        yield "4 activities of 3,000", [x[np.argsort(x[:, 0] - x[:, 1])[:3000]] for x in data[0]]


def measure_distances(name: str, diagrams: list[FloatArray], device: str) -> Row:
    """Time the distances from the first diagram to the next three, and check their bounds."""
    arguments = diagrams[:1], diagrams[1:4]
    timing = measure_call(partial(pairwise_sinkhorn, *arguments, device=device))
    exact, estimate = measure_call(partial(td.pairwise_distances, *arguments)), timing.result
    assert np.all((estimate.lower <= exact.result) & (exact.result <= estimate.upper))
    error = np.median(np.abs(estimate.distance / exact.result - 1))
    width = np.median((estimate.upper - estimate.lower) / exact.result)
    quality = f"median error {error:.1%}, median width of the bounds {width:.0%}"
    return Row("Sinkhorn, 3 pairs", f"{name}, {device}", timing, "exact", exact, quality)


def measure_mean(name: str, diagrams: list[FloatArray], device: str) -> Row:
    """Time the mean beside B-Munkres on all CPU cores, and compare their exact energies."""
    timing = measure_call(partial(td.barycenter, diagrams, method="sinkhorn", device=device))
    exact = measure_call(partial(td.barycenter, diagrams, method="munkres"))
    quality = f"{timing.result.energy / exact.result.energy:.3f}× its energy"
    return Row("Sinkhorn mean", f"{name}, {device}", timing, "B-Munkres", exact, quality)


def measure_poster_energies(name: str, diagrams: list[FloatArray]) -> Row:
    """Repeat the poster's table of energies, relative to the best run of B-Munkres."""
    runs = [td.barycenter(diagrams, method="munkres", init=i).energy for i in range(len(diagrams))]
    timing = measure_call(partial(td.barycenter, diagrams, method="sinkhorn"))
    biased = td.barycenter(diagrams, method="sinkhorn", gamma=3e-4, grid=64, debiased=False)
    worst, poster, default = np.divide([max(runs), biased.energy, timing.result.energy], min(runs))
    quality = f"worst run {worst:.2f}, the poster's mean {poster:.2f}, the default {default:.2f}"
    return Row("Energy over the best B-Munkres run's", name, timing, quality=quality)


def measure_iterations(diagram_count: int, size: int, device: str) -> Iterator[Row]:
    """Time iterations of the debiased mean, checks included, beside POT's in float64."""
    grid, iteration_count = Grid.regular(0, 1, size), 300 if device == "cuda" else 50
    batch = DiagramBatch.from_arrays(sample_uniform(diagram_count, 1000), torch.device(device))
    histograms = Histograms.from_diagrams(batch, grid)
    weights = batch.points.new_full((diagram_count,), 1 / diagram_count)
    problem = BarycenterProblem.from_histograms(histograms, weights, grid, debiased=True)
    state = problem.make_initial_state(torch.float64)
    state = state._replace(gamma=torch.full_like(state.gamma, POT_GAMMA))
    config = SinkhornConfig.from_arguments(POT_GAMMA, device, "float64", 0, iteration_count)
    masses = histograms.to_dense(grid)
    images = (masses / masses.sum(1, keepdim=True)).view(-1, size, size)

    def run_pot(images: torch.Tensor | FloatArray) -> float:
        options = {"numItermax": iteration_count, "stopThr": 0, "warn": False}
        # Reading the sum waits for the GPU.
        return float(ot.bregman.convolutional_barycenter2d(images, POT_GAMMA, **options).sum())

    peers = {"POT on torch": partial(run_pot, images)}
    if device == "cpu":
        peers["POT on NumPy"] = partial(run_pot, images.numpy())
    for peer_name, peer in peers.items():
        peer()
        solve(problem, state, config)
        yield compare_with_peers(
            f"{iteration_count} iterations of the mean",
            f"{diagram_count:,} on grid {size}, {device}",
            partial(solve, problem, state, config),
            {peer_name: peer},
        )


def measure_k_means(name: str, diagrams: list[FloatArray], device: str) -> Row:
    """Time Sinkhorn k-means with three clusters, beside the exact one on all CPU cores."""
    timing = measure_call(partial(td.DiagramKMeans(3, "sinkhorn", 0, device=device).fit, diagrams))
    exact = measure_call(partial(td.DiagramKMeans(3, random_state=0).fit, diagrams))
    quality = f"{timing.result.inertia_ / exact.result.inertia_:.3f}× its inertia"
    return Row("Sinkhorn k-means", f"{name}, {device}", timing, "exact", exact, quality)


def sample_three_scales(count: int, size: int) -> list[FloatArray]:
    """Return uniform diagrams in three classes, whose scales differ by a tenth."""
    return [diagram * (1 + 0.1 * (i % 3)) for i, diagram in enumerate(sample_uniform(count, size))]


def run_suite(full: bool) -> Iterator[Row]:
    """Yield the rows for the GPU if torch finds one, and for the CPU."""
    if "cuda" not in DEVICES:
        print("<!-- skipped: torch finds no GPU, so every row is for the CPU -->")
    for device in reversed(DEVICES):
        td.DiagramKMeans(2, "sinkhorn", 0, device=device).fit(sample_uniform(4, 300))
        td.barycenter(sample_uniform(3, 300), method="munkres")
        for name, diagrams in iterate_collections():
            yield measure_distances(name, diagrams, device)
            yield measure_mean(name, diagrams, device)
            if device == "cpu" and len(diagrams[0]) < 500:
                yield measure_poster_energies(name, diagrams)
        if full:
            yield measure_mean("10 uniform of 20,000", sample_uniform(10, 20_000), device)
        for diagram_count in (10, 1000) if device == "cuda" else (10,):
            for size in (50, 100):
                yield from measure_iterations(diagram_count, size, device)
        count = 5000 if device == "cuda" else 300
        yield measure_k_means(
            f"{count:,} textures", td.datasets.textures(count, random_state=0)[0], device
        )
        if full:
            count = 5000 if device == "cuda" else 30
            yield measure_k_means(
                f"{count:,} uniform of 1,000", sample_three_scales(count, 1000), device
            )
        if device == "cuda":
            yield measure_mean("1,000 uniform of 1,000", sample_uniform(1000, 1000), device)
