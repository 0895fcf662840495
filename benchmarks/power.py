"""The DTM, the fits, Proposition 1 and Algorithm 1."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from gudhi.point_cloud.dtm import DistanceToMeasure
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform
from sklearn.mixture import GaussianMixture

import tdalab as td
from benchmarks.harness import Row, compare_with_peers, measure_call
from benchmarks.shapes import make_timing_blobs


def compute_gudhi_dtm(X: np.ndarray, implementation: str) -> np.ndarray:
    return DistanceToMeasure(10, implementation=implementation, n_jobs=-1).fit_transform(X)


def run_suite(full: bool) -> Iterator[Row]:
    td.power.cech_complex(td.fit_plm(make_timing_blobs(700, 2)[0], 10, 10).function)
    td.dtm(make_timing_blobs(20_000, 10)[0], 10)
    td.merge_components([[0]])
    for n_points, n_dims in [(200, 2), (20_000, 2), (200_000, 2), (20_000, 10), (20_000, 50)]:
        X, _ = make_timing_blobs(n_points, n_dims)
        names = ["sklearn"] if n_dims > 10 else ["ckdtree", "sklearn"]
        peers = {f"gudhi ({name})": partial(compute_gudhi_dtm, X, name) for name in names}
        yield compare_with_peers(
            "`dtm`", f"{n_points:,} in {n_dims}-D", partial(td.dtm, X, 10), peers
        )

    for n_points, n_dims in [(700, 2), (7000, 2), (7000, 10), (7000, 50)]:
        X, _ = make_timing_blobs(n_points, n_dims)
        fit = partial(td.fit_plm, X, 30, n_points // 30, random_state=0)
        peer = partial(GaussianMixture(30, random_state=0).fit, X)
        case = f"30 centres, {n_points:,} in {n_dims}-D"
        yield compare_with_peers("`fit_plm`", case, fit, {"GaussianMixture": peer})

    f = td.fit_plm(make_timing_blobs(4000, 2)[0], 200, 20, random_state=0).function
    yield Row("`merge_matrix`", f"{len(f)} ellipses", measure_call(f.merge_matrix))
    yield Row("`cech_complex`", "40 ellipses", measure_call(partial(td.power.cech_complex, f[:40])))
    for n_nodes in (50, 500, 5000):
        distances = pdist(make_timing_blobs(n_nodes, 2)[0])
        call = partial(td.merge_components, squareform(distances))
        peers = {"SciPy single linkage": partial(linkage, distances)}
        yield compare_with_peers("`merge_components`", f"{n_nodes:,} nodes", call, peers)
