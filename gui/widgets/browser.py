"""The open files: their filmstrip, and what was passed over in their folders."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QVBoxLayout, QWidget

from bayeslens.engine.images import ImageFile, Listing, list_inputs, read_thumbnail, walk_inputs
from bayeslens.engine.jobs import publish
from bayeslens.gui.widgets.bridge import JobRunner
from bayeslens.gui.widgets.filmstrip import THUMBNAIL_SIZE, Filmstrip
from bayeslens.gui.widgets.text import ElidedLabel, plain_tip

_NAMES_IN_TOOLTIP = 40


class Browser(QWidget):
    #: The first image of newly opened paths was found, and is about to be chosen.
    opening = Signal()
    #: The path of the image to show.
    chosen = Signal(object)

    def __init__(self, runner: JobRunner) -> None:
        super().__init__()
        self._runner = runner
        self.files: list[ImageFile] = []
        #: Whether `files` are all there are. They are not while a tree is being listed, or if that was cancelled.
        self.complete = False
        self.filmstrip = Filmstrip()
        self.passed_over = ElidedLabel()
        self.passed_over.setForegroundRole(QPalette.ColorRole.PlaceholderText)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        layout.addWidget(self.filmstrip)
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

        self._runner.submit(lambda: _list(paths), finish, on_partial=begin, text="Looking for images")

    def show_files(self, paths: Sequence[Path]) -> None:
        self._runner.cancel()
        self._show(Listing([ImageFile(path.parent, path.name) for path in paths]))
        self.filmstrip.select(0)

    def _show(self, listing: Listing, complete: bool = True) -> None:
        files = self.files = listing.images
        self.complete = complete
        self.filmstrip.set_items(listing.names, lambda row: read_thumbnail(files[row].path, THUMBNAIL_SIZE))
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
