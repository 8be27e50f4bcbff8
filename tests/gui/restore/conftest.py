import pytest
from face_folders import SIZE, stay_on_loopback, train_briefly, write_faces

from bayeslens.engine import draw_faces
from bayeslens.engine.faces.workflow import setup
from bayeslens.gui.restore import session


@pytest.fixture(autouse=True)
def quick_and_offline(monkeypatch):
    train_briefly(monkeypatch)
    stay_on_loopback(monkeypatch)
    monkeypatch.setattr(session, "Setup", lambda: setup.Setup(size=SIZE))
    monkeypatch.setattr(setup, "draw_faces", lambda size: draw_faces(14, size=size))


@pytest.fixture
def open_tab(open_window, settle):
    def make(*paths):
        tab = open_window("Restore", *paths).current_tab
        settle(tab)
        return tab

    return make


@pytest.fixture
def folders(tmp_path):
    """A clean folder and a degraded one, both marked."""
    write_faces(tmp_path / "clean", range(7))
    write_faces(tmp_path / "<b>bad", range(7, 11), degradation="tone=2.2", margin=10)
    return tmp_path / "clean", tmp_path / "<b>bad"
