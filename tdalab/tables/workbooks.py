"""Reading and writing Excel workbooks. openpyxl is imported only when one is used."""

import re
import warnings
from collections.abc import Iterable
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import pandas as pd

from tdalab._utils.progress import track_progress
from tdalab.tables.messages import TableError, format_list, format_option, format_text
from tdalab.tables.numerals import is_number

type TypedRow = tuple[Any, ...]

MAX_SHEET_ROWS, MAX_SHEET_COLUMNS = 1_048_576, 16_384
MAX_CELL_LENGTH = 32_767  # In UTF-16 code units.
PROFILED_ROW_COUNT = 200
_ILLEGAL_XML_CHARACTER = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def read_sheet(path: Path, name: str | None, skip_rows: int) -> tuple[str, list[TypedRow]]:
    """Return a sheet's title and its padded rows, of which the first `skip_rows` are empty."""
    import openpyxl

    with path.open("rb") as file, warnings.catch_warnings():
        # openpyxl warns about the styles and extensions that it skips, which hold no values.
        warnings.simplefilter("ignore", UserWarning)
        try:
            # openpyxl gives either the formulas or their cached values, never both.
            cached = openpyxl.load_workbook(file, read_only=True, data_only=True)
            sheet = _choose_sheet(cached.worksheets, name)
            formula_sheet = openpyxl.load_workbook(file, read_only=True)[sheet.title]
            rows = _read_values(formula_sheet, sheet, skip_rows)
        except (TableError, MemoryError):
            raise
        except Exception as error:  # zipfile, the XML parser and openpyxl share no base class.
            raise TableError(
                f"The file is not a readable Excel workbook ({error}). Save it again as .xlsx, "
                "without a password, or as .csv."
            ) from None
    width = max(map(len, rows), default=0)
    return sheet.title, [row + (None,) * (width - len(row)) for row in rows]


def format_cells(values: Iterable[Any]) -> list[str]:
    """Convert the values of a row to strings."""
    return ["" if value is None else str(value) for value in values]


def check_sheet_size(row_count: int, column_count: int) -> None:
    """Raise `TableError` if a sheet cannot have this size."""
    if row_count > MAX_SHEET_ROWS or column_count > MAX_SHEET_COLUMNS:
        raise TableError(
            f"An Excel sheet holds {MAX_SHEET_ROWS:,} rows and {MAX_SHEET_COLUMNS:,} columns, and "
            f"this table has {row_count:,} and {column_count:,}. Write a .csv file."
        )


def check_cell_texts(cells: Iterable[Any], row_name: str) -> None:
    """Raise `TableError` if a sheet would truncate or reject a string among `cells`."""
    for column, text in enumerate(cells, 1):
        if not isinstance(text, str):
            continue
        if (length := len(text.encode("utf-16-le")) // 2) > MAX_CELL_LENGTH:
            cause = f"has {length:,} characters, and an Excel cell holds {MAX_CELL_LENGTH:,}"
        elif match := _ILLEGAL_XML_CHARACTER.search(text):
            cause = f"holds the control character {match[0]!r}, which an Excel cell cannot"
        else:
            continue
        raise TableError(f"{row_name}, column {column} {cause}. Write a .csv file.")


def write_sheet(file: IO[bytes], frame: pd.DataFrame) -> None:
    """Write `frame` as a workbook of one sheet, in which no string becomes a formula."""
    import openpyxl
    from openpyxl.cell.cell import WriteOnlyCell

    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet("Labels")

    def make_cell(value: Any) -> Any:
        if not isinstance(value, str):
            return None if pd.isna(value) else value
        cell = WriteOnlyCell(sheet, value)
        cell.data_type = "s"
        return cell if value else None

    rows = chain([tuple(frame.columns)], frame.itertuples(index=False, name=None))
    for row in track_progress(rows, "Writing rows", len(frame) + 1):
        sheet.append([make_cell(value) for value in row])
    workbook.save(file)


def _read_values(formula_sheet: Any, cached_sheet: Any, skip_rows: int) -> list[TypedRow]:
    """Return the rows of values. `cached_sheet` is parsed only up to the last formula."""
    formula_sheet.reset_dimensions()
    cached_rows, rows = enumerate(cached_sheet.rows), []
    for index, cells in enumerate(track_progress(formula_sheet.rows, "Reading rows")):
        cells = () if index < skip_rows else cells
        if columns := [j for j, cell in enumerate(cells) if cell.data_type == "f"]:
            cells = next(row for cached_index, row in cached_rows if cached_index == index)
            _check_cached_values(cells[j] for j in columns)
        values = [cell.value for cell in cells]
        while values and values[-1] is None:  # Formatting can extend a row beyond its values.
            values.pop()
        rows.append(tuple(values))
    return rows


def _check_cached_values(formula_cells: Iterable[Any]) -> None:
    for cell in formula_cells:
        # A formula whose result is the empty string also has no value, but has a string type.
        if cell.value is None and cell.data_type == "n":
            raise TableError(
                f"Cell {cell.coordinate} holds a formula without a saved value, as in workbooks "
                "that a program wrote. Open the file in Excel or LibreOffice, and save it again."
            )


def _choose_sheet(sheets: list[Any], name: str | None) -> Any:
    for sheet in sheets:
        sheet.reset_dimensions()  # Some programs declare a size that is too small.
    if name is not None:
        for sheet in sheets:
            if sheet.title.casefold() == name.casefold():
                return sheet
        raise TableError(
            f"No sheet is called {format_text(name)}. Give {format_option('sheet')} one of: "
            f"{format_list([sheet.title for sheet in sheets])}."
        )
    candidates = [
        sheet for sheet in sheets if sheet.sheet_state == "visible" and _has_numbers(sheet)
    ]
    if len(candidates) > 1:
        raise TableError(
            f"Several sheets hold numbers ({format_list([sheet.title for sheet in candidates])}). "
            f"Choose one, as in {format_option('sheet', candidates[0].title)}."
        )
    return (candidates or sheets)[0]


def _has_numbers(sheet: Any) -> bool:
    rows = map(format_cells, islice(sheet.values, PROFILED_ROW_COUNT))
    return sum(any(map(is_number, row)) for row in rows) > 2
