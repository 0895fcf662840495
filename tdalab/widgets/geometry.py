"""Axis limits (frames), pixel grids and ellipse outlines for the browser."""

from collections.abc import Iterable, Sequence

import numpy as np

from tdalab._utils.types import FloatArray
from tdalab.power import PowerFunction

type Frame = tuple[float, float, float, float]
"""Left, right, bottom and top, in the data's units."""

PLANE_ASPECT = np.array([4, 3])


def compute_limits(
    values: FloatArray, lower_margin: float = 0.05, upper_margin: float = 0.05
) -> tuple[float, float]:
    """Return a non-empty interval around the finite `values`, with relative margins."""
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)
    if low == high:
        high = low + (abs(low) or 1.0)
    return low - lower_margin * (high - low), high + upper_margin * (high - low)


def compute_plane_frame(points: FloatArray, margin: float = 0.06) -> Frame:
    """Return a 4:3 frame around (n, 2) `points`."""
    if not len(points):
        return (-2.0, 2.0, -1.5, 1.5)
    low, high = points.min(axis=0), points.max(axis=0)
    unit = ((high - low) / PLANE_ASPECT).max() or np.abs(low).max() or 1.0
    (x, y), (width, height) = (low + high) / 2, (0.5 + margin) * unit * PLANE_ASPECT
    return (x - width, x + width, y - height, y + height)


def contains_points(frame: Frame, points: FloatArray) -> bool:
    """Return whether all (n, 2) `points` lie in `frame`."""
    return bool(np.all((points >= frame[::2]) & (points <= frame[1::2])))


def compute_diagram_frame(diagrams: Iterable[FloatArray]) -> Frame:
    """Return a square frame for all `diagrams`, with a top margin for infinite points."""
    limits = compute_limits(np.concatenate([np.empty((0, 2)), *diagrams]), 0.08, 0.16)
    return (*limits, *limits)


def compute_pixel_centers(frame: Frame, width: int) -> FloatArray:
    """Return the (rows, `width`, 2) pixel centres of a 4:3 `frame`, lowest row first."""
    xs = np.linspace(*frame[:2], 2 * width + 1)[1::2]
    ys = np.linspace(*frame[2:], 2 * (width * 3 // 4) + 1)[1::2]
    return np.stack(np.meshgrid(xs, ys), axis=-1)


def compute_outlines(function: PowerFunction, axes: Sequence[int] = (0, 1)) -> FloatArray:
    """Return (x, y, a, b, angle, ω) for each piece's projection on `axes`, at level ω + 1."""
    rows = np.zeros((len(function), 6))
    rows[:, :2], rows[:, 2:4], rows[:, 5] = function.centers[:, axes], 1, function.weights
    if function.covariances is not None:
        variances, directions = np.linalg.eigh(function.covariances[:, axes][:, :, axes])
        rows[:, 2:4] = np.sqrt(np.maximum(variances, 0))
        rows[:, 4] = np.arctan2(directions[:, 1, 0], directions[:, 0, 0])
    return rows
