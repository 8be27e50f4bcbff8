"""OpenFace's table for one image: x_0 … y_67 in pixels, among gaze, pose, action units and points in space."""

import re

from bayeslens.engine.landmarks.formats.entry import Entry
from bayeslens.engine.landmarks.formats.format import Format
from bayeslens.engine.landmarks.formats.landmark_file import LandmarkFile
from bayeslens.engine.landmarks.formats.tables import face_rows
from bayeslens.engine.landmarks.formats.tables.headings import Columns, image_column
from bayeslens.engine.landmarks.formats.tables.numbers import looks_numeric
from bayeslens.engine.landmarks.formats.tables.sections import Section, find_delimiter, read_sections

_POINT = re.compile(r"x_\d+")
_OWN_HEADINGS = {"X_0", "gaze_0_x", "pose_Tx", "p_scale", "AU01_r", "eye_lmk_x_0", "face", "face_id"}


def recognises(file: LandmarkFile) -> bool:
    if not any("confidence" in line for line in file.head):
        return False
    headings = layout[1] if (layout := find_delimiter(file)) else []
    return "confidence" in headings and not _OWN_HEADINGS.isdisjoint(headings) and _has_points(headings)


def _has_points(headings: list[str]) -> bool:
    return "x_0" in headings or "gaze_0_x" in headings


def read(file: LandmarkFile) -> list[Entry]:
    layout = find_delimiter(file)
    assert layout
    sections = read_sections(file, layout[0])[1]
    return [entry for section in sections for entry in _read_section(file, section, layout[0])]


def _read_section(file: LandmarkFile, section: Section, delimiter: str) -> list[Entry]:
    place = {heading: at for at, heading in enumerate(section.headings)}
    count = sum(bool(_POINT.fullmatch(heading)) for heading in place)
    wanted = [f"{axis}_{number}" for number in range(count) for axis in "xy"]
    if not wanted:
        raise file.unusable("it has no points in pixels; run OpenFace with -2Dfp", section.line)
    if absent := [heading for heading in (*wanted, "confidence") if heading not in place]:
        raise file.error(section.line, f"the column {absent[0]!r} is absent")
    columns = Columns([place[heading] for heading in wanted], max(place[name] for name in place if name) + 1)
    columns.image = image_column(dict(enumerate(section.headings[: columns.width])), section.sample())
    rows = list(face_rows.data_rows(file, section.rows, columns, delimiter))
    if columns.image is None and "frame" in place and len({cells[place["frame"]] for _, cells in rows}) > 1:
        raise file.unusable("its rows are the frames of a video, and name no image")
    face_rows.note_unused_columns(file, section.headings, columns.used())
    failed = {
        line
        for line, cells in rows
        if cells[place.get("success", place["confidence"])] in ("0", "0.0")
        or not looks_numeric(cells[place["x_0"]])
    }
    file.note_unused("rows in which OpenFace found no face", (f"line {line}" for line in sorted(failed)))
    rows = [row for row in rows if row[0] not in failed]
    return face_rows.row_entries(
        file, columns, rows, face_rows.number_reader(file, [(columns, rows)], delimiter)
    )


FORMAT = Format("OpenFace table", ".csv", "set", read, None, recognises, exif="obeyed")
