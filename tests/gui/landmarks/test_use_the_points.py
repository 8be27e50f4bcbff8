"""Aligning, averaging, morphing, measuring and comparing marked faces, in the window."""

import csv
import math
import threading

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit

from bayeslens.engine import Annotation, read_folder, read_image, read_landmarks, write_landmarks
from bayeslens.engine.cli.main import main
from bayeslens.engine.jobs import checkpoint
from bayeslens.engine.landmarks.annotation import PointState
from bayeslens.engine.landmarks.geometry import as_complex
from bayeslens.engine.landmarks.marks import Marks
from bayeslens.engine.landmarks.scheme import built_in_scheme
from bayeslens.engine.landmarks.store.folder import write_annotations
from bayeslens.gui.landmarks.state.learner import Learner
from bayeslens.gui.landmarks.uses import average as average_page
from bayeslens.gui.landmarks.uses.switch import USES

LEFT, PLAIN, SHIFT = (
    Qt.MouseButton.LeftButton,
    Qt.KeyboardModifier.NoModifier,
    Qt.KeyboardModifier.ShiftModifier,
)


@pytest.fixture(autouse=True)
def without_learning(monkeypatch, missed):
    """It would take most of the time, and nothing here needs it."""
    monkeypatch.setattr(Learner, "train", lambda *_, **__: None)


@pytest.fixture
def user(start, finish):
    """Five of the twelve faces are marked."""
    finish(range(5))
    return start()


def use(user, title):
    """Go to a page by clicking its name."""
    if not user.tab.uses.showing:
        QTest.mouseClick(user.tab.uses.button, LEFT)
    bench = user.tab.uses.bench
    QTest.mouseClick(bench.bar, LEFT, PLAIN, bench.bar.tabRect(list(USES).index(title)).center())
    user.settle()
    return bench.page


def click(view, point, modifier=PLAIN):
    place = QPoint(*view.to_screen(as_complex(point)).round().astype(int).tolist())
    QTest.mouseMove(view.viewport(), place)
    QTest.mouseClick(view.viewport(), LEFT, modifier, place)


def enter(user, box, text):
    box.setFocus()
    box.selectAll()
    QTest.keyClicks(box, text)
    QTest.keyClick(box, Qt.Key.Key_Return)
    user.settle()


def choose(user, box, value):
    index = box._values.index(value)
    box.setCurrentIndex(index)
    box.activated.emit(index)
    user.settle()


def cell(table, row, column):
    return table.model().index(row, column).data()


def test_no_key_edits_a_face_that_is_out_of_sight(user):
    user.go("Ctrl+U")
    assert user.tab.uses.showing and not user.tab.canvas.isVisible()
    bench = user.tab.uses.bench
    for key in ("Shift+Del", "X", "M", "D"):
        QTest.keySequence(bench, QKeySequence(key))
    user.settle()
    assert not user.session.history.done and user.session.image == "1.png"
    QTest.keySequence(bench, QKeySequence("Ctrl+U"))
    user.settle()
    user.go("X")
    assert user.tab.canvas.hasFocus() and len(user.session.history.done) == 1


def test_an_unmarked_folder_says_what_to_do_and_offers_its_suggestions(start, folder, drawn):
    waiting = Annotation(drawn.points[0], "0.png", np.full(22, PointState.SUGGESTED))
    write_annotations(folder, drawn.scheme, [waiting])
    user = start()
    assert use(user, "Average") is None
    bench = user.tab.uses.bench
    assert "only suggestions" in bench.empty.title.text()
    QTest.mouseClick(bench.empty.buttons[1], LEFT)
    user.settle()
    assert bench.page.average.count == 1
    page = use(user, "Modes")
    assert "at least 3" in page.problem.text.text() and not page.main.isEnabled()


def test_the_crops_are_those_of_the_command_and_the_size_is_remembered(
    user, start, folder, answer_dialogs, tmp_path
):
    page = use(user, "Align")
    assert "5.png" in page.notes.text()
    enter(user, page.form.controls["height"], "60")
    click(page.view, (2 * page._sheet.step.real + 10, 10))
    assert user.session.image == "2.png"
    answer_dialogs(tmp_path / "window")
    page.main.trigger()
    QTest.mouseClick(page.dialog.change, LEFT)
    QTest.mouseClick(page.dialog.proceed, LEFT)
    user.settle()
    assert main(["align", str(folder), "-o", str(tmp_path / "command"), "--size", "60x92"]) == 0
    crops = read_folder(tmp_path / "window").annotations
    assert len(crops) == 5
    assert all(
        np.array_equal(read_image(one.path), read_image(tmp_path / "command" / one.image)) for one in crops
    )
    assert np.abs(page.view.picture.pixels[:60, :92, 0] - read_image(crops[0].path).astype(int)).max() <= 1
    user.window.close()
    assert use(start(), "Align").framed.size == (60, 92)


def test_the_average_follows_the_ticks_and_the_filter(user, qtbot, folder, drawn, answer_dialogs, tmp_path):
    page = use(user, "Average")
    whole = page.average
    user.session.show("7.png")
    user.settle()
    user.session.offer(Marks((Annotation(drawn.points[7], states=np.full(22, PointState.SUGGESTED)),)))
    qtbot.wait(250)
    user.settle()
    assert page.average is whole and whole.count == 5, "suggestions for another image must not start it again"
    for row in (1, 3):
        page.faces.item(row).setCheckState(Qt.CheckState.Unchecked)
    user.settle()
    answer_dialogs(tmp_path / "window.png")
    page.main.trigger()
    user.settle()
    answer_dialogs(tmp_path / "window.pts")
    page.save_points.trigger()
    user.settle()
    assert (
        main(
            ["average", str(folder), "-o", str(tmp_path / "command.png"), "--only", "0.png", "2.png", "4.png"]
        )
        == 0
    )
    assert np.array_equal(read_image(tmp_path / "window.png"), read_image(tmp_path / "command.png"))
    assert np.allclose(
        as_complex(read_landmarks(tmp_path / "window.pts")[0].points), page.average.shape, atol=0.01
    )
    QTest.mouseClick(page.none, LEFT)
    assert page.problem.isVisible() and not page.main.isEnabled()
    QTest.mouseClick(page.all, LEFT)
    QTest.keyClicks(user.tab.filmstrip.filter.search, "3")
    qtbot.waitUntil(lambda: page.average.count == 1, timeout=60_000)
    assert user.tab.uses.bench.count.text() == "1 face that the filter shows"


def test_a_cancelled_average_cannot_be_saved_and_can_start_again(user, qtbot, monkeypatch):
    page, started = use(user, "Average"), threading.Event()

    def endless(*_, **__):
        while True:
            started.set()
            checkpoint()

    with monkeypatch.context() as patch:
        patch.setattr(average_page, "average_face", endless)
        page.form.controls["texture"].click()
        qtbot.waitUntil(started.is_set)
        user.tab.cancel_jobs()
    assert page.problem.isVisible() and not page.main.isEnabled()
    QTest.mouseClick(page.problem.buttons[0], LEFT)
    user.settle()
    assert page.main.isEnabled() and not page.problem.isVisible()


def test_the_slider_morphs_from_the_face_in_view_to_another(user, answer_dialogs, tmp_path):
    page = use(user, "Morph")
    user.session.show("3.png")
    page.second.setCurrentIndex(0)
    page.second.activated.emit(0)
    user.settle()
    assert page.first.currentText() == "3.png"
    first, second = (view.picture.pixels.astype(int) for view in page.ends)
    assert np.abs(first - second).mean() > 2
    for amount, expected in (("0", first), ("100", second)):
        enter(user, page.amount.box, amount)
        assert np.array_equal(page.view.picture.pixels, expected)
    answer_dialogs(tmp_path / "series")
    page.series.trigger()
    user.settle()
    steps = [read_image(path) for path in sorted((tmp_path / "series").iterdir())]
    assert len(steps) == 11 and np.all(np.diff([np.abs(step - first[..., 0]).mean() for step in steps]) > 0)


def test_measurements_are_clicked_named_scaled_and_remembered(user, folder, drawn, answer_dialogs, tmp_path):
    page, points = use(user, "Measure"), drawn.points[0]
    standard = page.items.count()
    page.adding["ratio"].trigger()
    click(page.view, points[2])
    QTest.keyClick(page, Qt.Key.Key_Escape)
    assert page.view.request is None and page.items.count() == standard
    page.adding["distance"].trigger()
    click(page.view, points[2], SHIFT)
    click(page.view, points[3])
    click(page.view, (-15, -15))
    assert "other end" in page.prompt.text()
    click(page.view, points[19])
    editor = QApplication.focusWidget()
    assert isinstance(editor, QLineEdit)
    enter(user, editor, "<b>jaw")
    user.settle()
    pixels = math.dist(points[2:4].mean(axis=0), points[19])
    assert page.table.model().headerData(standard, Qt.Orientation.Horizontal) == "<b>jaw\npx"
    assert float(cell(page.table, 0, standard)) == pytest.approx(pixels, abs=0.02)

    choose(user, page.scale.kind, "known")
    click(page.view, points[0])
    click(page.view, points[1])
    enter(user, page.scale.length, "60")
    enter(user, page.scale.unit, "mm")
    assert float(cell(page.table, 0, standard)) == pytest.approx(
        60 * pixels / math.dist(*points[:2]), abs=0.02
    )
    page.omit.trigger()
    click(page.view, points[19])
    QTest.keyClick(page, Qt.Key.Key_Escape)
    user.settle()
    answer_dialogs(tmp_path / "window.csv")
    page.main.trigger()
    user.settle()
    assert main(["measure", str(folder), "-o", str(tmp_path / "command.csv")]) == 0
    text = (tmp_path / "window.csv").read_text()
    assert text == (tmp_path / "command.csv").read_text() and "<b>jaw" in text and "x_chin" not in text


def test_a_ruler_sets_the_scale_and_a_repeated_name_is_refused(user, drawn):
    page = use(user, "Measure")
    choose(user, page.scale.kind, "ruler")
    click(page.view, (10, 10))
    click(page.view, (10, 110))
    enter(user, page.scale.length, "50")
    assert float(cell(page.table, 0, 0)) == pytest.approx(math.dist(*drawn.points[0, :2]) / 2, rel=0.01)
    page.items.item(1).setText("Eye distance")
    user.settle()
    assert "both named" in user.tab.banner.text() and page.items.item(1).text() == "inner eye corners"
    while page.remove.isEnabled():
        page.remove.trigger()
        user.settle()
    assert page.items.count() == 0 and page.main.isEnabled()


def test_the_folder_can_close_in_the_middle_of_a_measurement(user, drawn):
    page = use(user, "Measure")
    page.adding["distance"].trigger()
    click(page.view, drawn.points[0][2])
    user.session.open(None)
    assert page.view.request is None


def test_a_damaged_file_of_measurements_is_left_alone(user, folder):
    file = folder / "bayeslens-landmarks" / "measurements.json"
    file.write_text("{")
    page = use(user, "Measure")
    assert "measurements.json" in page.problem.text.text() and not page.add.isVisible()
    assert file.read_text() == "{"


def test_a_click_in_the_plot_opens_that_face(user, answer_dialogs, tmp_path):
    page = use(user, "Modes")
    user.settle()
    pictures = [view.picture.pixels.astype(int) for view in page.views]
    assert np.abs(pictures[0] - pictures[1]).mean() > 1
    QTest.mouseClick(page.plot.viewport(), LEFT, PLAIN, page.plot.place_of(3).toPoint())
    user.settle()
    assert user.session.image == page.label.text() == "3.png"
    assert np.array_equal(page.face.picture.pixels, read_image(user.session.folder.path / "3.png"))
    enter(user, page.amount.box, "0")
    assert np.array_equal(page.views[0].picture.pixels, page.views[3].picture.pixels)
    answer_dialogs(tmp_path / "modes.png")
    page.main.trigger()
    user.settle()
    assert read_image(tmp_path / "modes.png").std() > 10
    page.open_face.trigger()
    assert user.tab.canvas.isVisible() and user.session.image == "3.png"


def test_agreement_shows_the_worst_first_and_follows_a_correction(user, drawn, answer_dialogs, tmp_path):
    theirs = drawn.points[:5].copy()
    theirs[3, 19] += 6, 0
    theirs[1, 14] += 0, 2
    file = tmp_path / "theirs.csv"
    write_landmarks(file, [Annotation(one, f"{at}.png") for at, one in enumerate(theirs)])
    before, page = file.read_bytes(), use(user, "Agreement")
    answer_dialogs(tmp_path / "absent.csv")
    QTest.mouseClick(page.invitation.buttons[1], LEFT)
    user.settle()
    assert page.invitation.isVisible() and "absent.csv" in page.invitation.text.text()
    answer_dialogs(file)
    QTest.mouseClick(page.invitation.buttons[1], LEFT)
    user.settle()
    assert [cell(page.faces, 0, 0), cell(page.faces, 0, 2), cell(page.points, 1, 0)] == [
        "3.png",
        "chin",
        "nose tip",
    ]
    assert user.session.image == "3.png"
    page.main.trigger()
    user.settle()
    assert "is an input" in user.tab.banner.text() and file.read_bytes() == before
    page.correct.trigger()
    user.settle()
    assert user.editor.selection == [19]
    user.go(*["Right"] * 6)
    use(user, "Agreement")
    page.lists.setCurrentWidget(page.points)
    assert cell(page.faces, 0, 0) == "1.png" and not page.view.grab().isNull()
    answer_dialogs(tmp_path / "errors.csv")
    page.main.trigger()
    user.settle()
    assert next(csv.DictReader((tmp_path / "errors.csv").read_text().splitlines()))["point"] == "nose tip"


def test_every_page_fits_the_window_and_follows_another_scheme_or_folder(user, qtbot, folder, tmp_path):
    for title in USES:
        assert use(user, title).isVisible() and user.window.size().toTuple() == (1280, 720)
    bench = user.tab.uses.bench
    assert main(["align", str(folder), "-o", str(tmp_path / "crops"), "--only", "1.png"]) == 0
    user.tab.open_paths([tmp_path / "crops"])
    user.settle()
    use(user, "Measure")
    qtbot.waitUntil(lambda: bool(bench.page and len(bench.page.measured.marked) == 1), timeout=60_000)
    assert cell(bench.page.table, 0, 0) == "40.00"
    user.tab.browser.set_scheme(built_in_scheme(5))
    qtbot.waitUntil(lambda: bool(bench.page and len(bench.page.measured.marked.scheme) == 5), timeout=60_000)
    assert [bench.page.items.item(at).text() for at in range(2)] == ["eye distance", "mouth width"]
