"""Annotated folders as sets of aligned faces."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.faces.alignment import (
    DEFAULT_SIZE,
    Alignment,
    Size,
    as_complex,
    as_points,
    require_size,
)
from bayeslens.engine.faces.datasets.people import people_from_names, read_people
from bayeslens.engine.faces.datasets.sets import FaceSet, Source
from bayeslens.engine.faces.regression.minimax import MAX_EXAMPLES
from bayeslens.engine.faces.regression.training import MAX_VALUES
from bayeslens.engine.files import PathLike, explaining_os_errors
from bayeslens.engine.images import read_image, split_alpha, to_grey, white_level
from bayeslens.engine.jobs import parallel_map, stage
from bayeslens.engine.landmarks.annotation import Annotation
from bayeslens.engine.landmarks.scheme import Scheme, shared_points
from bayeslens.engine.landmarks.store.folder import read_folder

MIN_SHARED_POINTS = 3
_FAINTEST_COLOUR = 0.004  # Of white. Grey photos saved as colour JPEG differ by less between channels.


@dataclass(frozen=True, eq=False)
class _Crop:
    pixels: np.ndarray
    alignment: Alignment
    white: float
    kind: str  # Files of one kind share their white: a dark 16-bit photo is not a 12-bit one.


class FaceLoader:
    """Loads folders, and keeps the faces of the last load so that one edit does not decode every photo again."""

    def __init__(self) -> None:
        self._crops: dict[tuple, _Crop] = {}

    def load(self, folder: PathLike, *, size: Size = DEFAULT_SIZE, colour: bool = True) -> FaceSet:
        require_size(size)
        with stage(0, 0.1):
            marked = read_folder(folder)
        if not marked.images:
            raise BayesLensError(f"There are no images in {folder}.")
        if not marked.annotations:
            raise BayesLensError(f"No face in {folder} has landmarks yet: mark some in the Landmarks tab.")
        limit = min(MAX_EXAMPLES, MAX_VALUES // (size[0] * size[1] * (3 if colour else 1)))
        if len(marked.annotations) > limit:
            raise BayesLensError(
                f"{folder} has {len(marked.annotations):,} faces, and at this size the limit is {limit:,}."
            )
        faces, used = marked.annotations, {}
        eyes = _eye_centres(np.stack([face.points for face in faces]), marked.scheme)

        def crop(at: int) -> _Crop | str:
            path = Path(folder, faces[at].image)
            try:
                alignment = Alignment.from_eyes(eyes[at], size)
            except BayesLensError as error:
                return f"{faces[at].image}: {error}"
            try:
                with explaining_os_errors("read", path):
                    key = path, path.stat().st_mtime_ns, path.stat().st_size, alignment
                used[key] = self._crops[key] = self._crops.get(key) or _cut(path, alignment)
            except BayesLensError as error:
                return str(error)
            return used[key]

        with stage(0.1, 1, "Aligning faces"):
            results = parallel_map(crop, range(len(faces)))
        self._crops = used
        kept = [at for at, result in enumerate(results) if isinstance(result, _Crop)]
        problems = [result for result in results if isinstance(result, str)]
        if not kept:
            raise BayesLensError(f"No face in {folder} can be used. {problems[0]}")
        crops = [result for result in results if isinstance(result, _Crop)]
        names, subjects = _names_and_people(faces)
        return FaceSet(
            _stacked(crops, colour),
            np.stack(
                [crop.alignment.to_face(faces[at].points) for at, crop in zip(kept, crops, strict=True)]
            ),
            tuple(names[at] for at in kept),
            tuple(subjects[at] for at in kept),
            marked.scheme,
            sources=tuple(Source(names[at], Path(folder, faces[at].image), eyes[at]) for at in kept),
            white=max(crop.white for crop in crops),
            unmarked=tuple(marked.unfinished),
            problems=(*problems, *marked.notes),
        ).regrouped(read_people(Path(folder)))


def load_face_set(folder: PathLike, *, size: Size = DEFAULT_SIZE, colour: bool = True) -> FaceSet:
    """Align every marked face of a folder. The set is in colour if `colour` is on and most of its faces are."""
    return FaceLoader().load(folder, size=size, colour=colour)


def join_schemes(clean: FaceSet, degraded: FaceSet) -> tuple[FaceSet, FaceSet]:
    """Both sets with only the points that their schemes share."""
    if clean.scheme.names == degraded.scheme.names:
        return clean, degraded
    own, other = shared_points(clean.scheme, degraded.scheme)
    if len(own) < MIN_SHARED_POINTS:
        raise BayesLensError(
            f"The clean faces' scheme ({clean.scheme.name}) and the degraded faces' ({degraded.scheme.name}) share "
            f"{len(own)} points by name, and at least {MIN_SHARED_POINTS} are needed: give both folders one scheme."
        )
    scheme = Scheme(f"{len(own)} shared points", tuple(clean.scheme.names[at] for at in own))
    return (
        replace(clean, points=clean.points[:, own], scheme=scheme),
        replace(degraded, points=degraded.points[:, other], scheme=scheme),
    )


def _cut(path: Path, alignment: Alignment) -> _Crop:
    image = read_image(path)
    alignment = alignment.snapped(image.shape)
    return _Crop(alignment.cut(split_alpha(image)[0]), alignment, white_level(image), image.dtype.str)


def _stacked(crops: list[_Crop], colour: bool) -> np.ndarray:
    whites = {
        kind: max(crop.white for crop in crops if crop.kind == kind) for kind in {crop.kind for crop in crops}
    }
    colour = colour and 2 * sum(map(_has_colour, crops)) > len(crops)
    stack = np.empty((len(crops), *crops[0].alignment.size, *((3,) if colour else ())), np.float32)
    for face, crop in zip(stack, crops, strict=True):
        face[:] = (np.atleast_3d(crop.pixels) if colour else to_grey(crop.pixels)) * (255 / whites[crop.kind])
    return stack


def _has_colour(crop: _Crop) -> bool:
    spread = float(np.abs(np.diff(crop.pixels[::4, ::4])).mean())
    return crop.pixels.ndim == 3 and spread > _FAINTEST_COLOUR * crop.white


def _names_and_people(faces: list[Annotation]) -> tuple[list[str], list[str]]:
    """A second face in one photo is another person."""
    seen: Counter[str] = Counter()
    names, people = [], []
    for face, person in zip(faces, people_from_names([face.image for face in faces]), strict=True):
        seen[face.image] += 1
        suffix = f" #{seen[face.image]}" if seen[face.image] > 1 else ""
        names.append(face.image + suffix)
        people.append(person + suffix)
    return names, people


def _eye_centres(points: np.ndarray, scheme: Scheme) -> np.ndarray:
    """N×2×2. Where an eye's points are missing, a typical face is laid over the points that are there."""
    eyes = scheme.eye_centres(points)
    shapes, pairs = as_complex(points), as_complex(eyes)
    whole = np.abs(pairs[:, 1] - pairs[:, 0]) > 0
    if whole.all() or not whole.any():
        return eyes
    relative = (shapes[whole] - pairs[whole, :1]) / (pairs[whole, 1:] - pairs[whole, :1])
    counts = np.isfinite(relative).sum(axis=0)
    typical = np.nansum(relative, axis=0) / counts.clip(1)
    for face in np.flatnonzero(np.isnan(pairs).any(axis=1)):
        known = np.isfinite(shapes[face]) & (counts > 0)
        if known.sum() >= 2:
            turn, shift = np.linalg.lstsq(np.c_[typical[known], np.ones(known.sum())], shapes[face, known])[0]
            eyes[face] = scheme.eye_centres(as_points(np.where(known, shapes[face], turn * typical + shift)))
    return eyes
