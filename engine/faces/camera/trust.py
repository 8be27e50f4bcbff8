"""How much of a learned camera may be undone without changing the person, or the light that they were in.

Another room, another lamp or darker skin can pass for a tone curve. A true curve explains the whole difference
between the two sets, backdrop and hair included; those do not. The bounds were set between what London, IMM and
BioID faces give within one room and across rooms. Each doubt completes "…, because".
"""

from dataclasses import replace

import numpy as np

from bayeslens.engine.faces.alignment import DEFAULT_SIZE
from bayeslens.engine.faces.camera.evidence import correlation, feature_likeness, sample, surprise
from bayeslens.engine.faces.camera.model import CameraModel
from bayeslens.engine.faces.camera.simulation import Camera
from bayeslens.engine.faces.examples import Examples
from bayeslens.engine.faces.resampling import conformed, gaussian_blur, with_channels
from bayeslens.engine.faces.restorer import Verdict

_SMOOTHING = (
    2  # σ in pixels of the default size. It takes off the noise, which would hide a difference of light.
)
# Within one room the surprise was at most 2.1 and the likeness at least 0.91; across rooms, 4.5 and 0.70.
_MOST_SURPRISE, _LEAST_LIKENESS = 3.5, 0.75
_CLOSE_LIKENESS = 0.93  # Enough by itself, since among very many people any small difference is a surprise.
# The factor by which a tone curve must cut the surprise. True ones gave 14 to 150, and darker skin up to 13, so
# a small factor counts only if the curve also cuts the surprise of the backdrop, which skin leaves alone.
_EXPLAINED, _EXPLAINED_WITHOUT_BACKDROP, _BACKDROP_EXPLAINED = 4, 40, 2
_LEAST_FEATURE_LIKENESS = 0.3  # Photos from other rooms gave 0.49 or more.
_OTHER_ROOM = "the two sets differ in their room, light or people as well as in their camera"


class Doubts:
    """The reasons, if any, not to undo all of a learned camera, or even its blur and noise."""

    def __init__(self, camera: Camera, clean: Examples, degraded: Examples) -> None:
        self._camera, self._clean, self._degraded = camera, sample(clean), sample(degraded)
        self._real = _smoothed(self._degraded, camera.sensor.read(self._degraded.planes))
        self._simulated = _smoothed(self._clean, camera.capture(self._clean.planes, np.random.default_rng(0)))
        self._surprise = surprise(self._real, self._simulated)
        # No room or skin gives a black-and-white picture, or a negative.
        self._beyond_any_room = camera.threshold_level() is not None or (
            camera.negative and not _looks_like_photos(self._clean, self._degraded)
        )

    def about_room(self) -> str | None:
        """This one is known before any inverse has been trained."""
        likeness = correlation(self._real.planes.mean(axis=0), self._simulated.planes.mean(axis=0))
        same_room = likeness > (_LEAST_LIKENESS if self._surprise < _MOST_SURPRISE else _CLOSE_LIKENESS)
        return None if same_room or self._beyond_any_room else _OTHER_ROOM

    def about_tone(self, model: CameraModel, verdict: Verdict) -> str | None:
        """Why the tone curve and the shading should not be undone, though the rooms are alike."""
        camera, real, clean = self._camera, self._real, self._clean
        failed = None if verdict.passed else "the learned camera does not explain them well"
        if self._beyond_any_room:
            return failed
        if model.keeps_tone:
            return _OTHER_ROOM
        if failed or not (camera.changes_tone or (camera.shades and model.light is None)):
            return failed
        untoned = _smoothed(clean, camera.sensor.expose(with_channels(clean.planes, camera.channels)))
        before, after = (surprise(_backdrop(real), _backdrop(faces)) for faces in (untoned, self._simulated))
        needed = _EXPLAINED if before > _BACKDROP_EXPLAINED * max(after, 1) else _EXPLAINED_WITHOUT_BACKDROP
        if surprise(real, untoned) < needed * max(self._surprise, 1):
            return (
                "the sets' difference in brightness may be that of other people, and not the camera's doing"
            )
        return None

    def about_detail(self) -> str | None:
        """Why not even blur and noise should be undone."""
        if self._camera.threshold_level() is not None:
            return (
                "they are only black and white, and these clean faces do not tell what grey lay behind that"
            )
        if not _looks_like_photos(self._clean, self._degraded):
            return "they do not look like photos of upright faces from any camera that the program can learn"
        return None


def _looks_like_photos(clean: Examples, degraded: Examples) -> bool:
    means = (faces.planes.mean(axis=0, keepdims=True) for faces in (clean, degraded))
    return (
        feature_likeness(*(conformed(mean, (1, *DEFAULT_SIZE))[0] for mean in means))
        > _LEAST_FEATURE_LIKENESS
    )


def _backdrop(faces: Examples) -> Examples:
    """The edges of the crops beside the jaw."""
    height, width = faces.planes.shape[2:]
    beside_jaw, edge = faces.planes[:, :, 7 * height // 10 : 9 * height // 10 + 1], max(width // 12, 1)
    return replace(faces, planes=np.concatenate([beside_jaw[..., :edge], beside_jaw[..., -edge:]], axis=3))


def _smoothed(faces: Examples, cells: np.ndarray) -> Examples:
    return replace(faces, planes=gaussian_blur(cells, _SMOOTHING * cells.shape[2] / DEFAULT_SIZE[0]))
