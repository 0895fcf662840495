"""The base class of the widgets: recomputation, error reporting and the browser protocol."""

import threading
import uuid
import warnings
from collections.abc import Callable
from typing import Any, ClassVar

import anywidget
import traitlets

from tdalab._utils.exceptions import ConvergenceWarning
from tdalab._utils.paths import WIDGETS_DIRECTORY
from tdalab._utils.types import FloatArray
from tdalab.plots.style import PALETTE
from tdalab.widgets.geometry import Frame, compute_plane_frame, contains_points
from tdalab.widgets.serialization import bundle_script, decode
from tdalab.widgets.traits import LinkObserver, Result, Setting

type TraitValues = dict[str, Any]
"""Values by trait name, or the fields of a JSON object for the browser."""

FALLBACK_MIME_TYPE = "text/markdown"

# JupyterLab can deliver comm messages on a second thread. A single lock for all widgets cannot
# deadlock when linked widgets update each other.
_LOCK = threading.RLock()


class Widget(anywidget.AnyWidget):
    """A widget whose results are a function of its settings.

    A subclass sets `_script`, declares `Setting` and `Result` traits, and implements `_compute`
    and `_summarize`. The browser draws `_view_config`, which stays valid after an error, and
    `_scene`, which is then None.

    Parameters
    ----------
    **settings
        The initial value of each `Setting`.

    Attributes
    ----------
    error, warning : str
        The message of the exception or the first warning of the last computation, or "".
    """

    _script: ClassVar[str]
    _css = (WIDGETS_DIRECTORY / "shared" / "style.css").read_text("utf-8")

    error = Result("", sync=True)
    warning = Result("", sync=True)
    _scene = Result(sync=True)
    _view_config = Result(sync=True)
    _palette = Result(PALETTE, sync=True)
    _is_computing = traitlets.Bool(False).tag(sync=True)
    _response_id = traitlets.Unicode().tag(sync=True)
    _comm_id = traitlets.Unicode().tag(sync=True)

    _editor_link: traitlets.dlink | None = None
    _is_browser_edit = False

    def __init__(self, **settings: Any) -> None:
        self._applied_settings: TraitValues = {}
        self._cache: dict[str, tuple[tuple[Any, ...], Any, Any]] = {}
        for name, value in settings.items():
            setattr(self, name, value)
        error = self._update_results()
        # A linked editor may start empty.
        if error and not self._editor_link:
            raise error
        self._esm = bundle_script(self._script)
        self._comm_id = uuid.uuid4().hex
        super().__init__(model_id=self._comm_id)
        self._own_layout = self.layout
        self.on_msg(Widget._handle_request)

    def _prepare(self, changed: set[str]) -> TraitValues:
        """Return the traits that follow from the `changed` settings. This must not raise."""
        return {}

    def _compute(self) -> TraitValues:
        """Return the results, `_scene`, and any setting that the computation selected."""
        raise NotImplementedError

    def _summarize(self) -> str:
        """Return a short, deterministic description for the repr."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.error or self._summarize()})"

    def _repr_mimebundle_(self, **kwargs: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        """Add a sentence for viewers that cannot run widgets, such as an untrusted notebook."""
        data, metadata = super()._repr_mimebundle_(**kwargs) or ({}, {})
        sentence = (
            f"*The {type(self).__name__} widget needs a running kernel. "
            "Run the cells above it, then run this cell.*"
        )
        return data | {FALLBACK_MIME_TYPE: sentence}, metadata

    def _memoize[Output](self, function: Callable[..., Output], *arguments: Any) -> Output:
        """Call `function`, or replay its last result and warnings for identical `arguments`."""
        last_arguments, output, caught = self._cache.get(function.__name__, ((), None, []))
        if list(map(id, last_arguments)) != list(map(id, arguments)):
            with warnings.catch_warnings(record=True) as caught:
                output = function(*arguments)
            self._cache[function.__name__] = arguments, output, caught
        for warning in caught:
            warnings.warn(warning.message, stacklevel=1)
        return output

    def _get_settings(self) -> TraitValues:
        traits = self.traits().items()
        return {name: getattr(self, name) for name, trait in traits if isinstance(trait, Setting)}

    def _set_traits(self, values: TraitValues) -> None:
        for name, value in values.items():
            self.set_trait(name, value)

    def _make_empty_results(self, error: str) -> TraitValues:
        traits = self.traits().items()
        empty = {name: trait.default_value for name, trait in traits if isinstance(trait, Result)}
        return empty | {"_view_config": self._view_config, "error": error}

    def _update_results(self) -> Exception | None:
        """Recompute all results before any observer runs, and return the exception if any."""
        applied, settings = self._applied_settings, self._get_settings().items()
        changed = {name for name, value in settings if applied.get(name, self) is not value}
        if not changed:
            return None
        failure, values = None, None
        with self.hold_trait_notifications(), warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", ConvergenceWarning)
            try:
                self._set_traits(self._prepare(changed))
                values = self._compute()
                values |= {"error": "", "warning": str(caught[0].message) if caught else ""}
            except Exception as error:
                failure, values = error, self._make_empty_results(_format_error(error))
            finally:
                interrupted = "Interrupted. Change a setting to compute again."
                self._set_traits(values or self._make_empty_results(interrupted))
                self._applied_settings = self._get_settings()
        return failure

    def notify_change(self, change: traitlets.Bunch) -> None:
        """Update the results before the observers of a setting are notified."""
        is_setting = isinstance(getattr(type(self), change.name, None), Setting)
        if not (self._applied_settings and is_setting):
            super().notify_change(change)
            return
        with _LOCK:
            self._is_computing = True
            with self.hold_sync():
                try:
                    self._update_results()
                finally:
                    self._is_computing = False
                super().notify_change(change)

    def _handle_request(self, request: TraitValues, buffers: list[bytes]) -> None:
        """Apply the browser's changes, and acknowledge them in the message with the results."""
        with _LOCK, self.hold_sync():
            if request["request_state"]:
                self.send_state([key for key in self.keys if key not in ("_esm", "_css")])
            if request["request_id"] == self._response_id:  # A retry after a timeout.
                return
            self._is_browser_edit = True
            try:
                self._apply_changes(decode(request["changes"]))
            except Exception as error:
                self.set_trait("error", _format_error(error))
            finally:
                self._is_browser_edit = False
                self._response_id = request["request_id"]

    def _apply_changes(self, changes: TraitValues) -> None:
        if self._editor_link and self._editor_link.target[1] in changes:
            self._editor.points = changes.pop(self._editor_link.target[1])
        with self.hold_trait_notifications():
            for name, value in changes.items():
                setattr(self, name, value)

    def observe(self, handler: Any, *args: Any, **kwargs: Any) -> None:
        """Register `handler` as traitlets does, with support for `traitlets.link` on arrays."""
        is_link = isinstance(getattr(handler, "__self__", None), traitlets.link)
        super().observe(LinkObserver(handler) if is_link else handler, *args, **kwargs)

    def _link_editor(self, name: str, editor: "Widget") -> None:
        self._unlink_editor()
        self._editor_link = traitlets.dlink((editor, "points"), (self, name))

    def _unlink_editor(self) -> None:
        if self._editor_link:
            self._editor_link.unlink()
            self._editor_link = None

    @property
    def _editor(self) -> Any:
        return self._editor_link and self._editor_link.source[0]

    def _select_frame(self, points: FloatArray, margin: float = 0.06) -> Frame:
        """Return the axis limits for `points`. An edit from the browser leaves them unchanged."""
        if self._is_browser_edit:
            return self._view_config["frame"]
        if self._editor and contains_points(self._editor._view_config["frame"], points):
            return self._editor._view_config["frame"]
        return compute_plane_frame(points, margin)

    def close(self) -> None:
        """Remove every view, and release the references that keep the widget in memory."""
        self._unlink_editor()
        if self.comm is not None:
            self._own_layout.close()
            self.comm.on_msg(None)
        super().close()


def _format_error(error: Exception) -> str:
    return str(error) if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"


def format_count(count: int, noun: str) -> str:
    """Return, for example, "1 point" or "1,200 points"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def check_size_limit(size: int, max_size: int, hint: str, noun: str = "point") -> None:
    """Raise ValueError if `size` is 0, or exceeds `max_size`. `hint` names an alternative."""
    if size == 0:
        raise ValueError(f"There are no {noun}s yet: add some.")
    if size > max_size:
        raise ValueError(f"This widget takes {max_size:,} {noun}s at most, not {size:,}: {hint}.")
