"""Small controls, set up the one way that the program uses them."""

import math

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialogButtonBox, QDoubleSpinBox, QSpinBox, QToolButton

from bayeslens.gui.widgets.icons import icon
from bayeslens.gui.widgets.text import plain_tip


def whole_number_box(low: int, high: int, suffix: str = "") -> QSpinBox:
    """It reports a number once that is entered, not at every digit."""
    box = QSpinBox(minimum=low, maximum=high, suffix=suffix)
    box.setKeyboardTracking(False)
    return box


def number_box(low: float, high: float, suffix: str = "", decimals: int = 2) -> QDoubleSpinBox:
    box = QDoubleSpinBox(decimals=decimals, suffix=suffix, singleStep=0.1)
    box.setRange(low, high)
    box.setKeyboardTracking(False)
    return box


def flat_button(text: str, tip: str, icon_name: str = "") -> QToolButton:
    """With an icon it shows that alone, and `text` is its name for screen readers."""
    button = QToolButton(autoRaise=True)
    button.setText(text)
    button.setIcon(icon(icon_name))
    button.setToolTip(plain_tip(tip))
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return button


def decimals_for(scale: float) -> int:
    """As many as give four digits to a number of this size."""
    return max(0, 3 - math.floor(math.log10(scale)))


def dialog_buttons(*others: QDialogButtonBox.StandardButton) -> QDialogButtonBox:
    """Cancel and the `others`, without the desktop's coloured icons, which ours do not match."""
    box = QDialogButtonBox()
    for kind in (*others, QDialogButtonBox.StandardButton.Cancel):
        box.addButton(kind).setIcon(icon(""))
    return box
