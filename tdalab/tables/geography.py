"""Columns of latitude and longitude in degrees."""

import re

import numpy as np

from tdalab._utils.types import BoolArray, FloatArray
from tdalab.tables.columns import normalize_name
from tdalab.tables.messages import TableError, format_count, format_list, format_text
from tdalab.tables.table import Table

_LATITUDE = re.compile(r"\b(latitude|lat)\d*\b")
_LONGITUDE = re.compile(r"\b(longitude|long|lon|lng)\d*\b")
# Longitudes may be in [-180, 180] or in [0, 360].
_MIN_DEGREES, _MAX_DEGREES = np.array([-90, -180]), np.array([90, 360])


def is_geographic(table: Table) -> bool:
    """Return whether the table's two columns are latitude and longitude, judging by their names."""
    if len(table.columns) != 2:
        return False
    latitude, longitude = (table.columns[index] for index in get_coordinate_order(table))
    has_names = _has_name(_LATITUDE, latitude) and _has_name(_LONGITUDE, longitude)
    # Projected coordinates in metres sometimes keep these names.
    return has_names and not _find_out_of_range(table).all(axis=1).all()


def get_coordinate_order(table: Table) -> list[int]:
    """Return the indices of latitude and longitude: by the names, or else latitude first."""
    if len(table.columns) != 2:
        raise TableError(
            "The haversine metric needs latitude and longitude, but the table has "
            f"{format_count(len(table.columns), 'column')}: {format_list(table.columns)}. "
            "Choose two with --columns."
        )
    first, second = table.columns
    return [1, 0] if _has_name(_LONGITUDE, first) or _has_name(_LATITUDE, second) else [0, 1]


def convert_to_radians(table: Table) -> FloatArray:
    """Return the (n_points, 2) latitudes and longitudes in radians, for the haversine metric."""
    order = get_coordinate_order(table)
    degrees = table.measurements[:, order]
    if len(positions := np.argwhere(_find_out_of_range(table))):
        row, axis = positions[0]
        raise TableError(
            f"Row {table.row_numbers[row]}, column {format_text(table.columns[order[axis]])} holds "
            f"{degrees[row, axis]:.15g}, but a {('latitude', 'longitude')[axis]} is from "
            f"{_MIN_DEGREES[axis]} to {_MAX_DEGREES[axis]} degrees. Correct it, name it after "
            "--missing, or give --metric euclidean."
        )
    return np.radians(degrees)


def describe_coordinates(table: Table) -> str:
    """Return a note on how the columns are read as points on the sphere."""
    latitude, longitude = (format_text(table.columns[j]) for j in get_coordinate_order(table))
    return (
        f"Used distances on the sphere, with {latitude} as latitude and {longitude} as longitude, "
        "in degrees. For a plane, give --metric euclidean."
    )


def _has_name(pattern: re.Pattern[str], name: str) -> bool:
    return bool(pattern.search(normalize_name(name)))


def _find_out_of_range(table: Table) -> BoolArray:
    degrees = table.measurements[:, get_coordinate_order(table)]
    return (degrees < _MIN_DEGREES) | (degrees > _MAX_DEGREES)
