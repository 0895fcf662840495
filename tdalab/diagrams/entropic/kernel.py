"""The Gibbs kernel K = exp(−C/γ) of a grid, applied by convolution (poster, IV).

A scaling has a value V on the nodes and a value v_Δ on the diagonal, and

    K(V, v_Δ) = (k V k + v_Δ k_Δ, ⟨V, k_Δ⟩ + v_Δ).

`LinearKernel` evaluates this by matrix products, and `LogKernel` by sums in the log domain.
Everything is batched, and a scaling is stored only on the occupied bins of its histogram.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import torch
from torch import Tensor

from tdalab.diagrams.entropic.grid import Grid

LOG2_E = math.log2(math.e)
LOG_DOMAIN_BLOCK_SIZE = {"cpu": 2**17, "cuda": 2**24}  # the most terms that are held at once


def exp(x: Tensor) -> Tensor:
    """Return eˣ. On a CPU, `torch.exp` is five to twenty times slower where it underflows."""
    return (x * LOG2_E).exp2_()


def log(x: Tensor) -> Tensor:
    """Return log x, reading 0 as the smallest normal float so that differences are never NaN."""
    return x.clamp(min=torch.finfo(x.dtype).tiny).log_()


class CostFactors(NamedTuple):
    """The squared distances that make up the cost matrix C, in float64 and in the unit square."""

    rows: Tensor  # (m, m): between the ticks of the first axis
    columns: Tensor  # (n, n): between the ticks of the second axis
    diagonal: Tensor  # (m n,): from each node to Δ

    @classmethod
    def from_grid(cls, grid: Grid, device: torch.device) -> Self:
        """Compute the factors for `grid`."""
        rows, columns, heights = grid.rows, grid.columns, grid.rotated_nodes[:, 1]
        differences = rows[:, None] - rows, columns[:, None] - columns, heights
        return cls(*(torch.as_tensor(x**2, device=device) for x in differences))


class Support(NamedTuple):
    """The nodes on which a batch of scalings is stored."""

    bins: Tensor | None  # (batch, width) node indices, or None for all nodes
    diagonal: Tensor  # k_Δ at those nodes
    images: Tensor | None  # a (batch, m n) buffer, which is zero at all other nodes


@dataclass(frozen=True)
class Kernel(ABC):
    """The block of K that maps scalings on `source` to values on `target`.

    `rows` and `columns` are the axes' kernels k, with one matrix for each γ. They, and the operands
    of all methods without "log" in their names, are in the subclass's domain.
    """

    ZERO: ClassVar[float]

    rows: Tensor
    columns: Tensor
    target: Support
    source: Support

    @classmethod
    def from_costs(
        cls,
        costs: CostFactors,
        gamma: Tensor,
        dtype: torch.dtype,
        target_bins: Tensor | None,
        source_bins: Tensor | None,
    ) -> Self:
        """Build the kernel for a (batch, 1) or (1, 1) tensor `gamma`."""

        def compute_factor(cost: Tensor, gamma: Tensor) -> Tensor:
            return cls._make_factor((cost / -gamma).clamp_(min=-1e30).to(dtype))

        def make_support(bins: Tensor | None) -> Support:
            if bins is None:
                return Support(None, compute_factor(costs.diagonal, gamma), None)
            images = gamma.new_full((len(bins), len(costs.diagonal)), cls.ZERO, dtype=dtype)
            return Support(bins, compute_factor(costs.diagonal[bins], gamma), images)

        rows, columns = (compute_factor(cost, gamma[..., None]) for cost in costs[:2])
        return cls(rows, columns, make_support(target_bins), make_support(source_bins))

    def transpose(self) -> Self:
        """Return Kᵀ. K is symmetric, so only the supports change."""
        return replace(self, target=self.source, source=self.target)

    def on_target(self) -> Self:
        """Return the block of K from the target's nodes to themselves."""
        return replace(self, source=self.target)

    def apply(self, v: Tensor, v_delta: Tensor) -> Tensor:
        """Return Kv on the target's nodes: k V k + v_Δ k_Δ."""
        if self.source.images is not None and self.source.bins is not None:
            v = self.source.images.scatter_(1, self.source.bins, v)
        result = self._convolve(v.unflatten(1, (self.rows.shape[-1], -1))).flatten(1)
        if self.target.bins is not None:
            result = result.gather(1, self.target.bins)
        return self._add_product(result, self.target.diagonal, v_delta)

    def apply_to_diagonal(self, v: Tensor, v_delta: Tensor) -> Tensor:
        """Return Kv at Δ: ⟨V, k_Δ⟩ + v_Δ."""
        return self._sum(torch.cat([self._multiply(v, self.source.diagonal), v_delta], 1))[:, None]

    def log_apply(self, log_v: Tensor) -> Tensor:
        """Return log Kv. Δ is the last column of `log_v` and of the result."""
        shift = self.log_ceiling - log_v.amax(1, keepdim=True).clamp_(min=0)
        v = self.from_log(log_v + shift)
        parts = v[:, :-1], v[:, -1:]
        return (
            self.to_log(torch.cat([self.apply(*parts), self.apply_to_diagonal(*parts)], 1)) - shift
        )

    def weight_by_cost(self, costs: CostFactors) -> tuple[Self, Self]:
        """Return two separable kernels whose sum is K ⊙ C between the nodes."""
        rows, columns = (
            self._make_factor(self.to_log(factor) + cost.log().to(factor.dtype))
            for factor, cost in [(self.rows, costs.rows), (self.columns, costs.columns)]
        )
        return replace(self, rows=rows), replace(self, columns=columns)

    @property
    @abstractmethod
    def log_ceiling(self) -> float:
        """The logarithm of the value to which scalings are lifted before a product."""

    @property
    @abstractmethod
    def max_log_range(self) -> float:
        """The largest log range of two scalings for which products are accurate."""

    @abstractmethod
    def from_log(self, log_x: Tensor) -> Tensor:
        """Convert logarithms to this kernel's domain."""

    @abstractmethod
    def to_log(self, x: Tensor) -> Tensor:
        """Convert values of this kernel's domain to logarithms."""

    @abstractmethod
    def divide(self, x: Tensor, y: Tensor) -> Tensor:
        """Return x / y, possibly overwriting y."""

    @staticmethod
    @abstractmethod
    def _make_factor(log_factor: Tensor) -> Tensor: ...

    @abstractmethod
    def _convolve(self, images: Tensor) -> Tensor: ...

    @abstractmethod
    def _multiply(self, x: Tensor, y: Tensor) -> Tensor: ...

    @abstractmethod
    def _add_product(self, total: Tensor, x: Tensor, y: Tensor) -> Tensor: ...

    @abstractmethod
    def _sum(self, terms: Tensor) -> Tensor: ...


class LinearKernel(Kernel):
    """K by matrix products, which is accurate while the scalings fit the range of a float.

    Products with subnormal results are ten times slower on Intel CPUs. So callers lift scalings
    towards `log_ceiling`, where values under 1 are negligible and can be rounded up to 1.
    """

    ZERO = 0.0

    @property
    def log_ceiling(self) -> float:
        """The largest logarithm at which a sum over all bins stays finite."""
        bin_count = self.rows.shape[-1] * self.columns.shape[-1] + 1
        return math.log(torch.finfo(self.rows.dtype).max / (2 * bin_count))

    @property
    def max_log_range(self) -> float:
        """The range at which the values that are rounded up still carry no significant mass."""
        return self.log_ceiling - 40

    def from_log(self, log_x: Tensor) -> Tensor:
        """Return x, clamped between 1 and the ceiling."""
        return log_x.clamp(0, self.log_ceiling).exp_()

    def to_log(self, x: Tensor) -> Tensor:
        """Return log x."""
        return x.log()

    def divide(self, x: Tensor, y: Tensor) -> Tensor:
        """Return x / y, overwriting y."""
        return self._prevent_subnormals(torch.div(x, y, out=y))

    @staticmethod
    def _make_factor(log_factor: Tensor) -> Tensor:
        return exp(log_factor).clamp_(min=torch.finfo(log_factor.dtype).tiny)

    def _convolve(self, images: Tensor) -> Tensor:
        # With one γ, squeezing turns the first product into a single large matrix multiplication.
        return self.rows @ self._prevent_subnormals(images @ self.columns.squeeze(0))

    def _multiply(self, x: Tensor, y: Tensor) -> Tensor:
        return x * y

    def _add_product(self, total: Tensor, x: Tensor, y: Tensor) -> Tensor:
        return total.addcmul_(x, y)

    def _sum(self, terms: Tensor) -> Tensor:
        return terms.sum(-1)

    @staticmethod
    def _prevent_subnormals(x: Tensor) -> Tensor:
        return x.clamp_(min=1) if x.is_cpu else x


class LogKernel(Kernel):
    """K by sums in the log domain, which is accurate at every γ and many times slower."""

    ZERO = -math.inf

    @property
    def log_ceiling(self) -> float:
        """Zero, since logarithms need no lifting."""
        return 0.0

    @property
    def max_log_range(self) -> float:
        """Infinity."""
        return math.inf

    def from_log(self, log_x: Tensor) -> Tensor:
        """Return `log_x`."""
        return log_x

    def to_log(self, x: Tensor) -> Tensor:
        """Return `x`."""
        return x

    def divide(self, x: Tensor, y: Tensor) -> Tensor:
        """Return x − y."""
        return x - y

    @staticmethod
    def _make_factor(log_factor: Tensor) -> Tensor:
        return log_factor

    def _convolve(self, images: Tensor) -> Tensor:
        return self._convolve_rows(self._convolve_rows(images.mT, self.rows).mT, self.columns)

    def _convolve_rows(self, images: Tensor, factor: Tensor) -> Tensor:
        block_size = LOG_DOMAIN_BLOCK_SIZE["cpu" if images.is_cpu else "cuda"]
        blocks = images.contiguous().split(
            max(1, block_size // (len(images) * factor[0].numel())), 1
        )
        return torch.cat([self._sum(block[:, :, None] + factor[:, None]) for block in blocks], 1)

    def _multiply(self, x: Tensor, y: Tensor) -> Tensor:
        return x + y

    def _add_product(self, total: Tensor, x: Tensor, y: Tensor) -> Tensor:
        return torch.logaddexp(total, x + y)

    def _sum(self, terms: Tensor) -> Tensor:
        """Return `torch.logsumexp` over the last axis, in place and without underflow."""
        maxima = terms.amax(-1, keepdim=True).clamp_(min=-1e37)
        ratios = terms.sub_(maxima).mul_(LOG2_E).clamp_(min=-100).exp2_()
        return ratios.sum(-1).log_() + maxima[..., 0]


class MaxKernel(LogKernel):
    """K with maxima in place of sums. Then −`log_apply` is the c-transform of a potential."""

    def _add_product(self, total: Tensor, x: Tensor, y: Tensor) -> Tensor:
        return torch.maximum(total, x + y)

    def _sum(self, terms: Tensor) -> Tensor:
        return terms.amax(-1)


def compute_log_maxima(log_u: Tensor, log_v: Tensor) -> Tensor:
    """Return each row's log max(u, 1) and log max(v, 1). Their sum is the row's *log range*."""
    return torch.stack([log_u.amax(1), log_v.amax(1)], 1).clamp_(min=0)
