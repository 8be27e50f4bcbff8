"""A model of a bad camera: blur, sensor, shading, grain, tone curve, noise, specks, JPEG, and a last resampling."""

import math
from dataclasses import dataclass

import numpy as np
import scipy

from bayeslens.engine.faces.camera.sensor import Sensor
from bayeslens.engine.faces.datasets.degradations import through_jpeg
from bayeslens.engine.faces.resampling import (
    apply_separably,
    area_matrix,
    gaussian_blur,
    interpolation_matrix,
    resize,
    with_channels,
)

_PLACINGS = 3
TONE_STEPS = 8  # Entries of a tone table to one level.
TONE_LEVELS = (np.arange(256 * TONE_STEPS, dtype=np.float32) / TONE_STEPS).clip(0, 255)


@dataclass(frozen=True, eq=False)
class Camera:
    """Levels run from 0 to 255 and lengths are pixels of a clean face. A field at its default does nothing."""

    sensor: Sensor
    channels: int
    limits: tuple[float, float] = (0.0, 255.0)
    rounds: bool = False
    # To the real faces' texture, for each statistic: about 1 or less if the model is right.
    misfit: float = 0.0

    blur: float = 0.0  # The standard deviation along the longer axis.
    blur_shape: str = "gaussian"  # Or "disc", or "motion".
    blur_ratio: float = 1.0
    blur_angle: float = 0.0
    aperture: float = 1.0
    shade_across: float = 0.0  # How much brighter the right edge is than the middle.
    shade_down: float = 0.0
    vignette: float = 0.0
    grain: float = 0.0  # Noise before the tone curve.

    # The tone curve is `table` where there is one; else offset + gain × level^gamma, inverted if `negative`.
    table: np.ndarray | None = None
    exposure: float = 1.0
    gamma: float = 1.0
    gain: float = 1.0
    red_gain: float = 1.0
    blue_gain: float = 1.0
    offset: float = 0.0
    negative: bool = False

    dark_noise: float = 0.0
    middle_noise: float = 0.0
    bright_noise: float = 0.0
    specks: float = 0.0  # The share of pixels that come out black or white.
    jpeg_quality: float = 0

    # Aligning a face blurs the noise and the edges of its photo, whose own grid then lies anywhere.
    softening: float = 0.0
    photo_pitch: float = 0.0  # The width of the photo's pixels, on which all from grain to JPEG then act.

    @property
    def changes_tone(self) -> bool:
        return bool(self._tone_words())

    @property
    def shades(self) -> bool:
        return bool(self.shade_across or self.shade_down or self.vignette)

    def capture(self, planes: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Clean N×C×H×W planes to the values of the sensor's cells."""
        return self.develop(self.focus(planes), random)

    def simulate(self, clean: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
        """Clean planes as this camera's files would show them, at the degraded faces' `size`."""
        cells = self.capture(clean, np.random.default_rng(0))
        if cells.shape[2:] == tuple(size):
            return cells
        return resize(self.sensor.enlarge(cells, clean.shape[2:]), size)

    def focus(self, planes: np.ndarray) -> np.ndarray:
        """The light that reaches each cell."""
        planes = with_channels(planes, self.channels)
        if self.blur_shape == "gaussian" and self.blur_ratio == 1:
            planes = gaussian_blur(planes, self.blur)
        elif self.blur:
            planes = _convolve(planes, self.blur_kernel())
        light = self.sensor.expose(planes, self.aperture)
        return light * self.shading(light.shape[2:]) if self.shades else light

    def shading(self, size: tuple[int, ...]) -> np.ndarray:
        down, across = np.meshgrid(
            *(np.linspace(-1, 1, side, dtype=np.float32) for side in size), indexing="ij"
        )
        slope = np.maximum(1 + self.shade_across * across + self.shade_down * down, 0.05)
        return slope * np.exp(-self.vignette * (across**2 + down**2))

    def develop(self, light: np.ndarray, random: np.random.Generator) -> np.ndarray:
        if self.photo_pitch:
            cells = np.empty_like(light)
            for group, own in enumerate(random.spawn(min(_PLACINGS, len(light)))):
                there, back = self._photo_grid(light.shape[2:], own)
                photo = self._record(apply_separably(light[group::_PLACINGS], *there), own)
                cells[group::_PLACINGS] = apply_separably(photo, *back).clip(*self.limits)
        else:
            cells = self._record(light, random)
        cells = gaussian_blur(cells, self.softening)
        return np.rint(cells) if self.rounds else cells

    def _record(self, light: np.ndarray, random: np.random.Generator) -> np.ndarray:
        grain, noise, specks = random.spawn(3)  # Each keeps its numbers whichever others are on.
        if self.grain:
            light = light + np.float32(self.grain) * grain.standard_normal(light.shape, np.float32)
        tone = self.tone_curve()
        entries = np.clip(light * TONE_STEPS + 0.5, 0, len(TONE_LEVELS) - 1).astype(np.intp)
        entries += len(TONE_LEVELS) * np.arange(self.channels)[:, None, None]
        cells = tone.take(entries)
        if self.dark_noise or self.middle_noise or self.bright_noise:
            cells += self.noise_at(tone).take(entries) * noise.standard_normal(light.shape, np.float32)
        if self.specks:
            chance = specks.random(light.shape, np.float32)
            cells[chance < self.specks / 2], cells[chance > 1 - self.specks / 2] = 0, 255
        np.clip(cells, *self.limits, out=cells)
        return through_jpeg(cells, self.jpeg_quality) if self.jpeg_quality else cells

    def tone_curve(self) -> np.ndarray:
        """The output for each of `TONE_LEVELS`, one row a channel."""
        if self.table is not None:
            curve = self.table.take(
                np.rint(TONE_LEVELS * self.exposure * TONE_STEPS).astype(int), axis=1, mode="clip"
            )
        else:
            gains = self.gain * np.array([self.red_gain, 1, self.blue_gain] if self.channels == 3 else [1])
            curve = self.offset + 255 * gains[:, None] * (TONE_LEVELS / 255) ** self.gamma
            curve = 255 - curve if self.negative else curve
        return np.clip(curve, *self.limits).astype(np.float32)

    def noise_at(self, levels: np.ndarray) -> np.ndarray:
        """The standard deviation of the noise on these output levels."""
        variances = np.square([self.dark_noise, self.middle_noise, self.bright_noise])
        return np.sqrt(np.interp(levels, (0, 96, 255), variances)).astype(np.float32)

    def blur_kernel(self) -> np.ndarray:
        radius = math.ceil(3.5 * self.blur) + 1
        down, across = np.mgrid[-radius : radius + 1, -radius : radius + 1]
        turned = (across + 1j * down) * np.exp(-1j * self.blur_angle)
        if self.blur_shape == "motion":
            half_length = math.sqrt(3) * self.blur
            weights = (half_length + 0.5 - np.abs(turned.real)).clip(0, 1) * (1 - np.abs(turned.imag)).clip(
                0, 1
            )
        else:
            distance = np.hypot(turned.real, turned.imag / self.blur_ratio)
            disc = (2 * self.blur + 0.5 - distance).clip(0, 1)
            weights = (
                disc if self.blur_shape == "disc" else np.exp(-0.5 * (distance / max(self.blur, 0.1)) ** 2)
            )
        return (weights / weights.sum()).astype(np.float32)

    def faults(self) -> list[str]:
        """What the camera does, in words. Empty if it does nothing."""
        cells = len(self.sensor.rows.centres), len(self.sensor.columns.centres)
        kind = {"gaussian": "blur", "disc": "defocus", "motion": "motion blur"}[self.blur_shape]
        noise = self.noise_at(self.tone_curve()[:, 20 * TONE_STEPS : 180 * TONE_STEPS])
        found = [
            (self.blur, f"{kind} of σ {self.blur:.1f} px"),
            (self.sensor.rows.pitch > 1, f"a resolution of {cells[0]}×{cells[1]}"),
            (self.shades, "uneven brightness"),
            (self.grain, f"grain of σ {self.grain:.1f}"),
            (self.changes_tone, self._tone_words()),
            (noise.any(), f"noise of σ {noise.min():.1f} to {noise.max():.1f}"),
            (self.specks, f"specks on {self.specks:.1%} of the pixels"),
            (self.jpeg_quality, f"JPEG at quality {self.jpeg_quality:.0f}"),
            (self.photo_pitch, f"the photo's own pixels, each {self.photo_pitch:.1f} px wide"),
            (self.softening, f"a further softness of σ {self.softening:.1f} px"),
        ]
        return [words for present, words in found if present]

    def _photo_grid(self, size: tuple[int, ...], random: np.random.Generator) -> tuple[list, list]:
        """The matrices to a photo's grid, placed and scaled a little at random, and those back."""
        pitch = self.photo_pitch * random.uniform(0.93, 1.07)
        there, back = [], []
        for side in size:
            first = -pitch * random.uniform(0, 8 if self.jpeg_quality else 1)
            centres = np.arange(first, side + pitch, pitch)
            there.append(
                area_matrix(side, centres, pitch) if pitch > 1 else interpolation_matrix(side, centres)
            )
            places = (np.arange(side) - first) / pitch
            back.append(interpolation_matrix(len(centres), places, stretch=max(1 / pitch, 1)))
        return there, back

    def threshold_level(self) -> float | None:
        """Where the tone table makes most of its range within a few levels, if it does."""
        curve, span = self.tone_curve()[0], 12 * TONE_STEPS
        if self.table is None or np.abs(curve[span:] - curve[:-span]).max() <= 0.7 * np.ptp(curve):
            return None
        return float(TONE_LEVELS[np.argmax(np.abs(curve - curve[0]) > np.ptp(curve) / 2)])

    def _tone_words(self) -> str:
        if (level := self.threshold_level()) is not None:
            return f"a threshold near level {level:.0f}"
        if self.table is not None:
            return "a falling tone curve" if self.negative else "a rising tone curve"
        parts = [
            (self.negative, "inversion"),
            (self.gamma != 1, f"gamma {self.gamma:.2f}"),
            (self.gain != 1, f"gain {self.gain:.2f}"),
            (self.offset, f"offset {self.offset:+.0f}"),
            (self.red_gain != 1, "a colour cast"),
        ]
        return ", ".join(words for present, words in parts if present)


def _convolve(planes: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    radius, (height, width) = len(kernel) // 2, planes.shape[2:]
    padded = np.pad(planes, ((0, 0), (0, 0), (radius, radius), (radius, radius)), "symmetric")
    size = [scipy.fft.next_fast_len(side, real=True) for side in padded.shape[2:]]
    blurred = scipy.fft.irfft2(scipy.fft.rfft2(padded, size) * scipy.fft.rfft2(kernel, size), size)
    return blurred[..., 2 * radius : 2 * radius + height, 2 * radius : 2 * radius + width]
