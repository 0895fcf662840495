"""A batch of transport plans P = diag(u) K diag(v), which are never formed as matrices."""

import math
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from tdalab.diagrams.entropic._histograms import Histograms
from tdalab.diagrams.entropic.kernel import CostFactors, Kernel, exp


@dataclass(frozen=True)
class Plan:
    """The plans whose rows are the kernel's target, and whose columns are its source.

    Δ is the last column of `log_u` and `log_v`.
    """

    kernel: Kernel
    log_u: Tensor
    log_v: Tensor

    def transpose(self) -> "Plan":
        """Return Pᵀ."""
        return Plan(self.kernel.transpose(), self.log_v, self.log_u)

    @cached_property
    def log_kv(self) -> Tensor:
        """The logarithm of Kv."""
        return self.kernel.log_apply(self.log_v)

    @property
    def row_sums(self) -> Tensor:
        """The mass that leaves each bin."""
        return exp(self.log_u + self.log_kv)

    @property
    def diagonal_flows(self) -> Tensor:
        """The mass that each node sends to Δ."""
        log_k = self.kernel.to_log(self.kernel.target.diagonal)
        return exp(self.log_u[:, :-1] + log_k + self.log_v[:, -1:])

    def average_over_targets(self, values: Tensor) -> Tensor:
        """Return Σⱼ Pᵢⱼ valuesⱼ / Σⱼ Pᵢⱼ for each node i. `values` are at least 0, and 0 at Δ."""
        log_values = torch.nn.functional.pad(values.log(), (0, 1), value=-math.inf)
        return exp(self.kernel.log_apply(self.log_v + log_values) - self.log_kv)[:, :-1]

    def compute_target_moments(self, points: Tensor) -> tuple[Tensor, Tensor]:
        """Return the fraction of each node's mass that goes to nodes, and its first moment.

        `points` (batch, width, 2) are the positions of the columns.
        """
        origin = points.amin(1, keepdim=True).clamp(max=0)
        fractions = self.average_over_targets(torch.ones_like(points[..., 0]))
        moments = torch.stack(
            [self.average_over_targets(x) for x in (points - origin).unbind(2)], 2
        )
        return fractions, moments + fractions[..., None] * origin

    def compute_node_cost(self, costs: CostFactors) -> Tensor:
        """Return ⟨P, C⟩, of shape (batch, 1)."""
        log_v = torch.nn.functional.pad(self.log_v[:, :-1], (0, 1), value=-math.inf)
        total = sum(
            exp(self.log_u + kernel.log_apply(log_v))[:, :-1].sum(1, keepdim=True)
            for kernel in self.kernel.weight_by_cost(costs)
        )
        for plan in (self, self.transpose()):
            bins = plan.kernel.target.bins
            diagonal_costs = costs.diagonal if bins is None else costs.diagonal[bins]
            total = total + (plan.diagonal_flows * diagonal_costs).sum(1, keepdim=True)
        return torch.as_tensor(total, device=log_v.device)

    def compute_centroid_cost(self, costs: CostFactors, a: Histograms, b: Histograms) -> Tensor:
        """Return the plans' cost if each bin of `a` and `b` is at the centroid of its points.

        With nodes p, q and offsets d, e, the cost ‖p + d − q − e‖² of a move is
        ‖p − q‖² + d·(d + 2p − 2(q + e)) + e·(e + 2q − 2p). Unlike second moments, these terms
        stay accurate for short moves that are far from the origin.
        """
        total = self.compute_node_cost(costs)
        for plan, own, targets in [(self, a, b.centroids), (self.transpose(), b, a.nodes)]:
            fractions, moments = plan.compute_target_moments(targets)
            terms = own.offsets * (own.offsets + 2 * own.nodes)
            to_nodes = fractions * terms.sum(2) - 2 * (own.offsets * moments).sum(2)
            corrections = plan.row_sums[:, :-1] * to_nodes + plan.diagonal_flows * terms[..., 1]
            total = total + corrections.sum(1, keepdim=True)
        return total
