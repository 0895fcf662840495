"""Compiled functions work with a damaged cache, and as plain Python."""

import importlib
import os
import subprocess
import sys

import pytest
from numba.core.caching import IndexDataCacheFile

SOURCE = "from tdalab._utils.jit import jit\n@jit\ndef add_one(x):\n    return x + 1\n"

WITHOUT_JIT = """
import numpy as np, pytest, tdalab as td
from tests.diagrams.oracles import sample_equal_births, sample_uniform, solve_by_assignment
rng = np.random.default_rng(0)
for sample, size, order, ground in [
    (sample_uniform, 20, 2, 2),
    (sample_uniform, 130, 1, np.inf),
    (sample_uniform, 10, 3.5, 1.7),
    (sample_uniform, 20, np.inf, 2),
    (sample_equal_births, 60, 2, 2),
]:
    a, b = sample(rng, size), sample(rng, size)
    expected = solve_by_assignment(a, b, order, ground)
    assert td.wasserstein(a, b, order, ground) == pytest.approx(expected)
assert td.wasserstein([(0, 1e99), (1, 2)], [(0, 1e99), (1, 2.25)], 100) == pytest.approx(0.25)
assert td.barycenter([[(0, 8)], [(0, 9)], [(0, 10)]]).points.tolist() == [[0, 9]]
"""


@pytest.fixture
def import_function(tmp_path, monkeypatch):
    (tmp_path / "cached_module.py").write_text(SOURCE)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))

    def import_again():
        sys.modules.pop("cached_module", None)
        return importlib.import_module("cached_module").add_one

    yield import_again
    del sys.modules["cached_module"]


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize("size", [0, 40])
def test_a_truncated_cache_file_is_rebuilt(import_function, tmp_path, pattern, size):
    assert import_function()(1) == 2
    (path,) = tmp_path.rglob(pattern)
    os.truncate(path, size)
    assert import_function()(1) == 2
    function = import_function()
    assert (function(1), sum(function.stats.cache_hits.values())) == (2, 1)


def test_a_full_disk_only_disables_the_cache(import_function, tmp_path, monkeypatch):
    def raise_quota_error(*_):
        raise OSError("Disk quota exceeded")

    monkeypatch.setattr(IndexDataCacheFile, "_open_for_write", raise_quota_error)
    assert import_function()(1) == 2
    assert not list(tmp_path.rglob("*.nbi"))


def test_distances_and_means_run_with_jit_disabled(request):
    command = [sys.executable, "-W", "error::RuntimeWarning", "-c", WITHOUT_JIT]
    environment = {**os.environ, "NUMBA_DISABLE_JIT": "1"}
    subprocess.run(command, env=environment, cwd=request.config.rootpath, check=True)
