"""The constants that decide the default clustering, which docs/clustering.md describes.

They were set on the design families of `benchmarks.shapes`. Limits that only bound the running
time are beside the code that they bound.
"""

NEIGHBOR_COUNTS = (12, 24, 6, 48, 3)
"""The k of the candidate densities, in order of preference among equal partitions."""
GRAPH_NEIGHBORS = 10
"""The degree of the graph on which components merge, counting the point itself."""

# Together, the critical values keep the false splits on `DESIGN_NULL_FAMILIES` under 5%.
DENSITY_CRITICAL_VALUE = 0.85
MIXTURE_CRITICAL_VALUE = 2.25
PLM_CRITICAL_VALUE = 2.6
NEIGHBOR_OFFSET = 2.3
"""The density test takes k minus this many neighbours, since a small k has heavy-tailed errors."""
GAUSSIAN_TAIL_LIMIT = 5.5
"""Beyond this log of the number of regions, the statistic's tail is exponential."""
EVIDENCE_RANGE = (0.5, 2.5)
"""Evidence below this range is noise, and evidence above it is certainty."""
EVIDENCE_PREFERENCE = 0.06
"""Without a clear gap, this weight on the evidence itself keeps only the certain merges."""

COMPONENT_PENALTY = 0.04
"""The cost of a mixture of c Gaussians includes this many nats per point, times log c."""
MAX_CURVE_DIMENSION = 1.7
"""The c-PLM is a candidate below this intrinsic dimension."""
PLM_OVERLAP = 1.7
"""In that candidate, each point is among the neighbours of about this many ellipsoids."""

CUT_PENALTY = 2.0
"""The weight of the edges between clusters, in the modularity."""
GAP_EXPONENT, EVIDENCE_EXPONENT = 0.1, 0.25
"""The modularity is multiplied by these powers of the gap and of the highest log evidence."""
SIZE_PENALTY = 3.0
"""The normalised cut counts the edges of this many extra points as cut, in each cluster."""
CUT_TOLERANCE = 1.05
"""Densities whose normalised cuts are within this ratio are equal."""
MAX_MEAN_CUT = 0.12
"""Above this normalised cut per cluster, no candidate separates the data, and the mixture wins."""

MIN_BACKGROUND_CONTRAST = 4.0
"""A background is sparser than the median point by this many times its own spread."""
BACKGROUND_MARGIN = 0.45
"""The outlier level is this fraction of the way from the background to the median point."""
BACKGROUND_ERRORS = 3.0
"""A power function outlines the signal more sharply, so it trims this many standard errors more."""
MAX_DENSITY_RATIO = 100.0
"""Without a background, an outlier is at least this much sparser than every cluster's median."""
