"""The components, loops and voids of a point cloud among outliers.

The functions filter the power distance √(minᵢ ‖x − Xᵢ‖² + d(Xᵢ)²), where d is the DTM. An
outlier has a large DTM, so its ball is born late.
"""

import math
from dataclasses import dataclass

import numpy as np
from gudhi import SimplexTree
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from tdalab._utils.types import FloatArray, IntArray
from tdalab._utils.validation import validate_integer
from tdalab.power._neighbors import NeighborSearch
from tdalab.power._validation import as_points, validate_n_neighbors
from tdalab.power.complexes import MAX_ALPHA_DIMENSION, build_alpha_complex, has_alpha_complex
from tdalab.power.dtm import compute_dtm
from tdalab.power.function import PowerFunction
from tdalab.power.homology import MAX_DEGREE, argsort_bars, compute_diagram

MAX_CENTERS = 10_000
MAX_RIPS_CENTERS = 300
NEIGHBORS_PER_ROOT_N = 1.5


@dataclass(frozen=True, eq=False)
class PowerDistance:
    """The squared power distance of the data divided by `scale`, with balls at its `rows`."""

    function: PowerFunction
    rows: IntArray
    scale: float
    search: NeighborSearch
    n_neighbors: int


def compute_robust_diagram(
    X: ArrayLike, degree: int = 1, n_neighbors: int | None = None
) -> FloatArray:
    """Compute the persistence diagram of a point cloud's power distance, which resists outliers.

    Parameters
    ----------
    X : (n, d) array_like
        The points.
    degree : {0, 1, 2}, default 1
        0 for components, 1 for loops and 2 for voids.
    n_neighbors : int, optional
        The DTM's k. By default 1.5 √n.

    Returns
    -------
    (m, 2) ndarray
        Births and deaths in the units of `X`, longest bars first.

    Notes
    -----
    The diagram is exact up to 10,000 points in at most three dimensions. With more points, 10,000
    of them carry balls. In more dimensions, 300 do, and the complex is Rips. The DTM always counts
    every point.

    References
    ----------
    Brécheteau (2020), §2.3.1.

    Examples
    --------
    >>> from tdalab.datasets import noisy_circle
    >>> diagram = compute_robust_diagram(noisy_circle(random_state=0)[0])
    >>> int(np.sum(diagram[:, 1] - diagram[:, 0] > 0.2))
    1
    """
    degree = validate_integer(degree, "degree", 0, MAX_DEGREE)
    distance = build_power_distance(X, n_neighbors)
    return distance.scale * compute_root_diagram(distance.function, degree)


def find_cycle(X: ArrayLike, bar_index: int = 0, n_neighbors: int | None = None) -> IntArray:
    """Locate a loop: find a closed path through rows of `X` that appears at the birth of a bar.

    Parameters
    ----------
    X : (n, d) array_like
        The points.
    bar_index : int, default 0
        The row of ``compute_robust_diagram(X, 1, n_neighbors)``. 0 is the longest bar.
    n_neighbors : int, optional
        As in `compute_robust_diagram`.

    Returns
    -------
    (m, 2) ndarray
        The edges, as pairs of rows of `X`, in order along the path. The first column lists its
        vertices.

    Notes
    -----
    The cycle is the edge that creates the bar, and the shortest path between the ends of that edge
    among the earlier edges.

    Examples
    --------
    >>> edges = find_cycle([[0, 0], [2, 0], [2, 2], [0, 2]], n_neighbors=1)
    >>> sorted(np.sort(edges).tolist())
    [[0, 1], [0, 3], [1, 2], [2, 3]]
    """
    distance = build_power_distance(X, n_neighbors)
    function = distance.function
    if has_alpha_complex(function):
        tree = build_alpha_complex(function)
    else:
        # Edge collapses shrink the Rips complex and preserve its diagram.
        tree = SimplexTree.create_from_array(function.merge_matrix())
        tree.collapse_edges()
        tree.expansion(2)
    tree.compute_persistence()
    pairs = [pair for pair in tree.persistence_pairs() if len(pair[0]) == 2]
    bars = np.sqrt([[tree.filtration(simplex) for simplex in pair] for pair in pairs]).reshape(
        -1, 2
    )
    order = argsort_bars(bars, 0)
    if not len(order):
        raise ValueError("X has no loop: its diagram of degree 1 is empty.")
    bar_index = validate_integer(bar_index, "bar_index", 0, len(order) - 1, "a row of the diagram")
    birth_edge = sorted(pairs[order[bar_index]][0])

    edges = [simplex for simplex, _ in tree.get_filtration() if len(simplex) == 2]
    sources, targets = np.transpose(edges[: edges.index(birth_edge)])
    lengths = np.linalg.norm(function.centers[sources] - function.centers[targets], axis=1)
    graph = csr_array((lengths, (sources, targets)), shape=(len(function),) * 2)
    start, end = birth_edge
    _, predecessors = dijkstra(graph, directed=False, indices=start, return_predecessors=True)
    path = [end]
    while path[-1] != start:
        path.append(predecessors[path[-1]])
    return distance.rows[np.column_stack([path, np.roll(path, -1)])]


def build_power_distance(X: ArrayLike, n_neighbors: int | None) -> PowerDistance:
    """Return the power distance of `X`, with the defaults of `compute_robust_diagram`."""
    points = as_points(X)
    n_points = len(points)
    is_hollow = points.shape[1] == n_points > 2 and points.any() and not points.diagonal().any()
    if is_hollow and np.allclose(points, points.T, atol=0):
        raise ValueError(
            "X is symmetric and zero on the diagonal, like a distance matrix, but must hold "
            "coordinates. For distances, use point_cloud_diagram(X, metric='precomputed'). If the "
            "rows are coordinates, pass X + 1, which has the same diagram."
        )
    default_k = min(n_points, round(NEIGHBORS_PER_ROOT_N * math.sqrt(n_points)))
    k = validate_n_neighbors(default_k if n_neighbors is None else n_neighbors, n_points)
    # Normalised coordinates keep the geometric predicates far from overflow and underflow.
    points = _project_coplanar_points(points - np.median(points, axis=0))
    scale = float(np.abs(points).max()) or 1.0
    points /= scale
    rows = np.arange(n_points)
    if n_points > MAX_CENTERS:
        # Evenly spaced ranks of the distance to the mean do not depend on the order of the rows.
        order = np.argsort(np.linalg.norm(points - points.mean(axis=0), axis=1))
        rows = order[np.arange(MAX_CENTERS) * n_points // MAX_CENTERS]
    search = NeighborSearch(points)
    weights = compute_dtm(search.query(k, points[rows], with_indices=False)[0]) ** 2
    function = PowerFunction(points[rows], weights)
    if points.shape[1] > MAX_ALPHA_DIMENSION and len(rows) > MAX_RIPS_CENTERS:
        selected = _select_balls(function, MAX_RIPS_CENTERS)
        function, rows = function[selected], rows[selected]
    return PowerDistance(function, rows, scale, search, k)


def _project_coplanar_points(points: FloatArray) -> FloatArray:
    """Map 3-D points that lie in one plane to 2-D, where their triangulation is far faster."""
    if points.shape[1] != 3 or len(points) < 3:
        return points
    axes = np.linalg.svd(points - points[0], full_matrices=False)[2]
    is_coplanar = np.ptp(points @ axes[2]) <= 1e-10 * np.median(np.abs(points).max(axis=1))
    return points @ axes[:2].T if is_coplanar else points


def _select_balls(function: PowerFunction, n_balls: int) -> IntArray:
    """Repeatedly select the ball at whose centre the selected ones most exceed its weight."""
    columns, values = np.ascontiguousarray(function.centers.T), np.full(len(function), np.inf)
    selected = [int(function.weights.argmin())]
    # The floor keeps the ratios finite where a weight is 0.
    weights = function.weights + 1e-30
    while len(selected) < n_balls:
        last = selected[-1]
        squared_distances = function.compute_squared_distances(columns, slice(last, last + 1))[0]
        values = np.minimum(values, squared_distances + weights[last])
        ratios = values / weights
        if ratios.max() <= 1:
            break
        selected.append(int(ratios.argmax()))
    return np.array(selected)


def compute_root_diagram(function: PowerFunction, degree: int) -> FloatArray:
    """Return the diagram of the square root of `function`, longest bars first."""
    is_exact = has_alpha_complex(function)
    bars = np.sqrt(compute_diagram(function, degree, complex_type="alpha" if is_exact else "rips"))
    return bars[argsort_bars(bars, 0)]
