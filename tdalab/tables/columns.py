"""Selection and scaling of coordinate columns. An ambiguous column raises an error."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tdalab._utils.types import FloatArray
from tdalab.tables.messages import TableError, format_list, format_option, format_text

# Integer columns with these names are not measurements.
_IDENTIFIER = re.compile(
    r"(.* )?(id|ids|uid|idx)( \d+)?|id .*|#|n°|№|fid|objectid|unnamed \d+|level \d+|\.\.\.\d+"
    r"|row ?(names?|numbers?|num|no|nr|id)|(sample|subject|patient|user|event|record)id"
)
_CLASS = re.compile(
    r"(.* )?(label|labels|cluster|class|target|species|category)( (\d+|old|previous|true|pred))?"
    r"|group|truth|y true|y pred"
)
# These also name measurements, such as nitric oxide or a refractive index.
_AMBIGUOUS_IDENTIFIER = re.compile(
    r"(.* )?(no|nr|number|code|key)|num|index|row|obs|observation|case|sample|specimen|subject"
    r"|record|serial|item|patient|participant|zip|postcode|barcode|date"
)
_AXIS = re.compile(r"[xyzt]\d?|time|year|day|age|depth|distance|position")
MIN_ROWS_FOR_KEY = 20
MAX_CATEGORIES = 20


def find_columns(selectors: Sequence[str | int], names: list[str], keyword: str) -> list[int]:
    """Return the indices of columns given by name, by position from 1, or as a range like 2-7."""
    indices = [
        index
        for selector in selectors
        for index in _resolve_selector(str(selector).strip(), names, keyword)
    ]
    return list(dict.fromkeys(indices))


def _resolve_selector(selector: str, names: list[str], keyword: str) -> list[int]:
    matches = [j for j, name in enumerate(names) if name == selector]
    matches = matches or [
        j for j, name in enumerate(names) if name.casefold() == selector.casefold()
    ]
    if len(matches) > 1:
        raise TableError(
            f"Columns {format_list([j + 1 for j in matches])} are all called "
            f"{format_text(selector)}. Give {format_option(keyword)} their positions."
        )
    if matches:
        return matches
    if "," in selector:
        return find_columns([part for part in selector.split(",") if part], names, keyword)
    if span := re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", selector):
        low, high = int(span[1]), int(span[2] or span[1])
        if 1 <= low <= high <= len(names):
            return list(range(low - 1, high))
    raise TableError(
        f"There is no column {format_text(selector)}. Give {format_option(keyword)} names from: "
        f"{format_list(names)}; or positions from 1 to {len(names)}."
    )


@dataclass(frozen=True)
class Column:
    """The values of a numeric column, and the other evidence of whether it is a coordinate."""

    values: FloatArray
    name: str
    header: str | None  # None in a file without a header.
    is_first: bool
    is_zero_padded: bool
    has_largest_range: bool  # Its range far exceeds that of every other integer column.


def get_exclusion_reason(column: Column) -> str:
    """Return why `column` is not a coordinate, or "" if it is a measurement."""
    values, normalized_name = column.values, normalize_name(column.header or "")
    is_unnamed_index = column.is_first and column.header is not None and not normalized_name
    if not is_integer_valued(values):
        if is_unnamed_index:
            raise _make_ambiguity_error(
                column, "has no name, like an index from pandas, but holds fractions"
            )
        return ""
    if is_unnamed_index or _IDENTIFIER.fullmatch(normalized_name):
        return "row numbers or ids"
    if _CLASS.fullmatch(normalized_name):
        return "labels"
    row_count, span = len(values), np.ptp(values) + 1
    is_unique = len(np.unique(values)) == row_count
    is_row_counter = is_unique and 4 < row_count == span and values.min() in (0, 1)
    # R's read.csv names an unnamed index X.
    if is_row_counter and (column.header == "X" or not _AXIS.fullmatch(normalized_name)):
        return "row numbers"
    if _AMBIGUOUS_IDENTIFIER.fullmatch(normalized_name):
        if is_unique:
            return "ids"
        raise _make_ambiguity_error(
            column, "holds integers under a name that could mean ids or codes"
        )
    if is_row_counter or (is_unique and _is_key_like(column)):
        raise _make_ambiguity_error(
            column, "holds integers that never repeat, as row numbers and ids do"
        )
    if column.is_zero_padded:
        split_decimals = (
            f"decimals split at their comma (for a single column, give {format_option('sep', ';')})"
        )
        raise _make_ambiguity_error(
            column, f"has leading zeros, like codes, or like {split_decimals}"
        )
    return ""


def _is_key_like(column: Column) -> bool:
    """Test a column of unique integers. n measured ones would have about n²/(2·range) ties."""
    values, row_count = column.values, len(column.values)
    if row_count**2 > 14 * (np.ptp(values) + 1):
        return True
    same_length = len({len(f"{end:.0f}") for end in (values.min(), values.max())}) == 1
    is_first_without_header = column.is_first and column.header is None
    has_key_format = is_first_without_header or (same_length and values.min() >= 1e5)
    is_increasing = bool((np.diff(values) > 0).all())
    is_key = is_increasing or (has_key_format and column.has_largest_range)
    return row_count >= MIN_ROWS_FOR_KEY and bool(is_key)


def _make_ambiguity_error(column: Column, cause: str) -> TableError:
    name = column.name
    return TableError(
        f"Column {format_text(name)} {cause}. Leave it out with {format_option('exclude', name)}, "
        f"or list it with the other measurements in {format_option('columns')}."
    )


def normalize_name(header: str) -> str:
    """Convert a column name to lower-case words.

    >>> [normalize_name(name) for name in ("sampleID", "Unnamed: 0", "label.1")]
    ['sample id', 'unnamed 0', 'label 1']
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header).lower()
    return re.sub(r"[\s_:\-]+|(?<=\w)\.", " ", spaced).strip()


def is_integer_valued(values: FloatArray) -> bool:
    """Return whether all `values` are integers."""
    return bool((values == np.round(values)).all())


def describe_categorical_columns(points: FloatArray, names: list[str]) -> list[str]:
    """Return a note on the columns that look categorical, among continuous ones."""
    integer_columns = [j for j, column in enumerate(points.T) if is_integer_valued(column)]
    max_categories = min(MAX_CATEGORIES, len(points) // 5)
    categorical = [
        names[j] for j in integer_columns if len(np.unique(points[:, j])) <= max_categories
    ]
    if not categorical or len(integer_columns) == len(names):
        return []
    return [
        f"Check {format_list(categorical)}: only a few distinct integers. Classes or codes should "
        f"be left out, as in {format_option('exclude', categorical[0])}."
    ]


def standardize_columns(points: FloatArray) -> FloatArray:
    """Scale the columns to mean 0 and variance 1. A constant column becomes 0."""
    normalized = _normalize_range(points)
    std = normalized.std(axis=0)
    return (normalized - normalized.mean(axis=0)) / np.where(std > 0, std, 1)


def _normalize_range(points: FloatArray) -> FloatArray:
    """Scale the columns to [0, 1], since squares of the raw values could overflow or underflow."""
    span = np.ptp(points, axis=0)
    return (points - points.min(axis=0)) / np.where(span > 0, span, 1)


def compute_column_moments(points: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the mean and the standard deviation of each column."""
    normalized, span = _normalize_range(points), np.ptp(points, axis=0)
    return points.min(axis=0) + span * normalized.mean(axis=0), span * normalized.std(axis=0)


def describe_scale_imbalance(points: FloatArray, names: list[str]) -> list[str]:
    """Return a note if one column's standard deviation is over ten times another's."""
    _, std = compute_column_moments(points)
    widest, narrowest = std.argmax(), np.where(std > 0, std, np.inf).argmin()
    if std[widest] <= 10 * std[narrowest]:
        return []
    return [
        f"The standard deviation of {format_text(names[widest])} is "
        f"{std[widest] / std[narrowest]:.3g} times that of {format_text(names[narrowest])}, so it "
        "dominates the distances. If their units differ, give "
        f"{format_option('standardize', True)}."
    ]
