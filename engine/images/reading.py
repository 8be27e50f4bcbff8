"""Image files to upright pixels at their own bit depth."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.files import PathLike, explaining_os_errors
from bayeslens.engine.images import image as model
from bayeslens.engine.images.metadata import Metadata
from bayeslens.engine.images.pixels import check_image, quantise, to_display

MAX_PIXELS = 250_000_000
MAX_FILE_BYTES = 4 * 2**30

_PILLOW_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "WEBP")
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_PNG_DEPTH_BYTE = 24


@dataclass(frozen=True)
class Picture:
    """Pixels, and the colour profile that an export should keep."""

    pixels: np.ndarray
    icc_profile: bytes | None = None


def read_image(path: PathLike) -> np.ndarray:
    """Read an image upright, at the file's own bit depth: H×W, or H×W×C with alpha last.

    Palettes, CMYK and depths under 8 bits become 8-bit grey or RGB.
    """
    return read_picture(path).pixels


def open_image(path: PathLike) -> model.Image:
    """Read an image file, with all that is known of it."""
    picture = read_picture(path)
    return model.Image.from_array(picture.pixels, metadata=Metadata(picture.icc_profile), path=Path(path))


def read_picture(path: PathLike) -> Picture:
    """`read_image`, with the colour profile."""
    with _opened(path) as source:
        return _upright_picture(source, path)


def image_size(path: PathLike) -> tuple[int, int]:
    """The upright (height, width), without building the array."""
    with _opened(path) as source:
        return (
            (source.width, source.height)
            if source.orientation() in (5, 6, 7, 8)
            else (source.height, source.width)
        )


def read_thumbnail(path: PathLike, size: int) -> np.ndarray:
    """An upright 8-bit copy at most `size` pixels across. JPEG is decoded at reduced scale."""
    with _opened(path) as source:
        if isinstance(source, _PillowFile):
            source.image.draft(None, (size, size))
        pixels = _upright_picture(source, path).pixels
    step = max(1, max(pixels.shape[:2]) // (4 * size))
    small = Image.fromarray(np.ascontiguousarray(to_display(pixels[::step, ::step])))
    small.thumbnail((size, size))
    return np.asarray(small)


class _Unusable(Exception):
    """Holds the cause, to follow "Cannot read <path>: "."""


class _PillowFile:
    def __init__(self, image: Image.Image, path: Path, header: bytes) -> None:
        self.image, self._path, self._header = image, path, header
        self.width, self.height = image.size

    def is_stack(self) -> bool:
        # The further frames of a phone's JPEG are previews and depth maps.
        return self.image.format != "MPO" and getattr(self.image, "is_animated", False)

    def orientation(self) -> Any:
        try:
            return self.image.getexif().get(ExifTags.Base.Orientation, 1)
        except (SyntaxError, ValueError, struct.error):  # Viewers pass over damaged EXIF too.
            return 1

    def decode(self) -> Picture:
        image = self.image
        # Pillow would cut these two to 8 bits.
        if image.format == "PNG" and self._header[_PNG_DEPTH_BYTE] == 16:
            import imagecodecs

            return Picture(imagecodecs.png_decode(self._path.read_bytes()), image.info.get("icc_profile"))
        if image.format == "PPM" and image.mode == "RGB":
            import netpbmfile

            with netpbmfile.NetpbmFile(self._path) as file:
                if file.maxval > 255:
                    return Picture(quantise(file.asarray() * (65535 / file.maxval), np.uint16))
        return _from_pillow(image)


class _TiffFile:
    def __init__(self, tiff: Any) -> None:
        full_pages = (page for page in tiff.pages if not (page.is_reduced or page.is_mask))
        self._pages = list(islice(full_pages, 2)) or [tiff.pages[0]]
        self._page = self._pages[0]
        self._imagej_count = (tiff.imagej_metadata or {}).get("images", 1)
        self.width, self.height = self._page.imagewidth, self._page.imagelength

    def is_stack(self) -> bool:
        return max(len(self._pages), self._page.imagedepth, self._imagej_count) > 1

    def orientation(self) -> Any:
        return int(self._page.tags.valueof("Orientation", 1))

    def decode(self) -> Picture:
        from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

        page = self._page
        if page.samplesperpixel > 4 + (page.photometric == PHOTOMETRIC.SEPARATED):
            raise _Unusable(f"it has {page.samplesperpixel} channels, and the limit is 4")
        pixels = page.asarray()
        if page.axes.startswith("S"):
            pixels = np.moveaxis(pixels, 0, -1)
        profile = page.tags.valueof("InterColorProfile")
        if page.photometric == PHOTOMETRIC.PALETTE:
            colours = page.colormap >> 8 if page.colormap.max() > 255 else page.colormap
            return Picture(_without_false_colour(colours.T.astype(np.uint8)[pixels.astype(np.intp)]), profile)
        if page.dtype.kind in "bu" and page.bitspersample < 8:
            pixels = pixels.astype(np.uint8) * np.uint8(255 // (2**page.bitspersample - 1))
        full = 1.0 if pixels.dtype.kind == "f" else 2 ** max(8, page.bitspersample) - 1
        if page.photometric == PHOTOMETRIC.SEPARATED:
            return Picture(_from_cmyk(pixels, full, profile))
        decoded_to_rgb = page.photometric == PHOTOMETRIC.YCBCR and page.compression == COMPRESSION.JPEG
        if page.photometric == PHOTOMETRIC.MINISWHITE:
            grey = pixels if pixels.ndim == 2 else pixels[..., 0]
            grey[...] = full - grey
        elif page.photometric not in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB) and not decoded_to_rgb:
            raise _Unusable(f"its colours are {PHOTOMETRIC(page.photometric).name}; save it as RGB or grey")
        if EXTRASAMPLE.ASSOCALPHA in page.extrasamples:
            opacity = np.maximum(pixels[..., -1:] / np.float32(full), 1e-9)
            pixels[..., :-1] = quantise(pixels[..., :-1] / opacity, pixels.dtype)
        return Picture(pixels, profile)


@contextmanager
def _opened(path: PathLike) -> Iterator[_PillowFile | _TiffFile]:
    """Open a file and check its header against the limits."""
    file = Path(path)
    with explaining_os_errors("read", path), file.open("rb") as stream:
        header, length = stream.read(32), stream.seek(0, io.SEEK_END)
    try:
        if length == 0:
            raise _Unusable("the file is empty")
        if length > MAX_FILE_BYTES:
            raise _Unusable(f"the file is larger than the limit of {MAX_FILE_BYTES // 2**30} GiB")
        if header.startswith(_TIFF_SIGNATURES):
            import tifffile

            with tifffile.TiffFile(file) as tiff:
                yield _within_limits(_TiffFile(tiff))
        else:
            with _open_with_pillow(file, header) as image:
                yield _within_limits(_PillowFile(image, file, header))
    except BayesLensError:
        raise
    except Exception as error:  # Decoders raise anything at all on a damaged file.
        raise BayesLensError(f"Cannot read {path}: {_cause(error)}.") from error


def _open_with_pillow(file: Path, header: bytes) -> Image.Image:
    """`Image.open` would apply the host program's size guard, where ours is meant."""
    Image.init()
    for name in _PILLOW_FORMATS:
        factory, accepts = Image.OPEN[name]
        if accepts and accepts(header):
            return factory(str(file), "")  # type: ignore[arg-type]
    raise UnidentifiedImageError


def _cause(error: Exception) -> str:
    if isinstance(error, _Unusable):
        return str(error)
    if isinstance(error, UnidentifiedImageError):
        return "it is not a PNG, JPEG, TIFF, BMP, WebP, GIF or PNM image, or its header is damaged"
    if isinstance(error, Image.DecompressionBombError | Image.DecompressionBombWarning):
        return f"it has more pixels than the limit of {MAX_PIXELS // 10**6} megapixels"
    if isinstance(error, MemoryError):
        return "there is not enough memory for it"
    return "the file is truncated or damaged"


def _within_limits(source: _PillowFile | _TiffFile) -> _PillowFile | _TiffFile:
    if source.width * source.height > MAX_PIXELS:
        raise _Unusable(
            f"at {source.width}×{source.height} it has more pixels than the limit of {MAX_PIXELS // 10**6} megapixels"
        )
    if source.is_stack():
        raise _Unusable("it is a stack of pages or frames; save each as an image of its own")
    return source


def _upright_picture(source: _PillowFile | _TiffFile, path: PathLike) -> Picture:
    picture = source.decode()
    pixels, orientation = check_image(picture.pixels, str(path)), source.orientation()
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    return Picture(np.require(pixels, pixels.dtype.newbyteorder("="), ["C", "W"]), picture.icc_profile)


def _from_pillow(image: Image.Image) -> Picture:
    profile = image.info.get("icc_profile")
    if image.mode == "CMYK":
        return Picture(_from_cmyk(np.asarray(image), 255, profile))
    if image.mode == "I":
        return Picture(np.asarray(image).astype(np.uint16))
    if image.mode == "F":
        return Picture(np.asarray(image))
    mode = ("L" if image.mode in ("1", "L", "LA") else "RGB") + ("A" if image.has_transparency_data else "")
    pixels = np.asarray(image if mode == image.mode else image.convert(mode))
    return Picture(_without_false_colour(pixels) if image.mode == "P" and not profile else pixels, profile)


def _without_false_colour(pixels: np.ndarray) -> np.ndarray:
    """A palette of greys makes a grey image."""
    if (pixels[..., :2] != pixels[..., 1:3]).any():
        return pixels
    return pixels[..., 0] if pixels.shape[2] == 3 else pixels[..., 2:]


def _from_cmyk(inks: np.ndarray, full: float, profile: bytes | None) -> np.ndarray:
    """To sRGB, through the file's profile where it has one. A fifth channel is alpha."""
    if profile:
        from PIL import ImageCms

        printed = quantise(inks[..., :4] * np.float32(255 / full), np.uint8)
        image = Image.frombytes("CMYK", printed.shape[1::-1], printed.tobytes())
        screen = ImageCms.profileToProfile(
            image, io.BytesIO(profile), ImageCms.createProfile("sRGB"), outputMode="RGB"
        )
        colour = np.asarray(screen) * np.float32(full / 255)
    else:
        paper = np.float32(full) - inks[..., :4]
        colour = paper[..., :3] * (paper[..., 3:] / full)
    return np.dstack([quantise(colour, inks.dtype), inks[..., 4:]])
