"""One folder of faces: which it is, what it holds, and the ways to mend it."""

from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QVBoxLayout, QWidget

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.faces.datasets import london
from bayeslens.engine.faces.datasets.people import write_people
from bayeslens.engine.faces.datasets.sets import FaceSet
from bayeslens.engine.faces.workflow.setup import DEGRADED, EXPERIMENT
from bayeslens.gui.restore.layout import column, row, small_button
from bayeslens.gui.restore.people_dialog import PeopleDialog
from bayeslens.gui.restore.session import Session
from bayeslens.gui.widgets import dialogs
from bayeslens.gui.widgets.bridge import JobRunner
from bayeslens.gui.widgets.tab import Tab
from bayeslens.gui.widgets.text import ElidedLabel, heading, plain_label, plain_tip


class FolderBox(QWidget):
    def __init__(self, tab: Tab, session: Session, role: str, title: str, downloader: JobRunner) -> None:
        super().__init__()
        self._downloader = downloader
        self._tab, self._session, self._role, self._title = tab, session, role, title
        self._shown: tuple[Path | None, FaceSet | None] = None, None
        self.name, self.status = ElidedLabel(), plain_label(wrap=True, muted=True)
        self.choose = small_button("Choose…", "Pick a folder of face photos")
        self.mark = small_button("Mark", "Go to the Landmarks tab, at the first face that needs marking")
        self.people = small_button("People…", "See which faces are taken for one person, and correct that")
        self.adopt = small_button("Use the Landmarks tab's folder", "")
        self.london = small_button("", "")
        self.london.clicked.connect(self._get_london)
        self.adopt.clicked.connect(lambda: session.change(**{role: tab.workspace.landmark_folder}))
        self.choose.clicked.connect(self._choose)
        self.mark.clicked.connect(self._mark)
        self.people.clicked.connect(self._show_people)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(
            column(
                heading(title),
                self.name,
                self.status,
                row(self.choose, self.mark, self.people),
                self.london,
                self.adopt,
            )
        )
        session.setup_changed.connect(
            lambda: self._show(self._shown[1] if self._shown[0] == self.folder else None)
        )
        session.sets_changed.connect(lambda: self._show(session.sets.get(role), final=True))
        downloader.busy_changed.connect(self._offer_london)
        self._show(None)

    @property
    def folder(self) -> Path | None:
        return getattr(self._session.setup, self._role)

    def showEvent(self, event: QShowEvent) -> None:
        self._offer_landmark_folder()

    def _offer_landmark_folder(self) -> None:
        marked = self._tab.workspace.landmark_folder
        self.adopt.setVisible(marked is not None and marked not in self._session.setup.folders.values())
        self.adopt.setToolTip(plain_tip(str(marked or "")))

    def _offer_london(self) -> None:
        manifest, folder = london.london_manifest(), london.london_folder()
        megabytes = round(manifest.total_bytes / 1e6)
        self.london.setText(
            "Use the London faces" if manifest.is_in(folder) else f"Download London faces ({megabytes} MB)"
        )
        self.london.setToolTip(
            plain_tip(f"Good photos of 102 people, from {london.CREDIT}\nKept in {folder}")
        )
        self.london.setEnabled(not self._downloader.busy)
        self.london.setVisible(self._role != DEGRADED and self.folder != folder)

    def _get_london(self) -> None:
        manifest, folder = london.london_manifest(), london.london_folder()
        self._tab.banner.clear()
        self._downloader.submit(
            lambda: london.download(manifest, folder),
            lambda _: self._session.change(**{self._role: folder}),
            text="Downloading faces",
        )

    def _show(self, faces: FaceSet | None, *, final: bool = False) -> None:
        folder = self.folder
        self._shown = folder, faces
        nothing = "Drawn by the program" if self._role == EXPERIMENT else "None yet"
        self.name.setText((folder.name or str(folder)) if folder else nothing)
        self.name.setToolTip(plain_tip(str(folder or "")))
        unloaded = "No face to use yet." if final else "Reading…"
        status = faces.summary() if faces else unloaded if folder else ""
        self.status.setText(f"{status} {london.CREDIT}" if folder == london.london_folder() else status)
        self.status.setVisible(bool(status))
        self._offer_landmark_folder()
        self._offer_london()
        self.mark.setVisible(folder is not None)
        self.people.setVisible(bool(folder and faces))

    def _choose(self) -> None:
        if folder := dialogs.choose_folder(self, f"Choose a folder: {self._title.lower()}"):
            self._session.change(**{self._role: folder.absolute()})

    def _mark(self) -> None:
        folder, faces = self._shown
        if folder:
            self._tab.workspace.mark_requested.emit(
                folder / faces.unmarked[0] if faces and faces.unmarked else folder
            )

    def _show_people(self) -> None:
        folder, faces = self._shown
        if folder and faces:
            dialog = PeopleDialog(faces, self)
            dialog.accepted.connect(lambda: self._save_people(folder, faces, dialog.people()))
            dialog.finished.connect(dialog.deleteLater)
            dialog.open()

    def _save_people(self, folder: Path, faces: FaceSet, people: dict[str, str]) -> None:
        changed = {
            name: people[name]
            for name, old in zip(faces.names, faces.subjects, strict=True)
            if people[name] != old
        }
        if not changed:
            return
        try:
            warning = write_people(folder, changed)
        except BayesLensError as error:
            self._tab.complain(str(error))
        else:
            self._session.refit()
            if warning:
                self._tab.complain(warning)
