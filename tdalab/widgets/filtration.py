"""Growing sublevel sets, with their barcode and diagram."""

from typing import TYPE_CHECKING, Any

import numpy as np

from tdalab._utils.types import FloatArray, IntArray
from tdalab.clustering import merge_components
from tdalab.power import PowerFunction, as_points, cech_complex
from tdalab.widgets.base import TraitValues, Widget, check_size_limit, format_count
from tdalab.widgets.geometry import compute_limits, compute_outlines
from tdalab.widgets.traits import (
    PointSource,
    Result,
    Setting,
    make_array_validator,
    make_number_validator,
    validate_plane_points,
)

if TYPE_CHECKING:
    from gudhi import SimplexTree

MAX_NODES = 2_000
MAX_ELLIPSES = 200
# Above this count the Čech complex is too dense to draw. The alpha complex has its topology.
MAX_CECH_BALLS = 30
RELATIVE_TOLERANCE = 1e-9


def _validate_source(value: Any, name: str) -> FloatArray | PowerFunction:
    if not isinstance(value, PowerFunction):
        return (
            as_points(value, name)[:, 0]
            if np.ndim(value) == 1
            else validate_plane_points(value, name)
        )
    if value.n_dims != 2:
        raise ValueError(f"{name} must be a function on the plane, not in {value.n_dims}-D.")
    return value


class Filtration(Widget):
    """Slide or play the level: shapes grow, and the barcode and the diagram fill in step.

    Parameters
    ----------
    source : array-like of shape (n, 2) or (n,), PointEditor or PowerFunction
        Points, for balls whose radius is the level; the values of a 1-D function; or a power
        function on the plane. With a `PointEditor`, the widget also has its drawing tools.
    level : float, optional
        By default, a level before the last merge.
    points : array-like of shape (m, 2), optional
        Points to show behind a power function.
    x : array-like of shape (n,), optional
        The increasing positions of a 1-D function's values.

    Attributes
    ----------
    diagram, loops : ndarray of shape (n_bars, 2)
        The persistence diagrams in degrees 0 and 1, by decreasing persistence.
    n_components, n_loops : int
        The Betti numbers at `level`.

    Examples
    --------
    >>> Filtration([3, 0, 2, 1, 3], level=1.5).diagram.tolist()
    [[0.0, inf], [1.0, 2.0]]
    """

    _script = "filtration"

    source = PointSource(_validate_source, sync=False)
    level = Setting(make_number_validator(), optional=True)
    points = Setting(validate_plane_points, optional=True)
    x = Setting(make_array_validator(-1), optional=True, sync=False)
    diagram = Result(np.empty((0, 2)))
    loops = Result(np.empty((0, 2)))
    n_components = Result(0)
    n_loops = Result(0)
    _drawing = Result(sync=True)

    def __init__(
        self, source: Any, *, level: float | None = None, points: Any = None, x: Any = None
    ) -> None:
        super().__init__(source=source, level=level, points=points, x=x)

    def _prepare(self, changed: set[str]) -> TraitValues:
        if changed <= {"level"}:
            return {}
        if isinstance(self.source, PowerFunction):
            background = [] if self.points is None else [self.points]
            frame = self._select_frame(
                np.vstack([_get_extreme_points(self.source, self.points is None), *background])
            )
        elif self.source.ndim == 1:
            positions = np.arange(len(self.source), dtype=float) if self.x is None else self.x
            frame = (*compute_limits(positions, 0, 0), *compute_limits(self.source, 0.08, 0.16))
        else:
            frame = self._select_frame(self.source, 0.12)
        editor = self._editor
        if not editor:
            return {"_view_config": {"frame": frame, "editor": None}, "_drawing": None}
        tools = {"tool": editor.tool, "brush": editor.brush, "capacity": MAX_NODES}
        drawing = {"points": editor.points, "outliers": editor.outliers}
        return {"_view_config": {"frame": frame, "editor": tools}, "_drawing": drawing}

    def _make_empty_results(self, error: str) -> TraitValues:
        return super()._make_empty_results(error) | {"_drawing": self._drawing}

    def _apply_changes(self, changes: TraitValues) -> None:
        if (drawing := changes.pop("_drawing", None)) and self._editor:
            self._editor._apply_changes(drawing)
        super()._apply_changes(changes)

    def _compute(self) -> TraitValues:
        scene = self._memoize(_compute_filtration, self.source, self.x)
        level = scene["start"] if self.level is None else self.level
        return {
            "_scene": scene,
            "level": level,
            "diagram": scene["diagram"],
            "loops": scene["loops"],
            "n_components": _count_alive(scene["diagram"], level),
            "n_loops": _count_alive(scene["loops"], level),
        }

    def _summarize(self) -> str:
        if self._scene["kind"] == "curve":
            return f"a function of {format_count(len(self.source), 'value')}"
        is_round = getattr(self.source, "covariances", None) is None
        return format_count(len(self.source), "ball" if is_round else "ellipse")


def _count_alive(diagram: FloatArray, level: float) -> int:
    dead = (diagram[:, 1] <= level) & np.isfinite(diagram[:, 1])
    return int(np.count_nonzero((diagram[:, 0] <= level) & ~dead))


def _get_extreme_points(function: PowerFunction, with_outlines: bool) -> FloatArray:
    """Return the centres or, `with_outlines`, the corners of the ellipses' bounding boxes."""
    if not with_outlines or function.covariances is None:
        return function.centers
    widths = np.sqrt(np.diagonal(function.covariances, axis1=1, axis2=2))
    return np.vstack([function.centers - widths, function.centers + widths])


def _compute_filtration(source: FloatArray | PowerFunction, x: FloatArray | None) -> TraitValues:
    """Compute the whole filtration, so that the browser can draw any level without Python."""
    check_size_limit(len(source), MAX_NODES, "show a sample")
    if isinstance(source, PowerFunction):
        scene = {"kind": "pieces", **_compute_union_filtration(source, lambda times: times)}
    elif source.ndim == 2:
        scene = {
            "kind": "balls",
            **_compute_union_filtration(PowerFunction(source, np.zeros(len(source))), np.sqrt),
        }
    else:
        scene = {"kind": "curve", **_compute_curve_filtration(source, x)}
    values = source if scene["kind"] == "curve" else np.vstack([scene["diagram"], scene["loops"]])
    low, last_merge_level = compute_limits(
        scene["diagram"], 0 if scene["kind"] == "balls" else 0.04, 0.12
    )
    high = compute_limits(np.asarray(values), 0, 0.12)[1]
    scene |= {"levels": (low, max(high, last_merge_level)), "last_merge_level": last_merge_level}
    start = 0.7 * (last_merge_level - low) if scene["kind"] == "pieces" else 0.25 * (high - low)
    return scene | {"start": low + start}


def _compute_components(matrix: FloatArray) -> TraitValues:
    result = merge_components(matrix)
    return {
        "diagram": result.diagram,
        "nodes": result.diagram_nodes,
        "deaths": result.deaths,
        "parents": result.parents,
    }


def _compute_curve_filtration(values: FloatArray, x: FloatArray | None) -> TraitValues:
    positions = np.arange(len(values)) if x is None else x
    if len(positions) != len(values) or (np.diff(positions) <= 0).any():
        raise ValueError(f"x must hold {len(values)} increasing numbers, one for each value.")
    matrix = np.full((len(values), len(values)), np.inf)
    np.fill_diagonal(matrix, values)
    left = np.arange(len(values) - 1)
    matrix[left, left + 1] = matrix[left + 1, left] = np.maximum(values[:-1], values[1:])
    no_simplices = {
        "loops": np.empty((0, 2)),
        "cycles": [],
        "edges": [],
        "triangles": [],
        "shapes": [],
    }
    return {
        **_compute_components(matrix),
        **no_simplices,
        "positions": np.column_stack([positions, values]),
    }


def _compute_union_filtration(function: PowerFunction, to_level: Any) -> TraitValues:
    """Compute the filtration of a union of pieces. `to_level` maps values to levels."""
    uses_alpha_complex = function.covariances is None and len(function) > MAX_CECH_BALLS
    if not uses_alpha_complex:
        check_size_limit(len(function), MAX_ELLIPSES, "fit fewer centres", "ellipse")
    tree = _build_alpha_complex(function) if uses_alpha_complex else cech_complex(function)
    tree.compute_persistence(min_persistence=-1)
    # The triangles that kill a loop, even one of zero persistence, cover all the others.
    simplex_pairs = [(*edge, *face) for edge, face in tree.persistence_pairs() if len(face) == 3]
    cycles = np.array(simplex_pairs, np.int64).reshape(-1, 5)
    intervals = [
        (tree.filtration(cycle[:2]), tree.filtration(cycle[2:])) for cycle in simplex_pairs
    ]
    loops = to_level(np.reshape(intervals, (-1, 2)))
    lengths = loops[:, 1] - loops[:, 0]
    loop_indices = np.flatnonzero(lengths > RELATIVE_TOLERANCE * np.abs(loops).max(axis=1))
    loop_indices = loop_indices[np.argsort(-lengths[loop_indices], kind="stable")]
    edge_rows = [(*edge, time) for edge, time in tree.get_skeleton(1) if len(edge) == 2]
    edges = np.reshape(edge_rows, (-1, 3))
    return {
        **_compute_components(to_level(function.merge_matrix())),
        "positions": function.centers,
        "shapes": compute_outlines(function),
        "loops": loops[loop_indices],
        "cycles": cycles[loop_indices],
        "edges": np.column_stack([edges[:, :2], to_level(edges[:, 2])]),
        "triangles": np.column_stack([cycles[:, 2:], loops[:, 1]]),
        "covered_levels": _compute_covered_levels(len(function), edges, cycles[:, 2:], loops[:, 1])
        if uses_alpha_complex
        else None,
    }


def _compute_covered_levels(
    n_balls: int, edges: FloatArray, triangles: IntArray, levels: FloatArray
) -> FloatArray:
    """Return the level from which triangles surround each centre, so that its ball is hidden."""
    last = np.full(n_balls, -np.inf)
    np.maximum.at(last, triangles, levels[:, None])
    n_edges = np.bincount(edges[:, :2].astype(int).ravel(), minlength=n_balls)
    return np.where(np.bincount(triangles.ravel(), minlength=n_balls) == n_edges, last, np.inf)


def _build_alpha_complex(balls: PowerFunction) -> "SimplexTree":
    from gudhi import AlphaComplex

    weights = -balls.weights if balls.weights.any() else None
    return AlphaComplex(balls.centers, weights=weights).create_simplex_tree()
