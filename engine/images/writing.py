"""Pixels to image files, at full depth."""

import io
import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.files import PathLike, write_atomically
from bayeslens.engine.images.pixels import check_image, quantise, split_alpha, white_level

_TIFF, _JPEG, _PNM = (".tif", ".tiff"), (".jpg", ".jpeg"), (".pgm", ".ppm", ".pnm")
WRITABLE_SUFFIXES = (".png", *_TIFF, *_JPEG, ".webp", ".bmp", *_PNM)
_PNG_HEADER_BYTES = 33


def write_image(
    path: PathLike,
    image: ArrayLike,
    *,
    dtype: DTypeLike | None = None,
    icc_profile: bytes | None = None,
    description: str = "",
) -> None:
    """Write an image in the format that its suffix names, replacing the file in one step.

    `dtype` is the depth to store, in the same units; values are rounded and clipped to it. By default integers
    keep their depth, and floats stay floats in TIFF. Elsewhere floats become 8-bit, or 16-bit if their
    `white_level` is above 255; a white of 1 is scaled to 255. A format that would lose depth or alpha is refused.
    `description` is recorded in PNG, TIFF and JPEG.
    """
    pixels, suffix = check_image(image), Path(path).suffix.lower()
    if pixels.shape[2:] == (1,):
        pixels = pixels[..., 0]
    if dtype is None:
        pixels, dtype = _natural_depth(pixels, suffix)
    pixels = np.ascontiguousarray(quantise(pixels, dtype))
    check_writable(path, pixels)
    if suffix == ".png":
        content = _encode_png(pixels, icc_profile, description)
    elif suffix in _TIFF:
        content = _encode_tiff(pixels, icc_profile, description)
    elif suffix in _PNM:
        magic, white = "P5" if pixels.ndim == 2 else "P6", np.iinfo(pixels.dtype).max
        header = f"{magic}\n{pixels.shape[1]} {pixels.shape[0]}\n{white}\n"
        content = header.encode() + pixels.astype(pixels.dtype.newbyteorder(">")).tobytes()
    else:
        import imageio.v3 as iio

        options: dict[str, Any] = (
            {"quality": 95, "subsampling": 0, "comment": description} if suffix in _JPEG else {}
        )
        content = iio.imwrite(
            "<bytes>", pixels, extension=suffix, plugin="pillow", is_batch=False,
            icc_profile=icc_profile, lossless=True, exact=True, **options,
        )  # fmt: skip
    write_atomically(path, content)


def check_writable(path: PathLike, image: np.ndarray) -> None:
    """Refuse a format that cannot hold the image's depth, alpha or size."""
    suffix = Path(path).suffix.lower()
    longest = 16383 if suffix == ".webp" else 65500 if suffix in _JPEG else np.inf
    if suffix not in WRITABLE_SUFFIXES:
        problem = f"the name must end in one of {', '.join(WRITABLE_SUFFIXES)}"
    elif suffix not in _TIFF and image.dtype not in (np.uint8, np.uint16):
        problem = f"{suffix} cannot hold {image.dtype} pixels; use .tif"
    elif suffix not in (".png", *_TIFF, *_PNM) and image.dtype != np.uint8:
        problem = f"{suffix} cannot hold 16 bits; use .png or .tif"
    elif suffix not in (".png", *_TIFF, ".webp") and split_alpha(image)[1] is not None:
        problem = f"{suffix} cannot hold transparency; use .png or .tif"
    elif max(image.shape[:2]) > longest:
        problem = f"{suffix} cannot hold more than {longest} pixels across; use .png or .tif"
    else:
        return
    raise BayesLensError(f"Cannot write {path}: {problem}.")


def _natural_depth(pixels: np.ndarray, suffix: str) -> tuple[np.ndarray, DTypeLike]:
    if pixels.dtype != bool and (suffix in _TIFF or pixels.dtype in (np.uint8, np.uint16)):
        return pixels, pixels.dtype
    white = white_level(pixels)
    if white == 1:
        return pixels * np.float32(255), np.uint8
    return pixels, np.uint8 if white == 255 else np.uint16 if white <= 65535 else pixels.dtype


def _encode_png(pixels: np.ndarray, icc_profile: bytes | None, description: str) -> bytes:
    """Pillow cannot write 16-bit colour and imagecodecs writes no metadata, so the two chunks are added here."""
    import imagecodecs

    def chunk(kind: bytes, body: bytes) -> bytes:
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    encoded = bytes(imagecodecs.png_encode(pixels, level=2))
    metadata = chunk(b"iCCP", b"profile\0\0" + zlib.compress(icc_profile)) if icc_profile else b""
    if description:
        metadata += chunk(b"iTXt", b"Description\0\0\0\0\0" + description.encode())
    return encoded[:_PNG_HEADER_BYTES] + metadata + encoded[_PNG_HEADER_BYTES:]


def _encode_tiff(pixels: np.ndarray, icc_profile: bytes | None, description: str) -> bytes:
    import tifffile

    colour, alpha = split_alpha(pixels)
    buffer = io.BytesIO()
    tifffile.imwrite(
        buffer,
        pixels,
        photometric="rgb" if colour.ndim == 3 else "minisblack",
        planarconfig="contig" if pixels.ndim == 3 else None,
        extrasamples=None if alpha is None else ["unassalpha"],
        compression="zlib",
        compressionargs={"level": 1},
        iccprofile=icc_profile,
        description=description.encode() or None,
        metadata=None,
    )
    return buffer.getvalue()
