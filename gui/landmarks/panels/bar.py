"""The row of buttons above the canvas."""

from collections.abc import Mapping

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHBoxLayout, QWidget

from bayeslens.gui.landmarks.panels.controls import icon_button, unfocused
from bayeslens.gui.widgets.buttons import ActionButton, MainButton


class Bar(QHBoxLayout):
    def __init__(
        self,
        opening: QAction,
        actions: Mapping[str, QAction],
        schemes: QWidget,
        progress: QWidget,
        uses: QWidget,
    ) -> None:
        super().__init__()
        actions["accept"].setIconText("Accept")
        unfinished, whole = (
            ActionButton(actions["unfinished"], "Next unfinished"),
            ActionButton(actions["whole"], "Suggest all"),
        )
        accept = MainButton(actions["accept"])
        accept.setMinimumWidth(accept.sizeHint().width())  # Its text changes, and the row must not shift.
        self._for_marking = unfinished, whole, accept
        steps = [icon_button(actions[name]) for name in ("previous", "next")]
        for widget in (ActionButton(opening, "Open…"), schemes, *steps, unfinished):
            self.addWidget(unfocused(widget))
        self.addSpacing(6)
        self.addWidget(progress, 1)
        for widget in (whole, uses, ActionButton(actions["export"], "Export…"), accept):
            self.addWidget(unfocused(widget))

    def set_marking(self, marking: bool) -> None:
        """Hide the buttons that do nothing while the points are being used."""
        for button in self._for_marking:
            button.setVisible(marking)
