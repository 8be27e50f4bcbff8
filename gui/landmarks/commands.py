"""The tab's menus and keys."""

import cmath
import math
from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QSlider

if TYPE_CHECKING:
    from bayeslens.gui.landmarks.tab import LandmarksTab

_TURN, _GROWTH = cmath.exp(1j * math.radians(1)), 1.02
_ZOOM_STEP, _TONE_STEP = 1.5, 10

Row = tuple[str, str, Callable[..., object], list] | None  # Name, text, slot and keys; or a separator.


def add_commands(tab: "LandmarksTab") -> dict[str, QAction]:
    editor, session, canvas = tab.editor, tab.session, tab.canvas

    def following(slot: Callable[[], object]) -> Callable[[], object]:
        def run() -> None:
            slot()
            canvas.follow_keys()

        return run

    def slide(slider: QSlider, step: int) -> Callable[[], object]:
        return lambda: slider.setValue(slider.value() + step)

    menus: dict[str, list[Row]] = {
        "File": [
            ("import", "&Import landmarks…", tab.transfer.ask_import, ["Ctrl+I"]),
            ("export", "&Export landmarks…", tab.transfer.ask_export, ["Ctrl+E"]),
            ("reload", "Re&load the folder", tab.reload, ["F5"]),
            ("zero", "This folder's .pts files count from 0", tab.set_pts_from_zero, []),
            ("aside", "Set the unreadable file aside", session.set_aside_record, []),
        ],
        "Edit": [
            ("undo", "&Undo", session.undo_stack.undo, [QKeySequence.StandardKey.Undo]),
            ("redo", "&Redo", session.undo_stack.redo, ["Ctrl+Shift+Z", "Ctrl+Y"]),
            None,
            ("all", "Select &all points", editor.select_all, ["Ctrl+A"]),
            ("none", "Select none", lambda: editor.select([]), ["Esc"]),
            ("grow", "Enlarge the selection", lambda: editor.transform(_GROWTH), ["."]),
            ("shrink", "Shrink the selection", lambda: editor.transform(1 / _GROWTH), [","]),
            ("left", "Turn the selection anticlockwise", lambda: editor.transform(1 / _TURN), ["Q"]),
            ("right", "Turn the selection clockwise", lambda: editor.transform(_TURN), ["E"]),
            ("swap", "Swap left and right", editor.swap_sides, ["X"]),
            None,
            ("scheme", "Edit the &scheme…", tab.edit_scheme, []),
        ],
        "Mark": [
            ("accept", "&Accept the suggestions, or go on", tab.accept_or_go_on, ["Return", "Enter"]),
            ("confirm", "&Place or accept this point", following(editor.confirm), ["Space"]),
            ("hidden", "&Hidden or in sight", editor.toggle_hidden, ["H"]),
            ("missing", "&Missing", editor.mark_missing, ["M"]),
            ("clear", "C&lear the point", editor.clear_points, ["Del", "Backspace"]),
            None,
            ("copy", "&Copy from the previous image", editor.copy_previous, ["C"]),
            ("suggest", "Su&ggest again", editor.suggest_again, ["G"]),
            ("help", "Suggest as I mark", editor.set_helping, []),
            None,
            ("new", "&New face", editor.new_face, ["N"]),
            ("delete", "&Delete the face", editor.delete_face, ["Shift+Del", "Shift+Backspace"]),
            None,
            ("review", "&Review the faces", tab.review, ["R"]),
        ],
        "Go": [
            ("next", "&Next image", lambda: session.step(1), ["D", "PgDown"]),
            ("previous", "&Previous image", lambda: session.step(-1), ["A", "PgUp"]),
            ("unfinished", "Next &unfinished image", tab.go_to_unfinished, ["U"]),
            ("odd", "Next face of the &review", tab.side.review.step, ["J"]),
            None,
            ("point", "Next point", following(lambda: editor.step_point(1)), ["S"]),
            ("back", "Previous point", following(lambda: editor.step_point(-1)), ["W"]),
            ("face", "Next &face", editor.next_face, ["F"]),
        ],
        "View": [
            ("in", "Zoom &in", lambda: canvas.zoom_by(_ZOOM_STEP), ["+", "="]),
            ("out", "Zoom &out", lambda: canvas.zoom_by(1 / _ZOOM_STEP), ["-"]),
            ("fit", "&Fit the image", canvas.fit_image, ["0"]),
            ("close", "&Zoom to the face", canvas.zoom_to_face, ["Z"]),
            ("loupe", "&Loupe", lambda on: canvas.set_aids(on, canvas.show_numbers), ["L"]),
            ("numbers", "Point &numbers", lambda on: canvas.set_aids(canvas.show_loupe, on), ["T"]),
            None,
            ("brighter", "Brighter", slide(tab.side.brightness, _TONE_STEP), ["B"]),
            ("darker", "Darker", slide(tab.side.brightness, -_TONE_STEP), ["Shift+B"]),
            ("harder", "More contrast", slide(tab.side.contrast, _TONE_STEP), ["K"]),
            ("softer", "Less contrast", slide(tab.side.contrast, -_TONE_STEP), ["Shift+K"]),
            ("tone", "Reset brightness and contrast", tab.side.reset_tone, ["Shift+R"]),
        ],
    }
    actions = {}
    for menu, rows in menus.items():
        for row in rows:
            if row is None:
                tab.add_separator(menu)
            else:
                name, text, slot, keys = row
                actions[name] = tab.add_action(
                    menu, text, slot, keys, checkable=name in ("zero", "help", "loupe", "numbers")
                )
    # A key that is held down must not accept face after face unseen.
    for name in ("accept", "missing", "delete"):
        actions[name].setAutoRepeat(False)
    for name in ("help", "loupe"):
        actions[name].setChecked(True)
    return actions
