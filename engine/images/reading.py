"""Image files to upright pixels at their own bit depth."""

import math

import numpy as np
import PIL.Image

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.files import PathLike
from bayeslens.engine.images.decoders.choosing import opened
from bayeslens.engine.images.display import display_levels
from bayeslens.engine.images.image import Image
from bayeslens.engine.images.metadata.profiles import to_screen
from bayeslens.engine.images.pixels import to_display

_MAX_ARRAY_BYTES = 16 * 2**30
_THUMBNAIL_OVERSAMPLING = 4  # Rows and columns are skipped down to this many for each that is shown.


def open_image(path: PathLike) -> Image:
    """Read an image file upright, with all that is known of it. A stack's planes stay on disk until used."""
    with opened(path) as decoder:
        return decoder.image()


def read_image(path: PathLike) -> np.ndarray:
    """Read an image upright, at the file's own bit depth: H×W, or H×W×C with alpha last.

    Palettes, CMYK and depths under 8 bits become grey or RGB. A stack comes whole, with the axes of its file,
    and missing pixels come as they are stored.
    """
    image = open_image(path)
    if math.prod(image.shape) * image.dtype.itemsize > _MAX_ARRAY_BYTES:
        raise BayesLensError(
            f"Cannot read {path} as one array: the limit is {_MAX_ARRAY_BYTES // 2**30} GiB."
        )
    return image.pixels


def image_size(path: PathLike) -> tuple[int, int]:
    """The upright (height, width), from the header."""
    return image_header(path)[:2]


def image_header(path: PathLike) -> tuple[int, int, int]:
    """The upright height and width, and the EXIF orientation (1 to 8) by which the stored pixels are turned."""
    with opened(path) as decoder:
        return *decoder.upright_size, decoder.orientation


def read_thumbnail(path: PathLike, size: int) -> np.ndarray:
    """An upright 8-bit sRGB copy at most `size` pixels across, from the file's own preview if it has one."""
    with opened(path) as decoder:
        preview = decoder.preview(size)
        image = decoder.image() if preview is None else decoder.upright_image(preview)
    plane = image.representative_plane()
    step = max(1, max(plane.size) // (_THUMBNAIL_OVERSAMPLING * size))
    shown = to_display(plane.pixels[::step, ::step], display_levels(plane))
    small = PIL.Image.fromarray(np.ascontiguousarray(shown))
    small.thumbnail((size, size))
    return to_screen(np.asarray(small), image.metadata.icc_profile)
