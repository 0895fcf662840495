"""Decide whether a result equals the expected one, up to rounding."""

from typing import Any

import numpy as np

from tdalab.classroom.exercises.results import try_convert_to_array

# The absolute tolerance, in units of the relative tolerance times the largest expected number.
_ABSOLUTE_TOLERANCE_FACTOR = 0.01


def is_close(result: Any, expected: Any, tolerance: float) -> bool:
    """Return whether `result` has the structure of `expected`, and its numbers to `tolerance`.

    An expected tuple is compared by component. NaN equals NaN, so that a result can be compared
    with that of a known mistake.
    """
    if isinstance(expected, tuple):
        return (
            is_sequence(result)
            and len(result) == len(expected)
            and all(is_close(a, b, tolerance) for a, b in zip(result, expected, strict=True))
        )
    actual_array, expected_array = try_convert_to_array(result), try_convert_to_array(expected)
    if expected_array is None:
        return type(result) is type(expected) and repr(result) == repr(expected)
    if actual_array is None or is_missing_boolean_type(result, expected):
        return False
    if actual_array.size == expected_array.size == 0:
        return True
    scale = np.abs(expected_array[np.isfinite(expected_array)]).max(initial=0) or 1.0
    absolute_tolerance = _ABSOLUTE_TOLERANCE_FACTOR * tolerance * scale
    return actual_array.shape == expected_array.shape and np.allclose(
        actual_array, expected_array, rtol=tolerance, atol=absolute_tolerance, equal_nan=True
    )


def is_sequence(value: Any) -> bool:
    """Return whether `value` is a tuple, a list or an array with at least one axis."""
    return isinstance(value, tuple | list | np.ndarray) and np.iterable(value)


def is_missing_boolean_type(result: Any, expected: Any) -> bool:
    """Return whether `expected` is a boolean mask and the numeric `result` is not."""
    is_mask = np.asarray(expected).dtype == bool and np.ndim(expected) > 0
    return is_mask and np.asarray(result).dtype != bool
