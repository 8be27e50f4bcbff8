import csv
import tracemalloc

import numpy as np
import pytest
import tifffile
from stack_scenes import scenes

from bayeslens.engine import denoise, psnr
from bayeslens.engine.cli.main import main
from bayeslens.engine.denoising.stacks.neighbours import nearest_planes
from bayeslens.engine.images import Image

SCENES = scenes(96)


def noisy(clean, sigma=25):
    return clean + sigma * np.random.default_rng(0).standard_normal(clean.shape, np.float32)


def gain(clean, stack, sigma, axes="TYX", **options):
    """In dB, of neighbours over plane by plane."""
    results = (
        denoise(stack, sigma, axes=axes, effort="fast", stride=4, neighbours=n, **options) for n in (0, 6)
    )
    alone, helped = (np.mean((result.image - clean) ** 2) for result in results)
    return 10 * np.log10(alone / helped)


@pytest.mark.parametrize("method", ["auto", "mmse", "wavelet"])
@pytest.mark.parametrize("sigma", [25, None])
def test_a_still_stack_gains_from_its_neighbours_with_any_method(method, sigma):
    assert gain(SCENES["still"], noisy(SCENES["still"]), sigma, method=method) > 3


def test_so_do_photon_counts_and_colour(rng):
    light = SCENES["still"] / 12
    assert gain(light, rng.poisson(light).astype(np.uint16), None) > 2
    colour = SCENES["still"][..., None] * np.float32([1, 0.8, 0.5])
    assert gain(colour, noisy(colour), 25, "TYXS") > 3


@pytest.mark.parametrize("scene", [name for name in SCENES if name != "still"])
def test_a_stack_that_changes_is_no_worse_than_plane_by_plane(scene):
    least = 2 if scene in ("bleaching", "moving square") else -0.01
    assert gain(SCENES[scene], noisy(SCENES[scene]), 25, method="nonlocal") > least


def test_a_spot_in_one_plane_stays_there_and_leaves_no_ghost():
    clean = SCENES["still"].copy()
    clean[3, 40:44, 50:54] += 60
    stack = noisy(clean, 10)
    extra = (denoise(stack, 10, axes="ZYX", method="nonlocal").image - SCENES["still"])[:, 40:44, 50:54].mean(
        axis=(1, 2)
    )
    assert extra[3] > 48
    assert np.abs(np.delete(extra, 3)).max() < 6


def test_planes_that_repeat_each_other_are_not_taken_for_new_evidence():
    stack = np.repeat(noisy(SCENES["still"][:1]), 4, axis=0)
    assert np.array_equal(
        denoise(stack, 25, axes="TYX", method="mmse").image[1], denoise(stack[0], 25, method="mmse").image
    )


@pytest.mark.parametrize("method", ["auto", "mmse"])
def test_channels_never_leak_into_each_other_wherever_their_axis_lies(method):
    dim, bright = noisy(np.full((96, 96), 20, "f"), 2), noisy(20 * SCENES["still"][0], 100)
    result = denoise(np.dstack([dim, bright, dim]), axes="YXC", method=method, stride=4)
    assert np.array_equal(result.image[..., 0], denoise(dim, method=method, stride=4).image)
    assert np.array_equal(result.image[..., 1], denoise(bright, method=method, stride=4).image)
    again = denoise(np.stack([dim, bright, dim]), [2, 100, 2], axes="CYX", method=method, stride=4)
    assert [noise.sigma for noise in again.noise] == [2, 100, 2]


def test_each_channel_has_one_noise_level_for_all_its_planes():
    stack = np.stack([noisy(SCENES["unrelated"][:4], 15), noisy(SCENES["pan"][:4], 40)], axis=1)
    seen = []
    denoise(stack, axes="ZCYX", neighbours=0, method=lambda plane, sigma: seen.append(sigma) or plane)
    assert seen == seen[:2] * 4
    assert seen[:2] == pytest.approx([15, 40], rel=0.15)


def test_a_gap_in_one_plane_stays_there_and_spoils_no_other():
    stack = noisy(SCENES["still"])
    stack[2, 30:60, 30:60] = np.nan
    result = denoise(stack, 25, axes="TYX", method="mmse", stride=4).image
    assert np.array_equal(np.isnan(result), np.isnan(stack))
    assert (
        psnr(SCENES["still"][3], result[3])
        > psnr(SCENES["still"][3], denoise(stack[3], 25, method="mmse").image) + 2
    )


def test_the_nearest_planes_lie_along_time_and_depth_and_never_across_channels():
    image = Image.from_array(np.zeros((2, 5, 3, 1, 1)), "TZCYX")
    assert nearest_planes(image, (0, 1, 2), 5) == [
        [(1, 1, 2)],
        [(0, 0, 2)],
        [(0, 2, 2), (0, 3, 2), (0, 4, 2)],
    ]


def test_the_memory_of_an_export_follows_the_plane_and_not_the_stack(tmp_path, rng):
    peaks = []
    for count in (4, 4, 40):
        tifffile.imwrite(
            tmp_path / "in.tif",
            rng.normal(50, 5, (count, 128, 128)).astype("f"),
            imagej=True,
            metadata={"axes": "TYX"},
        )
        words = [
            "-o",
            str(tmp_path / "out.tif"),
            "--overwrite",
            "--method=mmse",
            "--stride=8",
            "--sigma=5",
            "--threads=1",
        ]
        tracemalloc.start()
        assert main(["denoise", str(tmp_path / "in.tif"), *words]) == 0
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < 8 * 128 * 128 * 4


def test_a_dim_colour_that_moves_leaves_no_ghost_beside_a_bright_one_that_is_still(rng):
    clean = np.stack([SCENES["still"], SCENES["still"], SCENES["pan"] / 40], axis=-1)
    stack = np.float32(clean + np.array([25, 25, 0.3]) * rng.standard_normal(clean.shape))
    result = denoise(stack, 25, axes="TYXS", method=lambda plane, sigma: plane + 0.001).image
    assert np.std(result[..., 2] - clean[..., 2]) < 0.33


def test_a_glow_too_faint_to_detect_keeps_its_light():
    stack = noisy(SCENES["still"])
    stack[3, 24:72] += 2
    alone, helped = (
        denoise(stack, 25, axes="TYX", method="mmse", stride=4, neighbours=n).image[3] for n in (0, 6)
    )
    assert np.std(helped - alone) > 3
    assert (helped - alone)[32:64].mean() == pytest.approx(0, abs=0.15)


def test_each_plane_gets_added_noise_of_its_own_and_the_score_is_of_the_whole_stack(tmp_path):
    clean = SCENES["still"][:3].copy()
    clean[:, :4, :4] = np.nan
    tifffile.imwrite(tmp_path / "in.tif", clean, imagej=True, metadata={"axes": "TYX"})
    words = [
        "--add-noise",
        "--sigma=10",
        "--method=wavelet",
        "--strength=0",
        f"--scores={tmp_path / 'scores.csv'}",
    ]
    assert main(["denoise", str(tmp_path / "in.tif"), "-o", str(tmp_path / "out.tif"), *words]) == 0
    added = tifffile.imread(tmp_path / "out.tif") - clean
    assert np.nanstd(added[0] - added[1]) == pytest.approx(10 * 2**0.5, rel=0.05)
    (row,) = csv.DictReader((tmp_path / "scores.csv").read_text().splitlines())
    assert float(row["psnr"]) == pytest.approx(10 * np.log10(255**2 / np.nanmean(added**2)), abs=1e-3)


def test_a_lower_strength_keeps_grain_in_a_stack_too():
    stack = noisy(SCENES["still"][:4])
    removed = [
        np.std(stack - denoise(stack, 25, axes="TYX", method="wavelet", strength=s).image)
        for s in (0, 0.2, 1)
    ]
    assert removed[0] == 0
    assert removed[1] < removed[2] / 2
