"""`read_table`: source, layout, cells, numeric columns, and then points."""

import codecs
import os
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, Literal

import numpy as np

from tdalab._utils.validation import validate_integer
from tdalab.tables.cells import pack_cells
from tdalab.tables.columns import (
    describe_categorical_columns,
    describe_scale_imbalance,
    find_columns,
    standardize_columns,
)
from tdalab.tables.layout import Layout, detect_layout, is_blank
from tdalab.tables.measurements import (
    choose_columns,
    find_complete_rows,
    read_numeric_columns,
)
from tdalab.tables.messages import (
    TableError,
    format_count,
    format_list,
    format_option,
    format_row_numbers,
    format_text,
)
from tdalab.tables.sources import Row, Source, open_source
from tdalab.tables.table import Table

HEAD_ROW_COUNT = 200
ColumnSelector = str | int | Sequence[str | int]


def read_table(
    path: str | os.PathLike[str],
    columns: ColumnSelector | None = None,
    *,
    exclude: ColumnSelector = (),
    standardize: bool = False,
    missing: str | Sequence[str] = (),
    sep: str | None = None,
    decimal: Literal[".", ","] | None = None,
    header: bool | None = None,
    skip_rows: int | None = None,
    sheet: str | None = None,
    encoding: str = "utf-8",
) -> Table:
    """Read the points in a CSV, TSV, whitespace-separated or Excel file.

    The format parameters, from `sep` on, are needed only where a `TableError` asks for one.

    Parameters
    ----------
    path : str or path-like
        The file. Text may be gzipped.
    columns : str, int or a sequence of them, optional
        The coordinates: names, positions from 1, or ranges such as "2-7". By default, all numeric
        columns except row numbers, ids and labels.
    exclude : str, int or a sequence of them, optional
        Columns not to use, given like `columns`.
    standardize : bool, default=False
        Whether to scale each column to mean 0 and variance 1.
    missing : str or sequence of str, optional
        Additional markers of a missing value, such as "-999".
    sep : str, optional
        The separator: one character, "tab" or "space".
    decimal : {".", ","}, optional
        The decimal mark.
    header : bool, optional
        Whether the first row holds the column names.
    skip_rows : int, optional
        The number of rows to ignore at the start of the file.
    sheet : str, optional
        The title of the sheet of a workbook.
    encoding : str, default="utf-8"
        The encoding of a text file.

    Returns
    -------
    Table

    Raises
    ------
    TableError
        If the file is invalid or ambiguous.

    Examples
    --------
    >>> from tdalab.datasets import table_path
    >>> read_table(table_path("fleas"), standardize=True)
    Read 74 rows from fleas.csv (comma-separated, names in row 1).
    Used 6 columns, standardised: tars1, tars2, head, aede1, aede2, aede3.
    Left out (text): species.
    """
    path = Path(path).expanduser()
    skip_rows = validate_integer(skip_rows or 0, "skip_rows", 0)
    with open_source(path, sep, sheet, _validate_encoding(encoding), skip_rows) as source:
        head, separator = _read_head(source.rows), source.dialect.separator
        layout = detect_layout(head, separator, header)
        rows = chain(head[layout.start :], source.rows)
        cells = pack_cells(rows, layout.start + 1, layout.width, separator)
    names = layout.names
    used = _resolve_columns(columns, exclude, names)
    codes = [str(code).strip() for code in _wrap_in_list(missing)]
    numbers = read_numeric_columns(cells, used, separator, decimal, codes)
    used, exclusion_notes = choose_columns(numbers, used, layout) if columns is None else (used, [])
    complete, row_notes = find_complete_rows(cells, numbers, used, names)
    points = np.array([numbers.values[j][complete] for j in used]).T
    used_names = [names[j] for j in used]
    scaling = ", standardised" if standardize else ""
    notes = [
        *_describe_format(path, source, layout, len(cells), numbers.decimal),
        f"Used {format_count(len(used), 'column')}{scaling}: {format_list(used_names, 30)}.",
        *exclusion_notes,
        *row_notes,
        *(describe_categorical_columns(points, used_names) if columns is None else []),
        *([] if standardize else describe_scale_imbalance(points, used_names)),
    ]
    scaled = standardize_columns(points) if standardize else points
    header_names = layout.header or names
    return Table(
        path, scaled, points, used_names, complete, notes, header_names, source, cells, numbers
    )


def _validate_encoding(encoding: str) -> str:
    try:
        "".encode(codecs.lookup(encoding).name)
    except LookupError:
        raise TableError(
            f"{format_option('encoding', encoding)} is unknown. Try utf-8 or cp1252."
        ) from None
    return encoding


def _wrap_in_list(items: Any) -> list[Any]:
    return [items] if np.isscalar(items) else list(items)


def _read_head(rows: Iterator[Row]) -> list[Row]:
    """Consume and return the first rows, up to `HEAD_ROW_COUNT` that are not blank or comments."""
    head, data_row_count = [], 0
    for row in rows:
        head.append(row)
        data_row_count += not is_blank(row) and not row[0].startswith("#")
        if data_row_count == HEAD_ROW_COUNT:
            break
    return head


def _resolve_columns(
    columns: ColumnSelector | None, exclude: ColumnSelector, names: list[str]
) -> list[int]:
    requested = list(range(len(names)))
    if columns is not None:
        requested = find_columns(_wrap_in_list(columns), names, "columns")
    excluded = set(find_columns(_wrap_in_list(exclude), names, "exclude"))
    if excluded.issuperset(requested):
        raise TableError(
            f"No column is left. Give more to {format_option('columns')}, or fewer to "
            f"{format_option('exclude')}."
        )
    return [j for j in requested if j not in excluded]


def _describe_format(
    path: Path, source: Source, layout: Layout, row_count: int, decimal: str
) -> list[str]:
    properties = [
        source.description,
        f"names in row {layout.start}" if layout.header else "no header",
    ]
    if decimal == ",":
        properties.append("decimal commas")
    notes = [
        f"Read {format_count(row_count, 'row')} from {format_text(path.name)} "
        f"({', '.join(properties)})."
    ]
    if layout.skipped_row_numbers:
        notes.append(f"Skipped {format_row_numbers(layout.skipped_row_numbers)}, above the table.")
    return notes
