"""What the tab says above its pictures, or in their place."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QSizePolicy, QStackedWidget

from bayeslens.engine.faces.workflow.setup import CLEAN, DEGRADED, REAL
from bayeslens.engine.faces.workflow.whole import summary
from bayeslens.engine.wording import counted
from bayeslens.gui.restore.folder_box import FolderBox
from bayeslens.gui.restore.gallery import Entry
from bayeslens.gui.restore.photos.session import PhotoSession
from bayeslens.gui.restore.session import Session
from bayeslens.gui.widgets.empty_state import EmptyState


class Hint(NamedTuple):
    #: Which of `HintView.states` shows it, with its icon and buttons.
    kind: str
    title: str
    text: str = ""


WELCOME = Hint(
    "photos",
    "Fix the faces in your photos",
    "Drop photos or a folder here. Each face is found, and freed of blur, noise and coarse pixels. "
    "Your files stay as they are.",
)
_STEPS = {
    DEGRADED: Hint(
        DEGRADED,
        "Teach it what your camera gets wrong",
        "Choose or drop a folder of photos from that camera. They need no landmarks. "
        "Three people are enough, and twenty do much better.",
    ),
    CLEAN: Hint(
        CLEAN,
        "Now show it what good photos look like",
        "The London faces suit most cameras. With good photos of other people in the same room, more can be undone.",
    ),
}


class HintView(QStackedWidget):
    def __init__(self, opening: tuple[QAction, QAction], folders: dict[str, FolderBox]) -> None:
        super().__init__()
        # The states' margins follow their width, and must not widen the window in turn.
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._london = folders[CLEAN].london
        self._get_london = self._action("", self._london.click)
        choose_clean = self._action("Choose a folder…", folders[CLEAN].choose.click)
        self.states = {
            "photos": EmptyState("restore", "", "", *opening),
            DEGRADED: EmptyState(
                "camera", "", "", self._action("Choose a folder…", folders[DEGRADED].choose.click)
            ),
            CLEAN: EmptyState("people", "", "", self._get_london, choose_clean),
            "waiting": EmptyState("camera", ""),
            "problem": EmptyState("warning", ""),
        }
        for state in self.states.values():
            self.addWidget(state)
        self.hint: Hint | None = None

    def show_hint(self, hint: Hint | None) -> None:
        self.hint = hint
        if hint:
            self.states[hint.kind].set_message(hint.title, hint.text)
            self.setCurrentWidget(self.states[hint.kind])
            self._get_london.setText(self._london.text())
            self._get_london.setEnabled(self._london.isEnabled())

    def text(self) -> str:
        return f"{self.hint.title}\n{self.hint.text}" if self.hint else ""

    def _action(self, text: str, slot: Callable[[], None]) -> QAction:
        action = QAction(text, self)
        action.triggered.connect(lambda: slot())
        return action


def before_any_face(session: Session) -> Hint:
    """Why a learned camera or an experiment has nothing to show."""
    if session.loaded:
        return Hint("photos", f"{session.loaded[0].name} is loaded", "Drop photos from its camera here.")
    folders = session.setup.folders if session.setup.mode == REAL else {}
    missing = [role for role in _STEPS if not folders.get(role, True)]
    if session.obstacles:
        still = [
            f"A folder of {'good' if role == CLEAN else 'bad'} photos is yet to be chosen."
            for role in missing
        ]
        return Hint("problem", "Nothing can be learned yet", "\n\n".join([*session.obstacles, *still]))
    if missing:
        return _STEPS[missing[0]]
    return (
        Hint("waiting", "Reading the faces…")
        if session.fitting
        else Hint("waiting", "Stopped", "Press F5 to go on.")
    )


def about_problem(problem: str) -> Hint:
    return Hint("problem", "This photo cannot be restored", problem)


def about_face(entry: Entry) -> Hint | None:
    if entry.faceless:
        advice = f"{entry.face.name} is left as it is. To add a face, turn off “Compare methods”."
        return Hint("problem", "No face was found", advice)
    return about_problem(entry.problem) if entry.problem else None


def about_photo(session: PhotoSession, fitting: bool) -> str:
    """What was done to the photo in view, or what to do next."""
    if session.first_eye:
        return "Now click the other eye. Esc starts again."
    if session.placing and session.faces:
        return "Click one eye and then the other, to add a face or to correct one. The wheel zooms."
    if session.problem:
        return session.problem
    if session.photo and not session.using:
        return "The camera is being learned…" if fitting else "Learning was stopped. Press F5 to start again."
    if not (session.final and session.result):
        working = (
            "Finding faces…" if session.faces is None else f"Restoring {counted(len(session.faces), 'face')}…"
        )
        return working if session.runner.busy and (session.faces is None or session.faces) else ""
    if not session.faces and session.corrections:
        return "No face is left to restore." + " To add one, click its two eyes." * session.placing
    return summary(session.result) + " If it has one, click both its eyes." * session.placing
