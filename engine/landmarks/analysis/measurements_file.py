"""The file in which a folder remembers its measurements. docs/shapes.md describes it."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.landmarks.analysis.measurements import (
    Measurement,
    Measurements,
    Place,
    Scale,
    standard_measurements,
)
from bayeslens.engine.landmarks.documents import Document, Node, json_text
from bayeslens.engine.landmarks.scheme import Scheme
from bayeslens.engine.landmarks.store.directory import Store, saving_lock

T = TypeVar("T")

MEASUREMENTS_FILE = "measurements.json"

_FORMAT, _VERSION = "bayeslens-measurements", 1


def read_measurements(path: Path) -> Measurements:
    root = Document(path).json()
    root.require_version(_FORMAT, _VERSION)
    items = tuple(
        _made(node, Measurement, node.get("name").of(str), node.get("kind").of(str), _places(node))
        for node in root.get("measurements", []).items()
    )
    node = root.get("scale", {})
    kind = node.get("kind", *(["auto"] if not node.of(dict) else [])).of(str)
    length = node.get("length").number() if kind in ("known", "given") else 1.0
    scale = _made(
        node, Scale, kind, node.get("unit", "").of(str), length, _places(node) if kind == "known" else ()
    )
    outside = tuple(key.of(str) for key in root.get("not_in_shape", []).items())
    return _made(root, Measurements, items, scale, outside)


def measurements_text(measurements: Measurements) -> str:
    """One measurement a line."""
    scale = measurements.scale
    about: dict[str, object] = {"kind": scale.kind, "unit": scale.unit}
    about |= {"length": scale.length} if scale.kind in ("known", "given") else {}
    about |= {"points": _written(scale.places)} if scale.kind == "known" else {}
    head = {"format": _FORMAT, "version": _VERSION, "scale": about, "not_in_shape": measurements.not_in_shape}
    items = ",\n".join(
        "    " + json_text({"name": item.name, "kind": item.kind, "points": _written(item.places)})
        for item in measurements.items
    )
    rows = "".join(f'  "{key}": {json_text(value)},\n' for key, value in head.items())
    return "{\n" + rows + '  "measurements": [\n' + items + "\n  ]\n}\n"


def folder_measurements(folder: Path, scheme: Scheme) -> Measurements:
    """What the folder remembers, or else the scheme's standard measurements."""
    path = Store(folder).find(MEASUREMENTS_FILE)
    return read_measurements(path) if path else standard_measurements(scheme)


def change_measurements(
    folder: Path, scheme: Scheme, change: Callable[[Measurements], Measurements]
) -> tuple[Measurements, str | None]:
    """Save a change to what the folder remembers now, so that another window's changes stay.

    Returns the result, and a warning if the folder could not take it. A file that cannot be read is left alone.
    """
    with saving_lock():
        changed = change(folder_measurements(folder, scheme))
        return changed, Store(folder).write(MEASUREMENTS_FILE, measurements_text(changed))


def _places(node: Node) -> tuple[Place, ...]:
    return tuple(
        tuple(key.of(str) for key in (place.items() if isinstance(place.value, list) else [place]))
        for place in node.get("points").items()
    )


def _written(places: tuple[Place, ...]) -> list[str | Place]:
    return [place if place[1:] else place[0] for place in places]


def _made(node: Node, kind: Callable[..., T], *values: object) -> T:
    try:
        return kind(*values)
    except BayesLensError as error:
        cause = str(error).rstrip(".")
        raise node.error(cause[0].lower() + cause[1:]) from error
