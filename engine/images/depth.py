"""The depth at which a result is stored, and its planes at that depth."""

from dataclasses import dataclass

import numpy as np

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.images.image import Image
from bayeslens.engine.images.pixels import join_alpha, opacity, quantise
from bayeslens.engine.images.rounding import round_keeping_light, rounding_loses_light

DEPTHS = ("auto", "8", "16", "float")
_DIM_MEAN = 2  # Under 1% of 255. Even a photo of the night is brighter; an image this dim holds counts.


@dataclass(frozen=True)
class Depth:
    dtype: np.dtype
    #: From the source's units to the file's.
    scale: float = 1.0

    @classmethod
    def chosen(cls, name: str, source: Image) -> "Depth":
        """For one of DEPTHS. Floats keep the source's units; 8 and 16 bits are filled by its white."""
        if name == "float":
            return cls(np.result_type(source.dtype, np.float32))
        if name == "auto" and source.dtype != bool:
            return cls(source.dtype.newbyteorder("="))
        dtype = np.dtype(np.uint16 if name == "16" else np.uint8)
        full = np.iinfo(dtype.name).max
        are_counts = name == "16" and 255 < source.white <= full
        return cls(dtype, 1.0 if are_counts else full / source.white)

    def store(self, result: np.ndarray, plane: Image, white: float) -> np.ndarray:
        """A result, H×W or H×W×3, with the alpha and the gaps of the plane that it was made from."""
        if plane.missing is not None:
            if self.dtype.kind != "f" and self.dtype != plane.dtype:
                raise BayesLensError(
                    f"{plane.path or 'The image'} has missing pixels, which need its own depth or floats."
                )
            result = np.where(plane.missing, _darkest(plane), result)
        if self.dtype.kind == "u" and white > 255:
            result = np.minimum(result, max(white, plane.white))  # 12-bit data stays 12-bit.
        if self.scale != 1:
            result = result * np.float32(self.scale)
        stored = round_keeping_light(result, self.dtype, _dark_level(plane) * self.scale)
        if plane.metadata.no_data is not None and self.scale == 1 and stored.shape == plane.values.shape:
            stored = np.where(stored == plane.metadata.no_data, plane.values, stored)  # No new gaps appear.
        if plane.missing is not None:
            stored = np.where(plane.missing, plane.values, stored)
        alpha = plane.alpha
        if alpha is not None and alpha.dtype != self.dtype:
            alpha = quantise(
                opacity(alpha) * (1 if self.dtype.kind == "f" else np.iinfo(self.dtype.name).max), self.dtype
            )
        return join_alpha(stored, alpha).astype(self.dtype, copy=False)


def may_need_floats(source: Image) -> bool:
    return source.dtype.kind in "iu" and not source.metadata.is_photo


def needs_floats(result: np.ndarray, plane: Image) -> bool:
    """Whether a result holds counts so fine that whole numbers would lose their light.

    An ordinary picture, of 8 bits or in colour, does not: its darkest regions are dithered instead.
    """
    if plane.missing is not None:
        result = np.where(plane.missing, _darkest(plane), result)
    if (plane.dtype.itemsize == 1 or plane.is_colour) and result.mean() - _dark_level(plane) >= _DIM_MEAN:
        return False
    return rounding_loses_light(result, plane.dtype, _dark_level(plane))


def _dark_level(plane: Image) -> float:
    """Scientific cameras add an offset, which is no light."""
    return _darkest(plane) if plane.dtype.itemsize > 1 and may_need_floats(plane) else 0


def _darkest(plane: Image) -> float:
    values = plane.present_values()
    return float(values.min()) if values.size else 0
