import errno
import json
import os
import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from bayeslens.engine import BayesLensError, read_folder, write_image, write_landmarks
from bayeslens.engine.landmarks.annotation import PointState
from bayeslens.engine.landmarks.scheme import (
    BUILT_IN_SIZES,
    Scheme,
    built_in_scheme,
    read_scheme,
    shared_points,
)
from bayeslens.engine.landmarks.store.folder import LandmarkFolder, write_annotations


@pytest.fixture
def marked(photos, scheme, make_face):
    faces = {name: make_face(name) for name in ("a.png", "b.png")}
    write_annotations(photos, scheme, faces.values())
    return faces


def record(photos, image):
    return photos / "bayeslens-landmarks" / "faces" / f"{image}.json"


def owners(photos, faces):
    """Which image has which of the original faces now."""
    found = read_folder(photos).annotations
    return {
        face.image: next((name for name, old in faces.items() if old.same_as(face)), "new") for face in found
    }


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_every_state_is_stored_exactly_and_readably(photos, make_face):
    face = make_face().with_points([1, 2, 3, 4], state=np.array([0, 1, 2, 4]))
    LandmarkFolder(photos).save("a.png", [face, make_face()])
    assert LandmarkFolder(photos).faces("a.png")[0].same_as(face)
    stored = json.loads(record(photos, "a.png").read_text())
    assert stored["version"] == 1
    assert stored["faces"][0]["right pupil"] == [*face.points[0], "placed"]


def test_suggestions_are_left_out_of_a_folders_faces(photos, scheme, make_face):
    guessed = make_face("a.png").with_points(np.arange(22), state=PointState.SUGGESTED)
    write_annotations(
        photos, scheme, [guessed, make_face("b.png").with_points(5, state=PointState.SUGGESTED)]
    )
    folder = read_folder(photos)
    (face,) = folder.annotations
    assert face.image == "b.png" and np.isnan(face.points[5]).all()
    assert folder.unfinished == ["a.png", "b.png", "c.png"]


def test_the_store_wins_over_other_files_which_stay_as_they_are(photos, make_face):
    faces = {name: make_face(name) for name in ("a.png", "b.png", "c.png")}
    write_landmarks(photos, list(faces.values()), "ljson")
    before = snapshot(photos)
    folder = LandmarkFolder(photos)
    list(folder.scan())
    assert snapshot(photos) == before
    folder.save("a.png", [make_face()])
    folder.save("b.png", [])
    assert owners(photos, faces) == {"a.png": "new", "c.png": "c.png"}
    assert before.items() <= snapshot(photos).items()


def test_stray_malformed_and_orphaned_files_do_no_harm(photos, make_face):
    write_landmarks(photos / "A.PTS", [make_face()])
    write_landmarks(photos / "gone.pts", [make_face()])
    strays = {
        "b.pts": "broken",
        "README.txt": "Some words, here.",
        "x.json": "[1]",
        "._a.pts": "\0",
        "y.xml": "<a/>",
    }
    for name, text in strays.items():
        (photos / name).write_text(text)
    folder = read_folder(photos)
    assert [face.image for face in folder.annotations] == ["a.png"]
    assert len(folder.notes) == 2 and "gone.pts" in folder.notes[0] and "b.pts" in folder.notes[1]


def test_a_coarser_export_does_not_displace_the_original(photos, make_face):
    faces = {"a.png": make_face()}
    write_landmarks(photos / "z.json", list(faces.values()))
    os.utime(photos / "z.json", (1e9, 1e9))
    for key in ("dlib", "pts"):
        write_landmarks(photos, list(faces.values()), key)
    assert owners(photos, faces) == {"a.png": "a.png"}


def test_a_table_of_boxes_does_not_become_the_scheme(photos, scheme):
    (photos / "boxes.csv").write_text("image,x1,y1,x2,y2\na.png,1,2,30,30")
    folder = read_folder(photos)
    assert folder.scheme == scheme and not folder.annotations


def test_images_of_one_name_in_other_folders_are_not_mixed_up(photos):
    (photos / "t.csv").write_text(
        "one/a.png,1,1,2,2,3,3\nphotos/a.png,4,4,5,5,6,6\none/b.png,1,1,2,2,3,3\ntwo/b.png,1,1,2,2,3,3"
    )
    (face,) = read_folder(photos).annotations
    assert_array_equal(face.points[0], [4, 4])


def test_points_follow_a_renamed_image(photos, marked):
    (photos / "a.png").rename(photos / "z.png")
    assert owners(photos, marked) == {"b.png": "b.png", "z.png": "a.png"}
    assert "a.png to z.png" in read_folder(photos).notes[0]


def test_points_follow_images_that_took_each_others_names(photos, marked, make_face):
    for old, new in (("c", "d"), ("b", "c"), ("a", "b"), ("d", "a")):
        (photos / f"{old}.png").rename(photos / f"{new}.png")
    assert owners(photos, marked) == {"b.png": "a.png", "c.png": "b.png"}
    folder = LandmarkFolder(photos)
    folder.save("a.png", [make_face()])
    assert owners(photos, marked) == {"a.png": "new", "b.png": "a.png", "c.png": "b.png"}
    assert not read_folder(photos).notes


def test_a_swap_is_noticed_before_the_first_save(photos, marked, make_face):
    for old, new in (("a", "x"), ("c", "a"), ("x", "c")):
        (photos / f"{old}.png").rename(photos / f"{new}.png")
    LandmarkFolder(photos).save("a.png", [make_face()])
    assert owners(photos, marked) == {"a.png": "new", "b.png": "b.png", "c.png": "a.png"}


def test_an_image_renamed_while_it_is_being_marked_keeps_its_points(photos, make_face):
    folder, faces = LandmarkFolder(photos), {"c.png": make_face("c.png")}
    folder.visit("c.png")
    (photos / "c.png").rename(photos / "d.png")
    folder.save("c.png", [faces["c.png"]])
    assert owners(photos, faces) == {"d.png": "c.png"}


def test_an_edit_goes_to_the_picture_that_was_shown(photos, marked):
    folder = LandmarkFolder(photos)
    folder.visit("a.png")
    for old, new in (("a", "x"), ("b", "a"), ("x", "b")):
        (photos / f"{old}.png").rename(photos / f"{new}.png")
    folder.save("a.png", [marked["a.png"].with_points(0, (1, 1))], [marked["a.png"]])
    assert owners(photos, marked) == {"a.png": "b.png", "b.png": "new"}


def test_a_deleted_image_gets_its_points_back_when_it_returns(photos, marked, tmp_path):
    (photos / "a.png").rename(tmp_path / "bin.png")
    assert owners(photos, marked) == {"b.png": "b.png"}
    assert "gone" in read_folder(photos).notes[0]
    (tmp_path / "bin.png").rename(photos / "a.png")
    assert owners(photos, marked) == {"a.png": "a.png", "b.png": "b.png"}


def test_a_retouched_image_keeps_its_points_with_a_note(photos, marked):
    write_image(photos / "a.png", np.zeros((40, 60), np.uint8))
    assert owners(photos, marked)["a.png"] == "a.png"
    assert "changed" in read_folder(photos).notes[0]


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda text: text[:200], "not valid JSON"),
        (lambda text: text.replace('"version": 1', '"version": 3'), "newer"),
    ],
)
def test_a_damaged_or_newer_record_is_never_overwritten(photos, marked, make_face, spoil, words):
    spoiled = spoil(record(photos, "a.png").read_text())
    record(photos, "a.png").write_text(spoiled)
    folder = LandmarkFolder(photos)
    with pytest.raises(BayesLensError, match=words):
        folder.save("a.png", [make_face()])
    assert record(photos, "a.png").read_text() == spoiled
    assert owners(photos, marked) == {"b.png": "b.png"}
    assert words in read_folder(photos).notes[0]
    assert folder.set_aside("a.png").read_text() == spoiled
    folder.save("a.png", [make_face()])


def test_points_outlive_a_damaged_scheme_file(photos, make_face):
    faces = {"a.png": make_face(count=3)}
    write_annotations(photos, Scheme("mine", ("tip", "left", "right")), faces.values())
    file = photos / "bayeslens-landmarks" / "scheme.json"
    file.write_text("{")
    folder = LandmarkFolder(photos)
    folder.save("b.png", [make_face(count=3)])
    with pytest.raises(BayesLensError):
        folder.set_scheme(built_in_scheme())
    assert file.read_text() == "{"
    assert owners(photos, faces) == {"a.png": "a.png", "b.png": "new"}


@pytest.mark.parametrize("size", [5, 20])
def test_points_outlive_a_lost_scheme_file_in_their_own_scheme(photos, make_face, size):
    write_annotations(photos, built_in_scheme(size), [make_face(count=size)])
    (photos / "bayeslens-landmarks" / "scheme.json").unlink()
    assert read_folder(photos).scheme == built_in_scheme(size)


def test_a_full_disk_leaves_the_old_record(photos, marked, make_face, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = snapshot(photos)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(BayesLensError, match="No space left"):
        LandmarkFolder(photos).save("a.png", [make_face()])
    assert snapshot(photos) == before


def test_work_on_an_unwritable_folder_is_kept_and_later_brought_home(photos, make_face, user_data):
    (photos / "bayeslens-landmarks").touch()  # Permissions would not stop an administrator.
    faces = {"a.png": make_face()}
    assert str(user_data) in LandmarkFolder(photos).save("a.png", [faces["a.png"]]).warning
    assert owners(photos, faces) == {"a.png": "a.png"}
    (photos / "bayeslens-landmarks").unlink()
    LandmarkFolder(photos).save("b.png", [make_face()])
    shutil.rmtree(user_data)
    assert owners(photos, faces) == {"a.png": "a.png", "b.png": "new"}


def test_work_kept_elsewhere_is_not_dropped_when_the_folders_owner_overtakes_it(photos, marked, make_face):
    copy = LandmarkFolder(photos).store.spare / "faces" / "a.png.json"
    copy.parent.mkdir(parents=True)
    copy.write_text("mine")
    os.utime(copy, (1e9, 1e9))
    assert "newer points for a.png" in read_folder(photos).notes[-1]
    LandmarkFolder(photos).save("a.png", [make_face()])
    assert [path.read_text() for path in (photos / "bayeslens-landmarks" / "set aside").iterdir()] == ["mine"]


def test_two_windows_merge_their_edits_to_one_face(photos, marked):
    first, second, base = LandmarkFolder(photos), LandmarkFolder(photos), marked["a.png"]
    first.save("a.png", [base.with_points(0, (1, 1))], [base])
    saved = second.save("a.png", [base.with_points(1, (2, 2))], [base])
    assert "both" in saved.warning
    assert first.faces("a.png")[0].same_as(base.with_points([0, 1], [(1, 1), (2, 2)]))


def test_where_two_windows_clash_the_other_version_is_kept(photos, marked):
    first, second, base = LandmarkFolder(photos), LandmarkFolder(photos), marked["a.png"]
    first.save("a.png", [base.with_points(0, (1, 1))], [base])
    saved = second.save("a.png", [base.with_points(0, (2, 2))], [base])
    (copy,) = (photos / "bayeslens-landmarks" / "set aside").iterdir()
    assert str(copy) in saved.warning
    assert json.loads(copy.read_text())["faces"][0]["right pupil"] == [1, 1, "placed"]
    assert_array_equal(first.faces("a.png")[0].points[0], (2, 2))


def test_changing_the_scheme_loses_no_point(photos, marked, scheme):
    folder = LandmarkFolder(photos)
    folder.set_scheme(built_in_scheme(5))
    (small,) = folder.faces("a.png")
    assert_array_equal(small.points, marked["a.png"].points[[0, 1, 14, 2, 3]])
    folder.save("a.png", [small.with_points(2, (9, 9))])
    folder.set_scheme(scheme)
    assert folder.faces("a.png")[0].same_as(marked["a.png"].with_points(14, (9, 9)))


def test_a_scheme_of_ones_own_is_kept_when_another_is_chosen(photos, scheme):
    folder, own = (
        LandmarkFolder(photos),
        Scheme("mine", ("a", "b"), ((0, 1),), ((0,), (1,)), ((0, 1),), keys=("k", "b")),
    )
    folder.set_scheme(own)
    folder.set_scheme(scheme)
    assert read_scheme(next((photos / "bayeslens-landmarks" / "set aside").iterdir())) == own


def test_an_image_with_the_longest_name_can_be_marked(photos, make_face):
    name = "n" * 251 + ".png"
    try:
        (photos / "a.png").rename(photos / name)
    except OSError:
        pytest.skip("this file system has a lower limit")
    LandmarkFolder(photos).save(name, [make_face()])
    assert read_folder(photos).annotations[0].image == name


def test_schemes_share_points_by_name(scheme):
    assert shared_points(built_in_scheme(20), scheme) == (list(range(20)), list(range(20)))
    assert shared_points(built_in_scheme(5), scheme)[1] == [0, 1, 14, 2, 3]


@pytest.mark.parametrize("size", BUILT_IN_SIZES)
def test_built_in_templates_are_symmetric_with_eyes_in_place(size):
    scheme = built_in_scheme(size)
    template = np.array(scheme.template)
    assert_array_equal(template[scheme.mirror_order] * (-1, 1), template)
    assert_allclose(scheme.eye_centres(template), [[-0.5, 0], [0.5, 0]], atol=0.01)


@pytest.mark.parametrize(("name", "size", "count"), [("imm", 58, 160), ("london", 189, 102)])
def test_real_folders_just_open(data_folder, name, size, count):
    folder = read_folder(data_folder / name)
    assert (folder.scheme, len(folder.annotations), folder.notes) == (built_in_scheme(size), count, [])
