"""The commands by which the user names a method of their own."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from bayeslens.engine.denoising.compare.own.spec import OwnSpec
from bayeslens.engine.errors import BayesLensError
from bayeslens.gui.denoise.own import naming
from bayeslens.gui.denoise.own.methods import OwnMethods
from bayeslens.gui.denoise.viewer import CHOOSE_CODE, Viewer
from bayeslens.gui.widgets.tab import Tab

Asking = Callable[[QWidget, naming.Named], None]

_ENTRIES: Sequence[tuple[str, Asking, str, str]] = (
    (
        "Your &function or model…",
        naming.choose_code,
        "code",
        "A Python file with f(image, sigma), or an ONNX model",
    ),
    (
        "A new function, from an &example…",
        naming.write_example,
        "",
        "Write a Python file to edit, and show it",
    ),
    ("A folder of &results…", naming.choose_results, "folder", "Another tool's results, matched by name"),
)


class OwnCommands(QObject):
    def __init__(self, tab: Tab, own: OwnMethods, viewer: Viewer) -> None:
        super().__init__(tab)
        self._tab, self._own, self._viewer = tab, own, viewer
        self.actions = [
            tab.add_action("Compare", text, partial(self._ask, asking), icon=icon, tip=tip)
            for text, asking, icon, tip in _ENTRIES
        ]
        viewer.own_requested.connect(
            lambda entry, index: self._ask(
                naming.choose_code if entry == CHOOSE_CODE else naming.choose_results, index
            )
        )

    def offer(self, path: Path) -> None:
        """A file that was only opened or dropped gets a pane, and does not run until the user says so."""
        self._ask(lambda parent, named: naming.name_code(parent, path, named), allowed=False)

    def _ask(self, asking: Asking, index: int | None = None, allowed: bool = True) -> None:
        try:
            asking(self._tab, partial(self._show, index, allowed))
        except BayesLensError as error:
            self._tab.complain(str(error))

    def _show(self, index: int | None, allowed: bool, spec: OwnSpec) -> None:
        self._tab.banner.clear()
        name = self._own.add(spec)
        if allowed:
            self._own.allow(name)
            self._tab.say(spec.describe())
        if index is not None:
            self._viewer.choose(index, name)
        elif self._viewer.isVisible() and name not in self._viewer.contents:
            self._viewer.add_pane(name)
