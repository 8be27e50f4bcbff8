"""A scoreboard's file: a line of JSON for the setup, then one for each score, so that it grows as the work goes on."""

import json
import math
from pathlib import Path
from typing import Any

from bayeslens.engine.denoising.compare import stored
from bayeslens.engine.denoising.compare.scoreboard.board import Board, Score, Setup
from bayeslens.engine.errors import BayesLensError, require_number
from bayeslens.engine.files import explaining_os_errors, write_atomically

_FORMAT, _VERSION = "bayeslens-scoreboard", 1
_NUMBERS = ("sigma", "psnr", "ssim", "seconds", "fit_seconds")
_TEXTS = ("image", "method", "digest", "settings", "problem")
# The most scores that a board may hold, at about 500 bytes each.
_LIMIT_MEGABYTES = 1024


def write_board(path: Path, board: Board) -> None:
    setup, folder = board.setup, path.parent
    roots = _Roots(folder)
    head = {
        "format": _FORMAT,
        "version": _VERSION,
        "methods": setup.methods,
        "own": stored.own_to_json(setup.own, folder),
        "added_noise": setup.added,
        "levels": setup.levels,
        "options": dict(setup.options),
        "images": {name: roots.to_json(image) for name, image in setup.images.items()},
        "references": {name: roots.to_json(reference) for name, reference in setup.references.items()},
    }
    write_atomically(path, "".join([json.dumps(head) + "\n", *map(_line, board.in_order())]))


def append_score(path: Path, score: Score) -> None:
    """Add a score to the file that `write_board` wrote."""
    with explaining_os_errors("write", path), path.open("ab") as file:
        file.write(_line(score).encode())


def read_board(path: Path) -> Board:
    """A last line that a crash cut short is left out."""
    with stored.reading(path, "scoreboard", _LIMIT_MEGABYTES) as content:
        lines = content.decode("utf-8-sig").splitlines(keepends=True)
        (_, head), *rest = [each for each in enumerate(lines, 1) if each[1].strip()] or [(1, "null")]
        board = Board(_setup(json.loads(head), path.parent))
        for number, line in rest:
            try:
                score = _score(json.loads(line))
            except json.JSONDecodeError:
                if not line.endswith(("\n", "\r")):
                    break
                raise BayesLensError(f"line {number} is not valid JSON") from None
            if score.cell not in board.setup:
                raise BayesLensError(f"line {number} has an image, σ or method that the first line lacks")
            board.scores[score.cell] = score
        return board


class _Roots:
    """Works each folder's path out once, since a board may have many thousands of images."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._known: dict[Path, str] = {}

    def to_json(self, path: Path) -> str:
        if path.parent not in self._known:
            self._known[path.parent] = stored.path_to_json(path, self._folder).removesuffix(path.name)
        return self._known[path.parent] + path.name


def _line(score: Score) -> str:
    numbers = {
        name: value if value is None or math.isfinite(value) else str(value)
        for name, value in zip(_NUMBERS, score.numbers, strict=True)
    }
    texts = score.image, score.method, score.digest, score.settings, score.problem
    return json.dumps(dict(zip(_TEXTS, texts, strict=True)) | {"level": score.level} | numbers) + "\n"


def _score(line: object) -> Score:
    entry: dict[str, Any] = stored.checked(line, dict, "a score")
    image, method, digest, settings, problem = (
        stored.checked(entry.get(name, ""), str, name) for name in _TEXTS
    )
    sigma, psnr, ssim, seconds, fit = (
        None if entry.get(name) is None else float(entry[name]) for name in _NUMBERS
    )
    return Score(
        image, _level(entry["level"]), method, digest, sigma, psnr, ssim, seconds, fit, settings, problem
    )


def _level(value: Any) -> float | None:
    if value is not None:
        require_number("σ", value, 0)
    return None if value is None else float(value)


def _setup(line: object, folder: Path) -> Setup:
    head = stored.require_version(line, _FORMAT, _VERSION)
    images, references = (
        {
            name: stored.path_from_json(text, folder)
            for name, text in stored.checked(head[key], dict, key).items()
        }
        for key in ("images", "references")
    )
    return Setup(
        images,
        tuple(dict.fromkeys(map(_level, stored.checked(head["levels"], list, "levels")))),
        tuple(dict.fromkeys(stored.checked(head["methods"], list, "methods"))),
        stored.options_from_json(head["options"]),
        head["added_noise"],
        stored.own_from_json(head["own"], folder),
        references,
    )
