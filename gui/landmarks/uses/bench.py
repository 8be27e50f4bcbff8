"""The row of uses, and the page of the one in view. A page is built when it is first shown."""

import importlib
from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHBoxLayout, QStackedWidget, QVBoxLayout, QWidget

from bayeslens.engine.landmarks.analysis.marked import POINT_OPTIONS, SUGGESTIONS
from bayeslens.engine.landmarks.analysis.measuring import ESTIMATE_MISSING
from bayeslens.engine.options import Option
from bayeslens.engine.wording import counted
from bayeslens.gui.landmarks.uses.chosen import ChosenFaces
from bayeslens.gui.landmarks.uses.page import Page
from bayeslens.gui.widgets.buttons import MainButton, menu_button
from bayeslens.gui.widgets.empty_state import EmptyState
from bayeslens.gui.widgets.pages import PageBar
from bayeslens.gui.widgets.text import ElidedLabel, plain_tip


class Bench(QWidget):
    def __init__(self, chosen: ChosenFaces, tips: Mapping[str, str]) -> None:
        super().__init__()
        self.chosen, self._titles = chosen, list(tips)
        self.pages: dict[str, Page] = {}
        self._buttons: dict[str, MainButton] = {}
        self.bar = PageBar()
        for title, tip in tips.items():
            self.bar.setTabToolTip(self.bar.addTab(title), plain_tip(tip))
        self.count = ElidedLabel()
        self.count.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.switches = {option.name: self._switch(option) for option in (*POINT_OPTIONS, ESTIMATE_MISSING)}
        points = menu_button("Which points", "Choose which points count", self.switches.values())
        points.menu().setToolTipsVisible(True)
        back, self._accept = QAction("Mark faces", self), QAction(SUGGESTIONS.label, self)
        back.triggered.connect(lambda: chosen.marking_wanted.emit(None, ()))
        self._accept.triggered.connect(self.switches[SUGGESTIONS.name].trigger)
        self._back = back
        self.empty = EmptyState("face", "", "", back, self._accept)
        self._stack, self._row = QStackedWidget(), QHBoxLayout()
        self._stack.addWidget(self.empty)
        self._row.addWidget(self.bar)
        self._row.addWidget(self.count, 1)
        self._row.addWidget(points)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(self._row)
        layout.addWidget(self._stack, 1)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.bar.currentChanged.connect(self._show)
        chosen.changed.connect(self._outdate)
        chosen.moved.connect(self._follow_face)

    @property
    def page(self) -> Page | None:
        """The one in view, unless there are no faces."""
        shown = self._stack.currentWidget()
        return shown if isinstance(shown, Page) else None

    def enter(self, title: str | None) -> None:
        if title:
            self.bar.blockSignals(True)
            self.bar.setCurrentIndex(self._titles.index(title))
            self.bar.blockSignals(False)
        self.chosen.start()
        self._show()
        self.setFocus()

    def leave(self) -> None:
        self.chosen.stop()
        if self.page:
            self.page.pause()

    def _switch(self, option: Option) -> QAction:
        action = QAction(option.label, self, checkable=True, toolTip=plain_tip(option.tip))
        action.setChecked(bool(option.default))
        action.toggled.connect(partial(self._set_option, option))
        return action

    def _set_option(self, option: Option, on: bool) -> None:
        if option is ESTIMATE_MISSING:
            self.chosen.estimate_missing = on
            self._outdate()
        else:
            self.chosen.options[option.name] = on
            self.chosen.refresh()

    def _outdate(self) -> None:
        for page in self.pages.values():
            page.stale = True
        self._show()

    def _follow_face(self) -> None:
        if self.page and not self.page.stale:
            self.page.follow_face()

    def _show(self) -> None:
        marked, title = self.chosen.marked, self._titles[self.bar.currentIndex()]
        page = (self.pages.get(title) or self._build(title)) if marked else None
        if self.page and self.page is not page:
            self.page.pause()
        self._stack.setCurrentWidget(page or self.empty)
        for name, button in self._buttons.items():
            button.setVisible(page is not None and name == title and button.action.isVisible())
        filtered = " that the filter shows" * self.chosen.is_filtered
        self.count.setText(f"{counted(len(marked), 'face')}{filtered}" if marked else "")
        if page is None:
            self._explain_emptiness(filtered)
        elif page.stale:
            page.reload()
        else:
            page.follow_face()

    def _explain_emptiness(self, filtered: str) -> None:
        marked = self.chosen.marked
        self._back.setVisible(marked is not None)
        self._accept.setVisible(marked is not None and marked.has_unused_suggestions)
        if marked is None:
            self.empty.set_message("Reading the folder…")
        elif marked.has_unused_suggestions:
            advice = "Accept some faces first, or use the suggestions as they are."
            self.empty.set_message(f"The faces{filtered} have only suggestions", advice)
        else:
            advice = "Mark some faces first. You can then align, average, morph and measure them here."
            self.empty.set_message(f"No face{filtered} is marked", advice)

    def _build(self, title: str) -> Page:
        module = importlib.import_module(f"{__package__}.{title.lower()}")
        page = self.pages[title] = getattr(module, f"{title}Page")(self.chosen)
        self._stack.addWidget(page)
        self._buttons[title] = MainButton(page.main)
        self._row.addWidget(self._buttons[title])
        return page
