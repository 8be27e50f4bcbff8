"""Collecting the faces in any mix of files and folders."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.files import explaining_os_errors
from bayeslens.engine.images import is_image_name
from bayeslens.engine.jobs import in_stages
from bayeslens.engine.landmarks.documents import NotLandmarks
from bayeslens.engine.landmarks.formats import SUFFIXES
from bayeslens.engine.landmarks.formats.locate import ImageFinder
from bayeslens.engine.landmarks.formats.reading import Annotations, FailureNote, read_file
from bayeslens.engine.landmarks.scheme import Scheme, in_scheme, usual_scheme
from bayeslens.engine.landmarks.store.folder import Faces, read_folder
from bayeslens.engine.landmarks.store.foreign import group_by_image, some


def gather(paths: Sequence[Path], pts_origin: int | None = None) -> tuple[Annotations, Scheme | None]:
    """The accepted faces, and their scheme if they all come from folders that agree on one.

    A folder of images is read as the Landmarks tab shows it. In a folder without images, every landmark file
    is read, and one that is malformed gives a note. A malformed file that was named itself is an error.
    """
    found, schemes = Annotations(), set[Scheme | None]()
    finders: dict[Path, ImageFinder] = {}

    def add_file(path: Path) -> None:
        if path.parent not in finders:
            finders[path.parent] = ImageFinder(path.parent)
        faces = read_file(path, finders[path.parent], 1 if pts_origin is None else pts_origin)
        found.extend(faces)
        found.notes += faces.notes
        schemes.add(None)

    for path, step in in_stages(list(dict.fromkeys(paths)), "Reading landmarks"):
        with step, explaining_os_errors("read", path):
            if not path.is_dir():
                add_file(path)
            elif any(map(is_image_name, names := sorted(os.listdir(path)))):  # noqa: PTH208
                folder = read_folder(path, pts_origin=pts_origin)
                found.extend(folder.annotations)
                found.notes += folder.notes
                schemes.add(folder.scheme)
            else:
                for name in names:
                    try:
                        if name.lower().endswith(tuple(SUFFIXES)) and not name.startswith("."):
                            add_file(path / name)
                    except NotLandmarks:
                        continue
                    except BayesLensError as error:
                        found.notes.append(FailureNote(error))
    if not found:
        cause = f" {found.notes[0]}" if found.notes else ""
        raise BayesLensError(f"There are no accepted points in {', '.join(map(str, paths[:3]))}.{cause}")
    return found, schemes.pop() if len(schemes) == 1 else None


@dataclass(frozen=True)
class Matched:
    """Faces by the name of their image in a folder, all in one scheme."""

    scheme: Scheme
    faces: dict[str, Faces]
    notes: list[str]


def match_to_images(faces: Annotations, folder: Path, images: list[str], scheme: Scheme | None) -> Matched:
    """Give each face to the folder's image of that name. With no `scheme`, the faces' own is taken."""
    scheme = scheme or usual_scheme(faces)
    groups, absent = group_by_image(faces, ImageFinder(folder, images))
    matched: dict[str, Faces] = {}
    unfit = []
    for image, group in groups.items():
        fitted = [in_scheme(face, scheme) for face in group]
        if None in fitted:
            unfit.append(image)
        if usable := [face for face in fitted if face and face.located.any()]:
            matched[image] = tuple(replace(face, image=image, path=folder / image) for face in usable)
    notes = list(faces.notes)
    if absent:
        notes.append(f"This folder has no image, or more than one, for {some(absent)}.")
    if unfit:
        notes.append(f"The points of {some(unfit)} do not fit the scheme {scheme.name}.")
    if not matched:
        raise BayesLensError(" ".join(["Nothing was imported.", *notes[-3:]]))
    return Matched(scheme, matched, notes)
