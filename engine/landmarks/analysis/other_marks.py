"""Reading two people's marks of the same images, of which only one set need have the images."""

from pathlib import Path

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.images import list_tree
from bayeslens.engine.images.tree import Reason
from bayeslens.engine.jobs import checkpoint, stage
from bayeslens.engine.landmarks.analysis.marked import MarkedFaces, naming
from bayeslens.engine.landmarks.analysis.reading import has_images, of_loose_faces, read_marked
from bayeslens.engine.landmarks.annotation import Annotation
from bayeslens.engine.landmarks.formats.locate import ImageFinder
from bayeslens.engine.landmarks.formats.reading import (
    Annotations,
    is_landmark_name,
    read_file,
    read_if_landmarks,
)
from bayeslens.engine.landmarks.notes import FailureNote
from bayeslens.engine.landmarks.scheme import Scheme, read_scheme
from bayeslens.engine.landmarks.store.content import stamp_of
from bayeslens.engine.landmarks.store.directory import RECORDS, STORE_NAME, json_files
from bayeslens.engine.landmarks.store.folder import LandmarkFolder
from bayeslens.engine.landmarks.store.foreign import by_image_name
from bayeslens.engine.landmarks.store.listing import subfolder_of
from bayeslens.engine.landmarks.store.records import read_record


def read_both(first: Path, second: Path, **options: bool) -> tuple[MarkedFaces, MarkedFaces]:
    """Two folders or landmark files. The options are those of `POINT_OPTIONS`."""

    def read(path: Path, other: Path) -> MarkedFaces:
        if has_images(other) and not has_images(path):
            return read_marks_of(LandmarkFolder(other), path, **options)
        return read_marked(path, only=(), shapes_suffice=False, **options)

    with stage(0, 0.5):
        own = read(first, second)
    with stage(0.5, 1):
        return own, read(second, first)


def read_marks_of(folder: LandmarkFolder, path: Path, **options: bool) -> MarkedFaces:
    """Someone's marks of a folder's images: a marked copy, a landmark file, a folder of those, or a bare store."""
    if has_images(path):
        return read_marked(path, only=(), shapes_suffice=False, **options)
    finder = ImageFinder(folder.path, folder.images, imported=True)
    if not path.is_dir():
        found = read_file(path, finder, folder.pts_origin)
    elif path.name == STORE_NAME:
        return _read_stores({"": path}, folder, options)
    else:
        listed, found = list_tree(path).passed_over, Annotations()
        if stores := [entry.name for entry in listed if entry.reason is Reason.LANDMARK_STORE]:
            return _read_stores({subfolder_of(name): path / name for name in stores}, folder, options)
        for name in filter(is_landmark_name, (entry.name for entry in listed)):
            checkpoint()
            faces = read_if_landmarks(path / name, finder, folder.pts_origin)
            found += faces
            found.notes += faces.notes
    groups, absent = by_image_name(found, finder)
    notes = [*found.notes, *naming(absent, f"Left out {{}} for which {folder.path} has no image, or several")]
    faces_here = [face for image, group in groups.items() for face in folder.of_image(image, group)]
    if not faces_here:
        raise BayesLensError(
            " ".join([f"{path} has no points for the images of {folder.path}.", *notes[-3:]])
        )
    return of_loose_faces(faces_here, notes, **options)


def _read_stores(stores: dict[str, Path], folder: LandmarkFolder, options: dict[str, bool]) -> MarkedFaces:
    """Records that came without their images go by name alone."""
    files = [file for store in stores.values() if (file := store / "scheme.json").exists()]
    scheme: Scheme = read_scheme(files[0]) if files else folder.scheme
    by_image: dict[str, list[Annotation]] = {}
    notes, present = [], set(folder.images)
    for subfolder, store in stores.items():
        for name in json_files(store / RECORDS):
            checkpoint()
            if stamp := stamp_of(file := store / RECORDS / name):
                record = read_record(file, stamp, subfolder)
                try:
                    faces = list(record.marks().arranged(scheme, record.image).faces)
                except BayesLensError as error:
                    notes.append(FailureNote(error))
                    continue
                by_image[record.image] = list(
                    folder.of_image(record.image, faces) if record.image in present else faces
                )
    return MarkedFaces.of(scheme, by_image, **options).noting(*notes)
