"""Undoing only a camera's blur, coarse pixels, noise and JPEG, whatever room its photos come from.

The clean faces are first put into the light of the degraded ones, so that no difference of exposure, skin or
backdrop is left to be taken for a fault. Lengths are pixels of a face of the default size. The constants were
set by trial with the London faces as the clean set, against degraded BioID and IMM faces.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from bayeslens.engine.faces.alignment import DEFAULT_SIZE
from bayeslens.engine.faces.camera.fitting import fit_camera
from bayeslens.engine.faces.camera.model import perturbed
from bayeslens.engine.faces.camera.simulation import Camera
from bayeslens.engine.faces.examples import Examples
from bayeslens.engine.faces.inverse.inverse import Inverse, train_inverse
from bayeslens.engine.faces.resampling import conformed, gaussian_blur, with_channels
from bayeslens.engine.jobs import stage

_LIGHT_BLUR = 8  # Wide enough to hold light and skin tone, but no feature of the face that lends them.
_DARK_LEVEL = 4  # Added before dividing one light by another, so that black hair gives no wild ratio.
_FEWEST_RELIT = 96
# Sound cameras differ in sharpness by about this σ, so only the blur beyond it is a fault.
_SOUND_BLUR = 0.6
# Nor is this much softening, which aligning any photo causes.
_SOUND_SOFTENING = 0.3
# The fine texture of a sound photo can pass for noise of about this σ in levels.
_SOUND_GRAIN = 3.5


@dataclass(frozen=True, eq=False)
class DetailModel:
    """`camera` has no tone curve. Without an `inverse` it showed no fault, and faces come back as they are."""

    camera: Camera
    shape: tuple[int, ...]
    inverse: Inverse | None = None
    strength: float = 1.0  # The share of the inverse's change that is made.

    @classmethod
    def fit(cls, faces: np.ndarray, clean: Examples, degraded: Examples) -> "DetailModel":
        """`faces` are the clean ones, `relit`."""
        with stage(0, 0.3, "Learning the camera's blur and noise"):
            found = fit_camera(faces, degraded.planes, (degraded.people, clean.people), with_tone=False)
        sound_blur = min(found.blur, _SOUND_BLUR * _scale(faces))
        # Other people in another room always leave a misfit, so here it is no reason to distrust the blur.
        camera = replace(found, blur=math.sqrt(found.blur**2 - sound_blur**2), misfit=0.0)
        if camera.softening < _SOUND_SOFTENING and not replace(camera, softening=0, photo_pitch=0).faults():
            return cls(replace(camera, softening=0, photo_pitch=0), clean.planes.shape[1:])

        def simulate(planes: np.ndarray, random: np.random.Generator) -> np.ndarray:
            return camera.sensor.enlarge(perturbed(camera, random).capture(planes, random), faces.shape[2:])

        with stage(0.3, 1, "Learning to undo them"):
            inverse = train_inverse(gaussian_blur(faces, sound_blur), simulate)
        return cls(camera, clean.planes.shape[1:], inverse, _strength(camera, faces))

    def predict(self, planes: np.ndarray) -> np.ndarray:
        if self.inverse is None:
            return conformed(planes, self.shape)
        return self.from_cells(self.camera.sensor.read(planes))

    def from_cells(self, cells: np.ndarray) -> np.ndarray:
        assert self.inverse
        rough = self.camera.sensor.enlarge(cells, self.shape[1:])
        change = self.inverse.refine(rough)
        rough = with_channels(rough, change.shape[1])
        change -= rough
        # Whatever the networks make of a face, its broad brightness and colour stay its own.
        change -= gaussian_blur(change, _LIGHT_BLUR * _scale(rough))
        return with_channels(rough + np.float32(self.strength) * change, self.shape[0])


def relit(clean: np.ndarray, degraded: np.ndarray) -> np.ndarray:
    """Clean faces, each with the broad brightness and colour of a degraded one. All are N×C×H×W.

    They are grey unless both sets have colour.
    """
    channels, count = min(clean.shape[1], degraded.shape[1]), max(len(clean), _FEWEST_RELIT)
    lenders = np.resize(np.random.default_rng(0).permutation(len(degraded)), count)
    faces = with_channels(clean, channels)[np.arange(count) % len(clean)]
    lights = conformed(degraded[lenders], faces.shape[1:])
    own, lent = (
        gaussian_blur(planes.clip(0, 255), _LIGHT_BLUR * _scale(clean)) + _DARK_LEVEL
        for planes in (faces, lights)
    )
    return ((faces + _DARK_LEVEL) * (lent / own) - _DARK_LEVEL).clip(0, 255)


def _strength(camera: Camera, faces: np.ndarray) -> float:
    """Where noise is the main fault, only its share beside a photo's own texture is taken off."""
    power = float(np.mean(camera.noise_at(faces.mean(axis=(2, 3))) ** 2))
    if not power or camera.blur or camera.sensor.rows.pitch > 1:
        return 1.0
    return power / (power + _SOUND_GRAIN**2)


def _scale(planes: np.ndarray) -> float:
    return planes.shape[2] / DEFAULT_SIZE[0]
