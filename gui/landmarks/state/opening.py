"""Opening a tree in two steps, so that its first image does not wait for the rest."""

import heapq
import os
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.images import is_image_name
from bayeslens.engine.landmarks.formats.reading import read_landmarks
from bayeslens.engine.landmarks.learning.model import FolderModel
from bayeslens.engine.landmarks.store.directory import Store
from bayeslens.engine.landmarks.store.folder import LandmarkFolder
from bayeslens.engine.landmarks.store.last_scheme import last_scheme
from bayeslens.gui.landmarks.state.pictures import Decoded, decode
from bayeslens.gui.widgets.bridge import JobRunner

_GUESSED_FOLDERS = 20  # Beyond this many without an image, the listing will do as well.


class Opener(QObject):
    #: The Decoded image that the tree will probably open on.
    previewed = Signal(object)
    #: The LandmarkFolder, and the name of the image to start on or None.
    opened = Signal(object, object)

    def __init__(self, runner: JobRunner) -> None:
        super().__init__(runner)
        self._runner = runner

    def open(self, path: Path, name: str | None) -> None:
        """`name` is an image or a landmark file in the tree."""

        def preview() -> tuple[Path, str | None, Decoded | None]:
            root, wanted = (path, name) if name is None or is_image_name(name) else _image_of(path, name)
            first = wanted or _likely_first(root)
            return root, wanted, decode(root / first) if first else None

        def list_tree(root: Path, wanted: str | None) -> tuple[LandmarkFolder, str | None]:
            folder = LandmarkFolder(root, default_scheme=last_scheme())
            if not folder.images:
                raise BayesLensError(f"There are no images in {root} or its subfolders.")
            FolderModel(folder.scheme)  # Its first use imports for longer than the window may stall.
            return folder, wanted or folder.store.last_image()

        def show(result: tuple[Path, str | None, Decoded | None]) -> None:
            root, wanted, decoded = result
            if decoded:
                self.previewed.emit(decoded)
            self._runner.submit(
                lambda: list_tree(root, wanted),
                lambda found: self.opened.emit(*found),
                text="Listing the folder",
            )

        self._runner.submit(preview, show, text="Opening the folder")


def _image_of(folder: Path, name: str) -> tuple[Path, str | None]:
    """The folder that holds both a landmark file and its first image, and that image's name there."""
    image = next((face.path for face in read_landmarks(folder / name) if face.path), None)
    if image is None:
        return folder, None
    image, folder = Path(os.path.normpath(image.absolute())), Path(os.path.normpath(folder.absolute()))
    # As `labels/train` lies two levels below what it shares with `images/train`.
    root = next(
        (above for above in [folder, *folder.parents][:3] if image.is_relative_to(above)), image.parent
    )
    return root, image.relative_to(root).as_posix()


def _likely_first(root: Path) -> str | None:
    """The image that a tree will open on, guessed without putting thousands of names in natural order."""
    last = Store(root).last_image()
    if last and os.path.isfile(root / last):  # noqa: PTH113  (pathlib's test can raise.)
        return last
    waiting = [""]
    for _ in range(_GUESSED_FOLDERS):
        with suppress(OSError, IndexError):
            prefix = waiting.pop()
            with os.scandir(root / prefix) as scan:
                entries = [(entry.is_dir(), entry.name) for entry in scan if entry.name[0] != "."]
            if images := [name for is_folder, name in entries if not is_folder and is_image_name(name)]:
                return prefix + min(images)
            first = heapq.nsmallest(_GUESSED_FOLDERS, (name for is_folder, name in entries if is_folder))
            waiting += [f"{prefix}{name}/" for name in reversed(first)]
    return None
