import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bayeslens.engine import BayesLensError, align_face
from bayeslens.engine.faces.alignment import eye_places


@given(st.floats(0.6, 3), st.floats(-3, 3), st.sampled_from([(130, 92), (64, 64)]))
def test_pixels_and_landmarks_move_together(scale, angle, size):
    half = 20 * scale * np.array([np.cos(angle), np.sin(angle)])
    eyes, spot = np.array([100 - half, 100 + half]), 100 + 0.4 * half[::-1] * (-1, 1)
    rows, columns = np.indices((200, 200))
    image = np.exp(-((columns - spot[0]) ** 2 + (rows - spot[1]) ** 2) / (2 * (2.5 * scale) ** 2))
    face, points = align_face(image, eyes, [*eyes, spot, [np.nan, np.nan]], size)
    np.testing.assert_allclose(points[:2], eye_places(size), atol=1e-9)
    centre = [np.sum(face * axis) / face.sum() for axis in np.indices(size)[::-1]]
    np.testing.assert_allclose(centre, points[2], atol=0.03)
    assert np.isnan(points[3]).all()


def test_the_default_eyes_are_the_papers():
    assert eye_places().tolist() == [[26, 48], [66, 48]]


@pytest.mark.parametrize("period", [2, 3.3, 5, 7.5])
@pytest.mark.parametrize("tilt", [0, 90])
def test_stripes_finer_than_the_face_can_hold_turn_grey(period, tilt):
    image = np.tile(128 + 100 * np.cos(2 * np.pi * np.arange(1100) / period), (1100, 1))
    face, _ = align_face(image, [[450, 450], [650, 450 + tilt]])
    assert np.abs(face - 128).max() < 4


def test_an_aligned_face_is_left_exactly_as_it_is(rng):
    image = rng.integers(0, 65535, (130, 92, 3)).astype(np.uint16)
    np.testing.assert_array_equal(align_face(image, eye_places())[0], image)


@pytest.mark.parametrize("shape", [(1, 1), (1, 50), (30, 30, 3)])
def test_tiny_images_and_eyes_far_outside_give_the_edge(shape):
    face, _ = align_face(np.full(shape, 7), [[-5000, 10], [9000, 40]])
    assert face.shape == (130, 92, *shape[2:]) and (face == 7).all()


@pytest.mark.parametrize(
    ("eyes", "words"), [([[5, 5], [5, 5.5]], "same spot"), ([[5, 5], [np.nan, 5]], "Both eyes")]
)
def test_unusable_eyes_are_named(eyes, words):
    with pytest.raises(BayesLensError, match=words):
        align_face(np.zeros((20, 20)), eyes)
