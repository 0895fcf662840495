"""Diagnoses from the relation between numeric results and the expected ones."""

from collections.abc import Callable, Sequence
from fractions import Fraction

import numpy as np

from tdalab._utils.types import FloatArray
from tdalab.classroom.marking.comparison import is_close

type ArrayPairs = Sequence[tuple[FloatArray, FloatArray]]  # (result, expected) for each input

# A diagnosis applies if its function maps every expected array to the result.
_TRANSFORMATIONS: dict[str, Callable[[FloatArray], FloatArray]] = {
    "The result is transposed: its rows should be its columns.": np.transpose,
    "The result has the opposite sign.": np.negative,
    "The result is the square of the right one. Is a square root missing?": np.square,
    "The result is the square root of the right one. Is a square missing?": np.sqrt,
    "The result is the reciprocal of the right one. Is a fraction upside down?": np.reciprocal,
    "The result is the complement of the right one. Is a comparison reversed?": lambda x: 1 - x,
    "The result is in reverse order.": lambda x: np.flip(x, axis=0) if x.ndim else x,
    "The columns of the result are in reverse order.": lambda x: x[:, ::-1] if x.ndim > 1 else x,
    "The fractional parts are lost. Did you use `//`, or fill an array of integers?": np.trunc,
}
_APPROXIMATION_TOLERANCE = 0.02


def diagnose_arrays(pairs: ArrayPairs, tolerance: float) -> str:
    """Return Markdown for a relation that holds between the arrays of all `pairs`, or ""."""

    def holds_everywhere(transform: Callable[[FloatArray], FloatArray]) -> bool:
        return all(is_close(result, transform(expected), tolerance) for result, expected in pairs)

    failures = [pair for pair in pairs if not is_close(*pair, tolerance)]
    if not failures:
        return ""
    with np.errstate(all="ignore"):
        if diagnosis := _diagnose_non_finite(*failures[0]):
            return diagnosis
        for diagnosis, transform in _TRANSFORMATIONS.items():
            if holds_everywhere(transform):
                return diagnosis
        if len(failures) > 1 and _is_constant(pairs):
            return "The result is the same for every input. Compute it from the arguments."
        if diagnosis := _diagnose_shape(*failures[0]):
            return diagnosis
        if any(result.shape != expected.shape for result, expected in pairs):
            return ""
        # One number is always some multiple of another, so these relations need several.
        if sum(expected.size for _, expected in pairs) < 3:
            return ""
        factor, offset = (
            _estimate_constant(pairs, np.divide),
            _estimate_constant(pairs, np.subtract),
        )
        if factor and holds_everywhere(lambda expected: factor * expected):
            return (
                f"The result is {_format_number(factor)} times the right one. Check the constants."
            )
        if holds_everywhere(lambda expected: expected + offset):
            direction = "large" if offset > 0 else "small"
            return f"The result is always too {direction} by {_format_number(abs(offset))}."
        return _diagnose_per_input(pairs, tolerance)


def _diagnose_non_finite(result: FloatArray, expected: FloatArray) -> str:
    if np.isnan(result).any():
        return (
            "The result contains NaN. Look for 0/0, ∞ − ∞, the mean of an empty array, or the"
            " root or logarithm of a negative number."
        )
    if np.isinf(result).any() and np.isfinite(expected).all():
        return "The result contains infinity. Look for a division by zero, log(0) or an overflow."
    return ""


def _diagnose_shape(result: FloatArray, expected: FloatArray) -> str:
    if result.shape == expected.shape:
        return ""
    if result.squeeze().shape == expected.squeeze().shape:
        return "The result has an axis of length 1 too many or too few. Compare the shapes."
    if expected.ndim == 0:
        return "The result should be one number, not an array. Is a sum, a mean or a max missing?"
    if result.ndim == 0:
        return "The result should be an array, not one number. Is an `axis=` missing?"
    return "The result has the wrong shape. Check each `axis=`, and each slice."


def _diagnose_per_input(pairs: ArrayPairs, tolerance: float) -> str:
    """Return a diagnosis for a relation whose parameters differ between the inputs."""
    if all(is_close(*pair, _APPROXIMATION_TOLERANCE) for pair in pairs):
        return "The result is close, but not accurate enough. Do not round, or stop too early."
    if all(expected.size == 1 for _, expected in pairs):
        return ""
    if all(is_close(np.sort(a, axis=None), np.sort(b, axis=None), tolerance) for a, b in pairs):
        return "The result has the right numbers, in the wrong positions."
    if all(is_close(a, _estimate_constant([(a, b)], np.divide) * b, tolerance) for a, b in pairs):
        return "The result is proportional to the right one. Check what you divide by."
    return ""


def _is_constant(pairs: ArrayPairs) -> bool:
    """Return whether all the results are equal, although the expected arrays are not."""
    results, expected = zip(*pairs, strict=True)
    return all(np.array_equal(array, results[0]) for array in results) and not all(
        np.array_equal(array, expected[0]) for array in expected
    )


def _estimate_constant(pairs: ArrayPairs, operation: np.ufunc) -> float:
    """Return the median of the finite entries of ``operation(result, expected)``, or 0."""
    values = np.concatenate([operation(result, expected).ravel() for result, expected in pairs])
    finite_values = values[np.isfinite(values)]
    return float(np.median(finite_values)) if finite_values.size else 0.0


def _format_number(number: float) -> str:
    fraction = Fraction(number).limit_denominator(12)
    return str(fraction) if np.isclose(float(fraction), number, atol=0) else f"{number:.4g}"
