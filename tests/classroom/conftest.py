import shutil

import pytest
from playwright.sync_api import sync_playwright

from scripts.lab_driver import find_chromium
from tdalab.classroom import copy_course
from tdalab.classroom.lessons import list_lesson_paths
from tests.chromium import skip_without_chromium
from tests.classroom.notebooks import RELEASED_DIRECTORY


@pytest.fixture(params=list_lesson_paths(), ids=lambda path: path.stem)
def lesson(request):
    """The path of each solved lesson in turn."""
    return request.param


@pytest.fixture
def course_directory(tmp_path):
    """A blank student copy of the course."""
    return copy_course(tmp_path / "my course" / "é").directory


@pytest.fixture
def released_directory(tmp_path):
    """A directory with the notebooks that version 0.1.0 wrote."""
    return shutil.copytree(RELEASED_DIRECTORY, tmp_path / "released").resolve()


# Playwright occupies the thread's event loop, so it must stop at the end of each module.
@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        with skip_without_chromium():
            executable = find_chromium(playwright)
        with playwright.chromium.launch(executable_path=executable, args=["--disable-gpu"]) as app:
            yield app
