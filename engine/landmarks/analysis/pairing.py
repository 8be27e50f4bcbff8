"""Which images, faces and points of two people's marks are the same."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from pathlib import PurePosixPath

import numpy as np
from scipy.optimize import linear_sum_assignment

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.images import image_size, is_image_name
from bayeslens.engine.jobs import checkpoint
from bayeslens.engine.landmarks.analysis.marked import MarkedFaces, naming
from bayeslens.engine.landmarks.annotation import Annotation
from bayeslens.engine.landmarks.formats.locate import path_parts
from bayeslens.engine.landmarks.scheme import Scheme, is_built_in, numbered_names, shared_points
from bayeslens.engine.landmarks.store.content import content_at, stamp_of

# Two marks are of one face if their centres are within so many of its radii. Neighbours in a group photo lie
# more than three apart, and a face whose sides were swapped keeps its centre.
_SAME_FACE = 1.5
_LEAST_RADIUS = 10.0  # Pixels, for a face of a single point.
_SAME_PROPORTIONS = 0.01

Rows = list[int]


def paired_points(first: Scheme, second: Scheme) -> tuple[list[int], list[int], list[str]]:
    """The indices in each scheme of the points that are the same, and notes on the others."""
    own, other = shared_points(first, second)
    if not own and len(first) == len(second) and any(map(_is_assumed, (first, second))):
        both = list(range(len(first)))
        return both, both, ["The two sets name no point alike, so the points were paired by their order."]
    if not own:
        raise BayesLensError(f"The schemes {first.name} and {second.name} have no point of the same name.")
    alone = [
        [name for name in one.names if name not in shared]
        for one, shared in ((first, set(second.names)), (second, set(first.names)))
    ]
    return (
        own,
        other,
        [
            *naming(alone[0], "Left out {} that only the first scheme has", "point"),
            *naming(alone[1], "Left out {} that only the second scheme has", "point"),
        ],
    )


def _is_assumed(scheme: Scheme) -> bool:
    """Whether a file that only counts its points would have been given this scheme."""
    return scheme.names == numbered_names(len(scheme)) or (is_built_in(scheme) and len(scheme) != 5)


def paired_images(first: MarkedFaces, second: MarkedFaces) -> Iterator[tuple[Rows, Rows]]:
    """The rows of the faces of each image that both sets have.

    Images are the same if their content is, or failing that their names, with or without suffix and outer folders.
    """
    waiting = [{rows[0]: rows for rows in one.by_image()} for one in (first, second)]
    for key in (_path, _content, _name, _stem, _base_stem):
        own, other = (_unique(one, rest, key) for one, rest in zip((first, second), waiting, strict=True))
        for value in own.keys() & other.keys():
            stems = sorted((_stem(first.faces[own[value]]), _stem(second.faces[other[value]])), key=len)
            # ann/1.jpg may be 1.jpg, but it is not bob/1.jpg.
            if key is not _base_stem or stems[1][-len(stems[0]) :] == stems[0]:
                yield waiting[0].pop(own[value]), waiting[1].pop(other[value])


def _unique(
    marked: MarkedFaces, groups: dict[int, Rows], key: Callable[[Annotation], Hashable]
) -> dict[Hashable, int]:
    rows: dict[Hashable, list[int]] = {}
    for row in groups:
        checkpoint()
        rows.setdefault(key(marked.faces[row]), []).append(row)
    return {value: found[0] for value, found in rows.items() if value and len(found) == 1}


def _path(face: Annotation) -> Hashable:
    return face.path and face.path.absolute()


def _content(face: Annotation) -> Hashable:
    stamp = face.path and stamp_of(face.path)
    return face.path and stamp and content_at(face.path, stamp).fingerprint


def _name(face: Annotation) -> tuple[str, ...]:
    return tuple(path_parts(face.image.casefold()))


def _stem(face: Annotation) -> tuple[str, ...]:
    *folders, name = _name(face) or ("",)
    return (*folders, PurePosixPath(name).stem if is_image_name(name) else name)


def _base_stem(face: Annotation) -> Hashable:
    return _stem(face)[-1]


def enlargement(first: Annotation, second: Annotation) -> complex | None:
    """The first image's width and height over the second's, as x + iy; None if they differ in proportions."""
    if first.path and second.path and first.path != second.path:
        with suppress(BayesLensError):
            down, across = np.divide(image_size(first.path), image_size(second.path))
            return complex(across, down) if abs(across / down - 1) < _SAME_PROPORTIONS else None
    return 1 + 1j


def paired_faces(first: np.ndarray, second: np.ndarray) -> list[tuple[int, int]]:
    """Which of one image's n×k and m×k complex shapes, NaN where missing, are marks of the same face."""
    gaps = first[:, None] - second[None]
    known = ~np.isnan(gaps)
    counts = np.maximum(known.sum(axis=2), 1)
    gaps = np.where(known, gaps, 0)
    radii = np.maximum(np.maximum(radius(first)[:, None], radius(second)), _LEAST_RADIUS)
    near = known.any(axis=2) & (np.abs(gaps.sum(axis=2)) / counts < _SAME_FACE * radii)
    costs = np.abs(gaps).sum(axis=2) / counts / radii
    pairs = zip(*linear_sum_assignment(np.where(near, costs, 1 + costs.sum())), strict=True)
    return [(int(own), int(other)) for own, other in pairs if near[own, other]]


def radius(shapes: np.ndarray) -> np.ndarray:
    """The root mean square distance from their centre of the points of n×k shapes; 0 for one with none."""
    return np.nanstd(np.where(np.isnan(shapes).all(axis=1, keepdims=True), 0, shapes), axis=1)
