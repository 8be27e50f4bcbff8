import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QWheelEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QScrollBar,
)

from bayeslens.engine import add_noise, denoise, psnr, ssim, write_image
from bayeslens.gui.denoise.inspector import PAGES
from bayeslens.gui.widgets.picture import from_qimage

LEFT = Qt.MouseButton.LeftButton


def shown(tab, index):
    return tab.viewer.panes[index].view.picture.pixels[:, :]


def place(view, x, y):
    return view.mapFromScene(view.box.mapViewToScene(QPointF(x, y)))


def on_screen(view, x, y):
    point = place(view, x, y)
    return from_qimage(view.viewport().grab().toImage())[point.y(), point.x()].tolist()


def test_a_newcomer_sees_a_photo_its_noisy_copy_three_estimators_and_the_best_method(open_window, settle):
    window = open_window()
    settle(tab := window.current_tab)
    assert [pane.choice.currentText() for pane in tab.viewer.grid.shown] == [
        "Clean",
        "Noisy",
        "MAP",
        "MMSE",
        "Random-OMP",
        "Automatic",
    ]
    clean = shown(tab, 0)
    expected = denoise(add_noise(clean, 25), 25, method="mmse", stride=8).image
    assert np.array_equal(shown(tab, 3), expected)
    assert (
        tab.viewer.panes[3]
        .caption.text()
        .startswith(f"{psnr(clean, expected):.2f} dB  ·  SSIM {ssim(clean, expected):.3f}")
    )
    assert (window.width(), window.height()) == (1280, 720)


def test_results_keep_coming_during_a_drag_and_settle_to_what_the_api_gives(tab, qtbot, settle, photos):
    slider, sigmas = tab.controls.sigma.slider, set()
    tab.session.result_arrived.connect(
        lambda method: method == "map" and sigmas.add(tab.session.results[method].noise.sigma)
    )
    point = QPoint(slider.width() // 4 + 3, slider.height() // 2)
    qtbot.mousePress(slider, LEFT, pos=point)
    for step in range(1, 4):
        qtbot.mouseMove(slider, point + QPoint(30 * step, 0))
        assert tab.viewer.panes[2].view.notice in ("updating…", "preview")[:step]
        assert not tab.viewer.panes[2].export.isEnabled()
        qtbot.waitUntil(lambda: tab.controls.sigma.value() in sigmas)
    qtbot.mouseRelease(slider, LEFT)
    settle(tab)
    sigma = tab.controls.sigma.value()
    assert sigma > 35
    for index, method in ((2, "map"), (3, "mmse"), (4, "random-omp")):
        expected = denoise(add_noise(photos["1 grey.png"], sigma), sigma, method=method, stride=8).image
        assert np.array_equal(shown(tab, index), expected)
        assert tab.viewer.panes[index].view.notice == ""


def test_typed_noise_seed_and_overlap_reach_every_pane(tab, qtbot, settle, photos):
    for box, text in ((tab.controls.sigma.box, "40"), (tab.controls.seed, "7")):
        box.selectAll()
        qtbot.keyClicks(box, text + "\r")
    qtbot.mouseClick(tab.controls.overlap, LEFT, pos=QPoint(8, tab.controls.overlap.height() // 2))
    settle(tab)
    noisy = add_noise(photos["1 grey.png"], 40, seed=7)
    assert np.array_equal(shown(tab, 1), noisy)
    assert np.array_equal(shown(tab, 4), denoise(noisy, 40, method="random-omp", stride=1, seed=7).image)


def test_arrow_keys_go_through_a_folder_past_a_broken_file(tab, press, photos):
    press(tab, Qt.Key.Key_Right)
    assert np.array_equal(shown(tab, 0), photos["2 <b>x.png"])
    assert "2 <b>x.png" in tab.viewer.panes[0].caption.text()
    press(tab, Qt.Key.Key_Right)
    assert "3 broken.png" in tab.banner.text()
    assert all(pane.view.picture.pixels is None and not pane.caption.text() for pane in tab.viewer.panes)
    press(tab, Qt.Key.Key_Left)
    assert not tab.banner.isVisible()
    assert shown(tab, 3).shape == (64, 80, 3)


def test_a_dropped_16_bit_image_gets_noise_in_its_own_units_and_is_listed_as_recent(
    tab, settle, tmp_path, photos
):
    write_image(path := tmp_path / "deep.tif", photos["1 grey.png"].astype(np.uint16) * 257)
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(path)])
    tab.window().dropEvent(
        QDropEvent(QPointF(), Qt.DropAction.CopyAction, dropped, LEFT, Qt.KeyboardModifier.NoModifier)
    )
    settle(tab)
    tab.controls.mode.setCurrentText("Add white noise")
    settle(tab)
    assert tab.controls.sigma.value() == pytest.approx(25 * 257, rel=0.01)
    assert tab.session.results["noisy"].psnr == pytest.approx(20.17, abs=0.2)
    assert tab.workspace.settings.value("recent")[0] == str(path)


def test_any_pane_shows_any_method_and_the_layout_is_remembered(
    tab, open_window, press, settle, qtbot, photos
):
    press(tab, Qt.Key.Key_A)
    tab.viewer.panes[2].choice.setCurrentText("Total variation")
    qtbot.mouseClick(tab.viewer.panes[0].remove, LEFT)
    settle(tab)
    assert np.array_equal(shown(tab, 1), denoise(add_noise(photos["1 grey.png"], 25), 25, method="tv").image)
    tab.window().close()
    assert open_window().current_tab.viewer.contents == [
        "noisy",
        "tv",
        "mmse",
        "random-omp",
        "auto",
        "nonlocal",
    ]


def test_zoom_and_levels_are_shared_and_the_screen_shows_the_true_pixels(tab, press):
    first, view = tab.viewer.panes[0].view, tab.viewer.panes[3].view
    point, no_key = QPointF(place(first, 40, 30)), Qt.KeyboardModifier.NoModifier
    wheel = QWheelEvent(
        point,
        first.mapToGlobal(point),
        QPoint(),
        QPoint(0, 600),
        Qt.MouseButton.NoButton,
        no_key,
        Qt.ScrollPhase.NoScrollPhase,
        False,
    )
    QApplication.sendEvent(first.viewport(), wheel)
    assert view.zoom() > 6
    assert view.box.viewRect().getRect() == pytest.approx(first.box.viewRect().getRect())
    value = shown(tab, 3)[31, 42]
    assert on_screen(view, 42, 31) == [round(value)] * 3
    press(tab, Qt.Key.Key_L)
    tab.inspector.levels.white.setValue(382.5)
    assert on_screen(view, 42, 31) == [round(value / 1.5)] * 3
    press(tab, Qt.Key.Key_0)
    assert view.box.viewRect().contains(view.picture.boundingRect().adjusted(0.1, 0.1, -0.1, -0.1))


def test_error_maps_removed_noise_flicker_and_wipe(tab, press, qtbot):
    clean, noisy, likeliest, mmse = (shown(tab, index) for index in range(4))
    press(tab, Qt.Key.Key_E)
    assert np.allclose(shown(tab, 3), np.abs(mmse - clean))
    press(tab, Qt.Key.Key_R)
    assert np.allclose(shown(tab, 3), noisy - mmse)
    press(tab, Qt.Key.Key_I)
    qtbot.keyPress(tab, Qt.Key.Key_F)
    assert np.array_equal(shown(tab, 3), clean)
    qtbot.keyRelease(tab, Qt.Key.Key_F)
    assert np.array_equal(shown(tab, 3), mmse)
    press(tab, Qt.Key.Key_W)
    view = tab.viewer.wipe.view
    assert on_screen(view, 30, 40)[0] == round(likeliest[40, 30]) != round(mmse[40, 30])
    assert on_screen(view, 90, 40)[0] == round(mmse[40, 90]) != round(likeliest[40, 90])


def test_the_model_shows_its_values_and_a_click_explains_a_patch(tab, qtbot, settle, photos):
    prior = denoise(add_noise(photos["1 grey.png"], 25), 25, method="mmse", stride=8).prior
    spread = tab.inspector.model.spread
    assert spread.view.picture.levels[1] == pytest.approx(prior.atom_std[1:].max())
    qtbot.mouseMove(spread.view.viewport(), place(spread.view, 2, 1))
    qtbot.waitUntil(lambda: spread.caption.text() == f"{prior.atom_std[10]:.3g} at atom 1, 2")
    view = tab.viewer.panes[2].view
    qtbot.mouseClick(view.viewport(), LEFT, pos=place(view, 43, 20))
    settle(tab)
    assert tab.inspector.patch.isVisible()
    assert "x 40, y 16" in tab.inspector.patch.summary.text()
    assert set(np.unique(tab.inspector.patch.support.view.picture.pixels)) == {0, 1}


def test_cancelled_panes_say_so_and_resume(tab, press, settle):
    tab.controls.overlap.click()
    tab.window().status.cancel.click()
    settle(tab)
    assert "stopped" in tab.viewer.panes[3].view.notice
    press(tab, Qt.Key.Key_F5)
    assert tab.session.is_final("mmse")


def test_every_control_has_a_tooltip(tab):
    for page in PAGES:
        tab.inspector.turn_to(page)

    def has_tip(widget):
        return widget is not tab and (widget.toolTip() or has_tip(widget.parentWidget()))

    kinds = (QAbstractButton, QAbstractSlider, QAbstractSpinBox, QComboBox)
    controls = [
        control for kind in kinds for control in tab.findChildren(kind) if not isinstance(control, QScrollBar)
    ]
    assert len(controls) > 30
    assert not [
        control
        for control in controls
        if not has_tip(control) and not control.objectName().startswith("Scroll")
    ]
