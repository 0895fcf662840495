"""Pointer input in each widget, checked against the Python state and the drawn pixels."""

import numpy as np
import pytest
from pytest import approx

from tdalab.plots.style import PALETTE

pytestmark = pytest.mark.browser

BLUE, ORANGE, _, _, VERMILION, _, _, PURPLE = PALETTE[:8]
FOREGROUND, BACKGROUND = "#22262b", "#ffffff"
CENTERS = [(0, 0), (4, 0), (2, 3)]


def blend_color(color, strength):
    channels = np.array(list(bytes.fromhex(color[1:])))
    return "#" + bytes(np.round(255 + strength * (channels - 255)).astype(np.uint8)).hex()


def test_point_editor_draws_sprays_and_erases(show_widget):
    editor = show_widget("PointEditor(tool='draw')")
    plane = editor.get_panel("Points")
    plane.drag((-1, 1), (1, 1))
    line = np.array(editor.evaluate("w.points"))
    assert len(line) > 10 and line[:, 1] == approx(1, abs=0.02)
    assert plane.has_color(BLUE, line[5])

    editor.click_button("Outliers")
    plane.drag((1.5, -1), (1.5, -1))
    assert editor.evaluate("w.points[w.outliers]") == [approx([1.5, -1], abs=0.02)]
    editor.click_button("Spray")
    plane.drag((-1, 0), (0, 0))
    sprayed = np.array(editor.evaluate("w.points"))[len(line) + 1 :]
    assert len(sprayed) > 30 and 0.01 < sprayed[:, 1].std() < 0.15

    editor.click_button("Erase")
    plane.drag((-1.2, 1), (1.2, 1))
    assert editor.evaluate("[len(w.points), w.outliers.sum()]") == [len(sprayed) + 1, 1]
    assert not plane.has_color(BLUE, line[5])
    editor.click_button("Undo")
    assert editor.evaluate("w.points")[: len(line)] == line.tolist()


def test_another_widget_follows_the_editor(show_widget):
    editor = show_widget("editor = PointEditor(tool='draw')")
    field = show_widget("DistanceField(editor, kind='distance')")
    assert "no points yet" in field.get_text("message")
    editor.get_panel("Points").drag((1, 1), (1, 1))
    editor.wait_until_idle()
    assert field.get_text("message") == "" and field.get_panel("Field").has_color(VERMILION, (1, 1))
    field.get_panel("Field").drag((1, 1), (-1, 0))
    assert field.evaluate("editor.points") == [approx([-1, 0], abs=0.03)]


def test_filtration_edits_the_points_of_its_editor(show_widget):
    filtration = show_widget("Filtration(editor := PointEditor(ring, tool='draw'), level=0.3)")
    filtration.get_panel("Sublevel set").drag((0, 0), (0, 0))
    assert filtration.evaluate("[len(editor.points), w.n_components]") == [13, 2]
    filtration.click_button("Clear")
    assert "no points yet" in filtration.get_text("message")
    filtration.click_button("Undo")
    filtration.click_button("Undo")
    assert filtration.evaluate("np.array_equal(editor.points, ring) and w.n_components") == 1


def test_filtration_grows_balls_and_bars(show_widget):
    filtration = show_widget("Filtration(ring, level=0.1)")
    space, barcode = filtration.get_panel("Sublevel set"), filtration.get_panel("Barcode")
    assert filtration.evaluate("[w.n_components, w.n_loops]") == [12, 0]
    assert space.has_color(BACKGROUND, (0.6, 0.1), 0) and not barcode.has_color(PURPLE, (0.45, -12))

    barcode.drag("Level line", (0.5, 0))
    assert filtration.evaluate("[w.level, w.n_components, w.n_loops]") == approx(
        [0.5, 1, 1], abs=0.01
    )
    assert "Loops 1" in filtration.get_text()
    assert space.has_color(blend_color(BLUE, 0.25), (0.6, 0.1), 0) and space.has_color(
        BACKGROUND, (0.2, 0.2), 0
    )
    assert barcode.has_color(PURPLE, (0.45, -12)) and not barcode.has_color(PURPLE, (0.6, -12))

    filtration.set_slider("Level", 0.97)
    assert filtration.evaluate("w.n_loops") == 0
    assert filtration.get_panel("Diagram").has_color(PURPLE, (np.sin(np.pi / 12), 1), 0)


def test_filtration_plays_a_function_to_its_end(show_widget):
    filtration = show_widget("Filtration([3, 0, 2, 1, 3], level=0.5)")
    curve = filtration.get_panel("Sublevel set")
    curve.drag("Level handle", (4, 1.7))
    assert filtration.evaluate("w.n_components") == 2
    assert curve.has_color(blend_color(BLUE, 0.4), (1.1, 1.2)) and curve.has_color(
        blend_color(ORANGE, 0.4), (2.9, 1.4)
    )
    filtration.set_slider("Level", 0.9)
    filtration.get_control("Play").click()
    filtration.root.locator('input[aria-valuetext="3.36"]').wait_for()
    assert filtration.evaluate("[w.level, w.n_components]") == approx([3.36, 1])
    assert curve.has_color(blend_color(BLUE, 0.4), (2.9, 1.4))


def test_distance_field_shows_neighbours_and_is_robust_to_an_outlier(show_widget):
    field = show_widget(
        "DistanceField(np.vstack([ring, [1.3, 1]]), kind='distance', n_neighbors=6)"
    )
    plane = field.get_panel("Field")
    before = plane.read_colors((0.1, 0.1))[0]
    plane.drag((1.3, 1), (0, 0))
    assert field.evaluate("w.points[-1]") == approx([0, 0], abs=0.02)
    assert field.evaluate("w.value") < 0.02 and plane.read_colors((0.1, 0.1))[0, 0] < before[0] - 50

    field.click_button("DTM")
    plane.hover((0.6, 0))
    points, probe = np.array(field.evaluate("w.points")), field.evaluate("w.probe")
    distances = np.linalg.norm(points - probe, axis=1)
    assert probe == approx([0.6, 0], abs=0.02)
    assert sorted(field.evaluate("w.neighbors")) == sorted(np.argsort(distances)[:6])
    assert field.evaluate("w.value") == approx(np.sqrt(np.mean(np.sort(distances)[:6] ** 2)))
    assert plane.has_color(VERMILION, (1, 0)) and plane.has_color(FOREGROUND, (-1, 0))

    plane.double_click((-1, 0))
    assert field.evaluate("len(w.points)") == 12 and not plane.has_color(FOREGROUND, (-1, 0), 0)
    field.click_button("Add points")
    plane.double_click((0.3, 0))
    assert field.evaluate("w.points[12:]") == [approx([0.3, 0], abs=0.02)] * 2


def test_two_ellipses_touch_and_nest(show_widget):
    pair = show_widget("TwoEllipses([[0, 0], [4, 1]], radii=[[1, 1], [1, 1]], angles=[0, 0])")
    plane = pair.get_panel("Ellipses")
    plane.drag("Orange centre", (6, 0))
    plane.drag("Blue axis 1", (2, 0))
    assert pair.evaluate("[w.time, *w.point]") == approx([4, 4, 0], abs=0.1)
    assert plane.has_color(FOREGROUND, (4, 0))
    assert pair.get_panel("Equation (2)").has_color(FOREGROUND, (pair.evaluate("w.root"), 0), 0)

    plane.drag("Blue axis 1", (1.5, 1.5))
    assert pair.evaluate("w.angles[0]") == approx(45, abs=2)
    plane.drag("Orange centre", (3, 2))
    pair.set_slider("Orange weight ω₂", 0.6)
    assert pair.evaluate("w.nested and w.time == w.weights[1] > 0")
    assert "born inside" in pair.get_text()


def test_lloyd_stepper_lowers_the_cost(show_widget):
    stepper = show_widget("LloydStepper(blobs, method='pdtm', n_centers=3, outlier_fraction=0.1)")
    stepper.click_button("Next")
    assert stepper.evaluate("w.step == 1 and w.function is w.fit.history[1].function")
    stepper.click_button("Greedy")
    costs = stepper.get_panel("Cost")
    costs.drag("Step on the cost curve", costs.frame[1::2])
    assert stepper.evaluate("w.function is w.fit.function and w.init == 'greedy'")
    assert "Trimmed 24" in stepper.get_text()
    for center, color in zip(stepper.evaluate("w.function.centers"), PALETTE, strict=False):
        assert stepper.get_panel("Cells").has_color(color, center, 0)


def test_explorer_stop_recolours_the_points_and_changes_the_labels(show_widget):
    explorer = show_widget(
        "ClusterExplorer(blobs, method='pdtm', n_clusters=3, outlier_fraction=0)"
    )
    points, diagram = explorer.get_panel("Points"), explorer.get_panel("Diagram")
    labels = explorer.evaluate("w.labels[::80]")
    assert sorted(labels) == [0, 1, 2]
    assert all(
        points.has_color(PALETTE[i], center, 8) for i, center in zip(labels, CENTERS, strict=True)
    )

    left, _, _, top = diagram.frame
    diagram.drag("Stop", (left, top))
    assert explorer.evaluate("[w.n_clusters, np.unique(w.labels)]") == [1, [0]]
    assert all(points.has_color(BLUE, center, 8) for center in CENTERS)

    birth, death = explorer.evaluate("w.diagram[2]")
    diagram.drag("Stop", (birth, (birth + death) / 2))
    assert explorer.evaluate("w.labels[::80]") == labels
    assert explorer.evaluate("w.model.stop") == approx((death - birth) / 2, rel=0.05)


def test_explorer_threshold_outliers_and_linked_hover(show_widget):
    explorer = show_widget(
        "ClusterExplorer(blobs, method='pdtm', n_clusters=3, outlier_fraction=0)"
    )
    points, diagram = explorer.get_panel("Points"), explorer.get_panel("Diagram")
    labels = explorer.evaluate("w.labels[::80]")
    highlighted = explorer.evaluate("w.model.node_labels_[w.model.diagram_nodes_[1]]")
    diagram.hover(explorer.evaluate("w.diagram[1]"))
    is_saturated = [
        points.has_color(PALETTE[i], center, 8) for i, center in zip(labels, CENTERS, strict=True)
    ]
    assert is_saturated == [label == highlighted for label in labels]

    births = np.sort(explorer.evaluate("w.model.hierarchy_.births"))
    widest = np.diff(births)[3:].argmax() + 3
    diagram.drag("Threshold", (births[widest : widest + 2].mean(), diagram.frame[2]))
    assert explorer.evaluate("np.sum(w.model.components_.labels >= 0)") == widest + 1

    curve = explorer.get_panel("Sorted values")
    curve.drag("Outliers", (0.75, curve.frame[2]))
    assert explorer.evaluate("np.mean(w.labels < 0)") == approx(0.25, abs=0.01)
    assert "(25%)" in explorer.get_text()


def test_explorer_methods_axes_and_column_names(show_widget):
    table = "__import__('pandas').DataFrame(np.c_[blobs, 9 + blobs[:, 0]], columns=[*'ab', '<b>c'])"
    explorer = show_widget(f"ClusterExplorer({table}, n_clusters=3)")
    explorer.get_control("Up").select_option(label="<b>c")
    assert explorer.evaluate("w.axes") == [0, 2]
    assert explorer.get_panel("Points").has_color(
        PALETTE[explorer.evaluate("w.labels[80]")], (4, 13), 8
    )
    for index, method in enumerate(explorer.evaluate("td.clustering.METHODS")):
        explorer.get_control("Method").select_option(index=index)
        assert explorer.evaluate("[w.error, w.model.method, w.labels.max()]") == ["", method, 2]


def test_explorer_names_the_hovered_row_and_the_labels(show_widget):
    frame = "__import__('pandas').DataFrame([*blobs, (4, 3)], index=[*range(240), '<b>last'])"
    explorer = show_widget(f"ClusterExplorer({frame}, method='pdtm', n_clusters=3)")
    points = explorer.get_panel("Points")
    points.hover((4, 3))
    assert explorer.get_text("title").startswith("Row <b>last: ")
    assert f"2: {explorer.evaluate('np.sum(w.labels == 2)')} points" in explorer.get_text()


def test_explorer_draws_a_large_cloud(show_widget):
    cloud = "np.repeat(blobs, 100, axis=0) + rng.normal(0, 0.1, (24_000, 2))"
    explorer = show_widget(f"ClusterExplorer({cloud}, method='pdtm', n_centers=9, n_clusters=3)")
    labels = explorer.evaluate("w.model.predict([(0, 0), (4, 0), (2, 3)])")
    points = explorer.get_panel("Points")
    assert all(
        points.has_color(PALETTE[i], center) for i, center in zip(labels, CENTERS, strict=True)
    )


def test_matching_follows_a_dragged_point(show_widget):
    matching = show_widget("Matching([(0, 4), (6, 8), (1, np.inf)], [(1, 5), (1, np.inf)])")
    plane = matching.get_panel("Optimal matching")
    assert matching.evaluate("w.distance") == approx(2)
    plane.drag((1, 5), (5, 8))
    assert matching.evaluate("w.pairs") == [[0, -1], [1, 0], [2, 1]]
    assert matching.evaluate("w.distance") == approx(3, abs=0.05)
    assert plane.has_color(ORANGE, (5, 8)) and plane.has_color(BACKGROUND, (1.2, 5.2), 0)

    matching.click_button("Bottleneck")
    assert matching.evaluate("[w.order, w.distance]") == [np.inf, approx(2)]
    assert plane.has_color(PURPLE, (1, 3), 6)
    matching.click_button("B")
    plane.double_click((0.5, 4))
    assert matching.evaluate("[len(w.b), w.distance]") == [3, approx(1, abs=0.05)]
    matching.set_slider("Order p", 1 / 7)
    assert matching.evaluate("[w.order, w.ground]") == [2, 2]


def test_sinkhorn_means_follow_points_and_weights(show_widget):
    means = show_widget("SinkhornMeans([[(0, 6)], [(2, 8)]])")
    means.get_panel("B-Munkres").drag((2, 8), (2, 7))
    response = means.evaluate("w.means")
    assert response["refined"] == response["munkres"] == [approx([1, 6.5], abs=0.05)]
    assert response["sinkhorn"] == [approx([1, 6.5], abs=0.2)]
    assert means.get_panel("Refined").has_color(FOREGROUND, (1, 6.5), 7)
    assert means.get_panel("Sinkhorn").has_color(PALETTE[8], (1, 6.5), 5)
    energy = means.evaluate("w.energies['munkres']")
    assert f"energy {energy:.2f}" in means.get_panel("B-Munkres").figure.inner_text()

    means.set_slider("Weight A", 1)
    assert means.evaluate("w.means['refined']") == [approx([2 / 3, 19 / 3], abs=0.05)]
    gamma = means.evaluate("w._scene['gamma']")
    means.click_button("Debiased")
    assert means.evaluate("w._scene['gamma']") == approx(gamma)
    means.set_slider("Smoothing γ", 0.75)
    assert means.evaluate("w.gamma") > 1e-2 and means.evaluate("w.histogram.sum()") > 3


def test_diagram_map_shows_what_is_under_the_pointer(show_widget):
    diagrams = "[[(i % 3, top + i % 2)] for top in (10, 30) for i in range(6)]"
    sources = "[np.eye(4) if i == 9 else 1 - np.eye(4) for i in range(12)]"
    names = "[f'<i>{i}</i>' for i in range(12)]"
    diagram_map = show_widget(
        f"DiagramMap({diagrams}, n_clusters=2, sources={sources}, names={names})"
    )
    position, label = diagram_map.evaluate("[w.embedding[9], w.labels[9]]")
    assert diagram_map.get_panel("Its source").has_color("#000000", (0.5, 3.5))
    diagram_map.get_panel("Map").hover(position)
    assert diagram_map.evaluate("w.selected") == 9
    selected = diagram_map.get_panel("Selected diagram")
    assert (
        selected.has_color(FOREGROUND, (0, 31))
        and selected.figure.get_by_text("<i>9</i>").is_visible()
    )
    assert diagram_map.get_panel("Its source").has_color(BACKGROUND, (0.5, 3.5))
    assert diagram_map.get_panel(f"Centre {label}").has_color(PALETTE[label], (1, 30.5))
    diagram_map.set_slider("Clusters", 2 / 11)
    assert (
        diagram_map.evaluate("len(w.centers)") == 3
        and diagram_map.get_panel("Centre 2").figure.is_visible()
    )
