"""The scoreboard's page: its parts and its commands."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHBoxLayout, QMessageBox, QStackedWidget, QWidget

from bayeslens.engine.denoising.compare.figure import CLEAN
from bayeslens.engine.denoising.compare.records import write_scores
from bayeslens.engine.denoising.compare.results import NOISY
from bayeslens.engine.denoising.compare.saved import SavedComparison
from bayeslens.engine.denoising.compare.scoreboard import store, summary
from bayeslens.engine.denoising.compare.scoreboard.board import Board, Cell, Setup, named_images
from bayeslens.engine.denoising.compare.stored import BOARD_SUFFIX
from bayeslens.engine.denoising.methods import DENOISERS
from bayeslens.engine.denoising.methods.options import STRENGTH
from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.figures import TABLE_FORMATS, write_table
from bayeslens.engine.images import ImageFile
from bayeslens.engine.wording import counted
from bayeslens.gui.denoise.exports import Exports, these_images
from bayeslens.gui.denoise.scoreboard.results import Results
from bayeslens.gui.denoise.scoreboard.scoring import Scoring, latest_file
from bayeslens.gui.denoise.scoreboard.setup_panel import SetupPanel
from bayeslens.gui.denoise.session import Session
from bayeslens.gui.denoise.viewer import MAX_PANES, Viewer
from bayeslens.gui.widgets import dialogs
from bayeslens.gui.widgets.bridge import JobRunner
from bayeslens.gui.widgets.browser import Browser
from bayeslens.gui.widgets.empty_state import EmptyState
from bayeslens.gui.widgets.figure_dialog import FigureDialog

# The levels of most papers on denoising, where white is 255.
_USUAL_LEVELS = (15, 25, 50)
# A σ that the methods were told holds for every channel, however many the image turns out to have.
_MOST_CHANNELS = 1024


class ScoreboardPage(QWidget):
    """It scores the open images, with the tab's kind of noise, references and settings."""

    #: The user wants to see this `SavedComparison`.
    picked = Signal(object)
    #: What the commands can do has changed.
    changed = Signal()
    started = Signal()
    failed = Signal(str)
    remarked = Signal(str)

    def __init__(
        self,
        session: Session,
        viewer: Viewer,
        browser: Browser,
        exports: Exports,
        runner: JobRunner,
        adding_own: Sequence[QAction],
        giving_scores: Sequence[QAction],
    ) -> None:
        super().__init__()
        self._session, self._viewer, self._browser, self._exports = session, viewer, browser, exports
        self._known_own = set(session.own.specs)
        self._images_folder: Path | None = None
        self._state: object = None
        self._wanted: Setup | None = None
        self.scoring, self.setup, self.results = Scoring(runner, self), SetupPanel(adding_own), Results()
        self.empty = EmptyState("table", "Score methods over all your images")
        self.unscorable = EmptyState(
            "table",
            "Scores need clean images",
            "Add noise to these images if they are clean. If they are noisy, pair them with their references.",
            *giving_scores,
        )
        self._stack = QStackedWidget()
        for widget in (self.empty, self.unscorable, self.results):
            self._stack.addWidget(widget)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 4)
        layout.setSpacing(10)
        layout.addWidget(self.setup)
        layout.addWidget(self._stack, 1)
        white = session.image.white if session.image else 255
        self.setup.show_levels([float(f"{level * white / 255:.3g}") for level in _USUAL_LEVELS])
        self._follow()
        self.setup.tick([NOISY, *viewer.contents])
        self.setup.levels.returnPressed.connect(self.run)
        self.results.picked.connect(self._pick)
        self.scoring.remarked.connect(self.remarked)
        self.scoring.changed.connect(self._show_board)
        for signal in (session.changed, session.own.changed, browser.listed, self.setup.changed):
            signal.connect(self._follow_if_shown)

    @property
    def run_text(self) -> str:
        """What `run` would do."""
        board, wanted = self.scoring.board, self._wanted
        if board and self.scoring.runner.busy:
            return f"Scoring, {len(board.scores):,} of {len(board.setup):,}"
        if board and wanted and _same_work(board.setup, wanted):
            return "Update" if board.complete else "Resume"
        return f"Score {counted(len(wanted.images), 'image')}" if wanted else "Score"

    @property
    def options_in_use(self) -> set[str]:
        """The names of the ticked methods' options."""
        own = self._session.own.specs
        names = {
            option.name
            for name in self.setup.ticked()
            if name in DENOISERS
            for option in DENOISERS[name].options
        }
        return names | {STRENGTH.name for name in self.setup.ticked() if name in own and own[name].is_code}

    @property
    def can_run(self) -> bool:
        scorable = bool(self._session.added or self._session.references)
        return scorable and self._browser.complete and not self.scoring.runner.busy

    def showEvent(self, event: object) -> None:
        self._follow()

    def run(self) -> None:
        """Code that only a saved file has named is run only if the user agrees to it now."""
        if not self.can_run:
            return
        try:
            setup = self._current_setup()
        except BayesLensError as error:
            self.failed.emit(str(error))
            return
        own = self._session.own
        if unnamed := [name for name in setup.own if not own.may_run(name)]:
            self._ask_to_run(unnamed)
            return
        if not self.setup.write_images.isChecked():
            self._images_folder = None
        elif not (self._images_folder and self.run_text == "Resume"):
            self._images_folder = dialogs.choose_folder(self, "Folder for the images")
            if self._images_folder is None:
                return
        self.started.emit()
        self.scoring.run(setup, own.time_limit, self._images_folder)

    def open(self, path: Path) -> None:
        """Show a saved scoreboard, and set the tab up to go on with it."""
        self.scoring.runner.submit(lambda: _read(path), self._adopt, text=f"Reading {path.name}")

    def recall(self) -> None:
        """Bring back the latest run, if it was of the images that are open now."""
        paths = {file.path.resolve() for file in self._browser.all_files[:1]}

        def read() -> Board | None:
            with suppress(BayesLensError):
                board = _read(latest_file())
                return (
                    board
                    if paths & {*board.setup.images.values(), *board.setup.references.values()}
                    else None
                )
            return None

        def show(board: Board | None) -> None:
            if board and bool(board.setup.added) == bool(self._session.added):
                self._adopt(board, recalled=True)

        self.scoring.runner.submit(read, show)

    def save(self) -> None:
        self._save("Save the scoreboard", {BOARD_SUFFIX: "Scoreboard"}, store.write_board)

    def export_scores(self) -> None:
        self._save(
            "Export every score", {".csv": "CSV"}, lambda path, board: write_scores(path, board.rows())
        )

    def export_table(self) -> None:
        baseline = self.results.baseline.value()
        self._save(
            "Export the table",
            TABLE_FORMATS,
            lambda path, board: write_table(path, summary.summary_table(board, baseline)),
        )

    def export_plots(self) -> None:
        if self.scoring.board:
            self.figure_dialog.ask(summary.charts(self.scoring.board), "scoreboard")

    @cached_property
    def figure_dialog(self) -> FigureDialog:
        dialog = FigureDialog(self, self._exports.runner)
        dialog.saved.connect(self._exports.remarked)
        return dialog

    def _save(self, title: str, formats: dict[str, str], write: Callable[[Path, Board], None]) -> None:
        if board := self.scoring.board:
            now = Board(board.setup, dict(board.scores))
            self._exports.save(title, "scores", formats, lambda path: write(path, now))

    def _current_setup(self) -> Setup:
        session, methods = self._session, self.setup.ticked()
        if not methods:
            raise BayesLensError("Tick at least one method.")
        files = [file for file in self._browser.files if session.added or file.path in session.references]
        images = named_images(files)
        return Setup(
            images,
            self.setup.typed_levels(),
            methods,
            session.options_in_effect(bool(session.added)),
            session.added,
            {name: spec for name, spec in session.own.specs.items() if name in methods},
            {} if session.added else {name: session.references[path] for name, path in images.items()},
        )

    def _adopt(self, board: Board, recalled: bool = False) -> None:
        """A board that was only `recalled` changes the controls only if it has work left."""
        session, ticked = self._session, self.setup.ticked()
        board = board.renamed({name: session.own.add(spec) for name, spec in board.setup.own.items()})
        setup = board.setup
        if not recalled:
            self._show_images(setup)
        if not (recalled and board.complete):
            session.adopt(setup.added, setup.options)
            ticked = (*setup.methods, *(name for name in ticked if recalled and name in session.own.specs))
            self._follow()
            self.setup.show_levels(setup.levels)
        self._follow()
        self.setup.tick(ticked)
        self.scoring.show(board)

    def _show_images(self, setup: Setup) -> None:
        self._session.references = {setup.images[name]: path for name, path in setup.references.items()}
        self._browser.show_images([_image_file(name, path) for name, path in setup.images.items()])

    def _ask_to_run(self, names: Sequence[str]) -> None:
        own = self._session.own
        files = "\n".join(dict.fromkeys(str(own.specs[name].path) for name in names))
        text = f"A saved file named this code. Run it only if you trust it.\n\n{files}"
        box = QMessageBox(
            QMessageBox.Icon.Question, "Run this code?", text, QMessageBox.StandardButton.Cancel, self
        )
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.setDefaultButton(QMessageBox.StandardButton.Cancel)
        box.addButton("Run it", QMessageBox.ButtonRole.AcceptRole).clicked.connect(
            partial(self._allow, names)
        )
        box.open()

    def _allow(self, names: Sequence[str], *_: object) -> None:
        for name in names:
            self._session.own.allow(name)
        self.run()

    def _follow_if_shown(self) -> None:
        if self.isVisible():
            self._follow()

    def _follow(self) -> None:
        session, browser = self._session, self._browser
        self.setup.offer(
            {name: each for name, each in self._viewer.offered.items() if name != CLEAN}, bool(session.added)
        )
        self.setup.tick([*self.setup.ticked(), *(session.own.specs.keys() - self._known_own)])
        self._known_own = set(session.own.specs)
        state = (
            browser.files,
            session.references,
            session.added,
            session.options,
            self.setup.choices(),
        )
        if state != self._state:
            self._state, self._wanted = state, None
            with suppress(BayesLensError):
                self._wanted = self._current_setup()
        images = these_images(len(self._wanted.images if self._wanted else browser.files))
        self.empty.text.setText(f"Tick the methods on the left, and press Score to run them on {images}.")
        scorable = bool(session.added or session.references)
        shown = self.results if self.scoring.board else self.empty
        self._stack.setCurrentWidget(shown if scorable or self.scoring.runner.busy else self.unscorable)
        self.setup.setVisible(scorable)
        self.changed.emit()

    def _show_board(self) -> None:
        if self.scoring.board:
            self.results.show_board(self.scoring.board)
        self._follow()

    def _pick(self, cell: Cell) -> None:
        assert self.scoring.board
        (name, level, method), setup = cell, self.scoring.board.setup
        # Where there is no room for all, the clicked method and the baseline stay.
        first = dict.fromkeys([CLEAN, NOISY, method, self.results.baseline.value(), *setup.methods])
        kept = list(first)[:MAX_PANES]
        panes = tuple(dict.fromkeys(pane for pane in (CLEAN, NOISY, *setup.methods) if pane in kept))
        saved = SavedComparison(setup.images[name], panes, setup.options, setup.added, own=setup.own)
        if setup.images[name] not in {file.path for file in self._browser.files}:
            self._show_images(setup)
        if setup.added:
            self.picked.emit(replace(saved, sigma=level or 0.0))
        else:
            given = {} if level is None else dict.fromkeys(range(_MOST_CHANNELS), level)
            self.picked.emit(replace(saved, reference=setup.references[name], given=given))


def _read(path: Path) -> Board:
    import scipy.special  # noqa: F401  (The summary needs it, and the GUI thread must not wait for it.)

    return store.read_board(path)


def _same_work(first: Setup, second: Setup) -> bool:
    """The order of the methods does not matter."""
    return set(first.methods) == set(second.methods) and replace(first, methods=second.methods) == second


def _image_file(name: str, path: Path) -> ImageFile:
    depth = name.count("/")
    fits = depth < len(path.parents) and path.parents[depth] / name == path
    return ImageFile(path.parents[depth], name) if fits else ImageFile(path.parent, path.name)
