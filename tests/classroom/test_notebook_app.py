"""The extension in Jupyter Notebook 7, which shows each document in its own browser tab."""

import pytest
from playwright.sync_api import expect

from scripts.lab_driver import KERNEL_IDLE, NOTEBOOK
from scripts.lab_server import TIMEOUT_SECONDS, run_server
from tdalab.classroom import copy_course
from tdalab.classroom.lessons import CONTENTS_FILENAME
from tests.classroom.notebooks import LESSON_NAME, edit_notebook, read_sources, set_answer
from tests.classroom.panel_driver import VIEWPORT, Panel

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    root = copy_course(tmp_path_factory.mktemp("root")).directory
    (root / "notes.txt").touch()
    with run_server(root, application="notebook") as server:
        yield server


@pytest.fixture
def context(browser):
    with browser.new_context(viewport=VIEWPORT) as context:
        context.set_default_timeout(TIMEOUT_SECONDS * 1000)
        yield context


def open_page(context, server, route):
    page = context.new_page()
    page.goto(f"{server.url}{route}?token={server.token}")
    page.wait_for_function("window.jupyterapp?.commands.hasCommand('tdalab:open-course')")
    page.evaluate("async () => { await jupyterapp.restored }")
    return page


@pytest.mark.parametrize("route", ["notebooks/00-tour.ipynb", "edit/notes.txt"])
def test_course_opens_from_a_document_page(context, server, route):
    page = open_page(context, server, route)
    with context.expect_page() as new_page:
        page.evaluate("jupyterapp.commands.execute('tdalab:open-course')")
    assert new_page.value.url.endswith(f"/notebooks/{CONTENTS_FILENAME}")
    expect(Panel(page).root).to_be_visible()


def test_exercise_opens_in_a_new_tab_where_its_lesson_can_be_reset(context, server):
    with edit_notebook(server.root / LESSON_NAME) as notebook:
        set_answer(notebook, "9.2", "return 'mine'")
    panel = Panel(open_page(context, server, "tree"))
    panel.show()
    panel.expand_lesson(LESSON_NAME)
    with context.expect_page() as new_page:
        panel.get_exercise("9.2").click()
    page = new_page.value
    expect(page.locator(".jp-Cell.jp-mod-active", has_text="return 'mine'")).to_be_in_viewport()
    page.wait_for_function(f"{NOTEBOOK}.content.widgets.some(cell => cell.model.executionCount)")

    panel = Panel(page)
    panel.show()
    panel.expand_lesson(LESSON_NAME)
    panel.get_button("Reset lesson 9").click()
    panel.click_dialog_button("Reset")
    expect(panel.message).to_contain_text("Reset lesson 9.")
    page.wait_for_function(KERNEL_IDLE)
    assert "return 'mine'" not in page.evaluate(f"{NOTEBOOK}.model.toString()")
    assert "return 'mine'" in read_sources(next(server.root.glob("*.backup-*")))
    assert len(context.pages) == 2
