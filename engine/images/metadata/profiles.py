"""Colour profiles: made from other colour tags, fitted to pixels, and applied."""

import io
import struct
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import PIL.Image

# White, red, green and blue as x and y, by their number in ITU-T H.273.
_D65 = 0.3127, 0.3290
_PRIMARIES = {
    1: (*_D65, 0.64, 0.33, 0.30, 0.60, 0.15, 0.06),  # sRGB
    9: (*_D65, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046),  # BT.2020
    11: (0.314, 0.351, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06),  # DCI-P3
    12: (*_D65, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06),  # Display P3
}
_SRGB = 1
_LINEAR, _PQ, _HLG = 8, 16, 18
_PQ_WHITE, _HLG_WHITE = 0.0203, 0.265  # The linear value of white paper, from ITU-R BT.2408.
_KNEE = 0.75  # Of paper white. Brighter light is pressed into the rest of a screen's range.
_PNG_UNIT = 100_000
_RAMP = np.linspace(0, 1, 256)


def colour_space_of(profile: bytes) -> bytes:
    """b"RGB ", b"GRAY", b"CMYK" and so on."""
    return profile[16:20]


def profile_from_tags(chunks: Mapping[bytes, bytes], colour: bool) -> bytes | None:
    """The profile that PNG's cICP, or its gAMA and cHRM, describe. None stands for sRGB."""
    primaries, curve = _PRIMARIES[_SRGB], _srgb_to_linear(_RAMP)
    if len(cicp := chunks.get(b"cICP", b"")) == 4:
        primaries, curve = _PRIMARIES.get(cicp[0], primaries), _curve(cicp[1])
    elif b"sRGB" not in chunks:
        if len(chunks.get(b"cHRM", b"")) == 32:
            primaries = tuple(number / _PNG_UNIT for number in struct.unpack(">8I", chunks[b"cHRM"]))
        gamma = int.from_bytes(chunks.get(b"gAMA", b"")[:4], "big") / _PNG_UNIT
        if gamma and abs(gamma - 1 / 2.2) > 0.01:  # Programs write 1/2.2 when they mean sRGB.
            curve = _RAMP ** (1 / gamma)
    if np.allclose(primaries, _PRIMARIES[_SRGB], atol=1e-3) and np.allclose(curve, _srgb_to_linear(_RAMP)):
        return None
    return _make_profile(primaries, curve, colour)


def fitted_profile(profile: bytes | None, colour: bool) -> bytes | None:
    """A profile for RGB or for grey pixels. A grey one becomes an RGB one with its tones; other misfits, None."""
    if not profile or colour_space_of(profile) == (b"RGB " if colour else b"GRAY"):
        return profile
    if colour and colour_space_of(profile) == b"GRAY":
        tones = to_screen(np.arange(256, dtype=np.uint8)[None], profile)[0] / 255
        return _make_profile(_PRIMARIES[_SRGB], _srgb_to_linear(tones), colour)
    return None


def to_screen(pixels: np.ndarray, profile: bytes | None) -> np.ndarray:
    """8-bit H×W or H×W×C pixels from their profile to sRGB, in the same shape. Alpha is left as it is.

    The array itself comes back if the profile is absent, is sRGB, is damaged or does not fit it.
    """
    mode = "RGB" if pixels.ndim == 3 and pixels.shape[2] >= 3 else "L"
    transform = _transform_to_srgb(profile, mode) if profile else None
    if transform is None:
        return pixels
    shown = np.atleast_3d(pixels).copy()
    if mode == "L":
        shown[..., 0] = _apply(transform, np.arange(256, dtype=np.uint8)[None], mode)[0, :, 1][shown[..., 0]]
    else:
        shown[..., :3] = _apply(transform, shown[..., :3], mode)
    return shown.reshape(pixels.shape)


def inks_to_srgb(inks: np.ndarray, profile: bytes | None) -> np.ndarray | None:
    """8-bit H×W×4 CMYK to sRGB through its profile, or None without a sound one."""
    transform = _transform_to_srgb(profile, "CMYK") if profile else None
    return None if transform is None else _apply(transform, inks, "CMYK")


@lru_cache(maxsize=16)
def _transform_to_srgb(profile: bytes, mode: str) -> Any:
    from PIL import ImageCms

    try:
        transform = ImageCms.buildTransform(
            io.BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB", flags=ImageCms.Flags.NOCACHE
        )  # Without its cache, a transform may be used on several threads.
    except ImageCms.PyCMSError:
        return None
    if mode == "RGB":
        probe = (np.indices((6, 6, 6), np.uint8) * np.uint8(51)).reshape(3, 1, -1).T
        if np.abs(_apply(transform, probe, mode).astype(int) - probe).max() <= 1:
            return None
    return transform


def _apply(transform: Any, pixels: np.ndarray, mode: str) -> np.ndarray:
    return np.asarray(transform.apply(PIL.Image.frombytes(mode, pixels.shape[1::-1], pixels.tobytes())))


def _make_profile(primaries: Sequence[float], curve: np.ndarray, colour: bool) -> bytes | None:
    import imagecodecs

    white, *corners = ((x, y, 1.0) for x, y in zip(primaries[::2], primaries[1::2], strict=True))
    try:
        return imagecodecs.cms_profile(
            "rgb" if colour else "gray",
            whitepoint=white,
            primaries=[number for corner in corners for number in corner] if colour else None,
            transferfunction=np.rint(curve * 65535).astype(np.uint16),
        )
    except imagecodecs.CmsError:  # The tags describe no colour space.
        return None


def _curve(transfer: int) -> np.ndarray:
    """Linear light for each of `_RAMP`. As in browsers, the curves of ordinary video count as sRGB's."""
    if transfer == _PQ:  # SMPTE ST 2084
        root = _RAMP ** (1 / 78.84375)
        light = (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
        return _soft_clipped(light / _PQ_WHITE)
    if transfer == _HLG:  # ITU-R BT.2100
        light = np.where(
            _RAMP <= 0.5, _RAMP**2 / 3, (np.exp((_RAMP - 0.55991073) / 0.17883277) + 0.28466892) / 12
        )
        return _soft_clipped(light / _HLG_WHITE)
    return _RAMP if transfer == _LINEAR else _srgb_to_linear(_RAMP)


def _soft_clipped(light: np.ndarray) -> np.ndarray:
    excess = np.maximum(light - _KNEE, 0)
    return np.minimum(light, _KNEE) + (1 - _KNEE) * excess / (excess + 1 - _KNEE)


def _srgb_to_linear(values: np.ndarray) -> np.ndarray:
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)
