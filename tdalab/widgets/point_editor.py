"""An editor for point clouds."""

from typing import Any

import numpy as np

from tdalab.widgets.base import TraitValues, Widget, check_size_limit, format_count
from tdalab.widgets.traits import (
    Setting,
    make_array_validator,
    make_choice_validator,
    make_number_validator,
    validate_plane_points,
)

MAX_POINTS = 20_000


def _validate_mask(value: Any, name: str) -> np.ndarray:
    return make_array_validator(-1)(value, name).astype(bool)


class PointEditor(Widget):
    """Draw, spray, move and erase points. Pass the editor to another widget in place of points.

    Parameters
    ----------
    points : array-like of shape (n, 2), optional
        The initial points.
    tool : {"spray", "draw", "outliers", "move", "erase"}, default "spray"
        The active tool.
    brush : float, default 0.05
        The radius of the spray and the eraser, as a fraction of the plot's height.

    Attributes
    ----------
    outliers : ndarray of bool of shape (n,)
        True for the points that the outlier tool added.

    Examples
    --------
    >>> PointEditor([[0, 0], [1, 2]])
    PointEditor(2 points, 0 outliers)
    """

    _script = "point_editor"

    points = Setting(validate_plane_points)
    outliers = Setting(_validate_mask)
    tool = Setting(make_choice_validator(("spray", "draw", "outliers", "move", "erase")))
    brush = Setting(make_number_validator(0.01, 0.5))

    def __init__(self, points: Any = None, *, tool: str = "spray", brush: float = 0.05) -> None:
        points = [] if points is None else points
        super().__init__(points=points, outliers=[], tool=tool, brush=brush)

    def _prepare(self, changed: set[str]) -> TraitValues:
        values: TraitValues = {}
        if "points" in changed:
            values["_view_config"] = {
                "frame": self._select_frame(self.points),
                "capacity": MAX_POINTS,
            }
            if len(self.outliers) != len(self.points):
                values["outliers"] = np.zeros(len(self.points))
        return values

    def _compute(self) -> TraitValues:
        if len(self.points):
            check_size_limit(len(self.points), MAX_POINTS, "edit a random sample")
        if len(self.outliers) != len(self.points):
            raise ValueError(
                f"outliers must have length {len(self.points)}, not {len(self.outliers)}."
            )
        return {}

    def _summarize(self) -> str:
        outliers = format_count(self.outliers.sum(), "outlier")
        return f"{format_count(len(self.points), 'point')}, {outliers}"
