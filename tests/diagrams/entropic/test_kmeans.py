import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import tdalab as td
from tdalab.diagrams._packing import pack_diagrams
from tdalab.diagrams.entropic import _backend
from tdalab.diagrams.entropic._backend import GridBackend
from tests.diagrams.entropic import oracles


def sample_classes(scales, class_size, point_count):
    rng = np.random.default_rng(0)
    labels = np.repeat(range(len(scales)), class_size)
    return [oracles.FAMILIES["uniform"](rng, point_count) * scales[c] for c in labels], labels


def test_it_finds_the_classes_with_nearly_the_exact_inertia():
    diagrams, labels = sample_classes([1, 2, 4], 5, 30)
    model = td.DiagramKMeans(3, "sinkhorn", random_state=0).fit(diagrams)
    assert adjusted_rand_score(labels, model.labels_) == 1
    assert model.inertia_ < 1.05 * td.DiagramKMeans(3, random_state=0).fit(diagrams).inertia_


def test_later_iterations_skip_far_centers_and_start_warm(monkeypatch):
    diagrams, labels = sample_classes([1, 1.5, 2.25], 8, 30)
    backend = GridBackend(pack_diagrams(diagrams, "X", None), None)
    centers = [backend.seed_center(i) for i in (0, 8, 16)]
    exact = [[oracles.compute_exact_distance(a, c.points) ** 2 for c in centers] for a in diagrams]
    np.testing.assert_allclose(backend.compute_costs(centers) ** 0.5, np.sqrt(exact), 0.15, 0.01)

    centers, iteration_counts, solve = backend.update_centers(labels, centers), [], _backend.solve

    def record_solution(*arguments):
        solution = solve(*arguments)
        iteration_counts.append(solution.n_iter)
        return solution

    monkeypatch.setattr(_backend, "solve", record_solution)
    costs = backend.compute_costs(centers)
    assert costs.argmin(axis=1).tolist() == labels.tolist()
    assert not all(center.is_solved.all() for center in centers)
    for center in centers:
        center.is_solved[:] = False
    iteration_counts.clear()
    backend.compute_costs(centers)
    warm_count = iteration_counts[0]
    for center in centers:
        center.is_solved[:], center.gamma[:] = False, 0
    iteration_counts.clear()
    np.testing.assert_allclose(backend.compute_costs(centers).min(1), costs.min(1), rtol=0.1)
    assert warm_count < iteration_counts[0]


def test_a_warm_started_mean_equals_a_cold_one():
    diagrams, _ = sample_classes([1], 12, 30)
    backend = GridBackend(pack_diagrams(diagrams, "X", None), None)
    seeds, labels = [backend.seed_center(i) for i in (0, 11)], np.arange(12) // 10
    previous = backend.update_centers(np.roll(labels, 1), seeds)
    warm, cold = (backend.update_centers(labels, centers) for centers in (previous, seeds))
    np.testing.assert_allclose(
        backend.compute_costs(warm[:1]), backend.compute_costs(cold[:1]), rtol=0.15
    )


def test_huge_bars_do_not_hide_the_short_ones():
    diagrams, labels = sample_classes([1, 3], 4, 20)
    model = td.DiagramKMeans(2, "sinkhorn", 0).fit([[*x, (0, 2.0**120)] for x in diagrams])
    assert adjusted_rand_score(labels, model.labels_) == 1


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"method": "munkres", "device": "cpu"}, "device has no effect"),
        ({"method": "sinkhorn", "device": "cpu", "options": {"device": "cpu"}}, "both"),
        ({"device": "gpu"}, "device must be"),
    ],
)
def test_an_invalid_device_is_refused(parameters, message):
    with pytest.raises(ValueError, match=message):
        td.DiagramKMeans(1, **parameters).fit([[(0, 1)]])


def test_infinite_points_and_options():
    diagrams = [[(0, np.inf), (0, 8)], [(2, np.inf), (2, 10)], [(50, np.inf), (0, 8)]]
    model = td.DiagramKMeans(2, "sinkhorn", 0, options={"grid": 21, "dtype": "float32"})
    center = model.fit(diagrams).cluster_centers_[model.labels_[0]]
    np.testing.assert_allclose(center, [(1, np.inf), (1, 9)], atol=0.01)


@pytest.mark.parametrize("other", [[(0, 20)], []])
def test_too_few_distinct_diagrams_warn(other):
    with pytest.warns(td.ConvergenceWarning, match="only 2 clusters"):
        td.DiagramKMeans(3, "sinkhorn", 0).fit([[(0, 8)]] * 3 + [other] * 3)


@pytest.mark.parametrize(("point_count", "expected"), [(50, 0), (2000, 1)])
def test_auto_initializes_on_the_grid_only_for_large_diagrams(monkeypatch, point_count, expected):
    devices = []

    def make_backend(*arguments, device):
        devices.append(device)
        return GridBackend(*arguments, device=device)

    monkeypatch.setattr(_backend, "GridBackend", make_backend)
    diagrams, labels = sample_classes([1, 1.3], 2, point_count)
    model = td.DiagramKMeans(2, random_state=0, n_init=2, device="cpu").fit(diagrams)
    assert devices == ["cpu"] * expected
    assert adjusted_rand_score(labels, model.labels_) == 1


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_center_that_leaves_its_seed_converges_from_a_warm_start(dtype):
    diagrams = [[(0, 8), (1, 2)], [(0, 9)], [(3, 30)], [(4, 33), (5, 7)], [(0, 7), (2, 4)]]
    model = td.DiagramKMeans(2, "sinkhorn", 0, options={"dtype": dtype}).fit(diagrams)
    assert model.converged_
    assert model.inertia_ < 1.05 * td.DiagramKMeans(2, random_state=0).fit(diagrams).inertia_
