import numpy as np
import pytest
from skimage import data
from specimens import filaments, printed_page, spots

from bayeslens.engine import denoise, psnr
from bayeslens.engine.denoising.defects import repair

STARS = [(y, x) for y in range(12, 190, 24) for x in range(12, 190, 24)]
BETWEEN = tuple(np.array([(y + 12, x + 9) for y, x in STARS if max(y, x) < 180]).T)


def frame(light, rng):
    return np.rint(2 * rng.poisson(light) + rng.normal(100, 2, light.shape))


@pytest.mark.parametrize("width", [0.6, 1.2])
def test_hot_pixels_go_and_stars_stay(width, rng):
    light = 3 + spots(STARS, width) * np.geomspace(10, 5000, 192)
    plain = frame(light, rng)
    hot = plain.copy()
    hot[BETWEEN] += np.geomspace(150, 60_000, len(BETWEEN[0]))
    hot[0, 0] = hot[191, 100] = 5000
    repaired, notes = repair(hot)
    assert notes == (f"{len(BETWEEN[0]) + 2} hot pixels removed",)
    assert np.array_equal(repaired != hot, hot != plain)
    assert np.abs(repaired - plain).max() < 25


def test_a_dead_pixel_is_filled_and_the_result_says_so(rng):
    noisy = rng.normal(500, 10, (64, 64))
    noisy[20, 30] = 0
    result = denoise(noisy)
    assert result.notes == ("1 dead pixel removed",)
    assert result.image[20, 30] == pytest.approx(500, abs=5)


@pytest.mark.parametrize("photons", [0.03, 0.3, 3])
def test_single_photons_of_any_height_are_not_hot_pixels(photons, rng):
    pulses = 20 * rng.gamma(rng.poisson(photons * (0.3 + data.camera()[::2, ::2] / 255)))
    assert repair(pulses)[1] == ()


def test_hot_pixels_among_single_photons_are_found(rng):
    counts = rng.poisson(0.2, (192, 192))
    counts[BETWEEN] = 300
    assert repair(counts)[0].max() < 6


@pytest.mark.parametrize("strength", [1, 5])
@pytest.mark.parametrize(("name", "shape"), [("Column", (1, 192)), ("Row", (192, 1))])
def test_stripes_go_and_the_shading_stays(name, shape, strength, rng):
    light = 20 * filaments(rng) + 1 + 6 * np.linspace(0, 1, 192).reshape(shape)
    plain, stripes = frame(light, rng), rng.normal(0, strength, shape)
    stripes -= stripes.mean()
    repaired, notes = repair(plain + stripes)
    assert notes == (f"{name} stripes removed",)
    assert np.std(repaired - plain) < 0.3 + 0.25 * strength
    assert repaired.mean() == pytest.approx(plain.mean(), abs=1e-6)


def test_a_striped_photo_gains_from_their_removal(rng):
    clean = data.camera()[::2, ::2]
    noisy = clean + rng.normal(0, 8, clean.shape)
    striped = noisy + rng.normal(0, 6, clean.shape[1])
    assert psnr(clean, denoise(striped).image) > psnr(clean, denoise(noisy).image) - 1.5


@pytest.mark.parametrize("sigma", [0, 5, 25])
@pytest.mark.parametrize("name", ["barcode", "grating", "text", "bricks", "edge"])
def test_pictures_that_run_the_whole_way_are_not_stripes(name, sigma, rng):
    across = np.arange(192)[None].repeat(160, axis=0)
    clean = {
        "barcode": lambda: 255.0 * rng.integers(0, 2, 96).repeat(2)[across],
        "grating": lambda: 128 + 100 * np.sin(across / 1.5),
        "text": lambda: printed_page(11),
        "bricks": lambda: data.brick()[:192, :192],
        "edge": lambda: 50.0 + 100 * (across > 70),
    }[name]()
    assert not any("stripes" in note for note in repair(clean + rng.normal(0, sigma, clean.shape))[1])
