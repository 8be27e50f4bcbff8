"""Labels and tooltips in which a user's text stays text: Qt would read a file named ``<b>x`` as markup."""

import html

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import QFormLayout, QHBoxLayout, QLabel, QWidget


def plain_label(text: str = "", *, wrap: bool = False, muted: bool = False) -> QLabel:
    label = QLabel()
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setText(text)
    label.setWordWrap(wrap)
    if muted:
        label.setForegroundRole(QPalette.ColorRole.PlaceholderText)
    return label


def plain_tip(text: str) -> str:
    """A tooltip that shows `text` as it stands, and wraps."""
    return f"<qt>{html.escape(text).replace(chr(10), '<br>')}</qt>" if text else ""


def menu_text(text: str) -> str:
    """Keep an ampersand in a menu, button or tab from becoming a mnemonic."""
    return text.replace("&", "&&")


class ElidedLabel(QLabel):
    """One line of plain text that gives way with an ellipsis, so it never widens the window."""

    def __init__(self, text: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.contentsRect()
        shown = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, area.width() + 1)
        with QPainter(self) as painter:
            painter.drawText(area, self.alignment(), shown)


def heading(text: str) -> ElidedLabel:
    label = ElidedLabel(text)
    font = label.font()
    font.setBold(True)
    label.setFont(font)
    return label


def labelled(text: str, control: QWidget, tip: str) -> QWidget:
    """A control with its name before it, and one tooltip for both."""
    group = QWidget(toolTip=plain_tip(tip))
    layout = QHBoxLayout(group)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.addWidget(plain_label(text))
    layout.addWidget(control, 1)
    control.setAccessibleName(text)
    return group


def add_row(form: QFormLayout, text: str, control: QWidget, tip: str) -> None:
    """`labelled`, in a form. A control that has a tooltip keeps it."""
    label = plain_label(text)
    label.setToolTip(plain_tip(tip))
    control.setToolTip(control.toolTip() or label.toolTip())
    control.setAccessibleName(text)
    form.addRow(label, control)
