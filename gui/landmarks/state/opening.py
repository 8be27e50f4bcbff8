"""Opening a folder in two steps, so that its first image does not wait for the rest."""

from pathlib import Path

from PySide6.QtCore import QObject, Signal

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.images import is_image_name
from bayeslens.engine.landmarks.formats.reading import read_landmarks
from bayeslens.engine.landmarks.learning.suggester import template_suggester
from bayeslens.engine.landmarks.store.folder import LandmarkFolder
from bayeslens.gui.landmarks.state.pictures import Decoded, decode, likely_first
from bayeslens.gui.widgets.bridge import JobRunner


class Opener(QObject):
    #: The path of the first image, and its pixels or why there are none.
    glimpsed = Signal(object, object)
    #: The LandmarkFolder, and the name of the image to start on or None.
    opened = Signal(object, object)

    def __init__(self, runner: JobRunner, parent: QObject) -> None:
        super().__init__(parent)
        self._runner = runner

    def open(self, path: Path, name: str | None) -> None:
        """`name` is an image or a landmark file in the folder."""

        def glimpse() -> tuple[str | None, Path, Decoded]:
            wanted = name if name is None or is_image_name(name) else _image_of(path / name)
            first = wanted or likely_first(path)
            if first is None:
                raise BayesLensError(f"There are no images in {path}.")
            return wanted, path / first, decode(path / first)

        def list_folder(wanted: str | None) -> tuple[LandmarkFolder, str | None]:
            folder = LandmarkFolder(path)
            if not folder.images:
                raise BayesLensError(f"There are no images in {path}.")
            template_suggester(folder.scheme)  # Its first use imports for longer than the window may stall.
            return folder, wanted or folder.store.last_image()

        def show(result: tuple[str | None, Path, Decoded]) -> None:
            self.glimpsed.emit(*result[1:])
            self._runner.submit(lambda: list_folder(result[0]), lambda found: self.opened.emit(*found))

        self._runner.submit(glimpse, show, text="Opening the folder")


def _image_of(file: Path) -> str | None:
    return next((face.path.name for face in read_landmarks(file) if face.path), None)
