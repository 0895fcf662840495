from . import clustering, datasets, diagrams, plots, power, tables, widgets
from ._utils.exceptions import ConvergenceWarning
from .clustering import PersistenceClustering, merge_components
from .diagrams import (
    DiagramKMeans,
    barycenter,
    bottleneck,
    match,
    pairwise_distances,
    sinkhorn,
    wasserstein,
)
from .power import PowerFunction, dtm, fit_pdtm, fit_plm

__version__: str
__all__ = [
    "ConvergenceWarning",
    "DiagramKMeans",
    "PersistenceClustering",
    "PowerFunction",
    "barycenter",
    "bottleneck",
    "clustering",
    "datasets",
    "diagrams",
    "dtm",
    "fit_pdtm",
    "fit_plm",
    "match",
    "merge_components",
    "pairwise_distances",
    "plots",
    "power",
    "sinkhorn",
    "tables",
    "wasserstein",
    "widgets",
]
