"""The bayeslens-cli command, one module a subcommand."""
