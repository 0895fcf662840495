import os
import subprocess
import sys

import pytest

PROGRAM = """
import numpy as np, tdalab as td
rng = np.random.default_rng(0)
X = rng.normal(size=(160, 2)) + 8 * rng.integers(2, size=(160, 1))
function = td.fit_plm(X, 4, 10, random_state=0, init="random", n_init=1).function
print(
    *td.dtm(X, 5),
    *td.dtm(rng.normal(size=(30, 20)), 3),
    *td.merge_components(function.merge_matrix()).diagram[1:].ravel(),
    *td.power.compute_robust_diagram(X, 0)[1:].ravel(),
    *td.PersistenceClustering("dtm", 2, outlier_fraction=0).fit(X).labels_,
)
"""


def run_program(disable_jit):
    environment = {**os.environ, "NUMBA_DISABLE_JIT": str(int(disable_jit))}
    command = [sys.executable, "-W", "error::RuntimeWarning", "-c", PROGRAM]
    output = subprocess.check_output(command, text=True, env=environment)
    return [float(value) for value in output.split()]


def test_power_and_clustering_kernels_give_the_same_results_in_the_interpreter():
    assert run_program(disable_jit=True) == pytest.approx(run_program(disable_jit=False))
