"""Proposition 1: when and where two growing ellipses touch."""

from typing import Any

import numpy as np

from tdalab._utils.types import FloatArray
from tdalab.power import PowerFunction
from tdalab.widgets.base import TraitValues, Widget
from tdalab.widgets.geometry import compute_limits, compute_plane_frame
from tdalab.widgets.traits import Result, Setting, make_array_validator


class TwoEllipses(Widget):
    """Drag, turn, stretch and weight two ellipses, and see the root of equation (2).

    Parameters
    ----------
    centers : array-like of shape (2, 2)
        A row for each ellipse.
    radii : array-like of shape (2, 2)
        The semi-axes at level ω + 1: the square roots of the eigenvalues of Σ.
    angles : array-like of shape (2,)
        The directions of the first semi-axes, in degrees.
    weights : array-like of shape (2,)
        The birth times ω.

    Attributes
    ----------
    function : PowerFunction
        The two pieces.
    covariances : ndarray of shape (2, 2, 2)
        Their matrices Σ.
    time, point, nested, root
        As in the result of `PowerFunction.meeting`.

    References
    ----------
    C. Brécheteau, "Robust anisotropic power-functions-based filtrations for clustering",
    SoCG 2020, Proposition 1.

    Examples
    --------
    >>> round(TwoEllipses([[0, 0], [6, 0]], radii=[[2, 1], [1, 1]], angles=[0, 0]).time, 9)
    4.0
    """

    _script = "two_ellipses"

    centers = Setting(make_array_validator(2, 2))
    radii = Setting(make_array_validator(2, 2, low=1e-100))
    angles = Setting(make_array_validator(2))
    weights = Setting(make_array_validator(2))
    function = Result()
    covariances = Result()
    time = Result()
    point = Result()
    nested = Result()
    root = Result()

    def __init__(
        self,
        centers: Any = ((-2, 0), (2, 0.5)),
        radii: Any = ((1.5, 0.6), (1, 0.5)),
        angles: Any = (30, 110),
        weights: Any = (0, 0),
    ) -> None:
        super().__init__(centers=centers, radii=radii, angles=angles, weights=weights)

    def _prepare(self, changed: set[str]) -> TraitValues:
        if self._is_browser_edit:
            frame = self._view_config["frame"]
        else:
            max_radii = self.radii.max(axis=1, keepdims=True)
            corners = np.vstack([self.centers - max_radii, self.centers + max_radii])
            frame = compute_plane_frame(corners, 0.25)
        return {"_view_config": {"frame": frame, "weight_ranges": self._select_weight_ranges()}}

    def _compute_axes(self) -> FloatArray:
        """Return the (2, 2, 2) matrices whose columns are each ellipse's semi-axes."""
        cos, sin = np.cos(np.radians(self.angles)), np.sin(np.radians(self.angles))
        return np.array([[cos, -sin], [sin, cos]]).transpose(2, 0, 1) * self.radii[:, None]

    def _select_weight_ranges(self) -> FloatArray:
        """Return slider ranges that include the weight at which each ellipse becomes nested."""
        offsets = np.linalg.solve(self._compute_axes(), self.centers[1] - self.centers[0])
        nesting_weights = (self.weights + 1.25 * np.sum(offsets**2, axis=1))[::-1]
        upper = np.maximum(np.ceil(np.maximum(nesting_weights, 10)), self.weights)
        return np.column_stack([np.minimum(self.weights, 0), upper])

    def _compute(self) -> TraitValues:
        axes = self._compute_axes()
        function = PowerFunction(self.centers, self.weights, axes @ axes.swapaxes(1, 2))
        meeting = function.meeting(0, 1)
        # The root for equal weights is the largest, so the axis does not depend on the weights.
        largest = PowerFunction(self.centers, [0, 0], function.covariances).meeting(
            *np.argsort(self.weights, kind="stable").tolist()
        )
        roots = 1.5 * (largest.root or 1) * np.linspace(0, 1, 160) ** 2
        curve = np.column_stack([roots, meeting.equation(roots)])
        result = {name: getattr(meeting, name) for name in ("time", "point", "nested", "root")}
        frame = (
            *compute_limits(roots, 0.03, 0),
            *compute_limits(np.append(curve[:, 1], meeting.gap), 0.08, 0.12),
        )
        scene = {**result, "gap": meeting.gap, "curve": curve, "frame": frame}
        return result | {"function": function, "covariances": function.covariances, "_scene": scene}

    def _summarize(self) -> str:
        return f"{'nested' if self.nested else 'touching'} at t = {self.time:.3g}"
