"""Locations of the package's assets: inside a wheel, or beside the package in a clone."""

import zlib
from pathlib import Path

_PACKAGE_DIRECTORY = Path(__file__).parents[1]
_WHEEL_ASSETS = _PACKAGE_DIRECTORY / "_assets"
_ASSET_DIRECTORY = _WHEEL_ASSETS if _WHEEL_ASSETS.is_dir() else _PACKAGE_DIRECTORY.parent

COURSE_DIRECTORY = _ASSET_DIRECTORY / "course"
WIDGETS_DIRECTORY = _ASSET_DIRECTORY / "widgets"


def compute_source_hash(subpackage: str) -> str:
    """Return a checksum of the Python files in the directory `subpackage` of the package."""
    sources = sorted((_PACKAGE_DIRECTORY / subpackage).glob("*.py"))
    return f"{zlib.crc32(b''.join(map(Path.read_bytes, sources))):08x}"
