"""Validation of diagrams, and their separation into finite and essential (infinite) points."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tdalab._utils.types import FloatArray, IntArray
from tdalab._utils.validation import validate_float_array, validate_integer, validate_number
from tdalab.diagrams._formats import get_diagrams_by_degree, read_table

type DiagramLike = ArrayLike | Iterable[Any] | Mapping[str, Any]

MAX_COORDINATE = 1e150
MAX_ORDER = 100
_MIN_RELATIVE_WEIGHT = 1e-12
_NO_ESSENTIAL_POINTS = np.empty(0, np.int64), np.empty(0), (0, 0, 0)


class SplitDiagram(NamedTuple):
    """A diagram's finite and essential points, without those on the diagonal.

    `points` are the finite points, and `rows` their indices in the diagram. Essential points have
    three types, (b, ∞), (−∞, d) and (−∞, ∞), which `essential_counts` counts. `essential_rows` is
    sorted by type and then by `essential_coordinates`, the finite coordinate (0 if there is none),
    so that an optimal matching pairs equal positions.
    """

    points: FloatArray
    rows: IntArray
    essential_rows: IntArray
    essential_coordinates: FloatArray
    essential_counts: tuple[int, ...]


def as_diagram(
    diagram: DiagramLike, name: str = "diagram", degree: int | None = None
) -> FloatArray:
    """Validate a persistence diagram, and convert it to an array.

    Parameters
    ----------
    diagram : array-like of shape (n, 2), or the output of another library
        Rows of (birth, death). A data frame is read by its column names, if it has ``birth`` and
        ``death`` in any letter case.
    name : str, default="diagram"
        The name of the argument in error messages.
    degree : int, optional
        The homology degree to select. It is required for input that holds several: a table with
        a ``dimension`` or ``degree`` column, gudhi's ``(degree, (birth, death))`` pairs, rows of
        ``(birth, death, degree)`` or ``(degree, birth, death)``, ripser's result, or a list of
        arrays, in which **item k is taken to be degree k**.

    Returns
    -------
    ndarray of shape (n, 2)
        A new float64 array, with the rows in their original order.

    Examples
    --------
    >>> as_diagram([(1, (2.0, 5.0)), (0, (0.0, 1.0))], degree=1)
    array([[2., 5.]])
    """
    if degree is not None:
        degree = validate_integer(degree, "degree", 0)
    if (by_degree := get_diagrams_by_degree(diagram)) is not None:
        reason = f"{name} is a list of diagrams by degree"
        diagram = by_degree[validate_integer(degree, "degree", 0, len(by_degree) - 1, reason)]
    table = read_table(diagram, name)
    if table.shape[1] == 2:
        return _validate_rows(table, name).copy()
    if degree is None and len(table):
        raise ValueError(
            f"{name} gives each point a homology degree. Choose one, such as "
            f"degree={table[:, 2].max():.0f}, or pass only the two columns (birth, death)."
        )
    # Other degrees are zeroed rather than dropped, so that errors give the user's row numbers.
    mask = table[:, 2] == degree
    return _validate_rows(np.where(mask[:, None], table[:, :2], 0.0), name)[mask]


def find_degrees(diagram: DiagramLike, name: str = "diagram") -> list[int] | None:
    """List the homology degrees that `as_diagram` can select from `diagram`.

    Parameters
    ----------
    diagram, name
        As in `as_diagram`.

    Returns
    -------
    list of int or None
        The sorted degrees, or None if `diagram` has only births and deaths.

    Examples
    --------
    >>> find_degrees([(1, (2.0, 5.0)), (0, (0.0, 1.0))])
    [0, 1]
    """
    if (by_degree := get_diagrams_by_degree(diagram)) is not None:
        return list(range(len(by_degree)))
    table = read_table(diagram, name)
    return None if table.shape[1] == 2 else [int(degree) for degree in np.unique(table[:, 2])]


def as_diagrams(
    diagrams: Iterable[DiagramLike], name: str = "diagrams", degree: int | None = None
) -> list[FloatArray]:
    """Apply `as_diagram` to each diagram of a collection.

    Parameters
    ----------
    diagrams : iterable of diagrams
        A list, a series or a three-dimensional array, for example.
    name : str, default="diagrams"
        The name of the argument in error messages.
    degree : int, optional
        The homology degree to select, as in `as_diagram`.

    Returns
    -------
    list of ndarray of shape (n_i, 2)

    Examples
    --------
    >>> [diagram.shape for diagram in as_diagrams([[(0, 1)], []])]
    [(1, 2), (0, 2)]
    """
    is_table = isinstance(diagrams, Mapping | str) or hasattr(diagrams, "columns")
    if is_table or not isinstance(diagrams, Iterable):
        raise ValueError(f"{name} must be a list of diagrams, not {type(diagrams).__name__}.")
    return [as_diagram(diagram, f"{name}[{i}]", degree) for i, diagram in enumerate(diagrams)]


def validate_and_split(diagram: DiagramLike, name: str, degree: int | None) -> SplitDiagram:
    """Return ``split_diagram(as_diagram(...))``, with a fast path for arrays of finite points."""
    is_plain_array = (
        type(diagram) is np.ndarray and diagram.shape[1:] == (2,) and diagram.dtype.kind == "f"
    )
    if is_plain_array and degree is None:
        points = np.array(diagram, np.float64, order="C")
        is_above, is_bounded = points[:, 0] < points[:, 1], np.abs(points) <= MAX_COORDINATE
        if np.count_nonzero(is_above) + np.count_nonzero(is_bounded) == 3 * len(points):
            return SplitDiagram(points, np.arange(len(points)), *_NO_ESSENTIAL_POINTS)
    return split_diagram(as_diagram(diagram, name, degree))


def split_diagram(diagram: FloatArray) -> SplitDiagram:
    """Separate the finite and the essential points of a validated diagram."""
    is_off_diagonal, is_infinite = diagram[:, 0] < diagram[:, 1], np.isinf(diagram)
    if not np.count_nonzero(is_infinite):
        rows = is_off_diagonal.nonzero()[0]
        return SplitDiagram(diagram.take(rows, axis=0), rows, *_NO_ESSENTIAL_POINTS)
    types = (2 * is_infinite[:, 0] + is_infinite[:, 1]) * is_off_diagonal
    rows, essential_rows = (is_off_diagonal & (types == 0)).nonzero()[0], types.nonzero()[0]
    coordinates = np.where(is_infinite[essential_rows], 0.0, diagram[essential_rows]).sum(axis=1)
    order = np.lexsort((coordinates, types[essential_rows]))
    counts = tuple(np.bincount(types, minlength=4)[1:].tolist())
    points = diagram.take(rows, axis=0)
    return SplitDiagram(points, rows, essential_rows[order], coordinates[order], counts)


def join_diagram(
    points: FloatArray, essential_coordinates: FloatArray, essential_counts: tuple[int, ...]
) -> FloatArray:
    """Invert `split_diagram`: return the essential points followed by the finite `points`."""
    if not len(essential_coordinates):
        return np.array(points)
    templates = np.repeat([[0, np.inf], [-np.inf, 0], [-np.inf, np.inf]], essential_counts, axis=0)
    return np.concatenate([templates + essential_coordinates[:, None], points])


def check_essential_counts(essential_counts: ArrayLike, name: str) -> None:
    """Raise ValueError unless all rows of `essential_counts`, shape (n, 3), are equal."""
    counts = np.asarray(essential_counts)
    if (differs := (counts != counts[0]).any(axis=1)).any():
        i = differs.argmax()
        raise ValueError(
            f"{name}[0] and {name}[{i}] have different numbers of infinite points of each type "
            f"({counts[0].sum()} and {counts[i].sum()} in total), so their distance is infinite. "
            "Drop those points with d[np.isfinite(d).all(axis=1)], or cap them with np.clip."
        )


def validate_metric(order: float, ground: float) -> tuple[float, float]:
    """Return the `order` and the `ground` norm of a Wasserstein distance as floats."""
    order = validate_number(order, "order", 1)
    if MAX_ORDER < order < math.inf:
        raise ValueError(
            f"order must be at most {MAX_ORDER}, not {order:g}. "
            "Pass order=inf for the bottleneck distance, which higher orders tend to."
        )
    return order, validate_number(ground, "ground", 1)


def validate_weights(weights: ArrayLike | None, diagram_count: int) -> FloatArray:
    """Return one weight per diagram, scaled to sum to 1. Negligible weights become 0."""
    if weights is None:
        return np.full(diagram_count, 1 / diagram_count)
    values = validate_float_array(weights, "weights")
    if values.shape != (diagram_count,):
        raise ValueError(
            f"weights must have one entry per diagram, {diagram_count}, not shape {values.shape}."
        )
    if not (is_valid := np.isfinite(values) & (values >= 0)).all():
        i = is_valid.argmin()
        raise ValueError(f"weights[{i}] is {values[i]}. Weights must be finite and at least 0.")
    if not values.any():
        raise ValueError("weights are all 0. Give at least one diagram a positive weight.")
    values = values / values.max()
    values[values < _MIN_RELATIVE_WEIGHT] = 0.0
    return values / values.sum()


def _validate_rows(table: FloatArray, name: str) -> FloatArray:
    is_ordered = table[:, 0] <= table[:, 1]
    if np.count_nonzero(is_ordered) < len(table):
        row = is_ordered.argmin()
        problem = (
            "contains NaN. Remove the row, or write inf for a feature that never dies"
            if np.isnan(table[row]).any()
            else "dies before it is born. Order the columns as (birth, death), or negate the "
            "diagram if it comes from superlevel sets"
        )
        raise ValueError(f"Row {row} of {name}, {tuple(table[row].tolist())}, {problem}.")
    is_large = np.abs(table) > MAX_COORDINATE
    if (large_count := np.count_nonzero(is_large)) and large_count > np.isinf(table).sum():
        row = (is_large & np.isfinite(table)).any(axis=1).argmax()
        raise ValueError(
            f"Row {row} of {name}, {tuple(table[row].tolist())}, exceeds ±{MAX_COORDINATE:g}, "
            "where squares overflow. Write inf for a feature that never dies, or change the units."
        )
    return table
