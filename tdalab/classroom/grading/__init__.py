"""Grade a class's notebooks with the course's own checks.

Data flows one way: `submissions` finds the notebooks, `programs` extracts each attempt, `worker`
runs it in a child process, and `report` and `export` write the results.
"""

import contextlib
import math
import os
import threading
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import get_args

from tdalab._utils.progress import track_progress
from tdalab.classroom.grading.programs import extract_programs
from tdalab.classroom.grading.report import ClassReport, Grade, Status
from tdalab.classroom.grading.submissions import Submission, find_student_files, read_submissions
from tdalab.classroom.grading.worker import Limits, Worker, preload_modules, run_program
from tdalab.classroom.lessons import Lesson, LessonExercise, load_lessons, read_notebook
from tdalab.classroom.progress import is_stub

__all__ = ["ClassReport", "Grade", "Limits", "grade_class"]

_STATUS_RANKING = get_args(Status.__value__)
_MAX_DEFAULT_JOBS = 8  # Each may allocate `Limits.memory_megabytes`.


def grade_class(
    directory: str | os.PathLike[str],
    *,
    lesson_numbers: Collection[int] | None = None,
    limits: Limits | None = None,
    n_jobs: int | None = None,
) -> ClassReport:
    """Run the checks on every student's answers. This runs the students' code, with no sandbox.

    It starts processes, so a script must call it under ``if __name__ == "__main__":``.

    Parameters
    ----------
    directory : path-like
        Holds one subdirectory for each student, with notebooks or zip archives of any name.
    lesson_numbers : collection of int, optional
        The lessons to grade. By default, every lesson that at least one student submitted.
    limits : Limits, optional
        The timeout and the memory limit. By default 30 s for each attempt, and 1000 MB.
    n_jobs : int, optional
        The number of submissions that run at once. By default the number of cores, up to 8.

    Returns
    -------
    ClassReport
        A grade for each student and exercise, and notices of the files that failed.

    Examples
    --------
    >>> report = grade_class("handins", lesson_numbers=[9])  # doctest: +SKIP
    >>> print(report.format_summary())  # doctest: +SKIP
    """
    directory, limits = Path(directory).resolve(), limits or Limits()
    n_jobs = min(os.process_cpu_count() or 1, _MAX_DEFAULT_JOBS) if n_jobs is None else n_jobs
    _validate_options(lesson_numbers or (), limits, n_jobs)
    student_files = find_student_files(directory)
    submissions = [
        submission
        for student, paths in student_files.items()
        for path in paths
        for submission in read_submissions(student, path, directory, load_lessons())
    ]
    lessons = _select_lessons(directory, submissions, lesson_numbers)
    exercises = [exercise for lesson in lessons for exercise in lesson.exercises]

    _prepare_workers(lessons, submissions)
    attempts = _run_submissions(submissions, exercises, limits, n_jobs)
    grades: list[Grade] = []
    notices: list[str] = []
    for student in student_files:
        own_submissions = [item for item in submissions if item.student == student]
        own_attempts = [attempt for attempt in attempts if attempt.student == student]
        own_grades = list(_select_best_attempts(student, own_submissions, own_attempts, exercises))
        grades += own_grades
        notices += _list_notices(student, own_submissions, own_grades)
    return ClassReport(tuple(lessons), tuple(grades), tuple(notices))


def _validate_options(lesson_numbers: Collection[int], limits: Limits, n_jobs: int) -> None:
    known_numbers = [lesson.number for lesson in load_lessons()]
    if unknown_numbers := sorted(set(lesson_numbers) - set(known_numbers)):
        raise ValueError(
            f"There is no lesson {unknown_numbers[0]}: they run from 0 to {known_numbers[-1]}."
        )
    values = {
        "timeout": limits.timeout,
        "memory limit": limits.memory_megabytes,
        "job count": n_jobs,
    }
    for name, value in values.items():
        if not 0 < value < math.inf:
            raise ValueError(f"The {name} must be positive and finite, got {value:g}.")


def _select_lessons(
    directory: Path, submissions: Sequence[Submission], lesson_numbers: Collection[int] | None
) -> list[Lesson]:
    submitted = {number for submission in submissions for number in submission.programs}
    if not submitted and not (lesson_numbers and submissions):
        errors = [f" {item.filename!r}: {item.error}" for item in submissions if item.error]
        raise ValueError(
            f"No notebook of the course was found in {directory}. The layout is"
            f" DIR/STUDENT/*.ipynb.{''.join(errors[:1])}"
        )
    if lesson_numbers:
        return [lesson for lesson in load_lessons() if lesson.number in lesson_numbers]
    return [lesson for lesson in load_lessons() if lesson.exercises[0].number in submitted]


def _prepare_workers(lessons: Sequence[Lesson], submissions: Sequence[Submission]) -> None:
    """Run the solutions here, so that no student's timeout pays for numba's compilation."""
    for lesson in lessons:
        programs = extract_programs(read_notebook(lesson.path), lesson)
        for exercise in lesson.exercises:
            run_program(programs[exercise.number][0], exercise)
    uses_torch = any(
        any("import torch" in statement for statement in program)
        for submission in submissions
        for programs in submission.programs.values()
        for program in programs
    )
    preload_modules(["torch"] if uses_torch else [])


def _run_submissions(
    submissions: Sequence[Submission],
    exercises: Sequence[LessonExercise],
    limits: Limits,
    n_jobs: int,
) -> list[Grade]:
    cancellation = threading.Event()
    run = partial(_run_submission, exercises=exercises, limits=limits, cancellation=cancellation)
    pool = ThreadPoolExecutor(n_jobs)
    try:
        results = track_progress(pool.map(run, submissions), "Grading", len(submissions))
        return [attempt for attempts in results for attempt in attempts]
    finally:
        cancellation.set()
        pool.shutdown(cancel_futures=True)


def _run_submission(
    submission: Submission,
    exercises: Sequence[LessonExercise],
    limits: Limits,
    cancellation: threading.Event,
) -> list[Grade]:
    """Grade the attempts at each exercise in one process, up to the first that is right."""
    attempts = []
    with contextlib.closing(Worker(submission.directory, limits, cancellation)) as worker:
        for exercise in exercises:
            make_grade = partial(Grade, submission.student, exercise.number)
            for program in submission.programs.get(exercise.number, []):
                if is_stub(program[-1], exercise):
                    attempts.append(make_grade("blank"))
                    continue
                status, diagnosis = worker.run_program(program, exercise)
                points = exercise.points if status == "right" else 0
                attempts.append(make_grade(status, points, diagnosis, program))
                if status == "right":
                    break
    return attempts


def _select_best_attempts(
    student: str,
    submissions: Sequence[Submission],
    attempts: Sequence[Grade],
    exercises: Iterable[LessonExercise],
) -> Iterator[Grade]:
    has_unreadable_file = any(submission.error for submission in submissions)
    for exercise in exercises:
        yield min(
            (attempt for attempt in attempts if attempt.exercise == exercise.number),
            key=lambda attempt: _STATUS_RANKING.index(attempt.status),
            default=Grade(
                student, exercise.number, "unreadable" if has_unreadable_file else "missing"
            ),
        )


def _list_notices(
    student: str, submissions: Sequence[Submission], grades: Sequence[Grade]
) -> list[str]:
    notices = [f"{item.filename}: unreadable. {item.error}" for item in submissions if item.error]
    if all(grade.status == "missing" for grade in grades):
        notices.append(f"{student}: missing. No file holds an answer to these exercises.")
    for grade in grades:
        prefix = f"{student}, exercise {grade.exercise}: {grade.status}."
        if grade.status in ("timeout", "memory", "crashed"):
            notices.append(f"{prefix} {grade.diagnosis}")
        elif grade.status != "right" and any(
            grade.exercise in s.saved_as_right for s in submissions
        ):
            notices.append(f"{prefix} The saved output says right, but the saved code is not.")
    return notices
