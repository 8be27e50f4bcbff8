"""Collecting the faces in any mix of files and folders."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.files import explaining_os_errors
from bayeslens.engine.images import ImageFile, list_tree, walk_tree
from bayeslens.engine.jobs import checkpoint, in_stages
from bayeslens.engine.landmarks.annotation import Faces
from bayeslens.engine.landmarks.formats.locate import ImageFinder
from bayeslens.engine.landmarks.formats.reading import (
    Annotations,
    is_landmark_name,
    read_file,
    read_if_landmarks,
)
from bayeslens.engine.landmarks.notes import some, summarised
from bayeslens.engine.landmarks.scheme import Scheme
from bayeslens.engine.landmarks.scheme_matching import in_scheme, usual_scheme
from bayeslens.engine.landmarks.store.folder import LandmarkFolder, read_folder
from bayeslens.engine.landmarks.store.foreign import by_image_name
from bayeslens.engine.landmarks.store.listing import subfolder_of

_CAUSES_SHOWN = 5


def gather(paths: Sequence[Path], pts_origin: int | None = None) -> tuple[Annotations, Scheme | None]:
    """The accepted faces, and their scheme if they all come from folders that agree on one.

    A tree with images is read as the Landmarks tab shows it. In a tree without, every landmark file is read, and
    one that is malformed gives a note. A malformed file that was named itself is an error.
    """
    found, schemes = Annotations(), set[Scheme | None]()
    finders: dict[Path, ImageFinder] = {}
    origin = 1 if pts_origin is None else pts_origin
    for path, step in in_stages(list(dict.fromkeys(paths)), "Reading landmarks"):
        with step, explaining_os_errors("read", path):
            scheme = None
            if not path.is_dir():
                faces = read_file(path, finders.setdefault(path.parent, ImageFinder(path.parent)), origin)
            elif any(isinstance(entry, ImageFile) for entry in walk_tree(path)):
                folder = read_folder(path, pts_origin=pts_origin)
                faces, scheme = Annotations(folder.annotations, folder.notes), folder.scheme
            else:
                faces = _read_tree_of_files(path, origin)
            found.extend(faces)
            found.notes += faces.notes
            schemes.add(scheme)
    found.notes = summarised(found.notes)
    if not found:
        where = ", ".join(map(str, paths[:3]))
        raise BayesLensError(
            " ".join([f"There are no accepted points in {where}.", *found.notes[:_CAUSES_SHOWN]])
        )
    return found, schemes.pop() if len(schemes) == 1 else None


def _read_tree_of_files(root: Path, pts_origin: int) -> Annotations:
    found, finder = Annotations(), ImageFinder(root)
    for entry in list_tree(root).passed_over:
        checkpoint()
        if is_landmark_name(entry.name):
            faces = read_if_landmarks(root / entry.name, finder, pts_origin)
            # Only their subfolders tell ann/1.pts from bob/1.pts.
            prefix = subfolder_of(entry.name)
            found.extend(
                face if "/" in face.image else replace(face, image=prefix + face.image) for face in faces
            )
            found.notes += faces.notes
    return found


@dataclass(frozen=True)
class Imported:
    """Faces by the name of their image in a tree, all in one scheme."""

    scheme: Scheme
    faces: dict[str, Faces]
    notes: list[str]


def read_for_import(paths: Sequence[Path], folder: LandmarkFolder, scheme: Scheme | None) -> Imported:
    """Give each face in the files to the tree's image of that name. With no `scheme`, the faces' own is taken."""
    faces, finder = Annotations(), ImageFinder(folder.path, folder.images, imported=True)
    for path, step in in_stages(list(dict.fromkeys(paths)), "Reading landmarks"):
        with step:
            found = read_file(path, finder, folder.pts_origin)
        faces.extend(found)
        faces.notes += found.notes
    groups, absent = by_image_name(faces, finder)
    scheme = scheme or (usual_scheme(faces) if faces else folder.scheme)
    matched: dict[str, Faces] = {}
    unfit = []
    for image, group in groups.items():
        fitted = [in_scheme(face, scheme) for face in group]
        if None in fitted:
            unfit.append(image)
        if usable := [face for face in fitted if face and face.located.any()]:
            matched[image] = folder.of_image(image, usable)
    notes = summarised(faces.notes)
    if absent:
        notes.append(f"This folder has no image, or more than one, for {some(absent)}.")
    if unfit:
        notes.append(f"The points of {some(unfit)} do not fit the scheme {scheme.name}.")
    if not matched:
        raise BayesLensError(" ".join(["Nothing was imported.", *notes[-_CAUSES_SHOWN:]]))
    return Imported(scheme, matched, notes)
