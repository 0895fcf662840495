"""The level of a density filtration above which points are outliers."""

from dataclasses import dataclass

import numpy as np

from tdalab._utils.types import FloatArray, IntArray
from tdalab.clustering._selection import config

VOLUME_EXPONENT = 3
MAX_VOLUME_QUANTILE = 0.99
FENCE_SPREADS = 8
MIN_BACKGROUND_POINTS = 50


@dataclass(frozen=True)
class OutlierLevel:
    """The `level`, and whether a uniform background set it."""

    level: float
    has_background: bool


def select_outlier_level(births: FloatArray, labels: IntArray, dimension: float) -> OutlierLevel:
    """Return a level below a uniform background, or else far above every cluster of `labels`.

    Weighting each point by the volume around it gives the distribution of the density over space.
    A background fills most of the space at one density, far below that of the median point.
    """
    order = np.lexsort([births, labels])
    sizes = np.bincount(labels)
    starts = np.cumsum(sizes) - sizes
    cores, medians = (births[order[starts + sizes // divisor]] for divisor in (4, 2))
    # The fence is farther from a cluster whose density varies widely.
    min_margin = max(np.log(config.MAX_DENSITY_RATIO), dimension / 2)
    fence = float(np.max(medians + np.maximum(FENCE_SPREADS * (medians - cores), min_margin)))

    cap = np.quantile(births, MAX_VOLUME_QUANTILE)
    volumes = np.exp(VOLUME_EXPONENT / dimension * (np.minimum(births, cap) - cap))
    low, background = np.quantile(births, [0.25, 0.5], weights=volumes, method="inverted_cdf")
    contrast = background - np.median(births)
    level = background - config.BACKGROUND_MARGIN * contrast
    min_contrast = max(config.MIN_BACKGROUND_CONTRAST * (background - low), dimension)
    # A sparse region that contains the core of a cluster is that cluster.
    if len(births) >= MIN_BACKGROUND_POINTS and contrast > min_contrast and level > cores.max():
        return OutlierLevel(float(min(fence, max(level, cores.max() + 1))), True)
    return OutlierLevel(fence, False)
