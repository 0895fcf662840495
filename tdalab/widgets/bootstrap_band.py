"""The bootstrap confidence band of a robust diagram, one resample at a time."""

from typing import TYPE_CHECKING, Any

import numpy as np

from tdalab.widgets.base import TraitValues, Widget, check_size_limit, format_count
from tdalab.widgets.geometry import compute_diagram_frame
from tdalab.widgets.traits import (
    PointSource,
    Result,
    Setting,
    make_integer_validator,
    make_number_validator,
    validate_plane_points,
)

if TYPE_CHECKING:
    from tdalab.power.bootstrap import Resample

MAX_POINTS = 3_000
MAX_RESAMPLES = 199
MAX_DRAWN_BARS = 12


class BootstrapBand(Widget):
    """Resample a point cloud, and watch the confidence band of its loops form.

    With 59 resamples and the default `confidence`, `band` is the result of
    `tdalab.power.estimate_confidence_band` for the same `random_state`.

    Parameters
    ----------
    points : array-like of shape (n, 2) or PointEditor
        The data.
    n_resamples : int, default 0
        The number of resamples, at most 199. The last one is shown.
    confidence : float, default 0.95
        From 0.5 to 0.99.
    n_neighbors : int, optional
        The DTM's k. By default 1.5 √n.
    random_state : int, default 0
        The seed of the resamples.

    Attributes
    ----------
    diagram : ndarray of shape (n_bars, 2)
        The robust diagram of `points` in degree 1, longest bars first.
    distances : ndarray of shape (n_resamples,)
        The bottleneck distance from `diagram` to the diagram of each resample.
    band : float
        The radius b. It is infinite while there are too few resamples for `confidence`.
    n_significant : int
        The number of bars that are longer than 2b.

    Examples
    --------
    >>> from tdalab.datasets import noisy_circle
    >>> BootstrapBand(noisy_circle(random_state=0)[0], n_resamples=19).n_significant
    1
    """

    _script = "bootstrap_band"

    points = PointSource(validate_plane_points)
    n_resamples = Setting(make_integer_validator(0, MAX_RESAMPLES))
    confidence = Setting(make_number_validator(0.5, 0.99))
    n_neighbors = Setting(make_integer_validator(), optional=True)
    random_state = Setting(make_integer_validator(0))
    diagram = Result(np.empty((0, 2)), sync=True)
    distances = Result(np.empty(0), sync=True)
    band = Result(np.inf, sync=True)
    n_significant = Result(0, sync=True)

    def __init__(
        self,
        points: Any,
        *,
        n_resamples: int = 0,
        confidence: float = 0.95,
        n_neighbors: int | None = None,
        random_state: int = 0,
    ) -> None:
        super().__init__(
            points=points,
            n_resamples=n_resamples,
            confidence=confidence,
            n_neighbors=n_neighbors,
            random_state=random_state,
        )

    def _prepare(self, changed: set[str]) -> TraitValues:
        if changed - {"n_resamples", "confidence"}:
            self._resamples: list[Resample] = []
        if "points" not in changed:
            return {}
        config = {"frame": self._select_frame(self.points), "max_resamples": MAX_RESAMPLES}
        return {"_view_config": config}

    def _compute(self) -> TraitValues:
        # This module imports gudhi, which most widgets do not need.
        from tdalab.power.bootstrap import Bootstrap, draw_seeds, select_band_radius

        check_size_limit(len(self.points), MAX_POINTS, "call td.power.estimate_confidence_band")
        bootstrap = self._memoize(Bootstrap, self.points, 1, self.n_neighbors)
        for seed in draw_seeds(self.n_resamples, self.random_state)[len(self._resamples) :]:
            self._resamples.append(bootstrap.draw_resample(seed))
        resamples, diagram = self._resamples[: self.n_resamples], bootstrap.diagram
        distances = np.array([resample.distance for resample in resamples])
        bands = [
            select_band_radius(distances[:count], self.confidence)
            for count in range(self.n_resamples + 1)
        ]
        drawn_bars = [resample.diagram[:MAX_DRAWN_BARS] for resample in resamples]
        scene = {
            "n_neighbors": bootstrap.n_neighbors,
            "frame": compute_diagram_frame([diagram, *drawn_bars]),
            "counts": resamples[-1].counts if resamples else None,
            "last_bars": drawn_bars[-1] if resamples else [],
            "earlier_bars": np.concatenate([np.empty((0, 2)), *drawn_bars[:-1]]),
            "bands": np.array(bands),
        }
        return {
            "_scene": scene,
            "diagram": diagram,
            "distances": distances,
            "band": bands[-1],
            "n_significant": int(np.sum(diagram[:, 1] - diagram[:, 0] > 2 * bands[-1])),
        }

    def _summarize(self) -> str:
        resamples = format_count(self.n_resamples, "resample")
        return f"{format_count(len(self.points), 'point')}, {resamples}"
