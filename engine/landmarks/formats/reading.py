"""Reading one landmark file of any format."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from bayeslens.engine.errors import BayesLensError, require_integer
from bayeslens.engine.files import PathLike
from bayeslens.engine.landmarks.annotation import Annotation
from bayeslens.engine.landmarks.documents import LARGE_FILE, SMALL_FILE, NotLandmarks
from bayeslens.engine.landmarks.formats import FORMATS, SUFFIXES
from bayeslens.engine.landmarks.formats.locate import ImageFinder, base_name, face_number, finder_for, stem
from bayeslens.engine.landmarks.formats.source import Source
from bayeslens.engine.landmarks.notes import FailureNote
from bayeslens.engine.landmarks.scheme import in_built_in_order


class Annotations(list[Annotation]):
    """A list of faces. `notes` has a sentence for each entry that was left out, such as one whose image is gone."""

    def __init__(self, faces: Iterable[Annotation] = (), notes: Iterable[str] = ()) -> None:
        super().__init__(faces)
        self.notes = list(notes)


def read_landmarks(path: PathLike, *, pts_origin: int = 1) -> Annotations:
    """The faces in a landmark file, each with `.points` (K×2: x and y, NaN where missing).

    Images are looked for beside the file. `pts_origin` is the number that a .pts file gives to the first
    pixel: 1 as iBUG does, or 0.
    """
    return read_file(Path(path), finder_for(Path(path).parent), pts_origin)


def is_landmark_name(name: str) -> bool:
    return name.lower().endswith(tuple(SUFFIXES)) and not base_name(name).startswith(".")


def may_cover_many(name: str) -> bool:
    return name.lower().endswith((".json", ".txt", ".csv", ".tsv", ".xml", ".tps", ".asf"))


def read_if_landmarks(path: Path, finder: ImageFinder, pts_origin: int = 1) -> Annotations:
    try:
        return read_file(path, finder, pts_origin)
    except NotLandmarks:
        return Annotations()
    except BayesLensError as error:
        return Annotations((), [FailureNote(error)])


def read_file(path: Path, finder: ImageFinder, pts_origin: int = 1) -> Annotations:
    require_integer("The origin of .pts files", pts_origin, 0, 1)
    key = SUFFIXES.get(path.suffix.lower())
    if key is None:
        raise NotLandmarks(f"{path} is not a landmark file; those end in {', '.join(sorted(SUFFIXES))}.")
    source = Source(path, LARGE_FILE if FORMATS[key].one_file_per == "set" else SMALL_FILE, finder)
    if not source.content or source.content.isspace():
        raise source.error("", "the file is empty")
    if key == "coco":
        key = _json_format(source)
    faces = list(map(in_built_in_order, FORMATS[key].read(source)))
    if source.notes and not faces:
        more = f" {len(source.notes) - 1:,} more entries were left out." if source.notes[1:] else ""
        raise BayesLensError(source.notes[0] + more)
    if key == "pts":
        faces = [replace(face, points=face.points - pts_origin) for face in faces]
    if FORMATS[key].one_file_per != "set":
        own = stem(stem(path.name)) if face_number(path.name) > 1 else stem(path.name)
        faces = [face if face.image else replace(face, image=own) for face in faces]
    return Annotations(faces, source.notes)


def _json_format(source: Source) -> str:
    root = source.json().value
    for key, mark in (
        ("labelme", "shapes"),
        ("coco", "annotations"),
        ("ljson", "groups"),
        ("ljson", "landmarks"),
    ):
        if isinstance(root, dict) and mark in root:
            return key
    raise source.error(
        "", 'it has neither the "shapes" of labelme nor the "annotations" of COCO', NotLandmarks
    )
