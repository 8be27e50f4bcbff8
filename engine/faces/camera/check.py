"""Whether a learned camera deserves trust, judged without any true pair.

Real degraded faces, once restored, should look like restored simulated ones: in their mean, in their variety,
and in how their looks go with their landmarks. `Evidence` explains the figures. Each bound on them was set by
trial on the London and IMM faces, under the faults that docs/benchmarks/faces.md lists inside and outside the model.
"""

from dataclasses import replace

import numpy as np

from bayeslens.engine.faces.camera.evidence import Evidence, gather_evidence
from bayeslens.engine.faces.camera.model import CameraModel
from bayeslens.engine.faces.camera.simulation import Camera
from bayeslens.engine.faces.examples import Examples
from bayeslens.engine.faces.restorer import Verdict

# Errors, of which the mean face has 1.
_SOUND_ERROR, _LOSSY_ERROR, _BEARABLE_ERROR, _HOPELESS_ERROR = 0.04, 0.1, 0.5, 0.7
_LARGE_BIAS, _BIAS_LEFT_BY_CORRECTION = 0.2, 0.05
_MOST_EXCESS_VARIANCE, _MOST_EXCESS_VARIANCE_IF_MEANS_DIFFER = 1.3, 0.3
_MOST_LOST_VARIANCE = 0.3

# Surprises, of which chance gives 1.
_CLEAR_SURPRISE, _LAMP_SURPRISE, _GREAT_SURPRISE, _OTHER_ROOM_SURPRISE = 2.2, 3, 3.5, 5.5
_POOR_MISFIT = 6  # Of `Camera.misfit`, where a right model has 1.
_LAMP_SLOPE = 0.2  # Of `Camera.shade_across`.

# Correlations of the mean faces.
_LEAST_LIKENESS, _CLOSE_LIKENESS, _COINCIDING_EDGES = 0.2, 0.75, 0.7
# Other light shifts the shadows of the features too; a veil over the same faces does not.
_FEATURES_IN_OTHER_LIGHT = (0.45, 0.85)
_MIRRORED_MISMATCH_SHARE, _MIRRORED_MARGIN = 0.3, 0.02
_SOUND_LEVELS = (40, 215)  # The mean level of a photo that is neither black nor burnt out.

# Correlations of predicted with true landmarks.
_TELLING_TRANSFER, _LEAST_EXPECTED_TRANSFER = 0.35, 0.3
_TRANSFER_SPREAD = 0.6  # Over the root of the number of people: how unsteady the real figure is.
# The share of the simulated figure that the real one must reach: always, and where the mean faces differ.
_LEAST_TRANSFER, _LEAST_TRANSFER_IF_ALIKE, _LEAST_TRANSFER_IF_UNLIKE = 0.35, 0.5, 0.75


def check_camera(model: CameraModel, clean: Examples, degraded: Examples) -> tuple[CameraModel, Verdict]:
    """The verdict, and the model with any difference of light between the two sets dealt with."""
    evidence, camera = gather_evidence(model, clean, degraded), model.camera
    figures = evidence.likeness, evidence.simulated_transfer, evidence.real_transfer
    if _shows_another_room(evidence, camera):
        kept = replace(model, light=camera.shading(model.shape[1:]), keeps_tone=True)
        reason = (
            "The sets were shot in different light, so the faces keep theirs; only their detail is restored."
        )
        return kept, Verdict(True, reason, *figures)
    if failure := _failure(evidence, camera):
        return model, Verdict(False, f"The camera failed its check: {failure}.", *figures)
    model, remark = _adjusted(model, evidence)
    return model, Verdict(True, f"{passing_reason(camera)} {remark}".strip(), *figures)


def passing_reason(camera: Camera) -> str:
    faults = "; ".join(camera.faults())
    return f"The camera passed its check, with {faults}." if faults else "The camera shows no fault."


def _shows_another_room(evidence: Evidence, camera: Camera) -> bool:
    """Whether the degraded faces are sound photos, only under another light and before another backdrop.

    No tone curve explains that, and moving them towards the clean set would lose far more than it gains.
    """
    return (
        evidence.own_error < _SOUND_ERROR
        and evidence.median_surprise > _OTHER_ROOM_SURPRISE
        and _FEATURES_IN_OTHER_LIGHT[0] < evidence.feature_likeness < _FEATURES_IN_OTHER_LIGHT[1]
        and _SOUND_LEVELS[0] < evidence.real_level < _SOUND_LEVELS[1]
        and not camera.negative
    )


def _failure(evidence: Evidence, camera: Camera) -> str | None:
    if evidence.own_error > _HOPELESS_ERROR:
        return "a camera that explains the degraded faces would leave too little of a face to restore"
    if evidence.mirrored_mismatch < _MIRRORED_MISMATCH_SHARE * evidence.plain_mismatch - _MIRRORED_MARGIN:
        return "the degraded faces look mirrored, or lit from the other side"
    most_excess = _MOST_EXCESS_VARIANCE_IF_MEANS_DIFFER if _means_differ(evidence) else _MOST_EXCESS_VARIANCE
    if evidence.excess_variance > most_excess:
        return "the degraded faces vary more than the learned camera explains"
    if evidence.lost_variance > _MOST_LOST_VARIANCE and camera.misfit > _POOR_MISFIT:
        return "the degraded faces have lost differences that the learned camera would have kept"
    if _faces_are_unlike(evidence, camera):
        return "the learned camera's faces do not look like the degraded ones"
    if _landmarks_are_lost(evidence):
        return "landmarks learned on the camera's faces are not found again in the degraded ones"
    return None


def _adjusted(model: CameraModel, evidence: Evidence) -> tuple[CameraModel, str]:
    """Undo a difference between the sets only where leaving it could cost half as much as the mean face would."""
    camera = model.camera
    slight = evidence.own_error + evidence.shading_error + evidence.bias_error < _BEARABLE_ERROR
    if camera.shades and (_lamp_moved(evidence, camera) or slight):
        return replace(model, light=camera.shading(model.shape[1:])), "The degraded faces' own light is kept."
    bearable = evidence.own_error + evidence.bias_error < _BEARABLE_ERROR
    if _means_differ(evidence) and not (bearable and evidence.edge_likeness > _COINCIDING_EDGES):
        share_left = np.sqrt(_BIAS_LEFT_BY_CORRECTION / evidence.bias_error)
        corrected = replace(model, correction=evidence.bias * np.float32(share_left - 1))
        return corrected, "The sets differ in more than that, so results are moved towards the clean faces."
    return model, ""


def _means_differ(evidence: Evidence) -> bool:
    return evidence.bias_error > _LARGE_BIAS and evidence.mean_surprise > _CLEAR_SURPRISE


def _lamp_moved(evidence: Evidence, camera: Camera) -> bool:
    """A slope of brightness may be the camera's or a lamp's, but only a lamp also moves the shadows."""
    return abs(camera.shade_across) > _LAMP_SLOPE and evidence.lopsided_surprise > _LAMP_SURPRISE


def _faces_are_unlike(evidence: Evidence, camera: Camera) -> bool:
    if evidence.likeness < _LEAST_LIKENESS:
        return True
    lossy = evidence.own_error > _LOSSY_ERROR
    if lossy and evidence.mean_surprise > _GREAT_SURPRISE and not _lamp_moved(evidence, camera):
        return True
    # Restoring pulls any input towards a face, so a lossy camera is also judged by what it puts out.
    poor_fit = evidence.own_error > _SOUND_ERROR and camera.misfit > _POOR_MISFIT
    return poor_fit and evidence.unrestored_surprise > _CLEAR_SURPRISE


def _landmarks_are_lost(evidence: Evidence) -> bool:
    expected, found = evidence.simulated_transfer, evidence.real_transfer
    # Few faces or few landmarks make a correlation unsteady, so its absence counts only where it was expected.
    unsteadiness = _TRANSFER_SPREAD / np.sqrt(evidence.real_people)
    if expected > _TELLING_TRANSFER and found < _LEAST_TRANSFER * expected - unsteadiness:
        return True
    share = _LEAST_TRANSFER_IF_UNLIKE if evidence.likeness < _CLOSE_LIKENESS else _LEAST_TRANSFER_IF_ALIKE
    return _means_differ(evidence) and found < share * max(expected, _LEAST_EXPECTED_TRANSFER)
