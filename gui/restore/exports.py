"""Writing aligned faces, their sheet and scores, and the restorer."""

from collections.abc import Callable
from pathlib import Path

from bayeslens.engine.faces.datasets.sets import FaceInPhoto
from bayeslens.engine.faces.storage.files import SUFFIX, save_restorer
from bayeslens.engine.faces.workflow.export import export_faces, output_names
from bayeslens.engine.faces.workflow.scores import write_scores
from bayeslens.engine.faces.workflow.sheet import contact_sheet
from bayeslens.engine.images import BatchReport, ExportOptions, Output, plan_outputs, write_image
from bayeslens.engine.wording import counted
from bayeslens.gui.restore.gallery import Gallery
from bayeslens.gui.restore.session import Session
from bayeslens.gui.widgets import dialogs
from bayeslens.gui.widgets.export_dialog import ExportDialog
from bayeslens.gui.widgets.tab import Tab

_PICTURES = {".png": "PNG", ".tif": "TIFF", ".jpg": "JPEG"}


def picture_formats(first: str) -> dict[str, str]:
    """For a save dialog, starting with this suffix."""
    return {first: _PICTURES.get(first.lower(), "TIFF")} | _PICTURES


class Exports:
    """Each export takes what is on screen when it is asked for, whatever changes while its dialog is open."""

    def __init__(self, tab: Tab, session: Session, gallery: Gallery) -> None:
        self._tab, self._session, self._gallery = tab, session, gallery
        self.runner, self.dialog = tab.add_runner("export"), ExportDialog(tab)

    def restorer(self) -> None:
        if photo_restorer := self._session.photo_restorer():
            formats = {SUFFIX: "BayesLens restorer"}
            self.save(
                "Save the restorer",
                f"faces{SUFFIX}",
                formats,
                lambda path: save_restorer(path, photo_restorer()),
            )

    def face(self) -> None:
        entry, restorer = self._gallery.current, self._session.chosen
        result = entry.results.get(self._session.chosen_name) if entry else None
        if entry and (face := entry.aligned) and restorer and result:
            name = plan_outputs(output_names([entry.face]), Path())[0].path
            self.save(
                "Export this face",
                f"{name.stem}-{restorer.method}{name.suffix}",
                picture_formats(name.suffix),
                lambda path: face.write(Output(path, overwrite=True), result, restorer),
            )

    def sheet(self) -> None:
        faces, synthetic = self._gallery.page_results(), self._session.synthetic
        self.save(
            "Export the contact sheet",
            "contact-sheet.png",
            _PICTURES,
            lambda path: write_image(path, contact_sheet(faces, synthetic=synthetic)),
        )

    def scores(self) -> None:
        faces = [entry.face_results() for entry in self._gallery.scored]
        self.save(
            "Export the scores",
            "scores.csv",
            {".csv": "CSV"},
            lambda path: write_scores(path, faces),
        )

    def every_face(self) -> None:
        """Restore all the listed faces into a folder that mirrors theirs, replacing nothing."""
        faces = [entry.face for entry in self._gallery.entries]
        restorer, photo_restorer = self._session.chosen, self._session.photo_restorer()
        if not (restorer and photo_restorer):
            return

        def start(folder: Path, options: ExportOptions) -> None:
            notes: list[str] = []

            def work() -> BatchReport:
                outputs = plan_outputs(output_names(faces), folder, options)
                return export_faces(faces, outputs, restorer, photo_restorer, notes.append)

            def finish(report: BatchReport) -> None:
                summary = " ".join([report.summary(folder, "faces"), *notes])
                self._tab.complain(summary) if report.problems or notes else self._tab.say(summary)

            self.runner.submit(work, finish, text="Restoring faces")

        summary = f"{counted(len(faces), 'aligned face')}, by the method “{restorer.method}”."
        source = next((face.root for face in faces if isinstance(face, FaceInPhoto)), None)
        self.dialog.ask("Export all faces", summary, start, source, "faces")

    def save(self, title: str, name: str, formats: dict[str, str], write: Callable[[Path], object]) -> None:
        if path := dialogs.choose_save_path(self._tab, title, name, formats):
            self.runner.submit(
                lambda: write(path), lambda _: self._tab.say(f"Saved {path}"), text=f"Writing {path.name}"
            )
