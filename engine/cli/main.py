"""The entry point of bayeslens-cli."""

import argparse
import importlib
import io
import logging
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from bayeslens.engine.cli.console import PROGRAM, complain
from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.files import guarding_new_files

# Each is a module here with add_arguments(parser) and run(arguments) -> exit status.
COMMANDS = {
    "denoise": "remove noise from images or folders",
    "convert": "convert landmark files between formats",
    "restore": "restore faces from a clean and a degraded folder",
    "experiment": "reproduce a figure of the papers as a table",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        complain(f"{message} (see {self.prog} --help).")
        sys.exit(2)


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"BayesLens {version('bayeslens')}")
        parser.exit()


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = _Parser(prog=PROGRAM, description="BayesLens without a window.")
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
        if words[:1] == [name]:  # Only the chosen command pays for its imports.
            module = importlib.import_module(f"{__package__}.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every console can show σ.
    # Decoders log and warn of what they dislike about a file; the one line below says what matters.
    logging.getLogger().addHandler(logging.NullHandler())
    logging.captureWarnings(True)
    arguments = parser.parse_args(words)
    try:
        with guarding_new_files():
            return arguments.run(arguments)
    except BayesLensError as error:
        complain(str(error))
    except MemoryError:
        complain("There is not enough memory for this job.")
    except KeyboardInterrupt:
        complain("Interrupted.")
        return 130
    return 1
