"""The side panel."""

from functools import cached_property
from typing import TypeVar

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QVBoxLayout, QWidget

from bayeslens.engine.denoising.colour import CHANNEL_NAMES
from bayeslens.engine.denoising.compare.results import ModelReport
from bayeslens.engine.denoising.methods import estimators
from bayeslens.gui.denoise.levels import Levels
from bayeslens.gui.denoise.levels_panel import LevelsPanel
from bayeslens.gui.denoise.model_panel import ModelPanel
from bayeslens.gui.denoise.noise_box import NoiseBox
from bayeslens.gui.denoise.noise_panel import NoisePanel
from bayeslens.gui.denoise.patch_panel import PatchPanel
from bayeslens.gui.denoise.session import Session
from bayeslens.gui.denoise.settings_panel import SettingsPanel
from bayeslens.gui.widgets.choice import Choice
from bayeslens.gui.widgets.image_view import ViewLink
from bayeslens.gui.widgets.pages import Pages

# Saved settings know a page by its place here.
PAGES = {
    "model": "What the patch estimators learned from this image",
    "patch": "Why the estimators differ on the patch you click",
    "noise": "The noise that the methods assume",
    "settings": "The options of the methods in view",
    "levels": "The histogram, and the values shown as black and white",
}
_NAMES = list(PAGES)
_Panel = TypeVar("_Panel", bound=QWidget)
_OF_ESTIMATORS = ("model", "patch")
_CHANNEL_TIP = "Colour is split into brightness and two colour differences, each with a prior of its own."


class Inspector(QWidget):
    """Each page is the attribute of its name, and is built when it is first needed."""

    page_built = Signal()

    def __init__(self, session: Session, levels: Levels, box: NoiseBox, link: ViewLink) -> None:
        super().__init__()
        self._session, self._levels, self._box, self._link = session, levels, box, link
        self._report = ModelReport()
        #: The page to show when noise is added (True) and when it is not.
        self.chosen = {True: "model", False: "noise"}
        self._state: tuple[bool, bool] | None = None
        self._layouts = {}
        self.pages = Pages()
        self.pages.tabBar().setFocusPolicy(Qt.FocusPolicy.NoFocus)
        for name, tip in PAGES.items():
            holder = QWidget()
            self._layouts[name] = QVBoxLayout(holder)
            self._layouts[name].setContentsMargins(0, 0, 0, 0)
            self.pages.setTabToolTip(self.pages.addTab(holder, name.capitalize()), tip)
        self.channel = Choice(
            {index: (f"Channel: {name}", _CHANNEL_TIP) for index, name in enumerate(CHANNEL_NAMES)}
        )
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        layout.addWidget(self.pages, 1)
        layout.addWidget(self.channel)
        self.channel.chosen.connect(self._fill_page)
        self.pages.currentChanged.connect(self._turned)
        session.image_changed.connect(self._fill_page)
        session.changed.connect(self._follow_session)
        session.report_arrived.connect(self._show_report)

    @cached_property
    def model(self) -> ModelPanel:
        return self._place("model", ModelPanel(self._link))

    @cached_property
    def patch(self) -> PatchPanel:
        return self._place("patch", PatchPanel())

    @cached_property
    def noise(self) -> NoisePanel:
        return self._place("noise", NoisePanel(self._session, self._box))

    @cached_property
    def settings(self) -> SettingsPanel:
        return self._place("settings", SettingsPanel(self._session))

    @cached_property
    def levels(self) -> LevelsPanel:
        return self._place("levels", LevelsPanel(self._session, self._levels))

    @property
    def page(self) -> str:
        return _NAMES[self.pages.currentIndex()]

    @property
    def has_estimators(self) -> bool:
        return any(method in estimators.METHODS for method in self._session.methods)

    def turn_to(self, page: str) -> None:
        self.pages.setCurrentIndex(_NAMES.index(page))

    def showEvent(self, event: QShowEvent) -> None:
        self._fill_page()

    def hideEvent(self, event: QHideEvent) -> None:
        self._session.inspect(None)

    def _place(self, name: str, panel: _Panel) -> _Panel:
        self._layouts[name].addWidget(panel)
        panel.show()
        self.page_built.emit()
        return panel

    def _turned(self) -> None:
        self.chosen[bool(self._session.added)] = self.page
        self._fill_page()

    def _follow_session(self) -> None:
        adding, with_estimators = state = bool(self._session.added), self.has_estimators
        if state != self._state:
            self._state = state
            with QSignalBlocker(self.pages):
                for name in _OF_ESTIMATORS:
                    self.pages.setTabVisible(_NAMES.index(name), with_estimators)
                page = self.chosen[adding]
                self.turn_to(page if with_estimators or page not in _OF_ESTIMATORS else "noise")
            self._fill_page()

    def _fill_page(self) -> None:
        image, on_model = self._session.image, self.page in _OF_ESTIMATORS
        self.channel.setVisible(on_model and image is not None and image.is_colour)
        self._session.inspect(self.channel.value() if on_model and self.isVisible() else None)
        if on_model:
            self._show_report(self._report)
        elif self.isVisible() and self._state:
            getattr(self, self.page)

    def _show_report(self, report: ModelReport) -> None:
        """The model's page is built only once there is a model, so that the results come first."""
        self._report = report
        wanted = report.prior is not None or self.page == "patch" or self.page in vars(self)
        if self.page in _OF_ESTIMATORS and self.isVisible() and wanted:
            getattr(self, self.page).show_report(report)
