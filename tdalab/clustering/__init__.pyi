from ._config import METHODS, Method
from .estimator import PersistenceClustering
from .merging import Components, merge_components
from .stability import Stability, estimate_stability

__all__ = [
    "METHODS",
    "Components",
    "Method",
    "PersistenceClustering",
    "Stability",
    "estimate_stability",
    "merge_components",
]
