"""Command flags for described options and for registries of methods."""

import argparse
from collections.abc import Iterable
from typing import Any

from bayeslens.engine.methods import Registry
from bayeslens.engine.options import Option


def add_flags(parser: argparse.ArgumentParser, options: Iterable[Option], title: str | None = None) -> None:
    """One flag for each option, under `title` if there is one. `flag_values` reads them back."""
    group = parser.add_argument_group(title) if title else parser
    for option in options:
        default = {None: "automatic", "": "none"}.get(option.default, option.default)  # type: ignore[arg-type]
        text = f"{option.tip} (default: {default}{', our choice' * option.ours})"
        flag = f"--{option.name.replace('_', '-')}"
        group.add_argument(flag, default=option.default, help=text.replace("%", "%%"), **_parsing(option))


def add_method_flags(parser: argparse.ArgumentParser, methods: Registry[Any]) -> None:
    """The flags of every method's options, grouped by the methods that take them."""
    for users, options in methods.option_groups().items():
        names = "every method" if len(users) == len(methods) else ", ".join(method.name for method in users)
        add_flags(parser, options, f"for {names}")


def flag_values(arguments: argparse.Namespace, options: Iterable[Option]) -> dict[str, Any]:
    return {option.name: getattr(arguments, option.name) for option in options}


def _parsing(option: Option) -> dict[str, Any]:
    if isinstance(option.default, bool):
        return {"action": argparse.BooleanOptionalAction}
    if isinstance(option.default, str):
        return {"choices": option.choices} if option.choices else {"metavar": "FOLDER"}
    return (
        {"type": int, "metavar": "N"} if isinstance(option.default, int) else {"type": float, "metavar": "X"}
    )
