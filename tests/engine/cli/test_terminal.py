"""The command in a process of its own, with closed pipes, Ctrl+C and a rival for its output."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from bayeslens.engine import write_image

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX pipes and signals")

MAIN = "import sys\nfrom bayeslens.engine.cli.main import main\nsys.exit(main())"
DENOISE = ["denoise", "photos", "-o", "out", "--method", "wavelet", "--sigma", "5"]
# Calls strike() when the named module is about to be imported.
AT_IMPORT = """
import signal, sys, time
def press():
    signal.raise_signal(signal.SIGINT)
{strike}
class Finder:
    def find_spec(self, name, *_):
        if name == "{module}":
            strike()
sys.meta_path.insert(0, Finder())
"""
PLAIN = "strike = press"
IN_A_COMPILED_MODULE = """
def strike():
    try:
        press()
    except KeyboardInterrupt:
        raise ImportError("initialization failed") from None
"""
IN_A_FINALISER = """
class Garbage:
    def __del__(self):
        press()
def strike():
    Garbage()
    for _ in range(3000):
        time.sleep(0.01)
    print("carried on")
"""


@pytest.fixture
def run(tmp_path, rng):
    (tmp_path / "photos").mkdir()
    for name in "ab":
        write_image(tmp_path / "photos" / f"{name}.png", rng.integers(0, 255, (32, 32), np.uint8))

    def run(words, first="", **streams):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
        command = [sys.executable, "-c", f"{first}\n{MAIN}", *words]
        return subprocess.run(command, cwd=tmp_path, text=True, timeout=300, **streams)

    return run


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


@pytest.mark.parametrize("words", [["--help"], DENOISE])
def test_a_closed_pipe_is_no_error_and_every_file_is_written(run, closed_pipe, tmp_path, words):
    result = run(words, stdout=closed_pipe)
    assert (result.returncode, result.stderr) == (0, "")
    assert len(list(tmp_path.glob("out/*.png"))) == (2 if words == DENOISE else 0)


def test_a_problem_keeps_its_exit_status_where_it_cannot_be_shown(run, closed_pipe):
    assert run(["no-such-command"], stderr=closed_pipe).returncode == 2


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_output_to_a_full_disk_is_an_error_of_one_line(run):
    with Path("/dev/full").open("w") as full:
        result = run(["--help"], stdout=full)
    assert result.returncode == 1
    assert result.stderr == "bayeslens-cli: Cannot write the output: No space left on device.\n"


@pytest.mark.parametrize(
    ("module", "strike"),
    [
        ("bayeslens.engine.runtime", PLAIN),
        ("argparse", PLAIN),
        ("numpy", PLAIN),
        ("numpy", IN_A_COMPILED_MODULE),
        ("numpy", IN_A_FINALISER),
    ],
    ids=["at once", "early", "late", "in a compiled module", "in a finaliser"],
)
def test_ctrl_c_during_start_up_gives_one_line(run, module, strike):
    result = run(DENOISE, AT_IMPORT.format(module=module, strike=strike))
    assert (result.returncode, result.stdout, result.stderr) == (130, "", "bayeslens-cli: Interrupted.\n")


def test_an_output_that_another_command_writes_meanwhile_is_kept(run, tmp_path):
    rival = """
import os, pathlib
sync = os.fsync
def write_first(draft):
    if pathlib.Path("out").is_dir() and list(pathlib.Path("out").glob(".*")):
        pathlib.Path("out/a.png").write_text("theirs")
        os.fsync = sync
os.fsync = write_first
"""
    result = run(DENOISE, rival)
    assert result.returncode == 1
    assert "a.png exists; add --overwrite" in result.stderr
    assert (tmp_path / "out" / "a.png").read_text() == "theirs"
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["a.png", "b.png"]
