"""Annotated folders as sets of aligned faces."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.faces.alignment import DEFAULT_SIZE, Alignment, Size, require_size
from bayeslens.engine.faces.datasets.people import guess_people, read_people
from bayeslens.engine.faces.datasets.sets import FaceInPhoto, FaceSet
from bayeslens.engine.faces.limits import MAX_FACES, MAX_VALUES
from bayeslens.engine.faces.resampling import channels_first, has_colour
from bayeslens.engine.files import PathLike, explaining_os_errors
from bayeslens.engine.images import open_image, to_grey
from bayeslens.engine.jobs import parallel_map, stage
from bayeslens.engine.landmarks.annotation import Annotation
from bayeslens.engine.landmarks.missing import estimated_eye_centres
from bayeslens.engine.landmarks.scheme import Scheme
from bayeslens.engine.landmarks.store.folder import read_folder


@dataclass(frozen=True, eq=False)
class _Crop:
    pixels: np.ndarray  # With `white` at 255.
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
        limit = min(MAX_FACES, MAX_VALUES // (size[0] * size[1] * (3 if colour else 1)))
        if len(marked.annotations) > limit:
            raise BayesLensError(
                f"{folder} has {len(marked.annotations):,} faces, and at this size the limit is {limit:,}."
            )
        faces, used = _in_photos(Path(folder), marked.annotations, marked.scheme), {}

        def crop(face: FaceInPhoto) -> _Crop | str:
            try:
                alignment = Alignment.from_eyes(np.asarray(face.eyes), size)
            except BayesLensError as error:
                return f"{face.image}: {error}"
            try:
                with explaining_os_errors("read", face.path):
                    status = face.path.stat()
                key = face.path, status.st_mtime_ns, status.st_size, alignment
                used[key] = self._crops[key] = self._crops.get(key) or _cut(face.path, alignment)
            except BayesLensError as error:
                return str(error)
            return used[key]

        with stage(0.1, 1, "Aligning faces"):
            results = parallel_map(crop, faces)
        self._crops = used
        crops = {at: result for at, result in enumerate(results) if isinstance(result, _Crop)}
        problems = [result for result in results if isinstance(result, str)]
        if not crops:
            raise BayesLensError(f"No face in {folder} can be used. {problems[0]}")
        people = guess_people([face.image for face in faces])
        return FaceSet(
            _stacked(list(crops.values()), colour),
            np.stack([crop.alignment.to_face(marked.annotations[at].points) for at, crop in crops.items()]),
            tuple(faces[at].name for at in crops),
            tuple(
                people[at] + faces[at].suffix for at in crops
            ),  # A second face in a photo is another person.
            marked.scheme,
            sources=tuple(faces[at] for at in crops),
            white=max(crop.white for crop in crops.values()),
            unmarked=tuple(marked.unfinished),
            problems=(*problems, *marked.notes),
        ).regrouped(read_people(Path(folder), [face.image for face in faces]))


def load_face_set(folder: PathLike, *, size: Size = DEFAULT_SIZE, colour: bool = True) -> FaceSet:
    """Align every marked face in a folder and its subfolders, at `size` as height and width.

    The set is in colour if `colour` is on and most of its faces are.
    """
    return FaceLoader().load(folder, size=size, colour=colour)


def _cut(path: Path, alignment: Alignment) -> _Crop:
    photo = open_image(path).require_plane("Learning from faces")
    alignment = alignment.snapped(photo.size)
    return _Crop(alignment.cut(photo.values, photo.white), alignment, photo.white, photo.dtype.str)


def _stacked(crops: list[_Crop], colour: bool) -> np.ndarray:
    whites = {
        kind: max(crop.white for crop in crops if crop.kind == kind) for kind in {crop.kind for crop in crops}
    }
    colour = colour and 2 * sum(has_colour(channels_first(crop.pixels[None]))[0] for crop in crops) > len(
        crops
    )
    stack = np.empty((len(crops), *crops[0].alignment.size, *((3,) if colour else ())), np.float32)
    for face, crop in zip(stack, crops, strict=True):
        face[:] = np.atleast_3d(crop.pixels) if colour else to_grey(crop.pixels)
        face *= crop.white / whites[crop.kind]
    return stack


def _in_photos(folder: Path, faces: list[Annotation], scheme: Scheme) -> list[FaceInPhoto]:
    try:
        eyes = estimated_eye_centres(np.stack([face.points for face in faces]), scheme)
    except BayesLensError as error:
        raise BayesLensError(f"{folder}: {error}") from error
    seen: Counter[str] = Counter()
    located = []
    for face, centres in zip(faces, eyes, strict=True):
        seen[face.image] += 1
        located.append(FaceInPhoto(folder, face.image, centres, seen[face.image]))
    return located
