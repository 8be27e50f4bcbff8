"""No command loses a file to another of its own outputs, or to a second command that writes the same name."""

from pathlib import Path

import numpy as np
import pytest

from bayeslens.engine import files, write_image
from bayeslens.engine.cli.main import main

DENOISE = "denoise a.png --method wavelet --sigma 5"
RESTORE = "restore --experiment faces --degradation blur --method ridge"


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch, rng):
    monkeypatch.chdir(tmp_path)
    write_image("a.png", rng.integers(0, 255, (32, 32), np.uint8))
    Path("a.pts").write_text("version: 1\nn_points: 3\n{\n2 3\n20 3\n11 20\n}\n")


@pytest.mark.parametrize(
    "command",
    [
        f"{DENOISE} -o out.png",
        f"{DENOISE} -o other.png --scores out.csv",
        "convert a.pts -o out.csv",
        "experiment stability --signals 1 -o out.csv",
    ],
)
def test_an_output_that_appears_while_the_command_writes_it_is_kept(monkeypatch, capsys, command):
    contested, write_draft = Path(command.split()[-1]), files._write_draft

    def lose_the_race(draft, write, like):
        if like.name == contested.name:
            contested.write_text("theirs")
        write_draft(draft, write, like)

    monkeypatch.setattr(files, "_write_draft", lose_the_race)
    assert main(command.split()) == 1
    assert f"{contested} exists" in capsys.readouterr().err
    assert contested.read_text() == "theirs"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (f"{DENOISE} -o out.png --scores ./out.png", "Two outputs"),
        (f"{DENOISE} -o out --scores out", "Two outputs"),
        (f"{DENOISE} -o out.png --scores a.png", "is an input"),
        (f"{RESTORE} --sheet out.png --scores out.png", "Two outputs"),
    ],
)
def test_outputs_that_would_meet_are_refused_before_any_work_even_with_overwrite(capsys, command, cause):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert main([*command.split(), "--overwrite"]) == 1
    assert cause in capsys.readouterr().err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
