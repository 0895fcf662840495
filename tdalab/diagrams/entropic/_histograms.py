"""Batches of diagrams on a device, and their sparse histograms."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from tdalab._utils.types import FloatArray
from tdalab.diagrams.entropic.grid import Grid, rotate

MIN_MASS = 1e-4


class DiagramBatch(NamedTuple):
    """Finite diagrams as one (point_count, 2) float64 tensor, with each diagram's point count."""

    points: Tensor
    sizes: Tensor

    @classmethod
    def from_arrays(cls, diagrams: Sequence[FloatArray], device: torch.device) -> Self:
        """Copy `diagrams` to `device` in one transfer."""
        points = np.concatenate([np.empty((0, 2)), *diagrams])
        sizes = np.array([len(diagram) for diagram in diagrams], np.int64)
        return cls(torch.as_tensor(points, device=device), torch.as_tensor(sizes, device=device))

    def get_diagram_indices(self) -> Tensor:
        """Return the index of each point's diagram."""
        return torch.repeat_interleave(self.sizes, output_size=len(self.points))

    def pad(self, indices: Tensor) -> Tensor:
        """Return the diagrams `indices` as a (len(indices), width, 2) tensor, padded with zeros."""
        sizes, starts = (
            self.sizes[indices, None],
            (self.sizes.cumsum(0) - self.sizes)[indices, None],
        )
        columns = torch.arange(max(1, int(sizes.max())), device=sizes.device)
        result = self.points.new_zeros(len(indices), len(columns), 2)
        result[columns < sizes] = self.points[(starts + columns)[columns < sizes]]
        return result

    def to(self, device: torch.device) -> "DiagramBatch":
        """Return the diagrams on `device`."""
        return DiagramBatch(self.points.to(device), self.sizes.to(device))


class Histograms(NamedTuple):
    """The occupied bins of a batch of diagrams, in the rotated unit square.

    Each row lists its occupied bins, and is padded with empty ones.

    Attributes
    ----------
    bins : Tensor of shape (batch, width)
        Node indices.
    masses : Tensor of shape (batch, width)
        The number of points in each bin.
    nodes, offsets : Tensor of shape (batch, width, 2)
        Each bin's node, and the offset of its points' centroid from that node.
    quantization_errors : Tensor of shape (batch, 1)
        The sum of the squared distances from the points to their bins, Δ included.
    """

    bins: Tensor
    masses: Tensor
    nodes: Tensor
    offsets: Tensor
    quantization_errors: Tensor

    @classmethod
    def from_diagrams(cls, diagrams: DiagramBatch, grid: Grid) -> Self:
        """Move each point to its nearest bin."""
        point_bins, point_offsets = grid.locate(rotate(diagrams.points, grid.low, grid.scale))
        count, indices = len(diagrams.sizes), diagrams.get_diagram_indices()
        errors = point_offsets.new_zeros(count).index_add_(
            0, indices, point_offsets.square().sum(1)
        )
        at_node = point_bins < grid.node_count
        keys = (indices * grid.node_count + point_bins)[at_node]
        keys, key_indices, key_counts = keys.unique(return_inverse=True, return_counts=True)
        key_rows, key_bins = keys // grid.node_count, keys % grid.node_count
        columns = torch.arange(len(keys), device=keys.device) - torch.searchsorted(
            key_rows, key_rows
        )
        width = int(columns.max()) + 1 if len(keys) else 1
        first_empty_bins = key_rows[columns == key_bins].bincount(minlength=count)
        bins = first_empty_bins[:, None].repeat(1, width).index_put_((key_rows, columns), key_bins)
        masses, offsets = errors.new_zeros(count, width), errors.new_zeros(count, width, 2)
        masses[key_rows, columns] = key_counts.double()
        offset_sums = errors.new_zeros(len(keys), 2).index_add_(
            0, key_indices, point_offsets[at_node]
        )
        offsets[key_rows, columns] = offset_sums / key_counts[:, None]
        nodes = errors.new_tensor(grid.rotated_nodes)[bins]
        return cls(bins, masses, nodes, offsets, errors[:, None])

    @classmethod
    def from_dense(cls, masses: Tensor, grid: Grid) -> Self:
        """Wrap (batch, node_count) `masses` that are located at the nodes. Empty bins are kept."""
        bins = torch.arange(grid.node_count, device=masses.device).expand(masses.shape)
        nodes = torch.as_tensor(grid.rotated_nodes, device=masses.device)[bins]
        errors = nodes.new_zeros(len(masses), 1)
        return cls(bins, masses.double(), nodes, torch.zeros_like(nodes), errors)

    @property
    def centroids(self) -> Tensor:
        """The mean of the points in each bin, of shape (batch, width, 2)."""
        return self.nodes + self.offsets

    @property
    def total_masses(self) -> Tensor:
        """The number of points at the nodes, of shape (batch, 1)."""
        return self.masses.sum(1, keepdim=True)

    def select(self, indices: Tensor | slice) -> "Histograms":
        """Return the rows `indices`."""
        return Histograms(*(field[indices] for field in self))

    def to_dense(self, grid: Grid) -> Tensor:
        """Return the masses at all nodes, of shape (batch, node_count)."""
        masses = self.masses.new_zeros(len(self.bins), grid.node_count)
        return masses.scatter_(1, self.bins, self.masses)

    def drop_faint_bins(self) -> "Histograms":
        """Return narrower histograms, without the masses under `MIN_MASS`."""
        width = max(1, int((self.masses >= MIN_MASS).sum(1).max()))
        masses, columns = self.masses.where(self.masses >= MIN_MASS, 0).topk(width)
        nodes, offsets = (
            x.take_along_dim(columns[..., None], 1) for x in (self.nodes, self.offsets)
        )
        return Histograms(
            self.bins.gather(1, columns), masses, nodes, offsets, self.quantization_errors
        )
