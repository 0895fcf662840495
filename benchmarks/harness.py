"""Timing of tdalab and its peers in one process.

A suite is a module of this package that defines ``run_suite(full)``, which yields `Row` objects.
"""

import os
import re
import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

MIN_TOTAL_SECONDS = 0.3
MAX_REPEATS = 200
PROC_DIRECTORY = Path("/proc/self")


@dataclass(frozen=True)
class Timing:
    """The duration of a call, its return value, and the peak memory that it added."""

    seconds: float
    result: Any = None
    megabytes: float | None = None


@dataclass(frozen=True)
class Row:
    """One row of a benchmark table: tdalab's timing on one case, and its fastest peer's."""

    feature: str
    case: str
    timing: Timing
    peer_name: str = ""
    peer_timing: Timing | None = None
    quality: str = ""


def _read_memory_megabytes(field: str) -> float:
    match = re.search(rf"{field}:\s+(\d+)", (PROC_DIRECTORY / "status").read_text())
    assert match
    return int(match[1]) / 1024


def measure_call(call: Callable[[], Any]) -> Timing:
    """Return the median duration of `call` and, on Linux, the peak memory that it adds.

    A call that takes over `MIN_TOTAL_SECONDS` runs only once, so warm it up first.
    """
    is_linux = PROC_DIRECTORY.exists()
    if is_linux:
        (PROC_DIRECTORY / "clear_refs").write_text("5")  # Resets the peak resident set size.
        baseline = _read_memory_megabytes("VmRSS")
    durations: list[float] = []
    while sum(durations) < MIN_TOTAL_SECONDS and len(durations) < MAX_REPEATS:
        start = time.perf_counter()
        result = call()
        durations.append(time.perf_counter() - start)
    megabytes = _read_memory_megabytes("VmHWM") - baseline if is_linux else None
    return Timing(statistics.median(durations), result, megabytes)


def compare_with_peers(
    feature: str,
    case: str,
    call: Callable[[], Any],
    peers: Mapping[str, Callable[[], Any]],
    format_quality: Callable[[Any], str] | None = None,
) -> Row:
    """Time `call` and the fastest of `peers`; `format_quality` describes the result of either."""
    timing = measure_call(call)
    peer_timings = {name: measure_call(peer) for name, peer in peers.items()}
    peer_name, peer_timing = min(peer_timings.items(), key=lambda item: item[1].seconds)
    quality = ""
    if format_quality:
        quality = f"{format_quality(timing.result)} (peer {format_quality(peer_timing.result)})"
    return Row(feature, case, timing, peer_name, peer_timing, quality)


def find_external_data(name: str) -> Path | None:
    """Return the path `name` under ``TDALAB_DATA``, or print a notice and return None."""
    directory = os.environ.get("TDALAB_DATA")
    if directory and (Path(directory) / name).exists():
        return Path(directory) / name
    print(f"<!-- skipped: {name} is not under TDALAB_DATA -->")
    return None
