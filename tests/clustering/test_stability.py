import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from tdalab.clustering import estimate_stability
from tests.clustering.helpers import fit_model, make_blobs

X = make_blobs(np.random.default_rng(0), [[0, 0], [30, 0]], [100, 400])[0]


def test_a_real_cluster_is_stable_and_arbitrary_parts_are_not():
    model = fit_model(X, "auto", 6)
    result = estimate_stability(model, X, 8, random_state=0)
    assert result.per_cluster.shape == (6,)
    assert result.per_cluster[np.unique(model.labels_[100:])].mean() < 0.75
    assert result.overall < 0.75
    assert result.cluster_counts.tolist() == [6] * 8
    assert estimate_stability(model, X, 8, random_state=0).overall == result.overall


@pytest.mark.parametrize(
    ("data", "parameters"),
    [
        (X, {"min_cluster_size": 90}),
        (cdist(X, X), {"metric": "precomputed"}),
        (csr_array(cdist(X, X) * (cdist(X, X) < 5)), {"metric": "precomputed"}),
        (X, {"method": "tomato", "graph": cdist(X, X) < 3}),
    ],
)
def test_separate_clusters_are_stable(data, parameters):
    result = estimate_stability(fit_model(data, **parameters), data, 3, random_state=0)
    assert result.overall > 0.95
    assert result.per_cluster.min() > 0.95


def test_other_data_is_rejected():
    with pytest.raises(ValueError, match=r"of shape \(500, 2\)"):
        estimate_stability(fit_model(X), X[:100])
