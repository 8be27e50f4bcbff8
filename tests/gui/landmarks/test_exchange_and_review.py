import shutil

import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from bayeslens.engine import Annotation, read_folder, read_landmarks, write_landmarks
from bayeslens.engine.landmarks.annotation import PointState, Status
from bayeslens.engine.landmarks.scheme import Scheme, built_in_scheme
from bayeslens.engine.landmarks.store.folder import write_annotations
from bayeslens.gui.landmarks.transfer import ExportDialog

pytestmark = pytest.mark.usefixtures("missed")


@pytest.fixture
def export(answer_dialogs):
    def run(user, key, path):
        answer_dialogs(path)
        user.tab.commands["export"].trigger()
        dialog = next(dialog for dialog in user.tab.findChildren(ExportDialog) if dialog.isVisible())
        dialog.formats.setCurrentIndex(dialog.formats.findData(key))
        QTest.keyClick(dialog, Qt.Key.Key_Return)
        user.settle()

    return run


def test_an_export_holds_accepted_points_only(start, finish, export, drawn, tmp_path):
    finish([1, 2])
    user = start()
    user.click(*drawn.points[0, :2])
    export(user, "csv", tmp_path / "out.csv")
    assert [face.located.sum() for face in read_landmarks(tmp_path / "out.csv")] == [2, 22, 22]
    export(user, "pts", tmp_path / "pts")
    assert sorted(path.name for path in (tmp_path / "pts").iterdir()) == ["1.pts", "2.pts"]
    assert "left out" in user.tab.banner.text() and "0.png" in user.tab.banner.text()


@pytest.mark.parametrize("yes", [False, True])
def test_an_export_asks_before_it_replaces(start, finish, export, answers, tmp_path, yes):
    finish([0])
    (tmp_path / "0.tem").write_text("mine")
    answers.yes = yes
    export(start(), "tem", tmp_path)
    assert len(answers.asked) == 1 and ((tmp_path / "0.tem").read_text() == "mine") != yes


def test_an_import_brings_its_scheme_and_can_be_undone(start, folder, drawn, tmp_path, qtbot):
    faces = [Annotation(drawn.points[at, :5], f"{at}.PNG") for at in (0, 1)] + [
        Annotation(drawn.points[0, :5], "x.png")
    ]
    write_landmarks(tmp_path / "theirs.txt", faces)
    user = start()
    user.window.open_paths([tmp_path / "theirs.txt"])
    user.settle()
    qtbot.waitUntil(lambda: not user.session.unsaved)
    found = read_folder(folder)
    assert (found.scheme, len(found.annotations)) == (built_in_scheme(5), 2)
    assert "x.png" in user.tab.banner.text()
    user.go("Ctrl+Z")
    qtbot.waitUntil(lambda: not user.session.unsaved)
    assert not read_folder(folder).annotations


def test_an_import_can_keep_the_users_own_points(start, finish, drawn, answers, answer_dialogs, tmp_path):
    finish([0])
    write_landmarks(tmp_path / "t.csv", [Annotation(drawn.points[at] + 1, f"{at}.png") for at in (0, 1)])
    user, answers.yes = start(), False
    answer_dialogs(tmp_path / "t.csv")
    user.go("Ctrl+I")
    assert_array_equal(user.on_disk()[0].points, drawn.points[0])
    assert user.session.status("1.png") == Status.DONE


def test_opening_a_landmark_file_shows_its_image(start, folder, drawn):
    write_landmarks(folder / "7.pts", [Annotation(drawn.points[7])])
    user = start(folder / "7.pts")
    assert user.session.image == "7.png"
    assert_allclose(user.face.points, drawn.points[7], atol=1e-5)
    user.tab.commands["zero"].trigger()
    user.settle()
    assert_allclose(user.face.points, drawn.points[7] + 1, atol=1e-5)
    assert_allclose(read_folder(folder).annotations[0].points, user.face.points)


def test_the_review_leads_to_a_slip_and_one_key_mends_it(start, finish, folder, drawn):
    finish(range(12))
    scheme = built_in_scheme()
    slips = [Annotation(drawn.points[7, scheme.mirror_order], "7.png")]
    write_annotations(
        folder, scheme, [*slips, Annotation(drawn.points[4], "4.png").with_points(14, (70, 70))]
    )
    user = start()
    user.go("R", "J")
    assert (
        user.tab.side.review.findings.currentItem().text() == "7.png\nLeft and right are swapped throughout."
    )
    user.press("X")
    assert_array_equal(user.on_disk()[0].points, drawn.points[7])
    user.go("J")
    assert (user.session.image, user.editor.selection) == ("4.png", [14])


def test_names_are_shown_as_text(start, folder):
    shutil.copy(folder / "0.png", folder / "=1+1 &amp; é.PNG")
    face = Annotation([[5, 5], [9, 9]], "=1+1 &amp; é.PNG", [PointState.PLACED, PointState.UNSET])
    write_annotations(folder, Scheme("<i>s", ("=1+1", "<b>x")), [face])
    user = start(folder / face.image)
    assert "<b>x" in user.tab.prompt.text() and face.image in user.tab.progress.text()
    holders = [
        label for label in user.tab.findChildren(QLabel) if "<b>" in label.text() or "&amp;" in label.text()
    ]
    assert {label.textFormat() for label in holders} == {Qt.TextFormat.PlainText}
    assert "&lt;b&gt;x" in user.tab.side.guide.points.model().index(1).data(Qt.ItemDataRole.ToolTipRole)
