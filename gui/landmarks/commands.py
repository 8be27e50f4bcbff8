"""The tab's menus and keys."""

import cmath
import math
from collections.abc import Callable

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QSlider

from bayeslens.engine.landmarks.editing.editor import Editor
from bayeslens.engine.landmarks.editing.searching import FaceSearch
from bayeslens.gui.landmarks.canvas.view import Canvas
from bayeslens.gui.landmarks.navigation import Navigation
from bayeslens.gui.landmarks.panels.side import Side
from bayeslens.gui.landmarks.state.browser import Browser
from bayeslens.gui.landmarks.state.suggesting import Suggesting
from bayeslens.gui.landmarks.transfer import Transfer
from bayeslens.gui.widgets.tab import Shortcut, Tab

_TURN, _GROWTH = cmath.exp(1j * math.radians(1)), 1.02
_ZOOM_STEP, _TONE_STEP = 1.5, 10


class Commands(dict[str, QAction]):
    """The actions by name. Each `add_` method fills one menu."""

    def __init__(self, tab: Tab, editor: Editor, canvas: Canvas) -> None:
        super().__init__()
        self._tab, self._editor, self._canvas = tab, editor, canvas
        self._menu = ""

    def add_file_menu(self, browser: Browser, transfer: Transfer, suggesting: Suggesting) -> None:
        self._menu, add = "File", self._add
        add("import", "&Import landmarks…", transfer.ask_import, "Ctrl+I", icon="import")
        add("export", "&Export landmarks…", transfer.ask_export, "Ctrl+E", icon="export")
        add("teach", "Save what this folder &taught…", suggesting.ask_to_save_lesson, icon="lesson")
        add("borrow", "Use what &another folder taught…", suggesting.ask_for_lesson)
        add("return", "Stop using what another folder taught", suggesting.drop_lesson)
        add("reload", "Re&load the folder", browser.reload, "F5")
        add("zero", "This folder's .pts files count from 0", browser.set_pts_from_zero, checked=False)
        add("kept", "Use &kept points on this image…", transfer.ask_kept_points)
        add("aside", "Set the unreadable file aside", self._editor.session.set_aside_record)

    def add_edit_menu(self, edit_scheme: Callable[[], object]) -> None:
        self._menu, add, editor = "Edit", self._add, self._editor
        add("undo", "&Undo", editor.session.undo, QKeySequence.StandardKey.Undo, icon="undo")
        add("redo", "&Redo", editor.session.redo, "Ctrl+Shift+Z", "Ctrl+Y", icon="redo")
        self._separate()
        add("all", "Select &all points", editor.select_all, "Ctrl+A")
        add("none", "Select none", lambda: editor.select([]), "Esc")
        add("grow", "Enlarge the selection", lambda: editor.transform(_GROWTH), ".")
        add("shrink", "Shrink the selection", lambda: editor.transform(1 / _GROWTH), ",")
        add("left", "Turn the selection anticlockwise", lambda: editor.transform(1 / _TURN), "Q")
        add("right", "Turn the selection clockwise", lambda: editor.transform(_TURN), "E")
        add("swap", "Swap left and right", editor.swap_sides, "X")
        self._separate()
        add("scheme", "Edit the &scheme…", edit_scheme)

    def add_mark_menu(
        self, navigation: Navigation, search: FaceSearch, suggesting: Suggesting, side: Side
    ) -> None:
        self._menu, add, editor = "Mark", self._add, self._editor
        add(
            "accept",
            "&Accept the suggestions, or go on",
            navigation.accept_or_go_on,
            "Return",
            "Enter",
            icon="check",
        )
        add("accept_all", "Accept all &faces of the image", editor.accept_all, "Shift+Return", "Shift+Enter")
        add("confirm", "&Place or accept this point", self._following(editor.confirm), "Space")
        add("hidden", "&Hidden or in sight", editor.toggle_hidden, "H")
        add("missing", "&Missing", editor.mark_missing, "M")
        add("clear", "C&lear the point", editor.clear_points, "Del", "Backspace")
        self._separate()
        add("copy", "&Copy from the previous image", editor.copy_previous, "C")
        add("suggest", "Su&ggest again", search.suggest_again, "G")
        add("whole", "Suggest for the &whole folder", suggesting.suggest_all, "Shift+G", icon="run")
        add("help", "Suggest as I mark", editor.set_helping, checked=True)
        self["help"].toggled.connect(lambda: search.offer())
        self._separate()
        add("new", "&New face", editor.new_face, "N")
        add("name", "Nam&e the face", side.faces.begin_naming, "F2")
        add("dismiss", "&Dismiss the face", editor.dismiss_face, "Shift+Del", "Shift+Backspace")
        add("recall", "&Bring back the dismissed faces", search.offer_dismissed)
        add("no_face", "This image has n&o face", editor.set_no_face, "O", checked=False)
        self["no_face"].toggled.connect(lambda: search.offer())
        self._separate()
        add("review", "&Review the faces", side.show_review, "R")
        # A key that is held down must not accept face after face unseen.
        for name in ("accept", "accept_all", "missing", "dismiss", "no_face"):
            self[name].setAutoRepeat(False)

    def add_go_menu(self, navigation: Navigation, side: Side) -> None:
        self._menu, add, editor = "Go", self._add, self._editor
        add("next", "&Next image", lambda: navigation.filmstrip.step(1), "D", "PgDown", icon="next")
        add(
            "previous", "&Previous image", lambda: navigation.filmstrip.step(-1), "A", "PgUp", icon="previous"
        )
        add("unfinished", "Next &unfinished image", navigation.go_to_unfinished, "U")
        add("odd", "Next face of the &review", side.review.step, "J")
        add("filter", "Filter the &images", navigation.filmstrip.focus_filter, "Ctrl+F")
        self._separate()
        add("point", "Next point", self._following(lambda: editor.step_point(1)), "S")
        add("back", "Previous point", self._following(lambda: editor.step_point(-1)), "W")
        add("doubt", "&Least certain point", self._following(editor.select_least_certain), "V")
        add("face", "Next &face", lambda: editor.step_face(1), "F")
        add("face_back", "Previous face", lambda: editor.step_face(-1), "Shift+F")

    def add_view_menu(self, side: Side) -> None:
        self._menu, add, canvas = "View", self._add, self._canvas
        add("in", "Zoom &in", lambda: canvas.zoom_by(_ZOOM_STEP), "+", "=")
        add("out", "Zoom &out", lambda: canvas.zoom_by(1 / _ZOOM_STEP), "-")
        add("fit", "&Fit the image", canvas.fit_image, "0")
        add("close", "&Zoom to the face", canvas.zoom_to_face, "Z")
        add("loupe", "&Loupe", lambda on: canvas.set_aids(on, canvas.show_numbers), "L", checked=True)
        add(
            "numbers", "Point &numbers", lambda on: canvas.set_aids(canvas.show_loupe, on), "T", checked=False
        )
        self._separate()
        add("brighter", "Brighter", _slide(side.brightness, _TONE_STEP), "B")
        add("darker", "Darker", _slide(side.brightness, -_TONE_STEP), "Shift+B")
        add("harder", "More contrast", _slide(side.contrast, _TONE_STEP), "K")
        add("softer", "Less contrast", _slide(side.contrast, -_TONE_STEP), "Shift+K")
        add("tone", "Reset brightness and contrast", side.reset_tone, "Shift+R")

    def refresh(self, *, borrows: bool) -> None:
        """Enable what can be done now. `borrows` says whether the folder uses another's lesson."""
        editor, session, model = self._editor, self._editor.session, self._editor.assistant.model
        done, undone = session.history.done, session.history.undone
        special: dict[str, object] = {
            "undo": done,
            "redo": undone,
            "aside": session.problem or session.saves.error,
        }
        has_face = editor.face_index < len(editor.faces)
        special |= {"name": has_face, "dismiss": bool(editor.faces), "recall": session.marks.dismissed}
        special |= {"no_face": editor.ready, "teach": model and model.lesson, "return": borrows}
        with QSignalBlocker(self["no_face"]):
            self["no_face"].setChecked(session.marks.no_face)
        self["no_face"].changed.emit()  # Its button follows that.
        for name, action in self.items():
            action.setEnabled(bool(special.get(name, session.folder)))
        self["accept"].setIconText(
            "Go on" if editor.stored_face.finished or session.marks.no_face else "Accept"
        )
        self["undo"].setText(f"&Undo {done[-1].text}" if done else "&Undo")
        self["redo"].setText(f"&Redo {undone[-1].text}" if undone else "&Redo")

    def _add(
        self,
        name: str,
        text: str,
        slot: Callable[..., object],
        *keys: Shortcut,
        checked: bool | None = None,
        icon: str = "",
    ) -> None:
        self[name] = self._tab.add_action(
            self._menu, text, slot, keys, icon=icon, checkable=checked is not None
        )
        self[name].setChecked(bool(checked))

    def _separate(self) -> None:
        self._tab.add_separator(self._menu)

    def _following(self, slot: Callable[[], object]) -> Callable[[], None]:
        """The slot, after which the view goes to the point being worked on."""

        def run() -> None:
            slot()
            self._canvas.follow_keys()

        return run


def _slide(slider: QSlider, step: int) -> Callable[[], None]:
    return lambda: slider.setValue(slider.value() + step)
