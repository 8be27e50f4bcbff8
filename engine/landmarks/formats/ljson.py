"""menpo and landmarker.io JSON, versions 2 and 3. Points are [y, x]."""

import json
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bayeslens.engine.landmarks.details_json import details_as_json, read_details
from bayeslens.engine.landmarks.documents import Node
from bayeslens.engine.landmarks.formats.entry import Entry
from bayeslens.engine.landmarks.formats.format import DETAILS, Format
from bayeslens.engine.landmarks.formats.landmark_file import LandmarkFile
from bayeslens.engine.landmarks.formats.remarks import facts_of, with_facts
from bayeslens.engine.landmarks.scheme import distinct, links_of

_OWN_KEY = "BayesLens"  # menpo skips keys that it does not know.


def recognises(file: LandmarkFile) -> bool:
    return file.path.suffix.lower() == ".ljson" or (
        file.json_has("groups", "landmarks") and file.json_has("version")
    )


def read(file: LandmarkFile) -> list[Entry]:
    root = file.json()
    version = file.integer(root.get("version").value, "", "the version", 2, 3)
    groups = [root] if version == 2 else [root.get("groups").get(key) for key in root.get("groups").of(dict)]
    return [_read_group(file, group) for group in groups]


def _read_group(file: LandmarkFile, group: Node) -> Entry:
    listed = group.get("landmarks").get("points")
    count = file.point_count(len(listed.of(list)), listed.place)
    entry = Entry(np.array([point.pair()[::-1] for point in listed.items()]), place=listed.place)
    entry.lines = file.links(group.get("landmarks").get("connectivity", []), count)
    labels = {
        label.get("mask").indices(count): label.get("label").of(str)
        for label in group.get("labels", []).items()
    }
    if all((at,) in labels for at in range(count)):
        entry.names = distinct(labels[at,] for at in range(count))
    own = group.get(_OWN_KEY, {})
    entry.details = read_details(own)
    return with_facts(file, entry, own)


def _group(entry: Entry) -> dict[str, object]:
    points = [[None, None] if math.isnan(x) else [y, x] for x, y in entry.points.tolist()]
    own = facts_of(entry, names=False) | details_as_json(entry.details)
    return {
        "labels": [{"label": name, "mask": [at]} for at, name in enumerate(entry.names)],
        "landmarks": {"connectivity": links_of(entry.lines), "points": points},
        **({_OWN_KEY: own} if own else {}),
    }


def write(entries: Sequence[Entry]) -> str:
    groups = {f"face {at}" if at > 1 else "LJSON": _group(entry) for at, entry in enumerate(entries, 1)}
    return json.dumps({"groups": groups, "version": 3}) + "\n"


def write_version_2(entries: Sequence[Entry]) -> str:
    (entry,) = entries
    return json.dumps({**_group(entry), "version": 2}) + "\n"


FORMAT = Format(
    "LJSON 3",
    ".ljson",
    "image",
    read,
    write,
    recognises,
    holds_details=DETAILS,
    exif="ignored",
    marks_missing=True,
)
VERSION_2 = replace(FORMAT, title="LJSON 2", one_file_per="face", writer=write_version_2)
