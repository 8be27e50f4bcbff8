"""Controls that leave the keyboard with the canvas."""

from collections.abc import Mapping
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QHBoxLayout, QListWidget, QToolButton, QWidget

from bayeslens.gui.widgets.buttons import ActionButton

W = TypeVar("W", bound=QWidget)


def unfocused(widget: W) -> W:
    widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return widget


def icon_button(action: QAction) -> QToolButton:
    """A button with the action's icon alone, whose tip teaches the key."""
    key = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    action.setToolTip(f"{action.iconText()} ({key})")
    button = unfocused(QToolButton())
    button.setDefaultAction(action)
    return button


def button_row(actions: Mapping[str, QAction], **titles: str) -> QHBoxLayout:
    """A button for each action that is named, with the title given."""
    row = QHBoxLayout()
    row.setSpacing(3)
    for name, title in titles.items():
        row.addWidget(unfocused(ActionButton(actions[name], title)))
    return row


def wrapping_list() -> QListWidget:
    widget = unfocused(QListWidget())
    widget.setWordWrap(True)
    widget.setAlternatingRowColors(True)
    widget.setSpacing(1)
    widget.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    widget.setResizeMode(QListWidget.ResizeMode.Adjust)
    widget.setTextElideMode(Qt.TextElideMode.ElideNone)
    widget.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
    return widget
