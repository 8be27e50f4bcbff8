"""The blind restorer's part in a learned one."""

from dataclasses import replace

import numpy as np
from face_folders import decibels, fit

from bayeslens.engine import load_restorer, save_restorer
from bayeslens.engine.faces.blind.assistant import Assistant
from bayeslens.engine.faces.resampling import gaussian_blur


def test_the_mixture_is_at_least_as_good_as_either_of_its_parts(trial, tmp_path):
    sets, inputs, originals = trial("blur=0.8,noise=1.2")
    mixed = fit(sets)
    learned, blind = replace(mixed, assistant=None), fit(sets, "blind")
    scores = [decibels(restorer.restore(inputs), originals) for restorer in (mixed, learned, blind)]
    assert 0 < mixed.assistant.share < 1 and scores[0] > max(scores[1:])
    for restorer in (mixed, blind):
        save_restorer(tmp_path / "saved.restorer", restorer)
        loaded = load_restorer(tmp_path / "saved.restorer").restorer
        np.testing.assert_array_equal(loaded.restore(inputs), restorer.restore(inputs))


def test_it_has_no_part_after_a_threshold(trial):
    assert fit(trial("threshold")[0]).assistant is None


def test_it_has_no_say_in_light_and_skin_tone(rng):
    learned = rng.uniform(50, 200, (1, 3, 130, 92)).astype(np.float32)
    detail = rng.normal(0, 5, learned.shape).astype(np.float32)
    joined = Assistant(1).joined(learned, learned + detail + np.float32([30, 0, -20])[:, None, None])
    assert np.abs(gaussian_blur(joined - learned, 8)).max() < 0.5
    assert np.std(joined - learned - detail) < 0.5


def test_its_share_grows_in_a_finer_photo_unless_it_has_none(rng):
    learned, blind = (
        np.zeros((1, 1, 130, 92), np.float32),
        rng.normal(0, 1, (1, 1, 130, 92)).astype(np.float32),
    )
    shares = [Assistant(0.4).joined(learned, blind, fineness).std() for fineness in (0.5, 1, 3)]
    np.testing.assert_allclose(shares, [0.4, 0.4, 0.95], atol=0.03)
    assert not Assistant(0).joined(learned, blind, 3).any()
