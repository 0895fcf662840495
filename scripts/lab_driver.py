"""Drive real JupyterLab in Chromium, for browser tests, the benchmark and the lessons' pictures.

with open_lab() as lab:
    lab.create_notebook()
    lab.run_code("import tdalab as td; w = td.widgets.TwoEllipses(); w").screenshot(path="w.png")
    assert lab.evaluate("w.nested") is False and not lab.errors
"""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from playwright.sync_api import ConsoleMessage, Locator, Page, Playwright, sync_playwright

from scripts.lab_server import (
    SCRIPTING_SETTINGS,
    TIMEOUT_SECONDS,
    LabServer,
    Settings,
    run_server,
)

NOTEBOOK = "jupyterapp.shell.currentWidget"
KERNEL_IDLE = f"{NOTEBOOK}?.sessionContext?.session?.kernel?.status === 'idle'"


class NoChromiumError(RuntimeError):
    """No Chromium executable was found."""


class Lab:
    """One page of a running JupyterLab. `errors` collects the page's console errors."""

    def __init__(self, page: Page, server: LabServer) -> None:
        self.page, self.server = page, server
        self.root, self.url, self.token = server.root, server.url, server.token
        self.errors: list[str] = []
        page.set_default_timeout(TIMEOUT_SECONDS * 1000)
        page.on("console", self._record_console_error)
        page.on("pageerror", lambda error: self.errors.append(error.stack or error.message))
        self.load_page()
        page.evaluate("jupyterapp.shell.collapseLeft()")

    def load_page(self) -> None:
        """Load or reload JupyterLab, and wait until it has restored its layout."""
        self.page.goto(f"{self.url}lab?token={self.token}")
        self.page.wait_for_function("window.jupyterapp")
        self.page.evaluate("async () => { await jupyterapp.restored }")
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")

    def _record_console_error(self, message: ConsoleMessage) -> None:
        if message.type == "error":
            self.errors.append(f"{message.text} ({message.location['url'][:100]})")

    def execute_command(self, name: str, **arguments: Any) -> None:
        """Execute a JupyterLab command, and wait for it to complete."""
        script = "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }"
        self.page.evaluate(script, [name, arguments])

    def open_notebook(self, path: str) -> None:
        """Open a notebook under `root`, and wait for its kernel."""
        self.execute_command("docmanager:open", path=path, kernel={"name": "python3"})
        self.page.wait_for_function(KERNEL_IDLE)

    def create_notebook(self) -> None:
        """Open an empty notebook, and wait for its kernel."""
        self.execute_command("notebook:create-new", kernelName="python3")
        self.page.wait_for_function(KERNEL_IDLE)

    def close_notebook(self) -> None:
        """Stop the kernel and close the notebook without saving it."""
        self.page.evaluate(f"""async () => {{
            const panel = {NOTEBOOK};
            await panel.sessionContext.shutdown();
            panel.dispose();
        }}""")

    def get_cell(self, index: int) -> Locator:
        """Return a cell of the current notebook; `index` -1 is the last."""
        return self.page.locator(".jp-NotebookPanel:visible .jp-Notebook .jp-Cell").nth(index)

    def run_cell(self, index: int) -> Locator:
        """Run one cell, raise if it fails, and return its output area."""
        self.page.evaluate(
            f"""index => {{
                const notebook = {NOTEBOOK}.content;
                notebook.activeCellIndex = index < 0 ? notebook.widgets.length + index : index;
                notebook.deselectAll();
            }}""",
            index,
        )
        self.execute_command("notebook:run-cell")
        outputs = self.page.evaluate(f"{NOTEBOOK}.content.activeCell.model.toJSON().outputs ?? []")
        for output in outputs:
            if output["output_type"] == "error":
                raise RuntimeError("\n".join(output["traceback"]))
        return self.get_cell(index).locator(".jp-OutputArea").first

    def run_code(self, code: str) -> Locator:
        """Append a cell, run it, and return its output area."""
        index = self.page.evaluate(
            f"""source => {{
                const notebook = {NOTEBOOK}.model.sharedModel;
                notebook.addCell({{cell_type: "code", source, metadata: {{trusted: true}}}});
                return notebook.cells.length - 1;
            }}""",
            code,
        )
        return self.run_cell(index)

    def evaluate(self, expression: str) -> Any:
        """Evaluate `expression` in the kernel, and return it through JSON; arrays become lists."""
        encoded = f"__import__('json').dumps(({expression}), default=lambda x: x.tolist()).encode()"
        reply = self.page.evaluate(
            f"""async value => {{
                const kernel = {NOTEBOOK}.sessionContext.session.kernel;
                const request = {{code: "", silent: true, user_expressions: {{value}}}};
                return (await kernel.requestExecute(request).done).content.user_expressions.value;
            }}""",
            f"{encoded}.hex()",
        )
        if reply["status"] != "ok":
            raise RuntimeError(f"{expression}: {reply['ename']}: {reply['evalue']}")
        return json.loads(bytes.fromhex(reply["data"]["text/plain"].strip("'")))

    def set_theme(self, name: str) -> None:
        """Switch to the "light" or the "dark" theme."""
        theme = f"JupyterLab {name.title()}"
        self.execute_command("apputils:change-theme", theme=theme)
        self.page.locator(f'body[data-jp-theme-name="{theme}"]').wait_for(state="attached")
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")

    def wait_for_widgets(self, area: Locator) -> Locator:
        """Wait until the tdalab widgets in `area` have no pending request; return the first."""
        widget = area.locator(".tda").first
        widget.wait_for()
        area.locator('.tda[aria-busy="true"]').first.wait_for(state="detached")
        return widget


def find_chromium(playwright: Playwright) -> str:
    """Return the path of the Chromium on PATH, else of Playwright's own."""
    names = ("chromium", "chromium-browser", "google-chrome", playwright.chromium.executable_path)
    for name in names:
        if path := shutil.which(name):
            return path
    raise NoChromiumError("needs Chromium: put it on PATH, or run `playwright install chromium`")


@contextmanager
def open_lab(
    root: Path | None = None,
    *options: str,
    settings: Settings = SCRIPTING_SETTINGS,
    **page_options: Any,
) -> Iterator[Lab]:
    """Start a server on `root` (by default an empty directory), and open it in Chromium.

    `options` are passed to ``jupyter lab``, and `page_options` to Playwright's ``new_context``.
    With ``settings={}``, JupyterLab keeps its default settings.
    """
    with ExitStack() as stack:
        playwright = stack.enter_context(sync_playwright())
        executable = find_chromium(playwright)
        root = root or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        server = stack.enter_context(run_server(root, *options, settings=settings))
        browser = playwright.chromium.launch(executable_path=executable, args=["--disable-gpu"])
        stack.callback(browser.close)
        page_options.setdefault("viewport", {"width": 1100, "height": 1000})
        yield Lab(browser.new_context(**page_options).new_page(), server)
