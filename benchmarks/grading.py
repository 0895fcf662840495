"""``tdalab grade`` on a generated class, from the command's start to its exit."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import nbformat
import numpy as np

from benchmarks.harness import Row, Timing
from tdalab.classroom.lessons import (
    Lesson,
    get_exercise_number,
    load_lessons,
    read_notebook,
    remove_solutions,
)

STUDENT_COUNT = 100
DEFAULT_LESSONS = (9, 12)
WRONG_FRACTION, BLANK_FRACTION = 0.3, 0.1


def write_class(directory: Path, lesson: Lesson, student_count: int) -> None:
    """Write notebooks with outputs, and right, wrong and blank answers. Two loop endlessly."""
    rng = np.random.default_rng(0)
    for student in range(student_count):
        notebook = read_notebook(lesson.path)
        answer_cells = [cell for cell in notebook.cells if get_exercise_number(cell, "answer")]
        for cell in notebook.cells:
            if get_exercise_number(cell, "check"):
                cell.outputs = []
        for cell in answer_cells:
            draw = rng.random()
            if draw < BLANK_FRACTION:
                cell.source = remove_solutions(cell.source)
            elif draw < BLANK_FRACTION + WRONG_FRACTION:  # No listed mistake: all are tried.
                cell.source = "\n    return 7, ".join(cell.source.rsplit("\n    return ", 1))
        if student % 50 == 49:
            answer_cells[0].source = lesson.exercises[0].source.replace(
                "### BEGIN SOLUTION", "while True: pass"
            )
        (directory / f"student{student:03}").mkdir()
        nbformat.write(notebook, directory / f"student{student:03}" / lesson.path.name)


def run_suite(full: bool) -> Iterator[Row]:
    """Time lessons 9 and 12 with two jobs, or every lesson if `full`."""
    for lesson in load_lessons():
        if not full and lesson.number not in DEFAULT_LESSONS:
            continue
        with tempfile.TemporaryDirectory() as directory:
            write_class(Path(directory), lesson, STUDENT_COUNT)
            command = [sys.executable, "-m", "tdalab", "grade", directory, "--jobs", "2"]
            start = time.perf_counter()
            subprocess.run(command, check=True, capture_output=True)
            timing = Timing(time.perf_counter() - start)
        yield Row("tdalab grade", f"{STUDENT_COUNT} submissions of lesson {lesson.number}", timing)
