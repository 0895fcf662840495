from . import entropic
from ._validation import as_diagram, as_diagrams, find_degrees
from .distances import Matching, bottleneck, match, pairwise_distances, wasserstein
from .entropic import sinkhorn
from .homology import compute_graph_diagram, function_diagram, image_diagram, point_cloud_diagram
from .kmeans import DiagramKMeans
from .means import Barycenter, barycenter
from .statistics import PermutationTestResult, run_permutation_test

__all__ = [
    "Barycenter",
    "DiagramKMeans",
    "Matching",
    "PermutationTestResult",
    "as_diagram",
    "as_diagrams",
    "barycenter",
    "bottleneck",
    "compute_graph_diagram",
    "entropic",
    "find_degrees",
    "function_diagram",
    "image_diagram",
    "match",
    "pairwise_distances",
    "point_cloud_diagram",
    "run_permutation_test",
    "sinkhorn",
    "wasserstein",
]
