"""Jupyter widgets. Python computes their results, and ``widgets/*.js`` draws them."""

from tdalab.widgets.bootstrap_band import BootstrapBand
from tdalab.widgets.cluster_explorer import ClusterExplorer
from tdalab.widgets.diagram_map import DiagramMap
from tdalab.widgets.distance_field import DistanceField
from tdalab.widgets.filtration import Filtration
from tdalab.widgets.lloyd_stepper import LloydStepper
from tdalab.widgets.matching import Matching
from tdalab.widgets.point_editor import PointEditor
from tdalab.widgets.reduction_stepper import ReductionStepper
from tdalab.widgets.sinkhorn_means import SinkhornMeans
from tdalab.widgets.two_ellipses import TwoEllipses

__all__ = [
    "BootstrapBand",
    "ClusterExplorer",
    "DiagramMap",
    "DistanceField",
    "Filtration",
    "LloydStepper",
    "Matching",
    "PointEditor",
    "ReductionStepper",
    "SinkhornMeans",
    "TwoEllipses",
]
