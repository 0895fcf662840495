"""The trimmed Lloyd iteration, one step at a time."""

from itertools import pairwise
from typing import Any

import numpy as np

from tdalab._utils.types import FloatArray, IntArray
from tdalab.power import PowerFit, fit_pdtm, fit_plm
from tdalab.widgets.base import TraitValues, Widget, check_size_limit, format_count
from tdalab.widgets.geometry import compute_outlines, compute_pixel_centers
from tdalab.widgets.traits import (
    PointSource,
    Result,
    Setting,
    make_choice_validator,
    make_integer_validator,
    make_number_validator,
    validate_plane_points,
)

MAX_POINTS = 20_000
GRID_WIDTH = 320
FITS = {"plm": fit_plm, "pdtm": fit_pdtm}
INIT_METHODS = ("random", "greedy")


class LloydStepper(Widget):
    """Step through one run of a c-PLM or c-PDTM fit: cells, trimmed points and cost.

    Parameters
    ----------
    points : array-like of shape (n, 2) or PointEditor
        The data.
    method : {"plm", "pdtm"}, default "plm"
        Whether the pieces are ellipses or balls.
    n_centers, n_neighbors : int, default 12 and 15
        The paper's c and k.
    outlier_fraction : float, default 0.2
        The fraction of points that each step trims.
    init : {"random", "greedy"}, default "random"
        The initialisation. The costs of the other one are drawn too, once it has been run.
    random_state : int, default 0
        The seed of the initialisation.
    step : int, default 0
        The index of the iterate that is shown, clamped to the last.

    Attributes
    ----------
    fit : PowerFit
        The whole run.
    costs : ndarray of shape (n_steps,)
        The trimmed cost of each iterate.
    function : PowerFunction
        The iterate that is shown.
    labels : ndarray of shape (n,)
        The cell of each point in that iterate, or -1 if it is trimmed.

    Examples
    --------
    >>> points = np.random.default_rng(0).normal(size=(100, 2))
    >>> stepper = LloydStepper(points, n_centers=3)
    >>> bool(stepper.costs[-1] <= stepper.costs[0])
    True
    """

    _script = "lloyd_stepper"

    points = PointSource(validate_plane_points)
    method = Setting(make_choice_validator(FITS))
    n_centers = Setting(make_integer_validator())
    n_neighbors = Setting(make_integer_validator())
    outlier_fraction = Setting(make_number_validator(0, 0.99))
    init = Setting(make_choice_validator(INIT_METHODS))
    random_state = Setting(make_integer_validator(0))
    step = Setting(make_integer_validator(0))
    fit = Result()
    costs = Result(np.empty(0), sync=True)
    function = Result()
    labels = Result(np.empty(0, np.int64), sync=True)

    def __init__(
        self,
        points: Any,
        *,
        method: str = "plm",
        n_centers: int = 12,
        n_neighbors: int = 15,
        outlier_fraction: float = 0.2,
        init: str = "random",
        random_state: int = 0,
        step: int = 0,
    ) -> None:
        super().__init__(
            points=points,
            method=method,
            n_centers=n_centers,
            n_neighbors=n_neighbors,
            outlier_fraction=outlier_fraction,
            init=init,
            random_state=random_state,
            step=step,
        )

    def _prepare(self, changed: set[str]) -> TraitValues:
        if changed - {"step", "init"}:
            self._runs: dict[str, tuple[PowerFit, list[IntArray]]] = {}
        return (
            {"_view_config": {"frame": self._select_frame(self.points)}}
            if "points" in changed
            else {}
        )

    def _fit_function(self) -> tuple[PowerFit, list[IntArray]]:
        check_size_limit(len(self.points), MAX_POINTS, "show a random sample")
        n_signal = max(1, round(len(self.points) * (1 - self.outlier_fraction)))
        sizes = self.n_centers, self.n_neighbors, n_signal
        fit = FITS[self.method](self.points, *sizes, self.random_state, init=self.init, n_init=1)
        return fit, _track_seed_indices(fit, self.points)

    def _compute(self) -> TraitValues:
        if self.init not in self._runs:
            self._runs[self.init] = self._fit_function()
        fit, seeds = self._runs[self.init]
        step_index = min(self.step, len(fit.history) - 1)
        step = fit.history[step_index]
        grid = self._memoize(compute_pixel_centers, self._view_config["frame"], GRID_WIDTH)
        trajectories = np.full((self.n_centers, step_index + 1, 2), np.nan)
        for index, earlier in enumerate(fit.history[: step_index + 1]):
            trajectories[seeds[index], index] = earlier.function.centers
        costs = {init: [s.cost for s in run.history] for init, (run, _) in self._runs.items()}
        scene = {
            "step": step_index,
            "shapes": compute_outlines(step.function),
            "level": step.level,
            "seeds": seeds[step_index],
            "trajectories": trajectories[seeds[step_index]],
            "cells": step.function.cells(grid.reshape(-1, 2)).reshape(grid.shape[:2]),
            "runs": costs,
        }
        return {
            "_scene": scene,
            "fit": fit,
            "costs": np.array(costs[self.init]),
            "function": step.function,
            "labels": step.labels(self.points),
        }

    def _summarize(self) -> str:
        sizes = f"c={self.n_centers}, k={self.n_neighbors}"
        return (
            f"{format_count(len(self.points), 'point')}, {self.method}, {sizes}, {self.init} seeds"
        )


def _track_seed_indices(fit: PowerFit, points: FloatArray) -> list[IntArray]:
    """Return each piece's initial index at each step, which sets its colour."""
    seed_indices = [np.arange(len(fit.history[0].function))]
    for step, following in pairwise(fit.history):
        sizes = np.bincount(step.labels(points) + 1, minlength=len(step.function) + 1)[1:]
        surviving = np.sort(np.argsort(-sizes, kind="stable")[: len(following.function)])
        seed_indices.append(seed_indices[-1][surviving])
    return seed_indices
