"""A map of a collection of diagrams, coloured by k-means."""

from typing import Any

import numpy as np

import tdalab.diagrams
from tdalab._utils.types import FloatArray
from tdalab._utils.validation import validate_float_array
from tdalab.diagrams import as_diagrams, pairwise_distances
from tdalab.widgets.base import TraitValues, Widget, check_size_limit, format_count
from tdalab.widgets.geometry import compute_diagram_frame, compute_limits, compute_plane_frame
from tdalab.widgets.traits import Result, Setting, make_integer_validator

MAX_DIAGRAMS = 50_000
MAX_CLUSTERS = 12
LANDMARK_COUNT = 40
MAX_IMAGE_SIZE = 256
MAX_SOURCE_POINTS = 5_000


def _validate_diagrams(value: Any, name: str) -> tuple[FloatArray, ...]:
    diagrams = tuple(as_diagrams(value, name))
    check_size_limit(len(diagrams), MAX_DIAGRAMS, "show a random sample", "diagram")
    return diagrams


def _validate_names(value: Any, name: str) -> tuple[str, ...]:
    return tuple(map(str, value))


def _validate_sources(value: Any, name: str) -> list[Any]:
    return list(value)


class DiagramMap(Widget):
    """Point at a diagram on a map of its collection, to see it beside its source and its centre.

    Parameters
    ----------
    diagrams : sequence of array-like of shape (n_i, 2)
        The collection.
    n_clusters : int, default 3
        As in `tdalab.DiagramKMeans`.
    sources : sequence of array-like, optional
        The origin of each diagram: a grey image, (m, 2) or (m, 3) points, of which the first two
        columns are shown, or the (m,) values of a signal.
    names : sequence of str, optional
        A title for each diagram.
    random_state : int, default 0
        The seed of k-means.
    selected : int, optional
        The index of the diagram that is shown. Hovering changes it.

    Attributes
    ----------
    model : DiagramKMeans
        The fitted estimator.
    labels : ndarray of shape (n,)
        The cluster of each diagram.
    centers : tuple of ndarray
        The mean diagram of each cluster.
    inertia : float
        The sum of the squared distances to the centres.
    embedding : ndarray of shape (n, 2)
        The map, from landmark multidimensional scaling of the 2-Wasserstein distances.

    Examples
    --------
    >>> DiagramMap([[(0, 1)], [(0, 2)], [(0, 9)]], n_clusters=2)
    DiagramMap(3 diagrams, 2 clusters)
    """

    _script = "diagram_map"

    diagrams = Setting(_validate_diagrams, sync=False)
    n_clusters = Setting(make_integer_validator(1, MAX_CLUSTERS))
    sources = Setting(_validate_sources, optional=True, sync=False)
    names = Setting(_validate_names, optional=True, sync=False)
    random_state = Setting(make_integer_validator(0))
    selected = Setting(make_integer_validator(0), optional=True)
    model = Result()
    labels = Result(np.empty(0, np.int64), sync=True)
    centers = Result((), sync=True)
    inertia = Result(sync=True)
    embedding = Result(np.empty((0, 2)), sync=True)
    _embedding_frame = Result(sync=True)

    def __init__(
        self,
        diagrams: Any,
        *,
        n_clusters: int = 3,
        sources: Any = None,
        names: Any = None,
        random_state: int = 0,
        selected: int | None = None,
    ) -> None:
        super().__init__(
            diagrams=diagrams,
            n_clusters=n_clusters,
            sources=sources,
            names=names,
            random_state=random_state,
            selected=selected,
        )

    def _prepare(self, changed: set[str]) -> TraitValues:
        if "diagrams" not in changed:
            return {}
        infinite = any(np.isinf(diagram[:, 1]).any() for diagram in self.diagrams)
        config = {"frame": compute_diagram_frame(self.diagrams), "infinite": infinite}
        selected = self.selected if "selected" in changed else None
        return {"_view_config": config | {"capacity": MAX_CLUSTERS}, "selected": selected}

    def _compute(self) -> TraitValues:
        n_diagrams = len(self.diagrams)
        for name, items in [("sources", self.sources), ("names", self.names)]:
            if items is not None and len(items) != n_diagrams:
                raise ValueError(f"{name} has {len(items)} items for {n_diagrams} diagrams.")
        index = make_integer_validator(0, n_diagrams - 1)(self.selected or 0, "selected")
        source = self.sources and _encode_source(self.sources[index], f"sources[{index}]")
        name = self.names[index] if self.names else f"Diagram {index}"
        scene = {"index": index, "name": name, "diagram": self.diagrams[index], "source": source}
        clusters = self._memoize(
            _cluster_diagrams, self.diagrams, self.n_clusters, self.random_state
        )
        return (
            clusters
            | self._memoize(_embed_diagrams, self.diagrams)
            | {"_scene": scene, "selected": index}
        )

    def _summarize(self) -> str:
        clusters = format_count(len(self.centers), "cluster")
        return f"{format_count(len(self.diagrams), 'diagram')}, {clusters}"


def _cluster_diagrams(
    diagrams: tuple[FloatArray, ...], n_clusters: int, random_state: int
) -> TraitValues:
    model = tdalab.diagrams.DiagramKMeans(n_clusters, random_state=random_state).fit(diagrams)
    result = {"labels": model.labels_, "centers": tuple(model.cluster_centers_)}
    return result | {"model": model, "inertia": model.inertia_}


def _embed_diagrams(diagrams: tuple[FloatArray, ...]) -> TraitValues:
    """Embed the diagrams in the plane by landmark multidimensional scaling."""
    landmarks = np.random.default_rng(0).permutation(len(diagrams))[:LANDMARK_COUNT]
    squared_distances = pairwise_distances(diagrams, [diagrams[i] for i in landmarks]) ** 2
    products = -0.5 * (squared_distances - squared_distances[landmarks].mean(axis=0))
    products -= products.mean(axis=1, keepdims=True)
    variances, axes = np.linalg.eigh(products[landmarks])
    used = np.flatnonzero(variances > 1e-12 * np.abs(variances).max())[::-1][:2]
    embedding = np.zeros((len(diagrams), 2))
    embedding[:, : len(used)] = products @ axes[:, used] / np.sqrt(variances[used])
    # Fix the arbitrary signs of the eigenvectors, for the same result on every machine.
    embedding *= np.where(embedding[0] < 0, -1, 1)
    return {"embedding": embedding, "_embedding_frame": compute_plane_frame(embedding)}


def _encode_source(source: Any, name: str) -> TraitValues:
    values = validate_float_array(source, name)
    if values.ndim not in (1, 2) or not values.size:
        kinds = "a grey image, a point cloud or a signal"
        raise ValueError(f"{name} must be {kinds}, but its shape is {values.shape}.")
    stride = 1 + len(values) // MAX_SOURCE_POINTS
    if values.ndim == 1 or values.shape[1] == 1:
        curve = np.column_stack([np.arange(len(values)), values])[::stride]
        return {
            "kind": "signal",
            "values": curve,
            "frame": (*compute_limits(curve[:, 0], 0, 0), *compute_limits(values)),
        }
    if values.shape[1] <= 3:
        frame = (*compute_limits(values[:, 0]), *compute_limits(values[:, 1]))
        return {"kind": "cloud", "values": values[::stride, :2], "frame": frame}
    stride = 1 + max(values.shape) // MAX_IMAGE_SIZE
    black, white = compute_limits(values, 0, 0)
    greys = (values[::-stride, ::stride] - black) / (white - black)
    return {"kind": "image", "values": greys, "frame": (0, values.shape[1], 0, len(values))}
