"""Keeping an image's suggestions in step with what is found in it, and with what the user does."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bayeslens.engine.landmarks.annotation import Annotation, PointState
from bayeslens.engine.landmarks.geometry import EyeFrame, as_complex
from bayeslens.engine.landmarks.learning.framing import centres_of, fitted_frame
from bayeslens.engine.landmarks.learning.model import FolderModel
from bayeslens.engine.landmarks.marks import Marks, face_distance

# An eye centre that moves this far, in eye distances, changes every suggestion. The folder's own suggester
# builds on the eyes; the network needs them only roughly, so there a long move says that it went astray.
_FRESH_START, _FRESH_START_OF_NETWORK = 0.04, 0.2


class Assistant:
    """Holds the model that helps at present, which is None while no folder is open."""

    def __init__(self, model: FolderModel | None = None) -> None:
        self.model = model


def with_found(
    marks: Marks, found: Sequence[Annotation], model: FolderModel, *, filling: bool, busy: int | None = None
) -> Marks:
    """The marks with every found face that is not dismissed. The faces that they have keep their order.

    An automatic face gives way to the found one, and with `filling` any other gets suggestions for the points
    that it lacks. Nothing else is moved, and nothing at all of the face at the index `busy`.
    """
    faces, left = [], list(found)
    for at, face in enumerate(marks.faces):
        match = min(left, key=lambda other: face_distance(face, other), default=None)
        if match is None or face_distance(face, match) >= 1:
            if not (filling and found and at != busy and _is_empty(face)):
                faces.append(face)
            continue
        left.remove(match)
        unset = face.states == PointState.UNSET
        if face.automatic and at != busy:
            faces.append(match)
        elif filling and unset.any() and at != busy:
            faces.append(with_suggestions(face, match, model, unset))
        else:
            faces.append(
                face if face.spreads is not None or face.finished else replace(face, spreads=match.spreads)
            )
    return replace(marks, faces=tuple(faces)).adding(left)


def with_suggestions(
    face: Annotation, found: Annotation, model: FolderModel, wanted: np.ndarray | None = None
) -> Annotation:
    """The face with `found`'s points for those that are `wanted`, by default all that wait.

    They are drawn towards the points that are settled.
    """
    wanted = (face.pending if wanted is None else wanted) & found.located
    suggested = face.with_points(wanted, _pulled(found, face, model)[wanted], PointState.SUGGESTED)
    return replace(suggested, spreads=found.spreads)


def pulled_along(before: Annotation, after: Annotation, model: FolderModel) -> Annotation:
    """`after`, with its suggestions following the points that were corrected since `before`."""
    suggested = after.states == PointState.SUGGESTED
    return (
        after.with_points(suggested, _pulled(before, after, model)[suggested]) if suggested.any() else after
    )


def after_correction(
    before: Annotation, after: Annotation, model: FolderModel, image: np.ndarray
) -> Annotation:
    """Suggest afresh once the face has a frame or that has moved; otherwise pull the suggestions along."""
    old, new = model.framing.frame(before.points), model.framing.frame(after.points)
    if after.finished:
        return after
    limit = _FRESH_START_OF_NETWORK if model.network_weight > 0.5 else _FRESH_START
    if new is None or (old and np.abs(old.to_units(centres_of(new)) - (-0.5, 0.5)).max() < limit):
        return pulled_along(before, after, model)
    return with_suggestions(after, model.suggest_at(image, new), model)


def doubts(face: Annotation, model: FolderModel) -> np.ndarray:
    """The error to expect of each of the K points, in pixels, given the settled ones; 0 but for suggestions."""
    suggested, frame = face.states == PointState.SUGGESTED, _frame(face, model)
    if not suggested.any():
        return np.zeros(len(suggested))
    return model.errors.doubts(_spreads(face, frame, model), np.flatnonzero(face.confirmed)) * suggested


def _is_empty(face: Annotation) -> bool:
    return bool((face.states == PointState.UNSET).all()) and not (face.details or face.other_points)


def _pulled(guess: Annotation, face: Annotation, model: FolderModel) -> np.ndarray:
    """The guess's points, drawn towards the face's settled ones."""
    fixed, frame = np.flatnonzero(face.confirmed), _frame(guess, model)
    return model.errors.pull(
        guess.points, frame.span, _spreads(guess, frame, model), fixed, face.points[fixed]
    )


def _frame(face: Annotation, model: FolderModel) -> EyeFrame:
    return fitted_frame(model.errors.typical, as_complex(face.points)) or EyeFrame(0, 1)


def _spreads(face: Annotation, frame: EyeFrame, model: FolderModel) -> np.ndarray:
    return model.usual_spreads * abs(frame.span) if face.spreads is None else face.spreads
