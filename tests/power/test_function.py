import itertools

import numpy as np
import pytest

from tdalab import PowerFunction
from tests.power.oracles import compute_dual_meeting_time, evaluate_piece, make_random_function


@pytest.mark.parametrize(
    ("n_pieces", "n_dims", "balls"), [(1, 1, False), (7, 3, False), (7, 30, False), (400, 2, True)]
)
def test_values_and_cells_follow_the_definition(n_pieces, n_dims, balls):
    rng = np.random.default_rng(n_dims)
    f, X = make_random_function(rng, n_pieces, n_dims, balls=balls), rng.normal(size=(20, n_dims))
    table = np.array([[evaluate_piece(f, i, x) for i in range(n_pieces)] for x in X])
    np.testing.assert_allclose(f(X), table.min(axis=1))
    np.testing.assert_array_equal(f.cells(X), table.argmin(axis=1))


def test_values_do_not_depend_on_the_batch():
    rng = np.random.default_rng(0)
    f, X = make_random_function(rng, 40, 3), rng.normal(size=(300_000, 3))
    np.testing.assert_array_equal(f(X)[::997], f(X[::997]))


@pytest.mark.parametrize("balls", [False, True])
@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
@pytest.mark.parametrize("n_dims", range(1, 9))
def test_merge_times_match_the_dual_problem(n_dims, scale, balls):
    f = make_random_function(np.random.default_rng(n_dims), 7, n_dims, scale, 100, balls)
    expected = [[compute_dual_meeting_time(f, i, j) for j in range(7)] for i in range(7)]
    np.testing.assert_allclose(f.merge_matrix(), expected, rtol=1e-10, atol=1e-12 * scale**2)


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_merge_times_ignore_a_common_change_of_units(scale):
    f = make_random_function(np.random.default_rng(0), 10, 4, anisotropy=1e3)
    scaled = PowerFunction(scale * f.centers, f.weights, scale**2 * f.covariances)
    np.testing.assert_allclose(scaled.merge_matrix(), f.merge_matrix(), rtol=1e-8)


@pytest.mark.parametrize("balls", [False, True])
def test_the_touching_point_lies_on_both_pieces_and_solves_equation_two(balls):
    f = make_random_function(np.random.default_rng(3), 10, 3, balls=balls)
    meetings = {pair: f.meeting(*pair) for pair in itertools.permutations(range(10), 2)}
    assert {meeting.nested for meeting in meetings.values()} == {False, True}
    for (i, j), meeting in meetings.items():
        values = [evaluate_piece(f, i, meeting.point), evaluate_piece(f, j, meeting.point)]
        assert meeting.time == pytest.approx(compute_dual_meeting_time(f, i, j))
        assert max(values) == pytest.approx(meeting.time)
        if not meeting.nested:
            assert min(values) == pytest.approx(meeting.time)
            assert meeting.equation(meeting.root) == pytest.approx(meeting.gap)


@pytest.mark.parametrize(
    ("f", "time", "point"),
    [
        (PowerFunction([0, 1], [0, 9]), 9, [1]),
        (PowerFunction([[1, 1], [1, 1]], [2, 2], [np.diag([4, 1]), np.eye(2)]), 2, [1, 1]),
        (PowerFunction([[0, 0], [6, 0]], [0, 0], [np.diag([4, 1]), np.eye(2)]), 4, [4, 0]),
    ],
    ids=["nested", "concentric", "apart"],
)
def test_closed_forms(f, time, point):
    assert f.merge_matrix()[0, 1] == pytest.approx(time)
    np.testing.assert_allclose(f.meeting(0, 1).point, point, atol=1e-12)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[0, 0]], [0, 1]), r"weights must have shape \(1,\)"),
        (([0, 1], [0, np.nan]), r"weights\[1\] holds NaN"),
        (([[0, 0]], [0], np.eye(2)), r"covariances must have shape \(1, 2, 2\)"),
        (([[0, 0]] * 2, [0, 0], [np.eye(2), np.ones((2, 2))]), r"covariances\[1\] is not positive"),
        (([[0, 0]], [0], [[[2, 1], [0, 2]]]), r"covariances\[0\] is not symmetric"),
    ],
)
def test_invalid_pieces_are_rejected(arguments, message):
    with pytest.raises(ValueError, match=message):
        PowerFunction(*arguments)
