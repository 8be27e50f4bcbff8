import io

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter
from scipy.signal import welch
from skimage import data

from bayeslens.engine import BayesLensError, estimate_noise, measure_noise, read_image
from bayeslens.engine.denoising.colour import to_opponent
from bayeslens.engine.denoising.noise import NoiseModel, camera_noise, estimate_noise_model
from bayeslens.engine.images import quantise

RAMP = np.tile(np.linspace(20, 235, 400), (300, 1))


@pytest.mark.parametrize("name", ["camera", "astronaut", "chelsea", "brick"])
@pytest.mark.parametrize("sigma", [8, 25, 75])
def test_white_noise_is_found_to_be_white_and_of_its_level(name, sigma, rng):
    clean = getattr(data, name)()
    model = estimate_noise_model(clean + sigma * rng.standard_normal(clean.shape))
    assert model.sigma == pytest.approx(sigma, rel=0.05)
    assert model.spectrum == ()


def test_growth_with_brightness_is_found(rng):
    model = estimate_noise_model(rng.poisson(RAMP))
    np.testing.assert_allclose(model.level([40, 120, 220]), np.sqrt([40, 120, 220]), rtol=0.06)
    assert model.describe().endswith("strongest in the highlights.")


def test_a_hump_in_the_midtones_is_found(rng):
    def level(value):
        return 4 + 8 * np.exp(-(((value - 128) / 50) ** 2))

    model = estimate_noise_model(RAMP + level(RAMP) * rng.standard_normal(RAMP.shape))
    values = np.array([40, 80, 128, 215])
    np.testing.assert_allclose(model.level(values), level(values), rtol=0.1)
    assert "midtones" in model.describe()


@pytest.mark.parametrize("blur", [0.5, 0.8, 1.2])
def test_the_spectrum_of_blurred_noise_is_found(blur, rng):
    noise = gaussian_filter(rng.standard_normal((512, 512)), blur)
    model = estimate_noise_model(data.camera() + 12 * noise / noise.std())
    kernel = gaussian_filter(np.eye(1, 41, 20)[0], blur)
    frequencies = np.array([0.05, 0.12, 0.2])
    along = (np.cos(2 * np.pi * np.outer(frequencies, np.arange(-20, 21))) @ kernel) ** 2 / (kernel @ kernel)
    found = model.sigma * np.sqrt(model.power(frequencies, frequencies)[0].diagonal()[:2])
    np.testing.assert_allclose(found, 12 * along[:2], rtol=0.25)
    assert model.sigma == pytest.approx(12, rel=0.2 if blur > 1 else 0.12)  # Coarse grain looks like picture.


def test_colour_blotches_under_white_grain_are_found(rng):
    blotches = gaussian_filter(rng.standard_normal((*RAMP.shape, 3)), (2, 2, 0))
    blotches -= blotches.mean(axis=2, keepdims=True)
    noisy = RAMP[..., None] + 6 * blotches / blotches.std() + 5 * rng.standard_normal(blotches.shape)
    model = estimate_noise_model(noisy)
    low, high = model.power([0.04, 0.45])[:, :, 0].T
    assert low[0] == high[0] and (low[1:] > 20 * high[1:]).all()
    assert model.describe().endswith("with colour blotches.")


def test_jpeg_does_not_hide_the_noise():
    file, clean = io.BytesIO(), data.camera()
    Image.fromarray(quantise(camera_noise(clean, 15)[0], np.uint8)).save(file, "JPEG", quality=60)
    noisy = np.asarray(Image.open(file))
    assert estimate_noise(noisy) == pytest.approx(np.std(noisy - clean.astype(float)), rel=0.15)


def test_frames_clipping_and_alpha_do_not_hide_the_noise(rng):
    noisy = quantise(1.4 * RAMP + 10 * rng.standard_normal(RAMP.shape), np.uint8)
    for framed in (np.pad(noisy, 61), np.pad(noisy, 61, constant_values=90)):
        assert estimate_noise_model(framed).level(150) == pytest.approx(10, rel=0.08)
    assert estimate_noise(np.dstack([noisy, rng.integers(1, 255, noisy.shape, np.uint8)])) == estimate_noise(
        noisy
    )


def test_sixteen_bits_give_the_same_noise_in_their_units(rng):
    noisy = quantise(RAMP + 6 * rng.standard_normal(RAMP.shape), np.uint8)
    assert estimate_noise(noisy * np.uint16(257)) == pytest.approx(257 * estimate_noise(noisy), rel=1e-3)


@pytest.mark.parametrize(
    "shape", [(1, 4000), (4000, 1, 3), (20, 20, 3), (28, 28), (30, 50_000), (3000, 2000)]
)
def test_any_shape_gives_the_level(shape, rng):
    assert estimate_noise(3 * rng.standard_normal(shape, np.float32)) == pytest.approx(3, rel=0.15)


@pytest.mark.parametrize(
    "image",
    [
        np.ones((1, 1)),
        np.zeros((64, 64, 3), np.uint8),
        data.horse(),
        data.checkerboard(),
        data.shepp_logan_phantom(),
        RAMP,
    ],
    ids=["pixel", "black", "one bit", "chequers", "phantom", "ramp"],
)
def test_drawings_have_no_noise(image):
    assert estimate_noise(image) <= 1e-3 * np.ptp(image.astype(float))


@pytest.mark.parametrize(
    ("name", "words"), [("Dog", "colour blotches"), ("Frog", "White noise"), ("David_Hilbert", "grain")]
)
def test_real_noise_is_described(name, words, data_folder):
    assert words in estimate_noise_model(read_image(data_folder / "real-noise" / f"{name}.png")).describe()


def test_camera_noise_follows_the_model_that_it_returns():
    clean = np.dstack([np.repeat(np.uint8([40, 200]), 300)[:, None].repeat(512, 1)] * 3)
    noisy, model = camera_noise(clean, 10, seed=3)
    noise = noisy - clean
    assert noise.std() == pytest.approx(10, rel=0.02)
    np.testing.assert_allclose([noise[:300].std(), noise[300:].std()], model.level([40, 200]), rtol=0.03)
    frequencies, along_rows = welch(to_opponent(noise / model.level(clean)), nperseg=64, detrend=False)
    expected = model.power(np.linspace(0, 0.5, 100), frequencies).mean(axis=1)
    np.testing.assert_allclose(along_rows.mean(axis=1)[:, 1:-1] / 2, expected[:, 1:-1], rtol=0.12)


def test_camera_noise_is_one_field_that_sigma_scales_and_spares_alpha():
    clean = data.logo()[:60, :70]
    weak, strong, other = (
        camera_noise(clean, *arguments)[0] - clean for arguments in ((5, 1), (20, 1), (5, 2))
    )
    np.testing.assert_allclose(4 * weak, strong, atol=1e-3)
    assert not weak[..., 3].any() and not np.allclose(weak, other)
    assert np.array_equal(camera_noise(clean, 0)[0], clean)


def test_a_model_scales_and_describes_itself():
    model = camera_noise(data.astronaut(), 10)[1].scaled(2)
    assert model.describe() == "Fine grain of σ 20, strongest in the highlights, with colour blotches."
    assert NoiseModel.white(6425.3).describe() == "White noise of σ 6430."
    assert model.scaled(0).describe() == "No noise."


@pytest.mark.parametrize(
    "make",
    [
        lambda: NoiseModel.white(-1),
        lambda: NoiseModel(1, (0, 1), (1,)),
        lambda: NoiseModel(1, (0, 1), (1, np.nan)),
        lambda: NoiseModel(1, spectrum=((1, 1, 1),)),
        lambda: camera_noise(RAMP, np.nan),
        lambda: estimate_noise(np.full((40, 40), np.nan)),
    ],
)
def test_senseless_input_is_refused(make):
    with pytest.raises(BayesLensError):
        make()


def test_a_box_gives_white_noise_under_any_shading(rng):
    noisy = RAMP + 6 * rng.standard_normal(RAMP.shape)
    noisy[:, 300:] += 90 * rng.standard_normal((300, 100))
    model = measure_noise(noisy, np.s_[40:120, 100:220])
    assert model.sigma == pytest.approx(6, rel=0.03) and model.spectrum == ()


def test_a_box_gives_the_spectrum_of_grain():
    noisy, truth = camera_noise(np.full((200, 200, 3), 120, np.uint8), 12)
    model, frequencies = measure_noise(noisy, np.s_[20:180, 20:180]), [0.06, 0.15, 0.3]
    found, true = (each.sigma * np.sqrt(each.power(frequencies)) for each in (model, truth))
    np.testing.assert_allclose(found, true, rtol=0.15)


@pytest.mark.parametrize("box", [np.s_[:5, :50], np.s_[10:10, :], np.s_[500:600, :]])
def test_a_box_that_is_too_small_is_refused(box):
    with pytest.raises(BayesLensError, match="at least 12"):
        measure_noise(RAMP, box)
