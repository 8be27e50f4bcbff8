"""JPEG, WebP and BMP through Pillow, and the Netpbm formats."""

from typing import Any, BinaryIO

import numpy as np
import PIL.Image

from bayeslens.engine.images.encoders.base import Content
from bayeslens.engine.images.metadata.exif import PREFIX
from bayeslens.engine.images.metadata.profiles import fitted_profile
from bayeslens.engine.images.metadata.record import INCH

_JPEG_SEGMENT = 65_000  # Bytes, less the longest heading.
_JPEG_DENSITY = 65_535


def encode_jpeg(stream: BinaryIO, content: Content) -> None:
    metadata = content.metadata
    exif, packet = metadata.exif_block(content.software), metadata.xmp or b""
    PIL.Image.fromarray(content.only_plane()).save(
        stream,
        "JPEG",
        quality=content.quality,
        subsampling=0,
        comment=content.description.encode(errors="replace")[:_JPEG_SEGMENT],
        icc_profile=metadata.icc_profile,
        exif=PREFIX + exif if 0 < len(exif) < _JPEG_SEGMENT else b"",
        xmp=packet if len(packet) < _JPEG_SEGMENT else b"",
        **_dots_per_inch(content),
    )


def encode_webp(stream: BinaryIO, content: Content) -> None:
    metadata = content.metadata
    PIL.Image.fromarray(content.only_plane()).save(
        stream,
        "WEBP",
        lossless=True,
        exact=True,
        icc_profile=fitted_profile(metadata.icc_profile, colour=True),  # WebP has no grey.
        exif=metadata.exif_block(content.software),
        xmp=metadata.xmp or b"",
    )


def encode_bmp(stream: BinaryIO, content: Content) -> None:
    PIL.Image.fromarray(content.only_plane()).save(stream, "BMP", **_dots_per_inch(content))


def encode_netpbm(stream: BinaryIO, content: Content) -> None:
    pixels = content.only_plane()
    magic, comment = "P5" if pixels.ndim == 2 else "P6", content.software and f"# {content.software}\n"
    stream.write(
        f"{magic}\n{comment}{pixels.shape[1]} {pixels.shape[0]}\n{np.iinfo(pixels.dtype).max}\n".encode()
    )
    stream.write(pixels.astype(pixels.dtype.newbyteorder(">")).tobytes())


def _dots_per_inch(content: Content) -> dict[str, Any]:
    resolution = content.metadata.resolution
    fits = resolution and resolution.unit and max(resolution.per(INCH)) <= _JPEG_DENSITY
    return {"dpi": resolution.per(INCH)} if resolution and fits else {}
