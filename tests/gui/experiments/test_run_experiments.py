import csv
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import Qt

from bayeslens.engine import read_image, run_experiment, write_image


@pytest.fixture
def tab(open_window, qtbot):
    tab = open_window("Experiments").current_tab
    qtbot.waitUntil(lambda: bool(tab.experiments), timeout=60_000)
    return tab


def click_experiment(qtbot, tab, title):
    (item,) = tab.list.findItems(title, Qt.MatchFlag.MatchExactly)
    qtbot.mouseClick(
        tab.list.viewport(), Qt.MouseButton.LeftButton, pos=tab.list.visualItemRect(item).center()
    )


def curve(tab, label):
    return next(each for each in tab.figure.plots[0].curves if each.name().startswith(label))


def type_setting(qtbot, tab, name, text):
    tab.form.controls[name].selectAll()
    qtbot.keyClicks(tab.form.controls[name], text + "\r")


def test_a_changed_setting_reruns_and_all_three_exports_hold_the_result(
    tab, qtbot, settle, answer_dialogs, tmp_path
):
    type_setting(qtbot, tab, "signals", "40")
    settle(tab)
    expected = run_experiment("synthetic", signals=40)
    assert curve(tab, "MMSE").yData.tolist() == expected.column("mmse")
    for suffix in (".csv", ".svg", ".png"):
        answer_dialogs(tmp_path / f"figure{suffix}")
        if suffix == ".csv":
            tab.export_table.trigger()
        else:
            tab.export_figure.trigger()
            qtbot.waitUntil(lambda: tab.figure_dialog.paper.page is not None, timeout=60_000)
            tab.figure_dialog.save.trigger()
        settle(tab)
    rows = list(csv.DictReader((tmp_path / "figure.csv").read_text().splitlines()))
    assert [float(row["map"]) for row in rows] == expected.column("map")
    assert {"Random-OMP", "Oracle"} <= {
        text.strip() for text in ElementTree.parse(tmp_path / "figure.svg").getroot().itertext()
    }
    assert np.all(read_image(tmp_path / "figure.png") == (0xD5, 0x5E, 0x00), axis=2).sum() > 2000


def test_the_plot_fills_in_while_it_runs_and_cancel_keeps_it(tab, qtbot):
    type_setting(qtbot, tab, "levels", "200")
    drawn = curve(tab, "MAP")
    qtbot.waitUntil(lambda: drawn.yData is not None and len(drawn.yData) > 1, timeout=120_000)
    qtbot.keyClick(tab, Qt.Key.Key_Escape)
    assert not tab.busy
    assert 1 < len(drawn.yData) < 200
    assert tab.status.text() == "Stopped before the end"


def test_an_endless_search_is_refused_with_its_count(tab, qtbot, settle):
    type_setting(qtbot, tab, "size", "10")
    settle(tab)
    assert "151,473,214,816 supports" in tab.banner.text()
    assert tab.table is None


def test_every_experiment_can_be_chosen_and_left_in_mid_run(tab, qtbot):
    for experiment in tab.experiments:
        click_experiment(qtbot, tab, experiment.title)
        qtbot.wait(30)
        assert tab.look_for.text() == experiment.look_for
        assert tab.table is None or tab.table.experiment == experiment.name
        assert tab.window().width() == 1280


def test_an_opened_folder_runs_the_image_experiment_on_it(tab, settle, tmp_path, rng):
    write_image(tmp_path / "a.png", rng.integers(0, 256, (32, 32), np.uint8))
    tab.window().open_paths([tmp_path])
    settle(tab)
    assert tab.table.rows == run_experiment("images", folder=str(tmp_path)).rows


@pytest.mark.parametrize("title", ["Faces", "Random-OMP's runs"])
def test_a_finished_table_is_not_drawn_on_the_next_experiments_figure(tab, qtbot, settle, title):
    type_setting(qtbot, tab, "signals", "10")
    settle(tab)
    with qtbot.captureExceptions() as exceptions:
        click_experiment(qtbot, tab, title)
        tab.figure.grab()
    assert not exceptions
    assert tab.table is None or tab.table.experiment == tab.experiment.name
