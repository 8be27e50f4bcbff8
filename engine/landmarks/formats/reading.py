"""Reading one landmark file of any format."""

import re
from collections.abc import Iterable
from pathlib import Path

from bayeslens.engine.errors import BayesLensError, require_integer
from bayeslens.engine.files import PathLike
from bayeslens.engine.landmarks.annotation import Annotation
from bayeslens.engine.landmarks.documents import LARGE_FILE, SMALL_FILE, NotLandmarks, UnusableAnnotations
from bayeslens.engine.landmarks.formats import SUFFIXES, formats_with
from bayeslens.engine.landmarks.formats.landmark_file import LandmarkFile
from bayeslens.engine.landmarks.formats.locate import ImageFinder, base_name, finder_for
from bayeslens.engine.landmarks.formats.lookalikes import UNREAD_SUFFIXES, refusal
from bayeslens.engine.landmarks.formats.placing import placed_faces
from bayeslens.engine.landmarks.notes import FailureNote, FileNote

_SUFFIXES = (*SUFFIXES, *UNREAD_SUFFIXES)
_SET_SUFFIXES = tuple(
    key for key in SUFFIXES if any(form.one_file_per == "set" for form in formats_with(key))
)

# The tables of `measure` and `agreement`, whose numbers are not pixels.
_OWN_TABLE = re.compile(rb"(\xef\xbb\xbf)?(image,face,identity,(unit|points?)|point,faces),")


class Annotations(list[Annotation]):
    """A list of faces. `notes` has a sentence for everything that was left out, changed or in doubt."""

    def __init__(self, faces: Iterable[Annotation] = (), notes: Iterable[str] = ()) -> None:
        super().__init__(faces)
        self.notes = list(notes)


def read_landmarks(path: PathLike, *, pts_origin: int = 1) -> Annotations:
    """The faces in a landmark file, each with `.points` (K×2: x and y in pixels, NaN where missing).

    Images are looked for beside the file, and in the folder of images that belongs to its folder. `pts_origin`
    is the number that a .pts file gives to the first pixel: 1 as iBUG does, or 0.
    """
    return read_file(Path(path), finder_for(Path(path).parent), pts_origin)


def is_landmark_name(name: str) -> bool:
    """Whether a file of this name may hold annotations, be they of a kind that can be read or not."""
    return name.lower().endswith(_SUFFIXES) and not base_name(name).startswith(".")


def may_cover_many(name: str) -> bool:
    """Whether a file of this name may name its images itself, so that only reading it tells which they are."""
    return name.lower().endswith((*_SET_SUFFIXES, ".asf"))


def read_file(path: Path, finder: ImageFinder, pts_origin: int = 1) -> Annotations:
    """`read_landmarks` with a finder of the caller's, for a file that the user named."""
    file, faces = _read(path, finder, pts_origin)
    return Annotations(faces, file.notes)


def read_if_landmarks(path: Path, finder: ImageFinder, pts_origin: int = 1) -> Annotations:
    """Read a file that was met in a folder. Whatever is wrong with it gives a note, and a stray file nothing."""
    try:
        file, faces = _read(path, finder, pts_origin)
    except UnusableAnnotations as error:
        cause = str(error).removeprefix(str(path)).lstrip(",: ").rstrip(".")
        return Annotations((), [FileNote.about(path, f"not used: {cause}")])
    except NotLandmarks:
        return Annotations()
    except BayesLensError as error:
        return Annotations((), [FailureNote(error)])
    if file.doubtful:
        cause = "not used: its rows look like boxes; import it if they are two points each"
        return Annotations((), [FileNote.about(path, cause)])
    return Annotations(faces, file.notes)


def _read(path: Path, finder: ImageFinder, pts_origin: int) -> tuple[LandmarkFile, list[Annotation]]:
    require_integer("The origin of .pts files", pts_origin, 0, 1)
    suffix = path.suffix.lower()
    if suffix in UNREAD_SUFFIXES:
        raise UnusableAnnotations(f"{path}: {UNREAD_SUFFIXES[suffix]} cannot be read; export it as CSV.")
    if suffix not in SUFFIXES:
        raise NotLandmarks(f"{path} is not a landmark file; those end in {', '.join(sorted(SUFFIXES))}.")
    file = LandmarkFile(path, LARGE_FILE if suffix in _SET_SUFFIXES else SMALL_FILE, finder, pts_origin)
    if not file.content or file.content.isspace():
        # YOLO has an empty file for an image with nothing on it.
        raise file.error("", "the file is empty", NotLandmarks if suffix == ".txt" else BayesLensError)
    if _OWN_TABLE.match(file.content):
        raise file.error("", "it is a table of measurements, not of landmarks", NotLandmarks)
    form = next((form for form in formats_with(suffix) if form.recognises(file)), None)
    if form is None:
        raise refusal(file)
    faces = placed_faces(file, form.read(file), form)
    if file.left_out and not faces:
        more = f" {len(file.left_out) - 1:,} more entries were left out." if file.left_out[1:] else ""
        raise BayesLensError(file.left_out[0] + more)
    if not faces and not file.notes:
        file.note("it has no points")
    return file, faces
