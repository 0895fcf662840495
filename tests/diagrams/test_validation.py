import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import tdalab as td
from tdalab.diagrams import as_diagram, as_diagrams, find_degrees

inf = np.inf
H0, H1 = [[0.0, 1.0], [0.0, inf]], [[2.0, 5.0], [3.0, 4.0]]
BY_DEGREE = {
    "ripser list": [np.array(H0), np.array(H1)],
    "ripser result": {"dgms": [np.array(H0), np.array(H1)], "num_edges": 3},
    "gudhi": [(1, (2.0, 5.0)), (1, (3.0, 4.0)), (0, (0.0, 1.0)), (0, (0.0, inf))],
    "giotto": np.array([[0, 1, 0], [0, inf, 0], [2, 5, 1], [3, 4, 1]]),
    "giotto batch of one": np.array([[[0, 1, 0], [0, inf, 0], [2, 5, 1], [3, 4, 1]]]),
}


@pytest.mark.parametrize("name", BY_DEGREE)
def test_other_libraries_output_is_read_once_a_degree_is_named(name):
    assert as_diagram(BY_DEGREE[name], degree=0).tolist() == H0
    assert td.wasserstein(BY_DEGREE[name], H1, degree=1) == 0
    with pytest.raises(ValueError, match="degree"):
        td.wasserstein(BY_DEGREE[name], H1)


def test_giotto_padding_costs_nothing():
    padded = np.array([[[0, 4, 1], [2, 2, 1], [0, 9, 0]], [[0, 5, 1], [0, 0, 1], [0, 0, 0]]])
    assert td.pairwise_distances(padded, degree=1).tolist() == [[0, 1], [1, 0]]
    assert td.barycenter(padded, degree=1).points.tolist() == [[0, 4.5]]


@pytest.mark.parametrize(
    "convert",
    [
        tuple,
        pd.DataFrame,
        np.asfortranarray,
        lambda d: np.array(d, np.uint8),
        lambda d: np.array(d, np.float32),
        lambda d: np.array(d, object),
        lambda d: np.broadcast_to(np.array(d, float), (2, 2)),
    ],
)
def test_every_container_gives_the_same_distance(convert):
    assert td.wasserstein(convert([(1, 5), (2, 9)]), convert([(3, 5), (2, 8)])) == 5**0.5


def test_tensors_are_read():
    torch = pytest.importorskip("torch")
    tensor = torch.tensor(H1, dtype=torch.bfloat16, requires_grad=True)
    assert as_diagram(tensor).tolist() == H1
    assert len(as_diagrams(torch.stack([tensor] * 3))) == 3


@pytest.mark.parametrize("empty", [[], [[]], (), np.empty((0, 2)), np.empty((0, 3)), np.array([])])
def test_every_form_of_empty_diagram(empty):
    assert td.bottleneck(empty, [(7, 8)]) == 0.5
    assert td.wasserstein([(7, 8)], empty) == pytest.approx(0.5**0.5)


@pytest.mark.parametrize(
    ("invalid", "message"),
    [
        (np.array([(0.0, 1), (5, 1)]), r"Row 1 of b, \(5.0, 1.0\), dies before"),
        (np.array([(0, 1), (0, 2), (np.nan, 1)]), "Row 2 of b.*NaN"),
        (np.ma.masked_equal([(0, 1), (0, 9)], 9), "Row 1 of b.*NaN"),
        (np.array([(0, 1e308)]), "Row 0 of b.*Write inf"),
        ([(0, 1, 0.5)], "row 0 is no homology degree"),
        ([(0, 1), (2,)], "rows of b differ in length"),
        ([("a", "b")], "b must hold numbers"),
        ([(0, 1j)], "split b into real"),
        ([0, 1], r"b must have shape \(n, 2\)"),
        (None, r"b must have shape \(n, 2\)"),
    ],
)
def test_bad_input_names_the_argument_and_the_row(invalid, message):
    with pytest.raises(ValueError, match=message):
        td.wasserstein([], invalid)


def test_errors_give_the_original_row_index():
    with pytest.raises(ValueError, match=r"Row 2 of diagrams\[1\]"):
        td.barycenter([[(0, 1, 1)], [(0, 1, 0), (0, 1, 1), (3, 2, 1)]], degree=1)


def test_one_diagram_is_not_mistaken_for_a_collection():
    with pytest.raises(ValueError, match="list of diagrams"):
        td.barycenter(np.array(H1))


def test_distances_and_means_load_no_heavy_library():
    script = (
        "import sys, tdalab as td; td.wasserstein, td.barycenter, td.pairwise_distances;"
        "print([name for name in ('sklearn', 'gudhi', 'torch', 'plotly') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


R_TABLES = [(0, 0, 255), (1, 10, 50)], [(0, 0, 255), (1, 10, 90)]


@pytest.mark.parametrize("columns", [["dimension", "Birth", "Death"], ["dim", "birth", "death"]])
@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame,
        lambda frame: frame.iloc[:, ::-1].assign(note="text"),
        lambda frame: frame.to_records(index=False),
        lambda frame: frame.to_dict("list"),
    ],
)
def test_tables_are_read_by_column_name(columns, convert):
    a, b = (convert(pd.DataFrame(table, columns=columns)) for table in R_TABLES)
    assert td.wasserstein(a, b, degree=1) == 40
    assert find_degrees(a) == [0, 1]


def test_column_names_override_their_order():
    assert as_diagram(pd.DataFrame({"Death": [3], "Birth": [1]})).tolist() == [[1, 3]]
    with pytest.raises(ValueError, match="named 'degree'"):
        as_diagram(pd.DataFrame({"H": [0, 1], "birth": [0, 1], "death": [2, 3]}))


def test_unnamed_columns_are_read_only_if_one_order_is_possible():
    assert as_diagram([(0, 0, 2.5), (1, 1, 2)], degree=1).tolist() == [[1, 2]]
    assert as_diagram([(0, 0, inf), (1, 1, 2)], degree=1).tolist() == [[1, 2]]
    assert as_diagram([(0, 0, 9), (1, 0, 2)], degree=1).tolist() == [[0, 2]]
    with pytest.raises(ValueError, match="can be read both"):
        td.wasserstein(*R_TABLES, degree=1)


@pytest.mark.parametrize("name", BY_DEGREE)
def test_find_degrees(name):
    assert find_degrees(BY_DEGREE[name]) == [0, 1]
    assert find_degrees(H1) is None


def test_as_diagram_returns_a_copy():
    diagram = np.array(H1)
    assert not np.shares_memory(as_diagram(diagram), diagram)
