"""Figures of persistence diagrams: points, bars, a matching, and a mean with its inputs."""

import sys
from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from tdalab._utils.types import FloatArray, IntArray
from tdalab._utils.validation import validate_number
from tdalab.diagrams import Barycenter, as_diagram, find_degrees, match
from tdalab.plots import style
from tdalab.plots.plane import (
    DOTTED_LINE,
    AxisLimits,
    add_points,
    add_segments,
    compute_axis_limits,
    make_plane_figure,
)

type DiagramInput = ArrayLike | Mapping[str, ArrayLike]

MAX_BARS = 500
MAX_NAMED_INPUTS = 8
_DEFAULT_NAME = "diagram"
_HIGHLIGHT_COLOR = "#d11141"


def diagram(
    points: DiagramInput,
    *,
    title: str | None = None,
    degree: int | None = None,
    band: float | None = None,
) -> go.Figure:
    """Plot persistence diagrams. Infinite points lie on a line marked ∞.

    Parameters
    ----------
    points : array-like of shape (n, 2), or dict
        Any input of `tdalab.diagrams.as_diagram`, or a dict of such inputs by name. Input with
        several homology degrees, such as gudhi's ``tree.persistence()``, has a colour per degree.
    title : str, optional
        The title of the figure.
    degree : int, optional
        Draw only this degree of input that has several.
    band : float, optional
        The radius b of a confidence band in the bottleneck distance. The strip
        ``death - birth <= 2 * b`` is shaded, and the points above it are significant.

    Returns
    -------
    plotly.graph_objects.Figure

    References
    ----------
    Fasy, Lecci, Rinaldo, Wasserman, Balakrishnan and Singh, "Confidence sets for persistence
    diagrams", Annals of Statistics 42 (2014).

    Examples
    --------
    >>> [trace.name for trace in diagram([(1, (2.0, 5.0)), (0, (0.0, 1.0))]).data]
    ['degree 0', 'degree 1']
    """
    diagrams = _validate_named_diagrams(points, degree)
    limits = compute_axis_limits(list(diagrams.values()))
    figure = make_plane_figure(limits, title)
    if band is not None:
        _add_band(figure, limits, validate_number(band, "band", 0, sys.float_info.max))
    for index, (name, values) in enumerate(diagrams.items()):
        color, symbol = style.get_color(index), style.get_symbol(index)
        add_points(figure, limits, values, name, color=color, symbol=symbol)
    return figure.update_layout(showlegend=band is not None or list(diagrams) != [_DEFAULT_NAME])


def barcode(
    points: DiagramInput, *, title: str | None = None, degree: int | None = None
) -> go.Figure:
    """Plot the 500 longest bars of each diagram.

    Parameters
    ----------
    points : array-like of shape (n, 2), or dict
        The diagrams, as for `diagram`.
    title : str, optional
        The title of the figure.
    degree : int, optional
        Draw only this degree of input that has several.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> barcode([(0, 1), (0, 3)]).data[0].x.tolist()
    [0.0, 3.0, nan, 0.0, 1.0, nan]
    """
    diagrams = _validate_named_diagrams(points, degree)
    limits = compute_axis_limits(list(diagrams.values()))
    figure = style.make_figure(title, "filtration value", xaxis_range=[limits.low, limits.high])
    total_count = sum(min(len(values), MAX_BARS) for values in diagrams.values())
    width = float(np.clip(220 / max(total_count, 1), 1, 8))
    drawn_count = omitted_count = 0
    for index, (name, values) in enumerate(diagrams.items()):
        bars = values[values[:, 0] < values[:, 1]]
        births, deaths = limits.clip_points(select_longest_bars(bars, MAX_BARS)).T
        y = drawn_count + np.arange(len(births))
        line = {"width": width, "color": style.get_color(index)}
        add_segments(figure, np.c_[births, y], np.c_[deaths, y], name, line=line, hoverinfo="x")
        drawn_count += len(births)
        omitted_count += len(bars) - len(births)
    for label, value in limits.get_infinity_lines().items():
        figure.add_vline(value, line=DOTTED_LINE, annotation_text=label, annotation_position="top")
    if omitted_count:
        note = f"{omitted_count:,} shorter bars are not drawn"
        figure.add_annotation(text=note, x=1, y=0, xref="paper", yref="paper", showarrow=False)
    margin = drawn_count / 50
    figure.update_yaxes(visible=False, range=[drawn_count + margin, -1 - margin])
    return figure.update_layout(showlegend=len(diagrams) > 1)


def matching(
    a: ArrayLike,
    b: ArrayLike,
    order: float = 2,
    ground: float = 2,
    *,
    names: Sequence[str] = ("a", "b"),
    title: str | None = None,
    degree: int | None = None,
) -> go.Figure:
    """Plot two diagrams and an optimal matching between them.

    Parameters
    ----------
    a, b : array-like of shape (n, 2) and (m, 2)
        The diagrams.
    order, ground : float, default=2
        As in `tdalab.match`. For ``order=inf``, the longest edge is highlighted.
    names : pair of str, default=("a", "b")
        The names of the diagrams in the legend.
    title : str, optional
        The title of the figure. By default it gives the distance.
    degree : int, optional
        The degree to use, of input that has several.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> matching([(0, 4)], [(0, 5)]).layout.title.text
    '2-Wasserstein distance 1'
    """
    a, b = as_diagram(a, "a", degree), as_diagram(b, "b", degree)
    result = match(a, b, order, ground)
    metric = "Bottleneck" if order == np.inf else f"{order:g}-Wasserstein"
    limits = compute_axis_limits([a, b])
    figure = make_plane_figure(limits, title or f"{metric} distance {result.distance:.4g}")
    starts, ends = _compute_endpoints(limits.clip_points(a), limits.clip_points(b), result.pairs)
    is_matched = (result.pairs >= 0).all(axis=1)
    layers = [
        ("matched", is_matched, {"color": style.FOREGROUND_COLOR, "width": 1.5}),
        ("to the diagonal", ~is_matched & np.isfinite(result.lengths), DOTTED_LINE),
    ]
    if order == np.inf and 0 < result.distance < np.inf:
        is_longest = result.lengths == result.distance
        layers.append(("longest", is_longest, {"color": _HIGHLIGHT_COLOR, "width": 3}))
    for name, selected, line in layers:
        add_segments(figure, starts[selected], ends[selected], name, line=line)
    for index, (values, name) in enumerate(zip((a, b), names, strict=True)):
        color, symbol = style.get_color(index), style.SYMBOLS[index]
        add_points(figure, limits, values, name, color=color, symbol=symbol)
    return figure


def barycenter(mean: Barycenter, *, title: str | None = None) -> go.Figure:
    """Plot a mean of diagrams on top of its inputs.

    Parameters
    ----------
    mean : Barycenter
        The result of `tdalab.barycenter`. Up to eight inputs each have a colour, and segments
        join their points to the mean's. More inputs are drawn as one translucent trace.
    title : str, optional
        The title of the figure. By default it gives the energy.

    Returns
    -------
    plotly.graph_objects.Figure

    Examples
    --------
    >>> import tdalab as td
    >>> [trace.name for trace in barycenter(td.barycenter([[(0, 8)], [(2, 10)]])).data]
    ['groups', 'diagram 0', 'diagram 1', 'mean']
    """
    if not isinstance(mean, Barycenter):
        raise ValueError("mean must be the result of tdalab.barycenter(diagrams).")
    title = title or f"Mean of {len(mean.diagrams)} diagrams, energy {mean.energy:.4g}"
    limits = compute_axis_limits([mean.points, *mean.diagrams])
    figure = make_plane_figure(limits, title)
    if len(mean.diagrams) > MAX_NAMED_INPUTS:
        inputs = np.concatenate(mean.diagrams)
        add_points(figure, limits, inputs, "inputs", color=style.get_color(5), size=4, opacity=0.3)
    else:
        _add_groups(figure, limits, mean)
        for index, values in enumerate(mean.diagrams):
            add_points(figure, limits, values, f"diagram {index}", color=style.get_color(index))
    marker = {"symbol": "star", "size": 13 if len(mean.points) < 50 else 8, "opacity": 1}
    add_points(figure, limits, mean.points, "mean", color=_HIGHLIGHT_COLOR, **marker)
    return figure


def select_longest_bars(bars: FloatArray, count: int) -> FloatArray:
    """Return the `count` longest rows of a diagram, by decreasing length."""
    return bars[np.argsort(bars[:, 0] - bars[:, 1], kind="stable")[:count]]


def _validate_named_diagrams(points: DiagramInput, degree: int | None) -> dict[str, FloatArray]:
    """Return one diagram for each entry of the legend."""
    inputs: list[tuple[str, str, DiagramInput]] = [("points", "", points)]
    if isinstance(points, Mapping) and "dgms" not in points:  # ripser's result is one input.
        inputs = [(f"points[{key!r}]", str(key), value) for key, value in points.items()]
    diagrams: dict[str, FloatArray] = {}
    for argument_name, name, value in inputs:
        if degree is None and (degrees := find_degrees(value, argument_name)):
            prefix = f"{name}, " if name else ""
            diagrams |= {
                f"{prefix}degree {k}": as_diagram(value, argument_name, k) for k in degrees
            }
        else:
            diagrams[name or _DEFAULT_NAME] = as_diagram(value, argument_name, degree)
    return diagrams


def _add_band(figure: go.Figure, limits: AxisLimits, radius: float) -> None:
    # Infinite points are always significant, so the band ends below the line that marks them.
    top = limits.high
    if limits.positive_infinity is not None:
        top = 2 * limits.positive_infinity - limits.high
    width = min(2 * radius, top - limits.low)
    figure.add_scatter(
        x=style.downcast_coordinates([limits.low, top, top - width, limits.low]),
        y=style.downcast_coordinates([limits.low, top, top, limits.low + width]),
        name=f"confidence band (persistence ≤ {2 * radius:.3g})",
        mode="none",
        fill="toself",
        fillcolor=style.get_color(3, 0.25),
        hoverinfo="skip",
    )


def _add_groups(figure: go.Figure, limits: AxisLimits, mean: Barycenter) -> None:
    """Join each point of the mean to the input points that are matched with it."""
    members = [
        values[rows[rows >= 0]] for values, rows in zip(mean.diagrams, mean.groups.T, strict=True)
    ]
    starts = limits.clip_points(mean.points[(mean.groups.T >= 0).nonzero()[1]])
    ends = limits.clip_points(np.concatenate(members))
    add_segments(figure, starts, ends, "groups", line={"color": style.MUTED_COLOR, "width": 1})


def _compute_endpoints(
    a: FloatArray, b: FloatArray, pairs: IntArray
) -> tuple[FloatArray, FloatArray]:
    """Return both ends of each pair. Index -1 is the other end's projection on the diagonal."""
    rows, columns = pairs.T
    starts, ends = np.r_[a, [[0, 0]]][rows], np.r_[b, [[0, 0]]][columns]
    starts[rows < 0] = ends[rows < 0].mean(axis=1, keepdims=True)
    ends[columns < 0] = starts[columns < 0].mean(axis=1, keepdims=True)
    return starts, ends
