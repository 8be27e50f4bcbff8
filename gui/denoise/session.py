"""The state of the Denoise tab, and the background work that keeps its results up to date."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, QTimer, Signal

from bayeslens.engine.denoising.compare.scene import Scene, Source
from bayeslens.engine.denoising.compare.shots import NOISY, Insight, Request, Shot
from bayeslens.engine.denoising.settings import METHODS, Settings
from bayeslens.engine.denoising.tiles import Tile
from bayeslens.engine.jobs import report
from bayeslens.gui.widgets.tab import Tab

if TYPE_CHECKING:
    from bayeslens.engine.denoising.compare.comparison import Comparison

# A pause this long ends a drag.
_SETTLE_MS = 150


class Session(QObject):
    source_changed = Signal()
    #: The request changed, so shots may have gone stale and controls out of date.
    changed = Signal()
    shot_arrived = Signal(str)
    insight_arrived = Signal(object)

    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self.source: Source | None = None
        self.settings = Settings(stride=8)
        #: The kind of noise to add, or None for images that are noisy already.
        self.added: str | None = "white"
        self.added_sigma = 25.0
        #: The level of an image that is noisy already; None has it estimated.
        self.given_sigma: float | None = None
        self.shots: dict[str, Shot] = {}
        self.patch: tuple[int, int] | None = None
        self._white = 255.0
        self._methods: tuple[str, ...] = ()
        self._channel: int | None = None
        self._focus: Tile | None = None
        self._previewing = False
        self._complain = tab.complain
        self._comparison = cache(_new_comparison)
        self._loader, self._worker = tab.add_runner("load"), tab.add_runner("denoise")
        self._worker.busy_changed.connect(self.changed)
        self._settle = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._settle.timeout.connect(self.refresh)

    @property
    def settling(self) -> bool:
        return self._settle.isActive()

    @property
    def working(self) -> bool:
        return self._worker.busy or self._loader.busy or self.settling

    def request(self) -> Request | None:
        if self.source is None:
            return None
        sigma, seed = (self.added_sigma, self.settings.seed) if self.added else (self.given_sigma, 0)
        scene = Scene(self.source, self.added, sigma, seed)
        settings = replace(self.settings, strength=1.0) if self.added else self.settings
        return Request(scene, settings, self._methods, False, self._focus, self._channel, self.patch)

    def is_final(self, method: str) -> bool:
        """Whether the method's shot is complete and exact for the controls as they stand."""
        shot, request = self.shots.get(method), self.request()
        if not (shot and request) or self._loader.busy:
            return False
        return shot.done == 1 and not shot.approximate and shot.recipe == request.recipe(method)

    def load(self, path: Path) -> None:
        self.stop()
        self._loader.submit(
            lambda: Source.read(path), self._show, on_error=self._fail, text=f"Reading {path.name}"
        )
        self.changed.emit()

    def set_sigma(self, sigma: float | None, *, live: bool = False) -> None:
        if self.added:
            self.added_sigma = sigma or 0.0
        else:
            self.given_sigma = sigma
        self.refresh(preview=live)

    def set_added(self, kind: str | None) -> None:
        if bool(kind) != bool(self.added):
            self.shots.clear()
        self.added = kind
        self.refresh()

    def adjust(self, *, live: bool = False, **fields: Any) -> None:
        self.settings = replace(self.settings, **fields)
        self.refresh(preview=live)

    def show_contents(self, contents: Sequence[str]) -> None:
        self._methods = tuple(content for content in contents if content in METHODS)
        self.shots = {method: shot for method, shot in self.shots.items() if method in (NOISY, *contents)}
        self.refresh()

    def inspect(self, channel: int | None) -> None:
        """Have the model of `channel` described, or none."""
        if channel != self._channel:
            self._channel = channel
            if channel is not None:
                self.refresh()

    def pick_patch(self, row: int, column: int) -> None:
        self.patch = row, column
        self.refresh()

    def look_at(self, focus: Tile | None) -> None:
        moved, self._focus = focus != self._focus, focus
        if moved and self.source and self.source.is_large and self._worker.busy:
            self._settle.start()

    def refresh(self, *, preview: bool = False) -> None:
        """Bring the results up to date. A `preview` is one step of a drag; the exact result follows a pause."""
        request = self.request()
        if request and not self._loader.busy:
            request, comparison = replace(request, preview=preview), self._comparison
            # A step of a drag is never interrupted by the next, or a steady drag would show nothing.
            self._worker.submit(
                lambda: comparison().run(request) and None,
                on_partial=self._receive,
                interrupt=not self._previewing,
            )
            self._previewing = preview
            self._settle.start() if preview else self._settle.stop()
        self.changed.emit()

    def stop(self) -> None:
        self._settle.stop()
        self._worker.cancel()
        self._previewing = False

    def _show(self, source: Source | None) -> None:
        self._loader.cancel()
        if source and source.white != self._white:
            self.added_sigma = float(f"{self.added_sigma * source.white / self._white:.3g}")
            self.given_sigma, self._white = None, source.white
        self.source, self.shots, self.patch = source, {}, None
        self.source_changed.emit()
        self.insight_arrived.emit(Insight())
        self.refresh()

    def _fail(self, message: str) -> None:
        self._show(None)
        self._complain(message)

    def _receive(self, result: Shot | Insight) -> None:
        if isinstance(result, Insight):
            self.insight_arrived.emit(result)
        elif bool(result.recipe[0].added) == bool(self.added):
            self.shots[result.method] = result
            self.shot_arrived.emit(result.method)


def _new_comparison() -> "Comparison":
    report(0, "Loading the denoisers")
    from bayeslens.engine.denoising.compare.comparison import Comparison

    return Comparison()
