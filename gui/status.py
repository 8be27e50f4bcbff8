"""The status bar: remarks, and the progress of the tab in view."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QStatusBar

from bayeslens.gui.widgets.controls import flat_button
from bayeslens.gui.widgets.tab import Tab
from bayeslens.gui.widgets.text import ElidedLabel

_REMARK_MS = 8000
# Work that is over sooner than this would only make the bar flicker.
_PROGRESS_DELAY_MS = 200


class StatusBar(QStatusBar):
    def __init__(self) -> None:
        super().__init__()
        self._tab: Tab | None = None
        self.activity = ElidedLabel()
        self.bar = QProgressBar(maximum=1000, textVisible=False)
        self.bar.setFixedSize(160, 12)
        self.cancel = flat_button("Cancel", "Stop the work in progress")
        self.cancel.clicked.connect(lambda: self._tab and self._tab.cancel_jobs())
        self._delay = QTimer(self, singleShot=True, interval=_PROGRESS_DELAY_MS)
        self._delay.timeout.connect(lambda: self._show_progress(True))
        for widget in (self.activity, self.bar, self.cancel):
            self.addPermanentWidget(widget)
        self.setContentsMargins(4, 0, 6, 0)
        self.setFixedHeight(self.sizeHint().height())
        self._show_progress(False)

    def listen_to(self, tab: Tab) -> None:
        tab.remarked.connect(lambda text: self.showMessage(text, _REMARK_MS))
        tab.progressed.connect(lambda fraction, text: self._progress(tab, fraction, text))
        tab.busy_changed.connect(self._update)

    def follow(self, tab: Tab) -> None:
        if tab is not self._tab:
            self._tab = tab
            self._progress(tab, 0.0, "")
            self._update()

    def _progress(self, tab: Tab, fraction: float, text: str) -> None:
        if tab is self._tab:
            self.activity.setText(text or "Working")
            self.bar.setMaximum(1000 if fraction > 0 else 0)
            self.bar.setValue(round(1000 * fraction))

    def _update(self) -> None:
        if not (self._tab and self._tab.busy):
            self._delay.stop()
            self._show_progress(False)
        elif not self.bar.isHidden():
            self._show_progress(True)
        elif not self._delay.isActive():
            self._delay.start()

    def _show_progress(self, shown: bool) -> None:
        self.activity.setVisible(shown)
        self.bar.setVisible(shown)
        self.cancel.setVisible(shown and self._tab is not None and self._tab.can_cancel)
