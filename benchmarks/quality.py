"""The accuracy of the default clustering beside its peers: ``python -m benchmarks.quality``.

Pass the names of tables to print only those: accuracy, umap, nulls, curves, earthquakes.
"""

import itertools
import sys
import warnings
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import scale

import tdalab as td
from benchmarks import shapes
from benchmarks.harness import find_external_data
from benchmarks.shapes import Dataset
from tdalab._utils.types import FloatArray, IntArray

type Clusterer = Callable[[FloatArray, int | None], IntArray]

SEED = 2027


def run_tdalab(X: FloatArray, n_clusters: int | None = None) -> IntArray:
    """Return the labels of tdalab's default."""
    return td.PersistenceClustering(n_clusters=n_clusters, random_state=0).fit_predict(X)


def run_hdbscan(X: FloatArray, _: int | None = None) -> IntArray:
    """Return the labels of scikit-learn's HDBSCAN, at the cluster size that UMAP's users choose."""
    return HDBSCAN(min_cluster_size=15, copy=True).fit_predict(X)


def run_plscan(X: FloatArray, _: int | None = None) -> IntArray:
    """Return the labels of fast_hdbscan's PLSCAN."""
    from fast_hdbscan import PLSCAN

    return PLSCAN().fit_predict(X)


def run_tomato(X: FloatArray, n_clusters: int | None) -> IntArray:
    """Return the labels of gudhi's Tomato."""
    from gudhi.clustering.tomato import Tomato

    return Tomato(n_clusters=n_clusters).fit_predict(X)


def run_lumbermark(X: FloatArray, n_clusters: int | None) -> IntArray:
    """Return the labels of Lumbermark, which needs at least two columns."""
    from lumbermark import Lumbermark

    return Lumbermark(n_clusters).fit_predict(np.pad(X, [(0, 0), (0, int(X.shape[1] == 1))]))


def run_kmeans(X: FloatArray, n_clusters: int | None) -> IntArray:
    """Return the labels of scikit-learn's k-means."""
    return KMeans(n_clusters, random_state=0).fit_predict(X)


def run_mixture(X: FloatArray, n_clusters: int | None) -> IntArray:
    """Return the labels of scikit-learn's Gaussian mixture."""
    return GaussianMixture(n_clusters, random_state=0).fit_predict(X)


def load_collection(directory: Path, standardize: bool = False) -> list[Dataset]:
    """Load Gagolewski's data sets, whose label 0 is noise."""
    collection = []
    for path in sorted(directory.glob("*.data.gz")):
        name, X = path.name.removesuffix(".data.gz"), np.loadtxt(path)
        labels = np.loadtxt(directory / f"{name}.labels0.gz", int) - 1
        collection.append(Dataset(name, scale(X) if standardize else X, labels))
    return collection


def compute_scores(run: Clusterer, collection: Iterable[Dataset], use_count: bool) -> FloatArray:
    """Return each adjusted Rand index on the true signal, with a predicted -1 as one more class."""
    scores = []
    for data in collection:
        labels = run(data.X, int(data.labels.max()) + 1 if use_count else None)
        scores.append(adjusted_rand_score(data.labels[data.labels >= 0], labels[data.labels >= 0]))
    return np.array(scores)


def compute_signal_nmi(expected: IntArray, labels: IntArray) -> float:
    """Return the NMI on the true signal points that are labelled as signal."""
    signal = (expected >= 0) & (labels >= 0)
    return normalized_mutual_info_score(expected[signal], labels[signal])


def score_seeds(
    generate: Callable[..., Any], seeds: Iterable[int], **parameters: Any
) -> FloatArray:
    """Return the means of: the right count, a signal NMI above 0.97, the signal NMI, the NMI."""
    rows = []
    for seed in seeds:
        X, expected = generate(random_state=seed)
        labels = td.PersistenceClustering(random_state=seed, **parameters).fit_predict(X)
        signal_nmi = compute_signal_nmi(expected, labels)
        nmi = normalized_mutual_info_score(expected, labels)
        rows.append([labels.max() == expected.max(), signal_nmi > 0.97, signal_nmi, nmi])
    return np.mean(rows, axis=0)


def load_world_earthquakes(path: Path) -> FloatArray:
    """Load the latitudes and longitudes, in radians."""
    return np.radians(pd.read_csv(path)[["Latitude", "Longitude"]].to_numpy())


def _print_row(*cells: object) -> None:
    texts = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)


def _print_header(*titles: str) -> None:
    print()
    _print_row(*titles)
    _print_row(*["---"] * len(titles))


def print_accuracy() -> None:
    """Print the mean scores at the defaults, and given the number of clusters."""
    collections = {
        "Design families": list(shapes.generate_datasets(shapes.DESIGN_FAMILIES, SEED, 6)),
        "Held-out families": list(shapes.generate_datasets(shapes.HELD_OUT_FAMILIES, SEED, 12)),
    }
    for title, name in [("Gagolewski's battery", "battery"), ("UCI tables", "tables")]:
        if directory := find_external_data(name):
            collections[title] = load_collection(directory, standardize=name == "tables")
    count_peers = {
        "Lumbermark": run_lumbermark,
        "Tomato": run_tomato,
        "k-means": run_kmeans,
        "Mixture": run_mixture,
    }
    _print_header(
        "Sets",
        "tdalab",
        "HDBSCAN",
        "PLSCAN",
        "tdalab, given the count",
        *count_peers,
        "Count costs 0.1",
    )
    for title, collection in collections.items():
        default = compute_scores(run_tdalab, collection, use_count=False)
        counted = compute_scores(run_tdalab, collection, use_count=True)
        _print_row(
            f"{title} ({len(collection)})",
            default.mean(),
            *(compute_scores(run, collection, False).mean() for run in (run_hdbscan, run_plscan)),
            counted.mean(),
            *(compute_scores(run, collection, True).mean() for run in count_peers.values()),
            np.count_nonzero(counted < default - 0.1),
        )


def print_umap() -> None:
    """Print the mean scores on UMAP embeddings of real tables."""
    from umap import UMAP

    tables = [Dataset("digits", *datasets.load_digits(return_X_y=True))]
    for load in (datasets.load_breast_cancer, datasets.load_iris):
        X, labels = load(return_X_y=True)
        tables.append(Dataset(load.__name__, scale(X), labels))
    if directory := find_external_data("tables"):
        tables += load_collection(directory, standardize=True)
    _print_header("UMAP embeddings", "tdalab", "HDBSCAN", "PLSCAN")
    for n_dims in (2, 5):
        model = UMAP(n_components=n_dims, random_state=SEED)
        embedded = [
            Dataset(t.name, model.fit_transform(t.X).astype(float), t.labels) for t in tables
        ]
        runs = (run_tdalab, run_hdbscan, run_plscan)
        _print_row(
            f"{n_dims}-D ({len(tables)})",
            *(compute_scores(run, embedded, False).mean() for run in runs),
        )


def print_nulls() -> None:
    """Print how often data without clusters is split."""
    _print_header("Data without clusters", "Split, of 40 with 30 to 30,000 rows")
    for suffix, families in [
        ("", shapes.DESIGN_NULL_FAMILIES),
        (" (held out)", shapes.HELD_OUT_NULL_FAMILIES),
    ]:
        for name, family in families.items():
            collection = shapes.generate_null_datasets({name: family}, SEED, 40, 30_000)
            _print_row(name + suffix, sum(run_tdalab(data.X).max() > 0 for data in collection))


def print_curves() -> None:
    """Print the scores on the paper's generated shapes."""
    _print_header("100 seeds", "Right count", "Signal NMI above 0.97", "Signal NMI", "NMI")
    seeds, curves, segments = range(100), td.datasets.three_curves, td.datasets.fourteen_segments
    _print_row("Three curves, defaults", *score_seeds(curves, seeds))
    _print_row(
        'Three curves, `"plm"`, given 3', *score_seeds(curves, seeds, method="plm", n_clusters=3)
    )
    _print_row("14 segments, given 14", *score_seeds(segments, seeds, n_clusters=14))


def print_earthquakes() -> None:
    """Print the agreement between seeds on the world's earthquakes."""
    if path := find_external_data("earthquakes-23k.csv"):
        X = load_world_earthquakes(path)
        models = [
            td.PersistenceClustering(metric="haversine", random_state=s).fit(X) for s in range(5)
        ]
        scores = [
            adjusted_rand_score(a.labels_, b.labels_) for a, b in itertools.combinations(models, 2)
        ]
        _print_header("World's earthquakes", "Clusters", "Lowest pairwise ARI", "Mean")
        _print_row("5 seeds", [model.n_clusters_ for model in models], min(scores), np.mean(scores))


def main(names: Sequence[str]) -> None:
    """Print the tables in `names`, or all if it is empty."""
    warnings.simplefilter("ignore")
    for print_table in (print_accuracy, print_umap, print_nulls, print_curves, print_earthquakes):
        if not names or print_table.__name__.removeprefix("print_") in names:
            print_table()


if __name__ == "__main__":
    main(sys.argv[1:])
