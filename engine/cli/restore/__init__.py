"""bayeslens-cli restore"""

import argparse

from bayeslens.engine.cli.console import with_progress
from bayeslens.engine.cli.restore.arguments import add_arguments, check_arguments, learns
from bayeslens.engine.jobs import thread_count, use_threads

__all__ = ["add_arguments", "run"]


def run(arguments: argparse.Namespace) -> int:
    check_arguments(arguments)
    if learns(arguments):
        from bayeslens.engine.cli.restore.learned import restore
    else:
        from bayeslens.engine.cli.restore.photos import restore

    with use_threads(thread_count() if arguments.threads is None else arguments.threads):
        return with_progress(lambda: restore(arguments))
