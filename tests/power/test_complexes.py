import gudhi
import numpy as np
import pytest
from scipy.optimize import minimize

import tdalab as td
from tdalab.power import cech_complex, rips_complex
from tests.power.oracles import evaluate_piece, make_random_function


def get_triangle_times(tree):
    return {tuple(simplex): time for simplex, time in tree.get_simplices() if len(simplex) == 3}


def solve_common_time(f, simplex):
    start = f.centers[list(simplex)].mean(axis=0)
    return minimize(
        lambda z: z[-1],
        np.append(start, max(evaluate_piece(f, i, start) for i in simplex)),
        method="SLSQP",
        constraints={
            "type": "ineq",
            "fun": lambda z: [z[-1] - evaluate_piece(f, i, z[:-1]) for i in simplex],
        },
        options={"ftol": 1e-12, "maxiter": 500},
    ).fun


@pytest.mark.parametrize("n_dims", [1, 2, 4])
def test_cech_times_match_a_general_optimiser(n_dims):
    f = make_random_function(np.random.default_rng(n_dims), 6, n_dims)
    times = get_triangle_times(cech_complex(f))
    assert len(times) == 20
    for simplex, time in times.items():
        assert time == pytest.approx(solve_common_time(f, simplex), rel=1e-6, abs=1e-6)


def test_the_loops_of_balls_are_those_of_the_weighted_alpha_complex():
    rng = np.random.default_rng(0)
    centers, weights = rng.normal(size=(30, 2)), rng.uniform(0, 0.05, 30)
    cech = cech_complex(td.PowerFunction(centers, weights))
    alpha = gudhi.AlphaComplex(points=centers, weights=-weights).create_simplex_tree()
    diagrams = []
    for tree in (cech, alpha):
        tree.compute_persistence()
        diagrams.append(tree.persistence_intervals_in_dimension(1))
    assert len(diagrams[1]) > 3
    assert td.bottleneck(*diagrams) < 1e-9


@pytest.mark.parametrize("seed", range(5))
def test_proposition_2_interleaves_rips_and_cech(seed):
    f = make_random_function(np.random.default_rng(seed), 14, 2, anisotropy=1.5)
    f = td.PowerFunction(f.centers, np.abs(f.weights) / 100, f.covariances)
    eigenvalues = np.linalg.eigvalsh(f.covariances)
    factor = eigenvalues.min() / eigenvalues.max() * 3 / 4
    rips, cech = get_triangle_times(rips_complex(f)), get_triangle_times(cech_complex(f))
    ratios = np.array([rips[simplex] / cech[simplex] for simplex in rips])
    assert factor <= ratios.min() < 0.99
    assert ratios.max() <= 1


@pytest.mark.parametrize("seed", range(5))
def test_theorem_3_bounds_the_diagrams_by_the_functions(seed):
    rng = np.random.default_rng(seed)
    f, shifts = make_random_function(rng, 16, 2, 3, 3), rng.uniform(-0.2, 0.2, 16)
    trees = [
        cech_complex(td.PowerFunction(f.centers, f.weights + s, f.covariances)) for s in (0, shifts)
    ]
    first, second = (tree.persistence() for tree in trees)
    distances = [td.bottleneck(first, second, degree=degree) for degree in (0, 1)]
    assert 0 < max(distances) <= np.abs(shifts).max() + 1e-9


def test_a_few_ellipses_find_the_loop_of_a_noisy_circle():
    X = td.datasets.noisy_circle(300, 60, random_state=0)[0]
    fit = td.fit_plm(X, 20, 20, 300, random_state=0, min_eigenvalue=0.01)
    tree = cech_complex(fit.function)
    tree.compute_persistence()
    loops = tree.persistence_intervals_in_dimension(1)
    ((birth, death),) = loops[loops[:, 1] - loops[:, 0] > 5]
    assert birth < fit.level + 3
    assert death == pytest.approx(fit.function([[0, 0]])[0], rel=0.2)


@pytest.mark.parametrize("build", [rips_complex, cech_complex])
@pytest.mark.parametrize("level", [-5, 2])
def test_max_level_keeps_exactly_the_earlier_simplices(build, level):
    f = make_random_function(np.random.default_rng(0), 10, 2)
    full, truncated = build(f), build(f, max_level=level)
    expected = {tuple(s) for s, time in full.get_simplices() if time <= level}
    assert {tuple(s) for s, _ in truncated.get_simplices()} == expected
