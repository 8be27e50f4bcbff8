"""The main window, which only assembles the tabs."""

import importlib
import logging
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from PySide6.QtCore import QMargins, QSettings, QSignalBlocker, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QVBoxLayout, QWidget

from bayeslens.gui.lesson.bar import LessonBar
from bayeslens.gui.lesson.steps import STEPS
from bayeslens.gui.menus import Menus
from bayeslens.gui.status import StatusBar
from bayeslens.gui.widgets.bridge import JobRunner
from bayeslens.gui.widgets.icons import icon
from bayeslens.gui.widgets.pages import Pages
from bayeslens.gui.widgets.tab import Tab, saved_bytes
from bayeslens.gui.widgets.workspace import Workspace

# "Denoise" is the class DenoiseTab in gui/denoise/tab.py, and so on. A tab is built when first shown.
TAB_TIPS = {
    "Denoise": "Compare denoisers side by side, and clean up noisy photos",
    "Landmarks": "Mark points on a folder of faces",
    "Restore": "Restore the faces in blurred, noisy or small photos",
    "Experiments": "Reproduce the claims of the two papers",
}
_TITLES = list(TAB_TIPS)
# These files open in the Denoise tab, whichever is in view.
_DENOISE_SUFFIXES = (".comparison", ".scoreboard")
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
        #: The lesson has tabs of its own, which are never saved, so it cannot disturb the user's work.
        self._lesson_tabs: dict[str, Tab] = {}
        #: The title of the user's tab that was last in view.
        self._own_title = title
        self.current_tab: Tab
        self._page_layouts: dict[str, QVBoxLayout] = {}
        self._menus = Menus(self, settings, _TITLES)
        self.workspace.opening = self._menus.opening
        self._menus.open_requested.connect(self.open_paths)
        self._menus.tab_requested.connect(self.open_in)
        self._menus.step_requested.connect(self.show_step)
        self.status = StatusBar()
        self.setStatusBar(self.status)
        self.pages = Pages()
        self.pages.tabBar().setFocusPolicy(Qt.FocusPolicy.NoFocus)
        for name, tip in TAB_TIPS.items():
            page = QWidget()
            self._page_layouts[name] = QVBoxLayout(page)
            self._page_layouts[name].setContentsMargins(0, 0, 0, 0)
            self.pages.setTabToolTip(self.pages.addTab(page, icon(name.lower()), name), tip)
        self.setCentralWidget(centre := QWidget())
        self._column = QVBoxLayout(centre)
        self._column.setContentsMargins(0, 0, 0, 0)
        self._column.setSpacing(4)
        self._column.addWidget(self.pages, 1)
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

    @cached_property
    def lesson(self) -> LessonBar:
        bar = LessonBar()
        bar.step_requested.connect(self.show_step)
        bar.leave_requested.connect(lambda: self.open_in(self._own_title))
        self._column.addWidget(bar)
        return bar

    def open_paths(self, paths: Sequence[Path]) -> None:
        for_denoise = paths and paths[0].suffix.lower() in _DENOISE_SUFFIXES
        self.open_in("Denoise" if for_denoise else _TITLES[self.pages.currentIndex()], paths)

    def show_step(self, number: int) -> None:
        """Show a step of the lesson, counting from 0. `open_in` ends the lesson."""
        step = STEPS[number]
        is_new = step.tab not in self._lesson_tabs
        tab = self._build(step.tab, self._lesson_tabs) if is_new else self._lesson_tabs[step.tab]
        self.lesson.show_step(number)
        self._show(step.tab, tab)
        if is_new:
            tab.start([])
        step.set_up(tab)

    def open_in(self, title: str, paths: Sequence[Path] = ()) -> Tab:
        """Show a tab, and have it open `paths` if there are any."""
        paths = [path.absolute() for path in paths]
        is_new = title not in self._tabs
        if is_new:
            self._restore(title, self._build(title, self._tabs))
        tab, self._own_title = self._tabs[title], title
        if self._lesson_tabs:
            self.lesson.hide()
        self._show(title, tab)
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
        tabs = [*self._tabs.values(), *self._lesson_tabs.values()]
        if not all(tab.may_close() for tab in tabs):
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
        for tab in tabs:
            tab.shutdown()
        event.accept()

    def _preload_when_idle(self) -> None:
        """Import the other tabs in the background, so that the first click on one does not wait for that."""
        if not self.current_tab.busy:
            self._idle.stop()
            self._preloader.submit(lambda: [_tab_class(title) for title in _TITLES])

    def _show(self, title: str, tab: Tab) -> None:
        self.current_tab = tab
        for other in (self._tabs.get(title), self._lesson_tabs.get(title)):
            if other and other is not tab:
                other.hide()
        tab.show()
        with QSignalBlocker(self.pages):
            self.pages.setCurrentIndex(_TITLES.index(title))
        self._menus.show_for(tab)
        self.status.follow(tab)

    def _build(self, title: str, tabs: dict[str, Tab]) -> Tab:
        tab = tabs[title] = _tab_class(title)(self.workspace)
        self._page_layouts[title].addWidget(tab)
        self.status.listen_to(tab)
        return tab

    def _restore(self, title: str, tab: Tab) -> None:
        settings = self.workspace.settings
        settings.beginGroup(title)
        try:
            tab.restore_state(settings)
        except Exception:  # A layout is not worth a window that never opens again.
            logging.getLogger(__name__).exception("The saved layout of the %s tab is unusable", title)
        finally:
            settings.endGroup()


def _tab_class(title: str) -> type[Tab]:
    return getattr(importlib.import_module(f"bayeslens.gui.{title.lower()}.tab"), f"{title}Tab")
