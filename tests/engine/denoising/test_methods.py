import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image as PillowImage
from scipy.ndimage import gaussian_filter
from skimage import data

from bayeslens.engine import BayesLensError, NoiseModel, add_noise, denoise, psnr, read_image, write_image
from bayeslens.engine.cli.main import main
from bayeslens.engine.denoising import noise
from bayeslens.engine.denoising.colour import to_opponent
from bayeslens.engine.denoising.compare.comparison import Comparison
from bayeslens.engine.denoising.compare.results import Request
from bayeslens.engine.denoising.inputs import NoisyInput
from bayeslens.engine.denoising.methods import DENOISERS
from bayeslens.engine.images import Image

CLEAN = data.camera()[100:164, 200:280]
NOISY = add_noise(CLEAN, 20)


def test_a_new_method_gets_its_keyword_flag_and_record(dimming, tmp_path, capsys):
    assert np.array_equal(denoise(CLEAN, method="dim", factor=0.25).image, CLEAN * 0.25)
    write_image(tmp_path / "a.png", CLEAN)
    assert (
        main(
            ["denoise", str(tmp_path / "a.png"), "-o", str(tmp_path / "b.png"), "--method=dim", "--factor=0"]
        )
        == 0
    )
    assert not read_image(tmp_path / "b.png").any()
    assert "noise 1. dimmed" in capsys.readouterr().out
    with PillowImage.open(tmp_path / "b.png") as stored:
        record = json.loads(stored.info["Description"])
    assert record.items() >= {"method": "dim", "factor": 0, "notes": ["dimmed"]}.items()
    assert "stride" not in record
    with pytest.raises(BayesLensError, match="Factor"):
        denoise(CLEAN, method="dim", factor=2)


def test_a_result_is_reused_only_while_the_options_in_effect_are_the_same(dimming):
    comparison, source = Comparison(), NoisyInput(Image.from_array(NOISY))

    def pixels(method, **options):
        return comparison.run(Request(source, (DENOISERS.configure(method, options),)))[-1].pixels

    assert pixels("dim", factor=0.3) is pixels("dim", factor=0.3, stride=3)
    assert np.array_equal(pixels("dim", factor=0.25), NOISY * 0.25)
    assert pixels("map", stride=8) is pixels("map", stride=8, threshold=2.0)
    for options in ({"fit": "paper", "threshold": 2.0}, {"fit": "paper"}, {"strength": 2}, {"patch_size": 9}):
        assert np.array_equal(
            pixels("map", stride=8, **options), denoise(NOISY, method="map", stride=8, **options).image
        )


def test_the_noise_is_estimated_only_for_methods_that_ask_and_then_once(dimming, monkeypatch):
    calls = []
    monkeypatch.setattr(noise, "estimate_noise_model", lambda *_: calls.append(1) or NoiseModel.white(20))
    denoise(NOISY, method="dim")
    assert not calls
    methods = tuple(DENOISERS.configure(name, {"stride": 8}) for name in ("map", "mmse", "wavelet"))
    Comparison().run(Request(NoisyInput(Image.from_array(NOISY)), methods))
    assert len(calls) == 1


def test_a_name_or_an_option_cannot_be_taken_twice(dimming):
    clash = replace(dimming, name="other", options=(replace(dimming.options[0], default=0.1),))
    for method in (dimming, clash):
        with pytest.raises(ValueError, match="taken"):
            DENOISERS.add(method)


def test_listing_the_methods_loads_nothing_heavy():
    script = "import sys, bayeslens.engine.cli.denoise; print({'numba', 'onnxruntime', 'scipy'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"


def test_a_function_gets_a_float_copy_without_alpha_and_sigma_times_the_strength():
    image, seen = np.dstack([CLEAN, CLEAN[::-1]]), []

    def blur(pixels, sigma):
        seen.append((pixels.shape, pixels.dtype, sigma))
        return gaussian_filter(pixels, 1, output=pixels)

    result = denoise(image, 10, method=blur, strength=2).image
    assert seen == [(CLEAN.shape, np.float32, 20)]
    assert np.array_equal(result, np.dstack([gaussian_filter(CLEAN.astype("f"), 1), CLEAN[::-1]]))
    assert denoise(NOISY, method=blur).sigma == seen[-1][-1] == pytest.approx(20, rel=0.2)


@pytest.mark.parametrize(
    ("function", "words"),
    [(lambda x, s: x[1:], "shape"), (lambda x, s: None, "NoneType"), (lambda x, s: x * np.nan, "NaN")],
)
def test_a_function_that_returns_no_image_gets_one_sentence(function, words):
    with pytest.raises(BayesLensError, match=words):
        denoise(NOISY, 20, method=function)


@pytest.mark.parametrize("method", ["auto", "nonlocal"])
def test_brightness_and_colour_have_strengths_of_their_own(method):
    noisy = add_noise(data.astronaut()[60:124, 180:260], 20)

    def removed(**strengths):
        channels = to_opponent(noisy - denoise(noisy, 20, method=method, effort="fast", **strengths).image)
        return channels[0].std(), channels[1:].std()

    brightness, colour = removed()
    assert removed(strength=0, colour_strength=1) == pytest.approx((0, colour), abs=2)
    assert removed(strength=1, colour_strength=0) == pytest.approx((brightness, 0), abs=2)
    assert removed(strength=0) == (0, 0)


@pytest.mark.parametrize("method", ["auto", "mmse"])
@pytest.mark.parametrize("sigma", [20, None])
def test_missing_pixels_stay_missing_and_do_not_spoil_their_neighbours(method, sigma, rng):
    clean = data.camera()[100:228, 150:310]
    noisy = add_noise(clean, 20)
    gaps = rng.random(clean.shape) < 0.02
    gaps[40:90, 60:110] = True
    holed = np.where(gaps, np.nan, noisy)
    holed[0, 0], gaps[0, 0] = np.inf, True
    whole, result = (denoise(each, sigma, method=method, stride=4).image for each in (noisy, holed))
    assert np.array_equal(result[gaps], holed[gaps], equal_nan=True)
    beside = ~gaps & (gaussian_filter(gaps * 1.0, 1) > 0.03)
    assert (
        psnr(clean[beside][None], result[beside][None]) > psnr(clean[beside][None], whole[beside][None]) - 0.8
    )


@pytest.mark.parametrize("method", ["auto", "nonlocal"])
def test_the_noise_is_found_between_scattered_gaps(method, rng):
    holed = np.where(rng.random((128, 128)) < 0.1, np.nan, rng.normal(100, 20, (128, 128)))
    assert denoise(holed, method=method).sigma == pytest.approx(20, rel=0.15)


def test_an_image_of_nothing_but_gaps_comes_back():
    assert np.isnan(denoise(np.full((20, 20), np.nan)).image).all()


@pytest.mark.parametrize("method", ["auto", "mmse"])
def test_noise_under_transparent_pixels_does_not_set_the_level(method, rng):
    image = np.dstack([100 + 3 * rng.standard_normal((96, 192)), np.full((96, 192), 255)])
    image[:, 64:] = np.dstack([100 + 30 * rng.standard_normal((96, 128)), np.zeros((96, 128))])
    assert denoise(image, method=method, stride=8).sigma == pytest.approx(3, rel=0.25)
