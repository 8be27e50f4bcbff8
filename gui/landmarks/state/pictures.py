"""Decoding the shown image, and the next ones before they are asked for."""

import heapq
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, Signal

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.files import explaining_os_errors
from bayeslens.engine.images import is_image_name, read_image
from bayeslens.engine.landmarks.store.directory import Store
from bayeslens.gui.widgets.bridge import JobRunner

_AHEAD_BYTES = 300 << 20

Decoded = np.ndarray | str  # The pixels, or why there are none.


def decode(path: Path) -> Decoded:
    try:
        return read_image(path)
    except BayesLensError as error:
        return str(error)


def likely_first(folder: Path) -> str | None:
    """The image that a folder will open on, guessed without putting thousands of names in natural order."""
    last = Store(folder).last_image()
    with suppress(OSError, ValueError):
        if last and (folder / last).is_file():
            return last
    with explaining_os_errors("open", folder):
        names = os.listdir(folder)  # noqa: PTH208
    heapq.heapify(names)
    while names:
        if is_image_name(name := heapq.heappop(names)):
            return name
    return None


class Pictures(QObject):
    #: The image to show has been decoded.
    arrived = Signal()

    def __init__(self, runner: JobRunner, parent: QObject) -> None:
        super().__init__(parent)
        self._runner = runner
        self._ahead = JobRunner("landmarks-ahead", self)
        self._decoded: dict[Path, Decoded] = {}
        self._wanted: Sequence[Path] = ()
        self._under_way: Path | None = None

    def get(self, path: Path) -> Decoded | None:
        return self._decoded.get(path)

    def reset(self, decoded: dict[Path, Decoded]) -> None:
        self._runner.cancel()
        self._ahead.cancel()
        self._decoded, self._under_way = decoded, None

    def want(self, paths: Sequence[Path]) -> None:
        """Keep just these images. The first is the one to show, and `arrived` says when it is there."""
        self._wanted = paths
        self._decoded = {path: found for path, found in self._decoded.items() if path in paths}
        if paths[0] in self._decoded:
            self._read_ahead()
        elif paths[0] != self._under_way:
            self._runner.submit(lambda: (paths[0], decode(paths[0])), self._keep)

    def _keep(self, result: tuple[Path, Decoded]) -> None:
        path, decoded = result
        if path == self._under_way:
            self._under_way = None
        if path in self._wanted and path not in self._decoded:
            self._decoded[path] = decoded
            if path == self._wanted[0]:
                self.arrived.emit()
        self._read_ahead()

    def _read_ahead(self) -> None:
        missing = [path for path in self._wanted[1:] if path not in self._decoded]
        held = sum(getattr(found, "nbytes", 0) for found in self._decoded.values())
        if missing and self._under_way is None and held < _AHEAD_BYTES:
            path = self._under_way = missing[0]
            self._ahead.submit(
                lambda: (path, decode(path)), self._keep, on_error=lambda text: self._keep((path, text))
            )
