"""bayeslens-cli experiment"""

import argparse
from pathlib import Path

from bayeslens.engine.cli.console import add_overwrite_option, prepare_output, say, with_progress
from bayeslens.engine.cli.flags import add_flags, flag_values
from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.experiments.catalogue import EXPERIMENTS
from bayeslens.engine.experiments.description import format_cell


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "NAME --help lists an experiment's settings."
    names = parser.add_subparsers(required=True, metavar="NAME", dest="name")
    for name, experiment in EXPERIMENTS.items():
        command = names.add_parser(name, help=experiment.title, description=experiment.look_for)
        command.add_argument(
            "-o", "--output", type=Path, metavar="FILE.csv", help="without it, the table is printed"
        )
        add_overwrite_option(command)
        add_flags(command, experiment.settings)


def run(arguments: argparse.Namespace) -> int:
    experiment = EXPERIMENTS[arguments.name]
    if arguments.output:
        if arguments.output.suffix.lower() in (".png", ".svg"):
            raise BayesLensError("The command writes the table as CSV; the Experiments tab exports pictures.")
        prepare_output(arguments.output, arguments.overwrite)
    table = with_progress(lambda: experiment.run(**flag_values(arguments, experiment.settings)))
    if arguments.output:
        table.write(arguments.output)
        return 0
    lines = [table.columns, *([format_cell(value) for value in row.values()] for row in table.rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        say("  ".join(cell.rjust(width) for cell, width in zip(line, widths, strict=True)))
    return 0
