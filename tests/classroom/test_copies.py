import json
import os
import shutil

import nbformat
import pytest

from tdalab._utils.paths import COURSE_DIRECTORY
from tdalab.classroom import copy_course
from tdalab.classroom.copies import DEFAULT_DIRECTORY, CourseCopy, find_course_directory
from tdalab.classroom.lessons import CONTENTS_FILENAME, list_course_paths, read_notebook
from tests.classroom.notebooks import (
    LESSON_NAME,
    RELEASED_DIRECTORY,
    create_cell,
    edit_notebook,
    find_cell_index,
    read_sources,
)

UNTOUCHED_NAME = "00-tour.ipynb"
DAMAGED_CONTENTS = [
    b"",
    b"[]",
    b'{"cells": [',
    b"\xff\xfe",
    b'{"nbformat": 4}',
    b'{"nbformat": 4, "metadata": {}, "cells": [{"cell_type": "code", "metadata": {}}]}',
    (RELEASED_DIRECTORY / UNTOUCHED_NAME).read_bytes()[:-30],
]


@pytest.fixture(autouse=True)
def runtime_directory(tmp_path_factory, monkeypatch):
    """Hide the Jupyter servers that are running on this machine."""
    directory = tmp_path_factory.mktemp("runtime")
    monkeypatch.setenv("JUPYTER_RUNTIME_DIR", str(directory))
    return directory


def add_note(notebook):
    notebook.cells.append(create_cell("A note.", "markdown"))


def edit_last_cell(notebook):
    notebook.cells[-1].source += " "


def add_output(notebook):
    cell = next(cell for cell in notebook.cells if cell.cell_type == "code")
    cell.outputs.append(nbformat.v4.new_output("stream", text="A result."))


def test_new_directory_gets_every_notebook_and_nothing_else(course_directory):
    paths = list(course_directory.iterdir())
    assert {path.name for path in paths} == {path.name for path in list_course_paths()}
    for path in paths:
        nbformat.validate(read_notebook(path))


def test_exercise_cells_cannot_be_deleted(course_directory):
    notebook = read_notebook(course_directory / LESSON_NAME)
    answer, check = (
        notebook.cells[find_cell_index(notebook, r, "9.1")] for r in ("answer", "check")
    )
    assert answer.metadata.deletable is check.metadata.deletable is False
    assert answer.metadata.get("editable", True)


def test_second_copy_writes_only_missing_files(course_directory):
    with edit_notebook(course_directory / CONTENTS_FILENAME) as notebook:
        add_note(notebook)
    (course_directory / LESSON_NAME).unlink()
    course = copy_course(course_directory)
    assert (course.written, course.notices) == ((LESSON_NAME,), [])
    assert read_sources(course_directory / CONTENTS_FILENAME).endswith("A note.")


def test_outdated_lesson_that_was_only_opened_is_replaced(released_directory, course_directory):
    path = released_directory / UNTOUCHED_NAME
    with edit_notebook(path) as notebook:
        notebook.metadata.language_info.version = "3.99"
    assert UNTOUCHED_NAME in copy_course(released_directory).written
    assert path.read_bytes() == (course_directory / UNTOUCHED_NAME).read_bytes()


@pytest.mark.parametrize("add_work", [add_note, edit_last_cell, add_output])
def test_outdated_lesson_with_work_is_kept(released_directory, add_work):
    path = released_directory / UNTOUCHED_NAME
    with edit_notebook(path) as notebook:
        add_work(notebook)
    content = path.read_bytes()
    assert copy_course(released_directory).outdated == (UNTOUCHED_NAME, LESSON_NAME)
    assert path.read_bytes() == content


def test_open_lesson_is_kept(released_directory):
    course = copy_course(released_directory, open_paths=[released_directory / UNTOUCHED_NAME])
    assert UNTOUCHED_NAME in course.outdated


def test_lesson_under_a_running_server_is_assumed_open(released_directory, runtime_directory):
    server_info = {"pid": os.getpid(), "root_dir": str(released_directory.parent)}
    (runtime_directory / "jpserver-1.json").write_text(json.dumps(server_info))
    assert UNTOUCHED_NAME in copy_course(released_directory).outdated


@pytest.mark.parametrize("content", DAMAGED_CONTENTS, ids=range(len(DAMAGED_CONTENTS)))
def test_damaged_file_is_kept_and_reported_as_damaged(tmp_path, content):
    (tmp_path / LESSON_NAME).write_bytes(content)
    course = copy_course(tmp_path)
    assert (course.damaged, course.outdated) == ((LESSON_NAME,), ())
    assert (tmp_path / LESSON_NAME).read_bytes() == content


def test_notices_fit_in_a_notification(tmp_path):
    names = tuple(sorted((path.name for path in list_course_paths()), key=len, reverse=True))
    notices = CourseCopy(tmp_path, (), outdated=names, damaged=names).notices
    assert len(notices) == 2
    assert max(map(len, notices)) <= 140


def test_solved_lesson_is_kept(tmp_path):
    shutil.copy(COURSE_DIRECTORY / LESSON_NAME, tmp_path)
    copy_course(tmp_path)
    assert (tmp_path / LESSON_NAME).read_bytes() == (COURSE_DIRECTORY / LESSON_NAME).read_bytes()


def test_nothing_is_written_through_a_link(tmp_path):
    (tmp_path / LESSON_NAME).symlink_to(tmp_path / "elsewhere")
    copy_course(tmp_path)
    assert (tmp_path / LESSON_NAME).is_symlink()
    assert not (tmp_path / "elsewhere").exists()


def test_working_directory_that_is_the_course_gets_no_nested_copy(course_directory, monkeypatch):
    for index, path in enumerate(sorted(course_directory.iterdir())):
        path.rename(path.with_stem(f"renamed {index}"))
    monkeypatch.chdir(course_directory)
    assert copy_course().directory == course_directory
    assert not (course_directory / DEFAULT_DIRECTORY).exists()


def test_downloaded_lessons_do_not_make_a_directory_the_course(tmp_path):
    shutil.copy(RELEASED_DIRECTORY / LESSON_NAME, tmp_path)
    assert find_course_directory(tmp_path) == tmp_path / DEFAULT_DIRECTORY
    copy_course(tmp_path / DEFAULT_DIRECTORY)
    shutil.copy(RELEASED_DIRECTORY / UNTOUCHED_NAME, tmp_path)
    assert find_course_directory(tmp_path) == tmp_path / DEFAULT_DIRECTORY
