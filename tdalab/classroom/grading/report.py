"""The grades of a class, as a CSV file and as a summary for the instructor."""

import csv
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tdalab._utils.files import open_atomically
from tdalab.classroom.grading.programs import Program
from tdalab.classroom.lessons import Lesson

# From the best to the worst. Of several attempts at an exercise, the best counts.
type Status = Literal[
    "right", "wrong", "timeout", "memory", "crashed", "blank", "unreadable", "missing"
]

_FORMULA_PREFIXES = ("=", "+", "-", "@")


@dataclass(frozen=True)
class Grade:
    """One student's result on one exercise.

    Attributes
    ----------
    student : str
        The name of the student's directory.
    exercise : str
        For example ``"9.1"``.
    status : Status
        The result of the best attempt.
    points : int
        The exercise's points if `status` is "right", and otherwise 0.
    diagnosis : str
        The mistake that the check identified, or "".
    program : tuple of str
        The statements of that attempt.
    """

    student: str
    exercise: str
    status: Status
    points: int = 0
    diagnosis: str = ""
    program: Program = ()


@dataclass(frozen=True)
class ClassReport:
    """The result of `grade_class`.

    Attributes
    ----------
    lessons : tuple of Lesson
        The lessons that were graded.
    grades : tuple of Grade
        One for each student and each exercise of `lessons`, ordered by student.
    notices : tuple of str
        The files and exercises that the instructor should look at.
    """

    lessons: tuple[Lesson, ...]
    grades: tuple[Grade, ...]
    notices: tuple[str, ...]

    def write_csv(self, path: Path) -> None:
        """Write the columns student, exercise, status and points to `path`, in UTF-8."""
        options = {"encoding": "utf-8", "errors": "backslashreplace", "newline": ""}
        with open_atomically(path, "w", **options) as file:
            csv.writer(file).writerow(["student", "exercise", "status", "points"])
            csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(
                (_escape_formula(grade.student), grade.exercise, grade.status, grade.points)
                for grade in self.grades
            )

    def format_summary(self) -> str:
        """Return each exercise's pass rate and commonest diagnosed mistake, then the notices."""
        lines = ["Exercise  Pass rate  Right  Wrong  Blank  Other  Commonest mistake (students)"]
        for number in dict.fromkeys(grade.exercise for grade in self.grades):
            grades = [grade for grade in self.grades if grade.exercise == number]
            counts = Counter(grade.status for grade in grades)
            columns = [counts["right"], counts["wrong"], counts["blank"]]
            columns.append(len(grades) - sum(columns))
            diagnoses = Counter(grade.diagnosis for grade in grades if grade.diagnosis)
            mistake = "".join(f"{text} ({count})" for text, count in diagnoses.most_common(1))
            line = f"{number:<8}  {counts['right'] / len(grades):>9.0%}"
            lines.append(f"{line}{''.join(f'{count:>7}' for count in columns)}  {mistake}".rstrip())
        if self.notices:
            lines += ["", *map(_escape_control_characters, self.notices)]
        return "\n".join(lines)


def _escape_formula(text: str) -> str:
    """Prefix an apostrophe to `text` if a spreadsheet would evaluate it."""
    return f"'{text}" if text.lstrip().startswith(_FORMULA_PREFIXES) else text


def _escape_control_characters(text: str) -> str:
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
