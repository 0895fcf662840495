import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from tdalab import PersistenceClustering, cli
from tdalab.tables import geography, read_table

TRUE_LABELS = np.repeat([0, 1, 2], 200)
CENTERS = np.array([[-20, 180], [40, 30], [10, -70]])  # The first is on the antimeridian.
DEGREES = CENTERS[TRUE_LABELS] + np.random.default_rng(0).normal(0, 3, (600, 2))
DEGREES[:, 1] = (DEGREES[:, 1] + 180) % 360 - 180
DEGREES = DEGREES.round(3)


@pytest.fixture
def cluster_values(tmp_path, monkeypatch, capsys):
    """Return a function that runs the command on an array: (status, output)."""
    monkeypatch.chdir(tmp_path)

    def run_main(values, names, options=""):
        pd.DataFrame(values, columns=names).to_csv("input.csv", index=False)
        status = cli.main(["cluster", "input.csv", "--out", "labels.csv", *options.split()])
        return status, "".join(capsys.readouterr())

    return run_main


def read_labels():
    return pd.read_csv("labels.csv")["label"].to_numpy()


@pytest.mark.parametrize(
    ("names", "order", "options"),
    [
        (["latitude", "longitude"], [0, 1], ""),
        (["Lon", "Lat"], [1, 0], ""),
        (["north", "east"], [0, 1], "--metric haversine"),
    ],
)
def test_a_group_on_the_antimeridian_stays_whole(cluster_values, names, order, options):
    status, output = cluster_values(DEGREES[:, order], names, f"{options} --outlier-fraction 0")
    assert status == 0 and f"on the sphere, with {names[order[0]]} as latitude" in output
    assert adjusted_rand_score(TRUE_LABELS, read_labels()) == 1


@pytest.mark.parametrize("options", ["--metric euclidean", "--standardize", "--threshold 1e9"])
def test_options_in_the_columns_units_keep_the_plane(cluster_values, options):
    status, output = cluster_values(DEGREES, ["lat", "lon"], options)
    assert status == 0 and "sphere" not in output and "haversine" not in output


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("decimalLongitude,decimalLatitude\n1.5,2\n3.5,4", True),
        ("Latitude (°),pickup_lng\n1.5,2\n3.5,4", True),
        ("latency,longevity\n1.5,2\n3.5,4", False),
        ("lat,depth\n1.5,2\n3.5,4", False),
        ("lat,lon,depth\n1.5,2,7\n3.5,4,9", False),
        ("lat,lon\n5411932.5,402117\n5411935.5,402119", False),
    ],
)
def test_geographic_columns_are_recognised(tmp_path, content, expected):
    (tmp_path / "input.csv").write_text(content, "utf-8")
    assert geography.is_geographic(read_table(tmp_path / "input.csv")) == expected


@pytest.mark.parametrize(
    ("values", "names", "options", "message"),
    [
        (np.vstack([DEGREES, [-999, 0]]), ["lat", "lon"], "", "Row 602, column lat holds -999"),
        (DEGREES[:, [0, 1, 0]], ["a", "b", "c"], "--metric haversine", "Choose two"),
        (DEGREES, ["a", "b"], "--metric haversine --standardize", "does not apply"),
        (DEGREES, ["a", "b"], "--min-cluster-size 0", "--min-cluster-size must"),
    ],
)
def test_invalid_input_names_its_cause(cluster_values, values, names, options, message):
    status, output = cluster_values(values, names, options)
    assert status == 1 and message in output


def test_metric_and_min_cluster_size_reach_the_estimator(cluster_values):
    rng = np.random.default_rng(0)
    X = (np.eye(4)[TRUE_LABELS] + rng.normal(0, 0.05, (600, 4))) * rng.uniform(1, 50, (600, 1))
    _, output = cluster_values(X.round(3), list("abcd"), "--metric cosine --min-cluster-size 30")
    model = PersistenceClustering(metric="cosine", min_cluster_size=30, random_state=0)
    np.testing.assert_array_equal(read_labels(), model.fit_predict(X.round(3)))
    assert "metric cosine, min-cluster-size 30" in output


def test_the_report_has_a_map_and_the_runner_up_counts(cluster_values, tmp_path):
    cluster_values(DEGREES, ["lat", "lon"], "--report report.html")
    body = (tmp_path / "report.html").read_text("utf-8").rpartition("<body>")[2]
    assert '"name":"coastlines"' in body
    model = PersistenceClustering(metric="haversine", random_state=0).fit(np.radians(DEGREES))
    scores = model.cluster_count_scores_
    runner_up = max(scores.keys() - {3}, key=scores.get)
    assert "<td>3 (found)</td>" in body
    assert f"<td>{runner_up}</td><td>{scores[runner_up]:.3g}</td>" in body
    median_longitudes = re.findall(r"%</td><td>[-.\d]+</td><td>([-.\d]+)</td>", body)[:3]
    np.testing.assert_allclose(
        sorted(abs(float(x)) for x in median_longitudes), [30, 70, 180], atol=1
    )
