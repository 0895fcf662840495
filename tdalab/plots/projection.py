"""The projection of a point cloud to the axes of a figure."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from tdalab._utils.types import FloatArray, IntArray
from tdalab._utils.validation import validate_integer
from tdalab.plots import style

MAX_POINTS = 50_000
MAX_SVG_POINTS = 5_000
MAX_ASPECT_RATIO = 8


@dataclass(frozen=True)
class Projection:
    """A linear map to one, two or three axes: a row of `basis` and a title for each."""

    basis: FloatArray
    titles: list[str]


def validate_names(X: ArrayLike, names: Sequence[str] | None, n_dims: int) -> list[str]:
    """Return the column names: `names`, or else those of the data frame `X`, or else defaults."""
    names = getattr(X, "columns", None) if names is None else names
    if names is None:
        return list("xyz"[:n_dims]) if n_dims <= 3 else [f"column {j}" for j in range(n_dims)]
    if len(names) != n_dims:
        raise ValueError(f"names must name each of the {n_dims} columns, not {len(names)}.")
    return [str(name) for name in names]


def sample_rows(n_points: int) -> IntArray:
    """Return the sorted indices of at most `MAX_POINTS` rows, the same at every call."""
    if n_points <= MAX_POINTS:
        return np.arange(n_points)
    return np.sort(np.random.default_rng(0).choice(n_points, MAX_POINTS, replace=False))


def annotate_sample(figure: go.Figure, sample_size: int, n_points: int) -> None:
    """State in `figure` that it shows a sample, if it does."""
    if sample_size < n_points:
        text = f"A sample of {sample_size:,} of the {n_points:,} points"
        figure.add_annotation(text=text, xref="paper", yref="paper", x=1, y=1, showarrow=False)


def choose_projection(
    points: FloatArray, axes: Sequence[int] | None, names: list[str]
) -> Projection:
    """Project on the columns `axes`, or by default on all columns or two principal axes."""
    n_dims = points.shape[1]
    if axes is None and n_dims > 3 and len(points) > 1:
        return _compute_principal_axes(points)
    if axes is not None and len(axes) not in (2, 3):
        raise ValueError(f"axes must be two or three columns, not {axes!r}.")
    axes = range(min(n_dims, 3)) if axes is None else axes
    columns = [validate_integer(axis, "each of axes", 0, n_dims - 1) for axis in axes]
    basis = np.equal.outer(columns, range(n_dims)).astype(float)
    return Projection(basis, [names[column] for column in columns])


def make_scatter_figure(
    coordinates: FloatArray, axis_titles: list[str], title: str | None
) -> go.Figure:
    """Return an empty figure for `coordinates`. With one axis, the vertical one is the label."""
    if len(axis_titles) == 1:
        return style.make_figure(title, axis_titles[0], "label", height=260, yaxis_tickformat="d")
    # Equal scales preserve shapes, unless the aspect ratio would be extreme.
    extents = np.ptp(coordinates, axis=0)
    equal_scales = 0 < extents.max() <= MAX_ASPECT_RATIO * extents.min()
    if len(axis_titles) == 2:
        anchor = "x" if equal_scales else None
        return style.make_figure(title, *axis_titles, height=480, yaxis_scaleanchor=anchor)
    figure = style.make_figure(title, height=560, margin={"l": 0, "r": 0, "b": 0})
    # plotly scales the scene to a volume of 1, so an elongated one needs a more distant camera.
    distance = float(np.prod(extents.max() / extents) ** (1 / 3)) if equal_scales else 1
    return figure.update_scenes(
        aspectmode="data" if equal_scales else "cube",
        camera_eye={"x": 1.1 * distance, "y": -1.4 * distance, "z": 0.9 * distance},
        camera_center={"x": 0, "y": 0, "z": -0.2 * distance},
        **{
            f"{axis}axis_title_text": style.escape_text(text)
            for axis, text in zip("xyz", axis_titles, strict=True)
        },
    )


def choose_trace_type(n_points: int, n_axes: int) -> type[go.Scatter | go.Scattergl | go.Scatter3d]:
    """Return the trace type for all traces of a figure. Mixing SVG and WebGL breaks their order."""
    if n_axes == 3:
        return go.Scatter3d
    return go.Scattergl if n_points > MAX_SVG_POINTS else go.Scatter


def choose_marker_size(n_points: int, n_axes: int) -> float:
    """Return a marker size in pixels that decreases with the number of points."""
    return round(float(np.clip(45 / n_points**0.35, 2.5, 8)) * (0.65 if n_axes == 3 else 1), 1)


def make_coordinate_properties(columns: ArrayLike) -> dict[str, np.ndarray]:
    """Return the properties x, y and z of a trace, from an array of shape (n_axes, n_points)."""
    return dict(zip("xyz", map(style.downcast_coordinates, np.asarray(columns)), strict=False))


def _compute_principal_axes(points: FloatArray) -> Projection:
    from sklearn.decomposition import PCA

    with np.errstate(invalid="ignore"):  # Identical points have a total variance of 0.
        pca = PCA(2, random_state=0).fit(points - points.mean(axis=0))
    fractions = np.nan_to_num(pca.explained_variance_ratio_)
    titles = [f"principal axis {j + 1} ({fractions[j]:.0%} of variance)" for j in (0, 1)]
    return Projection(pca.components_, titles)
