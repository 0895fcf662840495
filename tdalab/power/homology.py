"""The persistence diagrams of the sublevel sets of a power function."""

import math
import warnings
from typing import Literal, get_args

import numpy as np
from gudhi import SimplexTree
from gudhi.sklearn import RipsPersistence

from tdalab._kernels.spanning_tree import compute_mst_boruvka, compute_mst_prim
from tdalab._kernels.union_find import sweep_edges
from tdalab._utils.types import FloatArray, IntArray
from tdalab._utils.validation import validate_choice, validate_integer, validate_number
from tdalab.power import complexes
from tdalab.power.function import PowerFunction

ComplexType = Literal["auto", "alpha", "cech", "rips"]

MAX_DEGREE = 2
MAX_AUTO_CECH_SIMPLICES = 600_000
MAX_RIPS_EDGES_BY_DEGREE = {1: 5_000_000, 2: 250_000}
# Bars shorter than this fraction of their death level are rounding errors.
RELATIVE_TOLERANCE = 1e-9


def compute_diagram(
    function: PowerFunction,
    degree: int,
    max_level: float = math.inf,
    *,
    complex_type: ComplexType = "auto",
) -> FloatArray:
    """Compute the persistence diagram of the sublevel sets of a power function.

    Parameters
    ----------
    function : PowerFunction
        Balls or ellipsoids.
    degree : {0, 1, 2}
        0 for components, 1 for loops and 2 for voids.
    max_level : float, default inf
        The filtration ends here. Later bars are omitted, and bars still alive die at infinity.
    complex_type : {"auto", "alpha", "cech", "rips"}, default "auto"
        "alpha" and "cech" are exact, and "alpha" needs balls in at most three dimensions. "rips"
        is an approximation. "auto" is the first of these that applies. It falls back to "rips",
        with a warning, if the Čech complex could exceed 600,000 simplices.

    Returns
    -------
    (m, 2) ndarray
        Births and deaths in the units of `function`, longest bars first.

    References
    ----------
    Brécheteau (2020), §2.2. Proposition 2 bounds the error of "rips".

    Examples
    --------
    >>> square = PowerFunction([[0, 0], [2, 0], [2, 2], [0, 2]], [0, 0, 0, 0])
    >>> compute_diagram(square, 1).tolist(), compute_diagram(square, 1, max_level=1.5).tolist()
    ([[1.0, 2.0]], [[1.0, inf]])
    """
    if not isinstance(function, PowerFunction):
        raise TypeError(
            f"function must be a PowerFunction, not {type(function).__name__}. For a fit, pass "
            "fit.function. For points, use compute_robust_diagram."
        )
    degree = validate_integer(degree, "degree", 0, MAX_DEGREE)
    max_level = validate_number(max_level, "max_level")
    complex_type = validate_choice(complex_type, "complex_type", get_args(ComplexType))
    if complex_type == "alpha" and not complexes.has_alpha_complex(function):
        raise ValueError(f"complex_type='alpha' needs balls in at most 3-D, not {function!r}.")

    if degree == 0:
        bars = _compute_component_bars(function)
    elif degree >= function.n_dims and complex_type != "rips":
        # A subset of d-dimensional space has no homology in degree d or above.
        bars = np.empty((0, 2))
    elif complex_type in ("auto", "alpha") and complexes.has_alpha_complex(function):
        bars = _compute_tree_bars(complexes.build_alpha_complex(function), degree)
    elif complex_type == "rips" or (
        complex_type == "auto" and _exceeds_cech_limit(function, degree, max_level)
    ):
        bars = _compute_rips_bars(function, degree, max_level)
    else:
        tree = complexes.cech_complex(function, max_level, max_dimension=degree + 1)
        bars = _compute_tree_bars(tree, degree)

    bars = bars[bars[:, 0] <= max_level]
    bars[bars[:, 1] > max_level, 1] = math.inf
    return bars[argsort_bars(bars, function.weights.min())]


def argsort_bars(bars: FloatArray, min_level: float) -> IntArray:
    """Return the rows of `bars` that are longer than rounding errors, longest first."""
    lengths = bars[:, 1] - bars[:, 0]
    order = np.lexsort([bars[:, 0], -lengths])
    return order[lengths[order] > RELATIVE_TOLERANCE * (bars[order, 0] - min_level)]


def _compute_component_bars(function: PowerFunction) -> FloatArray:
    """Return the bars of degree 0, which are those of a minimum spanning tree in every complex."""
    births = function.weights
    ranks = births.argsort(kind="stable").argsort()
    if function.covariances is None:
        edges, times = compute_mst_boruvka(function.centers, births, ranks, squared=True)
    else:
        edges, times = compute_mst_prim(function.merge_matrix(), ranks, np.arange(len(births)))
    deaths = np.append(times, math.inf)[sweep_edges(ranks, edges).death_edges]
    return np.column_stack([births, deaths])


def _compute_tree_bars(tree: SimplexTree, degree: int) -> FloatArray:
    # gudhi skips the top dimension by default, which is `degree` if no higher simplex exists.
    tree.compute_persistence(persistence_dim_max=tree.dimension() <= degree)
    return np.reshape(tree.persistence_intervals_in_dimension(degree), (-1, 2))


def _exceeds_cech_limit(function: PowerFunction, degree: int, max_level: float) -> bool:
    n_simplices = complexes.count_simplices(function.merge_matrix() <= max_level, degree + 1)
    if n_simplices > MAX_AUTO_CECH_SIMPLICES:
        warnings.warn(
            f"The Čech complex of {function!r} could have {n_simplices:,} simplices, so the "
            "diagram is the Rips approximation. Set max_level for an exact diagram, or "
            "complex_type='rips' to accept the approximation.",
            stacklevel=3,
        )
    return n_simplices > MAX_AUTO_CECH_SIMPLICES


def _compute_rips_bars(function: PowerFunction, degree: int, max_level: float) -> FloatArray:
    # Above degree 0 the births of the vertices have no effect, so the times act as distances.
    min_level = function.weights.min()
    distances, threshold = function.merge_matrix() - min_level, max(max_level - min_level, 0)
    np.fill_diagonal(distances, 0)
    complexes.check_simplex_limit(distances <= threshold, 1, MAX_RIPS_EDGES_BY_DEGREE[degree])
    ripser = RipsPersistence(degree, threshold, input_type="full distance matrix")
    (bars,) = ripser.set_output(transform="default").fit_transform([distances])
    return np.reshape(bars, (-1, 2)) + min_level
