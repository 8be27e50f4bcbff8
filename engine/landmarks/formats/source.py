"""A landmark file that is being read, with the images round it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PIL import ExifTags, Image

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.images import image_size
from bayeslens.engine.landmarks.annotation import MAX_POINTS, Annotation
from bayeslens.engine.landmarks.documents import Document, Node, Place
from bayeslens.engine.landmarks.formats.locate import ImageFinder

MAX_FACES = 1_000_000
MAX_TOTAL_POINTS = 50_000_000
MAX_SIDE = 1_000_000


class Source(Document):
    def __init__(self, path: Path, limit: int, finder: ImageFinder) -> None:
        super().__init__(path, limit)
        self.finder = finder
        self.notes: list[str] = []

    def own_image(self, written: str = "") -> tuple[str, Path | None]:
        """The name and file of the image, for formats that describe one image."""
        owners = self.finder.images_of(self.path)
        path = owners[0] if len(owners) == 1 else self.finder.named(written, self.path)
        return path.name if path else written, path

    def size_of(self, name: str, path: Path | None, place: Place) -> tuple[int, int] | None:
        """The size of an image without which an entry cannot be placed; if unknown, the entry is listed."""
        try:
            if path:
                return image_sides(path)
            cause = f"the points need their image{f' {name!r}' if name else ''}, which was not found"
        except BayesLensError as error:
            cause = f"the points need their image. {str(error).rstrip('.')}"
        self.notes.append(str(self.error(place, cause)))
        return None

    def stated_size(self, width: object, height: object, place: Place) -> tuple[int, int] | None:
        if not width or not height:
            return None
        across, down = (self.integer(side, place, "an image's side", 0, MAX_SIDE) for side in (width, height))
        return (across, down) if across and down else None

    def require_room(self, faces: int, points_each: int) -> None:
        if points_each > MAX_POINTS:
            raise self.error("", f"a face has {points_each:,} points, and the limit is {MAX_POINTS:,}")
        if faces > MAX_FACES or faces * points_each > MAX_TOTAL_POINTS:
            raise self.error(
                "", f"the limit for one file is {MAX_FACES:,} faces and {MAX_TOTAL_POINTS:,} points"
            )

    def face(
        self, place: Place, points: ArrayLike, image: str, path: Path | None, **details: Any
    ) -> Annotation:
        if path and details.get("size"):
            points, details["size"] = _upright(np.asarray(points, float), details["size"], path)
        try:
            return Annotation(np.asarray(points), image, path=path, **details)
        except BayesLensError as error:
            raise self.error(place, str(error)[0].lower() + str(error)[1:-1]) from error


def _upright(points: np.ndarray, stated: tuple[int, int], path: Path) -> tuple[np.ndarray, tuple[int, int]]:
    """Turn points that were marked with EXIF orientation ignored, which a stated size on its side betrays."""
    try:
        width, height = image_sides(path)
        if width == height or stated != (height, width):
            return points, stated
        with Image.open(path) as image:
            orientation = image.getexif().get(ExifTags.Base.Orientation)
    except (BayesLensError, OSError):
        return points, stated
    if orientation not in (5, 6, 7, 8):
        return points, stated
    y, x = points.reshape(-1, 2).T
    turned = (width - 1 - x if orientation in (6, 7) else x, height - 1 - y if orientation in (7, 8) else y)
    return np.column_stack(turned), (width, height)


def image_sides(path: Path) -> tuple[int, int]:
    return image_size(path)[::-1]


def read_links(links: Node, count: int, first: int = 0) -> tuple[tuple[int, ...], ...]:
    return tuple(link.indices(count, first) for link in links.items())


def decimal(value: float) -> str:
    """A number to a millionth, without needless zeros."""
    return f"{value:.6f}".rstrip("0").rstrip(".")


def pair_lines(points: np.ndarray, gap: str = " ") -> list[str]:
    return [f"{decimal(x)}{gap}{decimal(y)}" for x, y in points.tolist()]


def bounds(face: Annotation) -> tuple[float, float, float, float]:
    """Left, top, width and height of the points."""
    if not face.located.any():
        return 0.0, 0.0, 0.0, 0.0
    low, high = np.nanmin(face.points, axis=0), np.nanmax(face.points, axis=0)
    return float(low[0]), float(low[1]), float(high[0] - low[0]), float(high[1] - low[1])


def by_image(faces: Sequence[Annotation]) -> dict[str, list[Annotation]]:
    groups: dict[str, list[Annotation]] = {}
    for face in faces:
        groups.setdefault(face.image, []).append(face)
    return groups


def label_order(labels: Sequence[str]) -> tuple[list[str], bool]:
    """The distinct labels, and whether all are numbers. Numbers are put in order, with their gaps filled."""
    labels = list(dict.fromkeys(labels))
    if not labels or not all(label.isascii() and label.isdigit() and len(label) < 8 for label in labels):
        return labels, False
    by_number = {int(label): label for label in labels}
    if len(by_number) < len(labels) or max(by_number) > MAX_POINTS:
        return labels, False
    return [by_number.get(at, str(at)) for at in range(min(*by_number, 1), max(by_number) + 1)], True
