"""The state of the Denoise tab, and the background work that keeps its results up to date."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, QTimer, Signal

from bayeslens.engine.denoising.compare.results import (
    NOISY,
    Failure,
    ModelQuery,
    ModelReport,
    Request,
    Result,
    ResultKey,
    is_large,
)
from bayeslens.engine.denoising.inputs import NEIGHBOURS, NoiseSetting, NoisyInput
from bayeslens.engine.denoising.methods import DENOISERS
from bayeslens.engine.denoising.methods.estimators import RANDOM_OMP
from bayeslens.engine.denoising.plan import Noise, Plan
from bayeslens.engine.denoising.tiles import Tile
from bayeslens.engine.images import Image
from bayeslens.engine.images.image import Index
from bayeslens.engine.jobs import report
from bayeslens.engine.methods import ConfiguredMethod, Method
from bayeslens.engine.options import default_values
from bayeslens.gui.denoise.loader import Loader, OpenPlane
from bayeslens.gui.denoise.own.methods import OwnMethods
from bayeslens.gui.widgets.bridge import JobRunner

if TYPE_CHECKING:
    from bayeslens.engine.denoising.compare.comparison import Comparison

# A pause this long ends a drag.
_SETTLE_MS = 150
# During a drag the model is reported this seldom, which leaves the time to the panes.
_REPORT_SECONDS = 0.3
_FULL_STRENGTH: dict[str, Any] = {"strength": 1.0, "colour_strength": 1.0}
_PAPERS_BLOCKS: dict[str, Any] = {"stride": 8}


class Session(QObject):
    """`add_runner(name)` gives it a thread: one reads files, one denoises, and each own method has one."""

    image_changed = Signal()
    #: The request changed, so results may have gone stale and controls out of date.
    changed = Signal()
    result_arrived = Signal(str)
    report_arrived = Signal(object)

    def __init__(self, add_runner: Callable[[str], JobRunner], parent: QObject) -> None:
        super().__init__(parent)
        self.opened: OpenPlane | None = None
        #: The value of every option of every method, and `neighbours`.
        self.options = default_values([*DENOISERS.options, NEIGHBOURS]) | _FULL_STRENGTH | _PAPERS_BLOCKS
        #: The kind of noise to add, or None for images that are noisy already.
        self.added: str | None = "white"
        self.added_sigma = 25.0
        #: The noise of an image that is noisy already, by channel. That of the other channels is estimated.
        self.given: dict[int, float | Noise] = {}
        #: The latest result of each name, which may be out of date.
        self.results: dict[str, Result] = {}
        #: Why a method has no result for the controls as they stood when it last ran.
        self.failures: dict[str, Failure] = {}
        self._references: Mapping[Path, Path] = {}
        self.methods: tuple[Method[Plan], ...] = ()
        self.patch: tuple[int, int] | None = None
        self.loader, self._worker = Loader(add_runner("load"), self), add_runner("denoise")
        self.own = OwnMethods(add_runner, self)
        self._contents: Sequence[str] = ()
        self._kind = (255.0, False, 1)
        self._inspected: int | None = None
        self._focus: Tile | None = None
        self._previewing = self._paused = False
        self._reported_at = 0.0
        self._request: Request | None = None
        self._comparison = cache(_new_comparison)
        self._settle = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._settle.timeout.connect(self.refresh)
        self.loader.loaded.connect(self._show)
        self.loader.failed.connect(lambda: self._show(None))
        self._worker.busy_changed.connect(self.changed)
        self.own.arrived.connect(self._receive)
        self.own.changed.connect(self._follow_own)

    @property
    def image(self) -> Image | None:
        return self.opened.image if self.opened else None

    @property
    def plane(self) -> Image | None:
        return self.opened.plane if self.opened else None

    @property
    def clean(self) -> Image | None:
        """The plane that the scores are measured against."""
        return self.plane if self.added else self.opened.clean if self.opened else None

    @property
    def references(self) -> Mapping[Path, Path]:
        """That of each image that is noisy already and has one. An image gets its own when it is next loaded."""
        return self._references

    @references.setter
    def references(self, references: Mapping[Path, Path]) -> None:
        if references or self._references:
            self._references = references
            self.changed.emit()

    @property
    def has_clean(self) -> bool:
        """Whether there is a clean pane, even if the image in view lacks its reference."""
        return bool(self.added or self.references)

    @property
    def channel(self) -> int:
        return self.opened.image.channel_of(self.opened.index) if self.opened else 0

    @property
    def waiting(self) -> bool:
        """Whether work will start once the user pauses."""
        return self._settle.isActive() or self.loader.loading

    @property
    def working(self) -> bool:
        return self._worker.busy or self.loader.busy or self.waiting

    def noise_setting(self, adding: bool) -> NoiseSetting:
        """The noise as the controls stand, with or without the noise to add."""
        if adding:
            return NoiseSetting(self.added_sigma, self.added, self.options["seed"])
        channels = self.image.length("C") if self.image and self.given else 1
        return NoiseSetting(
            tuple(map(self.given.get, range(channels))) if channels > 1 else self.given.get(0)
        )

    def configure(self, method: Method[Plan], adding: bool) -> ConfiguredMethod[Plan]:
        return method.configure(self.options | _FULL_STRENGTH if adding else self.options)

    def options_in_effect(self, adding: bool) -> dict[str, Any]:
        """As the command would have them. Added noise is known exactly, so the strengths do not apply to it."""
        options = self.options | _FULL_STRENGTH if adding else self.options
        return (
            options | {"colour_strength": None}
            if options["colour_strength"] == options["strength"]
            else options
        )

    def key(self, name: str) -> ResultKey | None:
        """That of the result that the controls now ask for under this name."""
        if self._request is None:
            return None
        method = next((each for each in self._request.methods if each.method.name == name), None)
        return self._request.key(method) if method or name == NOISY else None

    def failure(self, name: str) -> str:
        """Why the method has no result for the controls as they stand, or ""."""
        failure = self.failures.get(name)
        return failure.message if failure and (failure.key == self.key(name) or self.working_on(name)) else ""

    def working_on(self, name: str) -> bool:
        return (
            self.own.is_busy(name) or self.loader.busy or self.waiting
            if name in self.own.specs
            else self.working
        )

    def is_final(self, name: str) -> bool:
        """Whether the result of this name is complete and exact for the controls as they stand."""
        result = self.results.get(name)
        if result is None or self.loader.loading:
            return False
        return result.done == 1 and not result.approximate and result.key == self.key(name)

    def load(self, path: Path, index: Index | None = None) -> None:
        self._stop_denoising()
        self.loader.open(path, self.references.get(path), index)
        if not self._comparison.cache_info().currsize:
            self._worker.submit(self._comparison)  # The denoisers load while the file does.
        self.changed.emit()

    def reload(self) -> None:
        if self.opened and self.opened.image.path:
            self.load(self.opened.image.path, self.opened.index)

    def set_references(self, references: dict[Path, Path]) -> None:
        """The images then count as noisy already."""
        self.references = references
        self.set_added(None)

    def adopt(self, added: str | None, options: Mapping[str, Any]) -> None:
        """Take the kind of noise and the options of something saved."""
        colour = options["strength"] if options["colour_strength"] is None else options["colour_strength"]
        self.options = {**options, "colour_strength": colour}
        self.set_added(added)

    def go_to(self, index: Index) -> None:
        if self.image and not self.loader.loading:
            self._stop_denoising()
            self.loader.go_to(self.image, index)

    def set_added(self, kind: str | None) -> None:
        if bool(kind) != bool(self.added):
            self.results, self.failures = {}, {}
        self.added = kind
        self.refresh()

    def set_added_sigma(self, sigma: float, *, live: bool = False) -> None:
        self.added_sigma = sigma
        self.refresh(preview=live)

    def give_noise(self, noise: float | Noise | None, *, live: bool = False) -> None:
        """Set the noise of the channel in view. None has it estimated."""
        self.given.pop(self.channel, None)
        if noise is not None:
            self.given[self.channel] = noise
        self.refresh(preview=live)

    def adjust(self, *, live: bool = False, **options: Any) -> None:
        self.options = self.options | options
        self.refresh(preview=live)

    def show_contents(self, contents: Sequence[str]) -> None:
        self._contents = tuple(contents)
        self.methods = tuple(filter(None, map(self.own.method, dict.fromkeys(contents))))
        self.results = {name: result for name, result in self.results.items() if name in (NOISY, *contents)}
        self.failures = {name: failure for name, failure in self.failures.items() if name in contents}
        self.refresh()

    def inspect(self, channel: int | None) -> None:
        """Have the model of an opponent channel reported, or none."""
        if channel != self._inspected:
            self._inspected = channel
            if channel is not None:
                self.refresh()

    def pick_patch(self, row: int, column: int) -> None:
        self.patch = row, column
        self.refresh()

    def look_at(self, focus: Tile | None) -> None:
        moved, self._focus = focus != self._focus, focus
        if moved and self.image and is_large(self.image) and self._worker.busy:
            self._settle.start()

    def refresh(self, *, preview: bool = False) -> None:
        """Bring the results up to date. A `preview` is one step of a drag; the exact result follows a pause."""
        self._request = self._new_request()
        if self._request and not (self.loader.loading or self._paused):
            comparison, methods = self._comparison, self._request.methods
            own = tuple(each for each in methods if each.method.name in self.own.specs)
            request = replace(
                self._request, preview=preview, methods=tuple(each for each in methods if each not in own)
            )
            if preview and time.monotonic() - self._reported_at < _REPORT_SECONDS:
                request = replace(request, query=None)
            # A step of a drag is never interrupted by the next, or a steady drag would show nothing.
            self._worker.submit(
                lambda: comparison().run(request) and None,
                on_partial=self._receive,
                interrupt=not self._previewing,
            )
            self.own.ask(replace(request, methods=own))
            self._previewing = preview
            self._settle.start() if preview else self._settle.stop()
        self.changed.emit()

    def pause(self, paused: bool) -> None:
        """While the panes are out of sight, their work would only spoil the scoreboard's times."""
        if paused != self._paused:
            self._paused = paused
            if paused:
                self.own.stop()
                self._stop_denoising()
            self.refresh()

    def resume(self) -> None:
        self.loader.resume()
        self.refresh()

    def stop(self) -> None:
        self.loader.cancel()
        self.own.stop()
        self._stop_denoising()
        self.changed.emit()

    def _stop_denoising(self) -> None:
        self._settle.stop()
        self._worker.cancel()
        self.own.cancel()
        self._previewing = False

    def _new_request(self) -> Request | None:
        if self.opened is None:
            return None
        image, adding = self.opened.image, bool(self.added)
        source = NoisyInput(image, self.noise_setting(adding), self.options["neighbours"] * image.is_stack)
        methods = tuple(self.configure(method, adding) for method in self.methods)
        query = None
        if self._inspected is not None:
            query = ModelQuery(self.configure(RANDOM_OMP, adding), self._inspected, self.patch)
        reference = None if adding else self.opened.reference
        return Request(
            source, methods, self.opened.index, focus=self._focus, query=query, reference=reference
        )

    def _follow_own(self) -> None:
        if self.methods != tuple(filter(None, map(self.own.method, dict.fromkeys(self._contents)))):
            self.show_contents(self._contents)

    def _show(self, opened: OpenPlane | None) -> None:
        self._stop_denoising()
        if opened and opened.image is not self.image:
            self._adapt_noise(opened.image)
            self.patch = None
        self.opened, self.results, self.failures = opened, {}, {}
        self._request = self._new_request()
        self.image_changed.emit()
        self.report_arrived.emit(ModelReport())
        self.refresh()

    def _adapt_noise(self, image: Image) -> None:
        """Noise that was set for one image holds for the next only if that is of the same kind."""
        kind = image.white, image.is_colour, image.length("C")
        if image.white != self._kind[0]:
            self.added_sigma = float(f"{self.added_sigma * image.white / self._kind[0]:.3g}")
        if kind != self._kind:
            self._kind, self.given = kind, {}

    def _receive(self, value: Result | Failure | ModelReport) -> None:
        if isinstance(value, ModelReport):
            self._reported_at = time.monotonic()
            self.report_arrived.emit(value)
        elif bool(value.key.input.noise.added) == bool(self.added):
            name = value.key.name
            if isinstance(value, Failure):
                self.results.pop(name, None)
                self.failures[name] = value
            else:
                self.failures.pop(name, None)
                self.results[name] = value
            self.result_arrived.emit(name)


def _new_comparison() -> "Comparison":
    report(0, "Loading the denoisers")
    from bayeslens.engine.denoising.compare.comparison import Comparison

    return Comparison(keep_going=True)
