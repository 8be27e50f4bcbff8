"""The restore command on whole photos: with nothing learned, and with a camera learned from folders with no marks."""

from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from face_folders import SIZE, serving, stay_on_loopback, two_astronauts, write_faces
from PIL import ImageCms

from bayeslens.engine import Annotation, psnr, read_image, write_image
from bayeslens.engine.cli.main import main
from bayeslens.engine.faces.datasets import loading, london
from bayeslens.engine.faces.datasets.eye_corrections import Corrections, read_corrections, write_corrections
from bayeslens.engine.faces.datasets.loading import FaceLoader
from bayeslens.engine.faces.whole.api import restore_photo
from bayeslens.engine.images import open_image
from bayeslens.engine.landmarks.scheme import Scheme
from bayeslens.engine.landmarks.store.directory import Store
from bayeslens.engine.landmarks.store.folder import write_annotations

SHARP, SPOILED, EYES = two_astronauts()
_MODEL, _GPS = 0x110, 0x8825


def restore(words):
    return main(["restore", *words.split()])


@pytest.fixture(autouse=True)
def photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in/walls").mkdir(parents=True)
    write_image("in/two.png", SPOILED)
    write_image("in/walls/blank.png", np.full((40, 50), 90, np.uint8))


def test_a_tree_is_restored_as_the_api_does_it_and_nothing_is_replaced(capsys):
    Path("in/junk.png").write_text("no image")
    assert restore("in -o out --strength 0.5") == 1
    said = capsys.readouterr()
    assert "two.png: Restored 2 faces." in said.out and "no evidence of identity" in said.out
    assert "walls/blank.png: No face was found" in said.err and "junk.png" in said.err
    np.testing.assert_allclose(read_image("out/two.png"), restore_photo(SPOILED, strength=0.5), atol=0.51)
    np.testing.assert_array_equal(read_image("out/walls/blank.png"), read_image("in/walls/blank.png"))
    assert b"Restored by BayesLens (blind, 2 faces, strength 0.5)" in Path("out/two.png").read_bytes()
    assert restore("in/two.png -o in") == 1 and "--overwrite" in capsys.readouterr().err
    np.testing.assert_array_equal(read_image("in/two.png"), SPOILED)


def test_an_export_keeps_the_metadata_but_not_the_place_and_stands_upright():
    exif = PIL.Image.Exif()
    exif[_MODEL], exif[0x112] = "Old phone", 6
    exif.get_ifd(_GPS)[1] = "N"
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    PIL.Image.fromarray(np.rot90(SPOILED)).save("phone.jpg", exif=exif, icc_profile=profile, quality=95)
    assert restore("phone.jpg -o out --format jpg --enlarge 2") == 0
    with PIL.Image.open("out/phone.jpg") as written:
        assert written.size == (760, 400) and written.info["icc_profile"] == profile
        assert written.getexif()[_MODEL] == "Old phone" and _GPS not in written.getexif()


def test_each_crop_is_a_piece_of_the_whole_result_with_its_depth_and_alpha():
    alpha = np.broadcast_to(np.linspace(0, 65535, 380).astype(np.uint16), (200, 380))
    write_image("deep.tif", np.dstack([SPOILED * np.uint16(257), alpha]))
    assert (
        restore("deep.tif -o whole.tif --enlarge 2")
        == restore("deep.tif in/walls -o out --enlarge 2 --crops")
        == 0
    )
    whole = open_image("whole.tif")
    assert whole.dtype == np.uint16 and np.abs(whole.alpha[::2, ::2] - alpha.astype(float)).max() < 100
    assert sorted(path.name for path in Path("out").rglob("*.*")) == ["deep-face1.tif", "deep-face2.tif"]
    lefts = []
    for path in Path("out").glob("*.tif"):
        crop = read_image(path)
        top, left = np.argwhere((whole.pixels == crop[0, 0]).all(axis=2))[0]
        np.testing.assert_array_equal(whole.pixels[top : top + len(crop), left : left + crop.shape[1]], crop)
        lefts.append(left + crop.shape[1] / 2)
    assert sorted(lefts) == pytest.approx(2 * EYES[..., 0].mean(axis=1), abs=10)


def test_eyes_on_the_command_line_add_a_face_even_if_it_was_dismissed(capsys):
    write_corrections(Path("in/walls/blank.png"), Corrections(dismissed=(np.array([[18, 15], [30, 15]]),)))
    assert restore("in/walls/blank.png -o a.png --eyes 30 15 18 15") == 0
    assert "Restored 1 face." in capsys.readouterr().out


def test_corrections_of_any_order_leave_the_faces_that_the_user_last_asked_for():
    random, places = np.random.default_rng(0), [EYES[0] + (150 * at, 0) for at in range(5)]
    found, corrections = places[:3], Corrections()
    wanted = dict(enumerate(found))
    for _ in range(60):
        at = int(random.integers(5))
        if at in wanted and random.random() < 0.5:
            corrections = corrections.dismissing(wanted.pop(at))
        else:
            wanted[at] = places[at] + random.uniform(-6, 6, (2, 2))
            corrections = corrections.placing(wanted[at], found)
        write_corrections(Path("in/two.png"), corrections)
        faces = read_corrections(Path("in/two.png")).applied_to(found)
        assert sorted(face.tolist() for face in faces) == sorted(face.tolist() for face in wanted.values())
    assert not read_corrections(Path("in/walls/blank.png"))


def test_corrections_that_list_no_dismissed_faces_still_apply():
    write_corrections(Path("in/two.png"), Corrections({1: EYES[0]}))
    stored = Store(Path("in")).find("eyes.json")
    stored.write_text(stored.read_text().replace(',\n  "dismissed": []', ""))
    assert "dismissed" not in stored.read_text()
    np.testing.assert_array_equal(read_corrections(Path("in/two.png")).applied_to([]), [EYES[0]])


def test_a_camera_is_learned_from_folders_without_marks_and_undone_in_whole_photos(capsys):
    write_faces(Path("clean"), range(8), margin=10, marked=False)
    truth = write_faces(Path("bad"), range(8, 13), degradation="tone=2.2", margin=10, marked=False)
    assert restore("--clean clean --degraded bad --size 65x46 --whole -o out") == 0
    assert "bad: 20 faces of 5 people; found without marks." in capsys.readouterr().out
    for name, face in zip(truth.names, truth.images, strict=True):
        result = read_image(f"out/{name}.png")
        assert result.shape == read_image(f"bad/{name}.png").shape and psnr(face, result[10:-10, 20:-10]) > 22


@pytest.mark.parametrize("own_scheme", [False, True])
def test_found_faces_join_the_marked_ones_in_the_folders_scheme(own_scheme):
    truth = write_faces(Path("some"), range(3), margin=10, marked=False)
    scheme, kept = truth.scheme, slice(None)
    if own_scheme:
        scheme, kept = Scheme("mine", tuple("abcdefgh"), eyes=((0,), (1,))), slice(8)
    marks = [Annotation(truth.points[at, kept] + (20, 10), f"{truth.names[at]}.png") for at in (0, 5, 10)]
    write_annotations("some", scheme, marks)
    faces = FaceLoader().load("some", size=SIZE, find=True)
    assert faces.summary() == "12 faces of 3 people; 9 found without marks."
    true_points = truth.points[[truth.names.index(name[:-4]) for name in faces.names], kept]
    assert np.linalg.norm(faces.points - true_points, axis=2).mean() < 2  # A tenth of the eye distance.


def test_a_face_with_only_its_eyes_marked_keeps_them_and_gets_the_other_points():
    truth = write_faces(Path("some"), range(1), margin=10, marked=False)
    eyes = np.where(np.arange(22)[:, None] < 2, truth.points + np.array([20, 10]), np.nan)
    write_annotations(
        "some",
        truth.scheme,
        [Annotation(own, f"{name}.png") for own, name in zip(eyes, truth.names, strict=True)],
    )
    faces = FaceLoader().load("some", size=SIZE, find=True)
    errors = np.linalg.norm(
        faces.points - truth.points[[truth.names.index(name[:-4]) for name in faces.names]], axis=2
    )
    assert not faces.unmarked and errors[:, :2].max() < 0.01 and errors.mean() < 2


def test_only_so_many_photos_are_searched_and_all_are_restored(monkeypatch, capsys):
    monkeypatch.setattr(loading, "_MOST_SEARCHED", 8)
    write_faces(Path("clean"), range(4))
    write_faces(Path("bad"), range(8, 12), margin=10, marked=False)
    assert restore("--clean clean --degraded bad --size 65x46 --method mean -o out") == 0
    assert "8 more photos not needed" in capsys.readouterr().out and len(list(Path("out").iterdir())) == 16


def test_the_london_faces_are_fetched_once_as_the_clean_set(monkeypatch, capsys):
    stay_on_loopback(monkeypatch)
    write_faces(Path("remote"), range(3), margin=10, marked=False)
    write_faces(Path("bad"), range(8, 11))
    with serving({path.name: path.read_bytes() for path in Path("remote").iterdir()}) as (manifest, asked):
        monkeypatch.setattr(london, "london_manifest", lambda: manifest)
        for folder in ("out", "again"):
            assert restore(f"--london --degraded bad --size 65x46 --method mean -o {folder}") == 0
    assert len(asked) == 12 and "DeBruine" in capsys.readouterr().out
