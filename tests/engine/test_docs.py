"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from skimage import data

from bayeslens.engine import Annotation, degrade, draw_faces, write_image
from bayeslens.engine.cli.main import main
from bayeslens.engine.landmarks.store.folder import write_annotations

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("bayeslens-cli ")]


def pages(test):
    return pytest.mark.parametrize(
        "page", list(filter(test, PAGES)), ids=lambda page: page.relative_to(ROOT).as_posix()
    )


@pytest.fixture
def example_folders(tmp_path):
    """The folders that the commands name: photos, marked faces, and other people's from a bad camera."""
    for name in ("photos", "faces", "webcam"):
        (tmp_path / name).mkdir()
    write_image(tmp_path / "photos" / "camera.png", data.camera()[:128, :128])
    drawn = draw_faces(12)
    for name, images, chosen in (
        ("faces", drawn.images, range(0, 32, 2)),
        ("webcam", degrade(drawn.images, "webcam"), range(32, 48, 2)),
    ):
        marks = [Annotation(drawn.points[index], image=f"{drawn.names[index]}.png") for index in chosen]
        for index, mark in zip(chosen, marks, strict=True):
            write_image(tmp_path / name / mark.image, images[index], dtype=np.uint8)
        write_annotations(tmp_path / name, drawn.scheme, marks)
    return tmp_path


@pages(lambda page: blocks(page, "python"))
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(compile("\n".join(blocks(page, "python")), page.name, "exec"), {})


@pages(commands)
def test_commands_succeed(page, example_folders, monkeypatch):
    monkeypatch.chdir(example_folders)
    for words in commands(page):
        assert main(words) == 0, words


@pages(bool)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
