"""How an object is laid out in a saved restorer. docs/restorer-format.md describes the result.

The names here are those of the file, and are fixed for good. A class or an attribute may be renamed freely, since
a `Layout` ties the two together.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayeslens.engine.faces.limits import MAX_SIDE

_REQUIRED: Any = object()


class DamageError(ValueError):
    """What a file holds does not fit its layout. The message completes "The file is damaged: …"."""


@dataclass(frozen=True)
class Field:
    """`kind` is np.ndarray, float, int, bool, str, dict (plain JSON) or a `Layout`; with `many`, a tuple of those."""

    name: str
    kind: "type | Layout"
    #: Stands in where the file has no such field, or null.
    default: Any = _REQUIRED
    many: bool = False


class Layout:
    """The stored `Field` of each keyword of `build`. An object has these as attributes, unless `parts` gives them."""

    def __init__(
        self, build: Callable[..., Any], parts: Callable[[Any], Mapping[str, Any]] = vars, /, **fields: Field
    ) -> None:
        self._build, self._parts, self.fields = build, parts, fields

    def pack(
        self, value: Any, put_array: Callable[[str, np.ndarray], Any], place: str = ""
    ) -> dict[str, Any]:
        """JSON for `value`. `put_array(place, array)` stores an array, and returns the JSON that stands for it."""

        def packed(item: Any, kind: type | Layout, place: str) -> Any:
            if isinstance(kind, Layout):
                return kind.pack(item, put_array, f"{place}.")
            return put_array(place, item) if kind is np.ndarray else kind(item)

        parts, tree = self._parts(value), {}
        for keyword, field in self.fields.items():
            part, here = parts[keyword], place + field.name
            if field.many:
                tree[field.name] = [packed(item, field.kind, f"{here}.{at}") for at, item in enumerate(part)]
            elif part is not None:
                tree[field.name] = packed(part, field.kind, here)
        return tree

    def unpack(self, tree: Any, get_array: Callable[[Any], np.ndarray], place: str = "") -> Any:
        """The object that `pack` made `tree` of. The file chooses values only, never a class or any code."""

        def unpacked(node: Any, kind: type | Layout, place: str) -> Any:
            if isinstance(kind, Layout):
                return kind.unpack(node, get_array, f"{place}.")
            return get_array(node) if kind is np.ndarray else _plain(node, kind, place)

        tree, parts = _plain(tree, dict, place.rstrip(".")), {}
        for keyword, field in self.fields.items():
            node, here = tree.get(field.name), place + field.name
            if node is None and field.default is _REQUIRED:
                raise DamageError(f"{here} is missing")
            if node is None:
                parts[keyword] = field.default
            elif field.many:
                parts[keyword] = tuple(unpacked(item, field.kind, here) for item in _plain(node, list, here))
            else:
                parts[keyword] = unpacked(node, field.kind, here)
        return self._build(**parts)


def _plain(node: Any, kind: type, place: str) -> Any:
    if kind is float:
        sound = type(node) in (int, float) and math.isfinite(node)
    else:  # Every whole number is the side of a face, or smaller.
        sound = type(node) is kind and not (type(node) is int and not 0 <= node <= MAX_SIDE)
    if not sound:
        raise DamageError(f"{place} has an impossible value")
    return node
