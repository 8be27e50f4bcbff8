import numpy as np
import pytest
from PySide6.QtCore import QPointF, QSettings, Qt

from bayeslens.engine import write_image
from bayeslens.gui.lesson.steps import STEPS


def start_lesson(window, number=0):
    help_menu = window.menuBar().actions()[-1].menu()
    lesson = next(action for action in help_menu.actions() if "lesson" in action.text())
    [action for action in lesson.menu().actions() if not action.isSeparator()][number].trigger()


def test_the_steps_about_patches_show_what_they_say(open_window, qtbot, settle):
    window = open_window("Landmarks")
    start_lesson(window)
    settle(tab := window.current_tab)
    assert tab.session.results["mmse"].psnr > tab.session.results["map"].psnr + 0.4
    panel = tab.inspector.patch

    qtbot.keyClick(window, Qt.Key.Key_Right, Qt.KeyboardModifier.AltModifier)
    settle(tab)
    kept, shares = (panel.share_plot.atoms[name].yData for name in ("map", "mmse"))
    assert panel.share_plot.isVisible() and set(kept) == {0, 1}
    assert np.any((kept == 0) & (shares > 0.5))

    panel.pages.setCurrentIndex(1)
    qtbot.wait(10)
    view = panel.chooser.view
    place = view.mapFromScene(view.box.mapViewToScene(QPointF(5, 2)))
    qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=place)
    assert panel.atom_name.text().startswith("Atom 2, 5 ")
    jumps = {name: np.diff(curve.yData).max() for name, curve in panel.atom_plot.curves.items()}
    assert jumps["map"] > 10 * jumps["mmse"]

    window.lesson.next.trigger()
    settle(tab)
    assert "yet MAP keeps all 64 atoms" in panel.reason.text()
    assert 20 < panel.size_plot.total.yData.argmax() < 55
    assert panel.size_plot.likeliest.yData.argmax() == 64
    assert window.size().toTuple() == (1280, 720)


def test_the_lesson_leaves_the_users_work_and_settings_alone(
    open_window, settle, settings_file, tmp_path, rng
):
    write_image(tmp_path / "mine.png", rng.integers(0, 256, (40, 40), np.uint8))
    window = open_window("Denoise", tmp_path / "mine.png")
    own = window.current_tab
    own.viewer.show_panes(["noisy", "median"])
    settle(own)
    result = own.session.results["median"]

    for number, step in enumerate(STEPS):
        start_lesson(window, number)
        assert window.pages.tabText(window.pages.currentIndex()) == step.tab
        assert window.current_tab.isVisible() and not own.isVisible()
        window.current_tab.cancel_jobs()
    window.lesson.leave.trigger()
    settle(own)
    assert window.current_tab is own and own.isVisible() and not window.lesson.isVisible()
    assert np.array_equal(own.session.results["median"].pixels, result.pixels)

    start_lesson(window)
    window.close()
    settings = QSettings(str(settings_file), QSettings.Format.IniFormat)
    assert settings.childGroups() == ["Denoise"]
    assert "median" in settings.value("Denoise/panes_already_noisy")


@pytest.mark.parametrize(
    ("number", "name"), [(3, "synthetic"), (4, "runs"), (5, "convergence"), (6, "regret")]
)
def test_a_step_opens_its_experiment(open_window, qtbot, number, name):
    window = open_window("Landmarks")
    start_lesson(window, number)
    qtbot.waitUntil(lambda: bool(window.current_tab.experiments), timeout=60_000)
    assert window.current_tab.experiment.name == name
