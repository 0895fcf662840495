"""Collections of diagrams and gudhi's baselines, for the suites that benchmark diagrams."""

import signal
from typing import Any

import numpy as np
from gudhi.representations.metrics import pairwise_persistence_diagram_distances
from gudhi.wasserstein.barycenter import lagrangian_barycenter

import tdalab as td
from benchmarks.harness import find_external_data
from tdalab._utils.types import FloatArray, IntArray

TIMEOUT_SECONDS = 30


def sample_uniform(count: int, size: int) -> list[FloatArray]:
    """Return `count` diagrams of `size` uniform points above the diagonal of the unit square."""
    return list(np.sort(np.random.default_rng(size).random((count, size, 2)), axis=2))


def sample_alpha(count: int, size: int) -> list[FloatArray]:
    """Return the `size` longest loops of each of `count` uniform point clouds."""
    clouds = np.random.default_rng(size).random((count, size + size // 10 + 30, 2))
    return [td.diagrams.point_cloud_diagram(cloud)[:size] for cloud in clouds]


SAMPLERS = {"uniform": sample_uniform, "alpha": sample_alpha}


def load_labeled_diagrams(name: str) -> tuple[list[FloatArray], IntArray] | None:
    """Return the diagrams and labels of the data set `name`, if ``TDALAB_DATA`` has it."""
    if (path := find_external_data(f"diagrams/{name}.npz")) is None:
        return None
    with np.load(path) as archive:
        return np.split(archive["points"], archive["offsets"][1:-1]), archive["labels"]


def compute_energy(points: FloatArray, diagrams: list[FloatArray]) -> float:
    """Return the mean squared W₂ distance from `points` to `diagrams`."""
    return float(np.mean(td.pairwise_distances([points], diagrams) ** 2))


def compute_gudhi_matrix(
    diagrams: list[FloatArray], others: list[FloatArray] | None = None
) -> FloatArray:
    """Return gudhi's W₂ distances, on all cores and by POT, which is faster than Hera here."""
    options = {"metric": "pot_wasserstein", "order": 2, "internal_p": 2, "n_jobs": -1}
    return pairwise_persistence_diagram_distances(diagrams, others, **options)


def compute_gudhi_mean(diagrams: list[FloatArray]) -> FloatArray | None:
    """Return the result of gudhi's B-Munkres, or None on a timeout: it may never terminate."""

    def raise_timeout(*_: Any) -> None:
        raise TimeoutError

    signal.signal(signal.SIGALRM, raise_timeout)
    signal.alarm(TIMEOUT_SECONDS)
    try:
        return lagrangian_barycenter(diagrams, init=0)
    except TimeoutError:
        return None
    finally:
        signal.alarm(0)
