import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage

from bayeslens.engine import BayesLensError, degrade, draw_faces
from bayeslens.engine.faces.datasets.degradations import DEGRADATIONS, parse_degradation


def test_each_fault_is_what_its_name_says(faces):
    images = faces.images[:3, :64, :44]
    np.testing.assert_array_equal(degrade(images, "threshold"), 255 * (images > np.median(images)))
    np.testing.assert_allclose(
        degrade(images, "blur=1.5"), ndimage.gaussian_filter(images, (0, 1.5, 1.5)), atol=1e-3
    )
    np.testing.assert_allclose(degrade(images, "tone=2"), images**2 / 255, atol=1e-3)
    assert np.linalg.matrix_rank(degrade(100 + images / 4, "low-resolution=4")[0], tol=0.01) == 11
    assert degrade(np.tile(np.arange(9.0) * 3, (1, 9, 1)), "edges") == pytest.approx(24)
    stream = io.BytesIO()
    Image.fromarray(images[0].round().astype(np.uint8)).save(stream, "JPEG", quality=20)
    np.testing.assert_array_equal(degrade(images, "jpeg=20")[0], Image.open(stream))


@pytest.mark.parametrize("level", [25, 144])
def test_noise_grows_with_the_root_of_the_level(level):
    assert degrade(np.full((4, 50, 50), level), "noise=1.5").std() == pytest.approx(
        1.5 * level**0.5, rel=0.03
    )


def test_a_chain_applies_in_order(faces):
    stepwise = degrade(degrade(faces.images, "blur=1"), "threshold=30")
    np.testing.assert_array_equal(degrade(faces.images, " Blur = 1, threshold=30"), stepwise)


@given(
    st.lists(st.sampled_from([*DEGRADATIONS, "webcam", "=", ",", "1", "-", "nan", "e9", " ", "x"])).map(
        "".join
    )
)
def test_any_text_parses_or_is_refused_clearly(text):
    try:
        steps = parse_degradation(text)
    except BayesLensError:
        return
    assert np.isfinite(degrade(np.full((1, 8, 8, 3), 99), steps)).all()


def test_drawn_landmarks_lie_on_the_features_and_follow_the_expression():
    drawn = draw_faces(6)
    assert drawn.synthetic and drawn.people == 6 and drawn.points.shape == (24, 22, 2)
    for image, points in zip(drawn.images, drawn.points, strict=True):
        at = ndimage.map_coordinates(image, points.T[::-1], order=1)
        assert at[[0, 1, 15, 16]].max() < 0.6 * at[14]  # Pupils and nostrils against the nose's tip.
    neutral, smile, frown, gaping = (drawn.points[start::4, :, 1] for start in range(4))
    assert (smile[:, 2] < neutral[:, 2]).all() and (frown[:, 2] > neutral[:, 2]).all()
    assert (gaping[:, 18] - gaping[:, 17] > neutral[:, 18] - neutral[:, 17] + 5).all()
