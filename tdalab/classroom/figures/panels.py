"""Several figures as the panels of one."""

from collections.abc import Mapping

import plotly.graph_objects as go

from tdalab.plots.style import make_figure


def combine_figures(
    panels: Mapping[str, go.Figure],
    columns: int | None = None,
    height: int = 320,
    gap: float = 0.08,
) -> go.Figure:
    """Arrange the 2-D `panels` under their titles, in rows of `height` pixels."""
    columns = columns or len(panels)
    rows = -(-len(panels) // columns)
    combined = make_figure(
        height=rows * height, legend={"orientation": "h", "yref": "container", "y": 0}
    )
    combined.set_subplots(
        rows,
        columns,
        subplot_titles=list(panels),
        horizontal_spacing=gap,
        vertical_spacing=100 / (rows * height - 90),
    )
    combined.update_annotations(font_size=14, yshift=4)
    for position, panel in enumerate(panels.values()):
        _insert_panel(combined, panel, position // columns + 1, position % columns + 1)
    named: set[str] = set()
    for trace in combined.data:
        if trace.showlegend is not False:
            trace.update(showlegend=trace.name not in {None, *named}, legendgroup=trace.name)
            named.add(trace.name)
    return combined


def _insert_panel(combined: go.Figure, panel: go.Figure, row: int, col: int) -> None:
    combined.add_traces(list(panel.data), rows=row, cols=col)
    for shape in panel.layout.shapes:
        combined.add_shape(shape, row=row, col=col)
    for note in panel.layout.annotations:
        combined.add_annotation(note, row=row, col=col)
    axes = combined.get_subplot(row, col)
    axes.xaxis.update(panel.layout.xaxis.to_plotly_json(), constraintoward="center")
    axes.yaxis.update(panel.layout.yaxis.to_plotly_json())
    if panel.layout.yaxis.scaleanchor:
        axes.yaxis.scaleanchor = axes.yaxis.anchor
