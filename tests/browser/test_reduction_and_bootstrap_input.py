"""Pointer and keyboard input in `ReductionStepper` and `BootstrapBand`."""

import numpy as np
import pytest
from pytest import approx

from tdalab.plots.style import PALETTE

pytestmark = pytest.mark.browser

BLUE, ORANGE, GREEN, _, VERMILION = PALETTE[:5]


def test_reduction_stepper_links_the_matrix_the_complex_and_the_barcode(show_widget):
    stepper = show_widget("ReductionStepper(step=15)")
    plane, matrix, barcode = map(stepper.get_panel, ["Complex", "Matrix", "Barcode"])
    a, b, c, d = np.array(stepper.evaluate("w.points"))
    # Row 4 is the edge ab, row 8 is bd, and columns 9 and 10 are the triangles abd and bcd.
    stepper.click_button("Next")
    assert "add abd" in stepper.get_text("caption")
    assert matrix.has_color(ORANGE, (10.5, -8.5)) and matrix.has_color(GREEN, (9.5, -4.5))
    assert plane.has_color(GREEN, (a + b) / 2)
    stepper.click_button("Next")
    assert "kills the loop born with cd" in stepper.get_text("caption")
    assert matrix.has_color(ORANGE, (10.5, -4.5)) and not matrix.has_color(ORANGE, (10.5, -8.5))

    barcode.hover((2.4, -4))
    assert "ab + ad + bc + cd" in stepper.get_text("caption")
    assert plane.has_color(VERMILION, (a + b) / 2) and not plane.has_color(VERMILION, (b + d) / 2)
    for _ in range(6):
        barcode.area.press("n")
    assert "ab + ad + bd" in stepper.get_text("caption")

    plane.drag(c, (c[0] + 0.6, c[1]))
    assert stepper.evaluate("[w.step, list(map(len, w.cycles))]") == [None, [3, 3]]


def test_bootstrap_band_forms_and_marks_the_significant_loop(show_widget):
    band = show_widget("BootstrapBand(td.datasets.noisy_circle(300, 50, 0)[0], n_resamples=18)")
    diagram, distances = band.get_panel("Diagram"), band.get_panel("Distances")
    loop = band.evaluate("w.diagram[0]")
    assert "needs more resamples" in band.get_text() and not diagram.has_color(BLUE, loop, 0)
    band.click_button("One more")
    radius = band.evaluate("w.band")
    assert "Significant loops 1" in band.get_text() and diagram.has_color(BLUE, loop, 0)
    assert distances.has_color(GREEN, (19, radius))

    band.get_control("Confidence").press("Home")
    assert band.evaluate("w.band") == approx(np.median(band.evaluate("w.distances")))
    band.click_button("New resamples")
    assert band.evaluate("w.distances.max()") != radius
