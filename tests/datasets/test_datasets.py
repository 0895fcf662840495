import hashlib

import numpy as np
import pooch
import pytest
from scipy.spatial.distance import pdist

from tdalab import datasets
from tdalab.datasets import real
from tdalab.diagrams import compute_graph_diagram

GENERATORS = [datasets.three_curves, datasets.fourteen_segments, datasets.noisy_circle]


@pytest.mark.parametrize("generate", GENERATORS)
def test_generators_give_the_requested_counts_and_are_reproducible(generate):
    X, labels = generate(300, 40, 1)
    assert X.shape == (340, 2)
    assert (labels[:300] >= 0).all() and (labels[300:] == -1).all()
    assert np.array_equal(X, generate(300, 40, 1)[0])
    assert not np.array_equal(X, generate(300, 40, 2)[0])
    assert generate(0, 0)[0].shape == (0, 2)


@pytest.mark.parametrize("arguments", [{"n_signal": -1}, {"n_outliers": 2.5}, {"noise": np.inf}])
def test_generators_name_an_invalid_argument(arguments):
    with pytest.raises(ValueError, match=next(iter(arguments))):
        datasets.three_curves(**arguments)


def test_each_of_the_three_curves_is_connected_and_separate_from_the_others():
    from sklearn.cluster import DBSCAN
    from sklearn.metrics import adjusted_rand_score

    X, labels = datasets.three_curves(5000, 0, 0, noise=0)
    assert adjusted_rand_score(labels, DBSCAN(0.08, min_samples=1).fit_predict(X)) == 1


def test_segments_are_straight_and_sampled_by_length():
    X, labels = datasets.fourteen_segments(50_000, 0, 0, noise=0)
    for label in range(14):
        assert np.linalg.eigvalsh(np.cov(X[labels == label].T))[0] < 1e-12
    side = 2 * np.sin(np.pi / 7)
    assert (labels >= 7).mean() == pytest.approx(side / (1 + side), abs=0.01)


def test_noise_is_the_radial_standard_deviation():
    X, _ = datasets.noisy_circle(20_000, 0, 0, noise=0.03)
    assert np.linalg.norm(X, axis=1).std() == pytest.approx(0.03, rel=0.05)


def test_fleas_match_an_independent_copy(outside_data):
    expected = np.loadtxt(outside_data / "flea.csv", delimiter=",", skiprows=1, usecols=range(6))
    assert np.array_equal(datasets.fleas()[0], expected)


def test_fiji_earthquakes_lie_around_fiji():
    X = datasets.fiji_earthquakes(depth=True)
    assert X.mean(axis=0) == pytest.approx([179.46, -20.64, 311.37], abs=0.01)
    assert np.array_equal(datasets.fiji_earthquakes(), X[:, :2])


def test_sea_temperatures_are_monthly_with_an_annual_cycle():
    years, temperatures = datasets.load_sea_temperatures()
    assert years == pytest.approx(1950 + np.arange(61 * 12) / 12, abs=1e-9)
    assert np.abs(np.fft.rfft(temperatures - temperatures.mean())).argmax() == 61
    assert int(years[temperatures.argmax()]) == 1998  # The strongest El Niño of the period.


def test_creatures_are_spheres_with_the_limb_count_of_their_kind():
    meshes, labels = datasets.generate_creatures(9, random_state=1)
    for mesh, label in zip(meshes, labels, strict=True):
        radii = np.linalg.norm(mesh.vertices, axis=1)
        diagrams = [compute_graph_diagram(mesh.triangles, -radii, degree) for degree in range(3)]
        assert [np.isinf(diagram).sum() for diagram in diagrams] == [1, 0, 1]
        assert np.sum(np.diff(diagrams[0]) > 0.8) == (5, 4, 5)[label]


def test_creatures_are_reproducible_and_differ_in_pose():
    meshes, again = (datasets.generate_creatures(4, random_state=2)[0] for _ in range(2))
    assert np.array_equal(meshes[3].vertices, again[3].vertices)
    diameters = [pdist(mesh.vertices).max() for mesh in meshes[::3]]
    assert diameters[0] != pytest.approx(diameters[1], rel=1e-3)
    with pytest.raises(ValueError, match="n must"):
        datasets.generate_creatures(0)


def test_earthquakes_come_from_the_data_directory(outside_data):
    content = (outside_data / real.EARTHQUAKES_FILE).read_bytes()
    assert hashlib.sha256(content).hexdigest() == real.EARTHQUAKES_SHA256
    X = datasets.earthquakes()
    assert X.shape == (12790, 2)
    assert np.abs(X[:, 1]).max() <= 90 < np.abs(X[:, 0]).max()


@pytest.fixture
def responses(monkeypatch, tmp_path):
    """Mock the downloader, and return its queue of responses, one per request."""
    queue = []

    def download(url, path, _pooch):
        if isinstance(response := queue.pop(0), Exception):
            raise response
        (tmp_path / path).write_bytes(response)

    monkeypatch.delenv("TDALAB_DATA", raising=False)
    monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / name)
    monkeypatch.setattr(pooch.core, "choose_downloader", lambda *args, **options: download)
    return queue


def test_earthquakes_are_downloaded_once(responses, monkeypatch):
    responses.append(b"1 2\n3 4\n")
    monkeypatch.setattr(real, "EARTHQUAKES_SHA256", hashlib.sha256(responses[0]).hexdigest())
    with pytest.raises(OSError, match="download=True"):
        datasets.earthquakes(download=False)
    for download in (True, True, False):
        assert datasets.earthquakes(download=download).tolist() == [[2, 1], [4, 3]]


@pytest.mark.parametrize("response", [ConnectionError("offline"), b"<p>Sign in to the wifi</p>"])
def test_a_failed_download_raises_with_a_hint(responses, response):
    responses.append(response)
    with pytest.raises(OSError, match=r"TDALAB_DATA.*fiji_earthquakes"):
        datasets.earthquakes()
