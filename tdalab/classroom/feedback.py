"""The two functions that a learner calls: `check` and `solution`."""

import os
from collections.abc import Callable, Sequence
from typing import Any

from tdalab.classroom.exercises import get_exercise
from tdalab.classroom.lessons import get_answer_source, remove_markers
from tdalab.classroom.marking import Verdict, mark

# `progress.read_verdicts` finds these in saved notebooks.
_HEADLINES = {
    "right": "✓ Exercise {} is right.",
    "wrong": "✗ Exercise {} is not right yet.",
    "blank": "Exercise {} is waiting for you.",
}
_RGB_COLORS = {"right": "46, 160, 67", "wrong": "230, 126, 0", "blank": "33, 150, 243"}
# The text inherits the theme's color over a translucent background, so it is readable in every
# theme. CSS variables are unusable: JupyterLab removes them from untrusted notebooks.
_BANNER_STYLE = "padding: 8px 12px; border-left: 4px solid rgb({0}); background: rgba({0}, 0.15)"


def check(number: str, answer: Callable[..., Any]) -> None:
    """Run `answer` on the test inputs of an exercise, and display the verdict with hints.

    A failure raises only under nbgrader, so "Run All" always reaches the end.

    Parameters
    ----------
    number : str
        The exercise number, such as ``"9.1"``.
    answer : callable
        The learner's function.

    Examples
    --------
    >>> check("0.1", lambda labels: len(set(labels) - {-1}))
    ✓ Exercise 0.1 is right. It passed every test.
    """
    from IPython.display import clear_output

    exercise = get_exercise(number)
    if not callable(answer):
        raise TypeError("Give check the function itself, with no brackets after its name.")
    verdict = mark(exercise, answer)
    is_autograding = bool(os.environ.get("NBGRADER_EXECUTION"))
    if is_autograding:
        clear_output()  # nbgrader gives 0 points to a cell with any stderr output, such as a log.
    headline = _HEADLINES[verdict.status].format(number)
    markdown = _format_verdict(headline, verdict)
    if verdict.status != "right":
        markdown += f"\n\n{_format_hints(number, exercise.hints)}"
    _display_markdown(markdown, f"{headline} {verdict.explanation}")
    if is_autograding and verdict.status != "right":
        raise AssertionError(headline)


def solution(number: str) -> None:
    """Display the solution of an exercise.

    Parameters
    ----------
    number : str
        The exercise number, such as ``"9.1"``.
    """
    get_exercise(number)
    code = remove_markers(get_answer_source(number))
    _display_markdown(f"```python\n{code}\n```", code)


def _format_verdict(headline: str, verdict: Verdict) -> str:
    """Return a banner with the headline and, unless the answer is wrong, the first paragraph."""
    banner = f'<div style="{_BANNER_STYLE.format(_RGB_COLORS[verdict.status])}"><b>{headline}</b>'
    if verdict.status == "wrong":
        return f"{banner}</div>\n\n{verdict.explanation}"
    summary, separator, details = verdict.explanation.partition("\n\n")
    return f"{banner} {summary}</div>{separator}{details}"


def _format_hints(number: str, hints: Sequence[str]) -> str:
    """Nest each hint in the previous one, and the call of `solution` in the last."""
    code = f'from tdalab.classroom import solution\nsolution("{number}")'
    text = _format_details("Still stuck?", f"Run this in a new cell:\n\n```python\n{code}\n```")
    for index, hint in reversed(list(enumerate(hints, start=1))):
        text = _format_details(f"Hint {index} of {len(hints)}", f"{hint}\n\n{text}")
    return text


def _format_details(summary: str, body: str) -> str:
    return f"<details><summary><b>{summary}</b></summary>\n\n{body}\n\n</details>"


def _display_markdown(markdown: str, plain_text: str) -> None:
    from IPython import get_ipython
    from IPython.display import display

    shell = get_ipython()
    if shell is None:
        print(plain_text)
        return
    # The course's contents page mentions `solution`, which a lesson need not import.
    shell.user_ns.setdefault("solution", solution)
    display({"text/markdown": markdown, "text/plain": plain_text}, raw=True)
