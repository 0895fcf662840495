"""Sparse entropic plans between points, which resolve the scales below a grid's bins and blur.

The plans go from one `center` diagram to each of several `inputs`. A grid's plans give each input
point a few candidate partners, and give the centre's points initial potentials. Sinkhorn's
iteration then runs on those edges alone. Coordinates are in the rotated unit square.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor

from tdalab._utils.parallel import get_thread_count
from tdalab.diagrams.entropic._devices import get_batch_size
from tdalab.diagrams.entropic._histograms import DiagramBatch, Histograms
from tdalab.diagrams.entropic.grid import Grid
from tdalab.diagrams.entropic.plan import Plan

CANDIDATE_COUNT = 12
ITERATIONS_PER_STEP = 15
OVER_RELAXATION = 1.7
MAX_LOG_UPDATE, MAX_LOG_SCALING = 3.0, 17.0  # for one iteration, and for one step
# These three are in units of the cost per point.
FIRST_GAMMA, LAST_GAMMA = 0.2, 0.1
TRUST_RADIUS = 30.0  # how far a potential may move from the grid's estimate
BYTES_PER_EDGE = 100


class GridEstimate(NamedTuple):
    """What a grid's plans say about the matchings between a centre and its inputs."""

    targets: Tensor  # (input point count, 2): where each input point is sent
    potentials: Tensor  # (diagram count, centre point count): the centre's dual variables
    matched_masses: Tensor  # of that shape too: the fraction that does not go to the diagonal
    cost_per_point: float


class Flows(NamedTuple):
    """Sparse plans, summarised for each diagram and each point of the centre, per unit of mass."""

    matched_masses: Tensor
    diagonal_masses: Tensor  # at convergence, the two masses sum to 1
    moments: Tensor  # (2, ...): the mass-weighted displacements to the partners
    unmatched_inputs: Tensor  # (point count,): the mass that each input point sends to the diagonal


@dataclass
class SparsePlans:
    """The plans from a centre to a batch of diagrams, restricted to the candidate edges.

    The methods take the centre as its distinct points, and the `counts` of their copies.
    """

    points: Tensor  # (2, point count)
    candidates: Tensor  # (candidate count, point count): indices into the centre
    edges: Tensor  # of that shape too: flat indices into `potentials`
    potentials: Tensor  # (diagram count, centre point count)
    corrections: Tensor  # the part of `potentials` that the iteration has added
    cost_per_point: float
    plan: Tensor  # the mass on each edge

    def solve(self, center: Tensor, counts: Tensor, relative_gamma: float) -> Flows:
        """Run Sinkhorn's iteration in float32, on a kernel that absorbs the current potentials."""
        shape, gamma = self.potentials.shape, relative_gamma * self.cost_per_point
        displacements = self._compute_displacements(center)
        gains = _take(self.potentials, self.edges) - displacements.square().sum(0)
        diagonal_gains = -self.points[1].square()
        best_gains = gains.amax(0).maximum(diagonal_gains)
        kernel = _exponentiate(gains - best_gains, gamma)
        input_to_diagonal = _exponentiate(diagonal_gains - best_gains, gamma)
        center_to_diagonal = _exponentiate(self.potentials - center[:, 1].square(), gamma)
        low, high = (
            ((radius * self.cost_per_point - self.corrections) / gamma)
            .float()
            .clamp_(-MAX_LOG_SCALING, MAX_LOG_SCALING)
            for radius in (-TRUST_RADIUS, TRUST_RADIUS)
        )
        log_v = update = torch.zeros_like(low)
        for _ in range(ITERATIONS_PER_STEP):
            log_v = (log_v - update).clamp_(low, high)
            v = log_v.exp()
            self.plan = _take(v * counts, self.edges).mul_(kernel)
            u = self.plan.sum(0).add_(input_to_diagonal).reciprocal_()
            matched_masses = _sum_by_index(self.plan.mul_(u), self.edges, shape).div_(counts)
            log_masses = matched_masses.addcmul(v, center_to_diagonal).log_()
            update = log_masses.mul_(OVER_RELAXATION).clamp_(-MAX_LOG_UPDATE, MAX_LOG_UPDATE)
        self.corrections += gamma * log_v.double()
        self.potentials += gamma * log_v.double()
        moments = torch.stack(
            [_sum_by_index(x * self.plan, self.edges, shape) for x in displacements]
        )
        return Flows(
            matched_masses, v * center_to_diagonal, moments / counts, u * input_to_diagonal
        )

    def compute_feasible_cost(self, center: Tensor, counts: Tensor) -> Tensor:
        """Return the total cost of the plans, scaled down to fit, with the rest sent to Δ."""
        plan, shape = self.plan.double(), self.potentials.shape
        plan = plan / plan.sum(0).clamp(min=1)
        plan = plan / _take(
            (_sum_by_index(plan, self.edges, shape) / counts).clamp(min=1), self.edges
        )
        center_residuals = (counts - _sum_by_index(plan, self.edges, shape)).clamp(min=0)
        return (
            (plan * self._compute_displacements(center).square()).sum()
            + ((1 - plan.sum(0)).clamp(min=0) * self.points[1].square()).sum()
            + (center_residuals * center[:, 1].square()).sum()
        )

    def _compute_displacements(self, center: Tensor) -> Tensor:
        return self.points[:, None] - torch.stack([_take(x, self.candidates) for x in center.T])


def make_gamma_schedule(step_count: int) -> list[float]:
    """Return the `relative_gamma` of successive calls of `SparsePlans.solve`."""
    return np.geomspace(FIRST_GAMMA, LAST_GAMMA, step_count).tolist()


def interpolate_plans(
    plan: Plan,
    gamma: float,
    grid: Grid,
    histograms: Histograms,
    center: Tensor,
    inputs: DiagramBatch,
    cost_per_point: float,
) -> GridEstimate:
    """Evaluate plans from all nodes to the inputs' `histograms` at the points themselves."""
    nodes = center.new_tensor(grid.rotated_nodes)
    # An input point moves as its bin does, given that it does not go to the diagonal.
    fractions, moments = plan.transpose().compute_target_moments(nodes[None])
    bin_moves = moments / fractions[..., None] - histograms.centroids
    bin_moves = bin_moves.where(fractions[..., None] > 1e-200, 0)
    moves = center.new_zeros(len(bin_moves), grid.node_count + 1, 2)
    moves.scatter_(1, histograms.bins[..., None].expand_as(bin_moves), bin_moves)
    targets = inputs.points + moves[inputs.get_diagram_indices(), grid.locate(inputs.points)[0]]
    # The potential −γ log(Kv / v_Δ) has the gradient 2(node − its mean target).
    bins = grid.find_nearest_nodes(center)
    fractions, moments = (x[:, bins] for x in plan.compute_target_moments(histograms.nodes))
    nodes, offsets = nodes[bins], center - nodes[bins]
    moments[..., 0] += (1 - fractions) * nodes[:, 0]
    potentials = gamma * (plan.log_v[:, -1:] - plan.log_kv[:, bins])
    potentials += (offsets * (2 * (nodes - moments) + offsets)).sum(2)
    potentials = potentials.minimum(center[:, 1].square())
    return GridEstimate(targets, potentials, fractions, max(cost_per_point, 1e-300))


def make_sparse_plans(
    center: Tensor, inputs: DiagramBatch, estimate: GridEstimate
) -> list[SparsePlans]:
    """Join each input point to the points of `center` nearest its target, in batches."""
    ranks, count = range(1, min(CANDIDATE_COUNT, len(center)) + 1), len(inputs.sizes)
    tree = KDTree(center.cpu().numpy())
    _, neighbors = tree.query(estimate.targets.cpu().numpy(), ranks, workers=get_thread_count())
    edge_count = len(ranks) * max(len(center), int(inputs.sizes.max()))
    batch_size = get_batch_size(center.device, BYTES_PER_EDGE * edge_count)
    offsets, diagram_indices = [0, *inputs.sizes.cumsum(0).tolist()], inputs.get_diagram_indices()
    batches = []
    for first in range(0, count, batch_size):
        rows = slice(offsets[first], offsets[min(first + batch_size, count)])
        candidates = torch.as_tensor(neighbors[rows], device=center.device).T.contiguous()
        potentials = estimate.potentials[first : first + batch_size].clone()
        batch = SparsePlans(
            points=inputs.points[rows].T.contiguous(),
            candidates=candidates,
            edges=candidates + len(center) * (diagram_indices[rows] - first),
            potentials=potentials,
            corrections=torch.zeros_like(potentials),
            cost_per_point=estimate.cost_per_point,
            plan=torch.zeros_like(candidates, dtype=torch.float32),
        )
        batches.append(batch)
    return batches


def _exponentiate(gains: Tensor, gamma: float) -> Tensor:
    """Return exp(gains / gamma) in float32, with room to be scaled without underflow."""
    return (gains / gamma).float().clamp_(min=-3 * MAX_LOG_SCALING).exp_()


def _take(values: Tensor, indices: Tensor) -> Tensor:
    """Return ``values.take(indices)``, several times faster on a CPU."""
    return values.flatten().index_select(0, indices.flatten()).view_as(indices)


def _sum_by_index(values: Tensor, indices: Tensor, shape: torch.Size) -> Tensor:
    """Return a tensor of `shape` that holds the sum of the `values` at each flat index."""
    totals = values.new_zeros(shape.numel())
    return totals.scatter_add_(0, indices.flatten(), values.flatten()).view(shape)
