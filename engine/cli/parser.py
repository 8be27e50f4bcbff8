"""An argument parser that never reduces a repeated flag to its last value."""

import argparse
from typing import Any


class StrictParser(argparse.ArgumentParser):
    """A repeated flag that takes a list gathers all its values. Any other is refused, unless it agrees with itself."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._given: dict[str, Any] = {}
        for name in (None, "store"):
            self.register("action", name, _Store)
        self.register("action", argparse.BooleanOptionalAction, _Switch)

    def parse_known_args(self, *arguments: Any, **options: Any) -> Any:
        self._given = {}
        return super().parse_known_args(*arguments, **options)

    def store(self, action: argparse.Action, namespace: argparse.Namespace, value: Any) -> None:
        earlier = self._given.get(action.dest, value)
        if action.dest in self._given and action.nargs in ("+", "*"):
            value = [*earlier, *value]
        elif earlier is not value and earlier != value:
            self.error(
                f"{'/'.join(action.option_strings)} was given twice with different values; give it once"
            )
        self._given[action.dest] = value
        setattr(namespace, action.dest, value)


class _Store(argparse.Action):
    def __call__(self, parser: Any, namespace: argparse.Namespace, values: Any, flag: Any = None) -> None:
        parser.store(self, namespace, values)


class _Switch(argparse.BooleanOptionalAction):
    def __call__(self, parser: Any, namespace: argparse.Namespace, values: Any, flag: Any = None) -> None:
        super().__call__(parser, namespace, values, flag)
        parser.store(self, namespace, getattr(namespace, self.dest))
