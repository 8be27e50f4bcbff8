"""Results as the panes of a figure, alike for the window and the commands."""

import json
import math
from collections.abc import Iterable, Sequence

import numpy as np

from bayeslens.engine.denoising.compare.records import record
from bayeslens.engine.denoising.compare.results import NOISY, Result
from bayeslens.engine.figures import Difference, Drawing, Pane, Panes, WithAlpha, colour_map
from bayeslens.engine.images import Image, display_levels

#: The name of the pane that shows what the scores are measured against.
CLEAN = "clean"
ERROR_COLOURS = "inferno"
_SIGMAS_SHOWN = {"error": 2, "removed": 3}


def difference_levels(results: Iterable[Result], look: str) -> tuple[float, float]:
    """The ends of the scale for "error" or "removed". They are the same for all, so that those can be compared."""
    reach = _SIGMAS_SHOWN[look] * max((result.sigma or 0.0 for result in results), default=0.0) or 1.0
    return (0.0 if look == "error" else -reach), reach


def image_drawing(plane: Image, levels: tuple[float, float], pixels: np.ndarray | None = None) -> Drawing:
    """The plane, or `pixels` in the place of its colours."""
    profile = plane.metadata.icc_profile
    if pixels is None:
        return Drawing(plane.pixels, levels, profile=profile)
    return Drawing(pixels if plane.alpha is None else WithAlpha(pixels, plane.alpha), levels, profile=profile)


def error_drawing(result: Result, levels: tuple[float, float], colours: np.ndarray) -> Drawing | None:
    """None without a clean image."""
    if (clean := result.clean) is None:
        return None
    key = "Error (RMS of red, green and blue)" if clean.is_colour else "Absolute error"
    return Drawing(Difference(result.pixels, clean.values, absolute=True), levels, colours, key=key)


def removed_drawing(result: Result, levels: tuple[float, float]) -> Drawing | None:
    """What a method took away. Of the noisy plane it is the true noise, or None without a clean image."""
    clean = result.clean
    kept = result.pixels if result.name != NOISY else clean.values if clean else None
    if kept is None:
        return None
    return Drawing(Difference(result.noisy, kept, absolute=False), levels, key="Removed noise")


def comparison_figure(
    results: Sequence[Result],
    names: Sequence[str] | None = None,
    levels: tuple[float, float] | None = None,
    error_colours: np.ndarray | None = None,
) -> Panes:
    """The results of one noisy plane, that plane first.

    `names` chooses and orders the panes; by default they are the clean image, if there is one, and each result.
    `levels` are the values shown as black and white.
    """
    first, clean = results[0], results[0].clean
    source = first.key.input
    levels = levels or display_levels(first.stored)
    colours = colour_map(ERROR_COLOURS) if error_colours is None else error_colours
    panes = {}
    if clean:
        title = "Clean" if source.noise.added else "Reference"
        panes[CLEAN] = Pane(title, {"image": image_drawing(clean, levels)})
    shown = [result for result in results if names is None or result.name in names]
    for result in shown:
        drawings = {
            "image": image_drawing(result.stored, levels, result.pixels),
            "error": error_drawing(result, difference_levels(results, "error"), colours),
            "removed": removed_drawing(result, difference_levels(results, "removed")),
        }
        panes[result.name] = Pane(
            result.title,
            {look: drawing for look, drawing in drawings.items() if drawing},
            _scores(result),
            _noise(results) if result is shown[0] else "",
        )
    return Panes(
        source.image.path.name if source.image.path else "",
        tuple(panes[name] for name in names or panes),
        record=json.dumps([json.loads(record(result)) for result in shown]),
    )


def _scores(result: Result) -> tuple[str, ...]:
    if result.psnr is None:
        return ()
    psnr = "identical" if math.isinf(result.psnr) else f"{result.psnr:.2f} dB"
    return (psnr,) if result.ssim is None or math.isnan(result.ssim) else (psnr, f"SSIM {result.ssim:.3f}")


def _noise(results: Sequence[Result]) -> str:
    """The level that was added or given, or else the first method's estimate."""
    if results[0].sigma is not None:
        return f"σ = {float(f'{results[0].sigma:.4g}'):g}"
    estimate = next((result.sigma for result in results if result.sigma), None)
    return "" if estimate is None else f"σ ≈ {float(f'{estimate:.3g}'):g}"
