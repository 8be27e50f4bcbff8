"""CelebA's list: a count, headings, then a row for each face, parted by blanks."""

import re
from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import quote

from bayeslens.engine.landmarks.formats.entry import Entry, decimal
from bayeslens.engine.landmarks.formats.tables import csv_table
from bayeslens.engine.landmarks.formats.tables.headings import CELEBA_NAMES


def write(entries: Sequence[Entry]) -> str:
    names: Sequence[str] = entries[0].names
    if entries[0].unusual_order:  # A heading cannot hold a blank, nor anything that parts another table.
        names = [re.sub(r'[\s%,;|"#]', lambda found: quote(found[0]), name) for name in names]
    else:
        names = CELEBA_NAMES if len(names) == 5 else [str(at + 1) for at in range(len(names))]
    header = " ".join(f"{name}_{axis}" for name in names for axis in "xy")
    rows = [" ".join([entry.image, *map(decimal, entry.points.ravel().tolist())]) for entry in entries]
    return "\n".join([str(len(entries)), header, *rows, ""])


FORMAT = replace(
    csv_table.FORMAT, title="CelebA list", suffix=".txt", writer=write, holds_missing=False, holds_details=()
)
