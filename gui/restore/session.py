"""The tab's state: the setup, and the restorers that were fitted to it or loaded."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from bayeslens.engine.faces.datasets.sets import FaceSet
from bayeslens.engine.faces.fitting import fit_compared
from bayeslens.engine.faces.methods import RESTORERS, compared_methods
from bayeslens.engine.faces.photos import PhotoRestorer
from bayeslens.engine.faces.restorer import Restorer
from bayeslens.engine.faces.storage.files import load_restorer
from bayeslens.engine.faces.training import TrainingSets
from bayeslens.engine.faces.workflow.export import LazyPhotoRestorer
from bayeslens.engine.faces.workflow.setup import REAL, SetReader, Setup
from bayeslens.engine.faces.workflow.study import Study
from bayeslens.engine.jobs import publish, silent, stage
from bayeslens.engine.options import default_values
from bayeslens.gui.widgets.bridge import JobRunner

# Long enough to take several edits as one, and short enough to feel immediate.
_SETTLE_MS = 150
_READING_SHARE = 0.2  # Of the progress bar.


class Session(QObject):
    setup_changed = Signal()
    sets_changed = Signal()
    #: The faces or the training sets are others, or gone.
    study_changed = Signal()
    restorers_changed = Signal()
    #: What was left out of the chosen folders.
    complained = Signal(str)
    #: Whatever was complained of no longer applies.
    restarted = Signal()

    def __init__(self, fitter: JobRunner, tuner: JobRunner, opener: JobRunner, parent: QObject) -> None:
        super().__init__(parent)
        self.setup = Setup()
        self.sets: dict[str, FaceSet] = {}
        #: A sentence for each thing that keeps the folders from being used.
        self.obstacles: list[str] = []
        self.study: Study | None = None
        #: By the name of their method.
        self.restorers: dict[str, Restorer] = {}
        #: The value of every method's options.
        self.options = default_values(RESTORERS.options)
        #: The method that is saved and exported.
        self.method = RESTORERS.default.name
        self.loaded: tuple[Path, PhotoRestorer] | None = None
        self._comparing = False
        self._reader = SetReader()
        self._fitter, self._tuner, self._opener = fitter, tuner, opener
        self._fitter.busy_changed.connect(self.restorers_changed)
        self._settle = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._settle.timeout.connect(self._fit)

    @property
    def fitting(self) -> bool:
        return self._settle.isActive() or self._fitter.busy

    @property
    def synthetic(self) -> bool:
        return bool(self.study and self.study.clean.synthetic)

    @property
    def chosen_name(self) -> str:
        """The key of `chosen` in `restorers`."""
        return self.loaded[1].restorer.method if self.loaded else self.method

    @property
    def chosen(self) -> Restorer | None:
        return self.restorers.get(self.chosen_name)

    def photo_restorer(self) -> LazyPhotoRestorer | None:
        """With the chosen restorer, or for the moment with any."""
        if loaded := self.loaded:
            return lambda: loaded[1]
        restorer = self.chosen or next(iter(self.restorers.values()), None)
        return partial(self.study.photo_restorer, restorer) if self.study and restorer else None

    def change(self, **changes: Any) -> None:
        setup = replace(self.setup, **changes)
        if setup != self.setup or self.loaded:
            self.setup = setup
            self.refit()

    def refit(self) -> None:
        """Drop what was fitted at once, so that nothing stale can be seen or saved, and fit anew shortly."""
        self._opener.cancel()
        self._fitter.cancel()
        self._settle.start()
        self.loaded, self.obstacles = None, []
        self.restarted.emit()
        self.setup_changed.emit()
        self._set_study(None)

    def stop(self) -> None:
        self._settle.stop()
        self._fitter.cancel()
        self.restorers_changed.emit()

    def load(self, path: Path) -> None:
        def show(loaded: PhotoRestorer) -> None:
            self.stop()
            self.loaded, self.setup = (path, loaded), replace(self.setup, mode=REAL)
            self.restarted.emit()
            self.setup_changed.emit()
            self._set_study(None)
            self._add_restorers({loaded.restorer.method: loaded.restorer})

        self._opener.submit(lambda: load_restorer(path), show, text=f"Loading {path.name}")

    def choose(self, method: str) -> None:
        self.method = method
        self.restorers_changed.emit()

    def set_comparing(self, comparing: bool) -> None:
        """The other methods are fitted only once they are to be seen, so that the chosen one need not wait."""
        begins, self._comparing = comparing and not self._comparing, comparing
        if begins and not self.restorers.keys() >= compared_methods().keys():
            self._fit_methods()

    def set_option(self, name: str, value: object) -> None:
        self.options = self.options | {name: value}
        self._tune()

    def _fit(self) -> None:
        setup, reader = self.setup, self._reader

        def work() -> Study | None:
            with stage(0, _READING_SHARE):
                sets, obstacles = reader.read(setup)
            publish(partial(self._set_sets, sets, obstacles))
            return None if obstacles or len(sets) < len(setup.folders) else setup.study(sets)

        def begin(study: Study | None) -> None:
            self._set_study(study)
            self._fit_methods()

        self._fitter.submit(
            work, begin, on_partial=lambda show: show(), on_error=self._fail, text="Reading faces"
        )

    def _fit_methods(self) -> None:
        study, options, comparing, method = self.study, self.options, self._comparing, self.method

        def work(sets: TrainingSets) -> None:
            with stage(_READING_SHARE, 1):
                if not comparing:
                    publish((method, sets.fit(RESTORERS[method], **options)))
                for fitted in fit_compared(sets, options) if comparing else ():
                    publish(fitted)

        if study:
            self._fitter.submit(
                partial(work, study.sets),
                on_partial=lambda fitted: self._add_fitted(*fitted),
                on_error=self._fail,
                interrupt=False,
                text="Learning the camera",
            )

    def _tune(self) -> None:
        """Fit again each restorer whose options are no longer those that the user has set."""
        study, options = self.study, self.options
        if not study:
            return
        stale = [
            RESTORERS[name]
            for name, restorer in self.restorers.items()
            if restorer.record != RESTORERS[name].configure(options).record()
        ]

        def work() -> dict[str, Restorer]:
            with silent():
                return {method.name: study.sets.fit(method, **options) for method in stale}

        def show(restorers: dict[str, Restorer]) -> None:
            self._add_restorers(restorers)
            self._tune()

        if stale:
            self._tuner.submit(work, show, interrupt=False)

    def _options_for_new_faces(self) -> dict[str, Any]:
        """Where the program can choose a value, one that suited other faces means nothing for these."""
        return self.options | {option.name: None for option in RESTORERS.options if option.default is None}

    def _set_sets(self, sets: dict[str, FaceSet], obstacles: list[str]) -> None:
        self.sets, self.obstacles = sets, obstacles
        if problems := [problem for faces in sets.values() for problem in faces.problems]:
            self.complained.emit(" ".join(problems))
        self.sets_changed.emit()

    def _fail(self, problem: str) -> None:
        self.obstacles = [problem]
        self._set_study(None)

    def _set_study(self, study: Study | None) -> None:
        self._tuner.cancel()
        self.study, self.restorers, self.options = study, {}, self._options_for_new_faces()
        self.study_changed.emit()
        self.restorers_changed.emit()

    def _add_fitted(self, name: str, restorer: Restorer) -> None:
        self._add_restorers({name: restorer})
        self._tune()

    def _add_restorers(self, restorers: dict[str, Restorer]) -> None:
        self.restorers |= restorers
        self.restorers_changed.emit()
