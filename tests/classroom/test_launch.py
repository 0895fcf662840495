import re
import shutil
import subprocess
import sys

import pytest
import requests
from requests.adapters import HTTPAdapter, Retry

from scripts.lab_server import PROJECT_DIRECTORY, make_isolated_environment


def test_printed_url_opens_the_contents(tmp_path):
    # The second option repeats one that launch sets itself.
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"]
    with subprocess.Popen(
        [sys.executable, "-m", "tdalab", "lab", *options],
        cwd=tmp_path,
        env=make_isolated_environment(tmp_path / "home"),
        stderr=subprocess.PIPE,
        text=True,
    ) as server:
        try:
            pattern = re.compile(r"(http://127.0.0.1:\d+/)\S+token=\w+")
            match = next(filter(None, map(pattern.search, server.stderr)))
            session = requests.Session()
            session.trust_env = False
            # Jupyter logs its URL shortly before it listens.
            session.mount("http://", HTTPAdapter(max_retries=Retry(10, backoff_factor=0.1)))
            assert "/lab/tree/contents.ipynb" in session.get(match[0]).url
            contents = session.get(f"{match[1]}api/contents/contents.ipynb")
            assert "Topological data analysis" in contents.text
        finally:
            server.terminate()
    assert (tmp_path / "tdalab-course" / "contents.ipynb").is_file()


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
def test_commonjs_scripts_run_under_the_project_directory(tmp_path):
    """At start-up, JupyterLab runs its yarn.js from .venv, where our package.json governs it."""
    shutil.copy(PROJECT_DIRECTORY / "package.json", tmp_path)
    script = tmp_path / ".venv" / "yarn.js"
    script.parent.mkdir()
    script.write_text('console.log(require("util").format("%d", 1))')
    assert subprocess.check_output(["node", script], text=True).strip() == "1"
