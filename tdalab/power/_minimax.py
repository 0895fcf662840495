"""The first level at which several ellipsoids share a point, by an interior-point method.

minₓ maxᵢ fᵢ(x) equals the maximum of the concave dual φ(s) = minₓ Σ sᵢfᵢ(x) over the multipliers s
in the probability simplex. Newton's method maximises φ with a decreasing logarithmic barrier, and
the duality gap maxᵢ fᵢ(x) − φ(s) bounds the error.
"""

import numpy as np

from tdalab._utils.parallel import run_in_blocks
from tdalab._utils.types import FloatArray, IntArray
from tdalab.power.function import PowerFunction

MAX_NEWTON_STEPS = 200
DUALITY_GAP = 1e-11


def compute_contact_points(ellipsoids: PowerFunction, edges: IntArray) -> FloatArray:
    """Return the first common point of the two pieces in each row of `edges`, which may repeat."""
    keys, inverse = np.unique(edges @ [len(ellipsoids), 1], return_inverse=True)
    points = np.empty((len(keys), ellipsoids.n_dims))

    def intersect_block(block: slice) -> None:
        points[block] = ellipsoids._intersect_pairs(*np.divmod(keys[block], len(ellipsoids))).points

    run_in_blocks(intersect_block, len(keys), 1000 + 10 * ellipsoids.n_dims**3, "Contact points")
    return points[inverse]


def compute_common_times(
    function: PowerFunction, precisions: FloatArray, simplices: IntArray
) -> FloatArray:
    """Return minₓ maxᵢ fᵢ(x) over the pieces i in each row of `simplices`."""
    centers = function.centers[simplices] - function.centers[simplices[:, :1]]
    births = function.weights[simplices].max(axis=1)
    pieces = [centers, precisions[simplices], function.weights[simplices] - births[:, None]]
    multipliers = np.full(simplices.shape, 1 / simplices.shape[1])
    times, unsolved = births.copy(), np.arange(len(simplices))
    for _ in range(MAX_NEWTON_STEPS):
        values, hessians = _evaluate_dual(multipliers, *pieces)
        dual_values = np.sum(multipliers * values, axis=1)
        times[unsolved] = np.maximum(times[unsolved], births[unsolved] + dual_values)
        gaps = values.max(axis=1) - dual_values
        active = gaps > DUALITY_GAP * np.abs(values).max(axis=1)
        if not active.any():
            break
        unsolved, pieces = unsolved[active], [piece[active] for piece in pieces]
        multipliers = _take_newton_step(
            multipliers[active], values[active], hessians[active], gaps[active]
        )
    return times


def _evaluate_dual(
    multipliers: FloatArray, centers: FloatArray, precisions: FloatArray, weights: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return the gradient of φ, which holds the fᵢ at the minimising x, and minus its Hessian."""
    mean_precisions = np.einsum("ti,tiab->tab", multipliers, precisions)
    moments = np.einsum("ti,tiab,tib->ta", multipliers, precisions, centers)
    offsets = np.linalg.solve(mean_precisions, moments[..., None]).swapaxes(1, 2) - centers
    gradients = np.einsum("tiab,tib->tia", precisions, offsets)
    hessians = 2 * gradients @ np.linalg.solve(mean_precisions, gradients.swapaxes(1, 2))
    return np.sum(offsets * gradients, axis=2) + weights, hessians


def _take_newton_step(
    multipliers: FloatArray, values: FloatArray, hessians: FloatArray, gaps: FloatArray
) -> FloatArray:
    """Take a damped step in relative changes of s, with a barrier weight of 0.1 × `gaps`."""
    size = multipliers.shape[1]
    barrier = (0.1 * gaps)[:, None]
    scaled = hessians * multipliers[:, None] * multipliers[..., None] / barrier[..., None]
    gradient = (
        multipliers * (values - np.sum(multipliers * values, axis=1, keepdims=True)) / barrier + 1
    )
    solved = np.linalg.solve(scaled + np.eye(size), np.stack([gradient, multipliers], axis=2))
    ascent, normal = solved[..., 0], solved[..., 1]
    correction = np.sum(multipliers * ascent, axis=1) / np.sum(multipliers * normal, axis=1)
    change = ascent - correction[:, None] * normal
    multipliers = multipliers * (
        1 + change / np.maximum(1, 1.5 * np.abs(change).max(axis=1))[:, None]
    )
    return multipliers / multipliers.sum(axis=1, keepdims=True)
