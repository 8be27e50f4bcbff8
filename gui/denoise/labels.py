"""What the panes are called, and how their numbers read."""

import math
from collections.abc import Mapping

from bayeslens.engine.denoising.compare.figure import CLEAN
from bayeslens.engine.denoising.compare.own.spec import OwnSpec
from bayeslens.engine.denoising.compare.results import NOISY, Result, duration
from bayeslens.engine.denoising.methods import DENOISERS
from bayeslens.engine.images import Image

SCORES_TIP = (
    "PSNR (dB): closeness to the clean image, pixel by pixel. Higher is better, and 0.5 dB can be seen.\n"
    "SSIM: closeness in local structure, up to 1.\n"
    "Time: how long the method took."
)
_BETWEEN = "  ·  "


def contents(
    adding: bool, with_references: bool = False, own: Mapping[str, OwnSpec] | None = None
) -> dict[str, tuple[str, str]]:
    """What a pane can show, with its title and tooltip, when noise is added and when it is not."""
    methods = {name: (method.title, method.tip) for name, method in DENOISERS.items()}
    methods |= {name: (name, spec.describe()) for name, spec in (own or {}).items()}
    if adding:
        return {
            CLEAN: ("Clean", "The image as it was opened. The scores are measured against it."),
            NOISY: ("Noisy", "What every method is given."),
            **methods,
        }
    reference = {CLEAN: ("Reference", "The scores are measured against it.")} if with_references else {}
    return {
        **reference,
        NOISY: ("Input", "The image as it was opened, which every method is given."),
        **methods,
    }


def describe_image(image: Image) -> str:
    depth = "float" if image.dtype.kind == "f" else f"{8 * image.dtype.itemsize}-bit"
    kind = f"{image.size[1]}×{image.size[0]}, {depth} {'colour' if image.is_colour else 'grey'}"
    return _BETWEEN.join([image.path.name, kind]) if image.path else kind


def caption(result: Result) -> str:
    parts = []
    if result.psnr is not None:
        parts.append("identical" if math.isinf(result.psnr) else f"{result.psnr:.2f} dB")
        ssim = result.ssim
        parts.append("SSIM …" if ssim is None else "no SSIM" if math.isnan(ssim) else f"SSIM {ssim:.3f}")
    elif not result.key.input.noise.added and result.sigma is not None:
        parts.append(f"noise σ {result.sigma:.3g}")
    if result.name != NOISY and result.done == 1 and not math.isnan(result.seconds):
        parts.append(duration(result.seconds))
    return _BETWEEN.join([*parts, *result.notes])


def caption_tip(result: Result) -> str:
    lines = [SCORES_TIP] if result.clean else []
    lines += result.notes
    if result.fit_seconds:
        lines.append(
            f"Fitting the prior, which the patch estimators share, took {duration(result.fit_seconds)} more."
        )
    return "\n".join(lines)
