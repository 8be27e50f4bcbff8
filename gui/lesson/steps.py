"""The main points of the two papers, each with the tab that shows it and how to set that up."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QRectF, Qt

from bayeslens.engine.denoising.methods.estimators import RANDOM_OMP
from bayeslens.engine.denoising.samples import sample_paths
from bayeslens.engine.options import default_values

if TYPE_CHECKING:  # A tab is imported when it is first shown.
    from bayeslens.gui.denoise.tab import DenoiseTab

# Places in the first sample photo, as (row, column), and the part round them as (left, top, width, height).
_PLAIN_PATCH, _BUSY_PATCH = (148, 220), (164, 268)
_HEAD_AND_CAMERA = QRectF(130, 75, 220, 115)
SPARSE, PARTIAL = "Protter, Yavneh and Elad", "Michaeli and Eldar"


@dataclass(frozen=True)
class Step:
    paper: str
    title: str
    text: str
    tab: str
    #: It takes the tab, which belongs to the lesson and not to the user.
    set_up: Callable[[Any], object]


def _compare(page: str, patch: tuple[int, int] | None, tab: "DenoiseTab") -> None:
    session, viewer = tab.session, tab.viewer

    def point() -> None:
        viewer.grid.set_aspect(_HEAD_AND_CAMERA.width() / _HEAD_AND_CAMERA.height())
        viewer.show_area(_HEAD_AND_CAMERA)
        if patch:
            session.pick_patch(*patch)
            tab.inspector.patch.pages.setCurrentIndex(0)

    session.set_added("white")
    session.added_sigma = 25.0
    session.adjust(live=False, **default_values(RANDOM_OMP.options) | {"stride": 8})
    tab.view_commands.wipe.setChecked(False)
    viewer.show_panes(["clean", "noisy", "map", "mmse"])
    viewer.set_look("image")
    tab.show_page(page)
    if session.image and session.image.path == sample_paths()[0] and not session.loader.loading:
        point()
    else:
        session.image_changed.connect(point, Qt.ConnectionType.SingleShotConnection)
        tab.open_samples()
    tab.browser.hide()


def _experiment(name: str) -> Callable[[Any], object]:
    return lambda tab: tab.show_experiment(name)


STEPS = (
    Step(
        SPARSE,
        "Averaging beats picking the best",
        "Each 8×8 patch is taken to be a sum of a few patterns, called atoms. MAP picks the one likeliest set of "
        "atoms, and MMSE averages over all sets. Compare the two, and their scores, while you move the noise slider.",
        "Denoise",
        partial(_compare, "model", None),
    ),
    Step(
        SPARSE,
        "MAP jumps, and MMSE rises smoothly",
        "The upper plot has a dot for each atom of the outlined patch. MAP keeps an atom whole or drops it, so near "
        "its jump a little noise changes everything. MMSE keeps as much as it believes. Click other patches.",
        "Denoise",
        partial(_compare, "patch", _PLAIN_PATCH),
    ),
    Step(
        SPARSE,
        "Why MAP keeps one atom, or all 64",
        "In the lower plot the bars favour a middle size. But each middle size is split among countless sets, so "
        "even the best of them (the line) is unlikely. Only one set has all 64 atoms, and MAP takes it.",
        "Denoise",
        partial(_compare, "patch", _BUSY_PATCH),
    ),
    Step(
        SPARSE,
        "The average has a closed form",
        "There are 2⁶⁴ sets to average over. The paper's main result is that with orthonormal atoms a short formula "
        "does it exactly. With three atoms we can also visit every set: those rings lie on the formula's line.",
        "Experiments",
        _experiment("synthetic"),
    ),
    Step(
        SPARSE,
        "Sampling only comes close",
        "Random-OMP averages a few random sets instead. More runs help at first, but it draws the sets with "
        "slightly wrong chances, so its distance from the exact average never reaches zero.",
        "Experiments",
        _experiment("runs"),
    ),
    Step(
        PARTIAL,
        "Learning without a single pair",
        "To estimate X from Y when no example has both, go through a third quantity Z that every example has: from "
        "Y to Z, then from Z to X. In two cases that becomes as good as knowing everything, and the regret falls to 0.",
        "Experiments",
        _experiment("convergence"),
    ),
    Step(
        PARTIAL,
        "It is only as good as the go-between",
        "The paper proves that no estimator has less regret in the worst case. But the less Z says about X, "
        "the more is lost, until nothing better than the mean of X is left.",
        "Experiments",
        _experiment("regret"),
    ),
    Step(
        PARTIAL,
        "Faces, through their landmarks",
        "Here X is a clean face, Y a degraded one, and Z the landmarks. These carry shape but not identity, so the "
        "minimax estimate stays near the mean face. Learning the camera from the same two sets recovers far more.",
        "Restore",
        lambda tab: tab.show_experiment(),
    ),
)
