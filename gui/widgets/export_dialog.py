"""Asking how and where to write a batch of images."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QVBoxLayout, QWidget

from bayeslens.engine.export_options import EXPORT_OPTIONS, export_options
from bayeslens.engine.images import ExportOptions
from bayeslens.gui.widgets import dialogs
from bayeslens.gui.widgets.option_form import OptionForm
from bayeslens.gui.widgets.text import plain_label, plain_tip


class ExportDialog(QDialog):
    """The commands' options for written files, then a folder. Keep one, and it keeps the choices."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._start: Callable[[Path, ExportOptions], None] = lambda folder, options: None
        self._summary = plain_label(wrap=True)
        self.form = OptionForm(EXPORT_OPTIONS)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.proceed = buttons.addButton("Choose a folder…", QDialogButtonBox.ButtonRole.AcceptRole)
        self.proceed.setDefault(True)
        buttons.setToolTip(plain_tip("The work starts once you have chosen a folder."))
        buttons.accepted.connect(self._choose_folder)
        buttons.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        layout.setSpacing(10)
        layout.addWidget(self._summary)
        layout.addWidget(self.form)
        layout.addWidget(plain_label("Subfolders are mirrored, and no file is replaced.", muted=True))
        layout.addWidget(buttons)
        self.setMinimumWidth(400)

    def ask(self, title: str, summary: str, start: Callable[[Path, ExportOptions], None]) -> None:
        """Show the dialog and return at once. `start` is called unless the user cancels."""
        self._start = start
        self.setWindowTitle(title)
        self._summary.setText(summary)
        self.proceed.setFocus()
        self.open()

    def _choose_folder(self) -> None:
        if folder := dialogs.choose_folder(self, "Folder for the results"):
            self.accept()
            self._start(folder, export_options(self.form.values()))
