import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tdalab as td
from tests.power.oracles import evaluate_piece

FITS = [td.fit_pdtm, td.fit_plm]


@given(st.sampled_from(FITS), st.sampled_from(["greedy", "random"]), st.integers(0, 10**6))
def test_the_cost_never_increases_and_is_the_trimmed_mean(fit, init, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(60, rng.integers(1, 5))) ** 3
    c, k, sig = rng.integers(1, 12), rng.integers(1, 20), rng.integers(30, 61)
    result = fit(X, c, k, sig, seed, init=init, n_init=1)
    costs = [step.cost for step in result.history]
    assert np.all(np.diff(costs) <= 1e-7)
    assert result.cost == pytest.approx(np.sort(result.function(X))[:sig].mean())
    assert np.count_nonzero(result.labels(X) >= 0) == sig


def test_an_iteration_is_the_authors_update():
    X, k, sig = td.datasets.three_curves(150, 40, random_state=0)[0], 12, 160
    history = td.fit_plm(X, 6, k, sig, 0, init="random", n_init=1, min_eigenvalue=1e-12).history
    before, after = history[0].function, history[1].function
    table = np.array([[evaluate_piece(before, i, x) for i in range(len(before))] for x in X])
    kept = np.argsort(table.min(axis=1))[:sig]

    def compute_moments(y, covariance):
        norms = [(x - y) @ np.linalg.solve(covariance, x - y) for x in X]
        nearest = X[np.argsort(norms)[:k]]
        return nearest.mean(axis=0), np.cov(nearest.T, bias=True)

    for new, old in enumerate(np.unique(table.argmin(axis=1)[kept])):
        cell = X[kept][table.argmin(axis=1)[kept] == old]
        y = cell.mean(axis=0)
        m, C = compute_moments(y, before.covariances[old])
        covariance = C + np.cov(cell.T, bias=True) + np.outer(m - y, m - y)
        m, C = compute_moments(y, covariance)
        np.testing.assert_allclose(after.covariances[new], covariance)
        np.testing.assert_allclose(after.centers[new], m)
        weight = np.trace(np.linalg.solve(covariance, C)) + np.log(np.linalg.det(covariance))
        assert after.weights[new] == pytest.approx(weight)


def test_the_pdtm_lies_above_the_squared_dtm():
    rng = np.random.default_rng(0)
    X, query = rng.normal(size=(2, 200, 3))
    f = td.fit_pdtm(X, 15, 8, random_state=0).function
    assert np.all(f(query) >= td.dtm(X, 8, query) ** 2 - 1e-12)


@pytest.mark.parametrize(("fit", "init"), list(itertools.product(FITS, ["greedy", "random"])))
def test_units_origin_and_rotation_change_no_cell(fit, init):
    X = td.datasets.three_curves(200, 50, random_state=1)[0]
    rotation = np.array([[0.6, 0.8], [-0.8, 0.6]])
    expected = fit(X, 10, 15, 210, 0, init=init, n_init=2).labels(X)
    for Y in (1e-9 * X, 1e9 * X @ rotation, X + 1e5):
        np.testing.assert_array_equal(
            fit(Y, 10, 15, 210, 0, init=init, n_init=2).labels(Y), expected
        )


def test_eigenvalues_stay_within_their_bounds():
    X = td.datasets.three_curves(random_state=0)[0]
    f = td.fit_plm(X, 20, 15, random_state=0, min_eigenvalue=0.01, max_eigenvalue=0.02).function
    eigenvalues = np.linalg.eigvalsh(f.covariances)
    assert (eigenvalues.min(), eigenvalues.max()) == pytest.approx((0.01, 0.02))


def test_greedy_seeding_has_lower_cost_than_ten_restarts_on_curves():
    for seed in range(3):
        X = td.datasets.three_curves(random_state=seed)[0]
        greedy, restarts = (td.fit_plm(X, 30, 15, 520, seed, init=i) for i in ("greedy", "random"))
        assert greedy.cost < restarts.cost


@pytest.mark.parametrize("fit", FITS)
@pytest.mark.parametrize(
    "X",
    [[[1, 2]] * 8, [[0, 0]] * 6 + [[9, 0]] * 6, [[x, 7] for x in range(9)], np.eye(5, 30)],
    ids=["one location", "duplicates", "constant column", "wide"],
)
def test_degenerate_points_give_finite_functions(fit, X):
    f = fit(X, 3, 3, random_state=0).function
    assert np.isfinite(f(X)).all()
    assert np.isfinite(f.merge_matrix()).all()


def test_reaching_max_iter_warns_and_sets_converged():
    X = td.datasets.three_curves(random_state=0)[0]
    with pytest.warns(td.ConvergenceWarning, match="max_iter"):
        assert not td.fit_plm(X, 20, 10, random_state=0, init="random", max_iter=1).converged
