import pytest
from example_method import dimming  # noqa: F401
from PySide6.QtCore import Qt
from skimage import data

from bayeslens.engine import write_image


@pytest.fixture
def photos():
    return {"1 grey.png": data.camera()[100:196, 200:328], "2 <b>x.png": data.astronaut()[60:124, 180:260]}


@pytest.fixture
def folder(tmp_path, photos):
    (folder := tmp_path / "photos").mkdir()
    for name, pixels in photos.items():
        write_image(folder / name, pixels)
    (folder / "3 broken.png").write_text("no image")
    return folder


@pytest.fixture
def own_tab(open_window, settle, folder):
    """The folder as it opens."""
    tab = open_window("Denoise", folder).current_tab
    settle(tab)
    return tab


@pytest.fixture
def tab(own_tab, settle):
    """The folder in the paper's comparison."""
    own_tab.controls.mode.setCurrentText("Add white noise")
    settle(tab := own_tab)
    return tab


@pytest.fixture
def press(qtbot, settle):
    def press_and_settle(tab, key, modifier=Qt.KeyboardModifier.NoModifier):
        qtbot.keyClick(tab, key, modifier)
        settle(tab)

    return press_and_settle
