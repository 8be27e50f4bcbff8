"""Aligned crops of marked faces, written with their points."""

import os
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path, PurePosixPath

import numpy as np

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.files import require_distinct_outputs
from bayeslens.engine.images import (
    BatchReport,
    ExportOptions,
    Image,
    Output,
    is_image_name,
    opacity,
    plan_outputs,
    quantise,
    run_batch,
)
from bayeslens.engine.jobs import Job, parallel_map, stage, use_threads
from bayeslens.engine.landmarks.analysis.eye_places import Size
from bayeslens.engine.landmarks.analysis.framing import Framed, Framing, Placement, frame_faces
from bayeslens.engine.landmarks.analysis.marked import CROPS_FILE, MarkedFaces, naming
from bayeslens.engine.landmarks.analysis.warping import cut_out, threads_for
from bayeslens.engine.landmarks.annotation import Annotation
from bayeslens.engine.landmarks.documents import json_text
from bayeslens.engine.landmarks.formats.locate import path_parts
from bayeslens.engine.landmarks.geometry import as_complex, as_pairs
from bayeslens.engine.landmarks.store.directory import RECORDS, Store, json_files
from bayeslens.engine.landmarks.store.folder import write_annotations
from bayeslens.engine.landmarks.view import read_view
from bayeslens.engine.wording import counted

_FORMAT, _VERSION = "bayeslens-crops", 1
_CUTTING_SHARE = 0.85  # Of the progress bar. The rest is for saving the points.
_NOTABLE_EDGE = 0.02  # The share of a crop that may lie beyond its photo without a note.


def crop(plane: Image, placement: Placement, size: Size) -> tuple[np.ndarray, np.ndarray]:
    """An H×W or H×W×C float32 crop in the plane's units, alpha last, and H×W booleans: true within the photo."""
    if plane.alpha is None:
        values, inside = cut_out(plane.pixels, placement, size)
        return values if plane.is_colour else values[..., 0], inside
    # The colour of a transparent pixel means nothing, and must not bleed into its neighbours.
    weight = opacity(plane.alpha)[..., None]
    weighted, inside = cut_out(np.atleast_3d(plane.values) * weight, placement, size)
    cover, alpha = cut_out(weight, placement, size)[0], cut_out(plane.alpha, placement, size)[0]
    colour = np.divide(weighted, cover, out=np.zeros_like(weighted), where=cover > 0)
    return np.dstack([np.clip(colour, plane.values.min(), plane.values.max()), alpha]), inside


def in_crop(face: Annotation, placement: Placement) -> Annotation:
    """The face with all that is known of it carried into its crop."""

    def moved(x: float, y: float) -> tuple[float, float]:
        position = complex(placement.to_picture(np.array(complex(x, y))))
        return position.real, position.imag

    details = face.details
    details = replace(
        details,
        scale=details.scale and details.scale * abs(placement.factor),
        box=None,  # A box that is turned is no box.
        curves=tuple(tuple(moved(*point) for point in curve) for curve in details.curves),
    )
    others = {name: (*moved(x, y), state) for name, (x, y, state) in face.other_points.items()}
    points = as_pairs(placement.to_picture(as_complex(face.points)))
    return Annotation(points, states=face.states, other_points=others, details=details)


@dataclass(frozen=True)
class Crops:
    """`problems` has a sentence for each crop that could not be written."""

    written: list[Path]
    summary: str
    problems: list[str]
    notes: list[str]


def export_crops(
    marked: MarkedFaces,
    folder: Path,
    framing: Framing,
    options: ExportOptions | None = None,
    *,
    overwrite: bool = False,
    advice: str = Output.advice,
) -> Crops:
    """Write a crop of each face below `folder`, mirroring the images' subfolders, and keep its points there.

    An image's further faces get ".face2" and so on after its name. One failure does not stop the rest.
    """
    framed = frame_faces(marked.with_images(), framing)
    faces = framed.marked.faces
    outputs = _outputs(framed.marked, folder, options, overwrite, advice)
    done: dict[int, Path] = {}
    stacks, beyond = set(), set()

    def export_image(rows: list[int]) -> BatchReport:
        view = cache(lambda: read_view(faces[rows[0]].path or ""))

        def export(row: int, output: Output) -> Path:
            plane = view().plane
            values, inside = crop(plane, framed.placements[row], framed.size)
            like = plane.with_pixels(values > 0.5 if plane.dtype == bool else quantise(values, plane.dtype))
            like = replace(like, metadata=replace(like.metadata, resolution=None))
            exact = like if output.options.depth == "auto" else like.with_pixels(values)
            done[row] = output.write(exact.values, like, "Aligned by BayesLens")
            stacks.update([row] if view().remark else [])
            beyond.update([row] if 1 - inside.mean() > _NOTABLE_EDGE else [])
            return done[row]

        return run_batch(rows, [outputs[row] for row in rows], export)

    try:
        with stage(0, _CUTTING_SHARE, "Aligning faces"), use_threads(threads_for(framed.size)):
            reports = parallel_map(export_image, framed.marked.by_image())
        with stage(_CUTTING_SHARE, 1):
            _save_points(framed, done, folder, framing)
    except BayesLensError:
        raise
    except BaseException:  # The crops that were written before a cancelling keep their points too.
        Job().run(lambda: _save_points(framed, done, folder, framing))
        raise
    problems = list(dict.fromkeys(problem for one in reports for problem in one.problems))
    share = f"{len(done):,} of " * (len(done) < len(faces))
    summary = f"Wrote {share}{counted(len(faces), 'crop')} with points to {folder}."
    labels = framed.marked.labels
    notes = [
        *framed.marked.notes,
        *naming([labels[row] for row in sorted(stacks)], "Only the middle plane of a stack was cut for {}"),
        *naming([labels[row] for row in sorted(beyond)], "The photo's edge is repeated to fill {}", "crop"),
    ]
    return Crops([done[row] for row in sorted(done)], summary, problems, notes)


def _outputs(
    marked: MarkedFaces, folder: Path, options: ExportOptions | None, overwrite: bool, advice: str
) -> list[Output]:
    if is_image_name(folder.name) and not folder.is_dir():
        raise BayesLensError(f"{folder} is the name of an image; the crops and their points need a folder.")
    if folder.is_file():
        raise BayesLensError(f"{folder} is a file; the crops and their points need a folder.")
    names = list(map(_crop_name, marked.faces, marked.numbers))
    outputs = plan_outputs(names, folder, options, overwrite=overwrite, advice=advice)
    photos = list(dict.fromkeys(face.path for face in marked.faces if face.path))
    homes = {os.path.realpath(parent) for parent in {photo.parent for photo in photos}}
    for parent in {output.path.parent for output in outputs}:
        if os.path.realpath(parent) in homes:
            raise BayesLensError(
                f"{parent} holds the photos themselves; choose another folder for the crops."
            )
        store = Store(parent)
        if json_files(store.home / RECORDS) and not store.find(CROPS_FILE):
            raise BayesLensError(f"{parent} holds other marked images; choose another folder for the crops.")
    require_distinct_outputs([output.path for output in outputs], photos)
    return outputs


def _crop_name(face: Annotation, number: int) -> str:
    """A landmark file may name its image by any path, and none may lead out of the folder."""
    assert face.path
    leads_in = not (os.path.isabs(face.image) or ".." in face.image or ":" in face.image)  # noqa: PTH117
    name = PurePosixPath(*path_parts(face.image)[:-1] * leads_in, face.path.name)
    return str(name if number == 1 else name.with_name(f"{name.stem}.face{number}{name.suffix}"))


def _save_points(framed: Framed, done: dict[int, Path], folder: Path, framing: Framing) -> None:
    record = {"format": _FORMAT, "version": _VERSION, **asdict(framing), "size": framed.size}
    by_folder: dict[Path, list[Annotation]] = {}
    for row, path in sorted(done.items()):
        face = in_crop(framed.marked.faces[row], framed.placements[row])
        by_folder.setdefault(path.parent, []).append(replace(face, image=path.relative_to(folder).as_posix()))
    for parent in by_folder:
        Store(parent).write(CROPS_FILE, json_text(record) + "\n")
    if by_folder:
        write_annotations(
            folder, framed.marked.scheme, [face for group in by_folder.values() for face in group]
        )
