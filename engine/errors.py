"""The one family of errors that bad input raises."""

import math
from collections.abc import Collection
from numbers import Integral, Real


class BayesLensError(ValueError):
    """Bad input. The message is one sentence, fit to show to the user as it stands."""


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise BayesLensError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")


def require_integer(name: str, value: object, low: int, high: float = math.inf) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise BayesLensError(f"{name} must be a whole number {_describe_range(low, high)}, not {value}.")


def require_number(name: str, value: object, low: float, high: float = math.inf) -> None:
    if not isinstance(value, Real) or not math.isfinite(value) or not low <= float(value) <= high:
        raise BayesLensError(f"{name} must be a finite number {_describe_range(low, high)}, not {value}.")


def _describe_range(low: float, high: float) -> str:
    return f"of {low:g} or more" if high == math.inf else f"from {low:g} to {high:,}"
