"""Three means of a few diagrams, side by side."""

from typing import Any

import numpy as np

from tdalab._utils.types import FloatArray
from tdalab.diagrams import Barycenter, as_diagrams, barycenter
from tdalab.widgets.base import TraitValues, Widget, check_size_limit, format_count
from tdalab.widgets.geometry import compute_diagram_frame
from tdalab.widgets.traits import (
    Result,
    Setting,
    make_array_validator,
    make_integer_validator,
    make_number_validator,
)

MAX_DIAGRAMS = 6
MAX_POINTS = 5_000
MAX_GRID = 200
# From each of these diagrams B-Munkres stops at another local minimum.
EXAMPLE = (
    [(0.6, 6.2), (3.0, 8.9), (4.9, 7.0), (6.0, 8.4)],
    [(0.9, 8.3), (4.1, 8.4), (2.7, 4.6)],
    [(0.5, 9.2), (3.4, 7.4), (2.9, 5.1), (6.3, 9.4)],
)


def _validate_diagrams(value: Any, name: str) -> tuple[FloatArray, ...]:
    diagrams = tuple(as_diagrams(value, name))
    check_size_limit(len(diagrams), MAX_DIAGRAMS, "use tdalab.barycenter instead", "diagram")
    return diagrams


def _validate_flag(value: Any, name: str) -> bool:
    return bool(value)


class SinkhornMeans(Widget):
    """Edit a few diagrams, and compare Sinkhorn's mean, B-Munkres and the exact refinement.

    Parameters
    ----------
    diagrams : sequence of array-like of shape (n_i, 2), optional
        Up to six diagrams. By default, a small example.
    weights : array-like of shape (n_diagrams,), optional
        Equal by default.
    gamma : float, optional
        The smoothing, as in `tdalab.barycenter` with ``method="sinkhorn"``.
    grid : int, default 40
        The number of bins along each axis.
    debiased : bool, default True
        Whether the entropic bias is removed.
    start : int, default 0
        The index of the diagram that initialises B-Munkres.

    Attributes
    ----------
    histogram : ndarray of shape (grid, grid)
        Sinkhorn's mean, indexed by birth and then death.
    means, energies : dict
        The mean diagram and its energy for "sinkhorn", "munkres" and "refined", which is the
        exchange method initialised with Sinkhorn's mean.

    References
    ----------
    T. Lacombe, M. Cuturi and S. Oudot, "Large scale computation of means and clusters for
    persistence diagrams using optimal transport", NeurIPS 2018.

    Examples
    --------
    >>> SinkhornMeans([[(0, 6)], [(2, 8)]]).means["munkres"].round(6).tolist()
    [[1.0, 7.0]]
    """

    _script = "sinkhorn_means"

    diagrams = Setting(_validate_diagrams)
    weights = Setting(make_array_validator(-1, low=0), optional=True)
    gamma = Setting(make_number_validator(1e-12, 1e6), optional=True)
    grid = Setting(make_integer_validator(2, MAX_GRID))
    debiased = Setting(_validate_flag)
    start = Setting(make_integer_validator(0))
    histogram = Result(np.empty((0, 0)))
    means = Result({})
    energies = Result({})

    def __init__(
        self,
        diagrams: Any = None,
        *,
        weights: Any = None,
        gamma: float | None = None,
        grid: int = 40,
        debiased: bool = True,
        start: int = 0,
    ) -> None:
        super().__init__(
            diagrams=EXAMPLE if diagrams is None else diagrams,
            weights=weights,
            gamma=gamma,
            grid=grid,
            debiased=debiased,
            start=start,
        )

    def _prepare(self, changed: set[str]) -> TraitValues:
        values: TraitValues = {}
        n_diagrams = len(self.diagrams)
        if self.weights is None or ("weights" not in changed and len(self.weights) != n_diagrams):
            values["weights"] = np.full(n_diagrams, 1 / n_diagrams)
        if "start" not in changed and self.start >= n_diagrams:
            values["start"] = 0
        if not self._is_browser_edit:
            values["_view_config"] = {
                "frame": compute_diagram_frame(self.diagrams),
                "capacity": MAX_DIAGRAMS,
            }
        return values

    def _compute(self) -> TraitValues:
        check_size_limit(
            max(1, *map(len, self.diagrams)), MAX_POINTS, "use tdalab.barycenter instead"
        )
        start = make_integer_validator(0, len(self.diagrams) - 1)(self.start, "start")
        inputs = self.diagrams, self.weights
        smooth, refined = self._memoize(
            _compute_sinkhorn_means, *inputs, self.gamma, self.grid, self.debiased
        )
        munkres = barycenter(*inputs, "munkres", init=start)
        means = {"sinkhorn": smooth, "munkres": munkres, "refined": refined}
        scene = {
            "means": {
                name: {"points": mean.points, "energy": _round_energy(mean), "groups": mean.groups}
                for name, mean in means.items()
            },
            "heat": smooth.histogram.T,
            "extent": smooth.edges[[0, -1, 0, -1]],
            "mass": smooth.histogram.sum(),
            "gamma": smooth.gamma,
        }
        return {
            "_scene": scene,
            "histogram": smooth.histogram,
            "means": {name: mean.points for name, mean in means.items()},
            "energies": {name: mean.energy for name, mean in means.items()},
        }

    def _summarize(self) -> str:
        return f"{format_count(len(self.diagrams), 'diagram')}, grid {self.grid}"


def _round_energy(mean: Barycenter) -> float:
    """Return the energy, or 0 if it is only the rounding error of the coordinates."""
    scale = np.abs(mean.points[np.isfinite(mean.points)]).max(initial=0)
    return mean.energy if mean.energy > (1e-9 * scale) ** 2 else 0.0


def _compute_sinkhorn_means(
    diagrams: tuple[FloatArray, ...],
    weights: FloatArray,
    gamma: float | None,
    grid: int,
    debiased: bool,
) -> tuple[Barycenter, Barycenter]:
    """Return Sinkhorn's mean and its refinement. The grid is too small to benefit from a GPU."""
    options: TraitValues = {"gamma": gamma, "grid": grid, "debiased": debiased, "device": "cpu"}
    smooth = barycenter(diagrams, weights, "sinkhorn", **options)
    return smooth, barycenter(diagrams, weights, "exchange", init=smooth.points)
