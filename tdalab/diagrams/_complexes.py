"""Input validation and computations for `homology`. gudhi is imported on first use.

The bars of degree 0 are those of a minimum spanning tree, which needs no simplicial complex.
"""

import math
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tdalab._kernels.spanning_tree import compute_mst_boruvka, compute_mst_prim
from tdalab._kernels.union_find import sweep_edges
from tdalab._utils.types import FloatArray, IntArray
from tdalab._utils.validation import validate_float_array, validate_integer

_MAX_CUBICAL_CELLS = {1: 50_000_000, 2: 50_000_000, 3: 5_000_000}  # By number of axes.
_MAX_ALPHA_POINTS = {1: 2_000_000, 2: 2_000_000, 3: 500_000, 4: 20_000, 5: 2_000}  # By columns.
_MAX_RIPS_POINTS = (10_000, 3_000, 300)  # By degree.
_MAX_KDTREE_COLUMNS = 32  # With more, the full distance matrix is faster.
_MAX_KDTREE_POINTS = 2_000_000
_MAX_GRAPH_SIMPLICES = 20_000_000
_MAX_SCALE_RATIO = 1e100
_MATRIX_TOLERANCE = 1e-6  # Relative to the largest distance. It admits float32 rounding errors.


def validate_values(
    values: ArrayLike, name: str, ndims: tuple[int, ...], shape: str, *, allow_mask: bool = False
) -> FloatArray:
    """Return a non-empty finite array. If `allow_mask`, then masked and +inf values become +inf."""
    array = validate_float_array(values, name)
    if array.ndim not in ndims or not array.size:
        raise ValueError(f"{name} must be non-empty with shape {shape}, not {array.shape}.")
    if allow_mask and np.ma.isMaskedArray(values):
        array = np.where(np.ma.getmaskarray(values), np.inf, array)
    if not (is_valid := array > -np.inf if allow_mask else np.isfinite(array)).all():
        index = tuple(np.argwhere(~is_valid)[0])
        hint = "Use +inf or a masked array to exclude" if allow_mask else "Remove or impute"
        raise ValueError(f"Row {index[0]} of {name} contains {array[index]}. {hint} such values.")
    return array


def validate_distance_matrix(X: Any, degree: int) -> FloatArray:
    """Return a symmetric matrix with a zero diagonal. Entries that a sparse `X` lacks are inf."""
    shape = np.shape(X) if hasattr(X, "shape") else (X := validate_float_array(X, "X")).shape
    if len(shape) != 2 or shape[0] != shape[1]:
        raise ValueError(
            f"X must be square for metric='precomputed', not of shape {tuple(shape)}. "
            "scipy.spatial.distance.squareform expands the result of pdist."
        )
    _check_rips_size(shape[0], degree)
    if hasattr(X, "tocoo"):
        entries, X = X.tocsr().tocoo(), np.full(shape, np.inf)
        X[entries.col, entries.row] = entries.data  # One stored direction suffices.
        X[entries.row, entries.col] = entries.data
        np.fill_diagonal(X, 0.0)
    matrix = validate_values(X, "X", (2,), "(n_points, n_points)", allow_mask=True)
    if defect := find_matrix_defect(matrix):
        raise ValueError(f"X must be a distance matrix for metric='precomputed', but {defect}.")
    matrix = np.maximum(np.minimum(matrix, matrix.T), 0.0)
    np.fill_diagonal(matrix, 0.0)
    return matrix


def find_matrix_defect(X: FloatArray) -> str | None:
    """Describe an entry by which the square `X` is not a distance matrix, or return None."""
    tolerance = _MATRIX_TOLERANCE * X.max(initial=0.0, where=np.isfinite(X))
    if (is_nonzero := np.abs(X.diagonal()) > tolerance).any():
        i = is_nonzero.argmax()
        return f"X[{i}, {i}]={X[i, i]:g} is not 0"
    if X.min() < -tolerance:
        i, j = np.unravel_index(X.argmin(), X.shape)
        return f"X[{i}, {j}]={X[i, j]:g} is negative"
    if (is_asymmetric := np.greater(X, X.T + tolerance)).any():
        i, j = np.unravel_index(is_asymmetric.argmax(), X.shape)
        return f"X[{i}, {j}]={X[i, j]:g} differs from X[{j}, {i}]={X[j, i]:g}"
    return None


def validate_simplices(edges: ArrayLike, vertex_count: int) -> IntArray:
    """Return rows of two to four vertex indices."""
    if hasattr(edges, "nonzero") and hasattr(edges, "toarray"):
        raise TypeError("edges is a sparse matrix. Pass np.column_stack(edges.nonzero()).")
    simplices = validate_float_array(edges, "edges")
    if not simplices.size:
        return np.empty((0, 2), np.int64)
    if simplices.ndim != 2 or not 2 <= simplices.shape[1] <= 4:
        raise ValueError(
            "edges must have shape (n_edges, 2), or 3 columns for triangles or 4 for tetrahedra, "
            f"not {simplices.shape}. For an adjacency matrix, pass np.argwhere(matrix)."
        )
    is_valid = (simplices >= 0) & (simplices < vertex_count) & (simplices == np.floor(simplices))
    if not is_valid.all():
        row, column = np.argwhere(~is_valid)[0]
        raise ValueError(
            f"Row {row} of edges contains {simplices[row, column]:g}, but a vertex must be an "
            f"index into values, from 0 to {vertex_count - 1}."
        )
    return simplices.astype(np.int64)


def choose_unit(X: FloatArray) -> float:
    """Return a power of 2 in whose units the squared distances of distinct rows are in range."""
    offsets = np.abs(X - np.median(X, axis=0)).max(axis=1)
    if offsets.max() / _MAX_SCALE_RATIO > np.median(offsets):
        raise ValueError(
            f"X has a value of magnitude {np.abs(X).max():g}, beside which the other distances "
            "underflow. If it marks a missing value, remove its row."
        )
    return 2.0 ** math.frexp(offsets.max())[1]


def compute_component_bars(X: FloatArray, *, is_matrix: bool = False) -> FloatArray:
    """Return the bars of degree 0 of points or of a distance matrix, as radii."""
    from scipy.spatial.distance import pdist, squareform

    nodes, births = np.arange(len(X)), np.zeros(len(X))
    if not is_matrix and X.shape[1] == 1:
        radii = np.diff(np.sort(X[:, 0])) / 2
    elif is_matrix or X.shape[1] > _MAX_KDTREE_COLUMNS:
        _check_rips_size(len(X), 0)
        radii = compute_mst_prim(X if is_matrix else squareform(pdist(X)), nodes, nodes)[1] / 2
    else:
        _check_size(len(X), _MAX_KDTREE_POINTS, "points", "Take a random sample of the rows")
        radii = compute_mst_boruvka(np.ascontiguousarray(X), births, nodes, squared=False)[1]
    return np.column_stack([births, np.append(radii, [math.inf] * (len(X) - len(radii)))])


def compute_alpha_bars(X: FloatArray, degree: int) -> FloatArray:
    """Return the bars of the alpha complex of the distinct rows of `X`, as radii."""
    from gudhi import AlphaComplex

    if degree >= X.shape[1]:
        return np.empty((0, 2))
    _check_size(X.shape[1], max(_MAX_ALPHA_POINTS), "columns", "Pass complex='rips'")
    _check_size(len(X), _MAX_ALPHA_POINTS[X.shape[1]], "points", "Take a random sample of the rows")
    tree = AlphaComplex(points=X).create_simplex_tree()
    tree.compute_persistence()
    return np.sqrt(tree.persistence_intervals_in_dimension(degree))


def compute_rips_bars(X: FloatArray, degree: int, *, is_matrix: bool = False) -> FloatArray:
    """Return the bars of the Rips complex of points or of a distance matrix, as radii."""
    from gudhi.sklearn.rips_persistence import RipsPersistence

    _check_rips_size(len(X), degree)
    input_type = "full distance matrix" if is_matrix else "point cloud"
    return _run_transformer(RipsPersistence(degree, input_type=input_type), X) / 2


def compute_cubical_bars(values: FloatArray, degree: int) -> FloatArray:
    """Return the bars of the sublevel sets of an array."""
    from gudhi.sklearn.cubical_persistence import CubicalPersistence

    limit = _MAX_CUBICAL_CELLS[values.ndim]
    _check_size(values.size, limit, "values", "Crop or downsample the input")
    if degree >= values.ndim:
        return np.empty((0, 2))
    return _run_transformer(CubicalPersistence(degree), values)


def compute_lower_star_bars(simplices: IntArray, values: FloatArray, degree: int) -> FloatArray:
    """Return the bars of the filtration in which a simplex enters with its highest vertex."""
    width = simplices.shape[1]
    sizes = range(2, min(width, degree + 2) + 1)
    count = len(values) + len(simplices) * sum(math.comb(width, size) for size in sizes)
    _check_size(count, _MAX_GRAPH_SIMPLICES, "vertices, edges and faces", "Use a coarser graph")
    if degree == 0:
        edges = simplices[:, list(combinations(range(width), 2))].reshape(-1, 2)
        times = values[edges].max(axis=1)
        order = times.argsort()
        sweep = sweep_edges(values.argsort().argsort(), edges[order])
        return np.column_stack([values, np.append(times[order], math.inf)[sweep.death_edges]])

    from gudhi import SimplexTree

    tree = SimplexTree()
    tree.insert_batch(np.arange(len(values))[None], values)
    for size in sizes:
        for columns in combinations(range(width), size):
            faces = simplices.T[list(columns)]
            tree.insert_batch(faces, values[faces].max(axis=0))
    tree.compute_persistence(homology_coeff_field=2, persistence_dim_max=True)
    return tree.persistence_intervals_in_dimension(degree)


def sort_by_persistence(bars: ArrayLike) -> FloatArray:
    """Return the bars of positive length, longest first and then by birth."""
    array = np.asarray(bars, np.float64).reshape(-1, 2)
    array = array[array[:, 0] < array[:, 1]]
    return array[np.lexsort((array[:, 0], array[:, 0] - array[:, 1]))]


def _run_transformer(transformer: Any, data: FloatArray) -> FloatArray:
    """Apply a gudhi transformer in this thread, whatever scikit-learn's and joblib's settings."""
    from joblib import parallel_config
    from sklearn import config_context

    with config_context(transform_output="default"), parallel_config(backend="sequential"):
        return transformer.fit_transform([data])[0]


def _check_rips_size(point_count: int, degree: int) -> None:
    validate_integer(degree, "degree", 0, len(_MAX_RIPS_POINTS) - 1, "for the Rips complex")
    hint = "Take a random sample of the points, or embed them in three dimensions"
    _check_size(point_count, _MAX_RIPS_POINTS[degree], f"points in degree {degree}", hint)


def _check_size(size: int, limit: int, unit: str, hint: str) -> None:
    if size > limit:
        raise ValueError(f"The limit is {limit:,} {unit}, and this input has {size:,}. {hint}.")
