"""Compact rows, columns and buttons for the tab's narrow panels."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QFrame, QPushButton, QScrollArea, QWidget

from bayeslens.gui.widgets.text import plain_tip


def column(*widgets: QWidget, spacing: int = 4, stretched: QWidget | None = None) -> QWidget:
    return _box(QBoxLayout.Direction.TopToBottom, widgets, spacing, stretched)


def row(*widgets: QWidget) -> QWidget:
    return _box(QBoxLayout.Direction.LeftToRight, widgets, 4)


def scrolling(content: QWidget) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(content)
    return area


def small_button(text: str, tip: str) -> QPushButton:
    button = QPushButton(text, autoDefault=False)
    button.setToolTip(plain_tip(tip))
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    button.setMinimumWidth(button.fontMetrics().horizontalAdvance(text) + 12)
    return button


def _box(
    direction: QBoxLayout.Direction,
    widgets: tuple[QWidget, ...],
    spacing: int,
    stretched: QWidget | None = None,
) -> QWidget:
    box = QWidget()
    layout = QBoxLayout(direction, box)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    for widget in widgets:
        layout.addWidget(widget, int(widget is stretched))
    return box
