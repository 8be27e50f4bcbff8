"""Getting every edit onto the disk, however often that fails."""

import time
from dataclasses import dataclass

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.landmarks.editing.events import Event
from bayeslens.engine.landmarks.marks import Marks
from bayeslens.engine.landmarks.store.folder import LandmarkFolder

_SLICE_SECONDS = 0.03  # Two frames of the window.
_RETRY_SECONDS = 2.0


@dataclass(frozen=True)
class _Waiting:
    base: Marks  # What the disk held when the first of the unsaved edits was made.
    marks: Marks


class SaveQueue:
    """It has no thread or timer of its own: its owner calls `flush` again when `due` says so."""

    def __init__(self) -> None:
        #: Call `flush` after this many seconds.
        self.due: Event[[float]] = Event()
        #: An image was saved with other marks than it was given, since another window had changed them.
        self.merged: Event[[str, Marks]] = Event()
        self.saved: Event[[]] = Event()
        self.warned: Event[[str]] = Event()
        #: Edits that could not be saved now have been.
        self.recovered: Event[[]] = Event()
        #: `waiting` or `error` may have changed.
        self.changed: Event[[]] = Event()
        self.reset(None)

    def reset(self, folder: LandmarkFolder | None) -> None:
        """Drop whatever waits."""
        self._folder = folder
        self._waiting: dict[str, _Waiting] = {}  # The newest come last.
        self._last_warning: str | None = None
        #: Why the waiting edits are not saved, if they cannot be.
        self.error = ""

    @property
    def waiting(self) -> dict[str, Marks]:
        return {image: entry.marks for image, entry in self._waiting.items()}

    def __contains__(self, image: str) -> bool:
        return image in self._waiting

    def __len__(self) -> int:
        return len(self._waiting)

    def add(self, image: str, base: Marks, marks: Marks) -> None:
        earlier = self._waiting.pop(image, None)
        self._waiting[image] = _Waiting(earlier.base if earlier else base, marks)

    def flush(self, *, completely: bool = False) -> None:
        """Save what waits, newest first. A large import goes in slices, so that a window keeps answering."""
        deadline, failure, any_saved = time.monotonic() + _SLICE_SECONDS, "", False
        for image in reversed(list(self._waiting)):
            try:
                self._save(image)
                any_saved = True
            except BayesLensError as error:
                failure = failure or str(error)
                self._waiting = {
                    image: self._waiting[image],
                    **self._waiting,
                }  # It must not hold up the others.
            if not completely and time.monotonic() > deadline:
                break
        if self._waiting:
            self.due.emit(0 if any_saved else _RETRY_SECONDS)
        if failure and not self.error:
            self.warned.emit(
                f"{failure} The edit is still in this window, and saving is tried again and again."
            )
        elif self.error and not self._waiting:
            self.recovered.emit()
        self.error = (self.error or failure) if self._waiting else ""
        self.changed.emit()
        if any_saved:
            self.saved.emit()

    def _save(self, image: str) -> None:
        assert self._folder
        entry = self._waiting[image]
        result = self._folder.save_marks(image, entry.marks, entry.base)
        del self._waiting[image]
        if not result.marks.same_as(entry.marks):
            self.merged.emit(image, result.marks)
        if result.warning and result.warning != self._last_warning:
            self.warned.emit(result.warning)
        self._last_warning = result.warning
