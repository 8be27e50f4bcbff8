"""The tab's state: the setup, and the restorers that were fitted to it or loaded."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from bayeslens.engine.faces.datasets.sets import FaceSet
from bayeslens.engine.faces.restorer import Restorer
from bayeslens.engine.faces.workflow.cases import Kit
from bayeslens.engine.faces.workflow.storage import load_restorer
from bayeslens.engine.faces.workflow.study import Study
from bayeslens.engine.jobs import publish, silent, stage
from bayeslens.gui.restore.setup import REAL, Library, Setup
from bayeslens.gui.widgets.tab import Tab

_QUICK_METHODS = ("mean", "pca", "minimax", "ridge")
_TUNED_BY = {"landmark_bandwidth": "minimax", "image_bandwidth": "minimax", "variance": "pca"}
# Long enough to take several edits as one, and short enough to feel immediate.
_SETTLE_MS = 150


class Session(QObject):
    setup_changed = Signal()
    sets_changed = Signal()
    #: The faces or the training sets are others, or gone.
    study_changed = Signal()
    restorers_changed = Signal()

    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self.setup = Setup()
        self.sets: dict[str, FaceSet] = {}
        self.study: Study | None = None
        #: By method, with the user's tuning.
        self.restorers: dict[str, Restorer] = {}
        self.automatic: Restorer | None = None
        self.tuning: dict[str, float] = {}
        #: The method that is saved and exported.
        self.method = "auto"
        self.loaded: tuple[Path, Kit] | None = None
        self._fitted: dict[str, Restorer] = {}
        self._tab, self._library = tab, Library()
        self._runner = tab.add_runner("fit")
        self._runner.busy_changed.connect(self.restorers_changed)
        self._opener = tab.add_runner("load")
        self._settle = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._settle.timeout.connect(self._fit)

    @property
    def fitting(self) -> bool:
        return self._settle.isActive() or self._runner.busy

    @property
    def chosen(self) -> Restorer | None:
        if self.loaded:
            return self.loaded[1].restorer
        return self.automatic if self.method == "auto" else self.restorers.get(self.method)

    def kit(self) -> Callable[[], Kit] | None:
        """Makes a kit of the chosen restorer, or for the moment of any. It may train the eye finder."""
        if loaded := self.loaded:
            return lambda: loaded[1]
        restorer = self.chosen or self.restorers.get("mean")
        return partial(self.study.kit, restorer) if self.study and restorer else None

    def change(self, **changes: Any) -> None:
        setup = replace(self.setup, **changes)
        if setup != self.setup or self.loaded:
            self.setup = setup
            self.refit()

    def refit(self) -> None:
        """Drop what was fitted at once, so that nothing stale can be seen or saved, and fit anew shortly."""
        self._opener.cancel()
        self._runner.cancel()
        self._settle.start()
        self._tab.banner.clear()
        self.loaded = None
        self.setup_changed.emit()
        self._set_study(None)

    def stop(self) -> None:
        self._settle.stop()
        self._runner.cancel()
        self.restorers_changed.emit()

    def load(self, path: Path) -> None:
        def show(kit: Kit) -> None:
            self.stop()
            self._tab.banner.clear()
            self.loaded, self.setup = (path, kit), replace(self.setup, mode=REAL)
            self.setup_changed.emit()
            self._set_study(None)
            self._add_restorers({kit.restorer.method: kit.restorer})

        self._opener.submit(lambda: load_restorer(path), show, text=f"Loading {path.name}")

    def choose(self, method: str) -> None:
        self.method = method
        self.restorers_changed.emit()

    def tune(self, name: str, value: float | None) -> None:
        """Set one of `Restorer.tuned`'s values; None goes back to the automatic one."""
        self.tuning.pop(name, None)
        if value is not None:
            self.tuning[name] = value
        if (method := _TUNED_BY[name]) in self._fitted:
            self._add_restorers({method: self._fitted[method]})

    def _fit(self) -> None:
        setup, library = self.setup, self._library

        def work() -> Restorer | None:
            with stage(0, 0.2):
                sets, problems = library.load(setup)
            publish(partial(self._set_sets, sets, list(problems.values())))
            if len(sets) < len(setup.folders):
                return None
            study = setup.study(sets)
            publish(partial(self._set_study, study))
            with silent():
                publish(
                    partial(self._add_restorers, {name: study.trainer.fit(name) for name in _QUICK_METHODS})
                )
            with stage(0.2, 1):
                publish(partial(self._add_restorers, {"camera": study.trainer.fit("camera")}))
            return study.trainer.fit("auto")

        self._runner.submit(work, self._finish, on_partial=lambda show: show(), text="Reading faces")

    def _set_sets(self, sets: dict[str, FaceSet], problems: list[str]) -> None:
        self.sets = sets
        if problems := problems + [problem for faces in sets.values() for problem in faces.problems]:
            self._tab.complain(" ".join(problems))
        self.sets_changed.emit()

    def _set_study(self, study: Study | None) -> None:
        self.study, self.automatic = study, None
        self._fitted, self.restorers = {}, {}
        # Bandwidths that suited other faces mean nothing for these.
        self.tuning = {name: value for name, value in self.tuning.items() if name == "variance"}
        self.study_changed.emit()
        self.restorers_changed.emit()

    def _add_restorers(self, restorers: dict[str, Restorer]) -> None:
        self._fitted |= restorers
        for method, restorer in restorers.items():
            tuned = not self.loaded and method in _TUNED_BY.values()
            self.restorers[method] = restorer.tuned(**self.tuning) if tuned else restorer
        self.restorers_changed.emit()

    def _finish(self, automatic: Restorer | None) -> None:
        self.automatic = automatic
        self.restorers_changed.emit()
