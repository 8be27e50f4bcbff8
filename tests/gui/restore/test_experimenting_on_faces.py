import csv
import socket
import threading

import numpy as np
import pytest
from face_folders import SIZE, fit, registering_lift, serving, write_faces
from PySide6.QtCore import QPointF, Qt
from skimage import data

from bayeslens.engine import psnr, read_image, write_image
from bayeslens.engine.faces.datasets import london
from bayeslens.engine.faces.whole.api import restore_photo

LEFT = Qt.MouseButton.LeftButton


def pixels(tab, name):
    return tab.comparison.board.panes[name].view.picture.pixels


def test_the_tab_works_at_once_and_offline_on_drawn_faces(open_tab, qtbot, settle, monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("the network was touched"))
    tab = open_tab(job="experiment")
    assert "synthetic" in tab.setup.folders["experiment"].status.text()
    assert tab.caveat.isVisible() and "no evidence of identity" in tab.caveat.text()
    first = pixels(tab, "camera")
    qtbot.keyClick(tab, Qt.Key.Key_Right)
    settle(tab)
    assert (
        pixels(tab, "camera") is not first
        and sum(pane.isVisible() for pane in tab.comparison.board.panes.values()) == 8
    )
    for name in ("input", "auto", "camera", "ridge", "minimax", "pca", "mean"):
        score = psnr(pixels(tab, "original"), pixels(tab, name), 255)
        assert tab.comparison.board.panes[name].caption.text().startswith(f"{score:.1f} dB")
    cases = tab.session.study.faces
    for method in ("camera", "minimax"):
        scores = [
            psnr(case.original, tab.session.restorers[method].restore(case.image), 255) for case in cases
        ]
        assert float(tab.comparison.board.scores.cells[method][0].text()) == pytest.approx(
            np.mean(scores), abs=0.051
        )
    assert tab.window().minimumSizeHint().width() <= 1280 and tab.window().minimumSizeHint().height() <= 700

    tab.pages.setCurrentIndex(1)
    settle(tab)
    assert len(tab.evidence.marks.data) == 22 and set(tab.evidence.clean.names) < set(
        tab.session.study.clean.names
    )
    tab.pages.setCurrentIndex(2)
    assert "passed its check, with a threshold" in tab.camera.verdict.text()
    assert not tab.window().grab().isNull()


def test_sliders_act_live_without_refitting_and_auto_goes_back(open_tab, qtbot, settle):
    tab = open_tab(job="experiment")
    study = tab.session.study
    for name, method in (
        ("landmark_bandwidth", "minimax"),
        ("image_bandwidth", "minimax"),
        ("variance", "pca"),
    ):
        dial, before = tab.tuning.dials[name], pixels(tab, method)
        assert dial.automatic.xData[0] == pytest.approx(dial.slider.value(), rel=0.01)
        for position in range(60, 0, -10):
            dial.slider.slider.setValue(position)
        settle(tab)
        expected = fit(study.sets, method, **{name: dial.slider.value()}).restore(pixels(tab, "input"))
        np.testing.assert_allclose(pixels(tab, method), expected, atol=0.05)
        assert np.abs(expected - before).max() > 1
        qtbot.mouseClick(dial.reset, LEFT)
        settle(tab)
        np.testing.assert_allclose(pixels(tab, method), before, atol=0.05)
    assert tab.session.study is study


def test_changing_the_degradation_in_mid_fit_shows_only_the_last_and_is_remembered(open_tab, qtbot, settle):
    tab = open_tab(job="experiment")
    box = tab.setup.degradation
    box.preset.setCurrentText("Webcam")
    assert not any(action.isEnabled() for action in tab.menus["File"] if action is not tab.commands.load)
    qtbot.waitUntil(lambda: tab.session.study is not None, timeout=60_000)
    box.preset.setCurrentText("Edges")
    box.strengths["edges"].box.setValue(4)
    settle(tab)
    assert pixels(tab, "input") == pytest.approx(
        np.minimum(4 * np.hypot(*np.gradient(pixels(tab, "original"))), 255)
    )
    assert tab.comparison.explanation.text().startswith("Unchanged. The faces are left as they are, because")
    tab.window().close()
    assert open_tab().session.setup.steps == (("edges", 4),)


def test_cancelling_a_fit_and_starting_it_again(open_window, qtbot, settle):
    window = open_window("Restore")
    tab = window.current_tab
    tab.show_experiment()
    window.status.cancel.click()
    assert not tab.busy and "F5" in tab.hint.text()
    qtbot.keyClick(tab, Qt.Key.Key_F5)
    settle(tab)
    assert pixels(tab, "camera") is not None


def test_exporting_the_sheet_the_scores_and_the_faces(open_tab, qtbot, settle, answer_dialogs, tmp_path):
    tab = open_tab(job="experiment")
    qtbot.keyClick(tab, Qt.Key.Key_C)
    for name, path in (("sheet", "sheet.png"), ("scores", "scores.csv"), ("this", "face.png"), ("all", "")):
        answer_dialogs(tmp_path / path)
        getattr(tab.commands, f"export_{name}").trigger()
        if name == "all":
            tab.exports.dialog.change.click()
            tab.exports.dialog.proceed.click()
        settle(tab)
    np.testing.assert_array_equal(read_image(tmp_path / "sheet.png"), tab.comparison.sheet.picture.pixels)
    with (tmp_path / "scores.csv").open() as stream:
        assert len(list(csv.DictReader(stream))) == 7 * (8 + 1)
    for name in ("face", tab.gallery.current.face.name):
        np.testing.assert_allclose(read_image(tmp_path / f"{name}.png"), pixels(tab, "auto"), atol=0.51)
    tab.commands.export_all.trigger()
    tab.exports.dialog.change.click()
    tab.exports.dialog.proceed.click()
    settle(tab)
    assert "Wrote 0 of 8" in tab.banner.text() and "left alone" in tab.banner.text()

    third = tab.comparison.sheet.mapFromScene(
        tab.comparison.sheet.box.mapViewToScene(QPointF(144 + 2.5 * 50, 30))
    )
    qtbot.mouseClick(tab.comparison.sheet.viewport(), LEFT, pos=third)
    assert tab.jobs.filmstrip.row() == 2 and tab.comparison.board.isVisible()


def test_downloading_real_faces_with_a_cancel_and_a_failure_on_the_way(
    open_tab, qtbot, settle, tmp_path, monkeypatch
):
    drawn = write_faces(tmp_path / "remote", range(7), marked=False)
    files = {path.name: path.read_bytes() for path in (tmp_path / "remote").iterdir()}
    for name, points in zip(drawn.names, drawn.points, strict=True):
        files[f"{name}.tem"] = ("22\n" + "".join(f"{x}\t{y}\n" for x, y in points) + "0\n").encode()
    tab, allowed = open_tab(job="experiment"), threading.Event()
    with serving(files, lambda _: allowed.wait(30)) as (manifest, asked):
        monkeypatch.setattr(london, "london_manifest", lambda: manifest)
        qtbot.mouseClick(tab.setup.folders["experiment"].london, LEFT)
        qtbot.waitUntil(lambda: bool(asked), timeout=30_000)
        tab.window().status.cancel.click()
        allowed.set()
        assert tab.setup.folders["experiment"].london.isEnabled() and tab.session.setup.experiment is None

        withheld = files.pop("001-open.tem")
        qtbot.mouseClick(tab.setup.folders["experiment"].london, LEFT)
        settle(tab)
        assert "404" in tab.banner.text()
        files["001-open.tem"] = withheld
        qtbot.mouseClick(tab.setup.folders["experiment"].london, LEFT)
        settle(tab)
    status = tab.setup.folders["experiment"].status.text()
    assert "28 faces of 7 people" in status and "DeBruine" in status and not tab.banner.text()
    assert pixels(tab, "original").shape == SIZE


def test_a_photo_never_meets_the_drawn_faces_restorers(open_tab, settle, tmp_path):
    photo = data.astronaut()[:256, 100:356]
    write_image(tmp_path / "mine.png", photo)
    tab = open_tab(job="experiment")
    tab.comparison.method.setCurrentText("Ridge")
    tab.window().open_paths([tmp_path / "mine.png"])
    settle(tab)
    assert tab.jobs.current == "photos" and tab.photo_view.isVisible()
    np.testing.assert_allclose(
        tab.photo_view.after.view.picture.pixels[:, :], restore_photo(photo), atol=0.01
    )
    study = tab.session.study
    tab.show_experiment()
    assert tab.session.study is study and "mine.png" not in [entry.face.name for entry in tab.gallery.entries]


@registering_lift()
def test_a_registered_method_gets_a_pane_a_score_and_a_control(open_tab, settle):
    tab = open_tab(job="experiment")
    tab.tuning.form.controls["levels"].setValue(4)
    tab.comparison.method.setCurrentText("Lift")
    settle(tab)
    assert (
        tab.comparison.board.panes["lift"].isVisible()
        and float(tab.comparison.board.scores.cells["lift"][0].text()) > 0
    )
    np.testing.assert_array_equal(pixels(tab, "lift"), np.minimum(pixels(tab, "input") + 4, 255))
    assert tab.session.chosen.record == {"method": "lift", "levels": 4}
    tab.window().close()
