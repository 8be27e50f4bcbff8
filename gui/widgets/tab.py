"""What the window expects of a tab, and what it gives in return."""

import os
from collections import defaultdict
from collections.abc import Callable, Container, Sequence
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtCore import QByteArray, QSettings, Qt, Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QAbstractSpinBox, QSplitter, QVBoxLayout, QWidget

from bayeslens.gui.widgets.banner import Banner
from bayeslens.gui.widgets.bridge import JobRunner
from bayeslens.gui.widgets.icons import icon as named_icon
from bayeslens.gui.widgets.text import plain_tip
from bayeslens.gui.widgets.workspace import Workspace

Shortcut = str | QKeySequence.StandardKey
T = TypeVar("T", bool, int, float, str)

# A splitter's state opens with a marker, a version and the number of panes, of 4 bytes each like the sizes.
_SPLITTER_HEADER = 12


class Tab(QWidget):
    """A subclass puts its widgets into `body`, and overrides `open_paths` and the two state methods.

    The window builds a tab when it is first shown, then calls `restore_state`, then `start`.
    """

    #: A passing remark for the status bar.
    remarked = Signal(str)
    progressed = Signal(float, str)
    busy_changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.banner = Banner()
        #: Actions by menu title. "File" and "View" join the window's own menus.
        self.menus: dict[str, list[QAction]] = defaultdict(list)
        self._runners: list[JobRunner] = []
        self._cancellable: list[JobRunner] = []
        self.body = QVBoxLayout(self)
        self.body.setContentsMargins(6, 6, 6, 0)
        self.body.setSpacing(4)
        self.body.addWidget(self.banner)

    def start(self, paths: Sequence[Path]) -> None:
        """Begin with `paths`; with none, with whatever the tab shows by default."""
        if paths:
            self.open_paths(paths)

    def open_paths(self, paths: Sequence[Path]) -> None:
        """Open files or folders that came from a dialog, a drop, the command line or the recent list."""
        raise NotImplementedError

    def save_state(self, settings: QSettings) -> None:
        """Remember the layout. `settings` is already in this tab's group."""

    def restore_state(self, settings: QSettings) -> None:
        """Bring back what `save_state` remembered. The `saved_` functions and `restore_splitter` survive damage."""

    def may_close(self) -> bool:
        """False keeps the window open, where closing it would lose work."""
        return True

    def shutdown(self) -> None:
        """End every background thread, those of child widgets too."""
        self.cancel_jobs()
        runners = self.findChildren(JobRunner)
        for runner in runners:
            runner.cancel()
        for runner in runners:
            runner.close()

    def add_action(
        self,
        menu: str,
        text: str,
        slot: Callable[..., object],
        shortcut: Shortcut | Sequence[Shortcut] = (),
        *,
        tip: str = "",
        icon: str = "",
        checkable: bool = False,
    ) -> QAction:
        """Add a command to a menu. A checkable action passes its state to `slot`; others pass nothing."""
        action = QAction(text, self, checkable=checkable, toolTip=plain_tip(tip), statusTip=tip)
        action.setIcon(named_icon(icon))
        action.setIconVisibleInMenu(not checkable)  # It would take the place of the tick.
        keys = [shortcut] if isinstance(shortcut, Shortcut) else shortcut
        action.setShortcuts([QKeySequence(key) for key in keys])
        if checkable:
            action.toggled.connect(slot)
        else:
            action.triggered.connect(lambda: slot())
        self.addAction(action)
        self.menus[menu].append(action)
        return action

    def add_separator(self, menu: str) -> None:
        separator = QAction(self)
        separator.setSeparator(True)
        self.menus[menu].append(separator)

    def add_runner(self, name: str, *, cancellable: bool = True) -> JobRunner:
        """A background thread whose progress shows in the status bar, and whose errors show in the banner."""
        runner = JobRunner(name, self)
        runner.progressed.connect(self.progressed)
        runner.busy_changed.connect(self.busy_changed)
        runner.failed.connect(self.complain)
        self._runners.append(runner)
        if cancellable:
            self._cancellable.append(runner)
        return runner

    @property
    def busy(self) -> bool:
        return any(runner.busy for runner in self._runners)

    @property
    def can_cancel(self) -> bool:
        """False while all the work in progress is of a kind that `cancel_jobs` leaves running."""
        working = [runner for runner in self._runners if runner.busy]
        return any(runner in self._cancellable for runner in working) if working else self.busy

    def cancel_jobs(self) -> None:
        """The status bar's Cancel button, which is the only one: a tab adds none of its own."""
        for runner in self._cancellable:
            runner.cancel()

    def take_focus_from_number_boxes(self) -> None:
        """Once a number is entered, have the arrow keys work the tab's shortcuts again."""
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        for box in self.findChildren(QAbstractSpinBox):
            box.editingFinished.connect(lambda box=box: box.hasFocus() and self.setFocus())

    def complain(self, text: str) -> None:
        """Show a problem until the user dismisses it or `banner.clear` is called."""
        self.banner.show_message(text)

    def say(self, text: str) -> None:
        self.remarked.emit(text)


def saved_bytes(settings: QSettings, key: str) -> QByteArray:
    """The state of a window, or nothing."""
    value = settings.value(key)
    return value if isinstance(value, QByteArray) else QByteArray()


def saved_value(settings: QSettings, key: str, default: T, choices: Container[T] | None = None) -> T:
    """A bool, int, float or str like `default`, which stands in for one that is absent, damaged or no choice."""
    stored: Any = settings.value(key)
    if not isinstance(stored, bool | int | float | str):
        return default
    parse: Any = {"true": True, "false": False}.__getitem__ if isinstance(default, bool) else type(default)
    try:
        value = parse(str(stored).lower() if isinstance(default, bool) else stored)
    except (KeyError, ValueError):
        return default
    in_range = isinstance(value, str) or abs(value) < 2**31  # Qt's widgets take no more.
    return value if in_range and (choices is None or value in choices) else default


def saved_folder(settings: QSettings, key: str) -> Path | None:
    """A folder that is still there."""
    name = saved_value(settings, key, "")
    return Path(name) if os.path.isdir(name) else None  # noqa: PTH112  (pathlib's test can raise)


def restore_splitter(splitter: QSplitter, settings: QSettings, key: str = "splitter") -> None:
    """Take the pane sizes, and only those, from a `saveState`. Qt would also obey a damaged direction."""
    saved, present = bytes(saved_bytes(settings, key).data()), bytes(splitter.saveState().data())
    start, end = _SPLITTER_HEADER, _SPLITTER_HEADER + 4 * splitter.count()
    if saved[:start] == present[:start] and len(saved) >= end:
        splitter.restoreState(present[:start] + saved[start:end] + present[end:])
