"""The shipped networks, against known noise and against the filter that they are meant to improve."""

import io
import os
import subprocess
import sys
from importlib.resources import files

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter, uniform_filter
from skimage import data
from specimens import filaments

from bayeslens.engine import BayesLensError, camera_noise, denoise, psnr, read_image
from bayeslens.engine.denoising.colour import to_opponent
from bayeslens.engine.denoising.learned.bands import run_in_bands
from bayeslens.engine.denoising.learned.features import refiner_input
from bayeslens.engine.denoising.learned.meter import measure_grain
from bayeslens.engine.denoising.noise.model import Grain
from bayeslens.engine.networks import run_network

GREY = data.camera()[60:260, 150:350]
COLOUR = data.astronaut()[20:200, 130:330]
GREY_AND_COLOUR = pytest.mark.parametrize("clean", [GREY, COLOUR], ids=["grey", "colour"])


def gain_over_the_filter(clean, noisy, sigma=None, peak=255):
    auto, alone = (denoise(noisy, sigma, method=method).image for method in ("auto", "nonlocal"))
    return psnr(clean, auto, peak) - psnr(clean, alone, peak)


def test_every_model_has_a_card_and_all_fit_their_budget():
    folder = files("bayeslens.resources") / "models"
    models = [each for each in folder.iterdir() if each.name.endswith(".onnx")]
    assert 0 < sum(len(each.read_bytes()) for each in models) <= 15_000_000
    for name in (each.name.removesuffix(".onnx") for each in models):
        assert f"python -m training {name} " in (folder / f"{name}.md").read_text("utf-8")


@GREY_AND_COLOUR
@pytest.mark.parametrize("sigma", [15, 50])
def test_the_network_improves_the_filter_on_white_noise(clean, sigma, rng):
    assert gain_over_the_filter(clean, clean + rng.normal(0, sigma, clean.shape), sigma) > 0.12


@pytest.mark.parametrize(("kind", "loss"), [("white", 0.1), ("camera", 0.2)])
def test_a_large_colour_photo_is_about_as_clean_as_by_the_whole_filter(kind, loss, rng):
    clean = np.pad(data.coffee(), [(0, 900), (0, 1000), (0, 0)], "symmetric")
    clean[:300, -400:] = 90
    noisy, noise = (rng.normal(clean, 20), 20) if kind == "white" else camera_noise(clean, 15)
    result, corner = denoise(noisy, noise).image, np.s_[:400, :600]
    by_the_filter = denoise(noisy[corner], noise, method="nonlocal").image
    assert psnr(clean[corner], result[corner]) > psnr(clean[corner], by_the_filter) - loss
    flat = result[30:270, -370:-30]
    assert flat.std() < 1.7 and np.abs(flat - 90).max() < 10


def test_an_old_print_loses_its_uneven_grain_and_keeps_the_stripes_of_the_tie(data_folder):
    photo = read_image(data_folder / "real-noise" / "David_Hilbert.png").astype(np.uint8)
    before, after = (each - uniform_filter(each, 9) for each in (photo.astype(float), denoise(photo).image))
    wall, coat, tie = np.s_[5:60, 15:50], np.s_[255:290, 10:70], np.s_[245:265, 100:118]
    assert after[wall].std() < 0.35 * before[wall].std() and after[coat].std() < 0.45 * before[coat].std()
    assert after[tie].std() > 0.8 * before[tie].std()


def test_the_network_improves_the_filter_on_few_photons(rng):
    light = 3 * filaments(rng) + 0.1
    assert gain_over_the_filter(light, rng.poisson(light), peak=3) > 0.5


@GREY_AND_COLOUR
def test_noise_that_a_camera_has_smoothed_goes_to_the_grain_network(clean, rng):
    soft = gaussian_filter(clean.astype(float), 1, axes=(0, 1))
    noise = gaussian_filter(rng.standard_normal(clean.shape), 0.9, axes=(0, 1))
    file = io.BytesIO()
    Image.fromarray((soft + 7 * noise / noise.std()).clip(0, 255).round().astype(np.uint8)).save(
        file, "JPEG", quality=92
    )
    noisy = np.asarray(Image.open(file))
    result = denoise(noisy)
    assert isinstance(result.noise, Grain)
    assert (
        psnr(soft, result.image, 255)
        > max(psnr(soft, gaussian_filter(1.0 * noisy, s, axes=(0, 1)), 255) for s in (0.7, 1, 1.4)) + 1.5
    )
    assert np.array_equal(denoise(noisy, result.noise).image, result.image)
    deep = denoise(noisy * np.uint16(257)).image / 257
    assert np.abs(deep - result.image).mean() < 0.02


@pytest.mark.parametrize(("name", "least"), [("polyu", 39.15), ("cc", 38.5)])
def test_real_photos(name, least, data_folder):
    scores = []
    for path in sorted((data_folder / "real-pairs" / name).glob("*_real.*")):
        noisy, mean = read_image(path), read_image(path.with_name(path.name.replace("_real", "_mean")))
        scores.append(psnr(mean, denoise(noisy).image.clip(0, 255)))
        assert scores[-1] > psnr(mean, noisy), path.name
    assert np.mean(scores) >= least


def test_the_best_effort_beats_dncnn_on_set12(data_folder):
    scores = []
    for seed, path in enumerate(sorted((data_folder / "set12").glob("*.png"))):
        clean = read_image(path)
        noisy = clean + 25 * np.random.default_rng(seed).standard_normal(clean.shape)
        scores.append(psnr(clean, denoise(noisy, 25, effort="best").image.clip(0, 255)))
    assert np.mean(scores) >= 30.60


@pytest.mark.parametrize("sigma", [6, 20])
def test_the_meter_reads_the_level_and_spectrum_of_grain(sigma):
    noisy, truth = camera_noise(data.astronaut(), sigma)
    found = measure_grain(noisy, 0, 255).noise
    read, true = (each.sigma * np.sqrt(each.power([0.1, 0.22])) for each in (found, truth))
    np.testing.assert_allclose(read, true, rtol=0.2)
    assert found.level(220) > 1.3 * found.level(30)


def test_blotches_wider_than_a_patch_fade_and_leave_no_seam_between_tiles(rng):
    grain, blotches = (gaussian_filter(rng.standard_normal((160, 700, 3)), (s, s, 0)) for s in (0.9, 4))
    noisy = np.uint8(np.rint(120 + 5 * grain / grain.std() + 1.5 * blotches / blotches.std()))
    left = denoise(noisy).image - 120
    assert left.std() < 0.75  # The network and the passes at full size leave 1.0.
    steps = np.abs(np.diff(left, axis=1)).mean(axis=(0, 2))
    assert steps[349] < 1.5 * np.median(steps)


def test_a_noisy_subject_on_a_quiet_night_sky_is_denoised(rng):
    clean = np.full((300, 400, 3), 8.0)
    clean[60:240, 100:300] = gaussian_filter(COLOUR, (1, 1, 0))
    noise = gaussian_filter(rng.standard_normal(clean.shape), (0.9, 0.9, 0))
    noisy = np.uint8(np.rint(clean + np.where(clean == 8, 0.6, 7) * noise / noise.std()).clip(0, 255))
    assert psnr(clean, denoise(noisy).image, 255) > psnr(clean, noisy, 255) + 2


def test_the_two_strengths_work_apart():
    noisy = camera_noise(np.full((128, 128, 3), 120, np.uint8), 12)[0]

    def left(**strengths):
        channels = to_opponent(denoise(noisy, **strengths).image - 120)
        return (
            np.array([channels[0].std(), channels[1:].std()]) / to_opponent(noisy - 120).std(axis=(1, 2))[:2]
        )

    grainy, blotchy = left(strength=0.1, colour_strength=1), left(strength=1, colour_strength=0.1)
    assert grainy[0] > 0.75 and grainy[1] < 0.35
    assert blotchy[0] < 0.35 and blotchy[1] > 0.75


def test_more_strength_is_smoother():
    noisy = camera_noise(COLOUR, 10)[0]
    results = [denoise(noisy, strength=strength).image for strength in (0.3, 0.6, 1, 2, 4)]
    detail = [np.std(each - gaussian_filter(each, (1, 1, 0))) for each in results]
    assert detail == sorted(detail, reverse=True)


def test_the_refiners_input_is_what_its_card_says(rng):
    noisy, removed = 10 * rng.standard_normal((2, 3, 30, 41), np.float32)
    detail = noisy - removed - uniform_filter(noisy - removed, 9, axes=(1, 2))
    expected = np.concatenate([removed, detail / np.hypot(1, detail / 16)])
    np.testing.assert_allclose(refiner_input(noisy, removed), expected, atol=1e-4)


def test_two_bands_give_what_one_does(rng):
    inputs = rng.standard_normal((6, 251, 45), np.float32)
    whole, split = (run_in_bands("grain", inputs, split) for split in (False, True))
    assert whole.shape == (3, 251, 45)
    assert np.std((whole - split)[:, 112:128]) < 0.05 * whole.std()
    assert np.array_equal(whole[:, :32], split[:, :32])


def test_a_missing_model_is_explained():
    with pytest.raises(BayesLensError, match="reinstall BayesLens, or choose a method"):
        run_network("absent", np.zeros((1, 1, 8, 8), np.float32))


def test_the_filter_alone_loads_no_network_and_the_networks_leave_no_telemetry(tmp_path):
    code = """
import sys, numpy
from bayeslens.engine import denoise
noise = numpy.random.default_rng(0).normal(100, 10, (64, 64))
denoise(noise, method="nonlocal")
assert "onnxruntime" not in sys.modules
denoise(noise)
assert "onnxruntime" in sys.modules and "torch" not in sys.modules
"""
    home = {name: str(tmp_path) for name in ("HOME", "XDG_CACHE_HOME", "LOCALAPPDATA")}
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    subprocess.run([sys.executable, "-c", code], check=True, env=environment | home)
    assert not [path for path in tmp_path.rglob("*") if "onnxruntime" in path.name]
