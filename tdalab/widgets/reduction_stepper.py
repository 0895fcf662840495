"""The reduction of a boundary matrix over ℤ/2, one column operation at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from string import ascii_lowercase
from typing import Any

import numpy as np

from tdalab._utils.types import FloatArray
from tdalab.power import PowerFunction
from tdalab.widgets.base import TraitValues, Widget, check_size_limit, format_count
from tdalab.widgets.traits import (
    PointSource,
    Result,
    Setting,
    make_choice_validator,
    make_integer_validator,
    validate_plane_points,
)

type Simplex = tuple[int, ...]
type Column = frozenset[int]
"""The rows in which a column has a 1."""

DEFAULT_POINTS = ((0, 0), (4, 0), (5.6, 4), (1.1, 3.9))
# Both limits keep the matrix under 300 columns, and give each vertex a letter.
MAX_POINTS = {"alpha": 26, "cech": 12, "rips": 12}
FEATURE_NAMES = ("component", "loop", "void")
# Bars shorter than this fraction of their death are rounding errors.
RELATIVE_TOLERANCE = 1e-6


@dataclass(frozen=True)
class _Step:
    """Column `index` is now `column`. `source` is the column to add next, or None at the end."""

    index: int
    column: Column
    source: int | None


@dataclass(frozen=True, eq=False)
class _Reduction:
    """A filtration with its whole reduction. `bars` has the birth and death column of each bar."""

    simplices: list[Simplex]
    values: FloatArray
    names: list[str]
    boundary: list[Column]
    steps: list[_Step]
    reduced: list[Column]
    bars: list[tuple[int, int | None]]


class ReductionStepper(Widget):
    """Step through the reduction, with the complex, the matrix and the barcode linked.

    Parameters
    ----------
    points : array-like of shape (n, 2) or PointEditor, optional
        The vertices, named a, b, c, ... By default, a quadrilateral.
    complex : {"alpha", "cech", "rips"}, default "alpha"
        The filtration, up to its triangles, by the radius of the balls. "alpha" takes 26 points,
        and the others 12.
    step : int or None, default 0
        The number of steps that are done. A step starts a column, or adds an earlier column to
        it. None, like any number past the end, is the finished reduction.

    Attributes
    ----------
    simplices : list of tuple of int
        The m simplices, in the order of the filtration.
    values : ndarray of shape (m,)
        The radius at which each enters.
    boundary, matrix : ndarray of shape (m, m)
        The boundary matrix, and what it has become at `step`.
    pairs : ndarray of shape (n_pairs, 2)
        The (row, column) of each pivot that is final at `step`.
    loops : ndarray of shape (n_bars, 2)
        The whole diagram in degree 1, longest bars first, without the bars of length 0.
    cycles : list of ndarray of shape (n_edges, 2)
        For each of `loops`, the edges in the reduced column of the triangle that fills it.
    n_steps : int
        The number of steps of the whole reduction.

    Examples
    --------
    >>> stepper = ReductionStepper([(0, 0), (6, 0), (6, 8), (0, 8)], step=None)
    >>> stepper.loops.tolist(), len(stepper.cycles[0])
    ([[4.0, 5.0]], 4)
    """

    _script = "reduction_stepper"

    points = PointSource(validate_plane_points)
    complex = Setting(make_choice_validator(MAX_POINTS))
    step = Setting(make_integer_validator(0), optional=True)
    simplices = Result([])
    values = Result(np.empty(0))
    boundary = Result(np.empty((0, 0), np.int64))
    matrix = Result(np.empty((0, 0), np.int64))
    pairs = Result(np.empty((0, 2), np.int64))
    loops = Result(np.empty((0, 2)))
    cycles = Result([])
    n_steps = Result(0, sync=True)

    def __init__(
        self, points: Any = DEFAULT_POINTS, *, complex: str = "alpha", step: int | None = 0
    ) -> None:
        super().__init__(points=points, complex=complex, step=step)

    def _prepare(self, changed: set[str]) -> TraitValues:
        if "points" not in changed:
            return {}
        return {"_view_config": {"frame": self._select_frame(self.points, 0.14)}}

    def _compute(self) -> TraitValues:
        reduction = self._memoize(_reduce_filtration, self.points, self.complex)
        simplices, values, steps = reduction.simplices, reduction.values, reduction.steps
        done = steps[: self.step]
        columns = _apply_steps(reduction.boundary, done)
        final_count = sum(step.source is None for step in done)
        pairs = [(max(column), j) for j, column in enumerate(columns[:final_count]) if column]
        bars = [_describe_bar(reduction, birth, death) for birth, death in reduction.bars]
        loops = [bar for bar in bars if bar["degree"] == 1 and not bar["is_instant"]]
        loops.sort(key=lambda bar: bar["interval"][0] - bar["interval"][1])
        # A thin triangle enters an alpha complex very late, and would compress the barcode.
        deaths = [bar["interval"][1] for bar in bars if bar["death"] and not bar["is_instant"]]
        scene = {
            "max_radius": min(values.max(), 1.5 * max(deaths, default=np.inf)) or 1.0,
            "simplices": simplices,
            "names": reduction.names,
            "values": values,
            "columns": [sorted(column) for column in columns],
            "bars": bars,
            "current": done[-1].index if done else -1,
            "source": done[-1].source if done else None,
            "final_count": final_count,
            "caption": _describe_last_step(reduction, done),
        }
        return {
            "_scene": scene,
            "simplices": list(simplices),
            "values": values,
            "boundary": _convert_to_matrix(reduction.boundary),
            "matrix": _convert_to_matrix(columns),
            "pairs": np.array(pairs, np.int64).reshape(-1, 2),
            "loops": np.reshape([bar["interval"] for bar in loops], (-1, 2)),
            "cycles": [np.array([simplices[i] for i in bar["cycle"]]) for bar in loops],
            "n_steps": len(steps),
        }

    def _summarize(self) -> str:
        columns = format_count(len(self.simplices), "column")
        return f"{format_count(len(self.points), 'point')}, {self.complex}, {columns}"


def _reduce_filtration(points: FloatArray, complex_type: str) -> _Reduction:
    hint = "show a sample" if complex_type == "alpha" else "use the alpha complex"
    check_size_limit(len(points), MAX_POINTS[complex_type], hint)
    simplices, values = _build_filtration(points, complex_type)
    indices = {simplex: index for index, simplex in enumerate(simplices)}
    boundary = [
        frozenset(indices[face] for face in combinations(simplex, len(simplex) - 1) if face)
        for simplex in simplices
    ]
    steps = list(_iterate_steps(boundary))
    reduced = _apply_steps(boundary, steps)
    deaths = {max(column): index for index, column in enumerate(reduced) if column}
    # Without tetrahedra, the voids of the Čech and Rips complexes would never die: omit them.
    births = [i for i, column in enumerate(reduced) if not column and len(simplices[i]) < 3]
    bars = [(i, deaths.get(i)) for i in sorted(births, key=lambda i: len(simplices[i]))]
    names = ["".join(ascii_lowercase[vertex] for vertex in simplex) for simplex in simplices]
    return _Reduction(simplices, values, names, boundary, steps, reduced, bars)


def _build_filtration(points: FloatArray, complex_type: str) -> tuple[list[Simplex], FloatArray]:
    """Return the simplices in order of radius, then of dimension, and their radii."""
    # This module imports gudhi, which most widgets do not need.
    from tdalab.power.complexes import build_alpha_complex, cech_complex, rips_complex

    balls = PowerFunction(points, np.zeros(len(points)))
    if complex_type == "alpha":
        tree = build_alpha_complex(balls)
    else:
        tree = cech_complex(balls) if complex_type == "cech" else rips_complex(balls)
    entries = sorted((value, len(simplex), simplex) for simplex, value in tree.get_simplices())
    return [tuple(entry[2]) for entry in entries], np.sqrt(np.abs([entry[0] for entry in entries]))


def _iterate_steps(boundary: list[Column]) -> Iterator[_Step]:
    """Run the standard reduction: add earlier columns until the lowest 1 is in a row of its own."""
    pivots: dict[int, _Step] = {}
    for index, column in enumerate(boundary):
        while column and (source := pivots.get(max(column))):
            yield _Step(index, column, source.index)
            column ^= source.column
        final = _Step(index, column, None)
        if column:
            pivots[max(column)] = final
        yield final


def _apply_steps(boundary: list[Column], steps: list[_Step]) -> list[Column]:
    changed = {step.index: step.column for step in steps}
    return [changed.get(index, column) for index, column in enumerate(boundary)]


def _convert_to_matrix(columns: list[Column]) -> np.ndarray:
    matrix = np.zeros((len(columns), len(columns)), np.int64)
    for index, column in enumerate(columns):
        matrix[list(column), index] = 1
    return matrix


def _describe_bar(reduction: _Reduction, birth: int, death: int | None) -> TraitValues:
    interval = reduction.values[birth], np.inf if death is None else reduction.values[death]
    return {
        "birth": birth,
        "death": death,
        "degree": len(reduction.simplices[birth]) - 1,
        "interval": interval,
        "is_instant": bool(interval[0] >= interval[1] * (1 - RELATIVE_TOLERANCE)),
        "cycle": [birth] if death is None else sorted(reduction.reduced[death]),
    }


def _describe_last_step(reduction: _Reduction, done: list[_Step]) -> str:
    if not done:
        return "This is the boundary matrix. Press Next to start on its first column."
    step, names = done[-1], reduction.names
    name, dimension = names[step.index], len(reduction.simplices[step.index]) - 1
    subject = f"Column {name} {'now ' * (len(done) > 1 and done[-2].index == step.index)}"
    if not step.column:
        return f"{subject}holds no 1, so {name} creates a {FEATURE_NAMES[dimension]}."
    pivot = names[max(step.column)]
    if step.source is not None:
        return (
            f"{subject}ends in row {pivot}, which is taken. Next, add {names[step.source]} to it."
        )
    victim = f"the {FEATURE_NAMES[dimension - 1]} born with {pivot}"
    return f"{subject}ends in row {pivot}, which is free. So {name} kills {victim}."
