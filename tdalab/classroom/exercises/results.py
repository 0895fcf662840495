"""Conversions of a learner's result to a form that can be compared."""

from numbers import Real
from typing import Any

import numpy as np

from tdalab._utils.types import FloatArray, IntArray


def convert_to_array(value: Any) -> FloatArray:
    """Return `value` as a float array. Raise ValueError unless it holds only real numbers."""
    try:
        array = np.real_if_close(np.asarray(value), tol=1e6)  # `eig` returns a complex dtype.
    except (TypeError, RuntimeError) as error:  # For example, a tensor that requires a gradient.
        raise ValueError(f"Cannot convert {type(value).__name__} to an array.") from error
    if array.dtype.kind not in "biuf" and not all(isinstance(item, Real) for item in array.flat):
        raise ValueError(f"Expected real numbers, got dtype {array.dtype}.")
    return array.astype(float)


def try_convert_to_array(value: Any) -> FloatArray | None:
    """Return `value` as a float array, or None unless it holds only real numbers."""
    try:
        return convert_to_array(value)
    except (ValueError, OverflowError):
        return None


def relabel_by_first_occurrence(labels: Any) -> IntArray:
    """Renumber the clusters of 1-D `labels` 0, 1, ... in order of occurrence. Label -1 stays."""
    new_labels = {-1: -1}
    return np.array(
        [new_labels.setdefault(label, len(new_labels) - 1) for label in convert_to_array(labels)]
    )


def sort_diagram(diagram: Any) -> FloatArray:
    """Return the rows of `diagram` as an (n, 2) array, sorted by birth and then by death."""
    rows = convert_to_array(diagram).reshape(len(diagram), 2)
    return rows[np.lexsort(rows.round(4).T[::-1])]
