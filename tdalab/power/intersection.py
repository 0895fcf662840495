"""When two growing ellipsoids first intersect: Proposition 1 of Brécheteau (2020).

In the coordinates where the elder ellipsoid is a ball at the origin and the younger one has its
axes along the coordinate axes, they are

    ‖x‖² + ωᵢ ≤ t      and      Σₖ λₖ (xₖ − m̃ₖ)² + ωⱼ ≤ t,      with ωᵢ ≤ ωⱼ.

They touch at xₖ = λₖ m̃ₖ / (λ + λₖ), where λ solves the paper's equation (2). The closed form for
two balls is `tdalab._kernels.balls.intersect_balls`, which the compiled loops share.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tdalab._utils.types import FloatArray, IntArray

BISECTION_STEPS = 56


@dataclass(frozen=True, eq=False)
class Meeting:
    """The first intersection of two pieces of a power function, from `PowerFunction.meeting`.

    Attributes
    ----------
    time : float
        The level t at which they first share a point.
    point : (d,) ndarray
        That point.
    nested : bool
        Whether the younger is born inside the elder. Then `time` is its birth.
    root : float
        The solution λ of equation (2), or 0 if they are nested.
    gap : float
        The right side of equation (2), the absolute difference of the weights.
    eigenvalues, offset : (d,) ndarray
        The paper's λₖ and m̃ₖ.
    """

    time: float
    point: FloatArray
    nested: bool
    root: float
    gap: float
    eigenvalues: FloatArray = field(repr=False)
    offset: FloatArray = field(repr=False)

    def equation(self, root: ArrayLike) -> FloatArray:
        """Evaluate the left side of equation (2).

        Parameters
        ----------
        root : float or array_like
            Values of λ.

        Returns
        -------
        ndarray
            The left side, in the shape of `root`.
        """
        roots = np.asarray(root, float)[..., None]
        return evaluate_secular_equation(roots, self.eigenvalues, self.offset)


class Intersections(NamedTuple):
    """The attributes of `Meeting` for many pairs, with one row per pair."""

    times: FloatArray
    points: FloatArray
    roots: FloatArray
    gaps: FloatArray
    eigenvalues: FloatArray
    offsets: FloatArray


def evaluate_secular_equation(
    root: FloatArray, eigenvalues: FloatArray, offset: FloatArray
) -> FloatArray:
    """Return Σₖ (λₖ − λ²) / (λ + λₖ)² · λₖ m̃ₖ², which decreases from ‖m̃‖² as λ grows from 0."""
    ratio = offset / (root + eigenvalues)
    return np.einsum("...k,...k->...", eigenvalues - root * root, eigenvalues * ratio * ratio)


def intersect_ellipsoids(
    centers: FloatArray,
    weights: FloatArray,
    factors: FloatArray,
    whiteners: FloatArray,
    first: IntArray,
    second: IntArray,
) -> Intersections:
    """Apply Proposition 1 to the pairs of pieces (`first`, `second`).

    Piece i has the covariance Σᵢ = LᵢLᵢᵀ, with Lᵢ in `factors` and Lᵢ⁻¹ in `whiteners`.
    """
    # 1. Name the elder piece i and the younger j.
    swap = weights[first] > weights[second]
    i, j = np.where(swap, second, first), np.where(swap, first, second)
    gaps = weights[j] - weights[i]

    # 2. Whiten piece i, and diagonalise piece j there: Σ̃ = P̃ diag(λₖ) P̃ᵀ. The singular values of
    #    Lⱼ⁻¹Lᵢ keep twice the digits that the eigenvalues of Σ̃ would.
    _, singular_values, rotations = np.linalg.svd(whiteners[j] @ factors[i])
    eigenvalues = singular_values**2
    offsets = np.matvec(rotations, np.matvec(whiteners[i], centers[j] - centers[i]))

    # 3. Solve equation (2). Bisection of log λ has the same relative accuracy at every scale.
    high = np.sqrt(eigenvalues.max(axis=1))
    low = 1e-17 * np.minimum(eigenvalues, np.sqrt(eigenvalues)).min(axis=1)
    for _ in range(BISECTION_STEPS):
        roots = np.sqrt(low) * np.sqrt(high)
        too_low = evaluate_secular_equation(roots[:, None], eigenvalues, offsets) > gaps
        low, high = np.where(too_low, roots, low), np.where(too_low, high, roots)

    # 4. If piece j is born inside piece i, then λ = 0: they meet at mⱼ, at time ωⱼ.
    roots[np.sum(offsets**2, axis=1) <= gaps] = 0

    # 5. The time is the value of piece j at the contact x, where m̃ₖ − xₖ = λ m̃ₖ / (λ + λₖ).
    residuals = roots[:, None] * offsets / (roots[:, None] + eigenvalues)
    times = weights[j] + np.sum(eigenvalues * residuals**2, axis=1)
    contacts = eigenvalues * offsets / (roots[:, None] + eigenvalues)
    points = centers[i] + np.matvec(factors[i], np.vecmat(contacts, rotations))
    return Intersections(times, points, roots, gaps, eigenvalues, offsets)
