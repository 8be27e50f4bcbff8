"""Decoding the shown image, and the next ones before they are asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.landmarks.store.content import Content, content_of
from bayeslens.engine.landmarks.view import View, read_view
from bayeslens.gui.widgets.bridge import JobRunner

_AHEAD_BYTES = 300 << 20
# Someone who stays this long on an image may mark it; someone who leafs through does not.
_LINGER_MS = 250


@dataclass(frozen=True)
class Decoded:
    """A file's view, or else in `problem` why there is none. `content` is the file as it was before reading."""

    path: Path
    content: Content | None = None
    view: View | None = None
    problem: str = ""


def decode(path: Path) -> Decoded:
    content = content_of(path)
    try:
        return Decoded(path, content, read_view(path))
    except BayesLensError as error:
        return Decoded(path, content, problem=str(error))


class Pictures(QObject):
    #: The image to show has been decoded.
    arrived = Signal()
    #: So has one of those that may come next.
    read_ahead = Signal()

    def __init__(self, runner: JobRunner) -> None:
        super().__init__(runner)
        self._runner = runner
        self._ahead = JobRunner("landmarks-ahead", self)
        self._signer = JobRunner("landmarks-signature", self)
        self._linger = QTimer(self, singleShot=True, interval=_LINGER_MS)
        self._linger.timeout.connect(self._prepare_signature)
        self._decoded: dict[Path, Decoded] = {}
        self._wanted: Sequence[Path] = ()
        self._under_way: Path | None = None

    def get(self, path: Path) -> Decoded | None:
        return self._decoded.get(path)

    def upcoming(self) -> list[View]:
        """Those that were read ahead, the likeliest next one first."""
        return [found.view for path in self._wanted[1:] if (found := self._decoded.get(path)) and found.view]

    def reset(self, first: Decoded) -> None:
        self._runner.cancel()
        self._ahead.cancel()
        self._decoded, self._under_way = {first.path: first}, None

    def want(self, paths: Sequence[Path]) -> None:
        """Keep just these images. The first is the one to show, and `arrived` says when it is there."""
        self._wanted = paths
        self._decoded = {path: found for path, found in self._decoded.items() if path in paths}
        self._linger.start()
        if (found := self._decoded.get(paths[0])) and found.content != content_of(paths[0]):
            del self._decoded[paths[0]]  # Another image may have taken its name since it was read ahead.
        if paths[0] in self._decoded:
            self._read_ahead()
        elif paths[0] != self._under_way:
            self._runner.submit(lambda: decode(paths[0]), self._keep)

    def _keep(self, decoded: Decoded) -> None:
        path = decoded.path
        if path == self._under_way:
            self._under_way = None
        if path in self._wanted and path not in self._decoded:
            self._decoded[path] = decoded
            if path == self._wanted[0]:
                self.arrived.emit()
            else:
                self.read_ahead.emit()
        self._read_ahead()

    def _read_ahead(self) -> None:
        missing = [path for path in self._wanted[1:] if path not in self._decoded]
        held = sum(found.view.pixels.nbytes for found in self._decoded.values() if found.view)
        if missing and self._under_way is None and held < _AHEAD_BYTES:
            path = self._under_way = missing[0]
            self._ahead.submit(
                lambda: decode(path),
                self._keep,
                on_error=lambda text: self._keep(Decoded(path, problem=text)),
            )

    def _prepare_signature(self) -> None:
        """The first save of an image needs its signature, and would otherwise take it on the GUI thread."""
        if content := content_of(self._wanted[0]):
            self._signer.submit(content.signature)
