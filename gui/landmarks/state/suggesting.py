"""Suggesting for the whole folder, and passing what a folder taught on to another."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.jobs import silent
from bayeslens.engine.landmarks.editing.session import Session
from bayeslens.engine.landmarks.learning.lesson import Lesson
from bayeslens.engine.landmarks.store.lessons import LESSON_SUFFIX, borrow_lesson, read_lesson, write_lesson
from bayeslens.engine.landmarks.store.suggesting import Suggested, suggest_folder
from bayeslens.engine.wording import counted
from bayeslens.gui.landmarks.state.browser import Browser
from bayeslens.gui.landmarks.state.learner import Learner
from bayeslens.gui.widgets import dialogs
from bayeslens.gui.widgets.bridge import JobRunner

_NOTES_SHOWN = 5


class Suggesting(QObject):
    remarked = Signal(str)
    warned = Signal(str)

    def __init__(
        self,
        session: Session,
        learner: Learner,
        browser: Browser,
        make_runner: Callable[[str], JobRunner],
        window: QWidget,
    ) -> None:
        """`window` is the parent of its dialogs."""
        super().__init__(window)
        self._session, self._learner, self._browser, self._window = session, learner, browser, window
        self._whole, self._lessons = make_runner("landmarks-suggest"), make_runner("landmarks-lesson")
        for signal in (browser.previewed, browser.opening):
            signal.connect(lambda _: self._whole.cancel())

    def suggest_all(self) -> None:
        if not (folder := self._session.folder):
            return
        learn, ready = self._learner.job(), None if self._learner.behind else self._learner.assistant.model

        def work() -> Suggested:
            with silent():
                model = ready or learn()
            return suggest_folder(folder, model)

        def take(news: object) -> None:
            if isinstance(news, tuple):  # Learning publishes too.
                self._session.take_suggested(*news)

        self._whole.submit(work, self._tell, on_partial=take, text="Suggesting points")

    def ask_to_save_lesson(self) -> None:
        if not (folder := self._session.folder):
            return
        name, learn = folder.path.name + LESSON_SUFFIX, self._learner.job()
        path = dialogs.choose_save_path(
            self._window, "Save what this folder taught", name, {LESSON_SUFFIX: "Lesson"}
        )
        if path is None:
            return

        def work() -> str:
            lesson = learn().lesson
            if lesson is None:
                raise BayesLensError("No face is finished, so this folder has taught nothing yet.")
            write_lesson(path, lesson)
            return f"Saved what {counted(len(lesson.examples), 'face')} taught. The file holds no pictures."

        self._lessons.submit(work, self.remarked.emit, interrupt=False, text="Saving the lesson")

    def ask_for_lesson(self) -> None:
        title = "Use what another folder taught"
        if paths := dialogs.choose_files(self._window, title, f"Lessons (*{LESSON_SUFFIX})"):
            self.use_lesson(paths[0])

    def use_lesson(self, path: Path) -> None:
        folder = self._session.folder
        self._lessons.submit(
            lambda: read_lesson(path),
            lambda lesson: self._borrow(lesson) if folder is self._session.folder else None,
            interrupt=False,
        )

    def drop_lesson(self) -> None:
        self._borrow(None)

    def _borrow(self, lesson: Lesson | None) -> None:
        if not (folder := self._session.folder):
            return
        if lesson and not lesson.fits(folder.scheme):
            self._browser.set_scheme(lesson.scheme)
            if not lesson.fits(folder.scheme):
                return
        try:
            if warning := borrow_lesson(folder.store, lesson):
                self.warned.emit(warning)
        except BayesLensError as error:
            self.warned.emit(str(error))
        self._learner.reset(folder)
        self._learner.train()
        self._learner.changed.emit()

    def _tell(self, result: Suggested) -> None:
        self.remarked.emit(result.summary())
        if result.notes:
            more = len(result.notes) - _NOTES_SHOWN
            rest = [f"There {'is' if more == 1 else 'are'} {counted(more, 'more note')}."] if more > 0 else []
            self.warned.emit(" ".join([result.summary(), *result.notes[:_NOTES_SHOWN], *rest]))
