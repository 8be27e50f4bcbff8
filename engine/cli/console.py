"""What every command shows, and how it treats files that exist."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from tqdm import tqdm

from bayeslens.engine.files import explaining_os_errors, refuse_existing
from bayeslens.engine.jobs import Job

R = TypeVar("R")

PROGRAM = "bayeslens-cli"


def say(text: str) -> None:
    """Print a line of results without tearing the progress bar."""
    tqdm.write(text, file=sys.stdout)


def complain(text: str) -> None:
    tqdm.write(f"{PROGRAM}: {text}", file=sys.stderr)


def with_progress(work: Callable[[], R]) -> R:
    """Run `work` under a progress bar, which shows only on a terminal."""
    with tqdm(
        total=1.0, disable=None, leave=False, miniters=0, bar_format="{l_bar}{bar}| {elapsed}<{remaining}"
    ) as bar:

        def show(fraction: float, text: str) -> None:
            bar.set_description_str(f"{text} ", refresh=False)
            bar.update(max(0.0, min(fraction, 0.9999) - bar.n))

        return Job(on_progress=show).run(work)


def add_overwrite_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--overwrite", action="store_true", help="replace output files that exist")


def prepare_output(path: Path, overwrite: bool) -> None:
    """Make the folder for `path`, and refuse to replace a file unasked."""
    if not overwrite:
        refuse_existing(path, "; add --overwrite to replace it")
    with explaining_os_errors("write", path):
        path.parent.mkdir(parents=True, exist_ok=True)
