"""The rules of editing, with no window."""

import numpy as np
import pytest

from bayeslens.engine import BayesLensError, read_folder
from bayeslens.engine.landmarks.annotation import PointState
from bayeslens.engine.landmarks.editing.editor import Editor
from bayeslens.engine.landmarks.editing.session import Session
from bayeslens.engine.landmarks.learning.assist import Assistant
from bayeslens.engine.landmarks.marks import Marks
from bayeslens.engine.landmarks.store.folder import LandmarkFolder


@pytest.fixture
def editor(photos):
    session = Session()
    editor = Editor(session, Assistant())
    session.moved.connect(lambda: editor.show_image(np.zeros((40, 60))))
    session.open(LandmarkFolder(photos))
    return editor


def placed(photos):
    return {face.image: face.points[face.located].tolist() for face in read_folder(photos).annotations}


def test_a_new_edit_ends_what_could_be_redone(editor, photos):
    for x in (1, 2):
        editor.click(np.array([x, 5]))
    editor.session.undo()
    editor.click(np.array([3, 5]))
    editor.session.redo()
    assert placed(photos) == {"a.png": [[1, 5], [3, 5]]}


def test_a_click_beside_the_image_places_nothing(editor, photos):
    for position in ((-1, 5), (60, 5), (5, 40)):
        editor.click(np.array(position))
    assert not placed(photos)


def test_undo_never_reaches_another_image_that_took_the_name(editor, photos):
    session = editor.session
    for x in (1, 2):
        editor.click(np.array([x, 5]))
    session.show("c.png")
    (photos / "a.png").rename(photos / "z.png")
    (photos / "b.png").rename(photos / "a.png")
    session.undo()
    assert not session.faces and not session.history.done and placed(photos) == {"z.png": [[1, 5], [2, 5]]}


def test_edits_that_waited_are_merged_with_another_windows(editor, photos, monkeypatch):
    def refuse(*_):
        raise BayesLensError("Full.")

    delays = []
    editor.session.saves.due.connect(delays.append)
    with monkeypatch.context() as patch:
        patch.setattr(LandmarkFolder, "save_marks", refuse)
        for x in (1, 2):
            editor.click(np.array([x, 5]))
    assert editor.session.unsaved == ["a.png"] and delays == [2, 2]
    assert [face.located.sum() for face in editor.session.collector()()] == [2]
    blank = editor.face.with_points([0, 1], state=PointState.UNSET)
    LandmarkFolder(photos).save("a.png", [blank.with_points(5, (9, 9), PointState.PLACED)])
    editor.session.saves.flush()
    assert placed(photos) == {"a.png": [[1, 5], [2, 5], [9, 9]]} and editor.face.located.sum() == 3


def test_an_offered_face_is_stored_only_with_the_first_edit(editor, photos, make_face):
    editor.session.offer(Marks((make_face().with_points(np.arange(22), state=PointState.SUGGESTED),)))
    assert not (photos / "bayeslens-landmarks").exists()
    LandmarkFolder(photos).save("a.png", [])
    editor.confirm()
    assert LandmarkFolder(photos).faces("a.png")[0].located.all()
