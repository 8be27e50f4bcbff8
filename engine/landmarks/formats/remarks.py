"""The remark by which BayesLens reads its own exports right, in formats that have no place for such facts.

It is the word "BayesLens" and a JSON object on one line, put where the format's other readers skip it.
"""

import json
import re
from dataclasses import replace

from bayeslens.engine.landmarks.documents import Node
from bayeslens.engine.landmarks.formats.entry import Entry
from bayeslens.engine.landmarks.formats.evidence import may_mislead
from bayeslens.engine.landmarks.formats.landmark_file import LandmarkFile
from bayeslens.engine.landmarks.scheme import distinct

_REMARK = re.compile(r"BayesLens\s+(\{[^\r\n]*\})")


def facts_of(entry: Entry, *, names: bool = True) -> dict[str, object]:
    """What a reader could not tell from the numbers; nothing for an ordinary face on an ordinary image."""
    facts: dict[str, object] = {}
    if names and entry.unusual_order:
        facts["points"] = entry.names
    if entry.orientation or may_mislead(entry.points):
        facts["orientation"] = entry.orientation or 1
    if (entry.orientation or 1) > 1:
        facts["size"] = entry.size
    return facts


def remark_text(facts: dict[str, object], lead: str = "") -> str:
    """The remark after `lead`, or nothing."""
    return f"{lead}BayesLens {json.dumps(facts)}" if facts else ""


def find_remark(file: LandmarkFile, text: str) -> Node:
    """The facts in the text's remark, or an empty object."""
    found = _REMARK.search(text)
    try:
        return Node(file, json.loads(found[1]) if found else {}, "the remark")
    except (ValueError, RecursionError) as error:
        raise file.error("", "the remark that starts with BayesLens is damaged; mend or delete it") from error


def listed_names(facts: Node) -> tuple[str, ...]:
    return distinct(name.of(str) for name in facts.get("points", []).items())


def with_facts(file: LandmarkFile, entry: Entry, facts: Node) -> Entry:
    """The entry as the facts describe it."""
    if not facts.of(dict):
        return entry
    names = listed_names(facts)
    if names and len(names) != len(entry.points):
        file.note("the names in its remark were not used, since it has another number of points")
    elif names:
        entry = replace(entry, names=names, first_number=None)
    orientation = file.integer(facts.get("orientation", 1).value, facts.place, "the orientation", 1, 8)
    size = file.stated_size(*facts.get("size").pair(), facts.place) if orientation > 1 else entry.size
    return replace(entry, orientation=orientation, size=size, literal=True)
