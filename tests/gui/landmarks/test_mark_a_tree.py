import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from bayeslens.engine import Annotation, read_folder, write_landmarks
from bayeslens.engine.landmarks.annotation import Status
from bayeslens.gui.landmarks import transfer

pytestmark = pytest.mark.usefixtures("missed")


@pytest.fixture
def tree(folder):
    """ann/0.png to ann/3.png, bob/4.png to bob/7.png, and cyd/8.png to cyd/11.png."""
    for at in range(12):
        person = folder / ("ann", "bob", "cyd")[at // 4]
        person.mkdir(exist_ok=True)
        (folder / f"{at}.png").rename(person / f"{at}.png")
    return folder


def test_the_keys_stay_within_the_filter(start, tree, drawn):
    user = start()
    strip = user.tab.filmstrip
    strip.filter.subfolders.setCurrentText("bob")
    user.go("A", "D")
    assert user.session.image == "bob/5.png"
    user.click(*drawn.points[5, :2])
    user.go("Return", "U", "U", "U")
    assert user.session.image == "bob/4.png"
    assert [face.image for face in read_folder(tree / "bob").annotations] == ["5.png"]
    strip.filter.states.setCurrentText("Done")
    assert user.session.image == "bob/5.png" and strip.shown_rows == [5]


def test_typing_in_the_filter_marks_nothing(start, tree, drawn):
    user = start()
    user.click(*drawn.points[0, :2])
    user.press("Ctrl+F")
    search = user.window.focusWidget()
    QTest.keyClicks(search, "an 0")
    QTest.keyClick(search, Qt.Key.Key_Return)
    assert user.tab.filmstrip.shown_rows == [0] and user.session.status("ann/0.png") == Status.SUGGESTED
    assert user.tab.canvas.hasFocus()


def test_a_label_file_opens_its_image_in_the_folder_beside_it(start, folder, drawn):
    images = folder.rename(folder.with_name("images"))
    write_landmarks(images.with_name("labels") / "7.pts", [Annotation(drawn.points[7])])
    user = start(images.with_name("labels") / "7.pts")
    assert user.session.image == "images/7.png" and user.face.finished


def test_marking_goes_on_when_the_folder_is_renamed(start, folder, drawn):
    user = start()
    renamed = folder.rename(folder.with_name("renamed"))
    user.click(drawn.points[0, 0])
    user.go("D", "D", "D")
    user.click(drawn.points[3, 0])
    assert [face.image for face in read_folder(renamed).annotations] == [
        "0.png",
        "3.png",
    ] and not folder.exists()


def test_an_image_that_was_read_ahead_is_not_shown_under_anothers_name(start, folder, drawn, qtbot):
    user = start()
    qtbot.wait(200)
    (folder / "5.png").replace(folder / "1.png")
    user.go("D")
    assert_allclose(user.editor.pixels, drawn.images[5], atol=1)


def test_kept_points_can_be_given_to_an_image_that_was_edited_and_renamed(
    start, finish, folder, drawn, monkeypatch
):
    finish([3])
    (folder / "3.png").unlink()
    Image.fromarray(drawn.images[3].astype(np.uint8) // 2).save(folder / "dark.png")
    user = start(folder / "dark.png")
    assert "3.png" in user.tab.banner.text()
    monkeypatch.setattr(transfer, "choose", lambda parent, question, titles: titles[0])
    user.tab.commands["kept"].trigger()
    found = read_folder(folder)
    assert [face.image for face in found.annotations] == ["dark.png"] and not found.notes


def test_a_stack_and_an_image_with_gaps_can_be_marked(start, tmp_path, drawn):
    tifffile.imwrite(
        tmp_path / "a.tif", drawn.images[:5].astype(np.uint16), imagej=True, metadata={"axes": "ZYX"}
    )
    gaps = drawn.images[0].copy()
    gaps[:9] = np.nan
    tifffile.imwrite(tmp_path / "b.tif", gaps)
    user = start(tmp_path)
    assert "a stack of 5 planes" in user.tab.banner.text()
    assert_allclose(user.editor.pixels, drawn.images[2], atol=1)
    for at in (2, 0):
        user.click(*drawn.points[at, :2])
        user.go("Return", "D")
    assert [face.located.all() for face in read_folder(tmp_path).annotations] == [True, True]
    assert user.tab.learner.face_count == 2 and not user.tab.banner.text()
