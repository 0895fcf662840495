"""What each exercise expects. Module `lesson09` lists exercises 9.1, 9.2, ... in `EXERCISES`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

import numpy as np

from tdalab._utils.types import FloatArray

type Variants = Mapping[str, Callable[..., Any] | Sequence[Callable[..., Any]]]


@dataclass(frozen=True, kw_only=True, eq=False)
class Exercise:
    """The tests of a function that the learner writes. Its solution is in the solved lesson.

    Attributes
    ----------
    inputs : callable
        Maps a random generator to tuples of arguments. The first input that fails is displayed,
        so the first should be small enough to compute by hand.
    expected : callable
        Returns the right result, by another algorithm than the solution's where there is one.
    mistakes : mapping of str to callable or list of callable
        Common wrong answers, keyed by the Markdown that explains them. An answer gets the
        explanation if it behaves like one of those functions on every input.
    hints : sequence of str
        Markdown, from the most general to nearly the solution.
    symptoms : mapping of str to callable
        For mistakes that no single function reproduces: Markdown, and a predicate of a numeric
        result and the expected one. The Markdown is shown if the predicate holds on every input.
    alternatives : mapping of str to callable or list of callable
        Answers that differ from `expected` and are accepted, keyed by the remark that they get.
    canonicalize : callable, optional
        Where several results are right, maps them all to one. It raises ValueError or TypeError
        for a result of the wrong structure.
    timeout_advice : str, optional
        Markdown on the likely causes of an endless loop, added to that diagnosis.
    tolerance : float, default 1e-4
        The error allowed, relative to each expected number, or to 1% of the largest if that is
        more. The default admits float32 arithmetic.
    """

    inputs: Callable[[np.random.Generator], Iterable[tuple[Any, ...]]]
    expected: Callable[..., Any]
    mistakes: Variants
    hints: Sequence[str]
    symptoms: Mapping[str, Callable[[FloatArray, Any], bool]] = field(default_factory=dict)
    alternatives: Variants = field(default_factory=dict)
    canonicalize: Callable[[Any], Any] | None = None
    timeout_advice: str = ""
    tolerance: float = 1e-4


def load_exercises() -> dict[str, Exercise]:
    """Return every exercise of the course, in order, keyed by its number, such as "9.1"."""
    lessons = _list_lesson_numbers()
    return {number: item for lesson in lessons for number, item in _load_lesson(lesson).items()}


def get_exercise(number: str) -> Exercise:
    """Return the exercise with `number`, such as "9.1". Raise ValueError if there is none."""
    lesson = str(number).partition(".")[0]
    exercises = _load_lesson(int(lesson)) if lesson in map(str, _list_lesson_numbers()) else {}
    if not isinstance(number, str) or number not in exercises:
        raise ValueError(
            f'There is no exercise {number!r}. Give its number in quotes, as in "9.1".'
        )
    return exercises[number]


def _list_lesson_numbers() -> list[int]:
    names = [module.name for module in iter_modules(__path__)]
    return [int(name.removeprefix("lesson")) for name in names if name.startswith("lesson")]


def _load_lesson(lesson: int) -> dict[str, Exercise]:
    exercises = import_module(f"{__name__}.lesson{lesson:02}").EXERCISES
    return {f"{lesson}.{index}": item for index, item in enumerate(exercises, start=1)}
