"""The server extension's routes, under a base URL like JupyterHub's."""

import shutil
import zipfile

import pytest
import requests
from hatchling.build import build_wheel
from jupyter_server.auth import Authorizer
from requests.adapters import HTTPAdapter, Retry

from scripts.lab_server import PROJECT_DIRECTORY, run_server
from tdalab.classroom import copy_course
from tdalab.classroom.copies import DEFAULT_DIRECTORY
from tdalab.classroom.lessons import CONTENTS_FILENAME, list_course_paths
from tests.classroom.notebooks import LESSON_NAME, RELEASED_DIRECTORY

EXTENSION_DIRECTORY = PROJECT_DIRECTORY / "widgets" / "labextension"
WRITE_ROUTES = [
    ("POST", "course"),
    ("PUT", "archive"),
    ("POST", f"lessons/{LESSON_NAME}/reset"),
    ("POST", f"lessons/{LESSON_NAME}/upgrade"),
]
PROGRESS_ROUTE = ("POST", f"lessons/{LESSON_NAME}/progress")
FILE_ROUTES = [*WRITE_ROUTES, ("GET", "course"), ("GET", "archive")]


class HeaderAuthorizer(Authorizer):
    """Denies writing to a request that has the header X-Read-Only."""

    def is_authorized(self, handler, user, action, resource):
        return action == "read" or "X-Read-Only" not in handler.request.headers


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    authorizer = "--ServerApp.authorizer_class=tests.classroom.test_server.HeaderAuthorizer"
    root = tmp_path_factory.mktemp("root")
    with run_server(root, "--ServerApp.base_url=/user/ada/", authorizer) as server:
        yield server


@pytest.fixture
def server(shared_server):
    yield shared_server
    for path in shared_server.root.iterdir():
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()


def send_request(server, method, route, headers=None, prefix="tdalab/", **options):
    with requests.Session() as session:
        session.trust_env = False
        # Jupyter logs its URL shortly before it listens.
        session.mount("http://", HTTPAdapter(max_retries=Retry(10, backoff_factor=0.1)))
        headers = {"Authorization": f"token {server.token}", **(headers or {})}
        return session.request(method, server.url + prefix + route, headers=headers, **options)


@pytest.mark.parametrize(("method", "route"), [*FILE_ROUTES, PROGRESS_ROUTE])
def test_unauthenticated_request_is_refused(server, method, route):
    # A matching cookie and header pass the XSRF check, so only authentication can refuse.
    headers = {"Authorization": None, "Cookie": "_xsrf=ab", "X-XSRFToken": "ab"}
    assert send_request(server, method, route, headers).status_code == 403
    assert list(server.root.iterdir()) == []


def test_read_only_user_sees_progress_but_cannot_write(server):
    headers, notebook = {"X-Read-Only": "1"}, (RELEASED_DIRECTORY / LESSON_NAME).read_bytes()
    assert {send_request(server, *route, headers).status_code for route in WRITE_ROUTES} == {403}
    assert send_request(server, "GET", "course", headers).ok
    progress = send_request(server, *PROGRESS_ROUTE, headers, data=notebook).json()
    assert progress["exercises"][0]["state"] == "right"
    assert list(server.root.iterdir()) == []


@pytest.mark.parametrize(("method", "route"), FILE_ROUTES)
def test_course_directory_that_links_out_of_the_root_is_refused(server, tmp_path, method, route):
    (server.root / DEFAULT_DIRECTORY).symlink_to(tmp_path)
    assert send_request(server, method, route).status_code == 403
    assert list(tmp_path.iterdir()) == []


def test_lesson_that_links_out_of_the_root_is_not_read(server, released_directory):
    (server.root / DEFAULT_DIRECTORY).mkdir()
    (server.root / DEFAULT_DIRECTORY / LESSON_NAME).symlink_to(released_directory / LESSON_NAME)
    lessons = send_request(server, "GET", "course").json()["lessons"]
    assert {lesson["progress"]["resume_index"] for lesson in lessons} == {None}
    assert send_request(server, "POST", f"lessons/{LESSON_NAME}/upgrade").status_code == 400


@pytest.mark.parametrize("name", ["mine.ipynb", f"..%2F{LESSON_NAME}"])
def test_only_the_names_of_lessons_are_accepted(server, name):
    assert send_request(server, "POST", f"lessons/{name}/reset").status_code == 404
    assert list(server.root.iterdir()) == []


@pytest.mark.parametrize(("method", "route"), [PROGRESS_ROUTE, ("PUT", "archive")])
def test_invalid_body_is_explained(server, method, route):
    response = send_request(server, method, route, data=b"[1]")
    assert response.status_code == 400
    assert "is not a readable" in response.json()["message"]


def test_root_that_is_the_course_gets_no_nested_copy(server):
    copy_course(server.root)
    (server.root / CONTENTS_FILENAME).rename(server.root / "index.ipynb")
    assert send_request(server, "POST", "course").json()["path"] == CONTENTS_FILENAME
    assert not (server.root / DEFAULT_DIRECTORY).exists()


def test_open_notebook_is_not_replaced(server):
    path = shutil.copytree(RELEASED_DIRECTORY, server.root / DEFAULT_DIRECTORY) / "00-tour.ipynb"
    content, params = path.read_bytes(), {"open": f"{DEFAULT_DIRECTORY}/{path.name}"}
    assert send_request(server, "POST", "course", params=params).ok
    assert (
        send_request(server, "POST", f"lessons/{path.name}/reset", params=params).status_code == 409
    )
    assert path.read_bytes() == content
    assert send_request(server, "POST", "course").ok
    assert path.read_bytes() != content


def test_browser_revalidates_the_modules_so_that_an_upgrade_takes_effect(server):
    response = send_request(server, "GET", "src/plugin.js", prefix="lab/extensions/tdalab/")
    assert response.content == (EXTENSION_DIRECTORY / "src" / "plugin.js").read_bytes()
    assert response.headers["Cache-Control"] == "no-cache"


def test_wheel_has_the_extension_and_the_lessons(tmp_path, monkeypatch):
    monkeypatch.chdir(PROJECT_DIRECTORY)
    with zipfile.ZipFile(tmp_path / build_wheel(str(tmp_path))) as wheel:
        names = {name.rpartition(".data/data/")[2] for name in wheel.namelist()}
    module_names = [path.name for path in EXTENSION_DIRECTORY.glob("src/*")]
    assert names >= {
        "etc/jupyter/jupyter_server_config.d/tdalab.json",
        "share/jupyter/labextensions/tdalab/package.json",
        *(f"share/jupyter/labextensions/tdalab/src/{name}" for name in module_names),
        *(f"tdalab/_assets/course/{path.name}" for path in list_course_paths()),
    }
