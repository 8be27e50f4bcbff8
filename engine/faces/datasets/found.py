"""Faces that nobody has marked, found so that a restorer can learn from them too."""

import numpy as np

from bayeslens.engine.faces.alignment import Alignment
from bayeslens.engine.faces.datasets.eye_corrections import Corrections
from bayeslens.engine.faces.datasets.schemes import mean_shape
from bayeslens.engine.images import Image
from bayeslens.engine.landmarks.finding import FoundFace, detect_faces, face_at
from bayeslens.engine.landmarks.scheme import Scheme, is_built_in


def main_face(photo: Image, corrections: Corrections) -> FoundFace | None:
    """The face whose eyes the user clicked, or else the largest that was not dismissed."""
    if 1 in corrections.placed:
        return face_at(photo.values, corrections.placed[1])
    kept = Corrections(dismissed=corrections.dismissed)
    return next((face for face in detect_faces(photo.values) if kept.applied_to([face.eyes])), None)


def found_points(found: list[tuple[FoundFace, Alignment]], scheme: Scheme, marked: np.ndarray) -> np.ndarray:
    """The N×K×2 points of found faces in a folder's scheme, in their crops. `marked` holds its marked ones.

    In a scheme that the finder does not know, a point moves as the finder's nearest one does.
    """
    if is_built_in(scheme):
        return np.stack([alignment.to_face(face.points(scheme)) for face, alignment in found])
    meshes = np.stack([alignment.to_face(face.mesh) for face, alignment in found])
    typical, mesh = mean_shape(marked), meshes.mean(axis=0)
    nearest = np.linalg.norm(np.nan_to_num(typical)[:, None] - mesh, axis=2).argmin(axis=1)
    return typical + (meshes - mesh)[:, nearest]
