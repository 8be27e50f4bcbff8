"""Retraining the assistant in the background whenever a face is finished."""

from PySide6.QtCore import QObject, QTimer, Signal

from bayeslens.engine.landmarks.editing.session import Session
from bayeslens.engine.landmarks.learning.assist import RECENT_FACES, Assistant, FolderTrainer, LearnedModels
from bayeslens.engine.landmarks.scheme import Scheme
from bayeslens.engine.wording import counted
from bayeslens.gui.widgets.bridge import JobRunner

# Corrections to a finished face come in bursts.
_QUIET_MS = 400


class Learner(QObject):
    changed = Signal()

    def __init__(self, session: Session, runner: JobRunner) -> None:
        super().__init__(runner)
        self.assistant = Assistant()
        self._session, self._runner = session, runner
        self._trainer: FolderTrainer | None = None
        self._quiet = QTimer(self, singleShot=True, interval=_QUIET_MS)
        self._quiet.timeout.connect(self.train)
        session.finished_faces_changed.connect(self._quiet.start)

    @property
    def face_count(self) -> int:
        return self.assistant.learned.face_count if self.assistant.learned else 0

    @property
    def waiting(self) -> bool:
        return self._quiet.isActive()

    def describe(self) -> str:
        scheme = self.assistant.scheme
        if scheme is None:
            return ""
        if self.face_count:
            return f"Learned from {counted(self.face_count, 'face')}"
        if scheme.eyes is None:
            return "For suggestions, name the eyes: Edit ▸ Edit the scheme"
        return "Suggests from a template" if self.assistant.suggester else "Suggests after the first face"

    def reset(self, scheme: Scheme | None = None) -> None:
        """Forget what was learned, for another folder or scheme."""
        self._runner.cancel()
        self._quiet.stop()
        self.assistant.reset(scheme)
        self._trainer = FolderTrainer(scheme) if scheme else None

    def train(self) -> None:
        self._quiet.stop()
        trainer, faces = self._trainer, self._session.finished_faces(2 * RECENT_FACES)
        if trainer and (faces or self.assistant.learned):
            self._runner.submit(lambda: trainer.learn(faces), self._keep, interrupt=False)

    def _keep(self, learned: LearnedModels | None) -> None:
        self.assistant.learned = learned
        self.changed.emit()
