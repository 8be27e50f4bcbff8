import csv
import json

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt

from bayeslens.engine import denoise, read_image
from bayeslens.engine.images import quantise, to_display

CONTROL = Qt.KeyboardModifier.ControlModifier


def command(tab, words):
    (action,) = [action for action in tab.menus["File"] if words in action.iconText()]
    assert action.isEnabled()
    action.trigger()


def test_a_result_has_the_pixels_shown_and_its_settings(tab, qtbot, settle, answer_dialogs, tmp_path):
    answer_dialogs(path := tmp_path / "result.png")
    qtbot.mouseClick(tab.viewer.panes[4].export, Qt.MouseButton.LeftButton)
    settle(tab)
    picture = tab.viewer.panes[4].view.picture
    assert np.array_equal(read_image(path), to_display(picture.pixels, picture.levels))
    with Image.open(path) as stored:
        record = json.loads(stored.info["Description"])
    assert (
        record.items() >= {"version": 1, "method": "random-omp", "sigma": 25, "stride": 8, "runs": 20}.items()
    )
    assert str(tmp_path) not in json.dumps(record)


def test_the_scores_are_those_in_the_captions(tab, settle, answer_dialogs, tmp_path):
    answer_dialogs(path := tmp_path / "scores.csv")
    command(tab, "scores")
    settle(tab)
    rows = list(csv.DictReader(path.read_text().splitlines()))
    assert [row["method"] for row in rows] == ["noisy", "map", "mmse", "random-omp", "auto"]
    for row, pane in zip(rows, tab.viewer.panes[1:], strict=True):
        assert float(pane.caption.text().split()[0]) == pytest.approx(float(row["psnr"]), abs=0.006)


def export_all(tab, words, **options):
    command(tab, words)
    dialog = tab.exports.dialog
    assert dialog.isVisible()
    dialog.form.set_values(options)
    dialog.change.click()
    dialog.proceed.click()


def test_a_whole_folder_is_denoised_without_added_noise_and_nothing_is_replaced(
    tab, settle, answer_dialogs, tmp_path, photos
):
    (out := tmp_path / "out").mkdir()
    (out / "2 <b>x.png").write_text("mine")
    answer_dialogs(out)
    export_all(tab, "Denoise all 3 images with Automatic")
    settle(tab)
    assert np.array_equal(
        read_image(out / "1 grey.png"), quantise(denoise(photos["1 grey.png"]).image, np.uint8)
    )
    assert (out / "2 <b>x.png").read_text() == "mine"
    assert "Wrote 1 of 3" in tab.banner.text()


def test_only_the_command_that_says_so_adds_noise_and_it_takes_format_and_depth(
    tab, settle, answer_dialogs, tmp_path
):
    answer_dialogs(out := tmp_path / "out")
    export_all(tab, "Add white noise of σ 25 to all 3 images", format="tif", depth="float")
    settle(tab)
    assert np.array_equal(read_image(out / "1 grey.tif"), tab.session.results["auto"].pixels)
    tab.controls.mode.setCurrentText("Already noisy")
    assert not [each for each in tab.menus["File"] if " noise" in each.text() and each.isVisible()]


def test_a_failed_export_says_why(tab, press, answer_dialogs, tmp_path):
    (tmp_path / "file").write_text("no folder")
    answer_dialogs(tmp_path / "file" / "result.png")
    press(tab, Qt.Key.Key_E, CONTROL)
    assert tab.banner.text().startswith("Cannot write")
