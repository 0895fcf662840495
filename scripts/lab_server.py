"""Run a Jupyter server that serves this checkout and ignores the user's own Jupyter files."""

import json
import os
import secrets
import subprocess
import sys
import tempfile
import time
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

type Application = Literal["jupyterlab", "notebook"]
type Settings = Mapping[str, Mapping[str, object]]

TIMEOUT_SECONDS = 180
PROJECT_DIRECTORY = Path(__file__).parents[1]
SERVER_OPTIONS = ("--no-browser", "--allow-root", "--ip=127.0.0.1")
APPLICATION_OPTIONS = {
    "jupyterlab": (
        "--LabApp.expose_app_in_browser=True",
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ),
    "notebook": ("--JupyterNotebookApp.expose_app_in_browser=True",),
}
DEFAULT_SETTINGS: Settings = {}
# Every cell stays in the DOM, and nothing is written or shown unless a script asks for it.
SCRIPTING_SETTINGS: Settings = {
    "notebook-extension/tracker": {"windowingMode": "none"},
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "docmanager-extension/plugin": {"autosave": False},
}


class LabServer:
    """A Jupyter server on 127.0.0.1. Its `url` and `token` stay the same across restarts."""

    def __init__(self, root: Path, home: Path, arguments: Sequence[str]) -> None:
        self.root, self.home, self.arguments = root, home, arguments
        self.token = secrets.token_hex(16)
        self.environment = {**make_isolated_environment(home), "JUPYTER_TOKEN": self.token}
        self.url, self.port = "", 0

    def start(self) -> None:
        """Start the process, and wait until it has bound its port."""
        command = [sys.executable, "-m", *self.arguments, f"--port={self.port}", str(self.root)]
        with (self.home / "log").open("w") as log:
            self.process = subprocess.Popen(command, env=self.environment, stdout=log, stderr=log)
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while "is running at" not in self.read_log():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                raise RuntimeError(f"The Jupyter server did not start:\n{self.read_log()}")
            time.sleep(0.1)
        info = json.loads(next(self.home.glob("runtime/jpserver-*.json")).read_text())
        self.url, self.port = info["url"], info["port"]

    def stop(self) -> None:
        """Stop the process and its kernels."""
        self.process.terminate()
        self.process.wait()

    def restart(self) -> None:
        """Stop the server, and start it again at the same URL."""
        self.stop()
        self.start()

    def read_log(self) -> str:
        """Return the output of the process since its last start."""
        return (self.home / "log").read_text()


def make_isolated_environment(home: Path) -> dict[str, str]:
    """Return environment variables that put all of Jupyter's user directories under `home`.

    The checkout's extension is copied there, where it takes precedence over an installed one.
    """
    project = tomllib.loads((PROJECT_DIRECTORY / "pyproject.toml").read_text("utf-8"))
    shared_data = project["tool"]["hatch"]["build"]["targets"]["wheel"]["shared-data"]
    for source, target in shared_data.items():
        (home / target).parent.mkdir(parents=True, exist_ok=True)
        (PROJECT_DIRECTORY / source).copy(home / target)
    directories = {
        "JUPYTER_CONFIG_DIR": "etc/jupyter",
        "JUPYTER_DATA_DIR": "share/jupyter",
        "JUPYTER_RUNTIME_DIR": "runtime",
        "JUPYTERLAB_SETTINGS_DIR": "settings",
        "JUPYTERLAB_WORKSPACES_DIR": "workspaces",
        "IPYTHONDIR": "ipython",
    }
    python_path = filter(None, [str(PROJECT_DIRECTORY), os.environ.get("PYTHONPATH")])
    return {
        **os.environ,
        **{name: str(home / directory) for name, directory in directories.items()},
        "JUPYTER_PREFER_ENV_PATH": "0",
        "PYTHONPATH": os.pathsep.join(python_path),
    }


@contextmanager
def run_server(
    root: Path,
    *options: str,
    application: Application = "jupyterlab",
    settings: Settings = DEFAULT_SETTINGS,
) -> Iterator[LabServer]:
    """Serve `root` on a free port, with command-line `options` and JupyterLab user `settings`."""
    with tempfile.TemporaryDirectory() as home:
        for plugin, values in settings.items():
            path = Path(home, "settings", "@jupyterlab", f"{plugin}.jupyterlab-settings")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(values))
        arguments = [application, *SERVER_OPTIONS, *APPLICATION_OPTIONS[application], *options]
        server = LabServer(root, Path(home), arguments)
        server.start()
        try:
            yield server
        finally:
            server.stop()
