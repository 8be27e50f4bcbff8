"""Retraining the assistant in the background whenever a face is finished."""

from collections.abc import Callable
from functools import cache

from PySide6.QtCore import QObject, QTimer, Signal

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.landmarks.editing.session import Session
from bayeslens.engine.landmarks.learning.assist import Assistant
from bayeslens.engine.landmarks.learning.lesson import RECENT_FACES
from bayeslens.engine.landmarks.learning.model import FolderModel
from bayeslens.engine.landmarks.learning.training import FolderTrainer
from bayeslens.engine.landmarks.store.folder import LandmarkFolder
from bayeslens.engine.landmarks.store.lessons import LESSON_FILE, borrowed_lesson
from bayeslens.engine.wording import counted
from bayeslens.gui.widgets.bridge import JobRunner

# Corrections to a finished face come in bursts.
_QUIET_MS = 150


class Learner(QObject):
    changed = Signal()
    #: The folder's borrowed lesson cannot be read, for this reason.
    failed = Signal(str)

    def __init__(self, session: Session, runner: JobRunner) -> None:
        super().__init__(runner)
        self.assistant = Assistant()
        #: Whether the folder has a lesson of another folder.
        self.borrows = False
        self._session, self._runner = session, runner
        self._trainer: Callable[[], FolderTrainer] | None = None
        self._quiet = QTimer(self, singleShot=True, interval=_QUIET_MS)
        self._quiet.timeout.connect(self.train)
        session.finished_faces_changed.connect(self._quiet.start)
        # It hears of this first, so that nothing shows a model beside another scheme.
        session.moved.connect(lambda: None if session.folder else self.reset())

    @property
    def face_count(self) -> int:
        return self.assistant.model.face_count if self.assistant.model else 0

    @property
    def waiting(self) -> bool:
        return self._quiet.isActive()

    @property
    def behind(self) -> bool:
        """Whether some finished face may not have been learned from yet."""
        unlearned = not self.face_count and bool(self._session.finished_faces(1))
        return self.waiting or self._runner.busy or unlearned

    def describe(self) -> str:
        model = self.assistant.model
        if model is None:
            return ""
        if model.lesson is None:
            return "Learns from each finished face" if model.has_shape else "Suggests after the first face"
        own, borrowed = counted(model.face_count, "face"), model.lesson.borrowed
        if borrowed and not model.face_count:
            return f"Learned from {counted(borrowed, 'face')} of another folder"
        return f"Learned from {own}" + " and another folder" * bool(borrowed)

    def reset(self, folder: LandmarkFolder | None = None) -> None:
        """Forget what was learned, for another folder, scheme or lesson."""
        self._runner.cancel()
        self._quiet.stop()
        self.assistant.model = self._trainer = None
        self.borrows = folder is not None and folder.store.find(LESSON_FILE) is not None
        if folder:
            store, scheme = folder.store, folder.scheme
            self.assistant.model = FolderModel(scheme)

            @cache
            def trainer() -> FolderTrainer:
                try:
                    return FolderTrainer(scheme, borrowed_lesson(store, scheme))
                except BayesLensError as error:
                    self.failed.emit(f"{error} The suggestions do without it.")
                    return FolderTrainer(scheme)

            self._trainer = trainer
            if self.borrows:
                self._runner.submit(lambda: trainer().learn([]), self._keep)

    def train(self) -> None:
        self._quiet.stop()
        if self._session.finished_faces(1) or self.face_count:
            self._runner.submit(self.job(), self._keep, on_partial=self._keep_early, interrupt=False)

    def job(self) -> Callable[[], FolderModel]:
        """Gives the model of all that is finished now."""
        trainer, faces = self._trainer, self._session.finished_faces(RECENT_FACES)
        assert trainer
        return lambda: trainer().learn(faces)

    def _keep_early(self, model: FolderModel) -> None:
        """The last eye finder serves until the next is ready."""
        last = self.assistant.model
        self._keep(model.with_finder((last and last.eye_finder) or model.eye_finder))

    def _keep(self, model: FolderModel) -> None:
        self.assistant.model = model
        self.changed.emit()
