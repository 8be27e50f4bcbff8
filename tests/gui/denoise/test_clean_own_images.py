import numpy as np
import pytest
import tifffile
from PIL import ImageCms
from PySide6.QtCore import QPoint, QPointF, QSettings, Qt
from PySide6.QtWidgets import QPushButton
from skimage import data

from bayeslens.engine import add_noise, denoise, read_image, write_image
from bayeslens.engine.denoising.noise import ShotNoise, measure_noise
from bayeslens.engine.images import quantise
from bayeslens.gui.denoise import loader
from bayeslens.gui.widgets.image_view import ImageView
from bayeslens.gui.widgets.picture import from_qimage

LEFT = Qt.MouseButton.LeftButton
NOISY = quantise(add_noise(data.astronaut()[20:116, 160:288], 12), np.uint8)


def shown(tab, index=1):
    return tab.viewer.panes[index].view.picture.pixels[:, :]


def place(view, x, y):
    return view.mapFromScene(view.box.mapViewToScene(QPointF(x, y)))


def on_screen(tab, x, y):
    view = tab.viewer.panes[0].view
    point = place(view, x, y)
    return from_qimage(view.viewport().grab().toImage())[point.y(), point.x()].tolist()


def titles(tab):
    return [pane.choice.currentText() for pane in tab.viewer.grid.shown]


@pytest.fixture
def show(open_window, settle, tmp_path):
    def write_and_open(pixels, name="image.tif", **options):
        (tifffile.imwrite if "metadata" in options else write_image)(tmp_path / name, pixels, **options)
        settle(tab := open_window("Denoise", tmp_path / name).current_tab)
        return tab

    return write_and_open


@pytest.fixture
def type_in(qtbot, settle):
    def enter(tab, box, text):
        assert box.isVisible()
        box.selectAll()
        qtbot.keyClicks(box, text + "\r")
        settle(tab)

    return enter


def test_a_photo_opens_beside_its_result_and_the_estimators_are_one_click_away(show, settle):
    tab = show(NOISY)
    assert titles(tab) == ["Input", "Automatic"]
    assert np.array_equal(shown(tab, 0), NOISY)
    assert np.array_equal(shown(tab), denoise(NOISY).image)
    assert tab.inspector.noise.summary.text().startswith("Estimated")
    assert "dB" not in tab.viewer.panes[1].caption.text()
    tab.estimators.trigger()
    settle(tab)
    assert titles(tab) == ["Input", "Automatic", "MAP", "MMSE", "Random-OMP"]
    assert np.array_equal(shown(tab, 3), denoise(NOISY, method="mmse", stride=8).image)
    tab.estimators.trigger()
    assert titles(tab) == ["Input", "Automatic"]


def test_the_samples_get_noise_and_own_files_never_do(open_window, settle, folder):
    tab = open_window().current_tab
    assert tab.session.added == "white"
    tab.window().open_paths([folder])
    settle(tab)
    assert titles(tab) == ["Input", "Automatic"]
    tab.window().close()
    assert titles(open_window().current_tab)[:2] == ["Clean", "Noisy"]


def test_the_first_releases_default_panes_become_todays_and_a_later_choice_stays(open_window, folder):
    settings: QSettings = (window := open_window("Experiments")).workspace.settings
    settings.setValue("Denoise/panes_already_noisy", "noisy nonlocal")
    settings.setValue("Denoise/noise", "white")
    tab = window.open_in("Denoise", [folder])
    assert titles(tab) == ["Input", "Automatic"]
    tab.viewer.panes[1].choice.setCurrentText("Nonlocal")
    window.close()
    assert titles(open_window("Denoise", folder).current_tab) == ["Input", "Nonlocal"]


def test_strengths_and_typed_noise_reach_the_result(show, type_in):
    tab = show(NOISY)
    panel, strengths = tab.inspector.noise, {"strength": 1.5, "colour_strength": 0.5}
    type_in(tab, tab.controls.strength.box, "1.5")
    type_in(tab, tab.controls.colour_strength.box, "0.5")
    assert np.array_equal(shown(tab), denoise(NOISY, **strengths).image)
    panel.origin.setCurrentText("Set its level, σ")
    type_in(tab, panel.sigma.box, "9")
    assert np.array_equal(shown(tab), denoise(NOISY, 9, **strengths).image)
    panel.origin.setCurrentText("Set gain, offset and read noise")
    for name, text in (("gain", "0.8"), ("offset", "3"), ("read_noise", "2")):
        type_in(tab, panel.shot[name], text)
    assert np.array_equal(shown(tab), denoise(NOISY, ShotNoise(0.8, 3, 2), **strengths).image)
    assert "gain 0.8" in panel.summary.text()


def test_the_noise_is_measured_where_the_box_is_dragged(show, press, qtbot, settle, rng):
    image = np.float32(100 + np.where(np.arange(200) < 60, 4, 15) * rng.standard_normal((120, 200)))
    press(tab := show(image), Qt.Key.Key_M)
    assert tab.session.results["auto"].sigma == pytest.approx(15, rel=0.15)
    view = tab.viewer.panes[0].view
    start, end = place(view, 100, 60), place(view, 30, 60)
    qtbot.mouseMove(view.viewport(), start)
    qtbot.wait(30)
    qtbot.mousePress(view.viewport(), LEFT, pos=start)
    for point in (start - QPoint(20, 0), end):
        qtbot.wait(30)
        qtbot.mouseMove(view.viewport(), point)
    qtbot.mouseRelease(view.viewport(), LEFT, pos=end)
    settle(tab)
    assert np.array_equal(shown(tab), denoise(image, measure_noise(image, np.s_[48:72, 18:42])).image)
    assert tab.inspector.noise.summary.text().startswith("Measured")
    tab.inspector.noise.origin.setCurrentText("Estimate the noise")
    settle(tab)
    assert not tab.measure.isChecked()
    assert np.array_equal(shown(tab), denoise(image).image)


def test_a_new_method_gets_its_pane_and_its_form(dimming, show, type_in):
    tab = show(NOISY)
    tab.viewer.panes[1].choice.setCurrentText("Dim")
    tab.inspector.turn_to("settings")
    assert not tab.inspector.settings.controls["effort"].isVisible()
    type_in(tab, tab.inspector.settings.controls["factor"], "0.25")
    assert np.array_equal(shown(tab), NOISY * 0.25)
    assert "dimmed" in tab.viewer.panes[1].caption.text()


def test_the_patch_options_keep_each_other_valid(tab, type_in, settle):
    tab.inspector.turn_to("settings")
    controls, options = tab.inspector.settings.controls, lambda: tab.session.options
    for size in (12, 6):
        type_in(tab, controls["patch_size"], str(size))
        assert options()["stride"] == controls["stride"].value() == controls["stride"].maximum() == size
    assert not controls["threshold"].isEnabled()
    controls["fit"].setCurrentText("The paper's")
    type_in(tab, controls["threshold"], "0")
    assert options()["threshold"] == 0
    controls["threshold"].stepDown()
    assert options()["threshold"] is None


def test_a_stack_has_a_slider_for_each_axis_and_is_exported_whole(show, press, answer_dialogs, tmp_path, rng):
    clean = data.camera()[100:164, 200:280] * np.array([1, 8])[:, None, None]
    stack = (clean + 300 + 20 * rng.standard_normal((4, 2, 64, 80))).astype(np.uint16)
    tab = show(stack, ome=True, metadata={"axes": "ZCYX", "Channel": {"Name": ["DAPI", "<b>GFP"]}})
    expected, bar = denoise(stack, axes="ZCYX").image, tab.stack_bar
    assert [axis for axis, slider in bar.sliders.items() if slider.isVisible()] == ["Z", "C"]
    assert np.array_equal(shown(tab), expected[2, 0])
    levels = tab.levels.values
    press(tab, Qt.Key.Key_Down)
    assert np.array_equal(shown(tab), expected[3, 0])
    assert tab.levels.values == levels
    press(tab, Qt.Key.Key_C)
    assert np.array_equal(shown(tab, 0), stack[3, 1])
    assert np.array_equal(shown(tab), expected[3, 1])
    assert bar.readouts["C"].text() == "2 of 2: <b>GFP"
    assert tab.levels.values[1] > 3 * levels[1]
    answer_dialogs(tmp_path / "out.tif")
    press(tab, Qt.Key.Key_E, Qt.KeyboardModifier.ControlModifier)
    assert np.abs(read_image(tmp_path / "out.tif") - expected).max() <= 0.51


def test_dim_data_with_a_hot_pixel_is_visible_and_its_levels_are_in_real_units(show, press, type_in, qtbot):
    image = np.tile(np.arange(100, 200, dtype=np.uint16), (60, 1))
    image[5, 5] = 65535
    press(tab := show(image), Qt.Key.Key_L)
    panel = tab.inspector.levels
    assert on_screen(tab, 50, 30) == pytest.approx([128] * 3, abs=6)
    assert (panel.black.value(), panel.white.value()) == pytest.approx((100, 200), abs=3)
    type_in(tab, panel.black, "150")
    assert on_screen(tab, 50, 30) == [0] * 3
    qtbot.mouseClick(panel.reset, LEFT)
    assert (panel.black.value(), panel.white.value()) == (0, 65535)
    qtbot.mouseClick(panel.auto, LEFT)
    assert panel.span.getRegion() == pytest.approx((100, 200), abs=3)


def test_missing_pixels_show_in_every_look(show, press):
    image = NOISY[..., 0].astype(np.float32)
    image[10:30, 10:30], image[50, 50] = np.nan, np.inf
    tab = show(image)
    assert np.array_equal(shown(tab), denoise(image).image, equal_nan=True)
    press(tab, Qt.Key.Key_R)
    tab.grab()
    assert not tab.banner.text()


def test_a_colour_profile_is_applied_on_screen(show):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"----").replace(b"bXYZ", b"rXYZ").replace(b"----", b"bXYZ")
    tab = show(np.full((40, 40, 3), (200, 100, 20), np.uint8), "swapped.png", icc_profile=swapped)
    assert on_screen(tab, 20, 20) == pytest.approx([20, 100, 200], abs=2)


def test_the_zoom_is_read_out_and_has_buttons(show, qtbot):
    first, last = (pane.view for pane in show(NOISY).viewer.grid.shown)
    fitted = f"{last.zoom():.0%}"
    qtbot.waitUntil(lambda: last.zoom_control.isVisible() and last.zoom_control.readout.text() == fitted)
    assert not first.zoom_control.isVisible()
    qtbot.mouseClick(last.zoom_control.actual, LEFT)
    qtbot.waitUntil(lambda: last.zoom_control.readout.text() == "100%")
    assert first.zoom() == pytest.approx(1, rel=0.01)
    qtbot.mouseClick(last.zoom_control.fit, LEFT)
    assert f"{first.zoom():.0%}" == fitted


def test_a_newcomer_gets_from_the_samples_to_a_new_folder_beside_their_own(
    open_window, settle, answer_dialogs, tmp_path
):
    for name in ("holiday/a.png", "holiday/b.png", "holiday-denoised/older.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        write_image(tmp_path / name, NOISY)
    settle(tab := open_window("Denoise").current_tab)
    assert tab.browser.source is None
    answer_dialogs(tmp_path / "holiday")
    next(each for each in tab.browser.invitation.findChildren(QPushButton) if "folder" in each.text()).click()
    settle(tab)
    assert not tab.browser.invitation.isVisible()
    tab.export_commands.batches[False].trigger()
    tab.exports.dialog.proceed.click()
    settle(tab)
    for folder in ("holiday", "holiday-denoised-2"):
        assert sorted(path.name for path in (tmp_path / folder).iterdir()) == ["a.png", "b.png"]


def test_a_tree_opens_whole_names_what_it_passes_over_and_is_mirrored(
    open_window, settle, answer_dialogs, tmp_path
):
    for name in ("in/a.png", "in/day 2/a.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        write_image(tmp_path / name, NOISY)
    (tmp_path / "in/clip.mov").write_text("a film")
    settle(tab := open_window("Denoise", tmp_path / "in").current_tab)
    assert tab.browser.passed_over.isVisible()
    assert "clip.mov" in tab.browser.passed_over.text()
    answer_dialogs(tmp_path / "out")
    next(action for action in tab.menus["File"] if "Denoise both images" in action.text()).trigger()
    tab.exports.dialog.form.controls["format"].setCurrentText(".jpg")
    tab.exports.dialog.change.click()
    tab.exports.dialog.proceed.click()
    settle(tab)
    assert sorted(path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.jpg")) == [
        "out/a.jpg",
        "out/day 2/a.jpg",
    ]


def test_stepping_through_large_photos_shows_previews_and_reads_only_the_last(
    dimming, open_window, settle, qtbot, tmp_path, monkeypatch
):
    for number in range(6):
        write_image(tmp_path / f"{number}.jpg", np.full((1200, 1300), 40 * number, np.uint8))
    tab = open_window("Denoise", tmp_path).current_tab
    tab.viewer.panes[1].choice.setCurrentText("Dim")
    settle(tab)
    read, open_image = [], loader.open_image
    monkeypatch.setattr(loader, "open_image", lambda path: read.append(path.name) or open_image(path))
    monkeypatch.setattr(loader, "_STEPPING_SECONDS", 1e6)
    with qtbot.waitSignal(tab.session.loader.previewed):
        for _ in range(5):
            qtbot.keyClick(tab, Qt.Key.Key_Right)
    assert shown(tab, 0).shape[1] < 1300
    settle(tab)
    assert read == ["5.jpg"]
    assert np.all(shown(tab) == 100)


def test_a_typed_noise_level_holds_for_its_own_channel_only(show, press, type_in):
    stack = np.moveaxis(NOISY[..., :2], 2, 0)
    tab = show(stack, imagej=True, metadata={"axes": "CYX"})
    tab.inspector.noise.origin.setCurrentText("Set its level, σ")
    type_in(tab, tab.inspector.noise.sigma.box, "40")
    assert tab.session.noise_setting(adding=False).given == (40, None)
    press(tab, Qt.Key.Key_C)
    assert tab.inspector.noise.origin.currentText() == "Estimate the noise"
    assert np.array_equal(shown(tab), denoise(stack[1]).image)


def test_a_narrow_view_offers_the_one_zoom_button_that_it_needs(qtbot):
    qtbot.addWidget(view := ImageView())
    view.picture.set_image(NOISY[:40, :40])
    view.resize(140, 200)
    view.show()
    control = view.zoom_control
    qtbot.waitUntil(lambda: control.actual.isVisible() and not control.fit.isVisible())
    qtbot.mouseClick(control.actual, LEFT)
    qtbot.waitUntil(lambda: control.fit.isVisible() and not control.actual.isVisible())
