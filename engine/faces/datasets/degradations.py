"""Known faults to experiment with. No restorer is told of them."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from bayeslens.engine.errors import BayesLensError, require_choice, require_number
from bayeslens.engine.faces.resampling import (
    channels_first,
    channels_last,
    gaussian_blur,
    resize,
    with_channels,
)
from bayeslens.engine.jobs import checkpoint

Step = tuple[str, float]


@dataclass(frozen=True)
class Degradation:
    title: str
    strength_name: str
    low: float
    default: float
    high: float
    apply: Callable[[np.ndarray, float, np.random.Generator], np.ndarray]  # On N×C×H×W, 0 to 255.


def through_jpeg(planes: np.ndarray, quality: float) -> np.ndarray:
    """Compress and decode each face of N×C×H×W, 0 to 255."""
    decoded = []
    for image in channels_last(np.clip(np.rint(planes), 0, 255).astype(np.uint8)):
        stream = io.BytesIO()
        Image.fromarray(image).save(stream, "JPEG", quality=round(quality))
        decoded.append(np.asarray(Image.open(stream, formats=["JPEG"])))
    return channels_first(np.stack(decoded))


def _threshold(planes: np.ndarray, percentile: float, _: np.random.Generator) -> np.ndarray:
    grey = with_channels(planes, 1)
    return np.float32(255) * (grey > np.percentile(grey, percentile))


def _blur(planes: np.ndarray, sigma: float, _: np.random.Generator) -> np.ndarray:
    return gaussian_blur(planes, sigma)


def _low_resolution(planes: np.ndarray, factor: float, _: np.random.Generator) -> np.ndarray:
    size = planes.shape[2:]
    return resize(resize(planes, tuple(max(round(side / factor), 1) for side in size)), size)


def _tone(planes: np.ndarray, gamma: float, _: np.random.Generator) -> np.ndarray:
    return 255 * (planes / 255) ** gamma


def _noise(planes: np.ndarray, gain: float, random: np.random.Generator) -> np.ndarray:
    return planes + gain * np.sqrt(planes) * random.standard_normal(planes.shape, np.float32)


def _edges(planes: np.ndarray, gain: float, _: np.random.Generator) -> np.ndarray:
    return gain * np.hypot(*np.gradient(with_channels(planes, 1), axis=(2, 3)))


DEGRADATIONS = {
    "threshold": Degradation("Threshold", "percentile", 5, 50, 95, _threshold),
    "blur": Degradation("Blur", "σ in pixels", 0, 2, 10, _blur),
    "low-resolution": Degradation("Low resolution", "factor", 1, 4, 16, _low_resolution),
    "tone": Degradation("Tone curve", "gamma", 0.2, 2.2, 5, _tone),
    "noise": Degradation("Noise", "σ ÷ √level", 0, 1.5, 8, _noise),
    "jpeg": Degradation(
        "JPEG", "quality", 1, 10, 100, lambda planes, quality, _: through_jpeg(planes, quality)
    ),
    "edges": Degradation("Edges", "gain", 1, 8, 30, _edges),
}
PRESETS = {"webcam": "blur=2,tone=2.2,noise=1.5"}


def parse_degradation(text: str) -> list[Step]:
    """Read a chain such as ``blur=1.5,noise,jpeg=30`` or ``webcam``. A missing strength is the default."""
    steps: list[Step] = []
    for part in text.lower().split(","):
        name, has_strength, strength = (word.strip() for word in part.partition("="))
        if name in PRESETS and not has_strength:
            steps += parse_degradation(PRESETS[name])
            continue
        if name in PRESETS:
            raise BayesLensError(
                f"{name} takes no strength: write it out as {PRESETS[name]} and change that."
            )
        require_choice("A degradation", name, [*DEGRADATIONS, *PRESETS])
        try:
            steps.append((name, float(strength) if has_strength else DEGRADATIONS[name].default))
        except ValueError:
            raise BayesLensError(f"The strength of {name} must be a number, not {strength!r}.") from None
    _require_steps(steps)
    return steps


def degrade(images: np.ndarray, steps: str | Sequence[Step], *, seed: int = 0) -> np.ndarray:
    """Apply a chain of (name, strength), or its text, to N×H×W or N×H×W×3 faces from 0 to 255.

    The threshold is a percentile of the whole stack, so degrade in one call all faces that share a camera.
    Threshold and edges give grey faces.
    """
    chain = parse_degradation(steps) if isinstance(steps, str) else steps
    _require_steps(chain)
    stack = np.asarray(images)
    if stack.ndim < 3 or stack.shape[3:] not in ((), (3,)) or min(stack.shape[1:3]) < 2 or not len(stack):
        raise BayesLensError(f"Faces to degrade must be N×H×W or N×H×W×3, not of shape {stack.shape}.")
    planes, random = np.clip(channels_first(stack), 0, 255), np.random.default_rng(seed)
    for name, strength in chain:
        checkpoint()
        planes = np.clip(DEGRADATIONS[name].apply(planes, float(strength), random), 0, 255)
    return channels_last(planes)


def _require_steps(steps: Sequence[Step]) -> None:
    for name, strength in steps:
        require_choice("A degradation", name, DEGRADATIONS)
        require_number(f"The strength of {name}", strength, DEGRADATIONS[name].low, DEGRADATIONS[name].high)
