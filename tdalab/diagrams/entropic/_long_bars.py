"""Separation of the bars that no grid can hold together with the others."""

from collections.abc import Sequence

import numpy as np

from tdalab._utils.types import FloatArray

# Matching bars only within either side of such a gap raises a distance by at most 1 / GAP_RATIO.
GAP_RATIO = 1e6


def find_length_limit(diagrams: Sequence[FloatArray]) -> float:
    """Return a length that separates the ordinary bars of validated `diagrams` from the long ones.

    Long bars are the infinite ones, and any minority that is `GAP_RATIO` times as long as all the
    rest, such as the 3.4e38 that some programs write for infinity. Callers treat them exactly.
    """
    lengths = _compute_lengths(np.concatenate([np.empty((0, 2)), *diagrams]))
    lengths = np.sort(lengths[(lengths > 0) & (lengths < np.inf)])
    upper_half = lengths[(len(lengths) - 1) // 2 :]
    below_gaps = upper_half[:-1][upper_half[1:] > GAP_RATIO * upper_half[:-1]]
    return float(below_gaps[0] * GAP_RATIO**0.5 if len(below_gaps) else np.finfo(float).max)


def separate_long_bars(
    diagrams: Sequence[FloatArray], length_limit: float
) -> tuple[list[FloatArray], list[FloatArray]]:
    """Return each diagram's bars up to `length_limit`, and its longer ones. Length 0 is dropped."""
    points = np.concatenate([np.empty((0, 2)), *diagrams])
    lengths, ends = _compute_lengths(points), np.cumsum([len(x) for x in diagrams], dtype=np.int64)
    is_ordinary, is_long = (lengths > 0) & (lengths <= length_limit), lengths > length_limit
    if is_ordinary.all():
        return list(diagrams), [points[:0]] * len(diagrams)
    ordinary_bars, long_bars = (
        np.split(points[mask], np.append(0, np.cumsum(mask))[ends])[:-1]
        for mask in (is_ordinary, is_long)
    )
    return ordinary_bars, long_bars


def _compute_lengths(points: FloatArray) -> FloatArray:
    births, deaths = points.T
    return np.subtract(deaths, births, out=np.zeros(len(points)), where=births < deaths)
