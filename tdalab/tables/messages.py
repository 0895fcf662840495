"""The reader's exception, and the formatting of its notes and error messages."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from tdalab._utils.types import IntArray

MAX_TEXT_LENGTH = 40

_uses_command_line_syntax = ContextVar("uses_command_line_syntax", default=False)


class TableError(ValueError):
    """A table cannot be read or written as requested. The message names the cause and the fix."""


@contextmanager
def use_command_line_syntax() -> Iterator[None]:
    """Make messages name command-line options instead of the keywords of `read_table`."""
    token = _uses_command_line_syntax.set(True)
    try:
        yield
    finally:
        _uses_command_line_syntax.reset(token)


def format_option(keyword: str, value: str | int | None = None) -> str:
    """Format a keyword of `read_table`, and its value, so that the user can paste them.

    >>> format_option("skip_rows", 2)
    'skip_rows=2'
    >>> with use_command_line_syntax():
    ...     format_option("skip_rows", 2), format_option("header", False)
    ('--skip-rows 2', '--no-header')
    """
    if isinstance(value, str):
        value = format_text(value)
    if not _uses_command_line_syntax.get():
        return f"{keyword}={'...' if value is None else repr(value)}"
    flag = ("--no-" if value is False else "--") + keyword.replace("_", "-")
    if value is None or isinstance(value, bool):
        return flag
    return f"{flag}{'=' if str(value).startswith('-') else ' '}{shlex.quote(str(value))}"


def format_text(text: str) -> str:
    """Truncate a user's text, and escape the control characters that a terminal would interpret."""
    if len(text) > MAX_TEXT_LENGTH:
        text = text[:MAX_TEXT_LENGTH] + "..."
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def format_list(items: Sequence[object] | IntArray, limit: int = 12) -> str:
    """Join the first `limit` items, and count the others.

    >>> format_list(range(1, 6), limit=2)
    '1, 2 and 3 more'
    """
    suffix = f" and {len(items) - limit:,} more" if len(items) > limit else ""
    return ", ".join(format_text(str(item)) for item in items[:limit]) + suffix


def format_count(count: int, noun: str) -> str:
    """Return text such as "1 row" or "1,000 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_row_numbers(numbers: Sequence[int] | IntArray) -> str:
    """Return text such as "row 3" or "rows 3, 4"."""
    return f"row{'' if len(numbers) == 1 else 's'} {format_list(numbers, 5)}"
