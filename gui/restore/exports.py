"""Everything that the Restore tab writes."""

from collections.abc import Callable
from pathlib import Path

from bayeslens.engine.faces.workflow import reports
from bayeslens.engine.faces.workflow.storage import SUFFIX, save_restorer
from bayeslens.engine.files import refuse_existing
from bayeslens.engine.images import write_image
from bayeslens.gui.restore.gallery import Gallery
from bayeslens.gui.restore.session import Session
from bayeslens.gui.restore.sheet import SheetView
from bayeslens.gui.widgets import dialogs
from bayeslens.gui.widgets.tab import Tab

_PICTURES = {".png": "PNG", ".tif": "TIFF", ".jpg": "JPEG"}


class Exports:
    """Each export takes what is on screen when it is asked for, whatever changes while its dialog is open."""

    def __init__(self, tab: Tab, session: Session, gallery: Gallery, sheet: SheetView) -> None:
        self._tab, self._session, self._gallery, self._sheet = tab, session, gallery, sheet
        self.runner = tab.add_runner("export")

    def restorer(self) -> None:
        if kit := self._session.kit():
            formats = {SUFFIX: "BayesLens restorer"}
            self._save(
                "Save the restorer", f"faces{SUFFIX}", formats, lambda path: save_restorer(path, kit())
            )

    def face(self) -> None:
        entry, restorer = self._gallery.current, self._session.chosen
        if entry and (case := entry.case) and restorer and (result := entry.results.get(restorer.method)):
            name = reports.face_paths([entry.face], Path())[0]
            formats = {name.suffix: _PICTURES.get(name.suffix.lower(), "TIFF")} | _PICTURES
            self._save(
                "Export this face",
                f"{name.stem}-{restorer.method}{name.suffix}",
                formats,
                lambda path: case.write(path, result.pixels, restorer.method),
            )

    def sheet(self) -> None:
        comparisons, synthetic = self._sheet.comparisons(), self._sheet.synthetic
        self._save(
            "Export the contact sheet",
            "contact-sheet.png",
            _PICTURES,
            lambda path: write_image(path, reports.contact_sheet(comparisons, synthetic=synthetic)),
        )

    def scores(self) -> None:
        comparisons = [entry.comparison() for entry in self._gallery.scored]
        self._save(
            "Export the scores",
            "scores.csv",
            {".csv": "CSV"},
            lambda path: reports.write_scores(path, comparisons),
        )

    def every_face(self) -> None:
        """Restore all the listed faces into a folder, replacing nothing."""
        faces, restorer, kit = (
            [entry.face for entry in self._gallery.entries],
            self._session.chosen,
            self._session.kit(),
        )
        if not (
            restorer and kit and (folder := dialogs.choose_folder(self._tab, "Folder for the restored faces"))
        ):
            return
        problems: list[str] = []

        def finish(written: int) -> None:
            summary = f"Wrote {written} of {len(faces)} faces to {folder}."
            self._tab.complain(" ".join([summary, *problems])) if problems else self._tab.say(summary)

        paths = reports.face_paths(faces, folder)
        self.runner.submit(
            lambda: reports.export_faces(faces, paths, restorer, kit, refuse_existing, problems.append),
            finish,
            text="Restoring faces",
        )

    def _save(self, title: str, name: str, formats: dict[str, str], write: Callable[[Path], None]) -> None:
        if path := dialogs.choose_save_path(self._tab, title, name, formats):
            self.runner.submit(
                lambda: write(path), lambda _: self._tab.say(f"Saved {path}"), text=f"Writing {path.name}"
            )
