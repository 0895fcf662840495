"""Clustering by persistence: the filtrations of Table 1, Algorithm 1, and the estimator."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tdalab.clustering.inputs import METHODS
from tdalab.clustering.matrices import merge_components
from tdalab.clustering.merging import Components

if TYPE_CHECKING:
    from tdalab.clustering.estimator import PersistenceClustering

__all__ = ["METHODS", "Components", "PersistenceClustering", "merge_components"]


def __getattr__(name: str) -> Any:
    # Only the estimator needs scikit-learn, which is slow to import.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("tdalab.clustering.estimator"), name)
