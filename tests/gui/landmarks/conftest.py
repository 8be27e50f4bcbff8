import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest

from bayeslens.engine import Annotation, draw_faces, write_image
from bayeslens.engine.landmarks.learning import model
from bayeslens.engine.landmarks.scheme import built_in_scheme
from bayeslens.engine.landmarks.store.folder import LandmarkFolder, write_annotations
from bayeslens.gui.landmarks import transfer

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


@pytest.fixture(autouse=True)
def answers(monkeypatch):
    """The questions that were asked, in `.asked`; all get the answer `.yes`."""

    class Answers:
        def __init__(self):
            self.asked, self.yes = [], True

        def __call__(self, parent, text, *buttons):
            self.asked.append(text)
            return self.yes

    monkeypatch.setattr(transfer, "confirm", Answers())
    return transfer.confirm


@pytest.fixture
def missed(monkeypatch):
    """The shipped detector finds nothing, so the user begins each face with clicks."""
    monkeypatch.setattr(model, "detect_faces", lambda image: [])


@pytest.fixture(scope="session")
def drawn():
    return draw_faces(12).take(np.arange(0, 48, 4))


@pytest.fixture
def folder(tmp_path, drawn):
    """Twelve drawn faces, 0.png to 11.png, with no points."""
    path = tmp_path / "faces"
    path.mkdir()
    for at, image in enumerate(drawn.images):
        write_image(path / f"{at}.png", image.astype(np.uint8))
    return path


@pytest.fixture
def finish(folder, drawn):
    """finish(rows) stores the true points of those faces."""
    return lambda rows: write_annotations(
        folder, built_in_scheme(), [Annotation(drawn.points[at], f"{at}.png") for at in rows]
    )


class User:
    """Works the tab with mouse and keys. Positions are in the image."""

    def __init__(self, window, settle):
        self.window, self.tab, self.settle = window, window.current_tab, lambda: settle(window.current_tab)
        self.editor, self.session, self.view = self.tab.editor, self.tab.session, self.tab.canvas.viewport()
        self.settle()

    @property
    def face(self):
        return self.editor.face

    def on_disk(self):
        return LandmarkFolder(self.session.folder.path).faces(self.session.image)

    def place(self, position):
        return QPoint(
            *self.tab.canvas.projection().to_screen(np.asarray(position)).round().astype(int).tolist()
        )

    def click(self, *positions, modifier=PLAIN):
        for position in positions:
            QTest.mouseClick(self.view, LEFT, modifier, self.place(position))

    def drag(self, start, end, button=LEFT):
        start, end = self.place(start), self.place(end)
        QTest.mousePress(self.view, button, PLAIN, start)
        for point in ((start + end) / 2, end):
            QTest.mouseMove(self.view, point)
        QTest.mouseRelease(self.view, button, PLAIN, end)

    def press(self, *keys):
        for key in keys:
            QTest.keySequence(self.tab.canvas, QKeySequence(key))

    def go(self, *keys):
        for key in keys:
            self.press(key)
            self.settle()


@pytest.fixture
def start(open_window, settle, folder):
    """start() opens the folder in a new window, and gives its User."""
    return lambda *paths: User(open_window("Landmarks", *(paths or [folder])), settle)
