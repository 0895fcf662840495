"""The cells below the header, exactly as written, in about as much memory as the file.

A Python string per cell would take ten times that. Instead each block of rows is one string, with
ASCII's unit and record separators between its cells and rows, which pandas' C parser reads.
"""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice, repeat
from typing import Any

import numpy as np
import pandas as pd

from tdalab._utils.progress import track_progress
from tdalab._utils.types import BoolArray, FloatArray, IntArray
from tdalab.tables.layout import is_blank, is_comment
from tdalab.tables.messages import TableError, format_option
from tdalab.tables.numerals import MISSING_VALUES, is_missing, is_number, parse_number
from tdalab.tables.sources import Row

CELL_SEPARATOR, ROW_SEPARATOR = "\x1f", "\x1e"
BLOCK_CELL_COUNT = 100_000
MIN_BLOCK_ROWS = 200
SAMPLE_SIZE = 1000
MAX_MAGNITUDE = 1e300  # GIS programs write the largest float for a missing value.


@dataclass(frozen=True)
class Cells:
    """The non-blank rows below the header, as blocks of text."""

    blocks: list[str]
    row_numbers: IntArray  # As in a spreadsheet: from 1, counting blank rows and titles.
    width: int

    def __len__(self) -> int:
        return len(self.row_numbers)

    def get_rows(self, indices: Sequence[int] | IntArray) -> list[Row]:
        """Return the rows at `indices`, which must be sorted."""
        requested, result, start = np.asarray(indices), [], 0
        for block in self.blocks:
            stop = start + block.count(ROW_SEPARATOR) + 1
            if len(in_block := requested[(start <= requested) & (requested < stop)]):
                lines = block.split(ROW_SEPARATOR)
                result += [lines[index - start].split(CELL_SEPARATOR) for index in in_block]
            start = stop
        return result

    def sample_rows(self) -> list[Row]:
        """Return evenly spaced rows."""
        row_count = min(len(self), SAMPLE_SIZE, max(20, BLOCK_CELL_COUNT // self.width))
        return self.get_rows(np.linspace(0, len(self) - 1, row_count).round().astype(int))

    def parse_numbers(
        self, columns: list[int], decimal: str, missing: Sequence[str]
    ) -> tuple[FloatArray, BoolArray]:
        """Return the values of `columns`, with NaN for non-numbers, and a mask of text cells."""
        values = np.empty((len(self), len(columns)), order="F")
        is_invalid = np.zeros_like(values, dtype=bool)
        missing_values = {*MISSING_VALUES, "NA", "NaN", *missing}
        start = 0
        for block in track_progress(self.blocks, "Reading numbers", len(self.blocks)):
            frame = self._parse_block(
                block, usecols=columns, decimal=decimal, na_values=missing_values
            )
            rows = slice(start, start := start + len(frame))
            is_numeric = np.array([dtype.kind in "fiu" for dtype in frame.dtypes])
            values[rows, is_numeric] = frame.loc[:, is_numeric].to_numpy(dtype=float)
            for j in np.flatnonzero(~is_numeric):
                values[rows, j], is_invalid[rows, j] = _parse_cells(
                    frame[columns[j]], decimal, missing
                )
        values[np.abs(values) > MAX_MAGNITUDE] = np.nan
        values[np.isin(values, [parse_number(code, decimal) for code in missing])] = np.nan
        return values, is_invalid

    def to_frame(self) -> pd.DataFrame:
        """Return all cells as strings."""
        rows = (
            line.split(CELL_SEPARATOR)
            for block in self.blocks
            for line in block.split(ROW_SEPARATOR)
        )
        return pd.DataFrame(rows, dtype=object)

    def _parse_block(self, block: str, **options: Any) -> pd.DataFrame:
        return pd.read_csv(
            io.BytesIO(f"{block}{ROW_SEPARATOR}".encode()),
            sep=CELL_SEPARATOR,
            lineterminator=ROW_SEPARATOR,
            quoting=csv.QUOTE_NONE,
            header=None,
            skip_blank_lines=False,
            keep_default_na=False,
            low_memory=False,
            **options,
        )


def _parse_cells(
    column: pd.Series, decimal: str, missing: Sequence[str]
) -> tuple[FloatArray, BoolArray]:
    """Parse cell by cell a column of a block that pandas could not parse as numbers."""
    codes, unique_cells = pd.factorize(column.fillna(""))
    cells = [str(cell).strip() for cell in unique_cells.tolist()]
    values = np.array([parse_number(cell, decimal) for cell in cells])
    is_invalid = np.isnan(values)
    is_invalid[is_invalid] = [
        not (is_missing(cells[i]) or cells[i] in missing) for i in np.flatnonzero(is_invalid)
    ]
    return values[codes], is_invalid[codes]


def pack_cells(
    rows: Iterator[Row], first_row_number: int, width: int, separator: str | None
) -> Cells:
    """Store the non-blank `rows`, which are numbered from `first_row_number`."""
    row_count = max(MIN_BLOCK_ROWS, BLOCK_CELL_COUNT // width)
    # Joining each row immediately keeps its list from accumulating for the garbage collector.
    lines = map(CELL_SEPARATOR.join, rows)
    chunks = iter(lambda: list(islice(lines, row_count)), [])
    blocks, block_row_numbers = [], []
    for start, chunk in zip(
        count(first_row_number, row_count),
        track_progress(chunks, f"Reading blocks of {row_count:,} rows"),
    ):
        row_numbers = np.arange(start, start + len(chunk))
        has_table_width = set(map(str.count, chunk, repeat(CELL_SEPARATOR))) == {width - 1}
        # str.strip treats CELL_SEPARATOR as white space.
        if not has_table_width or not all(map(str.strip, chunk)):
            row_numbers = row_numbers[[bool(line.strip()) for line in chunk]]
            chunk = [
                _resize_row(chunk[n - start], n, width, separator) for n in row_numbers.tolist()
            ]
        block = ROW_SEPARATOR.join(chunk)
        if chunk and block.count(ROW_SEPARATOR) >= len(chunk):
            raise TableError("The file holds ASCII separator codes. Save it again as plain CSV.")
        if chunk:
            blocks.append(block)
            block_row_numbers.append(row_numbers)
    if not blocks:
        raise TableError(
            "There are no rows below the header. If it is data, give "
            f"{format_option('header', False)}."
        )
    return Cells(blocks, np.concatenate(block_row_numbers), width)


def _resize_row(line: str, row_number: int, width: int, separator: str | None) -> str:
    """Pad or trim a row to `width` cells, unless that could put a value in the wrong column."""
    row = line.split(CELL_SEPARATOR)
    if len(row) == width:
        return line
    if is_comment(row, separator) or not any(map(is_number, row)):
        row = [(separator or " ").join(row)]
    elif not is_blank(row[width:]) or (separator == " " and len(row) < width):
        raise TableError(
            f"Row {row_number} has {len(row)} cells where the table has {width}. Put quotes around "
            f"text that holds the separator and NA in empty cells, or give {format_option('sep')}."
        )
    return CELL_SEPARATOR.join(row[:width] + [""] * (width - len(row)))
