"""The trimmed criterion R(c, k, sig) that the c-PDTM and the c-PLM minimise (Brécheteau, §2.3)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tdalab._kernels.top_k import fill_smallest
from tdalab._utils.parallel import run_in_blocks
from tdalab._utils.types import FloatArray
from tdalab.power.function import PowerFunction

MAX_CONDITION_NUMBER = 1e12

type Parameters = tuple[FloatArray, FloatArray | None]
"""The paper's θ: (c, d) locations y, and (c, d, d) covariances Σ or None for the identity."""


@dataclass(frozen=True, eq=False)
class Criterion:
    """The sample, k and sig of one fit. `eigenvalue_bounds` is None for the c-PDTM."""

    points: FloatArray
    n_neighbors: int
    n_signal: int
    eigenvalue_bounds: tuple[float, float] | None

    @cached_property
    def _columns(self) -> FloatArray:
        return np.ascontiguousarray(self.points.T)

    def compute_moments(
        self, locations: FloatArray, covariances: FloatArray | None
    ) -> tuple[FloatArray, FloatArray]:
        """Return the mean m and covariance C of the k points nearest to each y in the norm of Σ.

        Without `covariances`, only the trace of C is returned.
        """
        k, norms = self.n_neighbors, PowerFunction(locations, np.zeros(len(locations)), covariances)
        indices = np.empty((len(locations), k), np.int64)

        def search_block(pieces: slice) -> None:
            fill_smallest(norms.compute_squared_distances(self._columns, pieces), indices[pieces])

        row_cost = len(self.points) * (20 + norms.operations_per_distance)
        run_in_blocks(search_block, len(locations), row_cost, "Fitting")
        # Sorted indices give identical means to pieces with the same neighbours.
        neighbors = self.points[np.sort(indices, axis=1)]
        means = np.einsum("ckd->cd", neighbors) / k
        offsets = neighbors - means[:, None]
        if covariances is None:
            return means, np.einsum("ckd,ckd->c", offsets, offsets) / k
        return means, offsets.swapaxes(1, 2) @ offsets / k

    def build_function(
        self, locations: FloatArray, covariances: FloatArray | None
    ) -> PowerFunction:
        """Return the power function of θ, with centres m and weights tr(Σ⁻¹C) + log det Σ."""
        means, neighbor_covariances = self.compute_moments(locations, covariances)
        if covariances is None:
            return PowerFunction(means, neighbor_covariances)
        traces = np.einsum("cdd->c", np.linalg.solve(covariances, neighbor_covariances))
        return PowerFunction(means, traces + np.linalg.slogdet(covariances)[1], covariances)

    def clip_eigenvalues(self, covariances: FloatArray) -> FloatArray:
        """Clip to `eigenvalue_bounds`, which gives the optimal Σ under that constraint."""
        assert self.eigenvalue_bounds
        eigenvalues, axes = np.linalg.eigh(covariances)
        eigenvalues = eigenvalues.clip(*self.eigenvalue_bounds)
        eigenvalues = np.maximum(eigenvalues, eigenvalues[:, -1:] / MAX_CONDITION_NUMBER)
        return (axes * eigenvalues[:, None]) @ axes.swapaxes(1, 2)
