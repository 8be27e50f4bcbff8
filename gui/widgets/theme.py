"""The light and dark themes, and colours that read well on both."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPalette
from PySide6.QtWidgets import QApplication, QProxyStyle, QStyle, QStyleOption, QWidget

from bayeslens.engine.figures import SERIES_COLOURS

__all__ = ["SERIES_COLOURS", "apply_theme", "theme_palette"]

_Role = QPalette.ColorRole
_ROLES = {
    # roles: (light, dark)
    (_Role.Window,): ("#f2f3f5", "#292b30"),
    (_Role.Base, _Role.ToolTipBase): ("#ffffff", "#141518"),
    (_Role.AlternateBase,): ("#e6e8eb", "#202225"),
    (_Role.Button,): ("#f8f9fa", "#363a40"),
    (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText): ("#1b1d21", "#e6e8eb"),
    (_Role.PlaceholderText,): ("#5f6670", "#a0a6af"),
    (_Role.Mid,): ("#c4c8ce", "#474b52"),
    (_Role.Highlight, _Role.Accent): ("#1f6fc4", "#2f7fd6"),
    (_Role.HighlightedText,): ("#ffffff", "#ffffff"),
    (_Role.Link,): ("#1a62b0", "#74b4f8"),
}


class _OutlinedTicks(QProxyStyle):
    """Fusion outlines a tick box in a darker shade of the window, which a dark theme cannot show."""

    def drawPrimitive(
        self,
        element: QStyle.PrimitiveElement,
        option: QStyleOption,
        painter: QPainter,
        widget: QWidget | None = None,
    ) -> None:
        super().drawPrimitive(element, option, painter, widget)
        if element == QStyle.PrimitiveElement.PE_IndicatorCheckBox:
            painter.save()
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(option.palette.color(QPalette.ColorGroup.Disabled, _Role.Text))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(QRectF(option.rect).adjusted(0.5, 0.5, -0.5, -0.5))
            painter.restore()


def theme_palette(dark: bool) -> QPalette:
    palette = QPalette(QColor(_ROLES[(_Role.Button,)][dark]), QColor(_ROLES[(_Role.Window,)][dark]))
    for roles, colours in _ROLES.items():
        for role in roles:
            palette.setColor(role, QColor(colours[dark]))
    for role in (_Role.WindowText, _Role.Text, _Role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor("#747982" if dark else "#9aa0a8"))
    return palette


def apply_theme(dark: bool) -> None:
    QApplication.styleHints().setColorScheme(Qt.ColorScheme.Dark if dark else Qt.ColorScheme.Light)
    style = QApplication.style()
    if dark and not isinstance(style, _OutlinedTicks):
        QApplication.setStyle(_OutlinedTicks("Fusion"))
    elif not isinstance(style, _OutlinedTicks) and style.name() != "fusion":
        QApplication.setStyle("Fusion")
    QApplication.setPalette(theme_palette(dark))
