"""The aligned face by every method: in panes or on a contact sheet, under a line that says what was chosen."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHBoxLayout, QStackedWidget, QVBoxLayout, QWidget

from bayeslens.engine.faces.methods import RESTORERS, compared_methods
from bayeslens.engine.faces.photos import UNFAMILIAR
from bayeslens.engine.faces.restorer import ASKED_FOR, Restorer
from bayeslens.gui.restore.board import Board
from bayeslens.gui.restore.gallery import Gallery
from bayeslens.gui.restore.session import Session
from bayeslens.gui.restore.sheet import SheetView
from bayeslens.gui.widgets.buttons import ActionButton
from bayeslens.gui.widgets.choice import Choice
from bayeslens.gui.widgets.text import labelled, plain_label


def what_it_does(restorer: Restorer | None) -> str:
    """The method that Auto has chosen, and why."""
    if not restorer or restorer.reason == ASKED_FOR:
        return ""
    return f"{RESTORERS[restorer.method].title}. {restorer.reason}"


class Comparison(QWidget):
    def __init__(self, session: Session, gallery: Gallery, show_sheet: QAction) -> None:
        super().__init__()
        self._session, self._gallery, self._show_sheet = session, gallery, show_sheet
        self.board, self.sheet = Board(session, gallery), SheetView(session, gallery)
        self.method = Choice({name: (each.title, each.tip) for name, each in compared_methods().items()})
        self.method.chosen.connect(session.choose)
        self._use = labelled("Use ★", self.method, "The restorer that is exported and saved")
        self.explanation = plain_label(wrap=True)
        self._views = QStackedWidget()
        for view in (self.board, self.sheet):
            self._views.addWidget(view)
        bar = QHBoxLayout()
        bar.addWidget(self._use)
        bar.addStretch(1)
        bar.addWidget(ActionButton(show_sheet))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addLayout(bar)
        layout.addWidget(self.explanation)
        layout.addWidget(self._views, 1)
        gallery.updated.connect(self._refresh)
        show_sheet.toggled.connect(self._refresh)

    def fit(self) -> None:
        self.board.link.fit()
        self.sheet.fit()

    def _refresh(self) -> None:
        session, entry = self._session, self._gallery.current
        self._views.setCurrentWidget(self.sheet if self._show_sheet.isChecked() else self.board)
        self._use.setVisible(not session.loaded)
        result = entry.results.get(session.chosen_name) if entry else None
        text = f"This face {UNFAMILIAR}." if result and result.unfamiliar else what_it_does(session.chosen)
        self.explanation.setText(text)
        self.explanation.setVisible(bool(text))
