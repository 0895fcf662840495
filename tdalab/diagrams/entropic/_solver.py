"""The loop around a Sinkhorn-like iteration: γ-scaling, convergence checks and batch compaction.

γ is halved whenever the marginals nearly fit, since each γ gives a good start for the next. Each
row of a batch has its own schedule, unless the whole batch shares one γ.
"""

import warnings
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol, Self

import torch
from torch import Tensor

from tdalab._utils.progress import track_progress
from tdalab.diagrams.entropic._config import SinkhornConfig
from tdalab.diagrams.entropic.kernel import (
    CostFactors,
    Kernel,
    LinearKernel,
    LogKernel,
    compute_log_maxima,
)
from tdalab.diagrams.entropic.plan import Plan

CHECK_INTERVAL = 10  # iterations between convergence checks, the only synchronisations with a GPU
STAGE_TOL = 0.02  # the error at which γ may be halved
MIN_GAMMA = 1e-200
DEFAULT_LOG_RANGE = 560  # the default γ keeps scalings where float64 products are accurate
# Beyond these ranges, rounding errors in log u exceed the effect of a smaller γ.
MAX_LOG_RANGE = {torch.float64: 1e6, torch.float32: 2e3}

type Scalings = tuple[Tensor, ...]  # log u and log v, followed by any other state of the problem


class SolverState(NamedTuple):
    """Scalings and their γ, which has shape (batch, 1) or (1, 1)."""

    scalings: Scalings
    gamma: Tensor

    def select(self, indices: Tensor) -> "SolverState":
        """Return the rows `indices`."""
        return SolverState(tuple(x[indices] for x in self.scalings), self.gamma[indices])


class Problem(Protocol):
    """A fixed-point iteration on scalings. `iterate` and `compute_error` never synchronise."""

    @property
    def costs(self) -> CostFactors:
        """The grid's cost matrix."""

    @property
    def bins(self) -> tuple[Tensor | None, Tensor]:
        """The supports of u and v."""

    def iterate(self, kernel: Kernel, scalings: Scalings, age: Tensor, count: int) -> Scalings:
        """Run `count` iterations, after `age` iterations at this γ."""

    def compute_error(self, kernel: Kernel, scalings: Scalings) -> Tensor:
        """Return the error of the marginals for each γ, as a fraction of the mass."""

    def compute_target_gamma(self, kernel: Kernel, scalings: Scalings) -> Tensor:
        """Return the default γ, given the current plans."""

    def rescale(self, scalings: Scalings, ratio: Tensor) -> Scalings:
        """Return initial scalings for a γ that is `ratio` times smaller."""

    def select(self, indices: Tensor) -> Self:
        """Return the subproblem for some values of γ."""


@dataclass(frozen=True)
class Solution:
    """The last state. `reached_tol` is false if the iteration stopped at `max_iter`."""

    state: SolverState
    kernel_type: type[Kernel]
    reached_tol: bool
    n_iter: int

    def make_plan(self, problem: Problem) -> Plan:
        """Return the plans, in float64 whatever the solver's dtype."""
        (log_u, log_v, *_), gamma = self.state
        kernel = self.kernel_type.from_costs(problem.costs, gamma, torch.float64, *problem.bins)
        return Plan(kernel, log_u.double(), log_v.double())

    def describe_failure(self, config: SinkhornConfig) -> str | None:
        """Return why the solution does not meet `config`, or None if it does."""
        if not self.reached_tol:
            return f"Sinkhorn's iteration stopped at max_iter={config.max_iter}. Raise it or gamma."
        if config.gamma is not None and (gamma := float(self.state.gamma.max())) > config.gamma:
            return (
                f"gamma={config.gamma:g} is too small for {config.dtype}, so Sinkhorn's iteration "
                f"stopped at gamma={gamma:.3g}. Raise gamma."
            )
        return None


def warn_on_failure(failure: str | None, consequence: str) -> None:
    """Issue a ConvergenceWarning if `failure`, from `Solution.describe_failure`, is not None."""
    if failure is not None:
        from tdalab._utils.exceptions import ConvergenceWarning

        warnings.warn(f"{failure} {consequence}", ConvergenceWarning, stacklevel=3)


class _Schedule(NamedTuple):
    """For each γ: its tolerance, its iteration count, and whether it is the last."""

    tol: Tensor
    age: Tensor
    is_final: Tensor


def solve(problem: Problem, initial: SolverState, config: SinkhornConfig) -> Solution:
    """Iterate from `initial` until the error is at most `config.tol` at the final γ."""
    gamma = initial.gamma.clamp(min=config.gamma or MIN_GAMMA)
    zeros = torch.zeros_like(gamma)
    schedule = _Schedule(zeros + config.tol, zeros, zeros.bool())
    solution = Solution(initial._replace(gamma=gamma), LinearKernel, False, 0)
    return _run(problem, solution, schedule, config)


def tighten(problem: Problem, solution: Solution, tol: Tensor, config: SinkhornConfig) -> Solution:
    """Continue `solution` at its γ, until each row's error is at most its entry of `tol`."""
    age = torch.full_like(tol, 5 * CHECK_INTERVAL)
    return _run(problem, solution, _Schedule(tol, age, age > 0), config)


def _run(
    problem: Problem, start: Solution, schedule: _Schedule, config: SinkhornConfig
) -> Solution:
    (scalings, gamma), kernel_type, n_iter = start.state, start.kernel_type, start.n_iter
    tol, age, is_final = schedule
    is_done = torch.zeros_like(is_final)
    can_raise_gamma = config.gamma is None and config.dtype == torch.float64
    for first in track_progress(range(n_iter, config.max_iter, CHECK_INTERVAL), "Sinkhorn"):
        n_iter = min(first + CHECK_INTERVAL, config.max_iter)
        scalings, error, is_accurate = _run_block(
            problem, kernel_type, n_iter - first, gamma, age, is_done, scalings
        )
        age = age + CHECK_INTERVAL
        is_ready = ~is_final & (error <= tol.clamp(min=STAGE_TOL)) & is_accurate
        any_inaccurate, any_ready = torch.stack([~is_accurate.all(), is_ready.any()]).tolist()
        new_gamma = gamma
        if any_ready:
            kernel = kernel_type.from_costs(problem.costs, gamma, config.dtype, *problem.bins)
            new_gamma = _lower_gamma(problem, kernel, scalings, gamma, config).where(
                is_ready, gamma
            )
            is_final = is_final | (is_ready & (new_gamma == gamma))
        if any_inaccurate and can_raise_gamma:
            new_gamma, is_final = new_gamma.where(is_accurate, 1.5 * gamma), is_final | ~is_accurate
        elif any_inaccurate:
            kernel_type = LogKernel
        if (any_ready or any_inaccurate) and n_iter < config.max_iter:
            scalings = problem.rescale(scalings, (gamma / new_gamma).to(config.dtype))
            gamma, age = new_gamma, age * (new_gamma == gamma)
        is_done = is_done | (is_final & is_accurate & (error <= tol))
        if 2 * (~is_done).sum() <= len(gamma):  # continue with the unfinished rows alone
            break
    solution = Solution(SolverState(scalings, gamma), kernel_type, bool(is_done.all()), n_iter)
    if solution.reached_tol or n_iter == config.max_iter:
        return solution
    active = (~is_done).nonzero()[:, 0]
    rest = _run(
        problem.select(active),
        replace(solution, state=solution.state.select(active)),
        _Schedule(tol[active], age[active], is_final[active]),
        config,
    )
    scalings = tuple(
        x.index_put((active,), y) for x, y in zip(scalings, rest.state.scalings, strict=True)
    )
    return replace(rest, state=SolverState(scalings, gamma.index_put((active,), rest.state.gamma)))


def _run_block(
    problem: Problem,
    kernel_type: type[Kernel],
    count: int,
    gamma: Tensor,
    age: Tensor,
    is_done: Tensor,
    scalings: Scalings,
) -> tuple[Scalings, Tensor, Tensor]:
    """Return the scalings after `count` steps, the error, and whether the products were accurate.

    Rows that are done, or whose products were inaccurate, keep their scalings.
    """
    kernel = kernel_type.from_costs(problem.costs, gamma, scalings[0].dtype, *problem.bins)
    results = problem.iterate(kernel, scalings, age, count)
    before, after = (compute_log_maxima(*x[:2]) for x in (scalings, results))
    is_accurate = is_done | (_reduce_by_gamma(after.sum(1), gamma) < kernel.max_log_range)
    # A scaling that outgrows its half of the spare range within the block may have been clamped.
    required_range = before.sum(1) + 2 * (after - before).amax(1).clamp(min=0)
    is_settled = _reduce_by_gamma(required_range, gamma) < kernel.max_log_range
    error = problem.compute_error(kernel, results).where(is_settled, torch.inf)
    is_updated = is_accurate & ~is_done
    scalings = tuple(y.where(is_updated, x) for x, y in zip(scalings, results, strict=True))
    return scalings, error, is_accurate


def _reduce_by_gamma(values: Tensor, gamma: Tensor) -> Tensor:
    """Return the maximum of the (batch,) `values` over the rows that share each γ."""
    return values.view(len(gamma), -1).amax(1, keepdim=True)


def _lower_gamma(
    problem: Problem, kernel: Kernel, scalings: Scalings, gamma: Tensor, config: SinkhornConfig
) -> Tensor:
    """Return the next γ of the schedule, which equals `gamma` at its end."""
    log_range = _reduce_by_gamma(compute_log_maxima(*scalings[:2]).sum(1), gamma)
    if config.gamma is None:
        target = problem.compute_target_gamma(kernel, scalings).clamp(min=MIN_GAMMA)
        target = target.maximum(gamma * log_range / DEFAULT_LOG_RANGE)
        target = target.where(target < 0.7 * gamma, gamma)
    else:
        target = gamma.where(log_range >= MAX_LOG_RANGE[config.dtype], config.gamma)
    return target.maximum(gamma / 2)
