"""What a mode of shape does, shown on the average face."""

from contextlib import suppress

import numpy as np

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.landmarks.analysis.average import average_face
from bayeslens.engine.landmarks.analysis.framing import Framing
from bayeslens.engine.landmarks.analysis.modes import Modes
from bayeslens.engine.landmarks.analysis.morph import Reshaper
from bayeslens.engine.landmarks.analysis.procrustes import best_fits
from bayeslens.engine.landmarks.analysis.warping import Mesh

_SIZE = (400, 340)
_FACES = 24  # So many average to a face that looks like nobody.
_OUTLINING_POINTS = 30  # Fewer lie in the middle of a face, and a frame round them would cut it.
_MARGIN = 12  # Per cent: room for the points to move.


class ModePictures:
    """`mean` has the k complex positions of the mean shape in the pictures."""

    def __init__(self, modes: Modes) -> None:
        self._modes, self._reshaper, self.mean = modes, None, modes.centre * _SIZE[0]
        shapes = modes.shapes
        few = len(shapes.points) < _OUTLINING_POINTS and shapes.eyes_of(shapes.mean) is not None
        framing = Framing(_SIZE, "procrustes", "face" if few else "points", _MARGIN * (1 + 2 * few))
        rows = np.unique(np.linspace(0, len(shapes) - 1, _FACES).astype(int)).tolist()
        with suppress(BayesLensError):  # Without images there are still the points.
            average = average_face(shapes.take(rows), framing)
            self._reshaper, self.mean = Reshaper(average.portrait, Mesh(average.shape, _SIZE)), average.shape
        self._factor, self._offset = (part[0] for part in best_fits(modes.centre[None], self.mean))
        self.mean = self.shape(0, 0)

    def shape(self, mode: int, deviations: float) -> np.ndarray:
        """k positions in the pictures: the mean, moved along a mode by so many standard deviations."""
        return self._modes.shape_at(mode, deviations) * self._factor + self._offset

    def picture(self, mode: int, deviations: float) -> np.ndarray | None:
        """H×W×C from 0 to 1, or None if no image could be read."""
        return self._reshaper.picture(self.shape(mode, deviations)) if self._reshaper else None
