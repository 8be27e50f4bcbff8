"""bayeslens-cli experiment"""

import argparse
from pathlib import Path

from bayeslens.engine.cli.console import add_overwrite_option, prepare_output, say, with_progress
from bayeslens.engine.cli.figures import add_figure_flags, figure_settings, save_figure
from bayeslens.engine.cli.flags import add_flags, flag_values
from bayeslens.engine.experiments.catalogue import EXPERIMENTS
from bayeslens.engine.experiments.description import Table, format_cell
from bayeslens.engine.figures import FIGURE_FORMATS, Charts, require_figure_name
from bayeslens.engine.files import require_distinct_outputs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "NAME --help lists an experiment's settings."
    names = parser.add_subparsers(required=True, metavar="NAME", dest="name")
    for name, experiment in EXPERIMENTS.items():
        command = names.add_parser(name, help=experiment.title, description=experiment.look_for)
        command.add_argument(
            "-o",
            "--output",
            type=Path,
            metavar="FILE",
            help="a .csv for the table, which is otherwise printed; or a figure, as --figure",
        )
        add_overwrite_option(command)
        add_flags(command, experiment.settings)
        add_figure_flags(command, Charts.options)


def run(arguments: argparse.Namespace) -> int:
    experiment, numbers, figures = EXPERIMENTS[arguments.name], arguments.output, [arguments.figure]
    require_distinct_outputs([numbers, *figures])
    if numbers and numbers.suffix.lower() in FIGURE_FORMATS:
        numbers, figures = None, [numbers, *figures]
    figure_settings(arguments)
    for path in filter(None, figures):
        require_figure_name(path)
    for path in filter(None, (numbers, *figures)):
        prepare_output(path, arguments.overwrite)
    table = with_progress(lambda: experiment.run(**flag_values(arguments, experiment.settings)))
    if numbers:
        table.write(numbers)
    elif not arguments.output:
        _print_table(table)
    for path in filter(None, figures):
        save_figure(path, experiment.charts(table), arguments)
    return 0


def _print_table(table: Table) -> None:
    lines = [table.columns, *([format_cell(value) for value in row.values()] for row in table.rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        say("  ".join(cell.rjust(width) for cell, width in zip(line, widths, strict=True)))
