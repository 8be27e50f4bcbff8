"""A folder in which nothing is marked, and photos of groups."""

import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from bayeslens.engine import Annotation, read_folder, write_image
from bayeslens.engine.landmarks.annotation import PointState, Status
from bayeslens.engine.landmarks.scheme import built_in_scheme
from bayeslens.engine.landmarks.store.folder import LandmarkFolder, write_annotations


@pytest.fixture
def group(folder, drawn):
    """0.png has three faces side by side. Gives their points."""
    write_image(folder / "0.png", np.hstack(drawn.images[:3]).astype(np.uint8))
    return drawn.points[:3] + np.array([0, 92, 184])[:, None, None] * (1, 0)


def error(face, points):
    return np.linalg.norm(face.points - points, axis=1).mean()


def test_faces_are_suggested_unasked_and_looking_changes_nothing(start, folder, drawn, qtbot):
    user = start()
    assert error(user.face, drawn.points[0]) < 4 and user.session.status("0.png") == Status.SUGGESTED
    qtbot.waitUntil(lambda: len(user.tab.browser.upcoming) == 2 and not user.tab.busy)
    user.press("D")  # Nothing is waited for.
    assert error(user.face, drawn.points[1]) < 4
    user.click((3, 3))
    user.go("V", "Z", "A")
    assert all(path.suffix == ".png" for path in folder.iterdir())


def test_one_key_finishes_a_face_and_the_next_has_learned_from_it(start, folder):
    user = start()
    user.go("D")
    before = user.face.points[14]
    user.go("A")
    user.drag(user.face.points[14], user.face.points[14] + (0, -9))
    user.go("Return", "Return")
    assert [face.finished for face in read_folder(folder).annotations] == [True]
    assert user.session.image == "1.png" and user.face.points[14, 1] < before[1] - 2


def test_the_user_is_led_from_the_least_certain_point_to_the_next(start):
    user, seen = start(), []
    for _ in range(3):
        point, doubt = user.editor.least_certain
        assert user.editor.current == point and user.editor.scheme.names[point] in user.tab.prompt.text()
        seen.append((doubt, point))
        user.press("Space")
    assert seen == sorted(seen, reverse=True) and user.on_disk()[0].confirmed.sum() == 3
    user.press("S", "V")
    assert user.editor.selection == [user.editor.least_certain[0]]


def test_nothing_moves_under_a_pressed_mouse(start, finish):
    finish([1, 2])
    user = start()
    before = user.face
    QTest.mousePress(user.view, Qt.MouseButton.LeftButton, pos=user.place((3, 3)))
    user.tab.learner.reset(user.session.folder)
    user.tab.learner.changed.emit()
    user.settle()
    assert user.face.same_as(before)
    QTest.mouseRelease(user.view, Qt.MouseButton.LeftButton, pos=user.place((3, 3)))
    assert not user.face.same_as(before)


def test_a_group_is_done_when_every_face_is_accepted_or_dismissed(start, folder, group):
    user = start()
    faces = user.tab.side.faces
    assert faces.list.count() == 3 and max(map(error, user.editor.faces, group)) < 4
    user.press("F2")
    QTest.keyClicks(faces.name, "Anna <b> D")
    QTest.keyClick(faces.name, Qt.Key.Key_Return)
    user.go("Return", "Shift+Del")
    assert (user.editor.face_index, user.session.image) == (1, "0.png")
    assert "0.png" in read_folder(folder).unfinished
    user.go("Return")
    assert [faces.list.item(row).text() for row in range(2)] == ["1  Anna <b> D · done", "Face 2 · done"]
    again = start()
    assert len(again.editor.faces) == 2 and again.session.status("0.png") == Status.DONE
    assert [face.details.identity for face in read_folder(folder).annotations] == ["Anna <b> D", ""]
    again.tab.commands["recall"].trigger()
    assert error(again.face, group[1]) < 4 and again.session.status("0.png") == Status.SUGGESTED


def test_a_click_on_a_face_makes_it_the_active_one_and_moves_nothing(start, folder, group):
    user = start()
    user.click((group[2, 0] + group[2, 2]) / 2 - (8, 0))
    assert user.editor.face_index == user.tab.side.faces.list.currentRow() == 2 and not user.on_disk()
    user.go("Shift+Return")
    assert len(read_folder(folder).annotations) == 3
    user.go("Ctrl+Z")
    assert not read_folder(folder).annotations and not user.tab.banner.text()


def test_the_other_faces_of_a_photo_marked_earlier_are_offered(start, folder, group):
    write_annotations(folder, built_in_scheme(), [Annotation(group[1], "0.png")])
    user = start()
    assert [face.finished for face in user.editor.faces] == [True, False, False]
    assert_array_equal(user.editor.faces[0].points, group[1])
    assert user.editor.face_index == 1 and len(user.on_disk()) == 1
    user.tab.commands["help"].trigger()
    assert len(user.editor.faces) == 1


def test_an_image_can_be_marked_as_having_no_face(start, folder):
    user = start()
    user.go("O")
    assert not user.editor.faces and user.tab.filmstrip.badge(0).text == "no face"
    assert "0.png" not in read_folder(folder).unfinished
    user.go("Return", "A")
    assert not user.editor.faces and user.tab.commands["no_face"].isChecked()
    user.go("O", "Return", "O")
    assert user.on_disk()[0].finished and not user.tab.commands["no_face"].isChecked()


def test_the_whole_folder_is_suggested_while_the_user_works(start, folder):
    user = start()
    user.press("Shift+G", "Return")
    accepted = user.face
    user.settle()
    assert "1 done, 11 suggested" in user.tab.progress.text() and not user.tab.banner.text()
    (face,) = read_folder(folder).annotations
    assert face.same_as(accepted)
    assert (LandmarkFolder(folder).faces("11.png")[0].states == PointState.SUGGESTED).all()


def test_a_new_folder_opens_in_the_last_scheme_and_can_use_anothers_lesson(
    start, folder, drawn, tmp_path, answer_dialogs
):
    other = shutil.copytree(folder, tmp_path / "other")
    habit = drawn.points + np.eye(22)[14, :, None] * (0, -6)
    write_annotations(folder, built_in_scheme(), [Annotation(habit[at], f"{at}.png") for at in range(4, 10)])
    user = start()
    answer_dialogs(tmp_path / "mine.lesson")
    user.tab.commands["teach"].trigger()
    user.settle()
    user.tab.browser.set_scheme(built_in_scheme(68))
    user = start(other)
    assert user.face.located.sum() == 68
    user.tab.commands["borrow"].trigger()
    user.settle()
    for one in (user, start(other)):
        assert one.tab.helper.text() == "Learned from 6 faces of another folder"
        assert_allclose(one.face.points[14], habit[0, 14], atol=2.5)
    user.tab.commands["return"].trigger()
    user.settle()
    assert abs(user.face.points[14, 1] - habit[0, 14, 1]) > 2.5


def test_another_folder_can_be_opened_after_a_change_of_scheme(start, folder, tmp_path):
    other, user = shutil.copytree(folder, tmp_path / "other"), start()
    user.tab.browser.set_scheme(built_in_scheme(5))
    user.tab.browser.previewed.connect(lambda _: user.tab.side.guide.repaint())
    user.window.open_paths([other])
    user.settle()
    assert user.session.folder.path == other and user.face.located.sum() == 5
