"""Generators of noisy shapes, and small real data sets. Sources and credits: docs/data.md."""

from tdalab.datasets.meshes import CREATURE_NAMES, Mesh, generate_creatures
from tdalab.datasets.photographs import TEXTURE_NAMES, texture_patches, textures
from tdalab.datasets.real import (
    earthquakes,
    fiji_earthquakes,
    fleas,
    load_sea_temperatures,
    table_path,
)
from tdalab.datasets.shapes import fourteen_segments, noisy_circle, three_curves

__all__ = [
    "CREATURE_NAMES",
    "TEXTURE_NAMES",
    "Mesh",
    "earthquakes",
    "fiji_earthquakes",
    "fleas",
    "fourteen_segments",
    "generate_creatures",
    "load_sea_temperatures",
    "noisy_circle",
    "table_path",
    "texture_patches",
    "textures",
    "three_curves",
]
