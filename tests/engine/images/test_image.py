"""The image type, its white, and how it is shown."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from image_files import scaled, scene

from bayeslens.engine import BayesLensError
from bayeslens.engine.images import Image, display_levels, histogram, to_display, white_level


@pytest.mark.parametrize(
    ("dtype", "peak", "white"),
    [
        ("u1", 3, 255),
        ("?", 1, 1),
        ("u2", 200, 255),
        ("u2", 1024, 4095),
        ("u2", 257 * 9, 65535),
        ("i4", 10**6, 10**6),
        ("f4", 1.5, 1),
        ("f2", 2.5, 255),
        ("f8", 500, 255),
        ("f4", 600, 1023),
    ],
)
def test_white(dtype, peak, white):
    assert Image.from_array(np.array([[0, peak]], dtype)).white == white


def test_neither_alpha_nor_gaps_set_white():
    pixels = np.array([[[0.5, 255], [np.nan, 255], [np.inf, 255]]], np.float32)
    assert Image.from_array(pixels).white == white_level(pixels) == 1


@given(st.permutations("ZCYXS"))
def test_planes_are_cut_from_axes_in_any_order(order):
    axes, lengths = "".join(order), {"Z": 5, "C": 2, "Y": 6, "X": 7, "S": 4}
    array = np.arange(5 * 2 * 6 * 7 * 4).reshape([lengths[axis] for axis in axes])
    image, copy = Image.from_array(array, axes), np.zeros_like(array)
    index = image.sample_indices(channel=1)[3]
    assert np.array_equal(image.plane(index).pixels, np.einsum(f"{axes}->ZCYXS", array)[3, 1])
    for index in image.indices():
        image.planes_of(copy)[index] = image.plane(index).pixels
    assert np.array_equal(copy, array)
    assert (image.size, image.is_colour, image.has_alpha) == ((6, 7), True, True)


@pytest.mark.parametrize(
    ("shape", "axes", "words"),
    [
        ((8, 9, 9), None, "give its axes"),
        ((9, 9), "ZYX", "do not fit"),
        ((2, 9, 9), "YYX", "each once"),
        ((2, 9, 9), "QYX", "may have T"),
        ((9, 9, 5), "YXS", "other channels C"),
        ((0, 9), "YX", "do not fit"),
    ],
)
def test_axes_that_do_not_fit_are_refused(shape, axes, words):
    with pytest.raises(BayesLensError, match=words):
        Image.from_array(np.zeros(shape), axes)


def test_levels_ignore_hot_dead_missing_and_transparent_pixels(rng):
    light = (100 + 50 * scene(200, 200)[..., 0]).astype(np.float32)
    pixels = np.dstack([light, np.ones_like(light)])
    pixels[rng.random(light.shape) < 0.005, 0] = 65535
    pixels[:, 90, 0], pixels[150:160, :, 0], pixels[170:180] = 0, np.nan, (9999, 0)
    levels = display_levels(Image.from_array(pixels))
    assert levels == pytest.approx((105, 150), abs=1)
    assert to_display(pixels, levels)[[0, 155], 0, 0].tolist() == [255, 0]


def test_pictures_keep_their_range_and_dim_counts_are_stretched(rng):
    dark = Image.from_array(scaled(scene() / 10))
    assert (display_levels(dark), display_levels(dark, stretch=True)[1]) == ((0, 255), 26)
    for mean in (0.001, 0.5):
        assert 1 <= display_levels(Image.from_array(rng.poisson(mean, (99, 99)).astype(np.uint8)))[1] <= 4


@pytest.mark.parametrize(
    "pixels",
    [
        np.zeros((1, 1), "u2"),
        np.full((20, 20), -3.0),
        np.full((20, 20), np.nan),
        np.eye(20, dtype=bool),
        np.full((20, 20), 1e30),
    ],
)
def test_flat_and_empty_images_have_levels_and_a_histogram(pixels):
    black, white = display_levels(Image.from_array(pixels))
    counts, edges = histogram(Image.from_array(pixels))
    assert black < white
    assert len(edges) == len(counts) + 1 > 1


def test_a_histogram_of_whole_numbers_has_no_comb():
    counts, edges = histogram(
        Image.from_array(np.arange(1000, 1600, dtype=np.uint16)[None]), span=(1000, 1599)
    )
    assert (set(counts), edges[0], edges[-1]) == ({3}, 999.5, 1599.5)
