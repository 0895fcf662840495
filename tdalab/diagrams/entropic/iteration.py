"""Sinkhorn's iteration between two diagrams (poster, II and III)."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from tdalab.diagrams.entropic._acceleration import (
    balance_diagonal_flows,
    choose_warm_gamma,
    estimate_initial_gamma,
    over_relax,
    rescale_potentials,
)
from tdalab.diagrams.entropic._histograms import Histograms
from tdalab.diagrams.entropic._solver import Scalings, SolverState
from tdalab.diagrams.entropic.kernel import CostFactors, Kernel, LinearKernel, log
from tdalab.diagrams.entropic.plan import Plan

SELF_PLAN_ITERATIONS = 6


@dataclass(frozen=True)
class TransportProblem:
    """L^γ(a + Rb, b + Ra) for a batch of pairs of histograms. R moves all mass to Δ.

    Unless the caller fixes γ, each pair's is `relative_gamma` times its cost per point, and no
    less than its points' mean squared distance to their bins. `diagonal_mass` is any mass that a
    and b together already have on Δ.
    """

    a: Histograms
    b: Histograms
    costs: CostFactors
    relative_gamma: float = 0.2
    diagonal_mass: Tensor | None = None

    def iterate(self, kernel: Kernel, scalings: Scalings, age: Tensor, count: int) -> Scalings:
        """Apply (u, v) ↦ (a / Kv, b / Kᵀu) `count` times, after `age` iterations at this γ."""
        log_a, log_b = (log(marginal).to(scalings[0].dtype) for marginal in self.marginals)
        surplus = (self.a.total_masses - self.b.total_masses).to(log_a.dtype)
        log_u, log_v = balance_diagonal_flows(kernel, scalings[0], scalings[1], surplus)
        relax = over_relax(age.to(log_a.dtype))
        for _ in range(count):
            log_u = relax(log_u, log_a - kernel.log_apply(log_v))
            log_v = relax(log_v, log_b - kernel.transpose().log_apply(log_u))
        return log_u, log_v

    @cached_property
    def marginals(self) -> tuple[Tensor, Tensor]:
        """The histograms a + Rb and b + Ra."""
        extra_mass = 0 if self.diagonal_mass is None else self.diagonal_mass
        return (
            torch.cat([self.a.masses, self.b.total_masses + extra_mass], 1),
            torch.cat([self.b.masses, self.a.total_masses + extra_mass], 1),
        )

    @property
    def bins(self) -> tuple[Tensor, Tensor]:
        """The supports of u and v."""
        return self.a.bins, self.b.bins

    @property
    def total_mass(self) -> Tensor:
        """The mass of either marginal, of shape (batch, 1)."""
        return self.marginals[0].sum(1, keepdim=True).clamp(min=1e-30)

    @property
    def min_gamma(self) -> Tensor:
        """The γ below which the blur is narrower than the bins."""
        errors = self.a.quantization_errors + self.b.quantization_errors
        return errors / self.total_mass.clamp(min=1)

    def make_initial_state(self, dtype: torch.dtype) -> SolverState:
        """Return u = √a and v = √b, at a γ that lets mass move freely."""
        scalings = tuple(log(marginal.to(dtype)) / 2 for marginal in self.marginals)
        gamma = estimate_initial_gamma(self.a, self.b).maximum(self.min_gamma)
        return SolverState(scalings, gamma)

    def make_warm_state(self, log_v: Tensor, previous_gamma: Tensor) -> SolverState:
        """Return a start from the scalings of b in earlier plans to a similar a.

        Rows where `previous_gamma` is 0 have no such plan, and get the initial state.
        """
        initial, is_warm = self.make_initial_state(log_v.dtype), previous_gamma > 0
        gamma = choose_warm_gamma(previous_gamma, initial.gamma)
        log_v = rescale_potentials(
            log_v, self.marginals[1], (previous_gamma / gamma).to(log_v.dtype)
        )
        kernel = LinearKernel.from_costs(self.costs, gamma, torch.float64, *self.bins)
        log_u = (log(self.marginals[0]) - kernel.log_apply(log_v.double())).to(log_v.dtype)
        scalings = (
            x.where(is_warm, y) for x, y in zip((log_u, log_v), initial.scalings, strict=True)
        )
        return SolverState(tuple(scalings), gamma.where(is_warm, initial.gamma))

    def compute_error(self, kernel: Kernel, scalings: Scalings) -> Tensor:
        """Return the L¹ error of each plan's marginals, as a fraction of the mass."""
        plan, (a, b) = Plan(kernel, *scalings), self.marginals
        errors = torch.cat([plan.row_sums - a, plan.transpose().row_sums - b], 1)
        return errors.abs_().sum(1, keepdim=True) / self.total_mass

    def compute_target_gamma(self, kernel: Kernel, scalings: Scalings) -> Tensor:
        """Return the default γ, given the current plans."""
        cost = Plan(kernel, *scalings).compute_node_cost(self.costs)
        return (self.relative_gamma * cost / self.total_mass).maximum(self.min_gamma)

    def rescale(self, scalings: Scalings, ratio: Tensor) -> Scalings:
        """Return initial scalings for a γ that is `ratio` times smaller."""
        # (cu, v/c) is the same plan for every c. The c with u_Δ = v_Δ keeps both small.
        (log_u, log_v), (a, b) = scalings, self.marginals
        shift = (log_u[:, -1:] - log_v[:, -1:]) / 2
        return rescale_potentials(log_u - shift, a, ratio), rescale_potentials(
            log_v + shift, b, ratio
        )

    def select(self, indices: Tensor) -> "TransportProblem":
        """Return the problem for the pairs `indices`."""
        a, b = self.a.select(indices), self.b.select(indices)
        diagonal_mass = None if self.diagonal_mass is None else self.diagonal_mass[indices]
        return TransportProblem(a, b, self.costs, self.relative_gamma, diagonal_mass)


def compute_self_plan(h: Histograms, kernel: Kernel) -> Plan:
    """Return the plan from h + Rh to itself, given a kernel whose target is the support of h.

    By symmetry u = v, and averaging successive iterates converges in a few steps.
    """
    kernel = kernel.on_target()
    log_h = log(torch.cat([h.masses, h.total_masses], 1))
    log_u = log_h / 2
    for _ in range(SELF_PLAN_ITERATIONS):
        log_u = (log_u + log_h - kernel.log_apply(log_u)) / 2
    return Plan(kernel, log_u, log_u)


def compute_debiased_cost(problem: TransportProblem, plan: Plan) -> Tensor:
    """Estimate W₂² as the plan's cost, less the mean cost of the plans from a to a and b to b."""
    cost = plan.compute_node_cost(problem.costs)
    for h, kernel in [(problem.a, plan.kernel), (problem.b, plan.kernel.transpose())]:
        cost = cost - compute_self_plan(h, kernel).compute_node_cost(problem.costs) / 2
    return cost.clamp(min=0)
