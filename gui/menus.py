"""The menu bar: the window's own commands, joined with those of the tab in view."""

import html
from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path

from PySide6.QtCore import QObject, QSettings, Qt, Signal
from PySide6.QtGui import QAction, QGuiApplication, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QMessageBox

from bayeslens.gui.lesson.steps import STEPS
from bayeslens.gui.widgets import dialogs
from bayeslens.gui.widgets.icons import icon
from bayeslens.gui.widgets.tab import Tab, saved_value
from bayeslens.gui.widgets.text import menu_text
from bayeslens.gui.widgets.theme import apply_theme

_RECENT_COUNT = 10
_ABOUT = """<h3>BayesLens {version}</h3><p>It builds two papers, and goes past them:</p>
<p>Protter, Yavneh and Elad, “Closed-Form MMSE Estimation for Signal Denoising Under Sparse Representation Modeling
Over a Unitary Dictionary”, IEEE TSP 58(7), 2010.</p>
<p>Michaeli and Eldar, “Hidden Relationships: Bayesian Estimation With Partial Knowledge”, IEEE TSP 59(5), 2011.</p>"""


class Menus(QObject):
    open_requested = Signal(list)
    tab_requested = Signal(str)
    #: The number of a step of the lesson, from 0.
    step_requested = Signal(int)

    def __init__(self, window: QMainWindow, settings: QSettings, tab_titles: Sequence[str]) -> None:
        super().__init__(window)
        self._window, self._settings = window, settings
        self._tab: Tab | None = None
        self._menus: dict[str, QMenu] = {}
        self._recent = QMenu("Open &recent", window)
        if recent := self._recent_names():
            dialogs.start_near(Path(recent[0]))
        self._recent.aboutToShow.connect(self._list_recent)
        self.opening = [
            self._action("&Open files…", self._open_files, "Ctrl+O", "image"),
            self._action("Open &folder…", self._open_folder, "Ctrl+Shift+O", "folder"),
        ]
        self._quit = self._action("&Quit", window.close, "Ctrl+Q")
        dark = self._action("&Dark theme", lambda: self._set_dark(dark.isChecked()), "Ctrl+Shift+D")
        dark.setCheckable(True)
        system_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        dark.setChecked(saved_value(settings, "dark", system_is_dark))
        apply_theme(dark.isChecked())
        self._viewing = [
            self._action(
                f"{title} tab", partial(self.tab_requested.emit, title), f"Alt+{number}", title.lower()
            )
            for number, title in enumerate(tab_titles, 1)
        ] + [dark]
        self._helping = [
            self._lesson_menu().menuAction(),
            self._action("&Keyboard shortcuts", self._show_shortcuts, "F1"),
            self._action(
                "&About BayesLens", lambda: self._inform("About", _ABOUT.format(version=version("bayeslens")))
            ),
        ]

    def show_for(self, tab: Tab) -> None:
        if tab is self._tab:
            return
        self._tab = tab
        sections: dict[str, list[list[QAction]]] = {
            "File": [[*self.opening, self._recent.menuAction()], tab.menus["File"], [self._quit]],
            "Edit": [tab.menus["Edit"]],
            "View": [tab.menus["View"], self._viewing],
        }
        sections |= {title: [actions] for title, actions in tab.menus.items() if title not in sections}
        sections["Help"] = [tab.menus["Help"], self._helping]
        sections["Help"] = sections.pop("Help")
        bar = self._window.menuBar()
        for menu in self._menus.values():
            bar.removeAction(menu.menuAction())
            menu.clear()
        for title, groups in sections.items():
            if any(groups):
                menu = self._menus[title] = self._menus.get(title) or QMenu(f"&{title}", self._window)
                for actions in filter(None, groups):
                    menu.addSeparator()
                    menu.addActions(actions)
                bar.addMenu(menu)

    def remember(self, paths: Sequence[Path]) -> None:
        newest = str(paths[0] if len(paths) == 1 else paths[0].parent)
        dialogs.start_near(Path(newest))
        self._settings.setValue(
            "recent", list(dict.fromkeys([newest, *self._recent_names()]))[:_RECENT_COUNT]
        )

    def _lesson_menu(self) -> QMenu:
        menu = QMenu("The &lesson: the two papers, step by step", self._window)
        menu.setIcon(icon("lesson"))
        for number, step in enumerate(STEPS):
            if number and step.paper != STEPS[number - 1].paper:
                menu.addSeparator()
            action = self._action(f"&{number + 1}  {step.title}", partial(self.step_requested.emit, number))
            action.setStatusTip(f"From the paper of {step.paper}. Your own work stays as it is.")
            menu.addAction(action)
        return menu

    def _recent_names(self) -> list[str]:
        stored = self._settings.value("recent")  # Qt reads a list of one as its only entry.
        names = stored if isinstance(stored, list) else [stored]
        return [name for name in names if name and isinstance(name, str)]

    def _list_recent(self) -> None:
        self._recent.clear()
        for name in self._recent_names():
            self._recent.addAction(menu_text(name), partial(self.open_requested.emit, [Path(name)]))
        if self._recent.isEmpty():
            self._recent.addAction("Nothing yet").setEnabled(False)

    def _action(
        self, text: str, slot: Callable[[], object], shortcut: str = "", icon_name: str = ""
    ) -> QAction:
        action = QAction(icon(icon_name), text, self._window)
        action.setShortcut(QKeySequence(shortcut))
        action.triggered.connect(lambda: slot())
        return action

    def _open_files(self) -> None:
        if paths := dialogs.choose_files(self._window, "Open files"):
            self.open_requested.emit(paths)

    def _open_folder(self) -> None:
        if folder := dialogs.choose_folder(self._window, "Open a folder"):
            self.open_requested.emit([folder])

    def _set_dark(self, dark: bool) -> None:
        self._settings.setValue("dark", dark)
        apply_theme(dark)

    def _show_shortcuts(self) -> None:
        native = QKeySequence.SequenceFormat.NativeText
        cells = [
            f"<td align=right><b>{html.escape(action.shortcut().toString(native))}</b></td>"
            f"<td>{html.escape(action.iconText())}&emsp;</td>"
            for menu in self._menus.values()
            for action in menu.actions()
            if action.isVisible() and not action.shortcut().isEmpty()
        ]
        half = (len(cells) + 1) // 2
        rows = "".join(f"<tr>{''.join(cells[row::half])}</tr>" for row in range(half))
        self._inform("Keyboard shortcuts", f"<table cellspacing=3 style='white-space:nowrap'>{rows}</table>")

    def _inform(self, title: str, markup: str) -> None:
        box = QMessageBox(QMessageBox.Icon.NoIcon, title, markup, parent=self._window)
        box.setTextFormat(Qt.TextFormat.RichText)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.open()
