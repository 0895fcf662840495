"""Persistence diagrams of point clouds, distance matrices, functions, graphs and images."""

import math
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from tdalab._utils.types import FloatArray
from tdalab._utils.validation import validate_choice, validate_integer
from tdalab.diagrams._complexes import (
    choose_unit,
    compute_alpha_bars,
    compute_component_bars,
    compute_cubical_bars,
    compute_lower_star_bars,
    compute_rips_bars,
    find_matrix_defect,
    sort_by_persistence,
    validate_distance_matrix,
    validate_simplices,
    validate_values,
)


def point_cloud_diagram(
    X: ArrayLike,
    degree: int = 1,
    metric: Literal["euclidean", "precomputed"] | None = None,
    *,
    complex: Literal["auto", "alpha", "rips"] = "auto",
) -> FloatArray:
    """Compute the diagram of growing balls around points, in units of the balls' **radius**.

    Parameters
    ----------
    X : array-like of shape (n_points, n_columns) or (n_points, n_points)
        The points, or their distances. A distance of inf, or one that a sparse matrix does not
        store, means that the two points are never joined.
    degree : int, default=1
        0 for connected components, 1 for loops and 2 for voids.
    metric : {"euclidean", "precomputed"}, optional
        Whether `X` holds coordinates or distances. The default is "euclidean", except that an `X`
        that is a valid distance matrix is then an error.
    complex : {"auto", "alpha", "rips"}, default="auto"
        The alpha complex has exactly the homology of the union of the balls, and needs at most
        five columns of coordinates. The Rips complex approximates it from the distances alone.
        "auto" is "alpha" for up to three non-constant columns, and otherwise "rips". In degree 0
        they agree, and a minimum spanning tree replaces both.

    Returns
    -------
    ndarray of shape (n_bars, 2)
        Rows of (birth, death), longest first.

    References
    ----------
    .. [1] The GUDHI Project, "GUDHI User and Reference Manual", which computes the diagram in
       degrees above 0.

    Examples
    --------
    >>> point_cloud_diagram([(0, 0), (6, 0), (6, 8), (0, 8)], degree=1)
    array([[4., 5.]])
    >>> point_cloud_diagram([(0, 6), (6, 0)], degree=0, metric="precomputed").tolist()
    [[0.0, inf], [0.0, 3.0]]
    """
    degree = validate_integer(degree, "degree", 0)
    complex = validate_choice(complex, "complex", ("auto", "alpha", "rips"))
    if metric is not None:
        validate_choice(metric, "metric", ("euclidean", "precomputed"))
    if metric == "precomputed":
        if complex == "alpha":
            raise ValueError("complex='alpha' needs coordinates, not metric='precomputed'.")
        matrix = validate_distance_matrix(X, degree)
        if degree == 0:
            return sort_by_persistence(compute_component_bars(matrix, is_matrix=True))
        return sort_by_persistence(compute_rips_bars(matrix, degree, is_matrix=True))

    X = validate_values(X, "X", (1, 2), "(n_points, n_columns)")
    X = X.reshape(len(X), -1)
    if metric is None and len(X) == X.shape[1] > 2 and X.any() and not find_matrix_defect(X):
        raise ValueError(
            "X is symmetric and zero on the diagonal, like a distance matrix. Pass "
            "metric='precomputed', or metric='euclidean' if its rows are coordinates."
        )
    X = np.unique(X, axis=0)
    X = X[:, np.ptp(X, axis=0) > 0]
    if len(X) < degree + 2:
        return sort_by_persistence([(0, math.inf)] if degree == 0 else [])
    unit = choose_unit(X)
    if degree == 0:
        return sort_by_persistence(compute_component_bars(X / unit) * unit)
    is_alpha = complex == "alpha" or (complex == "auto" and X.shape[1] <= 3)
    bars = (compute_alpha_bars if is_alpha else compute_rips_bars)(X / unit, degree).reshape(-1, 2)
    # Cocircular points, as on a grid, give bars that are only rounding errors.
    return sort_by_persistence(bars[bars[:, 0] < bars[:, 1] * (1 - 1e-12)] * unit)


def function_diagram(values: ArrayLike) -> FloatArray:
    """Compute the degree-0 diagram of the sublevel sets of a sampled function.

    Each local minimum is born at its value, and dies at the maximum that joins it to a lower one.

    Parameters
    ----------
    values : array-like of shape (n_samples,)
        The function. Pass ``-values`` to track peaks. Masked and +inf values are excluded.

    Returns
    -------
    ndarray of shape (n_bars, 2)
        Rows of (birth, death) in the units of `values`, longest first.

    Examples
    --------
    >>> function_diagram([0, 3, 1, 4]).tolist()
    [[0.0, inf], [1.0, 3.0]]
    """
    values = validate_values(values, "values", (1,), "(n_samples,)", allow_mask=True)
    return sort_by_persistence(compute_cubical_bars(values, 0))


def image_diagram(image: ArrayLike, degree: int = 0) -> FloatArray:
    """Compute the diagram of the sublevel sets of a greyscale image or volume.

    Parameters
    ----------
    image : array-like of shape (height, width) or (depth, height, width)
        The grey levels. Masked and +inf pixels are excluded. Pixels that touch at a corner are
        connected.
    degree : int, default=0
        0 for dark spots. In a 2-D image, 1 for bright spots.

    Returns
    -------
    ndarray of shape (n_bars, 2)
        Rows of (birth, death) in grey levels, longest first.

    Examples
    --------
    >>> image_diagram([[1, 1, 1], [1, 5, 1], [1, 1, 1]], degree=1)
    array([[1., 5.]])
    """
    shape = "(height, width) or (depth, height, width)"
    image = validate_values(image, "image", (2, 3), shape, allow_mask=True)
    if image.ndim == 3 and image.shape[2] in (3, 4) and min(image.shape[:2]) > 4:
        raise ValueError(
            f"image has shape {image.shape}, like a colour image. Pass "
            "image[..., :3].mean(axis=2), or for a thin volume put its short axis first."
        )
    return sort_by_persistence(compute_cubical_bars(image, validate_integer(degree, "degree", 0)))


def compute_graph_diagram(edges: ArrayLike, values: ArrayLike, degree: int = 0) -> FloatArray:
    """Compute the diagram of the sublevel sets of a function on the vertices of a graph or mesh.

    An edge or a face enters at the highest value of its vertices (the lower-star filtration).
    Coefficients are in ℤ/2.

    Parameters
    ----------
    edges : array-like of shape (n, 2), (n, 3) or (n, 4)
        Rows of vertex indices: undirected edges, triangles or tetrahedra. Repeats are ignored.
    values : array-like of shape (n_vertices,)
        The function. Pass ``-values`` to track peaks. Masked and +inf vertices are excluded.
    degree : int, default=0
        0 for connected components, 1 for loops and 2 for voids. A graph's loops never die.

    Returns
    -------
    ndarray of shape (n_bars, 2)
        Rows of (birth, death) in the units of `values`, longest first.

    Examples
    --------
    >>> compute_graph_diagram([(0, 1), (1, 2)], [0, 3, 1]).tolist()
    [[0.0, inf], [1.0, 3.0]]
    """
    values = validate_values(values, "values", (1,), "(n_vertices,)", allow_mask=True)
    simplices, degree = (
        validate_simplices(edges, len(values)),
        validate_integer(degree, "degree", 0),
    )
    return sort_by_persistence(compute_lower_star_bars(simplices, values, degree))
