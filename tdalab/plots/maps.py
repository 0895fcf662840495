"""Equirectangular maps on Cartesian axes, since plotly's geographic traces need the network.

The coastlines are Natural Earth's 1:110m land boundaries (public domain), from world-atlas 2.0.2.
"""

from pathlib import Path

import numpy as np
import plotly.graph_objects as go

from tdalab._utils.types import FloatArray
from tdalab.plots import style

MIN_COASTLINE_EXTENT_DEGREES = 5  # Smaller regions are below the resolution of the coastlines.
MIN_TICK_EXTENT_DEGREES = 30
MIN_GAP_DEGREES = 20  # Without a gap this wide in longitude, the map is centred on Greenwich.


def project_to_map(points: FloatArray) -> FloatArray:
    """Convert (latitude, longitude) in radians to (longitude, latitude) in degrees.

    The map is cut in the widest range of longitudes without points, so that a group on the
    antimeridian stays contiguous. Longitudes then exceed 180.
    """
    if points.shape[1] != 2 or np.abs(points[:, 0]).max() > np.pi / 2 + 1e-6:
        raise ValueError("X must be latitude and longitude in radians for metric='haversine'.")
    latitudes, longitudes = np.degrees(points).T
    longitudes = _wrap_longitudes(longitudes, -180)
    ordered = np.sort(longitudes)
    gaps = np.diff(ordered, prepend=ordered[-1] - 360)
    if gaps.max() >= MIN_GAP_DEGREES:
        longitudes = np.where(longitudes < ordered[gaps.argmax()], longitudes + 360, longitudes)
    return np.column_stack([longitudes, latitudes])


def make_map_figure(coordinates: FloatArray, title: str | None) -> go.Figure:
    """Return a map of the region of `coordinates`, which come from `project_to_map`."""
    low, high = coordinates.min(axis=0), coordinates.max(axis=0)
    center, extent = (low + high) / 2, (high - low).max()
    margin = 0.05 * extent or 0.01
    figure = style.make_figure(title, "longitude (°)", "latitude (°)", height=480)
    figure.update_xaxes(range=[low[0] - margin, high[0] + margin])
    # Distances are true at the central latitude.
    scale_ratio = 1 / max(np.cos(np.radians(center[1])), 0.2)
    figure.update_yaxes(
        range=[low[1] - margin, high[1] + margin], scaleanchor="x", scaleratio=scale_ratio
    )
    if extent >= MIN_COASTLINE_EXTENT_DEGREES:
        figure.add_trace(_make_coastline_trace(center[0] - 180))
    if high[0] > 180 or extent >= MIN_TICK_EXTENT_DEGREES:
        _set_degree_ticks(figure, center, extent + 2 * margin)
    return figure


def _set_degree_ticks(figure: go.Figure, center: FloatArray, extent: float) -> None:
    """Label longitudes in (−180, 180], and no latitudes beyond the poles."""
    step = 30 if extent >= 100 else 10 ** np.round(np.log10(extent / 5))
    longitudes, latitudes = step * (np.round(center / step)[:, None] + np.arange(-20, 21))
    labels = [f"{180 - (180 - value) % 360:.10g}".replace("-", "−") for value in longitudes]
    figure.update_xaxes(tickvals=longitudes, ticktext=labels)
    figure.update_yaxes(tickvals=latitudes[np.abs(latitudes) <= 90])


def _wrap_longitudes(longitudes: np.ndarray, west: float) -> np.ndarray:
    return (longitudes - west) % 360 + west


def _make_coastline_trace(west: float) -> go.Scatter:
    with np.load(Path(__file__).parent / "data" / "coastlines.npz") as archive:
        vertices = archive["coordinates"]  # (longitude, latitude); NaN terminates a polyline.
    vertices[:, 0] = _wrap_longitudes(vertices[:, 0], west)
    crossings = np.flatnonzero(np.abs(np.diff(vertices[:, 0])) > 180)
    x, y = np.insert(vertices, crossings + 1, np.nan, axis=0).T
    line = {"color": style.FOREGROUND_COLOR, "width": 0.6}
    return go.Scatter(
        x=x, y=y, mode="lines", line=line, name="coastlines", showlegend=False, hoverinfo="skip"
    )
