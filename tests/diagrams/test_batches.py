import signal
import threading
import time

import joblib
import numpy as np
import pytest

import tdalab as td
from tdalab._utils.parallel import CANCEL_FLAG
from tdalab.diagrams import _batches, distances
from tests.diagrams.oracles import sample_uniform


@pytest.fixture(autouse=True)
def use_small_tasks(monkeypatch):
    monkeypatch.setattr(_batches, "_POINTS_PER_TASK", 700)


@pytest.fixture
def diagrams():
    rng = np.random.default_rng(0)
    return [sample_uniform(rng, rng.integers(0, 30)) * (1 + i % 2) for i in range(24)]


@pytest.mark.parametrize("metric", [{}, {"order": 1, "ground": np.inf}, {"order": np.inf}])
@pytest.mark.parametrize("n_jobs", [None, 1, 3])
def test_the_matrix_holds_each_pairs_distance(diagrams, metric, n_jobs):
    for i in range(0, 24, 3):
        diagrams[i] = np.r_[diagrams[i], [(i, np.inf)] * (1 + i % 2)]
    expected = np.array([[td.wasserstein(a, b, **metric) for b in diagrams] for a in diagrams])
    matrix = td.pairwise_distances(diagrams, n_jobs=n_jobs, **metric)
    assert np.array_equal(matrix, matrix.T)
    np.testing.assert_allclose(matrix, expected, rtol=1e-12)
    block = td.pairwise_distances(diagrams[:5], diagrams[1:], n_jobs, **metric)
    np.testing.assert_allclose(block, expected[:5, 1:], rtol=1e-12)


def test_few_or_empty_diagrams():
    assert td.pairwise_distances([]).shape == (0, 0)
    assert td.pairwise_distances([[(0, 1)]], []).shape == (1, 0)
    assert td.pairwise_distances([[(0, 1)]]).tolist() == [[0]]
    assert td.pairwise_distances(iter([[], []])).tolist() == [[0, 0], [0, 0]]


def test_invalid_input_raises(monkeypatch):
    with pytest.raises(ValueError, match="n_jobs must not be 0"):
        td.pairwise_distances([[]], n_jobs=0)
    monkeypatch.setattr(distances, "compute_distance_matrix", None)
    with pytest.raises(ValueError, match="in blocks"):
        td.pairwise_distances([[]] * 32_000)


def test_long_work_shows_a_progress_bar(diagrams, monkeypatch, capsys):
    monkeypatch.setattr("tdalab._utils.progress.DELAY_SECONDS", -1)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    td.pairwise_distances(diagrams)
    assert "Distances" in capsys.readouterr().err


def test_a_dask_cluster_does_the_work_and_gives_the_same_results(diagrams, tmp_path):
    distributed = pytest.importorskip("distributed")
    model = td.DiagramKMeans(2, random_state=0, n_init=1)
    matrix, inertia = td.pairwise_distances(diagrams), model.fit(diagrams).inertia_
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": tmp_path}
    with (
        distributed.LocalCluster(n_workers=1, threads_per_worker=2, **local) as cluster,
        distributed.Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        task_names = cluster.scheduler.task_prefixes
        assert np.array_equal(td.pairwise_distances(diagrams), matrix)
        assert any("_tile" in name for name in task_names)
        assert model.fit(diagrams).inertia_ == inertia
        assert any("_match_batch" in name for name in task_names)


@pytest.mark.parametrize(
    ("n_jobs", "config", "limit", "expected"),
    [
        (None, {}, "", 4),
        (None, {}, "2", 2),
        (None, {"backend": "threading"}, "", 4),
        (None, {"n_jobs": 3}, "", 3),
        (2, {"n_jobs": 3}, "", 2),
        (1, {}, "", 1),
    ],
)
def test_thread_count(diagrams, monkeypatch, n_jobs, config, limit, expected):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 4)
    monkeypatch.setenv("OMP_NUM_THREADS", limit)
    compute_tile, barrier, thread_ids = _batches._compute_tile, threading.Barrier(expected), set()

    def compute_tile_after_barrier(*arguments):
        if threading.get_ident() not in thread_ids:
            thread_ids.add(threading.get_ident())
            barrier.wait(timeout=60)
        return compute_tile(*arguments)

    monkeypatch.setattr(_batches, "_compute_tile", compute_tile_after_barrier)
    with joblib.parallel_config(**config):
        td.pairwise_distances(diagrams, n_jobs=n_jobs)
    assert len(thread_ids) == expected


@pytest.mark.parametrize("backend", ["multiprocessing", "loky", "sequential"])
def test_other_joblib_backends_give_the_same_matrix(diagrams, backend):
    expected = td.pairwise_distances(diagrams)
    with joblib.parallel_config(backend=backend, n_jobs=2):
        assert np.array_equal(td.pairwise_distances(diagrams), expected)


def test_an_interrupt_cancels_the_running_tasks(diagrams, monkeypatch):
    cancel_flags, first_call = [], threading.Lock()

    def wait_until_cancelled(*arguments):
        token, deadline = arguments[-1], time.monotonic() + 30
        if first_call.acquire(blocking=False):
            time.sleep(0.2)  # The main thread is then waiting for this task.
            signal.raise_signal(signal.SIGINT)
        while not token[CANCEL_FLAG] and time.monotonic() < deadline:
            time.sleep(0.01)
        cancel_flags.append(token[CANCEL_FLAG])

    monkeypatch.setattr(_batches, "_compute_tile", wait_until_cancelled)
    with pytest.raises(KeyboardInterrupt):
        td.pairwise_distances(diagrams, n_jobs=2)
    assert set(cancel_flags) == {1}
