"""The main window, which only assembles the tabs."""

import importlib
import logging
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QMargins, QSettings, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QTabWidget, QVBoxLayout, QWidget

from bayeslens.gui.menus import Menus
from bayeslens.gui.status import StatusBar
from bayeslens.gui.widgets.bridge import JobRunner
from bayeslens.gui.widgets.tab import Tab, saved_bytes
from bayeslens.gui.widgets.workspace import Workspace

# "Denoise" is the class DenoiseTab in gui/denoise/tab.py, and so on. A tab is built when first shown.
TAB_TIPS = {
    "Denoise": "Compare denoisers side by side, and clean up noisy photos",
    "Landmarks": "Mark points on a folder of faces",
    "Restore": "Restore faces from a camera whose faults are unknown",
    "Experiments": "Reproduce the claims of the two papers",
}
_TITLES = list(TAB_TIPS)
# How often the window looks for an idle moment in which to import the other tabs.
_IDLE_MS = 700
_PREFERRED_SIZE = QSize(1440, 900)
# Room for the title bar and the frame, whose sizes are not known until the window is shown.
_FRAME = QMargins(20, 40, 20, 20)


class MainWindow(QMainWindow):
    def __init__(self, settings: QSettings, paths: Sequence[Path] = (), title: str = "Denoise") -> None:
        super().__init__()
        self.setWindowTitle("BayesLens")
        self.setAcceptDrops(True)
        self.workspace = Workspace(settings, self)
        self.workspace.mark_requested.connect(lambda path: self.open_in("Landmarks", [path]))
        self._tabs: dict[str, Tab] = {}
        self._page_layouts: dict[str, QVBoxLayout] = {}
        self._menus = Menus(self, settings, _TITLES)
        self._menus.open_requested.connect(self.open_paths)
        self._menus.tab_requested.connect(self.open_in)
        self.status = StatusBar()
        self.setStatusBar(self.status)
        self.pages = QTabWidget(documentMode=True)
        self.pages.tabBar().setFocusPolicy(Qt.FocusPolicy.NoFocus)
        for name, tip in TAB_TIPS.items():
            page = QWidget()
            self._page_layouts[name] = QVBoxLayout(page)
            self._page_layouts[name].setContentsMargins(0, 0, 0, 0)
            self.pages.setTabToolTip(self.pages.addTab(page, name), tip)
        self.setCentralWidget(self.pages)
        room = self.screen().availableSize().shrunkBy(_FRAME)
        self.resize(room.boundedTo(_PREFERRED_SIZE))
        if self.size() != _PREFERRED_SIZE and not settings.contains("geometry"):
            self.setWindowState(Qt.WindowState.WindowMaximized)
        self.restoreGeometry(saved_bytes(settings, "geometry"))
        self.open_in(title, paths)
        self._preloader = JobRunner("preload", self)
        self._idle = QTimer(self, interval=_IDLE_MS)
        self._idle.timeout.connect(self._preload_when_idle)
        self._idle.start()
        self.pages.currentChanged.connect(lambda index: self.open_in(_TITLES[index]))

    @property
    def current_tab(self) -> Tab:
        return self._tabs[_TITLES[self.pages.currentIndex()]]

    def open_paths(self, paths: Sequence[Path]) -> None:
        self.open_in(_TITLES[self.pages.currentIndex()], paths)

    def open_in(self, title: str, paths: Sequence[Path] = ()) -> Tab:
        """Show a tab, and have it open `paths` if there are any."""
        paths = [path.absolute() for path in paths]
        is_new = title not in self._tabs
        tab = self._build(title) if is_new else self._tabs[title]
        self.pages.blockSignals(True)
        self.pages.setCurrentIndex(_TITLES.index(title))
        self.pages.blockSignals(False)
        self._menus.show_for(tab)
        self.status.follow(tab)
        if paths:
            tab.banner.clear()
            self._menus.remember(paths)
        if is_new:
            tab.start(paths)
        elif paths:
            tab.open_paths(paths)
        return tab

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.open_paths([Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()])

    def closeEvent(self, event: QCloseEvent) -> None:
        if not all(tab.may_close() for tab in self._tabs.values()):
            event.ignore()
            return
        settings = self.workspace.settings
        settings.setValue("geometry", self.saveGeometry())
        for title, tab in self._tabs.items():
            settings.beginGroup(title)
            tab.save_state(settings)
            settings.endGroup()
        settings.sync()
        self.hide()  # A kernel that is being compiled cannot be interrupted, and the user need not watch.
        self._preloader.close()
        for tab in self._tabs.values():
            tab.shutdown()
        event.accept()

    def _preload_when_idle(self) -> None:
        """Import the other tabs in the background, so that the first click on one does not wait for that."""
        if not self.current_tab.busy:
            self._idle.stop()
            self._preloader.submit(lambda: [_tab_class(title) for title in _TITLES])

    def _build(self, title: str) -> Tab:
        tab = self._tabs[title] = _tab_class(title)(self.workspace)
        self._page_layouts[title].addWidget(tab)
        self.status.listen_to(tab)
        settings = self.workspace.settings
        settings.beginGroup(title)
        try:
            tab.restore_state(settings)
        except Exception:  # A layout is not worth a window that never opens again.
            logging.getLogger(__name__).exception("The saved layout of the %s tab is unusable", title)
        finally:
            settings.endGroup()
        return tab


def _tab_class(title: str) -> type[Tab]:
    return getattr(importlib.import_module(f"bayeslens.gui.{title.lower()}.tab"), f"{title}Tab")
