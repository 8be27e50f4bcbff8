from xml.etree import ElementTree

import pytest
from PySide6.QtCore import QPointF, QRectF, Qt

from bayeslens.engine.cli.main import main


@pytest.fixture
def open_dialog(tab, qtbot, settle):
    def open_it():
        qtbot.keyClick(tab, "E", Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier)
        dialog = tab.exports.figure.dialog
        qtbot.waitUntil(lambda: dialog.paper.page is not None and not dialog.previewer.busy, timeout=60_000)
        return dialog

    tab.viewer.show_panes(["clean", "noisy", "map", "mmse"])
    settle(tab)
    return open_it


@pytest.fixture
def save(tab, settle, answer_dialogs, tmp_path):
    def save_it(dialog):
        answer_dialogs(tmp_path / "window.svg")
        dialog.save.trigger()
        settle(tab)
        assert not dialog.isVisible()
        return ElementTree.parse(tmp_path / "window.svg")

    return save_it


def texts(svg):
    return [text.text for text in svg.iterfind(".//{*}text")]


def test_a_box_placed_by_a_click_gives_the_figure_that_the_command_writes(
    open_dialog, save, qtbot, folder, tmp_path
):
    dialog = open_dialog()
    view, before = dialog.picker.view, dialog.paper.page
    place = view.mapFromScene(view.box.mapViewToScene(QPointF(30, 60)))
    qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=place)
    box = dialog.picker.box
    assert (box.left + box.width // 2, box.top + box.height // 2) == pytest.approx((30, 60), abs=1)
    qtbot.waitUntil(lambda: dialog.paper.page != before, timeout=60_000)
    dialog.form.controls["show"].setCurrentText("Images and errors")
    dialog.form.controls["width"].setValue(120)
    window = save(dialog)

    words = [
        "compare",
        str(folder / "1 grey.png"),
        "--sigma",
        "25",
        "--method",
        "map",
        "mmse",
        "--stride",
        "8",
    ]
    flags = ["--figure-show", "both", "--figure-width", "120", "--figure-box", *map(str, box)]
    assert main([*words, "--figure", str(tmp_path / "command.svg"), *flags]) == 0
    command = ElementTree.parse(tmp_path / "command.svg")
    assert texts(window) == texts(command)
    assert "Absolute error" in texts(window)
    images = [[image.attrib for image in svg.iterfind(".//{*}image")] for svg in (window, command)]
    assert len(images[0]) == 9 and images[0] == images[1]


def test_panes_can_be_renamed_and_left_out_and_the_zoom_becomes_the_box(tab, open_dialog, save):
    tab.viewer.show_area(QRectF(20, 20, 30, 30))
    rows, columns = tab.viewer.visible_part()
    dialog = open_dialog()
    assert dialog.picker.box.region() == (
        slice(rows.start, rows.stop, 1),
        slice(columns.start, columns.stop, 1),
    )
    dialog.titles.item(3).setText("Ours <$1>")
    dialog.titles.item(2).setCheckState(Qt.CheckState.Unchecked)
    dialog.form.controls["scores"].setChecked(False)
    assert texts(save(dialog)) == ["Clean", "Noisy, σ = 25", "Ours <$1>"]


def test_differences_get_their_colour_bar(tab, open_dialog, save):
    tab.set_look("difference")
    assert {"MAP − MMSE", "Difference from MMSE"} <= set(texts(save(open_dialog())))


def test_settings_that_cannot_be_drawn_say_why_and_cannot_be_saved(open_dialog, qtbot):
    dialog = open_dialog()
    dialog.form.controls["width"].setValue(30)
    dialog.form.controls["text_size"].setValue(40)
    qtbot.waitUntil(lambda: not dialog.previewer.busy, timeout=60_000)
    assert "too narrow" in dialog.paper.message
    assert not dialog.save.isEnabled()
