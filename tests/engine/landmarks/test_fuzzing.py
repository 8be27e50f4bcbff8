"""Damaged files may be read or refused, but only with the program's own error. BAYESLENS_FUZZ sets how many."""

import os
import random
import re
from contextlib import suppress
from dataclasses import replace

import pytest

from bayeslens.engine import BayesLensError, read_folder, read_landmarks, write_landmarks
from bayeslens.engine.landmarks.annotation import Details, PointState
from bayeslens.engine.landmarks.formats import WRITABLE
from bayeslens.engine.landmarks.scheme import Scheme, built_in_scheme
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


ONLY_READ = {
    "openface.csv": "frame, confidence, success, x_0, x_1, y_0, y_1, X_0\n1, 0.9, 1, 10, 30, 20, 5, 1\n",
    "deeplabcut.csv": "scorer,,m,m,m,m\nindividuals,,i,i,j,j\nbodyparts,,n,n,n,n\ncoords,,x,y,x,y\nv,a.png,1,2,3,4\n",
    "fiji.csv": " ,Label,Area,X,Y,Slice\n1,a.png:nose,0,10,20,1\n2,a.png:chin,0,30,5,1\n3,b.png:nose,0,3,5,1\n",
    "wflw.txt": f"{'12.5 ' * 196}1 2 30 30 0 0 0 0 0 0 a.png\n" * 2,
    "bare.csv": "a.png,1,2,NA,NA,5,6\nb.png,1,2,3,4,5,6\nimage,x1,y1,x,y,w,h\nc.png,1,2,3,4,5,6\n",
}


@pytest.mark.parametrize("key", [*WRITABLE, *ONLY_READ])
def test_damaged_landmark_files(key, make_face, photos, tmp_path):
    if key in ONLY_READ:
        (file := photos / key).write_text(ONLY_READ[key])
    else:
        details = Details("anna", 0.5, (1, 2, 30, 30), (((1, 2), (3, 4)),))
        face = replace(make_face("a.png", 4), details=details).with_points(1, state=PointState.HIDDEN)
        scheme = Scheme("four", ("ear", "eye", "nose", "chin"), ((0, 1),))
        file = write_landmarks(photos, [face, make_face("b.png", 4)], key, scheme=scheme).files[0]
    content, chance, refused = file.read_bytes(), random.Random(key), 0
    for round in range(ROUNDS):
        file.write_bytes(mutate(content, chance))
        if round % 4 == 0:
            read_folder(photos)
        try:
            faces = read_landmarks(file)
        except BayesLensError as error:
            assert file.name in str(error) and "\n" not in str(error) and len(str(error)) < 1000
            refused += 1
            continue
        with suppress(BayesLensError):
            write_landmarks(tmp_path / "out", faces, chance.choice(list(WRITABLE)), overwrite=True)
    assert 0 < refused < ROUNDS


@pytest.mark.parametrize("name", ["faces/a.png.json", "scheme.json", "options.json"])
def test_damaged_files_of_the_store(name, make_face, photos):
    kept = make_face("b.png", 5)
    write_annotations(
        photos, built_in_scheme(5), [make_face("a.png", 5).with_points(1, state=PointState.MISSING), kept]
    )
    LandmarkFolder(photos).settings.set_pts_origin(0)
    file = photos / "bayeslens-landmarks" / name
    content, chance = file.read_bytes(), random.Random(name)
    for _ in range(ROUNDS):
        file.write_bytes(mutate(content, chance))
        found = read_folder(photos)
        assert name == "scheme.json" or found.annotations[-1].same_as(kept)
