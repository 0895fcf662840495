"""The results of `ReductionStepper` and `BootstrapBand`, against gudhi and the library."""

import numpy as np
import pytest
from pytest import approx

import tdalab as td
from tdalab.widgets import BootstrapBand, PointEditor, ReductionStepper

RING = td.datasets.noisy_circle(210, 90, random_state=0)[0]


@pytest.mark.parametrize("complex_type", ["alpha", "cech", "rips"])
@pytest.mark.parametrize("seed", range(3))
def test_reduction_gives_gudhis_loops_and_closed_cycles(complex_type, seed):
    points = td.datasets.noisy_circle(12, 0, seed, noise=0.15)[0]
    stepper = ReductionStepper(points, complex=complex_type, step=None)
    oracle = "rips" if complex_type == "rips" else "alpha"
    expected = td.diagrams.point_cloud_diagram(points, complex=oracle)
    assert len(expected) and td.bottleneck(stepper.loops, expected) < 1e-5
    assert not (stepper.boundary @ stepper.matrix % 2).any()
    assert len(set(stepper.pairs[:, 0])) == stepper.matrix.any(axis=0).sum()
    for (birth, _), edges in zip(stepper.loops, stepper.cycles, strict=True):
        assert not (np.bincount(edges.ravel()) % 2).any()
        assert max(stepper.values[stepper.simplices.index(tuple(e))] for e in edges) == birth


def test_each_step_starts_a_column_or_adds_an_earlier_one():
    stepper = ReductionStepper()
    assert np.array_equal(stepper.matrix, stepper.boundary) and len(stepper.pairs) == 0
    addition_count = 0
    for step in range(1, stepper.n_steps + 1):
        before, stepper.step = stepper.matrix, step
        for column in np.flatnonzero((stepper.matrix != before).any(axis=0)):
            added = stepper.matrix[:, column] ^ before[:, column]
            assert added.tolist() in before.T[:column].tolist()
            addition_count += 1
    assert addition_count == stepper.n_steps - len(stepper.simplices) > 0


@pytest.mark.parametrize("complex_type", ["alpha", "cech", "rips"])
@pytest.mark.parametrize(
    "points", [[(1, 2)], [(1, 2)] * 3, [(0, 0), (1, 1), (3, 3)], [(0, 0), (0, 0), (4, 0), (2, 1)]]
)
def test_degenerate_points_have_one_component_and_no_loop(points, complex_type):
    stepper = ReductionStepper(points, complex=complex_type, step=None)
    vertex_count = sum(len(simplex) == 1 for simplex in stepper.simplices)
    assert np.sum(stepper.pairs[:, 0] < vertex_count) == vertex_count - 1
    assert stepper.loops.shape == (0, 2)


def test_thin_triangle_does_not_stretch_the_barcode():
    stepper = ReductionStepper([(0, 0), (1, 0.001), (2, 0)])
    assert stepper.values.max() > 100 and 0.5 < stepper._scene["max_radius"] < 1


def test_too_many_points_for_a_complex_is_a_recoverable_error():
    stepper = ReductionStepper(RING[:20])
    stepper.complex = "rips"
    assert "use the alpha complex" in stepper.error and stepper.matrix.size == 0
    stepper.complex = "alpha"
    assert stepper.error == "" and stepper.n_steps > 0


def test_band_forms_and_equals_the_librarys():
    widget = BootstrapBand(RING, n_resamples=18, random_state=3)
    assert (widget.band, widget.n_significant) == (np.inf, 0)
    widget.n_resamples = 19
    first_distances = widget.distances
    assert widget.band == first_distances.max()
    widget.n_resamples = 59
    assert np.array_equal(widget.distances[:19], first_distances)
    assert widget.band == td.power.estimate_confidence_band(RING, random_state=3)
    assert widget.n_significant == 1
    widget.confidence = 0.5
    assert widget.band == np.median(widget.distances)


@pytest.mark.parametrize("change", [{"n_neighbors": 5}, {"random_state": 1}, {"points": 2 * RING}])
def test_changed_setting_discards_the_cached_resamples(change):
    widget = BootstrapBand(RING, n_resamples=2)
    for name, value in change.items():
        setattr(widget, name, value)
    expected = BootstrapBand(**{"points": RING, "n_resamples": 2, **change})
    assert widget.distances == approx(expected.distances)
    assert widget.diagram == approx(expected.diagram)


def test_band_follows_an_editor_from_no_points():
    editor = PointEditor()
    widget = BootstrapBand(editor, n_resamples=19)
    assert "no points yet" in widget.error
    editor.points = [(0, 0)]
    assert (widget.error, widget.band, widget.n_significant) == ("", 0, 0)
    editor.points = RING
    assert widget.n_significant == 1
