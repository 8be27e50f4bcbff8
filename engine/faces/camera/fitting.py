"""Learning a camera from unpaired sets, by the method of simulated moments.

The clean faces are shot with a trial camera, which is tuned until they have the statistics of the real degraded
faces. A fault stays in the model only if it explains clearly more than other people's faces would differ anyway.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy

from bayeslens.engine.faces.camera.sensor import find_sensor, jpeg_quality
from bayeslens.engine.faces.camera.simulation import TONE_LEVELS, Camera
from bayeslens.engine.faces.camera.statistics import Target, levels, texture
from bayeslens.engine.faces.resampling import with_channels
from bayeslens.engine.jobs import checkpoint, parallel_map, report, stage

_NOISES = ("dark_noise", "middle_noise", "bright_noise")
_SHADES = ("shade_across", "shade_down", "vignette")
_NO_NOISE: dict[str, Any] = dict.fromkeys(_NOISES, 0.0)
_NO_BLUR: dict[str, Any] = {"blur": 0.0, "blur_shape": "gaussian", "blur_ratio": 1.0, "blur_angle": 0.0}
# For each tuned field: the size of a large step, and its range. Those that must stay positive step in logarithms.
_TUNING = {
    "blur": (0.4, 0.25, 24), "blur_ratio": (0.5, 0.05, 2), "blur_angle": (0.4, -9, 9),
    "grain": (0.7, 0.2, 120), "specks": (1.0, 1e-4, 0.8), "softening": (0.3, 0.25, 1.2),
    "photo_pitch": (0.25, 0.3, 16), "jpeg_quality": (0.7, 2, 95),
    **dict.fromkeys(_NOISES, (0.8, 0.05, 160)),
    "exposure": (0.15, 0.5, 2), "gamma": (0.3, 0.1, 10), "gain": (0.3, 0.01, 30), "offset": (25, -400, 400),
    "red_gain": (0.2, 0.1, 10), "blue_gain": (0.2, 0.1, 10),
    **dict.fromkeys(_SHADES, (0.4, -1, 3)),
}  # fmt: skip
_SAMPLE_VALUES, _FEW_VALUES = 1_300_000, 120_000
_PROBABILITIES = (np.arange(1000) + 0.5) / 1000
_FEW_LEVELS = 16
_GOOD_FIT = 1.0  # Squared misfit for each statistic, below which no further fault is sought.


@dataclass(frozen=True)
class _Fit:
    camera: Camera
    misfit: float

    def beats(self, simpler: "_Fit", *, factor: float, margin: float) -> bool:
        return factor * self.misfit + margin < simpler.misfit


def fit_camera(clean: np.ndarray, degraded: np.ndarray, people: tuple[int, int]) -> Camera:
    """The simplest camera that turns the `clean` planes into ones like the `degraded`.

    Both are N×C×H×W from 0 to 255, and `people` counts those in the degraded and in the clean set.
    """
    clean, degraded = thinned(clean, _SAMPLE_VALUES), thinned(degraded, _SAMPLE_VALUES)
    sensor = find_sensor(clean, degraded)
    real = sensor.read(degraded)
    camera = Camera(
        sensor,
        real.shape[1],
        limits=(min(float(real.min()), 0), max(float(real.max()), 255)),
        rounds=bool((real == np.rint(real)).all()),
        jpeg_quality=jpeg_quality(real),
    )
    search = _Search(
        with_channels(clean, camera.channels), real, (min(people[0], len(real)), min(people[1], len(clean)))
    )
    with stage(0, 0.3):
        camera = search.first_guess(camera)
    with stage(0.3, 0.5):
        camera = search.choose_tone(camera)
    with stage(0.5, 0.8):
        fit = search.with_rarer_faults(search.settle_texture(camera))
    with stage(0.8, 1):
        fit = search.without_idle_faults(fit)
    camera = replace(fit.camera, misfit=fit.misfit / len(search.texture.mean))
    if camera.table is not None:
        camera = search.tune(search.match_levels(camera), ["exposure"], search.levels).camera
    return camera


def thinned(planes: np.ndarray, values: int) -> np.ndarray:
    """Faces from all over the stack, with about this many values between them."""
    count = max(values // planes[0].size, 6)
    return (
        planes if count >= len(planes) else planes[np.random.default_rng(0).permutation(len(planes))[:count]]
    )


class _Search:
    def __init__(self, clean: np.ndarray, real: np.ndarray, people: tuple[int, int]) -> None:
        self.clean, self.few, self.real = clean, thinned(clean, _FEW_VALUES), real
        self._people = people
        self._set_targets(real)
        self.real_quantiles = _quantiles(real)
        values = np.unique(real[:12])
        # A camera that gives only a few values adds no noise after its tone curve, and that curve is a staircase.
        self.stairs = values if len(values) <= _FEW_LEVELS else None

    def _set_targets(self, simulated: np.ndarray) -> None:
        self.texture, self.levels = (
            Target.of(each, self.real, simulated, self._people) for each in (texture, levels)
        )

    def first_guess(self, camera: Camera) -> Camera:
        """A free tone curve, a round blur and noise."""
        means = [planes.mean(axis=(0, 1)).ravel() for planes in (camera.focus(self.clean), self.real)]
        negative = bool((means[0] - means[0].mean()) @ means[1] < 0)
        finest = np.diff(np.diff(self.real[:16], axis=2), axis=3) / 2
        noise = max(1.48 * float(np.median(np.abs(finest))), 0.3) if self.stairs is None else 0.0
        camera = replace(
            camera, negative=negative, specks=_speck_share(self.real[:8], noise) if noise else 0.0
        )
        camera = self.match_levels(_changed(camera, dict.fromkeys(_NOISES, noise)))
        scale = camera.sensor.rows.pitch**0.5
        # JPEG hides the noise that went into it.
        noises = (noise, noise + 5, noise + 14) if camera.jpeg_quality else (noise,)
        camera = self.best_of([
            _changed(camera, dict.fromkeys(_NOISES, level) | {"blur": blur * scale})
            for blur in (0.35, 0.6, 1, 1.6, 2.5, 4, 6.5)
            for level in noises
        ])  # fmt: skip
        report(0.4)
        camera = self.match_levels(self.tune_texture(self.match_levels(camera)).camera)
        self._set_targets(camera.shoot(self.clean, np.random.default_rng(0)))
        return camera

    def match_levels(self, camera: Camera) -> Camera:
        """Set the tone table so that simulated and real pixels have the same quantiles, noise and all."""
        stairs = self.stairs
        if camera.photo_pitch and camera.table is not None and len(np.unique(camera.table)) == 2:
            stairs = np.unique(camera.table)
        light = camera.focus(self.clean)
        knots, wanted = _quantiles(light), self.real_quantiles
        light, outputs = thinned(light, 3 * _FEW_VALUES), wanted
        if camera.specks:
            unspecked = camera.specks / 2 + (1 - camera.specks) * _PROBABILITIES.clip(0.01, 0.99)
            outputs = wanted[:, (unspecked * len(_PROBABILITIES)).astype(int)]
        sample_knots = _quantiles(light)

        def with_table(inputs: np.ndarray) -> Camera:
            rows = zip(inputs, outputs[:, ::-1] if camera.negative else outputs, strict=True)
            table = np.array([np.interp(TONE_LEVELS, *row) for row in rows])
            if stairs is not None:
                table = stairs[np.abs(table[..., None] - stairs).argmin(axis=2)]
            return replace(camera, table=table, exposure=1.0)

        if camera.grain:
            grainy = light + camera.grain * np.random.default_rng(0).standard_normal(light.shape, np.float32)
            knots = knots + _quantiles(grainy) - sample_knots
            sample_knots = _quantiles(grainy)
        for _ in range(4 if stairs is None else 0):
            error = wanted - _quantiles(with_table(sample_knots).develop(light, np.random.default_rng(0)))
            outputs = np.array([scipy.optimize.isotonic_regression(row).x for row in outputs + error]).clip(
                *camera.limits
            )
        return with_table(knots)

    def choose_tone(self, free: Camera) -> Camera:
        """The tone curve, with shading only where no curve alone explains the regions' brightness."""
        even = self._simplest_tone(free, [])
        if even.misfit < 2 * _GOOD_FIT * len(self.levels.mean):
            return even.camera
        for _ in range(2):
            free = self.match_levels(self.tune(free, [*_SHADES, "exposure"], self.levels).camera)
        shaded = self._simplest_tone(free, list(_SHADES))
        return (shaded if shaded.beats(even, factor=1.5, margin=20) else even).camera

    def _simplest_tone(self, free: Camera, shades: list[str]) -> _Fit:
        """Quantile matching takes other people and other light for the camera's doing, so try stiffer curves."""
        assert free.table is not None
        if self.stairs is not None:
            return self.tune(free, ["exposure", *shades], self.levels)
        plain = replace(free, table=None)
        inputs = _quantiles(free.focus(self.few))[0, 50:-50:30].clip(1, 254)
        outputs = np.interp(inputs, TONE_LEVELS, 255 - free.table[0] if free.negative else free.table[0])
        logs = np.log(inputs / 255), np.log(outputs.clip(1) / 255)
        gamma = float(np.clip(logs[0] @ logs[1] / (logs[0] @ logs[0]), 0.2, 5))
        slope, intercept = np.linalg.lstsq(np.c_[inputs, np.ones_like(inputs)], outputs)[0]
        cast = ["red_gain", "blue_gain"] if free.channels == 3 else []
        trials = [
            (plain, []),
            (replace(plain, gamma=gamma), ["gamma"]),
            (replace(plain, gain=float(outputs.clip(1).sum() / inputs.sum())), ["gain", *cast]),
            (replace(plain, gamma=gamma), ["gamma", "gain", *cast]),
            (
                replace(plain, gain=max(float(slope), 0.02), offset=float(intercept)),
                ["gain", "offset", *cast],
            ),
            (replace(plain, gamma=gamma), ["gamma", "gain", "offset", *cast]),
            (free, ["exposure"]),
        ]
        fits = parallel_map(lambda trial: self.tune(trial[0], trial[1] + shades, self.levels), trials)
        textures = parallel_map(
            lambda fit: np.sum(self._misfit(fit.camera, self.few, self.texture) ** 2), fits
        )
        freedoms = [len(names) for _, names in trials[:-1]] + [4 + len(cast)]
        # What no curve explains, such as other light, raises the price of each freedom.
        price = 7 + 0.6 * min(fit.misfit for fit in fits)
        costs = [
            fit.misfit + price * (freedom + (freedom > 0))
            for fit, freedom in zip(fits, freedoms, strict=True)
        ]
        # A steep ramp has much the same levels as a threshold, but not its edges.
        return fits[int(np.argmin(np.where(textures < 2 * textures[-1] + 300, costs, np.inf)))]

    def with_rarer_faults(self, fit: _Fit) -> _Fit:
        for _ in range(2):
            if self._is_good(fit):
                break
            trials = parallel_map(
                lambda starts: self.tune_texture(self.best_of(starts)), _rarer_faults(fit.camera)
            )
            best = min(trials, key=lambda trial: trial.misfit)
            # The photo's grid explains much the same as a blur, and is the safer guess: it promises less detail.
            safer = best.camera.photo_pitch and not fit.camera.photo_pitch and best.misfit < fit.misfit
            if not (safer or best.beats(fit, factor=1.25, margin=10)):
                break
            camera = best.camera if best.camera.table is None else self.match_levels(best.camera)
            fit = self.settle_texture(camera)
        return fit

    def without_idle_faults(self, fit: _Fit) -> _Fit:
        removals = [_NO_BLUR | _NO_NOISE, _NO_BLUR, _NO_NOISE]
        trials = parallel_map(lambda off: self.tune_texture(_changed(fit.camera, off)), removals)
        # Undoing a fault that is only roughly right can harm a mildly degraded face, so it must explain much more.
        if not fit.beats(trials[0], factor=1.25 if self._is_good(fit) else 2.5, margin=14):
            return trials[0]
        enough = [trial for trial in trials if not fit.beats(trial, factor=1.25, margin=14)]
        return min(enough, key=lambda trial: trial.misfit, default=fit)

    def best_of(self, cameras: Sequence[Camera]) -> Camera:
        if len(cameras) == 1:
            return cameras[0]
        return min(cameras, key=lambda camera: np.sum(self._misfit(camera, self.few, self.texture) ** 2))

    def settle_texture(self, camera: Camera) -> _Fit:
        """Tune again while that still helps much: one round does not go far from a poor start."""
        fit = self.tune_texture(camera)
        for _ in range(3):
            if self._is_good(fit):
                break
            before, fit = fit, self.tune_texture(fit.camera)
            if not fit.beats(before, factor=1.3, margin=0):
                break
        return fit

    def _is_good(self, fit: _Fit) -> bool:
        return fit.misfit < _GOOD_FIT * len(self.texture.mean)

    def tune_texture(self, camera: Camera) -> _Fit:
        amounts = ("blur", "grain", *_NOISES, "specks", "softening", "photo_pitch")
        names = [name for name in amounts if getattr(camera, name)]
        if camera.photo_pitch and camera.jpeg_quality:
            names.append("jpeg_quality")
        if camera.blur_ratio != 1:
            names += ["blur_ratio", "blur_angle"]
        if camera.blur_shape == "motion":
            names.append("blur_angle")
        return self.tune(camera, names, self.texture)

    def tune(self, camera: Camera, names: Sequence[str], target: Target) -> _Fit:
        """Least squares over the named fields. A few faces give the changes, and all of them the starting point."""
        start = self._misfit(camera, self.clean, target)
        if not names:
            return _Fit(camera, float(start @ start))
        shift = start - self._misfit(camera, self.few, target)
        known = {np.zeros(len(names)).tobytes(): start}

        def misfit(steps: np.ndarray) -> np.ndarray:
            if steps.tobytes() not in known:
                known[steps.tobytes()] = (
                    self._misfit(_stepped(camera, names, steps), self.few, target) + shift
                )
            return known[steps.tobytes()]

        def slopes(steps: np.ndarray) -> np.ndarray:
            return (
                np.array([misfit(steps + nudge) - misfit(steps) for nudge in 0.15 * np.eye(len(names))]).T
                / 0.15
            )

        steps = scipy.optimize.least_squares(misfit, np.zeros(len(names)), slopes, ftol=0.05, max_nfev=7).x
        tuned = _stepped(camera, names, steps)
        end = self._misfit(tuned, self.clean, target)
        return (
            _Fit(tuned, float(end @ end)) if end @ end < start @ start else _Fit(camera, float(start @ start))
        )

    @staticmethod
    def _misfit(camera: Camera, faces: np.ndarray, target: Target) -> np.ndarray:
        checkpoint()
        return target.misfit(camera.shoot(faces, np.random.default_rng(0)))


def _rarer_faults(camera: Camera) -> list[list[Camera]]:
    """For each fault that the camera lacks, some cameras to start from."""
    angles, blur = np.arange(8) * np.pi / 8, max(camera.blur, 0.5)
    quiet = {name: min(getattr(camera, name), 0.3) for name in _NOISES}
    louder = {name: 1.6 * getattr(camera, name) for name in _NOISES}
    options: list[list[dict[str, Any]]] = []
    if camera.blur_shape == "gaussian" and camera.blur_ratio == 1:
        options += [
            [{"blur": 1.4 * blur, "blur_ratio": 0.5, "blur_angle": angle} for angle in angles[::2]],
            [{"blur": size * blur, "blur_shape": "disc"} for size in (0.9, 1.1, 1.3, 1.6)],
            [
                {"blur": size * blur, "blur_shape": "motion", "blur_angle": angle}
                for size in (1.8, 3.5)
                for angle in angles
            ],
        ]
    elif camera.blur_ratio < 0.6:
        options.append(
            [
                {"blur": size * blur, "blur_shape": "motion", "blur_ratio": 1.0}
                for size in (0.6, 0.7, 0.8, 0.9)
            ]
        )
    if not camera.softening:
        options.append(
            [{"softening": 0.45} | louder, {"softening": 0.7} | louder, {"softening": 0.5, "blur": 0.3}]
        )
    if not (camera.photo_pitch or camera.jpeg_quality or camera.sensor.rows.pitch > 1):
        sharp = _NO_BLUR | {"blur": 0.3}
        options += [
            [
                sharp | {"photo_pitch": max(size * blur, 1.2), "softening": 0.5}
                for size in (1.8, 2.2, 2.6, 3.1)
            ],
            [
                sharp | {"photo_pitch": pitch, "jpeg_quality": quality, "softening": 0.3}
                for pitch in (0.45, 0.7, 1)
                for quality in (7, 15, 35, 70)
            ],
        ]
        if camera.table is not None and camera.threshold_level() is not None:
            low, high = camera.table.min(), camera.table.max()
            hard = (
                sharp
                | _NO_NOISE
                | {"table": np.where(camera.table > (low + high) / 2, high, low), "grain": 1.5}
            )
            options.append([hard | {"photo_pitch": pitch, "softening": 0.35} for pitch in (0.6, 0.9, 1.4)])
    if not camera.grain and camera.table is not None:
        options.append([{"grain": grain} | quiet for grain in (3, 8, 20)])
    if camera.sensor.rows.pitch > 1.2 and camera.aperture == 1:
        options.append([{"aperture": 0.0, "blur": size} for size in (0.3, 1)])
    return [[_changed(camera, fields) for fields in starts] for starts in options]


def _changed(camera: Camera, fields: dict[str, Any]) -> Camera:
    return replace(camera, **fields)


def _stepped(camera: Camera, names: Sequence[str], steps: np.ndarray) -> Camera:
    fields = {}
    for name, step in zip(names, steps, strict=True):
        value, (size, low, high) = getattr(camera, name), _TUNING[name]
        moved = value * np.exp(np.clip(size * step, -9, 9)) if low > 0 else value + size * step
        fields[name] = float(np.clip(moved, low, high))
    return _changed(camera, fields)


def _speck_share(planes: np.ndarray, noise: float) -> float:
    """The share of pixels that are black or white though their neighbours are far from it, if there are many."""
    odd = np.abs(planes - scipy.ndimage.median_filter(planes, 3, axes=(2, 3))) > 50 + 4 * noise
    extreme = (planes == 0) | (planes == 255)
    share = float(np.mean(odd & extreme))
    return share if share > 5e-4 and share > 0.7 * odd.mean() else 0.0


def _quantiles(planes: np.ndarray) -> np.ndarray:
    """One row a channel."""
    ordered = np.sort(planes.swapaxes(0, 1).reshape(planes.shape[1], -1))
    return ordered[:, (_PROBABILITIES * ordered.shape[1]).astype(int)].astype(float)
