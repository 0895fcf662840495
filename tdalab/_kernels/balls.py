"""The meeting time of two growing balls, for NumPy arrays and for compiled loops."""

from typing import Any

import numpy as np
from numba.extending import register_jitable


@register_jitable(error_model="numpy")
def intersect_balls(squared_distance: Any, birth_i: Any, birth_j: Any, squared: bool) -> Any:
    """Return the time at which two balls first intersect (Brécheteau, §2.2.1 and Table 1).

    The radius at time t is √(t − birth) if `squared`, and t − birth otherwise. The arguments are
    floats, or arrays that broadcast. A ball born inside the other meets it at its birth.
    """
    later_birth, gap = np.maximum(birth_i, birth_j), np.abs(birth_i - birth_j)
    if not squared:
        return later_birth + np.maximum(np.sqrt(squared_distance) - gap, 0.0) / 2
    excess = np.maximum(squared_distance - gap, 0.0)
    # 1e-300 avoids 0 / 0 for concentric balls.
    return later_birth + excess * (excess / (4 * squared_distance + 1e-300))
