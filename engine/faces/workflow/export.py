"""Restoring many aligned faces into files."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from bayeslens.engine.faces.datasets.eye_corrections import read_corrections
from bayeslens.engine.faces.datasets.sets import FaceInPhoto
from bayeslens.engine.faces.photos import (
    UNFAMILIAR,
    AlignedFace,
    NoFaceError,
    PhotoRestorer,
    find_eyes,
    restore_faces,
)
from bayeslens.engine.faces.restorer import Restorer
from bayeslens.engine.images import BatchReport, Image, Output, open_image, run_batch
from bayeslens.engine.jobs import silent

#: A face that is yet to be cut out of its photo, or one of an experiment, which has none.
Face = FaceInPhoto | AlignedFace
#: Put off until a photo needs it, since it may have to train an eye finder.
LazyPhotoRestorer = Callable[[], PhotoRestorer]


def output_names(faces: Sequence[Face]) -> list[str]:
    """The relative names for `plan_outputs`."""
    return [face.image if isinstance(face, FaceInPhoto) else face.name for face in faces]


def cut_face(restorer: PhotoRestorer, face: FaceInPhoto, photo: Image) -> AlignedFace:
    """`restorer.cut`, but a search passes over the faces that the user has dismissed."""
    if face.eyes is None and (corrections := read_corrections(face.path)).dismissed:
        if not (left := corrections.applied_to(find_eyes(photo, restorer))):
            raise NoFaceError(f"{face.name} has only faces that you dismissed, so it is left as it is.")
        face = replace(face, eyes=left[0])
    return restorer.cut(face, photo)


def export_faces(
    faces: Sequence[Face],
    outputs: Sequence[Output],
    restorer: Restorer,
    photo_restorer: LazyPhotoRestorer,
    on_note: Callable[[str], None],
    on_failed: Callable[[str], None] = lambda problem: None,
) -> BatchReport:
    """Write each restored face. A photo in which none is found is written as it is, and `on_note` is told."""

    def export(face: Face, output: Output) -> Path:
        if isinstance(face, FaceInPhoto):
            photo = open_image(face.path)
            try:
                face = cut_face(photo_restorer(), face, photo)
            except NoFaceError as error:
                path = output.write(photo.values, photo, "Left unchanged by BayesLens, which found no face.")
                on_note(str(error))
                return path
        (result,) = restore_faces(restorer, [face])
        path = face.write(output, result, restorer)
        if result.unfamiliar:
            on_note(f"{face.name} {UNFAMILIAR}.")
        return path

    if any(isinstance(face, FaceInPhoto) for face in faces):
        with silent():
            photo_restorer()
    return run_batch(faces, outputs, export, on_failed)
