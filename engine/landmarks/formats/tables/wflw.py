"""WFLW's lists: 98 pairs of x and y, the box and six attributes where it has them, and the image's path last."""

from bayeslens.engine.landmarks.annotation import Details
from bayeslens.engine.landmarks.formats.entry import Entry, box_between
from bayeslens.engine.landmarks.formats.format import Format
from bayeslens.engine.landmarks.formats.landmark_file import LandmarkFile
from bayeslens.engine.landmarks.formats.tables.numbers import is_value

_COORDINATES, _CORNERS = 196, 4
_ATTRIBUTES = ("pose", "expression", "illumination", "make-up", "occlusion", "blur")
_LENGTHS = _COORDINATES, _COORDINATES + _CORNERS + len(_ATTRIBUTES)


def _numbers_and_name(line: str) -> tuple[list[str], str]:
    """The name may hold blanks, and may start with a number."""
    words = line.split()
    count = next((at for at, word in enumerate(words) if not is_value(word)), len(words))
    count = max((length for length in _LENGTHS if length <= count < length + 3), default=count)
    return words[:count], "".join(line.split(maxsplit=count)[count:])


def recognises(file: LandmarkFile) -> bool:
    return any(len(numbers) in _LENGTHS and name for numbers, name in map(_numbers_and_name, file.head[:3]))


def read(file: LandmarkFile) -> list[Entry]:
    entries = []
    for number, line in file.lines("#"):
        words, name = _numbers_and_name(line)
        if not words:
            file.note("rows that hold no face were not used", f"line {number}")
            continue
        if len(words) not in _LENGTHS or not name:
            raise file.error(
                number, f"expected 196 or 206 numbers and an image's name, found {len(words)} numbers"
            )
        values = file.numbers(words, number)
        entry = Entry(values[:_COORDINATES].reshape(-1, 2), name, number)
        if len(values) > _COORDINATES:
            entry.details = Details(box=box_between(*values[_COORDINATES:][:_CORNERS].tolist()))
            file.note_unused("columns", _ATTRIBUTES)
        entries.append(entry)
        file.require_room(len(entries), _COORDINATES // 2)
    return entries


FORMAT = Format("WFLW list", ".txt", "set", read, None, recognises)
