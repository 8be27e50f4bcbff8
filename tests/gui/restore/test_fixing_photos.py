"""The first job: photos are opened, looked at, corrected and exported, with nothing set up."""

import numpy as np
import pytest
from face_folders import two_astronauts
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QAbstractButton

from bayeslens.engine import psnr, read_image, write_image
from bayeslens.engine.cli.main import main
from bayeslens.engine.faces.whole.api import restore_photo
from bayeslens.gui.widgets.picture import from_qimage

LEFT = Qt.MouseButton.LeftButton
SHARP, SPOILED, EYES = two_astronauts()
FIRST, SECOND = np.s_[60:150, 60:130], np.s_[60:150, 250:320]


@pytest.fixture
def photos(tmp_path):
    (tmp_path / "photos" / "walls").mkdir(parents=True)
    write_image(tmp_path / "photos" / "<b>two.png", SPOILED)
    write_image(tmp_path / "photos" / "walls" / "blank.png", np.full((90, 120), 90, np.uint8))
    (tmp_path / "photos" / "walls" / "junk.png").write_text("no image")
    return tmp_path / "photos"


def after(tab):
    return tab.photo_view.after.view.picture.pixels[:, :]


def buttons(tab):
    return {each.text() for each in tab.findChildren(QAbstractButton) if each.isVisible()}


def test_the_tab_opens_on_one_invitation_and_a_dropped_folder_is_restored(open_tab, settle, photos):
    tab = open_tab()
    assert tab.jobs.current == "photos" and buttons(tab) == {"Open photos…", "Open a folder…"}
    assert tab.session.study is None
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(photos)])
    tab.window().dropEvent(
        QDropEvent(QPointF(), Qt.DropAction.CopyAction, dropped, LEFT, Qt.KeyboardModifier.NoModifier)
    )
    settle(tab)
    assert tab.remark.text() == "Restored 2 faces." and tab.jobs.filmstrip.count() == 3
    np.testing.assert_allclose(after(tab), restore_photo(SPOILED), atol=0.01)
    assert psnr(SHARP[FIRST], after(tab)[FIRST], 255) > psnr(SHARP[FIRST], SPOILED[FIRST]) + 1
    assert tab.window().width() == 1280 and tab.photo_view.after.width() > 450 and tab.caveat.isVisible()


def test_the_strength_and_the_wipe_act_at_once(open_tab, qtbot, photos):
    tab = open_tab(photos)
    full, slider = after(tab), tab.panel.strength.slider
    slider.setValue(25)
    assert not tab.busy
    np.testing.assert_allclose(after(tab), 0.75 * SPOILED + 0.25 * full, atol=0.01)
    slider.setValue(100)

    qtbot.keyClick(tab, Qt.Key.Key_W)
    view, divider = tab.photo_view.both.view, tab.photo_view.wipe.divider
    assert view.isVisible() and not tab.photo_view.after.isVisible()

    def shows_result():
        """For each face, whether the strength changes its cheek on the screen."""
        screens = []
        for strength in (0, 100):
            slider.setValue(strength)
            screens.append(from_qimage(view.viewport().grab().toImage()))
        cheeks = [view.mapFromScene(view.box.mapViewToScene(QPointF(x, 103))) for x in (72, 262)]
        changed = screens[0] != screens[1]
        return [changed[at.y() - 12 : at.y() + 12, at.x() - 12 : at.x() + 12].any() for at in cheeks]

    assert shows_result() == [False, True]
    start = view.mapFromScene(view.box.mapViewToScene(QPointF(divider.value(), 40)))
    qtbot.mouseMove(view.viewport(), start)
    qtbot.mousePress(view.viewport(), LEFT, pos=start)
    for x in (150, 80, 20):
        qtbot.wait(20)
        qtbot.mouseMove(view.viewport(), end := view.mapFromScene(view.box.mapViewToScene(QPointF(x, 40))))
    qtbot.mouseRelease(view.viewport(), LEFT, pos=end)
    assert shows_result() == [True, True]


def test_a_face_is_seen_close_up_and_the_next_photo_whole_again(open_tab, qtbot, settle, click_at, photos):
    tab = open_tab(photos)
    view = tab.photo_view.after.view
    click_at(view, EYES[1].mean(axis=0))
    seen = view.box.viewRect()
    assert seen.contains(QPointF(*EYES[1, 0])) and not seen.contains(QPointF(*EYES[0, 1]))
    assert tab.panel.faces.currentRow() == tab.photo.selected
    qtbot.keyClick(tab, Qt.Key.Key_0)
    assert view.box.viewRect().width() >= SPOILED.shape[1] - 1 and tab.photo.selected is None


def test_a_photo_with_no_face_is_left_alone_until_two_eyes_are_clicked(
    open_tab, qtbot, settle, click_at, press, photos
):
    tab = open_tab(photos)
    qtbot.keyClick(tab, Qt.Key.Key_Right)
    settle(tab)
    assert "No face was found" in tab.remark.text() and (after(tab) == 90).all()
    view, wanted = tab.photo_view.before.view, np.array([[40, 35], [70, 37]])
    click_at(view, (5, 5))
    qtbot.keyClick(tab, Qt.Key.Key_Escape)
    click_at(view, wanted[1])
    assert "other eye" in tab.remark.text()
    click_at(view, wanted[0])
    settle(tab)
    assert tab.remark.text() == "Restored 1 face."
    tab.window().close()

    again = open_tab(photos / "walls" / "blank.png")
    assert again.photo.faces[0] == pytest.approx(wanted, abs=1)
    press(again, "Find the faces again")
    assert open_tab(photos / "walls").photo.faces == []


def test_a_dismissed_face_stays_as_it_is_in_the_window_and_for_the_command(
    open_tab, click_at, press, photos, tmp_path
):
    tab = open_tab(photos)
    click_at(tab.photo_view.before.view, EYES[1].mean(axis=0))
    press(tab, "Leave this face alone")
    assert tab.remark.text() == "Restored 1 face."
    assert (after(tab)[SECOND] == SPOILED[SECOND]).all() and (after(tab)[FIRST] != SPOILED[FIRST]).any()
    assert main(["restore", str(photos / "<b>two.png"), "-o", str(tmp_path / "out.png")]) == 0
    np.testing.assert_allclose(read_image(tmp_path / "out.png"), after(tab), atol=0.51)


def test_exporting_one_photo_all_of_them_and_the_faces(
    open_tab, qtbot, settle, press, answer_dialogs, photos, tmp_path
):
    tab = open_tab(photos)
    tab.panel.enlarge.setCurrentText("2 times")
    assert not tab.commands.export_this.isEnabled()
    tab.panel.strength.slider.setValue(60)
    settle(tab)
    shown = after(tab)
    assert shown.shape == (400, 760, 3)
    answer_dialogs(tmp_path / "one.png")
    press(tab, "Export this photo…")
    answer_dialogs(tmp_path / "all")
    press(tab, "Export all photos…")
    for path in ("one.png", "all/<b>two.png"):
        np.testing.assert_allclose(
            read_image(tmp_path / path), shown, atol=1
        )  # The darkest parts are dithered.
    assert read_image(tmp_path / "all/walls/blank.png").shape == (180, 240)
    assert all(
        words in tab.banner.text() for words in ("Wrote 2 photos", "found in walls/blank.png", "junk.png")
    )

    tab.panel.crops.setCurrentText("Only the faces")
    answer_dialogs(tmp_path / "faces")
    press(tab, "Export these faces…")
    assert sorted(path.name for path in (tmp_path / "faces").iterdir()) == [
        "<b>two-face1.png",
        "<b>two-face2.png",
    ]


def test_the_rest_is_denoised_only_when_asked_and_that_is_remembered(open_tab, qtbot, settle, photos):
    tab, between = open_tab(photos), np.s_[:, :4]
    assert (after(tab)[between] == SPOILED[between]).all()
    tab.panel.denoise_rest.click()
    settle(tab)
    assert after(tab)[between].std(axis=1).mean() < 0.7 * SPOILED[between].std(axis=1).mean()
    tab.window().close()
    assert open_tab(photos).panel.denoise_rest.isChecked()


def test_an_unreadable_photo_and_a_cancel_say_what_happened(open_tab, qtbot, settle, photos):
    tab = open_tab(photos)
    tab.jobs.filmstrip.select(2)
    settle(tab)
    assert tab.hint.isVisible() and "junk.png" in tab.hint.text() and not tab.commands.export_this.isEnabled()
    tab.jobs.filmstrip.select(0)
    tab.cancel_jobs()
    assert "F5" in tab.photo_view.after.view.notice
    qtbot.keyClick(tab, Qt.Key.Key_F5)
    settle(tab)
    assert tab.remark.text() == "Restored 2 faces."
