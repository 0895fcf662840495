"""Stop an endless loop in a learner's code, without a second process or a signal.

`sys.monitoring` reports every backward jump in the learner's code, and so every iteration of a
loop. Library code is not monitored, and is never interrupted.
"""

import site
import sys
import sysconfig
import threading
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import CodeType
from typing import Any, Literal

import psutil

CPU_TIMEOUT_SECONDS = 5.0
WALL_TIMEOUT_SECONDS = 25.0
MEMORY_LIMIT_BYTES = 500e6

_SAMPLING_INTERVAL_SECONDS = 0.01
# One iteration may import a library or compile a numba kernel, so it counts for at most this
# fraction of a timeout.
_MAX_FRACTION_PER_SAMPLE = 0.1
_MONITORING_TOOL_ID = 4  # Debuggers, coverage tools, profilers and optimizers use 0, 1, 2 and 5.
_LIBRARY_DIRECTORIES = (
    Path(__file__).parents[2],
    Path(sysconfig.get_path("stdlib")),
    *map(Path, [*site.getsitepackages(), site.getusersitepackages()]),
)


class LoopLimitError(BaseException):
    """A loop exceeded `limit`. A learner's ``except Exception`` does not catch this error."""

    def __init__(self, limit: Literal["timeout", "memory"]) -> None:
        super().__init__(limit)
        self.limit = limit

    @property
    def diagnosis(self) -> str:
        """The explanation for the learner."""
        symptom = {
            "timeout": "was still running after several seconds",
            "memory": f"had allocated more than {MEMORY_LIMIT_BYTES / 1e6:.0f} MB",
        }[self.limit]
        return f"A loop {symptom}, and was stopped. Does its exit condition ever become true?"


@cache
def is_learner_file(filename: str) -> bool:
    """Return whether code from `filename` is outside Python, tdalab and installed packages."""
    if filename.startswith("<"):
        return not filename.startswith("<frozen")
    # Cython reports the relative paths of its sources.
    path = Path(filename)
    return path.is_absolute() and not any(map(path.is_relative_to, _LIBRARY_DIRECTORIES))


def limit_loops(function: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap `function` so that a loop in it raises `LoopLimitError` at a time or memory limit."""

    def call_with_limits(*arguments: Any) -> Any:
        monitoring = sys.monitoring
        monitoring.use_tool_id(_MONITORING_TOOL_ID, "tdalab")
        try:
            callback = _LoopMonitor().handle_jump
            monitoring.register_callback(_MONITORING_TOOL_ID, monitoring.events.JUMP, callback)
            monitoring.set_events(_MONITORING_TOOL_ID, monitoring.events.JUMP)
            return function(*arguments)
        finally:
            monitoring.set_events(_MONITORING_TOOL_ID, monitoring.events.NO_EVENTS)
            monitoring.free_tool_id(_MONITORING_TOOL_ID)

    return call_with_limits


class _LoopMonitor:
    """The time and memory that the creating thread has used, sampled at jumps."""

    def __init__(self) -> None:
        self.thread_id = threading.get_ident()
        self.process = psutil.Process()
        self.initial_memory: int | None = None  # Set at the first sample, after any imports.
        self.wall_time, self.cpu_time = time.perf_counter(), time.thread_time()
        self.elapsed_fraction = 0.0

    def handle_jump(self, code: CodeType, source_offset: int, target_offset: int) -> object:
        if target_offset > source_offset or not is_learner_file(code.co_filename):
            return sys.monitoring.DISABLE
        is_sample_due = time.perf_counter() - self.wall_time > _SAMPLING_INTERVAL_SECONDS
        if is_sample_due and threading.get_ident() == self.thread_id:
            self.check_limits()
        return None

    def check_limits(self) -> None:
        wall_time, cpu_time = time.perf_counter(), time.thread_time()
        fraction = max(
            (cpu_time - self.cpu_time) / CPU_TIMEOUT_SECONDS,
            (wall_time - self.wall_time) / WALL_TIMEOUT_SECONDS,
        )
        self.elapsed_fraction += min(fraction, _MAX_FRACTION_PER_SAMPLE)
        # The clocks are not updated before raising, so that every later jump raises too.
        if self.elapsed_fraction > 1:
            raise LoopLimitError("timeout")
        memory = self.process.memory_info().rss
        self.initial_memory = self.initial_memory or memory
        if memory - self.initial_memory > MEMORY_LIMIT_BYTES:
            raise LoopLimitError("memory")
        self.wall_time, self.cpu_time = wall_time, cpu_time
