"""Both papers' experiments, run again: ``python -m benchmarks.papers [DIRECTORY]``.

Prints the tables as Markdown, and writes the figures to DIRECTORY/figures.html.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import plotly.graph_objects as go
from sklearn.cluster import DBSCAN, KMeans, SpectralClustering
from sklearn.metrics import normalized_mutual_info_score

import tdalab as td
from benchmarks.__main__ import print_suite
from benchmarks.quality import compute_signal_nmi
from tdalab._utils.types import FloatArray, IntArray
from tdalab.clustering import Method
from tdalab.plots.style import make_figure

Clusterer = Callable[[FloatArray, int], IntArray]
OUTLIER_FRACTION = 180 / 700
RANDOM_INIT = {"init": "random"}


def compute_paper_nmi(truth: IntArray, labels: IntArray) -> float:
    """Return the NMI normalised by the larger entropy, as in the clustering paper."""
    return normalized_mutual_info_score(truth, labels, average_method="max")


def make_clusterer(method: Method, n_clusters: int, **keywords: Any) -> Clusterer:
    model = td.PersistenceClustering(method, n_clusters, **keywords)
    return lambda X, seed: model.set_params(random_state=seed).fit_predict(X)


def make_flea_clusterer(method: Method, **keywords: Any) -> Clusterer:
    return make_clusterer(method, 3, n_neighbors=10, outlier_fraction=0, **keywords)


def make_spectral_clusterer(n_clusters: int) -> Clusterer:
    model = SpectralClustering(n_clusters, affinity="nearest_neighbors")
    return lambda X, seed: model.set_params(random_state=seed).fit_predict(X)


TABLE_2: dict[str, tuple[float, Clusterer]] = {
    "k-means": (0.825, lambda X, seed: KMeans(3, n_init=10, random_state=seed).fit_predict(X)),
    "DBSCAN": (0.647, lambda X, _: DBSCAN(1.5, min_samples=10).fit_predict(X)),
    "Spectral": (1, lambda X, seed: SpectralClustering(3, random_state=seed).fit_predict(X)),
    "3-PLM": (1, lambda X, seed: td.fit_plm(X, 3, 10, None, seed, init="random").labels(X)),
    "3-PDTM": (1, make_flea_clusterer("pdtm", n_centers=3)),
    "ToMATo": (0.628, make_flea_clusterer("tomato", radius=1.9)),
    "Witnessed": (0.906, make_flea_clusterer("witnessed")),
    "Power": (1, make_flea_clusterer("power")),
    "DTM-filtration": (1, make_flea_clusterer("dtm")),
    "c-PLM, c = 50": (1, make_flea_clusterer("plm", n_centers=50)),
    "c-PDTM, c = 50": (1, make_flea_clusterer("pdtm", n_centers=50)),
    "c-PLM, c chosen": (1, make_flea_clusterer("plm")),
    "c-PDTM, c chosen": (1, make_flea_clusterer("pdtm")),
}


def compute_flea_score(cluster: Clusterer, n_seeds: int) -> float:
    X, species = td.datasets.fleas()
    X = (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)  # as in R, which the paper's radii assume
    return float(
        np.median([compute_paper_nmi(species, cluster(X, seed)) for seed in range(n_seeds)])
    )


def print_table_2() -> None:
    print("\n| Fleas | The paper | Median of 21 seeds |\n| --- | --- | --- |")
    for name, (published, cluster) in TABLE_2.items():
        print(f"| {name} | {published} | {compute_flea_score(cluster, 21):.3f} |")


def fit_as_in_paper(
    X: FloatArray, seed: int, n_clusters: int, n_removed: int
) -> td.PersistenceClustering:
    """Fit with random restarts and the paper's c, k and sig, then remove the latest ellipsoids."""
    model = td.PersistenceClustering(
        "plm", n_clusters, 10, 50, OUTLIER_FRACTION, random_state=seed, fit_options=RANDOM_INIT
    ).fit(X)
    return model.recut(threshold=np.sort(model.hierarchy_.births)[-1 - n_removed])


def run_section_4_1() -> Iterator[go.Figure]:
    greedy = partial(td.PersistenceClustering, "plm", 3)
    runs: dict[str, Callable[[FloatArray, int], td.PersistenceClustering]] = {
        "C₁: no Threshold": lambda X, seed: fit_as_in_paper(X, seed, 3, 0),
        "C₂: 6 ellipses removed": lambda X, seed: fit_as_in_paper(X, seed, 3, 6),
        "tdalab's c-PLM": lambda X, seed: greedy(random_state=seed).fit(X),
    }
    print("\n| Median of 21 seeds | Signal lost | Outliers kept | NMI | Signal NMI |")
    print("| --- " * 5 + "|")
    samples = [td.datasets.three_curves(random_state=seed) for seed in range(21)]
    yield td.plots.dtm_curve(samples[0][0], 10, outlier_fraction=OUTLIER_FRACTION, title="Figure 1")
    for name, run in runs.items():
        models = [run(X, seed) for seed, (X, _) in enumerate(samples)]
        rows: list[list[Any]] = []
        for model, (_, truth) in zip(models, samples, strict=True):
            labels, is_signal = model.labels_, (truth >= 0) & (model.labels_ >= 0)
            errors = [np.mean(labels[truth >= 0] < 0), np.mean(labels[truth < 0] >= 0)]
            rows.append(
                [
                    *errors,
                    compute_paper_nmi(truth, labels),
                    compute_paper_nmi(truth[is_signal], labels[is_signal]),
                ]
            )
        print(f"| {name} | {' | '.join(f'{x:.3f}' for x in np.median(rows, axis=0))} |")
        yield td.plots.cluster_diagram(models[0], title=f"Figure 1. {name}")
        yield td.plots.clusters(samples[0][0], models[0], title=f"Figure 2. {name}")


def make_clusterers(count: int) -> dict[str, Clusterer]:
    common = {"n_neighbors": 10, "outlier_fraction": OUTLIER_FRACTION}
    return {
        "DBSCAN": lambda X, _: DBSCAN(0.15, min_samples=10).fit_predict(X),
        "Spectral": make_spectral_clusterer(count),
        "ToMATo": make_clusterer("tomato", count, radius=0.12, **common),
        "Witnessed": make_clusterer("witnessed", count, **common),
        "Power": make_clusterer("power", count, **common),
        "DTM-filtration": make_clusterer("dtm", count, **common),
        "c-PDTM": make_clusterer("pdtm", count, n_centers=50, **common),
        "c-PLM, the paper's recipe": lambda X, seed: fit_as_in_paper(X, seed, count, 10).labels_,
        "c-PLM, tdalab's": make_clusterer("plm", count),
        "auto": make_clusterer("auto", count),
    }


def run_figure_3() -> Iterator[go.Figure]:
    medians: dict[str, list[str]] = {}
    for generate, count in [(td.datasets.three_curves, 3), (td.datasets.fourteen_segments, 14)]:
        samples = [generate(random_state=seed) for seed in range(21)]
        violins = make_figure(f"Figure 3. {generate.__name__}", "", "signal NMI", showlegend=False)
        for name, cluster in make_clusterers(count).items():
            scores = [
                compute_signal_nmi(y, cluster(X, seed)) for seed, (X, y) in enumerate(samples)
            ]
            violins.add_violin(y=scores, name=name, spanmode="hard")
            medians.setdefault(name, []).append(f"{np.median(scores):.2f}")
        yield violins
    print("\n| Signal NMI, median of 21 seeds | Three curves | 14 segments |\n| --- | --- | --- |")
    for name, values in medians.items():
        print(f"| {name} | {' | '.join(values)} |")


def run_earthquakes() -> Iterator[go.Figure]:
    try:
        X = td.datasets.earthquakes()
    except OSError as error:
        print(f"\nThe earthquakes are skipped. {error}")
        return
    settings: dict[str, Any] = {
        "max_samples": 2000,
        "fit_options": {"max_eigenvalue": 50},
        "random_state": 0,
    }
    model = td.PersistenceClustering("plm", 4, 10, 200, 1 - 12250 / len(X), **settings).fit(X)
    print(
        f"\nEarthquakes: the longest finite bars are {np.diff(model.diagram_)[1:13, 0].round(1)}."
    )
    yield td.plots.cluster_diagram(model, title="Figure 4")
    for cut in (model, model.recut(10)):
        print(f"{cut.n_clusters_} clusters hold {np.sort(np.bincount(cut.labels_ + 1)[1:])[::-1]}.")
        yield td.plots.clusters(X, cut.labels_, title=f"Figure 5. {cut.n_clusters_} clusters")


def main() -> None:
    output_directory = Path(sys.argv[1] if len(sys.argv) > 1 else "dist")
    output_directory.mkdir(parents=True, exist_ok=True)
    print_table_2()
    figures = [*run_section_4_1(), *run_figure_3(), *run_earthquakes()]
    parts = [f.to_html(full_html=False, include_plotlyjs=i == 0) for i, f in enumerate(figures)]
    (output_directory / "figures.html").write_text(
        "<meta charset='utf-8'>" + "\n".join(parts), "utf-8"
    )
    print_suite("sinkhorn", full=False)


if __name__ == "__main__":
    main()
