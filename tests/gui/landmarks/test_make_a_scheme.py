import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from bayeslens.engine import Annotation, read_folder, write_landmarks
from bayeslens.engine.landmarks.annotation import PointState
from bayeslens.gui.landmarks.schemes.dialog import SchemeDialog

pytestmark = pytest.mark.usefixtures("missed")

LEFT, PLAIN, CONTROL = (
    Qt.MouseButton.LeftButton,
    Qt.KeyboardModifier.NoModifier,
    Qt.KeyboardModifier.ControlModifier,
)


def open_dialog(user):
    user.tab.commands["scheme"].trigger()
    return user.tab.findChild(SchemeDialog)


def apply(dialog, button, *rows):
    for at, row in enumerate(rows):
        centre = dialog.table.visualItemRect(dialog.table.item(row, 1)).center()
        QTest.mouseClick(dialog.table.viewport(), LEFT, CONTROL if at else PLAIN, centre)
    QTest.mouseClick(dialog.buttons[button], LEFT)


def test_a_scheme_drawn_from_nothing_suggests_at_once(start, folder):
    user = start()
    dialog = open_dialog(user)
    apply(dialog, "Remove all")
    for row, (name, position) in enumerate({"nose": (0, 0.5), "one": (-0.5, 0), "two": (0.5, 0)}.items()):
        place = QPoint(*dialog.diagram.place_of(np.array(position)).astype(int).tolist())
        QTest.mouseDClick(dialog.diagram, LEFT, PLAIN, place)
        dialog.table.item(row, 0).setText(name)
    apply(dialog, "Eye on image's left", 1)
    dialog.accept()
    assert "two eyes" in dialog.message.text()
    apply(dialog, "Eye on image's right", 2)
    apply(dialog, "Mirror pair", 1, 2)
    apply(dialog, "Link or unlink", 1, 0, 2)
    dialog.accept()
    user.settle()
    scheme = read_folder(folder).scheme
    assert (scheme.names, scheme.links) == (("nose", "one", "two"), ((1, 0), (0, 2)))
    assert (scheme.eyes, scheme.mirror) == (((1,), (2,)), ((1, 2),))
    user.click((26, 48), (66, 48))
    assert_allclose(user.face.points[0], (46, 68), atol=4)


def test_renaming_moving_and_adding_points_keeps_the_work(start, finish, drawn):
    finish([0])
    user = start()
    dialog = open_dialog(user)
    dialog.table.item(2, 0).setText("corner")
    apply(dialog, "Move up", 2)
    apply(dialog, "Add a point")
    dialog.table.item(22, 0).setText("right mouth corner")
    dialog.accept()
    user.settle()
    assert_array_equal(user.face.points[:22], drawn.points[0, [0, 2, 1, *range(3, 22)]])
    assert user.face.states[22] == PointState.UNSET
    assert user.editor.scheme.eyes == ((0,), (2,))


def test_an_unknown_scheme_keeps_its_points_when_its_eyes_are_named(start, folder, drawn):
    write_landmarks(folder, [Annotation(drawn.points[at, :7], f"{at}.png") for at in range(3)], "pts")
    user = start()
    assert user.tab.helper.text() == "Learned from 3 faces"
    dialog = open_dialog(user)
    apply(dialog, "Eye on image's left", 0)
    apply(dialog, "Eye on image's right", 1)
    apply(dialog, "Move up", 6)
    dialog.accept()
    user.settle()
    assert user.tab.learner.face_count == 3
    for face in (user.face, read_folder(folder).annotations[0]):
        assert_allclose(face.points, drawn.points[0, [0, 1, 2, 3, 4, 6, 5]], atol=1e-5)
