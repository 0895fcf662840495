"""Readers for the diagram formats of ripser, gudhi, giotto-tda and the R packages."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from tdalab._utils.types import BoolArray, FloatArray
from tdalab._utils.validation import validate_float_array

_COLUMN_NAMES = {
    "birth": {"birth", "births"},
    "death": {"death", "deaths"},
    "degree": {"degree", "dimension", "dim", "homology_dimension", "homology_degree"},
}


def get_diagrams_by_degree(diagram: Any) -> Sequence[Any] | None:
    """Return the arrays of ripser's result or of a list by degree, or None for other input."""
    if isinstance(diagram, Mapping) and "dgms" in diagram:
        return diagram["dgms"]
    return diagram if _is_list_of(diagram, _is_two_column_array) else None


def read_table(diagram: Any, name: str) -> FloatArray:
    """Return rows of (birth, death), or of (birth, death, degree) with valid degrees."""
    if columns := _select_named_columns(diagram, name):
        table = np.column_stack([validate_float_array(diagram[key], name) for key in columns])
    elif _is_list_of(diagram, _is_gudhi_pair):
        table = validate_float_array([(*bar, degree) for degree, bar in diagram], name)
    else:
        table = _validate_shape(validate_float_array(diagram, name), name)
        if table.shape[1] == 3 and _has_degrees_first(table, name):
            table = table[:, [1, 2, 0]]
    if table.shape[1] == 3 and not (is_valid := _is_degree(table[:, 2])).all():
        row = is_valid.argmin()
        raise ValueError(
            f"{name} has three columns, and {table[row, 2]:g} in row {row} is no homology degree. "
            "Pass only the two columns (birth, death)."
        )
    return table


def _select_named_columns(table: Any, name: str) -> list[Any]:
    """Return the keys of the birth, death and any degree column, or [] if they have no names."""
    if isinstance(table, np.ndarray):
        keys = table.dtype.names or ()
    else:
        keys = tuple(table if isinstance(table, Mapping) else getattr(table, "columns", ()))
    if not keys:
        return []
    births, deaths, degrees = (
        [key for key in keys if str(key).strip().lower() in names]
        for names in _COLUMN_NAMES.values()
    )
    if not (births and deaths):
        return []
    columns = births + deaths + degrees
    if max(len(births), len(deaths), len(degrees)) > 1 or (not degrees and len(keys) > 2):
        raise ValueError(
            f"{name} has the columns {list(keys)}, of which any could hold homology degrees. Pass "
            "one column each named 'birth' and 'death', and optionally one named 'degree'."
        )
    return columns


def _is_list_of(value: Any, predicate: Callable[[Any], bool]) -> bool:
    return isinstance(value, list | tuple) and len(value) > 0 and all(map(predicate, value))


def _is_two_column_array(value: Any) -> bool:
    return getattr(value, "ndim", None) == 2 and value.shape[1] == 2


def _is_gudhi_pair(row: Any) -> bool:
    """Return whether `row` has the form ``(degree, (birth, death))``."""
    is_pair = isinstance(row, Sequence) and len(row) == 2
    return is_pair and np.isscalar(row[0]) and isinstance(row[1], Sequence) and len(row[1]) == 2


def _validate_shape(table: FloatArray, name: str) -> FloatArray:
    if table.shape in ((0,), (1, 0), (0, 0)):
        return table.reshape(0, 2)
    if table.ndim == 3 and table.shape[::2] == (1, 3):  # giotto-tda's batch of one diagram.
        return table[0]
    if table.ndim != 2 or table.shape[1] not in (2, 3):
        raise ValueError(
            f"{name} must have shape (n, 2), not {table.shape}. Write a diagram as "
            "[(birth, death), ...], and a collection as a list of diagrams."
        )
    return table


def _is_degree(values: FloatArray) -> BoolArray:
    return np.isfinite(values) & (values >= 0) & (values == np.floor(values))


def _has_degrees_first(table: FloatArray, name: str) -> bool:
    """Distinguish R's (degree, birth, death) from giotto-tda's (birth, death, degree)."""
    first, middle, last = table.T
    if not _is_degree(first).all() or (middle > last).any() or not (middle < last).any():
        return False
    if not _is_degree(last).all() or (first > middle).any():
        return True
    raise ValueError(
        f"The three columns of {name} can be read both as (birth, death, degree) and as "
        "(degree, birth, death). Pass a data frame with those column names, or only the two "
        "columns (birth, death) of one degree."
    )
