"""Save a course directory as one zip file, and restore it on another server."""

import io
import os
import time
import zipfile
import zlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Literal

from tdalab._utils.files import open_atomically
from tdalab.classroom.backups import make_unused_path, replace_with_backup
from tdalab.classroom.copies import is_untouched, read_student_copy
from tdalab.classroom.lessons import InvalidNotebookError, Lesson, load_course, parse_notebook
from tdalab.classroom.upgrade import has_edits

MAX_ARCHIVE_BYTES = 200 * 2**20
MAX_ARCHIVE_FILES = 2000
_IGNORED_NAMES = ("__pycache__", "__MACOSX", "node_modules")


class InvalidArchiveError(ValueError):
    """The data is not a zip file of a course directory."""


@dataclass(frozen=True)
class Archive:
    """The `content` of a zip file, and the relative paths of the files `omitted` from it."""

    content: bytes
    omitted: list[str]


@dataclass(frozen=True)
class RestoreResult:
    """The result of `restore_archive`. Each list holds paths relative to the course directory.

    Attributes
    ----------
    restored : list of str
        Files that were written under their own names.
    renamed : list of str
        Files that were written under new names, because theirs belong to other work.
    """

    restored: list[str]
    renamed: list[str]


def create_archive(directory: Path) -> Archive:
    """Zip the files under a course directory, apart from hidden files and symbolic links.

    Parameters
    ----------
    directory : Path
        The course directory.

    Returns
    -------
    Archive
        Notebooks are added first, and then the other files by increasing size. A file that is
        unreadable, or would exceed `MAX_ARCHIVE_BYTES` or `MAX_ARCHIVE_FILES`, is omitted.
    """
    sizes = {path: path.stat().st_size for path in _list_files(directory)}
    paths = sorted(sizes, key=lambda p: (p.suffix != ".ipynb", p.parent != directory, sizes[p]))
    buffer, total_bytes, omitted = io.BytesIO(), 0, []
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in paths:
            name = path.relative_to(directory).as_posix()
            if (
                total_bytes + sizes[path] <= MAX_ARCHIVE_BYTES
                and len(archive.filelist) < MAX_ARCHIVE_FILES
                and _is_portable_path(name)
                and os.access(path, os.R_OK)
            ):
                archive.write(path, name)
                total_bytes += sizes[path]
            else:
                omitted.append(name)
    return Archive(buffer.getvalue(), omitted)


def _list_files(directory: Path) -> Iterator[Path]:
    for parent, directory_names, file_names in directory.walk():
        directory_names[:] = [name for name in directory_names if not _is_ignored(name)]
        paths = (parent / name for name in file_names if not _is_ignored(name))
        yield from (path for path in paths if path.is_file() and not path.is_symlink())


def _is_ignored(name: str) -> bool:
    return name.startswith(".") or name in _IGNORED_NAMES


def _is_portable_path(name: str) -> bool:
    """Return whether `name` stays inside its directory on both POSIX and Windows."""
    path = PureWindowsPath(name)
    return name.isprintable() and not path.anchor and ".." not in path.parts and "\\" not in name


def restore_archive(
    content: bytes, directory: Path, open_paths: Collection[Path] = ()
) -> RestoreResult:
    """Extract an archive from `create_archive` into a course directory, overwriting no work.

    A lesson takes the place of an existing one only if that has no edits and is not open. Any
    other file whose name is taken by different content is written beside it.

    Parameters
    ----------
    content : bytes
        The zip file.
    directory : Path
        The resolved path of the course directory, which is created if necessary.
    open_paths : collection of Path
        The resolved paths of the notebooks that are open.

    Returns
    -------
    RestoreResult
        The files that were written.

    Raises
    ------
    InvalidArchiveError
        If the archive is damaged, exceeds the limits, holds no notebook, or names a path outside
        `directory`. Nothing has been written in that case.
    """
    entries = _read_entries(content)
    for name in entries:
        if not (directory / name).parent.resolve().is_relative_to(directory):
            raise InvalidArchiveError(
                f"{name} would be written through a link, outside the course."
            )
    lessons = {lesson.path.name: lesson for lesson in load_course()}
    result = RestoreResult([], [])
    for name, (data, modified_time) in entries.items():
        path = directory / name
        action = _select_action(path, data, lessons.get(name), is_open=path in open_paths)
        if action == "skip":
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        if action == "rename":
            path = make_unused_path(path, "restored")
        if action == "back up":
            replace_with_backup(path, data)
        else:
            with open_atomically(path, "wb") as file:
                file.write(data)
        # The panel resumes the lesson that was modified last.
        os.utime(path, (time.time(), min(modified_time, time.time())))
        names = result.renamed if action == "rename" else result.restored
        names.append(path.relative_to(directory).as_posix())
    return result


def _select_action(
    path: Path, data: bytes, lesson: Lesson | None, is_open: bool
) -> Literal["skip", "write", "back up", "rename"]:
    if not os.path.lexists(path):
        return "write"
    candidates = [path, *path.parent.glob(f"*.restored-*{path.suffix}")]
    if any(p.is_file() and not p.is_symlink() and p.read_bytes() == data for p in candidates):
        return "skip"
    if lesson is None:
        return "rename"
    try:
        if is_untouched(parse_notebook(data)):
            return "skip"
    except InvalidNotebookError:
        return "rename"
    _, existing = read_student_copy(path, lesson.path)
    if is_open or has_edits(existing, lesson):
        return "rename"
    return "write" if is_untouched(existing) else "back up"


def _read_entries(content: bytes) -> dict[str, tuple[bytes, float]]:
    """Return the content and modification time of each file of the archive, by relative path."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = _select_members(archive)
            return {
                name: (archive.read(member), time.mktime((*member.date_time, 0, 0, -1)))
                for name, member in members.items()
            }
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InvalidArchiveError(f"The file is not a readable zip archive: {error}.") from error


def _select_members(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    members = {}
    for member in archive.infolist():
        if not _is_portable_path(member.filename):
            raise InvalidArchiveError(f"The archive has the invalid path {member.filename!r}.")
        path = PurePosixPath(member.filename)
        if path.parts and not member.is_dir() and not any(map(_is_ignored, path.parts)):
            members[path] = member
    total_bytes = sum(member.file_size for member in members.values())
    if total_bytes > MAX_ARCHIVE_BYTES or len(members) > MAX_ARCHIVE_FILES:
        raise InvalidArchiveError(
            f"The archive has {len(members)} files of {total_bytes // 2**20} MiB in total. "
            f"The limits are {MAX_ARCHIVE_FILES} files and {MAX_ARCHIVE_BYTES // 2**20} MiB."
        )
    if not any(path.suffix == ".ipynb" for path in members):
        raise InvalidArchiveError("The archive has no notebook. Choose a file from Download.")
    # Safari extracts downloads, and zipping the result again adds a top-level directory.
    prefix = os.path.commonpath([path.parent for path in members])
    prefix_length = len(Path(prefix).parts)
    return {"/".join(path.parts[prefix_length:]): member for path, member in members.items()}
