"""CUDA against the CPU. Without a GPU, fake tensors detect transfers and synchronisation."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from torch._subclasses.fake_tensor import DataDependentOutputException, FakeTensorMode

import tdalab as td
from tdalab.diagrams.entropic import (
    Grid,
    _devices,
    _grid_mean,
    _solver,
    pairwise_sinkhorn,
    smoothed_cost,
)
from tdalab.diagrams.entropic._histograms import DiagramBatch, Histograms
from tdalab.diagrams.entropic.iteration import TransportProblem
from tdalab.diagrams.entropic.kernel import CostFactors, LinearKernel, LogKernel
from tdalab.diagrams.entropic.mean import BarycenterProblem
from tests.diagrams.entropic import oracles

GRID = Grid.regular(0, 1, 6)
DIAGRAMS = oracles.sample_diagrams("uniform", 3, np.random.default_rng(0), 10, 20)
CALLS = {
    "distance": lambda **options: td.sinkhorn(*DIAGRAMS[:2], **options).distance,
    "log domain": lambda **options: td.sinkhorn(*DIAGRAMS[:2], 1e-4, 12, **options).upper,
    "all pairs": lambda **options: pairwise_sinkhorn(DIAGRAMS, **options).distance,
    "mean": lambda **options: td.barycenter(DIAGRAMS, method="sinkhorn", **options).energy,
    "k-means": lambda **options: (
        td.DiagramKMeans(2, "sinkhorn", 0, options=options).fit(DIAGRAMS).inertia_
    ),
}
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


@pytest.fixture
def fake_device():
    """A device whose tensors hold no data, and raise an error if combined with CPU tensors."""
    assert len(GRID.rotated_nodes) == 36  # caches the nodes, which fake tensors cannot compute
    with FakeTensorMode(allow_non_fake_inputs=True):
        yield torch.device("meta")


@pytest.fixture
def unsupported_gpu(monkeypatch):
    """A GPU that torch lists, but has no kernels for."""

    def make_ones(*shape, device, **options):
        raise RuntimeError("no kernel image is available for execution on the device")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch, "ones", make_ones)
    monkeypatch.setattr(_devices, "find_device_error", _devices.find_device_error.__wrapped__)


def test_the_fake_device_detects_transfers_and_cpu_tensors(fake_device):
    tensor = torch.ones(2, device=fake_device)
    with pytest.raises(RuntimeError, match="device"):
        tensor + torch.ones(2)
    with pytest.raises(DataDependentOutputException):
        tensor.sum().item()


@pytest.mark.parametrize("kernel_type", [LinearKernel, LogKernel])
@pytest.mark.parametrize("problem_name", ["transport", "debiased", "poster"])
def test_iterations_stay_on_the_device(fake_device, problem_name, kernel_type):
    h = Histograms.from_dense(torch.ones(3, 36, device=fake_device), GRID)
    if problem_name == "transport":
        problem = TransportProblem(h, h, CostFactors.from_grid(GRID, fake_device))
    else:
        problem = BarycenterProblem.from_histograms(
            h, h.masses[:, 0], GRID, problem_name == "debiased"
        )
    scalings, gamma = problem.make_initial_state(torch.float64)
    scalings, *status = _solver._run_block(
        problem, kernel_type, 2, gamma, gamma, gamma > 0, scalings
    )
    assert {result.device for result in [*scalings, *status]} == {fake_device}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_no_tensor_is_made_on_the_default_device(call):
    expected = call(device="cpu")
    with torch.device("meta"):
        np.testing.assert_array_equal(call(device="cpu"), expected)


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_results_do_not_depend_on_the_clamps_that_a_gpu_skips(monkeypatch, call):
    expected = call(device="cpu")
    monkeypatch.setattr(LinearKernel, "_prevent_subnormals", staticmethod(lambda x: x))
    np.testing.assert_allclose(call(device="cpu"), expected, rtol=1e-3)


@pytest.mark.parametrize(("gpu_count", "expected"), [(0, "cpu"), (1, "cuda")])
def test_the_default_device_is_a_working_gpu(monkeypatch, gpu_count, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: gpu_count > 0)
    monkeypatch.setattr(_devices, "find_device_error", lambda device: None)
    assert _devices.select_device(None).type == expected


def test_an_unsupported_gpu_is_skipped_by_default_and_refused_by_name(unsupported_gpu):
    assert td.sinkhorn([(0, 4)], [(0, 7)]).distance == pytest.approx(3, rel=1e-3)
    with pytest.raises(ValueError, match=r"device='cuda' does not work.*no kernel image"):
        td.sinkhorn([(0, 4)], [(0, 7)], device="cuda")


def test_work_is_limited_by_the_free_memory(monkeypatch):
    gpu, batch = torch.device("cuda"), DiagramBatch.from_arrays(DIAGRAMS, torch.device("cpu"))
    for module in (_devices, _grid_mean):
        monkeypatch.setattr(module, "get_free_bytes", lambda device: 20_000)
    assert _devices.get_batch_size(gpu, 1000) == 10
    assert _grid_mean.select_mean_device(batch, GRID, gpu, is_default=True).type == "cpu"
    with pytest.raises(ValueError, match="MiB free"):
        _grid_mean.select_mean_device(batch, GRID, gpu, is_default=False)


def test_tdalab_changes_no_process_wide_setting():
    program = """
import os, torch, scipy.spatial, numba
get_settings = lambda: (dict(os.environ), torch.get_num_threads(), torch.get_default_dtype())
expected = get_settings()
import tdalab
tdalab.sinkhorn([(0, 1)], [(0, 2)], device="cpu")
assert get_settings() == expected
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@needs_gpu
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_cuda_agrees_with_the_cpu(call, dtype):
    np.testing.assert_allclose(call(device="cuda", dtype=dtype), call(device="cpu"), rtol=0.03)


@needs_gpu
def test_cuda_gradients_agree_with_the_cpu():
    gradients = []
    for device in ("cpu", "cuda"):
        a, b = (torch.tensor(GRID.histogram(x) + 0.1, device=device) for x in DIAGRAMS[:2])
        smoothed_cost(a.requires_grad_(), b, GRID, 0.05).backward()
        gradients.append(a.grad.cpu())
    np.testing.assert_allclose(*gradients, atol=1e-5)


@needs_gpu
@pytest.mark.parametrize("family", ["uniform", "alpha"])
def test_cuda_means_and_bounds_of_large_diagrams(family):
    diagrams = oracles.sample_diagrams(family, 8, np.random.default_rng(4), 1500, 1500)
    mean = td.barycenter(diagrams, method="sinkhorn", device="cuda")
    assert mean.energy < 1.03 * td.barycenter(diagrams, method="munkres").energy
    estimate, exact = pairwise_sinkhorn(diagrams, device="cuda"), td.pairwise_distances(diagrams)
    assert np.all((estimate.lower <= exact) & (exact <= estimate.upper))
