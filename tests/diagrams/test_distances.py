import json
import signal
import threading
import tracemalloc
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

import tdalab as td
from tdalab._kernels.matching import SINGLE_PAIR, multiscale, solve_pairs, solver, stack_diagrams
from tdalab._utils import parallel
from tests.diagrams.oracles import (
    PAIR_SAMPLERS,
    compute_edge_lengths,
    sample_equal_births,
    sample_near_diagonal,
    sample_uniform,
    solve_by_assignment,
    solve_by_brute_force,
)

inf = np.inf
METRICS = [(2, 2), (1, inf), (1, 2), (2, 1), (3.5, 1.7), (20, 2), (inf, inf), (inf, 2)]
points = st.tuples(st.integers(-12, 12), st.integers(0, 12)).map(lambda p: (p[0] / 4, sum(p) / 4))
diagrams = st.lists(points, max_size=3)
metrics = st.sampled_from(METRICS)


@pytest.mark.parametrize(
    ("a", "b", "order", "ground", "expected"),
    [
        ([(1, 5)] * 3, [(1, 5)], inf, inf, 2),
        ([(1, 5)] * 3, [(1, 5)], 2, 2, 4),
        ([(0.3, 2.9)], [(0.3, 2.9)], 2, 2, 0),
        ([(1, inf), (2, 4)], [(2, 4)], 2, 2, inf),
        ([(1, inf), (2, 4)], [(4, inf), (2, 4)], 2, 2, 3),
        ([(1, inf), (2, 4)], [(4, inf), (2, 4)], inf, inf, 3),
        ([(1, inf)], [(-inf, 1)], 2, 2, inf),
        (
            [(-inf, inf), (inf, inf), (-inf, 3), (-inf, 9)],
            [(-inf, 8), (-inf, 1), (-inf, inf)],
            1,
            2,
            3,
        ),
        ([(2, 2), (1, 4), (6, 6)], [(1, 4)], 2, 2, 0),
        ([(2, 2), (1, 4), (6, 6)], [(1, 4)], inf, inf, 0),
        ([(0, 1e9), (1, 2), (3, 4)], [(0, 1e9), (10, 11), (20, 21)], 2, 2, 2**0.5),
        ([(0, 1e9), (1, 1e9), (1, 3)], [(1, 1e9), (0, 1e9), (1, 4)], 100, 2, 1),
        ([(0, 4), (10, 12)], [(1, 5)], 1, inf, 2),
        ([(0, 4), (10, 12)], [(1, 5)], 1, 2, 2 * 2**0.5),
        ([(0, 4), (10, 12)], [(1, 5)], 2, 2, 2),
        ([(0, 4), (10, 12)], [(1, 5)], 2, inf, 2**0.5),
    ],
)
def test_known_values(a, b, order, ground, expected):
    expected = pytest.approx(expected, rel=1e-14, abs=0)
    assert td.wasserstein(a, b, order, ground) == expected
    assert td.match(b, a, order, ground).distance == expected
    assert td.pairwise_distances([a, b], order=order, ground=ground)[0, 1] == expected


@pytest.mark.parametrize("metric", METRICS)
@given(diagrams, diagrams)
def test_equals_brute_force(metric, a, b):
    assert td.wasserstein(a, b, *metric) == pytest.approx(solve_by_brute_force(a, b, *metric))


@pytest.mark.parametrize("size", [25, 110, 520])
@pytest.mark.parametrize("family", PAIR_SAMPLERS)
def test_equals_a_dense_solver(family, size):
    a, b = PAIR_SAMPLERS[family](np.random.default_rng(size), size)
    for metric in [(2, 2)] if size > 500 else set(METRICS) - {(20, 2)}:
        expected = pytest.approx(solve_by_assignment(a, b, *metric), rel=1e-11)
        assert td.wasserstein(a, b, *metric) == expected
        assert td.wasserstein(b, a, *metric) == expected


@pytest.mark.parametrize("family", PAIR_SAMPLERS)
def test_equals_gudhi(family):
    from gudhi import hera

    a, b = PAIR_SAMPLERS[family](np.random.default_rng(0), 150)
    assert td.bottleneck(a, b) == pytest.approx(hera.bottleneck_distance(a, b, delta=0))


@given(diagrams, diagrams, diagrams, metrics)
def test_metric_axioms(a, b, c, metric):
    ab, bc, ac = (td.wasserstein(*pair, *metric) for pair in [(a, b), (b, c), (a, c)])
    assert ab == pytest.approx(td.wasserstein(b, a, *metric))
    assert ac <= ab + bc + 1e-12
    assert td.wasserstein(a, a[::-1], *metric) == 0


@pytest.mark.parametrize(("scale", "shift"), [(1e-200, 0), (1e140, 0), (1, 1e8), (3, -50)])
@pytest.mark.parametrize("metric", METRICS)
def test_scale_and_translation_invariance(scale, shift, metric):
    a, b = PAIR_SAMPLERS["uniform"](np.random.default_rng(0), 140)
    transformed = td.wasserstein(scale * a + shift, scale * b + shift, *metric)
    assert transformed / scale == pytest.approx(td.wasserstein(a, b, *metric), rel=1e-6)


@pytest.mark.parametrize("size", [30, 700])
def test_small_bars_count_among_many_huge_ones(size):
    rng = np.random.default_rng(0)
    a, b = sample_near_diagonal(rng, size), sample_near_diagonal(rng, size)
    huge = [rng.integers(0, 50, (9, 2)) / 64 + np.r_[0, 2.0**33] for _ in range(2)]
    expected = np.hypot(
        td.wasserstein(a, b), solve_by_assignment(*(h + np.r_[0, 99 - 2.0**33] for h in huge))
    )
    assert td.wasserstein(np.r_[a, huge[0]], np.r_[huge[1], b]) == pytest.approx(
        expected, rel=1e-10
    )
    assert td.wasserstein(np.r_[a, huge[0]], rng.permutation(np.r_[a, huge[0]])) == 0


@pytest.mark.parametrize("metric", METRICS)
def test_the_matching_uses_every_row_once_and_attains_the_distance(metric):
    a, b = PAIR_SAMPLERS["grey levels"](np.random.default_rng(1), 60)
    a, b = np.r_[[(3, 3), (1, inf)], a], np.r_[b, [(5, inf), (0, 0)]]
    result = td.match(a, b, *metric)
    for rows, diagram in zip(result.pairs.T, (a, b), strict=True):
        assert sorted(rows[rows >= 0]) == list(range(len(diagram)))
    a, b = np.minimum(a, 999), np.minimum(b, 999)
    edge_vectors = [
        (a[i] if i >= 0 else b[j].mean()) - (b[j] if j >= 0 else a[i].mean())
        for i, j in result.pairs
    ]
    assert result.lengths == pytest.approx(np.linalg.norm(edge_vectors, metric[1], axis=1))
    assert result.distance == pytest.approx(np.linalg.norm(result.lengths, metric[0]))


def test_unmatched_infinite_points_leave_the_finite_matching_intact():
    result = td.match([(0, inf), (0, 4)], [(0, 5)])
    assert (result.distance, result.pairs.tolist()) == (inf, [[0, -1], [1, 0]])
    assert result.lengths.tolist() == [inf, 1]


@pytest.mark.parametrize("size", [40, 600])
@pytest.mark.parametrize("spread", [1e-3, 1, 1e12])
def test_any_warm_start_reaches_the_optimum(size, spread):
    rng = np.random.default_rng(0)
    a, b = sample_uniform(rng, size), sample_uniform(rng, size)
    result = solve_pairs(
        *stack_diagrams([a, b]), SINGLE_PAIR, duals=rng.normal(0, spread, 2 * size)
    )
    assert result.distances[0] == pytest.approx(td.wasserstein(a, b), rel=1e-11)


def test_a_full_candidate_buffer_changes_no_result(monkeypatch):
    a, b = PAIR_SAMPLERS["uniform"](np.random.default_rng(0), 1100)
    expected = td.wasserstein(a, b)
    monkeypatch.setattr(multiscale, "_MAX_CANDIDATE_EDGES", 500)
    assert td.wasserstein(a, b) == pytest.approx(expected, rel=1e-12)


def test_large_diagrams_need_no_matrix():
    rng = np.random.default_rng(0)
    a, b = sample_near_diagonal(rng, 19_000), sample_near_diagonal(rng, 19_000)
    td.wasserstein(a[:50], b[:50])
    tracemalloc.start()
    td.wasserstein(a, b)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 150e6


@pytest.mark.parametrize("order", [2, inf])
def test_an_interrupt_stops_the_solver_before_it_finishes(order, monkeypatch):
    a, b = PAIR_SAMPLERS["far apart"](np.random.default_rng(0), 60_000)
    td.wasserstein(a[:50], b[:50], order)
    tokens = []

    def poll_and_interrupt(future, token):
        tokens.append(token)
        threading.Timer(0.05, signal.raise_signal, [signal.SIGINT]).start()
        return poll_progress(future, token)

    poll_progress = parallel._poll_progress
    monkeypatch.setattr(parallel, "_poll_progress", poll_and_interrupt)
    with pytest.raises(KeyboardInterrupt):
        td.wasserstein(a, b, order)
    assert tokens[0][parallel.PERCENT_DONE] < 50
    assert td.wasserstein([(0, 4)], [(0, 5)], order) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [({"order": 0.5}, "order"), ({"ground": np.nan}, "ground"), ({"order": 101}, "order=inf")],
)
def test_bad_metrics_raise(options, message):
    with pytest.raises(ValueError, match=message):
        td.wasserstein([], [], **options)


def load_peer_cases(directory, *functions):
    text = (directory / "diagrams" / "peer_cases.json").read_text()
    text = text.replace('"inf"', "Infinity").replace('"-inf"', "-Infinity")
    return [case for case in json.loads(text)["cases"] if case["function"] in functions]


def test_distances_from_the_test_suites_of_peers(outside_data):
    for case in load_peer_cases(outside_data, "wasserstein", "bottleneck"):
        a, b, metric = case["a"], case["b"], (case.get("order", inf), case.get("internal_p", inf))
        if "expected_error" in case or any(len(p) and p[0] > p[1] for p in a):
            with pytest.raises(ValueError, match=" a"):
                td.wasserstein(a, b)
            continue
        if case["infinite_points"] == "drop":
            a, b = ([p for p in diagram if inf not in p] for diagram in (a, b))
        result = td.match(a, b, *metric)
        if "expected" in case:
            assert result.distance == pytest.approx(case["expected"], rel=case["rtol"] or 1e-12)
        if case.get("expected_matching") is not None:
            assert sorted(result.pairs.tolist()) == sorted(case["expected_matching"])


def test_essential_costs_and_means_from_the_test_suites_of_peers(outside_data):
    for case in load_peer_cases(outside_data, "wasserstein_essential_part_only"):
        a, b = ([p for p in case[side] if np.isinf(p).any()] for side in "ab")
        assert td.wasserstein(a, b, case["order"]) == case["expected"]
    for case in load_peer_cases(outside_data, "barycenter"):
        if case["diagrams"]:
            mean = td.barycenter(case["diagrams"], method="munkres", init=case["init"])
            assert td.bottleneck(mean.points, case["expected"]) < case["atol"]


def compute_exact_distance(a, b, order, ground):
    """Solve the assignment problem with costs capped at the bottleneck matching's total."""
    lengths = compute_edge_lengths(a, b, ground)
    bottleneck = solve_by_assignment(a, b, inf, ground)
    ratios = np.minimum(lengths / bottleneck, (2 * len(lengths)) ** (1 / order))
    return bottleneck * np.linalg.norm(ratios[linear_sum_assignment(ratios**order)], order)


def test_order_100_on_uniform_diagrams():
    rng = np.random.default_rng(113)
    a, b = sample_uniform(rng, 257), sample_uniform(rng, 257)
    assert td.wasserstein(a, b, 100, inf) == pytest.approx(0.0747948123, abs=1e-10)
    assert td.wasserstein(b, a, 100, inf) == pytest.approx(0.0747948123, abs=1e-10)


@pytest.mark.parametrize("size", [20, 200])
@pytest.mark.parametrize("family", PAIR_SAMPLERS)
def test_high_orders_are_exact(family, size):
    a, b = PAIR_SAMPLERS[family](np.random.default_rng(size), size)
    for metric in [(8, 2), (16, inf), (40, 1), (100, 2), (100, inf)]:
        expected = pytest.approx(compute_exact_distance(a, b, *metric), rel=1e-11)
        assert td.wasserstein(a, b, *metric) == expected
        assert td.wasserstein(b, a, *metric) == expected


@pytest.mark.parametrize("death", [1e9, 3.4e38, 1e150])
@pytest.mark.parametrize("size", [10, 300])
@pytest.mark.parametrize("sample", [sample_uniform, sample_equal_births])
def test_shared_huge_bars_change_no_distance(sample, size, death):
    rng = np.random.default_rng(size)
    a, b = sample(rng, size), sample(rng, size)
    huge = np.column_stack([sample(rng, 5)[:, 0], np.full(5, death)])
    for metric in [(1, 2), (2, 2), (10, 2), (10, inf), (100, 1), (inf, 2), (inf, inf)]:
        distance = td.wasserstein(np.r_[a, huge], np.r_[huge[::-1], b], *metric)
        assert distance == pytest.approx(td.wasserstein(a, b, *metric), rel=1e-11)


DEATH_SAMPLERS = [
    lambda rng, n: rng.gamma(3, size=n),
    lambda rng, n: rng.lognormal(0, 2, n),
    lambda rng, n: rng.integers(1, 9, n),
    lambda rng, n: rng.choice(rng.lognormal(0, 1.5, 4), n) * (1 + rng.random(n) / 100),
    lambda rng, n: 5 + rng.random(n),
]


@pytest.mark.parametrize("metric", [(1, 1), (1, inf), (2, 2), (3.5, 1.7), (inf, inf), (inf, 2)])
@pytest.mark.parametrize("has_equal_births", [True, False])
def test_collinear_diagrams_equal_a_dense_solver(metric, has_equal_births):
    rng = np.random.default_rng(0)
    for samplers in product(DEATH_SAMPLERS, repeat=2):
        sizes = rng.permutation([rng.integers(0, 70), rng.integers(64, 100)])
        deaths = [sample(rng, n) for sample, n in zip(samplers, sizes, strict=True)]
        a, b = (np.column_stack([np.zeros(len(d)), d]) + 3 for d in deaths)
        if not has_equal_births:
            a, b = -a[:, ::-1], -b[:, ::-1]
        result, expected = td.match(a, b, *metric), solve_by_assignment(a, b, *metric)
        assert result.distance == pytest.approx(expected, rel=1e-11)
        lengths = compute_edge_lengths(a, b, metric[1])[*result.pairs.T] if len(a) * len(b) else []
        assert len(lengths) == 0 or result.lengths == pytest.approx(lengths)


@pytest.mark.parametrize("order", [1, 2, inf])
def test_large_collinear_diagrams_equal_the_general_solver(order, monkeypatch):
    rng = np.random.default_rng(1)
    diagrams = [scale * sample_equal_births(rng, n) for scale, n in [(1, 900), (1.2, 700), (3, 5)]]
    with monkeypatch.context() as patch:
        patch.setattr(solver, "_MIN_COLLINEAR_PAIR_SIZE", inf)
        expected = td.pairwise_distances(diagrams, order=order)
    monkeypatch.setattr(solver, "match_pairs", None)
    monkeypatch.setattr(solver, "match_bottleneck", None)
    np.testing.assert_allclose(td.pairwise_distances(diagrams, order=order), expected, rtol=1e-11)


@pytest.mark.parametrize("spread", [1e-2, 1e-5])
@pytest.mark.parametrize("metric", [(2, 2), (1, inf)])
def test_tight_clusters_equal_a_dense_solver(spread, metric):
    rng, centers = np.random.default_rng(0), np.array([(0, 1), (1, 3), (1.2, 2.9)])
    a, b = (rng.normal(centers[rng.integers(0, 3, 600)], spread) for _ in range(2))
    expected = pytest.approx(solve_by_assignment(a, b, *metric), rel=1e-11)
    assert td.wasserstein(a, b, *metric) == expected
    assert td.wasserstein(b, a, *metric) == expected
