"""Everything that the Denoise tab writes."""

import json
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from bayeslens.engine.denoising.compare.records import record, score_row, write_scores
from bayeslens.engine.denoising.compare.results import Result
from bayeslens.engine.denoising.inputs import NoisyInput
from bayeslens.engine.denoising.methods import DENOISERS
from bayeslens.engine.denoising.plan import Plan
from bayeslens.engine.images import (
    BatchReport,
    ExportOptions,
    ImageFile,
    Output,
    open_image,
    plan_outputs,
    run_batch,
    write_image,
)
from bayeslens.engine.methods import ConfiguredMethod, Method
from bayeslens.gui.denoise.figure import compose_figure
from bayeslens.gui.denoise.labels import CLEAN
from bayeslens.gui.denoise.session import Session
from bayeslens.gui.denoise.viewer import Viewer
from bayeslens.gui.widgets import dialogs
from bayeslens.gui.widgets.bridge import JobRunner
from bayeslens.gui.widgets.export_dialog import ExportDialog

_FORMATS = {".png": "PNG", ".tif": "TIFF", ".jpg": "JPEG"}
# Of the methods in view, the menu's commands export the first of these.
_BEST_FIRST = ("auto", "nonlocal", "mmse")


class Exports(QObject):
    remarked = Signal(str)
    failed = Signal(str)

    def __init__(self, session: Session, viewer: Viewer, runner: JobRunner) -> None:
        super().__init__(viewer)
        self._session, self._viewer, self.runner = session, viewer, runner

    @cached_property
    def dialog(self) -> ExportDialog:
        return ExportDialog(self._viewer)

    @property
    def ready(self) -> bool:
        """Whether every pane shows its final result and score."""
        session = self._session
        finished = all(content == CLEAN or session.is_final(content) for content in self._viewer.contents)
        scored = not session.added or all(result.ssim is not None for result in self._results())
        return session.image is not None and finished and scored and not self.runner.busy

    def best_method(self, adding: bool) -> Method[Plan]:
        """The best one among the panes for added noise, or for images that are noisy already."""
        viewer = self._viewer
        contents = viewer.contents if adding == bool(self._session.added) else viewer.layouts[adding]
        shown = [name for name in (*_BEST_FIRST, *contents) if name in contents and name in DENOISERS]
        return DENOISERS[shown[0]] if shown else DENOISERS.default

    def describe_batch(self, count: int, adding: bool) -> str:
        """What `every_image` would do."""
        images, title = (
            "this image" if count == 1 else f"all {count:,} images",
            self.best_method(adding).title,
        )
        if not adding:
            return f"Denoise {images} with {title}"
        noise = f"{self._session.added} noise of σ {self._session.added_sigma:g}"
        return f"Add {noise} to {images}, and denoise with {title}"

    def result(self, content: str) -> None:
        """Save a pane's result. That of a stack is the whole stack."""
        if not self._session.is_final(content):
            return
        result = self._session.results[content]
        source, method = result.key.input, result.key.method

        def write(path: Path) -> Path:
            output = Output(path, overwrite=True)
            if source.image.is_stack and method:
                return _export(source, method, output)
            return output.write(result.pixels, result.stored, record(result))

        fits_png = source.image.dtype.name in ("uint8", "uint16") and not source.image.is_stack
        added = "-added-noise" * bool(source.noise.added and method)
        self._save(
            "Export the result", f"{added}-{content}", _FORMATS if fits_png else {".tif": "TIFF"}, write
        )

    def comparison(self) -> None:
        viewer, part = self._viewer, self._viewer.visible_part()
        panes = [
            (viewer.title(content), viewer.caption(content), drawing)
            for content in viewer.contents
            if (drawing := viewer.drawing(content))
        ]
        records = json.dumps([json.loads(record(result)) for result in self._results()])
        self._save(
            "Export the comparison",
            "-comparison",
            _FORMATS,
            lambda path: write_image(path, compose_figure(panes, part), description=records),
        )

    def scores(self) -> None:
        rows = [score_row(result) for result in self._results()]
        self._save("Export the scores", "-scores", {".csv": "CSV"}, lambda path: write_scores(path, rows))

    def every_image(self, files: Sequence[ImageFile], adding: bool) -> None:
        """Denoise all the open files into a folder, replacing nothing. Noise is added only if `adding`."""
        session = self._session
        method, noise = session.configure(self.best_method(adding), adding), session.noise_setting(adding)
        neighbours = session.options["neighbours"]

        def export(file: ImageFile, output: Output) -> Path:
            return _export(NoisyInput(open_image(file.path), noise, neighbours), method, output)

        def start(folder: Path, options: ExportOptions) -> None:
            def finish(report: BatchReport) -> None:
                (self.failed if report.problems else self.remarked).emit(report.summary(folder))

            self.runner.submit(
                lambda: run_batch(files, plan_outputs(files, folder, options), export),
                finish,
                text="Denoising",
            )

        given = " The noise that you set is used for every image." * bool(session.given and not adding)
        self.dialog.ask("Export", f"{self.describe_batch(len(files), adding)}.{given}", start)

    def _results(self) -> list[Result]:
        results = self._session.results
        return [results[content] for content in dict.fromkeys(self._viewer.contents) if content in results]

    def _save(
        self, title: str, ending: str, formats: dict[str, str], write: Callable[[Path], Path | None]
    ) -> None:
        image = self._session.image
        name = f"{image.path.stem if image and image.path else ''}{ending}{next(iter(formats))}"
        if self.runner.busy:
            self.failed.emit("Another export is still running; wait for it or cancel it.")
        elif path := dialogs.choose_save_path(self._viewer, title, name, formats):
            self.runner.submit(
                lambda: write(path) or path,
                lambda written: self.remarked.emit(f"Saved {written}"),
                text=f"Writing {path.name}",
            )


def _export(source: NoisyInput, method: ConfiguredMethod[Plan], output: Output) -> Path:
    from bayeslens.engine.denoising.compare.export import export_denoised

    return export_denoised(source, method, output).path
