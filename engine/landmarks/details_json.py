"""A face's details as a JSON object, in the store and in other tools' files that keep unknown keys."""

import math
from dataclasses import asdict

from bayeslens.engine.landmarks.annotation import Box, Details
from bayeslens.engine.landmarks.documents import Node


def details_as_json(details: Details) -> dict[str, object]:
    """The keys are "identity", "scale", "box" and "curves"; those without a value are left out."""
    return {key: value for key, value in asdict(details).items() if value} if details else {}


def read_details(node: Node) -> Details:
    """The reverse of `details_as_json`. Other keys are ignored."""
    curves = tuple(tuple(point.pair() for point in curve.items()) for curve in node.get("curves", []).items())
    if not all(math.isfinite(x + y) for curve in curves for x, y in curve):
        raise node.error("a point of a curve has no position")
    scale = node.get("scale", 0).number()
    return Details(
        node.get("identity", "").of(str), scale if scale > 0 else None, read_box(node.get("box", [])), curves
    )


def read_box(node: Node) -> Box | None:
    """[left, top, width, height], or None for a box that is empty."""
    if not node.of(list):
        return None
    if len(node.value) != 4:
        raise node.error(f"a box has four numbers, not {len(node.value)}")
    left, top, width, height = node.document.numbers(node.value, node.place).tolist()
    return (left, top, width, height) if width > 0 and height > 0 and math.isfinite(left + top) else None
