"""bayeslens-cli restore"""

import argparse

from bayeslens.engine.cli.console import with_progress
from bayeslens.engine.cli.restore.arguments import add_arguments, check_arguments

__all__ = ["add_arguments", "run"]


def run(arguments: argparse.Namespace) -> int:
    check_arguments(arguments)
    from bayeslens.engine.cli.restore.work import restore

    return with_progress(lambda: restore(arguments))
