import io
import json
import pickle
import zipfile

import numpy as np
import pytest

from bayeslens.engine import BayesLensError, load_restorer, save_restorer
from bayeslens.engine.faces.methods import METHODS
from bayeslens.engine.faces.restorer import Restorer
from bayeslens.engine.faces.workflow.cases import Kit
from bayeslens.engine.landmarks.learning.eyes import fit_eye_finder


@pytest.fixture
def saved(trial, faces, tmp_path, kits=[]):  # noqa: B006  (one fit serves every test)
    if not kits:
        trainer, inputs, _ = trial("low-resolution=2,threshold")
        finder = fit_eye_finder(faces.images[:2], faces.points[:2, :2])
        kits += [{method: Kit(trainer.fit(method), finder) for method in METHODS[1:]}, inputs[:2]]
    save_restorer(tmp_path / "saved.restorer", kits[0]["camera"])
    return tmp_path / "saved.restorer", *kits


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(members)
    with zipfile.ZipFile(path.with_suffix(".changed"), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path.with_suffix(".changed")


def test_every_method_restores_the_same_after_loading(saved):
    path, kits, inputs = saved
    for method, kit in kits.items():
        save_restorer(path, kit)
        loaded = load_restorer(path).restorer
        assert (loaded.method, loaded.reason) == (method, kit.restorer.reason)
        np.testing.assert_array_equal(loaded.restore(inputs), kit.restorer.restore(inputs))


def test_a_cut_or_corrupted_file_is_refused_by_name(saved, rng):
    path, content = saved[0], saved[0].read_bytes()
    flipped = bytearray(content)
    flipped[len(content) // 2] ^= 1
    for damaged in (
        b"",
        content[:100],
        content[:-30],
        bytes(flipped),
        pickle.dumps(Restorer),
        rng.bytes(999),
    ):
        path.write_bytes(damaged)
        with pytest.raises(BayesLensError, match=r"saved\.restorer is damaged"):
            load_restorer(path)


def test_a_newer_format_is_named(saved):
    newer = json.dumps({"format": "bayeslens-restorer", "version": 2})
    with pytest.raises(BayesLensError, match="newer BayesLens"):
        load_restorer(rewrite(saved[0], lambda members: members.update({"restorer.json": newer})))


@pytest.mark.parametrize("array", [np.array([{}]), np.full((3, 3), np.nan), np.zeros((2, 2))])
def test_pickled_infinite_or_misshapen_arrays_are_refused(saved, array):
    stream = io.BytesIO()
    np.save(stream, array)
    name = "kit.restorer.model.inverse.linear.weights.npy"
    with pytest.raises(BayesLensError, match="damaged"):
        load_restorer(rewrite(saved[0], lambda members: members.update({name: stream.getvalue()})))


def test_any_change_to_the_header_loads_and_works_or_is_refused(saved, rng):
    path, _, inputs = saved

    def spoil(members):
        header = node = json.loads(members["restorer.json"])
        while True:
            key = (
                list(node)[-rng.integers(1, 1 + len(node))]
                if isinstance(node, dict)
                else rng.integers(len(node))
            )
            if not (isinstance(node[key], dict | list) and node[key] and rng.random() < 0.9):
                break
            node = node[key]
        node[key] = [None, -1, 10**12, 1e300, "x", [], {}, True, 0][rng.integers(9)]
        members["restorer.json"] = json.dumps(header)

    refused = 0
    for _ in range(60):
        try:
            assert np.isfinite(load_restorer(rewrite(path, spoil)).restorer.restore(inputs)).all()
        except BayesLensError:
            refused += 1
    assert refused > 30
