"""Lower bounds on accuracy, a little under what `python -m benchmarks.quality` measures."""

import numpy as np
import pytest

import tdalab as td
from benchmarks import papers, quality, shapes


def test_three_curves_with_ellipsoids():
    scores = quality.score_seeds(td.datasets.three_curves, range(20), method="plm", n_clusters=3)
    _, success_rate, _, nmi = scores
    assert success_rate >= 0.85
    assert nmi >= 0.82


def test_three_curves_at_the_defaults():
    count_rate, _, _, nmi = quality.score_seeds(td.datasets.three_curves, range(30))
    assert count_rate >= 0.9
    assert nmi >= 0.80


def test_fourteen_segments():
    assert quality.score_seeds(td.datasets.fourteen_segments, range(10), n_clusters=14)[3] >= 0.75


def test_generated_families():
    families = shapes.DESIGN_FAMILIES + shapes.HELD_OUT_FAMILIES
    collection = list(shapes.generate_datasets(families, seed=100, n_repeats=3))
    assert quality.compute_scores(quality.run_tdalab, collection, use_count=False).mean() >= 0.9
    assert quality.compute_scores(quality.run_tdalab, collection, use_count=True).mean() >= 0.95


def test_clean_data_loses_almost_no_points():
    collection = shapes.generate_datasets(shapes.DESIGN_FAMILIES, seed=101, n_repeats=1)
    assert np.mean([np.mean(quality.run_tdalab(data.X) < 0) for data in collection]) < 0.01


def test_the_battery(outside_data):
    collection = quality.load_collection(outside_data / "battery")
    assert quality.compute_scores(quality.run_tdalab, collection, use_count=False).mean() >= 0.76
    assert quality.compute_scores(quality.run_tdalab, collection, use_count=True).mean() >= 0.88


@pytest.mark.parametrize(
    "name", ["ToMATo", "Witnessed", "Power", "DTM-filtration", "c-PLM, c = 50", "c-PDTM, c = 50"]
)
def test_each_filtration_reaches_the_papers_table_2(name):
    published, cluster = papers.TABLE_2[name]
    assert round(papers.compute_flea_score(cluster, n_seeds=7), 3) >= published
