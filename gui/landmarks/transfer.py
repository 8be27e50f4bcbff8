"""Exporting the folder's faces, and importing another tool's."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QDateTime, QObject, Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QInputDialog,
    QMessageBox,
    QWidget,
)

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.landmarks.editing.session import Session
from bayeslens.engine.landmarks.formats import SUFFIXES, WRITABLE, Format
from bayeslens.engine.landmarks.formats.export import Export, FilesExist
from bayeslens.engine.landmarks.marks import Spot
from bayeslens.engine.landmarks.scheme import distinct
from bayeslens.engine.landmarks.store.exporting import write_landmarks
from bayeslens.engine.landmarks.store.gathering import Imported, read_for_import
from bayeslens.engine.wording import counted
from bayeslens.gui.widgets import dialogs
from bayeslens.gui.widgets.bridge import JobRunner
from bayeslens.gui.widgets.controls import dialog_buttons
from bayeslens.gui.widgets.text import plain_label

_FILTER = f"Landmark files ({' '.join(f'*{suffix} *{suffix.upper()}' for suffix in SUFFIXES)})"


def confirm(parent: QWidget, text: str, yes: str, no: str = "Cancel") -> bool:
    """Ask before something is lost. The safe answer is the default."""
    box = QMessageBox(QMessageBox.Icon.Warning, "BayesLens", text, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    agree = box.addButton(yes, QMessageBox.ButtonRole.DestructiveRole)
    box.setDefaultButton(box.addButton(no, QMessageBox.ButtonRole.RejectRole))
    box.exec()
    box.deleteLater()
    return box.clickedButton() is agree


def choose(parent: QWidget, question: str, titles: Sequence[str]) -> str | None:
    title, accepted = QInputDialog.getItem(parent, "BayesLens", question, titles, editable=False)
    return title if accepted else None


def _date(nanoseconds: int) -> str:
    return QDateTime.fromSecsSinceEpoch(max(nanoseconds, 0) // 10**9).toString("yyyy-MM-dd HH:mm")


class ExportDialog(QDialog):
    def __init__(self, parent: QWidget, key: str, pts_origin: int) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export landmarks")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.formats = QComboBox(maxVisibleItems=len(WRITABLE))
        for name, form in WRITABLE.items():
            self.formats.addItem(f"{form.title} ({form.suffix})", name)
        self.from_zero = QCheckBox("Count pixels from 0, not from 1 as iBUG does")
        self.from_zero.setChecked(pts_origin == 0)
        self._about = plain_label(wrap=True, muted=True)
        self._about.setMinimumSize(380, 4 * self.fontMetrics().height())
        self._about.setAlignment(Qt.AlignmentFlag.AlignTop)
        buttons = dialog_buttons()
        onwards = buttons.addButton("Choose where…", QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        layout = QFormLayout(self)
        layout.addRow("Format", self.formats)
        for widget in (self._about, self.from_zero, buttons):
            layout.addRow(widget)
        onwards.setDefault(True)
        self.formats.setCurrentIndex(max(self.formats.findData(key), 0))
        self.formats.currentIndexChanged.connect(self._describe)
        self._describe()

    def _describe(self) -> None:
        self.from_zero.setVisible(self.formats.currentData() == "pts")
        self._about.setText(_about(WRITABLE[self.formats.currentData()]))


def _about(form: Format) -> str:
    files = (
        "One file for all faces." if form.one_file_per == "set" else f"One file for each {form.one_file_per}."
    )
    missing = "" if form.holds_missing else " A face with a missing point is left out."
    hidden = "" if form.holds_hidden else " Hidden points appear as placed."
    details = f" It also holds each face's {', '.join(form.holds_details)}." if form.holds_details else ""
    return f"{files}{missing}{hidden}{details} Suggestions are never exported."


class Transfer(QObject):
    #: The imported files follow this Scheme, and the folder has no points yet.
    scheme_wanted = Signal(object)
    remarked = Signal(str)
    warned = Signal(str)

    def __init__(self, session: Session, make_runner: Callable[[str], JobRunner], window: QWidget) -> None:
        """`window` is the parent of its dialogs."""
        super().__init__(window)
        self._window, self._session = window, session
        self._exports, self._imports = make_runner("landmarks-export"), make_runner("landmarks-import")
        self.format = "csv"

    @property
    def exporting(self) -> bool:
        return self._exports.busy

    def ask_export(self) -> None:
        if self._session.folder:
            dialog = ExportDialog(self._window, self.format, self._session.folder.pts_origin)
            dialog.accepted.connect(
                lambda: self._ask_where(dialog.formats.currentData(), int(not dialog.from_zero.isChecked()))
            )
            dialog.open()

    def ask_import(self) -> None:
        if self._session.folder and (
            paths := dialogs.choose_files(self._window, "Import landmarks", _FILTER)
        ):
            self.import_files(paths)

    def ask_kept_points(self) -> None:
        """Give the shown image the faces of a record that no image has, as when it was both edited and renamed."""
        session, folder = self._session, self._session.folder
        if not folder or session.problem:
            return
        records = sorted(folder.kept_records(), key=lambda record: record.image != session.image)
        titles = distinct(f"{record.image}, marked {_date(record.marked_at)}" for record in records)
        if not records:
            self.remarked.emit("No points are kept apart: every record has its image.")
        elif title := choose(self._window, "Add to this image the points that were marked on", titles):
            record = records[titles.index(title)]
            try:
                kept = record.marks().arranged(folder.scheme, session.image).faces
                marks = session.marks.with_faces([*filter(Spot.of, session.marks.own_faces), *kept])
                found = (face for face in session.faces if face.automatic)
                session.edit_marks("using kept points", marks.adding(found))
                if not session.saves:
                    folder.set_record_aside(record)
            except BayesLensError as error:
                self.warned.emit(str(error))

    def import_files(self, paths: Sequence[Path]) -> None:
        folder = self._session.folder
        assert folder
        scheme = folder.scheme if self._session.has_points else None

        def done(imported: Imported) -> None:
            if folder is self._session.folder and scheme in (None, folder.scheme):
                self._apply(imported)

        self._imports.submit(
            lambda: read_for_import(paths, folder, scheme),
            done,
        )

    def _apply(self, imported: Imported) -> None:
        session, faces = self._session, imported.faces
        assert session.folder
        if imported.scheme != session.folder.scheme:
            self.scheme_wanted.emit(imported.scheme)
            if imported.scheme != session.folder.scheme:
                return
        marked = {image for image in faces if any(face.confirmed.any() for face in session.faces_of(image))}
        question = (
            f"{len(marked):,} of these images already have points. Replace them with the imported ones?"
        )
        if marked and not confirm(self._window, question, "Replace", "Keep mine"):
            faces = {image: found for image, found in faces.items() if image not in marked}
        if faces:
            session.edit_many("the import", faces)
        self._tell(f"Imported the points of {counted(len(faces), 'image')}.", imported.notes)

    def _ask_where(self, key: str, pts_origin: int) -> None:
        self.format, form = key, WRITABLE[key]
        if form.one_file_per == "set":
            path = dialogs.choose_save_path(
                self._window, "Export landmarks", f"landmarks{form.suffix}", {form.suffix: form.title}
            )
        else:
            path = dialogs.choose_folder(self._window, f"Choose a folder for the {form.suffix} files")
        if path:
            # The save dialog has asked about replacing its one file.
            self._export(path, key, pts_origin, overwrite=form.one_file_per == "set")

    def _export(self, path: Path, key: str, pts_origin: int, *, overwrite: bool) -> None:
        if not self._session.folder:
            return
        folder, collect = self._session.folder, self._session.collector()
        scheme = folder.scheme

        def work() -> Export | str:
            try:
                return write_landmarks(
                    path, collect(), key, scheme=scheme, pts_origin=pts_origin, overwrite=overwrite
                )
            except FilesExist as error:
                return str(error)

        def done(result: Export | str) -> None:
            if isinstance(result, Export):
                amiss = ["Some of the folder's files have problems; see Notes."] if folder.notes else []
                self._tell(result.summary(), result.notes + amiss)
            elif folder is self._session.folder and confirm(self._window, result, "Replace"):
                self._export(path, key, pts_origin, overwrite=True)

        self._exports.submit(work, done, interrupt=False, text="Exporting landmarks")

    def _tell(self, summary: str, notes: list[str]) -> None:
        self.remarked.emit(summary)
        if notes:
            self.warned.emit(" ".join([summary, *notes[:50]]))
