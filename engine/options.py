"""Options described as data, from which their checks, command flags and form controls follow."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from bayeslens.engine.errors import BayesLensError, require_choice, require_integer, require_number


@dataclass(frozen=True)
class Option:
    """One value that a user may set. The type of `default` is the option's.

    An int or a float lies within `limits`. A default of None makes a float that may be left to the program.
    A string is one of `choices` or, without those, a folder, where "" stands for the built-in images.
    """

    #: The keyword in Python. The flag is the same with dashes.
    name: str
    label: str
    default: bool | int | float | str | None
    tip: str
    limits: tuple[float, float] = (0, 0)
    choices: tuple[str, ...] = ()
    #: The title and tooltip of each choice that needs more than its name.
    choice_labels: Mapping[str, tuple[str, str]] = field(default_factory=dict, hash=False)
    unit: str = ""
    #: The name of another option, whose value is a further upper limit.
    at_most: str | None = None
    #: The name of another option, and those of its values with which this one has any effect.
    only_with: tuple[str, tuple[object, ...]] | None = None
    #: In an experiment: the default is our choice, not a value from the paper.
    ours: bool = False

    def check(self, value: object, others: Mapping[str, Any]) -> None:
        """Raise a BayesLensError unless `value` is allowed beside the values of the `others`."""
        name, (low, high) = f"“{self.label}”", self.limits_beside(others)
        if self.at_most and self.at_most in others:
            name = f"With a {self.at_most.replace('_', ' ')} of {others[self.at_most]}, {name}"
        if isinstance(self.default, bool):
            if not isinstance(value, bool):
                raise BayesLensError(f"{name} must be True or False, not {value!r}.")
        elif isinstance(self.default, int):
            require_integer(name, value, int(low), high)
        elif isinstance(self.default, str):
            if self.choices:
                require_choice(name, value, self.choices)
        elif value is not None or self.default is not None:
            require_number(name, value, low, high)

    def limits_beside(self, others: Mapping[str, Any]) -> tuple[float, float]:
        low, high = self.limits
        return low, min(high, others.get(self.at_most or "", high))

    def has_effect(self, others: Mapping[str, Any]) -> bool:
        return self.only_with is None or others[self.only_with[0]] in self.only_with[1]


def default_values(options: Iterable[Option]) -> dict[str, Any]:
    return {option.name: option.default for option in options}


def checked_values(
    options: Iterable[Option], given: Mapping[str, Any], subject: str = "An option"
) -> dict[str, Any]:
    """A value for every option, the given one or its default, as a plain Python value of the option's type.

    `subject` starts the complaint about a name that is none of the options'.
    """
    options = list(options)
    values = default_values(options)
    for name in given:
        require_choice(subject, name, values)
    values |= given
    for option in sorted(options, key=lambda option: option.at_most is not None):
        value = values[option.name]
        option.check(value, values)
        if value is not None:
            values[option.name] = float(value) if option.default is None else type(option.default)(value)
    return values
