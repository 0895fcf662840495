"""Topological data analysis: robust clustering, and statistics on persistence diagrams.

Each public name loads on first use, so ``import tdalab`` costs almost nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from tdalab import clustering, datasets, diagrams, plots, power, tables, widgets  # noqa: F401
    from tdalab._arguments import ConvergenceWarning  # noqa: F401
    from tdalab.clustering import *  # noqa: F403
    from tdalab.diagrams import *  # noqa: F403
    from tdalab.power import *  # noqa: F403

_SUBPACKAGES = ("clustering", "datasets", "diagrams", "plots", "power", "tables", "widgets")
_EXPORTS = {
    "_arguments": ("ConvergenceWarning",),
    "power": ("PowerFunction", "dtm", "fit_pdtm", "fit_plm"),
    "clustering": ("PersistenceClustering", "merge_components"),
    "diagrams": (
        "DiagramKMeans",
        "barycenter",
        "bottleneck",
        "match",
        "pairwise_distances",
        "sinkhorn",
        "wasserstein",
    ),
}
_HOMES = {name: home for home, names in _EXPORTS.items() for name in names}
__all__ = [*_SUBPACKAGES, *_HOMES]


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"tdalab.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'tdalab' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"tdalab.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted(__all__)
