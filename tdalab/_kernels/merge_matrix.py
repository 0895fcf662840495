"""Validation of a merge matrix in one pass, without temporary arrays."""

import numpy as np

from tdalab._utils.jit import jit
from tdalab._utils.types import FloatArray

VALID, NEEDS_SYMMETRIZING, INVALID_VALUE, ASYMMETRIC, EDGE_BEFORE_BIRTH = range(5)
TILE_WIDTH = 32
RELATIVE_TOLERANCE = 1e-9


@jit
def check_merge_matrix(matrix: FloatArray, births: FloatArray) -> tuple[int, int, int]:
    """Return a status, and for an error the row and column of the invalid entry.

    NEEDS_SYMMETRIZING means that entries are infinite on one side, or off by rounding errors.
    """
    status = VALID
    for tile_start in range(0, len(births), TILE_WIDTH):
        for i in range(tile_start, len(births)):
            for j in range(tile_start, min(i, tile_start + TILE_WIDTH)):
                below, above, birth = matrix[i, j], matrix[j, i], max(births[i], births[j])
                if below == above and below >= birth:
                    continue
                if not (below > -np.inf and above > -np.inf):
                    return (INVALID_VALUE, j, i) if below > -np.inf else (INVALID_VALUE, i, j)
                time = min(below, above)
                upper_bound = time + RELATIVE_TOLERANCE * (abs(time) + abs(birth))
                if upper_bound < max(below, above) < np.inf:
                    return ASYMMETRIC, i, j
                if upper_bound < birth:
                    return EDGE_BEFORE_BIRTH, i, j
                status = NEEDS_SYMMETRIZING
    return status, 0, 0
