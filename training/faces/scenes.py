"""What the two networks are shown: heads before backdrops, partly covered, through a bad camera."""

import cv2
import numpy as np

from bayeslens.engine.landmarks.finding.mesh import frame_of
from bayeslens.engine.landmarks.finding.placing import RESOLUTION, SIDE
from bayeslens.engine.landmarks.finding.proposals import CELL, TYPICAL_SPAN, cell_centres
from training.faces.backdrops import Backdrops, resampled, smooth_noise
from training.faces.head import MIRROR
from training.pictures import log_uniform

SCENE_SIDE = 112
_OWN_SPANS = 8.3, 19.5  # An octave, and a little of its neighbours.


def close_up(
    rng: np.random.Generator, portrait: np.void, backdrops: Backdrops
) -> tuple[np.ndarray, np.ndarray]:
    """A view for the landmark network, from a frame that is a little off, and the 189 positions in its units."""
    error = 0.05 if rng.random() < 0.7 else 0.15
    span = RESOLUTION * np.exp(complex(*rng.normal(0, error, 2)))
    middle = (SIDE - 1) / 2 * (1 + 1j)
    picture = _backdrop(rng, backdrops, SIDE, 1.2)
    points = _paste(
        rng, picture, portrait, middle + RESOLUTION * complex(*rng.normal(0, 1.3 * error, 2)), span
    )
    if rng.random() < 0.25:
        _cover(rng, picture, backdrops, middle, RESOLUTION)
    return at_close_range(rng, picture), (points - middle) / RESOLUTION


def no_face(rng: np.random.Generator, portrait: np.void, backdrops: Backdrops) -> np.ndarray:
    """A view of something else, of a part of a head, or of one that is upside down."""
    picture, middle = _backdrop(rng, backdrops, SIDE, 1.2), SIDE / 2 * (1 + 1j)
    if (kind := rng.random()) < 0.3:
        span = RESOLUTION * log_uniform(rng, 2.3, 5) * np.exp(1j * rng.normal(0, 0.5))
        _paste(rng, picture, portrait, middle + span * complex(*rng.normal(0, 0.8, 2)), span)
    elif kind < 0.45:
        _paste(rng, picture, portrait, middle, -RESOLUTION * np.exp(complex(*rng.normal(0, [0.2, 0.5]))))
    return at_close_range(rng, picture)


def at_close_range(rng: np.random.Generator, picture: np.ndarray) -> np.ndarray:
    """Through a camera for which the face may be small, or partly outside the picture."""
    side = round(SIDE * log_uniform(rng, 0.3, 1)) if rng.random() < 0.42 else SIDE
    small = photographed(rng, cv2.resize(picture, (side, side), interpolation=cv2.INTER_AREA))
    picture = cv2.resize(small, (SIDE, SIDE))
    if rng.random() < 0.2:
        top, bottom, left, right = rng.integers(1, 26, 4) * (rng.random(4) < 0.55)
        inside = picture[top : SIDE - bottom, left : SIDE - right]
        fill = float(inside.mean()) * (rng.random() < 0.8)
        picture = cv2.copyMakeBorder(inside, top, bottom, left, right, cv2.BORDER_CONSTANT, value=fill)
    return picture


def scene(
    rng: np.random.Generator, portraits: list[np.void], backdrops: Backdrops
) -> tuple[np.ndarray, np.ndarray]:
    """A picture for the finder, and 5 planes of cells: 1, 0 or NaN for either, then what `read_cells` reads."""
    picture = clutter(rng, backdrops, SCENE_SIDE)
    centres = cell_centres(*np.indices((SCENE_SIDE // CELL,) * 2))
    wanted = np.zeros((5, *centres.shape), np.float32)
    if rng.random() < 0.1:  # The parts of a large face are no faces.
        span = log_uniform(rng, 34, 90) * np.exp(1j * rng.normal(0, 0.3))
        _paste(
            rng,
            picture,
            portraits[rng.integers(len(portraits))],
            complex(*rng.uniform(0, SCENE_SIDE, 2)),
            span,
        )
        return photographed(rng, picture), wanted
    placed: list[tuple[complex, float]] = []
    places = rng.uniform(8, SCENE_SIDE - 8, (rng.choice([0, 2, 3, 5], p=[0.3, 0.25, 0.25, 0.2]), 2)) @ [1, 1j]
    for centre in sorted(places, key=np.imag):  # Whoever is lower stands in front.
        size = log_uniform(rng, *_OWN_SPANS)
        if any(abs(centre - other) < 1.3 * (size + its_size) for other, its_size in placed):
            continue
        placed.append((centre, size))
        span = size * np.exp(1j * (rng.normal(0, 0.15) if rng.random() < 0.7 else rng.uniform(-0.85, 0.85)))
        _paste(rng, picture, portraits[rng.integers(len(portraits))], centre, span)
        if rng.random() < 0.15:
            _cover(rng, picture, backdrops, centre, size)
        distance = np.abs(centres - centre)
        wanted[0, distance < size + 4] = np.nan
        own = distance < max(0.42 * size, 6)
        step, scaled = (centre - centres[own]) / TYPICAL_SPAN, span / TYPICAL_SPAN
        wanted[:, own] = np.broadcast_arrays(1, step.real, step.imag, scaled.real, scaled.imag)
    picture = photographed(rng, picture)
    if rng.random() < 0.2:
        _crop_tightly(rng, picture, wanted, *(placed[-1] if placed else (SCENE_SIDE / 2 * (1 + 1j), 20)))
    return picture, wanted


def _crop_tightly(
    rng: np.random.Generator, picture: np.ndarray, wanted: np.ndarray, centre: complex, size: float
) -> None:
    """Leave plain grey all round a face, as there is round a picture that it fills."""
    reaches = size * (np.array([0.85, 0.85, 1, 0.9]) + rng.exponential(0.4, 4))
    left, right = np.rint(centre.real + reaches[:2] * [-1, 1]).astype(int).clip(0)
    top, bottom = np.rint(centre.imag + reaches[2:] * [-1, 1]).astype(int).clip(0)
    inside = picture[top:bottom, left:right].copy()
    picture[:] = inside.mean()
    picture[top:bottom, left:right] = inside
    others = np.abs(cell_centres(*np.indices(wanted.shape[1:])) - centre) > size
    wanted[0, others & (wanted[0] == 1)] = np.nan


def clutter(rng: np.random.Generator, backdrops: Backdrops, side: int) -> np.ndarray:
    """A backdrop for the finder. Cutting the few photos up gives it far more things that are nearly faces."""
    picture = _backdrop(rng, backdrops, side, 6)
    if rng.random() < 0.4:
        share = np.clip(
            smooth_noise(rng, picture.shape, side // int(rng.integers(8, 40))) * log_uniform(rng, 1, 12), 0, 1
        )
        picture += share * (_backdrop(rng, backdrops, side, 6) - picture)
    return picture


def _backdrop(rng: np.random.Generator, backdrops: Backdrops, side: int, most_step: float) -> np.ndarray:
    picture = backdrops.view(rng, (side, side), most_step)
    if (kind := rng.random()) < 0.15:
        return picture * np.float32(0.15 * rng.random()) + np.float32(rng.random() ** 1.5)
    if kind < 0.3:  # Faces are symmetric, but so are many other things.
        picture[:, side // 2 :] += (
            np.float32(rng.uniform(0.6, 1)) * (picture[:, ::-1] - picture)[:, side // 2 :]
        )
    return 1 - picture if rng.random() < 0.15 else picture


def _paste(
    rng: np.random.Generator, picture: np.ndarray, portrait: np.void, centre: complex, span: complex
) -> np.ndarray:
    """Put a head where its frame has this centre and span, and return its points."""
    layers, points = portrait["layers"], portrait["points"].astype(complex)
    if rng.random() < 0.5:
        layers, points = cv2.flip(layers, 1), len(layers) - 1 - points[MIRROR].conj()
    stretch = np.exp(rng.normal(0, 0.04))
    shrinking = min(1.3 * abs(span) / abs(frame_of(points).span), 1)
    if shrinking < 0.8 or abs(stretch - 1) > 0.03:
        width, height = round(len(layers) * shrinking * stretch), round(len(layers) * shrinking)
        points = ((points.real + 0.5) * width + 1j * (points.imag + 0.5) * height) / len(layers) - (
            0.5 + 0.5j
        )
        if shrinking < 0.55:
            layers = cv2.resize(layers, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        layers = cv2.resize(layers, (width, height))
    frame = frame_of(points)
    step, middle = frame.span / span, (len(picture) - 1) / 2 * (1 + 1j)
    warped = resampled(
        layers, frame.centre + (middle - centre) * step, step, picture.shape, cv2.BORDER_REPLICATE
    )
    grey, matte = cv2.split(warped)
    picture *= 1 - matte
    picture += grey * np.float32(log_uniform(rng, 0.35, 1.5))
    return centre + (points - frame.centre) / step


def _cover(
    rng: np.random.Generator, picture: np.ndarray, backdrops: Backdrops, centre: complex, size: float
) -> None:
    """A hand, a microphone or someone's shoulder."""
    place = centre + size * rng.uniform(0.3, 1.6) * np.exp(2j * np.pi * rng.random())
    axes = size * log_uniform(rng, 0.15, 1.1), size * rng.uniform(0.6, 2.4)
    mask = np.zeros(picture.shape, np.uint8)
    cv2.ellipse(mask, ((place.real, place.imag), axes, rng.uniform(0, 180)), 255, -1, cv2.LINE_AA)
    thing = backdrops.view(rng, picture.shape)
    if rng.random() < 0.5:
        thing = picture[round(centre.imag), round(centre.real)] * (0.7 + 0.6 * thing)
    picture += mask * np.float32(1 / 255) * (thing - picture)


def photographed(rng: np.random.Generator, picture: np.ndarray) -> np.ndarray:
    """Uneven light, any exposure, blur or sharpening, noise and JPEG."""
    picture = picture * cv2.exp(
        smooth_noise(rng, picture.shape, int(rng.integers(2, 6))) * rng.uniform(0, 0.25)
    )
    if (kind := rng.random()) < 0.25:
        picture = cv2.GaussianBlur(
            picture, (0, 0), log_uniform(rng, 0.4, 1.3), sigmaY=log_uniform(rng, 0.4, 1.3)
        )
    elif kind < 0.5:
        picture = picture + np.float32(rng.uniform(0.3, 1.5)) * (
            picture - cv2.GaussianBlur(picture, (0, 0), 1)
        )
    picture = cv2.pow(np.maximum(picture, 0), log_uniform(rng, 0.65, 1.6)) * np.float32(
        log_uniform(rng, 0.7, 1.5)
    )
    if rng.random() < 0.5:
        level = log_uniform(rng, 0.008, 0.13) * float(picture.mean()) * 12**0.5
        picture += (rng.random(picture.shape, np.float32) - 0.5) * np.float32(level)
    picture = cv2.convertScaleAbs(np.maximum(picture, 0), alpha=255)
    if rng.random() < 0.4:
        saved = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(25, 95))])[1]
        picture = cv2.imdecode(saved, cv2.IMREAD_GRAYSCALE)
    return picture * np.float32(1 / 255)
