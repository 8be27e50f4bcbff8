import csv

import numpy as np
import pytest

from bayeslens.engine import Annotation, write_image
from bayeslens.engine.cli.main import main
from bayeslens.engine.landmarks.store.folder import write_annotations


@pytest.fixture
def mark(tmp_path):
    """mark({name: (pixels, faces)}, scheme) writes a marked folder. A face is an Annotation or K×2 points."""

    def write(images, scheme, folder="faces"):
        root, annotations = tmp_path / folder, []
        for name, (pixels, faces) in images.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            write_image(root / name, pixels)
            for face in faces:
                face = face if isinstance(face, Annotation) else Annotation(face)
                annotations.append(Annotation(face.points, name, face.states, details=face.details))
        write_annotations(root, scheme, annotations)
        return root

    return write


@pytest.fixture(scope="session")
def people(drawn):
    """Eight drawn people by their images' names, each with pixels and one face. They have room round them."""
    return {
        f"{'ab'[at % 2]}/{at}.png": (
            np.pad(drawn.images[4 * at], 20, "edge").astype(np.uint8),
            [drawn.points[4 * at] + 20],
        )
        for at in range(8)
    }


@pytest.fixture
def faces(mark, people, scheme):
    return mark(people, scheme)


@pytest.fixture
def run(capsys):
    """run(*words) gives what the command printed, on both streams, and checks its exit status."""

    def command(*words, status=0):
        try:
            code = main([str(word) for word in words])
        except SystemExit as stop:
            code = stop.code
        printed = "".join(capsys.readouterr())
        assert code == status, printed
        return printed

    return command


@pytest.fixture
def rows_of():
    def read(path):
        with path.open(encoding="utf-8-sig", newline="") as stream:
            return list(csv.DictReader(stream))

    return read


@pytest.fixture
def snapshot():
    return lambda *roots: {
        path: path.read_bytes() for root in roots for path in root.rglob("*") if path.is_file()
    }
