from ._validation import as_points
from .bootstrap import estimate_confidence_band
from .complexes import cech_complex, rips_complex
from .dtm import dtm, nearest_neighbors, power_distance, witnessed_distance
from .fit import LloydStep, PowerFit, fit_pdtm, fit_plm
from .function import PowerFunction
from .homology import compute_diagram
from .intersection import Meeting
from .robust import compute_robust_diagram, find_cycle

__all__ = [
    "LloydStep",
    "Meeting",
    "PowerFit",
    "PowerFunction",
    "as_points",
    "cech_complex",
    "compute_diagram",
    "compute_robust_diagram",
    "dtm",
    "estimate_confidence_band",
    "find_cycle",
    "fit_pdtm",
    "fit_plm",
    "nearest_neighbors",
    "power_distance",
    "rips_complex",
    "witnessed_distance",
]
