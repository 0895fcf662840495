"""The course panel in JupyterLab, on default settings and under a base URL like JupyterHub's."""

import shutil
import zipfile

import pytest
from nbformat import from_dict
from playwright.sync_api import expect

from scripts.lab_driver import KERNEL_IDLE, NOTEBOOK, Lab
from scripts.lab_server import run_server
from tdalab.classroom import copy_course
from tdalab.classroom.copies import DEFAULT_DIRECTORY, is_untouched
from tdalab.classroom.lessons import CONTENTS_FILENAME, list_course_paths, read_notebook
from tests.classroom.notebooks import (
    LESSON_NAME,
    RELEASED_DIRECTORY,
    RELEASED_EDITS,
    RELEASED_STATES,
    RIGHT_ANSWER,
    STUB,
    create_cell,
    edit_notebook,
    read_sources,
)
from tests.classroom.panel_driver import VIEWPORT, Panel

pytestmark = pytest.mark.browser

LESSON_PATH = f"{DEFAULT_DIRECTORY}/{LESSON_NAME}"
CLOSE_ALL = """async () => {
    for (const widget of [...jupyterapp.shell.widgets("main")]) widget.context && widget.dispose();
    await jupyterapp.serviceManager.sessions.shutdownAll();
}"""
COMPUTE_CONTRAST = """element => {
    const parse = color => color.match(/[\\d.]+/g).map(Number);
    const getLuminance = rgb => [0.2126, 0.7152, 0.0722].reduce(
        (sum, weight, i) => sum + weight * ((rgb[i] / 255 + 0.055) / 1.055) ** 2.4, 0.05);
    let parent = element;
    while (parse(getComputedStyle(parent).backgroundColor)[3] === 0) parent = parent.parentElement;
    const background = parse(getComputedStyle(parent).backgroundColor);
    const [red, green, blue, alpha = 1] = parse(getComputedStyle(element).color);
    const color = [red, green, blue].map((value, i) => alpha * value + (1 - alpha) * background[i]);
    const ratio = getLuminance(color) / getLuminance(background);
    return Math.max(ratio, 1 / ratio);
}"""


@pytest.fixture(scope="module")
def shared_lab(browser, tmp_path_factory):
    with run_server(tmp_path_factory.mktemp("root"), "--ServerApp.base_url=/user/ada/") as server:
        lab = Lab(browser.new_context(viewport=VIEWPORT).new_page(), server)
        lab.page.get_by_role("button", name="No", exact=True).click()  # JupyterLab offers news.
        yield lab


@pytest.fixture
def lab(shared_lab):
    """The server's root is empty at the start of each test, and an uncaught error fails it."""
    shared_lab.errors.clear()
    yield shared_lab
    errors = [error for error in shared_lab.errors if "/tdalab/src/" in error]
    shared_lab.page.evaluate(CLOSE_ALL)
    shared_lab.page.evaluate("jupyterapp.shell.collapseLeft()")
    for path in shared_lab.root.iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert errors == []


@pytest.fixture
def directory(lab):
    return lab.root / DEFAULT_DIRECTORY


@pytest.fixture
def panel(lab):
    return Panel(lab.page)


def replace_in_active_cell(lab, old, new):
    lab.page.evaluate(
        f"""([old, replacement]) => {{
            const cell = {NOTEBOOK}.content.activeCell.model.sharedModel;
            cell.setSource(cell.getSource().replace(old, replacement));
        }}""",
        [old, new],
    )


def wait_for_active_cell(lab, text):
    cell = lab.page.locator(".jp-NotebookPanel:visible .jp-Cell.jp-mod-active", has_text=text)
    expect(cell).to_be_in_viewport()


def open_and_answer(lab, panel, directory):
    """Leave an unsaved answer to exercise 9.1 in an open notebook."""
    copy_course(directory)
    panel.show()
    panel.expand_lesson(LESSON_NAME)
    panel.get_exercise("9.1").click()
    wait_for_active_cell(lab, "def diagonal_costs")
    lab.page.wait_for_function(f"{NOTEBOOK}.content.widgets.some(c => c.model.executionCount)")
    replace_in_active_cell(lab, STUB, RIGHT_ANSWER)
    panel.expect_states(9, ["edited", "blank"])


def test_launcher_card_and_palette_open_the_contents(lab, panel, directory):
    contents_link = lab.page.get_by_role("link", name="lesson 0").first
    lab.page.locator(".jp-LauncherCard", has_text="TDA course").click()
    contents_link.wait_for()
    expect(panel.root.locator("details")).to_have_count(len(list_course_paths()))
    expect(panel.get_button("Start the course")).to_be_visible()
    assert len(list(directory.glob("*.ipynb"))) == len(list_course_paths())

    lab.page.wait_for_function(KERNEL_IDLE)
    lab.page.evaluate(CLOSE_ALL)
    shutil.copy(RELEASED_DIRECTORY / LESSON_NAME, directory)
    lab.execute_command("apputils:activate-command-palette")
    lab.page.locator(".lm-CommandPalette-input:visible").fill("TDA course")
    lab.page.locator(".lm-CommandPalette-item", has_text="Open the TDA course").click()
    contents_link.wait_for()
    lab.page.get_by_text("click Update in the TDA course panel.").wait_for()
    lab.page.get_by_title("Hide notification").click()


def test_states_follow_check_and_keyboard_opens_an_exercise(lab, panel, directory):
    copy_course(directory)
    panel.show()
    expect(panel.get_button("Start the course")).to_be_focused()
    lesson = panel.root.locator(f'[data-lesson="{LESSON_NAME}"]')
    lesson.evaluate("details => { details.open = false }")
    for _ in range(100):
        lab.page.keyboard.press("Tab")
        if lesson.locator("summary:focus").count():
            break
    for key in ("Enter", "Tab", "Space"):
        lab.page.keyboard.press(key)
    wait_for_active_cell(lab, "def diagonal_costs")
    lab.page.wait_for_function(f"{NOTEBOOK}.content.widgets.some(c => c.model.executionCount)")

    answer_index = lab.page.evaluate(f"{NOTEBOOK}.content.activeCellIndex")
    attempts = [
        (STUB, "return diagram[:, 1]", "wrong"),
        ("return diagram[:, 1]", RIGHT_ANSWER, "right"),
    ]
    for old, new, state in attempts:
        lab.page.evaluate(f"{NOTEBOOK}.content.activeCellIndex = {answer_index}")
        replace_in_active_cell(lab, old, new)
        lab.execute_command("notebook:run-cell-and-select-next")
        lab.execute_command("notebook:run-cell")
        panel.expect_states(9, [state, "blank"])
    expect(lesson.locator("summary")).to_contain_text("1/5")
    expect(panel.get_exercise("9.1")).to_have_accessible_name(
        "Exercise 9.1 (warm-up): the price of vanishing, solved"
    )


def test_released_copy_shows_progress_resumes_and_upgrades(lab, panel, directory):
    shutil.copytree(RELEASED_DIRECTORY, directory)
    panel.show()
    panel.expect_states(9, RELEASED_STATES)

    panel.get_button("Resume lesson 9").click()
    expect(panel.message).to_have_text("Resumed lesson 9.")
    wait_for_active_cell(lab, "def wasserstein_2")
    panel.expect_states(9, RELEASED_STATES)
    assert lab.evaluate("a[2]") == [6.0, 7.25]
    widget_index = lab.page.evaluate(
        f"""{NOTEBOOK}.content.widgets.findIndex(
            cell => cell.model.sharedModel.getSource().startsWith("td.widgets.Matching"))"""
    )
    lab.page.evaluate(f"{NOTEBOOK}.content.scrollToItem({widget_index}, 'start')")
    widget = lab.page.locator(".tda").first
    expect(widget).to_have_attribute("aria-busy", "false")
    text = widget.inner_text()
    widget.get_by_role("slider").first.press("End")
    expect(widget).not_to_have_text(text, use_inner_text=True)
    expect(widget).to_have_attribute("aria-busy", "false")

    panel.get_button("Update lesson 9").click()
    panel.click_dialog_button("Update")
    expect(panel.message).to_contain_text("Updated lesson 9. Your old file is 09-")
    expect(panel.get_button("Update lesson 9")).to_be_hidden()
    panel.expect_states(9, RELEASED_STATES)
    lab.page.wait_for_function(KERNEL_IDLE)
    [backup_path] = directory.glob("*.backup-*")
    open_sources = lab.page.evaluate(f"{NOTEBOOK}.model.toString()")
    for edit in RELEASED_EDITS:
        assert edit in read_sources(backup_path)
        assert edit in open_sources


def test_reset_keeps_unsaved_work_and_refuses_while_another_tab_has_it(lab, panel, directory):
    open_and_answer(lab, panel, directory)
    panel.get_button("Reset lesson 9").click()
    panel.click_dialog_button("Cancel")
    assert lab.page.evaluate(f"{NOTEBOOK}.model.dirty")

    # A second connection to the kernel is all that the server can see of another tab.
    lab.page.evaluate(f"void (window.other = {NOTEBOOK}.sessionContext.session.kernel.clone())")
    lab.page.wait_for_function("other.connectionStatus === 'connected'")
    panel.get_button("Reset lesson 9").click()
    panel.click_dialog_button("Reset")
    expect(panel.dialog).to_contain_text("is open in another browser tab")
    panel.dialog.locator(".jp-Dialog-button").click()
    assert RIGHT_ANSWER in read_sources(directory / LESSON_NAME)
    lab.page.wait_for_function(KERNEL_IDLE)
    lab.page.evaluate("window.other.dispose()")

    lab.page.evaluate(f"void {NOTEBOOK}.model.cells.get(0).sharedModel.setSource('unsaved note')")
    panel.get_button("Reset lesson 9").click()
    panel.click_dialog_button("Reset")
    expect(panel.message).to_contain_text("Reset lesson 9.")
    panel.expect_states(9, ["blank"])
    [backup_path] = directory.glob("*.backup-*")
    assert RIGHT_ANSWER in read_sources(backup_path)
    assert "unsaved note" in read_sources(backup_path)

    lab.page.wait_for_function(KERNEL_IDLE)
    assert not lab.evaluate("'np' in dir()")
    lab.execute_command("docmanager:save")
    assert is_untouched(read_notebook(directory / LESSON_NAME))


def test_download_includes_unsaved_work_and_restores_over_an_open_blank_lesson(
    lab, panel, directory, tmp_path
):
    open_and_answer(lab, panel, directory)
    (directory / "my data.csv").write_text("x,y")
    with lab.page.expect_download() as download:
        panel.get_button("Download").click()
    archive_path = tmp_path / download.value.suggested_filename
    download.value.save_as(archive_path)
    assert {LESSON_NAME, "my data.csv"} <= set(zipfile.ZipFile(archive_path).namelist())

    lab.page.evaluate(CLOSE_ALL)
    shutil.rmtree(directory)
    copy_course(directory)
    lab.open_notebook(LESSON_PATH)
    panel.expect_states(9, ["blank"])
    panel.restore_archive(archive_path)
    expect(panel.message).to_have_text("Restored 2 files.")
    panel.expect_states(9, ["edited"])
    lab.page.wait_for_function(KERNEL_IDLE)
    assert RIGHT_ANSWER in lab.page.evaluate(f"{NOTEBOOK}.model.toString()")
    assert (directory / "my data.csv").read_text() == "x,y"


def test_damaged_file_is_named_and_can_be_reset(lab, panel, directory):
    copy_course(directory)
    (directory / LESSON_NAME).write_text('{"cells": [')
    panel.show()
    expect(panel.expand_lesson(LESSON_NAME)).to_contain_text("This file cannot be read.")
    panel.get_button("Reset lesson 9").click()
    panel.click_dialog_button("Reset")
    expect(panel.get_button("Open lesson 9")).to_be_visible()
    assert [path.read_text() for path in directory.glob("*.backup-*")] == ['{"cells": [']


def test_failures_are_explained_in_a_dialog(lab, panel, directory):
    directory.write_text("not a directory")
    lab.page.evaluate("void jupyterapp.commands.execute('tdalab:open-course')")
    expect(panel.dialog).to_contain_text(f"Cannot read or write {DEFAULT_DIRECTORY}")
    panel.dialog.locator(".jp-Dialog-button").click()
    panel.restore_archive(directory)
    expect(panel.dialog).to_contain_text("not a readable zip archive")
    panel.dialog.locator(".jp-Dialog-button").click()


@pytest.mark.parametrize("theme", ["dark", "light"])
def test_text_is_readable_and_fits_in_each_theme(lab, panel, directory, theme):
    shutil.copytree(RELEASED_DIRECTORY, directory)
    lab.set_theme(theme)
    panel.show()
    panel.expand_lesson(LESSON_NAME)
    panel.expect_states(9, RELEASED_STATES)
    elements = panel.root.locator("h2, button, .tdalab-course-label, .tdalab-course-badge").filter(
        visible=True
    )
    assert min(element.evaluate(COMPUTE_CONTRAST) for element in elements.all()) >= 4.5
    for name in ("Resume lesson 9", "Download", "Restore…"):
        expect(panel.get_button(name)).to_be_in_viewport(ratio=1)
    assert panel.root.locator(".tdalab-course-list").evaluate("e => e.scrollWidth <= e.clientWidth")


def test_resume_skips_an_interrupted_cell_and_continues_after_an_error(lab, panel, directory):
    copy_course(directory)
    interrupt = {
        "output_type": "error",
        "ename": "KeyboardInterrupt",
        "evalue": "",
        "traceback": [],
    }
    with edit_notebook(directory / LESSON_NAME) as notebook:
        notebook.cells[:0] = [
            create_cell("while True: pass", execution_count=1, outputs=[from_dict(interrupt)]),
            create_cell("1 / 0", execution_count=2),
            create_cell("never_run = True"),
            create_cell("resumed = True", execution_count=3),
        ]
    panel.show()
    panel.expand_lesson(LESSON_NAME).get_by_role("button", name="Resume lesson 9").click()
    expect(panel.message).to_have_text("Resumed lesson 9. 1 cell raised an error.")
    assert lab.evaluate("[resumed, 'never_run' in dir()]") == [True, False]


def test_page_that_starts_on_the_contents_shows_the_panel(lab, directory):
    copy_course(directory)
    with lab.page.context.new_page() as page:
        page.goto(f"{lab.url}lab/workspaces/new/tree/{DEFAULT_DIRECTORY}/{CONTENTS_FILENAME}")
        expect(Panel(page).get_button("Start the course")).to_be_visible()
        expect(page.locator(".jp-NotebookPanel:focus-within")).to_be_visible()
