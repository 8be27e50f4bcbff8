"""Methods as records in a registry. Flags, forms, cache keys and export records all follow from them.

Listing methods must stay light, so a method's `run` imports numba or onnxruntime only when it is called.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from bayeslens.engine.errors import require_choice
from bayeslens.engine.options import Option, checked_values, default_values

R = TypeVar("R", covariant=True)


@dataclass(frozen=True, eq=False)
class Method(Generic[R]):
    #: As the API and the command spell it.
    name: str
    title: str
    tip: str
    #: Takes the input that all methods of its registry take, then each of `options` as a keyword.
    run: Callable[..., R]
    options: tuple[Option, ...] = ()

    def configure(self, values: Mapping[str, Any]) -> "ConfiguredMethod[R]":
        """This method with its own options out of `values`, checked. Other methods' options are ignored."""
        own = {option.name: values[option.name] for option in self.options if option.name in values}
        own = checked_values(self.options, own)
        in_effect = [option.name for option in self.options if option.has_effect(own)]
        return ConfiguredMethod(self, tuple((name, own[name]) for name in in_effect))


@dataclass(frozen=True)
class ConfiguredMethod(Generic[R]):
    """A method with values for its options. It is its own cache key: `run` sees nothing that is not in it."""

    method: Method[R]
    #: The name and value of each option that has an effect.
    values: tuple[tuple[str, Any], ...]

    @property
    def options(self) -> dict[str, Any]:
        """A value for each of the method's options. Those without effect have their defaults."""
        return default_values(self.method.options) | dict(self.values)

    def run(self, *inputs: Any) -> R:
        return self.method.run(*inputs, **self.options)

    def record(self) -> dict[str, Any]:
        """What an export says of the method, ready for JSON."""
        return {"method": self.method.name, **dict(self.values)}


class Registry(Mapping[str, Method[R]]):
    """Methods by name, in the order in which they are offered. The first is the default."""

    def __init__(self, *methods: Method[R]) -> None:
        self._methods: dict[str, Method[R]] = {}
        for method in methods:
            self.add(method)

    def __getitem__(self, name: str) -> Method[R]:
        return self._methods[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._methods)

    def __len__(self) -> int:
        return len(self._methods)

    def add(self, method: Method[R]) -> None:
        """Methods share an option by using the same `Option`, so that one name has one flag and one control."""
        known = {option.name: option for option in self.options}
        if method.name in self or any(known.get(option.name, option) != option for option in method.options):
            raise ValueError(f"The name of {method.name!r}, or of one of its options, is taken.")
        self._methods[method.name] = method

    def remove(self, name: str) -> None:
        del self._methods[name]

    @property
    def default(self) -> Method[R]:
        return next(iter(self.values()))

    @property
    def options(self) -> tuple[Option, ...]:
        """Those of all methods, each once."""
        return tuple(dict.fromkeys(option for method in self.values() for option in method.options))

    def option_groups(self) -> dict[tuple[Method[R], ...], list[Option]]:
        """The options, under the methods that take them."""
        groups: dict[tuple[Method[R], ...], list[Option]] = {}
        for option in self.options:
            users = tuple(method for method in self.values() if option in method.options)
            groups.setdefault(users, []).append(option)
        return groups

    def configure(self, name: str, values: Mapping[str, Any]) -> ConfiguredMethod[R]:
        """The named method with `values`. These may be for any method here, but each has to be valid."""
        require_choice("The method", name, self)
        return self[name].configure(checked_values(self.options, values))
