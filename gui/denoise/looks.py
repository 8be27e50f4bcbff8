"""How a pane's content is drawn: as an image, as its error, or as the noise that was removed."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from bayeslens.engine.denoising.compare.shots import NOISY
from bayeslens.engine.images import opacity, split_alpha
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
    noisy = session.shots.get(NOISY)
    reach = _SIGMAS_SHOWN[look] * (noisy.noise.sigma if noisy else 0) or 1.0
    return (0.0 if look == "error" else -reach), reach


def drawing(session: Session, content: str, look: str, levels: tuple[float, float]) -> Drawing | None:
    """`levels` are those for images."""
    source, shot = session.source, session.shots.get(content)
    if source is None:
        return None
    if content == CLEAN or (content == NOISY and not session.added):
        return Drawing(source.picture.pixels, levels)
    if shot is None:
        return None
    if look == "error":
        return Drawing(
            _Difference(shot.pixels, source.colour, True),
            difference_levels(session, look),
            look_colours(look),
        )
    if look == "removed":
        kept = source.colour if content == NOISY else shot.pixels
        return Drawing(_Difference(shot.noisy, kept, False), difference_levels(session, look))
    alpha = split_alpha(source.picture.pixels)[1]
    return Drawing(shot.pixels if alpha is None else _WithAlpha(shot.pixels, alpha), levels)
