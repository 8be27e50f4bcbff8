"""The list of subcommands, and running the chosen one."""

import argparse
import importlib
import logging
import sys
from typing import Any, NoReturn

from bayeslens.engine.cli.console import PROGRAM, complain, say
from bayeslens.engine.cli.parser import StrictParser
from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.files import guarding_new_files
from bayeslens.engine.runtime import escape_unprintable_output, send_logs_to

# Each is a module here with add_arguments(parser) and run(arguments) -> exit status.
COMMANDS = {
    "denoise": "remove noise from images or folders",
    "compare": "score methods, your own too, over folders and noise levels",
    "suggest": "find the faces in a folder and suggest their landmarks",
    "convert": "convert landmark files between formats",
    "align": "cut out the marked faces of a folder, all aligned alike",
    "average": "make the average face of a folder",
    "measure": "write a table of the marked faces' measurements and shapes",
    "agreement": "compare two people's marks of the same images",
    "restore": "restore the faces in photos, blindly or from a learned camera",
    "experiment": "reproduce a figure of the papers as a table",
}


def run_command(words: list[str]) -> int:
    """A problem that is not our fault gets one line, and the exit status 1."""
    escape_unprintable_output()
    send_logs_to(logging.NullHandler())
    try:
        arguments = _parse(words)
        with guarding_new_files():
            return arguments.run(arguments)
    except BayesLensError as error:
        complain(str(error))
    except MemoryError:
        complain("There is not enough memory for this job.")
    return 1


def _parse(words: list[str]) -> argparse.Namespace:
    parser = _Parser(prog=PROGRAM, description="BayesLens without a window.")
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if words[:1] == [name]:  # Only the chosen command pays for its imports.
            module = importlib.import_module(f"{__package__}.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser.parse_args(words)


class _Parser(StrictParser):
    def error(self, message: str) -> NoReturn:
        complain(f"{message} (see {self.prog} --help).")
        sys.exit(2)

    def print_help(self, file: Any = None) -> None:
        say(self.format_help().rstrip("\n"))


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        say(f"BayesLens {version('bayeslens')}")
        parser.exit()
