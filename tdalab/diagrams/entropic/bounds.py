"""Bounds on the squared distance between two diagrams, from any plan (poster, II).

The poster's bounds are for the histograms. Here both are carried over to the points themselves,
which makes the error of binning a second-order term.
"""

import math

import torch
from torch import Tensor

from tdalab.diagrams.entropic._devices import get_batch_size
from tdalab.diagrams.entropic.iteration import TransportProblem
from tdalab.diagrams.entropic.kernel import MaxKernel, log
from tdalab.diagrams.entropic.plan import Plan

ROUNDING_ERROR = 1e-14  # relative to the terms of a sum, which can be far larger than the sum


def compute_upper_bound(problem: TransportProblem, plan: Plan) -> tuple[Tensor, Tensor]:
    """Return the cost of a feasible plan between the points, and the part that is due to residuals.

    Rows, then columns, are scaled down to fit the marginals. The residual mass goes to the
    diagonal, and each bin's flows are divided equally among its points.
    """
    (a, b), kernel = problem.marginals, plan.kernel
    log_u = plan.log_u.minimum(log(a) - plan.log_kv)
    log_v = plan.log_v.minimum(log(b) - kernel.transpose().log_apply(log_u))
    plan = Plan(kernel, log_u, log_v)
    residual_cost = bound = torch.zeros_like(problem.total_mass)
    for side, own in [(plan, problem.a), (plan.transpose(), problem.b)]:
        residuals = (own.masses - side.row_sums[:, :-1]).clamp(min=0)
        residual_cost = residual_cost + (residuals * own.centroids[..., 1] ** 2).sum(
            1, keepdim=True
        )
        squared_offsets = (own.masses * own.offsets.square().sum(2)).sum(1, keepdim=True)
        variance = (own.quantization_errors - squared_offsets).clamp(min=0)
        magnitude = (own.masses * (own.offsets * own.centroids).abs().sum(2)).sum(1, keepdim=True)
        bound = bound + variance + 1e3 * ROUNDING_ERROR * (magnitude + squared_offsets)
    cost = plan.compute_centroid_cost(problem.costs, problem.a, problem.b)
    return bound + cost + residual_cost, residual_cost


def compute_node_potentials(
    problem: TransportProblem, log_u: Tensor, gamma: Tensor
) -> tuple[Tensor, Tensor]:
    """Return potentials with fᵢ + gⱼ ≤ Cᵢⱼ on the occupied bins, and f_Δ = 0.

    γ log u is not feasible, but gⱼ = minᵢ (Cᵢⱼ − γ log uᵢ) and fᵢ = minⱼ (Cᵢⱼ − gⱼ) are.
    """
    (a, b) = problem.marginals
    kernel = MaxKernel.from_costs(
        problem.costs, torch.ones_like(gamma[:1]), gamma.dtype, *problem.bins
    )
    g = -kernel.transpose().log_apply((gamma * log_u).masked_fill(a == 0, -math.inf))
    f = -kernel.log_apply(g.masked_fill(b == 0, -math.inf))
    return f - f[:, -1:], g + f[:, -1:]


def compute_histogram_lower_bound(problem: TransportProblem, f: Tensor, g: Tensor) -> Tensor:
    """Return ⟨f, a⟩ + ⟨g, b⟩, which no plan between the histograms can undercut."""
    masses = torch.cat(problem.marginals, 1)
    return _sum_rounding_down((masses * torch.cat([f, g], 1)).where(masses > 0, 0))


def compute_point_lower_bound(
    x: Tensor, y: Tensor, nodes: Tensor, node_potentials: Tensor
) -> Tensor:
    """Return Σf + Σg for feasible potentials on the points `x` and `y`, of shape (batch, n, 2).

    They are c-transforms of potentials on the `nodes` of y. Points on the diagonal are padding.
    """
    g = _compute_c_transform(y, x, _compute_c_transform(x, nodes, node_potentials))
    f = _compute_c_transform(x, y, g)
    return _sum_rounding_down(torch.cat([f, g], 1))


def _compute_c_transform(x: Tensor, y: Tensor, potentials: Tensor) -> Tensor:
    """Return minⱼ (‖xᵢ − yⱼ‖² − potentialsⱼ), or xᵢ's cost to the diagonal if that is less."""
    results = []
    y_along, y_across = (axis[:, None].contiguous() for axis in y.unbind(2))
    potentials = potentials.where(y[..., 1] > 0, -math.inf)[:, None]
    for block in x.split(get_batch_size(x.device, 128 * potentials.numel()), 1):
        along, across = block[..., :1] - y_along, block[..., 1:] - y_across
        results.append(along.square_().addcmul_(across, across).sub_(potentials).amin(2))
    return torch.cat(results, 1).minimum(x[..., 1] ** 2).where(x[..., 1] > 0, 0)


def _sum_rounding_down(terms: Tensor) -> Tensor:
    return (terms - ROUNDING_ERROR * terms.abs()).sum(1, keepdim=True).clamp(min=0)
