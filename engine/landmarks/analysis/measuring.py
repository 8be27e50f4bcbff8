"""The table of every face's measurements, size and shape."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.files import PathLike, write_csv
from bayeslens.engine.images import is_image_name
from bayeslens.engine.jobs import single_blas_thread
from bayeslens.engine.landmarks.analysis.marked import MarkedFaces, naming
from bayeslens.engine.landmarks.analysis.measurements import Measurements, Scale, absent_points
from bayeslens.engine.landmarks.analysis.modes import Modes
from bayeslens.engine.landmarks.analysis.procrustes import Shapes, centroid_sizes
from bayeslens.engine.landmarks.annotation import PointState
from bayeslens.engine.landmarks.formats import SUFFIXES
from bayeslens.engine.options import Option

ESTIMATE_MISSING = Option(
    "estimate_missing",
    "Estimate missing points",
    False,
    "Give a face that lacks a few points a shape too, by estimating them from the other faces. "
    "Distances, ratios and angles never use an estimate.",
)

PIXELS = "px"

_DIGITS = 10  # Significant ones. Far finer than any click, and short of the noise in a float's last digits.
_UNNAMED_UNIT = "scaled"


@dataclass(frozen=True, eq=False)
class Measured:
    """N values of each measurement, by its name. Lengths are in `unit`, of which a pixel has `pixel_lengths`."""

    marked: MarkedFaces
    measurements: Measurements
    unit: str
    pixel_lengths: np.ndarray
    values: dict[str, np.ndarray]


def measure_faces(marked: MarkedFaces, measurements: Measurements) -> Measured:
    """A value is NaN where a point or the scale is missing, and the notes of `.marked` say for which faces."""
    scheme = marked.require(1, "Measuring").scheme
    unit, lengths, notes = _pixel_lengths(marked, measurements.scale)
    values, unfit, lacking = {}, [], np.zeros(len(marked), bool)
    for item in measurements.items:
        if absent_points(item.places, scheme):
            unfit.append(item.name)
        else:
            plain = item.values(marked.positions, scheme)
            lacking |= np.isnan(plain)
            values[item.name] = plain * lengths if item.kind == "distance" else plain
    hidden = np.array([(face.states == PointState.HIDDEN).any() for face in marked.faces])
    notes += [
        *naming(unfit, "Left out {} of points that the scheme lacks", "measurement"),
        *marked.about(lacking, "Some measurements are empty for {} whose points are missing or coincide"),
        *marked.about(hidden, "Hidden points were used as they were placed in {}"),
    ]
    return Measured(marked.noting(*notes), measurements, unit, lengths, values)


def _pixel_lengths(marked: MarkedFaces, scale: Scale) -> tuple[str, np.ndarray, list[str]]:
    own = np.array([face.details.scale or np.nan for face in marked.faces])
    if scale.kind == "pixels" or (scale.kind == "auto" and np.isnan(own).any()):
        mixed = np.isnan(own) & (scale.kind == "auto" and not np.isnan(own).all())
        return (
            PIXELS,
            np.ones(len(own)),
            marked.about(mixed, "Lengths are in pixels, as there is no scale for {}"),
        )
    lengths = np.full(len(own), scale.length) if scale.kind == "given" else own
    if scale.kind == "known" and absent_points(scale.places, marked.scheme):
        lengths = np.full(len(own), np.nan)
    elif scale.kind == "known":
        distances = scale.distance.values(marked.positions, marked.scheme)
        lengths = scale.length / np.where(distances > 0, distances, np.nan)
    notes = marked.about(np.isnan(lengths), "Lengths are empty, as there is no scale, for {}")
    return scale.unit or _UNNAMED_UNIT, lengths, notes


@dataclass(frozen=True, eq=False)
class Table:
    """One row a face. `columns` holds the cells under each heading."""

    columns: Mapping[str, Sequence[object]]
    notes: tuple[str, ...]

    def write(self, path: PathLike) -> None:
        write_csv(path, list(self.columns), zip(*self.columns.values(), strict=True))


def require_table_name(path: Path) -> None:
    """Refuse a name under which a table would pass for something else."""
    suffix = path.suffix.lower()
    if is_image_name(path.name) or (
        suffix in (*SUFFIXES, ".xls", ".xlsx", ".ods") and suffix not in (".csv", ".txt")
    ):
        raise BayesLensError(f"The table is CSV, so {path} should end in .csv.")


def face_columns(marked: MarkedFaces) -> dict[str, list[object]]:
    """The columns that say which face a row is about."""
    return {
        "image": [face.image for face in marked.faces],
        "face": list(marked.numbers),
        "identity": [face.details.identity for face in marked.faces],
    }


def cells(values: np.ndarray) -> list[object]:
    """Numbers for a table, with None for NaN."""
    with np.errstate(divide="ignore", invalid="ignore"):
        shift = 10.0 ** np.clip(_DIGITS - 1 - np.floor(np.log10(np.abs(values))), 0, 14)
    return [None if value != value else value for value in (np.rint(values * shift) / shift + 0.0).tolist()]


def measurement_table(measured: Measured, *, estimate_missing: bool = False) -> Table:
    """The measurements, and then each face's size, its scores on the modes and its Procrustes coordinates."""
    marked = measured.marked
    outside = measured.measurements.outside_shape(marked.scheme)
    with single_blas_thread():
        shapes = Shapes.of(marked, estimate_missing=estimate_missing, without=outside)
        of_shapes = _shape_columns(shapes, measured.pixel_lengths[shapes.rows]) if len(shapes) else {}
    states = np.array([face.states for face in marked.faces])
    first = face_columns(marked) | {"unit": [measured.unit] * len(marked)}
    rest = {
        "pixel_length": cells(measured.pixel_lengths),
        "missing_points": (states < PointState.SUGGESTED).sum(axis=1).tolist(),
        "hidden_points": (states == PointState.HIDDEN).sum(axis=1).tolist(),
        "suggested_points": (states == PointState.SUGGESTED).sum(axis=1).tolist(),
    }
    for heading, values in ({"centroid_size": np.empty(0)} | of_shapes).items():
        column = np.full(len(marked), np.nan)
        column[shapes.rows] = values
        rest[heading] = cells(column)
    if taken := [name for name in measured.values if name in first or name in rest]:
        raise BayesLensError(f"The table has a column “{taken[0]}” of its own; rename that measurement.")
    own = {name: cells(values) for name, values in measured.values.items()}
    return Table(first | own | rest, shapes.marked.notes)


def _shape_columns(shapes: Shapes, pixel_lengths: np.ndarray) -> dict[str, np.ndarray]:
    columns = {
        "centroid_size": centroid_sizes(shapes.positions) * pixel_lengths,
        "procrustes_distance": shapes.distances,
    }
    columns |= {f"mode_{number}": scores for number, scores in enumerate(Modes.of(shapes).scores.T, 1)}
    for at, positions in zip(shapes.points, shapes.coordinates.T, strict=True):
        name = shapes.marked.scheme.names[at]
        columns |= {f"procrustes_x_{name}": positions.real, f"procrustes_y_{name}": positions.imag}
    return columns
