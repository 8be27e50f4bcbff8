"""Learning a camera from unpaired sets, by the method of simulated moments.

The clean faces go through a trial camera, which is tuned until they have the statistics of the real degraded
faces. A fault stays in the model only if it explains clearly more than other people's faces would differ anyway.
`search.py` says where the constants came from.
"""

from dataclasses import replace

import numpy as np
import scipy

from bayeslens.engine.faces.camera.rarer_faults import NO_BLUR, NO_NOISE, rarer_faults
from bayeslens.engine.faces.camera.search import NOISES, Fit, Lead, Search, changed, thinned
from bayeslens.engine.faces.camera.sensor import find_sensor, jpeg_quality
from bayeslens.engine.faces.camera.simulation import Camera
from bayeslens.engine.faces.camera.tone import ToneSearch
from bayeslens.engine.faces.resampling import with_channels
from bayeslens.engine.jobs import parallel_map, report, stage

_SAMPLE_VALUES = 1_300_000  # Of each set: about a hundred grey faces of the default size.

_SIGMA_PER_MEDIAN = 1.48  # For Gaussian noise, σ over the median absolute value.
_LEAST_FIRST_NOISE, _FACES_FOR_NOISE = 0.3, 16
_NOISES_THAT_JPEG_HIDES = (0, 5, 14)
_FIRST_BLURS = (0.35, 0.6, 1, 1.6, 2.5, 4, 6.5)

# A speck is black or white, and stands out from its neighbours' median by these levels and these σ of noise.
_SPECK_LEVELS, _SPECK_SIGMAS, _FACES_FOR_SPECKS = 50, 4, 8
_LEAST_SPECK_SHARE, _LEAST_SPECKS_AMONG_OUTLIERS = 5e-4, 0.7

_MOST_RARER_FAULTS = 2
_WORTH_ADDING = Lead(factor=1.25, margin=10)
_WORTH_KEEPING = Lead(factor=1.25, margin=14)
# Undoing a fault that is only roughly right can harm a mildly degraded face, so it must explain much more.
_WORTH_KEEPING_IN_A_POOR_FIT = Lead(factor=2.5, margin=14)


def fit_camera(
    clean: np.ndarray, degraded: np.ndarray, people: tuple[int, int], *, with_tone: bool = True
) -> Camera:
    """The simplest camera that turns the `clean` planes into ones like the `degraded`.

    Both are N×C×H×W from 0 to 255, and `people` counts those in the degraded and in the clean set. Without
    `with_tone` the camera has no tone curve and no shading.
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
    sampled_people = min(people[0], len(real)), min(people[1], len(clean))
    search = Search(with_channels(clean, camera.channels), real, sampled_people)
    tone = ToneSearch(search)
    with stage(0, 0.3):
        camera = _first_guess(camera, search, tone, with_tone)
    with stage(0.3, 0.5):
        camera = tone.choose_tone(camera) if with_tone else camera
    with stage(0.5, 0.8):
        fit = _with_rarer_faults(search.settle_texture(camera), search, tone)
    with stage(0.8, 1):
        fit = _without_idle_faults(fit, search)
    camera = replace(fit.camera, misfit=fit.misfit / len(search.texture.mean))
    if camera.table is not None:
        camera = search.tune(tone.match_levels(camera), ["exposure"], search.levels).camera
    return camera


def _first_guess(camera: Camera, search: Search, tone: ToneSearch, with_tone: bool) -> Camera:
    """A round blur, noise and, `with_tone`, a free tone curve."""

    def levelled(camera: Camera) -> Camera:
        return tone.match_levels(camera) if with_tone else camera

    clean_mean, real_mean = (
        planes.mean(axis=(0, 1)).ravel() for planes in (camera.focus(search.clean), search.real)
    )
    negative = with_tone and bool((clean_mean - clean_mean.mean()) @ real_mean < 0)
    noise = _finest_noise(search.real[:_FACES_FOR_NOISE]) if tone.stairs is None else 0.0
    specks = _speck_share(search.real[:_FACES_FOR_SPECKS], noise) if noise else 0.0
    camera = levelled(
        changed(camera, dict.fromkeys(NOISES, noise) | {"negative": negative, "specks": specks})
    )
    scale = camera.sensor.rows.pitch**0.5
    starts = [
        changed(camera, dict.fromkeys(NOISES, noise + hidden) | {"blur": blur * scale})
        for blur in _FIRST_BLURS
        for hidden in (_NOISES_THAT_JPEG_HIDES if camera.jpeg_quality else (0,))
    ]
    camera = search.best_of(starts)
    report(0.4)
    camera = levelled(search.tune_texture(levelled(camera)).camera)
    search.set_targets(camera.capture(search.clean, np.random.default_rng(0)))
    return camera


def _with_rarer_faults(fit: Fit, search: Search, tone: ToneSearch) -> Fit:
    for _ in range(_MOST_RARER_FAULTS):
        if search.is_good(fit):
            break
        trials = parallel_map(
            lambda starts: search.tune_texture(search.best_of(starts)), rarer_faults(fit.camera)
        )
        best = min(trials, key=lambda trial: trial.misfit, default=fit)
        # The photo's grid explains much the same as a blur, and is the safer guess: it promises less detail.
        safer = best.camera.photo_pitch and not fit.camera.photo_pitch and best.misfit < fit.misfit
        if not (safer or best.beats(fit, _WORTH_ADDING)):
            break
        fit = search.settle_texture(
            best.camera if best.camera.table is None else tone.match_levels(best.camera)
        )
    return fit


def _without_idle_faults(fit: Fit, search: Search) -> Fit:
    removals = [NO_BLUR | NO_NOISE, NO_BLUR, NO_NOISE]
    trials = parallel_map(lambda off: search.tune_texture(changed(fit.camera, off)), removals)
    if not fit.beats(trials[0], _WORTH_KEEPING if search.is_good(fit) else _WORTH_KEEPING_IN_A_POOR_FIT):
        return trials[0]
    enough = [trial for trial in trials if not fit.beats(trial, _WORTH_KEEPING)]
    return min(enough, key=lambda trial: trial.misfit, default=fit)


def _finest_noise(planes: np.ndarray) -> float:
    finest = np.diff(np.diff(planes, axis=2), axis=3) / 2
    return max(_SIGMA_PER_MEDIAN * float(np.median(np.abs(finest))), _LEAST_FIRST_NOISE)


def _speck_share(planes: np.ndarray, noise: float) -> float:
    """The share of pixels that are black or white though their neighbours are far from it, if there are many."""
    distance = np.abs(planes - scipy.ndimage.median_filter(planes, 3, axes=(2, 3)))
    outliers = distance > _SPECK_LEVELS + _SPECK_SIGMAS * noise
    share = float(np.mean(outliers & ((planes == 0) | (planes == 255))))
    return share if share > max(_LEAST_SPECK_SHARE, _LEAST_SPECKS_AMONG_OUTLIERS * outliers.mean()) else 0.0
