"""Finding out what is wrong with an image: its defects, and the kind and level of its noise."""

import math
from dataclasses import dataclass

import numpy as np

from bayeslens.engine.denoising.defects import repair
from bayeslens.engine.denoising.noise import NoiseModel, ShotNoise, estimate_noise_model
from bayeslens.engine.denoising.noise.drawings import noise_of_drawing
from bayeslens.engine.denoising.noise.model import thinned
from bayeslens.engine.denoising.noise.shot_estimate import find_shot_noise
from bayeslens.engine.denoising.plan import NoisyPlane

_NO_NOISE = NoiseModel.white(0.0)
# Noise whose amplitude at 0.1 cycles per pixel is under this share of white is part of a clean photo.
_CLEAN = 3 / 255
# Nor is it believed unless a reading this many errors lower still reaches the second share. The three lie between
# what the meter reads on clean, textured photos and on the least noisy of 50 high-ISO ones.
_ERRORS, _SURELY = 3, 1.7 / 255
# The meter's spectrum may be white noise's if its powers lie within this ratio of each other.
_NEARLY_WHITE = 3.0
# The estimate from flat blocks is the more exact, and is taken where it is within this factor of the meter's.
_AGREEMENT = 1.4


@dataclass(frozen=True)
class Diagnosis:
    #: The image without its defects.
    pixels: np.ndarray
    noise: NoiseModel | ShotNoise
    notes: tuple[str, ...] = ()

    @property
    def is_clean(self) -> bool:
        return isinstance(self.noise, NoiseModel) and self.noise.sigma == 0


def diagnose(plane: NoisyPlane, learned: bool, strength: float = 1.0) -> Diagnosis:
    """The noise that was given, or else that found, with the meter's help if `learned`.

    A `strength` above 1 says that the user sees noise, and makes the meter readier to believe it.
    """
    if plane.noise is None and (paper := noise_of_drawing(plane.pixels)) is not None:
        return Diagnosis(plane.pixels, NoiseModel.white(paper))
    pixels, notes = repair(plane.pixels, plane.ignored) if plane.pixels.ndim == 2 else (plane.pixels, ())
    noise = plane.noise or (_by_meter(pixels, plane, strength) if learned else _by_statistics(pixels, plane))
    found = Diagnosis(pixels, noise, notes)
    return Diagnosis(plane.pixels, noise) if found.is_clean else found


def _by_statistics(pixels: np.ndarray, plane: NoisyPlane) -> NoiseModel | ShotNoise:
    shot_noise = find_shot_noise(pixels, plane.ignored) if pixels.ndim == 2 else None
    return shot_noise or estimate_noise_model(pixels, plane.ignored)


def _by_meter(pixels: np.ndarray, plane: NoisyPlane, strength: float) -> NoiseModel | ShotNoise:
    from bayeslens.engine.denoising.learned.meter import SMALLEST_SIDE, measure_grain

    if min(pixels.shape[:2]) < SMALLEST_SIDE:
        return _by_statistics(pixels, plane)
    sample = thinned(pixels).astype(float)
    if plane.ignored is not None:
        sample = sample[~thinned(plane.ignored)]
    if not sample.size:
        return _NO_NOISE
    is_8_bit = _has_256_levels(sample, plane.white)
    black, white = _range_in_use(sample, plane.white, is_8_bit, is_colour=pixels.ndim == 3)
    grain = measure_grain(pixels, black, white, plane.ignored)
    suspected = grain.typical * max(strength, 1)
    if suspected < _CLEAN or suspected * math.exp(-_ERRORS * grain.error) < _SURELY:
        if is_8_bit:
            return _NO_NOISE
        # With more than 8 bits, noise too faint for the meter shows once the contrast is stretched.
        faint = _by_statistics(pixels, plane)
        sigma = (faint.model_for(pixels) if isinstance(faint, ShotNoise) else faint).sigma
        return faint if sigma < _AGREEMENT * max(grain.noise.sigma, (white - black) / 255) else _NO_NOISE
    if pixels.ndim == 2 and (shot_noise := find_shot_noise(pixels, plane.ignored)):
        return shot_noise
    powers = grain.noise.power([0.1, 0.22, 0.45])
    if powers.max() < _NEARLY_WHITE * powers.min():
        exact = estimate_noise_model(pixels, plane.ignored)
        if not exact.spectrum and 1 / _AGREEMENT < exact.sigma / grain.noise.sigma < _AGREEMENT:
            return exact
    return grain.noise


def _has_256_levels(sample: np.ndarray, white: float) -> bool:
    """Whether the pixels are those of an 8-bit image, in whatever type they are kept."""
    levels = sample * (255 / white)
    return bool(np.abs(levels - np.rint(levels).clip(0, 255)).max() < 0.01)


def _range_in_use(sample: np.ndarray, white: float, is_8_bit: bool, is_colour: bool) -> tuple[float, float]:
    """Black and white as the meter should take them. An instrument may use a sliver of its range, or any range."""
    darkest, brightest = np.quantile(sample, [0.01, 0.99]).tolist()
    if is_8_bit and (is_colour or brightest - darkest > white / 4):
        return 0.0, white
    span = brightest - darkest or float(np.ptp(sample)) or white
    return darkest - span / 8, brightest + span / 8
