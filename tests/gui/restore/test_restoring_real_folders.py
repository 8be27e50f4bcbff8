import numpy as np
import pytest
from face_folders import SIZE, write_faces
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialogButtonBox, QLabel

from bayeslens.engine import Annotation, psnr, read_image, write_image
from bayeslens.engine.landmarks.store.folder import write_annotations
from bayeslens.gui.restore.people_dialog import PeopleDialog

LEFT = Qt.MouseButton.LeftButton


def restored(tab):
    return tab.comparison.board.panes[tab.session.chosen_name].view.picture.pixels


def whole(tab):
    return tab.photo_view.after.view.picture.pixels[:, :]


def test_choosing_two_folders_then_restoring_new_photos(
    open_tab, qtbot, settle, answer_dialogs, press, click_at, folders, tmp_path
):
    truth = write_faces(tmp_path / "new", range(11, 12), degradation="tone=2.2", margin=20, marked=False)
    (tmp_path / "new" / "zz.png").write_bytes(b"junk")
    tab = open_tab(job="real")
    for words, folder in (("photos from that camera", folders[1]), ("London faces", folders[0])):
        assert words in tab.hint.text()
        answer_dialogs(folder)
        press(tab, "Choose a folder…")
    answer_dialogs(tmp_path / "new")
    press(tab, "Folder…")
    assert tab.jobs.filmstrip.count() == 5 + 16 and tab.photo.photo.name == "012-frown.png"
    face = np.s_[20 : 20 + SIZE[0], 40 : 40 + SIZE[1]]
    assert psnr(truth.images[2], whole(tab)[face], 255) > 22 and "Camera" in tab.setup.outcome.text()
    assert not tab.comparison.isVisible() and not tab.tuning.isVisible()
    assert list(tab.session.restorers) == ["auto"]
    assert all(
        label.textFormat() == Qt.TextFormat.PlainText
        for label in tab.findChildren(QLabel)
        if "<b>" in label.text()
    )
    answer_dialogs(tmp_path / "whole")
    press(tab, "Export all photos…")
    assert "Wrote 20 photos" in tab.banner.text() and "zz.png" in tab.banner.text()
    np.testing.assert_allclose(read_image(tmp_path / "whole" / "012-frown.png"), whole(tab), atol=0.51)

    press(tab, "Compare methods")
    assert tab.tuning.isVisible() and tab.comparison.board.panes["ridge"].isVisible()
    assert psnr(truth.images[2], restored(tab), 255) > 22
    found = tab.gallery.current.aligned.eyes
    wanted = found + np.array([[3, 6], [-2, 6]])
    press(tab, "Compare methods")
    press(tab, "Add or correct a face")
    click_at(tab.photo_view.before.view, *wanted[::-1])
    press(tab, "Compare methods")
    assert tab.gallery.current.aligned.eyes == pytest.approx(wanted, abs=1)
    assert psnr(truth.images[2], restored(tab), 255) < 22
    answer_dialogs(tmp_path / "crops")
    press(tab, "Export all faces…")
    np.testing.assert_allclose(read_image(tmp_path / "crops" / "012-frown.png"), restored(tab), atol=0.51)
    assert "Wrote 20 of 21" in tab.banner.text()
    for text in ("Compare methods", "Find the faces again"):
        press(tab, text)
    np.testing.assert_array_equal(tab.photo.faces, [found])

    before = whole(tab)
    answer_dialogs(tmp_path / "mine.restorer")
    press(tab, "Save the restorer…")
    tab.jobs.filmstrip.select(4)
    settle(tab)
    assert tab.hint.isVisible() and "zz.png" in tab.hint.text()
    other = open_tab(tmp_path / "mine.restorer", tmp_path / "new" / "012-frown.png")
    assert other.jobs.current == "real"
    np.testing.assert_allclose(whole(other), before, atol=0.01)
    press(other, "Compare methods")
    assert not other.comparison.board.panes["ridge"].isVisible() and not other.tuning.isVisible()


def test_marking_what_is_missing_in_the_landmarks_tab_refits(open_tab, qtbot, settle, folders, tmp_path):
    clean, bad = folders
    extra = write_faces(tmp_path / "extra", range(11, 12), marked=False)
    write_image(clean / "012-neutral.png", np.full(SIZE, 90, np.uint8))
    tab = open_tab(clean, bad, job="real")
    box, window = tab.setup.folders["clean"], tab.window()
    assert box.status.text() == "28 faces of 7 people; 1 photo still to mark."
    qtbot.mouseClick(box.mark, LEFT)
    settle(window.current_tab)
    assert window.current_tab.session.image == "012-neutral.png"
    write_annotations(clean, extra.scheme, [Annotation(extra.points[0], "012-neutral.png")])
    tab.workspace.landmarks_changed.emit(clean)
    assert not tab.busy
    window.open_in("Restore")
    settle(tab)
    assert box.status.text() == "29 faces of 8 people." and len(tab.session.study.clean) == 29
    tab.job_bar.setCurrentIndex(2)
    qtbot.mouseClick(tab.setup.folders["experiment"].adopt, LEFT)
    assert tab.session.setup.folders == {"experiment": clean}


def test_a_person_in_both_folders_is_named_and_can_be_corrected(open_tab, qtbot, settle, folders, tmp_path):
    write_faces(tmp_path / "overlap", range(6, 10), degradation="threshold")
    tab = open_tab(folders[0], tmp_path / "overlap", job="real")
    assert "both have 007" in tab.hint.text() and tab.hint.isVisible()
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
    assert not tab.hint.isVisible() and tab.session.study.degraded.subjects[:4] == ("<b>ann",) * 4


def test_unusable_folders_and_restorers_say_what_to_do(open_tab, settle, tmp_path):
    write_faces(tmp_path / "few", range(2))
    write_faces(tmp_path / "unmarked", range(1), marked=False)
    (tmp_path / "cut.restorer").write_bytes(b"PK\3\4")
    tab = open_tab(tmp_path / "few", job="experiment")
    assert "at least 7 people" in tab.hint.text()
    tab.window().open_paths([tmp_path / "unmarked"])
    settle(tab)
    assert "Landmarks tab" in tab.hint.text() and tab.setup.folders["experiment"].mark.isVisible()
    tab.window().open_paths([tmp_path / "cut.restorer"])
    settle(tab)
    assert "damaged" in tab.banner.text()


def test_all_that_stands_in_the_way_is_shown_at_once_with_the_london_faces_on_offer(open_tab, tmp_path):
    write_faces(tmp_path / "few", range(2))
    (tmp_path / "walls").mkdir()
    write_image(tmp_path / "walls" / "a.png", np.full((60, 60), 90, np.uint8))
    tab = open_tab(tmp_path / "few", tmp_path / "walls", job="real")
    assert f"{tmp_path / 'few'} must show at least 3" in tab.hint.text()
    assert f"No face was found in {tmp_path / 'walls'}" in tab.hint.text()
    assert [role for role, box in tab.setup.folders.items() if box.london.isVisible()] == ["clean"]
