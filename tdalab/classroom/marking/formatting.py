"""Markdown that shows a failed test. Values go in code blocks, where markup stays text."""

import inspect
import re
import textwrap
from collections.abc import Callable
from itertools import chain, repeat
from typing import Any

import numpy as np

from tdalab.classroom.marking.calls import Outcome, extract_learner_frames
from tdalab.classroom.marking.limits import LoopLimitError

_MAX_FRAME_COUNT = 4
_MAX_ITEM_COUNT = 6
_MAX_BLOCK_LENGTH = 3000


def format_failure(answer: Callable[..., Any], outcome: Outcome, expected: Outcome) -> str:
    """Return the arguments of a failed call of `answer`, its result or error, and its output."""
    arguments = "\n".join(map(_format_assignment, _get_parameter_names(answer), outcome.arguments))
    text = f"With{_format_block(arguments)}" if arguments else "When it ran, "
    if isinstance(outcome.error, LoopLimitError):
        text += f"your function was stopped here:{_format_block(_format_frames(outcome.error))}"
    elif outcome.error is not None:
        error = outcome.error
        report = f"{_format_frames(error)}\n{type(error).__name__}: {error}".lstrip()
        text += f"your function stopped with an error:{_format_block(report)}"
    else:
        text += f"your function gave{_format_block(_format_value(outcome.result))}"
        text += f"instead of{_format_block(_format_value(expected.result))}"
        text += _format_shapes(outcome.result, expected.result)
    if outcome.output.strip():
        text = f"{text.rstrip()}\n\nIt printed{_format_block(outcome.output)}"
    return text.rstrip()


def _get_parameter_names(function: Callable[..., Any]) -> chain[str]:
    try:
        names = list(inspect.signature(function).parameters)
    except ValueError:  # Some built-in functions have no signature.
        names = []
    return chain(names, repeat("…"))


def _format_frames(error: BaseException) -> str:
    """Quote the learner's lines in the traceback of `error`, with the innermost last."""
    quotes = [
        f"In {frame.name}, line {frame.lineno}:\n    {frame.line}".rstrip()
        for frame in extract_learner_frames(error)[-_MAX_FRAME_COUNT:]
    ]
    return "\n".join(dict.fromkeys(quotes))


def _format_assignment(name: str, value: Any) -> str:
    prefix = f"{name} = "
    return prefix + _format_value(value).replace("\n", "\n" + " " * len(prefix))


def _format_shapes(result: Any, expected: Any) -> str:
    are_arrays = isinstance(result, np.ndarray) and isinstance(expected, np.ndarray)
    if are_arrays and result.shape != expected.shape:
        return f"Yours has shape {result.shape}, and should have shape {expected.shape}."
    return ""


def _format_value(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.8g}"
    if isinstance(value, str):
        return repr(value)
    if isinstance(value, tuple | list) and any(isinstance(item, np.ndarray) for item in value):
        ellipsis = ", ..." if len(value) > _MAX_ITEM_COUNT else ""
        return ",\n".join(map(_format_value, value[:_MAX_ITEM_COUNT])) + ellipsis
    with np.printoptions(threshold=60, edgeitems=2, legacy="1.25"):
        return str(value)


def _format_block(text: str) -> str:
    # Markdown also ends a line at a carriage return, which must not escape the indentation.
    text = re.sub(r"\r\n?", "\n", text[:_MAX_BLOCK_LENGTH]).rstrip()
    return f"\n\n{textwrap.indent(text, '    ')}\n\n"
