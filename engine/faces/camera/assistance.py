"""How much the blind restorer should help a learned camera, judged on simulated faces."""

from dataclasses import replace

import numpy as np

from bayeslens.engine.faces.blind.assistant import Assistant, disagreement
from bayeslens.engine.faces.camera.detail import DetailModel
from bayeslens.engine.faces.camera.model import CameraModel
from bayeslens.engine.faces.resampling import with_channels

# The share is one number, so a few faces settle it.
_TRIAL_FACES = 5
# Across rooms the learned camera is less right than its own simulation shows, so it keeps only this much of its
# share. Set by trial on IMM and BioID faces.
_TRUST_ACROSS_ROOMS = 0.6


def idle_assistant(model: object) -> Assistant | None:
    """One with no share in aligned faces, which only restores what lies round them in a photo.

    None for a model whose faces keep none of the photo's own pixels, as after a threshold.
    """
    if not isinstance(model, CameraModel | DetailModel) or model.camera.threshold_level() is not None:
        return None
    undoes_tone = isinstance(model, CameraModel) and not model.keeps_tone
    return Assistant(0, model.inverse_tone if undoes_tone else None)  # type: ignore[union-attr]


def fit_assistant(model: CameraModel | DetailModel, clean: np.ndarray) -> Assistant | None:
    """With the share that gives the least squared error on a few of the N×C×H×W `clean` faces."""
    idle = idle_assistant(model)
    if idle is None or model.inverse is None or (isinstance(model, CameraModel) and model.keeps_tone):
        return idle
    truth = clean[:: max(len(clean) // _TRIAL_FACES, 1)][:_TRIAL_FACES]
    cells = model.camera.capture(truth, np.random.default_rng(0))
    learned = model.from_cells(cells)
    blind = idle.restore(model.camera.sensor.enlarge(cells, truth.shape[2:]), truth.shape[2:])
    step = disagreement(learned, blind)
    wanted = with_channels(truth, step.shape[1]) - with_channels(learned, step.shape[1])
    share = float(np.clip(round(np.mean(step * wanted) / (np.mean(step**2) + 1e-9), 2), 0, 1))
    if isinstance(model, CameraModel):
        return replace(idle, share=share)
    # Faults that alignment has smeared are only roughly learned across rooms, and the photo shows them plainly.
    smeared = bool(model.camera.softening or model.camera.photo_pitch)
    return replace(idle, share=1 - _TRUST_ACROSS_ROOMS * (1 - share), leads_in_photos=smeared)
