"""Parallel execution, with progress bars and prompt handling of interrupts."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from itertools import starmap
from typing import Any

import numpy as np

from tdalab._utils.progress import track_progress
from tdalab._utils.types import IntArray

OPERATIONS_PER_BLOCK = 2e7
CANCEL_FLAG, PERCENT_DONE = range(2)
_DEFAULT_MAX_THREADS = 64
_POLL_SECONDS = 0.1


def get_thread_count() -> int:
    """Return the number of cores that this process may use, at most ``OMP_NUM_THREADS``."""
    from joblib import cpu_count

    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(cpu_count(), int(limit) if limit.isdigit() else _DEFAULT_MAX_THREADS))


def make_cancellation_token() -> IntArray:
    """Return the array ``[cancel_flag, percent_done]``, which compiled code reads and writes."""
    return np.zeros(2, np.int64)


def map_parallel[Result](
    function: Callable[..., Result],
    tasks: Iterable[tuple[Any, ...]],
    task_count: int,
    label: str,
    thread_count: int | None = None,
    token: IntArray | None = None,
) -> Iterator[Result]:
    """Yield ``function(*task)`` for each of `tasks` in order, computed in a pool of threads.

    A progress bar named `label` appears for long work. On an exception or interrupt, pending tasks
    are dropped, and running ones are cancelled through `token`.
    """
    if task_count <= 1:
        yield from starmap(function, tasks)
        return
    pool = ThreadPoolExecutor(thread_count or get_thread_count())
    try:
        futures = deque(pool.submit(function, *task) for task in tasks)
        results = (_wait_for_result(futures.popleft()) for _ in range(len(futures)))
        yield from track_progress(results, label, task_count)
    finally:
        if token is not None:
            token[CANCEL_FLAG] = 1
        pool.shutdown(cancel_futures=True)


def map_on_joblib_backend[Result](
    function: Callable[..., Result],
    tasks: Iterable[tuple[Any, ...]],
    task_count: int,
    label: str,
    n_jobs: int | None,
) -> Iterator[Result]:
    """Yield ``function(*task, token)`` for picklable `tasks`, obeying `joblib.parallel_config`.

    Unless that selects processes or a cluster, this is `map_parallel`. `token` is a cancellation
    token in a pool of threads, and None elsewhere. `n_jobs` follows joblib's convention, except
    that None means all cores.
    """
    if task_count <= 1:
        return (function(*task, None) for task in tasks)
    import joblib

    # With prefer="threads", joblib reports n_jobs=1 whatever was configured, so ask separately.
    n_jobs = n_jobs or joblib.parallel.get_active_backend()[1]
    backend = joblib.parallel.get_active_backend(prefer="threads")[0]
    if isinstance(backend, joblib.parallel.ThreadingBackend | joblib.parallel.SequentialBackend):
        token, thread_count = make_cancellation_token(), n_jobs and backend.effective_n_jobs(n_jobs)
        tasks = ((*task, token) for task in tasks)
        return map_parallel(function, tasks, task_count, label, thread_count, token)
    return_as = "generator" if backend.supports_return_generator else "list"
    calls = (joblib.delayed(function)(*task, None) for task in tasks)
    results = joblib.Parallel(n_jobs or -1, return_as=return_as)(calls)
    return track_progress(results, label, task_count)


def run_in_blocks(work: Callable[[slice], None], n_rows: int, row_cost: float, label: str) -> None:
    """Call `work` in parallel on slices that cover `n_rows` rows of `row_cost` operations each."""
    size = max(1, int(OPERATIONS_PER_BLOCK / max(row_cost, 1)))
    blocks = [(slice(start, min(start + size, n_rows)),) for start in range(0, n_rows, size)]
    for _ in map_parallel(work, blocks, len(blocks), label):
        pass


def run_interruptibly[Result](function: Callable[[IntArray], Result], label: str) -> Result:
    """Return ``function(token)``, computed in a worker thread while this one shows its progress.

    Python handles an interrupt only while the main thread runs Python code, not compiled code.
    """
    token = make_cancellation_token()
    with ThreadPoolExecutor(1) as pool:
        try:
            future = pool.submit(function, token)
            for _ in track_progress(_poll_progress(future, token), label, 100):
                pass
            return future.result()
        finally:
            token[CANCEL_FLAG] = 1


def _wait_for_result[Result](future: Future[Result]) -> Result:
    # A wait with no timeout misses an interrupt that the system delivers to another thread.
    while not future.done():
        wait([future], timeout=_POLL_SECONDS)
    return future.result()


def _poll_progress(future: Future[Any], token: IntArray) -> Iterator[int]:
    for percent in range(100):
        while token[PERCENT_DONE] <= percent and not future.done():
            wait([future], timeout=_POLL_SECONDS)
        yield percent
