"""Where faces may be: the finder's network, run over every level of a pyramid."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from bayeslens.engine.jobs import parallel_map
from bayeslens.engine.landmarks.finding.pyramid import Pyramid
from bayeslens.engine.landmarks.geometry import EyeFrame
from bayeslens.engine.networks import run_network

#: The network answers once for each square of `CELL` pixels, about faces with 9 to 18 between the eyes.
CELL, TYPICAL_SPAN = 8, 13
# In a larger photo the smallest faces are not looked for: they would cost most of the time.
_MOST_PIXELS = 3_200_000
_TILE, _MARGIN = 512, 48  # The margin is as far as the network sees.
_LEAST_SCORE = 0.25
_SAME_PLACE = 0.8  # Frames whose centres are closer than this, in eye distances, show one face.


class Proposal(NamedTuple):
    score: float
    frame: EyeFrame


def propose(pyramid: Pyramid) -> list[Proposal]:
    """One for each place, the likeliest first."""
    levels = {
        number: _framed(np.asarray(level))
        for number, level in enumerate(pyramid.levels)
        if math.prod(level.size) <= _MOST_PIXELS or level is pyramid.levels[-1]
    }
    tiles = [
        (number, top, left)
        for number, pixels in levels.items()
        for top in range(0, pixels.shape[0], _TILE)
        for left in range(0, pixels.shape[1], _TILE)
    ]

    def search(tile: tuple[int, int, int]) -> list[Proposal]:
        number, top, left = tile
        above, before = min(top, _MARGIN), min(left, _MARGIN)
        part = levels[number][top - above : top + _TILE + _MARGIN, left - before : left + _TILE + _MARGIN]
        cells = run_network("face-finder", part[None, None])[0, :, above // CELL :, before // CELL :]
        corner, step = complex(left, top) + (0.5 - CELL) * (1 + 1j), 2**number
        return [
            Proposal(score, EyeFrame((frame.centre + corner) * step - (0.5 + 0.5j), frame.span * step))
            for score, frame in read_cells(cells[:, : _TILE // CELL, : _TILE // CELL], _LEAST_SCORE)
        ]

    found = sorted((one for some in parallel_map(search, tiles) for one in some), key=lambda one: -one.score)
    return [found[index] for index in first_at_each_place([one.frame for one in found])]


def _framed(pixels: np.ndarray) -> np.ndarray:
    """In whole cells, with one of plain grey all round: a face may fill its picture."""
    margins = [(CELL, CELL + -side % CELL) for side in pixels.shape]
    return np.pad(pixels, margins, constant_values=pixels[::2, ::2].mean())


def read_cells(cells: np.ndarray, least_score: float) -> list[Proposal]:
    """From the network's 5×H×W output: a logit, then the step to the face's centre and its span."""
    scores = expit(cells[0])
    rows, columns = np.nonzero(scores > least_score)
    steps, spans = (cells[1::2, rows, columns] + 1j * cells[2::2, rows, columns]) * TYPICAL_SPAN
    centres = cell_centres(rows, columns) + steps
    return [
        Proposal(float(score), EyeFrame(complex(centre), complex(span)))
        for score, centre, span in zip(scores[rows, columns], centres, spans, strict=True)
        if abs(span) > TYPICAL_SPAN / 4
    ]


def cell_centres(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return CELL * (columns + 1j * rows) + (CELL - 1) / 2 * (1 + 1j)


def first_at_each_place(frames: list[EyeFrame]) -> list[int]:
    centres = np.array([frame.centre for frame in frames])
    sizes = np.array([abs(frame.span) for frame in frames])
    kept, free = [], np.ones(len(frames), bool)
    for index in range(len(frames)):
        if free[index]:
            kept.append(index)
            free &= np.abs(centres - centres[index]) > _SAME_PLACE * np.minimum(sizes, sizes[index])
    return kept
