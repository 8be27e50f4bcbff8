"""Damaged files may be read or refused, but only with the program's own error. BAYESLENS_FUZZ sets how many."""

import os
import random
import re
from contextlib import suppress

import pytest

from bayeslens.engine import BayesLensError, read_folder, read_landmarks, write_landmarks
from bayeslens.engine.landmarks.annotation import PointState
from bayeslens.engine.landmarks.formats import FORMATS
from bayeslens.engine.landmarks.scheme import built_in_scheme
from bayeslens.engine.landmarks.store.folder import LandmarkFolder, write_annotations

ROUNDS = int(os.environ.get("BAYESLENS_FUZZ", 120))
PIECES = [
    *b'null true [] {} [[]] [1] [null,null] "" "x" -1 0 1 2.5 1e999 NaN nan inf 1,5 1.234'.split(),
    *b", ; \" ' < > / = # { }".split(),
    *(
        b"9" * 5000,
        b"9" * 400,
        b"4999",
        b"\n",
        b"\t",
        b" ",
        b"",
        b"\0",
        b"\xff",
        b"x",
        b"y",
        b"a.png",
        b"n" * 300,
    ),
    *(
        b'"\\ud800"',
        b"\\u0000",
        b'"a/\\u0000"',
        b'"/"',
        b'".."',
        "²".encode(),
        "٣".encode(),
        "\u2028".encode(),
    ),
]


def mutate(content, chance):
    parts = re.findall(
        rb'"[^"]*"|[\w.-]+|.' if chance.random() < 0.5 else rb"\[[^][]*\]|[\w.-]+|.", content, re.S
    )
    for _ in range(chance.choice([1, 1, 2, 4])):
        words = [at for at, part in enumerate(parts) if len(part) > 1 or part.isalnum()]
        at = chance.choice(words if words and chance.random() < 0.8 else range(len(parts)))
        kind = chance.random()
        if kind < 0.7:
            parts[at] = chance.choice(PIECES if kind < 0.55 else parts)
        else:
            parts[at : at + chance.choice([1, 4, 30, 10_000])] = (
                [b""] if kind < 0.9 else parts[at : at + 30] * 2
            )
    return b"".join(parts)


@pytest.mark.parametrize("key", FORMATS)
def test_damaged_landmark_files(key, make_face, photos, tmp_path):
    file = write_landmarks(photos, [make_face("a.png", 5), make_face("b.png", 5)], key).files[0]
    content, chance, refused = file.read_bytes(), random.Random(key), 0
    for _ in range(ROUNDS):
        file.write_bytes(mutate(content, chance))
        read_folder(photos)
        try:
            faces = read_landmarks(file)
        except BayesLensError as error:
            assert file.name in str(error) and "\n" not in str(error)
            refused += 1
            continue
        with suppress(BayesLensError):
            write_landmarks(tmp_path / "out", faces, chance.choice(list(FORMATS)), overwrite=True)
    assert 0 < refused < ROUNDS


@pytest.mark.parametrize("name", ["faces/a.png.json", "scheme.json", "options.json"])
def test_damaged_files_of_the_store(name, make_face, photos):
    kept = make_face("b.png", 5)
    write_annotations(
        photos, built_in_scheme(5), [make_face("a.png", 5).with_points(1, state=PointState.MISSING), kept]
    )
    LandmarkFolder(photos).set_pts_origin(0)
    file = photos / "bayeslens-landmarks" / name
    content, chance = file.read_bytes(), random.Random(name)
    for _ in range(ROUNDS):
        file.write_bytes(mutate(content, chance))
        found = read_folder(photos)
        assert name == "scheme.json" or found.annotations[-1].same_as(kept)
