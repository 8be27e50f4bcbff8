import csv
import json
import shutil

import numpy as np
import pytest
from PySide6.QtCore import QRectF, Qt
from PySide6.QtWidgets import QInputDialog, QMessageBox
from scipy import stats

from bayeslens.engine import add_noise, denoise, psnr, read_image, write_image
from bayeslens.engine.cli.main import main

LEFT, CONTROL = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier
DIMS = """import pathlib
pathlib.Path(__file__).with_name('ran').touch()
def f(image, sigma):
    return image - sigma
"""
HANGS = "import time\ndef f(image, sigma):\n    while sigma > 30: time.sleep(1)\n    return image\n"


def command(tab, words):
    (action,) = [
        each for menu in tab.menus.values() for each in menu if words in each.iconText() and each.isVisible()
    ]
    assert action.isEnabled()
    action.trigger()


def shown(tab, index):
    return tab.viewer.panes[index].view.picture.pixels[:, :]


def texts(table):
    model = table.model()
    return [
        [model.index(row, at).data() for at in range(model.columnCount())] for row in range(model.rowCount())
    ]


def click(qtbot, table, row, column):
    qtbot.mouseClick(table.viewport(), LEFT, pos=table.visualRect(table.model().index(row, column)).center())


@pytest.fixture
def tab(tab, settle):
    """Fewer panes, for speed."""
    tab.viewer.show_panes(["clean", "noisy", "mmse", "map"])
    settle(tab)
    return tab


@pytest.fixture
def mine(tmp_path):
    (tmp_path / "code").mkdir()
    (file := tmp_path / "code" / "mine.py").write_text(DIMS)
    return file


@pytest.fixture
def pick(answer_dialogs):
    def pick_in_last_pane(tab, path, entry="Your function or model…"):
        answer_dialogs(path)
        (pane := tab.viewer.panes[len(tab.viewer.contents) - 1]).choice.setCurrentText(entry)
        return pane

    return pick_in_last_pane


def test_a_function_follows_the_slider_and_its_file_and_its_faults_stay_in_its_pane(
    tab, pick, mine, settle, qtbot, photos
):
    pane, clean = pick(tab, mine), photos["1 grey.png"]
    tab.controls.sigma.box.setValue(40)
    settle(tab)
    assert pane.choice.currentText() == "mine.py:f"
    assert np.array_equal(shown(tab, 3), add_noise(clean, 40) - 40)
    assert pane.caption.text().startswith(f"{psnr(clean, shown(tab, 3)):.2f} dB")
    mine.write_text("def f(image, sigma):\n    return imgae")
    qtbot.waitUntil(lambda: "NameError" in pane.message_text, timeout=60_000)
    assert "line 2" in pane.message.label.text()
    assert pane.message.isVisible()
    assert tab.session.is_final("mmse")
    assert not tab.banner.isVisible()
    mine.write_text("def f(image, sigma):\n    return image / 2 + 0")
    qtbot.waitUntil(lambda: tab.session.is_final("mine.py:f"), timeout=60_000)
    assert np.array_equal(shown(tab, 3), add_noise(clean, 40) / 2)
    assert not pane.message.isVisible()


def test_while_a_function_hangs_the_other_panes_live_and_the_window_closes(tab, pick, mine, settle, qtbot):
    mine.write_text(HANGS)
    pane, session = pick(tab, mine), tab.session
    settle(tab)
    for sigma in (40, 50):
        tab.controls.sigma.box.setValue(sigma)
        qtbot.waitUntil(
            lambda: session.is_final("mmse") and session.results["mmse"].ssim is not None, timeout=60_000
        )
    qtbot.waitUntil(lambda: "still running" in pane.view.notice, timeout=60_000)
    tab.controls.sigma.box.setValue(20)
    settle(tab)
    assert session.is_final("mine.py:f")
    tab.controls.sigma.box.setValue(60)
    tab.show_page("settings")
    tab.inspector.settings.controls["time_limit"].setValue(0.5)
    settle(tab)
    assert "time limit of 0.5 s" in pane.message_text
    tab.inspector.settings.controls["time_limit"].setValue(600)
    qtbot.waitUntil(lambda: session.own.running_seconds("mine.py:f") > 0.5, timeout=60_000)
    assert tab.window().close()


def test_a_file_with_several_functions_asks_which(tab, pick, mine, settle):
    mine.write_text(DIMS + "def g(image, sigma):\n    return image\n")
    pane = pick(tab, mine)
    dialog = tab.findChild(QInputDialog)
    assert not (mine.parent / "ran").exists()
    dialog.setTextValue("g")
    dialog.accept()
    settle(tab)
    assert pane.choice.currentText() == "mine.py:g"
    assert np.array_equal(shown(tab, 3), shown(tab, 1))


def test_the_example_runs_and_denoises_all_the_images(own_tab, answer_dialogs, settle, tmp_path):
    answer_dialogs(tmp_path / "new.py")
    command(tab := own_tab, "from an example")
    tab.viewer.close_pane(1)
    settle(tab)
    answer_dialogs(out := tmp_path / "out")
    command(tab, "with new.py:denoise")
    tab.exports.dialog.change.click()
    tab.exports.dialog.proceed.click()
    settle(tab)
    assert np.abs(read_image(out / "1 grey.png") - shown(tab, 1)).max() < 1


def test_the_noisy_inputs_export_exactly_and_come_back_as_a_folder_of_results(
    tab, pick, answer_dialogs, settle, qtbot, tmp_path, photos
):
    answer_dialogs(tmp_path / "one.tif")
    qtbot.mouseClick(tab.viewer.panes[1].export, LEFT)
    settle(tab)
    assert np.array_equal(read_image(tmp_path / "one.tif"), add_noise(photos["1 grey.png"], 25))
    answer_dialogs(tmp_path / "theirs")
    command(tab, "noisy inputs of all 3 images")
    settle(tab)
    pane = pick(tab, tmp_path / "theirs", "A folder of results…")
    settle(tab)
    assert np.array_equal(shown(tab, 3), shown(tab, 1))
    tab.controls.sigma.box.setValue(30)
    settle(tab)
    assert pane.message_text == "theirs has no file for 1 grey.png at σ 30, only at σ 25."


def test_any_pane_can_be_taken_from_the_others(tab, press):
    clean, _, mmse, likeliest = (shown(tab, index) for index in range(4))
    press(tab, Qt.Key.Key_D)
    assert np.array_equal(shown(tab, 3), likeliest - mmse)
    assert np.array_equal(shown(tab, 2), mmse)
    assert tab.viewer.panes[3].view.notice == "MAP − MMSE"
    tab.viewer.base_choice.setCurrentText("Clean")
    assert np.array_equal(shown(tab, 2), mmse - clean)
    tab.viewer.close_pane(0)
    assert tab.viewer.base == "mmse"


def test_a_saved_comparison_returns_whole_after_a_move_and_no_code_runs_until_it_is_asked_for(
    tab, pick, mine, press, settle, answer_dialogs, open_window, tmp_path, tmp_path_factory
):
    pick(tab, mine)
    press(tab, Qt.Key.Key_Right)
    tab.controls.sigma.box.setValue(33)
    tab.controls.seed.setValue(5)
    tab.viewer.show_area(QRectF(10, 10, 20, 20))
    press(tab, Qt.Key.Key_E)
    before = [shown(tab, index) for index in range(4)]
    answer_dialogs(tmp_path / "saved.comparison")
    press(tab, Qt.Key.Key_S, CONTROL)
    tab.window().close()
    assert str(tmp_path) not in (tmp_path / "saved.comparison").read_text()
    (mine.parent / "ran").unlink()
    moved = shutil.copytree(tmp_path, tmp_path_factory.mktemp("other") / "moved")
    for opened in (moved, moved / "code" / "mine.py", moved / "saved.comparison"):
        settle(tab := open_window("Denoise", opened).current_tab)
        assert not list(moved.rglob("ran")) + list(tmp_path.rglob("ran"))
    pane = tab.viewer.panes[3]
    assert str(moved / "code" / "mine.py") in pane.message_text
    pane.message.button.click()
    settle(tab)
    assert all(np.array_equal(shown(tab, index), before[index]) for index in range(4))
    assert (tab.controls.sigma.value(), tab.controls.seed.value(), tab.look.value()) == (33, 5, "error")
    assert pane.view.box.viewRect().center().toTuple() == pytest.approx((20, 20))


def test_measured_noise_and_a_wipe_are_saved_too(
    own_tab, press, settle, answer_dialogs, open_window, tmp_path
):
    for key in (Qt.Key.Key_M, Qt.Key.Key_W):
        press(own_tab, key)
    answer_dialogs(path := tmp_path / "saved.comparison")
    press(own_tab, Qt.Key.Key_S, CONTROL)
    settle(tab := open_window("Denoise", path).current_tab)
    assert tab.session.given == own_tab.session.given != {}
    assert tab.view_commands.wipe.isChecked()
    assert np.array_equal(tab.session.results["auto"].pixels, own_tab.session.results["auto"].pixels)


@pytest.mark.parametrize(
    "change", [{"version": 2}, {"sigma": "x"}, {"options": {"stride": 99}}, {"image": "gone.png"}]
)
def test_a_comparison_that_cannot_be_opened_says_why(open_window, settle, folder, change):
    content = {"format": "bayeslens-comparison", "version": 1, "image": "1 grey.png", "panes": ["noisy"]}
    (path := folder / "bad.comparison").write_text(json.dumps(content | change))
    settle(tab := open_window("Denoise", path).current_tab)
    assert tab.banner.text().startswith("Cannot")
    assert tab.empty.isVisible()


@pytest.fixture
def pairs(tmp_path, photos):
    (folder := tmp_path / "pairs").mkdir()
    for number, clean in enumerate(photos.values()):
        write_image(folder / f"{number}_mean.png", clean)
        write_image(folder / f"{number}_real.png", add_noise(clean, 12), dtype=np.uint8)
    return folder


def test_real_pairs_are_offered_and_then_have_scores_and_error_maps(open_window, settle, press, pairs):
    settle(tab := open_window("Denoise", pairs).current_tab)
    assert tab.references.isVisible()
    assert tab.look.findText("Error maps") == -1
    tab.references.accept.click()
    settle(tab)
    assert [file.name for file in tab.browser.files] == ["0_real.png", "1_real.png"]
    press(tab, Qt.Key.Key_Right)
    clean, noisy = read_image(pairs / "1_mean.png"), read_image(pairs / "1_real.png")
    assert np.array_equal(shown(tab, 0), clean)
    assert tab.viewer.panes[2].caption.text().startswith(f"{psnr(clean, denoise(noisy).image):.2f} dB")
    press(tab, Qt.Key.Key_E)
    assert np.allclose(shown(tab, 1), np.sqrt(np.mean((noisy - clean.astype(float)) ** 2, axis=2)))
    press(tab, Qt.Key.Key_B)
    press(tab, Qt.Key.Key_R, CONTROL)
    assert texts(tab.scoreboard.results.each)[1][:2] == ["1_real.png", f"{psnr(clean, noisy):.2f}"]
    press(tab, Qt.Key.Key_B)
    command(tab, "Forget")
    settle(tab)
    assert (tab.viewer.contents, tab.look.value(), len(tab.browser.files)) == (["noisy", "auto"], "image", 4)


def test_references_can_be_forgotten_while_their_pane_is_taken_from_the_others(
    open_window, settle, press, pairs
):
    settle(tab := open_window("Denoise", pairs).current_tab)
    tab.references.accept.click()
    settle(tab)
    press(tab, Qt.Key.Key_D)
    tab.viewer.base_choice.setCurrentText("Reference")
    command(tab, "Forget")
    settle(tab)
    assert tab.viewer.panes[0].view.notice == "Input − Automatic"


def test_a_reference_of_another_size_says_so_and_the_image_is_still_denoised(
    own_tab, answer_dialogs, settle, pairs
):
    for name, message in (
        ("1_mean.png", "is 80×64 colour, and the image is 128×96 grey"),
        ("0_real.png", ""),
    ):
        answer_dialogs(pairs / name)
        command(own_tab, "This image's reference")
        settle(own_tab)
        assert message in own_tab.viewer.panes[0].message_text
        assert (own_tab.session.results["auto"].psnr is None) == bool(message)


@pytest.fixture
def board(tab, pick, mine, press):
    pick(tab, mine)
    press(tab, Qt.Key.Key_B)
    tab.scoreboard.setup.levels.setText("10, 30")
    return tab.scoreboard


def test_the_scoreboard_agrees_with_the_command_sorts_and_opens_a_cell(
    tab, board, press, settle, qtbot, answer_dialogs, folder, mine, tmp_path
):
    assert tab.board_commands.run.text() == "Score 3 images"
    press(tab, Qt.Key.Key_R, CONTROL)
    answer_dialogs(tmp_path / "window.csv")
    command(tab, "every score")
    settle(tab)
    words = ["--sigma", "10", "30", "--stride", "8", "--method", "noisy", "mmse", str(mine)]
    main(["compare", str(folder), *words, "--scores", str(tmp_path / "command.csv")])
    window, expected = (
        [row[:5] for row in csv.reader((tmp_path / name).read_text().splitlines())]
        for name in ("window.csv", "command.csv")
    )
    assert window == expected
    scores = np.array([float(row[3]) for row in expected[1:]]).reshape(2, 2, 3)
    low, high = stats.ttest_rel(scores[:, 1, 2], scores[:, 1, 1]).confidence_interval()
    assert texts(board.results.means)[5][4].replace("−", "-") == f"{low:+.2f} to {high:+.2f}"
    each = board.results.each
    each.sortByColumn(3, Qt.SortOrder.AscendingOrder)
    assert [row[3] for row in texts(each)] == [f"{v:.2f}" for v in np.sort(scores[..., 1].ravel())] + [
        "failed"
    ] * 2
    image, sigma, *_, own = texts(each)[1]
    click(qtbot, each, 1, 4)
    settle(tab)
    assert (tab.session.image.path.name, tab.controls.sigma.value()) == (image, float(sigma))
    assert tab.viewer.panes[3].isVisible()
    assert tab.viewer.panes[3].caption.text().startswith(own)


def test_a_cancelled_scoreboard_resumes_even_in_a_new_window_but_asks_before_it_runs_code(
    tab, board, mine, press, settle, qtbot, open_window, folder
):
    (gate := mine.with_name("gate")).touch()
    mine.write_text(
        DIMS.replace(
            "    return", f"    while sigma > 20 and pathlib.Path({str(gate)!r}).exists(): pass\n    return"
        )
    )
    tab.board_commands.run.trigger()
    qtbot.waitUntil(
        lambda: bool(board.scoring.board and len(board.scoring.board.scores) == 5), timeout=60_000
    )
    tab.window().status.cancel.click()
    assert tab.board_commands.run.text() == "Resume"
    first = dict(board.scoring.board.scores)
    tab.window().close()
    for file in (gate, mine.with_name("ran")):
        file.unlink()
    settle(tab := open_window("Denoise", folder).current_tab)
    tab.controls.mode.setCurrentText("Add white noise")
    press(tab, Qt.Key.Key_B)
    assert tab.board_commands.run.text() == "Resume"
    press(tab, Qt.Key.Key_R, CONTROL)
    box = tab.findChild(QMessageBox)
    assert str(mine) in box.text()
    assert not mine.with_name("ran").exists()
    next(button for button in box.buttons() if button.text() == "Run it").click()
    settle(tab)
    resumed = tab.scoreboard.scoring.board
    assert resumed.complete
    assert all(resumed.scores[cell].seconds == score.seconds for cell, score in first.items())
    assert len(list(folder.iterdir())) == 3


def test_the_commands_scoreboard_opens_and_needs_nothing_scored_again(
    open_window, settle, press, pairs, tmp_path
):
    path = tmp_path / "made.scoreboard"
    main(
        [
            "compare",
            str(pairs),
            "--pairs",
            "_real",
            "_mean",
            "--method",
            "wavelet",
            "auto",
            "--board",
            str(path),
        ]
    )
    settle(tab := open_window("Denoise", path).current_tab)
    scores = dict(tab.scoreboard.scoring.board.scores)
    assert [row[0] for row in texts(tab.scoreboard.results.means)] == ["Wavelet", "Automatic"]
    assert tab.board_commands.run.text() == "Update"
    press(tab, Qt.Key.Key_R, CONTROL)
    assert all(tab.scoreboard.scoring.board.scores[cell] is score for cell, score in scores.items())


def test_a_level_that_may_be_one_number_or_two_is_refused(tab, board, press):
    board.setup.levels.setText("12,5")
    press(tab, Qt.Key.Key_R, CONTROL)
    assert "“12,5” is no noise level" in tab.banner.text()
    assert board.scoring.board is None
