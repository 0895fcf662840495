"""Find the notebooks of each student, and the attempts in them. No student code runs here."""

import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO

from nbformat import NotebookNode

from tdalab.classroom.grading.programs import Program, extract_programs
from tdalab.classroom.lessons import Lesson, get_exercise_number, parse_notebook
from tdalab.classroom.progress import find_answer_indices, read_verdicts

MAX_NOTEBOOK_BYTES = 200_000_000

_NOTEBOOK_START = re.compile(rb'(\xef\xbb\xbf)?\s*\{.*"(cells|nbformat)"', re.S)
_CHECK_CALL = re.compile(r"""^check\(\s*["'](\d+\.\d+)["']""", re.M)
# zipfile raises RuntimeError for an encrypted member or an unsupported compression method.
_READ_ERRORS = (ValueError, OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)


@dataclass(frozen=True)
class Submission:
    """One notebook of one student.

    Attributes
    ----------
    student : str
        The name of the student's directory.
    filename : str
        The path relative to the class's directory, continued inside a zip archive.
    directory : Path
        The directory of the file, from which the student's own modules are imported.
    programs : dict of str to list of Program
        The attempts at each exercise of the lessons that the notebook holds.
    saved_as_right : frozenset of str
        The exercises that the notebook's saved outputs report as right.
    error : str
        Why the file could not be read, or "".
    """

    student: str
    filename: str
    directory: Path
    programs: dict[str, list[Program]] = field(default_factory=dict)
    saved_as_right: frozenset[str] = frozenset()
    error: str = ""


def find_student_files(directory: Path) -> dict[str, list[Path]]:
    """Return the notebooks and zip archives of each student, sorted by name.

    A subdirectory of `directory` is a student, and so is a notebook or an archive directly in it.
    """
    files: dict[str, list[Path]] = {}
    for entry in sorted(filter(_is_visible, directory.iterdir())):
        if entry.is_dir():
            paths = sorted(
                path for path in entry.rglob("*") if _is_visible(path.relative_to(entry))
            )
            files.setdefault(entry.name, []).extend(filter(_is_submitted_file, paths))
        elif _is_submitted_file(entry):
            files.setdefault(entry.stem, []).append(entry)
    return files


def read_submissions(
    student: str, path: Path, directory: Path, lessons: Sequence[Lesson]
) -> Iterator[Submission]:
    """Yield the notebook at `path`, or each notebook in the zip archive at `path`."""
    filename = path.relative_to(directory).as_posix()

    def read_file(file: IO[bytes], name: str) -> Submission:
        try:
            notebook = parse_notebook(_read_limited(file))
        except _READ_ERRORS as error:
            return Submission(student, name, path.parent, error=str(error))
        programs = {}
        for lesson in _identify_lessons(notebook, lessons):
            programs.update(extract_programs(notebook, lesson))
        right = frozenset(n for n, state in read_verdicts(notebook).items() if state == "right")
        return Submission(student, name, path.parent, programs, right)

    try:
        if path.suffix.lower() != ".zip":
            with path.open("rb") as file:
                yield read_file(file, filename)
            return
        with zipfile.ZipFile(path) as archive:
            for member in archive.namelist():
                if _is_visible(PurePosixPath(member)) and member.lower().endswith(".ipynb"):
                    with archive.open(member) as member_file:
                        yield read_file(member_file, f"{filename}/{member}")
    except _READ_ERRORS as error:
        yield Submission(student, filename, path.parent, error=f"The file cannot be read: {error}")


def _is_visible(path: Path | PurePosixPath) -> bool:
    """Return False for ``.ipynb_checkpoints``, macOS's metadata and other hidden paths."""
    parts = [path.name] if path.is_absolute() else path.parts
    return not any(part.startswith((".", "__MACOSX")) for part in parts)


def _is_submitted_file(path: Path) -> bool:
    """Return whether the file's name or first bytes are a notebook's, or its name an archive's."""
    if not path.is_file():
        return False
    if path.suffix.lower() in (".ipynb", ".zip"):
        return True
    try:
        with path.open("rb") as file:
            return bool(_NOTEBOOK_START.match(file.read(4096)))
    except OSError:
        return False


def _read_limited(file: IO[bytes]) -> bytes:
    data = file.read(MAX_NOTEBOOK_BYTES + 1)
    if len(data) > MAX_NOTEBOOK_BYTES:
        raise ValueError(f"The file is larger than {MAX_NOTEBOOK_BYTES / 1e6:g} MB.")
    return data


def _identify_lessons(notebook: NotebookNode, lessons: Sequence[Lesson]) -> list[Lesson]:
    """Return the lessons that cell metadata or calls of `check` name, or else that functions do."""
    code_cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    numbers = {get_exercise_number(cell, "answer") for cell in code_cells}
    numbers.update(number for cell in code_cells for number in _CHECK_CALL.findall(cell.source))
    return [lesson for lesson in lessons if any(e.number in numbers for e in lesson.exercises)] or [
        lesson
        for lesson in lessons
        if any(find_answer_indices(notebook, exercise) for exercise in lesson.exercises)
    ]
