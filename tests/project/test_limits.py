"""Refusals come before the memory is allocated, and long work can be interrupted."""

import os
import subprocess
import sys

import numpy as np
import pytest

import tdalab as td
from tdalab._utils import parallel, progress

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's resource limits")

REFUSALS = """
import resource, numpy as np, pytest, gudhi, torch, tdalab as td
from tdalab import PersistenceClustering as Model
X = np.random.default_rng(0).random((100_000, 2))
balls = lambda count: td.PowerFunction(X[:count], np.zeros(count))
huge = np.broadcast_to(np.float32(0), (50_000, 50_000))
td.dtm(X, 2), td.sinkhorn([[0, 1]], [[0, 2]])
with open("/proc/self/statm") as status:
    used = int(status.read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**30, used + 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (90, 90))
for call in [
    lambda: balls(100_000).merge_matrix(),
    lambda: td.merge_components(huge),
    lambda: Model(metric="precomputed").fit(huge),
    lambda: Model("tomato", radius=1).fit(X),
    lambda: td.dtm(X, 50_000),
    lambda: td.fit_plm(np.eye(1000), 3, 3),
    lambda: td.power.cech_complex(balls(1000)),
    lambda: td.power.rips_complex(balls(200), max_dimension=6),
    lambda: td.sinkhorn([[0, 1]], [[0, 2]], grid=100_000),
]:
    with pytest.raises(ValueError, match="limit|from 2 to"):
        call()
print("refused")
"""

INTERRUPT = """
import os, signal, threading, numpy as np, tdalab as td
from tdalab._utils import parallel
signal.signal(signal.SIGINT, signal.default_int_handler)
done = []
def process_block(block):
    done.append(block)
    if len(done) == 5:
        os.kill(os.getpid(), signal.SIGINT)
    threading.Event().wait(0.02)
try:
    parallel.run_in_blocks(process_block, 2000, parallel.OPERATIONS_PER_BLOCK, "")
except KeyboardInterrupt:
    print(len(done) < 1000, threading.active_count(), td.dtm([0, 2], 2).round(2))
"""


def run_program(program):
    environment = {**os.environ, "OMP_NUM_THREADS": "2"}
    return subprocess.check_output([sys.executable, "-c", program], text=True, env=environment)


@linux_only
def test_input_past_a_limit_is_refused_under_a_cap_on_memory_and_time():
    assert run_program(REFUSALS).strip() == "refused"


@linux_only
def test_an_interrupt_cancels_the_pending_blocks_and_leaves_the_process_usable():
    assert run_program(INTERRUPT).strip() == "True 1 [1.41 1.41]"


def test_threads_change_no_result(monkeypatch):
    X = td.datasets.three_curves(20_000, 5000, random_state=0)[0]
    monkeypatch.setattr(parallel, "OPERATIONS_PER_BLOCK", 1e6)
    models = []
    for count in (1, 4):
        monkeypatch.setattr(parallel, "get_thread_count", lambda count=count: count)
        models.append(td.PersistenceClustering("power", 3, outlier_fraction=0.2).fit(X))
    np.testing.assert_array_equal(models[0].diagram_, models[1].diagram_)
    np.testing.assert_array_equal(models[0].labels_, models[1].labels_)


@pytest.mark.parametrize(("delay_seconds", "is_shown"), [(1e6, False), (-1, True)])
def test_only_long_work_shows_a_bar_in_a_terminal(monkeypatch, capsys, delay_seconds, is_shown):
    monkeypatch.setattr(progress, "DELAY_SECONDS", delay_seconds)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert list(progress.track_progress(range(3), "Counting", 3)) == [0, 1, 2]
    assert ("Counting" in capsys.readouterr().err) == is_shown
