"""Writing results like their source, singly and in batches."""

from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from image_files import export_unchanged, scaled, scene
from scipy.ndimage import uniform_filter

from bayeslens.engine import BayesLensError, read_image, write_image
from bayeslens.engine.images import (
    ExportOptions,
    Image,
    Output,
    list_inputs,
    open_image,
    plan_outputs,
    run_batch,
)


def export(source, result, folder, name="a.png", **options):
    (output,) = plan_outputs([name], folder, ExportOptions(**options))
    path = output.write(np.asarray(result, np.float32), source)
    return path, read_image(path)


@pytest.mark.parametrize("mean", [0.2, 0.5, 1.3])
@pytest.mark.parametrize(("dtype", "offset"), [(np.uint8, 0), (np.uint16, 0), (np.uint16, 100)])
def test_dim_counts_are_written_as_floats_in_a_format_that_holds_them(tmp_path, rng, mean, dtype, offset):
    source = Image.from_array((rng.poisson(mean, (64, 64)) + offset).astype(dtype))
    path, pixels = export(source, np.full((64, 64), mean + offset), tmp_path)
    assert (path.name, pixels.dtype) == ("a.tif", np.float32)
    assert pixels.mean() - offset == pytest.approx(mean, rel=1e-3)


def test_one_dim_region_beside_bright_ones_is_enough_in_deep_data(tmp_path, rng):
    light = np.where(np.arange(128) < 64, 0.3, 900.0) * np.ones((64, 1))
    _, pixels = export(Image.from_array(rng.poisson(light).astype(np.uint16)), light, tmp_path)
    assert pixels[:, :64].mean() == pytest.approx(0.3)


def test_an_ordinary_background_keeps_its_depth_and_its_mean(tmp_path, rng):
    source = Image.from_array(rng.normal(100.4, 4, (64, 64)).round().astype(np.uint16))
    _, pixels = export(source, np.full((64, 64), 100.4), tmp_path)
    assert (pixels.dtype, pixels.mean()) == (np.uint16, pytest.approx(100.4, abs=0.01))


def test_bright_counts_keep_their_depth_and_are_rounded_plainly(tmp_path, rng):
    light = (200 + 3000 * scene()[..., 0]).astype(np.float32)
    path, pixels = export(Image.from_array(rng.poisson(light).astype(np.uint16)), light, tmp_path)
    assert (path.name, pixels.dtype) == ("a.png", np.uint16)
    assert np.array_equal(pixels, np.rint(light))


@pytest.mark.parametrize("channels", [0, np.s_[:]], ids=["grey", "rgb"])
def test_a_dark_photo_stays_8_bit_and_keeps_the_light_of_its_shadows(tmp_path, rng, channels):
    light = 12 * scene(64, 128)[..., channels]
    light[:, 64:] = 0.4
    path, pixels = export(Image.from_array(rng.poisson(light).astype(np.uint8)), light, tmp_path)
    assert (path.name, pixels.dtype) == ("a.png", np.uint8)
    assert pixels[:, 64:].mean() == pytest.approx(0.4, rel=0.02)
    assert np.abs(pixels - light).max() < 1


def test_a_black_frame_from_a_camera_stays_8_bit(tmp_path):
    PIL.Image.new("L", (64, 64)).save(tmp_path / "in.jpg")
    assert export(open_image(tmp_path / "in.jpg"), np.full((64, 64), 0.4), tmp_path)[1].dtype == np.uint8


@pytest.mark.parametrize("options", [{"format": "png"}, {"depth": "8"}], ids=str)
def test_counts_that_are_forced_into_whole_numbers_keep_their_mean(tmp_path, rng, options):
    source = Image.from_array(rng.poisson(0.2, (70, 90)).astype(np.uint16))
    _, pixels = export(source, np.full((70, 90), 0.2), tmp_path, **options)
    assert pixels.dtype.kind == "u"
    assert uniform_filter(pixels.astype(float), 32)[16:-16, 16:-16] == pytest.approx(0.2, rel=0.02)


@pytest.mark.parametrize(
    ("dtype", "grey", "opaque", "depth", "expected"),
    [
        ("uint8", 51, 255, "16", np.array([13107, 65535], np.uint16)),
        ("uint8", 51, 255, "float", np.array([51, 1], np.float32)),
        ("uint16", 4095, 65535, "8", np.array([255, 255], np.uint8)),
        ("uint16", 4000, 65535, "16", np.array([4000, 65535], np.uint16)),
        ("float32", 0.2, 1, "8", np.array([51, 255], np.uint8)),
        ("float32", 0.2, 1, "16", np.array([13107, 65535], np.uint16)),
        ("float64", 0.5, 1, "auto", np.array([0.5, 1])),
    ],
)
def test_each_depth_of_grey_and_alpha(tmp_path, dtype, grey, opaque, depth, expected):
    source = Image.from_array(np.full((4, 4, 2), [grey, opaque], dtype))
    _, pixels = export(source, source.values, tmp_path, depth=depth)
    assert (pixels.dtype, pixels[0, 0].tolist()) == (expected.dtype, expected.tolist())


def test_12_bit_data_stays_12_bit(tmp_path):
    assert (
        export(Image.from_array(np.full((4, 4), 4000, np.uint16)), np.full((4, 4), 4200), tmp_path)[1].max()
        == 4095
    )


def test_jpeg_quality_is_used(tmp_path):
    write_image(tmp_path / "in.png", scaled(scene()))
    low, high = (export_unchanged(tmp_path / "in.png", tmp_path / f"{q}.jpg", quality=q) for q in (20, 100))
    errors = [np.abs(read_image(path) - 255 * scene()).mean() for path in (low, high)]
    assert errors[0] > 3 * errors[1]


@pytest.mark.parametrize(
    ("name", "source", "words"),
    [
        ("a.jpg", Image.from_array(np.zeros((4, 4), np.uint16)), "16 bits.*another depth"),
        ("a.png", Image.from_array(np.zeros((2, 4, 4), np.uint8), "ZYX"), "a stack of 2 planes"),
        ("a.jpg", Image.from_array(np.zeros((4, 4, 4), np.uint8)), "transparency"),
    ],
)
def test_a_format_that_would_lose_something_is_refused_before_the_work(tmp_path, name, source, words):
    with pytest.raises(BayesLensError, match=words):
        Output(tmp_path / name).check(source)


def test_a_batch_mirrors_the_tree_survives_failures_and_replaces_nothing(tmp_path):
    for name in ("in/ann/1.jpg", "in/ann/2.png", "in/bob/1.jpg", "in/bob/deep/3.tif", "out/ann/2.png"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        write_image(tmp_path / name, scaled(scene()))
    (tmp_path / "in/bob/0.jpg").write_text("no image")
    (tmp_path / "out/ann/2.png").write_text("mine")
    files = list_inputs([tmp_path / "in"]).images

    def halve(file, output):
        source = open_image(file.path)
        return output.write(source.values / 2, source)

    report = run_batch(files, plan_outputs(files, tmp_path / "out"), halve)
    assert report.written == [
        tmp_path / "out" / name for name in ("ann/1.png", "bob/1.png", "bob/deep/3.tif")
    ]
    assert report.summary(Path("out")).startswith("Wrote 3 of 5 images to out.")
    assert "2.png exists" in report.problems[0] and "0.jpg" in report.problems[1]
    assert (tmp_path / "out/ann/2.png").read_text() == "mine"
    assert len(run_batch(files, plan_outputs(files, tmp_path / "out", overwrite=True), halve).written) == 4


def test_a_file_that_appears_during_the_work_is_not_replaced(tmp_path):
    def planes():
        (tmp_path / "a.tif").write_text("mine")
        yield from np.zeros((2, 4, 4))

    with pytest.raises(BayesLensError, match="exists"):
        Output(tmp_path / "a.tif").write(planes(), Image.from_array(np.zeros((2, 4, 4)), "ZYX"))
    assert (tmp_path / "a.tif").read_text() == "mine"


def test_floats_do_not_replace_a_tiff_that_is_there(tmp_path, rng):
    tifffile.imwrite(tmp_path / "a.tif", np.ones((2, 2)))
    with pytest.raises(BayesLensError, match=r"a\.tif exists"):
        export(
            Image.from_array(rng.poisson(0.4, (64, 64)).astype(np.uint8)), np.full((64, 64), 0.4), tmp_path
        )


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["a", "A", "a.jpg", "a (2)", "b/a"]),
            st.sampled_from([".jpg", ".png", ".tif", ".TIF", ".nef", ".heic"]),
        ),
        min_size=1,
    )
)
def test_no_two_outputs_can_ever_share_a_name(parts):
    outputs = plan_outputs(["".join(pair) for pair in parts], Path("no such folder"))
    names = [str(path).casefold() for output in outputs for path in (output.path, output.tiff_path) if path]
    assert len(set(names)) == len(names)


def test_names_of_outputs():
    outputs = plan_outputs(
        ["a.jpg", "a.png", "b.HEIC", "c.nef", "d.ome.tiff", "face 1.5"], Path("no such folder")
    )
    assert [output.path.name for output in outputs] == [
        "a.jpg.png",
        "a.png",
        "b.png",
        "c.tif",
        "d.ome.tiff",
        "face 1.5.png",
    ]
