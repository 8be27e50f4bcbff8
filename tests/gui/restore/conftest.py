import pytest
from face_folders import SIZE, keep_user_data_in, train_briefly, write_faces

from bayeslens.engine import draw_faces
from bayeslens.gui.restore import session, setup


@pytest.fixture(autouse=True)
def quick_and_private(monkeypatch, tmp_path_factory):
    train_briefly(monkeypatch)
    keep_user_data_in(tmp_path_factory.mktemp("user"), monkeypatch)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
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
