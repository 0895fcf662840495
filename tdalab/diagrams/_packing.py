"""Diagrams in the layout that the matcher takes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from tdalab._kernels.matching import MAX_UNSORTED_POINTS, sort_along_hilbert_curve, stack_diagrams
from tdalab._utils.types import FloatArray, IntArray
from tdalab.diagrams._validation import DiagramLike, SplitDiagram, as_diagrams, validate_and_split

_HUGE_BAR_RATIO = 1e8


@dataclass(frozen=True)
class PackedDiagrams:
    """A collection of diagrams in flat arrays.

    Diagram i has the finite points ``points[offsets[i]:offsets[i + 1]]``, as rows of (birth, death,
    1). Row i of the other two arrays is as in `SplitDiagram`, padded with zeros.
    """

    points: FloatArray
    offsets: IntArray
    essential_coordinates: FloatArray
    essential_counts: IntArray

    @classmethod
    def from_split(cls, diagrams: Sequence[SplitDiagram]) -> Self:
        """Pack results of `prepare_diagram`."""
        width = max((len(diagram.essential_coordinates) for diagram in diagrams), default=0)
        coordinates = np.zeros((len(diagrams), width))
        for row, diagram in zip(coordinates, diagrams, strict=True):
            row[: len(diagram.essential_coordinates)] = diagram.essential_coordinates
        counts = np.array([diagram.essential_counts for diagram in diagrams], np.int64)
        points, offsets = stack_diagrams([diagram.points for diagram in diagrams])
        return cls(points, offsets, coordinates, counts.reshape(-1, 3))

    @classmethod
    def from_finite(cls, diagrams: Sequence[FloatArray]) -> Self:
        """Pack arrays of finite points that are not on the diagonal."""
        count = len(diagrams)
        return cls(*stack_diagrams(diagrams), np.empty((count, 0)), np.zeros((count, 3), np.int64))

    def __len__(self) -> int:
        return len(self.essential_counts)

    @cached_property
    def sizes(self) -> IntArray:
        """The number of finite points in each diagram."""
        return self.offsets[1:] - self.offsets[:-1]

    @cached_property
    def has_huge_bars(self) -> bool:
        """Whether a bar is so long that its midpoint cannot resolve the scale of the short bars."""
        lengths = np.sort(self.points[:, 1] - self.points[:, 0])
        return len(lengths) > 0 and lengths[-1] > _HUGE_BAR_RATIO * lengths[len(lengths) // 10]

    def get_finite_points(self, index: int) -> FloatArray:
        """Return a view of the finite points of one diagram."""
        return self.points[self.offsets[index] : self.offsets[index + 1], :2]

    def get_longest_bars(self, index: int, count: int | None) -> FloatArray:
        """Return the `count` most persistent finite points of one diagram, in the same order."""
        points = self.get_finite_points(index)
        return points[np.sort(np.argsort(points[:, 0] - points[:, 1], kind="stable")[:count])]

    def get_point_indices(self, indices: IntArray) -> IntArray:
        """Return the rows of `points` that belong to the diagrams `indices`."""
        return concatenate_ranges(self.offsets[indices], self.sizes[indices])

    def drop_shortest_bars(self, max_cost: float) -> Self:
        """Drop each diagram's shortest bars, which changes it by at most `max_cost` in W₂²."""
        kept = []
        for i in range(len(self)):
            costs = np.sort(np.diff(self.get_finite_points(i))[:, 0] ** 2 / 2).cumsum()
            kept.append(self.get_longest_bars(i, int(np.count_nonzero(costs > max_cost))))
        return type(self)(*stack_diagrams(kept), self.essential_coordinates, self.essential_counts)

    def select(self, indices: IntArray | slice) -> Self:
        """Return the diagrams `indices`. A slice, which needs a start and a stop, gives a view."""
        if isinstance(indices, slice):
            points = self.points[self.offsets[indices.start] : self.offsets[indices.stop]]
        else:
            points = self.points.take(self.get_point_indices(indices), axis=0)
        offsets = np.append(0, self.sizes[indices].cumsum())
        coordinates, counts = self.essential_coordinates[indices], self.essential_counts[indices]
        return type(self)(points, offsets, coordinates, counts)


def prepare_diagram(
    diagram: DiagramLike, name: str = "diagram", degree: int | None = None
) -> SplitDiagram:
    """Validate and split a diagram, and sort its finite points for the matcher."""
    split = validate_and_split(diagram, name, degree)
    if len(split.rows) <= MAX_UNSORTED_POINTS:
        return split
    order = sort_along_hilbert_curve(split.points)
    return SplitDiagram(split.points.take(order, axis=0), split.rows[order], *split[2:])


def pack_diagrams(diagrams: Iterable[DiagramLike], name: str, degree: int | None) -> PackedDiagrams:
    """Validate and pack a collection of diagrams."""
    validated = as_diagrams(diagrams, name, degree)
    return PackedDiagrams.from_split([prepare_diagram(diagram) for diagram in validated])


def concatenate_ranges(starts: IntArray, sizes: IntArray) -> IntArray:
    """Return the concatenation of ``range(start, start + size)`` for each start and size."""
    shifts = (starts - sizes.cumsum() + sizes).repeat(sizes)
    return shifts + np.arange(len(shifts))
