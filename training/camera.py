"""A camera at high ISO, from the sensor to the JPEG, and the other kinds of grain that photos have.

The ranges were chosen so that the noise's spectra span those of real pairs of noisy and averaged photos.
"""

import io

import numpy as np
from PIL import Image
from scipy.ndimage import correlate, gaussian_filter, uniform_filter
from scipy.special import ndtr

from bayeslens.engine import camera_noise
from bayeslens.engine.denoising.colour import from_opponent, to_opponent
from training.pictures import Pictures, log_uniform, random_grey

_GAMMA, _TOE = 2.2, 0.004
_BILINEAR = np.outer([1, 2, 1], [1, 2, 1]).astype(np.float32) / 4
_CROSS = np.array([[0, 1, 0], [1, 4, 1], [0, 1, 0]], np.float32) / 4


def photo_pair(
    rng: np.random.Generator, pictures: Pictures, side: int, clean_share: float = 0, smoothed_share: float = 0
) -> tuple[np.ndarray, np.ndarray]:
    """A clean and a noisy float32 image from 0 to 1, both side×side×3 or both side×side.

    `clean_share` of the pairs have no noise. In `smoothed_share` of the camera's, it has smoothed the plain areas.
    """
    kind = rng.choice(4, p=[*np.array([0.76, 0.1, 0.14]) * (1 - clean_share), clean_share])
    # A camera's own pixels are much softer than those of a picture that was shrunk for the web.
    sharp = rng.random() < (0.2, 0.6, 0.6, 0.8)[kind]
    zoom = rng.choice([1, log_uniform(rng, 0.6, 1.3)]) if sharp else log_uniform(rng, 1.3, 4)
    clean = pictures.sample(rng, side, zoom)
    if kind == 0 or rng.random() < 0.3:
        clean = _graded(rng, clean)
    noisy = (_high_iso, _simulated_in_the_window, _film_grain, _spotless)[kind](rng, clean)
    if smoothed_share and kind == 0 and rng.random() < smoothed_share:
        noisy = _smoothed_where_plain(rng, clean, noisy)
    if rng.random() < (0.5 if kind == 2 else 0.18):
        clean, noisy = random_grey(rng, np.stack([clean, noisy]))
    if kind != 1 or rng.random() < 0.4:
        clean = _mean_when_clipped(clean, noisy)
        noisy = _saved(rng, noisy.clip(0, 1), compressed=rng.random() < (0.55 if kind == 0 else 0.3))
    return clean, noisy.astype(np.float32)


def _graded(rng: np.random.Generator, picture: np.ndarray) -> np.ndarray:
    grey = picture.mean(axis=2, keepdims=True)
    picture = (grey + (picture - grey) * np.float32(log_uniform(rng, 0.5, 1.7))).clip(0, 1)
    cast = np.exp(rng.uniform(0, 0.15) * rng.standard_normal(3) + rng.uniform(0, 0.15) * np.array([1, 0, -1]))
    exposure = log_uniform(rng, 0.3, 1.15) if rng.random() < 0.7 else 1
    return (picture ** np.float32(log_uniform(rng, 0.8, 1.35)) * np.float32(exposure * cast)).clip(0, 1)


def _blurred(planes: np.ndarray, blur: float) -> np.ndarray:
    return gaussian_filter(planes, blur, axes=(-2, -1), truncate=3)


def _high_iso(rng: np.random.Generator, clean: np.ndarray) -> np.ndarray:
    toe = np.float32(_TOE * log_uniform(rng, 0.5, 8))
    black = toe ** (1 / _GAMMA)
    light = (clean + black) ** _GAMMA - toe
    slope = (clean + black) ** (1 - _GAMMA) / _GAMMA
    # The sensor's colours overlap, and parting them puts strong channels' noise into weak ones.
    overlap = rng.uniform(0.02, 0.3, (3, 3)) * rng.uniform(0.3, 1) * (1 - np.eye(3))
    to_sensor = (overlap + np.diag(1 - overlap.sum(axis=1))).astype(np.float32)
    balance = np.array([rng.uniform(1.2, 2.6), 1, rng.uniform(1.2, 2.6)], np.float32)
    read_noise = np.float32(log_uniform(rng, 0.0005, 0.04))
    levels = np.sqrt((light @ to_sensor.T).clip(0) / balance + read_noise) * balance
    noise = _demosaicked(rng, levels) @ np.linalg.inv(to_sensor).T
    planes = _processed(rng, to_opponent(noise * slope))
    unevenness = Image.fromarray(rng.standard_normal((3, 3), np.float32)).resize(clean.shape[:2])
    planes *= np.exp(np.float32(rng.uniform(0, 0.2)) * np.asarray(unevenness))
    level = (log_uniform(rng, 2, 10) if rng.random() < 0.75 else log_uniform(rng, 1.2, 24)) / 255
    return clean + from_opponent(planes * np.float32(level / planes.std()))


def _demosaicked(rng: np.random.Generator, levels: np.ndarray) -> np.ndarray:
    """Noise of these levels on a Bayer mosaic, with colour differences interpolated to a varying degree."""
    rows, columns = (np.indices(levels.shape[:2]) + rng.integers(2, size=(2, 1, 1))) % 2
    masks = [(rows + columns == index).astype(np.float32) for index in range(3)]
    field = rng.standard_normal(levels.shape[:2], np.float32)
    red, green, blue = (field * mask * levels[..., index] for index, mask in enumerate(masks))
    sharing = np.float32(rng.uniform(0, 1))
    green = correlate(green, _CROSS, mode="mirror") + sharing * 0.7 * (red + blue)
    red, blue = (
        correlate(own - sharing * green * mask, _BILINEAR, mode="mirror") + sharing * green
        for own, mask in ((red, masks[0]), (blue, masks[2]))
    )
    return np.dstack([red, green, blue])


def _processed(rng: np.random.Generator, planes: np.ndarray) -> np.ndarray:
    """The camera's own noise reduction and sharpening, which leave mostly low frequencies."""
    brightness, colour = planes[:1], planes[1:]
    brightness = _blurred(brightness, rng.uniform(0.2, 0.8))
    brightness = brightness + np.float32(rng.uniform(0, 2) ** 2 / 2) * _blurred(
        brightness, rng.uniform(0.8, 3)
    )
    if rng.random() < 0.4:
        brightness += np.float32(rng.uniform(0, 1.2)) * (
            brightness - _blurred(brightness, rng.uniform(0.6, 1.3))
        )
    if rng.random() < 0.35:  # Weak grain is flattened, and strong specks get through.
        brightness *= np.minimum(np.abs(brightness) / (2 * brightness.std()), 1) ** np.float32(
            rng.uniform(0, 0.7)
        )
    colour = _blurred(colour, log_uniform(rng, 0.5, 2.2) if rng.random() < 0.85 else 0.2)
    colour += np.float32(rng.uniform(0, 2.5)) * _blurred(colour, rng.uniform(2, 6))
    colour *= np.float32(log_uniform(rng, 0.25, 1.1) * brightness.std() / colour.std())
    return np.concatenate([brightness, colour])


def _smoothed_where_plain(rng: np.random.Generator, clean: np.ndarray, noisy: np.ndarray) -> np.ndarray:
    """A camera's own noise reduction spares edges, so fine noise of all colours stays along them."""
    noise, picture = to_opponent(noisy - clean), to_opponent(clean)
    detail = _blurred(np.abs(_blurred(picture, 0.8) - _blurred(picture, 2.5)).sum(axis=0), 1.5)
    at_edges = np.minimum(detail / (noise.std() * np.float32(log_uniform(rng, 0.8, 5))), 1)
    spared = rng.standard_normal(noise.shape, np.float32)
    spared[:1], spared[1:] = (
        _blurred(spared[:1], rng.uniform(0.3, 0.75)),
        _blurred(spared[1:], rng.uniform(0.6, 1.3)),
    )
    spared[1:] *= np.float32(rng.uniform(0.2, 0.7) * spared[0].std() / spared[1:].std())
    spared *= np.float32(log_uniform(rng, 0.6, 2.6) * noise.std() / spared.std())
    return clean + from_opponent(_blurred(noise, rng.uniform(0.1, 0.7)) + at_edges * spared)


def _simulated_in_the_window(rng: np.random.Generator, clean: np.ndarray) -> np.ndarray:
    return camera_noise(clean, log_uniform(rng, 5, 32) / 255, int(rng.integers(2**31)))[0]


def _film_grain(rng: np.random.Generator, clean: np.ndarray) -> np.ndarray:
    """From white to coarse, with any amount of colour, and strongest at any brightness."""
    planes = _blurred(rng.standard_normal((3, *clean.shape[:2]), np.float32), rng.uniform(0, 1.3))
    planes += np.float32(rng.uniform(0, 1) ** 2 * 2) * _blurred(planes, rng.uniform(1, 2.5))
    planes[1:] *= np.float32(rng.choice([0, rng.random(), 1]))
    gains = np.interp(clean, [0, 0.5, 1], np.exp(rng.uniform(0, 0.5) * rng.standard_normal(3)))
    noise = from_opponent(planes) * gains.astype(np.float32)
    return clean + noise * np.float32(log_uniform(rng, 2, 35) / 255 / noise.std())


def _spotless(rng: np.random.Generator, clean: np.ndarray) -> np.ndarray:
    return clean + np.float32(rng.uniform(0, 1) ** 2 / 255) * rng.standard_normal(clean.shape, np.float32)


def _mean_when_clipped(clean: np.ndarray, noisy: np.ndarray) -> np.ndarray:
    """What the average of many shots would show, so that the refiner learns to keep the mean light."""
    level = np.sqrt(uniform_filter((noisy - clean) ** 2, 15, axes=(0, 1)).clip(1e-12))

    def mean_excess(over: np.ndarray) -> np.ndarray:
        depth = (over / level).clip(-6, 6)
        return level * (depth * ndtr(depth) + np.exp(-(depth**2) / 2) * np.float32(np.sqrt(0.5 / np.pi)))

    return clean + mean_excess(-clean) - mean_excess(clean - 1)


def _saved(rng: np.random.Generator, image: np.ndarray, compressed: bool) -> np.ndarray:
    stored = Image.fromarray(np.rint(255 * image).astype(np.uint8))
    if compressed:
        file = io.BytesIO()
        quality = int(rng.uniform(88, 100) if rng.random() < 0.7 else rng.uniform(70, 90))
        stored.save(file, "JPEG", quality=quality, subsampling=int(rng.integers(3)))
        stored = Image.open(file)
    return np.asarray(stored) / np.float32(255)
