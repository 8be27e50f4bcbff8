"""Stores that release ba894ee wrote from drawn faces. Never write these files again: they stand for users' work.

`expected.json` holds what that release read from them. In `states`, two images were renamed after marking.
`user-data` is what it kept in the user's data folder for `read-only`.
"""

import hashlib
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from bayeslens.engine import read_folder
from bayeslens.engine.faces.datasets.people import read_people
from bayeslens.engine.landmarks.annotation import PointState
from bayeslens.engine.landmarks.scheme import scheme_text
from bayeslens.engine.landmarks.store.folder import LandmarkFolder

HERE = Path(__file__).parent
EXPECTED = json.loads((HERE / "expected.json").read_text("ascii"))


def lay_out(name, parent, user_data):
    """A copy of the folder, with the user's data where that release would have kept it."""
    folder = shutil.copytree(HERE / name, parent / name)
    if name == "read-only":
        digest = hashlib.sha256(os.fsencode(os.path.realpath(folder))).hexdigest()[:20]
        shutil.copytree(HERE / "user-data", user_data / "landmarks" / digest)
    return folder


def by_key(face, scheme):
    positions = np.where(np.isnan(face.points), None, face.points).tolist()
    rows = {key: (*at, state) for key, at, state in zip(scheme.keys, positions, face.states, strict=True)}
    return {
        key: [x, y, PointState(state).name] for key, (x, y, state) in {**rows, **face.other_points}.items()
    }


def contents(path):
    folder = LandmarkFolder(path)
    return {
        "scheme": json.loads(scheme_text(folder.scheme)),
        "pts_origin": folder.pts_origin,
        "people": read_people(path),
        "unfinished": read_folder(path).unfinished,
        "faces": {image: [by_key(face, folder.scheme) for face in faces] for image, faces in folder.scan()},
    }


@pytest.mark.parametrize("name", EXPECTED)
def test_a_released_store_opens_whole(name, tmp_path, user_data):
    assert contents(lay_out(name, tmp_path, user_data)) == EXPECTED[name]


@pytest.mark.parametrize("name", EXPECTED)
def test_a_released_store_is_still_whole_after_a_save(name, tmp_path, user_data):
    path = lay_out(name, tmp_path, user_data)
    folder = LandmarkFolder(path)
    folder.save(folder.images[0], folder.faces(folder.images[0]))
    assert contents(path) == EXPECTED[name]


@pytest.mark.parametrize("name", EXPECTED)
def test_a_released_store_in_a_subfolder_opens_whole_from_above(name, tmp_path, user_data):
    lay_out(name, tmp_path / "set", user_data)
    found, expected = contents(tmp_path), EXPECTED[name]
    assert found["scheme"] == expected["scheme"]
    assert found["faces"] == {f"set/{name}/{image}": faces for image, faces in expected["faces"].items()}
    folder = LandmarkFolder(tmp_path)
    folder.save(folder.images[0], folder.faces(folder.images[0]))
    assert contents(tmp_path / "set" / name) == expected
