"""The open files: their filmstrip, and what was passed over in their folders."""

from collections.abc import Collection, Sequence
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtGui import QAction, QPalette
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from bayeslens.engine.images import ImageFile, Listing, list_inputs, read_thumbnail, walk_inputs
from bayeslens.engine.jobs import publish
from bayeslens.gui.widgets.bridge import JobRunner
from bayeslens.gui.widgets.buttons import ActionButton
from bayeslens.gui.widgets.filmstrip import THUMBNAIL_SIZE, Filmstrip
from bayeslens.gui.widgets.text import ElidedLabel, plain_label, plain_tip

_NAMES_IN_TOOLTIP = 40


class Browser(QWidget):
    #: The first image of newly opened paths was found, and is about to be chosen.
    opening = Signal()
    #: The path of the image to show.
    chosen = Signal(object)
    #: Newly opened paths have been listed in full.
    listed = Signal()

    def __init__(self, runner: JobRunner, opening: Sequence[QAction] = ()) -> None:
        """The `opening` commands are offered beside samples."""
        super().__init__()
        self._runner = runner
        #: Those in the filmstrip, and the same with those that were left out.
        self.files: list[ImageFile] = []
        self.all_files: list[ImageFile] = []
        self._listing = Listing()
        #: Whether `files` are all there are. They are not while a tree is being listed, or if that was cancelled.
        self.complete = False
        self.filmstrip = Filmstrip()
        self.passed_over = ElidedLabel()
        self.passed_over.setForegroundRole(QPalette.ColorRole.PlaceholderText)
        self.invitation = QWidget()
        column, row = QVBoxLayout(self.invitation), QHBoxLayout()
        column.setContentsMargins(8, 0, 0, 0)
        column.setSpacing(3)
        column.addWidget(plain_label("These are samples. Try your own:", muted=True))
        for action in opening:
            column.addWidget(ActionButton(action))
        row.addWidget(self.filmstrip, 1)
        row.addWidget(self.invitation)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        layout.addLayout(row)
        layout.addWidget(self.passed_over)
        self.filmstrip.chosen.connect(lambda row: self.chosen.emit(self.files[row].path))
        self._show(Listing())

    def open(self, paths: Sequence[Path]) -> None:
        """The first image shows while the rest of the tree is still being listed."""

        def begin(first: ImageFile) -> None:
            self.opening.emit()
            self._show(Listing([first]), complete=False)
            self.filmstrip.select(0)

        def finish(listing: Listing) -> None:
            self._show(listing)
            with QSignalBlocker(self.filmstrip):
                self.filmstrip.select(0)
            self.listed.emit()

        self._runner.submit(lambda: _list(paths), finish, on_partial=begin, text="Looking for images")

    def show_files(self, paths: Sequence[Path]) -> None:
        self.show_images([ImageFile(path.parent, path.name) for path in paths])

    def show_samples(self, paths: Sequence[Path]) -> None:
        self.show_files(paths)
        self.invitation.show()

    @property
    def source(self) -> Path | None:
        """The user's folder that the first file was found in. Samples have none."""
        return self.files[0].root if self.files and self.invitation.isHidden() else None

    def show_images(self, files: Sequence[ImageFile]) -> None:
        self._runner.cancel()
        self._show(Listing(list(files)))
        self.filmstrip.select(0)

    def point_at(self, path: Path) -> None:
        """Mark an image as the chosen one, without a signal. If it is not among the files, it replaces them."""
        with QSignalBlocker(self.filmstrip):
            if self._row_of(path) is None:
                self.show_files([path])
            self.filmstrip.select(self._row_of(path) or 0)

    def leave_out(self, paths: Collection[Path]) -> None:
        """Show all the files but these. The chosen one is chosen again, or else the first."""
        chosen = self.files[self.filmstrip.row()].path if self.files else Path()
        self._show(self._listing, self.complete, paths)
        self.filmstrip.select(self._row_of(chosen) or 0)

    def _row_of(self, path: Path) -> int | None:
        rows = (
            row for row, file in enumerate(self.files) if file.name.endswith(path.name) and file.path == path
        )
        return next(rows, None)

    def _show(self, listing: Listing, complete: bool = True, left_out: Collection[Path] = ()) -> None:
        if listing is not self._listing:
            self.invitation.hide()
        self._listing, self.all_files = listing, listing.images
        files = self.files = (
            [file for file in listing.images if file.path not in left_out] if left_out else listing.images
        )
        self.complete = complete
        self.filmstrip.set_items(
            [file.name for file in files], lambda row: read_thumbnail(files[row].path, THUMBNAIL_SIZE)
        )
        if complete:
            self.filmstrip.setVisible(len(files) > 1)
        self.passed_over.setText(listing.note())
        self.passed_over.setToolTip(plain_tip(listing.note(_NAMES_IN_TOOLTIP)))
        self.passed_over.setVisible(bool(listing.passed_over))


def _list(paths: Sequence[Path]) -> Listing:
    listing = Listing()
    for entry in walk_inputs(paths):
        if isinstance(entry, ImageFile) and not listing.images:
            publish(entry)
        listing.add([entry])
    return listing if listing.images else list_inputs(paths)  # That says why there are none.
