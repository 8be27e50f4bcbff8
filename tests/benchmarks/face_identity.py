"""Whether a face is still the same person's, by dlib's face descriptor. Nothing in BayesLens uses or learns from it.

It needs `pip install dlib-bin face_recognition_models`.
"""

from functools import cache
from importlib.metadata import distribution

import numpy as np

# dlib's own bound for one person is 0.6. This one is stricter, since it labels the BioID faces, which have no names.
_SAME_PERSON = 0.45


@cache
def _models():
    import dlib

    folder = distribution("face_recognition_models").locate_file("face_recognition_models/models")
    return (
        dlib,
        dlib.shape_predictor(f"{folder}/shape_predictor_5_face_landmarks.dat"),
        dlib.face_recognition_model_v1(f"{folder}/dlib_face_recognition_resnet_model_v1.dat"),
    )


def _rgb(face):
    return np.ascontiguousarray(
        np.broadcast_to(np.atleast_3d(face), (*face.shape[:2], 3)).clip(0, 255).round(), "u1"
    )


class Lineup:
    """Clean crops that share their 2×2 `eyes`. With `people`, a face must be matched to another photo of its person."""

    def __init__(self, originals, eyes, people=None):
        dlib, place_points, _ = _models()
        (x, y), distance = eyes.mean(axis=0), eyes[1, 0] - eyes[0, 0]
        box = dlib.rectangle(
            *(round(edge) for edge in np.array([-1.15, -0.65, 1.15, 1.65]) * distance + (x, y, x, y))
        )
        # Every version of a face is cut by its original's points, so that only its pixels differ.
        self._points = [place_points(_rgb(face), box) for face in originals]
        self._known = self._describe(originals, range(len(originals)))
        self._named = people is not None
        if self._named:
            self._same = np.equal.outer(people, people)
        else:
            self._same = np.linalg.norm(self._known[:, None] - self._known, axis=2) < _SAME_PERSON

    def _describe(self, faces, places):
        describe = _models()[2].compute_face_descriptor
        return np.array(
            [describe(_rgb(face), self._points[at]) for face, at in zip(faces, places, strict=True)]
        )

    def judge(self, faces, places):
        """For versions of the originals at `places`: how many are matched rightly, and their mean distance to them."""
        distances = np.linalg.norm(self._describe(faces, places)[:, None] - self._known, axis=2)
        own = np.arange(len(places)), np.asarray(places)
        distance = distances[own].mean()
        if self._named:
            distances[own] = np.inf
        return int(self._same[places, distances.argmin(axis=1)].sum()), distance
