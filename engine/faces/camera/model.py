"""The restorer that learns the camera, puts the clean faces through it, and trains on those pairs."""

from dataclasses import dataclass, replace

import numpy as np

from bayeslens.engine.faces.camera.search import thinned
from bayeslens.engine.faces.camera.simulation import TONE_LEVELS, Camera
from bayeslens.engine.faces.examples import Examples
from bayeslens.engine.faces.inverse.inverse import Inverse, train_inverse
from bayeslens.engine.faces.resampling import gaussian_blur, with_channels
from bayeslens.engine.jobs import stage

# Where the blind restorer helps, this share of the training pays for the time that it takes.
_EFFORT_WITH_HELP = 0.69
_TABLE_STEPS = 4
_TABLE_SIZE = 256 * _TABLE_STEPS


@dataclass(frozen=True, eq=False)
class CameraModel:
    """`inverse_tone` gives the likely light behind each output level; the result is multiplied by `light`, and
    `correction` is added. With `keeps_tone` it then goes through the camera's tone curve again.
    """

    camera: Camera
    shape: tuple[int, ...]
    inverse_tone: np.ndarray | None = None
    inverse: Inverse | None = None
    light: np.ndarray | None = None
    correction: np.ndarray | None = None
    keeps_tone: bool = False

    @classmethod
    def fit(cls, camera: Camera, clean: Examples) -> "CameraModel":
        model = cls(camera, clean.planes.shape[1:])
        if not camera.faults() and camera.channels >= model.shape[0]:
            return model
        if camera.changes_tone:
            model = replace(model, inverse_tone=_inverse_tone_table(camera, thinned(clean.planes, 600_000)))

        def simulate(faces: np.ndarray, random: np.random.Generator) -> np.ndarray:
            return model._rough(perturbed(camera, random).capture(faces, random))

        with stage(0, 1, "Learning to undo the camera"):
            effort = _EFFORT_WITH_HELP if camera.threshold_level() is None else 1
            return replace(model, inverse=train_inverse(clean.planes, simulate, effort))

    def predict(self, planes: np.ndarray) -> np.ndarray:
        cells = self.camera.sensor.read(planes)
        restored = self.from_cells(cells)
        if self.light is not None:
            restored = restored * self.light
        if self.correction is not None:
            restored = restored + self.correction
        if self.keeps_tone:
            curves = np.broadcast_to(self.camera.tone_curve(), (self.shape[0], len(TONE_LEVELS)))
            toned = [
                np.interp(restored[:, channel], TONE_LEVELS, curve) for channel, curve in enumerate(curves)
            ]
            restored = np.stack(toned, axis=1).astype(np.float32)
            # The networks know only the clean set's light, so broad brightness is the input's to decide.
            restored += gaussian_blur(self.camera.sensor.enlarge(cells, self.shape[1:]) - restored, 3)
        return restored

    def from_cells(self, cells: np.ndarray, *, quick: bool = False) -> np.ndarray:
        rough = self._rough(cells)
        return (
            self.inverse.refine(rough, quick=quick) if self.inverse else with_channels(rough, self.shape[0])
        )

    def _rough(self, cells: np.ndarray) -> np.ndarray:
        if self.inverse_tone is not None:
            cells = self.inverse_tone.take(_table_entries(cells))
        if self.camera.shades:
            cells = cells / self.camera.shading(cells.shape[2:])
        return self.camera.sensor.enlarge(cells, self.shape[1:])


def perturbed(camera: Camera, random: np.random.Generator) -> Camera:
    """The learned blur is never exact, and an inverse that trusted it would amplify the error."""
    if camera.misfit > 2 and random.random() < 0.4:
        # What passed for blur may be a smoothing that spares edges, such as a phone's. Show sharper faces too.
        camera = replace(camera, blur=camera.blur * random.uniform(0, 0.6))
    if not camera.blur and camera.sensor.rows.pitch <= 1:
        return camera
    doubt = min(0.3 + 0.3 * camera.blur + 0.2 * (camera.sensor.rows.pitch - 1), 1.5)
    grain = camera.grain if camera.table is not None else np.hypot(camera.grain, doubt)
    return replace(camera, blur=camera.blur * random.normal(1, 0.03), grain=grain)


def _table_entries(cells: np.ndarray) -> np.ndarray:
    entries = np.clip(cells * _TABLE_STEPS + 0.5, 0, _TABLE_SIZE - 1).astype(np.intp)
    return entries + _TABLE_SIZE * np.arange(cells.shape[1])[:, None, None]


def _inverse_tone_table(camera: Camera, clean: np.ndarray) -> np.ndarray:
    light = camera.focus(clean)
    # An even ramp covers the levels that these faces happen to lack.
    ramp = np.linspace(0, 255, light[0, 0].size, dtype=np.float32).reshape(light.shape[2:])
    light = np.concatenate([light, np.broadcast_to(ramp, (1, *light.shape[1:]))])
    entries = _table_entries(camera.develop(light, np.random.default_rng(0))).ravel()
    counts, sums = (
        np.bincount(entries, weights, camera.channels * _TABLE_SIZE).reshape(camera.channels, -1)
        for weights in (None, light.ravel())
    )
    rows = []
    for count, total in zip(counts, sums, strict=True):
        seen = np.flatnonzero(count)
        # Pool neighbouring levels until each pool has enough pixels for a steady mean.
        pools = (np.cumsum(count[seen]) - count[seen] / 2) // min(300, count.sum() / 50)
        starts = np.flatnonzero(np.diff(pools, prepend=-1))
        size, level, value = (
            np.add.reduceat(part, starts) for part in (count[seen], count[seen] * seen, total[seen])
        )
        rows.append(np.interp(np.arange(_TABLE_SIZE), level / size, value / size))
    return np.array(rows, np.float32)
