"""What the benchmarks share: the data folder, timing, memory, and one way to print a target."""

import argparse
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np


def data_folder():
    folder = os.environ.get("BAYESLENS_DATA")
    if not folder or not Path(folder).is_dir():
        sys.exit("Set BAYESLENS_DATA to the folder of data sets; docs/benchmarks/README.md lists them.")
    return Path(folder)


def mirrored_out(photo, height, width):
    return np.pad(photo, [(0, height - photo.shape[0]), (0, width - photo.shape[1]), (0, 0)], "symmetric")


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def race(contestants, repeats=9):
    """Median warm seconds by name. The contestants take turns, so that a busy moment hits them all."""
    for work in contestants.values():
        work()
    rounds = [[seconds(work) for work in contestants.values()] for _ in range(repeats)]
    return dict(zip(contestants, map(statistics.median, zip(*rounds, strict=True)), strict=True))


def peak_megabytes(code):
    """The peak resident memory of a fresh interpreter that runs `code` (Linux)."""
    probe = "\nprint(next(line.split()[1] for line in open('/proc/self/status') if line.startswith('VmHWM')))"
    output = subprocess.run([sys.executable, "-c", code + probe], check=True, capture_output=True, text=True)
    return int(output.stdout.split()[-1]) / 1024


def verdict(what, measured, *, at_least=None, at_most=None):
    met = (at_least is None or measured >= at_least) and (at_most is None or measured <= at_most)
    target = f"at least {at_least:.4g}" if at_most is None else f"at most {at_most:.4g}"
    print(f"{'met   ' if met else 'MISSED'} {what}: {measured:.4g} (target: {target})", flush=True)


def run_sections(*sections):
    """Run the functions named on the command line, or all of them."""
    by_name = {section.__name__: section for section in sections}
    parser = argparse.ArgumentParser()
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(by_name))
    names = parser.parse_args().sections or by_name
    if unknown := set(names) - set(by_name):
        parser.error(f"no such section: {', '.join(unknown)}")
    for name in names:
        print(f"\n== {name}", flush=True)
        by_name[name]()
