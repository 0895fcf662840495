from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from tdalab.diagrams import run_permutation_test
from tests.diagrams.oracles import sample_uniform, solve_by_assignment


def sample_diagrams(rng, count, scale=1):
    return [scale * sample_uniform(rng, rng.integers(2, 6)) for _ in range(count)]


def test_the_statistic_equals_anova_for_diagrams_of_one_long_bar():
    a, b = np.random.default_rng(0).normal([[100], [101]], 1, (2, 12))
    groups = [[(0, death)] for death in a[:7]], [[(0, death)] for death in b]
    result, expected = run_permutation_test(*groups, 0), stats.f_oneway(a[:7], b)
    assert result.statistic == pytest.approx(expected.statistic)
    assert result.pvalue == pytest.approx(expected.pvalue, abs=0.02)


@pytest.mark.parametrize("sizes", [(3, 5), (4, 4)])
def test_small_groups_get_the_exact_pvalue(sizes):
    diagrams = sample_diagrams(np.random.default_rng(1), 8)
    squares = np.array([[solve_by_assignment(x, y) ** 2 for x in diagrams] for y in diagrams])
    masks = [np.isin(range(8), group) for group in combinations(range(8), sizes[0])]
    losses = [sum(squares[np.ix_(m, m)].sum() / m.sum() for m in (mask, ~mask)) for mask in masks]
    result = run_permutation_test(diagrams[: sizes[0]], diagrams[sizes[0] :])
    assert result.pvalue == pytest.approx(np.mean(np.less_equal(losses, losses[0] + 1e-12)))
    assert result.pvalue == np.mean(result.null_distribution >= result.statistic - 1e-12)


@pytest.mark.parametrize("sizes", [(10, 10), (5, 50)])
def test_pvalues_are_uniform_under_the_null(sizes):
    rng, trial_count = np.random.default_rng(2), 200
    pvalues = [
        run_permutation_test(*(sample_diagrams(rng, n) for n in sizes), rng, n_resamples=99).pvalue
        for _ in range(trial_count)
    ]
    for level in (0.05, 0.25, 0.5):
        rejection_count = np.count_nonzero(np.less_equal(pvalues, level))
        assert stats.binomtest(rejection_count, trial_count, level).pvalue > 0.005


@pytest.mark.parametrize("scale", [1e-200, 1, 1e100])
def test_a_difference_is_detected_between_unequal_groups_in_any_unit(scale):
    rng = np.random.default_rng(3)
    a, b = sample_diagrams(rng, 8, 2 * scale), sample_diagrams(rng, 40, scale)
    assert run_permutation_test(a, b, 0, n_resamples=999).pvalue < 0.01


def test_degenerate_groups():
    identical = run_permutation_test([[]] * 3, [[]] * 3)
    assert (identical.statistic, identical.pvalue) == (0, 1)
    separated = run_permutation_test([[]] * 3, [[(0, 1)]] * 3)
    assert (separated.statistic, separated.pvalue) == (np.inf, 0.1)


def test_random_state_makes_the_result_reproducible():
    diagrams = sample_diagrams(np.random.default_rng(4), 30)
    first, second = (run_permutation_test(diagrams[:9], diagrams[9:], 7) for _ in range(2))
    assert np.array_equal(first.null_distribution, second.null_distribution)


@pytest.mark.parametrize(
    ("b", "options", "message"),
    [
        ([[]], {}, "at least 2 diagrams"),
        ([[], [(0, np.inf)]], {}, r"\[3\] have different numbers of infinite points"),
        ([[], []], {"n_resamples": 0}, "n_resamples"),
    ],
)
def test_invalid_input_raises(b, options, message):
    with pytest.raises(ValueError, match=message):
        run_permutation_test([[], []], b, **options)
