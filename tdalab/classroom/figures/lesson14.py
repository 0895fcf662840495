"""Figures on confidence bands, the number of clusters, and permutation tests."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

import tdalab as td
from tdalab._utils.types import FloatArray
from tdalab.classroom.figures import unions
from tdalab.classroom.figures.panels import combine_figures
from tdalab.classroom.figures.sketches import add_line, add_points, make_diagram_axes
from tdalab.plots import style

BAND_LABEL = 2
MAX_PLOTTED_COUNT = 5
HISTOGRAM_BIN_COUNT = 40


def _add_region(figure: go.Figure, corners: Sequence[Sequence[float]]) -> go.Figure:
    x, y = np.transpose(corners)
    fill_style = {"fill": "toself", "fillcolor": style.get_color(BAND_LABEL, 0.2), "line_width": 0}
    return figure.add_scatter(
        x=x, y=y, mode="lines", showlegend=False, hoverinfo="skip", **fill_style
    )


def _make_band_axes(high: float, radius: float) -> go.Figure:
    strip = [(0, 0), (high, high), (high, high + 2 * radius), (0, 2 * radius)]
    return _add_region(make_diagram_axes(0, high), strip)


def plot_bands(clouds: Mapping[str, FloatArray], radii: Sequence[float] | None = None) -> go.Figure:
    """Plot each of `clouds` beside its robust diagram, with the bands of any given `radii`."""
    diagrams = [td.power.compute_robust_diagram(X) for X in clouds.values()]
    high, panels = 1.1 * np.vstack(diagrams).max(), {}
    for index, ((name, X), diagram) in enumerate(zip(clouds.items(), diagrams, strict=True)):
        panels[name] = unions.add_cloud(unions.make_plane_axes(X), X, size=3)
        axes = _make_band_axes(high, radii[index] if radii else 0)
        # Titles are keys, so trailing spaces keep equal ones apart.
        panels[f"its loops{' ' * index}"] = add_points(axes, diagram, 0, size=6, opacity=0.8)
    return combine_figures(panels, height=280, gap=0.07).update_layout(margin_l=5)


def plot_sampling_error(
    population: FloatArray, samples: Sequence[FloatArray], radius: float
) -> go.Figure:
    """Plot the diagrams of `samples`, and the region within `radius` of `population`."""
    points = np.vstack(samples)
    figure = _make_band_axes(1.15 * points.max(), radius)
    for birth, death in population[population[:, 1] - population[:, 0] > 2 * radius]:
        signs = [(-1, -1), (1, -1), (1, 1), (-1, 1)]
        _add_region(figure, [(birth + radius * x, death + radius * y) for x, y in signs])
    add_points(figure, points, 1, f"{len(samples)} samples", size=4)
    add_points(figure, population[:1], 0, "the population's loop", symbol="star", size=13)
    return figure.update_layout(height=380, margin_t=10, legend={"x": 0.72, "y": 0.5})


def plot_count_scores(clouds: Mapping[str, FloatArray], models: Sequence[Any]) -> go.Figure:
    """Plot `clouds` in the colours of their fitted `models`, above the scores of the counts."""
    frame, pictures, charts = np.vstack(list(clouds.values())), {}, {}
    all_scores = [score for model in models for score in model.cluster_count_scores_.values()]
    for index, ((name, X), model) in enumerate(zip(clouds.items(), models, strict=True)):
        pictures[name] = unions.add_cloud(unions.make_plane_axes(frame), X, model.labels_, size=3)
        counts, scores = zip(
            *list(model.cluster_count_scores_.items())[:MAX_PLOTTED_COUNT], strict=True
        )
        colors = [style.get_color(0 if count == model.n_clusters_ else -1) for count in counts]
        chart = style.make_figure(x="number of clusters", y=None if index else "score")
        chart.update_xaxes(range=[0.4, MAX_PLOTTED_COUNT + 0.6], dtick=1)
        chart.update_yaxes(range=[1.1 * min(all_scores), 1.1 * max(all_scores)])
        charts[" " * index] = chart.add_bar(x=counts, y=scores, marker_color=colors)
    return combine_figures(pictures | charts, len(clouds), height=220, gap=0.05)


def plot_comparison(clouds: Sequence[FloatArray], methods: Mapping[str, Any]) -> go.Figure:
    """Fit each of the estimators `methods` to each of `clouds`, and plot the clusters."""
    frame, panels = np.vstack(clouds), {}
    for index, X in enumerate(clouds):
        for name, method in methods.items():
            labels = method.fit_predict(X)
            title = f"{name}: {labels.max() + 1} found{' ' * index}"
            panels[title] = unions.add_cloud(unions.make_plane_axes(frame), X, labels, size=3)
    return unions.combine_without_axes(panels, len(methods), height=190)


def plot_null_distributions(tests: Mapping[str, td.diagrams.PermutationTestResult]) -> go.Figure:
    """Plot the statistics of the shuffled labels of each of `tests`, and the observed one."""
    panels: dict[str, go.Figure] = {}
    for name, test in tests.items():
        counts, edges = np.histogram(test.null_distribution, HISTOGRAM_BIN_COUNT)
        panel = style.make_figure(x="statistic", y=None if panels else "shuffles")
        panel.add_bar(x=(edges[1:] + edges[:-1]) / 2, y=counts, marker_color=style.MUTED_COLOR)
        panel.update_xaxes(range=[0, 1.05 * edges[-1]])
        observed = [(test.statistic, 0), (test.statistic, int(counts.max()))]
        panels[name] = add_line(panel, observed, color=style.get_color(4), width=3)
    return combine_figures(panels, height=260).update_layout(bargap=0)
