"""Atomic output that never replaces the input, and never turns text into a formula."""

import csv
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from tdalab._utils.files import open_atomically
from tdalab._utils.progress import track_progress
from tdalab.tables.cells import CELL_SEPARATOR, ROW_SEPARATOR, Cells
from tdalab.tables.messages import TableError
from tdalab.tables.numerals import is_text
from tdalab.tables.sources import Dialect

_DEVICE_DIRECTORIES = (Path("/dev"), Path("/dev/fd"))
_FORMULA_START = ("=", "+", "-", "@", "\t", "\r")
_SEPARATOR = f"[{CELL_SEPARATOR}{ROW_SEPARATOR}]"
_NOT_A_NUMBER = rf"(?![0-9.,]+(?:[eE][-+]?[0-9]+)?{_SEPARATOR})"
# Fast tests of a whole block, which skip negative numbers. Each begins with a literal, for which
# the re module has an optimised search.
_FORMULA_CANDIDATES = [
    re.compile(rf"[{character}](?<={_SEPARATOR}.){_NOT_A_NUMBER if character in '- ' else ''}")
    for character in (*_FORMULA_START, " ")
]


def validate_output_path(target: Path, source: Path) -> Path:
    """Return `target` if it is writable, and is not the file `source`."""
    if target.is_dir():
        raise TableError(f"{target} is a directory. Give the name of a file.")
    if target.exists() and source.exists() and target.samefile(source):
        raise TableError(f"{target} is the input, which is never replaced. Give another name.")
    directory = target.resolve().parent
    if not _is_stream(target) and not directory.is_dir():
        raise TableError(f"There is no directory {directory}. Create it, or write somewhere else.")
    required_paths = [target] * target.exists() + [directory] * (not _is_stream(target))
    if not all(os.access(path, os.W_OK) for path in required_paths):
        raise TableError(f"{target} is not writable. Write somewhere else.")
    return target


def _is_stream(target: Path) -> bool:
    # /dev/stdout is a link to a file when the shell redirects it.
    return target.exists() and (not target.is_file() or target.parent in _DEVICE_DIRECTORIES)


@contextmanager
def open_output(target: Path, mode: str = "w", **options: Any) -> Iterator[IO[Any]]:
    """Open a temporary file, which replaces `target` once complete, or append to a stream."""
    if _is_stream(target):
        with target.open(mode.replace("w", "a"), **options) as file:
            yield file
        return
    with open_atomically(target, mode, **options) as file:
        yield file


def write_text(
    target: Path, header: list[str], cells: Cells, labels: list[str], dialect: Dialect
) -> int:
    """Write the cells as they were read, each row with its label. Return how many were escaped."""
    separator = _choose_separator(target.suffix.lower(), dialect.separator)
    label_iterator = iter(labels)
    with open_output(target, encoding=dialect.encoding, newline="") as file:
        file.write(dialect.bom)
        escaped_count = _write_rows(file, [header], separator)
        for block in track_progress(cells.blocks, "Writing rows", len(cells.blocks)):
            # zip stops at the block's end without taking a label from the next block.
            if _needs_no_escaping(block, separator):
                pairs = zip(
                    block.replace(CELL_SEPARATOR, separator).split(ROW_SEPARATOR),
                    label_iterator,
                    strict=False,
                )
                file.write("\n".join(map(separator.join, pairs)) + "\n")
            else:
                pairs = zip(block.split(ROW_SEPARATOR), label_iterator, strict=False)
                rows = [[*line.split(CELL_SEPARATOR), label] for line, label in pairs]
                escaped_count += _write_rows(file, rows, separator)
    return escaped_count


def _choose_separator(suffix: str, original: str | None) -> str:
    """Keep semicolons, since spreadsheets in such locales expect them in a .csv file."""
    if suffix == ".csv":
        return ";" if original == ";" else ","
    if suffix in (".tsv", ".tab") or original == " ":  # Spaces cannot delimit an empty cell.
        return "\t"
    return original or ","


def _needs_no_escaping(block: str, separator: str) -> bool:
    needs_quotes = any(character in block for character in (separator, '"', "\n", "\r"))
    terminated = f"{ROW_SEPARATOR}{block}{ROW_SEPARATOR}"
    return not needs_quotes and not any(
        pattern.search(terminated) for pattern in _FORMULA_CANDIDATES
    )


def _write_rows(file: IO[str], rows: list[list[str]], separator: str) -> int:
    escaped_count = 0
    for row in rows:
        for j, cell in enumerate(row):
            if cell.lstrip(" ").startswith(_FORMULA_START) and is_text(cell):
                row[j], escaped_count = "'" + cell, escaped_count + 1
    # The csv module quotes a line break only if it is part of the line terminator.
    quoting: Any = csv.QUOTE_ALL if any("\r" in "".join(row) for row in rows) else csv.QUOTE_MINIMAL
    csv.writer(file, delimiter=separator, lineterminator="\n", quoting=quoting).writerows(rows)
    return escaped_count
