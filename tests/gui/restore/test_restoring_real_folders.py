from pathlib import Path

import numpy as np
import pytest
from face_folders import write_faces
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QApplication, QDialogButtonBox, QLabel

from bayeslens.engine import Annotation, psnr, read_image, write_image
from bayeslens.engine.landmarks.store.folder import write_annotations
from bayeslens.gui.restore.people_dialog import PeopleDialog

LEFT = Qt.MouseButton.LeftButton


def restored(tab):
    return tab.board.panes[tab.session.chosen_name].view.picture.pixels


def test_choosing_two_folders_then_restoring_new_photos(
    open_tab, qtbot, settle, answer_dialogs, folders, tmp_path
):
    truth = write_faces(tmp_path / "new", range(11, 12), degradation="tone=2.2", margin=20, marked=False)
    (tmp_path / "new" / "zz.png").write_bytes(b"junk")
    tab = open_tab()
    tab.setup.mode.setCurrentIndex(1)
    assert "Choose a folder of clean faces" in tab.hint.text()
    buttons = tab.setup.folders["clean"].choose, tab.setup.folders["degraded"].choose, tab.setup.new_folder
    for button, path in zip(buttons, (*folders, tmp_path / "new"), strict=True):
        answer_dialogs(path)
        qtbot.mouseClick(button, LEFT)
    settle(tab)
    assert tab.filmstrip.count() == 5 + 16 and tab.gallery.current.face.name == "012-frown.png"
    assert psnr(truth.images[2], restored(tab), 255) > 22 and not tab.board.panes["original"].isVisible()
    assert all(
        label.textFormat() == Qt.TextFormat.PlainText
        for label in tab.findChildren(QLabel)
        if "<b>" in label.text()
    )

    view, found = tab.board.photo.view, tab.gallery.current.aligned.eyes
    wanted = found + np.array([[3, 6], [-2, 6]])
    for eye in wanted[::-1]:
        qtbot.mouseClick(view.viewport(), LEFT, pos=view.mapFromScene(view.box.mapViewToScene(QPointF(*eye))))
    settle(tab)
    assert tab.gallery.current.aligned.eyes == pytest.approx(wanted, abs=1)
    assert psnr(truth.images[2], restored(tab), 255) < 22
    answer_dialogs(tmp_path / "new" / "out")
    (tmp_path / "new" / "out").mkdir()
    tab.export_actions["faces"].trigger()
    tab.exports.dialog.proceed.click()
    settle(tab)
    np.testing.assert_allclose(
        read_image(tmp_path / "new" / "out" / "012-frown.png"), restored(tab), atol=0.51
    )
    assert "Wrote 20 of 21" in tab.banner.text()
    tab.window().activateWindow()  # With no window manager, nothing does so when the dialog closes.
    qtbot.waitUntil(lambda: QApplication.activeWindow() is tab.window())
    qtbot.keyClick(tab, Qt.Key.Key_E)
    settle(tab)
    np.testing.assert_array_equal(tab.gallery.current.aligned.eyes, found)

    before = restored(tab)
    answer_dialogs(tmp_path / "mine.restorer")
    tab.export_actions["restorer"].trigger()
    tab.filmstrip.select(4)
    settle(tab)
    assert tab.hint.isVisible() and "zz.png" in tab.hint.text()
    other = open_tab(tmp_path / "mine.restorer", tmp_path / "new" / "012-frown.png")
    np.testing.assert_allclose(restored(other), before, atol=0.01)
    assert not other.board.panes["ridge"].isVisible()


def test_marking_what_is_missing_in_the_landmarks_tab_refits(open_tab, qtbot, settle, folders, tmp_path):
    clean, bad = folders
    extra = write_faces(tmp_path / "extra", range(11, 12), marked=False)
    (tmp_path / "extra" / "012-neutral.png").rename(clean / "012-neutral.png")
    tab = open_tab(clean, bad)
    box, window = tab.setup.folders["clean"], tab.window()
    assert box.status.text() == "28 faces of 7 people; 1 still to mark."
    qtbot.mouseClick(box.mark, LEFT)
    settle(window.current_tab)
    assert window.current_tab.session.image == "012-neutral.png"
    write_annotations(clean, extra.scheme, [Annotation(extra.points[0], "012-neutral.png")])
    tab.workspace.landmarks_changed.emit(clean)
    assert not tab.busy
    window.open_in("Restore")
    settle(tab)
    assert box.status.text() == "29 faces of 8 people." and len(tab.session.study.clean) == 29
    tab.setup.mode.setCurrentIndex(0)
    qtbot.mouseClick(tab.setup.folders["experiment"].adopt, LEFT)
    assert tab.session.setup.folders == {"experiment": clean}


def test_a_person_in_both_folders_is_named_and_can_be_corrected(open_tab, qtbot, settle, folders, tmp_path):
    write_faces(tmp_path / "overlap", range(6, 10), degradation="threshold")
    tab = open_tab(folders[0], tmp_path / "overlap")
    assert "both have 007" in tab.banner.text() and tab.hint.isVisible()
    qtbot.mouseClick(tab.setup.folders["degraded"].people, LEFT)
    dialog = tab.findChild(PeopleDialog)
    dialog.model.setData(dialog.model.index(0, 1), "<b>Ann")
    dialog.table.selectRow(0)
    for _ in range(3):
        qtbot.keyClick(dialog.table, Qt.Key.Key_Down, Qt.KeyboardModifier.ShiftModifier)
    qtbot.mouseClick(dialog.join, LEFT)
    assert dialog.total.text() == "4 people"
    qtbot.mouseClick(dialog.buttons.button(QDialogButtonBox.StandardButton.Save), LEFT)
    settle(tab)
    assert not tab.banner.text() and tab.session.study.degraded.subjects[:4] == ("<b>ann",) * 4


def test_unusable_folders_and_restorers_say_what_to_do(open_tab, settle, tmp_path):
    write_faces(tmp_path / "few", range(2))
    write_faces(tmp_path / "unmarked", range(1), marked=False)
    (tmp_path / "cut.restorer").write_bytes(b"PK\3\4")
    tab = open_tab(tmp_path / "few")
    assert "at least 7 people" in tab.banner.text()
    for name, words in (("unmarked", "Landmarks tab"), ("cut.restorer", "damaged")):
        tab.window().open_paths([tmp_path / name])
        settle(tab)
        assert words in tab.banner.text()
    assert tab.setup.folders["experiment"].mark.isEnabled()


def test_eyes_clicked_in_a_photo_with_no_face_found_are_kept_for_the_next_window(
    open_tab, qtbot, settle, tmp_path
):
    (tmp_path / "new" / "ann").mkdir(parents=True)
    write_image(tmp_path / "new" / "ann" / "blank.png", np.full((60, 60), 90, np.uint8))
    paths = (
        Path(__file__).parents[2] / "released" / "restorers" / "with-eye-finder.restorer",
        tmp_path / "new",
    )
    tab = open_tab(*paths)
    assert tab.gallery.current.face.name == "ann/blank.png" and tab.board.shown == [tab.board.photo]
    assert (
        "No face was found" in tab.board.photo.caption.text() and not tab.export_actions["face"].isEnabled()
    )
    view, wanted = tab.board.photo.view, np.array([[20, 25], [38, 27]])
    for eye in wanted:
        qtbot.mouseClick(view.viewport(), LEFT, pos=view.mapFromScene(view.box.mapViewToScene(QPointF(*eye))))
    settle(tab)
    assert tab.export_actions["face"].isEnabled()
    tab.window().close()
    again = open_tab(*paths)
    assert again.gallery.current.aligned.eyes == pytest.approx(wanted, abs=1)
    qtbot.keyClick(again, Qt.Key.Key_E)
    settle(again)
    assert open_tab(*paths).gallery.current.faceless
