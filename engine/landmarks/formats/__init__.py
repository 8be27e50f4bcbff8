"""Landmark files of other tools. Each format is a module with a `Format` record, listed in `FORMATS`.

A file is read by the first format that has its suffix and recognises it. The reader gives entries, in the
file's own terms, and `placing` puts them on their images.
"""

from bayeslens.engine.landmarks.formats import (
    asf,
    coco,
    cvat,
    dlib_xml,
    label_studio,
    labelme,
    ljson,
    pts,
    tem,
    tps,
    yolo,
)
from bayeslens.engine.landmarks.formats.format import Format
from bayeslens.engine.landmarks.formats.tables import (
    celeba,
    csv_table,
    deeplabcut,
    openface,
    point_rows,
    wflw,
)

FORMATS = {
    "deeplabcut": deeplabcut.FORMAT,
    "openface": openface.FORMAT,
    "wflw": wflw.FORMAT,
    "fiji": point_rows.FORMAT,
    "csv": csv_table.FORMAT,
    "coco": coco.FORMAT,
    "pts": pts.FORMAT,
    "dlib": dlib_xml.FORMAT,
    "cvat": cvat.FORMAT,
    "labelme": labelme.FORMAT,
    "labelstudio": label_studio.FORMAT,
    "ljson": ljson.FORMAT,
    "ljson2": ljson.VERSION_2,
    "tem": tem.FORMAT,
    "asf": asf.FORMAT,
    "tps": tps.FORMAT,
    "tpsdig": tps.FOR_TPSDIG,
    "celeba": celeba.FORMAT,
    "yolo": yolo.FORMAT,
}

WRITABLE = {key: form for key, form in FORMATS.items() if form.writer}

# The format that a suffix stands for when none is chosen.
SUFFIXES = {form.suffix: key for key, form in reversed(WRITABLE.items())} | {".tsv": "csv"}

# People save tables under any of these, and landmarker.io saves LJSON as .json.
_ALSO_HOLDS = {".csv": (".txt",), ".txt": (".csv",), ".tsv": (".csv", ".txt"), ".json": (".ljson",)}


def formats_with(suffix: str) -> list[Format]:
    """The formats that a file with this suffix, in lower case, may be in."""
    return [form for form in FORMATS.values() if form.suffix in (suffix, *_ALSO_HOLDS.get(suffix, ()))]


__all__ = ["FORMATS", "SUFFIXES", "WRITABLE", "Format", "formats_with"]
