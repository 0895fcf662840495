"""Exercises on k-means and single linkage."""

from collections.abc import Iterator

import numpy as np
from scipy.cluster.hierarchy import cophenet, fcluster, linkage
from scipy.cluster.vq import vq
from scipy.spatial.distance import cdist, squareform

from tdalab._utils.types import FloatArray, IntArray
from tdalab.classroom.exercises import Exercise
from tdalab.classroom.exercises.results import relabel_by_first_occurrence
from tdalab.classroom.exercises.sampling import sample_points

_COLLINEAR_POINTS = np.array([[0.0, 0], [3, 0], [1.5, 0], [9, 0]])


def _generate_points_and_centers(
    rng: np.random.Generator,
) -> Iterator[tuple[FloatArray, FloatArray]]:
    yield _COLLINEAR_POINTS, np.array([[0.0, 0], [5, 0]])
    for n_points, n_centers, n_dims in [(12, 3, 2), (30, 4, 3), (50, 5, 2)]:
        X = sample_points(rng, n_points, n_dims)
        yield X, X[:n_centers] + 0.01


def _generate_points_and_radius(rng: np.random.Generator) -> Iterator[tuple[FloatArray, float]]:
    yield _COLLINEAR_POINTS, 1.0
    for n_points, n_dims, radius in [(10, 2, 0.7), (40, 2, 0.4), (30, 3, 0.8), (6, 2, 0.01)]:
        yield sample_points(rng, n_points, n_dims), radius


def _assign_cells(X: FloatArray, centers: FloatArray) -> IntArray:
    return vq(X, centers)[0].astype(int)


def _compute_cell_sums(X: FloatArray, centers: FloatArray) -> FloatArray:
    return np.eye(len(centers))[_assign_cells(X, centers)].T @ X


def _compute_cell_means(X: FloatArray, centers: FloatArray) -> FloatArray:
    return _compute_cell_sums(X, centers) / np.bincount(_assign_cells(X, centers))[:, None]


def _cut_single_linkage(X: FloatArray, max_distance: float) -> IntArray:
    return fcluster(linkage(X, "single"), max_distance, "distance")


def _relabel_one_point_per_edge(X: FloatArray, radius: float) -> IntArray:
    labels = np.arange(len(X))
    for i, j in np.argwhere(cdist(X, X) <= 2 * radius):
        labels[j] = labels[i]
    return labels


def _compute_cophenetic_distances(X: FloatArray) -> FloatArray:
    return squareform(cophenet(linkage(X, "single")))


def _compute_two_hop_radii(X: FloatArray) -> FloatArray:
    radii = cdist(X, X) / 2
    return np.maximum(radii[:, :, None], radii).min(axis=1)


EXERCISES = [
    Exercise(
        inputs=_generate_points_and_centers,
        expected=_assign_cells,
        mistakes={
            "You found the nearest point to each centre. Reduce along the other axis.": (
                lambda X, centers: cdist(X, centers).argmin(axis=0)
            ),
            "Those are the distances. `argmin` gives the index at which the minimum lies.": (
                lambda X, centers: cdist(X, centers).min(axis=1)
            ),
            "That is the farthest centre. Use `argmin`.": (
                lambda X, centers: cdist(X, centers).argmax(axis=1)
            ),
            "Those are the centres' coordinates. Return their indices.": (
                lambda X, centers: centers[_assign_cells(X, centers)]
            ),
        },
        hints=[
            "`cdist(X, centers)` has a row for each point and a column for each centre.",
            "You want the index of the smallest entry of each row: `.argmin(axis=1)`.",
        ],
    ),
    Exercise(
        inputs=_generate_points_and_centers,
        expected=_compute_cell_means,
        mistakes={
            "Those are the sums of the cells. Divide each by its number of points.": (
                _compute_cell_sums
            ),
            "`mean()` averages all the coordinates together. Give it `axis=0`.": [
                lambda X, centers: _compute_cell_means(X, centers).mean(axis=1),
                lambda X, centers: (
                    _compute_cell_means(X, centers).mean(axis=1, keepdims=True) + 0 * centers
                ),
            ],
            "Divide each cell's sum by the size of that cell, not of the whole data set.": (
                lambda X, centers: _compute_cell_sums(X, centers) / len(X)
            ),
        },
        hints=[
            "First find the cell of each point: `cells = cdist(X, centers).argmin(axis=1)`.",
            "`X[cells == j]` holds the points of cell `j`. Take its `.mean(axis=0)` for each `j`.",
        ],
    ),
    Exercise(
        inputs=_generate_points_and_radius,
        expected=lambda X, r: _cut_single_linkage(X, 2 * r) - 1,
        canonicalize=relabel_by_first_occurrence,
        mistakes={
            "Two balls of radius r meet when their centres are up to **2r** apart.": (
                _cut_single_linkage
            ),
            "You looked at direct neighbours only. Follow the chain until nothing changes.": (
                lambda X, r: (cdist(X, X) <= 2 * r).argmax(axis=1)
            ),
            "When two balls meet, relabel the *whole* component of one, not just that point.": (
                _relabel_one_point_per_edge
            ),
        },
        hints=[
            "Start with `labels = np.arange(len(X))`: each point is alone.",
            "`np.argwhere(cdist(X, X) <= 2 * r)` lists the pairs `i, j` whose balls meet.",
            "For each pair, relabel a whole component: `labels[labels == labels[j]] = labels[i]`.",
        ],
    ),
    Exercise(
        inputs=lambda rng: [(X,) for X, _ in _generate_points_and_radius(rng)],
        expected=lambda X: _compute_cophenetic_distances(X) / 2,
        mistakes={
            "Those are lengths of hops. The radius is half of that.": _compute_cophenetic_distances,
            "That is when the two balls themselves meet. A chain may join them sooner.": [
                lambda X: cdist(X, X) / 2,
                lambda X: cdist(X, X),
            ],
            "You allowed one intermediate point. A chain may need many.": _compute_two_hop_radii,
        },
        hints=[
            "Start from `R = cdist(X, X) / 2`, the answer if a chain has no intermediate point.",
            "Allow one more intermediate point `k` at a time. A chain from `i` to `j` through it"
            " needs the radius `max(R[i, k], R[k, j])`. Keep that if it is below `R[i, j]`.",
            "For all pairs at once: `R = np.minimum(R, np.maximum(R[:, [k]], R[[k], :]))`.",
        ],
    ),
]
