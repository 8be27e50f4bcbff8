"""The marks that a coarse sensor and JPEG leave in aligned faces, read from the degraded set alone."""

from dataclasses import dataclass

import numpy as np
import scipy

from bayeslens.engine.faces.resampling import (
    KERNELS,
    apply_separably,
    area_matrix,
    cell_centres,
    gaussian_blur,
    interpolation_matrix,
    with_channels,
)

# The nine lowest frequencies after the mean, and their steps in JPEG's standard luminance table.
_JPEG_ROWS, _JPEG_COLUMNS = (0, 1, 2, 1, 0, 0, 1, 2, 3), (1, 0, 0, 1, 2, 3, 2, 1, 0)
_JPEG_STEPS = np.array([11, 12, 14, 12, 10, 16, 14, 13, 14])
_MIN_CELLS = 6


@dataclass(frozen=True, eq=False)
class SensorAxis:
    """`centres` are the sensor's cells on a clean face; `reader` takes a degraded face to the cells' values."""

    centres: np.ndarray
    reader: np.ndarray

    @property
    def pitch(self) -> float:
        return float(self.centres[1] - self.centres[0])

    def enlarger(self, length: int) -> np.ndarray:
        return interpolation_matrix(len(self.centres), (np.arange(length) - self.centres[0]) / self.pitch)


@dataclass(frozen=True, eq=False)
class Sensor:
    """Where a camera samples the face. Its cells are the degraded pixels, unless those were enlarged."""

    rows: SensorAxis
    columns: SensorAxis

    def expose(self, planes: np.ndarray, aperture: float = 1.0) -> np.ndarray:
        """Clean planes to cells, each the mean over `aperture` times its own width."""
        if planes.shape[2:] == (len(self.rows.centres), len(self.columns.centres)):
            return planes
        rows, columns = (
            area_matrix(length, axis.centres, max(axis.pitch * aperture, 1))
            for axis, length in zip((self.rows, self.columns), planes.shape[2:], strict=True)
        )
        return apply_separably(planes, rows, columns)

    def read(self, degraded: np.ndarray) -> np.ndarray:
        if degraded.shape[2:] == (len(self.rows.centres), len(self.columns.centres)):
            return degraded
        return apply_separably(degraded, self.rows.reader, self.columns.reader)

    def enlarge(self, cells: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
        if cells.shape[2:] == tuple(size):
            return cells
        return apply_separably(cells, self.rows.enlarger(size[0]), self.columns.enlarger(size[1]))


def find_sensor(clean: np.ndarray, degraded: np.ndarray) -> Sensor:
    """The grid on which the degraded planes were sampled."""
    grey = with_channels(degraded, 1)[:, 0]
    grids = [] if jpeg_quality(degraded) else [_find_grid(grey.swapaxes(1, 2)), _find_grid(grey)]
    found = [grid for grid in grids if grid]
    if len(found) < 2 or not 0.75 < found[0].pitch / found[1].pitch < 1.33:
        found = [
            SensorAxis(np.arange(side, dtype=float), np.eye(side, dtype=np.float32))
            for side in grey.shape[1:]
        ]
    axes = [
        SensorAxis((axis.centres + 0.5) * length / side - 0.5, axis.reader)
        for axis, length, side in zip(found, clean.shape[2:], grey.shape[1:], strict=True)
    ]
    return _registered(Sensor(*axes), clean, degraded)


def jpeg_quality(planes: np.ndarray) -> int:
    """The quality at whose steps the 8×8 blocks' cosine coefficients cluster, or 0 if there is none."""
    grey = with_channels(planes[:: max(len(planes) // 24, 1)], 1)[:, 0]
    rows, columns = grey.shape[1] // 8, grey.shape[2] // 8
    blocks = grey[:, : 8 * rows, : 8 * columns].reshape(len(grey), rows, 8, columns, 8).swapaxes(2, 3)
    if blocks.size == 0:
        return 0
    coefficients = scipy.fft.dctn(blocks.reshape(-1, 8, 8), axes=(1, 2), norm="ortho")[
        :, _JPEG_ROWS, _JPEG_COLUMNS
    ]
    scores = np.zeros(97)
    for quality in range(1, len(scores)):
        scale = 5000 // quality if quality < 50 else 200 - 2 * quality
        multiples = coefficients / np.clip((_JPEG_STEPS * scale + 50) // 100, 1, 255).astype(np.float32)
        multiples = multiples[np.abs(multiples) > 0.5]
        scores[quality] = np.cos(2 * np.pi * multiples).sum() / (len(multiples) + 30)
    # A table also fits where its steps divide the true ones, so the coarsest good one is right.
    return int(np.argmax(scores > scores.max() - 0.01)) if scores.max() > 0.4 else 0


def _layouts(length: int, count: int) -> list[np.ndarray]:
    """Where resizing programs put `count` samples on an axis."""
    layouts = [cell_centres(length, count), np.linspace(0, length - 1, count)]
    factor = round(length / count)
    if abs(factor * count - length) < factor:
        layouts += [np.arange(count) * factor + (factor - 1) / 2, np.arange(count, dtype=float) * factor]
    return layouts


def _find_grid(lines: np.ndarray) -> SensorAxis | None:
    """Lines that were enlarged from m samples span m dimensions, so their spectrum drops off a step at m."""
    length = lines.shape[-1]
    flat = lines.reshape(-1, length).astype(float)
    moments = flat.T @ flat / len(flat)
    drops = -np.diff(np.log(np.linalg.eigvalsh(moments)[::-1].clip(0) + 0.02))
    steps = (drops - 1.5 * scipy.ndimage.median_filter(drops, 7))[: int(0.8 * length)]
    steps[: _MIN_CELLS - 1] = 0
    count = int(np.argmax(steps)) + 1
    if steps.max() < 0.8:
        return None

    def missed(enlarger: np.ndarray) -> float:
        basis = np.linalg.qr(enlarger.astype(float))[0]
        return float(np.trace(moments) - np.sum(basis * (moments @ basis)))

    candidates = [
        (
            centres,
            interpolation_matrix(count, (np.arange(length) - centres[0]) / (centres[1] - centres[0]), kernel),
        )
        for centres in _layouts(length, count)
        for kernel in KERNELS
    ]
    centres, enlarger = min(candidates, key=lambda candidate: missed(candidate[1]))
    return SensorAxis(centres, np.linalg.pinv(enlarger))


def _registered(sensor: Sensor, clean: np.ndarray, degraded: np.ndarray) -> Sensor:
    """Move the cells to another common layout, if the two mean faces then agree clearly better."""
    if sensor.rows.pitch < 1.2:
        return sensor
    clean_mean, degraded_mean = (
        with_channels(planes.mean(axis=0, keepdims=True), 1) for planes in (clean, degraded)
    )

    def detail(cells: np.ndarray) -> np.ndarray:
        fine = (cells - gaussian_blur(cells, 1.0)).ravel()
        return fine / (np.linalg.norm(fine) + 1e-9)

    def mismatch(other: Sensor) -> float:
        return 1 - float(detail(other.expose(clean_mean)) @ detail(sensor.read(degraded_mean))) ** 2

    rows, columns = (
        [SensorAxis(centres, axis.reader) for centres in _layouts(length, len(axis.centres))]
        for axis, length in zip((sensor.rows, sensor.columns), clean.shape[2:], strict=True)
    )
    best = min(map(Sensor, rows, columns), key=mismatch)
    return best if mismatch(best) < 0.7 * mismatch(sensor) else sensor
