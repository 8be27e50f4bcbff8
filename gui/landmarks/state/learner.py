"""The helpers in use, retrained in the background whenever a face is finished."""

from PySide6.QtCore import QObject, QTimer, Signal

from bayeslens.engine.landmarks.learning.assist import RECENT_FACES, FolderTrainer, LearnedModels
from bayeslens.engine.landmarks.learning.eyes import EyeFinder
from bayeslens.engine.landmarks.learning.suggester import Suggester, template_suggester
from bayeslens.engine.landmarks.scheme import Scheme
from bayeslens.gui.landmarks.state.session import Session
from bayeslens.gui.widgets.bridge import JobRunner

# Corrections to a finished face come in bursts.
_QUIET_MS = 400


class Learner(QObject):
    changed = Signal()

    def __init__(self, session: Session, runner: JobRunner) -> None:
        super().__init__(session)
        self._session, self._runner = session, runner
        self._scheme: Scheme | None = None
        self._trainer: FolderTrainer | None = None
        self._template: Suggester | None = None
        self._learned: LearnedModels | None = None
        self._quiet = QTimer(self, singleShot=True, interval=_QUIET_MS)
        self._quiet.timeout.connect(self.train)
        session.lessons_changed.connect(self._quiet.start)

    @property
    def suggester(self) -> Suggester | None:
        return self._learned.suggester if self._learned else self._template

    @property
    def eye_finder(self) -> EyeFinder | None:
        return self._learned.eye_finder if self._learned else None

    @property
    def face_count(self) -> int:
        return self._learned.face_count if self._learned else 0

    @property
    def waiting(self) -> bool:
        return self._quiet.isActive()

    def describe(self) -> str:
        if self._learned:
            return f"LearnedModels from {self.face_count} face{'s' * (self.face_count > 1)}"
        if self._scheme and self._scheme.eyes is None:
            return "For suggestions, name the eyes: Edit ▸ Edit the scheme"
        return (
            "Suggests from a template"
            if self._template
            else "Suggests after the first face"
            if self._scheme
            else ""
        )

    def reset(self, scheme: Scheme | None = None) -> None:
        """Forget what was learned, for another folder or scheme."""
        self._runner.cancel()
        self._quiet.stop()
        self._scheme, self._learned = scheme, None
        self._trainer = FolderTrainer(scheme) if scheme else None
        self._template = template_suggester(scheme) if scheme else None

    def train(self) -> None:
        self._quiet.stop()
        trainer, faces = self._trainer, self._session.finished_faces(2 * RECENT_FACES)
        if trainer and (faces or self._learned):
            self._runner.submit(lambda: trainer.learn(faces), self._keep, interrupt=False)

    def _keep(self, learned: LearnedModels | None) -> None:
        self._learned = learned
        self.changed.emit()
