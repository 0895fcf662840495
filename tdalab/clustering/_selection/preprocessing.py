"""From the rows to a sample: subsampling, rounded columns, and principal axes for wide data."""

from dataclasses import dataclass, replace

import numpy as np
import sklearn  # Its submodules are slow to import, and load on first access.

from tdalab._utils.parallel import run_in_blocks
from tdalab._utils.types import FloatArray, IntArray
from tdalab.clustering._sample import Sample, deduplicate_rows
from tdalab.clustering._validation import Dataset

MAX_AXES = 20
MAX_PCA_POINTS = 3000
JITTER_SCALE = 1e-7
LOCATION_SCALE = 1e-3
LATTICE_TOLERANCE = 0.1


def draw_subsample(data: Dataset, size: int, rng: np.random.Generator) -> Sample:
    """Return the distinct rows among `size` drawn by weight, or among all if they are fewer."""
    X, weights = data.X, data.weights
    if data.precomputed or np.count_nonzero(weights) <= size:
        return sort_sample(deduplicate_rows(data)[0])
    if np.all(weights == weights[0]):
        rows, counts = rng.choice(len(X), size, replace=False), np.ones(size, np.int64)
    else:
        drawn = rng.choice(len(X), size, p=weights / weights.sum())
        rows, counts = np.unique(drawn, return_counts=True)
    sample = deduplicate_rows(Dataset(X[rows], counts.astype(float)))[0]
    return sort_sample(replace(sample, rows=rows[sample.rows]))


def sort_sample(sample: Sample) -> Sample:
    """Sort the points by distance from their mean, which ignores row order, units and rotation."""
    if sample.precomputed or len(sample) == 1:
        return sample
    offsets = sample.points - sample.points[0]
    offsets -= np.average(offsets, axis=0, weights=sample.weights)
    radii = np.sqrt(np.einsum("nd,nd->n", offsets, offsets))
    return sample[np.argsort(np.round(radii / (np.median(radii) or radii.max()), 6), kind="stable")]


def break_ties(sample: Sample) -> Sample:
    """Jitter the points by far more than the rounding errors that would decide equal distances."""
    if sample.precomputed:
        return sample
    # The origin is a typical point, since one far outlier shifts the mean.
    origin = sample.points[len(sample) // 2]
    jitter = JITTER_SCALE * np.random.default_rng(0).uniform(-1, 1, (len(sample), 1))
    return replace(sample, points=sample.points + jitter * (sample.points - origin))


def resample_nodes(sample: Sample, size: int, rng: np.random.Generator) -> IntArray:
    """Return at most `size` nodes, repeated in proportion to their weights."""
    cumulative = np.cumsum(sample.weights)
    if round(cumulative[-1]) > size and np.all(sample.weights == 1):
        return np.sort(rng.choice(len(sample), size, replace=False))
    size = min(size, round(cumulative[-1]))
    return np.searchsorted(cumulative, (np.arange(size) + 0.5) * cumulative[-1] / size)


def estimate_rounding_step(values: FloatArray) -> float:
    """Return the step of the lattice that holds the sorted distinct `values`, or 0 if none does."""
    if len(values) < 2:
        return 0.0
    gaps = np.diff(values)
    step = np.quantile(gaps, 0.5, method="lower")
    errors = np.abs(gaps / step - np.maximum(np.round(gaps / step), 1))
    return float(step) if np.mean(errors > LATTICE_TOLERANCE) <= LATTICE_TOLERANCE else 0.0


def spread_rounded_rows(sample: Sample, max_size: int) -> Sample:
    """Spread each row uniformly over its rounding cell, so that the lattice has no valleys.

    Where every column is discrete, repeated rows become separate points of their cell. A few rows
    that repeat more often than they are many, and lie on no lattice, get a negligible cell.
    """
    if sample.precomputed or len(sample) == 1:
        return sample
    weights, rng = sample.weights, np.random.default_rng(0)
    columns = [np.unique(column) for column in sample.points.T]
    n_values = np.array([len(values) for values in columns])
    has_ties = n_values < max(len(sample), weights.sum())
    steps = np.zeros(len(columns))
    steps[has_ties] = [estimate_rounding_step(columns[index]) for index in np.flatnonzero(has_ties)]
    has_few_rows = np.median(weights) >= len(sample)
    n_observations = weights.sum() / (1 if has_few_rows else max(1, weights.min()))
    is_table = np.all((steps > 0) | (n_values == 1)) and n_observations >= 2 * len(sample)
    # Two values are no evidence of a lattice, unless every column is discrete.
    max_binary_step = steps[n_values > 2].max(initial=0) or np.inf
    is_binary = n_values == 2
    steps[is_binary] = np.minimum(steps[is_binary], max_binary_step) * (
        is_table and not has_few_rows
    )
    if has_few_rows:
        # A random sample of rounded values never has equal counts.
        steps *= np.ptp(weights) > 0
        min_gap = min(np.diff(values).min() for values in columns if len(values) > 1)
        steps[(steps == 0) & (n_values > 1)] = LOCATION_SCALE * min_gap
    if has_few_rows or is_table:
        sample = sample[resample_nodes(sample, min(max_size, round(n_observations)), rng)]
        sample = replace(sample, weights=np.ones(len(sample)))
    if not steps.any():
        return sample
    offsets = steps * rng.uniform(-0.5, 0.5, sample.points.shape)
    return replace(sample, points=sample.points + offsets)


@dataclass(frozen=True, eq=False)
class Projection:
    """Coordinates on the leading `axes`, and last the distance from them, which outliers keep."""

    origin: FloatArray
    axes: FloatArray

    def __call__(self, X: FloatArray) -> FloatArray:
        projected = np.empty((len(X), self.axes.shape[1] + 1))

        def project_block(block: slice) -> None:
            centered = X[block] - self.origin
            projected[block, :-1] = coordinates = centered @ self.axes
            centered -= coordinates @ self.axes.T
            projected[block, -1] = np.sqrt(np.einsum("nd,nd->n", centered, centered))

        run_in_blocks(project_block, len(X), 10 * X.shape[1], "Projecting")
        return projected


def fit_projection(sample: Sample) -> Projection | None:
    """Return the leading principal axes, or None if they would remove no column."""
    if sample.precomputed or sample.points.shape[1] <= MAX_AXES + 1:
        return None
    points = sample.points[:: 1 + len(sample) // MAX_PCA_POINTS]
    origin = points.mean(axis=0)
    # The points are centred first, because "covariance_eigh" loses digits at a far origin.
    centered = points - origin
    centered /= np.abs(centered).max() or 1
    solver = "covariance_eigh" if len(points) >= points.shape[1] else "auto"
    pca = sklearn.decomposition.PCA(
        min(MAX_AXES, len(points)), copy=False, svd_solver=solver, iterated_power=4, random_state=0
    )
    # The explained variance ratio, which is not used, is 0 / 0 for a single point.
    with np.errstate(invalid="ignore"):
        return Projection(origin, pca.fit(centered).components_.T)
