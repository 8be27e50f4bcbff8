"""Making faces from loose points and boxes, as drawing tools and tables of one row a point list them."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from bayeslens.engine.landmarks.annotation import MAX_POINTS, Box, Details, PointState
from bayeslens.engine.landmarks.documents import Place
from bayeslens.engine.landmarks.formats.entry import BOX_MARGIN, Entry, Size
from bayeslens.engine.landmarks.formats.landmark_file import LandmarkFile
from bayeslens.engine.landmarks.scheme import distinct

_MOST_BOXES = 1000  # On one image; more would make matching them to points slow.


@dataclass(frozen=True, slots=True)
class Mark:
    label: str
    x: float
    y: float
    state: PointState = PointState.PLACED


@dataclass
class Drawing:
    """The shapes on one image. Those of one group make a face; the group None holds the ungrouped."""

    image: str
    place: Place
    size: Size | None = None
    marks: dict[Hashable, list[Mark]] = field(default_factory=dict)
    boxes: list[tuple[Hashable, Box]] = field(default_factory=list)
    details: dict[Hashable, Details] = field(default_factory=dict)

    def add(self, group: Hashable, mark: Mark) -> None:
        self.marks.setdefault(group, []).append(mark)

    def add_box(self, group: Hashable, box: Box | None) -> None:
        if box:
            self.boxes.append((group, box))


def entries_of(file: LandmarkFile, drawings: Sequence[Drawing], listed: Sequence[str] = ()) -> list[Entry]:
    """The faces, each with every point that the file knows. `listed` gives the order of the labels."""
    faces = [(drawing, *face) for drawing in drawings for face in _faces(file, drawing)]
    labelled = [_by_label(marks) for _, marks, _ in faces]
    labels, first_number = label_order([*listed, *(label for face in labelled for label in face or ())])
    file.require_room(len(faces), len(labels))
    names = tuple(labels) if first_number is None else ()
    entries = []
    for (drawing, marks, details), by_label in zip(faces, labelled, strict=True):
        entry = Entry(np.empty(0), drawing.image, drawing.place, size=drawing.size, details=details)
        if by_label:
            marks = [by_label.get(label) or Mark(label, np.nan, np.nan) for label in labels]
            entry.names, entry.first_number = names, first_number
        entry.points = np.array([(mark.x, mark.y) for mark in marks], float)
        entry.states = np.array([mark.state for mark in marks], np.uint8)
        entries.append(entry)
    return entries


def label_order(labels: Sequence[str]) -> tuple[list[str], int | None]:
    """The distinct labels and, if all are numbers, the first: 0 or 1. Numbers are sorted, with gaps filled."""
    labels = list(dict.fromkeys(labels))
    if not labels or not all(label.isascii() and label.isdigit() and len(label) < 8 for label in labels):
        return labels, None
    by_number = {int(label): label for label in labels}
    if len(by_number) < len(labels) or max(by_number) > MAX_POINTS:
        return labels, None
    first = min(*by_number, 1)
    return [by_number.get(at, str(at)) for at in range(first, max(by_number) + 1)], first


def _by_label(marks: list[Mark]) -> dict[str, Mark] | None:
    """None where the labels do not tell the points apart, so that only their order counts."""
    labels = [mark.label for mark in marks]
    if not any(labels) or (len(labels) > 1 and len(set(labels)) == 1):
        return None
    return dict(zip(distinct(labels), marks, strict=True))


def _faces(file: LandmarkFile, drawing: Drawing) -> list[tuple[list[Mark], Details]]:
    own_boxes = {group: box for group, box in drawing.boxes if group is not None and group in drawing.marks}
    loose_boxes = [box for group, box in drawing.boxes if own_boxes.get(group) is not box]
    faces = []
    for group, marks in drawing.marks.items():
        for part in _split(file, drawing, marks, loose_boxes if group is None else []):
            box = own_boxes.get(group)
            if (
                box is None
                and len(fitting := [box for box in loose_boxes[:_MOST_BOXES] if _holds(box, part)]) == 1
            ):
                box = fitting[0]
                loose_boxes.remove(box)
            details = drawing.details.get(group, Details())
            faces.append((part, replace(details, box=box) if box else details))
    if loose_boxes:
        file.note("boxes that belong to no face's points were not used", drawing.image)
    return faces


def _split(file: LandmarkFile, drawing: Drawing, marks: list[Mark], boxes: list[Box]) -> list[list[Mark]]:
    """Several faces that were marked without being grouped: by their boxes, or else one after the other."""
    uses = Counter(mark.label for mark in marks)
    if len(uses) == len(marks):
        return [marks]
    file.require_room(len(boxes), len(marks) // max(uses.values()))
    if 1 < len(boxes) <= min(len(marks), _MOST_BOXES):
        homes = [[at for at, box in enumerate(boxes) if _holds(box, [mark], 0)] for mark in marks]
        if all(len(home) == 1 for home in homes):
            parts = [
                [m for m, home in zip(marks, homes, strict=True) if home == [at]] for at in range(len(boxes))
            ]
            return list(filter(None, parts))
    if len(uses) > 2 and 2 * sum(count > 1 for count in uses.values()) > len(uses):
        parts, seen = [[]], set[str]()
        for mark in marks:
            if mark.label in seen:
                parts.append([])
                seen.clear()
            parts[-1].append(mark)
            seen.add(mark.label)
        if len(parts) == max(uses.values()):
            file.note("its labels repeat, so each round of them was taken for a face", drawing.image)
            return parts
    if len(uses) > 1:
        file.note("points of one face share a label, and were numbered to tell them apart", drawing.image)
    return [marks]


def _holds(box: Box, marks: list[Mark], margin: float = BOX_MARGIN) -> bool:
    left, top, width, height = box
    return not any(
        abs((mark.x - left) / width - 0.5) > 0.5 + margin or abs((mark.y - top) / height - 0.5) > 0.5 + margin
        for mark in marks
    )
