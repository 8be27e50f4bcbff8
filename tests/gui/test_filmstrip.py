import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from bayeslens.gui.widgets.bridge import JobRunner
from bayeslens.gui.widgets.filmstrip import Filmstrip
from bayeslens.gui.widgets.filmstrip_filter import differing_part

NAMES = ["top.png", "ann/1.png", "ann/old/[2].png", "anna/1.png", "Bob/2.JPG"]


@pytest.fixture
def strip(qtbot):
    strip = Filmstrip()
    qtbot.addWidget(strip)
    strip.set_items(NAMES, lambda row: np.full((8, 8), row, np.uint8))
    strip.resize(800, 100)
    strip.show()
    yield strip
    strip.findChild(JobRunner).close()


@pytest.mark.parametrize(
    ("text", "rows"), [("bob", [4]), ("1 ANN", [1, 3]), ("[2]", [2]), ("a*/?.png", [1, 3]), ("(", [])]
)
def test_filtering_by_name(strip, text, rows):
    QTest.keyClicks(strip.filter.search, text)
    assert strip.shown_rows == rows
    QTest.keyClick(strip.filter.search, Qt.Key.Key_Escape)
    assert list(strip.shown_rows) == [0, 1, 2, 3, 4]


def test_rows_keep_their_numbers_under_a_filter(strip, qtbot):
    chosen = []
    strip.chosen.connect(chosen.append)
    strip.filter.subfolders.setCurrentText("ann")
    QTest.mouseClick(
        strip.viewport(), Qt.MouseButton.LeftButton, pos=strip.visualRect(strip.model().index(1)).center()
    )
    strip.step(1)
    strip.select(4)
    strip.step(-1)
    assert chosen == [1, 2, 4, 2]
    qtbot.waitUntil(lambda: strip.thumbnail(2) is not None)
    assert strip.thumbnail(2).pixelColor(0, 0).red() == 2


@pytest.mark.parametrize(
    ("names", "part"),
    [
        (["s_0012_front.png", "s_0011_front.png", "s_0013_front.png"], "0012"),
        (["Ann_Lee/photo.jpg", "Ann_Ho/photo.jpg"], "Lee"),
        (["a/x 1.jpg", "a/x 11.jpg"], "1"),
        (["alone.png"], "alone.png"),
    ],
)
def test_the_part_of_a_name_that_differs(names, part):
    assert names[0][differing_part(names[0], names[1:])] == part


def test_long_names_are_cut_to_what_tells_them_apart(strip):
    strip.set_items(
        [f"experiment_2024_subject_{at}_frontal_neutral_original.png" for at in (17, 18, 19)], None
    )
    assert strip.label(1, 86).endswith("_18")
