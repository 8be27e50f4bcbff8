"""A comparison of images as data."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.figures.drawing import Drawing
from bayeslens.engine.figures.settings import PAGE_OPTIONS, PANE_OPTIONS
from bayeslens.engine.images import to_grey
from bayeslens.engine.options import Option

# A box of our choosing is this share of the shorter side, but no larger than shows single pixels in print.
_BOX_SHARE, _BOX_SIDES = 1 / 5, (16, 160)
_SEARCHED_SIDE = 400


class Box(NamedTuple):
    """In whole pixels, from the image's top left corner."""

    left: int
    top: int
    width: int
    height: int

    def region(self, step: int = 1) -> tuple[slice, slice]:
        """Its rows and columns, of which every `step`-th is taken."""
        return np.s_[self.top : self.top + self.height : step, self.left : self.left + self.width : step]

    def lies_in(self, other: "Box") -> bool:
        return all(
            outer.start <= inner.start < inner.stop <= outer.stop
            for inner, outer in zip(self.region(), other.region(), strict=True)
        )


@dataclass(frozen=True)
class Pane:
    title: str
    #: By look: always "image", and "error" and "removed" where those mean something.
    drawings: Mapping[str, Drawing]
    #: Such as "29.94 dB" and "SSIM 0.816".
    scores: tuple[str, ...] = ()
    #: Such as "σ = 25".
    noise: str = ""


@dataclass(frozen=True)
class Panes:
    """Images of one size. All text is plain."""

    title: str
    panes: tuple[Pane, ...]
    #: The part to enlarge. None leaves it to `detailed_box`.
    box: Box | None = None
    #: How the images came about, which the file carries as its description.
    record: str = ""

    options: ClassVar[tuple[Option, ...]] = (*PANE_OPTIONS, *PAGE_OPTIONS)

    @property
    def whole(self) -> Box:
        height, width = self.panes[0].drawings["image"].pixels.shape[:2]
        return Box(0, 0, width, height)

    @property
    def overview(self) -> Drawing:
        """The first image that is a picture and not a map."""
        return min((pane.drawings["image"] for pane in self.panes), key=lambda drawing: bool(drawing.key))

    def has(self, look: str) -> bool:
        return any(look in pane.drawings for pane in self.panes)

    def checked_box(self) -> Box:
        box, whole = self.box or self.detailed_box(), self.whole
        if not box.lies_in(whole):
            raise BayesLensError(
                f"The box of {box.width}×{box.height} at x {box.left}, y {box.top} does not lie within "
                f"the image, which is {whole.width}×{whole.height}."
            )
        return box

    def detailed_box(self) -> Box:
        """The square in which the last pane, which is usually the cleanest result, has the most edges."""
        whole = self.whole
        shorter = min(whole.width, whole.height)
        side = min(shorter, int(np.clip(_BOX_SHARE * shorter, *_BOX_SIDES)))
        step = math.ceil(max(whole.width, whole.height) / _SEARCHED_SIDE)
        grey = to_grey(Panes("", self.panes[::-1]).overview.shown(whole.region(step)))
        # Sums of 2×2 keep the edges and weaken what noise is left.
        smooth = np.pad(grey, ((0, 2), (0, 2)), "edge")
        smooth = smooth[1:, 1:] + smooth[:-1, 1:] + smooth[1:, :-1] + smooth[:-1, :-1]
        detail = np.hypot(np.diff(smooth, axis=0)[:, :-1], np.diff(smooth, axis=1)[:-1])
        for axis in (0, 1):
            detail = sliding_window_view(detail, max(1, side // step), axis).sum(axis=-1)
        top, left = (step * int(at) for at in np.unravel_index(detail.argmax(), detail.shape))
        return Box(min(left, whole.width - side), min(top, whole.height - side), side, side)
