"""B-Munkres steps with sparse entropic plans, which recover what rounding a histogram loses.

Each step moves every point of the mean to the mean of its partners, in time that is linear in the
number of points. Coordinates are in the rotated unit square.
"""

import numpy as np
import torch
from torch import Tensor

from tdalab._utils.progress import track_progress
from tdalab.diagrams.entropic._histograms import DiagramBatch
from tdalab.diagrams.entropic._sparse_plans import (
    Flows,
    GridEstimate,
    make_gamma_schedule,
    make_sparse_plans,
)

# Larger means take fewer steps, so that the time stays nearly constant.
MIN_STEPS, MAX_STEPS, MAX_POINT_STEPS = 2, 12, 40_000
MIN_GAIN = 0.002  # the least gain for which a point is added, in units of the energy per point
# In a tight clump the candidate edges can fail to carry the mass that the grid's plans do.
# A point whose matched mass is off by more than this is not moved.
MAX_MASS_ERROR = 0.5


def refine_mean(
    mean: Tensor, counts: Tensor, inputs: DiagramBatch, weights: Tensor, estimate: GridEstimate
) -> Tensor:
    """Lower Σ weightᵢ · W₂(x, inputᵢ)², from the x with `counts` copies of each `mean` point."""
    unit, batches = estimate.cost_per_point, make_sparse_plans(mean, inputs, estimate)
    step_count = int(np.clip(MAX_POINT_STEPS // len(mean), MIN_STEPS, MAX_STEPS))
    for gamma in track_progress(make_gamma_schedule(step_count), "Refinement", step_count):
        parts = [batch.solve(mean, counts, gamma) for batch in batches]
        flows = Flows(*(torch.cat(x, max(x[0].ndim - 2, 0)) for x in zip(*parts, strict=True)))
        masses = (flows.matched_masses + flows.diagonal_masses).double().clamp(min=1e-3)
        # A move t changes a point's cost by curvature·t² − 2·descent·t along each axis. The
        # diagonal acts on the second axis only.
        descents = flows.moments / masses
        descents[1] -= flows.diagonal_masses / masses * mean[:, 1]
        curvatures = torch.stack([flows.matched_masses / masses, torch.ones_like(masses)])
        moves = (weights @ descents) / (weights @ curvatures).clamp(min=1e-3)
        moves *= weights @ (estimate.matched_masses - flows.matched_masses).abs() < MAX_MASS_ERROR
        mean = mean + moves.T
        # Adding the change in cost to a potential keeps that point's marginal.
        changes = (moves[:, None] * (moves[:, None] * curvatures - 2 * descents)).sum(0)
        for batch, change in zip(batches, changes.split(len(batches[0].potentials)), strict=True):
            batch.potentials = (batch.potentials + change).minimum(mean[:, 1].square())
    # As in B-Munkres, an unmatched input point is averaged with copies of the diagonal.
    new_points = inputs.points.clone()
    new_points[:, 1] *= weights[inputs.get_diagram_indices()]
    is_added = (flows.unmatched_inputs > 0.5) & (new_points[:, 1].square() > MIN_GAIN * unit)
    return torch.cat([mean.repeat_interleave(counts, 0), new_points[is_added]])
