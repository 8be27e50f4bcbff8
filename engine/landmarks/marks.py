"""All that is marked on one image: its faces, and what the user said is not a face."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from bayeslens.engine.landmarks.annotation import Annotation, Faces, Status, image_status, same_faces

# A face's centre moves by under half its radius from scheme to scheme, and its neighbour's is two radii away.
_SAME_PLACE = 0.9
_SAME_SIZE = 3.0  # A face this many times smaller than another is someone behind it.
_FARTHEST_POINT = 3.0  # Radii from its face's centre.
_LEAST_RADIUS = 4.0  # Pixels, for faces of one point.


@dataclass(frozen=True)
class Spot:
    """Where a face lies, in any scheme: the mean of its points and their RMS distance from it, in pixels."""

    x: float
    y: float
    radius: float

    @staticmethod
    @lru_cache(maxsize=1024)  # In a crowd, each face is compared with all others.
    def of(face: Annotation) -> "Spot | None":
        """None for a face with no position in this scheme or another."""
        points = np.vstack([face.points, *(point[:2] for point in face.other_points.values())])
        points = points[~np.isnan(points).any(axis=1)]
        if not len(points):
            return None
        x, y = points.mean(axis=0).tolist()
        return Spot(x, y, max(float(np.hypot(*points.std(axis=0))), _LEAST_RADIUS))

    def distance(self, other: "Spot") -> float:
        """Under 1 if both are the same face."""
        small, large = sorted((self.radius, other.radius))
        apart = math.hypot(self.x - other.x, self.y - other.y) / (_SAME_PLACE * large)
        return max(apart, large / small / _SAME_SIZE)


def face_distance(first: Annotation, second: Annotation) -> float:
    """Under 1 if both are the same face, however little of either is marked, or however wrongly."""
    own, other = Spot.of(first), Spot.of(second)
    if own is None or other is None:
        return np.inf
    is_far = math.hypot(own.x - other.x, own.y - other.y) > _FARTHEST_POINT * max(own.radius, other.radius)
    if is_far or not (shared := first.located & second.located).any():
        return own.distance(other)
    apart = np.median(np.hypot(*(first.points - second.points)[shared].T))
    return min(own.distance(other), float(apart) / (_SAME_PLACE * max(own.radius, other.radius)))


@dataclass(frozen=True, eq=False)
class Marks:
    """No face is offered again at a `dismissed` spot, and none at all with `no_face`."""

    faces: Faces = ()
    dismissed: tuple[Spot, ...] = ()
    no_face: bool = False

    @property
    def status(self) -> Status:
        status = image_status(self.faces)
        return Status.NO_FACE if self.no_face and status == Status.UNTOUCHED else status

    @property
    def own_faces(self) -> Faces:
        """Those that a person has worked on."""
        return tuple(face for face in self.faces if not face.automatic)

    def with_faces(self, faces: Iterable[Annotation]) -> "Marks":
        faces = tuple(faces)
        return replace(self, faces=faces, no_face=self.no_face and not any(f.located.any() for f in faces))

    def dismissing(self, faces: Iterable[Annotation]) -> "Marks":
        """Without these of its faces, whose places are remembered."""
        gone = list(faces)
        spots = dict.fromkeys([*self.dismissed, *filter(None, map(Spot.of, gone))])
        return Marks(tuple(face for face in self.faces if face not in gone), tuple(spots), self.no_face)

    def has_room_for(self, found: Annotation) -> bool:
        """Whether a found face is neither one of its faces nor dismissed."""
        spot = Spot.of(found)
        return not (
            self.no_face
            or spot is None
            or any(spot.distance(other) < 1 for other in self.dismissed)
            or any(face_distance(found, face) < 1 for face in self.faces)
        )

    def adding(self, found: Iterable[Annotation]) -> "Marks":
        """With those of the found faces that it has room for."""
        return replace(self, faces=(*self.faces, *filter(self.has_room_for, found)))

    def same_as(self, other: "Marks") -> bool:
        verdicts = [(set(marks.dismissed), marks.no_face) for marks in (self, other)]
        return verdicts[0] == verdicts[1] and same_faces(self.faces, other.faces)
