"""Ways in which people really treat their folders, none of which may lose or misplace their points."""

import json
import os
import shutil
import time
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from odd_disks import OddDisk
from PIL import Image

from bayeslens.engine import Annotation, read_folder
from bayeslens.engine.faces.datasets.people import read_people, write_people
from bayeslens.engine.landmarks.annotation import Details, PointState, same_faces
from bayeslens.engine.landmarks.scheme import Scheme, built_in_scheme
from bayeslens.engine.landmarks.store.content import content_of
from bayeslens.engine.landmarks.store.exporting import write_landmarks
from bayeslens.engine.landmarks.store.folder import LandmarkFolder
from bayeslens.engine.landmarks.store.merging import merge_faces

STORE = "bayeslens-landmarks"


def face_of(number, count=22):
    """A face whose first x is its number."""
    return Annotation(np.c_[number + np.arange(count) / 4, np.arange(count) % 20])


def shown(root):
    return {face.image: round(face.points[0, 0]) for face in read_folder(root).annotations}


def notes(root):
    return " ".join(read_folder(root).notes)


def tick():
    time.sleep(0.02)


def retouch(path, change=lambda pixels: np.minimum(pixels, 240) + 9):
    with Image.open(path) as image:
        pixels = np.array(image)
    Image.fromarray(change(pixels)).save(path)


def swap(first, second):
    spare = first.with_name("t")
    for old, new in ((first, spare), (second, first), (spare, second)):
        old.rename(new)


@pytest.fixture
def root(tmp_path, drawn):
    """Six drawn people, 1.png to 6.png, who look as alike as the faces of a real set."""
    (path := tmp_path / "set").mkdir()
    for number in range(1, 7):
        Image.fromarray(drawn.images[4 * number].astype(np.uint8)).save(path / f"{number}.png")
    tick()
    return path


def mark(root, image, number, *, as_released=False):
    folder = LandmarkFolder(root)
    folder.visit(image)
    saved = folder.save(image, [face_of(number)], folder.faces(image))
    if as_released:
        file = (root / image).parent / STORE / "faces" / f"{(root / image).name}.json"
        record = json.loads(file.read_text())
        file.write_text(
            json.dumps({k: record[k] for k in ("format", "version", "image", "fingerprint", "faces")})
        )
    tick()
    return saved


@pytest.fixture(params=[False, True], ids=["present", "released"])
def mark_all(request, root):
    """Marks images with their numbers, in records of this release or as the first wrote them."""
    return lambda *numbers: [mark(root, f"{at}.png", at, as_released=request.param) for at in numbers]


@pytest.mark.parametrize("marked", [(2, 3, 4), (1,), (3,), (1, 2, 6)])
def test_points_follow_a_renumbering(root, mark_all, marked):
    mark_all(*marked)
    (root / "1.png").unlink()
    for number in range(2, 7):
        (root / f"{number}.png").rename(root / f"{number - 1}.png")
    expected = {f"{number - 1}.png": number for number in marked if number > 1}
    assert shown(root) == expected and ("are kept" in notes(root)) == (1 in marked)
    LandmarkFolder(root).tidy()
    assert shown(root) == expected and "followed" not in notes(root)


@pytest.mark.parametrize("while_open", [False, True])
def test_a_marked_and_an_unmarked_image_swap_names(root, mark_all, while_open):
    mark_all(2)
    folder = LandmarkFolder(root)
    swap(root / "1.png", root / "2.png")
    folder = folder if while_open else LandmarkFolder(root)
    assert same_faces(folder.faces("1.png"), [face_of(2)]) and not folder.faces("2.png")
    folder.save("2.png", [face_of(9)], [])
    assert shown(root) == {"1.png": 2, "2.png": 9}


@pytest.mark.parametrize("backup", ["1 copy.png", "z.png", "backup/1.png"])
@pytest.mark.parametrize("copy", [shutil.copy, shutil.copy2, shutil.move])
def test_a_retouched_original_keeps_its_face_beside_its_backup(root, mark_all, backup, copy):
    mark_all(1)
    (root / "backup").mkdir()
    copy(root / "1.png", root / backup)
    shutil.copy(root / backup, root / "1.png")
    retouch(root / "1.png")
    assert shown(root) == {"1.png": 1, backup: 1} and "check their points: 1.png" in notes(root)
    mark(root, "1.png", 9)
    assert shown(root) == {"1.png": 9, backup: 1}


def test_copies_that_were_marked_differently_keep_their_own_points_when_renamed(root):
    shutil.copy(root / "1.png", root / "copy.png")
    for image, number in (("1.png", 1), ("copy.png", 9)):
        mark(root, image, number)
    (root / "1.png").rename(root / "x.png")
    (root / "copy.png").rename(root / "y.png")
    assert shown(root) == {"x.png": 1, "y.png": 9}


@pytest.mark.parametrize("value", [1.7e18, "1700", None, [1]])
def test_a_record_with_spoiled_hints_still_follows_its_image(root, value):
    mark(root, "1.png", 1)
    file = root / STORE / "faces" / "1.png.json"
    file.write_text(
        json.dumps(json.loads(file.read_text()) | dict.fromkeys(("saved", "file", "look"), value))
    )
    (root / "1.png").rename(root / "z.png")
    assert shown(root) == {"z.png": 1}


def test_a_new_image_under_a_renamed_ones_name_is_unmarked(root, mark_all):
    mark_all(1)
    (root / "1.png").rename(root / "z.png")
    shutil.copy(root / "2.png", root / "1.png")
    assert shown(root) == {"z.png": 1}


def test_points_are_scaled_with_a_resized_image_and_follow_a_converted_one(root):
    for number in (1, 2):
        mark(root, f"{number}.png", number)
    with Image.open(root / "1.png") as first, Image.open(root / "2.png") as second:
        first.resize((46, 65)).save(root / "1.png")
        second.save(root / "2.jpg", quality=90)
    (root / "2.png").unlink()
    small, converted = read_folder(root).annotations
    assert_allclose(small.points, (face_of(1).points + 0.5) / 2 - 0.5)
    assert converted.image == "2.jpg" and converted.same_as(face_of(2))


@pytest.mark.parametrize("change", [np.rot90, np.flipud, lambda pixels: pixels[20:, 14:]])
def test_points_are_withheld_from_a_turned_or_cropped_image(root, change):
    mark(root, "1.png", 1)
    retouch(root / "1.png", change)
    assert not shown(root) and "of the same name are kept" in notes(root)


def test_an_edit_that_the_program_has_seen_still_follows_a_rename(root):
    mark(root, "1.png", 1)
    retouch(root / "1.png")
    LandmarkFolder(root).tidy()
    (root / "1.png").rename(root / "z.png")
    assert shown(root) == {"z.png": 1} and "check their points: z.png" in notes(root)


def test_a_change_of_case_on_a_disk_that_ignores_it(root, mark_all, monkeypatch):
    mark_all(1, 2, 3)
    OddDisk(monkeypatch, root, ignores_case=True)
    for number in (1, 2, 3):
        (root / f"{number}.png").rename(root / f"{number}.PNG")
    assert (root / "1.png").exists() and "1.PNG" in [path.name for path in root.iterdir()]
    retouch(root / "3.PNG")
    mark(root, "1.PNG", 9)
    assert shown(root) == {"1.PNG": 9, "2.PNG": 2, "3.PNG": 3}


@pytest.mark.parametrize("new_name", ["renamed", "elsewhere/set"])
@pytest.mark.parametrize("prefix", ["", "ann/"])
def test_the_open_folder_is_renamed_or_moved(root, new_name, prefix):
    (root / prefix).mkdir(exist_ok=True)
    (root / "2.png").rename(root / f"{prefix}2.png")
    mark(root, "1.png", 1)
    folder, new = LandmarkFolder(root), root.parent / new_name
    folder.visit(f"{prefix}2.png")
    new.parent.mkdir(exist_ok=True)
    root.rename(new)
    folder.save(f"{prefix}2.png", [face_of(2)], [])
    assert not root.exists() and shown(new) == {"1.png": 1, f"{prefix}2.png": 2}


def test_other_tools_files_are_still_read_after_the_open_folder_was_renamed(root):
    write_landmarks(root / "1.pts", [face_of(1)])
    folder = LandmarkFolder(root)
    root.rename(root.with_name("renamed"))
    assert same_faces(folder.faces("1.png"), [face_of(1)])


@pytest.mark.parametrize("keys", [slice(None, None, -1), slice(3, 8)], ids=["reordered", "narrower"])
@pytest.mark.parametrize("origin", [1, 0])
def test_an_export_over_the_originals_keeps_every_point_under_its_name(root, scheme, keys, origin):
    write_landmarks(root, [replace(face_of(at), image=f"{at}.png") for at in (1, 2)], "pts")
    LandmarkFolder(root).set_scheme(Scheme("mine", scheme.names[keys]), edited=True)
    found = read_folder(root)
    write_landmarks(root, found.annotations, "pts", scheme=found.scheme, pts_origin=origin, overwrite=True)
    assert_allclose(read_folder(root).annotations[1].points, face_of(2).points[keys])
    LandmarkFolder(root).set_scheme(scheme)
    assert_allclose(read_folder(root).annotations[1].points, face_of(2).points)


@pytest.mark.parametrize("key", ["pts", "csv"])
def test_an_export_beside_the_images_does_not_show_on_the_next_of_that_name(root, key):
    mark(root, "1.png", 1)
    write_landmarks(root, read_folder(root).annotations, key)
    assert not notes(root)
    swap(root / "1.png", root / "2.png")
    assert shown(root) == {"2.png": 1} and "made for another image" in notes(root)


def test_a_deleted_faces_earlier_export_is_named(root, tmp_path):
    for number in (1, 2):
        mark(root, f"{number}.png", number)
    write_landmarks(tmp_path / "out", read_folder(root).annotations, "pts")
    LandmarkFolder(root).save("2.png", [])
    export = write_landmarks(tmp_path / "out", read_folder(root).annotations, "pts", overwrite=True)
    assert "2.pts" in " ".join(export.notes)


def test_points_of_an_unknown_scheme_outlive_an_edit_in_another(root, scheme):
    write_landmarks(root / "1.pts", [face_of(1, 46)])
    folder = LandmarkFolder(root)
    own = folder.scheme
    folder.set_scheme(scheme)
    (face,) = folder.faces("1.png")
    folder.save("1.png", [face.with_points(0, (5, 5), PointState.PLACED)], [face])
    (root / "1.pts").unlink()
    LandmarkFolder(root).set_scheme(own)
    assert_allclose(read_folder(root).annotations[0].points, face_of(1, 46).points)


def test_points_that_the_first_release_lost_sight_of_return(root, scheme):
    mark(root, "1.png", 9, as_released=True)
    write_landmarks(root / "1.pts", [face_of(1, 46)])
    folder = LandmarkFolder(root)
    folder.set_scheme(folder.known_schemes()[-1])
    assert shown(root) == {"1.png": 1} and len(folder.faces("1.png")[0].other_points) == 22


def test_two_read_only_cards_at_one_mount_point(root, tmp_path, monkeypatch):
    mount, disk = tmp_path / "card", OddDisk(monkeypatch, tmp_path)

    def insert(number):
        disk.read_only.clear()
        shutil.rmtree(mount, ignore_errors=True)
        mount.mkdir()
        shutil.copy(root / f"{number}.png", mount / "IMG_1.png")
        disk.read_only.add(mount)

    for number in (1, 2):
        insert(number)
        assert not shown(mount)
        assert "Read-only" in mark(mount, "IMG_1.png", number).warning
    for number in (1, 2):
        insert(number)
        assert shown(mount) == {"IMG_1.png": number}


@pytest.mark.parametrize("days_later", [0, 2])
def test_edits_to_a_read_only_folder_count_whatever_its_dates(root, mark_all, monkeypatch, days_later):
    mark_all(1)
    for file in (root / STORE).rglob("*.json"):
        os.utime(file, (time.time() + 86400,) * 2)
    disk = OddDisk(monkeypatch, root)
    disk.read_only.add(root)
    mark(root, "1.png", 9)
    LandmarkFolder(root).set_scheme(built_in_scheme(20))
    now = time.time_ns()
    monkeypatch.setattr(time, "time_ns", lambda: now + days_later * 86400 * 10**9)
    assert shown(root) == {"1.png": 9} and len(read_folder(root).scheme) == 20
    disk.read_only.clear()
    LandmarkFolder(root).tidy()
    assert shown(root) == {"1.png": 9} and not (root / STORE / "set aside").exists()


@pytest.mark.parametrize(
    "then", [lambda root: mark(root, "2.png", 2), lambda root: LandmarkFolder(root).tidy()]
)
def test_who_is_who_moves_into_the_folder_once_it_can(root, monkeypatch, user_data, then):
    disk = OddDisk(monkeypatch, root)
    disk.read_only.add(root)
    assert write_people(root, {"1.png": "ann"})
    disk.read_only.clear()
    then(root)
    shutil.rmtree(user_data)
    assert read_people(root) == {"1.png": "ann"}


def test_two_windows_place_different_points_on_an_unmarked_image(root):
    guessed = face_of(1).with_points(np.arange(22), state=PointState.SUGGESTED)
    windows = LandmarkFolder(root), LandmarkFolder(root)
    for point, window in enumerate(windows):
        window.save("1.png", [guessed.with_points(point, (point, 7), PointState.PLACED)], [])
    (face,) = read_folder(root).annotations
    assert face.points[:2].tolist() == [[0, 7], [1, 7]] and not (root / STORE / "set aside").exists()


def test_faces_that_two_windows_add_move_and_delete_are_all_honoured():
    ann, bob, cyd, dan = (face_of(number) for number in (0, 100, 200, 300))
    moved = bob.with_points(3, (99, 9))
    merged, clash = merge_faces((ann, bob), (bob, cyd), (ann, moved, dan))
    assert same_faces(merged, [moved, cyd, dan]) and not clash


@pytest.mark.parametrize("as_released", [False, True])
def test_two_bitmaps_with_one_fingerprint_are_told_apart(tmp_path, drawn, as_released):
    for number in (1, 2):
        pixels = np.full((1080, 1920, 3), 255, np.uint8)
        pixels[10:140, 900:992] = drawn.images[4 * number][..., None]
        Image.fromarray(pixels).save(tmp_path / f"{number}.bmp")
    assert content_of(tmp_path / "1.bmp").fingerprint == content_of(tmp_path / "2.bmp").fingerprint
    tick()
    mark(tmp_path, "1.bmp", 1, as_released=as_released)
    (tmp_path / "1.bmp").rename(tmp_path / "1.gone")
    assert not shown(tmp_path)
    (tmp_path / "1.gone").rename(tmp_path / "z.bmp")
    assert shown(tmp_path) == {"z.bmp": 1}
    (tmp_path / "2.bmp").rename(tmp_path / ("y.bmp" if as_released else "1.bmp"))
    if as_released:
        assert not shown(tmp_path) and "may now be any of y.bmp, z.bmp" in notes(tmp_path)
    else:
        assert shown(tmp_path) == {"z.bmp": 1}


def test_identity_scale_and_box_outlive_an_edit_and_a_merge(root):
    face = replace(face_of(1), details=Details("ann", 0.25, (1, 2, 30, 40), (((1, 2), (3, 4)),)))
    LandmarkFolder(root).save("1.png", [face_of(50), face])
    windows = LandmarkFolder(root), LandmarkFolder(root)
    base = windows[0].faces("1.png")
    for point, window in enumerate(windows):
        window.save("1.png", [base[0], base[1].with_points(point, (7, 7))], base)
    assert [one.details for one in read_folder(root).annotations] == [Details(), face.details]


def test_tidying_can_be_cut_short_anywhere(root, monkeypatch):
    for number in (1, 2, 3):
        mark(root, f"{number}.png", number)
    swap(root / "1.png", root / "2.png")
    swap(root / "2.png", root / "3.png")
    rename = type(root).rename
    for survived in range(6):
        copy, steps = shutil.copytree(root, root.with_name(f"copy {survived}")), iter(range(survived))
        with monkeypatch.context() as patch, pytest.raises(StopIteration):
            patch.setattr(type(root), "rename", lambda *paths, steps=steps: (next(steps), rename(*paths))[1])
            LandmarkFolder(copy).tidy()
        assert shown(copy) == {"1.png": 2, "2.png": 3, "3.png": 1}
