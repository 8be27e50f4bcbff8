"""Where each face goes in a picture in which all are aligned alike. Positions are complex, in pixels."""

from dataclasses import dataclass

import numpy as np

from bayeslens.engine.errors import BayesLensError, require_integer
from bayeslens.engine.landmarks.analysis.eye_places import DEFAULT_SIZE, Size, eye_places
from bayeslens.engine.landmarks.analysis.marked import MarkedFaces
from bayeslens.engine.landmarks.analysis.procrustes import Shapes, best_fits
from bayeslens.engine.landmarks.geometry import as_complex, as_pairs, usable_eyes
from bayeslens.engine.landmarks.missing import estimated_eye_centres
from bayeslens.engine.options import Option

MIN_SIDE, MAX_SIDE = 8, 8192

_LONGEST_NATURAL_SIDE = 2048  # Of a picture whose size nobody chose.
_BORDER = (
    0.08  # Of the picture's side, at each edge of a frame round all points: room for hair and for most faces.
)

BY = Option(
    "by",
    "Align by",
    "eyes",
    "What comes to the same place in every face: the eyes, or all points as nearly as they can (Procrustes).",
    choices=("eyes", "procrustes"),
    choice_labels={
        "eyes": ("The eyes", "Every face's eyes come to the same two places."),
        "procrustes": ("All points (Procrustes)", "Each face lies as near to the mean shape as it can."),
    },
)
FRAME = Option(
    "frame",
    "Frame",
    "face",
    "What the picture shows: the face, with the eyes where the Restore tab puts them, or all the points.",
    choices=("face", "points"),
    choice_labels={
        "face": ("The face", "The eyes lie where the Restore tab puts them."),
        "points": ("All points", "Every point of the mean shape is in the picture, with a border."),
    },
)
MARGIN = Option("margin", "Margin", 0, "Show this many per cent more round the face.", (-50, 400), unit="%")
FRAMING_OPTIONS = (BY, FRAME, MARGIN)


@dataclass(frozen=True)
class Framing:
    """The values of `FRAMING_OPTIONS`, and the height and width. With no size the faces keep their resolution."""

    size: Size | None = DEFAULT_SIZE
    by: str = "eyes"
    frame: str = "face"
    margin: int = 0

    def __post_init__(self) -> None:
        for option in FRAMING_OPTIONS:
            option.check(getattr(self, option.name), {})
        for name, side in zip(("The height", "The width"), self.size or (), strict=False):
            require_integer(name, side, MIN_SIDE, MAX_SIDE)


@dataclass(frozen=True)
class Placement:
    """A picture's position z shows the photo's position `z * factor + offset`."""

    factor: complex
    offset: complex

    def to_photo(self, positions: np.ndarray) -> np.ndarray:
        return positions * self.factor + self.offset

    def to_picture(self, positions: np.ndarray) -> np.ndarray:
        return (positions - self.offset) / self.factor


@dataclass(frozen=True, eq=False)
class Framed:
    """The faces that could be aligned, each with its placement in a picture of this height and width."""

    marked: MarkedFaces
    size: Size
    placements: list[Placement]


def frame_faces(marked: MarkedFaces, framing: Framing) -> Framed:
    """Faces of a scheme without eyes are aligned by Procrustes, and framed round all their points."""
    marked = marked.require(1, "Aligning")
    if marked.scheme.eyes is None:
        framing = Framing(framing.size, "procrustes", "points", framing.margin)
    if (framing.by, framing.frame) != ("eyes", "face"):
        return frame_shapes(Shapes.of(marked, estimate_missing=True), framing)
    eyes = estimated_eye_centres(as_pairs(marked.positions), marked.scheme)
    usable = usable_eyes(eyes)
    guessed = usable & ~usable_eyes(marked.scheme.eye_centres(as_pairs(marked.positions)))
    marked = marked.noting(*marked.about(guessed, "The eyes were estimated from the other points in {}"))
    marked = marked.without(~usable, "without two eyes to align by").require(1, "Aligning")
    anchors = as_complex(eyes[usable])
    size = framing.size or _natural_size(DEFAULT_SIZE, anchors, as_complex(eye_places()), framing.margin)
    return _framed(marked, size, anchors, _with_margin(as_complex(eye_places(size)), size, framing.margin))


def frame_shapes(shapes: Shapes, framing: Framing) -> Framed:
    """`frame_faces` for whole shapes, none of which is left out."""
    marked = shapes.marked.require(1, "Aligning")
    mean, eyes = shapes.mean, shapes.eyes_of(shapes.mean)
    if eyes is None and marked.scheme.eyes and (framing.by == "eyes" or framing.frame == "face"):
        raise BayesLensError("Most faces have no eyes marked; align by Procrustes, and frame all points.")

    def target(size: Size) -> np.ndarray:
        if eyes is None or framing.frame == "points":
            return _filling(mean, size)
        left, right = as_complex(eye_places(size))
        return left + (mean - eyes[0]) * (right - left) / (eyes[1] - eyes[0])

    form = DEFAULT_SIZE if eyes is not None and framing.frame == "face" else _form_of(mean)
    size = framing.size or _natural_size(form, shapes.positions, target(form), framing.margin)
    anchors, places = shapes.positions, _with_margin(target(size), size, framing.margin)
    if eyes is not None and framing.by == "eyes":
        own, wanted = (
            marked.scheme.eye_centres(as_pairs(shapes.in_scheme(one))) for one in (anchors, places)
        )
        blind = ~usable_eyes(own)
        marked = marked.noting(*marked.about(blind, "The eyes lie on one spot, so Procrustes aligned {}"))
        # The eyes are two more points, and each face goes by those alone or by all the others.
        anchors = np.c_[
            np.where(blind[:, None], anchors, np.nan), np.where(blind[:, None], np.nan, as_complex(own))
        ]
        places = np.r_[places, as_complex(wanted)]
    return _framed(marked, size, anchors, places)


def _framed(marked: MarkedFaces, size: Size, anchors: np.ndarray, places: np.ndarray) -> Framed:
    factors, offsets = (part[:, 0].tolist() for part in best_fits(anchors, places))
    placements = [
        Placement(1 / factor, -offset / factor) for factor, offset in zip(factors, offsets, strict=True)
    ]
    return Framed(marked, size, placements)


def _middle(size: Size) -> complex:
    return complex(size[1] - 1, size[0] - 1) / 2


def _with_margin(places: np.ndarray, size: Size, margin: int) -> np.ndarray:
    return _middle(size) + (places - _middle(size)) / (1 + margin / 100) if margin else places


def _filling(shape: np.ndarray, size: Size) -> np.ndarray:
    """The shape in the middle of the picture, as large as its border allows."""
    pairs = as_pairs(shape)
    low, high = pairs.min(axis=0), pairs.max(axis=0)
    zoom = (1 - 2 * _BORDER) / ((high - low) / size[::-1]).max()
    return _middle(size) + (shape - complex(*(low + high)) / 2) * zoom


def _form_of(shape: np.ndarray) -> Size:
    """A height and width in the proportions of the shape, though never thinner than one to four."""
    extent = np.ptp(as_pairs(shape), axis=0)
    width, height = np.rint(1000 * np.maximum(extent / extent.max(), 0.25)).astype(int).tolist()
    return height, width


def _natural_size(form: Size, anchors: np.ndarray, places: np.ndarray, margin: int) -> Size:
    """`form`, scaled so that the median face is neither shrunk nor enlarged."""
    zoom = (1 + margin / 100) / float(np.median(np.abs(best_fits(anchors, places)[0])))
    zoom = min(max(zoom, max(DEFAULT_SIZE) / max(form)), _LONGEST_NATURAL_SIDE / max(form))
    return round(form[0] * zoom), round(form[1] * zoom)
