import csv
import json
import subprocess
import sys

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms
from skimage import data

from bayeslens.engine import add_noise, denoise, psnr, read_image, write_image
from bayeslens.engine.cli.main import main
from bayeslens.engine.denoising.noise import ShotNoise
from bayeslens.engine.images import open_image, quantise

CLEAN = data.camera()[100:164, 200:280]
NOISY = quantise(add_noise(CLEAN, 20), np.uint8)


def run(*words):
    try:
        return main(["denoise", *map(str, words)])
    except SystemExit as stop:
        return stop.code


@pytest.fixture
def photo(tmp_path):
    write_image(tmp_path / "photo.png", NOISY)
    return tmp_path / "photo.png"


@pytest.mark.parametrize(
    ("words", "options"),
    [
        ([], {}),
        (["--sigma", 20, "--method", "map", "--stride", 8], {"sigma": 20, "method": "map", "stride": 8}),
    ],
)
def test_a_file_comes_out_as_the_api_gives_it_with_its_settings(photo, tmp_path, words, options):
    assert run(photo, "-o", tmp_path / "new" / "out.png", *words) == 0
    expected = denoise(NOISY, **options)
    assert np.array_equal(read_image(tmp_path / "new" / "out.png"), quantise(expected.image, np.uint8))
    assert psnr(CLEAN, expected.image) > psnr(CLEAN, NOISY) + 3
    with Image.open(tmp_path / "new" / "out.png") as stored:
        record = json.loads(stored.info["Description"])
    assert (record["method"], record["sigma"]) == (options.get("method", "auto"), expected.sigma)


def test_one_bad_file_does_not_stop_a_folder_and_no_result_replaces_another(tmp_path, capsys):
    (folder := tmp_path / "in put").mkdir()
    for name in ("a.jpg", "a.png", "b é.TIF", "z.bmp"):
        write_image(folder / name, NOISY)
    (folder / "broken.png").write_text("no image")
    (folder / "notes.txt").write_text("stray")
    assert run(folder, "-o", tmp_path / "out", "--sigma", 20) == 1
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [
        "a.jpg.png",
        "a.png",
        "b é.TIF",
        "z.png",
    ]
    (line,) = capsys.readouterr().err.splitlines()
    assert "broken.png" in line


def test_nothing_is_overwritten_unasked(photo, capsys):
    assert run(photo, "-o", photo) == 1
    assert run(photo.parent, "-o", photo.parent) == 1
    assert "--overwrite" in capsys.readouterr().err
    assert np.array_equal(read_image(photo), NOISY)
    assert run(photo, "-o", photo, "--overwrite") == 0
    assert not np.array_equal(read_image(photo), NOISY)


@pytest.mark.parametrize(
    ("name", "dtype", "white"),
    [("a.png", "uint16", 65535), ("a.png", "uint16", 4095), ("a.tif", "float32", 1)],
)
def test_depth_alpha_and_profile_survive(tmp_path, name, dtype, white):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    clean = data.astronaut()[60:124, 180:260] * (white / 255)
    pixels = quantise(np.dstack([add_noise(clean, white / 20), clean[..., 0]]).clip(0, white), dtype)
    write_image(tmp_path / name, pixels, icc_profile=profile)
    assert run(tmp_path / name, "-o", tmp_path / "out") == 0
    result = open_image(tmp_path / "out" / name)
    assert (result.pixels.dtype, result.metadata.icc_profile) == (pixels.dtype, profile)
    assert np.array_equal(result.pixels[..., 3], pixels[..., 3])
    assert psnr(clean, result.pixels, white) > psnr(clean, pixels, white) + 5
    assert len(np.unique(result.pixels[..., 0])) > 256


def test_scores_of_added_noise_keep_a_formula_name_as_text(tmp_path):
    write_image(tmp_path / "=1+1.png", CLEAN)
    scores = tmp_path / "scores.csv"
    assert (
        run(tmp_path / "=1+1.png", "-o", tmp_path / "out", "--add-noise", "--sigma", 25, "--scores", scores)
        == 0
    )
    (row,) = csv.DictReader(scores.read_text().splitlines())
    assert row["image"] == "'=1+1.png"
    assert float(row["psnr"]) == pytest.approx(psnr(CLEAN, denoise(add_noise(CLEAN, 25), 25).image), abs=1e-3)


@pytest.mark.parametrize(
    "words",
    [
        ["--sigma", "-3"],
        ["--sigma", "nan"],
        ["--sigma", "much"],
        ["--method", "magic"],
        ["--stride", "99"],
        ["--threads", "0"],
        ["--add-noise"],
        ["--offset", "100"],
        ["--gain", "0"],
        ["--gain", "2", "--sigma", "3"],
        ["--neighbours", "-1"],
        ["--quality", "0"],
    ],
    ids=" ".join,
)
def test_a_senseless_setting_gets_one_line_and_writes_nothing(photo, tmp_path, capsys, words):
    assert run(photo, "-o", tmp_path / "out", *words) != 0
    assert len(capsys.readouterr().err.splitlines()) == 1
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("command", ["denoise", "convert", "restore", "experiment"])
def test_no_command_imports_qt(command):
    script = f"""
import atexit, sys
from bayeslens.engine.cli.main import main
from bayeslens.engine.denoising.noise import ShotNoise
atexit.register(lambda: print("Qt" if "PySide6" in sys.modules else "no Qt"))
main(["{command}", "--help"])"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert result.stdout.splitlines()[-1] == "no Qt"


def test_scores_may_not_take_the_place_of_a_result_or_of_an_input(photo, tmp_path, capsys):
    assert run(photo, "-o", tmp_path / "out.png", "--scores", tmp_path / "out.png", "--overwrite") == 1
    assert run(photo, "-o", tmp_path / "out.png", "--scores", photo, "--overwrite") == 1
    assert len(capsys.readouterr().err.splitlines()) == 2
    assert not (tmp_path / "out.png").exists()
    assert np.array_equal(read_image(photo), NOISY)


def test_a_tree_is_mirrored_and_what_is_passed_over_is_named(tmp_path, capsys):
    for name in ("in/a.png", "in/day 2/a.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        write_image(tmp_path / name, NOISY)
    (tmp_path / "in/day 2/clip.mov").write_text("a film")
    words = ["--sigma", 20, "--method", "wavelet", "--format", "tif", "--depth", "float"]
    assert run(tmp_path / "in", "-o", tmp_path / "out", *words, "--scores", tmp_path / "scores.csv") == 0
    assert np.array_equal(
        read_image(tmp_path / "out/day 2/a.tif"), denoise(NOISY, 20, method="wavelet").image
    )
    assert "day 2/clip.mov" in capsys.readouterr().out
    rows = csv.DictReader((tmp_path / "scores.csv").read_text().splitlines())
    assert [row["image"] for row in rows] == ["a.png", "day 2/a.png"]


def test_typed_shot_noise_is_used_and_recorded(tmp_path, rng):
    counts = (2 * rng.poisson(CLEAN / 8) + 100).astype(np.uint16)
    write_image(tmp_path / "counts.png", counts)
    assert run(tmp_path / "counts.png", "-o", tmp_path / "out.png", "--gain", 2, "--offset", 100) == 0
    expected = denoise(counts, ShotNoise(2, 100)).image
    assert np.abs(read_image(tmp_path / "out.png") - expected).max() <= 1
    with Image.open(tmp_path / "out.png") as stored:
        assert json.loads(stored.info["Description"])["shot_noise"] == {
            "gain": 2,
            "offset": 100,
            "read_noise": 0,
        }


def test_a_stack_comes_back_with_its_axes_as_the_api_gives_it(tmp_path, rng, capsys):
    stack = (CLEAN + np.array([5, 20])[:, None, None] * rng.standard_normal((3, 2, *CLEAN.shape))).astype("f")
    tifffile.imwrite(tmp_path / "stack.tif", stack, imagej=True, metadata={"axes": "ZCYX"})
    assert run(tmp_path / "stack.tif", "-o", tmp_path / "out", "--method", "mmse", "--stride", 4) == 0
    expected = denoise(stack, method="mmse", stride=4, axes="ZCYX")
    with tifffile.TiffFile(tmp_path / "out/stack.tif") as written:
        assert written.series[0].axes == "ZCYX"
        assert np.array_equal(written.asarray(), expected.image)
    assert f"noise {expected.noise[0].sigma:.3g} / {expected.noise[1].sigma:.3g}" in capsys.readouterr().out
