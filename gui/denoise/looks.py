"""How a pane's content is drawn: as an image, as its error, or as the noise that was removed."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from bayeslens.engine.denoising.compare.results import NOISY
from bayeslens.engine.images import opacity
from bayeslens.gui.denoise.labels import CLEAN
from bayeslens.gui.denoise.session import Session
from bayeslens.gui.widgets.picture import Pixels, colour_table

LOOKS = {
    "image": ("Images", "Show each result as it is."),
    "error": ("Error maps", "Show how far each pixel is from the clean image. Brighter is worse."),
    "removed": (
        "Removed noise",
        "Show what each method took away. It should look like pure noise: any structure in it is lost detail.",
    ),
}
_SIGMAS_SHOWN = {"error": 2, "removed": 3}


@dataclass(frozen=True)
class Drawing:
    pixels: Pixels
    levels: tuple[float, float]
    colours: np.ndarray | None = None
    profile: bytes | None = None


@dataclass(frozen=True)
class _Difference:
    """Computed only where it is looked at."""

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
        return (
            np.abs(difference)
            if difference.ndim == 2
            else np.sqrt(np.einsum("ijk,ijk->ij", difference, difference) / 3)
        )


@dataclass(frozen=True)
class _WithAlpha:
    colour: np.ndarray
    alpha: np.ndarray

    @property
    def shape(self) -> tuple[int, ...]:
        return self.colour.shape

    def __getitem__(self, region: Any) -> np.ndarray:
        return np.dstack([self.colour[region], opacity(self.alpha[region])])


@cache
def look_colours(look: str) -> np.ndarray:
    return (
        colour_table("inferno")
        if look == "error"
        else np.repeat(np.arange(256, dtype=np.uint8)[:, None], 3, axis=1)
    )


def difference_levels(session: Session, look: str) -> tuple[float, float]:
    """The same for all panes, so that they can be compared."""
    sigma = max((result.sigma or 0.0 for result in session.results.values()), default=0.0)
    reach = _SIGMAS_SHOWN[look] * sigma or 1.0
    return (0.0 if look == "error" else -reach), reach


def drawing(session: Session, content: str, look: str, levels: tuple[float, float]) -> Drawing | None:
    """`levels` are those for images."""
    plane, result = session.plane, session.results.get(content)
    if plane is None:
        return None
    profile = plane.metadata.icc_profile
    if content == CLEAN or (content == NOISY and not session.added):
        return Drawing(plane.pixels, levels, profile=profile)
    if result is None:  # Until there is a result, the input holds its place.
        return (
            Drawing(plane.pixels, levels, profile=profile) if look == "image" and not session.added else None
        )
    if look == "error":
        error = _Difference(result.pixels, result.stored.values, True)
        return Drawing(error, difference_levels(session, look), look_colours(look))
    if look == "removed":
        kept = result.stored.values if content == NOISY else result.pixels
        return Drawing(_Difference(result.noisy, kept, False), difference_levels(session, look))
    pixels = result.pixels if plane.alpha is None else _WithAlpha(result.pixels, plane.alpha)
    return Drawing(pixels, levels, profile=profile)
