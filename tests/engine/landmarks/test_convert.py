import shutil

import pytest
from numpy.testing import assert_allclose

from bayeslens.engine import read_landmarks, write_landmarks
from bayeslens.engine.cli.main import main
from bayeslens.engine.landmarks.annotation import PointState
from bayeslens.engine.landmarks.store.folder import write_annotations


@pytest.fixture
def convert(capsys):
    def run(*words):
        status = main(["convert", *map(str, words)])
        return status, *capsys.readouterr()

    return run


def test_a_marked_folder_becomes_one_file_or_many(convert, photos, scheme, make_face, tmp_path):
    faces = [make_face("a.png"), make_face("b.png").with_points(4, state=PointState.MISSING)]
    write_annotations(photos, scheme, faces)
    assert convert(photos, "-o", tmp_path / "all.json")[:2] == (
        0,
        f"Wrote 2 faces to {tmp_path / 'all.json'}.\n",
    )
    assert_allclose(
        [face.points for face in read_landmarks(tmp_path / "all.json")], [face.points for face in faces]
    )
    status, _, notes = convert(photos, "-o", tmp_path / "pts", "--to", "pts")
    assert status == 0 and "b.png" in notes and "missing" in notes
    assert [path.name for path in (tmp_path / "pts").iterdir()] == ["a.pts"]


def test_a_folder_without_images_is_read_file_by_file(convert, make_face, tmp_path):
    write_landmarks(tmp_path / "in", [make_face("a.png"), make_face("b.png")], "tem")
    (tmp_path / "in" / "c.tem").write_text("3")
    status, _, notes = convert(tmp_path / "in", "-o", tmp_path / "out.csv")
    assert status == 1 and "c.tem, line 1" in notes
    assert [face.image for face in read_landmarks(tmp_path / "out.csv")] == ["a", "b"]


def test_the_origin_of_pts_can_be_changed(convert, tmp_path):
    (tmp_path / "a.pts").write_text("n_points: 1\n{\n4 5\n}")
    convert(tmp_path / "a.pts", "-o", tmp_path / "b.pts", "--pts-origin", 0)
    convert(tmp_path / "a.pts", "-o", tmp_path / "c.pts", "--out-pts-origin", 0)
    assert "\n5 6\n" in (tmp_path / "b.pts").read_text() and "\n3 4\n" in (tmp_path / "c.pts").read_text()


def test_nothing_is_replaced_unasked(convert, make_face, tmp_path):
    write_landmarks(tmp_path / "in.csv", [make_face()])
    (tmp_path / "out.xml").write_text("mine")
    status, _, message = convert(tmp_path / "in.csv", "-o", tmp_path / "out.xml")
    assert status == 1 and "--overwrite" in message and (tmp_path / "out.xml").read_text() == "mine"
    assert convert(tmp_path / "in.csv", "-o", tmp_path / "out.xml", "--overwrite")[0] == 0


@pytest.mark.parametrize(
    ("source", "target", "words"),
    [
        ("none.csv", "o.csv", "Cannot read"),
        ("photos", "o.csv", "no accepted points"),
        ("in.csv", "o", "choose one of"),
        ("in.csv", "o.pts", "give a folder"),
        ("in.csv", "o.tps", "size of the image"),
    ],
)
def test_failures_are_one_line(convert, make_face, tmp_path, source, target, words):
    write_landmarks(tmp_path / "in.csv", [make_face("gone.png"), make_face("lost.png")])
    status, _, message = convert(tmp_path / source, "-o", tmp_path / target)
    assert status == 1 and words in message and message.count("\n") == 1
    assert not (tmp_path / target).exists()


def test_images_of_one_name_in_two_folders_stay_apart(convert, photos, scheme, make_face, tmp_path):
    write_annotations(photos, scheme, [make_face()])
    other = shutil.copytree(photos, tmp_path / "other")
    convert(photos, other, "-o", tmp_path / "all.xml")
    assert [face.path for face in read_landmarks(tmp_path / "all.xml")] == [photos / "a.png", other / "a.png"]
    assert convert(photos, other, "-o", tmp_path / "pts", "--to", "pts")[0] == 0
    assert sorted(path.parent.name for path in tmp_path.glob("pts/*/a.pts")) == ["other", "photos"]


def test_the_output_never_takes_the_place_of_one_of_its_inputs(convert, photos, make_face, tmp_path):
    first, second = (write_landmarks(tmp_path / f"{name}.csv", [make_face()]).files[0] for name in "ab")
    for target in (first, photos / "a.png"):
        before = target.read_bytes()
        assert convert(first, second, "-o", target, "--to", "csv", "--overwrite")[0] == 1
        assert target.read_bytes() == before
    assert convert(first, "-o", first, "--overwrite")[0] == 0


def test_a_deleted_second_face_does_not_survive_in_an_earlier_export(make_face, tmp_path):
    write_landmarks(tmp_path, [make_face("a.png"), make_face("a.png")], "pts")
    assert (tmp_path / "a.face2.pts").exists()
    write_landmarks(tmp_path, [make_face("a.png")], "pts", overwrite=True)
    assert [path.name for path in tmp_path.glob("*.pts")] == ["a.pts"]


def test_a_malformed_file_beside_the_images_fails_the_command_but_not_the_rest(
    convert, photos, make_face, tmp_path
):
    write_landmarks(photos / "a.pts", [make_face("a.png")])
    (photos / "b.pts").write_text("version: 1")
    status, _, notes = convert(photos, "-o", tmp_path / "all.csv")
    assert status == 1 and "b.pts" in notes
    assert len(read_landmarks(tmp_path / "all.csv")) == 1
