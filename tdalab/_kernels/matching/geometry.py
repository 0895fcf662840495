"""Edge lengths and costs, and the Hilbert curve that orders the points."""

import math

import numpy as np

from tdalab._kernels.matching.decorators import jit_inline, jit_without_allocation
from tdalab._utils.types import FloatArray, IntArray

_HILBERT_BITS = 30
_MANTISSA_BITS, _EXPONENT_BIAS = 52, 1023
_BITS_OF_ONE = _EXPONENT_BIAS << _MANTISSA_BITS


@jit_inline
def compute_norm(dx: float, dy: float, ground: float) -> float:
    """Return the ℓ^ground norm of (dx, dy)."""
    if ground == 2:
        return math.sqrt(dx * dx + dy * dy)
    small, large = min(abs(dx), abs(dy)), max(abs(dx), abs(dy))
    if ground == 1:
        return small + large
    if ground == math.inf or small == 0:
        return large
    return large * (1 + (small / large) ** ground) ** (1 / ground)


@jit_inline
def compute_power(length: float, order: float) -> float:
    """Return ``length**order``, without calling pow for orders 1 and 2."""
    if order == 1:
        return length
    return length * length if order == 2 else np.float64(length) ** order


@jit_inline
def compute_edge_cost(
    dx: float, dy: float, x_weight: float, order: float, ground: float, cutoff: float
) -> float:
    """Return ‖(dx, dy)‖^order, or possibly a lower bound on it that exceeds `cutoff`.

    `x_weight` multiplies dx², and applies only if order and ground are both 2.
    """
    if order == 2 and ground == 2:
        return x_weight * dx * dx + dy * dy
    is_cheap_norm = ground == 1 or ground == 2 or ground == math.inf
    if is_cheap_norm and (order == 1 or order == 2):
        return compute_power(compute_norm(dx, dy, ground), order)
    length = compute_norm(dx, dy, ground if is_cheap_norm else 2.0 if ground < 2 else math.inf)
    bound = _bound_power_below(length, order)
    if bound > cutoff:
        return bound
    return compute_power(length if is_cheap_norm else compute_norm(dx, dy, ground), order)


@jit_inline
def _bound_power_below(length: float, order: float) -> float:
    """Return a lower bound on ``length**order``, using a float's bits as its approximate log2."""
    bits = order * (np.float64(length).view(np.int64) - _BITS_OF_ONE) + _BITS_OF_ONE
    return 0.9 * np.int64(min(max(bits, 0.0), 2.0 * _BITS_OF_ONE)).view(np.float64)


@jit_inline
def round_to_power_of_two(length: float) -> float:
    """Round down to a power of two. Dividing by the result is exact, so it preserves ties."""
    return math.ldexp(0.5, math.frexp(length)[1])


@jit_inline
def measure_bars(points: FloatArray, size: int) -> tuple[float, float]:
    """Return the approximate geometric mean and the maximum of the first `size` bar lengths."""
    exponent_sum, longest = 0, 0.0
    for i in range(size):
        length = points[i, 1] - points[i, 0]
        exponent_sum += int(np.float64(length).view(np.int64)) >> _MANTISSA_BITS
        longest = max(longest, length)
    return math.ldexp(1.0, int(exponent_sum // max(size, 1)) - _EXPONENT_BIAS), longest


@jit_without_allocation
def compute_hilbert_keys(points: FloatArray, keys: IntArray) -> None:
    """Write each point's position on a Hilbert curve into `keys`."""
    # The origin is the shortest bar. The scale is the geometric mean of the distances to it, and
    # coordinates are compressed beyond that, so that one huge bar does not use up the resolution.
    birth, death, log_sum, distinct_count = -math.inf, math.inf, 0.0, 0
    for i in range(len(points)):
        if points[i, 1] - points[i, 0] < death - birth:
            birth, death = points[i, 0], points[i, 1]
    for i in range(len(points)):
        distance = abs(points[i, 0] - birth) + abs(points[i, 1] - death)
        if distance > 0:
            log_sum, distinct_count = log_sum + math.log(distance), distinct_count + 1
    scale = 1024 * math.exp(log_sum / (distinct_count or 1))
    half_side = 2.0 ** (_HILBERT_BITS - 1) - 1
    for i in range(len(points)):
        dx, dy = points[i, 0] - birth, points[i, 1] - death
        x = int(half_side * (1 + (dy + dx) / (scale + abs(dy + dx))))
        y = int(half_side * (1 + (dy - dx) / (scale + abs(dy - dx))))
        key, bit = 0, _HILBERT_BITS
        while bit > 0:
            bit -= 1
            x_bit, y_bit = (x >> bit) & 1, (y >> bit) & 1
            key = 4 * key + ((3 * x_bit) ^ y_bit)
            # Reflect and transpose the quadrant without branching.
            mask = -(x_bit & (1 - y_bit)) ^ ((x ^ y) & (y_bit - 1))
            x, y = x ^ mask, y ^ mask
        keys[i] = key
