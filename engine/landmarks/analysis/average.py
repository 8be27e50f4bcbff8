"""The average of many faces, each warped to their mean shape so that the features coincide."""

from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.images import join_alpha, split_alpha, to_grey
from bayeslens.engine.jobs import parallel_map, publish, report, silent, use_threads
from bayeslens.engine.landmarks.analysis.framing import Framing, Placement, frame_shapes
from bayeslens.engine.landmarks.analysis.marked import MarkedFaces
from bayeslens.engine.landmarks.analysis.portraits import Layer, Photo, Portrait, write_picture
from bayeslens.engine.landmarks.analysis.procrustes import Shapes
from bayeslens.engine.landmarks.analysis.warping import Mesh, Target, Window, threads_for
from bayeslens.engine.landmarks.annotation import Annotation
from bayeslens.engine.landmarks.formats.export import write_landmarks
from bayeslens.engine.landmarks.geometry import as_pairs
from bayeslens.engine.landmarks.notes import FailureNote
from bayeslens.engine.options import Option
from bayeslens.engine.wording import counted

TEXTURE = Option(
    "texture",
    "Keep skin texture",
    False,
    "Give the average as much fine detail as a typical face has. Without it, skin is smoother than anyone's.",
)

_IMAGES_A_THREAD = (
    2  # Are warped before they are added up. More would keep the cores busier, and take memory.
)
_SHOWN_AT_MULTIPLES = (
    3  # The picture so far is published whenever the count of faces has grown so many times.
)

# Texture, after Tiddeman, Burt and Perrett (2001). These were set by eye on the London faces.
_BAND_EDGES = (0.7, 1.4, 2.8)  # The Gaussians' σ, in pixels, between which the bands of detail lie.
_STRENGTH_REACH = 4  # The strength of a band is its mean magnitude within so many of its own σ.
_MOST_GAIN = 6

_Sums = tuple[Layer, np.ndarray]  # Of the warped faces, and of the magnitudes of their bands.


@dataclass(frozen=True, eq=False)
class Average:
    """`picture` is H×W×C sRGB from 0 to 1, and `shape` the k complex positions of `shapes.points` in it."""

    picture: np.ndarray
    shape: np.ndarray
    shapes: Shapes
    count: int
    deep: bool
    notes: list[str]

    @property
    def face(self) -> Annotation:
        """Its points, in the scheme of the faces."""
        return Annotation(as_pairs(self.shapes.in_scheme(self.shape)))

    @property
    def portrait(self) -> Portrait:
        colour, alpha = split_alpha(self.picture)
        pixels = (
            self.picture if alpha is None else np.dstack([np.atleast_3d(colour) * alpha[..., None], alpha])
        )
        return Portrait(Photo(pixels, deep=self.deep), Placement(1, 0), self.shape)

    def write(self, path: Path) -> None:
        description = f"The average of {counted(self.count, 'face')}, by BayesLens"
        write_picture(path, self.picture, deep=self.deep, description=description)

    def write_points(self, path: Path, picture: Path) -> list[str]:
        """In the format that the suffix names, for the picture of that name. Returns notes on what was lost."""
        size = self.picture.shape[1], self.picture.shape[0]
        face = replace(self.face, image=picture.name, path=picture if picture.exists() else None, size=size)
        return write_landmarks(path, [face], scheme=self.shapes.marked.scheme, overwrite=True).notes


def pictured_shapes(marked: MarkedFaces, purpose: str) -> Shapes:
    """Those of the faces that have an image, with missing points estimated. `purpose` starts a refusal."""
    shapes = Shapes.of(marked.with_images().require(1, purpose), estimate_missing=True)
    shapes.marked.require(1, purpose)
    return shapes


def average_face(shapes: Shapes, framing: Framing, *, texture: bool = False) -> Average:
    """Images are read a few at a time, so memory does not grow with their number.

    One that cannot be read is named in a note and gives no colour. The picture so far is published now and then.
    """
    framed = frame_shapes(shapes, framing)
    aligned = np.array(
        [one.to_picture(own) for one, own in zip(framed.placements, shapes.positions, strict=True)]
    )
    mean = aligned.mean(axis=0)
    target = Target(Mesh(mean, framed.size), mean)

    def warp_image(rows: list[int]) -> _Sums | str:
        try:
            photo = Photo.read(shapes.marked.faces[rows[0]].path)
        except BayesLensError as error:
            return FailureNote(error)
        return reduce(_added, (warp_face(photo, row) for row in rows))

    def warp_face(photo: Photo, row: int) -> _Sums:
        sources = target.sources(aligned[row], framed.placements[row])
        window = Window(photo.pixels, target.reach(sources), abs(framed.placements[row].factor))
        layer = photo.layer(window, target.warp(sources))
        return layer, np.abs(_bands(layer.picture())) if texture else np.zeros(0)

    images, batch = shapes.marked.by_image(), _IMAGES_A_THREAD * threads_for(framed.size)
    total: _Sums | None = None
    count, next_shown, notes = 0, 1, list(framed.marked.notes)
    for start in range(0, len(images), batch):
        report(start / len(images), "Averaging faces")
        with silent(), use_threads(threads_for(framed.size)):
            results = parallel_map(warp_image, images[start : start + batch])
        for rows, result in zip(images[start : start + batch], results, strict=True):
            if isinstance(result, str):
                notes.append(result)
            else:
                # float32 would lose the last faces of a large folder in the rounding of the sum.
                result[0].colour = result[0].colour if total else result[0].colour.astype(np.float64)
                total, count = _added(total, result) if total else result, count + len(rows)
        del results
        if total and count >= next_shown:
            publish(total[0].picture())
            next_shown = _SHOWN_AT_MULTIPLES * count
    if total is None:
        raise BayesLensError(f"No image could be read. {notes[-1]}")
    picture = _with_texture(total[0].picture(), total[1] / count) if texture else total[0].picture()
    return Average(np.clip(picture, 0, 1), mean, shapes, count, total[0].deep, notes)


def _added(total: _Sums, more: _Sums) -> _Sums:
    return total[0].add(more[0]), total[1] + more[1]


def _bands(picture: np.ndarray) -> np.ndarray:
    """B×H×W: the fine detail of the brightness, finest first."""
    grey = to_grey(picture)
    return -np.diff([grey, *(gaussian_filter(grey, sigma, truncate=3) for sigma in _BAND_EDGES)], axis=0)


def _with_texture(picture: np.ndarray, typical: np.ndarray) -> np.ndarray:
    """The picture with each band of detail raised, place by place, to the B×H×W magnitudes of a typical face."""
    colour, alpha = split_alpha(picture)
    colour = np.atleast_3d(colour)
    for band, wanted, sigma in zip(_bands(picture), typical, _BAND_EDGES, strict=True):
        goal, present = (gaussian_filter(one, _STRENGTH_REACH * sigma) for one in (wanted, np.abs(band)))
        colour = colour + (band * (np.clip(goal / (present + 1e-6), 1, _MOST_GAIN) - 1))[..., None]
    return join_alpha(colour, alpha).astype(np.float32)
