"""The default: as much as the evidence supports, which is the whole camera, its detail, the blind restorer or nothing.

It never picks a method that paints a face from other people's.
"""

from dataclasses import replace
from typing import TYPE_CHECKING

from bayeslens.engine.faces.familiarity import Signature
from bayeslens.engine.faces.methods import blind, camera, detail, unchanged
from bayeslens.engine.faces.resampling import conformed
from bayeslens.engine.faces.restorer import Restorer
from bayeslens.engine.faces.training import RestoreMethod, TrainingSets
from bayeslens.engine.jobs import stage
from bayeslens.engine.options import Option

if TYPE_CHECKING:
    from bayeslens.engine.faces.camera.simulation import Camera

COLOURISE = Option(
    "colourise",
    "Colour grey faces",
    False,
    "Give grey faces the likeliest colour, where the clean faces have colour and the whole camera is undone.",
)


def _fit(sets: TrainingSets, colourise: bool) -> Restorer:
    from bayeslens.engine.faces.camera.check import passing_reason
    from bayeslens.engine.faces.camera.model import CameraModel
    from bayeslens.engine.faces.camera.trust import Doubts

    with stage(0, 0.25):
        learned = sets.once(camera.learn_camera)
    doubts = Doubts(learned, sets.clean, sets.degraded)
    if doubt := doubts.about_room():
        with stage(0.25, 1):
            return _lesser(sets, doubt, doubts.about_detail())
    with stage(0.25, 0.75):
        whole = sets.fit(camera.METHOD)
    model, verdict = whole.model, whole.verdict
    assert isinstance(model, CameraModel) and verdict
    if doubt := doubts.about_tone(model, verdict):
        with stage(0.75, 1):
            return _lesser(sets, doubt, doubts.about_detail())
    if model.correction is not None:  # It would trade the faces' own light for that of the clean set.
        whole = replace(whole, model=replace(model, correction=None), reason=passing_reason(learned))
    return replace(whole, signatures=_signatures(sets, learned), keeps_grey=not colourise)


def _lesser(sets: TrainingSets, doubt: str, obstacle: str | None) -> Restorer:
    """What is left to do where the whole camera cannot be trusted."""
    from bayeslens.engine.faces.camera.detail import DetailModel

    if obstacle:
        reason = f"The faces are left as they are, because {obstacle}."
        return replace(sets.fit(unchanged.METHOD), reason=reason, keeps_grey=True)
    lesser = sets.fit(detail.METHOD)
    assert isinstance(lesser.model, DetailModel)
    kept = f"The faces keep their own exposure, colour and light, because {doubt}."
    if not (faults := "; ".join(lesser.model.camera.faults())):
        reason = f"{kept} No fault shows clearly enough to be learned, so only the blind restorer is used."
        return replace(sets.fit(blind.METHOD), reason=reason, keeps_grey=True)
    signatures = _signatures(sets, lesser.model.camera)
    return replace(lesser, reason=f"{kept} What is undone: {faults}.", signatures=signatures, keeps_grey=True)


def _signatures(sets: TrainingSets, learned: "Camera") -> tuple[Signature, ...]:
    """What tells this camera's faces apart. Levels do if it bends them, but under a threshold they jump."""
    from bayeslens.engine.faces.camera.evidence import sample

    if not learned.faults():
        return ()
    clean, real = sample(sets.clean).planes, sample(sets.degraded).planes
    stacks = real, learned.simulate(clean, real.shape[2:]), conformed(clean, real.shape[1:])
    by_levels = learned.changes_tone and learned.threshold_level() is None
    summaries = ("texture", "levels") if by_levels else ("texture",)
    return tuple(Signature.of(summary, *stacks) for summary in summaries)


METHOD = RestoreMethod(
    "auto",
    "Auto",
    "Undoes as much of the camera as the evidence supports: all of it, only its blur and noise, or nothing",
    _fit,
    (COLOURISE,),
    slow=True,
)
