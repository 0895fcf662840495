"""The stability of a clustering under subsampling (Hennig, 2007)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, issparse
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.validation import check_is_fitted

from tdalab._utils.progress import track_progress
from tdalab._utils.types import FloatArray, IntArray, RandomStateLike
from tdalab._utils.validation import make_generator, validate_float_array, validate_integer
from tdalab.clustering.estimator import PersistenceClustering

SUBSAMPLE_FRACTION = 0.8


@dataclass(frozen=True, eq=False)
class Stability:
    """The agreement between a clustering and its refits on subsamples.

    Attributes
    ----------
    overall : float
        The mean adjusted Rand index, with the outliers as one class. It is 1 for equal labels.
    per_cluster : (n_clusters,) ndarray
        Each cluster's mean Jaccard index with the closest cluster of a refit. Above 0.85 a cluster
        is stable, and below 0.6 it is not. It is NaN for a cluster that no subsample contained.
    cluster_counts : (n_resamples,) ndarray
        The number of clusters of each refit.
    """

    overall: float
    per_cluster: FloatArray
    cluster_counts: IntArray


def estimate_stability(
    model: PersistenceClustering,
    X: ArrayLike,
    n_resamples: int = 20,
    random_state: RandomStateLike = None,
    *,
    sample_weight: ArrayLike | None = None,
) -> Stability:
    """Refit `model` on random subsets of 80% of the rows, and compare the labels.

    Parameters
    ----------
    model : PersistenceClustering
        A model fitted on `X`. It is unchanged. Its unset parameters are selected again each time.
    X : (n, d) array_like
        The argument of `model.fit`.
    n_resamples : int, default 20
        The number of refits.
    random_state : int or numpy.random.Generator, optional
        The seed of the subsets and of the refits.
    sample_weight : (n,) array_like, optional
        The argument of `model.fit`.

    Returns
    -------
    Stability
        The agreement, overall and per cluster.

    References
    ----------
    C. Hennig, "Cluster-wise assessment of cluster stability", Computational Statistics & Data
    Analysis 52 (2007).

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(200, 2)) + np.repeat([0, 20], 100)[:, None]
    >>> model = PersistenceClustering(random_state=0).fit(X)
    >>> estimate_stability(model, X, n_resamples=5, random_state=0).per_cluster.round(1)
    array([1., 1.])
    """
    check_is_fitted(model)
    n_resamples = validate_integer(n_resamples, "n_resamples", 1)
    rows = csr_array(X) if issparse(X) else validate_float_array(X, "X")
    n_rows, rng = len(model.labels_), make_generator(random_state)
    if rows.shape != (n_rows, model.n_features_in_):
        raise ValueError(
            f"X must be the data of model.fit, of shape {(n_rows, model.n_features_in_)}, "
            f"but its shape is {rows.shape}."
        )
    weights = np.ones(n_rows) if sample_weight is None else np.asarray(sample_weight)
    rand_indices, counts = [], []
    jaccard_sums, occurrences = np.zeros((2, model.n_clusters_))
    for _ in track_progress(range(n_resamples), "Resampling", n_resamples):
        subset = np.sort(rng.permutation(n_rows)[: round(SUBSAMPLE_FRACTION * n_rows)])
        refit = clone(model).set_params(random_state=int(rng.integers(2**63)))
        if model.min_cluster_size:
            refit.min_cluster_size = max(1, round(SUBSAMPLE_FRACTION * model.min_cluster_size))
        if model.graph is not None and np.ndim(model.graph) == 2:
            refit.graph = csr_array(model.graph)[np.ix_(subset, subset)]
        index = np.ix_(subset, subset) if model.metric == "precomputed" else subset
        labels = refit.fit(rows[index], sample_weight=weights[subset]).labels_

        # Row 0 and column 0 of the contingency table are the outliers.
        table = np.zeros((model.n_clusters_ + 1, refit.n_clusters_ + 1))
        np.add.at(table, (model.labels_[subset] + 1, labels + 1), 1)
        unions = np.maximum(table.sum(axis=1, keepdims=True) + table.sum(axis=0) - table, 1)
        jaccard_sums += (table / unions)[1:, 1:].max(axis=1, initial=0)
        occurrences += table[1:].any(axis=1)
        rand_indices.append(adjusted_rand_score(model.labels_[subset], labels))
        counts.append(refit.n_clusters_)
    per_cluster = jaccard_sums / np.where(occurrences > 0, occurrences, np.nan)
    return Stability(float(np.mean(rand_indices)), per_cluster, np.array(counts))
