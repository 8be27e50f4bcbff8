"""The side panel."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QTabWidget, QVBoxLayout, QWidget

from bayeslens.engine.denoising.colour import CHANNEL_NAMES
from bayeslens.engine.denoising.compare.shots import NOISY, Insight
from bayeslens.gui.denoise.model_panel import ModelPanel
from bayeslens.gui.denoise.noise_panel import NoisePanel
from bayeslens.gui.denoise.patch_panel import PatchPanel
from bayeslens.gui.denoise.session import Session
from bayeslens.gui.denoise.settings_panel import SettingsPanel
from bayeslens.gui.widgets.choice import Choice
from bayeslens.gui.widgets.image_view import ViewLink

_CHANNEL_TIP = "Colour is split into brightness and two colour differences, each with a prior of its own."


class Inspector(QWidget):
    def __init__(self, session: Session, link: ViewLink) -> None:
        super().__init__()
        self._session = session
        self._insight = Insight()
        self.model, self.patch, self.noise, self.settings = (
            ModelPanel(link),
            PatchPanel(),
            NoisePanel(),
            SettingsPanel(session),
        )
        self.pages = QTabWidget()
        self.pages.tabBar().setFocusPolicy(Qt.FocusPolicy.NoFocus)
        for page, name, tip in (
            (self.model, "Model", "What the patch estimators learned from this image"),
            (self.patch, "Patch", "Why the estimators differ on the patch you click"),
            (self.noise, "Noise", "The noise that the methods assume"),
            (self.settings, "Settings", "Patch size, dictionary, fit, effort and display levels"),
        ):
            self.pages.setTabToolTip(self.pages.addTab(page, name), tip)
        self.channel = Choice(
            {index: (f"Channel: {name}", _CHANNEL_TIP) for index, name in enumerate(CHANNEL_NAMES)}
        )
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        layout.addWidget(self.pages, 1)
        layout.addWidget(self.channel)
        self.channel.chosen.connect(self._turn_page)
        self.pages.currentChanged.connect(self._turn_page)
        session.source_changed.connect(self._turn_page)
        session.insight_arrived.connect(self._show_insight)
        session.shot_arrived.connect(lambda method: self._show_noise() if method == NOISY else None)

    def showEvent(self, event: QShowEvent) -> None:
        self._turn_page()

    def hideEvent(self, event: QHideEvent) -> None:
        self._session.inspect(None)

    def _turn_page(self) -> None:
        source, on_model = self._session.source, self.pages.currentWidget() in (self.model, self.patch)
        self.channel.setVisible(on_model and source is not None and source.colour.ndim == 3)
        self._session.inspect(self.channel.value() if on_model and self.isVisible() else None)
        self._show_insight(self._insight)
        self._show_noise()

    def _show_insight(self, insight: Insight) -> None:
        self._insight = insight
        if isinstance(page := self.pages.currentWidget(), ModelPanel | PatchPanel):
            page.show_insight(insight)

    def _show_noise(self) -> None:
        if self.pages.currentWidget() is self.noise:
            self.noise.show_noise(self._session.shots.get(NOISY))
