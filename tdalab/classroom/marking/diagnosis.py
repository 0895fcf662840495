"""Name the mistake in a wrong answer.

An exercise's own mistakes and symptoms take precedence. The general diagnoses apply to every
exercise: a common exception, a wrong type or structure, or numbers in a fixed `relations` to the
expected ones. No diagnosis contains text from the learner's code or results.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations
from typing import Any

from tdalab.classroom.exercises import Exercise, Variants
from tdalab.classroom.exercises.results import try_convert_to_array
from tdalab.classroom.marking.calls import Outcome, call_function
from tdalab.classroom.marking.comparison import is_close, is_missing_boolean_type, is_sequence
from tdalab.classroom.marking.relations import diagnose_arrays

type ResultPairs = Sequence[tuple[Any, Any]]  # (result, expected) for each test input

# Exception type, regular expression for its message, diagnosis. The first match applies.
_ERROR_DIAGNOSES: list[tuple[type[BaseException], str, str]] = [
    (SyntaxError, "", "The cell has a syntax error."),
    (UnboundLocalError, "", "A variable is read before any line has assigned it."),
    (NameError, "", "A name is not defined. Check its spelling, or run the cell that defines it."),
    (MemoryError, "", "An array is too large for the memory. Check the shape that you ask for."),
    (RecursionError, "", "A function calls itself without ever reaching a base case."),
    (IndexError, "(only|must be of) integer", "An index must be an integer, and one is a float."),
    (IndexError, "", "An index or an axis is out of range. Both start at 0: print the shapes."),
    (ZeroDivisionError, "", "There is a division by zero. Treat that case first."),
    (ValueError, "truth value", "`and`, `or`, `if`, `min` and `max` cannot combine arrays entry by"
     " entry. Use `&`, `|`, `np.where`, `np.minimum` and `np.maximum`."),
    (ValueError, "broadcast", "Two shapes do not fit. Print them. A vector lines up with the last"
     " axis, and `[:, None]` turns it into a column."),
    (ValueError, "matmul", "In `A @ B`, `A` needs as many columns as `B` has rows. Is a transpose"
     " missing, or did you mean `*`?"),
    (ValueError, "zero-size", "An array is empty, so it has no minimum or maximum."),
    (TypeError, r"bitwise_xor|for \^", "A power is written `**` in Python, not `^`."),
    (TypeError, "bitwise_|for [&|]",
     "`&` and `|` bind tighter than `<`. Put each comparison in brackets."),
    (TypeError, "positional argument", "A function got the wrong number of arguments. Keep the"
     " exercise's `def` line as it was given."),
    (TypeError, "list indices", "A list takes one integer as its index, unlike an array."),
]  # fmt: skip


def find_equivalent_variant(
    exercise: Exercise, variants: Variants, outcomes: Sequence[Outcome]
) -> str:
    """Return the key of the first of `variants` that reproduces all `outcomes`, or ""."""
    for explanation, functions in variants.items():
        for function in functions if isinstance(functions, Sequence) else [functions]:
            if all(
                outcome.matches(
                    call_function(exercise, function, outcome.arguments), exercise.tolerance
                )
                for outcome in outcomes
            ):
                return explanation
    return ""


def diagnose_outcomes(
    exercise: Exercise, outcomes: Sequence[Outcome], reference: Sequence[Outcome]
) -> str:
    """Return Markdown that explains why `outcomes` differ from `reference`, or ""."""
    if explanation := find_equivalent_variant(exercise, exercise.mistakes, outcomes):
        return explanation
    outcome_pairs = list(zip(outcomes, reference, strict=True))
    first_failure = next(a for a, b in outcome_pairs if not a.matches(b, exercise.tolerance))
    if first_failure.error is not None:
        return diagnose_error(first_failure.error)

    pairs = [
        (a.result, b.result)
        if a.canonical_result is None
        else (a.canonical_result, b.canonical_result)
        for a, b in outcome_pairs
        if a.error is None
    ]
    return _match_symptom(exercise, pairs) or _diagnose_results(pairs, exercise.tolerance)


def diagnose_error(error: BaseException) -> str:
    """Return advice for a common exception, and the name of the type for any other."""
    for error_type, pattern, diagnosis in _ERROR_DIAGNOSES:
        if isinstance(error, error_type) and re.search(pattern, str(error)):
            return diagnosis
    builtin_type = next(base for base in type(error).__mro__ if base.__module__ == "builtins")
    return f"The code raises `{builtin_type.__name__}`."


def _match_symptom(exercise: Exercise, pairs: ResultPairs) -> str:
    arrays = [(try_convert_to_array(result), expected) for result, expected in pairs]
    for explanation, has_symptom in exercise.symptoms.items():
        if all(result is not None and has_symptom(result, expected) for result, expected in arrays):
            return explanation
    return ""


def _diagnose_results(pairs: ResultPairs, tolerance: float) -> str:
    failures = [pair for pair in pairs if not is_close(*pair, tolerance)]
    if not failures:
        return ""
    result, expected = failures[0]
    if diagnosis := _diagnose_type(result):
        return diagnosis
    if isinstance(expected, tuple):
        return _diagnose_components(pairs, failures[0], tolerance)
    if try_convert_to_array(expected) is None:
        return ""
    if try_convert_to_array(result) is None:
        return "The result should be real numbers only, in rows of equal length."
    arrays = [(try_convert_to_array(a), try_convert_to_array(b)) for a, b in pairs]
    numeric_pairs = [(a, b) for a, b in arrays if a is not None and b is not None]
    if diagnosis := diagnose_arrays(numeric_pairs, tolerance):
        return diagnosis
    if is_missing_boolean_type(result, expected):
        return "The result should hold `True` and `False`, not numbers: use `dtype=bool`."
    return ""


def _diagnose_type(result: Any) -> str:
    if result is None:
        return "Your function returned nothing. Is a `return` missing?"
    if isinstance(result, str):
        return "The result is a string. Return the number itself, not its text."
    if isinstance(result, Iterator):
        return "The result is an iterator. Collect its values with `list(...)`."
    if isinstance(result, Mapping):
        return "The result is a dictionary or a solver's report. Return only the value from it."
    if isinstance(result, set | frozenset):
        return "The result is a set. Did you mean its size, or an array of its elements?"
    if callable(result):
        return "The result is a function. Are the brackets that call it missing?"
    return ""


def _diagnose_components(pairs: ResultPairs, failure: tuple[Any, Any], tolerance: float) -> str:
    """Diagnose the first wrong component of a result that should be a tuple."""
    result, expected = failure
    if not is_sequence(result) or len(result) != len(expected):
        return "The number of returned values is wrong. The docstring lists them."
    if any(is_close(order, expected, tolerance) for order in permutations(result)):
        return "The returned values are right, but not in the order that the docstring gives."
    index = next(i for i, item in enumerate(result) if not is_close(item, expected[i], tolerance))
    component_pairs = [
        (a[index], b[index]) for a, b in pairs if is_sequence(a) and len(a) == len(b) > index
    ]
    diagnosis = _diagnose_results(component_pairs, tolerance)
    return f"Returned value {index + 1} is the first that is wrong. {diagnosis}".strip()
