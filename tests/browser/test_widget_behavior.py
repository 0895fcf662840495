"""Behaviour common to all widgets: layout, themes, input devices, errors and disposal."""

import numpy as np
import pytest
from pytest import approx

from tdalab.plots.style import PALETTE

pytestmark = pytest.mark.browser

BLUE, ORANGE = PALETTE[:2]
ONE_PAIR = "Matching([(0, 4)], [(2, 8)])"
MATCHING = "Optimal matching"
ALL_WIDGETS = [
    "PointEditor(ring)",
    "Filtration(td.fit_plm(blobs, 6, 20, random_state=0).function, points=blobs)",
    "DistanceField(blobs, kind='plm')",
    "TwoEllipses()",
    "LloydStepper(blobs)",
    "ClusterExplorer(blobs)",
    "Matching()",
    "SinkhornMeans()",
    "DiagramMap([[(0, 1)], [(0, 2)], [(0, 9)]], sources=[ring, angles, ring])",
    "ReductionStepper(step=None)",
    "BootstrapBand(blobs, n_resamples=3)",
]
MEASURE_OVERFLOW = """root => Math.max(...[
    ...root.querySelectorAll(".tda-field, .tda-panel, .tda-legend-entry")]
    .map(part => part.getBoundingClientRect().right)) - root.getBoundingClientRect().right"""


def test_all_fit_a_narrow_box_and_follow_the_dark_theme(show_widget, lab):
    requests = []

    def record_request(request):
        requests.append(request.url)

    lab.page.on("request", record_request)
    box = show_widget(
        f"__import__('ipywidgets').VBox([{', '.join(ALL_WIDGETS)}], layout={{'width': '320px'}})"
    )
    roots = box.output.locator(".tda")
    roots.nth(len(ALL_WIDGETS) - 1).wait_for()
    box.wait_until_idle()
    lab.page.remove_listener("request", record_request)
    assert all(url.startswith((lab.url, "blob:", "data:")) for url in requests)
    assert all(root.evaluate(MEASURE_OVERFLOW) <= 0 for root in roots.all())

    corners = "all => all.map(c => c.getContext('2d').getImageData(0, 0, 1, 1).data[0])"
    canvases = box.output.locator("canvas:visible")
    assert set(canvases.evaluate_all(corners)) == {255}
    lab.set_theme("dark")
    try:
        box.wait_until_idle()
        assert max(canvases.evaluate_all(corners)) < 40
    finally:
        lab.set_theme("light")


@pytest.mark.parametrize("width", [1280, 640])
def test_each_widget_fits_in_a_window_720_pixels_high(show_widget, lab, width):
    viewport = lab.page.viewport_size
    lab.page.set_viewport_size({"width": width, "height": 720})
    try:
        expressions = ", ".join([*ALL_WIDGETS, "Filtration(PointEditor(ring))"])
        box = show_widget(f"__import__('ipywidgets').VBox([{expressions}])")
        roots = box.output.locator(".tda")
        roots.nth(len(ALL_WIDGETS)).wait_for()
        box.wait_until_idle()
        notebook = lab.page.locator(".jp-NotebookPanel:visible .jp-WindowedPanel-outer")
        heights = roots.evaluate_all("roots => roots.map(root => root.offsetHeight)")
        assert max(heights) < notebook.bounding_box()["height"], heights
        assert all(root.evaluate(MEASURE_OVERFLOW) <= 0 for root in roots.all())
        assert all("zoom" in text for text in roots.locator(".tda-keys").all_inner_texts())
    finally:
        lab.page.set_viewport_size(viewport)


def test_a_panel_can_be_enlarged_and_restored(show_widget):
    means = show_widget("SinkhornMeans()")
    panel = means.get_panel("Refined")
    width = panel.area.bounding_box()["width"]
    for is_enlarged in (True, False):
        panel.area.hover()
        panel.figure.get_by_label("Enlarge or restore").click()
        means.wait_until_idle()
        assert (panel.area.bounding_box()["width"] > 1.3 * width) == is_enlarged
        assert means.get_panel("Sinkhorn").figure.is_hidden() == is_enlarged


def test_enter_applies_the_tool_of_the_point_editor(show_widget):
    editor = show_widget("PointEditor(tool='draw')")
    area = editor.get_panel("Points").area
    assert "Enter add" in editor.get_text("keys")
    area.press("Enter")
    assert editor.evaluate("w.points") == [approx([0, 0], abs=0.02)]
    editor.click_button("Erase")
    area.press("Enter")
    assert editor.evaluate("w.points") == []


def test_canvases_have_the_density_of_the_screen(show_widget, lab):
    matching = show_widget(ONE_PAIR)
    session = lab.page.context.new_cdp_session(lab.page)
    screen = {"width": 1000, "height": 900, "mobile": False, "deviceScaleFactor": 2}
    session.send("Emulation.setDeviceMetricsOverride", screen)
    try:
        canvas = matching.root.locator("canvas").first.element_handle()
        lab.page.wait_for_function("c => Math.abs(c.width - 2 * c.clientWidth) < 3", arg=canvas)
        assert matching.get_panel(MATCHING).has_color(BLUE, (0, 4), 0)
    finally:
        default_metrics = {**screen, **lab.page.viewport_size, "deviceScaleFactor": 1}
        session.send("Emulation.setDeviceMetricsOverride", default_metrics)


def test_the_keyboard_moves_adds_and_zooms(show_widget, lab):
    matching = show_widget(ONE_PAIR)
    plane = matching.get_panel(MATCHING)
    whole = plane.frame
    plane.area.focus()
    for key in ["n", "Space", "Shift+ArrowUp", "Shift+ArrowUp", "Space"]:
        lab.page.keyboard.press(key)
    ((birth, death),) = matching.evaluate("w.a")
    assert birth == approx(0, abs=1e-6) and death > 4.5
    for key in ["Shift+ArrowRight", "Shift+ArrowRight", "Enter", "+"]:
        lab.page.keyboard.press(key)
    assert matching.evaluate("len(w.a)") == 2
    assert np.ptp(plane.frame[:2]) == approx(np.ptp(whole[:2]) / 1.5)

    pair = show_widget("TwoEllipses()")
    pair.get_control("Blue centre").press("ArrowRight")
    assert -2 < pair.evaluate("w.centers[0, 0]") < -1.8


def test_only_the_notebooks_own_keys_reach_it(show_widget, lab):
    matching = show_widget(ONE_PAIR)
    count = "jupyterapp.shell.currentWidget.model.cells.length"
    before = lab.page.evaluate(count)
    matching.get_panel(MATCHING).drag((0, 4), (0, 4))
    lab.page.keyboard.press("b")
    assert matching.evaluate("len(w.a)") == 1 and lab.page.evaluate(count) == before
    lab.page.keyboard.press("Shift+Enter")
    lab.page.wait_for_function(f"{count} === {before + 1}")


def test_touch_drags_and_pinches(show_widget, lab):
    matching = show_widget(ONE_PAIR)
    plane = matching.get_panel(MATCHING)
    session = lab.page.context.new_cdp_session(lab.page)

    def swipe(starts, ends):
        steps = [
            [plane.to_pixel(position) for position in positions] for positions in (starts, ends)
        ]
        for kind, pixels in zip(["touchStart", "touchMove", "touchEnd"], [*steps, []], strict=True):
            fingers = [{"x": x, "y": y, "id": i} for i, (x, y) in enumerate(pixels)]
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})

    swipe([(0, 4)], [(1, 6)])
    assert matching.evaluate("w.a") == [approx([1, 6], abs=0.05)]
    width = np.ptp(plane.frame[:2])
    swipe([(4, 3), (6, 3)], [(4, 3), (8, 3)])
    assert np.ptp(plane.frame[:2]) == approx(width / 2, rel=0.05)


def test_the_wheel_zooms_about_the_pointer(show_widget, lab):
    plane = show_widget(ONE_PAIR).get_panel(MATCHING)
    whole, pixel = plane.frame, plane.to_pixel((0, 4))
    plane.hover((0, 4))
    lab.page.keyboard.down("Control")
    lab.page.mouse.wheel(0, -100)
    lab.page.keyboard.up("Control")
    plane.figure.locator(f'.tda-area:not([data-frame^="{whole[0]} "])').wait_for()
    assert np.ptp(plane.frame[:2]) < 0.8 * np.ptp(whole[:2])
    assert plane.to_pixel((0, 4)) == approx(pixel, abs=1) and plane.has_color(BLUE, (0, 4), 0)
    plane.widget.get_control("Reset the zoom").click()
    assert plane.frame == whole


def test_a_drag_coalesces_edits_and_shows_the_busy_status(show_widget, lab):
    matching = show_widget(ONE_PAIR)
    release_file = lab.root / "release"
    lab.run_code(f"""
import os, time
observed = []
def block(change):
    observed.append(change.new[0].tolist())
    while not os.path.exists({str(release_file)!r}):
        time.sleep(0.01)
w.observe(block, "a")""")
    plane = matching.get_panel(MATCHING)
    end = plane.to_pixel((4, 6))
    plane.start_drag((0, 4))
    try:
        lab.page.mouse.move(*end, steps=12)
        lab.page.mouse.up()
        matching.root.get_by_text("Waiting for Python").wait_for()
    finally:
        release_file.touch()
    observed = matching.evaluate("observed")
    assert len(observed) == 2 and observed[-1] == approx([4, 6], abs=0.05)
    assert matching.root.locator(".tda-status").is_hidden()


def test_an_error_is_displayed_and_the_widget_recovers(show_widget):
    means = show_widget("SinkhornMeans([[(0, 6)]])")
    means.set_slider("Weight A", 0)
    assert "weights are all 0" in means.get_text("message") and means.evaluate("w.means") == {}
    means.set_slider("Weight A", 0.5)
    assert means.get_text("message") == "" and means.evaluate("w.means['refined']") == [
        approx([0, 6])
    ]


def test_infinite_points_and_empty_diagrams_are_drawn(show_widget):
    matching = show_widget("Matching([(0, np.inf), (1, 3)], [])")
    plane = matching.get_panel(MATCHING)
    _, _, bottom, top = plane.frame
    assert plane.has_color(BLUE, (1, 3)) and plane.has_color(BLUE, (0, top - 0.05 * (top - bottom)))
    for diagram in ["[(0, np.inf)]", "[]"]:
        assert matching.evaluate(f"setattr(w, 'a', {diagram}) or w.error") == ""
        assert np.isfinite(plane.frame).all() and matching.get_text("message") == ""


def test_jslink_works_in_both_directions(show_widget, lab):
    matching = show_widget(ONE_PAIR)
    code = "import ipywidgets as ip; s = ip.FloatText(3); ip.jslink((s, 'value'), (w, 'order')); s"
    field = lab.run_code(code).locator("input")
    matching.root.locator('input[aria-valuetext="3"]').wait_for()
    assert matching.evaluate("w.order") == 3
    matching.set_slider("Order p", 0)
    lab.page.wait_for_function("field => field.value === '1'", arg=field.element_handle())


TRACK_OBSERVERS = """() => {
    window.watching = new Set();
    for (const {prototype} of [MutationObserver, ResizeObserver]) {
        const {observe, disconnect} = prototype;
        prototype.observe = function (target, options) {
            if (target === document.body || target.matches?.(".tda")) watching.add(this);
            observe.call(this, target, options);
        };
        prototype.disconnect = function () {
            watching.delete(this);
            disconnect.call(this);
        };
    }
}"""


def count_window_listeners(lab):
    session = lab.page.context.new_cdp_session(lab.page)
    expression = "Object.values(getEventListeners(window)).flat().length"
    response = session.send(
        "Runtime.evaluate", {"expression": expression, "includeCommandLineAPI": True}
    )
    session.detach()
    return response["result"]["value"]


def test_two_views_are_live_and_a_removed_one_disconnects_its_observers(show_widget, lab):
    first = show_widget(ONE_PAIR)
    second = show_widget("w")
    first.get_panel(MATCHING).drag((0, 4), (1, 6))
    assert second.get_panel(MATCHING).has_color(BLUE, (1, 6))
    second.get_panel(MATCHING).drag((2, 8), (4, 7))
    assert first.get_panel(MATCHING).has_color(ORANGE, (4, 7))

    # Jupyter keeps even a bare anywidget's removed views, so memory would tell nothing.
    lab.page.evaluate(TRACK_OBSERVERS)
    show_widget("w")
    listeners = count_window_listeners(lab)
    assert lab.page.evaluate("watching.size") == 2
    last_cell = "jupyterapp.shell.currentWidget.content.widgets.at(-1)"
    lab.page.evaluate(f"{last_cell}.model.outputs.clear()")
    lab.page.wait_for_function("watching.size === 0")
    assert count_window_listeners(lab) == listeners - 1
    first.get_panel(MATCHING).drag((1, 6), (0, 3))
    assert first.evaluate("w.a") == [approx([0, 3], abs=0.05)]
    lab.evaluate("w.close()")
    first.root.wait_for(state="detached")
