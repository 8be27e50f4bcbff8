"""bayeslens-cli suggest, and the lesson's file."""

import json
import random

import numpy as np
import pytest
from numpy.testing import assert_allclose

from bayeslens.engine import Annotation, BayesLensError, read_folder, write_image
from bayeslens.engine.cli.commands import run_command
from bayeslens.engine.landmarks.annotation import Status
from bayeslens.engine.landmarks.learning.model import FolderModel
from bayeslens.engine.landmarks.learning.training import Studied, fit_model
from bayeslens.engine.landmarks.marks import Marks
from bayeslens.engine.landmarks.scheme import Scheme, built_in_scheme, numbered_names
from bayeslens.engine.landmarks.store.folder import LandmarkFolder, write_annotations
from bayeslens.engine.landmarks.store.lessons import read_lesson, write_lesson

MINE = Scheme("mine", ("right pupil", "left pupil", *numbered_names(2)), eyes=((0,), (1,)))


def own_points(drawn):
    return np.concatenate(
        [drawn.points[:, :2], (drawn.points[:, [0, 1]] + drawn.points[:, [2, 3]]) / 2], axis=1
    )


@pytest.fixture
def make_folder(tmp_path, drawn):
    def make(name, rows):
        (tmp_path / name).mkdir()
        for at in rows:
            write_image(tmp_path / name / f"{at}.png", drawn.images[at].astype(np.uint8))
        return tmp_path / name

    return make


@pytest.fixture(scope="module")
def model(drawn):
    return fit_model(MINE, [Studied.of(drawn.images[at], own_points(drawn)[at], MINE) for at in (0, 4, 8)])


def suggest(*words):
    return run_command(["suggest", *map(str, words)])


def test_suggestions_are_stored_as_such_and_nobodys_work_changes(make_folder, drawn, capsys):
    folder = make_folder("faces", (0, 4, 8, 12))
    write_image(folder / "wall.png", np.full((90, 90), 128, np.uint8))
    write_annotations(folder, built_in_scheme(), [Annotation(drawn.points[0], "0.png")])
    LandmarkFolder(folder).save_marks("4.png", Marks(no_face=True), Marks())
    records = {path: path.read_bytes() for path in folder.rglob("faces/*.json")}
    for _ in range(2):
        assert suggest(folder) == 0
        assert "Suggested 2 faces in 2 images. No face was found in wall.png." in capsys.readouterr().out
    marks = dict(LandmarkFolder(folder).scan_marks())
    assert [marks[f"{at}.png"].status for at in (0, 4, 8)] == [Status.DONE, Status.NO_FACE, Status.SUGGESTED]
    assert np.abs(marks["8.png"].faces[0].points - drawn.points[8]).mean() < 2.5
    assert [face.image for face in read_folder(folder).annotations] == ["0.png"]
    assert all(path.read_bytes() == content for path, content in records.items())


def test_another_scheme_replaces_the_suggestions_and_a_broken_image_is_named(make_folder, capsys):
    folder = make_folder("faces", [0])
    (folder / "broken.png").write_bytes(b"")
    for word, size in (("68", 68), ("DLIB", 5)):
        assert suggest(folder, "--scheme", word) == 1 and "broken.png" in capsys.readouterr().err
        (face,) = LandmarkFolder(folder).faces("0.png")
        assert face.located.sum() == size
    assert suggest(folder, "--scheme", "23") == 1 and "one of 5, 20, 22" in capsys.readouterr().err


def test_what_one_folder_taught_serves_another(make_folder, drawn, tmp_path):
    first, second, lesson = (
        make_folder("first", (0, 4)),
        make_folder("second", [40]),
        tmp_path / "mine.lesson",
    )
    assert suggest(first, "--save-lesson", lesson) == 1
    write_annotations(first, MINE, [Annotation(own_points(drawn)[at], f"{at}.png") for at in (0, 4)])
    assert [suggest(first, "--save-lesson", lesson) for _ in range(2)] == [0, 1]
    assert suggest(second, "--lesson", lesson) == 0
    lesson.unlink()
    write_image(second / "44.png", drawn.images[44].astype(np.uint8))
    assert suggest(second) == 0
    for at in (40, 44):
        assert np.abs(LandmarkFolder(second).faces(f"{at}.png")[0].points - own_points(drawn)[at]).mean() < 2


def test_a_lesson_suggests_the_same_after_saving(model, drawn, tmp_path):
    write_lesson(tmp_path / "a.lesson", model.lesson)
    loaded, image = FolderModel(MINE, read_lesson(tmp_path / "a.lesson")), drawn.images[50]
    assert_allclose(loaded.find(image)[0].points, model.find(image)[0].points, atol=0.01)
    assert_allclose(loaded.eye_finder.find(image), model.eye_finder.find(image))


def test_a_damaged_lesson_is_refused_or_harmless(model, drawn, tmp_path):
    path, chance, refused = tmp_path / "a.lesson", random.Random(0), 0
    write_lesson(path, model.lesson)
    text = path.read_text()
    for _ in range(60):
        parent, key = {"": json.loads(text)}, ""
        root = parent
        while isinstance(node := parent[key], dict | list) and node and (not key or chance.random() < 0.8):
            parent, key = node, chance.choice(list(node) if isinstance(node, dict) else range(len(node)))
        old = parent[key]
        zeros = ["A" * len(old.rstrip("=")) + "=" * old.count("=")] * 4 if isinstance(old, str) else []
        parent[key] = chance.choice([None, -1, 10**12, "x", [], {}, [[]], *zeros])
        path.write_text(json.dumps(root[""]))
        try:
            lesson = read_lesson(path)
        except BayesLensError as error:
            refused += "a.lesson" in str(error)
        else:
            assert all(
                np.isfinite(face.points).all()
                for face in FolderModel(lesson.scheme, lesson).find(drawn.images[50])
            )
    assert refused > 30
    path.write_text(text.replace('"version": 1', '"version": 2', 1))
    with pytest.raises(BayesLensError, match="newer BayesLens"):
        read_lesson(path)
