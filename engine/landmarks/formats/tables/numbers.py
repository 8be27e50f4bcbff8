"""Numbers in a table, in whichever style the whole file agrees on."""

import math
import re
from collections.abc import Iterable

import numpy as np

from bayeslens.engine.landmarks.documents import MISSING_WORDS, PLAIN_NUMBER, quoted
from bayeslens.engine.landmarks.formats.landmark_file import LandmarkFile

_NUMERIC = re.compile(r"[-+−]?[.,]?\d[\d.,]*([eE][-+]?\d+)?")
_GROUPED = {mark: re.compile(rf"[-+−]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+([^{mark}\d]\d*)?") for mark in ".,"}
_PLAIN_ROW = re.compile(rf"(?:{PLAIN_NUMBER}\|)+")
_BLANKS = re.compile(r"(?<=\d)[ \u00a0\u202f'’](?=\d{3}(\D|$))")


def looks_numeric(cell: str) -> bool:
    return bool(_NUMERIC.fullmatch(cell))


def is_value(cell: str) -> bool:
    """Whether the cell is a number, or stands for a missing one."""
    return looks_numeric(cell) or cell.lower() in MISSING_WORDS or looks_numeric(_BLANKS.sub("", cell))


class NumberReader:
    """Settles once whether the point or the comma is the decimal mark, and refuses to guess."""

    def __init__(self, file: LandmarkFile, rows: Iterable[tuple[int, list[str]]], delimiter: str) -> None:
        self._file = file
        self._grouping = ","
        doubtful = None
        for number, cells in rows:
            for cell in filter(looks_numeric, (c for c in cells if "," in c or "." in c)):
                mark = "," if cell.rfind(",") > cell.rfind(".") else "."
                if cell.count(mark) > 1:
                    continue
                # 1,234 may be either; 123,456 as a whole number would lie outside any image.
                if re.fullmatch(r"[-+−]?[1-9]\d?[.,]\d{3}", cell) and (mark == "," or delimiter == ";"):
                    doubtful = doubtful or (number, cell)
                else:
                    self._grouping = "." if mark == "," else ","
                    return
        if doubtful:
            cause = (
                f"{quoted(doubtful[1])} may be a fraction or thousands; save it without thousands separators"
            )
            raise file.error(doubtful[0], f"{cause}, or with a fourth decimal")

    def points(self, cells: list[str], line: int) -> np.ndarray:
        """K×2 points from cells of x and y by turns."""
        if (
            self._grouping == ","
            and _PLAIN_ROW.fullmatch("|".join(cells) + "|")
            and "|" not in "".join(cells)
        ):
            return np.array(list(map(float, cells))).reshape(-1, 2)
        points = np.array([self.value(cell, line) for cell in cells]).reshape(-1, 2)
        missing = np.isnan(points)
        if missing.any() and (halves := np.flatnonzero(missing[:, 0] != missing[:, 1])).size:
            raise self._file.error(line, f"point {halves[0] + 1} has only one of x and y")
        return points

    def value(self, cell: str, line: int) -> float:
        """One number, or NaN for a cell that is empty or says so."""
        if cell.isascii() and cell.isdigit() and len(cell) < 8:
            return float(cell)
        if cell.lower() in MISSING_WORDS:
            return math.nan
        plain = _BLANKS.sub("", cell)
        if self._grouping in plain:
            if not _GROUPED[self._grouping].fullmatch(plain):
                cause = (
                    "has another decimal mark than the rest" if looks_numeric(plain) else "is not a number"
                )
                raise self._file.error(line, f"{quoted(cell)} {cause}")
            plain = plain.replace(self._grouping, "")
        return self._file.number(plain.replace(",", "."), line)
