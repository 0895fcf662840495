"""A generator of articulated 3-D shapes, as triangle meshes."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from tdalab._utils.types import FloatArray, IntArray, RandomStateLike
from tdalab._utils.validation import make_generator, validate_integer

# Each limb is (azimuth, elevation, length), in degrees and in radii of the body.
_LIMBS = {
    "starfish": [(72 * index, 0, 2.4) for index in range(5)],
    "bird": [(0, 0, 1.6), (90, 10, 3.2), (180, 0, 1.6), (270, 10, 3.2)],
    "giraffe": [(0, 50, 3.4), *((45 + 90 * index, -40, 2.0) for index in range(4))],
}
CREATURE_NAMES = tuple(_LIMBS)
VERTEX_COUNT = 1500
MAX_MESHES = 50_000
LIMB_ANGULAR_WIDTH = 0.19  # Radians: the standard deviation of a limb's Gaussian profile.
LENGTH_VARIATION = 0.1
MAX_CURVATURE = 0.9


@dataclass(frozen=True, eq=False)
class Mesh:
    """A triangulated surface.

    Attributes
    ----------
    vertices : ndarray of shape (n_vertices, 3)
        The coordinates.
    triangles : ndarray of shape (n_triangles, 3)
        Rows of indices into `vertices`.
    """

    vertices: FloatArray
    triangles: IntArray

    def __repr__(self) -> str:
        return f"Mesh({len(self.vertices):,} vertices, {len(self.triangles):,} triangles)"


def generate_creatures(
    n: int = 60, random_state: RandomStateLike = None
) -> tuple[list[Mesh], IntArray]:
    """Generate closed surfaces of three kinds, each in a random pose and orientation.

    A shape is a unit sphere with limbs. Its kind fixes their number and, to within 10%, their
    lengths. Each limb is bent along a random circular arc, and may pass through another. The kinds
    alternate. Equal vertex indices do not mark the same part of two shapes.

    Parameters
    ----------
    n : int, default=60
        The number of shapes.
    random_state : int or Generator, optional
        The seed.

    Returns
    -------
    meshes : list of Mesh
        The surfaces, each with 1,500 vertices and the topology of a sphere. They share one
        read-only array of triangles.
    labels : ndarray of shape (n,)
        The index of each shape's kind in `CREATURE_NAMES`.

    Examples
    --------
    >>> meshes, labels = generate_creatures(4, random_state=0)
    >>> meshes[0], labels.tolist()
    (Mesh(1,500 vertices, 2,996 triangles), [0, 1, 2, 0])
    """
    n = validate_integer(n, "n", 1, MAX_MESHES, "2 GB of meshes")
    rng = make_generator(random_state)
    sphere = _make_fibonacci_sphere(VERTEX_COUNT)
    triangles = ConvexHull(sphere).simplices.astype(np.int64)
    triangles.flags.writeable = False
    labels = np.arange(n) % len(CREATURE_NAMES)
    limb_tables = [np.array(limbs) for limbs in _LIMBS.values()]
    return [Mesh(_add_limbs(sphere, limb_tables[i], rng), triangles) for i in labels], labels


def _make_fibonacci_sphere(point_count: int) -> FloatArray:
    """Return nearly evenly spaced points of the unit sphere, along a golden-angle spiral."""
    indices = np.arange(point_count)
    elevations = np.arcsin((2 * indices + 1) / point_count - 1)
    return _compute_directions(np.pi * (3 - np.sqrt(5)) * indices, elevations)


def _compute_directions(azimuths: FloatArray, elevations: FloatArray) -> FloatArray:
    x, y = np.cos(elevations) * [np.cos(azimuths), np.sin(azimuths)]
    return np.column_stack([x, y, np.sin(elevations)])


def _add_limbs(sphere: FloatArray, limbs: FloatArray, rng: np.random.Generator) -> FloatArray:
    axes = Rotation.random(rng=rng).apply(_compute_directions(*np.radians(limbs[:, :2].T)))
    lengths = limbs[:, 2] * (1 + LENGTH_VARIATION * rng.uniform(-1, 1, len(limbs)))
    cosines = sphere @ axes.T
    profiles = np.exp((cosines - 1) / LIMB_ANGULAR_WIDTH**2)
    vertices = sphere * (1 + profiles @ lengths)[:, None]
    nearest_limbs = cosines.argmax(axis=1)
    for index, axis in enumerate(axes):
        in_limb = (nearest_limbs == index) & (vertices @ axis > 1)
        vertices[in_limb] = _bend_limb(vertices[in_limb], axis, rng)
    return vertices


def _bend_limb(vertices: FloatArray, axis: FloatArray, rng: np.random.Generator) -> FloatArray:
    """Map the half-line from `axis` outwards onto a circular arc, preserving its length."""
    normal = np.cross(axis, rng.normal(size=3))
    normal /= np.linalg.norm(normal)
    radius = 1 / (MAX_CURVATURE * rng.uniform(0.05, 1))
    axial, lateral = vertices @ axis - 1, vertices @ normal
    angles = axial / radius
    axial_shift = (radius - lateral) * np.sin(angles) - axial
    lateral_shift = (radius - lateral) * (1 - np.cos(angles))
    return vertices + np.outer(axial_shift, axis) + np.outer(lateral_shift, normal)
