"""Generators of labelled point clouds, for measuring the default clustering.

Each family returns one array of points per cluster. The constants of the default were set on
`DESIGN_FAMILIES` and `DESIGN_NULL_FAMILIES`. `HELD_OUT_FAMILIES` played no part in that, and
`HELD_OUT_NULL_FAMILIES` in one constant only, `GAUSSIAN_TAIL_LIMIT`.
"""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from tdalab._utils.types import FloatArray, IntArray

type Clusters = list[FloatArray]
type Family = Callable[[Generator], Clusters]
type NullFamily = Callable[[Generator, int, int], FloatArray]


@dataclass(frozen=True)
class Dataset:
    """Points and their reference labels, in which -1 is an outlier."""

    name: str
    X: FloatArray
    labels: IntArray


def _draw_rotation(rng: Generator, n_dims: int) -> FloatArray:
    return np.linalg.qr(rng.normal(size=(n_dims, n_dims)))[0]


def _draw_centers(rng: Generator, count: int | np.integer, n_dims: int, gap: float) -> FloatArray:
    """Draw closely packed centers whose pairwise distances are at least `gap`."""
    centers, side = [np.zeros(n_dims)], gap / n_dims
    while len(centers) < count:
        trial = rng.uniform(-side, side, n_dims)
        if np.linalg.norm(centers - trial, axis=1).min() >= gap:
            centers.append(trial)
        side *= 1.001
    return np.array(centers)


def _draw_size(rng: Generator, low: int, high: int) -> int:
    return int(low * (high / low) ** rng.random())


def _map_to_circle(angles: FloatArray) -> FloatArray:
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _add_noise(rng: Generator, clusters: Clusters, sigma: float) -> Clusters:
    return [points + rng.normal(0, sigma, points.shape) for points in clusters]


def make_blobs(rng: Generator, n_dims: int = 2) -> Clusters:
    """Make 2 to 40 equal Gaussians, from overlapping to well separated."""
    size, gap = rng.integers(40, 300), rng.uniform(3, 6) + np.sqrt(n_dims) / 3
    centers = _draw_centers(rng, rng.choice([2, 3, 4, 6, 10, 20, 40]), n_dims, gap)
    return [center + rng.normal(size=(size, n_dims)) for center in centers]


def make_uneven_blobs(rng: Generator, n_dims: int = 2) -> Clusters:
    """Make Gaussians of unequal sizes and covariances."""
    clusters, gap = [], rng.uniform(3, 6) + n_dims**0.5 / 3
    for center in _draw_centers(rng, rng.integers(2, 9), n_dims, gap):
        axes = rng.uniform(0.3, 1.2) * rng.uniform(0.4, 1.4, n_dims) * _draw_rotation(rng, n_dims)
        clusters.append(center + rng.normal(size=(_draw_size(rng, 30, 750), n_dims)) @ axes.T)
    return clusters


def make_multivariate_blobs(rng: Generator) -> Clusters:
    """Make equal Gaussians in 4 to 50 dimensions."""
    return make_blobs(rng, _draw_size(rng, 4, 50))


def make_uneven_multivariate_blobs(rng: Generator) -> Clusters:
    """Make unequal Gaussians in 4 to 50 dimensions."""
    return make_uneven_blobs(rng, _draw_size(rng, 4, 50))


def make_small_blobs(rng: Generator) -> Clusters:
    """Make a few Gaussians of 15 to 50 points."""
    n_dims = int(rng.choice([2, 2, 3, 6]))
    centers = _draw_centers(rng, rng.integers(2, 6), n_dims, rng.uniform(4.5, 8))
    return [center + rng.normal(size=(rng.integers(15, 50), n_dims)) for center in centers]


def make_many_small_blobs(rng: Generator) -> Clusters:
    """Make 20 to 120 separated Gaussians of 12 to 40 points."""
    centers = _draw_centers(rng, rng.integers(20, 120), 2, rng.uniform(7, 15))
    return [center + rng.normal(size=(rng.integers(12, 40), 2)) for center in centers]


def make_nested_blobs(rng: Generator) -> Clusters:
    """Make distant groups of nearby Gaussians."""
    groups = _draw_centers(rng, rng.integers(2, 4), 2, _draw_size(rng, 30, 500))
    centers = np.vstack([group + _draw_centers(rng, rng.integers(1, 6), 2, 6) for group in groups])
    return [center + rng.normal(size=(rng.integers(60, 200), 2)) for center in centers]


def make_heavy_tailed_blobs(rng: Generator) -> Clusters:
    """Make multivariate Student clusters."""
    n_dims, freedom, size = int(rng.choice([2, 3, 8])), rng.uniform(2, 5), rng.integers(80, 500)
    return [
        center
        + rng.normal(size=(size, n_dims)) / rng.gamma(freedom / 2, 2 / freedom, (size, 1)) ** 0.5
        for center in _draw_centers(rng, rng.integers(2, 8), n_dims, rng.uniform(6, 12))
    ]


def make_rounded_blobs(rng: Generator) -> Clusters:
    """Make Gaussians with one or all columns rounded to up to one standard deviation."""
    n_dims, step = int(rng.integers(2, 5)), rng.uniform(0.2, 1)
    rounded = np.arange(n_dims) < rng.choice([1, n_dims])
    return [np.where(rounded, np.round(x / step) * step, x) for x in make_blobs(rng, n_dims)]


def make_moons(rng: Generator) -> Clusters:
    """Make two interleaved half circles."""
    shape = rng.uniform(0.8, 2)
    upper, lower = (
        _map_to_circle(np.pi * rng.beta(shape, shape, rng.integers(80, 600))) for _ in range(2)
    )
    return _add_noise(rng, [upper, [1, 0.5] - lower], rng.uniform(0.03, 0.11))


def make_rings(rng: Generator) -> Clusters:
    """Make concentric circles, with or without a central blob."""
    size, radii = rng.integers(200, 800), np.arange(rng.integers(2, 5)) + rng.choice([0, 1])
    rings = [radius * _map_to_circle(rng.uniform(0, 2 * np.pi, size)) for radius in radii]
    return _add_noise(rng, rings, rng.uniform(0.02, 0.13))


def make_spirals(rng: Generator) -> Clusters:
    """Make two or three interleaved spirals."""
    n_arms, size = rng.integers(2, 4), rng.integers(100, 500)
    angles = np.linspace(0.2, 1, size) ** rng.uniform(0.5, 1) * rng.uniform(6, 11)
    phases = 2 * np.pi * np.arange(n_arms) / n_arms
    arms = [angles[:, None] * _map_to_circle(angles + phase) for phase in phases]
    return _add_noise(rng, arms, rng.uniform(0.02, 0.2))


def make_linked_rings(rng: Generator) -> Clusters:
    """Make two linked circles in three dimensions."""
    first, second = (_map_to_circle(rng.uniform(0, 7, rng.integers(200, 600))) for _ in range(2))
    rings = [np.insert(first, 2, 0, axis=1), np.insert(second, 1, 0, axis=1) + np.eye(3)[0]]
    return _add_noise(rng, rings, rng.uniform(0.03, 0.12))


def make_rectangles(rng: Generator) -> Clusters:
    """Make uniform rectangles of unequal density with narrow gaps."""
    size, gap = rng.integers(150, 900), rng.uniform(0.12, 0.4)
    sides = np.array([rng.uniform(1, 4), 1])
    corners = np.argwhere(np.ones((rng.integers(1, 3), rng.integers(2, 4)))) * (sides + gap)
    return [corner + sides * rng.random((int(size * rng.uniform(1, 2)), 2)) for corner in corners]


def make_touching_discs(rng: Generator) -> Clusters:
    """Make uniform discs that touch or nearly touch."""
    size = rng.integers(120, 600)
    return [
        center + np.sqrt(rng.random((size, 1))) * _map_to_circle(2 * np.pi * rng.random(size))
        for center in _draw_centers(rng, rng.integers(2, 7), 2, rng.uniform(1.95, 2.3))
    ]


def make_waves(rng: Generator) -> Clusters:
    """Make parallel sinusoidal bands."""
    bands, amplitude = [], rng.uniform(0, 1.2)
    for row in range(rng.integers(2, 6)):
        x = rng.uniform(0, 8, rng.integers(200, 900))
        bands.append(np.column_stack([x, 1.3 * row + amplitude * np.sin(x)]))
    return _add_noise(rng, bands, rng.uniform(0.02, 0.17))


def make_core_and_shell(rng: Generator) -> Clusters:
    """Make dense Gaussians inside a sparse arc or shell."""
    n_dims = int(rng.integers(2, 4))
    shell = rng.normal(size=(rng.integers(100, 500), n_dims))
    shell *= rng.normal(9, 0.5, (len(shell), 1)) / np.linalg.norm(shell, axis=1, keepdims=True)
    centers = _draw_centers(rng, rng.integers(1, 3), n_dims, 3.5)
    cores = [center + rng.normal(0, 0.7, (rng.integers(50, 400), n_dims)) for center in centers]
    return [shell[shell[:, 0] < rng.uniform(4, 14)], *cores]


def make_embedded_shapes(rng: Generator) -> Clusters:
    """Make curved clusters rotated into 5 to 50 dimensions, with noise in all of them."""
    n_dims = _draw_size(rng, 5, 50)
    clusters = (make_moons, make_rings, make_linked_rings, make_waves)[rng.integers(4)](rng)
    frame = _draw_rotation(rng, n_dims)[: clusters[0].shape[1]]
    return _add_noise(rng, [points @ frame for points in clusters], 0.1 / np.sqrt(n_dims))


def make_skewed_blobs(rng: Generator) -> Clusters:
    """Make rotated clusters with gamma-distributed coordinates."""
    n_dims, shape = int(rng.choice([2, 3, 6])), rng.uniform(1, 4)
    return [
        center
        + (rng.gamma(shape, size=(_draw_size(rng, 60, 600), n_dims)) - shape)
        @ _draw_rotation(rng, n_dims)
        / shape**0.5
        for center in _draw_centers(rng, rng.integers(2, 9), n_dims, rng.uniform(5, 9))
    ]


def make_resampled_blobs(rng: Generator) -> Clusters:
    """Make unequal Gaussians whose rows are resampled with replacement."""
    factor = rng.integers(1, 5)
    return [rng.choice(points, factor * len(points)) for points in make_uneven_blobs(rng)]


def make_univariate_modes(rng: Generator) -> Clusters:
    """Make Gaussians on a line."""
    centers = np.cumsum(rng.uniform(4.5, 10, rng.integers(2, 8)))
    return [rng.normal(center, 1, (_draw_size(rng, 50, 800), 1)) for center in centers]


def make_sheared_blobs(rng: Generator) -> Clusters:
    """Make elongated parallel Gaussians, by one linear map of round ones."""
    n_dims = int(rng.choice([2, 2, 4]))
    matrix = np.geomspace(1, rng.uniform(2, 5), n_dims)[:, None] * _draw_rotation(rng, n_dims)
    centers = _draw_centers(rng, rng.integers(2, 7), n_dims, rng.uniform(5, 9))
    return [(c + rng.normal(size=(rng.integers(100, 500), n_dims))) @ matrix for c in centers]


def make_multiscale_blobs(rng: Generator) -> Clusters:
    """Make Gaussians whose standard deviations differ by up to 30 times."""
    return [
        center + rng.normal(0, 30 ** -rng.random(), (_draw_size(rng, 30, 1000), 2))
        for center in _draw_centers(rng, rng.integers(3, 10), 2, rng.uniform(4.5, 7))
    ]


def make_bridged_blobs(rng: Generator) -> Clusters:
    """Make a row of Gaussians joined by sparse line segments."""
    gap, size = rng.uniform(6, 10), rng.integers(150, 600)
    clusters = []
    for index in range(rng.integers(2, 6)):
        bridge = rng.uniform(-0.5, 0.5, (size // 20, 2)) * [gap, 0.3]
        clusters.append(
            np.vstack([rng.normal(size=(size, 2)), bridge]) + np.array([index * gap, 0])
        )
    return clusters


def make_random_arcs(rng: Generator) -> Clusters:
    """Make a mix of circular arcs of any thickness and small Gaussians."""
    clusters = []
    for center in _draw_centers(rng, rng.integers(3, 9), 2, rng.uniform(2.8, 3.5)):
        angles = rng.uniform(0, 7) + rng.uniform(0, rng.uniform(2, 6), rng.integers(100, 700))
        arc = center + rng.choice([0, 1, 1]) * _map_to_circle(angles)
        clusters += _add_noise(rng, [arc], rng.uniform(0.02, 0.2))
    return clusters


def make_subspace_blobs(rng: Generator) -> Clusters:
    """Make low-rank Gaussians in 10 to 200 noisy dimensions."""
    n_dims, rank = _draw_size(rng, 10, 200), rng.integers(2, 7)
    clusters = [
        center + rng.normal(size=(rng.integers(50, 300), rank)) @ _draw_rotation(rng, n_dims)[:rank]
        for center in _draw_centers(rng, rng.integers(2, 12), n_dims, rng.uniform(3, 6))
    ]
    return _add_noise(rng, clusters, rng.uniform(0.1, 0.4))


def make_parallel_sheets(rng: Generator) -> Clusters:
    """Make stacked curved surfaces in three dimensions."""
    sheets, curvature, gap = [], rng.uniform(0, 0.6), rng.uniform(0.4, 0.8)
    for index in range(rng.integers(2, 5)):
        xy = rng.uniform(-1, 1, (rng.integers(300, 1000), 2))
        sheets.append(np.column_stack([xy, index * gap + curvature * xy[:, 0] ** 2]))
    return _add_noise(rng, sheets, rng.uniform(0.01, 0.05))


DESIGN_FAMILIES: tuple[Family, ...] = (
    make_blobs,
    make_uneven_blobs,
    make_multivariate_blobs,
    make_uneven_multivariate_blobs,
    make_small_blobs,
    make_many_small_blobs,
    make_nested_blobs,
    make_heavy_tailed_blobs,
    make_rounded_blobs,
    make_moons,
    make_rings,
    make_spirals,
    make_linked_rings,
    make_rectangles,
    make_touching_discs,
    make_waves,
    make_core_and_shell,
    make_embedded_shapes,
)
HELD_OUT_FAMILIES: tuple[Family, ...] = (
    make_skewed_blobs,
    make_resampled_blobs,
    make_univariate_modes,
    make_sheared_blobs,
    make_multiscale_blobs,
    make_bridged_blobs,
    make_random_arcs,
    make_subspace_blobs,
    make_parallel_sheets,
)

# Each takes the generator, the number of points and the number of columns.
DESIGN_NULL_FAMILIES: dict[str, NullFamily] = {
    "uniform": lambda rng, n, d: rng.random((n, d)),
    "Gaussian": lambda rng, n, d: rng.normal(size=(n, d)) * rng.uniform(0.4, 1, d),
    "Student": lambda rng, n, d: rng.standard_t(2, (n, d)),
    "exponential": lambda rng, n, d: rng.exponential(size=(n, d)),
    "strip": lambda rng, n, d: rng.random((n, 2)) * [1, 0.1 * 100 ** -rng.random()],
    "circle": lambda rng, n, d: (
        _map_to_circle(rng.uniform(0, 2 * np.pi, n)) + rng.normal(0, rng.uniform(0.01, 0.1), (n, 2))
    ),
    "rounded": lambda rng, n, d: np.round(rng.normal(0, rng.uniform(1, 5), (n, d))),
    "repeated": lambda rng, n, d: rng.choice(rng.random((n, d)), 2 * n),
}
HELD_OUT_NULL_FAMILIES: dict[str, NullFamily] = {
    "log-normal": lambda rng, n, d: rng.lognormal(size=(n, d)),
    "correlated": lambda rng, n, d: rng.normal(size=(n, d)) @ rng.normal(size=(d, d)),
    "noisy curve": lambda rng, n, d: (
        rng.random((n, 1)) ** np.arange(1, d + 1) + rng.normal(0, 0.01, (n, d))
    ),
    "counts": lambda rng, n, d: rng.poisson(rng.uniform(2, 20, d), (n, d)).astype(float),
}


def stack_clusters(
    rng: Generator, clusters: Clusters, outlier_ratio: float = 0
) -> tuple[FloatArray, IntArray]:
    """Stack and shuffle `clusters`, with `outlier_ratio` uniform outliers per signal point."""
    signal = np.concatenate(clusters)
    margin = 0.1 * np.ptp(signal, axis=0)
    shape = (int(outlier_ratio * len(signal)), signal.shape[1])
    outliers = rng.uniform(signal.min(axis=0) - margin, signal.max(axis=0) + margin, shape)
    labels = np.repeat([*range(len(clusters)), -1], [*map(len, clusters), len(outliers)])
    order = rng.permutation(len(labels))
    return np.concatenate([signal, outliers])[order], labels[order]


def generate_datasets(families: Sequence[Family], seed: int, n_repeats: int) -> Iterator[Dataset]:
    """Generate `n_repeats` data sets per family, every third of them with outliers."""
    for family in families:
        name = family.__name__.removeprefix("make_")
        rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
        for repeat in range(n_repeats):
            outlier_ratio = rng.uniform(0.03, 0.25) if repeat % 3 == 2 else 0
            yield Dataset(name, *stack_clusters(rng, family(rng), outlier_ratio))


def generate_null_datasets(
    families: dict[str, NullFamily], seed: int, n_repeats: int, max_points: int = 3000
) -> Iterator[Dataset]:
    """Generate data sets of one cluster, with 30 to `max_points` rows and 1 to 20 columns."""
    for name, family in families.items():
        rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
        for _ in range(n_repeats):
            X = family(
                rng, _draw_size(rng, 30, max_points), int(rng.choice([1, 2, 2, 3, 5, 10, 20]))
            )
            yield Dataset(name, X, np.zeros(len(X), np.int64))


def make_timing_blobs(n_points: int, n_dims: int) -> tuple[FloatArray, IntArray]:
    """Make eight elongated Gaussians and 10% outliers, at any size."""
    rng = np.random.default_rng([n_points, n_dims])
    clusters = [
        center + rng.normal(size=(n_points * 9 // 80, n_dims)) * rng.uniform(0.5, 1.5, n_dims)
        for center in _draw_centers(rng, 8, n_dims, 9 + n_dims**0.5)
    ]
    n_signal = sum(map(len, clusters))
    return stack_clusters(rng, clusters, (n_points - n_signal + 0.5) / n_signal)
