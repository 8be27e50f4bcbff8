"""Controls that leave the keyboard with the canvas."""

from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QListWidget, QPushButton, QWidget

W = TypeVar("W", bound=QWidget)


def unfocused(widget: W) -> W:
    widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return widget


def key_button(text: str, action: QAction) -> QPushButton:
    """A button whose tip teaches the key."""
    button = unfocused(QPushButton(text))
    button.setToolTip(
        f"{action.iconText()} ({action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)})"
    )
    button.clicked.connect(action.trigger)
    action.enabledChanged.connect(button.setEnabled)
    return button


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
