"""What the paper's route makes of the face in view: its inferred landmarks, and the faces that weigh most."""

import numpy as np
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QVBoxLayout, QWidget

from bayeslens.engine.faces.datasets.sets import FaceSet
from bayeslens.engine.faces.methods.minimax import MinimaxModel
from bayeslens.engine.faces.methods.ridge import RidgeModel
from bayeslens.engine.faces.photos import AlignedFace
from bayeslens.engine.faces.resampling import channels_first, with_channels
from bayeslens.engine.faces.restorer import Restorer
from bayeslens.gui.restore.face_row import ROW_FACES, FaceRow
from bayeslens.gui.restore.gallery import Gallery
from bayeslens.gui.restore.pictures import add_marks, show_pixels
from bayeslens.gui.restore.session import Session
from bayeslens.gui.widgets.bridge import JobRunner
from bayeslens.gui.widgets.panes import ImagePane
from bayeslens.gui.widgets.text import heading


class EvidencePanel(QWidget):
    def __init__(self, session: Session, gallery: Gallery, runner: JobRunner) -> None:
        super().__init__()
        self._session, self._gallery, self._runner = session, gallery, runner
        self._shown: tuple[AlignedFace, Restorer] | None = None
        self.pane = ImagePane("Landmarks inferred for the input")
        self.pane.setToolTip("The expected landmarks given the degraded face, by ridge's second regression")
        self.pane.caption.hide()
        self.marks = add_marks(self.pane.view, 5)
        self.degraded, self.clean = (
            FaceRow("Degraded faces like the input"),
            FaceRow("Clean faces of their shape"),
        )
        layout = QVBoxLayout(self)
        layout.setContentsMargins(6, 6, 6, 4)
        layout.addWidget(self.pane, 3)
        layout.addWidget(heading("What weighs most in minimax"))
        layout.addWidget(self.degraded, 2)
        layout.addWidget(self.clean, 2)
        gallery.updated.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        study, entry, restorers = self._session.study, self._gallery.current, self._session.restorers
        ready = study and restorers.keys() >= {"minimax", "ridge"}
        wanted = (entry.aligned, restorers["minimax"]) if ready and entry and entry.aligned else None
        if not self.isVisible() or wanted == self._shown:
            return
        self._shown = wanted
        if not (wanted and study):
            self._runner.cancel()
            show_pixels(self.pane.view, None)
            self.marks.clear()
            for row in (self.degraded, self.clean):
                row.show_faces([])
            return
        (face, restorer), minimax, ridge = wanted, wanted[1].model, restorers["ridge"].model
        assert isinstance(minimax, MinimaxModel) and isinstance(ridge, RidgeModel)

        def work() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            planes = with_channels(channels_first(face.image[None]), restorer.input_shape[0])
            estimator = minimax.estimator
            return (
                ridge.landmarks(planes)[0],
                estimator.measurement_weights(planes)[0],
                estimator.signal_weights(planes)[0],
            )

        def show(found: tuple[np.ndarray, np.ndarray, np.ndarray]) -> None:
            show_pixels(self.pane.view, face.image)
            self.marks.setData(pos=found[0], size=6 if len(found[0]) < 70 else 4)
            _show_heaviest(self.degraded, study.degraded, found[1])
            _show_heaviest(self.clean, study.clean, found[2])

        self._runner.submit(work, show, interrupt=False)


def _show_heaviest(row: FaceRow, faces: FaceSet, weights: np.ndarray) -> None:
    top = np.argsort(-weights, kind="stable")[:ROW_FACES]
    row.show_faces(faces.images[top], [f"{weights[at]:.1%}" for at in top], [faces.names[at] for at in top])
