"""What the pages share: the faces that the filmstrip shows, the face in view, and their photos."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.landmarks.analysis.marked import POINT_OPTIONS, MarkedFaces
from bayeslens.engine.landmarks.analysis.measurements import Measurements
from bayeslens.engine.landmarks.analysis.measurements_file import folder_measurements
from bayeslens.engine.landmarks.editing.editor import Editor
from bayeslens.engine.landmarks.store.folder import LandmarkFolder
from bayeslens.engine.landmarks.view import View, read_view
from bayeslens.engine.options import default_values
from bayeslens.gui.landmarks.state.browser import Browser
from bayeslens.gui.widgets.filmstrip import Filmstrip
from bayeslens.gui.widgets.tab import Tab

_KEPT_BYTES = 160 << 20  # Of decoded photos: a screenful of crops from portraits of two megapixels.
_SETTLE_MS = 150  # Typing in the filter, or a run of suggestions, changes the faces many times in a row.


class Photos:
    """The photos that were read last. Any thread may call it."""

    def __init__(self) -> None:
        self._views: OrderedDict[Path, View] = OrderedDict()
        self._lock = threading.Lock()

    def view(self, path: Path | None) -> View:
        if path is None:
            raise BayesLensError("This face has no image.")
        with self._lock:
            view = self._views.pop(path, None)
        view = view or read_view(path)
        with self._lock:
            self._views[path] = view
            while (
                len(self._views) > 1 and sum(one.pixels.nbytes for one in self._views.values()) > _KEPT_BYTES
            ):
                self._views.popitem(last=False)
        return view

    def clear(self) -> None:
        with self._lock:
            self._views.clear()


class ChosenFaces(QObject):
    """It follows the tab only while it is `active`. `marked` is None until the faces are known."""

    changed = Signal()
    #: Another face is in view.
    moved = Signal()
    #: The user wants to mark this Annotation, or None for any, with these of its points chosen.
    marking_wanted = Signal(object, object)

    def __init__(self, tab: Tab, editor: Editor, browser: Browser, filmstrip: Filmstrip) -> None:
        super().__init__(tab)
        self.tab, self.settings, self.photos = tab, tab.workspace.settings, Photos()
        self.marked: MarkedFaces | None = None
        self.options = default_values(POINT_OPTIONS)
        self.estimate_missing = False
        self.active = False
        self._editor, self._session, self._browser, self._filmstrip = (
            editor,
            editor.session,
            browser,
            filmstrip,
        )
        self._asked: object = None  # The images and the options from which `marked` was made.
        self._number, self._source = 1, self._session.folder
        self._gathering = tab.add_runner("landmarks-use-faces", cancellable=False)
        self._exports = tab.add_runner("landmarks-use-export")
        self._timer = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._timer.timeout.connect(self.refresh)
        browser.scanned.connect(self._refresh_soon)
        filmstrip.filter.changed.connect(self._refresh_soon)
        self._session.edited.connect(self._refresh_soon)
        self._session.statuses_changed.connect(self._follow_counts)
        self._session.moved.connect(self._follow_session)
        self._counts = self._session.counts.copy()

    @property
    def folder(self) -> LandmarkFolder:
        assert self._session.folder
        return self._session.folder

    @property
    def image(self) -> str:
        return self._session.image

    @property
    def is_filtered(self) -> bool:
        return len(self._filmstrip.shown_rows) < len(self._session.images)

    @property
    def exporting(self) -> bool:
        return self._exports.busy

    def row_in(self, marked: MarkedFaces) -> int | None:
        """The row of the face in view, if it is among these."""
        return marked.row_of(self.image, self._number)

    def go_to(self, marked: MarkedFaces, row: int) -> None:
        self._session.show(marked.faces[row].image)
        self._number = marked.numbers[row]
        self.moved.emit()

    def mark(self, marked: MarkedFaces, row: int, points: tuple[int, ...] = ()) -> None:
        """Go back to marking, at this face."""
        image, number = marked.faces[row].image, marked.numbers[row]
        stored = self._session.faces_of(image)[number - 1 : number]
        self.marking_wanted.emit(stored[0].without_suggestions() if stored else marked.faces[row], points)

    def measurements(self) -> Measurements:
        """What the folder remembers. It raises for a file that cannot be read."""
        return folder_measurements(self.folder.path, self.folder.scheme)

    def export(self, work: Callable[[], tuple[str, list[str]]], text: str) -> None:
        """Write files in the background. `work` gives a sentence on what it wrote, and others on what went wrong."""

        def done(result: tuple[str, list[str]]) -> None:
            self.tab.say(result[0])
            if result[1]:
                self.tab.complain(" ".join([result[0], *result[1]]))

        self._exports.submit(work, done, interrupt=False, text=text)

    def start(self) -> None:
        self.active, self._number = True, self._editor.face_index + 1
        self._forget_other_folder()
        self.refresh()

    def stop(self) -> None:
        self.active = False
        self._timer.stop()
        self._gathering.cancel()
        self.photos.clear()

    def refresh(self) -> None:
        """Going to an unmarked image adds suggestions, which must not make every page start again."""
        session = self._session
        if not self.active or not session.folder or self._browser.scanning:
            self._refresh_soon()
            return
        names = [session.images[row] for row in self._filmstrip.shown_rows]
        by_image = {name: session.faces_of(name) for name in names}
        scheme, options = session.folder.scheme, dict(self.options)
        before = self.marked if (names, options) == self._asked else None

        def work() -> MarkedFaces | None:
            marked = MarkedFaces.of(scheme, by_image, **options)
            return None if before and marked.same_as(before) else marked

        def take(marked: MarkedFaces | None) -> None:
            if marked is not None:
                self.marked, self._asked = marked, (names, options)
                self.changed.emit()

        self._gathering.submit(work, take, text="Gathering the faces")

    def _refresh_soon(self, *_: object) -> None:
        if self.active:
            self._timer.start()

    def _follow_counts(self) -> None:
        if self._counts != self._session.counts:
            self._counts = self._session.counts.copy()
            self._refresh_soon()

    def _follow_session(self) -> None:
        self._number = 1
        if self.active and self._session.folder:
            self._forget_other_folder()
            self.moved.emit()

    def _forget_other_folder(self) -> None:
        folder = self.folder
        if folder is not self._source or (self.marked is not None and self.marked.scheme != folder.scheme):
            self._source, self.marked = folder, None
            self._gathering.cancel()
            self.photos.clear()
            self.changed.emit()
