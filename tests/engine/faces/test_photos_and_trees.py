"""The restore command on photos as people have them: in trees, in other depths and formats, and with no face."""

import shutil
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from face_folders import SIZE, train_briefly, write_faces
from PIL import Image
from skimage import data

from bayeslens.engine import BayesLensError, load_face_set, psnr, read_image, write_image
from bayeslens.engine.cli.main import main
from bayeslens.engine.faces.datasets.eye_corrections import (
    Corrections,
    read_eye_correction,
    write_corrections,
)
from bayeslens.engine.faces.datasets.people import write_people
from bayeslens.engine.faces.datasets.sets import FaceInPhoto
from bayeslens.engine.landmarks.store.directory import Store


def restore(*words):
    return main(["restore", *map(str, words)])


def write_tree(root, people, **how):
    """A subfolder with four faces for each person."""
    for person in people:
        write_faces(root / f"p{person}", range(person, person + 1), **how)


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    """A folder with two trees, and the restorer and the results that they give."""
    root = tmp_path_factory.mktemp("trees")
    write_tree(root / "clean", range(8))
    write_tree(root / "bad", range(8, 13), degradation="tone=2.2", margin=10)
    with pytest.MonkeyPatch.context() as patch:
        train_briefly(patch)
        patch.chdir(root)
        assert restore(*"--clean clean --degraded bad --size 65x46 -o out --save my.restorer".split()) == 0  # noqa: SIM905
    return root


@pytest.fixture
def run(learned, tmp_path, monkeypatch):
    """Restores the folder "new", which starts with a dark face in a.png, into "out"."""
    monkeypatch.chdir(tmp_path)
    truth = write_faces(tmp_path / "source", range(13, 14), degradation="tone=2.2", margin=20, marked=False)
    Path("new").mkdir()
    shutil.copy("source/014-open.png", "new/a.png")

    def command(*words):
        return restore("new", "--load", learned / "my.restorer", "-o", "out", *words)

    command.truth = truth.images[3]
    return command


def test_results_mirror_the_tree_and_each_subfolder_is_a_person(learned):
    def images(folder):
        return {path.relative_to(folder) for path in folder.rglob("*.png")}

    assert images(learned / "out") == images(learned / "bad") and len(images(learned / "out")) == 20
    faces = load_face_set(learned / "bad", size=SIZE)
    assert (
        set(faces.subjects) == {f"p{number}" for number in range(8, 13)} and "p8/009-open.png" in faces.names
    )


def test_a_copy_in_another_depth_or_format_gives_the_same_face(run):
    photo = read_image("new/a.png")
    write_image("new/deep.png", photo * np.uint16(257))
    write_image("new/float.tif", photo / np.float32(255), dtype=np.float32)
    Path("new/modern.jxl").write_bytes(imagecodecs.jpegxl_encode(photo, lossless=True))
    assert run() == 0
    plain = read_image("out/a.png")
    assert psnr(run.truth, plain) > 22
    for name, white in (("deep.png", 65535), ("float.tif", 1), ("modern.png", 255)):
        np.testing.assert_allclose(read_image(f"out/{name}") * (255 / white), plain, atol=0.51)


def test_a_whole_photo_in_16_bits_gets_its_light_back_like_the_8_bit_one(run):
    write_image("new/deep.png", read_image("new/a.png") * np.uint16(257))
    assert run("--whole") == 0
    plain = read_image("out/a.png")
    assert psnr(run.truth, plain[20:-20, 40:-20]) > 22
    np.testing.assert_allclose(read_image("out/deep.png") / 257, plain, atol=0.51)


def test_a_photo_with_no_face_is_written_unchanged_and_named(run, capsys):
    pictures = {"blank": np.full((90, 120), 128, np.uint8), "cat": data.chelsea(), "coins": data.coins()}
    for name, pixels in pictures.items():
        write_image(f"new/{name}.png", pixels)
    assert run() == 0
    said = capsys.readouterr().err
    for name, pixels in pictures.items():
        np.testing.assert_array_equal(read_image(f"out/{name}.png"), pixels)
        assert f"No face was found in {name}.png" in said


def test_a_well_exposed_photo_is_not_burnt_out(run, capsys):
    write_image("new/sound.png", run.truth.round().astype(np.uint8))
    assert run() == 0
    np.testing.assert_array_equal(read_image("out/sound.png"), read_image("new/sound.png"))
    (line,) = capsys.readouterr().err.splitlines()
    assert "sound.png does not look like the photos of the learned camera" in line


def test_a_stack_is_refused_in_plain_words_and_the_rest_is_written(run, capsys):
    tifffile.imwrite("new/stack.tif", np.zeros((5, 40, 40), np.uint8), imagej=True, metadata={"axes": "ZYX"})
    assert run("--format", "jpg") == 1
    assert "needs a single image" in capsys.readouterr().err
    with Image.open("out/a.jpg") as written:
        assert (written.format, written.size) == ("JPEG", SIZE[::-1])


def test_corrected_eyes_follow_their_photo_and_no_other(run):
    eyes = np.array([[50.0, 46.0], [74.0, 50.0]])
    write_corrections(Path("new/a.png"), Corrections({1: eyes}))
    Path("new/a.png").rename("new/b.png")
    shutil.copy("source/014-smile.png", "new/a.png")
    assert read_eye_correction(FaceInPhoto(Path(), "new/a.png")) is None
    np.testing.assert_array_equal(read_eye_correction(FaceInPhoto(Path(), "new/b.png")), eyes)
    assert run() == 0 and psnr(run.truth, read_image("out/b.png")) < 20

    (stored,) = Path("new").rglob("eyes.json")
    stored.write_text(stored.read_text().replace("74.0", '"x"'))
    with pytest.raises(BayesLensError, match=r"eyes\.json"):
        write_corrections(Path("new/a.png"), Corrections({1: eyes}))
    assert '"x"' in stored.read_text()


def test_who_is_who_holds_from_the_parent_and_from_the_subfolder(tmp_path):
    write_tree(tmp_path, range(3))
    write_people(tmp_path / "p0", {"001-open.png": "ann"})
    write_people(tmp_path, {"p1/002-open.png": "ann"})
    whole, part = (load_face_set(folder, size=SIZE) for folder in (tmp_path, tmp_path / "p1"))
    assert [name for name, who in zip(whole.names, whole.subjects, strict=True) if who == "ann"] == [
        "p0/001-open.png",
        "p1/002-open.png",
    ]
    assert part.subjects[part.names.index("002-open.png")] == "ann"


def test_who_is_who_moves_into_a_folder_that_has_become_writable(tmp_path):
    write_tree(tmp_path, range(1))
    store = Store(tmp_path / "p0")
    released = '{"format": "bayeslens-people", "version": 1, "people": {"001-open.png": "ann"}}'
    store.write_in(store.spare, "people.json", released)
    assert "ann" in load_face_set(tmp_path, size=SIZE).subjects
    assert (store.home / "people.json").read_text() == released and not (store.spare / "people.json").exists()


def test_all_that_stands_in_the_way_is_said_at_once(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_faces(tmp_path / "first", range(2))
    write_faces(tmp_path / "second", range(1, 3))
    (tmp_path / "walls").mkdir()
    write_image("walls/a.png", np.full((60, 60), 90, np.uint8))
    assert restore("--clean", "first", "--degraded", "second", "-o", "out") == 1
    said = capsys.readouterr().err
    assert all(
        words in said
        for words in ("first must show at least 3", "second must show at least 3", "both have 002")
    )
    assert restore("--clean", "walls", "--degraded", "second", "-o", "out") == 1
    said = capsys.readouterr().err
    assert "No face was found in walls" in said and "second must show at least 3" in said
