"""Conversion of cells to points: numeric columns, coordinate columns and complete rows."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tdalab._utils.types import BoolArray, FloatArray
from tdalab._utils.validation import validate_choice
from tdalab.tables.cells import Cells
from tdalab.tables.columns import Column, get_exclusion_reason, is_integer_valued
from tdalab.tables.layout import Layout
from tdalab.tables.messages import (
    TableError,
    format_count,
    format_list,
    format_option,
    format_row_numbers,
    format_text,
)
from tdalab.tables.numerals import detect_decimal_mark, is_missing, is_number, is_quantity, is_text
from tdalab.tables.summary_rows import find_summary_rows

_STARTS_WITH_NUMBER = re.compile(r"\s*-?\d+([.,]\d+)?\s*[^\d]*")
_ZERO_PADDED = re.compile(r"\s*0\d+\s*")
MAX_FOOTNOTE_ROWS = 5


@dataclass(frozen=True)
class NumericColumns:
    """The columns that are not text, by their index in the table."""

    values: dict[int, FloatArray]  # NaN where a cell holds no number.
    is_invalid: dict[int, BoolArray]  # True where it holds text.
    is_data_row: BoolArray  # False in the summary rows below the table.
    unconfirmed_summary_rows: list[int]  # Data rows that are named like a statistic.
    decimal: str
    sample: list[list[str]]  # Some cells of every column.

    def get_data_values(self, column: int) -> FloatArray:
        """Return the non-missing values of `column`, outside the summary rows."""
        return self.values[column][self.is_data_row & ~np.isnan(self.values[column])]


def read_numeric_columns(
    cells: Cells,
    requested: list[int],
    separator: str | None,
    decimal: str | None,
    missing: Sequence[str],
) -> NumericColumns:
    """Convert each column in which at least half of the values are numbers."""
    rows = [row for row in cells.sample_rows() if any(map(is_quantity, row))]
    sample = [
        [row[j] for row in rows if not is_missing(row[j]) and row[j].strip() not in missing]
        for j in range(cells.width)
    ]
    numeric_columns = [
        j for j, values in enumerate(sample) if 2 * sum(map(is_quantity, values)) >= len(values)
    ]
    requested_cells = (
        cell for j in set(requested).intersection(numeric_columns) for cell in sample[j]
    )
    decimal = validate_choice(
        decimal or detect_decimal_mark(requested_cells, separator), "decimal", (".", ",")
    )
    if not numeric_columns:
        raise TableError(
            "No column holds mostly numbers. If words mark missing values, give "
            f"{format_option('missing')}."
        )
    values, is_invalid = cells.parse_numbers(numeric_columns, decimal, missing)
    # A column that is empty in the sample may hold text in other rows.
    retained = [
        (i, j) for i, j in enumerate(numeric_columns) if sample[j] or not is_invalid[:, i].any()
    ]
    is_summary, unconfirmed = find_summary_rows(cells, values)
    return NumericColumns(
        values={j: values[:, i] for i, j in retained},
        is_invalid={j: is_invalid[:, i] for i, j in retained},
        is_data_row=~is_summary,
        unconfirmed_summary_rows=unconfirmed,
        decimal=decimal,
        sample=sample,
    )


def choose_columns(
    numbers: NumericColumns, requested: list[int], layout: Layout
) -> tuple[list[int], list[str]]:
    """Return the coordinates among the `requested` columns, and notes on the others."""
    names, reasons = layout.names, defaultdict(list)
    data_values = {j: numbers.get_data_values(j) for j in requested if j in numbers.values}
    spans = {
        j: np.ptp(values)
        for j, values in data_values.items()
        if len(values) and is_integer_valued(values)
    }
    second_largest_span = sorted([0, 0, *spans.values()])[-2]
    for j in requested:
        header = None if layout.header is None else layout.header[j].strip()
        if j not in data_values:
            is_mixed = any(map(_STARTS_WITH_NUMBER.fullmatch, numbers.sample[j]))
            reason = "text mixed with numbers" if is_mixed else "text"
        elif not len(data_values[j]) or np.ptp(data_values[j]) == 0:
            reason = (
                ""
                if numbers.is_invalid[j].any()
                else "constant"
                if len(data_values[j])
                else "empty"
            )
        elif layout.width == 1:
            reason = ""
        else:
            is_zero_padded = any(map(_ZERO_PADDED.fullmatch, numbers.sample[j]))
            has_largest_range = bool(spans.get(j, 0) > 4 * second_largest_span)
            reason = get_exclusion_reason(
                Column(data_values[j], names[j], header, j == 0, is_zero_padded, has_largest_range)
            )
        if header or reason != "empty":
            reasons[reason].append(j)
    used = reasons.pop("", None) or reasons.pop("constant", [])
    notes = [
        f"Left out ({reason}): {format_list([names[j] for j in indices])}."
        for reason, indices in reasons.items()
    ]
    if not used:
        hint = f"Name the measurements in {format_option('columns')}."
        raise TableError(" ".join(["No column holds measurements.", *notes, hint]))
    return used, notes


def find_complete_rows(
    cells: Cells, numbers: NumericColumns, used: list[int], names: list[str]
) -> tuple[BoolArray, list[str]]:
    """Return a mask of the rows with a number in each `used` column, and notes on the others."""
    if text := [names[j] for j in used if j not in numbers.values]:
        raise TableError(
            f"Column {format_text(text[0])} holds text. Give {format_option('columns')} only "
            "numeric columns, or name the words that mark a missing value in "
            f"{format_option('missing')}."
        )
    is_text_row = _find_text_rows(cells, numbers, used, names)
    is_nan = np.isnan([numbers.values[j] for j in used]).T
    is_missing_value = is_nan & (numbers.is_data_row & ~is_text_row)[:, None]
    complete = numbers.is_data_row & ~is_nan.any(axis=1)
    incomplete_count = np.count_nonzero(is_missing_value.any(axis=1) & ~is_nan.all(axis=1))
    if incomplete_count > complete.sum() or not complete.any():
        sparsest_name = names[used[is_missing_value.sum(axis=0).argmax()]]
        raise TableError(
            f"Most rows lack a value, most often in column {format_text(sparsest_name)}. Leave it "
            f"out with {format_option('exclude', sparsest_name)}, or remove the incomplete rows "
            "from the file."
        )
    incomplete_names = [names[used[i]] for i in np.flatnonzero(is_missing_value.any(axis=0))]
    missing_description = f"with a missing or infinite value in {format_list(incomplete_names, 6)}"
    unlabelled_rows = {
        missing_description: is_missing_value.any(axis=1),
        "of text": is_text_row,
        "of totals or means": ~numbers.is_data_row,
    }
    notes = [
        f"No label for {format_count(int(rows.sum()), 'row')} {description}: "
        f"{format_row_numbers(cells.row_numbers[rows])}."
        for description, rows in unlabelled_rows.items()
        if rows.any()
    ]
    if unconfirmed := [index for index in numbers.unconfirmed_summary_rows if complete[index]]:
        notes.append(
            f"Used {format_row_numbers(cells.row_numbers[unconfirmed])} as data: named like a "
            "total or another statistic, but not equal to that of the rows above."
        )
    return complete, notes


def _find_text_rows(
    cells: Cells, numbers: NumericColumns, used: list[int], names: list[str]
) -> BoolArray:
    """Find the rows without numbers: units, footnotes, more headers. Other text is an error."""
    is_invalid = np.array([numbers.is_invalid[j] for j in used]).T & numbers.is_data_row[:, None]
    has_no_number = np.all([np.isnan(values) for values in numbers.values.values()], axis=0)
    is_text_row = is_invalid.any(axis=1) & has_no_number
    first_data_index = int((~is_text_row).argmax())
    candidates = np.flatnonzero(is_text_row)
    for index, row in zip(candidates, cells.get_rows(candidates), strict=True):
        texts = [row[j].strip() for j in used]
        is_text_row[index] = not any(map(is_quantity, texts))
        is_header_like = len(set(filter(is_text, texts))) == len(used) > 1
        is_new_header = is_text_row[index] and is_header_like and texts != [names[j] for j in used]
        if is_new_header and max(first_data_index, 2) < index < len(cells) - MAX_FOOTNOTE_ROWS:
            raise TableError(
                f"Row {cells.row_numbers[index]} ({format_list(texts, 4)}) looks like the header "
                "of another table. Save each table in its own file, or give "
                f"{format_option('skip_rows')}."
            )
    if len(positions := np.argwhere(is_invalid & ~is_text_row[:, None])):
        raise _make_invalid_cell_error(
            cells, positions[0, 0], used[positions[0, 1]], names, numbers.decimal
        )
    return is_text_row


def _make_invalid_cell_error(
    cells: Cells, row: int, column: int, names: list[str], decimal: str
) -> TableError:
    cell = cells.get_rows([row])[0][column].strip()
    name = format_text(names[column])
    location = f"Row {cells.row_numbers[row]}, column {name} holds '{format_text(cell)}'"
    exclude_hint = f"leave the column out with {format_option('exclude', names[column])}"
    if is_number(cell):
        return TableError(
            f"{location}, but the decimal mark is read as '{decimal}'. Use one mark throughout, "
            f"give the right one with {format_option('decimal')}, or {exclude_hint}."
        )
    return TableError(
        f"{location}, which is not a plain number. Correct it, count it as missing with "
        f"{format_option('missing', cell)}, or {exclude_hint}."
    )
