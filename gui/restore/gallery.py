"""The faces to restore and their results, worked out in small steps so that the face in view comes first."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, Signal

from bayeslens.engine.faces.datasets.sets import Source
from bayeslens.engine.faces.restorer import Restorer
from bayeslens.engine.faces.workflow.cases import Case, Kit, Result, restore_cases
from bayeslens.engine.faces.workflow.reports import SHEET_FACES, Comparison, given_results
from bayeslens.engine.images import read_picture, split_alpha, to_display
from bayeslens.gui.restore.session import Session
from bayeslens.gui.widgets.tab import Tab

# Faces in one step. A slider has to wait for the step that is running, and the camera's restorer is slow.
_STEP_FACES, _CAMERA_STEP_FACES = 24, 2


@dataclass(eq=False)
class Entry:
    face: Case | Source
    case: Case | None = None
    photo: np.ndarray | None = None
    problem: str = ""
    results: dict[str, Result] = field(default_factory=dict)
    made_by: dict[str, Restorer] = field(default_factory=dict)

    def comparison(self) -> Comparison:
        return Comparison(self.face.name, dict(self.results))

    def forget(self) -> None:
        self.case, self.photo, self.problem, self.results, self.made_by = None, None, "", {}, {}


class Gallery(QObject):
    entries_changed = Signal()
    updated = Signal()

    def __init__(self, tab: Tab, session: Session) -> None:
        super().__init__(tab)
        self.entries: list[Entry] = []
        self.row = 0
        self.new_paths: list[Path] = []
        self.working = False
        self._corrected_eyes: dict[tuple[Path, str], np.ndarray] = {}
        self._wanted_name = ""
        self._session = session
        self._runner = tab.add_runner("restore")
        self._runner.busy_changed.connect(self._on_busy)
        session.study_changed.connect(self._list_entries)
        session.restorers_changed.connect(self.resume)

    @property
    def current(self) -> Entry | None:
        return self.entries[self.row] if self.entries else None

    @property
    def scored(self) -> list[Entry]:
        return [entry for entry in self.entries if isinstance(entry.face, Case)]

    @property
    def page_start(self) -> int:
        return self.row // SHEET_FACES * SHEET_FACES

    @property
    def page(self) -> list[Entry]:
        """The faces on the contact sheet."""
        return self.entries[self.page_start : self.page_start + SHEET_FACES]

    def is_final(self, entries: Sequence[Entry]) -> bool:
        return bool(entries and self._session.restorers) and self._next_step(entries) is None

    def set_new_images(self, paths: Sequence[Path]) -> None:
        self.new_paths, self._wanted_name = list(paths), paths[0].name if paths else ""
        self._list_entries()

    def show(self, row: int) -> None:
        previous, before = self.current, self.page
        self.row, self._wanted_name = row, self.entries[row].face.name
        if previous and previous is not self.current:
            previous.photo = None
        for entry in before:
            if isinstance(entry.face, Source) and entry not in self.page:
                entry.forget()
        self.resume()

    def set_eyes(self, eyes: np.ndarray | None) -> None:
        """Correct the eyes in the current photo; None has them found again."""
        if (entry := self.current) and isinstance(source := entry.face, Source):
            self._corrected_eyes.pop((source.path, source.name), None)
            if eyes is not None:
                self._corrected_eyes[source.path, source.name] = eyes
            self.entries[self.row] = Entry(replace(source, eyes=eyes), photo=entry.photo)
            self.resume()

    def resume(self) -> None:
        if self.current and not self.working:
            steps = (self._next_step(entries) for entries in ([self.current], self.page, self.scored))
            if step := next(filter(None, steps), None):
                self.working = True
                step()
        self.updated.emit()

    def _list_entries(self) -> None:
        self._runner.cancel()
        session = self._session
        faces: list[Case | Source] = []
        if session.study or session.loaded:
            faces = [Source(path.name, path) for path in self.new_paths]
            faces += session.study.faces if session.study else ()
        self.entries = [Entry(self._with_corrections(face)) for face in faces]
        self.row = next((at for at, face in enumerate(faces) if face.name == self._wanted_name), 0)
        self.entries_changed.emit()
        self.resume()

    def _with_corrections(self, face: Case | Source) -> Case | Source:
        if isinstance(face, Source) and (face.path, face.name) in self._corrected_eyes:
            return replace(face, eyes=self._corrected_eyes[face.path, face.name])
        return face

    def _next_step(self, entries: Sequence[Entry]) -> Callable[[], None] | None:
        usable = [entry for entry in entries if not entry.problem]
        if given := [entry for entry in usable if isinstance(entry.face, Case) and not entry.case]:
            return partial(self._score_inputs, given[:_STEP_FACES])
        kit = self._session.kit()
        for entry in usable:
            lacks_photo = entry is self.current and entry.photo is None
            if kit and isinstance(entry.face, Source) and (not entry.case or lacks_photo):
                return partial(self._open, entry, entry.face, kit)
        for method, restorer in self._session.restorers.items():
            if stale := [
                entry for entry in usable if entry.case and entry.made_by.get(method) is not restorer
            ]:
                count = _CAMERA_STEP_FACES if method == "camera" else _STEP_FACES
                return partial(self._restore, stale[:count], restorer)
        return None

    def _score_inputs(self, entries: list[Entry]) -> None:
        cases = [entry.face for entry in entries if isinstance(entry.face, Case)]

        def keep(results: list[dict[str, Result]]) -> None:
            for entry, case, given in zip(entries, cases, results, strict=True):
                entry.case, entry.results = case, given

        self._submit(lambda: [given_results(case) for case in cases], keep, entries)

    def _open(self, entry: Entry, source: Source, kit: Callable[[], Kit]) -> None:
        known = entry.case

        def work() -> tuple[Case, np.ndarray]:
            picture = read_picture(source.path)
            return known or kit().cut(source, picture), to_display(split_alpha(picture.pixels)[0])

        def keep(opened: tuple[Case, np.ndarray]) -> None:
            entry.case, entry.photo = opened[0], opened[1] if entry is self.current else None
            entry.results |= given_results(opened[0])

        self._submit(work, keep, [entry])

    def _restore(self, entries: list[Entry], restorer: Restorer) -> None:
        cases = [entry.case for entry in entries if entry.case]

        def keep(results: list[Result]) -> None:
            for entry, case, result in zip(entries, cases, results, strict=True):
                if entry.case is case:
                    entry.results[restorer.method], entry.made_by[restorer.method] = result, restorer

        self._submit(lambda: restore_cases(restorer, cases), keep, entries)

    def _submit(self, work: Callable[[], object], keep: Callable, entries: list[Entry]) -> None:
        def finish(value: object) -> None:
            keep(value)
            self.working = False
            self.resume()

        def fail(problem: str) -> None:
            for entry in entries:
                entry.problem = problem
            self.working = False
            self.resume()

        self._runner.submit(work, finish, on_error=fail, text="Restoring faces")

    def _on_busy(self, busy: bool) -> None:
        """After a cancel or a fault no result comes, and the next `resume` must be free to start."""
        if self.working and not busy:
            self.working = False
            self.updated.emit()
