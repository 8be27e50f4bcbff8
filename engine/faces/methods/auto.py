"""The default: as much as the evidence supports, which is the whole camera, only its detail, or nothing.

It never picks a method that paints a face from other people's.
"""

from dataclasses import replace
from typing import TYPE_CHECKING

from bayeslens.engine.faces.familiarity import Signature
from bayeslens.engine.faces.methods import camera, detail, unchanged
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
    from bayeslens.engine.faces.camera.detail import DetailModel
    from bayeslens.engine.faces.camera.model import CameraModel
    from bayeslens.engine.faces.camera.trust import doubt_about_detail, doubt_about_tone

    def leave_unchanged(why: str) -> Restorer:
        reason = f"The faces are left as they are, because {why}."
        return replace(sets.fit(unchanged.METHOD), reason=reason, keeps_grey=True)

    with stage(0, 0.6):
        whole = sets.fit(camera.METHOD)
    model, verdict = whole.model, whole.verdict
    assert isinstance(model, CameraModel) and verdict
    if not (doubt := doubt_about_tone(model, verdict, sets.clean, sets.degraded)):
        if model.correction is not None:  # It would trade the faces' own light for that of the clean set.
            whole = replace(whole, model=replace(model, correction=None), reason=passing_reason(model.camera))
        return replace(whole, signatures=_signatures(sets, model.camera), keeps_grey=not colourise)
    if obstacle := doubt_about_detail(model.camera, sets.clean, sets.degraded):
        return leave_unchanged(obstacle)
    with stage(0.6, 1):
        lesser = sets.fit(detail.METHOD)
    assert isinstance(lesser.model, DetailModel)
    if not (faults := "; ".join(lesser.model.camera.faults())):
        return leave_unchanged(f"{doubt}, and no blur, noise or JPEG shows clearly enough to be undone")
    reason = (
        f"The faces keep their own exposure, colour and light, because {doubt}. What is undone: {faults}."
    )
    return replace(lesser, reason=reason, signatures=_signatures(sets, lesser.model.camera), keeps_grey=True)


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
