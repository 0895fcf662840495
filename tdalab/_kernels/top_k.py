"""Selection of the k smallest entries in each row of a table, faster than `np.argpartition`."""

import numpy as np

from tdalab._utils.jit import jit, jit_helper
from tdalab._utils.types import FloatArray, IntArray

SIMD_WIDTH = 16


@jit_helper
def _select_smallest(table: FloatArray, smallest: IntArray) -> None:
    """Set each row of `smallest` to the columns of the k smallest entries in that row of `table`.

    A row is folded into lanes, whose minima are vectorised. Its k smallest entries lie in the k
    lanes with the smallest minima, so quickselect runs on few entries.
    """
    n, k = table.shape[1], smallest.shape[1]
    width = min(n, SIMD_WIDTH * (1 + int((k * n) ** 0.5) // SIMD_WIDTH))
    minima, lanes = np.empty(width, table.dtype), np.empty(width, np.int64)
    values, columns = np.empty(n + 1, table.dtype), np.zeros(n + 1, np.int64)
    for i in range(len(table)):
        row = table[i]
        for p in range(width):
            minima[p], lanes[p] = row[p], p
        for start in range(width, n, width):
            segment = row[start : start + width]
            for p in range(len(segment)):
                minima[p] = min(minima[p], segment[p])
        _quickselect(minima, lanes, width, k)
        count = 0
        for slot in range(k):
            for p in range(lanes[slot], n, width):
                values[count], columns[count] = row[p], p
                count += row[p] <= minima[k - 1]
        _quickselect(values, columns, count, k)
        for slot in range(k):
            smallest[i, slot] = columns[slot]


@jit_helper
def _quickselect(values: FloatArray, columns: IntArray, count: int, k: int) -> None:
    """Of the first `count` values, move the k smallest to the front, with their maximum last."""
    low, high = 0, count - 1
    while low < high:
        pivot, split = values[(low + high) // 2], low
        # Values equal to the pivot move only where none is lower, so that the range shrinks.
        for include_ties in (False, True):
            # An unconditional swap is faster than a mispredicted branch.
            for p in range(low, high + 1):
                value, column = values[p], columns[p]
                values[p], columns[p] = values[split], columns[split]
                values[split], columns[split] = value, column
                split += not value > pivot if include_ties else value < pivot
            if split > low:
                break
        if include_ties and split >= k:
            return
        low, high = (low, split - 1) if split >= k else (split, high)


@jit
def fill_smallest(table: FloatArray, smallest: IntArray) -> None:
    """Set each row of `smallest` to the columns of the k smallest entries of a float64 row."""
    _select_smallest(table, smallest)


@jit
def fill_smallest_float32(table: np.ndarray, smallest: IntArray) -> None:
    """Do the same for float32, in a separate function so that each has one cached signature."""
    _select_smallest(table, smallest)
