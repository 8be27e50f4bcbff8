"""bayeslens-cli experiment"""

import argparse
from pathlib import Path
from typing import Any

from bayeslens.engine.cli.console import add_overwrite_option, prepare_output, say, with_progress
from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.experiments.catalogue import EXPERIMENTS
from bayeslens.engine.experiments.description import Setting, format_cell


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "NAME --help lists an experiment's settings."
    names = parser.add_subparsers(required=True, metavar="NAME", dest="name")
    for name, experiment in EXPERIMENTS.items():
        command = names.add_parser(name, help=experiment.title, description=experiment.look_for)
        command.add_argument(
            "-o", "--output", type=Path, metavar="FILE.csv", help="without it, the table is printed"
        )
        add_overwrite_option(command)
        for setting in experiment.settings:
            default = f"default: {setting.default if setting.default != '' else 'none'}{', our choice' * setting.ours}"
            command.add_argument(
                f"--{setting.name.replace('_', '-')}", default=setting.default, help=f"{setting.tip} ({default})",
                **_parsing(setting),
            )  # fmt: skip


def run(arguments: argparse.Namespace) -> int:
    experiment = EXPERIMENTS[arguments.name]
    if arguments.output:
        if arguments.output.suffix.lower() in (".png", ".svg"):
            raise BayesLensError("The command writes the table as CSV; the Experiments tab exports pictures.")
        prepare_output(arguments.output, arguments.overwrite)
    table = with_progress(
        lambda: experiment.run(**{name: getattr(arguments, name) for name in experiment.defaults()})
    )
    if arguments.output:
        table.write(arguments.output)
        return 0
    lines = [table.columns, *([format_cell(value) for value in row.values()] for row in table.rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        say("  ".join(cell.rjust(width) for cell, width in zip(line, widths, strict=True)))
    return 0


def _parsing(setting: Setting) -> dict[str, Any]:
    if isinstance(setting.default, bool):
        return {"action": argparse.BooleanOptionalAction}
    return {"type": type(setting.default), "choices": setting.choices or None}
