"""Everything that the Denoise tab writes."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from bayeslens.engine.denoising.compare.own.spec import file_name
from bayeslens.engine.denoising.compare.records import record, score_row, write_scores
from bayeslens.engine.denoising.compare.results import NOISY, Result
from bayeslens.engine.denoising.inputs import NoiseSetting, NoisyInput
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
)
from bayeslens.engine.methods import ConfiguredMethod, Method
from bayeslens.engine.wording import counted
from bayeslens.gui.denoise.figure_export import FigureExport
from bayeslens.gui.denoise.session import Session
from bayeslens.gui.denoise.viewer import Viewer
from bayeslens.gui.widgets import dialogs
from bayeslens.gui.widgets.bridge import JobRunner
from bayeslens.gui.widgets.export_dialog import ExportDialog

_FORMATS = {".png": "PNG", ".tif": "TIFF", ".jpg": "JPEG"}
_EXACT_FORMATS = {".tif": "TIFF, exact floats", ".png": "PNG, rounded and clipped"}
_EXACT = ExportOptions("tif", "float")
# Of the methods in view, the menu's commands export the first of these.
_BEST_FIRST = ("auto", "nonlocal", "mmse")


class Exports(QObject):
    remarked = Signal(str)
    failed = Signal(str)

    def __init__(self, session: Session, viewer: Viewer, runner: JobRunner) -> None:
        super().__init__(viewer)
        self._session, self._viewer, self.runner = session, viewer, runner
        self.figure = FigureExport(session, viewer, runner)
        self.figure.saved.connect(self.remarked)

    @cached_property
    def dialog(self) -> ExportDialog:
        return ExportDialog(self._viewer)

    @property
    def ready(self) -> bool:
        """Whether every method in view has its final result and score, or has failed."""
        session = self._session
        names = [NOISY, *(method.name for method in session.methods)]
        finished = all(session.is_final(name) or session.failure(name) for name in names)
        scored = all(result.ssim is not None or result.clean is None for result in self._results())
        return session.image is not None and finished and scored and not self.runner.busy

    def best_method(self, adding: bool) -> Method[Plan]:
        """The best one among the panes for added noise, or for images that are noisy already."""
        viewer, own = self._viewer, self._session.own
        contents = viewer.contents if adding == bool(self._session.added) else viewer.layouts[adding]
        names = [name for name in (*_BEST_FIRST, *contents) if name in contents]
        denoisers = (own.method(name) for name in names if name not in own.specs or own.specs[name].is_code)
        return next(filter(None, denoisers), DENOISERS.default)

    def describe_batch(self, count: int, adding: bool) -> str:
        """What `every_image` would do."""
        images, title = these_images(count), self.best_method(adding).title
        if not adding:
            return f"Denoise {images} with {title}"
        noise = f"{self._session.added} noise of σ {self._session.added_sigma:g}"
        return f"Add {noise} to {images}, and denoise with {title}"

    def result(self, content: str) -> None:
        """Save a pane's result. That of a stack is the whole stack, and the noisy image's is exact."""
        if not self._session.is_final(content):
            return
        result = self._session.results[content]
        source, method = result.key.input, result.key.method
        job = self._session.own.for_job(method.method) if method else nullcontext()

        def write(path: Path) -> Path:
            exact = method is None and path.suffix.lower() in (".tif", ".tiff")
            output = Output(path, _EXACT if exact else ExportOptions(), overwrite=True)
            if not source.image.is_stack:
                return output.write(result.pixels, result.stored, record(result))
            with job as own:
                return _export(source, replace(method, method=own) if method and own else None, output)

        fits_png = source.image.dtype.name in ("uint8", "uint16") and not source.image.is_stack
        formats = (_FORMATS if method else _EXACT_FORMATS) if fits_png else {".tif": "TIFF"}
        added = f"-{_sigma_label(source.noise)}" if source.noise.added else ""
        title = "Export the result" if method else "Export the noisy input"
        self.save(title, f"{self.stem}{added}-{file_name(content)}", formats, write)

    def noisy_inputs(self, files: Sequence[ImageFile]) -> None:
        """Write what the methods get for each file, as floats, into a subfolder that is named after σ."""
        noise = self._session.noise_setting(True)

        def export(file: ImageFile, output: Output) -> Path:
            return _export(NoisyInput(open_image(file.path), noise), None, output)

        if parent := dialogs.choose_folder(self._viewer, "Folder for the noisy inputs"):
            folder = parent / _sigma_label(noise)
            self._batch(
                lambda: run_batch(files, plan_outputs(files, folder, _EXACT), export), folder, "Adding noise"
            )

    def scores(self) -> None:
        rows = [score_row(result) for result in self._results()]
        self.save(
            "Export the scores", f"{self.stem}-scores", {".csv": "CSV"}, lambda path: write_scores(path, rows)
        )

    def every_image(self, files: Sequence[ImageFile], source: Path | None, adding: bool) -> None:
        """Denoise all the open files into a folder, replacing nothing. Noise is added only if `adding`."""
        session = self._session
        method, noise = session.configure(self.best_method(adding), adding), session.noise_setting(adding)
        neighbours = session.options["neighbours"]

        def start(folder: Path, options: ExportOptions) -> None:
            job = session.own.for_job(method.method)

            def work() -> BatchReport:
                with job as own:

                    def export(file: ImageFile, output: Output) -> Path:
                        noisy = NoisyInput(open_image(file.path), noise, neighbours)
                        return _export(noisy, replace(method, method=own), output)

                    return run_batch(files, plan_outputs(files, folder, options), export)

            self._batch(work, folder, "Denoising")

        given = " The noise that you set is used for every image." * bool(session.given and not adding)
        self.dialog.ask(
            "Export", f"{self.describe_batch(len(files), adding)}.{given}", start, source, "denoised"
        )

    @property
    def stem(self) -> str:
        """That of the open image's name."""
        image = self._session.image
        return image.path.stem if image and image.path else "image"

    def save(
        self, title: str, stem: str, formats: dict[str, str], write: Callable[[Path], Path | None]
    ) -> None:
        """Ask where to save, and call `write` in the background."""
        if self.runner.busy:
            self.failed.emit("Another export is still running; wait for it or cancel it.")
        elif path := dialogs.choose_save_path(self._viewer, title, stem + next(iter(formats)), formats):
            self.runner.submit(
                lambda: write(path) or path,
                lambda written: self.remarked.emit(f"Saved {written}"),
                text=f"Writing {path.name}",
            )

    def _batch(self, work: Callable[[], BatchReport], folder: Path, text: str) -> None:
        def finish(report: BatchReport) -> None:
            (self.failed if report.problems else self.remarked).emit(report.summary(folder))

        self.runner.submit(work, finish, text=text)

    def _results(self) -> list[Result]:
        results = self._session.results
        return [results[content] for content in dict.fromkeys(self._viewer.contents) if content in results]


def these_images(count: int) -> str:
    return "this image" if count == 1 else "both images" if count == 2 else f"all {counted(count, 'image')}"


def _sigma_label(noise: NoiseSetting) -> str:
    from bayeslens.engine.denoising.compare.matching import sigma_label

    return sigma_label(noise.given)  # type: ignore[arg-type]


def _export(source: NoisyInput, method: ConfiguredMethod[Plan] | None, output: Output) -> Path:
    from bayeslens.engine.denoising.compare.export import export_denoised

    return export_denoised(source, method, output).path
