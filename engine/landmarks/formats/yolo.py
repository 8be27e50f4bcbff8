"""YOLO pose: for each face a class, a box and the points, as fractions of the image. data.yaml names them."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from bayeslens.engine.landmarks.annotation import Details
from bayeslens.engine.landmarks.documents import Document
from bayeslens.engine.landmarks.formats.entry import BOX_MARGIN, Entry, Unit, box_between, decimal
from bayeslens.engine.landmarks.formats.flags import apply_flags, flags_of
from bayeslens.engine.landmarks.formats.format import Format, without_points
from bayeslens.engine.landmarks.formats.landmark_file import LandmarkFile
from bayeslens.engine.landmarks.formats.locate import ImageFinder, path_parts
from bayeslens.engine.landmarks.notes import some
from bayeslens.engine.landmarks.scheme import distinct
from bayeslens.engine.landmarks.scheme_matching import has_usual_order

_FRACTION = r"\s+(?:-?[01](?:\.\d*)?|-?\d(?:\.\d*)?[eE]-\d+)"
_ROW_START = re.compile(rf"\d{{1,4}}(?:\.0*)?(?:{_FRACTION}){{4}}(?:\s|$)")
_SETTINGS_NAMES = ("data.yaml", "dataset.yaml", "data.yml")
_IMAGES_KEY = "bayeslens_images"
_LEVELS_UP = 4  # From labels/train/person/ to the data set's root.
_TOLERANCE = 0.01  # Ultralytics drops an image whose numbers lie further outside 0 to 1.
_PLACES = 9  # A millionth of a pixel on a side of 1,000.


def recognises(file: LandmarkFile) -> bool:
    rows = [line for line in file.head if not line.startswith("#")]
    return bool(rows and _ROW_START.match(rows[0]))


def read(file: LandmarkFile) -> list[Entry]:
    rows = [(number, file.numbers(line.split(), number)) for number, line in file.lines("#")]
    for number, row in rows:
        if len(row) < 5:
            raise file.error(
                number, f"expected a class and the four numbers of a box, found {len(row)} numbers"
            )
    boxes_only = [f"line {number}" for number, row in rows if len(row) < 7]
    if len(boxes_only) == len(rows):
        raise file.unusable("it holds YOLO's boxes, and no points")
    file.note_unused("boxes without points", boxes_only)
    rows = [(number, row) for number, row in rows if len(row) >= 7]
    for number, row in rows:
        if len(row) != len(rows[0][1]):
            raise file.unusable("its rows differ in length, as those of outlines do", number)
    file.require_room(len(rows), (len(rows[0][1]) - 5) // 3)
    table, (root, settings) = np.array([row for _, row in rows]), _settings_near(file.path)
    image, path = _image_elsewhere(file, root, settings)
    count, numbers_each = _shape(file, table, settings)
    if table.shape[1] > 5 + count * numbers_each:
        file.note("the score at the end of each row was not used")
    if table[:, 0].any():
        file.note("its classes are not kept")
    keypoints = table[:, 5 : 5 + count * numbers_each].reshape(len(rows), count, numbers_each)
    entries = []
    for (number, row), points in zip(rows, keypoints, strict=True):
        corners = np.concatenate([row[1:3] - row[3:5] / 2, row[1:3] + row[3:5] / 2])
        entry = Entry(
            points[:, :2].copy(), image, number, names=_names(settings, row[0], count), unit=Unit.FRACTIONS
        )
        entry.details, entry.path = Details(box=box_between(*corners.tolist())), path
        entries.append(entry)
    if numbers_each == 3:
        apply_flags(file, entries, list(keypoints[..., 2]))
    else:
        for entry in entries:  # Ultralytics marks a missing point so.
            entry.points[(entry.points < 0).any(axis=1) | ~entry.points.any(axis=1)] = np.nan
    return entries


def _shape(file: LandmarkFile, table: np.ndarray, settings: dict[str, Any]) -> tuple[int, int]:
    """The number of points, and whether each has 2 numbers or 3. A prediction has a score after them."""
    rest = table[:, 5:]
    shapes = [
        (rest.shape[1] // each, each) for each in (3, 2) if rest.shape[1] % each < 2 and rest.shape[1] >= each
    ]
    for count, each in shapes:
        if settings.get("kpt_shape") == [count, each]:
            return count, each
    if rest.shape[1] % 3 < 2 and rest.shape[1] > 2 and np.isin(rest[:, 2::3], (0, 1, 2)).all():
        return shapes[0]
    reach = {shape: _reach(table, *shape) for shape in shapes}
    fitting = [shape for shape in shapes if reach[shape] <= BOX_MARGIN]
    if not fitting:
        raise file.unusable("its points do not lie in their boxes, so it may hold YOLO's outlines")
    if len(fitting) == 1:
        return fitting[0]
    # Scores, read as coordinates, would hardly all fall within the box.
    count, each = fitting[1] if reach[fitting[1]] <= max(reach[fitting[0]], 0) else fitting[0]
    file.note(f"each point was taken to have {each} numbers; kpt_shape in data.yaml would make that certain")
    return count, each


def _reach(table: np.ndarray, count: int, each: int) -> float:
    """How far the points lie outside their boxes, and the boxes outside the image, in sides of the box."""
    points = table[:, 5 : 5 + count * each].reshape(len(table), count, each)[..., :2]
    centres, sides = table[:, None, 1:3], np.maximum(table[:, None, 3:5], _TOLERANCE)
    offsets = (np.abs(points - centres) / sides - 0.5)[(points > 0).all(axis=2)]
    # An outline's second corner, read as a size, makes a box that reaches far off the image.
    overhang = (np.abs(centres - 0.5) - 0.5) / sides + 0.5
    return float(max(offsets.max(initial=-1), overhang.max()))


def _names(settings: dict[str, Any], kind: float, count: int) -> tuple[str, ...]:
    names = settings.get("kpt_names")
    if isinstance(names, dict):
        names = names.get(kind)
    if not isinstance(names, list) or len(names) != count or not all(isinstance(name, str) for name in names):
        return ()
    return () if all(name.isdecimal() for name in names) else distinct(names)


def _image_elsewhere(file: LandmarkFile, root: Path, settings: dict[str, Any]) -> tuple[str, Path | None]:
    """The name and file of the image, for an export that lies apart from its images and says where they are."""
    folder = settings.get(_IMAGES_KEY)
    # Looking for //server/share would make Windows contact that server.
    if file.own_image or not isinstance(folder, str) or folder.replace("\\", "/").startswith("//"):
        return "", None
    found = file.finder.images_of(root / folder / file.path.absolute().relative_to(root))
    name = ImageFinder(root / folder).name_of(found[0]) if len(found) == 1 else None
    return (name, found[0]) if name else ("", None)


def _settings_near(path: Path) -> tuple[Path, dict[str, Any]]:
    """The data set's root, and its data.yaml."""
    for folder in list(path.absolute().parents)[:_LEVELS_UP]:
        for name in _SETTINGS_NAMES:
            with suppress(OSError):
                status = (folder / name).stat()
                return folder, _settings(folder / name, status.st_ino, status.st_mtime_ns, status.st_size)
    return path.parent, {}


@lru_cache(maxsize=8)
def _settings(path: Path, *stamp: int) -> dict[str, Any]:
    import yaml

    document = Document(path)
    try:
        settings = yaml.safe_load(document.text())
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        raise document.error(mark.line + 1 if mark else "", "not valid YAML") from error
    return settings if isinstance(settings, dict) else {}


def _inside(entry: Entry) -> Entry:
    """The entry without its points beyond the image."""
    assert entry.size
    outside = (np.abs(entry.points / entry.size - 0.5) > 0.5 + _TOLERANCE).any(axis=1)
    if not outside.any():
        return entry
    points, states = np.where(outside[:, None], np.nan, entry.points), entry.states * ~outside
    return replace(entry, points=points, states=states)


def advice(entries: Sequence[Entry]) -> str | None:
    cut = [entry.image for entry in entries if _inside(entry) is not entry]
    return (
        f"YOLO refuses points outside the image, so they appear as missing in {some(cut)}." if cut else None
    )


def write(entries: Sequence[Entry]) -> str:
    rows = []
    for entry in map(_inside, entries):
        assert entry.size
        box = np.divide(entry.box(), entry.size * 2)
        low, high = box[:2].clip(0, 1), (box[:2] + box[2:]).clip(0, 1)
        triples = np.column_stack([np.nan_to_num(entry.points / entry.size), flags_of(entry)])
        numbers = np.concatenate([(low + high) / 2, high - low, triples.ravel()])
        rows.append(" ".join(["0", *(decimal(value, _PLACES) for value in numbers.tolist())]) + "\n")
    return "".join(rows)


def label_folder(folder: str) -> str:
    """Ultralytics looks for the labels of …/images/… in …/labels/…, and else beside the images."""
    above, found, below = f"/{folder}/".rpartition("/images/")
    return f"{above}/labels/{below}".strip("/") if found else folder


def settings_file(entries: Sequence[Entry], target: Path) -> dict[Path, str]:
    """data.yaml. One that is there keeps its other settings, and is left alone if it fits these points."""
    import yaml

    path, names = target / _SETTINGS_NAMES[0], entries[0].names
    present: dict[str, Any] = {}
    if path.exists():
        present = _settings.__wrapped__(path)
    stated = _names(present, 0, len(names))
    if present.get("kpt_shape") == [len(names), 3] and (
        stated == names or (not stated and has_usual_order(names))
    ):
        return {}
    images = "images" if all(entry.image.startswith("images/") for entry in entries) else "."
    points = {
        "kpt_shape": [len(names), 3],
        "flip_idx": list(entries[0].mirror),
        "kpt_names": {0: list(names)},
    }
    settings = {"train": images, "val": images, "names": {0: "face"}} | present | points
    if (folder := _images_from(entries[0], target)) != ".":
        settings[_IMAGES_KEY] = folder
    return {path: yaml.safe_dump(settings, sort_keys=False, default_flow_style=None)}


def _images_from(entry: Entry, target: Path) -> str:
    """The path from the export's folder to the root of the images."""
    if entry.path is None:
        return "."
    above = (entry.path.parent.resolve() / entry.path.name).parents
    root = above[min(len(path_parts(entry.image)), len(above)) - 1]
    with suppress(ValueError):  # On Windows, the two may be on different drives.
        return Path(os.path.relpath(root, target.resolve())).as_posix()
    return root.as_posix()


FORMAT = Format(
    "YOLO pose",
    ".txt",
    "image",
    read,
    write,
    recognises,
    one_scheme=True,
    holds_hidden=True,
    holds_details=("box",),
    size="needed",
    exif="obeyed",
    marks_missing=True,
    folder_for=label_folder,
    objection=without_points,
    advice=advice,
    companions=settings_file,
)
