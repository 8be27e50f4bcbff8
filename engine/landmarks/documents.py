"""Reading landmark text and JSON so that every fault is reported with its file, place and cause."""

import io
import json
import math
import re
import reprlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.files import explaining_os_errors
from bayeslens.engine.landmarks.annotation import MAX_COORDINATE, MAX_POINTS

SMALL_FILE = 16 << 20
LARGE_FILE = 512 << 20

Place = int | str  # A line number, or words.

PLAIN_NUMBER = r"-?[0-9]{1,7}(?:\.[0-9]*)?"  # Nearly all are, and need no further check.
_PLAIN_PAIR = re.compile(rf"{PLAIN_NUMBER}\s+{PLAIN_NUMBER}")
_KINDS = {dict: "an object", list: "a list", str: "text", int: "a whole number"}
MISSING_WORDS = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—"}
_REQUIRED: Any = object()


class NotLandmarks(BayesLensError):
    """The file is of some other kind, as stray files in a folder are."""


class UnusableAnnotations(NotLandmarks):
    """The file holds annotations, but no landmarks that can be read. In a folder it is named in a note."""


class NewerVersion(BayesLensError):
    """A later release wrote the file."""


class Document:
    """The content of one file, with checked conversions."""

    def __init__(self, path: Path, limit: int = SMALL_FILE) -> None:
        self.path = path
        with explaining_os_errors("read", path):
            size = path.stat().st_size
            if not path.is_file():
                raise BayesLensError(f"{path} is not a file.")
            if size > limit:
                raise BayesLensError(f"{path} is larger than the limit of {limit >> 20} MB for such a file.")
            self.content = path.read_bytes()
        self._json: Node | None = None
        self._text: str | None = None

    def error(self, place: Place, cause: str, kind: type[BayesLensError] = BayesLensError) -> BayesLensError:
        where = f", line {place}" if isinstance(place, int) else f", {place}" if place else ""
        return kind(f"{self.path}{where}: {cause}.")

    def text(self) -> str:
        if self._text is None:
            self._text = self._decoded()
        return self._text

    def _decoded(self) -> str:
        try:
            text = self.content.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            line = self.content.count(b"\n", 0, error.start) + 1
            raise self.error(line, "the text is not UTF-8; save the file as UTF-8") from error
        if "\0" in text:
            raise self.error("", "the file is not UTF-8 text; save it as UTF-8")
        return text

    def lines(self, comment: str | None = None) -> Iterator[tuple[int, str]]:
        """Numbered lines, stripped, without blank ones and those that start with `comment`."""
        for number, raw in enumerate(io.StringIO(self.text(), newline=None), 1):
            line = raw.strip()
            if line and not (comment and line.startswith(comment)):
                yield number, line

    def json(self) -> "Node":
        if self._json is None:
            try:
                self._json = Node(self, json.loads(self.content), "")
            except json.JSONDecodeError as error:
                place = f"line {error.lineno}, column {error.colno}"
                raise self.error(
                    place, f"not valid JSON ({error.msg.removesuffix(' at').lower()})"
                ) from error
            except UnicodeDecodeError as error:
                raise self.error("", "the text is not UTF-8; save the file as UTF-8") from error
            except (ValueError, RecursionError) as error:
                raise self.error("", "the JSON is nested too deeply or holds an endless number") from error
        return self._json

    def number(self, word: object, place: Place) -> float:
        """A coordinate from text or JSON. NaN passes, as a missing value."""
        try:
            if isinstance(word, bool) or not isinstance(word, str | int | float) or "_" in str(word):
                raise ValueError
            value = float(word.replace("−", "-") if isinstance(word, str) else word)
        except (ValueError, OverflowError):
            raise self.error(place, f"{quoted(word)} is not a number") from None
        if abs(value) > MAX_COORDINATE:
            raise self.error(place, f"{quoted(word)} is beyond the limit of {MAX_COORDINATE:,.0f} pixels")
        return value

    def numbers(self, words: Sequence[object], place: Place) -> np.ndarray:
        """Many JSON values, or words of a line, at once."""
        kinds = set(map(type, words))
        if kinds <= {int, float} or (kinds == {str} and "_" not in "".join(map(str, words))):
            with suppress(OverflowError, ValueError):
                values = np.array(words, float)
                if not (np.abs(values) > MAX_COORDINATE).any():
                    return values
        return np.array([self.number(word, place) for word in words])

    def integer(self, word: object, place: Place, what: str, low: int, high: int) -> int:
        try:
            value = self.number(word, place)
        except BayesLensError:
            value = math.nan
        if not (value.is_integer() and low <= value <= high):
            raise self.error(
                place, f"{what} must be a whole number from {low} to {high:,}, not {quoted(word)}"
            )
        return int(value)

    def point_count(self, word: object, place: Place) -> int:
        return self.integer(word, place, "the number of points", 1, MAX_POINTS)

    def pair(self, line: str, place: Place) -> tuple[float, float]:
        """x and y, apart by blanks. A comma within a number is a decimal mark, as some locales write it."""
        words = line.split()
        if _PLAIN_PAIR.fullmatch(line):
            return float(words[0]), float(words[1])
        if len(words) != 2:
            raise self.error(place, f"expected x and y, found {quoted(line)}")
        if all(word.lower() in MISSING_WORDS for word in words):
            return math.nan, math.nan
        x, y = (self.number(word.rstrip(",").replace(",", "."), place) for word in words)
        return x, y


class Node:
    """A value in a JSON document that knows its place there."""

    def __init__(self, document: Document, value: Any, place: str) -> None:
        self.document, self.value, self.place = document, value, place

    def error(self, cause: str) -> BayesLensError:
        return self.document.error(self.place, cause)

    def of(self, kind: type) -> Any:
        if not isinstance(self.value, kind) or isinstance(self.value, bool):
            raise self.error(f"expected {_KINDS[kind]}, found {quoted(self.value)}")
        return self.value

    def get(self, key: str, default: Any = _REQUIRED) -> "Node":
        value = self.of(dict).get(key)
        if value is None and default is _REQUIRED:
            raise self.error(f'"{key}" is absent')
        place = f"{self.place}.{key}" if self.place else key
        return Node(self.document, default if value is None else value, place)

    def items(self) -> list["Node"]:
        return [Node(self.document, item, f"{self.place}[{at}]") for at, item in enumerate(self.of(list))]

    def key(self) -> str:
        """An id, which tools write as 7, 7.0 or "7"."""
        return str(
            int(self.value) if isinstance(self.value, float) and self.value.is_integer() else self.value
        )

    def number(self) -> float:
        return math.nan if self.value is None else self.document.number(self.value, self.place)

    def pair(self) -> tuple[float, float]:
        if self.value is None:
            return math.nan, math.nan
        if len(self.of(list)) != 2:
            raise self.error(f"expected two coordinates, found {len(self.value)}")
        first, second = self.items()
        return first.number(), second.number()

    def indices(self, count: int, first: int = 0) -> tuple[int, ...]:
        """A list of point numbers that count from `first`, as indices."""
        return tuple(
            self.document.integer(item, self.place, "a point's number", first, count - 1 + first) - first
            for item in self.of(list)
        )

    def require_version(self, kind: str, newest: int) -> None:
        """Check the head of one of the program's own files."""
        if self.get("format", "").value != kind:
            raise self.error(f'"format" is not "{kind}"')
        version = self.document.integer(self.get("version").value, "", "the version", 1, 1_000_000)
        if version > newest:
            cause = f"a newer BayesLens wrote this file (version {version}); update to read it"
            raise self.document.error("", cause, NewerVersion)


def quoted(value: object) -> str:
    """A short, one-line form of something found in a file."""
    return reprlib.repr(value)


@lru_cache(maxsize=2 * MAX_POINTS)
def json_name(name: str) -> str:
    return json_text(name)


def json_text(value: object) -> str:
    """JSON on one line, with letters as they are unless the text cannot be UTF-8."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False)
    return text if text.isprintable() else json.dumps(value, allow_nan=False)
