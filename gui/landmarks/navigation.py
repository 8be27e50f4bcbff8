"""Going from image to image, among those that the filmstrip's filter shows."""

from collections.abc import Sequence

from bayeslens.engine.images import read_thumbnail
from bayeslens.engine.landmarks.annotation import Annotation, Status
from bayeslens.engine.landmarks.editing.editor import Editor
from bayeslens.engine.landmarks.store.folder import LandmarkFolder
from bayeslens.gui.landmarks.state.browser import Browser
from bayeslens.gui.widgets.filmstrip import THUMBNAIL_SIZE, Badge, Filmstrip

_BADGES = {
    Status.PARTIAL: Badge("partial", "#56b4e9", "Some points are not yet marked"),
    Status.SUGGESTED: Badge("suggested", "#ffb300", "Suggestions wait to be accepted"),
    Status.NO_FACE: Badge("no face", "#b8bcc4", "It is marked as having no face"),
    Status.DONE: Badge("done", "#2ee6a8", "Every point is settled"),
}
_READ_AHEAD = (1, -1, 2)


class Navigation:
    def __init__(self, editor: Editor, browser: Browser) -> None:
        self._editor, self._session, self._browser = editor, editor.session, browser
        self._finding: tuple[Annotation, Sequence[int]] | None = None
        self._listed: list[str] | None = None
        self.filmstrip = strip = Filmstrip()
        strip.badge = lambda row: _BADGES.get(self._status(row))
        states = {
            status.value.capitalize(): lambda row, status=status: self._status(row) == status
            for status in Status
        }
        strip.set_states({"Unfinished": lambda row: not self._status(row).is_settled, **states})
        strip.chosen.connect(lambda row: self._session.show(self._session.images[row]))
        browser.neighbours = lambda: [row for row in map(strip.row_at, _READ_AHEAD) if row is not None]
        browser.previewed.connect(lambda _: self._list(None))
        browser.opening.connect(self._list)
        browser.scanned.connect(lambda *_: strip.apply_filter())
        self._session.moved.connect(self._follow_session)
        self._session.statuses_changed.connect(strip.viewport().update)

    def accept_or_go_on(self) -> None:
        editor = self._editor
        if not editor.ready or editor.accept():
            return
        if self._session.marks.status.is_settled:
            self.go_to_unfinished()
        elif editor.stored_face.finished:
            editor.choose_unfinished_face(editor.face_index)
        elif editor.faces:
            self._say("Some points are not yet marked. Place them, or press M for those that are missing.")
        else:
            self._say("Nothing is marked here yet. Press O if the image has no face.")

    def go_to_unfinished(self) -> None:
        rows = self.filmstrip.shown_rows
        if image := self._session.next_unfinished(rows):
            self._session.show(image)
        elif self._browser.scanning:
            self._say("The folder is still being read.")
        else:
            filtered = " that the filter shows" if len(rows) < self.filmstrip.count() else ""
            self._say(f"No other image{filtered} is unfinished.")

    def go_to_finding(self, face: Annotation, points: Sequence[int]) -> bool:
        """Select these points of a reviewed face. Returns False if that must wait for `picture_arrived`."""
        session, editor = self._session, self._editor
        if face.image not in session.rows:
            self._say(f"{face.image} is new or was renamed; press F5 to reload the folder.")
            return False
        session.show(face.image)
        if not editor.ready:
            self._finding = face, points
            return False
        matches = [at for at, own in enumerate(session.faces) if own.without_suggestions().same_as(face)]
        editor.choose_face(matches[0] if matches else 0)
        editor.select(points)
        return True

    def picture_arrived(self) -> bool:
        """Returns whether a finding that waited for it is now selected."""
        finding, self._finding = self._finding, None
        return (
            finding is not None and finding[0].image == self._session.image and self.go_to_finding(*finding)
        )

    def _status(self, row: int) -> Status:
        images = self._session.images
        return self._session.status(images[row]) if row < len(images) else Status.UNTOUCHED

    def _list(self, folder: LandmarkFolder | None) -> None:
        names = folder.images if folder else []
        if names is not self._listed:  # A change of scheme keeps the filter and the thumbnails.
            self._listed = names
            self.filmstrip.set_items(
                names, lambda row: read_thumbnail(folder.path / names[row] if folder else "", THUMBNAIL_SIZE)
            )

    def _follow_session(self) -> None:
        if self._session.folder:
            self.filmstrip.select(self._session.row)
        self._browser.fetch_picture()

    def _say(self, text: str) -> None:
        self._editor.remarked.emit(text)
