"""Finding fonts for any user's text."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from matplotlib.font_manager import FontProperties, findfont, fontManager
from matplotlib.ft2font import FT2Font

# Both come with matplotlib, so a figure looks the same on every computer.
TYPEFACES = {"sans": ("DejaVu Sans", "sans-serif"), "serif": ("STIXGeneral", "serif")}
#: What an SVG asks for next, on a computer where the typeface is not installed.
STAND_INS = {"sans-serif": ["Verdana"], "serif": ["Times New Roman", "Times"]}
#: It has a placeholder for every character, and comes with matplotlib from 3.11 on.
LAST_RESORT = "Last Resort High-Efficiency"


@cache
def family_with(character: str, preferred: str) -> str | None:
    """`preferred` if it has the character, or else an installed family that does."""
    return next((family for family in _families(preferred) if _has(family, character)), None)


def is_installed(family: str) -> bool:
    return any(entry.name == family for entry in fontManager.ttflist)


def _families(preferred: str) -> Iterator[str]:
    yield from (preferred, TYPEFACES["sans"][0])
    upright = [
        entry for entry in fontManager.ttflist if entry.style == "normal" and entry.weight in (400, "normal")
    ]
    # A PDF embeds TrueType outlines best.
    upright.sort(
        key=lambda entry: (not entry.fname.lower().endswith(".ttf"), "Sans" not in entry.name, entry.name)
    )
    yield from (name for name in dict.fromkeys(entry.name for entry in upright) if "last" not in name.lower())


def _has(family: str, character: str) -> bool:
    with suppress(OSError, RuntimeError, ValueError):  # The list of fonts outlives the fonts.
        path = findfont(FontProperties(family=[family]), fallback_to_default=False, rebuild_if_missing=False)
        font = FT2Font(path)
        return font.scalable and font.get_char_index(ord(character)) != 0
    return False
