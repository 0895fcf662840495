"""Behaviour that every widget inherits from the base class."""

import gc
import json
import re
import weakref

import ipywidgets
import numpy as np
import pytest
import traitlets
from ipywidgets.widgets.widget import _instances, _remove_buffers

import tdalab.widgets
from tdalab._utils.paths import WIDGETS_DIRECTORY
from tdalab.widgets import DistanceField, Filtration, Matching, PointEditor, SinkhornMeans
from tdalab.widgets.serialization import bundle_script, decode, encode

CLOUD = np.random.default_rng(0).normal(size=(60, 2))
DIAGRAMS = [[(0, np.inf), (1, 3 + i)] for i in range(4)]
ARGUMENTS = {
    "BootstrapBand": [CLOUD],
    "ClusterExplorer": [CLOUD],
    "DiagramMap": [DIAGRAMS],
    "DistanceField": [CLOUD],
    "Filtration": [CLOUD],
    "LloydStepper": [CLOUD],
    "Matching": [DIAGRAMS[0], []],
    "PointEditor": [CLOUD],
    "ReductionStepper": [],
    "SinkhornMeans": [DIAGRAMS],
    "TwoEllipses": [],
}


@pytest.fixture(params=tdalab.widgets.__all__)
def make_widget(request):
    return lambda: getattr(tdalab.widgets, request.param)(*ARGUMENTS[request.param])


def send_edit(widget, **changes):
    widget._handle_custom_msg({"request_id": "1", "changes": changes, "request_state": False}, [])


def test_the_state_is_strict_json_with_binary_arrays(make_widget):
    state, _, buffers = _remove_buffers(make_widget().get_state())
    assert json.loads(json.dumps(state, allow_nan=False))["error"] == "" and buffers


def test_the_repr_is_short_and_stable(make_widget):
    text = repr(make_widget())
    assert (
        text == repr(make_widget()) and re.fullmatch(r"\w+\(.{5,60}\)", text) and "0x" not in text
    )


def test_a_closed_widget_is_freed_with_its_layout(make_widget):
    before = set(_instances)
    widget = make_widget()
    widget.close()
    reference = weakref.ref(widget)
    del widget
    gc.collect()
    assert reference() is None and set(_instances) == before


def test_the_script_declares_only_traits_that_python_sends(make_widget):
    widget = make_widget()
    script = "explorer/state" if widget._script == "cluster_explorer" else widget._script
    typedef = (
        (WIDGETS_DIRECTORY / f"{script}.js").read_text("utf-8").split("} State\n")[1].split("*/")[0]
    )
    declared = set(re.findall(r"@property \{.*\} (\w+)", typedef))
    assert declared and declared <= set(widget.keys)


def test_a_bundle_contains_each_module_once_and_no_url():
    code = bundle_script("cluster_explorer")
    assert code.count("export class CanvasRenderer") == 1
    assert not re.search(r'from \\"\.[^"]*";', code) and "http" not in code


def test_values_round_trip_through_serialization():
    values = {"list": [np.inf, -np.inf, 1.5, None], "labels": np.array([-1, 127, 40_000])}
    decoded = decode(encode(values))
    assert decoded["list"] == values["list"] and decoded["labels"].tolist() == [-1, 127, 40_000]


def test_observers_of_a_setting_see_fresh_results():
    matching, observed = Matching([(0, 4)], [(0, 5)]), []
    matching.observe(lambda change: observed.append(matching.distance), ["b", "distance"])
    matching.b = [(0, 6)]
    matching.b = np.array([[0, 6]])
    assert observed == [2, 2]


def test_held_changes_are_computed_once():
    matching, observed = Matching([(0, 4)], [(0, 5)]), []
    matching.observe(lambda change: observed.append(change.new), "distance")
    with matching.hold_trait_notifications():
        matching.a, matching.b = [(0, 10)], [(0, 13)]
    assert observed == [3]


def test_link_joins_numbers_and_arrays_both_ways():
    editor, field = PointEditor(CLOUD), DistanceField(CLOUD[:20])
    slider = ipywidgets.IntSlider(3)
    ipywidgets.link((slider, "value"), (field, "n_neighbors"))
    link = ipywidgets.link((editor, "points"), (field, "points"))
    editor.points = CLOUD[:30]
    assert len(field.points) == 30 and len(field.neighbors) == 3
    field.points, field.n_neighbors = CLOUD[:10], 5
    assert type(editor.points) is np.ndarray and len(editor.points) == 10 and slider.value == 5
    link.unlink()
    editor.points = CLOUD
    assert len(field.points) == 10


def test_arrays_are_private_and_read_only():
    points = CLOUD.copy()
    editor = PointEditor(points)
    points[0] = 9
    assert np.array_equal(editor.points, CLOUD)
    with pytest.raises(ValueError, match="read-only"):
        editor.points[0] = 0
    with pytest.raises(traitlets.TraitError, match="read-only"):
        Matching().distance = 0


def test_invalid_input_raises_and_changes_nothing():
    field = DistanceField(CLOUD)
    with pytest.raises(ValueError, match="points has NaN in row 1"):
        field.points = [[0, 0], [np.nan, 0]]
    with pytest.raises(ValueError, match="kind must be one of"):
        field.kind = "DTM"
    assert field.error == "" and field.kind == "dtm" and len(field.points) == 60
    with pytest.raises(ValueError, match="n_neighbors"):
        DistanceField(CLOUD, n_neighbors=61)


def test_a_failed_computation_leaves_no_stale_result():
    field = DistanceField(CLOUD)
    value = field.value
    field.n_neighbors = 61
    assert "n_neighbors" in field.error and field.value is None and field.field.size == 0
    field.n_neighbors = 10
    assert field.error == "" and field.value == value


def test_an_interrupt_leaves_no_stale_result(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    matching = Matching()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("tdalab.widgets.matching.match", interrupt)
        send_edit(matching, order=1)
    assert matching.distance is None and "Interrupted" in matching.error
    assert matching._response_id == "1" and not matching._is_computing
    matching.order = 3
    assert matching.distance > 0


def test_an_invalid_edit_from_the_browser_sets_error_and_is_acknowledged():
    matching = Matching()
    send_edit(matching, order=0)
    assert (
        "order must be" in matching.error and matching._response_id == "1" and matching.order == 2
    )


def test_a_retried_request_is_applied_once():
    matching = Matching()
    send_edit(matching, order=1)
    matching.order = 3
    send_edit(matching, order=1)
    assert matching.order == 3


def test_viewers_without_widgets_get_a_sentence(make_widget):
    widget = make_widget()
    data, _ = widget._repr_mimebundle_()
    assert f"{type(widget).__name__} widget needs a running kernel" in data["text/markdown"]


def test_a_convergence_warning_is_shown():
    diagram_map = tdalab.widgets.DiagramMap([[(0, 8)]] * 3, n_clusters=2)
    assert "only 1 cluster" in diagram_map.warning
    diagram_map.selected = 2
    assert "only 1 cluster" in diagram_map.warning
    diagram_map.n_clusters = 1
    assert diagram_map.warning == ""


def test_a_linked_widget_accepts_an_empty_editor_and_unlinks_on_assignment():
    editor = PointEditor()
    filtration = Filtration(editor)
    assert "no points" in filtration.error
    editor.points = [[0, 0], [1, 0]]
    assert filtration.diagram.tolist() == [[0, np.inf], [0, 0.5]]
    filtration.source = CLOUD
    editor.points = [[0, 0]]
    assert len(filtration.diagram) == 60
    filtration.source = editor
    assert len(filtration.diagram) == 1
    filtration.close()
    reference = weakref.ref(filtration)
    del filtration
    gc.collect()
    assert reference() is None


@pytest.mark.parametrize(
    "build",
    [
        lambda: PointEditor(np.zeros((20_001, 2))),
        lambda: Filtration(np.zeros((2_001, 2))),
        lambda: DistanceField(np.zeros((20_001, 2))),
        lambda: tdalab.widgets.LloydStepper(np.zeros((20_001, 2))),
        lambda: Matching(np.zeros((5_001, 2))),
        lambda: SinkhornMeans([[]] * 7),
    ],
)
def test_input_past_a_limit_is_refused_with_advice(build):
    with pytest.raises(ValueError, match=r"at most, not [\d,]+: \w+"):
        build()
