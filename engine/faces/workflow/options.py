"""What a user may choose about a restored photo, in the command and in the window."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from bayeslens.engine.options import Option, checked_values

STRENGTH = Option(
    "strength",
    "Strength",
    1.0,
    "How much of the restoration is used: 0 gives the photo as it was, and 1 all of it.",
    (0, 1),
)
_ENLARGE_TIP = "Enlarge the photo so many times. Its faces are restored at the new size."
ENLARGE = Option(
    "enlarge",
    "Enlarge",
    "1",
    _ENLARGE_TIP,
    choices=("1", "2", "4"),
    choice_labels={"1": ("No", _ENLARGE_TIP), "2": ("2 times", _ENLARGE_TIP), "4": ("4 times", _ENLARGE_TIP)},
)
DENOISE_REST = Option(
    "denoise_rest",
    "Denoise the rest",
    False,
    "Also remove the noise around the faces. Otherwise the rest of the photo is left alone.",
)
CROPS = Option(
    "crops", "Only the faces", False, "Write each face as a file of its own, and not the whole photo."
)
PHOTO_OPTIONS = (STRENGTH, ENLARGE, DENOISE_REST, CROPS)


@dataclass(frozen=True)
class PhotoOptions:
    strength: float = 1.0
    enlarge: int = 1
    denoise_rest: bool = False
    crops: bool = False


def photo_options(values: Mapping[str, Any]) -> PhotoOptions:
    """From the values of `PHOTO_OPTIONS`."""
    checked = checked_values(PHOTO_OPTIONS, values)
    return PhotoOptions(enlarge=int(checked.pop(ENLARGE.name)), **checked)
