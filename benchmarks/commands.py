"""The duration of whole processes, including their imports."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import normalized_mutual_info_score

from benchmarks.harness import Row, Timing
from tdalab.datasets import three_curves

PEER_IMPORTS = {
    "scikit-learn": "from sklearn.cluster import HDBSCAN",
    "fast_hdbscan": "from fast_hdbscan import HDBSCAN",
}
PEER_SCRIPT = """
import sys, pandas
{peer}
table = pandas.read_csv(sys.argv[1])
model = HDBSCAN(min_cluster_size=max(15, len(table) // 100), min_samples=10)
table["label"] = model.fit_predict(table.to_numpy().copy(order="C"))
table.to_csv(sys.argv[2], index=False)
"""
FIRST_RESULT_SCRIPT = "import sys, numpy; {imports}; {model}.fit(numpy.load(sys.argv[1]))"
TDALAB_SCRIPT = FIRST_RESULT_SCRIPT.format(
    imports="import tdalab", model="tdalab.PersistenceClustering()"
)
REPEATS = 3
WARM_UP_ROWS = 30_000


def measure_process(*arguments: str | Path, repeats: int = 1, **environment: str) -> Timing:
    """Return the median time and, on Linux, the peak memory of a new Python process."""
    durations, megabytes = [], None
    for _ in range(repeats):
        start = time.perf_counter()
        command = [sys.executable, "-W", "ignore", *arguments]
        with subprocess.Popen(
            command, stdout=subprocess.DEVNULL, env=os.environ | environment
        ) as child:
            megabytes = _poll_peak_memory(child)
        if child.returncode:
            raise subprocess.CalledProcessError(child.returncode, command)
        durations.append(time.perf_counter() - start)
    return Timing(float(np.median(durations)), megabytes=megabytes)


def _poll_peak_memory(child: subprocess.Popen[bytes]) -> float | None:
    """Return the child's peak memory. getrusage would report this process's, if that is higher."""
    status_path, peak = Path(f"/proc/{child.pid}/status"), None
    while child.poll() is None:
        lines = status_path.read_text().splitlines() if status_path.exists() else []
        peak = next((int(line.split()[1]) / 1024 for line in lines if "VmHWM" in line), peak)
        time.sleep(0.01)
    return peak


def measure_cluster_command(directory: Path, row_count: int, peer: str) -> Row:
    """Time the labelling of a CSV file of the three curves, and a script of pandas and HDBSCAN."""
    X, true_labels = three_curves(
        row_count - row_count * 2 // 7, row_count * 2 // 7, random_state=0
    )
    input_path, output_path = directory / "points.csv", directory / "labels.csv"
    runs = [
        ("-m", "tdalab", "cluster", input_path, "--out", output_path),
        ("-c", PEER_SCRIPT.format(peer=PEER_IMPORTS[peer]), input_path, output_path),
    ]
    table = pd.DataFrame(X, columns=["x", "y"])
    table.sample(min(row_count, WARM_UP_ROWS), random_state=0).to_csv(input_path, index=False)
    for arguments in runs:  # Populate both numba caches.
        measure_process(*arguments)
    table.to_csv(input_path, index=False)
    timings, scores = [], []
    for arguments in runs:
        timings.append(measure_process(*arguments, repeats=REPEATS if row_count < 10_000 else 1))
        scores.append(normalized_mutual_info_score(true_labels, pd.read_csv(output_path)["label"]))
    quality = f"NMI {scores[0]:.2f} (peer {scores[1]:.2f})"
    name = f"pandas + {peer}"
    return Row("`tdalab cluster`", f"{row_count:,} rows", timings[0], name, timings[1], quality)


def measure_first_results(directory: Path) -> Iterator[Row]:
    """Time a first fit in a new process, with an empty numba cache and with a populated one."""
    points_path = directory / "points.npy"
    np.save(points_path, three_curves(random_state=0)[0])
    cold_timing = measure_process(
        "-c", TDALAB_SCRIPT, points_path, NUMBA_CACHE_DIR=str(directory / "cache")
    )
    yield Row("First result after installing", "700 points, nothing compiled", cold_timing)
    timing = measure_process(
        "-c", TDALAB_SCRIPT, points_path, repeats=REPEATS, NUMBA_CACHE_DIR=str(directory / "cache")
    )
    script = FIRST_RESULT_SCRIPT.format(imports=PEER_IMPORTS["scikit-learn"], model="HDBSCAN()")
    peer = measure_process("-c", script, points_path, repeats=REPEATS)
    yield Row("First result of a new process", "700 points", timing, "scikit-learn HDBSCAN", peer)


def run_suite(full: bool) -> Iterator[Row]:
    """Yield the suite's rows."""
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        yield Row("`tdalab --help`", "", measure_process("-m", "tdalab", "--help", repeats=REPEATS))
        yield from measure_first_results(directory)
        yield measure_cluster_command(directory, 700, "scikit-learn")
        if full:
            yield measure_cluster_command(directory, 30_000, "scikit-learn")
        yield measure_cluster_command(directory, 1_000_000, "fast_hdbscan")
