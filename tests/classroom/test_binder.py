import json
import re
import tomllib

import pytest
from playwright.sync_api import expect

from scripts.lab_driver import Lab
from scripts.lab_server import PROJECT_DIRECTORY, run_server
from tdalab.classroom import copy_course
from tdalab.classroom.copies import DEFAULT_DIRECTORY
from tdalab.classroom.lessons import list_lesson_paths
from tests.classroom.panel_driver import VIEWPORT, Panel

BINDER_DIRECTORY = PROJECT_DIRECTORY / "binder"


def test_environment_has_the_required_python_and_torch():
    project = tomllib.loads((PROJECT_DIRECTORY / "pyproject.toml").read_text("utf-8"))["project"]
    packages = re.findall(r"- (\S+)", (BINDER_DIRECTORY / "environment.yml").read_text())
    assert f"python={(PROJECT_DIRECTORY / '.python-version').read_text().strip()}" in packages
    assert packages[-1].replace("pytorch-cpu", "torch") in project["dependencies"]


def test_workspace_opens_the_first_student_copy():
    state = json.loads((BINDER_DIRECTORY / "workspace.json").read_text())["data"]
    current = state[state["layout-restorer:data"]["main"]["current"]]
    assert current["data"]["path"] == f"{DEFAULT_DIRECTORY}/{list_lesson_paths()[0].name}"


@pytest.mark.browser
def test_learner_is_warned_at_the_start_and_before_an_idle_session_ends(
    browser, tmp_path, monkeypatch
):
    monkeypatch.setenv("BINDER_REPO_URL", "course")
    copy_course(tmp_path / DEFAULT_DIRECTORY)
    with run_server(tmp_path) as server, browser.new_context(viewport=VIEWPORT) as context:
        context.clock.install()
        page = Lab(context.new_page(), server).page
        expect(page.locator(".jp-Notification-Toast-warning")).to_contain_text(
            "before every break."
        )
        panel = Panel(page)
        panel.show()
        expect(panel.root.get_by_text("Binder deletes your work")).to_be_in_viewport(ratio=1)

        context.clock.fast_forward("05:01")
        warning = page.locator(".jp-Notification-Toast-warning", has_text="soon delete your work")
        with page.expect_download() as download:
            warning.get_by_role("button", name="Download my work").click()
        assert download.value.suggested_filename.endswith(".zip")
