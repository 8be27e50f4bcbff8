"""Going between marking and the uses of the points. Nothing heavy is imported until one is asked for."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QStackedWidget, QWidget

from bayeslens.engine.landmarks.annotation import Annotation
from bayeslens.engine.landmarks.editing.editor import Editor
from bayeslens.gui.landmarks.state.browser import Browser
from bayeslens.gui.widgets.buttons import ActionButton
from bayeslens.gui.widgets.filmstrip import Filmstrip
from bayeslens.gui.widgets.icons import icon
from bayeslens.gui.widgets.tab import Tab

if TYPE_CHECKING:
    from bayeslens.gui.landmarks.uses.bench import Bench

# "Align" is the class AlignPage in align.py, and so on.
USES = {
    "Align": ("&Align the faces", "Cut out every face, all aligned alike"),
    "Average": ("A&verage the faces", "Make the average face of the folder or of some faces"),
    "Morph": ("M&orph two faces", "Turn one face into another, or into a caricature"),
    "Measure": ("&Measure", "Measure distances, ratios and angles on every face"),
    "Modes": ("Modes of &shape", "See the main ways in which the faces differ in shape"),
    "Agreement": ("A&greement", "Compare these marks with another person's"),
}
_MARKING_MENUS = ("Edit", "Mark", "View")


class Uses(QObject):
    """Make it once the tab's own menus are filled. `open_face` shows a face for marking, with some points chosen."""

    def __init__(
        self,
        tab: Tab,
        editor: Editor,
        browser: Browser,
        filmstrip: Filmstrip,
        open_face: Callable[[Annotation, Sequence[int]], object],
    ) -> None:
        super().__init__(tab)
        self._tab, self._editor, self._browser, self._filmstrip = tab, editor, browser, filmstrip
        self._open_face = open_face
        self.bench: Bench | None = None
        self._stack = QStackedWidget()
        # No key may edit a face that is out of sight.
        self._marking, self._using = QActionGroup(self), QActionGroup(self)
        for group in (self._marking, self._using):
            group.setExclusive(False)
        for menu in _MARKING_MENUS:
            for action in tab.menus.get(menu, ()):
                self._marking.addAction(action)
        tip = "Align, average, morph and measure the marked faces, or compare two people's marks"
        self.toggle = tab.add_action("Use", "&Use the points", self._toggle, "Ctrl+U", tip=tip, icon="chart")
        self._using.addAction(self.toggle)
        tab.add_separator("Use")
        for title, (text, tip) in USES.items():
            self._using.addAction(tab.add_action("Use", text, partial(self.show, title), tip=tip))
        self.button = ActionButton(self.toggle)
        self._tip = self.toggle.statusTip()
        editor.session.moved.connect(self._follow_folder)
        self._follow_folder()

    def around(self, marking: QWidget) -> QWidget:
        """The widget to lay out in place of `marking`."""
        self._stack.addWidget(marking)
        return self._stack

    @property
    def showing(self) -> bool:
        return self._stack.currentIndex() > 0

    @property
    def exporting(self) -> bool:
        return self.bench is not None and self.bench.chosen.exporting

    def show(self, title: str | None = None) -> None:
        """Show one of `USES`, or the last one."""
        if self._editor.session.folder is None:
            return
        if self.bench is None:
            from bayeslens.gui.landmarks.uses.bench import Bench
            from bayeslens.gui.landmarks.uses.chosen import ChosenFaces

            chosen = ChosenFaces(self._tab, self._editor, self._browser, self._filmstrip)
            chosen.marking_wanted.connect(self._mark)
            self.bench = Bench(chosen, {title: tip for title, (_, tip) in USES.items()})
            self._stack.addWidget(self.bench)
        self._stack.setCurrentWidget(self.bench)
        self.bench.enter(title)
        self._follow_stack()

    def leave(self) -> None:
        if self.bench and self.showing:
            self.bench.leave()
            self._stack.setCurrentIndex(0)
            self._follow_stack()
            self._tab.setFocus()

    def _toggle(self) -> None:
        if self.showing:
            self.leave()
        else:
            self.show()

    def _mark(self, face: Annotation | None, points: Sequence[int]) -> None:
        self.leave()
        if face:
            self._open_face(face, points)

    def _follow_stack(self) -> None:
        self._marking.setEnabled(not self.showing)
        self.toggle.setText("&Back to marking" if self.showing else "&Use the points")
        self.toggle.setIcon(icon("landmarks" if self.showing else "chart"))
        self.toggle.setStatusTip("Go on marking faces" if self.showing else self._tip)

    def _follow_folder(self) -> None:
        is_open = self._editor.session.folder is not None
        self._using.setEnabled(is_open)
        if not is_open:
            self.leave()
