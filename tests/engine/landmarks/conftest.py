import numpy as np
import pytest

from bayeslens.engine import Annotation, draw_faces, write_image
from bayeslens.engine.landmarks.scheme import built_in_scheme


@pytest.fixture(scope="session")
def drawn():
    return draw_faces(20)


@pytest.fixture
def photos(tmp_path, rng):
    """A folder with three different images of 60×40."""
    folder = tmp_path / "photos"
    folder.mkdir()
    for name in ("a.png", "b.png", "c.png"):
        write_image(folder / name, rng.integers(0, 255, (40, 60), np.uint8))
    return folder


@pytest.fixture
def make_face(photos, rng):
    def make(image="a.png", count=22):
        return Annotation(rng.uniform(1, 39, (count, 2)), image, path=photos / image)

    return make


@pytest.fixture
def scheme():
    return built_in_scheme()
