"""Greedy merging of fractional masses into points of a diagram."""

import numpy as np

from tdalab._utils.jit import jit
from tdalab._utils.types import FloatArray


@jit
def merge_fractions(masses: FloatArray, positions: FloatArray) -> FloatArray:
    """Merge each mass, in order, with the nearest later ones until they sum to 1, in place.

    `positions` run along and across the diagonal.

    A group that has less than half a unit within its distance to the diagonal is dropped. With the
    highest bins first, rounding errors accumulate near the diagonal, where they cost least.
    """
    points, squared_distances, point_count = np.empty((len(masses), 2)), np.empty(len(masses)), 0
    for seed in range(len(masses)):
        if masses[seed] <= 0:
            continue
        for j in range(seed, len(masses)):
            along, across = (
                positions[j, 0] - positions[seed, 0],
                positions[j, 1] - positions[seed, 1],
            )
            squared_distances[j] = along**2 + across**2 if masses[j] > 0 else np.inf
        missing_mass, along_sum, across_sum = 1.0, 0.0, 0.0
        while missing_mass > 0:
            nearest, minimum = -1, positions[seed, 1] ** 2
            for j in range(seed, len(masses)):
                if squared_distances[j] < minimum:
                    nearest, minimum = j, squared_distances[j]
            if nearest < 0:
                break
            mass = min(missing_mass, masses[nearest])
            along_sum += mass * positions[nearest, 0]
            across_sum += mass * positions[nearest, 1]
            masses[nearest] -= mass
            missing_mass -= mass
            squared_distances[nearest] = np.inf
        if missing_mass < 0.5:
            points[point_count, 0] = along_sum / (1 - missing_mass)
            points[point_count, 1] = across_sum / (1 - missing_mass)
            point_count += 1
    return points[:point_count]
