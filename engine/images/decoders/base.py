"""What every decoder offers, and the steps that several share."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL.ExifTags import Base

from bayeslens.engine.images.image import Image
from bayeslens.engine.images.metadata import Metadata, Resolution, xmp
from bayeslens.engine.images.metadata.exif import Exif
from bayeslens.engine.images.metadata.profiles import profile_from_tags
from bayeslens.engine.images.metadata.record import CENTIMETRE, INCH

MAX_PIXELS = 250_000_000
DAMAGED = "the file is truncated or damaged"
_PREVIEW_SHAPE_ERROR = 0.02  # Rounding a preview's sides changes their ratio less; black bars change it more.


class Unusable(Exception):
    """Holds the cause, to follow "Cannot read <path>: "."""


class Decoder:
    """An open file. Making one reads only its header, and sets the attributes below."""

    #: The height and width as `decode` gives them, and the EXIF orientation that is still to be applied.
    size: tuple[int, int]
    orientation = 1
    metadata: Metadata
    #: Whether deep samples fill their 16 bits, however dark the picture is.
    fills_depth = False

    def __init__(self, path: Path) -> None:
        self.path = path

    def decode(self) -> np.ndarray:
        """H×W, or H×W×C with alpha last."""
        raise NotImplementedError

    def preview(self, size: int) -> np.ndarray | None:
        """A copy at least `size` pixels across, turned like `decode`'s, if one is cheaper than the image."""
        return None

    def close(self) -> None:
        pass

    def image(self) -> Image:
        return self.upright_image(self.decode())

    def upright_image(self, pixels: np.ndarray) -> Image:
        pixels = upright(pixels, self.orientation)
        white = 65535 if self.fills_depth and pixels.dtype == np.uint16 else None
        return replace(
            Image.from_array(pixels, metadata=self.upright_metadata(), path=self.path), known_white=white
        )

    def upright_metadata(self) -> Metadata:
        stored = self.metadata.resolution
        if stored and self.orientation > 4:
            return replace(self.metadata, resolution=Resolution(stored.y, stored.x, stored.unit))
        return self.metadata

    @property
    def upright_size(self) -> tuple[int, int]:
        return (self.size[1], self.size[0]) if self.orientation > 4 else self.size

    def suits_as_preview(self, shape: tuple[int, ...], size: int) -> bool:
        ratio = shape[0] * self.size[1] / max(1, shape[1] * self.size[0])
        return max(shape[:2]) >= size and abs(ratio - 1) < _PREVIEW_SHAPE_ERROR


def require_within_limit(height: int, width: int) -> None:
    if height * width > MAX_PIXELS:
        raise Unusable(
            f"at {width}×{height} it has more pixels than the limit of {MAX_PIXELS // 10**6} megapixels"
        )


def refuse_animation() -> Unusable:
    return Unusable("it is an animation; save its frames as images of their own, or as a TIFF stack")


def gather_metadata(
    exif: Exif,
    packet: bytes | str | None = None,
    profile: bytes | None = None,
    *,
    resolution: Resolution | None = None,
    png_chunks: tuple[tuple[bytes, bytes], ...] = (),
    colour: bool = True,
    lossy: bool = False,
) -> Metadata:
    """`resolution` is the format's own, which goes before EXIF's where it has a unit."""
    derived = None if profile or not png_chunks else profile_from_tags(dict(png_chunks), colour)
    return Metadata(
        icc_profile=profile or derived,
        profile_is_derived=derived is not None,
        exif=exif,
        xmp=packet.encode() if isinstance(packet, str) else packet,
        resolution=resolution if resolution and resolution.unit else _exif_resolution(exif) or resolution,
        png_chunks=png_chunks,
        is_photo=lossy or exif.is_from_camera,
    )


def _exif_resolution(exif: Exif) -> Resolution | None:
    values = {tag: entry.value for tag, entry in exif.geometry.items()}
    unit = {2.0: INCH, 3.0: CENTIMETRE}.get(values.get(Base.ResolutionUnit, 2))
    x = values.get(Base.XResolution, 0)
    return Resolution.stated(x, values.get(Base.YResolution, x), unit)


def stated_orientation(metadata: Metadata) -> int:
    return metadata.exif.orientation or xmp.stated_orientation(metadata.xmp) or 1


def upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """Turned by an EXIF orientation, as a writable array in the machine's own order."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    return np.require(pixels, pixels.dtype.newbyteorder("="), ["C", "W"])


def in_srgb(metadata: Metadata) -> Metadata:
    """For pixels that decoding has turned into sRGB."""
    return replace(metadata, icc_profile=None, exif=metadata.exif.without_colour())
