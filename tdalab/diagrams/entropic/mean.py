"""The entropic barycenter of histograms (poster, V)."""

from dataclasses import dataclass
from functools import cached_property
from typing import NoReturn, Self

import torch
from torch import Tensor
from torch.nn.functional import pad

from tdalab.diagrams.entropic._acceleration import estimate_initial_gamma
from tdalab.diagrams.entropic._histograms import Histograms
from tdalab.diagrams.entropic._solver import Scalings, SolverState
from tdalab.diagrams.entropic.grid import Grid
from tdalab.diagrams.entropic.kernel import CostFactors, Kernel, compute_log_maxima, exp, log
from tdalab.diagrams.entropic.plan import Plan

RELATIVE_GAMMA = 0.05  # the default γ, as a fraction of the energy per point
MASS_HEADROOM = 14  # the logarithm of the largest mass in a bin that is safe from overflow


@dataclass(frozen=True)
class BarycenterProblem:
    """The minimiser x of Σᵢ λᵢ L^γ(x + Rhᵢ, hᵢ + Rx), by a fixed-point loop with no step size.

    Each iteration fits the plans diag(uᵢ) K diag(vᵢ) to the hᵢ, and then to a common x:

        vᵢ = hᵢ / Kuᵢ,    x = s Πᵢ (Kvᵢ)^λᵢ,    uᵢ = x / Kvᵢ.

    The poster's energy has s = 1. Then Σᵢ λᵢ log uᵢ = 0 and v_Δ = 1, so its gradient is zero. But
    entropy blurs that x, and draws mass from the diagonal. Debiasing (Janati, Cuturi and Gramfort,
    2020) removes both effects with the scaling s of the plan from x to itself: s · Ks = x.

    The scalings are log u, log v, log s and log x. `weights` are the λᵢ, of shape (1, batch), and
    `is_above_diagonal` marks the nodes on which x may have mass.
    """

    h: Histograms
    weights: Tensor
    costs: CostFactors
    is_above_diagonal: Tensor
    debiased: bool

    @classmethod
    def from_histograms(cls, h: Histograms, weights: Tensor, grid: Grid, debiased: bool) -> Self:
        """Set up the problem for histograms on `grid`, and (batch,) `weights` that sum to 1."""
        is_above_diagonal = weights.new_tensor(grid.rotated_nodes[:, 1]) > 0
        costs = CostFactors.from_grid(grid, weights.device)
        return cls(h, weights[None], costs, is_above_diagonal, debiased)

    def iterate(self, kernel: Kernel, scalings: Scalings, age: Tensor, count: int) -> Scalings:
        """Run `count` iterations in the kernel's domain, with no logarithm of u or v between."""
        log_u, log_v, log_s, log_x = scalings
        weights, to_h, to_x = self.weights.to(log_u.dtype), kernel.transpose(), kernel.on_target()
        # The equations are homogeneous, so the scalings can be lifted away from underflow.
        mass_lift = max(kernel.log_ceiling - MASS_HEADROOM, 0)
        u_lift = _compute_lifts(log_u, log_v, mass_lift)
        v_lift, s_lift = mass_lift - u_lift, weights @ u_lift
        u, u_delta = (kernel.from_log(x + u_lift) for x in (log_u[:, :-1], log_u[:, -1:]))
        h, h_totals = (
            kernel.from_log(log(x.to(u.dtype)) + mass_lift)
            for x in (self.h.masses, self.h.total_masses)
        )
        v_delta, s_delta = kernel.from_log(v_lift), kernel.from_log(s_lift)
        log_s, s_offset = log_s + s_lift, s_lift - mass_lift / 2
        log_mask = 2 * log(self.is_above_diagonal.to(u.dtype))
        for _ in range(count):
            v = kernel.divide(h, to_h.apply(u, u_delta))
            kv = kernel.apply(v, v_delta)
            log_kv = kernel.to_log(kv)
            log_mean = torch.addmm(log_mask, weights, log_kv)
            if self.debiased:
                log_ks = kernel.to_log(to_x.apply(kernel.from_log(log_s), s_delta))
                log_s = torch.add(log_s + s_offset, log_mean - log_ks, alpha=0.5)
            else:
                u_delta = kernel.divide(h_totals, kernel.apply_to_diagonal(v, v_delta))
            log_x = log_s + log_mean
            u = kernel.divide(kernel.from_log(log_x), kv)
        log_u = torch.cat([log_x - log_kv, kernel.to_log(u_delta)], 1).sub_(u_lift)
        return log_u, pad(kernel.to_log(v) - v_lift, (0, 1)), log_s - s_lift, log_x - mass_lift

    @property
    def bins(self) -> tuple[None, Tensor]:
        """The supports of u, which is all nodes, and of v."""
        return None, self.h.bins

    @cached_property
    def mean_mass(self) -> Tensor:
        """The weighted mean number of points, or 1 if that is more."""
        return (self.weights @ self.h.total_masses).clamp(min=1)

    @cached_property
    def min_gamma(self) -> Tensor:
        """The γ below which the blur is narrower than the bins, more so where they are crowded."""
        points_per_bin = self.h.masses.sum() / self.h.masses.count_nonzero().clamp(min=1)
        errors = self.h.quantization_errors / self.h.total_masses.clamp(min=1)
        return self.weights @ errors * (points_per_bin / 2).clamp(0.5, 4)

    def make_initial_state(self, dtype: torch.dtype) -> SolverState:
        """Return uniform scalings, at a γ that lets mass move freely."""
        node_count = len(self.costs.diagonal)
        log_s = self.weights.new_zeros(1, node_count, dtype=dtype)
        if self.debiased:  # Surplus mass next to the diagonal is slow to leave, so start low.
            log_s += (self.mean_mass / node_count).log()
        log_u = pad(log_s, (0, 1)).repeat(len(self.h.bins), 1)
        log_v = pad(torch.zeros_like(self.h.masses, dtype=dtype), (0, 1))
        neighbors = self.h.select(torch.arange(len(log_u), device=log_u.device) - 1)
        gamma = estimate_initial_gamma(self.h, neighbors).amax(0, keepdim=True)
        return SolverState((log_u, log_v, log_s, log_s), gamma.maximum(self.min_gamma))

    def compute_error(self, kernel: Kernel, scalings: Scalings) -> Tensor:
        """Return the weighted L¹ error of the marginals hᵢ, as a fraction of the mass."""
        log_u, log_v = scalings[:2]
        masses = exp(log_v + kernel.transpose().log_apply(log_u))[:, :-1]
        return self.weights @ (masses - self.h.masses).abs().sum(1, keepdim=True) / self.mean_mass

    def compute_target_gamma(self, kernel: Kernel, scalings: Scalings) -> Tensor:
        """Return the default γ, given the current plans."""
        energy = self.compute_energy_per_point(Plan(kernel, *scalings[:2]))
        return (RELATIVE_GAMMA * energy).maximum(self.min_gamma)

    def compute_energy_per_point(self, plan: Plan) -> Tensor:
        """Return Σᵢ λᵢ ⟨Pᵢ, C⟩, divided by the mean number of points."""
        return self.weights @ plan.compute_node_cost(self.costs) / self.mean_mass

    def compute_positions(self, plan: Plan) -> Tensor:
        """Return, for each node, the mean of the points that it is sent to."""
        fractions, moments = plan.compute_target_moments(self.h.centroids)
        along, across = (self.weights @ moments[..., axis] for axis in (0, 1))
        # The diagonal pulls a point across, but not along.
        return torch.cat([along / (self.weights @ fractions).clamp(min=1e-300), across]).T

    def rescale(self, scalings: Scalings, ratio: Tensor) -> Scalings:
        """Return initial scalings for a γ that is `ratio` times smaller."""
        log_u, log_v, log_s, log_x = scalings
        log_u = torch.cat([torch.lerp(log_s, log_u[:, :-1], ratio), log_u[:, -1:]], 1)
        return log_u, log_v * ratio, log_s, log_x

    def select(self, indices: Tensor) -> NoReturn:
        """Raise an error, since all diagrams share one γ."""
        raise NotImplementedError("A barycenter cannot be divided into independent subproblems.")


def _compute_lifts(log_u: Tensor, log_v: Tensor, total: float) -> Tensor:
    """Return each row's part of `total` to add to log u, so that u and v have the same maximum."""
    log_u_max, log_v_max = compute_log_maxima(log_u, log_v).split(1, 1)
    return ((total + log_v_max - log_u_max) / 2).clamp(0, total)
