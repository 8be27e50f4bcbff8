"""The third number of a keypoint in COCO and YOLO: 0 for missing, 1 for hidden and 2 for visible."""

from collections.abc import Sequence

import numpy as np

from bayeslens.engine.landmarks.annotation import PointState
from bayeslens.engine.landmarks.formats.entry import Entry
from bayeslens.engine.landmarks.formats.landmark_file import LandmarkFile

_STATE_OF_FLAG = np.array([PointState.MISSING, PointState.HIDDEN, PointState.PLACED], np.uint8)


def apply_flags(file: LandmarkFile, entries: Sequence[Entry], flags: Sequence[np.ndarray]) -> None:
    """Give each entry the states that its K flags stand for, judged by the whole file."""
    if not entries:
        return
    values = set(np.unique(np.concatenate(flags)).tolist())
    plain = values <= {0, 1, 2}
    if not plain:
        file.note("its flags are not all 0, 1 or 2, so they were taken for scores: a point above 0 is placed")
    elif max(values) == 1 and not entries[0].literal:
        file.note("no point has the flag 2, so 1 was taken for visible, as mmpose writes it")
        plain = False
    for entry, own in zip(entries, flags, strict=True):
        entry.states = _STATE_OF_FLAG[own.astype(int) if plain else 2 * (own > 0)]
        absent = entry.states == PointState.MISSING.value
        if absent.any():
            if (entry.points[absent] > 0).any():
                file.note("points with the flag 0 are missing, though they have a position", entry.image)
            entry.points[absent] = np.nan


def flags_of(entry: Entry) -> list[int]:
    return (2 * entry.located - entry.hidden).tolist()
