"""Use the course panel in a browser page."""

from playwright.sync_api import expect

from scripts.lab_server import TIMEOUT_SECONDS

expect.set_options(timeout=TIMEOUT_SECONDS * 1000)

VIEWPORT = {"width": 1280, "height": 720}


class Panel:
    def __init__(self, page):
        self.page = page
        self.root = page.get_by_role("region", name="TDA course")
        self.message = self.root.get_by_role("status")
        self.dialog = page.locator(".jp-Dialog")

    def show(self):
        self.page.evaluate("jupyterapp.commands.execute('tdalab:show-panel')")
        self.root.locator("details").first.wait_for()

    def get_button(self, name):
        return self.root.get_by_role("button", name=name, exact=True).first

    def get_exercise(self, number):
        return self.root.locator(f'[data-exercise="{number}"]')

    def expand_lesson(self, name):
        lesson = self.root.locator(f'[data-lesson="{name}"]')
        if lesson.get_attribute("open") is None:
            lesson.locator("summary").click()
        return lesson

    def click_dialog_button(self, name):
        self.dialog.get_by_role("button", name=name, exact=True).click()

    def restore_archive(self, path):
        with self.page.expect_file_chooser() as chooser:
            self.get_button("Restore…").click()
        chooser.value.set_files(path)

    def expect_states(self, lesson_number, states):
        for index, state in enumerate(states, start=1):
            exercise = self.get_exercise(f"{lesson_number}.{index}")
            expect(exercise).to_have_attribute("data-state", state)
