"""A self-contained HTML page on the clustering of a table."""

from __future__ import annotations

import html
import os
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING

import numpy as np
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from tdalab import __version__, plots
from tdalab._utils.types import FloatArray
from tdalab.plots import style
from tdalab.plots.maps import project_to_map
from tdalab.tables import geography, output, summary
from tdalab.tables.columns import compute_column_moments
from tdalab.tables.messages import TableError, format_text
from tdalab.tables.table import Table

if TYPE_CHECKING:
    from tdalab.clustering import PersistenceClustering

MAX_LISTED_COLUMNS = 12
MAX_LISTED_COUNTS = 5
# The toolbar has no link and no upload button. The page's Content-Security-Policy blocks requests.
_PLOTLY_CONFIG = {"displaylogo": False, "showSendToCloud": False, "responsive": True}


def validate_report_path(path: Path, table: Table, labels_path: Path | None = None) -> Path:
    """Return `path` expanded, if it is a writable HTML file other than the input and the labels."""
    target = output.validate_output_path(path.expanduser(), table.path)
    if labels_path and target.resolve() == labels_path.expanduser().resolve():
        raise TableError("--out and --report name the same file. Give each its own.")
    if target.suffix.lower() not in (".html", ".htm"):
        raise TableError(f"The report is a web page. Call it {format_text(target.stem)}.html.")
    return target


def write_report(
    path: str | os.PathLike[str], table: Table, model: PersistenceClustering
) -> list[str]:
    """Write the page on `model`, which was fitted to the points of `table`, and return notes."""
    target = validate_report_path(Path(path), table)
    figures = {
        "points": plot_table(table, model).update_layout(height=600),
        "diagram": plots.cluster_diagram(model),
        "curve": plots.outlier_curve(model),
    }
    parameters = [[f"--{name}", value] for name, value in summary.format_parameters(model).items()]
    # plotly's JSON escapes "<", so no column name can close its script element.
    options = {"full_html": False, "include_plotlyjs": False, "config": _PLOTLY_CONFIG}
    page = Template(Path(__file__).with_name("report.html").read_text("utf-8")).substitute(
        {name: figure.to_html(div_id=name, **options) for name, figure in figures.items()},
        name=html.escape(format_text(table.path.name)),
        result=summary.describe_labels(model),
        clusters=_format_cluster_table(table, model),
        counts=_format_count_scores(model),
        parameters=_format_html_table(["Option", "Value"], parameters),
        notes="".join(f"<li>{html.escape(note)}</li>" for note in table.notes),
        plotly=get_plotlyjs(),
        version=__version__,
    )
    with output.open_output(target, encoding="utf-8") as file:
        file.write(page)
    return [f"Wrote the report {format_text(target.name)}."]


def plot_table(table: Table, model: PersistenceClustering) -> go.Figure:
    """Plot the clusters in the file's units, with the file's row numbers and values on hover."""
    if model.metric == "haversine":
        figure = plots.clusters(geography.convert_to_radians(table), model)
    else:
        figure = plots.clusters(table.points, model, names=table.columns)
        if not np.array_equal(table.points, table.measurements):
            _undo_standardization(figure, table)
    # With over three columns the axes are principal axes, and the values are not shown.
    shown_count = len(table.columns) if len(table.columns) <= 3 else 0
    lines = [
        f"{style.escape_text(name)}: %{{customdata[{index}]:.15~g}}"
        for index, name in enumerate(table.columns[:shown_count], 2)
    ]
    template = "<br>".join(["row %{customdata[0]:d}, label %{customdata[1]:d}", *lines])
    for trace in figure.select_traces({"mode": "markers"}):
        indices, labels = trace.customdata.T
        values = table.measurements[indices, :shown_count]
        trace.customdata = np.column_stack([table.row_numbers[indices], labels, values])
        trace.hovertemplate = template + "<extra></extra>"
    return figure


def _undo_standardization(figure: go.Figure, table: Table) -> None:
    """Map a figure of standardised points to the file's units, and keep its proportions."""
    if len(table.columns) > 3:
        for axis in (figure.layout.xaxis, figure.layout.yaxis):
            axis.title.text = f"standardised {axis.title.text}"
        return
    means, stds = compute_column_moments(table.measurements)
    for trace in figure.data:
        for name, mean, std in zip("xyz", means, stds, strict=False):
            trace[name] = np.asarray(trace[name], dtype=float) * std + mean
    if figure.layout.yaxis.scaleanchor:
        figure.update_yaxes(scaleratio=stds[0] / stds[1])
    figure.update_scenes(aspectmode="cube")


def _format_count_scores(model: PersistenceClustering) -> str:
    """Tabulate the best-scoring numbers of clusters, if more than one was considered."""
    scores = model.cluster_count_scores_
    if len(scores) < 2:
        return ""
    rows = [
        [f"{count} (found)" if count == model.n_clusters_ else str(count), f"{scores[count]:.3g}"]
        for count in sorted(scores, key=lambda count: -scores[count])[:MAX_LISTED_COUNTS]
    ]
    hint = "The best-scoring numbers of clusters. A close runner-up is worth a look."
    return f'<p class="hint">{hint}</p>' + _format_html_table(["Clusters", "Score"], rows)


def _format_cluster_table(table: Table, model: PersistenceClustering) -> str:
    """Tabulate the largest clusters, with their medians in the file's units."""
    labels = model.labels_
    unique_labels, sizes = np.unique(labels, return_counts=True)
    largest = unique_labels[np.argsort(-sizes, kind="stable")[: summary.MAX_LISTED_CLUSTERS]]
    rows = []
    for label in sorted(largest.tolist(), key=lambda label: (label < 0, label)):
        members = table.measurements[labels == label, :MAX_LISTED_COLUMNS]
        medians = [f"{value:.15g}" for value in _compute_medians(members, table, model.metric)]
        name = "outliers (-1)" if label < 0 else str(label)
        rows.append([name, f"{len(members):,}", f"{len(members) / len(labels):.1%}", *medians])
    header = ["Label", "Rows", "Fraction", *table.columns[:MAX_LISTED_COLUMNS]]
    return _format_html_table(header, rows)


def _compute_medians(members: FloatArray, table: Table, metric: str) -> FloatArray:
    medians = np.median(members, axis=0)
    if metric == "haversine":  # The plain median of a group on the antimeridian could be near 0.
        latitude, longitude = geography.get_coordinate_order(table)
        unwrapped = project_to_map(np.radians(members[:, [latitude, longitude]]))[:, 0]
        medians[longitude] = members[np.argsort(unwrapped)[len(members) // 2], longitude]
    return medians


def _format_html_table(header: list[str], rows: list[list[str]]) -> str:
    lines = [
        "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in row) + "</tr>"
        for tag, row in [("th", header), *(("td", row) for row in rows)]
    ]
    return "<table>" + "\n".join(lines) + "</table>"
