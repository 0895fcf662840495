"""Run students' programs in a child process, under a timeout and a memory limit.

The process contains accidents, such as a crash or a call that never returns. It is no sandbox.
"""

import contextlib
import json
import math
import multiprocessing
import os
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Iterable
from concurrent.futures import CancelledError
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Literal

import psutil

from tdalab.classroom.exercises import get_exercise
from tdalab.classroom.grading.programs import Program
from tdalab.classroom.lessons import LessonExercise
from tdalab.classroom.marking import mark
from tdalab.classroom.marking.calls import compute_reference
from tdalab.classroom.marking.diagnosis import diagnose_error
from tdalab.classroom.marking.limits import LoopLimitError, limit_loops

type RunStatus = Literal["right", "wrong", "timeout", "memory", "crashed", "blank"]

_POLL_INTERVAL_SECONDS = 0.02
_STARTUP_TIMEOUT_SECONDS = 600
_PRELOADED_PACKAGES = ("numpy", "scipy", "sklearn", "gudhi")
# A fork server imports the libraries once for all submissions. Windows has no fork.
_CONTEXT: Any = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")


@dataclass(frozen=True)
class Limits:
    """The wall-clock seconds for one attempt, and the megabytes that a process may allocate."""

    timeout: float = 30.0
    memory_megabytes: float = 1000.0


def run_program(program: Program, exercise: LessonExercise) -> tuple[RunStatus, str]:
    """Run `program` in this process, and return the status and diagnosis of its function."""
    namespace: dict[str, Any] = {"__name__": "__main__"}
    errors: list[BaseException] = []
    for statement in program:
        try:
            limit_loops(exec)(compile(statement, "<notebook>", "exec"), namespace)
        except LoopLimitError as error:
            return error.limit, error.diagnosis
        except (Exception, SystemExit) as error:  # In a notebook, the other cells would still run.
            errors.append(error)
    answer = namespace.get(exercise.function_name)
    if not callable(answer):
        return "wrong", diagnose_error(errors[0]) if errors else "The answer is not a function."
    verdict = mark(get_exercise(exercise.number), answer)
    return verdict.exceeded_limit or verdict.status, verdict.diagnosis


def preload_modules(extra_modules: Iterable[str] = ()) -> None:
    """Make the fork server import `extra_modules`, and the libraries that this process uses."""
    names = [
        name
        for name in list(sys.modules)
        if name.startswith(("tdalab.", "numba."))
        or (name.startswith(_PRELOADED_PACKAGES) and name.count(".") < 2)
    ]
    _CONTEXT.set_forkserver_preload([__name__, *extra_modules, *sorted(names)])


class Worker:
    """The process of one submission. It starts on demand, and again after it is killed.

    Parameters
    ----------
    module_directory : Path
        Appended to the process's ``sys.path``. The working directory is a temporary one.
    limits : Limits
        The process is killed when it exceeds one.
    cancellation : threading.Event
        When it is set, `run_program` raises ``CancelledError``.
    """

    def __init__(
        self, module_directory: Path, limits: Limits, cancellation: threading.Event
    ) -> None:
        self._module_directory, self._limits = module_directory, limits
        self._cancellation = cancellation
        self._resources: contextlib.ExitStack | None = None
        self._max_memory = math.inf  # Resident bytes; set when the process reports its baseline.

    def run_program(self, program: Program, exercise: LessonExercise) -> tuple[RunStatus, str]:
        """Return the status and diagnosis of `program`, or the way in which its process ended."""
        if self._resources is None:
            self._start_process()
        result: tuple[RunStatus, str]
        try:
            self._connection.send((program, exercise))
            memory = self._receive_message(_STARTUP_TIMEOUT_SECONDS)
            self._max_memory = min(self._max_memory, memory + 1e6 * self._limits.memory_megabytes)
            status, diagnosis = self._receive_message(self._limits.timeout)
            result = status, diagnosis
        except TimeoutError:
            result = "timeout", f"It was stopped after {self._limits.timeout:g} s."
        except MemoryError:
            result = "memory", f"It was stopped at {self._limits.memory_megabytes:g} MB."
        except (EOFError, OSError, psutil.NoSuchProcess):
            result = "crashed", "Its process ended unexpectedly."
        if result[0] in ("timeout", "memory", "crashed"):
            self.close()
        return result

    def close(self) -> None:
        """Kill the process and its descendants, and delete its working directory."""
        if self._resources is not None:
            self._resources.close()
            self._resources = None

    def _start_process(self) -> None:
        self._resources = resources = contextlib.ExitStack()
        working_directory = resources.enter_context(
            tempfile.TemporaryDirectory(prefix="tdalab-", ignore_cleanup_errors=True)
        )
        self._connection, child_connection = _CONTEXT.Pipe()
        resources.enter_context(self._connection)
        arguments = (child_connection, working_directory, self._module_directory)
        process = _CONTEXT.Process(target=_serve_requests, args=arguments, daemon=True)
        with child_connection:
            process.start()
        resources.callback(process.join)
        self._process = psutil.Process(process.pid)
        resources.callback(_kill_process_tree, self._process)
        self._max_memory = math.inf

    def _receive_message(self, timeout: float) -> Any:
        deadline = time.monotonic() + timeout
        while not self._connection.poll(_POLL_INTERVAL_SECONDS):
            if self._cancellation.is_set():
                raise CancelledError
            if time.monotonic() > deadline:
                raise TimeoutError
            if self._process.memory_info().rss > self._max_memory:
                raise MemoryError
        return json.loads(self._connection.recv_bytes())


def _kill_process_tree(root: psutil.Process) -> None:
    with contextlib.suppress(psutil.NoSuchProcess):
        for process in [root, *root.children(recursive=True)]:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()


def _serve_requests(connection: Connection, working_directory: str, module_directory: Path) -> None:
    """Answer each request with the resident memory before it runs, and then with its result."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl-C, and kills this one.
    null_descriptor = os.open(os.devnull, os.O_WRONLY)
    for descriptor in (1, 2):
        os.dup2(null_descriptor, descriptor)
    os.environ["OMP_NUM_THREADS"] = "1"
    os.chdir(working_directory)
    sys.dont_write_bytecode = True
    sys.path.append(str(module_directory))
    while True:
        program, exercise = connection.recv()
        compute_reference(get_exercise(exercise.number))
        connection.send_bytes(json.dumps(psutil.Process().memory_info().rss).encode())
        connection.send_bytes(json.dumps(run_program(program, exercise)).encode())
