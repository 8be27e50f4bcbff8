"""Stored samples to grey or RGB, with straight alpha."""

import numpy as np
import PIL.Image

from bayeslens.engine.images.metadata.profiles import inks_to_srgb
from bayeslens.engine.images.pixels import quantise


def from_pillow(image: PIL.Image.Image, profile: bytes | None = None) -> np.ndarray:
    """Grey or RGB, with alpha if there is any transparency."""
    if image.mode == "CMYK":
        return from_cmyk(np.asarray(image), 255, profile)
    if image.mode == "I":
        return np.asarray(image).astype(np.uint16)
    if image.mode == "F" or image.mode.startswith("I;16"):
        return np.asarray(image)
    mode = ("L" if image.mode in ("1", "L", "LA") else "RGB") + ("A" if image.has_transparency_data else "")
    pixels = np.asarray(image if mode == image.mode else image.convert(mode))
    return without_false_colour(pixels) if image.mode == "P" and not profile else pixels


def to_16_bits(pixels: np.ndarray, bits: int) -> np.ndarray:
    """Stretch samples of 9 to 16 bits so that their highest value is 65535, in place."""
    if pixels.dtype == np.uint16 and 8 < bits < 16:
        for row in pixels:  # A row stays in the cache.
            row <<= 16 - bits
            row |= row >> bits
    return pixels


def straighten_alpha(pixels: np.ndarray, full: float) -> np.ndarray:
    """Undo premultiplied alpha, which is the last channel and is `full` where opaque."""
    opacity = np.maximum(pixels[..., -1:] / np.float32(full), 1e-9)
    return np.concatenate([quantise(pixels[..., :-1] / opacity, pixels.dtype), pixels[..., -1:]], axis=-1)


def without_false_colour(pixels: np.ndarray) -> np.ndarray:
    """A palette of greys makes a grey image."""
    if (pixels[..., :2] != pixels[..., 1:3]).any():
        return pixels
    return pixels[..., 0] if pixels.shape[2] == 3 else pixels[..., 2:]


def from_cmyk(inks: np.ndarray, full: float, profile: bytes | None) -> np.ndarray:
    """To sRGB, through the file's profile where it has one. Further channels stay as they are."""
    shown = (
        inks_to_srgb(quantise(inks[..., :4] * np.float32(255 / full), np.uint8), profile) if profile else None
    )
    if shown is not None:
        colour = shown * np.float32(full / 255)
    else:
        paper = np.float32(full) - inks[..., :4]
        colour = paper[..., :3] * (paper[..., 3:] / full)
    return np.dstack([quantise(colour, inks.dtype), inks[..., 4:]])
