"""The rows of a text file or a workbook, each a list of cells."""

import csv
import gzip
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from tdalab.tables import workbooks
from tdalab.tables.messages import TableError, format_option, format_text
from tdalab.tables.numerals import is_number

Row = list[str]

BOM = "\ufeff"
SEPARATORS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "bar", " ": "space"}
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
UNSUPPORTED_SUFFIXES = (
    ".xls",
    ".xlsb",
    ".ods",
    ".numbers",
    ".parquet",
    ".npy",
    ".npz",
    ".json",
    ".rds",
    ".zip",
)
MAX_CELL_LENGTH = 2**31 - 1  # Geometry columns exceed the csv module's default limit.
SNIFFED_LINE_COUNT = 200
SNIFFED_CHARACTER_COUNT = 200_000


@dataclass(frozen=True)
class Dialect:
    """The format of a text file. A workbook has no separator."""

    separator: str | None = None
    encoding: str = "utf-8"
    bom: str = ""


@dataclass(frozen=True)
class Source:
    """The rows of an open file as strings, and a description of its format."""

    rows: Iterator[Row]
    description: str
    dialect: Dialect = Dialect()
    typed_rows: list[workbooks.TypedRow] | None = None  # A workbook's original values.


@contextmanager
def open_source(
    path: Path, sep: str | None, sheet: str | None, encoding: str, skip_rows: int
) -> Iterator[Source]:
    """Open `path` for a single pass, so that it can be a pipe. The first `skip_rows` are empty."""
    suffix = path.suffix.lower()
    if suffix in UNSUPPORTED_SUFFIXES:
        raise TableError(f"{suffix} files are not read. Save the table as .csv or .xlsx.")
    if suffix in WORKBOOK_SUFFIXES:
        title, typed_rows = workbooks.read_sheet(path, sheet, skip_rows)
        yield Source(
            map(workbooks.format_cells, typed_rows),
            f"sheet {format_text(title)}",
            typed_rows=typed_rows,
        )
        return
    if sheet is not None:
        raise TableError(
            f"{format_option('sheet')} is for .xlsx files, and this one is read as text."
        )
    opener: Any = gzip.open if suffix == ".gz" else open
    previous_limit = csv.field_size_limit(MAX_CELL_LENGTH)
    try:
        with opener(path, "rt", encoding=encoding, newline="") as file:
            yield _open_text_source(file, sep, encoding, skip_rows)
    except UnicodeError:
        raise _make_encoding_error(encoding) from None
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise TableError("The compressed file is corrupt or truncated. Copy it again.") from None
    finally:
        csv.field_size_limit(previous_limit)


def _make_encoding_error(encoding: str) -> TableError:
    return TableError(
        f"The file is not {encoding} text. Save it as CSV UTF-8, or give its encoding: "
        f"{format_option('encoding', 'utf-16')} for Excel's Unicode Text (.txt), or "
        f"{format_option('encoding', 'cp1252')} for its plain CSV in western languages."
    )


def _open_text_source(
    lines: Iterator[str], sep: str | None, encoding: str, skip_rows: int
) -> Source:
    head = ["" for _ in islice(lines, skip_rows)] + list(islice(lines, SNIFFED_LINE_COUNT)) or [""]
    # Text that is decoded with too narrow an encoding has a NUL beside most characters.
    if 4 * sum(line.count("\0") for line in head) > sum(map(len, head)):
        raise _make_encoding_error(encoding)
    bom = BOM if head[0].startswith(BOM) else ""
    head[0] = head[0].removeprefix(BOM)
    declaration = re.fullmatch(r'"?sep=(.)"?\s*', head[0])
    if declaration:
        head[0], sep = "", sep or declaration[1]
    separator = _validate_separator(sep) if sep else _detect_separator(head)
    rows = _parse_rows(chain(head, lines), separator)
    name = SEPARATORS.get(separator, format_text(separator))
    return Source(rows, f"{name}-separated", Dialect(separator, encoding, bom))


def _validate_separator(sep: str) -> str:
    names = {"\\t": "\t"} | {name: character for character, name in SEPARATORS.items()}
    if sep not in names and (len(sep) != 1 or sep in '"\r\n'):
        raise TableError(
            f"{format_option('sep')} takes one character, 'tab' or 'space', not {sep!r}."
        )
    return names.get(sep, sep)


def _make_csv_reader(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    if separator == " ":
        lines = (line.strip().replace("\t", " ") + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _parse_rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    """Parse in strict mode, since otherwise an unclosed quote would consume the following rows."""
    reader, line = _make_csv_reader(lines, separator, strict=True), 0
    try:
        for row in reader:
            line = reader.line_num
            yield row
    except csv.Error as error:
        raise TableError(
            f"Line {line + 1} cannot be split into cells ({error}). Look for an unclosed quotation "
            f"mark there, or give the separator with {format_option('sep')}."
        ) from None


def _detect_separator(head: list[str]) -> str:
    """Prefer the separator that gives equal row widths, then the one with most numeric digits."""
    lines = [line for line in head if line.strip() and not line.startswith("#")]
    line_count = max(3, SNIFFED_CHARACTER_COUNT // max(map(len, lines), default=1))
    present = [
        character
        for character in SEPARATORS
        if any(character in line for line in lines[-line_count:])
    ]
    scores = {character: _score_separator(lines[-line_count:], character) for character in present}
    candidates = [character for character in present if scores[character][1] > 0]
    return max(candidates, key=scores.__getitem__, default=",")


def _score_separator(lines: list[str], separator: str) -> tuple[bool, int]:
    try:
        rows = list(_make_csv_reader(lines, separator))
    except csv.Error:
        return False, 0
    width = find_modal_width(rows)
    score = 0
    for cell in chain.from_iterable(row for row in rows if len(row) == width > 1):
        if is_number(cell):
            score += sum(map(str.isdigit, cell))
        elif separator == " " and re.search("[,;|]", cell):
            # Penalise splitting at the spaces in the text cells of a delimited file.
            score -= len(cell)
    return all(len(row) == width for row in rows), score


def find_modal_width(rows: Iterable[Row]) -> int:
    """Return the most frequent length of the `rows` that hold a number, or 0 if none does."""
    widths = Counter(len(row) for row in rows if any(map(is_number, row)))
    return max(widths, key=lambda width: (widths[width], width), default=0)
