import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from skimage import data
from specimens import filaments, spots

from bayeslens.engine import BayesLensError, ShotNoise, denoise, estimate_shot_noise, psnr, read_image

BOTH = pytest.mark.parametrize("method", ["auto", "nonlocal"])
SCENE = data.camera()[::2, ::2] / 255


@pytest.mark.parametrize("peak", [0.4, 3, 30])
@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (12.5, 400)])
def test_gain_and_offset_are_found_down_to_counts_under_one(peak, gain, offset, rng):
    found = estimate_shot_noise(gain * rng.poisson(peak * SCENE) + offset)
    assert found.gain == pytest.approx(gain, rel=0.1)
    assert found.offset == pytest.approx(offset, abs=0.3 * gain)
    assert found.read_noise == 0 and found.correlation == (0, 0)


def test_read_noise_is_found_where_the_ground_is_dark(rng):
    light = 30 * filaments(rng)
    found = estimate_shot_noise(2 * rng.poisson(light) + 100 + 3 * rng.standard_normal(light.shape))
    assert (found.gain, found.read_noise) == pytest.approx((2, 3), rel=0.15)
    assert found.offset == pytest.approx(100, abs=1)


def test_a_flat_field_shows_its_gain(rng):
    assert estimate_shot_noise(4 * rng.poisson(0.5, (128, 128))).gain == pytest.approx(4, rel=0.1)


@pytest.mark.parametrize("blur", [(0.6, 0.6), (0, 0.8)])
def test_correlated_neighbours_are_measured(blur, rng):
    light = 10 * SCENE
    noisy, clean = (gaussian_filter(each.astype(float), blur) for each in (rng.poisson(light), light))
    noise, found = noisy - clean, estimate_shot_noise(noisy)
    assert found.gain == pytest.approx(noise.var() / clean.mean(), rel=0.15)
    true = [np.mean(noise * np.roll(noise, 1, axis)) / noise.var() for axis in (0, 1)]
    assert found.correlation == pytest.approx(true, abs=0.08)
    assert psnr(clean, denoise(noisy).image, 10) > psnr(clean, gaussian_filter(noisy, 1.2), 10) + 0.5


@pytest.mark.parametrize("clip", [False, True])
def test_gaussian_noise_is_not_taken_for_shot_noise(clip, rng):
    noisy = 255 * SCENE + 40 * rng.standard_normal(SCENE.shape)
    with pytest.raises(BayesLensError, match="does not grow"):
        estimate_shot_noise(noisy.clip(0, 255) if clip else noisy)


def test_the_transform_evens_the_noise_and_its_inverse_is_unbiased(rng):
    noise = ShotNoise(3, 50, 4)
    for photons in (2, 10, 200):
        stabilised = noise.stabilise(3 * rng.poisson(photons, 200_000) + rng.normal(50, 4, 200_000))
        assert stabilised.std() == pytest.approx(1, abs=0.06)
        assert noise.unbiased(stabilised.mean()) == pytest.approx(3 * photons + 50, abs=0.03 * photons)


@BOTH
@pytest.mark.parametrize("given", [None, ShotNoise(1)], ids=["blind", "given"])
def test_every_region_keeps_its_light(method, given, rng):
    counts = rng.poisson(np.repeat([0.2, 0.5, 2, 8], 96), (128, 384)).astype(np.uint16)
    result = denoise(counts, given, method=method).image
    for left in range(0, 384, 96):
        region = np.s_[:, left + 12 : left + 84]
        assert result[region].mean() == pytest.approx(counts[region].mean(), rel=0.02)
        assert result[region].std() < 0.2 * counts[region].std()


@BOTH
def test_a_dim_specimen_beats_a_blur_and_keeps_its_light(method, rng):
    light = 20 * filaments(rng) + 1
    noisy = np.rint(2 * rng.poisson(light) + rng.normal(100, 2, light.shape)).astype(np.uint16)
    result, clean = denoise(noisy, method=method), 2 * light + 100
    assert isinstance(result.noise, ShotNoise)
    assert (
        psnr(clean, result.image, 40)
        > max(psnr(clean, gaussian_filter(1.0 * noisy, s), 40) for s in (0.8, 1.2)) + 2
    )
    assert result.image.mean() - 100 == pytest.approx(noisy.mean() - 100, rel=0.01)


def test_counts_with_a_sigma_are_not_taken_for_clipped_noise(rng):
    counts = rng.poisson(0.5, (96, 96)).astype(np.uint16)
    assert denoise(counts, 0.7).image.mean() == pytest.approx(counts.mean(), rel=0.02)


@pytest.mark.parametrize(("name", "least"), [("BPAE_G", 34.1), ("fish", 31.3)])
def test_real_confocal_frames(name, least, data_folder):
    noisy, mean = (
        read_image(data_folder / f"real-pairs/confocal/{name}_{kind}.tif") for kind in ("real", "mean")
    )
    result = denoise(noisy).image
    assert psnr(mean, result) > least
    assert result.mean() == pytest.approx(noisy.mean(), rel=0.005)


@BOTH
def test_stains_in_an_rgb_file_do_not_leak_into_each_other(method, rng):
    dim, bright = 15 * filaments(rng) + 2, 3000 * filaments(rng) + 50
    stains = np.dstack([rng.poisson(each) for each in (dim, bright, np.full(dim.shape, 2))]).astype(np.uint16)
    result = denoise(stains, method=method).image
    assert np.array_equal(result[..., 0], denoise(stains[..., 0], method=method).image)
    assert abs(np.corrcoef(result[..., 2].ravel(), bright.ravel())[0, 1]) < 0.1


@pytest.mark.parametrize("arguments", [(0,), (-1,), (1, np.nan), (1, 0, -2), (1, 0, 0, (0.95, 0))])
def test_senseless_shot_noise_is_refused(arguments):
    with pytest.raises(BayesLensError):
        ShotNoise(*arguments)


@pytest.mark.parametrize(
    ("dtype", "gain", "offset", "read_noise", "stains"),
    [("u1", 3, 0, 0, 1), ("u1", 0.5, 0, 0, 1), ("u2", 1, 100, 1.5, 1), ("u1", 2, 0, 0, [0.5, 0.8, 1])],
)
def test_a_few_cells_on_a_dark_ground_are_denoised(dtype, gain, offset, read_noise, stains, rng):
    cells = gaussian_filter(1.0 * (spots([(50, 60), (130, 140)], 16) > 0.5), 1.5)
    light = np.multiply.outer(120 * cells + 1, stains)
    noisy = np.rint(gain * rng.poisson(light / gain) + rng.normal(offset, read_noise, light.shape)).astype(
        dtype
    )
    blind, told = (denoise(noisy, noise).image for noise in (None, ShotNoise(gain, offset, read_noise)))
    assert psnr(light + offset, told, 255) > psnr(light + offset, noisy, 255) + 6
    assert psnr(light + offset, blind, 255) > psnr(light + offset, told, 255) - 1
