"""Reading the faces to use from a marked folder or from landmark files."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.files import PathLike, explaining_os_errors
from bayeslens.engine.images import ImageFile, walk_tree
from bayeslens.engine.landmarks.analysis.marked import MarkedFaces, naming
from bayeslens.engine.landmarks.annotation import Annotation
from bayeslens.engine.landmarks.documents import LARGE_FILE
from bayeslens.engine.landmarks.formats import tps
from bayeslens.engine.landmarks.formats.entry import Unit
from bayeslens.engine.landmarks.formats.landmark_file import LandmarkFile
from bayeslens.engine.landmarks.formats.locate import ImageFinder
from bayeslens.engine.landmarks.formats.reading import Annotations
from bayeslens.engine.landmarks.likeness import FACE_LIKE, similarity
from bayeslens.engine.landmarks.notes import summarised
from bayeslens.engine.landmarks.scheme import Scheme, is_built_in, numbered_names
from bayeslens.engine.landmarks.scheme_matching import in_scheme, usual_scheme
from bayeslens.engine.landmarks.store.folder import LandmarkFolder
from bayeslens.engine.landmarks.store.gathering import gather

_SAMPLE = 50  # So many shapes tell whether a file is of faces.


def has_images(path: Path) -> bool:
    with explaining_os_errors("read", path):
        path.stat()
        return path.is_dir() and any(isinstance(entry, ImageFile) for entry in walk_tree(path))


def read_marked(
    path: PathLike, *, only: Sequence[str] = (), shapes_suffice: bool = False, **options: bool
) -> MarkedFaces:
    """The faces of a marked folder, of a folder of landmark files, or of one landmark file.

    `only` keeps the images whose relative path or file name fits one of these patterns, such as "women/*".
    With `shapes_suffice`, a TPS file needs no images. The options are those of `POINT_OPTIONS`.
    """
    path = Path(path)
    if not has_images(path):
        found = (
            _bare_specimens(path) if shapes_suffice and path.suffix.lower() == ".tps" else gather([path])[0]
        )
        chosen = _chosen([face.image for face in found], only, path)
        return of_loose_faces([face for face in found if face.image in chosen], found.notes, **options)
    folder = LandmarkFolder(path)
    chosen = _chosen(folder.images, only, path)
    by_image = {image: faces for image, faces in folder.scan() if image in chosen}
    marked = MarkedFaces.of(folder.scheme, by_image, **options)
    return replace(marked, notes=(*summarised(folder.notes), *marked.notes))


def of_loose_faces(faces: Sequence[Annotation], notes: Iterable[str], **options: bool) -> MarkedFaces:
    """Faces from other tools' files, in the scheme that most of them follow."""
    scheme, unfit = usual_scheme(faces), []
    counted_only = [
        face.points for face in faces[:_SAMPLE] if len(face.points) == len(scheme) and not face.names
    ]
    if (
        counted_only
        and is_built_in(scheme)
        and np.median(abs(similarity(np.array(counted_only), scheme.template))) < FACE_LIKE
    ):
        scheme = Scheme(
            f"{len(scheme)} points", numbered_names(len(scheme))
        )  # Wings, say, of as many points.
    by_image: dict[str, list[Annotation]] = {}
    for face in faces:
        if fitted := in_scheme(face, scheme):
            by_image.setdefault(face.image, []).append(fitted)
        else:
            unfit.append(face.image)
    marked = MarkedFaces.of(scheme, by_image, **options)
    other_scheme = naming(unfit, "Left out {} of another scheme than the rest")
    return replace(marked, notes=(*summarised(notes), *other_scheme, *marked.notes))


def _bare_specimens(path: Path) -> Annotations:
    """TPS counts y up from the image's bottom. Without the image's height, a shape is still right but for its place."""
    file = LandmarkFile(path, LARGE_FILE, ImageFinder(path.parent))
    entries = tps.read(file)
    if not entries:
        raise file.error("", "it has no specimen with landmarks")
    faces = (
        Annotation(
            one.points * (1, -1 if one.unit is Unit.UPWARDS else 1),
            one.image or f"specimen {number}",
            one.states,
            names=one.names,
            details=one.details,
        )
        for number, one in enumerate(entries, 1)
    )
    return Annotations(faces, file.notes)


def _chosen(images: Sequence[str], patterns: Sequence[str], path: Path) -> set[str]:
    chosen = set() if patterns else set(images)
    for pattern in patterns:
        fitting = {image for image in images if _fits(image, pattern)}
        if not fitting:
            raise BayesLensError(f"No image in {path} fits {pattern!r}.")
        chosen |= fitting
    return chosen


def _fits(image: str, pattern: str) -> bool:
    """A name may hold brackets, which a pattern would take for a choice of letters."""
    pattern = pattern.replace("\\", "/").removeprefix("./").rstrip("/").replace("[", "[[]").casefold()
    image = image.casefold()
    return (
        fnmatchcase(image, pattern)
        or fnmatchcase(image.rpartition("/")[2], pattern)
        or fnmatchcase(image, f"{pattern}/*")
    )
