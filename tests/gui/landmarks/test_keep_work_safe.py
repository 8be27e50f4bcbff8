import errno
import os
import random
import subprocess
import sys
import time
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from bayeslens.engine import read_folder

pytestmark = pytest.mark.usefixtures("missed")


def test_reopening_resumes_where_the_user_was(start, open_window, settle, drawn):
    user = start()
    user.go("D", "D")
    user.click(drawn.points[2, 0])
    user.window.close()
    tab = open_window("Landmarks").current_tab
    settle(tab)
    assert (tab.session.image, tab.editor.current) == ("2.png", 1)


def test_a_full_disk_is_told_and_the_edit_is_saved_when_there_is_room(
    start, monkeypatch, qtbot, answers, drawn
):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    user, answers.yes = start(), False
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        user.click(drawn.points[0, 0])
        assert "No space left" in user.tab.banner.text() and "NOT SAVED" in user.tab.progress.text()
        user.go("D", "A")
        assert user.face.located.sum() == 1
        assert not user.window.close() and "0.png" in answers.asked[0]
    qtbot.waitUntil(lambda: not user.session.unsaved, timeout=20_000)
    assert user.on_disk()[0].located.sum() == 1 and not user.tab.banner.text()


def test_an_unwritable_folder_can_be_marked_all_the_same(start, folder, drawn, user_data):
    (folder / "bayeslens-landmarks").touch()
    user = start()
    user.click(drawn.points[0, 0])
    assert str(user_data) in user.tab.banner.text()
    assert start().face.located.sum() == 1


def test_a_second_window_loses_nothing(start, finish, drawn):
    finish([0])
    first, second = start(), start()
    first.drag(drawn.points[0, 19], (40, 125))
    second.drag(drawn.points[0, 14], (50, 66))
    assert "Another window" in second.tab.banner.text()
    assert_allclose(second.face.points[[19, 14]], [(40, 125), (50, 66)], atol=0.5)
    first.session.undo()
    assert_allclose(first.on_disk()[0].points[[19, 14]], [drawn.points[0, 19], (50, 66)], atol=0.5)


def test_a_damaged_record_locks_only_its_image(start, finish, folder, drawn):
    finish([0, 1])
    record = folder / "bayeslens-landmarks" / "faces" / "0.png.json"
    record.write_text('{"format": ')
    user = start()
    user.click(drawn.points[0, 0])
    user.press("M", "C", "Return")
    assert "0.png.json, line 1" in user.tab.banner.text() and record.read_text() == '{"format": '
    assert user.tab.learner.face_count == 1
    user.tab.commands["aside"].trigger()
    user.click(drawn.points[0, 0])
    assert user.on_disk()[0].located.sum() == 1


def test_a_broken_or_vanished_image_is_named_and_the_rest_works(start, folder, drawn):
    (folder / "1.png").write_bytes(b"")
    user = start()
    (folder / "5.png").unlink()
    user.go("D")
    assert "1.png" in user.tab.banner.text() and not user.editor.ready
    user.go("D")
    assert not user.tab.banner.text()
    user.go("D", "D", "D")
    assert "5.png" in user.tab.banner.text()
    user.go("F5")
    assert len(user.session.images) == 11


def test_a_folder_without_images_leaves_the_open_one(start, tmp_path):
    user = start()
    (tmp_path / "empty").mkdir()
    user.window.open_paths([tmp_path / "empty"])
    user.settle()
    assert "no images" in user.tab.banner.text() and user.editor.ready


def test_every_completed_edit_survives_a_kill(folder, finish, drawn, user_data):
    """BAYESLENS_KILLS=200 makes this the long run."""
    finish([0, 1])
    chance, worker = random.Random(0), Path(__file__).with_name("nudge_until_killed.py")
    total = 0
    for _ in range(int(os.environ.get("BAYESLENS_KILLS", 2))):
        with subprocess.Popen([sys.executable, worker, folder, user_data], stdout=subprocess.PIPE) as child:
            assert child.stdout.read(1) == b"."
            time.sleep(chance.uniform(0, 0.1))
            child.kill()
            completed = 1 + len(child.stdout.read())
        found = read_folder(folder)
        stored = round(found.annotations[0].points[0, 0] - drawn.points[0, 0, 0])
        assert stored - total in (completed, completed + 1)
        assert not found.notes
        assert_allclose(found.annotations[0].points[1:], drawn.points[0, 1:])
        assert_allclose(found.annotations[1].points, drawn.points[1])
        total = stored
