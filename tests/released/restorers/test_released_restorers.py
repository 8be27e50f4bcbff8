"""Restorers that the first release saved must open whole, and give the results that they gave then."""

from pathlib import Path

import numpy as np
import pytest

from bayeslens.engine import load_restorer, read_image, save_restorer
from bayeslens.engine.cli.main import main

HERE = Path(__file__).parent
NAMES = "mean pca minimax ridge camera camera-other-light auto-fell-back with-eye-finder".split()  # noqa: SIM905


@pytest.fixture(scope="module")
def results():
    with np.load(HERE / "results.npz") as archive:
        return dict(archive)


@pytest.mark.parametrize("saved_again", [False, True], ids=["as released", "saved again"])
@pytest.mark.parametrize("name", NAMES)
def test_a_released_restorer_gives_its_released_results(name, saved_again, results, tmp_path):
    loaded = load_restorer(HERE / f"{name}.restorer")
    if saved_again:
        save_restorer(tmp_path / "again.restorer", loaded)
        loaded = load_restorer(tmp_path / "again.restorer")
    restorer = loaded.restorer
    assert (restorer.method, restorer.reason) == (results[f"{name}/method"], results[f"{name}/reason"])
    np.testing.assert_allclose(
        restorer.restore(results[f"{name}/input"]), results[f"{name}/result"], atol=0.02
    )


def test_a_released_eye_finder_finds_the_same_eyes(results):
    finder = load_restorer(HERE / "with-eye-finder.restorer").eye_finder
    np.testing.assert_allclose(finder.find(read_image(HERE / "photo.png")), results["photo/eyes"], atol=0.01)


def test_the_command_writes_the_released_face(tmp_path):
    words = ["restore", HERE / "photo.png", "--load", HERE / "with-eye-finder.restorer", "-o", tmp_path]
    assert main([str(word) for word in words]) == 0
    written, released = (read_image(folder / "photo.png") for folder in (tmp_path, HERE / "restored"))
    np.testing.assert_allclose(written.astype(int), released, atol=1)
