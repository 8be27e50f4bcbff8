"""What a table's headings say: which columns hold x and y, the image, the box and the rest."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from bayeslens.engine.files import plain_text
from bayeslens.engine.images import is_image_name
from bayeslens.engine.landmarks.documents import quoted
from bayeslens.engine.landmarks.formats.landmark_file import LandmarkFile
from bayeslens.engine.landmarks.formats.tables.numbers import looks_numeric
from bayeslens.engine.landmarks.scheme import distinct, numbered_names

CELEBA_NAMES = ("lefteye", "righteye", "nose", "leftmouth", "rightmouth")

_UNIT = re.compile(r"\s*[(\[](px|pixels?)[)\]]$|(?<=[xy])[_.](px|pixels?)$", re.I)
_AXIS_LAST = re.compile(r"(?:(?P<name>.*)[ _.-]|(?P<number>\d*))(?P<axis>[xy])", re.I | re.S)
_AXIS_FIRST = re.compile(r"(?P<axis>[xy])(?:[ _.-](?P<name>.+)|(?P<number>\d+))", re.I | re.S)
# These count only in pairs, since "index" and "year" fit them too.
_AXIS_JOINED = (
    re.compile(r"(?P<name>.+)(?P<axis>[xy])", re.I),
    re.compile(r"(?P<axis>[xy])(?P<name>.+)", re.I),
)
_AXIS_WITHIN = re.compile(r"(?P<name>.+?[ _.-])(?P<axis>[xy])[ _.-]?(?P<number>\d+)", re.I)
_NUMBERED = re.compile(r"(point )?([0-9]{1,8})")

_IMAGE = re.compile(r"(image|img|file|photo|picture)[ _.-]?(name|path|file|id)?|path|name", re.I)
IDENTITY = re.compile(r"identity|(person|subject|specimen|individual|participant)([ _.-]?id)?", re.I)
_ROLES = {
    "identity": IDENTITY,
    "scale": re.compile(r"scale", re.I),
    "image width": re.compile(r"(image|img)[ _.-]?w(idth)?", re.I),
    "image height": re.compile(r"(image|img)[ _.-]?h(eight)?", re.I),
}
_BOX_PREFIX = re.compile(r"(face)?(bbox|box|bb|rect|face|crop)?")
_BOX_LAYOUTS = (  # The names of left, top and two more, and whether those are a size or the far corner.
    (("left", "top", "width", "height"), True),
    (("xmin", "ymin", "width", "height"), True),
    (("left", "top", "right", "bottom"), False),
    (("xmin", "ymin", "xmax", "ymax"), False),
    (("minx", "miny", "maxx", "maxy"), False),
    (("xtl", "ytl", "xbr", "ybr"), False),
    (("x", "y", "width", "height"), True),
    (("x", "y", "w", "h"), True),
)
_PREFIXED_LAYOUTS = ((("x1", "y1", "x2", "y2"), False), (("x0", "y0", "x1", "y1"), False))


@dataclass
class Columns:
    """Places in a row. `coordinates` has x and y by turns, and `roles` the identity, scale and image's sides."""

    coordinates: list[int]
    width: int
    image: int | None = None
    names: tuple[str, ...] = ()
    roles: dict[str, int] = field(default_factory=dict)
    box: list[int] = field(default_factory=list)
    box_has_size: bool = False  # Its last two numbers are a width and a height, and not a corner.

    def used(self) -> set[int | None]:
        return {*self.coordinates, self.image, *self.roles.values(), *self.box}


def axis_columns(headings: Sequence[str], skipped: Collection[int] = ()) -> dict[str, dict[str, list[int]]]:
    """For each point's name, the columns headed with its x and its y. Bare x and y are numbered from 1."""
    points: dict[str, dict[str, list[int]]] = {}
    joined: dict[str, dict[str, list[int]]] = {}
    bare = {"x": 0, "y": 0}
    for at, written in enumerate(headings):
        heading = _UNIT.sub("", plain_text(written))
        if at in skipped or not ("x" in heading.lower() or "y" in heading.lower()):
            continue
        if found := _AXIS_LAST.fullmatch(heading) or _AXIS_FIRST.fullmatch(heading):
            name, axis = found["name"] or found["number"] or "", found["axis"].lower()
            bare[axis] += not name
            points.setdefault(name or str(bare[axis]), {}).setdefault(axis, []).append(at)
        elif found := _AXIS_WITHIN.fullmatch(heading):
            joined.setdefault(found["name"] + found["number"], {}).setdefault(
                found["axis"].lower(), []
            ).append(at)
        else:
            for found in filter(None, (pattern.fullmatch(heading) for pattern in _AXIS_JOINED)):
                joined.setdefault(found["name"], {}).setdefault(found["axis"].lower(), []).append(at)
    points |= {name: axes for name, axes in joined.items() if len(axes) == 2 and name not in points}
    return dict(sorted(points.items(), key=lambda item: min(map(min, item[1].values()))))


def are_headings(cells: Sequence[str]) -> bool:
    """Whether a row heads at least one pair of x and y."""
    return not any(map(looks_numeric, cells)) and any(len(axes) == 2 for axes in axis_columns(cells).values())


def headed_columns(
    file: LandmarkFile, line: int, headings: Sequence[str], sample: Sequence[Sequence[str]]
) -> Columns:
    """`sample` has the first rows, which show where the images' names are."""
    width = max(at for at, heading in enumerate(headings) if heading) + 1
    columns = Columns([], width)
    columns.box, columns.box_has_size = _box_columns(headings)
    points = axis_columns(headings, columns.box)
    for axes in points.values():
        for places in axes.values():
            if len(places) > 1:
                raise file.error(line, f"two columns are headed {quoted(headings[places[1]])}")
            if len(axes) < 2:
                raise file.error(line, f"the column {quoted(headings[places[0]])} has no partner")
    if not points:
        raise file.unusable("its columns are those of boxes, and not of points", line)
    order, columns.names = _ordered(list(points))
    columns.coordinates = [points[name][axis][0] for name in order for axis in "xy"]
    taken = columns.used()
    others = {at: heading for at, heading in enumerate(headings[:width]) if at not in taken}
    columns.image = image_column(others, sample)
    for role, pattern in _ROLES.items():
        named = (at for at, heading in others.items() if pattern.fullmatch(heading) and at != columns.image)
        if (at := next(named, None)) is not None:
            columns.roles[role] = at
    sides = {heading.lower(): at for at, heading in others.items()}
    # A bare width may as well be that of the face, so it is believed only right after the image's name.
    if columns.image is not None and sides.get("width") == columns.image + 1 and "height" in sides:
        columns.roles |= {"image width": sides["width"], "image height": sides["height"]}
    if columns.image is None and not file.own_image and others:
        columns.image = next((at for at, heading in others.items() if heading), next(iter(others)))
    return columns


def image_column(headings: dict[int, str], sample: Sequence[Sequence[str]]) -> int | None:
    """The column that holds images' names, or else the one whose heading says so."""
    headed = [at for at, heading in headings.items() if _IMAGE.fullmatch(heading)]
    pictured = [at for at in headings if any(at < len(row) and is_image_name(row[at]) for row in sample)]
    return next(iter([at for at in headed if at in pictured] + pictured + headed), None)


def _box_columns(headings: Sequence[str]) -> tuple[list[int], bool]:
    by_prefix: dict[str, dict[str, int]] = {}
    for at, heading in enumerate(headings):
        word = re.sub(r"[ _.-]", "", heading.lower())
        prefix = word[: found.end()] if (found := _BOX_PREFIX.match(word)) else ""
        by_prefix.setdefault(prefix, {}).setdefault(word[len(prefix) :], at)
    for prefix, places in by_prefix.items():
        layouts = _BOX_LAYOUTS + (_PREFIXED_LAYOUTS if prefix and not {"x3", "x4"} & places.keys() else ())
        if "x2" not in places:  # CelebA's list of boxes has x_1, y_1, width and height.
            layouts += ((("x1", "y1", "width", "height"), True),)
        for names, has_size in layouts:
            if all(name in places for name in names):
                return [places[name] for name in names], has_size
    return [], False


def _ordered(labels: list[str]) -> tuple[list[str], tuple[str, ...]]:
    """The labels in the points' order, and their names, unless they only count."""
    if {label.lower() for label in labels} == set(CELEBA_NAMES) and len(labels) == 5:
        return sorted(labels, key=lambda label: CELEBA_NAMES.index(label.lower())), ()
    numbers = {label: int(found[2]) for label in labels if (found := _NUMBERED.fullmatch(label))}
    if len(numbers) < len(labels):
        return labels, distinct(labels)
    order = sorted(labels, key=numbers.__getitem__)
    # BayesLens's own "point 2" stays that point when the scheme is put in another order.
    if labels[0].startswith("point "):
        return order, () if tuple(labels) == numbered_names(len(labels)) else tuple(order)
    return order, () if numbers[order[-1]] - numbers[order[0]] == len(order) - 1 else tuple(order)
