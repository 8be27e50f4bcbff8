"""Finding out what is wrong with an image: its defects, and the kind and level of its noise."""

import math
from dataclasses import dataclass, replace

import numpy as np

from bayeslens.engine.denoising.defects import repair
from bayeslens.engine.denoising.learned.meter import DARK, SMALLEST_SIDE, measure_grain
from bayeslens.engine.denoising.noise import NoiseModel, ShotNoise, estimate_noise_model
from bayeslens.engine.denoising.noise.drawings import noise_of_drawing
from bayeslens.engine.denoising.noise.model import Grain, thinned
from bayeslens.engine.denoising.noise.shot_estimate import find_shot_noise
from bayeslens.engine.denoising.plan import Noise, NoisyPlane, gaussian_model

_NO_NOISE = NoiseModel.white(0.0)
# Noise whose amplitude at 0.1 cycles per pixel is under this share of white is part of a clean photo.
_CLEAN = 3 / 255
# Nor is it believed unless a reading this many errors lower still reaches the second share. The three lie between
# what the meter reads on clean, textured photos and on the least noisy of 50 high-ISO ones.
_ERRORS, _BELIEVED = 3, 1.65 / 255
# Shot noise must reach the first share at this quantile of the brightness. Of 160 clean photos, none has it otherwise.
_BRIGHTEST = 0.998
# As its error grows from the first of these to the second, the meter is in doubt. On the 50 high-ISO photos the
# error is under 0.3.
_UNSURE = (0.35, 0.55)
# What it doubts on one surface is texture, and counts less. What reaches from shadows to highlights is grain that
# printing or JPEG has left in patches, and counts more. These are the span of tones, the factor at each end,
# and its limit. They were chosen on one old print, and on the 4 of 276 clean pictures that get this far.
_TONES, _IN_DOUBT, _MOST_TRUST = (0.35, 0.6), (0.6, 1.7), 1.35
# That doubt fades over this span of the lowest likely reading, which clean grass and gravel stay under.
_BARELY_BELIEVED = (2.3 / 255, 3.5 / 255)
# A camera smooths weak noise where the meter reads best, in the plain areas. This much is added in quadrature,
# which was chosen along with `AFTER_NETWORK`.
_HIDDEN_BY_CAMERA = 7 / 255
# What the network leaves grows little with the noise, so the passes after it add this much more.
_LEFT_BY_NETWORK = 24 / 255
# The estimate from flat blocks is the more exact, and is taken where it is within this factor of the meter's,
# wherever the noise has this share of its highest amplitude.
_AGREEMENT, _AUDIBLE = 1.55, 0.25
# Flat blocks read correlated noise this much too low, and a network would take the excess for faint spots.
_FLATTEST_BLOCKS_BIAS = 1.08
# Shot noise with this correlation and this many photons is Gaussian, and better served by a model of its spectrum.
_COARSE_SHOT_NOISE, _MANY_PHOTONS = 0.25, 20


@dataclass(frozen=True)
class Diagnosis:
    #: The image without its defects.
    pixels: np.ndarray
    noise: Noise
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
    if plane.noise is None and learned and min(pixels.shape[:2]) >= SMALLEST_SIDE:
        found = Diagnosis(pixels, _by_meter(pixels, plane, strength), notes)
    else:
        found = Diagnosis(pixels, plane.noise or _by_statistics(pixels, plane), notes)
    return Diagnosis(plane.pixels, _NO_NOISE) if found.is_clean else found


def _by_statistics(pixels: np.ndarray, plane: NoisyPlane) -> Noise:
    shot_noise = _shot_noise(pixels, plane) if pixels.ndim == 2 else None
    return shot_noise or estimate_noise_model(pixels, plane.ignored)


def _shot_noise(pixels: np.ndarray, plane: NoisyPlane) -> ShotNoise | None:
    noise = find_shot_noise(pixels, plane.ignored)
    if noise is None or max(noise.correlation) < _COARSE_SHOT_NOISE:
        return noise
    photons = (noise.level(np.median(thinned(pixels))) / noise.gain) ** 2
    return noise if photons < _MANY_PHOTONS else None


def _by_meter(pixels: np.ndarray, plane: NoisyPlane, strength: float) -> Noise:
    sample, is_colour = thinned(pixels).astype(float), pixels.ndim == 3
    if plane.ignored is not None:
        sample = sample[~thinned(plane.ignored)]
    if not sample.size:
        return _NO_NOISE
    is_8_bit = _has_256_levels(sample, plane.white)
    black, white = _range_in_use(sample, plane.white, is_8_bit, is_colour)
    reading = measure_grain(pixels, black, white, plane.ignored)
    may_be_counted = not is_colour or np.median(sample) < black + DARK * (white - black)
    readiness, shot_noise = max(strength, 1), _shot_noise(pixels, plane) if may_be_counted else None
    suspected = reading.typical * readiness
    certain = suspected * math.exp(-_ERRORS * reading.error)
    if suspected < _CLEAN or certain < _BELIEVED:
        # The meter tells of a typical cell, which in a micrograph is dark ground. The noise is where the light is.
        brightest = np.quantile(sample, _BRIGHTEST)
        if shot_noise and shot_noise.level(brightest) * readiness > _CLEAN * (white - black):
            return shot_noise
        if is_8_bit:
            return _NO_NOISE
        # With more than 8 bits, noise too faint for the meter shows once the contrast is stretched.
        faint = shot_noise or estimate_noise_model(pixels, plane.ignored)
        most = _AGREEMENT * max(reading.noise.sigma, (white - black) / 255)
        return faint if gaussian_model(faint, pixels).sigma < most else _NO_NOISE
    if shot_noise:
        return shot_noise
    doubt = np.interp(reading.error, _UNSURE, (0, 1)) * np.interp(certain, _BARELY_BELIEVED, (1, 0))
    trust = min(1 + float(doubt * (np.interp(reading.tones, _TONES, _IN_DOUBT) - 1)), _MOST_TRUST)
    if not reading.noise.is_smoothed:
        gaussian = estimate_noise_model(pixels, plane.ignored)
        if _agree(gaussian, reading.noise) and (trust == 1 or _grow_alike(gaussian, reading.noise)):
            return gaussian.scaled(trust * (1 if gaussian.is_flat else _FLATTEST_BLOCKS_BIAS))
    hidden = _HIDDEN_BY_CAMERA if is_8_bit and is_colour and reading.noise.is_smoothed else 0
    level = math.hypot(reading.typical, hidden)
    grain = reading.noise.scaled(trust * level / reading.typical)
    assert isinstance(grain, Grain)
    return replace(grain, understated=math.hypot(level, min(trust, 1) ** 2 * _LEFT_BY_NETWORK) / level)


def _agree(estimate: NoiseModel, reading: NoiseModel) -> bool:
    """Whether the middle frequencies are about as strong in both, in each channel that has much noise."""
    estimated, read = (
        each.sigma / reading.sigma * np.sqrt(each.power([0.1, 0.22])) for each in (estimate, reading)
    )
    ratios = (estimated / read)[read > _AUDIBLE * read.max()]
    return bool(np.all((ratios > 1 / _AGREEMENT) & (ratios < _AGREEMENT)))


def _grow_alike(estimate: NoiseModel, reading: NoiseModel) -> bool:
    """Whether the estimate keeps up at every brightness. Flat blocks miss grain that JPEG has left in patches."""
    return bool(np.all(_AGREEMENT * estimate.gain(reading.brightness) > reading.gains))


def _has_256_levels(sample: np.ndarray, white: float) -> bool:
    """Whether the pixels are those of an 8-bit image, in whatever type they are kept."""
    levels = sample * (255 / white)
    return bool(np.ptp(levels) > 0.5 and np.abs(levels - np.rint(levels).clip(0, 255)).max() < 0.01)


def _range_in_use(sample: np.ndarray, white: float, is_8_bit: bool, is_colour: bool) -> tuple[float, float]:
    """Black and white as the meter should take them. An instrument may use a sliver of its range, or any range."""
    darkest, brightest = np.quantile(sample, [0.01, 0.99]).tolist()
    if is_8_bit and (is_colour or brightest - darkest > white / 4):
        return 0.0, white
    span = brightest - darkest or float(np.ptp(sample)) or white
    return darkest - span / 8, brightest + span / 8
