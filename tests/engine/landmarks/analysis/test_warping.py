"""The resampler, against SciPy, scikit-image and pictures whose answer is known."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter, map_coordinates
from skimage.transform import PiecewiseAffineTransform

from bayeslens.engine.landmarks.analysis.framing import Placement
from bayeslens.engine.landmarks.analysis.warping import Mesh, Target, Window, cut_out
from bayeslens.engine.landmarks.geometry import as_pairs


def grid(size):
    y, x = np.indices(size)
    return x + 1j * y


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float64])
def test_a_cut_agrees_with_scipy_on_a_smooth_picture(rng, channels, dtype):
    smooth = gaussian_filter(rng.normal(size=(70, 90, channels)), (4, 4, 0))
    photo = (20 + 200 * (smooth - smooth.min()) / np.ptp(smooth)).astype(dtype)
    placement = Placement(0.8 * np.exp(0.5j), 40 + 10j)
    where = placement.to_photo(grid((37, 29)))
    expected = [map_coordinates(plane, (where.imag, where.real), float) for plane in np.moveaxis(photo, 2, 0)]
    values, inside = cut_out(photo, placement, (37, 29))
    assert inside.all() and np.abs(values - np.dstack(expected)).max() < 0.5


def test_whole_pixel_steps_copy_exactly_and_the_edge_repeats(rng):
    photo = rng.integers(0, 65536, (9, 11), np.uint16)
    values, inside = cut_out(photo, Placement(1, -3 - 2j), (15, 18))
    assert np.array_equal(values[..., 0], np.pad(photo, ((2, 4), (3, 4)), "edge"))
    assert np.array_equal(inside, np.pad(np.ones((9, 11), bool), ((2, 4), (3, 4))))


@pytest.mark.parametrize("step", [1.7, 3, 7.3])
@pytest.mark.parametrize("turn", [0, 0.3, 0.8])
def test_stripes_too_fine_for_the_crop_vanish_and_coarse_ones_stay(step, turn):
    x, placement = np.arange(500), Placement(step * np.exp(1j * turn), 250 + 90j)

    def amplitude(cycles_a_crop_pixel):
        stripes = np.tile(100 * np.cos(2 * np.pi * min(cycles_a_crop_pixel / step, 0.5) * x), (500, 1))
        return cut_out(stripes, placement, (24, 24))[0].std() * 2**0.5

    assert amplitude(0.85) < 8 and amplitude(1.4) < 8
    assert amplitude(0.12) > 92


def test_a_thin_line_keeps_its_light_when_it_is_shrunk():
    for row in range(60, 68):
        photo = np.zeros((128, 128), np.uint8)
        photo[row] = 240
        assert cut_out(photo, Placement(8, 3.5 + 3.5j), (16, 16))[0][:, 8].sum() == pytest.approx(
            30, rel=0.12
        )


@pytest.mark.parametrize("placement", [Placement(1e5, -1e7), Placement(1e-4j, 1e7j), Placement(-3, 0)])
@pytest.mark.parametrize("shape", [(1, 1), (2, 30), (30, 3)])
def test_any_placement_stays_within_the_photo_and_its_values(rng, placement, shape):
    photo = rng.uniform(5, 6, shape).astype(np.float32)
    values = cut_out(photo, placement, (9, 8))[0]
    assert photo.min() <= values.min() and values.max() <= photo.max()


def test_a_mesh_maps_every_pixel_as_scikit_image_does(rng):
    size = (50, 60)
    shape = np.round(rng.uniform(5, 45, 25) + 1j * rng.uniform(5, 45, 25))  # Whole numbers lie on edges.
    moved = shape + rng.normal(0, 1.5, 25) + 1j * rng.normal(0, 1.5, 25)
    mesh, placement = Mesh(shape, size), Placement(1, 40 + 40j)
    target = Target(mesh, shape)
    sources = target.sources(moved, placement)
    values, _ = Window(as_pairs(grid((140, 150))), target.reach(sources), 1).sample(target.warp(sources))
    corners, first = np.unique(mesh.corners(shape), return_index=True)
    peer = PiecewiseAffineTransform.from_estimate(
        as_pairs(corners), as_pairs(mesh.corners(moved).ravel()[first]) + 40
    )
    agrees = np.abs(values - peer(as_pairs(grid(size)).reshape(-1, 2)).reshape(*size, 2)).max(axis=2) < 1e-3
    assert agrees.mean() > 0.97  # Four points on a circle can be cut into triangles in two ways.
    assert np.allclose(
        values[shape.imag.astype(int), shape.real.astype(int)], as_pairs(moved) + 40, atol=1e-3
    )
