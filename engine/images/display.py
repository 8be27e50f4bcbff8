"""Which values to show as black and as white, and how the values are spread."""

import math

import numpy as np

from bayeslens.engine.images.image import Image
from bayeslens.engine.images.pixels import is_gap

_SAMPLED_PIXELS = 1 << 16
_CLIPPED_SHARE = 0.001  # At each end. ImageJ's "Enhance Contrast" clips 0.00175.
_DIM_BYTES = 32  # Grey bytes that stay below this, an eighth of their range, are counts and not a picture.


def display_levels(image: Image, *, stretch: bool = False) -> tuple[float, float]:
    """The values to show as black and as white at first, in the image's own units.

    Photos and ordinary 8-bit pictures keep their full range, unless `stretch` is set. Other data is stretched
    over the range that it has, whatever its hot, dead, missing or transparent pixels hold.
    """
    plane = image.representative_plane()
    is_bytes = plane.dtype in (np.uint8, bool)
    if (
        not stretch
        and (plane.metadata.is_photo or (is_bytes and plane.is_colour))
        and plane.dtype.kind != "f"
    ):
        return 0.0, plane.white
    neighbours = _sampled_diagonals(plane)
    if neighbours.size == 0:
        return 0.0, 1.0
    a, b, c = neighbours
    # A pixel, row or column that stands alone is never the median of three along a diagonal.
    black, white = _without_extremes(np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c)))
    if black == white:  # Single photons or stars are all that there is.
        black, white = float(neighbours.min()), float(neighbours.max())
    if not stretch and is_bytes and (white >= _DIM_BYTES or black == white):
        return 0.0, plane.white
    if black == white:
        return min(0.0, black), max(plane.white, white)
    return black, white


def histogram(
    image: Image, bins: int = 256, span: tuple[float, float] | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Counts of a sample of the values, and the edges of at most `bins` bins, in the image's own units.

    `span` defaults to the stretched levels with a margin. Bins of whole numbers all hold equally many of them.
    """
    plane = image.representative_plane()
    values = _sampled_diagonals(plane)[0].astype(np.float64)
    if span is None:
        black, white = display_levels(plane, stretch=True)
        margin = (white - black) / 4
        span = max(black - margin, values.min(initial=black)), min(white + margin, values.max(initial=white))
    if plane.dtype.kind == "f":
        return np.histogram(values, bins, span)
    low, high = math.floor(span[0]), math.ceil(span[1]) + 1
    width = math.ceil((high - low) / bins)
    return np.histogram(values, np.arange(low, high + width, width) - 0.5)


def _sampled_diagonals(plane: Image) -> np.ndarray:
    """3×N values: of pixels on a grid, and of the next two down the diagonal. Gaps and unseen ones are left out."""
    height, width = plane.size
    step = (
        math.ceil(math.sqrt(height * width / _SAMPLED_PIXELS)) | 1
    )  # Odd, to meet all of a sensor's mosaic.
    reach = 2 if min(height, width) > 8 else 0
    parts = [
        np.s_[at : height - reach + at : step, at : width - reach + at : step]
        for at in (0, reach // 2, reach)
    ]
    values = np.stack([np.atleast_3d(plane.values[part]) for part in parts])
    unusable = is_gap(values, plane.metadata.no_data)
    if plane.alpha is not None:
        unusable |= np.stack([plane.alpha[part][..., None] == 0 for part in parts])
    return values[:, ~unusable.any(axis=0)] if unusable.any() else values.reshape(3, -1)


def _without_extremes(values: np.ndarray) -> tuple[float, float]:
    ordered, clipped = (
        np.sort(values, kind="stable" if values.itemsize < 4 else None),
        int(_CLIPPED_SHARE * len(values)),
    )
    return float(ordered[clipped]), float(ordered[-1 - clipped])
