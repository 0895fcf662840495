from .distance import SinkhornEstimate, pairwise_sinkhorn, sinkhorn, smoothed_cost
from .grid import Grid

__all__ = ["Grid", "SinkhornEstimate", "pairwise_sinkhorn", "sinkhorn", "smoothed_cost"]
