import io

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter, maximum_filter
from skimage import data
from specimens import printed_page, spots

from bayeslens.engine import ShotNoise, camera_noise, denoise, psnr, read_image

BOTH = pytest.mark.parametrize("method", ["auto", "nonlocal"])


def as_jpeg(pixels):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=90)
    return np.asarray(Image.open(file))


def scanned(page):
    grain = np.random.default_rng(0).normal(0, 3, page.shape)
    return (1.1 * gaussian_filter(page.astype(float), 0.7) + 20 + grain).clip(0, 255).astype(np.uint8)


DRAWINGS = {
    "small text": lambda: printed_page(9),
    "large text": lambda: printed_page(28),
    "white on black": lambda: printed_page(12, 0, 255),
    "blue on cream": lambda: printed_page(12, (250, 240, 200), (20, 30, 160)),
    "16 bits": lambda: printed_page(14) * np.uint16(257),
    "JPEG": lambda: as_jpeg(printed_page(16)),
    "scan": lambda: scanned(printed_page(20)),
    "grid": lambda: np.uint8(255) * (np.indices((90, 90)) % 6).all(axis=0),
    "barcode": lambda: np.tile(np.random.default_rng(0).choice(np.uint8([0, 255]), 90).repeat(2), (60, 1)),
    "matrix code": lambda: np.random.default_rng(0).choice(np.uint8([0, 255]), (70, 70)),
}


@BOTH
@pytest.mark.parametrize("name", DRAWINGS)
def test_text_and_drawings_come_back_as_they_were(name, method):
    clean = DRAWINGS[name]()
    assert np.array_equal(denoise(clean, method=method).image, clean)


def test_noisy_text_is_still_cleaned(rng):
    clean = printed_page(16, 220, 40)
    noisy = clean + rng.normal(0, 15, clean.shape)
    assert psnr(clean, denoise(noisy).image) > psnr(clean, noisy) + 4


def test_clean_photos_come_back_as_they_were(data_folder):
    for path in sorted((data_folder / "kodak").glob("*.png")):
        clean = read_image(path)
        assert np.mean((denoise(clean).image - clean) ** 2) < 255**2 / 10**4.5, path.name


def with_noise(clean, kind, rng):
    """Noise of about σ 10 on a ground of 100."""
    if kind == "grain":
        return camera_noise(clean.astype(np.float32), 10)[0]
    return 2.0 * rng.poisson((clean - 50) / 2) + 50 if kind == "photons" else rng.normal(clean, 10)


@pytest.mark.parametrize("kind", ["white", "grain", "photons"])
@pytest.mark.parametrize("shape", [(160, 160), (160, 160, 3)])
def test_pure_noise_becomes_a_flat_field_with_nothing_painted_in(kind, shape, rng):
    noisy = with_noise(np.full(shape, 100.0), kind, rng)
    result = denoise(noisy, ShotNoise(2, 50) if kind == "photons" else None).image
    assert result.mean() == pytest.approx(noisy.mean(), abs=0.2)
    assert result.std() < 1.7 and np.abs(result - 100).max() < 10


@pytest.mark.parametrize(("kind", "height"), [("white", 30), ("grain", 50), ("photons", 35)])
def test_faint_spots_stay_where_they_are_and_none_is_added(kind, height, rng):
    places = [(y, x) for y in range(24, 190, 48) for x in range(24, 190, 48)]
    noisy = with_noise(100 + height * spots(places, 1.8), kind, rng)
    result = denoise(noisy, ShotNoise(2, 50) if kind == "photons" else None).image - 100
    assert np.all(result[tuple(np.transpose(places))] > 0.35 * height)
    # Coarse noise has chance clumps that look like spots. They may stay, but not grow.
    ground = spots(places, 5) < 0.05
    clumps = maximum_filter(np.abs(gaussian_filter(noisy - 100, 1)), 3) if kind == "grain" else 0
    assert np.all((np.abs(result) < np.maximum(8, clumps))[ground])


@BOTH
@pytest.mark.parametrize(
    "scene", [data.camera()[:200, :200], data.astronaut()[:200, :200]], ids=["grey", "colour"]
)
def test_a_lamp_does_not_ring(scene, method, rng):
    clean = scene / np.float32(255)
    clean[100:110, 100:112] = 1e4
    noisy = clean + 0.03 * rng.standard_normal(clean.shape, np.float32)
    error = denoise(noisy, method=method).image - clean
    assert np.abs(error).max() < 6 * 0.03 and error.std() < 0.5 * 0.03


@BOTH
def test_noise_under_transparent_pixels_is_ignored(method, rng):
    clean = data.camera()[:200, :200]
    noisy, alpha = clean + rng.normal(0, 20, clean.shape), np.full(clean.shape, 255.0)
    noisy[:, 80:], alpha[:, 80:] = rng.normal(128, 5, (200, 120)), 0
    assert denoise(np.dstack([noisy, alpha]), method=method).sigma == pytest.approx(20, rel=0.1)
