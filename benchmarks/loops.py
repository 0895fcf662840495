"""The robust diagram: its speed, how often it counts loops correctly, and its band's coverage.

``python -m benchmarks.loops [N_SAMPLES]`` prints the accuracy tables of docs/loops.md.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from gudhi.dtm_rips_complex import DTMRipsComplex

import tdalab as td
from benchmarks.harness import Row, compare_with_peers, measure_call
from tdalab._utils.types import FloatArray
from tdalab.power.robust import NEIGHBORS_PER_ROOT_N

type Sampler = Callable[[np.random.Generator, int], FloatArray]

NOISE = 0.05
OUTLIER_FRACTION = 0.3
# The distance by which the box of the outliers extends beyond the shape.
MARGIN = 0.3


def make_circle(x: float = 0, radius: float = 1) -> FloatArray:
    """Return the vertices of a closed polyline that approximates a circle centred on (x, 0)."""
    angles = np.linspace(0, 2 * np.pi, 200)
    return np.column_stack([x + radius * np.cos(angles), radius * np.sin(angles)])


def make_polyline_sampler(*polylines: FloatArray | list[list[float]]) -> Sampler:
    """Return a sampler that is uniform by length on the `polylines`."""
    starts = np.vstack([line[:-1] for line in polylines])
    steps = np.vstack([np.diff(line, axis=0) for line in polylines])
    lengths = np.linalg.norm(steps, axis=1)

    def sample_points(rng: np.random.Generator, n_points: int) -> FloatArray:
        segments = rng.choice(len(steps), n_points, p=lengths / lengths.sum())
        return starts[segments] + rng.random((n_points, 1)) * steps[segments]

    return sample_points


_ANGLES = np.linspace(0, 2 * np.pi, 200)
_SADDLE = np.column_stack([make_circle(), 0.4 * np.sin(2 * _ANGLES)])
_RECTANGLE = np.array([[-2.0, -1.0], [2, -1], [2, 1], [-2, 1], [-2, -1]])

# The number of loops and the sampler of each shape. The defaults were chosen on the first eight.
SHAPES: dict[str, tuple[int, Sampler]] = {
    "Gaussian": (0, lambda rng, n: rng.normal(0, 0.4, (n, 2))),
    "filled square": (0, lambda rng, n: rng.uniform(-1, 1, (n, 2))),
    "segment": (0, make_polyline_sampler([[-1, -1], [1, 1]])),
    "circle": (1, make_polyline_sampler(make_circle())),
    "ellipse": (1, make_polyline_sampler(make_circle() * [2, 1])),
    "figure eight": (2, make_polyline_sampler(make_circle(-1), make_circle(1))),
    "unequal circles": (2, make_polyline_sampler(make_circle(-1.2), make_circle(1, 0.6))),
    "triangle": (1, make_polyline_sampler([[0, 0], [3, 0], [1.5, 2.6], [0, 0]])),
    "cross": (0, make_polyline_sampler([[-1, 0], [1, 0]], [[0, -1], [0, 1]])),
    "two Gaussians": (0, lambda rng, n: rng.normal(0, 0.3, (n, 2)) + rng.choice([-1, 1], (n, 1))),
    "half circle": (0, make_polyline_sampler(make_circle()[:100])),
    "circle with a tail": (1, make_polyline_sampler(make_circle(), [[1, 0], [3, 0]])),
    "saddle ring in 3-D": (1, make_polyline_sampler(_SADDLE)),
    "circle in 8-D": (1, make_polyline_sampler(np.pad(make_circle(), [(0, 0), (0, 6)]))),
    "divided rectangle": (2, make_polyline_sampler(_RECTANGLE, [[0, -1], [0, 1]])),
    "distant circles": (2, make_polyline_sampler(make_circle(-2.5), make_circle(2.5))),
}


def sample_shape(name: str, n_points: int, seed: int) -> FloatArray:
    """Draw independent points: noisy ones on a shape, or uniform outliers in a box around it."""
    rng, sampler = np.random.default_rng(seed), SHAPES[name][1]
    # The box comes from a fixed sample, so that every seed draws from the same population.
    reference = sampler(np.random.default_rng(0), 1000)
    low, high = reference.min(axis=0) - MARGIN, reference.max(axis=0) + MARGIN
    signal = rng.normal(sampler(rng, n_points), NOISE)
    is_outlier = rng.random((n_points, 1)) < OUTLIER_FRACTION
    return np.where(is_outlier, rng.uniform(low, high, signal.shape), signal)


def count_significant_loops(X: FloatArray, seed: int) -> int:
    """Count the bars of degree 1 outside the confidence band, at the defaults."""
    band = td.power.estimate_confidence_band(X, random_state=seed)
    return int(np.sum(np.diff(td.power.compute_robust_diagram(X)) > 2 * band))


def get_default_k(n_points: int) -> int:
    """Return the default `n_neighbors` of `compute_robust_diagram`."""
    return round(NEIGHBORS_PER_ROOT_N * n_points**0.5)


def compute_population_diagram(name: str, n_points: int) -> FloatArray:
    """Approximate the limit of the diagram by a sample 50 times larger, with the same k / n."""
    X = sample_shape(name, 50 * n_points, seed=10**6)
    return td.power.compute_robust_diagram(X, 1, 50 * get_default_k(n_points))


def measure_coverage(name: str, n_points: int, n_samples: int) -> float:
    """Return the fraction of samples whose 95% band covers the population's diagram."""
    population, n_covered = compute_population_diagram(name, n_points), 0
    for seed in range(n_samples):
        X = sample_shape(name, n_points, seed)
        band = td.power.estimate_confidence_band(X, random_state=seed)
        n_covered += td.bottleneck(td.power.compute_robust_diagram(X), population) <= band
    return n_covered / n_samples


def compute_gudhi_diagram(X: FloatArray) -> FloatArray:
    """Compute the loops of gudhi's DTM-filtration, which needs edge collapses to fit in memory."""
    tree = DTMRipsComplex(points=X, k=get_default_k(len(X))).create_simplex_tree(1)
    tree.collapse_edges(2)
    tree.expansion(2)
    tree.compute_persistence()
    return tree.persistence_intervals_in_dimension(1)


def run_suite(full: bool) -> Iterator[Row]:
    """Time the diagram against gudhi's `DTMRipsComplex`, and the band alone."""
    feature, X = "`compute_robust_diagram`", sample_shape("circle", 2000, 0)
    td.power.compute_robust_diagram(X)
    call = partial(td.power.compute_robust_diagram, X)
    peers = {"gudhi's DTMRipsComplex": partial(compute_gudhi_diagram, X)}
    yield compare_with_peers(feature, "2,000 in 2-D", call, peers)
    band_call = partial(td.power.estimate_confidence_band, X, random_state=0)
    yield Row("`estimate_confidence_band`", "2,000 in 2-D", measure_call(band_call))
    for name in ("circle", "saddle ring in 3-D", "circle in 8-D")[: 3 if full else 2]:
        X = sample_shape(name, 100_000, 0)
        call = partial(td.power.compute_robust_diagram, X)
        yield Row(feature, f"100,000 in {X.shape[1]}-D", measure_call(call))


def main() -> None:
    """Print how often the loops are counted correctly, and the coverage of the band."""
    n_samples = int(sys.argv[1]) if len(sys.argv) > 1 else 10
    print("| Shape | Loops | 500 points | 1,000 points |\n| --- | --- | --- | --- |")
    for name, (n_loops, _) in SHAPES.items():
        cells = []
        for n_points in (500, 1000):
            n_correct = 0
            for seed in range(100, 100 + n_samples):
                scale = 10.0 ** np.random.default_rng(seed).uniform(-6, 6)
                X = scale * sample_shape(name, n_points, seed)
                n_correct += count_significant_loops(X, seed) == n_loops
            cells.append(f"{n_correct} of {n_samples}")
        print(f"| {name} | {n_loops} | {' | '.join(cells)} |", flush=True)
    print("\n| Shape | Coverage at 500 points |\n| --- | --- |")
    for name in ("circle", "Gaussian", "circle with a tail", "distant circles"):
        print(f"| {name} | {measure_coverage(name, 500, 5 * n_samples):.2f} |", flush=True)


if __name__ == "__main__":
    main()
