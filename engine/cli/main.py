"""The entry point of bayeslens-cli. It imports next to nothing until it can catch Ctrl+C."""

import sys
from collections.abc import Sequence

# As a shell reports it: 128 plus the number of SIGINT.
_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    try:
        from bayeslens.engine.runtime import reliable_interrupts

        with reliable_interrupts():
            from bayeslens.engine.cli.commands import run_command

            return run_command(list(sys.argv[1:] if argv is None else argv))
    except KeyboardInterrupt:
        print("bayeslens-cli: Interrupted.", file=sys.stderr)
        return _INTERRUPTED
