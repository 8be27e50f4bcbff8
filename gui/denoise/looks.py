"""How a pane's content is drawn: as an image, its error, the noise that was removed, or less another pane."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from bayeslens.engine.denoising.compare import figure
from bayeslens.engine.denoising.compare.figure import CLEAN
from bayeslens.engine.denoising.compare.results import NOISY
from bayeslens.engine.figures import Difference, Drawing
from bayeslens.gui.denoise.session import Session
from bayeslens.gui.widgets.picture import colour_table

LOOKS = {
    "image": ("Images", "Show each result as it is."),
    "error": ("Error maps", "Show how far each pixel is from the clean image. Brighter is worse."),
    "removed": (
        "Removed noise",
        "Show what each method took away. It should look like pure noise: any structure in it is lost detail.",
    ),
    "difference": (
        "Differences",
        "Show each pane minus one that you choose. Where they agree, it is plain grey.",
    ),
}
# The scale of differences spans this share of them, as seen on about so many pixels.
_SHARE_SPANNED, _SAMPLED_PIXELS = 0.995, 20_000


@cache
def look_colours(look: str) -> np.ndarray:
    if look == "error":
        return colour_table(figure.ERROR_COLOURS)
    return np.repeat(np.arange(256, dtype=np.uint8)[:, None], 3, axis=1)


def values(session: Session, content: str) -> np.ndarray | None:
    """What a pane shows as an image, without alpha."""
    if content == CLEAN:
        return session.clean.values if session.clean else None
    if content == NOISY and not session.added:
        return session.plane.values if session.plane else None
    return result.pixels if (result := session.results.get(content)) else None


def key_levels(session: Session, look: str, contents: Sequence[str], base: str) -> tuple[float, float]:
    """The ends of the one scale of all the panes, in any look but "image"."""
    if look != "difference":
        return figure.difference_levels(session.results.values(), look)
    others = [content for content in contents if content != base]
    # The noise would set a scale on which all the methods look alike.
    others = [content for content in others if content not in (CLEAN, NOISY)] or others
    reach = max((_reach(values(session, content), values(session, base)) for content in others), default=0.0)
    return -(reach or 1.0), reach or 1.0


def drawing(
    session: Session,
    content: str,
    look: str,
    levels: tuple[float, float],
    key: tuple[float, float],
    base: str,
    base_title: str,
) -> Drawing | None:
    """`levels` are those for images, and `key` those for the other looks."""
    plane, result = session.plane, session.results.get(content)
    if plane is None or content in session.failures:
        return None
    if look == "difference" and content != base:
        first, second = values(session, content), values(session, base)
        if first is None or second is None:
            return None
        return Drawing(Difference(first, second, absolute=False), key, key=f"Difference from {base_title}")
    if content == CLEAN:
        return figure.image_drawing(session.clean, levels) if session.clean else None
    if result and look == "error":
        return figure.error_drawing(result, key, look_colours(look))
    if result and look == "removed" and (removed := figure.removed_drawing(result, key)):
        return removed
    if content == NOISY and not session.added:
        return figure.image_drawing(plane, levels)
    if result is None:  # Until there is a result, the input holds its place.
        return figure.image_drawing(plane, levels) if look == "image" and not session.added else None
    return figure.image_drawing(plane, levels, result.pixels)


def _reach(first: np.ndarray | None, second: np.ndarray | None) -> float:
    if first is None or second is None:
        return 0.0
    step = math.isqrt(first.shape[0] * first.shape[1] // _SAMPLED_PIXELS) | 1
    sizes = np.abs(Difference(first, second, absolute=False)[::step, ::step])
    sizes = sizes[np.isfinite(sizes)]
    return float(f"{np.quantile(sizes, _SHARE_SPANNED) or sizes.max():.2g}") if sizes.size else 0.0
