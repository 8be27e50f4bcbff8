"""The faces in an image, each with its points."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.images import check_image
from bayeslens.engine.jobs import parallel_map
from bayeslens.engine.landmarks.finding.mesh import MIDDLE, frame_of
from bayeslens.engine.landmarks.finding.outline import with_even_outline
from bayeslens.engine.landmarks.finding.placing import Placement, place
from bayeslens.engine.landmarks.finding.proposals import Proposal, first_at_each_place, propose
from bayeslens.engine.landmarks.finding.pyramid import Pyramid
from bayeslens.engine.landmarks.finding.schemes import recipe_for
from bayeslens.engine.landmarks.geometry import EyeFrame, as_complex, as_pairs
from bayeslens.engine.landmarks.scheme import Scheme, built_in_scheme, is_built_in

#: Below this score the landmark network takes what it sees for no face.
LEAST_SCORE = 0.5
_HOPELESS = 0.1


@dataclass(frozen=True)
class FoundFace:
    """`mesh` is 189×2 pixels in WebMorph's scheme, and `spread` each point's expected error in pixels.

    `score` says from 0 to 1 how sure the landmark network is that this is a face.
    """

    mesh: np.ndarray
    spread: np.ndarray
    score: float

    @property
    def eyes(self) -> np.ndarray:
        """2×2 pupils, image-left first."""
        return self.mesh[:2]

    def points(self, scheme: Scheme | int) -> np.ndarray:
        """K×2 pixels in a built-in scheme, which may be given by its number of points."""
        weights, offsets = recipe_for(_built_in(scheme))
        # On pairs, since BLAS wakes its threads for a complex product however small, and they go on spinning.
        return weights @ self.mesh + as_pairs(offsets * frame_of(as_complex(self.mesh)).span)

    def spreads(self, scheme: Scheme | int) -> np.ndarray:
        """The K expected errors of `points`, in pixels."""
        weights, _ = recipe_for(_built_in(scheme))
        return weights @ self.spread


def find_faces(image: ArrayLike, scheme: int = 22) -> list[np.ndarray]:
    """The K×2 points (x, y in pixels) of every face in an H×W or H×W×C image, the largest face first.

    `scheme` is a built-in scheme's number of points: 5, 20, 22, 58, 68, 98 or 189. Nothing needs to be marked.
    """
    chosen = _built_in(scheme)
    return [face.points(chosen) for face in detect_faces(image)]


def detect_faces(image: ArrayLike) -> list[FoundFace]:
    """Every face in an H×W or H×W×C image, the largest first."""
    pyramid = Pyramid(check_image(image))

    def examine(proposal: Proposal) -> Placement | None:
        placement = place(pyramid, proposal.frame, give_up_below=_HOPELESS)
        return placement if placement.score >= LEAST_SCORE else None

    placed = sorted(filter(None, parallel_map(examine, propose(pyramid))), key=lambda one: -one.score)
    frames = [frame_of(one.mesh) for one in placed]
    kept = sorted(first_at_each_place(frames), key=lambda index: -abs(frames[index].span))
    return [_as_face(placed[index]) for index in kept]


def face_at(image: ArrayLike, eyes: ArrayLike) -> FoundFace:
    """The landmark network's answer for the face with about these 2×2 eye centres, whether there is one or not."""
    return _as_face(place(Pyramid(check_image(image)), EyeFrame.of(eyes).moved(MIDDLE, 1)))


def _as_face(placement: Placement) -> FoundFace:
    return FoundFace(as_pairs(with_even_outline(placement.mesh)), placement.spread, placement.score)


def _built_in(scheme: Scheme | int) -> Scheme:
    if not isinstance(scheme, Scheme):
        return built_in_scheme(scheme)
    if not is_built_in(scheme):
        raise BayesLensError(f"The landmark network does not know the scheme {scheme.name}.")
    return scheme
