"""Validation of scalar and array arguments, with errors that name the argument and its value."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

from tdalab._utils.types import FloatArray, RandomStateLike


def validate_integer(
    value: object, name: str, low: int = 1, high: float = math.inf, reason: str = ""
) -> int:
    """Return `value` as an int in [low, high]. `reason` explains the range in the error."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        bounds = f"of at least {low}" if high == math.inf else f"from {low} to {high}"
        suffix = f" ({reason})" if reason else ""
        raise ValueError(f"{name} must be a whole number {bounds}{suffix}, not {value!r}.")
    return int(value)


def validate_number(
    value: object, name: str, low: float = -math.inf, high: float = math.inf
) -> float:
    """Return `value` as a float in [low, high]. NaN is always rejected."""
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        raise ValueError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}.")
    return float(value)


def validate_choice[Choice: str](value: object, name: str, choices: Collection[Choice]) -> Choice:
    """Return the element of `choices` that equals `value`."""
    for choice in choices:
        if isinstance(value, str) and value == choice:
            return choice
    raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def validate_n_jobs(n_jobs: int | None) -> int | None:
    """Return a number of workers in joblib's convention, or None for all cores."""
    if n_jobs is not None and validate_integer(n_jobs, "n_jobs", -4096) == 0:
        raise ValueError("n_jobs must not be 0. Pass None for all cores, or a number of workers.")
    return n_jobs


def make_generator(random_state: RandomStateLike) -> np.random.Generator:
    """Return a generator for a seed in NumPy's or scikit-learn's convention.

    As in scikit-learn, None draws from the global state that `numpy.random.seed` sets.
    """
    if isinstance(random_state, np.random.Generator):
        return random_state
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return np.random.default_rng((random_state or np.random).randint(2**31 - 1))
    return np.random.default_rng(validate_integer(random_state, "random_state", 0))


def validate_float_array(values: Any, name: str) -> FloatArray:
    """Convert a list, data frame or tensor to a writable, C-ordered float64 array.

    Masked values become NaN. The result may share memory with `values`.
    """
    if hasattr(values, "toarray"):
        raise TypeError(f"{name} is sparse, and tdalab needs dense data: pass {name}.toarray().")
    if hasattr(values, "detach"):
        values = values.detach().cpu()
        values = values if values.is_complex() else values.double()
    if np.ma.isMaskedArray(values):
        values = np.ma.filled(values.astype(float), np.nan)
    try:
        array = np.asarray(values)
    except ValueError:
        detail = _describe_ragged_row(values)
        raise ValueError(f"The rows of {name} differ in length. {detail}") from None
    if array.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: split {name} into real and imaginary parts.")
    if array.dtype.kind in "mM":
        raise ValueError(f"{name} holds dates or durations: convert them to numbers in one unit.")
    try:
        return np.require(array, np.float64, ["C", "W", "A", "E"])
    except (TypeError, ValueError) as error:
        raise type(error)(f"{_describe_non_numeric_value(array, name)} ({error})") from None


def _describe_ragged_row(rows: Any) -> str:
    lengths = [len(row) if hasattr(row, "__len__") else 1 for row in rows]
    row = int(np.argmax(np.array(lengths) != lengths[0]))
    return f"Row {row} has {lengths[row]} values, but row 0 has {lengths[0]}."


def _describe_non_numeric_value(array: np.ndarray, name: str) -> str:
    for index, value in np.ndenumerate(array.astype(object)):
        try:
            float(value)
        except (TypeError, ValueError):
            location = " in row {}, column {}".format(*index) if len(index) == 2 else ""
            return f"{name} must hold numbers, but has {value!r:.60}{location}: drop or convert it."
    return f"{name} must hold numbers."
