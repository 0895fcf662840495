import gudhi
import numpy as np
import pandas as pd
import pytest
from scipy import ndimage, sparse
from scipy.cluster.hierarchy import linkage
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import pdist, squareform
from sklearn import config_context

import tdalab as td
from tdalab.diagrams import (
    compute_graph_diagram,
    function_diagram,
    image_diagram,
    point_cloud_diagram,
)

ANGLES = np.arange(24) * np.pi / 12
CIRCLE = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])


def count_alive_bars(diagram, level):
    return np.count_nonzero((diagram[:, 0] <= level) & (level < diagram[:, 1]))


@pytest.mark.parametrize("columns", [1, 2, 3, 40])
def test_components_die_at_half_the_single_linkage_heights(columns):
    X = np.random.default_rng(0).normal(size=(30, columns))
    diagram = point_cloud_diagram(np.r_[X, X[:5]], degree=0)
    assert diagram[::-1, 1] == pytest.approx([*linkage(X)[:, 2] / 2, np.inf])
    assert not diagram[:, 0].any()


def test_components_of_more_points_than_a_rips_complex_allows():
    gaps = np.random.default_rng(0).uniform(1, 2, 12_000)
    line = np.append(0, gaps.cumsum())[:, None] * np.full(4, 0.5)
    assert point_cloud_diagram(line, degree=0)[:0:-1, 1] == pytest.approx(np.sort(gaps) / 2)


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-200, 0), (1e200, 0), (1, 1e7)])
def test_a_loop_dies_at_its_radius(scale, shift):
    with_constant_columns = np.c_[scale * CIRCLE + shift, np.ones((24, 3))]
    longest = point_cloud_diagram(with_constant_columns)[0]
    assert longest / scale == pytest.approx([np.sin(np.pi / 24), 1])


def test_many_columns_use_the_rips_complex():
    rotated = CIRCLE @ np.linalg.qr(np.random.default_rng(0).normal(size=(9, 2)))[0].T
    assert point_cloud_diagram(rotated)[0] == pytest.approx([np.sin(np.pi / 24), 3**0.5 / 2])


def test_degenerate_clouds():
    assert point_cloud_diagram([(1, 2)] * 4, degree=0).tolist() == [[0, np.inf]]
    assert point_cloud_diagram([(i, 2 * i) for i in range(5)]).shape == (0, 2)
    assert point_cloud_diagram(CIRCLE, degree=2).shape == (0, 2)


def test_bars_count_the_components_of_each_sublevel_set():
    image = np.random.default_rng(0).integers(0, 12, (15, 17), np.uint8)
    for values, diagram in [(image, image_diagram(image)), (image[0], function_diagram(image[0]))]:
        for level in range(12):
            count = ndimage.label(values <= level, np.ones((3,) * values.ndim))[1]
            assert count_alive_bars(diagram, level) == count


@pytest.mark.parametrize("shape", [(1, 1), (1, 5), (2, 2), (5, 1), (2, 2, 2)])
def test_thin_and_constant_images(shape):
    assert image_diagram(np.full(shape, 3)).tolist() == [[3, np.inf]]
    assert image_diagram(np.full(shape, 3), degree=1).shape == (0, 2)


@pytest.mark.parametrize(
    ("function", "values", "message"),
    [
        (point_cloud_diagram, [(0, 0), (np.nan, 1)], "Row 1 of X"),
        (point_cloud_diagram, [], "non-empty"),
        (point_cloud_diagram, np.r_[CIRCLE, [[-1.7e308, 0]]], "magnitude 1.7e"),
        (point_cloud_diagram, np.random.default_rng(0).random((3001, 4)), "limit is 3,000"),
        (function_diagram, [[1, 2]], "shape"),
        (image_diagram, np.zeros((9, 9, 3)), "colour"),
    ],
)
def test_invalid_input_raises(function, values, message):
    with pytest.raises(ValueError, match=message):
        function(values)


def test_textures_are_the_diagrams_of_their_patches():
    diagrams, labels = td.datasets.textures(30, random_state=1)
    patches, same_labels = td.datasets.texture_patches(30, random_state=1)
    assert np.array_equal(labels, same_labels)
    assert np.bincount(labels).tolist() == [10, 10, 10]
    assert 50 <= np.median([len(diagram) for diagram in diagrams]) <= 100
    for diagram, patch in zip(diagrams, patches, strict=True):
        assert np.array_equal(diagram, image_diagram(patch))
        assert diagram[0].tolist() == [patch.min(), np.inf]
    assert not np.array_equal(patches, td.datasets.texture_patches(30, random_state=2)[0])


def test_a_rotated_grid_has_one_loop_per_square_and_none_from_rounding():
    rotation = np.array([[np.cos(0.4), np.sin(0.4)], [-np.sin(0.4), np.cos(0.4)]])
    grid = np.indices((6, 6)).reshape(2, -1).T @ rotation
    np.testing.assert_allclose(point_cloud_diagram(grid), [[0.5, 0.5**0.5]] * 25)


@pytest.mark.parametrize("degree", [0, 1, 2])
@pytest.mark.parametrize("convert", [np.array, pd.DataFrame, np.ndarray.tolist, sparse.csr_array])
def test_a_distance_matrix_gives_the_rips_diagram(degree, convert):
    X = np.random.default_rng(0).normal(size=(40, 3))
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    matrix = squareform(pdist(X))
    tree = gudhi.RipsComplex(distance_matrix=matrix / 2).create_simplex_tree(degree + 1)
    tree.compute_persistence()
    expected = tree.persistence_intervals_in_dimension(degree)
    assert len(expected)
    assert td.bottleneck(point_cloud_diagram(X, degree, complex="rips"), expected) < 1e-12
    diagram = point_cloud_diagram(convert(matrix), degree, metric="precomputed")
    assert td.bottleneck(diagram, expected) < 1e-12


def test_absent_distances_never_join_points():
    matrix = squareform(pdist(np.r_[CIRCLE, CIRCLE + 9]))
    is_near = matrix < 0.6
    for X in (np.where(is_near, matrix, np.inf), sparse.coo_array(np.triu(matrix * is_near))):
        assert np.isinf(point_cloud_diagram(X, 0, "precomputed")[:, 1]).sum() == 2
        loops = point_cloud_diagram(X, 1, "precomputed")
        np.testing.assert_allclose(loops, [[np.sin(np.pi / 24), np.inf]] * 2)


def test_rounding_errors_in_a_distance_matrix_are_accepted():
    matrix = 1 - CIRCLE @ CIRCLE.T + np.random.default_rng(0).normal(0, 1e-16, (24, 24))
    assert point_cloud_diagram(matrix, 1, "precomputed")[0, 1] == pytest.approx(0.75)


def test_a_distance_matrix_is_not_read_as_coordinates_by_default():
    with pytest.raises(ValueError, match="metric='precomputed'"):
        point_cloud_diagram(1 - np.eye(3))
    assert point_cloud_diagram(1 - np.eye(3), 0, "euclidean")[1, 1] == pytest.approx(0.5**0.5)


def test_the_alpha_complex_can_be_chosen_in_four_dimensions():
    cross_polytope = np.r_[np.eye(4), -np.eye(4)]
    void = point_cloud_diagram(cross_polytope, 3, complex="alpha")
    np.testing.assert_allclose(void, [[0.5 * 3**0.5, 1]])


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        ([1, 2, 3], {}, "squareform"),
        ([(0, 1), (2, 0)], {}, r"X\[1, 0\]=2 differs from X\[0, 1\]=1"),
        ([(0, 1), (1, 1)], {}, r"X\[1, 1\]=1 is not 0"),
        ([(0, -1), (-1, 0)], {}, "negative"),
        ([(0, np.nan), (1, 0)], {}, "Row 0 of X contains nan"),
        ([(0, 1), (1, 0)], {"complex": "alpha"}, "needs coordinates"),
        ([(0, 1), (1, 0)], {"degree": 3}, "degree must be"),
        (sparse.eye_array(10**6), {}, "limit"),
    ],
)
def test_invalid_distance_matrices_raise(X, options, message):
    with pytest.raises(ValueError, match=message):
        point_cloud_diagram(X, metric="precomputed", **options)


def test_a_masked_pixel_is_a_loop_that_never_dies():
    image = np.array([[1, 1, 1], [1, np.inf, 1], [1, 1, 1]])
    assert image_diagram(image, 1).tolist() == [[1, np.inf]]
    assert image_diagram(np.ma.masked_invalid(image), 1).tolist() == [[1, np.inf]]


@pytest.mark.parametrize("shape", [(30,), (2, 9), (12, 13), (5, 6, 7)])
@pytest.mark.parametrize("fraction", [0.6, 1])
def test_masked_values_are_in_no_sublevel_set(shape, fraction):
    rng = np.random.default_rng(0)
    values = np.ma.array(rng.integers(0, 6, shape), mask=rng.random(shape) < fraction)
    diagram = function_diagram(values) if len(shape) == 1 else image_diagram(values)
    for level in range(6):
        count = ndimage.label((values <= level).filled(False), np.ones((3,) * len(shape)))[1]
        assert count_alive_bars(diagram, level) == count


def test_global_scikit_learn_settings_change_no_diagram():
    X = np.random.default_rng(0).random((30, 4))
    expected = point_cloud_diagram(X), image_diagram(X), function_diagram(X[:, 0])
    with config_context(transform_output="pandas"):
        results = point_cloud_diagram(X), image_diagram(X), function_diagram(X[:, 0])
    assert all(map(np.array_equal, results, expected))


@pytest.mark.parametrize("seed", range(3))
def test_graph_bars_count_the_components_and_cycles_of_each_sublevel_set(seed):
    rng = np.random.default_rng(seed)
    edges, values = rng.integers(0, 30, (60, 2)), np.append(rng.integers(0, 8, 29), np.inf)
    components, loops = (compute_graph_diagram(edges, values, degree) for degree in (0, 1))
    adjacency = np.zeros((30, 30), bool)
    adjacency[*edges.T] = adjacency[*edges.T[::-1]] = True
    for level in range(8):
        subgraph = np.triu(adjacency[np.ix_(values <= level, values <= level)], 1)
        count = connected_components(subgraph, directed=False)[0]
        assert count_alive_bars(components, level) == count
        assert count_alive_bars(loops, level) == subgraph.sum() - len(subgraph) + count


@pytest.mark.parametrize("width", [2, 3, 4])
def test_the_components_of_a_mesh_equal_gudhis(width):
    rng = np.random.default_rng(width)
    simplices, values = rng.integers(0, 200, (150 // width, width)), rng.integers(0, 20, 200)
    tree = gudhi.SimplexTree()
    for simplex in [*simplices, *np.arange(200)[:, None]]:
        tree.insert(simplex, -np.inf)
    for vertex, value in enumerate(values):
        tree.assign_filtration([vertex], value)
    tree.make_filtration_non_decreasing()
    expected = sorted(bar for degree, bar in tree.persistence() if degree == 0)
    assert sorted(map(tuple, compute_graph_diagram(simplices, values))) == expected


def test_the_height_function_of_an_octahedron():
    triangles = [(pole, 1 + i, 1 + (i + 1) % 4) for pole in (0, 5) for i in range(4)]
    diagrams = [compute_graph_diagram(triangles, [2, 0, 1, 0, 1, 3], d).tolist() for d in range(4)]
    assert diagrams == [[[0, np.inf], [0, 1]], [[1, 2]], [[3, np.inf]], []]


def test_a_graph_without_edges_has_one_bar_per_vertex():
    assert compute_graph_diagram([], [2, 1]).tolist() == [[1, np.inf], [2, np.inf]]


@pytest.mark.parametrize("edges", [[(0, 2)], [(0, -1)], [(0, 0.5)], [0, 1], np.eye(5)])
def test_invalid_edges_raise(edges):
    with pytest.raises(ValueError, match="edges"):
        compute_graph_diagram(edges, [0, 1])
