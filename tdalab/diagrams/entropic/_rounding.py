"""Rounding of a histogram with real masses to a diagram, whose points have mass 1 each.

Coordinates here run along and across the diagonal.
"""

import numpy as np

from tdalab._kernels.rounding import merge_fractions
from tdalab._utils.types import FloatArray, IntArray

MASS_QUANTUM = 2**-10
MAX_STRIP_BINS = 16384  # merging the fractional masses of a strip takes quadratic time


def round_histogram(
    masses: FloatArray,
    positions: FloatArray,
    sample_bins: IntArray,
    sample: FloatArray,
    sample_weights: FloatArray,
) -> FloatArray:
    """Return points for bins with these `masses` and `positions`.

    The integer part of a mass stays in its bin, distributed like the weighted `sample` points that
    fall in that bin. The fractional parts are merged with their neighbours into further points.
    """
    counts = np.floor(masses).astype(np.int64)
    offsets = _distribute_within_bins(counts, sample_bins, sample, sample_weights)
    integer_mass_points = np.repeat(positions, counts, axis=0) + offsets
    # Quantise the cumulative fractional mass, which empties the faintest bins but keeps the total.
    fractions = (
        np.diff(np.round(np.cumsum(masses - counts) / MASS_QUANTUM), prepend=0) * MASS_QUANTUM
    )
    bins = np.flatnonzero(fractions)
    strips = np.array_split(bins[np.argsort(positions[bins, 0])], 1 + len(bins) // MAX_STRIP_BINS)
    top_down_strips = (strip[np.argsort(-positions[strip, 1])] for strip in strips)
    merged_points = (
        merge_fractions(fractions[strip], positions[strip]) for strip in top_down_strips
    )
    return np.vstack([integer_mass_points, *merged_points])


def _distribute_within_bins(
    counts: IntArray, bins: IntArray, sample: FloatArray, weights: FloatArray
) -> FloatArray:
    """Return `counts` offsets for each bin: the centroids of as many equal tiles of its sample."""
    is_crowded = np.append(counts, 0)[bins] > 1
    bins, sample, weights = bins[is_crowded], sample[is_crowded], weights[is_crowded]
    offsets = sample - _compute_centroids(bins, sample, weights, len(counts))[bins]
    strip_counts = np.ceil(np.sqrt(counts[bins]))
    strips = (_compute_quantiles(bins, offsets[:, 0], weights) * strip_counts).astype(np.int64)
    # Traverse the strips in alternating directions, so that every tile is connected.
    curve = 4 * strips + (-1) ** strips * offsets[:, 1] / np.abs(offsets).max(initial=1e-300)
    tiles = (_compute_quantiles(bins, curve, weights) * counts[bins]).astype(np.int64)
    first_tiles = np.cumsum(counts) - counts
    return _compute_centroids(first_tiles[bins] + tiles, offsets, weights, int(counts.sum()))


def _compute_quantiles(bins: IntArray, values: FloatArray, weights: FloatArray) -> FloatArray:
    """Return the fraction of its bin's weight that lies below each value, in [0, 1)."""
    order = np.argsort(bins + values / (3 * np.abs(values).max(initial=1e-300)))
    cumulative = np.empty(len(order))
    cumulative[order] = np.cumsum(weights[order]) - weights[order] / 2
    totals = np.bincount(bins, weights)
    return np.clip((cumulative - (np.cumsum(totals) - totals)[bins]) / totals[bins], 0, 1 - 1e-9)


def _compute_centroids(
    groups: IntArray, points: FloatArray, weights: FloatArray, group_count: int
) -> FloatArray:
    totals = np.maximum(np.bincount(groups, weights, group_count), 1e-300)
    return np.column_stack(
        [np.bincount(groups, weights * x, group_count) / totals for x in points.T]
    )
