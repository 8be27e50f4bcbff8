import os
import random

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from bayeslens.engine.landmarks.annotation import Status, same_faces
from bayeslens.engine.landmarks.scheme import built_in_scheme
from bayeslens.engine.landmarks.store.folder import LandmarkFolder, accepted

KEYS = [
    *"ADUJSWFHMCGNOVXQEZTLBK0+-.,",
    *(
        "Return",
        "Return",
        "Space",
        "Space",
        "Esc",
        "Del",
        "Shift+Del",
        "Left",
        "Shift+Down",
        "Ctrl+Up",
        "Ctrl+A",
    ),
    *("Ctrl+Z", "Ctrl+Z", "Ctrl+Y", "R", "Shift+G", "Shift+Return"),
]


def test_whatever_is_done_the_disk_agrees_with_the_window(start, finish, folder, qtbot):
    """Presses, moves and releases come apart, so keys also arrive in mid-drag. BAYESLENS_ACTIONS sets how many."""
    finish(range(5))
    user, chance, held = start(), random.Random(1), None
    for _ in range(int(os.environ.get("BAYESLENS_ACTIONS", 300))):
        near = user.face.points[user.face.located]
        place = (
            user.place(chance.choice(near))
            if len(near) and chance.random() < 0.6
            else QPoint(chance.randrange(900), chance.randrange(480))
        )
        kind = chance.random()
        if kind < 0.5:
            user.press(chance.choice(KEYS))
        elif kind < 0.65:
            QTest.mouseMove(user.view, place)
        elif kind < 0.99 and held:
            QTest.mouseRelease(user.view, held, pos=place)
            held = None
        elif kind < 0.99:
            held = Qt.MouseButton.RightButton if kind > 0.97 else Qt.MouseButton.LeftButton
            QTest.mousePress(user.view, held, pos=place)
        elif kind < 0.995:
            user.press("F5")
        else:
            user.tab.browser.set_scheme(built_in_scheme(chance.choice([5, 22, 22, 68])))
        qtbot.wait(1)
    if held:
        QTest.mouseRelease(user.view, held)
    user.settle()
    disk = LandmarkFolder(folder)
    known = {image: user.session.faces_of(image) for image in disk.images}
    for image in disk.images:
        assert same_faces(accepted(known[image]), accepted(disk.faces(image)))
        assert (user.session.status(image) == Status.NO_FACE) == (disk.marks(image).status == Status.NO_FACE)
    assert sum(user.session.counts.values()) == 12
