"""Where to start looking for the faults that a round blur and plain noise do not explain.

Each start only has to be near enough for least squares to finish. `search.py` says where the constants came from.
"""

from typing import Any

import numpy as np

from bayeslens.engine.faces.camera.search import NOISES, changed
from bayeslens.engine.faces.camera.simulation import Camera

Fields = dict[str, Any]

NO_NOISE: Fields = dict.fromkeys(NOISES, 0.0)
NO_BLUR: Fields = {"blur": 0.0, "blur_shape": "gaussian", "blur_ratio": 1.0, "blur_angle": 0.0}

_SLIGHT_BLUR, _SLIGHT_NOISE = 0.3, 0.3  # Next to nothing, but not 0, which would not be tuned.
_LEAST_BLUR_SO_FAR = 0.5
_ANGLES = np.arange(8) * np.pi / 8
# Sizes, as multiples of the blur found so far.
_OVAL_SIZE, _OVAL_RATIO = 1.4, 0.5
_DISC_SIZES = (0.9, 1.1, 1.3, 1.6)
_MOTION_SIZES = (1.8, 3.5)
_MOTION_SIZES_OF_AN_OVAL, _THIN_OVAL_RATIO = (0.6, 0.7, 0.8, 0.9), 0.6
_COARSE_PITCHES, _LEAST_COARSE_PITCH = (1.8, 2.2, 2.6, 3.1), 1.2

_SOFTENINGS, _USUAL_SOFTENING = (0.45, 0.7), 0.5
_NOISE_BEFORE_SOFTENING = 1.6  # As a multiple of the noise that is seen after it.
_JPEG_PITCHES, _JPEG_QUALITIES, _JPEG_SOFTENING = (0.45, 0.7, 1), (7, 15, 35, 70), 0.3
_THRESHOLD_PITCHES, _THRESHOLD_SOFTENING, _THRESHOLD_GRAIN = (0.6, 0.9, 1.4), 0.35, 1.5
_GRAINS = (3, 8, 20)
_COARSE_SENSOR_PITCH, _POINT_SAMPLING_BLURS = 1.2, (_SLIGHT_BLUR, 1)


def rarer_faults(camera: Camera) -> list[list[Camera]]:
    """For each fault that the camera lacks, some cameras to start from."""
    blur = max(camera.blur, _LEAST_BLUR_SO_FAR)
    faults = _blur_shapes(camera, blur)
    if not camera.softening:
        louder = {name: _NOISE_BEFORE_SOFTENING * getattr(camera, name) for name in NOISES}
        softened = [{"softening": softening} | louder for softening in _SOFTENINGS]
        faults.append([*softened, {"softening": _USUAL_SOFTENING, "blur": _SLIGHT_BLUR}])
    if not (camera.photo_pitch or camera.jpeg_quality or camera.sensor.rows.pitch > 1):
        faults += _photo_grids(camera, blur)
    if not camera.grain and camera.table is not None:
        quiet = {name: min(getattr(camera, name), _SLIGHT_NOISE) for name in NOISES}
        faults.append([{"grain": grain} | quiet for grain in _GRAINS])
    if camera.sensor.rows.pitch > _COARSE_SENSOR_PITCH and camera.aperture == 1:
        faults.append([{"aperture": 0.0, "blur": size} for size in _POINT_SAMPLING_BLURS])
    return [[changed(camera, fields) for fields in starts] for starts in faults]


def _blur_shapes(camera: Camera, blur: float) -> list[list[Fields]]:
    if camera.blur_shape == "gaussian" and camera.blur_ratio == 1:
        oval = {"blur": _OVAL_SIZE * blur, "blur_ratio": _OVAL_RATIO}
        return [
            [oval | {"blur_angle": angle} for angle in _ANGLES[::2]],
            [{"blur": size * blur, "blur_shape": "disc"} for size in _DISC_SIZES],
            [
                {"blur": size * blur, "blur_shape": "motion", "blur_angle": angle}
                for size in _MOTION_SIZES
                for angle in _ANGLES
            ],
        ]
    if camera.blur_ratio < _THIN_OVAL_RATIO:
        line: Fields = {"blur_shape": "motion", "blur_ratio": 1.0}
        return [[line | {"blur": size * blur} for size in _MOTION_SIZES_OF_AN_OVAL]]
    return []


def _photo_grids(camera: Camera, blur: float) -> list[list[Fields]]:
    """Faults that struck the photo before it was aligned: coarse pixels, JPEG and a threshold."""
    sharp = NO_BLUR | {"blur": _SLIGHT_BLUR}
    faults = [
        [
            sharp | {"photo_pitch": max(size * blur, _LEAST_COARSE_PITCH), "softening": _USUAL_SOFTENING}
            for size in _COARSE_PITCHES
        ],
        [
            sharp | {"photo_pitch": pitch, "jpeg_quality": quality, "softening": _JPEG_SOFTENING}
            for pitch in _JPEG_PITCHES
            for quality in _JPEG_QUALITIES
        ],
    ]
    if camera.table is not None and camera.threshold_level() is not None:
        low, high = camera.table.min(), camera.table.max()
        step = np.where(camera.table > (low + high) / 2, high, low)
        hard = (
            sharp | NO_NOISE | {"table": step, "grain": _THRESHOLD_GRAIN, "softening": _THRESHOLD_SOFTENING}
        )
        faults.append([hard | {"photo_pitch": pitch} for pitch in _THRESHOLD_PITCHES])
    return faults
