import hashlib
import io
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
from face_folders import fit

from bayeslens.engine import BayesLensError, load_restorer, save_restorer
from bayeslens.engine.faces.layout import Layout
from bayeslens.engine.faces.methods import RESTORERS, restore_methods
from bayeslens.engine.faces.photos import PhotoRestorer
from bayeslens.engine.faces.restorer import Restorer
from bayeslens.engine.faces.storage.files import file_layout
from bayeslens.engine.landmarks.learning.eyes import fit_eye_finder

ROOT = Path(__file__).parents[3]
WEIGHTS = "restorer.model.inverse.linear.weights.npy"


@pytest.fixture
def saved(trial, faces, tmp_path, fitted=[]):  # noqa: B006  (one fit serves every test)
    if not fitted:
        sets, inputs, _ = trial("low-resolution=2,tone=2,noise=0.5")
        finder = fit_eye_finder(faces.images[:2], faces.points[:2, :2])
        restorers = {method: PhotoRestorer(fit(sets, method, variance=0.7), finder) for method in RESTORERS}
        fitted += [restorers, np.stack([inputs[0], faces.images[0]])]
    save_restorer(tmp_path / "saved.restorer", fitted[0]["auto"])
    return tmp_path / "saved.restorer", *fitted


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(members)
    with zipfile.ZipFile(path.with_suffix(".changed"), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path.with_suffix(".changed")


def test_every_method_restores_the_same_after_loading(saved):
    path, restorers, inputs = saved
    for whole in restorers.values():
        save_restorer(path, whole)
        loaded = load_restorer(path).restorer
        assert all(
            getattr(loaded, name) == getattr(whole.restorer, name)
            for name in ("method", "reason", "verdict", "record", "keeps_grey")
        )
        np.testing.assert_array_equal(loaded.restore(inputs), whole.restorer.restore(inputs))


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
    newer = json.dumps({"format": "bayeslens-restorer", "version": 3})
    with pytest.raises(BayesLensError, match="newer BayesLens"):
        load_restorer(rewrite(saved[0], lambda members: members.update({"restorer.json": newer})))


def test_a_method_that_this_version_lacks_is_named(saved):
    def rename(members):
        members["restorer.json"] = members["restorer.json"].replace(
            b'"method": "camera"', b'"method": "magic"'
        )

    with pytest.raises(BayesLensError, match=r"newer BayesLens \(method 'magic'\)"):
        load_restorer(rewrite(saved[0], rename))


def test_one_changed_bit_of_any_array_is_noticed_even_after_repacking(saved):
    with zipfile.ZipFile(saved[0]) as archive:
        names = [name for name in archive.namelist() if name.endswith(".npy")]
    assert len(names) > 20
    for name in names:

        def flip(members, name=name):
            members[name] = members[name][:-4] + bytes([members[name][-4] ^ 1]) + members[name][-3:]

        with pytest.raises(BayesLensError, match=f"damaged: {name} does not match its checksum"):
            load_restorer(rewrite(saved[0], flip))


def test_one_changed_bit_of_a_version_1_array_is_noticed(tmp_path):
    content = bytearray((ROOT / "tests" / "released" / "restorers" / "mean.restorer").read_bytes())
    content[content.index(b"\x93NUMPY") + 128 + 4000] ^= 1
    (tmp_path / "old.restorer").write_bytes(content)
    with pytest.raises(BayesLensError, match="does not match its checksum"):
        load_restorer(tmp_path / "old.restorer")


@pytest.mark.parametrize("array", [np.array([{}]), np.full((3, 3), np.nan), np.zeros((2, 2))])
def test_pickled_infinite_or_misshapen_arrays_are_refused(saved, array):
    stream = io.BytesIO()
    np.save(stream, array)

    def swap(members):
        old, new = (
            hashlib.sha256(content).hexdigest().encode() for content in (members[WEIGHTS], stream.getvalue())
        )
        members.update(
            {WEIGHTS: stream.getvalue(), "restorer.json": members["restorer.json"].replace(old, new)}
        )

    with pytest.raises(BayesLensError, match="damaged") as refusal:
        load_restorer(rewrite(saved[0], swap))
    assert "checksum" not in str(refusal.value)


def test_the_manual_names_every_stored_field():
    def names(layout):
        for field in layout.fields.values():
            yield field.name
            if isinstance(field.kind, Layout):
                yield from names(field.kind)

    page = (ROOT / "docs" / "restorer-format.md").read_text("utf-8")
    stored = {
        name
        for method, each in restore_methods().items()
        if each.layout
        for name in names(file_layout(method))
    }
    assert [name for name in stored if f"`{name}`" not in page] == []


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
