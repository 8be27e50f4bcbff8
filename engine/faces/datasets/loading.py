"""Folders of photos as sets of aligned faces."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.faces.alignment import DEFAULT_SIZE, Alignment, Size, require_size
from bayeslens.engine.faces.datasets.eye_corrections import Corrections, read_corrections
from bayeslens.engine.faces.datasets.found import found_points, main_face
from bayeslens.engine.faces.datasets.people import guess_people, read_people
from bayeslens.engine.faces.datasets.sets import FaceInPhoto, FaceSet
from bayeslens.engine.faces.limits import MAX_FACES, MAX_VALUES
from bayeslens.engine.faces.resampling import channels_first, has_colour
from bayeslens.engine.files import PathLike, explaining_os_errors
from bayeslens.engine.images import open_image, to_grey
from bayeslens.engine.jobs import parallel_map, stage
from bayeslens.engine.landmarks.annotation import Annotation
from bayeslens.engine.landmarks.finding import FoundFace, face_at
from bayeslens.engine.landmarks.missing import estimated_eye_centres
from bayeslens.engine.landmarks.scheme import Scheme, is_built_in
from bayeslens.engine.landmarks.store.folder import read_folder

# Of a folder's photos without marks, so many are searched. Finding takes longer than fitting gains from more.
_MOST_SEARCHED = 400
# With fewer points a face tells nothing of its shape, by which a camera is checked, so the finder adds the rest.
_FEW_POINTS = 5
_SEARCH_ERROR = 0.12  # In eye distances: how far the finder may miss on a crop that is already aligned.


@dataclass(frozen=True, eq=False)
class _Crop:
    pixels: np.ndarray  # With `white` at 255.
    alignment: Alignment
    white: float
    kind: str  # Files of one kind share their white: a dark 16-bit photo is not a 12-bit one.
    found: FoundFace | None = None


class FaceLoader:
    """Loads folders, and keeps the faces of the last load so that one edit does not decode every photo again."""

    def __init__(self) -> None:
        self._crops: dict[tuple, _Crop | None] = {}

    def load(
        self, folder: PathLike, *, size: Size = DEFAULT_SIZE, colour: bool = True, find: bool = False
    ) -> FaceSet:
        """With `find`, a photo that has no marks gives its largest face, and one with few gets the other points."""
        require_size(size)
        with stage(0, 0.1):
            marked = read_folder(folder)
        if not marked.images:
            raise BayesLensError(f"There are no images in {folder}: choose another folder.")
        if not (marked.annotations or find):
            raise BayesLensError(f"No face in {folder} has landmarks yet: mark some in the Landmarks tab.")
        limit = min(MAX_FACES, MAX_VALUES // (size[0] * size[1] * (3 if colour else 1)))
        if len(marked.annotations) > limit:
            raise BayesLensError(
                f"{folder} has {len(marked.annotations):,} faces, and at this size the limit is {limit:,}: "
                "choose a smaller size, or a subfolder."
            )
        faces = _in_photos(Path(folder), marked.annotations, marked.scheme) if marked.annotations else []
        sparse = {
            face
            for face, marks in zip(faces, marked.annotations, strict=True)
            if find and is_built_in(marked.scheme) and np.isfinite(marks.points[:, 0]).sum() < _FEW_POINTS
        }
        with_marks = {face.image for face in faces}
        bare = [image for image in marked.unfinished if find and image not in with_marks]
        searched = _evenly(bare, min(_MOST_SEARCHED, limit - len(faces)))
        faces += [FaceInPhoto(Path(folder), image) for image in searched]
        with stage(0.1, 1, "Finding faces" if searched else "Aligning faces"):
            results = self._crop_all(faces, size, sparse)
        crops = {at: result for at, result in enumerate(results) if isinstance(result, _Crop)}
        problems = [result for result in results if isinstance(result, str)]
        if not crops:
            raise BayesLensError(
                f"No face in {folder} can be used. {problems[0]}"
                if with_marks or len(problems) == len(faces)
                else f"No face was found in {folder}: if it has some, mark their eyes in the Landmarks tab."
            )
        spare = set(bare).difference(searched)
        settled = spare | {faces[at].image for at, crop in crops.items() if crop.found}
        people = guess_people([face.image for face in faces])
        return FaceSet(
            _stacked(list(crops.values()), colour),
            _points(crops, marked.annotations, marked.scheme),
            tuple(faces[at].name for at in crops),
            # A second face in a photo is another person.
            tuple(people[at] + faces[at].suffix for at in crops),
            marked.scheme,
            sources=tuple(faces[at] for at in crops),
            white=max(crop.white for crop in crops.values()),
            unmarked=tuple(image for image in marked.unfinished if image not in settled),
            spare=tuple(image for image in bare if image in spare),
            problems=(*problems, *marked.notes),
        ).regrouped(read_people(Path(folder), [face.image for face in faces]))

    def _crop_all(
        self, faces: list[FaceInPhoto], size: Size, sparse: set[FaceInPhoto]
    ) -> list[_Crop | str | None]:
        """For each face its crop, or what is wrong with it, or None if it was searched for in vain."""
        used: dict[tuple, _Crop | None] = {}

        def crop(face: FaceInPhoto) -> _Crop | str | None:
            try:
                alignment = None if face.eyes is None else Alignment.from_eyes(face.eyes, size)
            except BayesLensError as error:
                return f"{face.image}: {error}"
            try:
                with explaining_os_errors("read", face.path):
                    status = face.path.stat()
                corrections = Corrections() if alignment else read_corrections(face.path)
                finds = face.eyes is None or face in sparse
                key = face.path, status.st_mtime_ns, status.st_size, alignment, size, finds, repr(corrections)
                if key not in self._crops:
                    self._crops[key] = _cut(face, size, corrections if finds else None)
            except BayesLensError as error:
                return str(error)
            used[key] = self._crops[key]
            return used[key]

        results = parallel_map(crop, faces)
        self._crops = used
        return results


def load_face_set(folder: PathLike, *, size: Size = DEFAULT_SIZE, colour: bool = True) -> FaceSet:
    """Align every marked face in a folder and its subfolders, at `size` as height and width.

    The set is in colour if `colour` is on and most of its faces are.
    """
    return FaceLoader().load(folder, size=size, colour=colour)


def _evenly(names: list[str], most: int) -> list[str]:
    count = min(len(names), most)
    return [names[at * len(names) // count] for at in range(count)]


def _cut(face: FaceInPhoto, size: Size, corrections: Corrections | None) -> _Crop | None:
    """Without `corrections` the finder is not asked."""
    photo, found = open_image(face.path).require_plane("Learning from faces"), None
    if face.eyes is not None:
        alignment = Alignment.from_eyes(face.eyes, size).snapped(photo.size)
        found = None if corrections is None else face_at(photo.values, face.eyes)
    elif found := main_face(photo, corrections or Corrections()):
        alignment = Alignment.from_eyes(found.eyes, size).snapped(photo.size, _SEARCH_ERROR)
    else:
        return None
    return _Crop(alignment.cut(photo.values, photo.white), alignment, photo.white, photo.dtype.str, found)


def _points(crops: dict[int, _Crop], annotations: list[Annotation], scheme: Scheme) -> np.ndarray:
    """N×K×2 in the crops' pixels: those that are marked, and otherwise the finder's."""
    points = np.full((len(crops), len(scheme), 2), np.nan)
    for row, (at, crop) in enumerate(crops.items()):
        if at < len(annotations):
            points[row] = crop.alignment.to_face(annotations[at].points)
    found = {row: (crop.found, crop.alignment) for row, crop in enumerate(crops.values()) if crop.found}
    if rows := list(found):
        guessed = found_points(list(found.values()), scheme, points)
        points[rows] = np.where(np.isnan(points[rows]), guessed, points[rows])
    return points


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
