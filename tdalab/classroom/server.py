"""The Jupyter Server extension behind the course panel.

Every route is under ``BASE_URL/tdalab/``, and needs permission to read or write the server's
contents. No request names a path to read or write: the course directory is derived from the
server's root, and a lesson is looked up among the course's file names.
"""

import asyncio
import json
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from http import HTTPStatus
from pathlib import Path

from jupyter_server.auth.decorator import authorized
from jupyter_server.base.handlers import APIHandler
from jupyter_server.serverapp import ServerApp
from jupyter_server.utils import url_path_join
from tornado import web

from tdalab.classroom.archive import InvalidArchiveError, create_archive, restore_archive
from tdalab.classroom.copies import DEFAULT_DIRECTORY, copy_course, find_course_directory
from tdalab.classroom.lessons import (
    CONTENTS_FILENAME,
    InvalidNotebookError,
    Lesson,
    load_course,
    parse_notebook,
)
from tdalab.classroom.status import compute_lesson_progress, read_saved_lesson
from tdalab.classroom.upgrade import reset_lesson, upgrade_lesson

# A notebook's WebSocket closes shortly after its tab does.
DISCONNECT_POLL_SECONDS = 0.1
DISCONNECT_POLL_COUNT = 30
BINDER_VARIABLES = ("BINDER_LAUNCH_HOST", "BINDER_REPO_URL", "BINDER_SERVICE_HOST")


class BaseCourseHandler(APIHandler):
    """Locates the course directory and the notebooks that are open."""

    auth_resource = "contents"

    @property
    def root(self) -> Path:
        """The resolved root directory of the server."""
        return Path(self.contents_manager.root_dir).resolve()

    def find_directory(self) -> Path:
        """Return the resolved course directory, which may not exist yet."""
        directory = find_course_directory(self.root).resolve()
        if not directory.is_relative_to(self.root):
            message = f"{DEFAULT_DIRECTORY} is a link that leaves the server's root. Rename it."
            raise web.HTTPError(HTTPStatus.FORBIDDEN, message)
        return directory

    def format_path(self, path: Path) -> str:
        """Return `path` as Jupyter's contents API names it."""
        return path.relative_to(self.root).as_posix()

    async def find_open_paths(self) -> set[Path]:
        """Return the paths of the notebooks that are open in any browser tab.

        The requesting page lists its own as ``open`` query arguments. Other pages are detected by
        their connections to a session's kernel.
        """
        paths = [
            session["path"]
            for session in await self.session_manager.list_sessions()
            if session["kernel"]["connections"] > 0
        ]
        return {(self.root / path).resolve() for path in [*paths, *self.get_arguments("open")]}

    async def wait_until_closed(self, paths: Collection[Path]) -> set[Path]:
        """Wait briefly for the notebooks at `paths` to be closed; return all that are open."""
        for _ in range(DISCONNECT_POLL_COUNT):
            open_paths = await self.find_open_paths()
            if open_paths.isdisjoint(paths):
                break
            await asyncio.sleep(DISCONNECT_POLL_SECONDS)
        return open_paths


class CourseHandler(BaseCourseHandler):
    """``tdalab/course``: the lessons and the learner's saved progress."""

    @web.authenticated
    @authorized
    async def get(self) -> None:
        """Describe every lesson, without writing anything."""
        with _convert_errors():
            lessons = await asyncio.to_thread(self._describe_lessons)
        is_binder = any(name in os.environ for name in BINDER_VARIABLES)
        self.finish({"lessons": lessons, "is_binder": is_binder})

    def _describe_lessons(self) -> list[dict[str, object]]:
        directory = self.find_directory()
        return [
            {
                "name": lesson.path.name,
                "path": self.format_path(directory / lesson.path.name),
                "number": lesson.number,
                "title": lesson.title,
                "exercises": [
                    {"number": exercise.number, "level": exercise.level, "title": exercise.title}
                    for exercise in lesson.exercises
                ],
                **asdict(read_saved_lesson(directory / lesson.path.name, lesson)),
            }
            for lesson in load_course()
        ]

    @web.authenticated
    @authorized
    async def post(self) -> None:
        """Copy the lessons that are missing, or untouched and outdated."""
        open_paths = await self.find_open_paths()
        with _convert_errors():
            course = copy_course(self.find_directory(), open_paths=open_paths)
        path = self.format_path(course.directory / CONTENTS_FILENAME)
        self.finish({"path": path, "notices": course.notices})


class ProgressHandler(BaseCourseHandler):
    """``tdalab/lessons/NAME/progress``: the progress in a notebook that may be unsaved."""

    @web.authenticated
    @authorized(action="read")
    def post(self, name: str) -> None:
        """Return the progress in the notebook that is the body of the request."""
        with _convert_errors():
            notebook = parse_notebook(self.request.body)
        self.finish(asdict(compute_lesson_progress(notebook, _get_lesson(name))))


class ReplacementHandler(BaseCourseHandler):
    """``tdalab/lessons/NAME/reset`` and ``tdalab/lessons/NAME/upgrade``."""

    @web.authenticated
    @authorized
    async def post(self, name: str, action: str) -> None:
        """Replace the learner's file unless it is open, and return the name of its backup."""
        lesson = _get_lesson(name)
        path = self.find_directory() / lesson.path.name
        if path.resolve() in await self.wait_until_closed([path.resolve()]):
            message = f"{name} is open in another browser tab. Save and close it there first."
            raise web.HTTPError(HTTPStatus.CONFLICT, message)
        replace_lesson = reset_lesson if action == "reset" else upgrade_lesson
        with _convert_errors():
            backup_path = replace_lesson(path, lesson)
        self.finish({"backup": backup_path and backup_path.name})


class ArchiveHandler(BaseCourseHandler):
    """``tdalab/archive``: all of the learner's work, as a zip file."""

    @web.authenticated
    @authorized
    async def get(self) -> None:
        """Send the archive. The header ``X-Omitted-Files`` counts the files that it lacks."""
        with _convert_errors():
            archive = await asyncio.to_thread(create_archive, self.find_directory())
        omitted = {"count": len(archive.omitted), "examples": archive.omitted[:3]}
        self.set_header("X-Omitted-Files", json.dumps(omitted))
        self.set_header("Cache-Control", "no-store")
        self.finish(archive.content, set_content_type="application/zip")

    @web.authenticated
    @authorized
    async def put(self) -> None:
        """Restore the archive that is the body of the request."""
        directory = self.find_directory()
        lesson_paths = [directory / lesson.path.name for lesson in load_course()]
        open_paths = await self.wait_until_closed(lesson_paths)
        with _convert_errors():
            result = restore_archive(self.request.body, directory, open_paths)
            copy_course(directory, open_paths=open_paths)
        self.finish(asdict(result))


def _get_lesson(name: str) -> Lesson:
    for lesson in load_course():
        if lesson.path.name == name:
            return lesson
    raise web.HTTPError(HTTPStatus.NOT_FOUND, f"The course has no notebook {name!r}.")


@contextmanager
def _convert_errors() -> Iterator[None]:
    """Turn invalid input and file-system errors into responses that name the cause."""
    try:
        yield
    except (InvalidArchiveError, InvalidNotebookError) as error:
        raise web.HTTPError(HTTPStatus.BAD_REQUEST, str(error)) from error
    except OSError as error:
        name = Path(error.filename or DEFAULT_DIRECTORY).name
        message = f"Cannot read or write {name}: {error.strerror}."
        raise web.HTTPError(HTTPStatus.CONFLICT, message) from error


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: ServerApp) -> None:
    handlers = {
        "course": CourseHandler,
        "archive": ArchiveHandler,
        "lessons/([^/]+)/progress": ProgressHandler,
        "lessons/([^/]+)/(reset|upgrade)": ReplacementHandler,
    }
    routes = [
        (url_path_join(server.base_url, "tdalab", pattern), handler)
        for pattern, handler in handlers.items()
    ]
    server.web_app.add_handlers(".*$", routes)
