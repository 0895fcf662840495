"""Detection of a table's first row, width and header among the first rows of a file."""

import re
from dataclasses import dataclass

import numpy as np

from tdalab.tables.messages import TableError, format_count, format_list, format_option
from tdalab.tables.numerals import is_annotation, is_missing, is_number, is_quantity, is_text
from tdalab.tables.sources import Row, find_modal_width

PROFILED_ROW_COUNT = 50
PROFILED_CELL_COUNT = 50_000


@dataclass(frozen=True)
class Layout:
    """The position, width and header of a table in its file."""

    start: int  # The index of the first row below the header.
    width: int
    header: Row | None
    skipped_row_numbers: list[int]  # Titles and comments above the table.

    @property
    def names(self) -> list[str]:
        """The column names, with defaults where the header has none."""
        titles = self.header or [""] * self.width
        return [title.strip() or f"column{j + 1}" for j, title in enumerate(titles)]


@dataclass(frozen=True)
class _Profile:
    """A sample of data rows, their width, and the indices of their numeric columns."""

    rows: list[Row]
    width: int
    numeric_columns: list[int]

    def count_numbers(self, row: Row) -> int:
        return sum(is_quantity(row[j]) for j in self.numeric_columns if j < len(row))

    def has_text_in_numeric_columns(self, row: Row) -> bool:
        return any(
            is_text(row[j]) and not is_quantity(row[j])
            for j in self.numeric_columns
            if j < len(row)
        )

    def has_only_missing_values(self, row: Row) -> bool:
        cells = [row[j] for j in self.numeric_columns] if len(row) == self.width else []
        return not is_blank(cells) and all(map(is_missing, cells))


def is_blank(row: Row) -> bool:
    """Return whether `row` holds only white space."""
    return not "".join(row).strip()


def is_comment(row: Row, separator: str | None) -> bool:
    """Return whether `row` starts with a comment marker."""
    return row[0] == "#" if separator == " " else row[0].startswith("# ")


def detect_layout(head: list[Row], separator: str | None, header: bool | None) -> Layout:
    """Find the header among the rows above the first row that is mostly numbers."""
    nonblank = [i for i, row in enumerate(head) if not is_blank(row)]
    content = {i: head[i] for i in nonblank if not is_comment(head[i], separator)}
    profile = _compute_profile(list(content.values()))
    number_counts = {
        i: profile.count_numbers(row) for i, row in content.items() if len(row) == profile.width
    }
    start = next(i for i, count in number_counts.items() if count)
    majority = len(profile.numeric_columns) / 2
    first_data_index = next((i for i, count in number_counts.items() if count > majority), start)
    candidates = {
        i: _strip_comment_marker(head[i], separator) for i in nonblank if i < first_data_index
    }
    index = None if header is False else _choose_header(candidates, profile, separator, header)
    if index is None:
        if not (_is_header(head[start], start + 1, profile) if header is None else header):
            while start and profile.has_only_missing_values(head[start - 1]):
                start -= 1
            return Layout(start, profile.width, None, [i + 1 for i in nonblank if i < start])
        index = start
    names = _align_header(candidates.get(index, head[index]), index + 1, profile, separator)
    return Layout(index + 1, len(names), names, [i + 1 for i in nonblank if i < index])


def _compute_profile(rows: list[Row]) -> _Profile:
    if not rows:
        raise TableError("The file is empty, or all its rows are comments or skipped.")
    rows = rows[-max(5, min(PROFILED_ROW_COUNT, PROFILED_CELL_COUNT // len(rows[-1]))) :]
    width = find_modal_width(rows) or len(rows[-1])
    data_rows = [row for row in rows if len(row) == width and any(map(is_quantity, row))]
    numeric_columns = [
        j
        for j, cells in enumerate(zip(*data_rows, strict=True))
        if 2 * sum(map(is_quantity, cells)) >= max(1, sum(not is_missing(cell) for cell in cells))
    ]
    if not numeric_columns:
        raise TableError(
            f"No rows of numbers were found, only rows like: {format_list(rows[-1], 4)}. If its "
            f"cells are split wrongly, give {format_option('sep')}; if the table starts far down, "
            f"{format_option('skip_rows')}."
        )
    return _Profile(data_rows, width, numeric_columns)


def _strip_comment_marker(row: Row, separator: str | None) -> Row:
    """Remove the marker, since NumPy and gnuplot write the header as a comment."""
    if not is_comment(row, separator):
        return row
    return row[1:] if separator == " " else [row[0][2:], *row[1:]]


def _choose_header(
    candidates: dict[int, Row], profile: _Profile, separator: str | None, header: bool | None
) -> int | None:
    """Return the index of the row with the most distinct names: not a title, groups or units."""
    rows = {
        index: row
        for index, row in candidates.items()
        if _has_enough_names(row, profile, separator)
        and (not profile.count_numbers(row) or profile.has_text_in_numeric_columns(row))
    }
    if not rows:
        return None
    scores = {index: _count_names(row, index - 1 in rows) for index, row in rows.items()}
    best_score = max(scores.values())
    tied = [index for index, score in scores.items() if score == best_score]
    # A row that a blank row separates from the lowest candidate is a title.
    tied = [index for index in tied if all(i in candidates for i in range(index, tied[-1]))]
    if header:
        return tied[0]
    return _resolve_stacked_headers({index: candidates[index] for index in tied}, profile.width)


def _has_enough_names(row: Row, profile: _Profile, separator: str | None) -> bool:
    width, name_count = profile.width, sum(map(is_text, row))
    if separator == " ":  # The words of a title are split into cells too.
        return len(row) in (width, width - 1) and name_count == len(row) > width / 2
    if len(row) < width:
        has_row_names = not any("." in other[0] for other in profile.rows)
        return name_count > 1 or (name_count == 1 and width == 2 and has_row_names)
    used_count = sum(any(other[j].strip() for other in profile.rows) for j in range(1, width))
    return 2 * name_count > used_count + bool(row[0].strip())


def _count_names(row: Row, follows_names: bool) -> int:
    """Count the distinct names. "h" or "N" is a unit only among other units, below names."""
    names = [cell.strip() for cell in row if is_text(cell)]
    annotations = list(filter(is_annotation, names))
    if follows_names and 2 * len(annotations) > len(names):
        return len(set(names) - set(annotations))
    return len(set(names))


def _resolve_stacked_headers(rows: dict[int, Row], width: int) -> int:
    """Choose among `rows` that name equally many columns. Names are shorter than descriptions."""
    shortest = min(rows, key=lambda index: len("".join(rows[index])))
    topmost = min(rows)
    if shortest == topmost or width <= 2:  # Over a table of two columns, metadata rows tie too.
        return shortest
    raise TableError(
        f"Row {topmost + 1} ({format_list(rows[topmost], 3)}) and row {shortest + 1} "
        f"({format_list(rows[shortest], 3)}) could each hold the column names. Give "
        f"{format_option('header', True)} for the first, or {format_option('skip_rows', shortest)} "
        "for the second."
    )


def _is_header(row: Row, row_number: int, profile: _Profile) -> bool:
    """Return whether `row`, the first row that holds numbers, is the header."""
    columns = [j for j in profile.numeric_columns if is_number(row[j])]
    other_rows = [other for other in profile.rows if other is not row]
    is_ambiguous = profile.has_text_in_numeric_columns(row)
    if columns and other_rows and all(row[j].strip().isdecimal() for j in columns):
        values = np.array([float(row[j]) for j in columns])
        integer_matches = [
            re.fullmatch(r"[-+]?\d*", other[j].strip()) for other in other_rows for j in columns
        ]
        is_atypical = sum(map(bool, integer_matches)) < len(integer_matches) / 4
        if np.array_equal(values, np.arange(len(values))):  # pandas' default column names.
            if is_atypical or is_ambiguous or not row[0].strip():
                return True
            is_ambiguous = len(values) > 1
        steps = np.diff(values)
        if len(steps) and steps.min() > 0:  # Names such as years or wavelengths.
            are_years = values.min() >= 1900 and values.max() <= 2100
            is_ambiguous |= is_atypical if len(steps) > 1 else is_atypical and are_years
            is_ambiguous |= len(steps) > 1 and (steps == 1).all() and (are_years or len(steps) > 3)
    if is_ambiguous:
        raise TableError(
            f"Row {row_number} ({format_list(row, 5)}) could be the columns' names or the first "
            f"measurements. Give {format_option('header', True)} or "
            f"{format_option('header', False)}, or {format_option('skip_rows')} if it is a title."
        )
    return False


def _align_header(names: Row, row_number: int, profile: _Profile, separator: str | None) -> Row:
    """Return one name per column. R omits the name of the column of row names."""
    extra_cells = [row[len(names) :] for row in profile.rows]
    if all(map(is_blank, extra_cells)):
        return names + [""] * (profile.width - len(names))
    first_cells = [row[0] for row in profile.rows]
    has_split_decimals = separator == "," and any(
        row[-1].isdecimal() or row[1].isdecimal() for row in profile.rows
    )
    lacks_one_name = len(names) == profile.width - 1 and len(set(first_cells)) == len(first_cells)
    if lacks_one_name and not (has_split_decimals and len(names) == 1):
        return ["", *names]
    hint = (
        "If decimal commas split the numbers, save the file with semicolons, or for one column "
        f"give {format_option('sep', ';')}."
        if has_split_decimals
        else "If text holds the separator, put it in quotes."
    )
    raise TableError(
        f"Row {row_number} has {format_count(len(names), 'name')}, but the rows below have "
        f"{profile.width} cells. If it is a title, give {format_option('skip_rows', row_number)}. "
        f"{hint}"
    )
