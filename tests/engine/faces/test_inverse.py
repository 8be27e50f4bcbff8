from dataclasses import replace

import numpy as np
import pytest
from face_folders import decibels

from bayeslens.engine.faces.inverse import inverse
from bayeslens.engine.faces.inverse.blocks import BlockPositions
from bayeslens.engine.faces.inverse.network import Network, train_networks
from bayeslens.engine.faces.inverse.variants import vary


def test_training_learns_what_no_linear_filter_can(rng):
    def examples(count, random):
        inputs, detail = (random.standard_normal((count, width), np.float32) for width in (4, 1))
        return inputs, detail, np.abs(inputs[:, :1]) - 0.8 + detail * np.sign(inputs[:, 1:2])

    inputs, detail, targets = examples(2000, rng)
    (network,) = train_networks(examples, 100, 1)
    assert np.mean((network.predict(inputs, detail) - targets) ** 2) < 0.2 * targets.var()


def test_the_networks_improve_on_the_linear_filter_for_new_people(faces, monkeypatch):
    def threshold(planes, _=None):
        return np.where(planes > 125, np.float32(160), np.float32(90))

    monkeypatch.setattr(inverse, "TRAINING_STEPS", 150)
    known, new = faces.images[:55, None], faces.images[55:, None]
    trained = inverse.train_inverse(known, threshold)
    whole, linear = (
        decibels(each.refine(threshold(new)), new) for each in (trained, replace(trained, network_scale=0))
    )
    assert whole > linear + 1 and linear > decibels(threshold(new), new) + 2


def test_variants_are_new_faces_of_the_same_kind_and_mirrored_as_asked(faces, rng):
    lit = faces.images[:, None] * np.linspace(0.6, 1.1, faces.images.shape[2], dtype=np.float32)
    mirrored = np.arange(200) % 2 == 1
    variants = vary(lit, lit.mean(axis=0), mirrored, rng)
    variants[mirrored] = variants[mirrored, ..., ::-1]
    assert decibels(variants.mean(axis=0), lit.mean(axis=0)) > 35
    assert variants.std(axis=0).mean() == pytest.approx(lit.std(axis=0).mean(), rel=0.25)
    nearest = np.abs(variants[:, None] - lit).mean(axis=(2, 3, 4)).min(axis=1)
    assert np.median(nearest) > 4


def test_the_networks_gradients_match_finite_differences(rng):
    layers = tuple(rng.normal(size=shape) for shape in ((4, 5), (6, 4)))
    inputs, detail, targets = (rng.normal(size=(7, width)) for width in (3, 2, 2))
    network = Network(layers)

    def loss():
        return 2 * np.mean(np.sqrt(np.mean((network.predict(inputs, detail) - targets) ** 2, axis=1) + 0.2))

    for layer, gradient in zip(layers, network.gradients(inputs, detail, targets), strict=True):
        for index in np.ndindex(layer.shape):
            before = loss()
            layer[index] += 1e-7
            assert (loss() - before) / 1e-7 == pytest.approx(gradient[index], abs=1e-4)


@pytest.mark.parametrize("size", [(65, 46), (4, 5), (19, 23)])
@pytest.mark.parametrize("stride", [2, 4])
def test_blending_the_blocks_of_a_face_gives_it_back(rng, size, stride):
    face = rng.random((1, 3, *size), np.float32)
    blocks = BlockPositions.covering(0, size, stride)
    np.testing.assert_allclose(blocks.blend(blocks.cut(face), size), face[0], atol=1e-5)
