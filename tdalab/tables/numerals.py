"""Classification and parsing of one cell: a number, a missing value, or text."""

import math
import re
from collections.abc import Iterable

from tdalab.tables.messages import TableError, format_option, format_text

# The markers of pandas, R, SAS, databases, spreadsheets and manual entry.
MISSING_VALUES = frozenset(
    {"", "-", "--", "–", "—", ".", "?", "na", "n/a", "n.a.", "<na>", "nan", "-nan", "null", "none"}
    | {"missing", "\\n", "inf", "+inf", "-inf", "infinity", "+infinity", "-infinity", "∞", "-∞"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)
_GROUP_SEPARATORS = " \u00a0\u202f'’"
_THOUSANDS_SEPARATORS = {".": "," + _GROUP_SEPARATORS, ",": "." + _GROUP_SEPARATORS}
_NUMBER = {
    mark: re.compile(
        rf"[-+−]?((\d+|[1-9]\d{{0,2}}([{marks}]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)([eE][-+−]?\d+)?"
    )
    for mark, marks in _THOUSANDS_SEPARATORS.items()
}
_TO_FLOAT_SYNTAX = {
    mark: str.maketrans({**dict.fromkeys(marks), mark: ".", "−": "-"})
    for mark, marks in _THOUSANDS_SEPARATORS.items()
}
_UNIT = r"(%|°.{0,15}|[$€£¥℃]|[kcmµμn]?[mgslL]|ft|in|lbs?|deg|min|h|k?Hz|k?Pa|m?V|ppm|[NSEW])"
_QUANTITY = re.compile(
    rf"[-+−–(<>≤≥~$€£¥' ]*\d[\d{_GROUP_SEPARATORS}]*([.,]\d+)*[ \u00a0]?({_UNIT}|[-)*])?"
)
_CODE = re.compile(r"\d+(\.\d+){2,}|\+?\d+( \d+)+|\d+(,\d+){2,}")  # dates, phones, lists
_ANNOTATION = re.compile(rf"{_UNIT}|\(.*\)|\[.*\]|\{{.*\}}")


def is_missing(cell: str) -> bool:
    """Return whether `cell` marks a missing value."""
    return cell.strip().lower() in MISSING_VALUES


def is_number(cell: str) -> bool:
    """Return whether `cell` is a number, with either decimal mark."""
    text = cell.strip()
    return bool(_NUMBER["."].fullmatch(text) or _NUMBER[","].fullmatch(text))


def is_text(cell: str) -> bool:
    """Return whether `cell` is neither a number nor missing."""
    return not is_number(cell) and not is_missing(cell)


def is_quantity(cell: str) -> bool:
    """Return whether `cell` is a number with optional affixes: 12 mm, $5, <0.1, (3.5)."""
    text = cell.strip()
    return is_number(text) or bool(_QUANTITY.fullmatch(text) and not _CODE.fullmatch(text))


def is_annotation(cell: str) -> bool:
    """Return whether `cell` is a unit, or text in brackets such as a JSON object."""
    return bool(_ANNOTATION.fullmatch(cell.strip()))


def parse_number(cell: str, decimal: str) -> float:
    """Return the value of `cell` with the decimal mark `decimal`, or NaN.

    >>> parse_number("−1.234,5", ","), parse_number("1,5", ".")
    (-1234.5, nan)
    """
    text = cell.strip()
    return (
        float(text.translate(_TO_FLOAT_SYNTAX[decimal]))
        if _NUMBER[decimal].fullmatch(text)
        else math.nan
    )


def detect_decimal_mark(cells: Iterable[str], separator: str | None) -> str:
    """Return the decimal mark that most `cells` require, or else the default for `separator`."""
    default_mark, other_mark = (",", ".") if separator == ";" else (".", ",")
    votes, ambiguous_cell = 0, None
    for cell in cells:
        matches_default = bool(_NUMBER[default_mark].fullmatch(cell.strip()))
        matches_other = bool(_NUMBER[other_mark].fullmatch(cell.strip()))
        votes += matches_default - matches_other
        if matches_default and matches_other and other_mark in cell:
            ambiguous_cell = cell
    if votes == 0 and ambiguous_cell:
        raise TableError(
            f"{format_text(ambiguous_cell)} could be {parse_number(ambiguous_cell, other_mark):g} "
            f"or {parse_number(ambiguous_cell, default_mark):g}. Give "
            f"{format_option('decimal', other_mark)} for the first, or "
            f"{format_option('decimal', default_mark)} for the second."
        )
    return other_mark if votes < 0 else default_mark
