"""Reading the image and the plane that the user asks for, and keeping up when they ask quickly."""

import time
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from bayeslens.engine.denoising.compare.results import is_large
from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.images import Image, display_levels, open_image, read_thumbnail
from bayeslens.engine.images.image import Index
from bayeslens.engine.jobs import publish
from bayeslens.gui.widgets.bridge import JobRunner

# Requests this close together are someone stepping through a folder. A held key repeats several times as fast.
_STEPPING_SECONDS = 0.3
_PREVIEW_SIDE = 640
_LEVEL_PLANES = 3


class ChannelLevels:
    """Black and white for all the planes of a channel, from a few of them."""

    def __init__(self, planes: list[Image]) -> None:
        # Stacks are often padded with blank planes.
        self._planes = [plane for plane in planes if plane.values.any()] or planes
        #: Those to show it with at first.
        self.start = self._widest(stretch=False)

    @cached_property
    def data(self) -> tuple[float, float]:
        """Those that span its data."""
        levels, self._planes = self._widest(stretch=True), []
        return levels

    def _widest(self, stretch: bool) -> tuple[float, float]:
        blacks, whites = zip(*(display_levels(plane, stretch=stretch) for plane in self._planes), strict=True)
        return min(blacks), max(whites)


@dataclass(frozen=True)
class OpenPlane:
    image: Image
    index: Index
    plane: Image
    levels: ChannelLevels
    #: The image's reference, and its plane in the image's units; or why it cannot be used.
    reference: Image | None = None
    clean: Image | None = None
    problem: str = ""


class Loader(QObject):
    loaded = Signal(OpenPlane)
    #: Small 8-bit pixels of a file that is yet to be read in full.
    previewed = Signal(object)
    failed = Signal(str)

    def __init__(self, runner: JobRunner, parent: QObject) -> None:
        super().__init__(parent)
        self._runner = runner
        self._path = Path()
        self._reference: Path | None = None
        self._index: Index | None = None
        self._last: OpenPlane | None = None
        self._channel_levels: dict[int, ChannelLevels] = {}
        self._asked_at = -np.inf
        #: Whether a file is on its way.
        self.loading = False
        self._pause = QTimer(self, singleShot=True, interval=int(_STEPPING_SECONDS * 1000))
        self._pause.timeout.connect(lambda: self._read(with_preview=False))

    @property
    def busy(self) -> bool:
        return self.loading or self._runner.busy

    def open(self, path: Path, reference: Path | None = None, index: Index | None = None) -> None:
        """Read a file, at `index` if it has that plane. Stepping through large ones reads only previews."""
        now, last = time.monotonic(), self._last
        stepping, self._asked_at = now - self._asked_at < _STEPPING_SECONDS, now
        self._path, self._reference, self._index, self.loading = path, reference, index, True
        large = last is not None and is_large(last.image)
        if large and stepping:
            self._runner.submit(
                lambda: _publish_preview(path), on_partial=self.previewed.emit, interrupt=False
            )
            self._pause.start()
        else:
            self._read(with_preview=large and last is not None and last.image.metadata.is_photo)

    def go_to(self, image: Image, index: Index) -> None:
        """Read another plane of the open stack. Planes keep coming during a drag."""
        levels, reference = self._channel_levels, self._last.reference if self._last else None
        self._runner.submit(
            lambda: _with_reference(_open_plane(image, index, levels), reference),
            self._deliver_plane,
            on_error=self._fail,
            interrupt=False,
        )

    def resume(self) -> None:
        """Read again the file whose reading was cancelled, if there is one."""
        if (
            not self.busy
            and self._path != Path()
            and (self._last is None or self._last.image.path != self._path)
        ):
            self.open(self._path, self._reference, self._index)

    def cancel(self) -> None:
        self.loading = False
        self._pause.stop()
        self._runner.cancel()

    def _read(self, with_preview: bool) -> None:
        path, reference, index, levels = self._path, self._reference, self._index, dict[int, ChannelLevels]()

        def read() -> OpenPlane:
            if with_preview:
                _publish_preview(path)
            image = open_image(path)
            # The ends of a depth stack are often empty or out of focus.
            middle = tuple(image.length(axis) // 2 * (axis == "Z") for axis in image.stack_axes)
            fits = index and len(index) == len(middle) and np.less(index, image.stack_shape).all()
            return _with_reference(_open_plane(image, index if index and fits else middle, levels), reference)

        def deliver(opened: OpenPlane) -> None:
            if path is self._path:
                self.cancel()
                self._channel_levels = levels
                self._deliver_plane(opened)

        self._pause.stop()
        self._runner.submit(
            read, deliver, on_partial=self.previewed.emit, on_error=self._fail, text=f"Reading {path.name}"
        )

    def _deliver_plane(self, opened: OpenPlane) -> None:
        if not self.loading:
            self._last = opened
            self.loaded.emit(opened)

    def _fail(self, message: str) -> None:
        if not self._pause.isActive():
            self.cancel()
            self._last = None
            self.failed.emit(message)


def _publish_preview(path: Path) -> None:
    try:
        publish(read_thumbnail(path, _PREVIEW_SIDE))
    except BayesLensError:
        return  # Reading the file in full will give the cause.


def _with_reference(opened: OpenPlane, reference: Image | Path | None) -> OpenPlane:
    if reference is None:
        return opened
    from bayeslens.engine.denoising.compare.matching import matching_plane, open_counterpart

    try:
        image = reference if isinstance(reference, Image) else open_counterpart(reference, opened.image)
        return replace(opened, reference=image, clean=matching_plane(image, opened.image, opened.index))
    except BayesLensError as error:
        return replace(opened, problem=str(error))


def _open_plane(image: Image, index: Index, levels: dict[int, ChannelLevels]) -> OpenPlane:
    """`levels` caches those of each channel, so that the planes of one are shown alike."""
    plane, channel = image.plane(index), image.channel_of(index)
    if channel not in levels:
        others = [image.plane(each) for each in image.sample_indices(channel, _LEVEL_PLANES) if each != index]
        levels[channel] = ChannelLevels([plane, *others])
    # These are computed once, and what takes long must not fall to the GUI thread.
    _ = image.white, image.is_stack and levels[channel].data
    return OpenPlane(image, index, plane, levels[channel])
