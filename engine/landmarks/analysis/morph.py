"""Pictures between two faces, and a face in another shape, quickly enough for a slider."""

import numpy as np

from bayeslens.engine.landmarks.analysis.eye_places import Size
from bayeslens.engine.landmarks.analysis.portraits import Layer, Portrait
from bayeslens.engine.landmarks.analysis.warping import Mesh, Target, Window


class Reshaper:
    """Warps one face to any shape, through a mesh that stays the same."""

    def __init__(self, portrait: Portrait, mesh: Mesh) -> None:
        self._portrait, self._mesh = portrait, mesh
        placement = portrait.placement
        reach = placement.to_photo(mesh.corners(portrait.shape))
        self._window = Window(portrait.photo.pixels, reach, abs(placement.factor))

    def layer(self, target: Target) -> Layer:
        portrait = self._portrait
        return portrait.photo.layer(
            self._window, target.warp(target.sources(portrait.shape, portrait.placement))
        )

    def picture(self, shape: np.ndarray) -> np.ndarray:
        """H×W×C from 0 to 1: the face with its k points at these complex positions."""
        return self.layer(Target(self._mesh, shape)).picture()


class Morph:
    """Two faces that are aligned in a picture of this height and width."""

    def __init__(self, first: Portrait, second: Portrait, size: Size) -> None:
        self._shapes = first.shape, second.shape
        # One mesh serves every step, or the picture would jump where a triangle's side changed.
        self._mesh = Mesh(self.shape(0.5), size)
        self._faces = Reshaper(first, self._mesh), Reshaper(second, self._mesh)
        self.deep = first.photo.deep or second.photo.deep

    def shape(self, share: float) -> np.ndarray:
        """k complex positions, from the first face's at 0 to the second's at 1. Beyond those it is a caricature."""
        return (1 - share) * self._shapes[0] + share * self._shapes[1]

    def picture(self, shape_share: float, colour_share: float) -> np.ndarray:
        """H×W×C from 0 to 1, with so much of the second face's shape and of its colour, which stops at 0 and 1."""
        target = Target(self._mesh, self.shape(shape_share))
        if not 0 < colour_share < 1:
            return self._faces[colour_share >= 1].layer(target).picture()
        first, second = (face.layer(target) for face in self._faces)
        return first.scale(1 - colour_share).add(second.scale(colour_share)).picture()
