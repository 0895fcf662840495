"""The trait types: validated settings and read-only results."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import numpy as np
from traitlets import Bunch, HasTraits, TraitType

from tdalab._utils.types import FloatArray
from tdalab._utils.validation import validate_choice, validate_integer, validate_number
from tdalab.power import as_points
from tdalab.widgets.serialization import decode, encode

Validator = Callable[[Any, str], Any]


class _ArrayTrait(TraitType[Any, Any]):
    """A trait that compares arrays with `np.array_equal`, and stores read-only copies.

    An in-place write would notify no observer, so it raises instead.
    """

    def __init__(self, default: Any, *, read_only: bool, sync: bool) -> None:
        super().__init__(default, allow_none=True, read_only=read_only)
        if sync:
            self.tag(sync=True, to_json=lambda v, _: encode(v), from_json=lambda v, _: decode(v))

    def set(self, obj: Any, value: Any) -> None:
        old = self.get(obj)
        if not _are_equal(old, value):
            obj._trait_values[self.name] = new = _freeze(value)
            obj._notify_trait(self.name, old, new)


class Result(_ArrayTrait):
    """A computed trait. While the widget has an error, its value is `empty_value`."""

    def __init__(self, empty_value: Any = None, *, sync: bool = False) -> None:
        super().__init__(empty_value, read_only=True, sync=sync)


class Setting(_ArrayTrait):
    """An input of a widget. `validator` converts and checks it; an `optional` one may be None."""

    def __init__(self, validator: Validator, *, optional: bool = False, sync: bool = True) -> None:
        super().__init__(None, read_only=False, sync=sync)
        self.validator, self.optional = validator, optional

    def set(self, obj: Any, value: Any) -> None:
        """Validate and store `value`."""
        if value is None and self.optional:
            super().set(obj, None)
        elif value is None or value is not self.get(obj):
            super().set(obj, self.validator(value, str(self.name)))


class PointSource(Setting):
    """A setting that also takes a `PointEditor`, and tracks it until other data is assigned."""

    def set(self, obj: Any, value: Any) -> None:
        """Link `value` if it is an editor. Otherwise validate and store it."""
        if isinstance(value, HasTraits):
            obj._link_editor(self.name, value)
        elif value is None or value is not self.get(obj):
            checked = self.validator(value, str(self.name))
            if obj._editor and value is not obj._editor.points:
                obj._unlink_editor()
            _ArrayTrait.set(self, obj, checked)


def _are_equal(old: Any, new: Any) -> bool:
    if old is new:
        return True
    if isinstance(old, np.ndarray) and isinstance(new, np.ndarray):
        return np.array_equal(old, new)
    if isinstance(old, tuple) and isinstance(new, tuple):
        return len(old) == len(new) and all(map(_are_equal, old, new))
    return isinstance(old, str | int | float) and isinstance(new, str | int | float) and old == new


def _freeze(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_freeze, value))
    if isinstance(value, np.ndarray):
        value = value.copy()
        value.flags.writeable = False
    return value


class LinkObserver:
    """Wraps an observer of `traitlets.link`, which needs a scalar from ``a != b``."""

    class ComparableArray(np.ndarray):
        """An array view whose ``!=`` returns a scalar."""

        def __ne__(self, other: Any) -> bool:
            return not np.array_equal(np.asarray(self), other)

    def __init__(self, observer: Callable[[Bunch], None]) -> None:
        self.observer = observer

    def __call__(self, change: Bunch) -> None:
        """Forward `change` to the observer."""
        if isinstance(change.new, np.ndarray):
            change = Bunch(change, new=change.new.view(self.ComparableArray))
        self.observer(change)

    def __eq__(self, other: object) -> bool:
        return self.observer == other


def make_integer_validator(low: int = 1, high: float = np.inf) -> Validator:
    """Return a validator for an integer in [`low`, `high`]."""
    return partial(validate_integer, low=low, high=high)


def make_number_validator(low: float = -np.inf, high: float = np.inf) -> Validator:
    """Return a validator for a number in [`low`, `high`]."""
    return partial(validate_number, low=low, high=high)


def make_choice_validator(choices: Collection[str]) -> Validator:
    """Return a validator for one of `choices`."""
    return partial(validate_choice, choices=choices)


def make_array_validator(*shape: int, low: float = -1e100) -> Validator:
    """Return a validator for a small array of `shape` (-1 for any length) with entries >= `low`."""

    def validator(value: Any, name: str) -> FloatArray:
        values = np.array(value, float)
        if values.ndim != len(shape) or not all(map(_matches_size, values.shape, shape)):
            expected = str(shape).replace("-1", "n")
            raise ValueError(f"{name} must have shape {expected}, not {values.shape}.")
        for entry in values.flat:
            validate_number(float(entry), f"Each of {name}", low, 1e100)
        return values

    return validator


def _matches_size(size: int, expected: int) -> bool:
    return expected in (size, -1)


def validate_plane_points(value: Any, name: str) -> FloatArray:
    """Return `value` as an (n, 2) array of finite floats."""
    return as_points(value, name, n_dims=2)
