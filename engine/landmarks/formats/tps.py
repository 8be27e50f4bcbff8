"""TPS, from morphometrics. Its y points up, and NA or a negative coordinate means a missing point."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from bayeslens.engine.images import is_image_name
from bayeslens.engine.landmarks.annotation import MAX_POINTS, Details
from bayeslens.engine.landmarks.details_json import read_box
from bayeslens.engine.landmarks.documents import quoted
from bayeslens.engine.landmarks.formats.entry import Entry, Unit, pair_lines
from bayeslens.engine.landmarks.formats.format import DETAILS, Format
from bayeslens.engine.landmarks.formats.landmark_file import LandmarkFile
from bayeslens.engine.landmarks.formats.remarks import facts_of, find_remark, remark_text, with_facts

_USED_KEYS = ("IMAGE", "ID", "SCALE", "CURVES", "OUTLINES")


@dataclass
class _Specimen:
    line: int
    count: int
    points: list[tuple[float, float]] = field(default_factory=list)
    curves: list[list[tuple[float, float]]] = field(default_factory=list)
    settings: dict[str, str] = field(default_factory=dict)


def read(file: LandmarkFile) -> list[Entry]:
    specimens = _specimens(file)
    for specimen in specimens:
        if len(specimen.points) < specimen.count:
            raise file.error(
                specimen.line, f"LM states {specimen.count} points, but there are {len(specimen.points)}"
            )
    file.note_unused(
        "specimens without landmarks", (f"line {one.line}" for one in specimens if not one.count)
    )
    entries = [_entry(file, specimen) for specimen in specimens if specimen.count]
    # tpsDig numbers its specimens from 0 unless it is told otherwise, and so does an export.
    if all(
        entry.details.identity == str(at) and file.image_named(entry.image)
        for at, entry in enumerate(entries)
    ):
        entries = [replace(entry, details=replace(entry.details, identity="")) for entry in entries]
    return _with_negatives_settled(file, entries)


def _specimens(file: LandmarkFile) -> list[_Specimen]:
    specimens: list[_Specimen] = []
    for number, line in file.lines("#"):
        key, is_setting, value = (part.strip() for part in line.partition("="))
        key = key.upper()
        if key == "LM3":
            raise file.unusable("three-dimensional landmarks cannot be read", number)
        if is_setting and key == "LM":
            specimens.append(_Specimen(number, file.integer(value, number, "LM", 0, MAX_POINTS)))
            file.require_room(len(specimens), specimens[-1].count)
        elif not specimens:
            raise file.error(number, f'expected "LM=", found {quoted(line)}')
        elif is_setting and key == "POINTS":  # It starts a curve or an outline.
            specimens[-1].curves.append([])
        elif is_setting:
            specimens[-1].settings[key] = value
        elif specimens[-1].curves:
            specimens[-1].curves[-1].append(file.pair(line, number))
        elif len(specimens[-1].points) < specimens[-1].count:
            specimens[-1].points.append(file.pair(line, number))
        else:
            raise file.error(number, f"there are more points than the {specimens[-1].count} that LM states")
    return specimens


def _entry(file: LandmarkFile, specimen: _Specimen) -> Entry:
    settings = specimen.settings
    facts = find_remark(file, settings.get("COMMENT", ""))
    used = (*_USED_KEYS, "COMMENT") if facts.value else _USED_KEYS
    file.note_unused("settings", (key for key, value in settings.items() if value and key not in used))
    if "OUTLINES" in settings and specimen.curves:
        file.note("its outlines are kept as curves")
    identity = settings.get("ID", "")
    image = settings.get("IMAGE") or identity
    if image and "IMAGE" not in settings and not file.image_named(image) and file.own_image:
        image = ""  # A file of one specimen, named after its image.
    scale = file.number(settings.get("SCALE", "").replace(",", ".").replace("NA", "") or 0, specimen.line)
    curves = tuple(tuple(xy for xy in curve if not np.isnan(xy).any()) for curve in specimen.curves)
    identity = "" if is_image_name(identity) and identity == image else identity
    details = Details(identity, scale if scale > 0 else None, read_box(facts.get("box", [])), curves)
    entry = Entry(np.array(specimen.points), image, specimen.line, details=details, unit=Unit.UPWARDS)
    return with_facts(file, entry, facts)


def _with_negatives_settled(file: LandmarkFile, entries: list[Entry]) -> list[Entry]:
    for entry in entries:
        entry.points[(entry.points == -1).all(axis=1)] = np.nan
    points = np.concatenate([entry.points[entry.located] for entry in entries] or [np.empty((0, 2))])
    if not (points < 0).any():
        return entries
    negative_x, negative_y = (points < 0).mean(axis=0)
    if negative_y > 0.9 and negative_x < 0.1:
        file.note(
            "its y are negative, as webmorphR writes them, so they were counted down from the image's top"
        )
        return [replace(entry.moved(lambda xy: xy * (1, -1)), unit=Unit.PIXELS) for entry in entries]
    if min(negative_x, negative_y) > 0.2 and not (points[:, 0] == points[:, 1]).any():
        raise file.unusable("its points lie round 0, 0 as aligned shapes do, and not on their images")
    for entry in entries:
        if (negative := (entry.points < 0).any(axis=1)).any():
            file.note("points with a negative coordinate were taken for missing", entry.image)
            entry.points[negative] = np.nan
    return entries


def _upwards(entry: Entry) -> Entry:
    height = entry.size[1] if entry.size else 0
    return entry.moved(lambda points: points * (1, -1) + (0, height))


def objection(entry: Entry) -> str | None:
    outside = (_upwards(entry).points < 0).any()
    return "a point left of or below the image would count as missing" if outside else None


def write(entries: Sequence[Entry], missing: str = "NA NA") -> str:
    lines = []
    for number, entry in enumerate(map(_upwards, entries)):
        details = entry.details
        lines.append(f"LM={len(entry.points)}")
        lines += [missing if pair == "nan nan" else pair for pair in pair_lines(entry.points)]
        lines += [f"CURVES={len(details.curves)}"] * bool(details.curves)
        for curve in details.curves:
            lines += [f"POINTS={len(curve)}", *pair_lines(np.array(curve).reshape(-1, 2))]
        lines += [f"IMAGE={entry.image}", f"ID={details.identity or number}"]
        lines += [f"SCALE={details.scale!r}"] * bool(details.scale)
        if facts := facts_of(entry) | ({"box": details.box} if details.box else {}):
            lines.append(remark_text(facts, "COMMENT="))
    return "\n".join([*lines, ""])


def _advice(entries: Sequence[Entry], text: str) -> str | None:
    return None if all(entry.located.all() for entry in entries) else text


FORMAT = Format(
    "TPS",
    ".tps",
    "set",
    read,
    write,
    holds_details=DETAILS,
    size="needed",
    links_image=True,
    objection=objection,
    advice=partial(
        _advice, text="Missing points are NA, as geomorph reads them. tpsDig needs the format tpsdig."
    ),
)
FOR_TPSDIG = replace(
    FORMAT,
    title="TPS for tpsDig",
    writer=partial(write, missing="-1 -1"),
    advice=partial(_advice, text="Missing points are -1 -1. geomorph takes them for real unless negNA=TRUE."),
)
