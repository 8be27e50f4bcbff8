"""What the Denoise tab remembers of its panes and its side panel."""

from PySide6.QtCore import QSettings

from bayeslens.engine.denoising.compare.results import NOISY
from bayeslens.gui.denoise import labels
from bayeslens.gui.denoise.inspector import PAGES, Inspector
from bayeslens.gui.denoise.viewer import MAX_PANES, Viewer
from bayeslens.gui.widgets.tab import saved_value

_VERSION = 2
# The keys for when noise is added (True), and for when it is not.
_PANES = {True: "panes_with_added_noise", False: "panes_already_noisy"}
_PAGE = {True: "page", False: "page_already_noisy"}
# Version 1 stored no number, and stored these panes unless the user chose others.
_DEFAULT_OF_VERSION_1 = [NOISY, "nonlocal"]


def save_panes(settings: QSettings, viewer: Viewer, inspector: Inspector) -> None:
    settings.setValue("version", _VERSION)
    for adding, contents in viewer.layouts.items():
        settings.setValue(_PANES[adding], " ".join(contents))
        settings.setValue(_PAGE[adding], list(PAGES).index(inspector.chosen[adding]))


def restore_panes(settings: QSettings, viewer: Viewer, inspector: Inspector) -> None:
    is_first_version, pages = saved_value(settings, "version", 1) == 1, list(PAGES)
    for adding, contents in viewer.layouts.items():
        saved = [
            name
            for name in saved_value(settings, _PANES[adding], "").split()
            if name in labels.contents(adding)
        ]
        if saved and not (is_first_version and not adding and saved == _DEFAULT_OF_VERSION_1):
            contents[:] = saved[:MAX_PANES]
        page = saved_value(settings, _PAGE[adding], pages.index(inspector.chosen[adding]), range(len(pages)))
        inspector.chosen[adding] = pages[page]
