"""What the Denoise tab remembers of its panes and its side panel."""

from PySide6.QtCore import QSettings

from bayeslens.engine.denoising.compare.figure import CLEAN
from bayeslens.engine.denoising.compare.results import NOISY
from bayeslens.gui.denoise import labels
from bayeslens.gui.denoise.inspector import PAGES, Inspector
from bayeslens.gui.denoise.viewer import MAX_PANES, Viewer
from bayeslens.gui.widgets.tab import saved_value

_VERSION = 3
# The keys for when noise is added (True), and for when it is not.
_PANES = {True: "panes_with_added_noise", False: "panes_already_noisy"}
_PAGE = {True: "page", False: "page_already_noisy"}
# Up to these versions (1 stored no number), these panes were stored unless the user chose others.
_OLD_DEFAULTS = {False: (1, [NOISY, "nonlocal"]), True: (2, [CLEAN, NOISY, "map", "mmse", "random-omp"])}


def save_panes(settings: QSettings, viewer: Viewer, inspector: Inspector) -> None:
    settings.setValue("version", _VERSION)
    for adding, contents in viewer.layouts.items():
        ours = labels.contents(adding)  # The user's own code is never run because it was last time.
        settings.setValue(_PANES[adding], " ".join(content for content in contents if content in ours))
        settings.setValue(_PAGE[adding], list(PAGES).index(inspector.chosen[adding]))


def restore_panes(settings: QSettings, viewer: Viewer, inspector: Inspector) -> None:
    version, pages = saved_value(settings, "version", 1), list(PAGES)
    for adding, contents in viewer.layouts.items():
        saved = [
            name
            for name in saved_value(settings, _PANES[adding], "").split()
            if name in labels.contents(adding)
        ]
        last_version, old_default = _OLD_DEFAULTS[adding]
        if saved and not (version <= last_version and saved == old_default):
            contents[:] = saved[:MAX_PANES]
        page = saved_value(settings, _PAGE[adding], pages.index(inspector.chosen[adding]), range(len(pages)))
        inspector.chosen[adding] = pages[page]
