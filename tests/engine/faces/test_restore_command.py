import csv

import numpy as np
import pytest
from face_folders import write_faces
from PIL import ImageCms

from bayeslens.engine import fit_restorer, psnr, read_image, save_restorer, write_image
from bayeslens.engine.cli.main import main
from bayeslens.engine.images import open_image


def restore(*words):
    return main(["restore", *map(str, words)])


@pytest.fixture
def folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_faces(tmp_path / "clean", range(8))
    write_faces(tmp_path / "bad", range(8, 13), degradation="tone=2.2", margin=10)
    return ["--clean", "clean", "--degraded", "bad", "--size", "65x46"]


def test_new_photos_are_restored_without_landmarks_and_again_from_the_saved_restorer(
    folders, tmp_path, capsys
):
    truth = write_faces(tmp_path / "new", range(13, 14), degradation="tone=2.2", margin=20, marked=False)
    assert restore("new", "-o", "out", "--save", "my.restorer", "--sheet", "sheet.png", *folders) == 0
    assert "Method: camera" in (shown := capsys.readouterr().out) and "no evidence of identity" in shown
    for name, original in zip(truth.names, truth.images, strict=True):
        assert psnr(original, read_image(f"out/{name}.png")) > 22
    assert read_image("sheet.png").shape[0] > 6 * 65

    (tmp_path / "new" / "broken.png").write_bytes(b"junk")
    assert restore("new", "-o", "again", "--load", "my.restorer") == 1
    assert "broken.png" in capsys.readouterr().err
    np.testing.assert_array_equal(read_image("again/014-open.png"), read_image("out/014-open.png"))

    grey, profile = (
        read_image("new/014-open.png"),
        ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes(),
    )
    profile = profile.replace(b"mntrRGB ", b"mntrGRAY")
    write_image(
        "dé ep.TIF",
        np.dstack([grey * np.uint16(257), np.full_like(grey, 999, np.uint16)]),
        icc_profile=profile,
    )
    eyes = truth.points[3, [1, 0]].ravel() + np.array([40, 20, 40, 20])
    assert restore("dé ep.TIF", "-o", "deep", "--load", "my.restorer", "--eyes", *eyes) == 0
    deep = open_image("deep/dé ep.TIF")
    assert (
        deep.pixels.dtype == np.uint16
        and (deep.pixels[..., 1] == 999).all()
        and deep.metadata.icc_profile == profile
    )
    assert psnr(truth.images[3], deep.pixels[..., 0] / 257) > 24 and (deep.pixels[..., 0] % 257).any()


def test_an_experiment_writes_scores_that_match_its_faces(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_faces(tmp_path / "faces", range(8))
    for path in (tmp_path / "faces").glob("*.png"):
        path.rename(path.with_name(f"=1+{path.name}"))
    words = "--experiment faces --size 65x46 --method minimax --image-bandwidth 900 -o out --scores s.csv"
    assert restore(*words.split(), "--person", r"\+(\d+)") == 0
    with (tmp_path / "s.csv").open() as stream:
        rows = [row for row in csv.DictReader(stream) if row["method"] == "minimax"]
    assert len(rows) == 5 and rows[0]["face"].startswith("'=1+")
    scores = [
        psnr(*(read_image(f"{folder}/{row['face'][1:]}") for folder in ("faces", "out"))) for row in rows[:4]
    ]
    assert [float(row["psnr"]) for row in rows] == pytest.approx([*scores, np.mean(scores)], abs=0.02)


def test_nothing_is_overwritten_unasked(folders, tmp_path, capsys):
    before = (tmp_path / "bad" / "009-open.png").read_bytes()
    assert restore("-o", "bad", *folders) == 1
    assert (
        "--overwrite" in capsys.readouterr().err
        and (tmp_path / "bad" / "009-open.png").read_bytes() == before
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "Give either"),
        ("--clean clean -o out", "Give either"),
        ("--degraded bad -o out", "--london"),
        ("--london --clean clean --degraded bad -o out", "--london stands for a folder"),
        ("bad", "Say where"),
        ("bad -o out --method ridge", "needs faces to learn from"),
        ("bad -o out --strength 2", "from 0 to 1"),
        ("bad/009-open.png -o face.png --crops", "give a folder"),
        ("--clean clean --degraded bad -o out --enlarge 2", "add --whole"),
        ("--experiment -o out --whole", "--whole needs photos"),
        ("--clean clean --degraded bad", "Say what to write"),
        ("--clean clean --degraded clean -o out", "both have 001"),
        ("--clean clean --degraded gone -o out", "Cannot open gone"),
        ("--clean clean --degraded bad -o out --scores s.csv", "needs --experiment"),
        ("--experiment clean --scores same.csv --save same.csv", "Two outputs"),
        ("--experiment clean -o s.csv --scores s.csv", "Two outputs"),
        ("--clean clean --degraded bad --sheet clean/001-open.png --overwrite", "is an input"),
        ("bad -o out --load my.restorer --save my.restorer --overwrite", "is an input"),
        ("bad -o out --load my.restorer --variance 0.5", "cannot change a saved restorer"),
        ("bad -o out --experiment --size 32x24", "learned from drawn faces"),
        ("--experiment bad", "at least 7 people"),
        ("--experiment --degradation blur=99", "from 0 to 10"),
        ("--experiment --size 9999x9", "height of a face"),
        ("--experiment clean --person (", "no regular expression"),
        ("bad -o out --load bad/009-open.png", "no restorer"),
        ("bad/009-open.png -o out --experiment --eyes 1 1 1 1", "same spot"),
    ],
)
def test_a_mistake_gets_one_line(folders, capsys, words, message):
    assert restore(*words.split()) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def test_a_restorer_saved_from_python_takes_aligned_crops_in_its_own_units(faces, tmp_path, capsys):
    unit = faces.images / 255
    restorer = fit_restorer(unit[:20], faces.points[:20], unit[20:40], faces.points[20:40], method="pca")
    save_restorer(tmp_path / "own.restorer", restorer)
    write_image(tmp_path / "crop.png", faces.images[50])
    write_image(tmp_path / "photo.png", np.zeros((99, 99), np.uint8))
    assert restore(tmp_path, "--load", tmp_path / "own.restorer", "-o", tmp_path / "out") == 0
    assert "No face was found in photo.png" in capsys.readouterr().err
    np.testing.assert_allclose(
        read_image(tmp_path / "out" / "crop.png"), 255 * restorer.restore(unit[50]), atol=0.6
    )
