"""Asking how and where to write a batch of images."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from bayeslens.engine.export_options import EXPORT_OPTIONS, export_options
from bayeslens.engine.files import new_folder_beside
from bayeslens.engine.images import ExportOptions
from bayeslens.gui.widgets import dialogs
from bayeslens.gui.widgets.controls import dialog_buttons
from bayeslens.gui.widgets.option_form import OptionForm
from bayeslens.gui.widgets.text import ElidedLabel, heading, plain_label, plain_tip


class ExportDialog(QDialog):
    """A folder, and the commands' options for written files. Keep one, and it keeps the options."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._start: Callable[[Path, ExportOptions], None] = lambda folder, options: None
        self.folder = Path()
        self._summary, self._name, self._place = plain_label(wrap=True), heading(""), ElidedLabel()
        self.change = QPushButton("Another folder…", autoDefault=False)
        self.change.setToolTip(plain_tip("Choose where the results go."))
        self.change.clicked.connect(self._choose_folder)
        self.form = OptionForm(EXPORT_OPTIONS)
        buttons = dialog_buttons()
        self.proceed = buttons.addButton("Export", QDialogButtonBox.ButtonRole.AcceptRole)
        self.proceed.setDefault(True)
        buttons.setToolTip(plain_tip("The work goes on in the background, and can be cancelled."))
        buttons.accepted.connect(self._begin)
        buttons.rejected.connect(self.reject)
        destination, row = QVBoxLayout(), QHBoxLayout()
        destination.setSpacing(0)
        destination.addWidget(self._name)
        destination.addWidget(self._place)
        row.addLayout(destination, 1)
        row.addWidget(self.change)
        layout = QVBoxLayout(self)
        layout.setSpacing(10)
        layout.addWidget(self._summary)
        layout.addLayout(row)
        layout.addWidget(self.form)
        layout.addWidget(plain_label("Subfolders are mirrored, and no file is replaced.", muted=True))
        layout.addWidget(buttons)
        self.setMinimumWidth(460)

    def ask(
        self,
        title: str,
        summary: str,
        start: Callable[[Path, ExportOptions], None],
        source: Path | None,
        done: str,
    ) -> None:
        """Show the dialog and return at once. `start` is called unless the user cancels.

        It offers a new folder beside the `source` folder, whose name ends in what is `done`, such as "denoised".
        """
        self._start = start
        self.setWindowTitle(title)
        self._summary.setText(summary)
        self._offer(new_folder_beside(source, done))
        self.proceed.setFocus()
        self.open()

    def _offer(self, folder: Path) -> None:
        self.folder = folder
        self._name.setText(f"Into “{folder.name or folder}”")
        self._place.setText(f"in {folder.parent}")
        for label in (self._name, self._place):
            label.setToolTip(plain_tip(str(folder)))

    def _choose_folder(self) -> None:
        if folder := dialogs.choose_folder(self, "Folder for the results"):
            self._offer(folder)

    def _begin(self) -> None:
        self.accept()
        self._start(self.folder, export_options(self.form.values()))
