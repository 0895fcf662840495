"""``tdalab cluster``: cluster the rows of a table."""

from __future__ import annotations

import argparse
import atexit
import gc
import sys
import warnings
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tdalab._utils.types import FloatArray
    from tdalab.clustering import PersistenceClustering
    from tdalab.tables import Table

METHODS = ("auto", "density", "mixture", "plm", "pdtm", "witnessed", "power", "dtm", "tomato")
METRICS = ("euclidean", "cosine", "haversine")
# These options are in the units of the columns, so with them the metric defaults to euclidean.
EUCLIDEAN_UNIT_OPTIONS = ("threshold", "stop", "radius")
DASH, STDIN, STDOUT = Path("-"), Path("/dev/stdin"), Path("/dev/stdout")
_LIST_OPTION = {"nargs": "+", "action": "extend"}

# Each option has the name of the keyword that it sets, in read_table or PersistenceClustering.
COLUMN_OPTIONS: dict[str, dict[str, Any]] = {
    "columns": {
        **_LIST_OPTION,
        "metavar": "C",
        "help": "use these: names, positions from 1, or 2-7",
    },
    "exclude": {**_LIST_OPTION, "metavar": "C", "help": "exclude these"},
    "standardize": {"action": "store_true", "help": "scale each column to variance 1"},
    "missing": {
        **_LIST_OPTION,
        "metavar": "TEXT",
        "help": "more spellings of a missing value, like -999",
    },
}
FORMAT_OPTIONS: dict[str, dict[str, Any]] = {
    "sep": {"metavar": "CHAR", "help": "the separator: one character, 'tab' or 'space'"},
    "decimal": {"choices": (".", ","), "metavar": "MARK", "help": "the decimal mark, . or ,"},
    "header": {"action": argparse.BooleanOptionalAction, "help": "the first row holds names"},
    "skip_rows": {"type": int, "metavar": "N", "help": "ignore the first N rows"},
    "sheet": {"metavar": "NAME", "help": "the sheet of a workbook"},
    "encoding": {"metavar": "NAME", "help": "of a text file, if not utf-8: cp1252, utf-16, ..."},
}
MODEL_OPTIONS: dict[str, dict[str, Any]] = {
    "method": {"choices": METHODS, "metavar": "NAME", "help": ", ".join(METHODS)},
    "n_clusters": {"type": int, "metavar": "N", "help": "find exactly this many clusters"},
    "metric": {"choices": METRICS, "metavar": "NAME", "help": ", ".join(METRICS)},
    "min_cluster_size": {"type": int, "metavar": "N", "help": "no cluster has fewer rows"},
    "outlier_fraction": {"type": float, "metavar": "FRACTION", "help": "from 0 (none) to below 1"},
    "n_neighbors": {"type": int, "metavar": "K", "help": "neighbours that measure density"},
    "n_centers": {"type": int, "metavar": "C", "help": "ellipsoids of plm, or balls of pdtm"},
    "threshold": {"type": float, "metavar": "T", "help": "remove components born later"},
    "stop": {"type": float, "metavar": "S", "help": "never merge components that live longer"},
    "radius": {"type": float, "metavar": "R", "help": "for tomato: join points this close"},
    "max_samples": {"type": int, "metavar": "N", "help": "fit this many rows, then label all"},
}


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    """Add the subcommand to `subparsers`."""
    parser = subparsers.add_parser(
        "cluster",
        help="cluster the rows of a table",
        usage="tdalab cluster FILE [--out FILE] [--report FILE] [OPTIONS]",
        description="Cluster the rows of a table, and say what was used, chosen and found. "
        "Clusters are labelled from 0, and outliers -1.",
        epilog="Example: tdalab cluster beetles.csv --standardize --out labels.csv",
    )
    parser.set_defaults(handler=_run_command)
    parser.add_argument("file", type=Path, metavar="FILE", help="CSV, TSV, spaced text or .xlsx")
    parser.add_argument(
        "-o", "--out", type=Path, metavar="FILE", help="save the rows with a label column"
    )
    parser.add_argument("--report", type=Path, metavar="FILE", help="save an HTML page of figures")
    parser.add_argument(
        "--seed", "--random-state", type=int, default=0, metavar="N", help="random seed (default 0)"
    )
    groups = {
        "columns (by default all but text, row numbers, ids and labels)": COLUMN_OPTIONS,
        "clustering (by default chosen from the data)": MODEL_OPTIONS,
        "file format (by default detected)": FORMAT_OPTIONS,
    }
    for title, options in groups.items():
        group = parser.add_argument_group(title)
        for keyword, settings in options.items():
            group.add_argument(_format_flag(keyword), **settings)


def _run_command(arguments: argparse.Namespace) -> None:
    if arguments.is_entry_point:
        _reduce_garbage_collection()
    from tdalab.tables.messages import use_command_line_syntax

    try:
        with use_command_line_syntax():
            _cluster_table(arguments)
    except ValueError as error:
        raise ValueError(_replace_keyword_with_flag(str(error))) from error


def _reduce_garbage_collection() -> None:
    """Skip the collections on import and at exit, which take a quarter of a short run."""
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)


def _cluster_table(arguments: argparse.Namespace) -> None:
    from tdalab.tables import geography, read_table, summary

    input_path = STDIN if arguments.file == DASH else arguments.file
    output_path = STDOUT if arguments.out == DASH else arguments.out
    log_stream = sys.stderr if output_path == STDOUT else sys.stdout
    print_lines = partial(print, sep="\n", flush=True, file=log_stream)

    table = read_table(input_path, **_get_keywords(arguments, COLUMN_OPTIONS | FORMAT_OPTIONS))
    if output_path:
        table.validate_output_path(output_path)
    if arguments.report:
        from tdalab.tables import report

        report.validate_report_path(arguments.report, table, output_path)
    print_lines(*table.notes)

    parameters = _get_keywords(arguments, MODEL_OPTIONS)
    X = table.points
    if _uses_sphere(table, arguments):
        X, parameters["metric"] = geography.convert_to_radians(table), "haversine"
        print_lines(geography.describe_coordinates(table))
    model = _fit_model(X, random_state=arguments.seed, **parameters)
    print_lines(*summary.summarize_model(model))
    if output_path:
        print_lines(*table.write(output_path, model.labels_))
    if arguments.report:
        print_lines(*report.write_report(arguments.report, table, model))
    if not output_path:
        print_lines("To save the labels, add --out labels.csv.")


def _uses_sphere(table: Table, arguments: argparse.Namespace) -> bool:
    from tdalab.tables.geography import is_geographic

    if arguments.metric == "haversine" and arguments.standardize:
        raise ValueError("--standardize does not apply to --metric haversine, which needs degrees.")
    if arguments.metric is not None:
        return arguments.metric == "haversine"
    has_cut = any(getattr(arguments, keyword) is not None for keyword in EUCLIDEAN_UNIT_OPTIONS)
    return not has_cut and not arguments.standardize and is_geographic(table)


def _get_keywords(arguments: argparse.Namespace, options: dict[str, Any]) -> dict[str, Any]:
    """Return the values of those `options` that the command line sets."""
    values = {keyword: getattr(arguments, keyword) for keyword in options}
    return {keyword: value for keyword, value in values.items() if value is not None}


def _fit_model(X: FloatArray, **parameters: Any) -> PersistenceClustering:
    from tdalab.clustering import PersistenceClustering

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        model = PersistenceClustering(**parameters).fit(X)
    for warning in caught:
        message = _replace_keyword_with_flag(str(warning.message))
        print(f"tdalab: warning: {message}", file=sys.stderr)
    return model


def _format_flag(keyword: str) -> str:
    return "--" + keyword.replace("_", "-")


def _replace_keyword_with_flag(message: str) -> str:
    """Rewrite a library message, which begins with the invalid keyword, for the command line."""
    keyword, _, remainder = message.partition(" ")
    flags = {name: _format_flag(name) for name in MODEL_OPTIONS | FORMAT_OPTIONS}
    flags["random_state"] = "--seed"
    return f"{flags.get(keyword, keyword)} {remainder}"
