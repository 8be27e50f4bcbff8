"""Exporting into the very tree that the faces came from, without losing or misplacing a point."""

import os
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from bayeslens.engine.files import PathLike
from bayeslens.engine.jobs import report, stage
from bayeslens.engine.landmarks.annotation import Annotation
from bayeslens.engine.landmarks.formats import SUFFIXES, WRITABLE, export
from bayeslens.engine.landmarks.formats.export import Export
from bayeslens.engine.landmarks.scheme import Scheme
from bayeslens.engine.landmarks.store.content import stamp_of
from bayeslens.engine.landmarks.store.copies import ExportedCopies
from bayeslens.engine.landmarks.store.directory import Store
from bayeslens.engine.landmarks.store.folder import LandmarkFolder, accepted
from bayeslens.engine.landmarks.store.listing import subfolder_of


def write_landmarks(
    path: PathLike,
    annotations: Sequence[Annotation],
    format: str | None = None,
    *,
    scheme: Scheme | None = None,
    pts_origin: int = 1,
    overwrite: bool = False,
    keep: Sequence[Path] = (),
) -> Export:
    """Export faces, without their suggestions. `format` is a key of `WRITABLE`; by default the suffix decides.

    `path` is a file, or a folder for formats that need several, in which the images' subfolders are mirrored.
    `scheme` supplies names and links. Before files that a marked folder reads are replaced, the points that the
    new ones would not give back are copied to its store. No file in `keep` is replaced, even with `overwrite`.
    """
    target = Path(os.path.realpath(path))
    root = _marked_tree_round(target, annotations)
    form = WRITABLE.get(format or SUFFIXES.get(target.suffix.lower(), ""))
    # A script that writes one image's file after another must not wait for the whole tree each time.
    one_of_many = form and form.one_file_per != "set" and target.suffix.lower() == form.suffix
    at_stake = not one_of_many or any(face.other_points for face in annotations)
    folder = LandmarkFolder(root) if root and form and at_stake else None
    with stage(0, 0.3 if folder else 0):
        if folder and form and overwrite:
            _keep_originals(folder, target, form.suffix, annotations, pts_origin)
    with stage(0.3 if folder else 0, 1):
        written = export.write_landmarks(
            path,
            annotations,
            format,
            scheme=scheme,
            pts_origin=pts_origin,
            overwrite=overwrite,
            keep=keep,
            always_name_points=folder is not None and folder.settings.has_file_order,
        )
    if folder:
        _remember_copies(LandmarkFolder(folder.path), written.files)
    return written


def _marked_tree_round(target: Path, faces: Sequence[Annotation]) -> Path | None:
    """The tree that the faces are named in, if the export lands in it and it has been marked here."""
    face = next((face for face in faces if face.path and face.path.as_posix().endswith(face.image)), None)
    if not face or not face.path or not face.image:
        return None
    root = Path(os.path.realpath(face.path.as_posix().removesuffix(face.image)))
    if not target.is_relative_to(root):
        return None
    stores = map(Store, {root, *(face.path.parent for face in faces if face.path)})
    return root if any(stamp_of(store.home) or store.waiting_files() for store in stores) else None


def _keep_originals(
    folder: LandmarkFolder, target: Path, suffix: str, faces: Sequence[Annotation], pts_origin: int
) -> None:
    exported = defaultdict(list)
    for face in faces:
        exported[face.image].append(face)
    for at, image in enumerate(folder.images):
        report(at / len(folder.images), "Keeping the original points")
        files = [
            folder.path / name for name in folder.foreign.files_of(image) if name.lower().endswith(suffix)
        ]
        if folder.has_record(image) or not any(file.is_relative_to(target) for file in files):
            continue
        shown, new = folder.faces(image), exported[image]
        shifted = suffix == ".pts" and pts_origin != folder.settings.pts_origin(subfolder_of(image))
        # Faces that a program has changed are meant to replace the old ones.
        old = accepted(shown)
        is_unchanged = len(new) == len(old) and all(map(Annotation.same_as, new, old))
        if (shifted or any(face.other_points for face in shown)) and is_unchanged:
            folder.save(image, shown)


def _remember_copies(folder: LandmarkFolder, files: Sequence[Path]) -> None:
    written = {os.path.realpath(file) for file in files}
    real = cache(lambda name: os.path.realpath(folder.path / name))
    images: dict[Path, dict[Path, bool]] = defaultdict(dict)
    for image in folder.images:
        sources = folder.foreign.files_of(image)
        exports = [name for name in sources if real(name) in written]
        for name in exports:
            images[folder.path / name][folder.path / image] = folder.has_record(image) or exports != sources
    by_parent: dict[Path, dict[Path, dict[Path, bool]]] = defaultdict(dict)
    for file, kept in images.items():
        if any(kept.values()):
            by_parent[file.parent][file] = kept
    for parent, copies in by_parent.items():
        ExportedCopies(Store(parent)).add(copies)
