"""Pictures between two faces, and a face in another shape, quickly enough for a slider."""

from pathlib import Path

import numpy as np

from bayeslens.engine.files import explaining_os_errors, refuse_existing
from bayeslens.engine.jobs import parallel_map
from bayeslens.engine.landmarks.analysis.eye_places import Size
from bayeslens.engine.landmarks.analysis.portraits import Layer, Portrait, write_picture
from bayeslens.engine.landmarks.analysis.warping import Mesh, Target, Window

#: What a morph changes, with the title and the tooltip of each choice.
CHANGES = {
    "both": ("Shape and colour", "The first face turns into the second."),
    "shape": ("Shape only", "The first face keeps its colours, and takes the second's shape."),
    "colour": ("Colour only", "The first face keeps its shape, and takes the second's colours."),
}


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

    def picture(self, share: float, change: str = "both") -> np.ndarray:
        """H×W×C from 0 to 1. `change` is one of `CHANGES`. Colours stop at the two faces' own."""
        target = Target(self._mesh, self.shape(0 if change == "colour" else share))
        mix = 0 if change == "shape" else share
        if not 0 < mix < 1:
            return self._faces[mix >= 1].layer(target).picture()
        first, second = (face.layer(target) for face in self._faces)
        return first.scale(1 - mix).add(second.scale(mix)).picture()

    def write(self, path: Path, share: float, change: str = "both") -> None:
        description = f"A morph of {share:.0%}, by BayesLens"
        write_picture(path, self.picture(share, change), deep=self.deep, description=description)

    def write_series(self, folder: Path, count: int, change: str = "both") -> list[Path]:
        """Write `count` even steps from the first face to the second, and replace no file."""
        paths = [folder / f"morph-{step:0{len(str(count))}}.png" for step in range(1, count + 1)]
        for path in paths:
            refuse_existing(path, ", so nothing was written")
        with explaining_os_errors("write", folder):
            folder.mkdir(parents=True, exist_ok=True)
        parallel_map(lambda step: self.write(paths[step], step / (count - 1), change), range(count))
        return paths
