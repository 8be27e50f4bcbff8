"""The list of odd faces."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QListWidgetItem, QPushButton, QVBoxLayout, QWidget

from bayeslens.engine.jobs import publish
from bayeslens.engine.landmarks.analysis.review import ODD, Finding, check_against_images, review_faces
from bayeslens.engine.landmarks.annotation import Annotation
from bayeslens.engine.landmarks.editing.editor import Editor
from bayeslens.gui.landmarks.panels.controls import unfocused, wrapping_list
from bayeslens.gui.widgets.bridge import JobRunner
from bayeslens.gui.widgets.text import plain_label

_LISTED = 500
_INVITATION = "Rank the marked faces by how odd they are, to find slips."

Reviewed = tuple[list[Annotation], list[Finding]]


class ReviewPanel(QWidget):
    #: The user chose a face (an Annotation) and these of its points.
    chosen = Signal(object, object)

    def __init__(self, editor: Editor, runner: JobRunner) -> None:
        super().__init__()
        self._editor, self._runner = editor, runner
        self._rows: Sequence[tuple[Annotation, Finding]] = ()
        self.summary = plain_label(_INVITATION, wrap=True)
        self.findings = wrapping_list()
        self.findings.currentRowChanged.connect(self._choose)
        button = unfocused(QPushButton("Rank the faces"))
        button.clicked.connect(self.run)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 4, 0, 0)
        for widget in (self.summary, self.findings, button):
            layout.addWidget(widget)

    def reset(self, text: str = _INVITATION) -> None:
        self._runner.cancel()
        self._rows = ()
        self.findings.clear()
        self.summary.setText(text)

    def run(self) -> None:
        editor = self._editor
        if not editor.session.folder:
            return
        collect, scheme, model = editor.session.collector(), editor.scheme, editor.assistant.model
        finder = model.eye_finder if model and scheme.eyes else None

        def work() -> Reviewed:
            faces = collect()
            findings = review_faces(faces, scheme)
            publish((faces, findings))  # Checking the images takes far longer.
            return faces, check_against_images(findings, faces, scheme, finder) if finder else findings

        self._runner.submit(work, self._show, on_partial=self._show, on_error=self.reset, text="Reviewing")

    def step(self) -> None:
        """Go to the next face of the list."""
        self.findings.setCurrentRow(min(self.findings.currentRow() + 1, self.findings.count() - 1))

    def _show(self, reviewed: Reviewed) -> None:
        faces, findings = reviewed
        rows = [(faces[finding.index], finding) for finding in findings[:_LISTED]]
        if rows == self._rows:
            return
        self._rows = ()
        self.findings.clear()
        for face, finding in rows:
            item = QListWidgetItem(f"{face.image}\n{finding.reason}", self.findings)
            if finding.score < ODD:
                item.setForeground(self.palette().placeholderText())
        self._rows = rows
        odd = sum(finding.score >= ODD for finding in findings)
        self.summary.setText(
            f"{odd:,} of {len(findings):,} faces look odd. The oddest come first; J goes down the list."
        )

    def _choose(self, row: int) -> None:
        if 0 <= row < len(self._rows):
            face, finding = self._rows[row]
            self.chosen.emit(face, finding.points)
