"""The template, palette and markers of all figures.

Backgrounds are transparent and text is mid-grey, so a figure is legible in light and dark themes.
"""

import html
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike, NDArray

# Okabe and Ito's colour-blind-safe hues, without the yellow and black that lack contrast in one
# theme, then others of medium lightness. After eight hues, the marker symbol changes too.
PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#999933", "#aa4499"),
    *("#7766cc", "#a6611a", "#66bb44", "#ee3377", "#33bbbb", "#ddbb55", "#117733", "#bb3333"),
)
SYMBOLS = ("circle", "diamond", "square", "cross")
SAFE_HUE_COUNT = 8
FOREGROUND_COLOR = "#7a7a7a"
MUTED_COLOR = "#999999"
GRID_COLOR = "rgba(128,128,128,0.18)"
TRANSPARENT = "rgba(0,0,0,0)"

_AXIS = {
    "gridcolor": GRID_COLOR,
    "linecolor": FOREGROUND_COLOR,
    "zeroline": False,
    "minexponent": 13,  # Show 5411932 in full, not as 5.4119M.
}
_CARTESIAN_AXIS = {**_AXIS, "showline": True, "automargin": True, "title": {"standoff": 8}}
_SCENE_AXIS = {**_AXIS, "showbackground": False, "gridcolor": "#aaaaaa"}  # WebGL loses faint lines
# A custom template also keeps plotly's default one, 7 kB of JSON, out of every figure.
_TEMPLATE = {
    "layout": {
        "colorway": PALETTE,
        "font": {"color": FOREGROUND_COLOR, "family": "system-ui, sans-serif", "size": 13},
        "paper_bgcolor": TRANSPARENT,
        "plot_bgcolor": TRANSPARENT,
        "margin": {"l": 55, "r": 20, "t": 45, "b": 45},
        "hovermode": "closest",
        "legend": {"itemsizing": "constant", "tracegroupgap": 0},
        "modebar": {
            "bgcolor": TRANSPARENT,
            "color": MUTED_COLOR,
            "activecolor": PALETTE[0],
            "remove": ["sendChartToCloud"],
        },
        "title": {"x": 0.02, "y": 1, "yanchor": "top", "pad": {"t": 12}, "font": {"size": 15}},
        "xaxis": _CARTESIAN_AXIS,
        "yaxis": _CARTESIAN_AXIS,
        "scene": {"xaxis": _SCENE_AXIS, "yaxis": _SCENE_AXIS, "zaxis": _SCENE_AXIS},
    }
}


def make_figure(
    title: str | None = None, x: str | None = None, y: str | None = None, **layout: Any
) -> go.Figure:
    """Return an empty figure with the shared template.

    `title` and the axis titles `x` and `y` are escaped. `layout` goes to ``update_layout``.
    """
    figure = go.Figure(layout={"template": _TEMPLATE, "height": 420})
    titles = {"title_text": title, "xaxis_title_text": x, "yaxis_title_text": y}
    escaped = {key: escape_text(value) for key, value in titles.items() if value is not None}
    return figure.update_layout(**escaped, **layout)


def get_color(label: int, opacity: float = 1) -> str:
    """Return the CSS colour of a cluster or series. Outliers (-1) are grey."""
    code = MUTED_COLOR if label < 0 else PALETTE[label % len(PALETTE)]
    red, green, blue = bytes.fromhex(code[1:])
    return code if opacity == 1 else f"rgba({red},{green},{blue},{opacity})"


def get_symbol(label: int) -> str:
    """Return the marker symbol of a cluster. It changes every `SAFE_HUE_COUNT` labels."""
    return SYMBOLS[max(label, 0) // SAFE_HUE_COUNT % len(SYMBOLS)]


def escape_text(value: object) -> str:
    """Escape `value` so that plotly interprets no HTML tag, LaTeX or template field in it."""
    return html.escape(str(value), quote=False).replace("$", "&#36;").replace("%", "&#37;")


def downcast_coordinates(values: ArrayLike) -> NDArray[np.floating]:
    """Convert to float32, which halves the JSON, unless the rounding would be visible."""
    coordinates = np.asarray(values, dtype=float)
    finite = coordinates[np.isfinite(coordinates)]
    if finite.size and max(np.abs(finite).max() / 100, 1e-30) < np.ptp(finite) < 1e30:
        return coordinates.astype(np.float32)
    return coordinates


def join_segments(starts: ArrayLike, ends: ArrayLike) -> NDArray[np.floating]:
    """Return the (d, 3m) coordinates of a line trace of m segments, each terminated by NaN."""
    starts = np.asarray(starts, dtype=float)
    vertices = np.stack([starts, np.asarray(ends), np.full_like(starts, np.nan)], axis=1)
    return downcast_coordinates(vertices.reshape(-1, starts.shape[1]).T)
