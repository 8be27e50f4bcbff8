"""Pixels to image files, at full depth."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from math import inf
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.files import PathLike, write_atomically
from bayeslens.engine.images.encoders.base import Content
from bayeslens.engine.images.image import Image
from bayeslens.engine.images.metadata import Metadata
from bayeslens.engine.images.pixels import check_image, quantise


@dataclass(frozen=True)
class Format:
    #: The module and function in `encoders`.
    encoder: str
    #: The types of sample that it holds; None stands for any, and for stacks.
    depths: tuple[str, ...] | None = ("uint8",)
    alpha: bool = False
    longest_side: float = inf

    def holds(self, dtype: DTypeLike) -> bool:
        return self.depths is None or np.dtype(dtype).name in self.depths


TIFF = Format("tiff.encode", None, alpha=True)
_FORMATS = {
    ".png": Format("png.encode", ("uint8", "uint16"), alpha=True, longest_side=1_000_000),
    **dict.fromkeys((".tif", ".tiff"), TIFF),
    **dict.fromkeys((".jpg", ".jpeg"), Format("simple.encode_jpeg", longest_side=65_500)),
    ".webp": Format("simple.encode_webp", alpha=True, longest_side=16_383),
    ".bmp": Format("simple.encode_bmp"),
    **dict.fromkeys((".pgm", ".ppm", ".pnm"), Format("simple.encode_netpbm", ("uint8", "uint16"))),
}
WRITABLE_SUFFIXES = tuple(_FORMATS)


def write_image(
    path: PathLike,
    image: ArrayLike,
    *,
    dtype: DTypeLike | None = None,
    icc_profile: bytes | None = None,
    description: str = "",
) -> None:
    """Write an H×W or H×W×C image in the format that its suffix names, replacing the file in one step.

    `dtype` is the depth to store, in the same units; values are rounded and clipped to it. By default integers
    keep their depth, and floats stay floats in TIFF. Elsewhere floats become 8-bit, or 16-bit if their
    `white_level` is above 255; a white of 1 is scaled to 255. A format that would lose depth or alpha is refused,
    and NaN is taken only where it is stored as a float. `description` is recorded in PNG, TIFF and JPEG.
    """
    given, kind = Image.from_array(image), format_of(path)
    pixels = given.pixels[..., 0] if given.length("S") == 1 and "S" in given.axes else given.pixels
    if dtype is None:
        dtype = pixels.dtype
        if pixels.dtype == bool or not (kind is TIFF or dtype in (np.uint8, np.uint16)):
            pixels = pixels * np.float32(255) if given.white == 1 else pixels
            dtype = np.uint8 if given.white <= 255 else np.uint16 if given.white <= 65535 else dtype
    if np.dtype(dtype).kind != "f":
        check_image(pixels)
    stored = Image.from_array(quantise(pixels, dtype))
    refuse_misfit(path, stored, stored.dtype)
    metadata = Metadata(icc_profile)
    write_content(
        path, Content([stored.pixels], stored.axes, stored.shape, stored.dtype, metadata, description)
    )


def write_content(path: PathLike, content: Content, *, overwrite: bool = True) -> None:
    module, _, name = format_of(path).encoder.partition(".")
    encode: Callable[..., None] = getattr(import_module(f"{__package__}.encoders.{module}"), name)
    write_atomically(path, partial(encode, content=content), overwrite=overwrite)


def format_of(path: PathLike) -> Format:
    if kind := _FORMATS.get(Path(path).suffix.lower()):
        return kind
    raise BayesLensError(f"Cannot write {path}: the name must end in one of {', '.join(WRITABLE_SUFFIXES)}.")


def misfit(kind: Format, image: Image, dtype: DTypeLike) -> str | None:
    """What the format cannot hold of an image that is stored as `dtype`, and what to do about it."""
    if kind is TIFF:
        return None
    if image.is_stack:
        return f"{image.describe_stack()}; use .tif"
    if image.missing is not None:
        return "missing pixels; use .tif"
    if not kind.holds(dtype):
        return "16 bits; use .png or .tif" if dtype == np.uint16 else f"{np.dtype(dtype)} pixels; use .tif"
    if image.has_alpha and not kind.alpha:
        return "transparency; use .png or .tif"
    return (
        f"more than {kind.longest_side} pixels across; use .tif"
        if max(image.size) > kind.longest_side
        else None
    )


def refuse_misfit(path: PathLike, image: Image, dtype: DTypeLike, other_depth: str = "") -> None:
    kind = format_of(path)
    if problem := misfit(kind, image, dtype):
        advice = "" if image.is_stack or kind.holds(dtype) else other_depth
        raise BayesLensError(
            f"Cannot write {path}: {Path(path).suffix.lower()} cannot hold {problem}{advice}."
        )
