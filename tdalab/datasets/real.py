"""Real data: three tables that ship with tdalab, and one that is downloaded once."""

import os
from pathlib import Path
from typing import Literal

import numpy as np

from tdalab._utils.types import FloatArray, IntArray
from tdalab._utils.validation import validate_choice

EARTHQUAKES_FILE = "1970_2010_lat70_long170_10.txt"
EARTHQUAKES_URL = (
    "https://raw.githubusercontent.com/pnavaro/GeometricClusterAnalysis.jl/"
    f"2164e8bf6be1c266d4d4e0b2a5e25d7f6851602d/data/{EARTHQUAKES_FILE}"
)
EARTHQUAKES_SHA256 = "283d30b98b8e6a7e0e9af8ff492e56741762ef84934b32f42bd22c7c37f404d7"


def table_path(name: Literal["fleas", "fiji_earthquakes", "sea_temperatures"]) -> Path:
    """Return the path of a bundled CSV file, which has a header and all columns.

    Parameters
    ----------
    name : {"fleas", "fiji_earthquakes", "sea_temperatures"}
        The data set.

    Returns
    -------
    pathlib.Path

    Examples
    --------
    >>> table_path("fleas").name
    'fleas.csv'
    """
    name = validate_choice(name, "name", ("fleas", "fiji_earthquakes", "sea_temperatures"))
    return Path(__file__).parent / "data" / f"{name}.csv"


def fleas() -> tuple[FloatArray, IntArray]:
    """Load six measurements of 74 flea beetles, and their species.

    Returns
    -------
    X : ndarray of shape (74, 6)
        tars1, tars2, head, aede1, aede2 and aede3. Their units differ, so standardise them before
        clustering.
    labels : ndarray of shape (74,)
        0, 1 and 2 are Concinna, Heikertingeri and Heptapotamica.

    References
    ----------
    Lubischew, "On the use of discriminant functions in taxonomy", Biometrics 18 (1962).

    Examples
    --------
    >>> X, labels = fleas()
    >>> X.shape, np.bincount(labels).tolist()
    ((74, 6), [21, 31, 22])
    """
    cells = np.loadtxt(table_path("fleas"), dtype=str, delimiter=",", skiprows=1)
    return cells[:, :6].astype(float), np.unique(cells[:, 6], return_inverse=True)[1]


def fiji_earthquakes(*, depth: bool = False) -> FloatArray:
    """Load the locations of 1,000 earthquakes near Fiji.

    Parameters
    ----------
    depth : bool, default=False
        Whether to add a column of depths in km. A degree is about 111 km.

    Returns
    -------
    ndarray of shape (1000, 2) or (1000, 3)
        Longitude and latitude in degrees.

    Examples
    --------
    >>> fiji_earthquakes(depth=True).shape
    (1000, 3)
    """
    columns = range(3 if depth else 2)
    return np.loadtxt(table_path("fiji_earthquakes"), delimiter=",", skiprows=1, usecols=columns)


def load_sea_temperatures() -> tuple[FloatArray, FloatArray]:
    """Load the monthly mean temperature of the Pacific off Peru and Ecuador, from 1950 to 2010.

    Returns
    -------
    years : ndarray of shape (732,)
        The start of each month, in years: 1950.5 is July 1950.
    temperatures : ndarray of shape (732,)
        The sea surface temperature in °C, averaged over 0° to 10°S and 90°W to 80°W.

    References
    ----------
    NOAA's National Weather Service, ERSST.V3B, region Niño 1+2. Public domain.

    Examples
    --------
    >>> years, temperatures = load_sea_temperatures()
    >>> float(years[6]), float(temperatures[6])
    (1950.5, 20.63)
    """
    path = table_path("sea_temperatures")
    year, month, temperatures = np.loadtxt(path, delimiter=",", skiprows=1, unpack=True)
    return year + (month - 1) / 12, temperatures


def earthquakes(*, download: bool = True) -> FloatArray:
    """Load the locations of the 12,790 earthquakes of Brécheteau (2020).

    The file (435 kB) is read from the directory ``TDALAB_DATA`` if it is there, and otherwise
    from the user's cache directory.

    Parameters
    ----------
    download : bool, default=True
        Whether to download the file to the cache if it is missing.

    Returns
    -------
    ndarray of shape (12790, 2)
        Longitude and latitude in degrees.

    Raises
    ------
    OSError
        If the file is missing and is not downloaded.

    References
    ----------
    Brécheteau, "Robust anisotropic power-functions-based filtrations for clustering", SoCG 2020.
    """
    return np.loadtxt(_fetch_earthquakes(download), usecols=(1, 0))


def _fetch_earthquakes(download: bool) -> Path:
    directory = os.environ.get("TDALAB_DATA")
    if directory and (local_path := Path(directory).expanduser() / EARTHQUAKES_FILE).is_file():
        return local_path
    import pooch

    cache_directory = Path(pooch.os_cache("tdalab"))
    hint = (
        f"or save {EARTHQUAKES_URL} in a directory and set the environment variable TDALAB_DATA "
        "to that directory. datasets.fiji_earthquakes() needs no download."
    )
    if not download:
        if (cache_directory / EARTHQUAKES_FILE).is_file():
            return cache_directory / EARTHQUAKES_FILE
        raise OSError(f"The earthquakes are not on this machine. Give download=True, {hint}")
    try:
        return Path(
            pooch.retrieve(EARTHQUAKES_URL, EARTHQUAKES_SHA256, EARTHQUAKES_FILE, cache_directory)
        )
    except (OSError, ValueError) as error:  # pooch reports a wrong checksum as a ValueError
        message = f"The earthquakes could not be downloaded ({type(error).__name__})."
        raise OSError(f"{message} Try again when online, {hint}") from error
