"""Giving real noisy images their references, one by one or by a naming rule."""

from functools import cached_property
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QPushButton,
    QWidget,
)

from bayeslens.engine.denoising.compare.references import guess_rule, pair_by_name
from bayeslens.engine.wording import counted
from bayeslens.gui.denoise.session import Session
from bayeslens.gui.widgets import dialogs
from bayeslens.gui.widgets.bridge import JobRunner
from bayeslens.gui.widgets.browser import Browser
from bayeslens.gui.widgets.controls import dialog_buttons, flat_button
from bayeslens.gui.widgets.text import ElidedLabel, add_row, plain_label, plain_tip

_EXPLANATION = (
    "Each noisy image is scored against the file whose name, or whose folder's name, differs from its own in this "
    "one part."
)


class References(QWidget):
    """It shows as a line that offers to pair the open images, while their names suggest a rule."""

    remarked = Signal(str)

    def __init__(self, session: Session, browser: Browser, runner: JobRunner) -> None:
        super().__init__()
        self._session, self._browser, self._runner = session, browser, runner
        self._rule = "_real", "_mean"
        self._offer = ElidedLabel()
        self.accept = QPushButton("Score against them")
        self.accept.setToolTip(plain_tip(_EXPLANATION))
        dismiss = flat_button("Dismiss", "Treat every image as one to denoise", "close")
        row = QHBoxLayout(self)
        row.setContentsMargins(2, 0, 0, 0)
        for widget in (self._offer, self.accept, dismiss):
            row.addWidget(widget)
        row.addStretch()
        self.hide()
        self.accept.clicked.connect(lambda: self.pair(*self._rule))
        dismiss.clicked.connect(self.hide)
        browser.opening.connect(self.clear)
        browser.listed.connect(self._suggest)

    @cached_property
    def dialog(self) -> "RuleDialog":
        dialog = RuleDialog(self.window())
        dialog.accepted.connect(lambda: self.pair(dialog.noisy.text().strip(), dialog.clean.text().strip()))
        return dialog

    def choose_file(self) -> None:
        image = self._session.image
        if image and image.path and (paths := dialogs.choose_files(self, "Choose this image's reference")):
            self._session.set_references({**self._session.references, image.path: paths[0].absolute()})
            self._session.reload()

    def ask_rule(self) -> None:
        self.dialog.noisy.setText(self._rule[0])
        self.dialog.clean.setText(self._rule[1])
        self.dialog.open()

    def pair(self, noisy: str, clean: str) -> None:
        """The references leave the filmstrip."""
        self._rule, files = (noisy, clean), self._browser.all_files

        def finish(pairs: dict[Path, Path]) -> None:
            self.hide()
            self._session.set_references(pairs)
            self._browser.leave_out(set(pairs.values()))
            self.remarked.emit(f"Found a reference for {counted(len(pairs), 'image')}.")

        self._runner.submit(
            lambda: pair_by_name([file.path for file in files], noisy, clean),
            finish,
            text="Finding references",
        )

    def forget(self) -> None:
        self.clear()
        self._browser.leave_out(set())

    def clear(self) -> None:
        self.hide()
        self._runner.cancel()
        self._session.references = {}

    def _suggest(self) -> None:
        files = self._browser.all_files

        def offer(rule: tuple[str, str] | None) -> None:
            if rule:
                self._rule = rule
                self._offer.setText(f"The “{rule[1]}” images look like references for the “{rule[0]}” ones.")
                self.show()

        if len(files) > 1:
            self._runner.submit(lambda: guess_rule([file.path for file in files]), offer)


class RuleDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Pair by name")
        self.noisy, self.clean = QLineEdit(), QLineEdit()
        buttons = dialog_buttons()
        buttons.addButton("Pair", QDialogButtonBox.ButtonRole.AcceptRole).setDefault(True)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        form = QFormLayout(self)
        form.addRow(plain_label(_EXPLANATION, wrap=True))
        add_row(form, "Noisy images have", self.noisy, "Such as _real in chair_real.png. It may be empty.")
        add_row(
            form, "Their references have", self.clean, "Such as _mean in chair_mean.png. It may be empty."
        )
        form.addRow(buttons)
        self.setMinimumWidth(400)
