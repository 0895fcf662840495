"""The optimal matching between two diagrams that can be edited."""

from typing import Any

import numpy as np

from tdalab._utils.types import FloatArray
from tdalab.diagrams import as_diagram, match
from tdalab.widgets.base import TraitValues, Widget, check_size_limit
from tdalab.widgets.geometry import compute_diagram_frame
from tdalab.widgets.traits import Result, Setting, make_number_validator

MAX_POINTS = 5_000
EXAMPLE = [(1, 7), (3, 9), (5, 6.2), (6.5, 8.5)], [(1.8, 8), (4, 7.5), (2, 3), (8, 9)]


class Matching(Widget):
    """Edit two diagrams, and see their optimal matching and what each pair costs.

    Parameters
    ----------
    a, b : array-like of shape (n, 2) and (m, 2), optional
        The diagrams. By default, a small example.
    order, ground : float, default 2
        As in `tdalab.match`. With both infinite, the distance is the bottleneck distance.

    Attributes
    ----------
    distance : float
        The distance between `a` and `b`.
    pairs : ndarray of shape (n_pairs, 2)
        The matched rows of `a` and `b`, with -1 for the diagonal.

    Examples
    --------
    >>> Matching([(0, 4), (10, 12)], [(1, 5)])
    Matching(2 and 1 points, order 2, distance 2)
    """

    _script = "matching"

    a = Setting(as_diagram)
    b = Setting(as_diagram)
    order = Setting(make_number_validator(1))
    ground = Setting(make_number_validator(1))
    distance = Result()
    pairs = Result(np.empty((0, 2), np.int64))

    def __init__(
        self, a: Any = None, b: Any = None, *, order: float = 2, ground: float = 2
    ) -> None:
        if a is None and b is None:
            a, b = EXAMPLE
        a, b = ([] if diagram is None else diagram for diagram in (a, b))
        super().__init__(a=a, b=b, order=order, ground=ground)

    def _prepare(self, changed: set[str]) -> TraitValues:
        return (
            {}
            if self._is_browser_edit
            else {"_view_config": {"frame": compute_diagram_frame([self.a, self.b])}}
        )

    def _compute(self) -> TraitValues:
        check_size_limit(max(len(self.a), len(self.b), 1), MAX_POINTS, "use tdalab.match instead")
        result = match(self.a, self.b, self.order, self.ground)
        ranking = np.argsort(-result.lengths, kind="stable")
        lengths = result.lengths[ranking]
        scene = {
            "distance": result.distance,
            "pairs": result.pairs[ranking],
            "lengths": lengths,
            "cost_fractions": _compute_cost_fractions(lengths, self.order),
        }
        return {"distance": result.distance, "pairs": result.pairs, "_scene": scene}

    def _summarize(self) -> str:
        sizes = f"{len(self.a):,} and {len(self.b):,} points"
        return f"{sizes}, order {self.order:g}, distance {self.distance:.3g}"


def _compute_cost_fractions(lengths: FloatArray, order: float) -> FloatArray:
    """Return each pair's fraction of Σ length^order. At order ∞ only the longest count."""
    longest = lengths.max(initial=0)
    if longest == 0:
        return lengths
    costs = np.isinf(lengths) if longest == np.inf else (lengths / longest) ** order
    return costs / costs.sum()
