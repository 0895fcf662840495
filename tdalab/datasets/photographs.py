"""Patches of three photographs of textures, and their persistence diagrams.

The photographs are CC0, as cropped by scikit-image: "Bricks25" and "Gravel04" from CC0 Textures,
and "Grass 01" by linolafett on DeviantArt.
"""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tdalab._utils.progress import track_progress
from tdalab._utils.types import FloatArray, IntArray, RandomStateLike
from tdalab._utils.validation import make_generator, validate_integer
from tdalab.diagrams import image_diagram

TEXTURE_NAMES = ("brick", "grass", "gravel")
MAX_PIXELS = 2 * 10**9


def texture_patches(
    n: int = 300, random_state: RandomStateLike = None, *, size: int = 40
) -> tuple[NDArray[np.uint8], IntArray]:
    """Sample square greyscale patches from three photographs of textures.

    The textures alternate. Patches may overlap: each photograph is 512 pixels wide.

    Parameters
    ----------
    n : int, default=300
        The number of patches.
    random_state : int or Generator, optional
        The seed.
    size : int, default=40
        The side of a patch, in pixels.

    Returns
    -------
    patches : ndarray of uint8, of shape (n, size, size)
        The grey levels.
    labels : ndarray of shape (n,)
        The index of each patch's texture in `TEXTURE_NAMES`.

    Examples
    --------
    >>> patches, labels = texture_patches(4, random_state=0)
    >>> patches.shape, labels.tolist()
    ((4, 40, 40), [0, 1, 2, 0])
    """
    with np.load(Path(__file__).parent / "data" / "textures.npz") as archive:
        photographs = np.stack([archive[name] for name in TEXTURE_NAMES])
    size = validate_integer(size, "size", 2, photographs.shape[1], "the photographs' width")
    n = validate_integer(n, "n", 1, MAX_PIXELS // size**2, "2 GB of patches")
    labels = np.arange(n) % len(TEXTURE_NAMES)
    windows = np.lib.stride_tricks.sliding_window_view(photographs, (size, size), axis=(1, 2))
    top_rows, left_columns = make_generator(random_state).integers(windows.shape[1], size=(n, 2)).T
    return windows[labels, top_rows, left_columns], labels


def textures(
    n: int = 300, random_state: RandomStateLike = None, *, size: int = 40
) -> tuple[list[FloatArray], IntArray]:
    """Compute the degree-0 `image_diagram` of each of `texture_patches`.

    The same arguments give the same patches in both functions. Units are grey levels, 0 to 255.
    Each diagram starts with one infinite point, born at its patch's darkest pixel.

    Parameters
    ----------
    n : int, default=300
        The number of patches.
    random_state : int or Generator, optional
        The seed.
    size : int, default=40
        The side of a patch, in pixels.

    Returns
    -------
    diagrams : list of ndarray of shape (n_bars, 2)
        The diagram of each patch.
    labels : ndarray of shape (n,)
        The index of each patch's texture in `TEXTURE_NAMES`.

    Examples
    --------
    >>> diagrams, labels = textures(3, random_state=0)
    >>> float(diagrams[0][0, 1]), labels.tolist()
    (inf, [0, 1, 2])
    """
    patches, labels = texture_patches(n, random_state, size=size)
    return [
        image_diagram(patch) for patch in track_progress(patches, "Diagrams", len(patches))
    ], labels
