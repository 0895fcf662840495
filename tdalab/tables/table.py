"""A table that was read, and its output with labels."""

import os
import re
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from tdalab._utils.types import BoolArray, FloatArray, IntArray
from tdalab.tables import output, workbooks
from tdalab.tables.cells import Cells
from tdalab.tables.measurements import (
    NumericColumns,
)
from tdalab.tables.messages import (
    TableError,
    format_count,
    format_text,
)
from tdalab.tables.sources import UNSUPPORTED_SUFFIXES, Source


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """The result of `read_table`. Its repr lists the columns and rows that were used or not.

    Attributes
    ----------
    path : Path
        The file that was read.
    points : ndarray of shape (n_points, n_dims)
        One point for each complete row, standardised if that was requested.
    measurements : ndarray of shape (n_points, n_dims)
        The same points in the file's units.
    columns : list of str
        The name of each coordinate.
    complete : ndarray of bool, of shape (n_rows,)
        Whether each row of `frame` gave a point.
    notes : list of str
        The lines of the repr.
    """

    path: Path
    points: FloatArray
    measurements: FloatArray
    columns: list[str]
    complete: BoolArray
    notes: list[str]
    _header: list[str]
    _source: Source
    _cells: Cells
    _numbers: NumericColumns

    def __repr__(self) -> str:
        return "\n".join(self.notes)

    @cached_property
    def frame(self) -> pd.DataFrame:
        """All columns and all non-blank rows below the header, in the file's units."""
        if typed_rows := self._source.typed_rows:
            rows = [typed_rows[number - 1] for number in self._cells.row_numbers]
            frame = pd.DataFrame(rows, dtype=object)
        else:
            frame = self._cells.to_frame()
            for j, values in self._numbers.values.items():
                frame[j] = _convert_column(frame[j], values, self._numbers.is_invalid[j])
        return frame.infer_objects().set_axis(self._header, axis=1)

    @property
    def row_numbers(self) -> IntArray:
        """The row number of each point in the file, as a spreadsheet shows it."""
        return self._cells.row_numbers[self.complete]

    @property
    def label_column(self) -> str:
        """The name for the labels: "label", or "label_2" and so on where that is taken."""
        existing_names = {name.strip().lower() for name in self._header}
        names = chain(["label"], (f"label_{number}" for number in count(2)))
        return next(name for name in names if name not in existing_names)

    def labelled(self, labels: ArrayLike) -> pd.DataFrame:
        """Return `frame` with a column of labels.

        Parameters
        ----------
        labels : array-like of int, of shape (n_points,)
            The label of each point.

        Returns
        -------
        pandas.DataFrame
            The column `label_column` is missing in the rows that gave no point.
        """
        column = pd.arrays.IntegerArray(self._expand_labels(labels), ~self.complete)
        return self.frame.assign(**{self.label_column: column})

    def write(self, path: str | os.PathLike[str], labels: ArrayLike) -> list[str]:
        """Write the rows with their labels. The write is atomic, and never replaces the input.

        Parameters
        ----------
        path : str or path-like
            The output file: .csv, .tsv or .xlsx.
        labels : array-like of int, of shape (n_points,)
            The label of each point.

        Returns
        -------
        list of str
            Notes on what was written.
        """
        target = self.validate_output_path(path)
        if target.suffix.lower() == ".xlsx":
            escaped_count = 0
            with output.open_output(target, "wb") as file:
                workbooks.write_sheet(file, self.labelled(labels))
        else:
            texts = np.where(
                self.complete, _format_labels(self._expand_labels(labels)), ""
            ).tolist()
            header = [*self._header, self.label_column]
            escaped_count = output.write_text(
                target, header, self._cells, texts, self._source.dialect
            )
        notes = [
            f"Wrote {format_text(target.name)}, with the labels in column {self.label_column}."
        ]
        if escaped_count:
            cell_count = format_count(escaped_count, "cell")
            notes.append(f"Put a ' before {cell_count} that a spreadsheet would run as a formula.")
        return notes

    def validate_output_path(self, path: str | os.PathLike[str]) -> Path:
        """Return `path` expanded, or raise `TableError` if `write` would fail or lose text."""
        target = output.validate_output_path(Path(path).expanduser(), self.path)
        suffix = target.suffix.lower()
        if suffix in (*UNSUPPORTED_SUFFIXES, ".xlsm", ".gz"):
            raise TableError(f"{suffix} files are not written. Give a name in .csv, .tsv or .xlsx.")
        if suffix == ".xlsx":
            workbooks.check_sheet_size(len(self._cells) + 1, self._cells.width + 1)
            workbooks.check_cell_texts(self._header, "The header")
            rows = self.frame.itertuples(index=False, name=None)
            for number, row in zip(self._cells.row_numbers, rows, strict=True):
                workbooks.check_cell_texts(row, f"Row {number}")
        return target

    def _expand_labels(self, labels: ArrayLike) -> IntArray:
        point_labels = np.asarray(labels)
        if point_labels.shape != (len(self.points),) or point_labels.dtype.kind not in "iu":
            raise ValueError(
                f"labels must be {len(self.points)} integers, one for each of the table's "
                f"points, not {point_labels.dtype} values of shape {point_labels.shape}."
            )
        row_labels = np.zeros(len(self.complete), dtype=np.int64)
        row_labels[self.complete] = point_labels
        return row_labels


def _format_labels(labels: IntArray) -> NDArray[np.object_]:
    codes, unique_labels = pd.factorize(labels)
    return unique_labels.astype(str).astype(object)[codes]


def _convert_column(cells: pd.Series, values: FloatArray, is_invalid: BoolArray) -> Any:
    """Convert to numbers, unless that would lose text, leading zeros or an identifier's digits."""
    if any(map(re.compile(r"\s*(0\d+|[-+]?\d{16,})\s*").fullmatch, cells)):
        return cells
    if is_invalid.any():
        return cells.where(is_invalid, values.astype(object))
    is_integer = ((values == np.round(values)) & (np.abs(values) < 1e15)).all()
    return values.astype(np.int64) if is_integer else values
