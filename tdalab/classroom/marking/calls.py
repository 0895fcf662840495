"""Call a function on one test input, and record its result, error and output."""

import contextlib
import copy
import io
import traceback
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from tdalab.classroom.exercises import Exercise
from tdalab.classroom.marking.comparison import is_close
from tdalab.classroom.marking.limits import LoopLimitError, is_learner_file

MAX_OUTPUT_LENGTH = 2000


@dataclass(frozen=True)
class Outcome:
    """The outcome of one call.

    Attributes
    ----------
    arguments : tuple
        The test input.
    result : object
        The return value.
    canonical_result : object
        The value to compare: `result` after `Exercise.canonicalize`, or None if that failed.
    error : BaseException or None
        The exception that the function raised.
    output : str
        The start of what the function wrote to stdout and stderr.
    """

    arguments: tuple[Any, ...]
    result: Any = None
    canonical_result: Any = None
    error: BaseException | None = None
    output: str = ""

    def matches(self, other: "Outcome", tolerance: float) -> bool:
        """Return whether both calls gave close results, or raised the same type of exception."""
        if self.error is not None or other.error is not None:
            return type(self.error) is type(other.error)
        if self.canonical_result is None or other.canonical_result is None:
            return is_close(self.result, other.result, tolerance)
        return is_close(self.canonical_result, other.canonical_result, tolerance)


def call_function(
    exercise: Exercise, function: Callable[..., Any], arguments: tuple[Any, ...]
) -> Outcome:
    """Call `function` on a copy of `arguments`, with warnings ignored and output captured."""
    output = _TruncatingBuffer()
    with (
        warnings.catch_warnings(action="ignore"),
        contextlib.redirect_stdout(output),
        contextlib.redirect_stderr(output),
    ):
        try:
            result = function(*copy.deepcopy(arguments))
        except (Exception, SystemExit, LoopLimitError) as error:
            traceback.clear_frames(error.__traceback__)  # Free what an endless loop allocated.
            return Outcome(arguments, error=error, output=output.getvalue())
        return Outcome(arguments, result, _canonicalize(exercise, result), None, output.getvalue())


@cache
def compute_reference(exercise: Exercise) -> tuple[Outcome, ...]:
    """Return the expected outcome for each test input of `exercise`."""
    inputs = exercise.inputs(np.random.default_rng(0))
    outcomes = tuple(call_function(exercise, exercise.expected, arguments) for arguments in inputs)
    for outcome in outcomes:
        if outcome.error is not None:
            raise RuntimeError("Exercise.expected raised an exception.") from outcome.error
    return outcomes


def extract_learner_frames(error: BaseException) -> list[traceback.FrameSummary]:
    """Return the frames of the traceback of `error` that are in learner code, outermost first."""
    frames = traceback.extract_tb(error.__traceback__)
    return [frame for frame in frames if is_learner_file(frame.filename)]


def _canonicalize(exercise: Exercise, result: Any) -> Any:
    if exercise.canonicalize is None:
        return result
    try:
        return exercise.canonicalize(result)
    except (TypeError, ValueError, IndexError):
        return None


class _TruncatingBuffer(io.StringIO):
    """A text buffer that discards everything after `MAX_OUTPUT_LENGTH` characters."""

    def write(self, text: str) -> int:
        super().write(text[: MAX_OUTPUT_LENGTH - self.tell()])
        return len(text)
