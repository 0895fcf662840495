"""Student copies of the lessons: no solutions, no outputs, and never written over any work."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

import nbformat
from nbformat import NotebookNode

from tdalab._utils.files import open_atomically
from tdalab.classroom.lessons import (
    InvalidNotebookError,
    get_exercise_number,
    list_course_paths,
    read_notebook,
    remove_solutions,
)

type FileStatus = Literal["missing", "damaged", "unrecognized", "outdated", "current"]

DEFAULT_DIRECTORY = "tdalab-course"
FINGERPRINT_KEY = "tdalab_fingerprint"
_MAX_IDENTICAL_CELLS = 9


@dataclass(frozen=True)
class CourseCopy:
    """The result of `copy_course`. Each tuple holds file names.

    Attributes
    ----------
    directory : Path
        The absolute path of the course directory.
    written : tuple of str
        Files that were missing, or were untouched copies of another version.
    outdated : tuple of str
        Copies of another version that were kept, because they hold work or may be open.
    damaged : tuple of str
        Files that were kept, and cannot be read as notebooks.
    """

    directory: Path
    written: tuple[str, ...]
    outdated: tuple[str, ...]
    damaged: tuple[str, ...]

    @property
    def notices(self) -> list[str]:
        """Messages for the learner, each within the 140 characters of a JupyterLab notification."""
        templates = [
            (self.outdated, "To get the new version of {} with your answers, click Update"),
            (self.damaged, "Cannot read {}. For a new copy beside the damaged file, click Reset"),
        ]
        return [
            f"{template.format(_summarize_names(names))} in the TDA course panel."
            for names, template in templates
            if names
        ]


def _summarize_names(names: Sequence[str]) -> str:
    return names[0] if len(names) == 1 else f"{names[0]} and {len(names) - 1} more"


def copy_course(
    directory: str | os.PathLike[str] | None = None, *, open_paths: Collection[Path] | None = None
) -> CourseCopy:
    """Put a student copy of every lesson in a directory.

    An existing file is replaced only if it is a copy of another version that nobody has edited or
    run, and that is not open.

    Parameters
    ----------
    directory : path-like, optional
        Created if necessary. Defaults to the working directory if that is already a copy of the
        course, and otherwise to ``tdalab-course`` in it.
    open_paths : collection of Path, optional
        The resolved paths of the notebooks that are open. By default, every notebook under the
        root of a running Jupyter server is assumed to be open.

    Returns
    -------
    CourseCopy
        The directory, and the files that were written or need the learner's attention.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as directory:
    ...     copy_course(directory).written[:2]
    ('contents.ipynb', '00-tour.ipynb')
    """
    if directory is None:
        directory = find_course_directory(Path.cwd())
    directory = Path(directory).expanduser().resolve()
    directory.mkdir(parents=True, exist_ok=True)
    written, outdated, damaged = [], [], []
    for solved_path in list_course_paths():
        path = directory / solved_path.name
        status, notebook = read_student_copy(path, solved_path)
        is_replaceable = (
            status == "outdated"
            and is_untouched(notebook)
            and not (_is_served(path) if open_paths is None else path in open_paths)
        )
        if status == "missing" or is_replaceable:
            write_notebook(make_student_copy(read_notebook(solved_path)), path)
            written.append(path.name)
        elif status == "outdated":
            outdated.append(path.name)
        elif status == "damaged":
            damaged.append(path.name)
    return CourseCopy(directory, tuple(written), tuple(outdated), tuple(damaged))


def _is_served(path: Path) -> bool:
    from jupyter_server.serverapp import list_running_servers

    roots = [Path(server["root_dir"]).resolve() for server in list_running_servers()]
    return any(path.is_relative_to(root) for root in roots)


def find_course_directory(parent: Path) -> Path:
    """Return `parent` if it is a copy of the course, and otherwise its ``tdalab-course``.

    Student copies are counted whatever their names. A few lessons that were downloaded beside an
    existing ``tdalab-course``, or a single one, do not make a course.
    """
    subdirectory = parent / DEFAULT_DIRECTORY
    copy_count = _count_student_copies(parent)
    is_course = copy_count > len(list_course_paths()) // 2 or (
        copy_count > 1 and not subdirectory.exists()
    )
    return parent if is_course else subdirectory


def _count_student_copies(directory: Path) -> int:
    return sum(map(_has_fingerprint, directory.glob("*.ipynb")))


def _has_fingerprint(path: Path) -> bool:
    # A substring search avoids parsing unrelated notebooks, which may be large.
    try:
        return path.is_file() and f'"{FINGERPRINT_KEY}":'.encode() in path.read_bytes()
    except OSError:
        return False


def read_student_copy(path: Path, solved_path: Path) -> tuple[FileStatus, NotebookNode]:
    """Read a learner's file, and compare its version with that of the solved notebook.

    Parameters
    ----------
    path : Path
        The learner's file. A symbolic link is not followed.
    solved_path : Path
        The course's notebook of which it should be a copy.

    Returns
    -------
    status : {"missing", "damaged", "unrecognized", "outdated", "current"}
        ``"unrecognized"`` is a link, or a notebook that `copy_course` did not write.
    notebook : NotebookNode
        Empty if there is no readable notebook.
    """
    empty = nbformat.from_dict({"cells": [], "metadata": {}})
    if not os.path.lexists(path):
        return "missing", empty
    if path.is_symlink() or not path.is_file():
        return "unrecognized", empty
    try:
        notebook = read_notebook(path)
    except (InvalidNotebookError, OSError):
        return "damaged", empty
    if FINGERPRINT_KEY not in notebook.metadata:
        return "unrecognized", notebook
    is_current = notebook.metadata[FINGERPRINT_KEY] == _get_current_fingerprint(solved_path)
    return "current" if is_current else "outdated", notebook


def make_student_copy(solved: NotebookNode) -> NotebookNode:
    """Return a copy of the notebook `solved` with stubs for solutions, and no outputs.

    The notebook's fingerprint and each cell's id are hashes of the content, by which
    `is_untouched` and `is_original_cell` detect later edits.
    """
    notebook = nbformat.from_dict(solved)
    occurrences: Counter[str] = Counter()
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.update(source=remove_solutions(cell.source), outputs=[], execution_count=None)
        if get_exercise_number(cell, "answer"):
            cell.metadata.update(deletable=False)
            # Otherwise a duplicate of this cell aborts `nbgrader autograde` for the whole class.
            cell.metadata.nbgrader.solution = False
        if get_exercise_number(cell, "check"):
            cell.metadata.update(deletable=False, editable=False)
        occurrences[cell.source] += 1
        cell.id = _compute_cell_id(cell.source, occurrences[cell.source])
    notebook.metadata[FINGERPRINT_KEY] = _compute_fingerprint(notebook)
    return notebook


def is_untouched(notebook: NotebookNode) -> bool:
    """Return whether `notebook` is a student copy, of any version, that was never edited or run."""
    return notebook.metadata.get(FINGERPRINT_KEY) == _compute_fingerprint(notebook)


def is_original_cell(cell: NotebookNode) -> bool:
    """Return whether `cell` still has the source that some version of the course gave it.

    Version 0.1.0 hashed the solved source of answer cells, so its stubs are not recognised.
    """
    occurrences = range(1, _MAX_IDENTICAL_CELLS + 1)
    return any(cell.get("id") == _compute_cell_id(cell.source, count) for count in occurrences)


def _compute_cell_id(source: str, occurrence: int) -> str:
    return hashlib.sha256(f"{occurrence} {source}".encode(errors="replace")).hexdigest()[:8]


def _compute_fingerprint(notebook: NotebookNode) -> str:
    # Only the cells are hashed, because opening a notebook changes its metadata.
    return hashlib.sha256(json.dumps(notebook.cells, sort_keys=True).encode()).hexdigest()


@cache
def _get_current_fingerprint(solved_path: Path) -> str:
    return make_student_copy(read_notebook(solved_path)).metadata[FINGERPRINT_KEY]


def serialize_notebook(notebook: NotebookNode) -> bytes:
    """Return the content of the ``.ipynb`` file of `notebook`."""
    return f"{nbformat.v4.writes(notebook)}\n".encode(errors="backslashreplace")


def write_notebook(notebook: NotebookNode, path: Path) -> None:
    """Write `notebook` to `path` atomically."""
    with open_atomically(path, "wb") as file:
        file.write(serialize_notebook(notebook))
