"""Asking the shipped networks about a face whose place is known, and judging whether to believe them."""

import numpy as np

from bayeslens.engine.landmarks.finding import detect_faces, face_at
from bayeslens.engine.landmarks.finding.faces import LEAST_SCORE
from bayeslens.engine.landmarks.geometry import EyeFrame, as_complex
from bayeslens.engine.landmarks.learning.framing import centres_of
from bayeslens.engine.landmarks.learning.habits import Reading
from bayeslens.engine.landmarks.scheme import Scheme

_ASTRAY = 0.3  # Eye distances between its eyes and the known ones, beyond which it saw something else.
_WITHIN_FACE = 2.0  # Eye units from between the eyes, within which most of a face's points lie.


def read_at(image: np.ndarray, frame: EyeFrame, scheme: Scheme) -> Reading | None:
    """The reading of the face that has these eyes, unless the network fails on it."""
    found = face_at(image, centres_of(frame))
    astray = np.abs(frame.to_units(found.eyes) - (-0.5, 0.5)).max()
    return Reading.of(found, scheme) if found.score >= LEAST_SCORE and astray < _ASTRAY else None


def read_marked(image: np.ndarray, points: np.ndarray, scheme: Scheme) -> Reading | None:
    """The reading of the face on which these K×2 points lie, some NaN. The scheme's eyes, if any, are among them."""
    if scheme.eyes:
        return read_at(image, EyeFrame.of(scheme.eye_centres(points)), scheme)
    known = as_complex(points[~np.isnan(points[:, 0])])

    def distance(reading: Reading) -> float:
        return float(np.median(np.abs((known - reading.frame.centre) / reading.frame.span)))

    nearest = min((Reading.of(found, scheme) for found in detect_faces(image)), key=distance, default=None)
    return nearest if nearest and distance(nearest) < _WITHIN_FACE else None
