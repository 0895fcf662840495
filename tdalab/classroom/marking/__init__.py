"""Run a learner's function on an exercise's test inputs, and explain what is wrong with it.

`calls` runs a function under the `limits` on loops, `comparison` decides whether its result is
right, `diagnosis` names the mistake, and `formatting` writes values as Markdown.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from tdalab.classroom.exercises import Exercise
from tdalab.classroom.marking.calls import (
    Outcome,
    call_function,
    compute_reference,
    extract_learner_frames,
)
from tdalab.classroom.marking.diagnosis import diagnose_outcomes, find_equivalent_variant
from tdalab.classroom.marking.formatting import format_failure
from tdalab.classroom.marking.limits import LoopLimitError, limit_loops

__all__ = ["Verdict", "mark"]


@dataclass(frozen=True)
class Verdict:
    """The result of `mark`.

    Attributes
    ----------
    status : {"right", "wrong", "blank"}
        "blank" means that the answer raised ``NotImplementedError``.
    explanation : str
        Markdown: the diagnosis, then the first input that failed.
    diagnosis : str
        Markdown that names the mistake independently of the input, or "" if none was identified.
    exceeded_limit : {"timeout", "memory"} or None
        The limit at which the answer was stopped.
    """

    status: Literal["right", "wrong", "blank"]
    explanation: str
    diagnosis: str = ""
    exceeded_limit: Literal["timeout", "memory"] | None = None


def mark(exercise: Exercise, answer: Callable[..., Any]) -> Verdict:
    """Run `answer` on every test input of `exercise`, and compare with the expected results.

    Parameters
    ----------
    exercise : Exercise
        The inputs, expected results and known mistakes.
    answer : callable
        The learner's function. It receives copies of the inputs, and its output is captured.

    Returns
    -------
    Verdict
        The status and its explanation.

    Examples
    --------
    >>> from tdalab.classroom.exercises import get_exercise
    >>> mark(get_exercise("0.1"), lambda labels: len(set(labels))).diagnosis
    'The label -1 marks the outliers. They are not a cluster.'
    """
    reference = compute_reference(exercise)
    outcomes: list[Outcome] = []
    for expected in reference:
        outcome = call_function(exercise, limit_loops(answer), expected.arguments)
        if isinstance(outcome.error, NotImplementedError):
            return Verdict("blank", _explain_stub(outcome.error))
        if isinstance(outcome.error, LoopLimitError):
            diagnosis = f"{outcome.error.diagnosis} {exercise.timeout_advice}".strip()
            explanation = f"{diagnosis}\n\n{format_failure(answer, outcome, expected)}"
            return Verdict("wrong", explanation, diagnosis, outcome.error.limit)
        outcomes.append(outcome)

    failures = [
        (outcome, expected)
        for outcome, expected in zip(outcomes, reference, strict=True)
        if not outcome.matches(expected, exercise.tolerance)
    ]
    if not failures:
        return Verdict("right", "It passed every test.")
    if remark := find_equivalent_variant(exercise, exercise.alternatives, outcomes):
        return Verdict("right", f"It is accepted, with a remark.\n\n{remark}")
    diagnosis = diagnose_outcomes(exercise, outcomes, reference)
    explanation = f"{diagnosis}\n\n{format_failure(answer, *failures[0])}"
    is_out_of_memory = isinstance(failures[0][0].error, MemoryError)
    return Verdict("wrong", explanation.strip(), diagnosis, "memory" if is_out_of_memory else None)


def _explain_stub(error: NotImplementedError) -> str:
    """Return the instruction for a stub, which names it if it is one that the answer calls."""
    frames = extract_learner_frames(error)
    location = (
        f" in {frames[-1].name}" if len(frames) > 1 and frames[-1].name.isidentifier() else ""
    )
    return f"Put your code in place of the line that raises NotImplementedError{location}."
