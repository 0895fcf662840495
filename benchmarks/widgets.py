"""The widgets' latency under pointer input, in real JupyterLab with no GPU."""

import statistics
import time
from collections.abc import Iterator

import numpy as np

from benchmarks.harness import Row, Timing
from scripts.lab_driver import Lab, NoChromiumError, open_lab
from scripts.widget_driver import PanelDriver, Position, WidgetDriver, find_unexpected_errors

SETUP = """
import numpy as np, tdalab as td
from tdalab.widgets import *
X = td.datasets.three_curves(random_state=0)[0]
X[-1] = 2, -1
large = td.datasets.three_curves(72_000, 28_000, random_state=0)[0]
circle = td.datasets.noisy_circle(random_state=0)[0]
textures = td.datasets.textures(300, random_state=0)[0]
"""
EXPLORER = "ClusterExplorer(X, method='plm', n_clusters=3)"
LARGE_EXPLORER = "ClusterExplorer(large, n_clusters=3)"
# The expression, a description of its input, the panel, and the drag's starting points.
DRAG_CASES: list[tuple[str, str, str, list[Position | str]]] = [
    ("PointEditor(X)", "700 points", "Points", [(0, 2)]),
    ("DistanceField(X)", "DTM, 700 points", "Field", [(2, -1)]),
    ("DistanceField(X, kind='pdtm')", "c-PDTM, 700 points", "Field", [(2, -1)]),
    ("DistanceField(X, kind='plm')", "c-PLM, 700 points", "Field", [(2, -1)]),
    ("TwoEllipses()", "", "Ellipses", ["Orange centre"]),
    ("LloydStepper(X)", "700 points", "Cost", ["Step on the cost curve"]),
    (EXPLORER, "700 points", "Diagram", ["Stop", "Threshold"]),
    (EXPLORER, "700 points", "Sorted values", ["Outliers"]),
    ("Matching()", "4 and 4 points", "Optimal matching", [(1, 7)]),
    ("SinkhornMeans()", "3 diagrams, 40 × 40 grid", "Sinkhorn", [(0.6, 6.2)]),
    ("DiagramMap(textures)", "300 diagrams", "Map", [(0, 0)]),
    ("ReductionStepper(step=None)", "4 points", "Complex", [(5.6, 4)]),
    (LARGE_EXPLORER, "100,000 points", "Diagram", ["Stop", "Threshold"]),
]
SLIDER_CASES = [
    ("Filtration(circle)", "250 balls"),
    ("Filtration(X)", "700 balls"),
    ("Filtration(td.fit_plm(X, 30, 15, 520, 0).function, points=X)", "30 ellipses"),
]
MOVE_COUNT = 12

# From the pointer's event to the frame after the one that painted Python's response.
TIME_NEXT_MOVE = """root => {
    window.latency = new Promise(resolve => addEventListener("pointermove", event => {
        const check = () => root.ariaBusy === "false"
            ? resolve((performance.now() - event.timeStamp) / 1000)
            : requestAnimationFrame(check);
        requestAnimationFrame(check);
    }, {once: true, capture: true}));
}"""
TIME_FRAMES = """async slider => {
    const times = [];
    for (let value = 0; value <= slider.max; value += 5) {
        times.push(await new Promise(requestAnimationFrame) / 1000);
        slider.value = value;
        slider.dispatchEvent(new Event("input"));
    }
    return times.slice(1).map((time, i) => time - times[i]);
}"""


def measure_latencies(panel: PanelDriver, start: Position | str) -> list[float]:
    """Return the seconds from each pointer move of a drag to the repaint."""
    left, right, bottom, top = panel.frame
    panel.start_drag(start)
    corners = np.array([panel.to_pixel((left, top)), panel.to_pixel((right, bottom))])
    page, root, times = panel.widget.lab.page, panel.widget.root.element_handle(), []
    for fraction in np.linspace(0.25, 0.65, MOVE_COUNT):
        page.evaluate(TIME_NEXT_MOVE, root)
        page.mouse.move(*(np.array([1 - fraction, fraction]) @ corners).tolist())
        times.append(page.evaluate("window.latency"))
    panel.mouse.up()
    assert not panel.widget.evaluate("w.error")
    return times


def measure_drags(lab: Lab) -> Iterator[Row]:
    """Yield a row for each of `DRAG_CASES`."""
    for expression, case, name, starts in DRAG_CASES:
        feature = expression.partition("(")[0]
        start_time = time.perf_counter()
        widget = WidgetDriver.create(lab, expression)
        if expression == LARGE_EXPLORER:
            yield Row(f"{feature}: fit and show", case, Timing(time.perf_counter() - start_time))
        for start in starts:
            times = measure_latencies(widget.get_panel(name), start)
            dragged = start if isinstance(start, str) else "the pointer"
            record_request = f"dragging {dragged}; slowest {1000 * max(times):.0f} ms"
            yield Row(
                f"{feature}: to repaint",
                case,
                Timing(statistics.median(times)),
                quality=record_request,
            )
        lab.evaluate("w.close()")


def measure_sliders(lab: Lab) -> Iterator[Row]:
    """Yield a row for each of `SLIDER_CASES`."""
    for expression, case in SLIDER_CASES:
        times = WidgetDriver.create(lab, expression).get_control("Level").evaluate(TIME_FRAMES)
        mean = statistics.mean(times)
        yield Row("Filtration: one frame", case, Timing(mean), quality=f"{1 / mean:.0f} a second")
        lab.evaluate("w.close()")


def run_suite(full: bool) -> Iterator[Row]:
    """Yield the rows of this suite, or none without Chromium."""
    try:
        with open_lab() as lab:
            lab.create_notebook()
            lab.run_code(SETUP)
            yield from measure_drags(lab)
            yield from measure_sliders(lab)
            assert not find_unexpected_errors(lab), lab.errors
    except NoChromiumError as error:
        print(f"<!-- skipped: {error} -->")
