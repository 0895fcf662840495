"""A read-only installation, and concurrent processes that share one numba cache."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import tdalab

N_PROCESSES = 3


@pytest.fixture(scope="module")
def curves(tmp_path_factory):
    """Return a CSV file of points, and their labels as computed in this process."""
    X, _ = tdalab.datasets.three_curves(random_state=0)
    path = tmp_path_factory.mktemp("input") / "curves.csv"
    pd.DataFrame(X, columns=["x", "y"]).to_csv(path, index=False)
    return path, tdalab.PersistenceClustering(random_state=0).fit(X).labels_.tolist()


def start_command(input_path, output_path, **environment):
    command = [sys.executable, "-m", "tdalab", "cluster", input_path, "--out", output_path]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, cwd=output_path.parent, env=os.environ | environment, **pipes)


def wait_for_labels(process):
    _, stderr = process.communicate()
    assert (process.returncode, stderr) == (0, "")
    return pd.read_csv(process.args[-1])["label"].tolist()


def test_a_read_only_install_works_even_without_a_home(curves, tmp_path):
    site, home = tmp_path / "site", tmp_path / "home"
    caches = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(tdalab.__file__).parent, site / "tdalab", ignore=caches)
    # root ignores permissions, so block each cache directory with a file of the same name.
    for directory in {path.parent for path in site.rglob("*.py")}:
        (directory / "__pycache__").touch()
    home.touch()
    before = sorted(site.rglob("*"))
    environment = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "LOCALAPPDATA"], str(home))
    environment |= {"PYTHONPATH": str(site), "NUMBA_CACHE_DIR": ""}
    location_command = [sys.executable, "-c", "import tdalab; print(tdalab.__file__)"]
    location = subprocess.check_output(
        location_command, cwd=tmp_path, env=os.environ | environment, text=True
    )
    assert Path(location.strip()).is_relative_to(site)
    assert (
        wait_for_labels(start_command(curves[0], tmp_path / "out.csv", **environment)) == curves[1]
    )
    assert sorted(site.rglob("*")) == before


def test_concurrent_processes_agree_and_leave_a_valid_cache(curves, tmp_path):
    input_path, expected = curves
    cache = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    processes = [
        start_command(input_path, tmp_path / f"{i}.csv", **cache) for i in range(N_PROCESSES)
    ]
    assert [wait_for_labels(process) for process in processes] == [expected] * N_PROCESSES
    compiled = {path: path.stat().st_mtime_ns for path in (tmp_path / "cache").rglob("*.nbc")}
    assert wait_for_labels(start_command(input_path, tmp_path / "later.csv", **cache)) == expected
    assert compiled and all(path.stat().st_mtime_ns == mtime for path, mtime in compiled.items())
