import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QPointingDevice, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from bayeslens.engine import Annotation, read_folder
from bayeslens.engine.landmarks.annotation import PointState, Status
from bayeslens.engine.landmarks.geometry import as_complex
from bayeslens.engine.landmarks.scheme import built_in_scheme
from bayeslens.engine.landmarks.store.folder import write_annotations
from bayeslens.gui.landmarks.canvas.overlay import handles
from bayeslens.gui.widgets.picture import from_qimage

pytestmark = pytest.mark.usefixtures("missed")

CLICK = 0.3  # A screen pixel, in these images' pixels.


@pytest.fixture
def done(start, finish):
    finish([0])
    return start()


def test_clicks_place_every_point_in_turn(start, drawn):
    user = start()
    user.tab.commands["help"].trigger()
    assert user.tab.side.guide.name.text() == "right pupil"
    user.click(*drawn.points[0, :5])
    assert user.session.status("0.png") == Status.PARTIAL
    user.click(*drawn.points[0, 5:])
    assert_allclose(user.on_disk()[0].points, drawn.points[0], atol=CLICK)
    assert "1 done, 11 untouched" in user.tab.progress.text()
    assert user.tab.filmstrip.badge(0).text == "done"


@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_two_clicks_suggest_the_rest_and_one_key_accepts(start, drawn, folder, order):
    user = start()
    user.click(*drawn.points[0, order])
    assert user.session.status("0.png") == Status.SUGGESTED
    assert np.linalg.norm(user.face.points - drawn.points[0], axis=1).mean() < 5
    assert read_folder(folder).annotations[0].located.sum() == 2
    user.go("Return")
    assert read_folder(folder).annotations[0].finished
    assert user.tab.learner.face_count == 1
    user.go("Return")
    assert user.session.image == "1.png"


def test_a_scheme_without_pupils_also_starts_from_two_clicks(start, drawn):
    user = start()
    user.tab.browser.set_scheme(built_in_scheme(68))
    user.settle()
    assert "centre of the eye" in user.tab.prompt.text()
    user.click(*drawn.points[0, :2])
    assert (user.face.states == PointState.SUGGESTED).all()
    assert_allclose(built_in_scheme(68).eye_centres(user.face.points), drawn.points[0, :2], atol=CLICK)


def test_a_dragged_suggestion_pulls_its_neighbours_in_one_step_of_undo(start, drawn):
    user = start()
    user.click(*drawn.points[0, :2])
    before = user.face
    user.drag(before.points[17], before.points[17] + (0, -5))
    assert user.face.states[17] == PointState.PLACED and user.face.states[18] == PointState.SUGGESTED
    assert user.face.points[18, 1] < before.points[18, 1] - 1
    user.press("Ctrl+Z")
    assert user.on_disk()[0].same_as(before)


def test_once_it_has_learned_it_finds_the_whole_face(start, finish, drawn, folder):
    finish(range(8))
    user = start()
    user.go("U")
    assert (user.session.image, user.session.status("8.png")) == ("8.png", Status.SUGGESTED)
    assert np.linalg.norm(user.face.points - drawn.points[8], axis=1).mean() < 2
    assert len(read_folder(folder).annotations) == user.tab.learner.face_count == 8
    user.go("Return")
    assert len(read_folder(folder).annotations) == user.tab.learner.face_count == 9


def test_a_face_can_be_marked_from_the_keyboard_alone(start):
    user = start()
    user.press("Shift+Left", "Shift+Left", "Shift+Up", "Up", "Space", *["Shift+Right"] * 4, "Space")
    assert_allclose(user.face.points[:2], [(25.5, 53.5), (65.5, 53.5)])
    suggested, points = user.face.points, []
    for keys in (("Right", "Ctrl+Down", "Space"), ("M",), ("H", "Return")):
        points.append(user.editor.current)
        user.press(*keys)
    (face,) = user.on_disk()
    assert_allclose((face.points - suggested)[points[0]], (1, 0.1))
    assert face.finished
    assert face.states[points].tolist() == [PointState.PLACED, PointState.MISSING, PointState.HIDDEN]


def test_a_run_of_nudges_is_undone_at_once(done, drawn):
    done.click(drawn.points[0, 19])
    done.press("Right", "Right", "Ctrl+Up")
    assert_allclose(done.on_disk()[0].points[19] - drawn.points[0, 19], (2, -0.1), atol=1e-5)
    done.press("Ctrl+Z")
    assert_array_equal(done.on_disk()[0].points, drawn.points[0])


def test_a_drag_outlasts_the_training_that_ends_during_it(done, drawn):
    QTest.mousePress(done.view, Qt.MouseButton.LeftButton, pos=done.place(drawn.points[0, 19]))
    QTest.mouseMove(done.view, done.place((30, 100)))
    done.tab.learner.train()
    done.settle()
    QTest.mouseMove(done.view, done.place((20, 110)))
    QTest.mouseRelease(done.view, Qt.MouseButton.LeftButton, pos=done.place((20, 110)))
    assert_allclose(done.on_disk()[0].points[19], (20, 110), atol=2 * CLICK)


def test_a_stray_click_leaves_a_finished_face_alone(done, drawn):
    done.click(drawn.points[0, 19], (5, 5), (80, 8))
    assert_array_equal(done.on_disk()[0].points, drawn.points[0])


@pytest.mark.parametrize("selected", [[], [17], [2, 3, 17, 18]])
def test_a_stray_click_neither_moves_nor_accepts_a_suggestion(start, drawn, selected):
    user = start()
    user.click(*drawn.points[0, :2])
    before = user.face
    user.editor.select(selected)
    between = (before.points[2] + before.points[17]) / 2
    user.drag(between, between + 0.8)  # The hand slips by three screen pixels.
    user.click((5, 5), (-20, 60), before.points[2], before.points[2], (80, 8))
    assert user.on_disk()[0].same_as(before)


def test_a_boxed_group_is_moved_scaled_and_turned(done, drawn):
    mouth, start = [2, 3, 17, 18], drawn.points[0]
    done.drag(start[mouth].min(axis=0) - 4, start[mouth].max(axis=0) + 4)
    assert done.editor.selection == mouth
    done.drag(start[2], start[2] + (3, 4))
    assert_allclose(done.face.points[mouth] - start[mouth], [(3, 4)] * 4, atol=CLICK)
    for handle, factor in ((2, 1.5), (4, np.exp(0.5j))):
        before, projection = as_complex(done.face.points[mouth]), done.tab.canvas.projection()
        grip = projection.to_image(handles(done.editor, projection)[handle])
        end = before.mean() + (as_complex(grip) - before.mean()) * factor
        done.drag(grip, (end.real, end.imag))
        assert_allclose(
            as_complex(done.face.points[mouth]) - before.mean(), (before - before.mean()) * factor, atol=0.8
        )
    assert_array_equal(np.delete(done.on_disk()[0].points, mouth, 0), np.delete(start, mouth, 0))


def test_a_point_far_outside_the_image_can_be_picked_up(start, folder, drawn):
    write_annotations(
        folder, built_in_scheme(), [Annotation(drawn.points[0], "0.png").with_points(19, (46, 9000))]
    )
    user = start()
    projection = user.tab.canvas.projection()
    user.drag(projection.to_image(projection.in_reach(user.face.points))[19], (46, 110))
    assert_allclose(user.on_disk()[0].points[19], (46, 110), atol=2 * CLICK)


def test_copied_points_are_suggestions_until_accepted(done, drawn, folder):
    done.go("D", "C")
    done.press("Shift+Right")
    assert len(read_folder(folder).annotations) == 1
    done.press("Return")
    assert_allclose(read_folder(folder).annotations[1].points, drawn.points[0] + (10, 0), atol=1e-5)


def test_an_image_may_hold_several_faces(done, drawn):
    done.press("N")
    done.click((10, 8), (22, 8))
    assert [face.finished for face in done.on_disk()] == [True, False]
    assert done.tab.prompt.text().startswith("Face 2 of 2")
    done.click(drawn.points[0, 19])
    done.press("Shift+Del")
    assert [face.finished for face in done.on_disk()] == [False]
    done.press("Ctrl+Z")
    assert len(done.on_disk()) == 2


def test_undo_goes_back_to_the_image_it_concerns(start, drawn):
    user = start()
    user.click(drawn.points[0, 0])
    user.go("D")
    user.click(drawn.points[1, 0])
    user.go("D", "Ctrl+Z", "Ctrl+Z")
    assert (user.session.image, user.on_disk()) == ("0.png", ())
    user.go("Ctrl+Y", "Ctrl+Y")
    assert user.session.image == "1.png" and user.on_disk()[0].located.sum() == 1


def test_the_wheel_zooms_about_the_cursor_and_clicks_stay_exact(start):
    user = start()
    place, scale = QPointF(user.place((30, 50))), user.tab.canvas.projection().scale
    arguments = (Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase, False)
    turn = QPoint(), QPoint(0, 600)
    source = Qt.MouseEventSource.MouseEventNotSynthesized, QPointingDevice.primaryPointingDevice()
    QApplication.sendEvent(
        user.view, QWheelEvent(place, user.view.mapToGlobal(place), *turn, *arguments, *source)
    )
    assert user.tab.canvas.projection().scale > 2 * scale
    assert (user.place((30, 50)) - place.toPoint()).manhattanLength() < 6
    user.drag((30, 50), (35, 52), Qt.MouseButton.RightButton)
    user.click((31.25, 49.5))
    assert_allclose(user.on_disk()[0].points[0], (31.25, 49.5), atol=0.1)


def test_brightness_changes_the_view_and_not_the_file(start, folder):
    user, before = start(), (folder / "0.png").read_bytes()
    plain = from_qimage(user.view.grab().toImage()).mean()
    user.press("B", "B", "B")
    assert from_qimage(user.view.grab().toImage()).mean() > plain + 3
    user.press("Shift+R")
    assert from_qimage(user.view.grab().toImage()).mean() == plain
    assert (folder / "0.png").read_bytes() == before


def test_a_click_on_a_turned_photo_is_stored_upright(start, tmp_path):
    stored = np.zeros((40, 60), np.uint8)
    stored[7, 12] = 255
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        Image.fromarray(stored).save(tmp_path / f"{orientation}.png", exif=exif)
    user = start(tmp_path)
    user.press("L")
    for _ in range(8):
        shown = from_qimage(user.view.grab().toImage()).min(axis=2)
        dot = np.argwhere(shown == 255)[:, ::-1].mean(axis=0) / user.view.devicePixelRatio() + 0.5
        user.click(user.tab.canvas.projection().to_image(dot))
        with Image.open(tmp_path / user.session.image) as image:
            expected = np.argwhere(np.asarray(ImageOps.exif_transpose(image)))[0, ::-1]
        assert_allclose(user.on_disk()[0].points[0], expected, atol=0.2)
        user.go("D")
