"""Pixels together with how they are shown. The window's panes and the figures draw the same ones."""

from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol

import numpy as np

from bayeslens.engine.images import opacity, to_display, to_screen


class Pixels(Protocol):
    """An array, or anything that computes the part of one that is asked for."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, region: Any, /) -> np.ndarray: ...


@dataclass(frozen=True, eq=False)
class Drawing:
    pixels: Pixels
    #: The values shown as black and white, or as the two ends of `colours` (256×3 bytes).
    levels: tuple[float, float]
    colours: np.ndarray | None = None
    #: The pixels' ICC profile.
    profile: bytes | None = None
    #: The label of its colour bar. Without one it has no bar.
    key: str = ""

    def shown(self, region: tuple[slice, slice]) -> np.ndarray:
        """A part as 8-bit sRGB, with the pixels' own channels unless there are `colours`."""
        return screen_pixels(self.pixels[region], self.levels, self.colours, self.profile)


@dataclass(frozen=True, eq=False)
class Difference:
    """`first` − `second`, computed only where it is looked at. `absolute` gives its RMS over the colours."""

    first: np.ndarray
    second: np.ndarray
    absolute: bool

    @property
    def shape(self) -> tuple[int, ...]:
        return self.first.shape[:2] if self.absolute else self.first.shape

    def __getitem__(self, region: Any) -> np.ndarray:
        with np.errstate(invalid="ignore"):  # Missing pixels may be infinite.
            difference = np.subtract(self.first[region], self.second[region], dtype=np.float32)
        if not self.absolute:
            return difference
        if difference.ndim == 2:
            return np.abs(difference)
        return np.sqrt(np.einsum("ijk,ijk->ij", difference, difference) / 3)


@dataclass(frozen=True, eq=False)
class WithAlpha:
    colour: np.ndarray
    alpha: np.ndarray

    @property
    def shape(self) -> tuple[int, ...]:
        return self.colour.shape

    def __getitem__(self, region: Any) -> np.ndarray:
        return np.dstack([self.colour[region], opacity(self.alpha[region])])


def screen_pixels(
    pixels: np.ndarray, levels: tuple[float, float], colours: np.ndarray | None, profile: bytes | None
) -> np.ndarray:
    """8-bit sRGB, with `levels` as black and white, or through `colours` (256×3 bytes)."""
    shown = to_display(pixels, levels)
    return to_screen(shown, profile) if colours is None else colours[shown]


@cache
def colour_map(name: str) -> np.ndarray:
    """256×3 bytes of one of matplotlib's colour maps."""
    from matplotlib import colormaps

    return np.rint(255 * colormaps[name](np.arange(256))[:, :3]).astype(np.uint8)
