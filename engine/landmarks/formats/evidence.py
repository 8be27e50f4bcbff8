"""Settling what a file's numbers mean, by the evidence of the image and of the face's shape.

Each step returns the entry in a plainer form, and says through `tell` what it did or could not decide.
"""

from dataclasses import replace
from typing import Protocol

import numpy as np

from bayeslens.engine.landmarks.formats.entry import Entry, Size, Unit
from bayeslens.engine.landmarks.formats.orientation import MIRRORING, Geometry, turned_upright
from bayeslens.engine.landmarks.likeness import FACE_LIKE, upright_likeness
from bayeslens.engine.landmarks.scheme import BUILT_IN_SIZES, built_in_scheme, dlib_scheme


class Tell(Protocol):
    def __call__(self, remark: str, particular: str = "") -> None: ...


_FRACTION_RANGE = -0.25, 1.25  # MediaPipe places points a little beyond the frame.
_PLACEHOLDERS = 0, -1  # What tools write as x and y of a point that they lack.
_FAR = 0.5  # Of the diagonal of the other points' bounds. Of the built-in schemes, only dlib's has a point so far out.
_SHAPE_TOLERANCE = 0.01  # Resizing rounds each side; 1% more allows for sides cut to a multiple of 8.
_CORNER = 0.03  # Inches or centimetres of an image of 100 dots to each, taken for pixels, stay within this.
_MARGIN = 0.02  # Marks may lie a little outside their image.


def may_mislead(points: np.ndarray) -> bool:
    """Whether these K×2 pixels could be taken for fractions or placeholders."""
    if not np.fmin.reduce(points, axis=None) <= _FRACTION_RANGE[1]:
        return False
    return _look_like_fractions(points) or bool(_placeholders(points, _PLACEHOLDERS).any())


def without_placeholders(entry: Entry, origin: int, has_own_mark: bool, tell: Tell) -> Entry:
    """Take (0, 0) and (−1, −1) for missing where they cannot be marks. `origin` is the first pixel's number.

    In a format that `has_own_mark` for missing points, only a pile of them counts.
    """
    suspects = _placeholders(entry.points, _PLACEHOLDERS)
    if not suspects.any():
        return entry
    rest = entry.points[entry.located & ~suspects]
    far = False
    if len(rest) > 2:
        low, high = rest.min(axis=0), rest.max(axis=0)
        far = np.hypot(*np.maximum(low, 0)) > _FAR * np.hypot(*(high - low))
    piled = max(_placeholders(entry.points, (value,)).sum() for value in _PLACEHOLDERS) > 1
    off_image = bool((entry.points[suspects] < origin).all()) and len(rest) > 2
    if piled or ((far or off_image) and not has_own_mark):
        tell("points at 0, 0 or −1, −1 were taken for missing")
        return replace(entry, points=np.where(suspects[:, None], np.nan, entry.points))
    if far or not has_own_mark:
        tell("a point at 0, 0 or −1, −1 was kept, but may stand for a missing one")
    return entry


def with_unit_settled(entry: Entry, size: Size | None, tell: Tell) -> Entry:
    """Take points that all lie within the first pixel or two for fractions of the image."""
    if entry.unit is not Unit.PIXELS or not _look_like_fractions(entry.points):
        return entry
    if size is None:
        tell("the numbers look like fractions of the image, but it was not found, so they stand as pixels")
        return entry
    tell("the numbers lie between 0 and 1, so they were taken for fractions of the image")
    details = entry.details
    if details.box and max(details.box) > _FRACTION_RANGE[1]:  # The box alone is in pixels.
        details = entry.moved(lambda points: points / size).details
    return replace(entry, unit=Unit.FRACTIONS, details=details)


def in_pixels(entry: Entry, size: Size) -> Entry:
    """The entry in pixels from the top left of an image of this size."""
    if entry.unit is Unit.FRACTIONS:
        entry = entry.moved(lambda points: points * size)
    elif entry.unit is Unit.UPWARDS:
        entry = entry.moved(lambda points: points * (1, -1) + (0, size[1]))
    return entry if entry.unit is Unit.PIXELS else replace(entry, unit=Unit.PIXELS, size=size)


def on_upright_image(entry: Entry, image: Geometry, exif: str, tell: Tell) -> Entry:
    """The entry in pixels of the upright image, whichever way up it was marked. `exif` is the format's."""
    if entry.orientation == 1 or image.orientation == 1:
        return in_pixels(entry, entry.size or image.size)
    upright = in_pixels(entry, entry.size or image.size)
    stored_size = entry.size or image.stored_size
    as_stored = in_pixels(entry, stored_size)
    turned = turned_upright(as_stored, stored_size, image.orientation)
    readings = upright, turned
    tests: list[tuple[bool, ...]] = []
    if entry.size:
        tests.append((entry.size == image.size, entry.size == image.stored_size))
        tests.append(tuple(_same_shape(entry.size, size) for size in (image.size, image.stored_size)))
    else:
        tests.append(tuple(_outside(reading, image.size) == 0 for reading in readings))
    # On a mirrored image, people mark left for right, and the shape looks the same.
    if image.orientation not in MIRRORING:
        tests.append(tuple(is_upright_face(reading) for reading in readings))
    verdict = next((fits_turned for fits_upright, fits_turned in tests if fits_upright != fits_turned), None)
    if verdict is None:
        verdict = exif == "always ignored"
        if exif != "obeyed":
            how = "as stored, as dlib sees it" if verdict else "upright; check them"
            tell(f"the image has an EXIF orientation, and the points were taken to be on it {how}")
    elif verdict and exif != "always ignored":
        tell("the points were marked with the image's EXIF orientation ignored, and were turned upright")
    return turned if verdict else upright


def at_real_size(entry: Entry, size: Size, tell: Tell) -> Entry:
    """Follow an image that was resized after it was marked, and say so where the points do not fit it."""
    stated = entry.size
    if stated and stated != size:
        sizes = f"{stated[0]}×{stated[1]} stated and {size[0]}×{size[1]} found"
        if _outside(entry, stated) > _outside(entry, size):
            tell("the points fit the image and not the stated size, so they were left as they are", sizes)
        elif _same_shape(stated, size):
            tell("the image is not of the stated size, so the points were scaled to it", sizes)
            factors = np.divide(size, stated)
            entry = entry.moved(lambda points: points * factors)
            if scale := entry.details.scale:
                entry.details = replace(entry.details, scale=float(scale / factors.mean()))
        else:
            tell(
                "the image is not of the stated shape, so check the points, which were left as they are",
                sizes,
            )
    elif not entry.literal and entry.located.sum() > 2:
        if _outside(entry, size) > 0.25:  # A face that the frame cuts keeps most of its points.
            tell("many points lie outside the image, which may have been resized or cropped since")
        elif (np.fmax.reduce(entry.points) < np.multiply(size, _CORNER)).all():
            tell("the points crowd into the image's corner, so they may be in another unit than pixels")
    return entry


def is_upright_face(entry: Entry) -> bool:
    """Whether the points are those of a built-in scheme, and shaped like its template, chin down."""
    count = len(entry.points)
    schemes = [built_in_scheme(count), *[dlib_scheme()] * (count == 5)] if count in BUILT_IN_SIZES else []
    return any(upright_likeness(entry.points, scheme.template) > FACE_LIKE for scheme in schemes)


def _placeholders(points: np.ndarray, values: tuple[int, ...]) -> np.ndarray:
    suspects = points[:, 0] == points[:, 1]
    return suspects & np.isin(points[:, 0], values) if suspects.any() else suspects


def _look_like_fractions(points: np.ndarray) -> bool:
    if not np.fmax.reduce(points, axis=None) <= _FRACTION_RANGE[1]:
        return False
    values = points[~np.isnan(points)]
    return bool(values.min() >= _FRACTION_RANGE[0] and (values % 1).any())


def _same_shape(stated: Size, size: Size) -> bool:
    tolerance = _SHAPE_TOLERANCE + 1 / min(*stated, *size)
    return abs(stated[0] * size[1] / (stated[1] * size[0]) - 1) <= tolerance


def _outside(entry: Entry, size: Size) -> float:
    """The share of the located points that lie off an image of this size."""
    off = (np.abs(entry.points / size - 0.5) > 0.5 + _MARGIN).any(axis=1)
    return float(off.sum() / max(entry.located.sum(), 1))
