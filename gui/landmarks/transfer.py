"""Exporting the folder's faces, and importing another tool's."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QMessageBox,
    QWidget,
)

from bayeslens.engine.landmarks.annotation import Status
from bayeslens.engine.landmarks.formats import FORMATS, SUFFIXES, Format
from bayeslens.engine.landmarks.formats.export import Export, FilesExist, write_landmarks
from bayeslens.engine.landmarks.store.gathering import Matched, gather, match_to_images
from bayeslens.gui.landmarks.state.session import Session
from bayeslens.gui.widgets import dialogs
from bayeslens.gui.widgets.tab import Tab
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


class ExportDialog(QDialog):
    def __init__(self, parent: QWidget, key: str, pts_origin: int) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export landmarks")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.formats = QComboBox(maxVisibleItems=len(FORMATS))
        for name, form in FORMATS.items():
            self.formats.addItem(f"{form.title} ({form.suffix})", name)
        self.from_zero = QCheckBox("Count pixels from 0, not from 1 as iBUG does")
        self.from_zero.setChecked(pts_origin == 0)
        self._about = plain_label(wrap=True, muted=True)
        self._about.setMinimumSize(380, 4 * self.fontMetrics().height())
        self._about.setAlignment(Qt.AlignmentFlag.AlignTop)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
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
        self.from_zero.setEnabled(self.formats.currentData() == "pts")
        self._about.setText(_about(FORMATS[self.formats.currentData()]))


def _about(form: Format) -> str:
    files = (
        "One file for all faces." if form.one_file_per == "set" else f"One file for each {form.one_file_per}."
    )
    missing = "" if form.holds_missing else " A face with a missing point is left out."
    hidden = "" if form.holds_hidden else " Hidden points appear as placed."
    return f"{files}{missing}{hidden} Suggestions are never exported."


class Transfer(QObject):
    #: The imported files follow this Scheme, and the folder has no points yet.
    scheme_wanted = Signal(object)

    def __init__(self, tab: Tab, session: Session) -> None:
        super().__init__(tab)
        self._tab, self._session = tab, session
        self._exports, self._imports = tab.add_runner("landmarks-export"), tab.add_runner("landmarks-import")
        self.format = "csv"

    @property
    def exporting(self) -> bool:
        return self._exports.busy

    def ask_export(self) -> None:
        if self._session.folder:
            dialog = ExportDialog(self._tab, self.format, self._session.folder.pts_origin)
            dialog.accepted.connect(
                lambda: self._ask_where(dialog.formats.currentData(), int(not dialog.from_zero.isChecked()))
            )
            dialog.open()

    def ask_import(self) -> None:
        if self._session.folder and (paths := dialogs.choose_files(self._tab, "Import landmarks", _FILTER)):
            self.import_files(paths)

    def import_files(self, paths: Sequence[Path]) -> None:
        folder = self._session.folder
        assert folder
        scheme = folder.scheme if self._session.counts[Status.UNTOUCHED] < len(folder.images) else None

        def done(matched: Matched) -> None:
            if folder is self._session.folder and scheme in (None, folder.scheme):
                self._apply(matched)

        self._imports.submit(
            lambda: match_to_images(gather(paths, folder.pts_origin)[0], folder.path, folder.images, scheme),
            done,
        )

    def _apply(self, matched: Matched) -> None:
        session, faces = self._session, matched.faces
        assert session.folder
        if matched.scheme != session.folder.scheme:
            self.scheme_wanted.emit(matched.scheme)
            if matched.scheme != session.folder.scheme:
                return
        marked = {image for image in faces if any(face.confirmed.any() for face in session.faces_of(image))}
        question = (
            f"{len(marked):,} of these images already have points. Replace them with the imported ones?"
        )
        if marked and not confirm(self._tab, question, "Replace", "Keep mine"):
            faces = {image: found for image, found in faces.items() if image not in marked}
        if faces:
            session.edit_many("the import", faces)
        self._tell(f"Imported the points of {len(faces):,} image{'s' * (len(faces) != 1)}.", matched.notes)

    def _ask_where(self, key: str, pts_origin: int) -> None:
        self.format, form = key, FORMATS[key]
        if form.one_file_per == "set":
            path = dialogs.choose_save_path(
                self._tab, "Export landmarks", f"landmarks{form.suffix}", {form.suffix: form.title}
            )
        else:
            path = dialogs.choose_folder(self._tab, f"Choose a folder for the {form.suffix} files")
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
            elif folder is self._session.folder and confirm(self._tab, result, "Replace"):
                self._export(path, key, pts_origin, overwrite=True)

        self._exports.submit(work, done, interrupt=False, text="Exporting landmarks")

    def _tell(self, summary: str, notes: list[str]) -> None:
        self._tab.say(summary)
        if notes:
            self._tab.complain(" ".join([summary, *notes[:50]]))
