"""The mark by which the program knows its own results."""

import os
import re

from bayeslens.engine.files import PathLike
from bayeslens.engine.images.metadata.ifd import DirectoryReader

_MARK = re.compile(rb"BayesLens result, nesting (\d{1,4})")
# Results of version 0.1.0 name no software, lie in no subfolders, and have one of these descriptions.
_DESCRIPTIONS = (b'{"program": "BayesLens"', b"Restored by BayesLens (")
_SUFFIXES = (".png", ".tif", ".tiff", ".jpg", ".jpeg", ".webp", ".pgm", ".ppm", ".pnm")
_WINDOW = 8192  # Bytes. The mark is written before anything long, or in WebP after all that is.
_PNG_FIRST_CHUNK = 33
_SOFTWARE = 305  # TIFF's tag.


def software_mark(nesting: int) -> str:
    """What a result gives as its software. It lies `nesting` folders below the one that was exported to."""
    return f"BayesLens result, nesting {nesting}"


def result_nesting(path: PathLike) -> int | None:
    """The nesting that a result of this program was written with, or None for any other file."""
    if not os.fspath(path).lower().endswith(_SUFFIXES):
        return None
    try:
        with open(path, "rb", buffering=0) as stream:  # noqa: PTH123  (A Path costs more than the read.)
            text = stream.read(_WINDOW)
            if text[8:12] == b"WEBP":
                stream.seek(max(0, stream.seek(0, os.SEEK_END) - _WINDOW))
                text += stream.read(_WINDOW)
            elif text.startswith(b"II") and b"BayesLens result" not in text:
                reader = DirectoryReader(stream)  # The description comes first, and OME's is long.
                text += b"".join(entry.data for entry in reader.read(reader.first, [_SOFTWARE]).values())
            elif text.startswith(b"iCCP", _PNG_FIRST_CHUNK + 4):
                stream.seek(_PNG_FIRST_CHUNK + int.from_bytes(text[_PNG_FIRST_CHUNK:][:4], "big"))
                text += stream.read(_WINDOW)
    except OSError:
        return None  # Reading it as an image will give the cause.
    if b"BayesLens" not in text:
        return None
    if found := _MARK.search(text):
        return int(found[1])
    return 0 if any(description in text for description in _DESCRIPTIONS) else None
