import pytest
from face_folders import SIZE, stay_on_loopback, train_briefly

from bayeslens.engine import degrade, draw_faces, split_by_person
from bayeslens.engine.faces.examples import prepare_examples
from bayeslens.engine.faces.training import TrainingSets


@pytest.fixture(autouse=True)
def quick_and_offline(monkeypatch):
    train_briefly(monkeypatch)
    stay_on_loopback(monkeypatch)


@pytest.fixture(scope="session")
def faces():
    drawn = draw_faces(70, size=SIZE)
    return drawn.take([4 * person + person % 4 for person in range(70)])


@pytest.fixture(scope="session")
def trial(faces):
    """trial(degradation or function) gives the training sets, the degraded test faces and their originals."""

    def make(spoil, images=faces.images):
        spoiled = spoil(images) if callable(spoil) else degrade(images, spoil)
        clean, degraded, test = split_by_person(faces.subjects)
        sets = images[clean], faces.points[clean], spoiled[degraded], faces.points[degraded]
        return TrainingSets(*prepare_examples(*sets, None, None)), spoiled[test], images[test]

    return make
