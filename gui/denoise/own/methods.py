"""The own methods that the tab knows of, and which of them it may run."""

from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, QTimer, Signal

from bayeslens.engine.denoising.compare.own.spec import TIME_LIMIT, OwnSpec, enter
from bayeslens.engine.denoising.compare.results import Request
from bayeslens.engine.denoising.methods import DENOISERS
from bayeslens.engine.denoising.plan import Plan
from bayeslens.engine.methods import Method
from bayeslens.gui.denoise.own.lane import Lane
from bayeslens.gui.widgets.bridge import JobRunner

if TYPE_CHECKING:
    from bayeslens.engine.denoising.compare.own.method import OwnMethod

# Editors save by renaming, which file watchers lose track of, so the files are looked at this often.
_WATCH_MS = 400


class OwnMethods(QObject):
    """Knowing of a method runs nothing. Its code runs only once `allow` has been called for it in this run."""

    #: A `Result` or a `Failure`.
    arrived = Signal(object)
    #: A method was added, allowed or loaded again.
    changed = Signal()
    #: A lane started or stopped, or has now run for longer.
    ticked = Signal()

    def __init__(self, add_runner: Callable[[str], JobRunner], parent: QObject) -> None:
        super().__init__(parent)
        self.specs: dict[str, OwnSpec] = {}
        self.time_limit: Any = TIME_LIMIT.default
        self._add_runner = add_runner
        self._allowed: set[str] = set()
        self._lanes: dict[str, Lane] = {}
        self._runners: dict[str, JobRunner] = {}
        self._watch = QTimer(self, interval=_WATCH_MS)
        self._watch.timeout.connect(self._look_at_files)

    def add(self, spec: OwnSpec) -> str:
        """Its name among the contents of panes."""
        name = enter(spec, self.specs)
        self.changed.emit()
        return name

    def allow(self, name: str) -> None:
        """The user has named this code, or has asked for it to run again."""
        self._allowed.add(name)
        self._reload([name])

    def may_run(self, name: str) -> bool:
        return name in self.specs and (name in self._allowed or not self.specs[name].is_code)

    def set_time_limit(self, seconds: float) -> None:
        self.time_limit = seconds
        self._reload([name for name in self._lanes if self.specs[name].is_code])

    def method(self, name: str) -> Method[Plan] | None:
        """The built-in or own method of this name, unless it may not run."""
        if not self.may_run(name):
            return None if name in self.specs else DENOISERS.get(name)
        if name not in self._lanes:
            if name not in self._runners:
                self._runners[name] = self._add_runner("own")
                self._runners[name].busy_changed.connect(self.ticked)
            self._lanes[name] = Lane(self._open(name), self._runners[name], self.arrived.emit)
            self._watch.start()
        return self._lanes[name].method

    def for_job(self, method: Method[Plan]) -> AbstractContextManager[Method[Plan]]:
        """The same method for a job such as an export, which what happens in the panes does not disturb."""
        return self._open(method.name) if method.name in self.specs else nullcontext(method)

    def is_busy(self, name: str) -> bool:
        return name in self._lanes and self._lanes[name].runner.busy

    def running_seconds(self, name: str) -> float:
        return self._lanes[name].running_seconds if name in self._lanes else 0.0

    def ask(self, request: Request) -> None:
        """Bring the request's own methods up to date, and end the work of those that it lacks."""
        wanted = {each.method.name: each for each in request.methods}
        for name, lane in self._lanes.items():
            if name in wanted:
                lane.ask(replace(request, methods=(wanted[name],)))
            else:
                lane.stop() if lane.runner.busy else lane.cancel()

    def cancel(self) -> None:
        for lane in self._lanes.values():
            lane.cancel()

    def stop(self) -> None:
        """End the processes that are at work."""
        for lane in self._lanes.values():
            if lane.runner.busy:
                lane.stop()

    def close(self) -> None:
        self._watch.stop()
        for lane in self._lanes.values():
            lane.method.close()

    def _open(self, name: str) -> "OwnMethod":
        from bayeslens.engine.denoising.compare.own.method import open_own

        return open_own(self.specs[name], name, self.time_limit)

    def _reload(self, names: Collection[str]) -> None:
        for name in names:
            if lane := self._lanes.pop(name, None):
                lane.cancel()
                lane.method.close()
        self.changed.emit()

    def _look_at_files(self) -> None:
        if changed := [name for name, lane in self._lanes.items() if lane.method.changed]:
            self._reload(changed)
        elif any(lane.runner.busy for lane in self._lanes.values()):
            self.ticked.emit()
