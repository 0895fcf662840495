"""Modifications of Sinkhorn's iteration that keep its fixed point and reach it sooner."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import pad

from tdalab.diagrams.entropic._histograms import Histograms
from tdalab.diagrams.entropic.kernel import Kernel, log


def over_relax(age: Tensor) -> Callable[[Tensor, Tensor], Tensor]:
    """Return a function that extrapolates from the previous log scaling past the updated one.

    The momentum grows with `age`, the number of iterations at this γ. Limiting the extrapolation
    keeps the dual objective increasing.
    """
    momentum = ((age + 5) / (age + 11)).clamp(0.5, 0.97)
    upper = 1.5 * (1 - momentum)
    lower = -upper

    def relax(previous: Tensor, updated: Tensor) -> Tensor:
        return updated.addcmul_((updated - previous).clamp_(lower, upper), momentum)

    return relax


def balance_diagonal_flows(
    kernel: Kernel, log_u: Tensor, log_v: Tensor, surplus: Tensor
) -> tuple[Tensor, Tensor]:
    """Scale the nodes' u by eᵗ and v by e⁻ᵗ, so that the net flow into Δ equals `surplus`.

    That solves eᵗ·inflow − e⁻ᵗ·outflow = surplus. Without it, two surplus points among a thousand
    need thousands of iterations to reach the diagonal.
    """

    def compute_log_flow(log_nodes: Tensor, diagonal: Tensor, log_other: Tensor) -> Tensor:
        terms = log_nodes[:, :-1] + kernel.to_log(diagonal)
        return terms.logsumexp(1, keepdim=True) + log_other[:, -1:]

    inflow = compute_log_flow(log_u, kernel.target.diagonal, log_v)
    outflow = compute_log_flow(log_v, kernel.source.diagonal, log_u)
    half = (surplus.abs() / 2).log()
    larger = torch.logaddexp(half, torch.logaddexp(2 * half, inflow + outflow) / 2)
    t = torch.where(surplus > 0, larger - inflow, outflow - larger) * (surplus != 0)
    log_u, log_v = log_u.clone(), log_v.clone()
    log_u[:, :-1] += t
    log_v[:, :-1] -= t
    return log_u, log_v


def rescale_potentials(log_u: Tensor, masses: Tensor, ratio: Tensor) -> Tensor:
    """Keep the potential γ log u as γ is divided by `ratio`, apart from u's factor √masses."""
    mass_term = log(masses).clamp_(min=0).div_(2).to(log_u.dtype)
    return torch.lerp(mass_term, log_u, ratio)


def choose_warm_gamma(previous_gamma: Tensor, initial_gamma: Tensor) -> Tensor:
    """Return the first γ of a warm start, which is large enough for the problem to have changed."""
    return torch.maximum(2 * previous_gamma, initial_gamma / 32).clamp(min=1e-200)


def estimate_initial_gamma(a: Histograms, b: Histograms) -> Tensor:
    """Return a quarter of the largest cost in a plan that pairs points by rank of persistence.

    The grid's own width would be too large where one long bar accompanies many short ones.
    """
    orders = [h.nodes[..., 1].argsort(dim=1, descending=True, stable=True) for h in (a, b)]
    ranks = [h.masses.gather(1, order).cumsum(1) for h, order in zip((a, b), orders, strict=True)]
    all_ranks = torch.cat(ranks, 1).clamp(min=1e-9)
    x, y = (
        pad(h.nodes.take_along_dim(order[..., None], 1), (0, 0, 0, 1)).take_along_dim(
            torch.searchsorted(rank, all_ranks)[..., None], 1
        )
        for h, order, rank in zip((a, b), orders, ranks, strict=True)
    )
    via_diagonal = x[..., 1].square() + y[..., 1].square()
    return torch.minimum((x - y).square().sum(2), via_diagonal).amax(1, keepdim=True) / 4
