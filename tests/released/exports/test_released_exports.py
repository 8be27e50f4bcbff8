"""The files here were written by the first release. `results.npz` holds its results times 32, rounded."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from bayeslens.engine import denoise, psnr, read_image
from bayeslens.engine.cli.main import main

HERE = Path(__file__).parent
COMMANDS = {
    "nonlocal.png": "colour.png --method nonlocal --sigma 15 --effort fast --strength 1.2",
    "random-omp.tif": "grey.png --add-noise --sigma 10 --seed 3 --method random-omp --stride 8 --runs 5 "
    "--fit paper --threshold 0.8",
    "tv.jpg": "colour.png --method tv",
}


def record_of(path):
    if path.suffix == ".tif":
        with tifffile.TiffFile(path) as file:
            return json.loads(file.pages[0].description)
    with Image.open(path) as file:
        return json.loads(file.info["Description" if path.suffix == ".png" else "comment"])


def export(name, folder, *more):
    source, *words = COMMANDS[name].split()
    assert main(["denoise", str(HERE / source), "-o", str(folder / name), *words, *more]) == 0
    return folder / name


@pytest.mark.parametrize("kind", ["grey", "colour"])
@pytest.mark.parametrize(
    "method", ["nonlocal", "map", "mmse", "random-omp", "median", "wavelet", "tv", "nl-means"]
)
def test_each_method_gives_its_released_result(method, kind):
    with np.load(HERE / "results.npz") as results:
        released = results[f"{kind} {method}"] / 32
    result = denoise(read_image(HERE / f"{kind}.png"), 15, method=method, stride=4).image
    # Other processors round differently, which can tip a rare decision.
    assert psnr(released, result, 255) > 60


@pytest.mark.parametrize("name", COMMANDS)
def test_a_record_still_says_all_that_it_did_in_the_same_place(name, tmp_path):
    released, written = record_of(HERE / name), export(name, tmp_path)
    record = record_of(written)
    tolerance = 0.1 if released["sigma_estimated"] else 0
    assert record.pop("sigma") == pytest.approx(released.pop("sigma"), rel=tolerance)
    assert record.items() >= released.items()
    assert psnr(read_image(HERE / name), read_image(written)) > (40 if tolerance else 55)


def test_the_scores_keep_their_columns_and_values(tmp_path):
    export("random-omp.tif", tmp_path, "--scores", str(tmp_path / "scores.csv"))
    (released,), (row,) = (
        csv.DictReader((each / "scores.csv").read_text().splitlines()) for each in (HERE, tmp_path)
    )
    assert list(row) == list(released)
    assert [row["image"], row["method"]] == [released["image"], released["method"]]
    for column in ("sigma", "psnr", "ssim"):
        assert float(row[column]) == pytest.approx(float(released[column]), rel=1e-3)
