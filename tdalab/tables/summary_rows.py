"""Detection of the rows of totals and other statistics that spreadsheets keep below a table."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from tdalab._utils.types import BoolArray, FloatArray
from tdalab.tables.cells import Cells

MAX_SUMMARY_ROWS = 8
MIN_ROWS_FOR_UNTITLED_TOTAL = 10
_SAMPLE_STD = partial(np.std, ddof=1)
_STATISTICS: dict[str, list[Callable[[FloatArray], np.floating]]] = {
    **{title: [np.sum] for title in ("total", "totals", "sum")},
    **{title: [np.mean] for title in ("mean", "average")},
    **{title: [_SAMPLE_STD, np.std] for title in ("sd", "std", "stdev")},
    "median": [np.median],
    "min": [np.min],
    "max": [np.max],
}


def find_summary_rows(cells: Cells, values: FloatArray) -> tuple[BoolArray, list[int]]:
    """Find the last rows that name a statistic, and hold that statistic of the rows above.

    The name alone is no evidence, since Max and Min are also people's names. A total is evident
    from its values alone, so its title may be missing or in any language.

    Returns
    -------
    is_summary : ndarray of shape (n_rows,)
        Whether most of a row's `values` equal the statistic that it names.
    unconfirmed : list of int
        The indices of the rows that name a statistic, but hold other values.
    """
    is_summary, unconfirmed = np.zeros(len(cells), dtype=bool), []
    indices = range(max(0, len(cells) - MAX_SUMMARY_ROWS), len(cells))
    for index, row in zip(indices, cells.get_rows(indices), strict=True):
        titles = (cell.strip().lower().removeprefix("grand ").removesuffix(":") for cell in row)
        title = next((title for title in titles if title in _STATISTICS), None)
        if title is None:
            is_summary[index] = _is_untitled_total(values, index, is_summary)
            continue
        matches = list(_match_statistic(title, values, index, is_summary))
        if 2 * sum(matches) > len(matches):
            is_summary[index] = True
        elif matches:
            unconfirmed.append(index)
    return is_summary, unconfirmed


def _is_untitled_total(values: FloatArray, index: int, is_summary: BoolArray) -> bool:
    if index < MIN_ROWS_FOR_UNTITLED_TOTAL:
        return False
    # Sums of sparse or centred columns are small, and could match by chance.
    max_magnitudes = np.fmax(np.fmax.reduce(values[:index]), -np.fmin.reduce(values[:index]))
    is_extreme = np.abs(values[index]) > 2 * max_magnitudes
    return bool(is_extreme.any()) and all(_match_statistic("total", values, index, is_summary))


def _match_statistic(
    title: str, values: FloatArray, index: int, is_summary: BoolArray
) -> Iterator[bool]:
    """Compare each number in row `index` with the statistic `title` of the data above it."""
    return (
        _is_statistic(title, column[index], column[:index][~is_summary[:index]])
        for column in values.T
        if not np.isnan(column[index])
    )


def _is_statistic(title: str, value: float, column: FloatArray) -> bool:
    """Return whether `value` is the statistic `title` of `column`, up to display rounding."""
    column = column[~np.isnan(column)]
    if len(column) < 2:
        return False
    with np.errstate(over="ignore", invalid="ignore"):
        results = np.array([compute(column) for compute in _STATISTICS[title]])
        if title not in ("min", "max"):
            results = np.concatenate([results, *(results.round(digits) for digits in range(10))])
    # A total of the unrounded values differs slightly from that of the displayed ones.
    tolerance = 0.01 if np.sum in _STATISTICS[title] else 1e-12
    rounding_error = 1e-14 * np.abs(column).max()
    return bool(np.isclose(results, value, rtol=tolerance, atol=rounding_error).any())
