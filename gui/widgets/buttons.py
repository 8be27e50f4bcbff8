"""Buttons that stand for a menu's commands: plain ones, and the one main action of a view."""

from collections.abc import Iterable

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QAction, QIcon, QPainter, QPaintEvent, QPalette, QPen
from PySide6.QtWidgets import QMenu, QPushButton, QStyle, QStyleOptionButton

from bayeslens.gui.widgets.icons import icon
from bayeslens.gui.widgets.text import menu_text, plain_tip

_PADDING, _RADIUS = 7, 3
# Wider than an icon, since the style would set the text right against it.
_ICON_ROOM = QSize(19, 16)


class ActionButton(QPushButton):
    """It follows its action: text, icon, tip, tick, and whether it is enabled or there at all.

    `text` stands in for the action's own, where that is too long for a button.
    """

    def __init__(self, action: QAction, text: str = "") -> None:
        super().__init__(autoDefault=False)
        self.action, self._text = action, text
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setIconSize(_ICON_ROOM)
        self.clicked.connect(self._trigger)
        action.changed.connect(self._follow)
        action.visibleChanged.connect(self._follow_visibility)
        if not action.isVisible():
            self.hide()
        self._follow()

    def sizeHint(self) -> QSize:
        """No wider than its label needs: a style's least width would crowd a row of short ones."""
        label = self.fontMetrics().size(Qt.TextFlag.TextShowMnemonic, self.text()).width()
        picture = 0 if self.icon().isNull() else self.iconSize().width() + 4
        return QSize(label + picture + 2 * _PADDING, super().sizeHint().height())

    def _trigger(self) -> None:
        self.action.trigger()
        self._follow()

    def _follow(self) -> None:
        action = self.action
        self.setText(menu_text(self._text or action.iconText() + "…" * action.text().endswith("…")))
        self.setIcon(action.icon())
        self.setEnabled(action.isEnabled())
        self.setCheckable(action.isCheckable())
        self.setChecked(action.isChecked())
        key = action.shortcut().toString(action.shortcut().SequenceFormat.NativeText)
        self.setToolTip(plain_tip((action.statusTip() or action.iconText()) + f" ({key})" * bool(key)))

    def _follow_visibility(self) -> None:
        self.setVisible(self.action.isVisible())


class MainButton(ActionButton):
    """Filled with the accent colour. A view has one: what its user most likely came to do."""

    def sizeHint(self) -> QSize:
        return super().sizeHint() + QSize(_PADDING, 0)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.isEnabled():
            super().paintEvent(event)
            return
        option = QStyleOptionButton()
        self.initStyleOption(option)
        fill, ink = self.palette().accent().color(), self.palette().highlightedText().color()
        option.palette.setColor(QPalette.ColorRole.ButtonText, ink)
        option.icon = QIcon(
            self.icon().pixmap(self.iconSize(), self.devicePixelRatioF(), QIcon.Mode.Selected)
        )
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(self.palette().text(), 1) if self.hasFocus() else Qt.PenStyle.NoPen)
            painter.setBrush(fill.darker(125 if self.isDown() else 110 if self.underMouse() else 100))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), _RADIUS, _RADIUS)
            self.style().drawControl(QStyle.ControlElement.CE_PushButtonLabel, option, painter, self)


def menu_button(text: str, tip: str, actions: Iterable[QAction], icon_name: str = "") -> QPushButton:
    button = QPushButton(icon(icon_name), text, autoDefault=False)
    button.setToolTip(plain_tip(tip))
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    button.setIconSize(_ICON_ROOM)
    menu = QMenu(button)
    menu.addActions(list(actions))
    button.setMenu(menu)
    return button
