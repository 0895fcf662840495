"""The sublevel set of a power function, as plotly traces."""

import numpy as np
import plotly.graph_objects as go

from tdalab._utils.types import FloatArray, IntArray
from tdalab.plots import style
from tdalab.power import PowerFunction

ELLIPSE_VERTEX_COUNT = 41
SPHERE_VERTEX_COUNT = 100


def make_sublevel_traces(
    function: PowerFunction, level: float, labels: IntArray, basis: FloatArray
) -> list[go.Scatter | go.Mesh3d]:
    """Return one trace per label of the ellipsoids born by `level`, projected on `basis`.

    The image of the ellipsoid (m, Σ) under the matrix A = `basis` is the ellipsoid (Am, AΣAᵀ).
    """
    if len(basis) == 1:
        return []
    centers = function.centers @ basis.T
    covariances = (
        basis @ basis.T if function.covariances is None else basis @ function.covariances @ basis.T
    )
    variances, directions = np.linalg.eigh(covariances * (level - function.weights)[:, None, None])
    semi_axes = directions * np.sqrt(np.maximum(variances, 0))[:, None, :]
    make_trace = _make_ellipse_trace if len(basis) == 2 else _make_ellipsoid_trace
    is_born = function.weights < level
    traces = []
    for label in np.unique(labels[is_born]).tolist():
        selected = is_born & (labels == label)
        trace = make_trace(centers[selected], semi_axes[selected], label)
        traces.append(trace.update(legendgroup=str(label), showlegend=False, hoverinfo="skip"))
    return traces


def _transform_vertices(
    vertices: FloatArray, centers: FloatArray, semi_axes: FloatArray
) -> FloatArray:
    return centers[:, None] + vertices @ semi_axes.swapaxes(1, 2)


def _make_ellipse_trace(centers: FloatArray, semi_axes: FloatArray, label: int) -> go.Scatter:
    # A NaN terminates each polygon.
    angles = np.append(np.linspace(0, 2 * np.pi, ELLIPSE_VERTEX_COUNT), np.nan)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    x, y = map(
        style.downcast_coordinates, _transform_vertices(circle, centers, semi_axes).reshape(-1, 2).T
    )
    line = {"color": style.get_color(label, 0.6), "width": 1}
    fill = style.get_color(label, 0.1)
    return go.Scatter(x=x, y=y, mode="lines", line=line, fill="toself", fillcolor=fill)


def _make_ellipsoid_trace(centers: FloatArray, semi_axes: FloatArray, label: int) -> go.Mesh3d:
    from scipy.spatial import ConvexHull

    sphere = _make_fibonacci_sphere()
    x, y, z = map(
        style.downcast_coordinates, _transform_vertices(sphere, centers, semi_axes).reshape(-1, 3).T
    )
    faces = ConvexHull(sphere).simplices
    inward = np.linalg.det(sphere[faces]) < 0
    faces[inward] = faces[inward, ::-1]
    i, j, k = (
        (faces + SPHERE_VERTEX_COUNT * np.arange(len(centers))[:, None, None]).reshape(-1, 3).T
    )
    return go.Mesh3d(x=x, y=y, z=z, i=i, j=j, k=k, color=style.get_color(label), opacity=0.18)


def _make_fibonacci_sphere() -> FloatArray:
    heights = np.linspace(-1, 1, 2 * SPHERE_VERTEX_COUNT + 1)[1::2]
    angles = np.pi * (3 - np.sqrt(5)) * np.arange(SPHERE_VERTEX_COUNT)
    radii = np.sqrt(1 - heights**2)
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles), heights])
