"""Turning points between an image as it is stored and the same image upright, by its EXIF orientation."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from bayeslens.engine.images import image_header
from bayeslens.engine.landmarks.formats.entry import Entry, Size

MIRRORING = (2, 4, 5, 7)
_UNDOING = {6: 8, 8: 6}  # Every other orientation undoes itself.


@dataclass(frozen=True)
class Geometry:
    """An image's upright (width, height), and its EXIF orientation, 1 to 8."""

    size: Size
    orientation: int

    @classmethod
    def of(cls, path: Path) -> "Geometry":
        height, width, orientation = image_header(path)
        return cls((width, height), orientation)

    @property
    def stored_size(self) -> Size:
        return _turned_size(self.size, self.orientation)


def turned_upright(entry: Entry, stored_size: Size, orientation: int) -> Entry:
    """An entry in pixels of the stored image, in pixels of the upright one."""
    size = _turned_size(stored_size, orientation)
    flipped = orientation in (2, 3, 6, 7), orientation in (3, 4, 7, 8)

    def turn(points: np.ndarray, last: np.ndarray) -> np.ndarray:
        points = points[:, ::-1] if orientation > 4 else points
        return np.where(flipped, last - points, points)

    # Points lie on the centres of pixels, and a box on their edges.
    sides = np.array(size)
    return replace(entry.moved(lambda xy: turn(xy, sides - 1), lambda xy: turn(xy, sides)), size=size)


def as_stored(entry: Entry, geometry: Geometry) -> Entry:
    """The reverse of `turned_upright`."""
    turned = turned_upright(entry, geometry.size, _UNDOING.get(geometry.orientation, geometry.orientation))
    return replace(turned, orientation=geometry.orientation)


def _turned_size(size: Size, orientation: int) -> Size:
    return (size[1], size[0]) if orientation > 4 else size
