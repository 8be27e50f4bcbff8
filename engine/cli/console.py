"""What every command shows, and how it treats files that exist."""

import argparse
import errno
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TextIO, TypeVar

from tqdm import tqdm

from bayeslens.engine.files import explaining_os_errors, refuse_existing
from bayeslens.engine.jobs import Job
from bayeslens.engine.runtime import discard_output

R = TypeVar("R")

PROGRAM = "bayeslens-cli"


def say(text: str) -> None:
    """Print a line of results. If the reader has gone, as `head` does, the command still writes its files."""
    with explaining_os_errors("write", "the output"), suppress(BrokenPipeError):
        _print(text, sys.stdout)


def complain(text: str) -> None:
    """Print a problem."""
    with suppress(OSError):
        _print(f"{PROGRAM}: {text}", sys.stderr)


def _print(text: str, stream: TextIO | None) -> None:
    if stream is None:  # The program was started with it closed.
        return
    try:
        tqdm.write(text, file=stream)  # Unlike print, it does not tear the progress bar.
        stream.flush()
    except OSError as error:
        discard_output(stream)
        if error.errno != errno.EINVAL:  # What Windows says for a closed pipe.
            raise


def with_progress(work: Callable[[], R]) -> R:
    """Run `work` under a progress bar, which shows only on a terminal."""
    if not (sys.stderr and sys.stderr.isatty()):
        return Job().run(work)
    with tqdm(total=1.0, leave=False, miniters=0, bar_format="{l_bar}{bar}| {elapsed}<{remaining}") as bar:

        def show(fraction: float, text: str) -> None:
            bar.set_description_str(f"{text} ", refresh=False)
            bar.update(max(0.0, min(fraction, 0.9999) - bar.n))

        return Job(on_progress=show).run(work)


def add_overwrite_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--overwrite", action="store_true", help="replace output files that exist")


def prepare_output(path: Path, overwrite: bool) -> None:
    """Make the folder for `path`, and refuse to replace a file unasked, now or when it is written."""
    if not overwrite:
        refuse_existing(path, "; add --overwrite to replace it")
    with explaining_os_errors("write", path):
        path.parent.mkdir(parents=True, exist_ok=True)
